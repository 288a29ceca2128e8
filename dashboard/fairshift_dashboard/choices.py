"""A visitor's settings for the table on screen, and what each change to them resets."""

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
from fairshift.text import Column, Text, listed
from fairshift_dashboard.uploads import Upload
from fairshift_datasets.examples import OPENING, Example, load


@dataclass
class Choices:
    """The state that the controls change.

    Attributes
    ----------
    review
        The pins and the decision. They outlive any change of table.
    wants_search
        Whether a search for a setting was asked for, and has yet to run.
    standing_audited
        The audited column that belongs to the table's roles. It is kept from the models even
        while the Audit page examines another.
    removed
        The last pin to be removed, by name, and the review as it was before.
    remarks
        What the last action changed that the user did not ask for.
    candidate
        The name of the alternative that is picked.
    examined
        The name of the one of several audited columns that the Audit page examines.
    lacking
        An alternative that drops a column, while the Trade-off page shows its frontier.
    """

    source: Example | Upload = OPENING
    settings: AnalysisSettings = field(default_factory=lambda: AnalysisSettings(OPENING.roles))
    view: ViewState = field(default_factory=ViewState)
    review: Review = field(default_factory=Review)
    wants_search: bool = False
    searches: int = 0  # each closes the popover, which would cover its own verdict
    standing_audited: AuditedColumn | None = None
    removed: tuple[str, Review] | None = None
    remarks: tuple[Text, ...] = ()
    candidate: str | None = None
    examined: str | None = None
    lacking: Alternative | None = None
    person: PersonChoice = field(default_factory=PersonChoice)

    @property
    def table(self) -> Table:
        return load(self.source.key) if isinstance(self.source, Example) else self.source.table

    @property
    def audits_column(self) -> bool:
        """Whether the Audit page examines a column, and not our model."""
        return self.view.audits_column and self.settings.roles.audited is not None

    def point_on(self, result: Tradeoff) -> int:
        """Return the index of the selected point on this frontier, or of the one to start at.

        The opening example starts with no constraint, so that there is something to drag. Any other
        table starts at the point that the command line reports.
        """
        unconstrained = len(result.frontier.points) - 1
        if self.view.point is not None:
            return min(self.view.point, unconstrained)
        if self.source is OPENING and result.settings.exact_c is None:
            return unconstrained
        return result.leading_point(self.view.standard)

    # The view, which selects among results.

    def select(self, **changes: Any) -> None:
        """Change fields of the view."""
        self.view = replace(self.view, **changes)

    def selector(self, name: str) -> Callable[[Any], None]:
        """Return a callback that sets one field of the view."""
        return lambda value: self.select(**{name: value})

    def seek(self, **changes: Any) -> None:
        """Change options of the search for alternatives."""
        self.select(seeking=replace(self.view.seeking, **changes))

    def watch(self, **changes: Any) -> None:
        """Change options of the Monitor page."""
        self.select(monitoring=replace(self.view.monitoring, **changes))

    def audit_option(self, name: str) -> Callable[[Any], None]:
        """Return a callback that sets one option of the Audit page."""

        def store(value: Any) -> None:
            self.view = self.view.auditing(**{name: value})

        return store

    # The settings, which decide what is fitted.

    def adjust(self, **changes: Any) -> None:
        """Change settings, and forget the selected point, which means nothing on a new frontier."""
        without_exact_c = replace(self.settings, exact_c=None)
        self.settings = replace(without_exact_c, **changes)
        self.select(point=None, has_searched=False)
        self.remarks = ()

    def adapt(self, **changes: Any) -> None:
        """Change settings of the domain adaptation."""
        self.adjust(adaptation=replace(self.settings.adaptation, **changes))

    def direct(self, ways: Mapping[str, Direction | None], point: int | None) -> None:
        """Set each column's monotonic constraint, and stay at `point` so that the effect shows."""
        self.adjust(directions=tuple((column, way) for column, way in ways.items() if way))
        self.select(point=point)

    def operate_at(self, point: OperatingPoint) -> None:
        """Set our models' operating point. The frontier keeps its points, and its selected one."""
        self.settings = replace(self.settings, operating_point=point)
        self.select(has_searched=False)

    def go_past_zero(self, close_gap: bool, point: int) -> None:
        """Add or remove the points past c = 0, and select this `point` of the new frontier."""
        self.settings = replace(self.settings, close_gap=close_gap)
        self.select(point=point, has_searched=False)

    def hold_to(self, standard: Standard) -> None:
        """Set the fairness standard of every page but Review.

        Our models are then constrained to its notion, if a model can be.
        """
        if standard.notion in CONSTRAINTS and standard.notion is not self.settings.notion:
            self.adjust(notion=standard.notion)
        self.select(standard=standard, fairness=None, has_searched=False)

    def apply(self, search: Search, settings: AnalysisSettings) -> None:
        """Move to what a search under these settings found, if it found anything."""
        if search.choice is not None:
            self.settings = replace(settings, close_gap=search.result.settings.close_gap)
            self.select(point=search.choice.point)
        self.select(has_searched=True)
        self.wants_search = False

    def show_candidate(self, candidate: Alternative, point: int) -> None:
        """Show an alternative on its own frontier.

        The roles stay as they are, so a column that it drops is dropped on no other page.
        """
        self.settings = replace(candidate.settings, roles=self.settings.roles)
        self.lacking = candidate if candidate.dropped else None
        self.select(point=point, has_searched=False)
        self.seek(is_shown=False)

    def put_column_back(self) -> None:
        """Restore any column that the alternative on show drops."""
        if self.lacking:
            self.lacking = None
            self.select(point=None, has_searched=False)

    # The roles of the columns.

    def assign(self, **roles: Any) -> None:
        """Change fields of the roles."""
        # What the review noted under the old roles stays only if a pin was made under them.
        if all(pin.record.settings.roles != self.settings.roles for pin in self.review.pins):
            self.review = self.review.with_only_pinned()
        self.adjust(roles=replace(self.settings.roles, **roles))
        self.lacking = None

    def take_roles(self, roles: Roles) -> None:
        """Replace the roles. An identifier or a name that loses its role is ignored from now on."""
        before = self.settings.roles
        features = set(roles.features(self.table))
        new_features = features - {*before.features(self.table), *before.ignore}
        identifiers = left_out(self.table, sorted(new_features))
        fields = vars(roles) | {"ignore": (*roles.ignore, *identifiers)}
        self.assign(**fields)
        merged_columns = dict.fromkeys(merge.column for merge in before.merges)
        self.remarks = tuple(
            Text("The merges in {column} are undone.", column=Column(column))
            for column in merged_columns
            if column not in roles.protected
        )

    def restate_roles(self, roles: Roles) -> None:
        """Replace the roles but keep the selected point, for a change that affects no model."""
        point = self.view.point
        self.take_roles(roles)
        self.select(point=point)

    def set_current_process(self, today: Today | None) -> None:
        """Set the current process, and have the Audit page examine it.

        None removes it, and resets every setting that depended on it.
        """
        before = self.settings
        if today is not None:
            self.standing_audited = today.as_audited
            self.assign(today=today, audited=today.as_audited)
            self.select(audits_column=True)
            self.decide_column_at(OperatingPoint.of_today(today))
        else:
            self.assign(today=None)
            self.seek(is_shown=False)
            if before.operating_point.rate == "today":
                self.operate_at(replace(before.operating_point, rate=None))
        has_score = today is not None and today.is_score
        if before.roles.today and not has_score and Inputs.TODAY in before.learner.reads:
            self.adjust(model=ModelKind.ADDITIVE)
            self.remarks = (Text("With no score to adjust, the model is the additive one again."),)

    # What the Audit page examines.

    def audit_column(self, column: str | None) -> None:
        """Have the Audit page examine this column or, with None, our model.

        The column that it examined before becomes a feature again, unless that is the
        `standing_audited` one.
        """
        standing = self.standing_audited
        roles = self.settings.roles
        self.select(audits_column=column is not None)
        ignore = roles.ignore
        if column is None or (standing and standing.column == column):
            audited = standing
        else:
            audited = guess_audited(self.table, column, roles)
            if standing:
                ignore = (*ignore, standing.column)
            ignore = tuple(dict.fromkeys(ignore))
        if audited != roles.audited:
            self.assign(audited=audited, ignore=ignore)
        if column is None or audited is None:
            return
        # Whoever has audited one amount is taken to mean another such column as an amount too.
        if audited.is_score and self.view.audit.amount and is_named_as_amount(column):
            self.audit_as_amount()

    @property
    def amount(self) -> AuditedColumn | None:
        """The audited column, if it is compared as an amount."""
        audited = self.settings.roles.audited
        if self.audits_column and audited and audited.column in self.view.audit.amount[:1]:
            return audited
        return None

    def audit_as_amount(self) -> None:
        """Compare the audited column as an amount, such as pay, and not as scores."""
        audited = self.settings.roles.audited
        assert audited is not None
        self.assign(audited=AuditedColumn(audited.column, is_score=True))
        self.view = self.view.comparing_amount(audited.column)

    def want_amount(self, is_low: bool) -> None:
        """Say whether a low amount is the favourable one, as with a price."""
        if self.amount:
            self.assign(audited=scores_wanted(self.amount.column, high=not is_low))

    def decide_column_at(self, point: OperatingPoint, column: AuditedColumn | None = None) -> None:
        """Set the operating point of a column of scores, by default the audited one."""
        column = column or self.settings.roles.audited
        if column:
            self.view = self.view.with_column_point(column.column, point)

    @property
    def has_costs(self) -> bool:
        """Whether what the Audit page examines has costs: some column, or else our model."""
        if self.audits_column:
            return any(each.operating_point.costs for each in self.view.column_points)
        return self.settings.operating_point.costs is not None

    def remove_costs(self) -> None:
        """Remove the costs of what the Audit page examines."""
        if not self.audits_column:
            self.operate_at(replace(self.settings.operating_point, costs=None))
            return
        for each in self.view.column_points:
            point = replace(each.operating_point, costs=None)
            self.view = self.view.with_column_point(each.column, point)

    @property
    def compared(self) -> tuple[AuditedColumn, ...]:
        """The columns to compare with the audited one, but for any that now has another role."""
        roles = self.settings.roles
        with_role = set(roles.protected)
        if roles.audited:
            with_role.add(roles.audited.column)
        return tuple(each for each in self.view.compared if each.column not in with_role)

    def compare_with(self, names: Sequence[str]) -> None:
        """Audit these columns beside the first. No model is trained on them from now on."""
        roles = self.settings.roles
        features = roles.features(self.table)
        former_features = [name for name in names if name in features]
        if former_features:
            self.assign(ignore=(*roles.ignore, *former_features))
            if roles.label:  # with no outcomes, there is no model
                template = "Our models no longer read {columns}, which you are auditing."
                self.remarks = (Text(template, columns=listed(Column, former_features)),)
        known = {each.column: each for each in self.view.compared}
        compared = (known.get(name) or guess_audited(self.table, name, roles) for name in names)
        self.select(compared=tuple(compared))

    def read_compared(self, column: AuditedColumn) -> None:
        """Change how one of the compared columns is read."""
        compared = (column if each.column == column.column else each for each in self.view.compared)
        self.select(compared=tuple(compared))

    # The pins.

    def remove_pin(self, name: str) -> None:
        if name in self.review.choice_names:
            self.removed = (name, self.review)
            self.review = self.review.without(name)

    def undo_removal(self) -> None:
        if self.removed:
            self.review = self.review.with_pin_from(*self.removed)
            self.removed = None
