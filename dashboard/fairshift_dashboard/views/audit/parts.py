"""The audit that is on the page, and its tabs."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import streamlit as st

from fairshift.frontend import (
    LIMITS,
    AuditResult,
    ColumnCut,
    OperatingPoint,
    Review,
    SettingResult,
    SeveralAudits,
    TradeoffResult,
    audit_columns,
    audit_model,
    audit_result,
    has_individuals,
)
from fairshift.notices import Notice
from fairshift.render.blocks import Charts, under
from fairshift.render.scene import Scene
from fairshift.render.scene_json import scene_json
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.blocks import show_blocks
from fairshift_dashboard.widgets.comparing import reference_controls
from fairshift_dashboard.widgets.computing import remembered, workspace
from fairshift_dashboard.widgets.links import page_link
from fairshift_dashboard.widgets.operating import operating_controls
from fairshift_dashboard.widgets.scrubber import Position, scrubber

Shown = TypeVar("Shown")


@dataclass(frozen=True)
class Auditing:
    """`result` is one of any `several` columns. `setting` is our model, if that is audited."""

    visit: Visit
    result: AuditResult
    several: SeveralAudits | None = None
    setting: SettingResult | None = None
    opening: Sequence[Notice] = ()

    @classmethod
    def of(cls, visit: Visit) -> "Auditing":
        work, view, settings = workspace(visit), visit.view, visit.settings
        comparable = comparable_columns(visit) if view.audit.within else []
        within = [each for each in view.audit.within if each in comparable]
        details = replace(
            view.audit,
            amount=None,
            by=None,
            max_gap=None,
            within=within,
            stages=view.audit.stages and bool(visit.compared),
        )
        if settings.roles.audited is None or not visit.audits_column:
            frontier = TradeoffResult(work, settings, view.standard)
            setting = frontier.at(point=visit.point_on(frontier.analysis))
            model = partial(audit_model, setting.analysis, setting.index)
            audit = remembered(visit, ("audited", setting.index), model)
            result = AuditResult(work, frontier.settings, audit, details, view.standard)
            return cls(visit, result, None, setting, frontier.opening_notices)
        columns = (settings.roles.audited, *visit.compared)
        cuts = [ColumnCut(each, view.column_point(each.column)) for each in columns]
        read = partial(audit_columns, work, settings.roles, cuts, details)
        audits = remembered(visit, ("audited", tuple(cuts), details.stages), read)
        found = audit_result(work, settings, audits, details, view.standard)
        if isinstance(found, AuditResult):
            return cls(visit, found)
        return cls(
            visit, next((p for p in found.parts if p.name == visit.examined), found.lead), found
        )

    def tabs(self) -> dict[str, Callable[[], None]]:
        has_labels, stages = self.result.analysis.subject.has_labels, self.visit.view.audit.stages
        first = {"Stage by stage" if stages else "Side by side": self._overview}
        return (first if self.several else {}) | {
            "Who is favoured?": self._groups,
            **({"Is it any good?": self._quality} if has_labels else {}),
            "Why?": self._causes,
            "What do group figures miss?": self._individuals,
        }

    def pinned(self, review: Review, name: str) -> Review:
        if self.several:
            return self.several.pinned(self.result, review, name)
        return self.result.pinned(review, name)

    def _overview(self) -> None:
        assert self.several is not None
        _, *blocks = self.several.overview()  # the tab has the heading
        table, chart = st.columns([3, 2], gap="medium")
        for place, is_chart in ((table, False), (chart, True)):
            with place:
                show_blocks(
                    "several", (each for each in blocks if isinstance(each, Charts) == is_chart)
                )

    def _scrubber(self, name: str, scene: Callable[[], Scene]) -> None:
        audit = self.result.analysis

        def move(value: float) -> None:
            self._operate_at(audit.operating_point.moved_to(value, audit.subject.applicants))

        scrubber(
            self._remembered(
                (name, self.visit.view.standard), lambda: scene_json(scene(), prose.audience())
            ),
            name,
            Position(audit.cutoff.value, move),
        )

    def _operating_controls(self) -> None:
        audit = self.result.analysis
        if audit.subject.has_scores:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                operating_controls(audit.operating_point, self.result.standing, self._operate_at)

    def _quality(self) -> None:
        self._scrubber("audit threshold", self.result.scene)
        self._operating_controls()
        show_blocks("quality", self._remembered("quality", self.result.quality_blocks))

    def _groups(self) -> None:
        visit, result, options = self.visit, self.result, self.visit.view.audit
        if not result.analysis.counts.breakdowns:
            page_link("data", "Choose a protected attribute to compare its groups")
            self._operating_controls()
            return
        chart, side = st.columns([5, 2], gap="large")
        with chart:
            self._scrubber("audit rates", result.rates_scene)
        with side:
            columns = comparable_columns(visit)
            st.multiselect(
                "Like for like, allowing for",
                columns,
                placeholder="Such as a department",
                wrap=True,
                help="A gap that vanishes here is explained, not excused: the column may itself be "
                "biased. Numbers are cut into five bands.",
                **bound(
                    "within",
                    [c for c in options.within if c in columns],
                    visit.audit_option("within"),
                ),
            )
            with st.popover("More settings", key="audit settings"):
                self._operating_controls()
                reference_controls(visit, result.analysis.counts)
                st.toggle(
                    "Add the table of New York City's Local Law 144",
                    **bound("law", options.local_law_144, visit.audit_option("local_law_144")),
                )
        show_blocks("law table", result.law_blocks(with_download=True)[1:])
        show_blocks(
            "calibration",
            self._remembered(("groups", options, visit.view.standard), result.group_blocks),
        )

    def _causes(self) -> None:
        visit, result = self.visit, self.result
        proxies = self._remembered("proxies", result.proxies)
        visit.review = result.noted(visit.review, proxies)
        place, dropped = st.container(), None
        if columns := result.columns_to_drop():
            with st.container(horizontal=True, vertical_alignment="bottom"):
                if dropped := st.selectbox("Try dropping a column", columns, None, width=320):
                    ignore = partial(visit.assign, ignore=(*visit.settings.roles.ignore, dropped))
                    st.button("Ignore it on every page", on_click=ignore)
        with place:
            show_blocks("proxies", result.cause_blocks(proxies, dropped))

    def _individuals(self) -> None:
        visit, result, subject = self.visit, self.result, self.result.analysis.subject
        show_blocks("individuals", self._remembered("individuals", result.individual_blocks))
        changes = self.setting.change_blocks(visit.scored_cells) if self.setting else []
        if self.several:
            changes = self.several.change_blocks(result, visit.cells)
        show_blocks("changes", under("Who gains and who loses", *changes))
        if has_individuals(result.analysis):
            prose.heading("One person")
            first = int(subject.cohort.frame.index[subject.rows[0]])
            row = st.number_input("Row in the file", 1, value=first, width=200)
            with prose.refusals():
                show_blocks(
                    "drivers", self._remembered(("person", row), partial(result.person_blocks, row))
                )
        prose.aside(LIMITS)

    def _operate_at(self, point: OperatingPoint) -> None:
        if self.setting is None:
            self.visit.decide_column_at(point, self.result.analysis.subject.column)
        else:
            self.visit.select(point=self.setting.index)
            self.visit.operate_at(point)

    def _remembered(self, name: Hashable, work: Callable[[], Shown]) -> Shown:
        view = self.visit.view
        about = self.setting and self.setting.index, view.column_points, view.compared
        with st.spinner("Working"):
            return remembered(
                self.visit, ("audit", about, view.audit.stages, self.result.name, name), work
            )


def comparable_columns(visit: Visit) -> list[str]:
    roles = visit.settings.roles.by_column
    free = (c for c in visit.table.columns if roles.get(c) in (None, "ignored", "label"))
    return [c for c in free if visit.table.frame[c].notna().any()]
