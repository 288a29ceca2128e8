"""A column and what a person wants of it, to and from the roles that say the same."""

from dataclasses import dataclass, field, replace

from fairshift.analyses.overview import commonest_values
from fairshift.analyses.view_state import ViewState
from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError, quoted
from fairshift.tables.columns import Kind
from fairshift.tables.decisions import LOW, favoured_values, label_sides
from fairshift.tables.guessing import guess_favoured, with_label
from fairshift.tables.label_cut import LabelCut
from fairshift.tables.labels import label_values
from fairshift.tables.role_parts import AuditedColumn, Today
from fairshift.tables.roles import FEW_NUMBERS, Roles
from fairshift.tables.table import Table

MOST_VALUES = 100
_MOST_DECISIONS = 4  # a numeric column with more values holds scores


@dataclass(frozen=True)
class Pick:
    """A column, and what a person wants of it: some values or, on a scale, one side of a `cut`."""

    column: str
    is_scale: bool = False
    wanted: tuple[str, ...] = ()
    wants_high: bool | None = None
    cut: OperatingPoint = field(default_factory=OperatingPoint)
    words: str = ""

    @classmethod
    def of(cls, table: Table, column: str | None, *, as_outcome: bool) -> "Pick | None":
        if column is None:
            return None
        most = FEW_NUMBERS if as_outcome else _MOST_DECISIONS
        if table.kinds[column] is Kind.NUMBER and table.frame[column].nunique() > most:
            return cls(column, is_scale=True)
        return cls(column, wanted=guess_favoured(table, column))

    def check(self, table: Table) -> None:
        name = quoted(self.column)
        if not self.is_scale:
            values = set(commonest_values(table, self.column))
            if not 1 < len(values) <= MOST_VALUES:
                found = "only one value" if len(values) < 2 else f"over {MOST_VALUES} values"
                raise InputError(f"{name} has {found}. Choose a column such as yes and no.")
            if not self.wanted or values <= set(self.wanted):
                raise InputError(f"Say which value of {name} a person wants: some, but not all.")
        elif self.wants_high is None:
            raise InputError(f"Say whether a person wants {name} to be high or low.")
        elif not self.cut.has_rule:
            raise InputError(f"Say where {name} is cut, between what is wanted and what is not.")


def with_outcomes(table: Table, roles: Roles, pick: Pick | None) -> Roles:
    if pick and pick == replace(outcomes_pick(table, roles) or Pick(""), words=pick.words):
        return roles  # they say this already, perhaps with another side as the positive one
    roles = with_label(table, roles, pick.column if pick else None)
    if pick is None:
        return roles
    if pick.is_scale:
        cut = LabelCut(">=", pick.cut.threshold or 0)
        favourable = None if pick.wants_high else cut.names[0]
        return replace(roles, positive=(str(cut),), favourable=favourable)
    others = set(label_values(table.frame[pick.column])) - set(pick.wanted)
    if set(roles.positive) == others:  # it detects what people do not want, such as a default
        return replace(roles, favourable=pick.wanted[0])
    return replace(roles, positive=pick.wanted, favourable=None)


def with_decisions(table: Table, roles: Roles, pick: Pick) -> Roles:
    outcome = label_sides(table, roles)
    wants_positive = outcome is None or outcome.favourable_is_positive
    is_low = pick.is_scale and pick.wants_high != wants_positive
    column = AuditedColumn(pick.column, pick.is_scale, is_low, pick.wanted)
    rate = pick.cut.rate if isinstance(pick.cut.rate, float) else None
    today = Today(**vars(column), threshold=pick.cut.threshold, rate=rate) if outcome else None
    return replace(roles, audited=column, today=today)


def outcomes_pick(table: Table, roles: Roles) -> Pick | None:
    if (outcome := label_sides(table, roles)) is None:
        return None
    if cut := LabelCut.stated(table.frame[outcome.column], roles.positive):
        wants_high = (cut.sign[0] == ">") == outcome.favourable_is_positive
        return Pick(outcome.column, True, wants_high=wants_high, cut=OperatingPoint(cut.at))
    side = outcome.favourable
    return Pick(outcome.column, wanted=side, words=outcome.words_for(side))


def decisions_pick(table: Table, roles: Roles, view: ViewState) -> Pick | None:
    column, outcome = roles.today or roles.audited, label_sides(table, roles)
    if column is None or column.column == roles.label:
        return None
    if not column.is_score:
        wanted = favoured_values(table, column, roles)
        named = (c.words for c in roles.calls if c.column == column.column and c.value in wanted)
        return Pick(column.column, wanted=wanted, words=next(named, ""))
    wants_positive = outcome.favourable_is_positive if outcome else roles.favourable != LOW
    cut = view.column_point(column.column)
    if isinstance(column, Today):
        cut = OperatingPoint.of_today(column)
    return Pick(column.column, True, wants_high=column.low_is_positive != wants_positive, cut=cut)
