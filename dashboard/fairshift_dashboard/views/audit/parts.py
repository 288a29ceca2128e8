"""The audit that is on the page, and its tabs."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import streamlit as st

from fairshift.frontend import (
    LIMITS,
    AuditDetails,
    AuditResult,
    ColumnCut,
    Costs,
    OperatingPoint,
    Review,
    Role,
    SettingResult,
    SeveralAudits,
    TradeoffResult,
    audit_columns,
    audit_model,
    audit_result,
    has_group_probabilities,
    has_individuals,
)
from fairshift.notices import Notice
from fairshift.render.blocks import Charts, under
from fairshift.render.scene import Scene
from fairshift.render.scene_json import scene_json
from fairshift.text import Text
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.blocks import show_blocks
from fairshift_dashboard.widgets.comparing import reference_controls
from fairshift_dashboard.widgets.computing import remembered, workspace
from fairshift_dashboard.widgets.costs import cost_controls
from fairshift_dashboard.widgets.links import page_link
from fairshift_dashboard.widgets.operating import rule_controls
from fairshift_dashboard.widgets.scrubber import Position, scrubber

Shown = TypeVar("Shown")
_NEEDS_RECORDED = "{control} needs each person's recorded group, and not group probabilities."


@dataclass(frozen=True)
class Auditing:
    """What the Audit page shows.

    `result` is the audit that the tabs examine, which may be one of `several`. If our model is
    audited, `setting` is that model, and `opening` explains its default operating point.
    """

    visit: Visit
    result: AuditResult
    several: SeveralAudits | None = None
    setting: SettingResult | None = None
    opening: Sequence[Notice] = ()

    @classmethod
    def of(cls, visit: Visit) -> "Auditing":
        """Return the audit of the visit's audited columns or, if it has none, of our model."""
        if visit.audits_column:
            return cls._of_columns(visit)
        return cls._of_model(visit)

    @classmethod
    def _of_model(cls, visit: Visit) -> "Auditing":
        work = workspace(visit)
        standard = visit.view.standard
        details = _details(visit)
        frontier = TradeoffResult(work, visit.settings, standard)
        setting = frontier.at(point=visit.point_on(frontier.analysis))
        run_audit = partial(audit_model, setting.analysis, setting.index)
        audit = remembered(visit, ("audited", setting.index), run_audit)
        result = AuditResult(work, frontier.settings, audit, details, standard)
        return cls(visit, result, setting=setting, opening=frontier.opening_notices)

    @classmethod
    def _of_columns(cls, visit: Visit) -> "Auditing":
        work = workspace(visit)
        roles = visit.settings.roles
        assert roles.audited is not None
        details = _details(visit)
        columns = (roles.audited, *visit.compared)
        cuts = [ColumnCut(each, visit.view.column_point(each.column)) for each in columns]
        run_audits = partial(audit_columns, work, roles, cuts, details)
        audits = remembered(visit, ("audited", tuple(cuts), details.stages), run_audits)
        result = audit_result(work, visit.settings, audits, details, visit.view.standard)
        if isinstance(result, AuditResult):
            return cls(visit, result)
        examined = next((each for each in result.parts if each.name == visit.examined), result.lead)
        return cls(visit, examined, several=result)

    def tabs(self) -> dict[str, Callable[[], None]]:
        """Return the function that draws each tab, by the tab's name."""
        tabs: dict[str, Callable[[], None]] = {}
        if self.several:
            name = "Stage by stage" if self.visit.view.audit.stages else "Side by side"
            tabs[name] = self._overview_tab
        tabs["Who is selected?"] = self._groups_tab
        if self.result.analysis.subject.has_labels:
            tabs["Is it any good?"] = self._quality_tab
        tabs["Why?"] = self._causes_tab
        tabs["What do group figures miss?"] = self._individuals_tab
        return tabs

    def pinned(self, review: Review, name: str) -> Review:
        """Return the review with the examined column, or the model, pinned under this name."""
        if self.several:
            return self.several.pinned(self.result, review, name)
        return self.result.pinned(review, name)

    def cost_controls(self) -> None:
        """Draw the controls for the costs, and for moving the examined scores to their cheapest."""
        audit = self.result.analysis
        costs = audit.operating_point.costs
        if self.several and self._are_stages and self.result is self.several.parts[-1]:
            return  # the whole funnel is no column, so it has nowhere to keep them

        def move_to(threshold: float) -> None:
            self._operate_at(OperatingPoint(threshold, costs=costs))

        mover = move_to if audit.subject.has_scores else None
        cost_controls(costs, self.result.standing, self._store_costs, mover)

    @property
    def _are_stages(self) -> bool:
        return self.visit.view.audit.stages

    def _store_costs(self, costs: Costs | None) -> None:
        """Price the errors, and leave every decision as it is."""
        audit = self.result.analysis
        if self.setting:
            self._operate_at(audit.operating_point.priced(costs, audit.threshold))
            return
        audits = [audit]
        if self.several and not self._are_stages:  # challengers share their costs
            audits = [part.analysis for part in self.several.parts]
        for each in audits:
            column = each.subject.column
            stated = self.visit.view.column_point(column.column)
            if not (stated.is_stated or each is audits[0]):
                continue  # it goes on following the first column's selection rate
            point = OperatingPoint(costs=costs)
            if each.subject.has_scores:
                point = stated.priced(costs, each.threshold)
            self.visit.decide_column_at(point, column)

    def _overview_tab(self) -> None:
        assert self.several is not None
        _heading, *blocks = self.several.overview()  # the tab's name says the same
        left, right = st.columns([3, 2], gap="medium")
        with left:
            show_blocks("several", [block for block in blocks if not isinstance(block, Charts)])
        with right:
            show_blocks("several", [block for block in blocks if isinstance(block, Charts)])

    def _groups_tab(self) -> None:
        result = self.result
        view = self.visit.view
        if not result.analysis.counts.breakdowns:
            page_link("data", "Choose a protected attribute to compare its groups")
            self._operating_controls()
            return
        chart, side = st.columns([5, 2], gap="large")
        with chart:
            self._scrubber("audit rates", result.rates_scene)
        with side:
            self._group_controls()
        show_blocks("law table", result.law_blocks(with_download=True)[1:])  # without its heading
        blocks = self._remembered(("groups", view.audit, view.standard), result.group_blocks)
        show_blocks("calibration", blocks)

    def _group_controls(self) -> None:
        visit = self.visit
        options = _details(visit)
        is_estimated = has_group_probabilities(visit.table, visit.settings.roles)
        st.multiselect(
            "Like for like, allowing for",
            comparable_columns(visit),
            placeholder="Such as a department",
            disabled=is_estimated,
            wrap=True,
            help="A gap that vanishes here is explained, not excused: the column may itself be "
            "biased. Numbers are cut into five bands.",
            **bound("within", list(options.within), visit.audit_option("within")),
        )
        if is_estimated:
            prose.aside(Text(_NEEDS_RECORDED, control="Like for like"))
        with st.popover("More settings", key="audit settings"):
            self._operating_controls()
            reference_controls(visit, self.result.analysis.counts, prose.audience())
            st.toggle(
                "Add the table of New York City's Local Law 144",
                disabled=is_estimated,
                **bound("law", options.local_law_144, visit.audit_option("local_law_144")),
            )
            if is_estimated:
                prose.aside(Text(_NEEDS_RECORDED, control="That table"))

    def _quality_tab(self) -> None:
        self._scrubber("audit threshold", self.result.scene)
        self._operating_controls()
        show_blocks("quality", self._remembered("quality", self.result.quality_blocks))

    def _causes_tab(self) -> None:
        proxies = self._remembered("proxies", self.result.proxies)
        self.visit.review = self.result.noted(self.visit.review, proxies)
        above_control = st.container()
        dropped = self._column_to_drop()
        with above_control:
            show_blocks("proxies", self.result.cause_blocks(proxies, dropped))

    def _column_to_drop(self) -> str | None:
        """Draw the box for a feature to try the model without, and return the one chosen."""
        columns = self.result.columns_to_drop()
        if not columns:
            return None
        with st.container(horizontal=True, vertical_alignment="bottom"):
            dropped = st.selectbox(
                "Try dropping a column",
                columns,
                index=None,
                format_func=prose.column_names(columns),
                width=320,
            )
            if dropped:
                ignore = (*self.visit.settings.roles.ignore, dropped)
                on_click = partial(self.visit.assign, ignore=ignore)
                st.button("Ignore it on every page", on_click=on_click)
        return dropped

    def _individuals_tab(self) -> None:
        result = self.result
        show_blocks("individuals", self._remembered("individuals", result.individual_blocks))
        changes = []
        if self.several:
            changes = self.several.change_blocks(result, self.visit.cells)
        elif self.setting:
            changes = self.setting.change_blocks(self.visit.scored_cells)
        show_blocks("changes", under("Who gains and who loses", *changes))
        if has_individuals(result.analysis):
            self._one_person()
        prose.aside(LIMITS)

    def _one_person(self) -> None:
        subject = self.result.analysis.subject
        prose.heading("One person")
        first_row = int(subject.cohort.frame.index[subject.rows[0]])
        row = st.number_input("Row in the file", min_value=1, value=first_row, width=200)
        with prose.refusals():
            blocks = self._remembered(("person", row), partial(self.result.person_blocks, row))
            show_blocks("drivers", blocks)

    def _scrubber(self, key: str, scene: Callable[[], Scene]) -> None:
        """Draw a scene whose slider moves the operating point."""
        audit = self.result.analysis

        def move(value: float) -> None:
            self._operate_at(audit.operating_point.moved_to(value, audit.subject.applicants))

        cache_key = key, self.visit.view.standard
        written = self._remembered(cache_key, lambda: scene_json(scene(), prose.audience()))
        scrubber(written, key, Position(audit.cutoff.value, move))

    def _operating_controls(self) -> None:
        audit = self.result.analysis
        if audit.subject.has_scores:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                rule_controls(audit.operating_point, self.result.standing, self._operate_at)

    def _operate_at(self, point: OperatingPoint) -> None:
        if self.setting is None:
            self.visit.decide_column_at(point, self.result.analysis.subject.column)
        else:
            self.visit.select(point=self.setting.index)
            self.visit.operate_at(point)

    def _remembered(self, key: Hashable, work: Callable[[], Shown]) -> Shown:
        """Return `work()`, cached by `key` and by all that says which audit this is."""
        view = self.visit.view
        point = self.setting.index if self.setting else None
        subject = point, view.column_points, view.compared, view.audit.stages, self.result.name
        with st.spinner("Working"):
            return remembered(self.visit, ("audit", subject, key), work)


def _details(visit: Visit) -> AuditDetails:
    """Return the audit's options, without those for an amount or that no longer apply."""
    options = visit.view.audit
    needs_recorded = options.within or options.local_law_144
    if needs_recorded and has_group_probabilities(visit.table, visit.settings.roles):
        options = replace(options, within=(), local_law_144=False)
    comparable = comparable_columns(visit) if options.within else []
    return replace(
        options,
        amount=None,
        per=None,
        by=None,
        max_gap=None,
        within=[column for column in options.within if column in comparable],
        stages=options.stages and bool(visit.compared),
    )


def comparable_columns(visit: Visit) -> list[str]:
    """Return the columns that a like-for-like comparison could allow for."""
    role_of = visit.settings.roles.by_column
    allowed_roles = (None, Role.IGNORED, Role.LABEL)
    columns = (column for column in visit.table.columns if role_of.get(column) in allowed_roles)
    return [column for column in columns if visit.table.frame[column].notna().any()]
