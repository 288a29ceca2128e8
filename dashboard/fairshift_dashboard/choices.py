"""What a visitor has chosen about the table on screen, and what each change of mind undoes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fairshift.enums import CONSTRAINTS, Direction, ModelKind
from fairshift.frontend import (
    Alternative,
    AnalysisSettings,
    AuditedColumn,
    Inputs,
    OperatingPoint,
    PersonChoice,
    Review,
    Roles,
    Search,
    Standard,
    Table,
    Today,
    Tradeoff,
    ViewState,
    guess_audited,
    is_named_as_amount,
    left_out,
    scores_wanted,
)
from fairshift.notices import listed, quoted
from fairshift_dashboard.uploads import Upload
from fairshift_datasets.examples import ADULT, Example, load


@dataclass
class Choices:
    """Pins stand on their own, so the `review` outlives any change of table.

    `removed` is the review as it was before a pin went. `standing_audited` is the column that the
    table's roles keep from the models, whichever column the Audit page looks at. `remarks` say
    what was changed unasked. `candidate` names the alternative that was picked, and `lacking` is
    one without a column, for as long as the Trade-off page shows its frontier. `examined` names
    the one of several audited columns that the Audit page looks into.
    """

    source: Example | Upload = ADULT
    settings: AnalysisSettings = field(default_factory=lambda: AnalysisSettings(ADULT.roles))
    view: ViewState = field(default_factory=ViewState)
    review: Review = field(default_factory=Review)
    wants_search: bool = False
    searches: int = 0  # each closes the popover, which would cover its own verdict
    standing_audited: AuditedColumn | None = None
    removed: tuple[str, Review] | None = None
    remarks: tuple[str, ...] = ()
    candidate: str | None = None
    examined: str | None = None
    lacking: Alternative | None = None
    person: PersonChoice = field(default_factory=PersonChoice)

    @property
    def table(self) -> Table:
        return load(self.source.key) if isinstance(self.source, Example) else self.source.table

    def point_on(self, result: Tradeoff) -> int:
        if self.view.point is None:
            return result.leading_point(self.view.standard)
        return min(self.view.point, len(result.frontier.points) - 1)

    def adjust(self, **changes: Any) -> None:
        """Change settings. That makes another frontier, on which the old point means nothing."""
        self.settings = replace(replace(self.settings, exact_c=None), **changes)
        self.select(point=None, has_searched=False)
        self.remarks = ()

    def direct(self, ways: Mapping[str, Direction | None], point: int | None) -> None:
        """The slider stays where it is, so that the change can be seen."""
        self.adjust(directions=tuple((column, way) for column, way in ways.items() if way))
        self.select(point=point)

    def operate_at(self, point: OperatingPoint) -> None:
        """The frontier keeps its points, so the chosen one stays chosen."""
        self.settings = replace(self.settings, operating_point=point)
        self.select(has_searched=False)

    def apply(self, found: Search, settings: AnalysisSettings) -> None:
        """Move to what a search under these settings found, if it found anything."""
        if found.choice is not None:
            self.settings = replace(settings, close_gap=found.result.settings.close_gap)
            self.select(point=found.choice.point)
        self.select(has_searched=True)
        self.wants_search = False

    def assign(self, **roles: Any) -> None:
        if all(pin.record.settings.roles != self.settings.roles for pin in self.review.pins):
            self.review = self.review.with_only_pinned()  # no pin is left that they describe
        self.adjust(roles=replace(self.settings.roles, **roles))
        self.lacking = None

    def take_roles(self, roles: Roles) -> None:
        before = self.settings.roles
        freed = {*roles.features(self.table)} - {*before.features(self.table), *before.ignore}
        kept_out = left_out(self.table, sorted(freed))
        self.assign(**vars(roles) | {"ignore": (*roles.ignore, *kept_out)})
        unmerged = dict.fromkeys(m.column for m in before.merges if m.column not in roles.protected)
        self.remarks = tuple(f"The merges in {quoted(column)} are undone." for column in unmerged)

    def restate_roles(self, roles: Roles) -> None:
        """For a change that leaves the models as they are, so the chosen point stays chosen."""
        point = self.view.point
        self.take_roles(roles)
        self.select(point=point)

    def hold_to(self, standard: Standard) -> None:
        """Our models are constrained to its notion, if any can be. The review keeps its own."""
        if standard.notion in CONSTRAINTS and standard.notion is not self.settings.notion:
            self.adjust(notion=standard.notion)
        self.select(standard=standard, fairness=None, has_searched=False)

    def set_today(self, today: Today | None) -> None:
        """It is what the Audit page examines, too. With none, what depended on it is undone."""
        settings, before = self.settings, self.settings.roles.today
        if today is not None:
            self.standing_audited = today.as_audited
            self.assign(today=today, audited=today.as_audited)
            self.select(audits_column=True)
            self.decide_column_at(OperatingPoint.of_today(today))
        else:
            self.assign(today=None)
            self.select(seeking=replace(self.view.seeking, is_shown=False))
            if settings.operating_point.rate == "today":
                self.operate_at(replace(settings.operating_point, rate=None))
        if before and not (today and today.is_score) and Inputs.TODAY in settings.learner.reads:
            self.adjust(model=ModelKind.ADDITIVE)
            self.remarks = ("With no score to adjust, the model is the additive one again.",)

    def seek(self, **changes: Any) -> None:
        self.select(seeking=replace(self.view.seeking, **changes))

    def show_candidate(self, candidate: Alternative, point: int) -> None:
        """The roles stay as they are, so a column that it lacks is dropped nowhere else."""
        self.settings = replace(candidate.settings, roles=self.settings.roles)
        self.lacking = candidate if candidate.dropped else None
        self.select(point=point, has_searched=False)
        self.seek(is_shown=False)

    def put_column_back(self) -> None:
        if self.lacking:
            self.lacking = None
            self.select(point=None, has_searched=False)

    def watch(self, **changes: Any) -> None:
        self.select(monitoring=replace(self.view.monitoring, **changes))

    def audit_column(self, column: str | None) -> None:
        """A column that was only looked at goes back to being a feature.

        The standing one does not.
        """
        first, roles = self.standing_audited, self.settings.roles
        self.select(audits_column=column is not None)
        if column is None or (first and first.column == column):
            chosen, ignore = first, roles.ignore
        else:
            chosen = guess_audited(self.table, column, roles)
            ignore = tuple(dict.fromkeys([*roles.ignore, *([first.column] if first else [])]))
        if chosen != roles.audited:
            self.assign(audited=chosen, ignore=ignore)
        if (
            chosen
            and chosen.is_score
            and column
            and self.view.audit.amount
            and is_named_as_amount(column)
        ):
            self.audit_as_amount()

    @property
    def amount(self) -> AuditedColumn | None:
        """The audited column, if it is compared as an amount."""
        audited = self.settings.roles.audited if self.audits_column else None
        return audited if audited and audited.column == self.view.audit.amount else None

    def audit_as_amount(self) -> None:
        audited = self.settings.roles.audited
        assert audited is not None
        self.assign(audited=AuditedColumn(audited.column, True))
        self.view = self.view.auditing(amount=audited.column)

    def want_amount(self, is_low: bool) -> None:
        if amount := self.amount:
            self.assign(audited=scores_wanted(amount.column, high=not is_low))

    def decide_column_at(self, point: OperatingPoint, column: AuditedColumn | None = None) -> None:
        """An audited column has an operating point of its own, which no model shares."""
        if column := column or self.settings.roles.audited:
            self.view = self.view.with_column_point(column.column, point)

    def audit_option(self, name: str) -> Callable[[Any], None]:
        return lambda value: setattr(self, "view", self.view.auditing(**{name: value}))

    @property
    def compared(self) -> tuple[AuditedColumn, ...]:
        """Without any that has since been given another part."""
        roles = self.settings.roles
        taken = {*roles.protected, roles.audited and roles.audited.column}
        return tuple(each for each in self.view.compared if each.column not in taken)

    def compare_with(self, names: Sequence[str]) -> None:
        """No model learns from an audited column, so each is ignored from then on."""
        roles, read = self.settings.roles, {each.column: each for each in self.view.compared}
        if learnt := [name for name in names if name in roles.features(self.table)]:
            self.assign(ignore=(*roles.ignore, *learnt))
            said = f"Our models no longer learn from {listed(learnt)}, as it is audited."
            self.remarks = (said,) * bool(roles.label)  # with no outcomes, there is no model
        self.select(
            compared=tuple(read.get(n) or guess_audited(self.table, n, roles) for n in names)
        )

    def read_compared(self, column: AuditedColumn) -> None:
        others = self.view.compared
        self.select(compared=tuple(column if c.column == column.column else c for c in others))

    def adapt(self, **changes: Any) -> None:
        self.adjust(adaptation=replace(self.settings.adaptation, **changes))

    def selector(self, name: str) -> Callable[[Any], None]:
        return lambda value: self.select(**{name: value})

    def select(self, **changes: Any) -> None:
        self.view = replace(self.view, **changes)

    def remove_pin(self, name: str) -> None:
        if self.review.named(name):
            self.removed, self.review = (name, self.review), self.review.without(name)

    def undo_removal(self) -> None:
        if self.removed:
            self.review, self.removed = self.review.with_pin_from(*self.removed), None

    @property
    def audits_column(self) -> bool:
        return self.view.audits_column and self.settings.roles.audited is not None
