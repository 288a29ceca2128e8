"""An audit of one column or of several, which are challengers or else stages."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.metrics.comparison import Comparison, Process
from fairshift.metrics.finding import Doubt, Finding, gravest
from fairshift.metrics.scorecard import Scorecard
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError, Notice, quoted
from fairshift.people.roles import Roles
from fairshift.questions.analysis.audited import Audit, ColumnCut, kept_column
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.audit.challengers import (
    challenge_record,
    challengers_blocks,
    challengers_verdicts,
    on_common_rows,
)
from fairshift.questions.audit.result import AuditResult
from fairshift.questions.audit.stages import (
    at_their_fewest,
    funnel,
    funnel_sentence,
    gap_opens,
    stages_blocks,
    telling_stage,
)
from fairshift.questions.options.audit import AuditDetails
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import Review
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.reading.spelling import matching_name
from fairshift.render.blocks import Aside, Block, Charts, Download, Say
from fairshift.render.card import Card
from fairshift.render.comparison import changed_rows, moves_sheet
from fairshift.render.finding import worded
from fairshift.render.finding_card import verdict_chip
from fairshift.render.html import Report
from fairshift.render.scene import Chart
from fairshift.text import Column, Part, Text

MAX_COLUMNS_AUDITED = 10


def audit_columns(
    work: Workspace, roles: Roles, cuts: Sequence[ColumnCut], details: AuditDetails
) -> list[Audit]:
    table, names = work.sources.table, [each.column.column for each in cuts]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{quoted(twice[0])} is named twice. Name each column once.")
    if len(cuts) > MAX_COLUMNS_AUDITED:
        raise InputError(f"At most {MAX_COLUMNS_AUDITED} columns can be compared. Name fewer.")
    if details.stages and len(cuts) < 2:
        raise InputError("Stages are two columns or more. Name each, in order.", "prediction")
    roles.check_bands(matching_name(each, table.columns) or each for each in details.within)
    if len(cuts) == 1:
        return [kept_column(work, replace(roles, audited=cuts[0].column)).at(cuts[0].point)]
    roles = replace(roles, ignore=(*roles.ignore, *names))
    subjects = [kept_column(work, replace(roles, audited=each.column)) for each in cuts]
    return (funnel if details.stages else on_common_rows)(subjects, [each.point for each in cuts])


def audit_result(
    work: Workspace,
    settings: AnalysisSettings,
    audits: Sequence[Audit],
    details: AuditDetails,
    standard: Standard,
) -> "AuditResult | SeveralAudits":
    if len(audits) == 1:
        return AuditResult(work, settings, audits[0], details, standard)
    columns, roles = audits[:-1] if details.stages else audits, settings.roles
    # The models that explain a gap learn from none of the columns.
    ignore = tuple(dict.fromkeys([*roles.ignore, *(each.name for each in columns)]))
    settings = replace(settings, roles=replace(roles, ignore=ignore))
    parts = [AuditResult(work, settings, each, details, standard, columns) for each in audits]
    return Stages(parts) if details.stages else Challengers(parts)


class SeveralAudits(Result):
    """Several columns of decisions or scores.

    Attributes
    ----------
    processes : tuple of AuditResult
        One for each column, with its `name`, `scorecard`, `threshold` and `finding`.
    scorecard, threshold
        The first column's.
    finding : Finding
        The first column's or, for stages, that of the stage where the gap opens.
    meets_target : bool or None
        Whether every one of them passes the gate. None if no target was stated.
    """

    _PICKLED: ClassVar[tuple[str, ...]] = (
        "processes",
        "scorecard",
        "threshold",
        "finding",
        "meets_target",
    )

    def __init__(self, parts: Sequence[AuditResult], lead: AuditResult) -> None:
        self.parts, self.lead, self.processes = tuple(parts), lead, tuple(parts)
        self.threshold, self.finding, self.audience = (
            parts[0].threshold,
            lead.finding,
            lead.audience,
        )
        self.standard = lead.standard
        self.meets_target = None if lead.meets_target is None else not self.unmet()

    @cached_property
    def scorecard(self) -> Scorecard:
        return self.parts[0].scorecard

    @abstractmethod
    def summary(self, processes: Sequence[Process]) -> tuple[str, list[Block]]:
        """A sentence to follow the finding, and the table and the chart."""

    def unmet(self) -> Mapping[str, Finding] | None:
        return {each.name: each.finding for each in self.parts if each.unmet()} or None

    def all_notices(self) -> list[Notice]:
        """One that is not about them all says which it is about."""
        shared = set.intersection(*(set(each.notices) for each in self.parts))
        named = (
            notice
            if notice in shared
            else replace(notice, message=f"{quoted(each.name)}: {notice.message}")
            for each in self.parts
            for notice in each.notices
        )
        return list(dict.fromkeys(named))

    def quotable(self) -> set[str]:
        """A group can be small at one stage alone."""
        names = {each.name for each in self.parts}
        return names | set.intersection(*(each.quotable() for each in self.parts))

    def figures(self) -> Record:
        processes = [{"name": each.name} | each.own_figures() for each in self.processes]
        own = {**finding_record(self.finding), "processes": processes}
        return self.parts[0].figures() | own

    @cached_property
    def _summary(self) -> tuple[str, list[Block]]:
        return self.summary([each.process for each in self.parts])

    @cached_property
    def card(self) -> Card:
        card = self.lead.card_for(self.finding)
        chips = [verdict_chip(Column(p.name), p.finding) for p in self.parts if p is not self.lead]
        step = self._step_for_another() or card.next_step
        return replace(card, chips=(("Other columns", chips), *card.chips), next_step=step)

    def _step_for_another(self) -> Part:
        """The advice is on the first that does not meet, so no good column speaks for all."""
        missing = (each for each in (self.lead, *self.parts) if not each.finding.passes())
        if (part := next(missing, self.lead)) is self.lead:
            return ""
        return Text("For {column}: {step}", column=Column(part.name), step=part.card.next_step)

    def overview(self) -> list[Block]:
        """A heading, and then the columns side by side."""
        return self._summary[1]

    def blocks(self) -> list[Block]:
        details = (
            block for each in self.parts for block in (*each.within_blocks(), *each.law_blocks())
        )
        return [self.card, *self.overview(), *details]

    def chart(self) -> Chart:
        charts = (c for each in self.overview() if isinstance(each, Charts) for c in each.charts)
        return next(charts, None) or self.lead.chart()

    def own_review(self) -> Review:
        return self.lead.own_review()

    def as_report(self) -> Report:
        """Its card has every column's verdict, and its later pages every column's tables."""
        review, (said, blocks) = self.own_review(), self._discreet_summary()
        review = review.with_last_changed(notes=(said, *review.lead.notes))
        for each in self.parts:
            review = each.with_details(review)
        return review_report(review, opening=blocks, step=self._step_for_another())

    def pinned(self, part: AuditResult, review: Review, name: str) -> Review:
        review, (said, (heading, *rest)) = part.pinned(review, name), self._discreet_summary()
        file = review.pins[-1].record.files.table
        return review.with_sections(file.sha256, [heading, Say(said), *rest])

    def change_blocks(self, part: AuditResult, cells: Callable[[], pd.DataFrame]) -> list[Block]:
        """Who changes from the first column, if they are rivals. `cells` gives the file's own."""
        return []

    def _discreet_summary(self) -> tuple[str, list[Block]]:
        return self.summary([each.process.pooled() for each in self.parts])

    @property
    def _columns(self) -> dict[str, float | None]:
        return {each.name: each.threshold for each in self.processes}


class Challengers(SeveralAudits):
    def __init__(self, parts: Sequence[AuditResult]) -> None:
        super().__init__(parts, parts[0])
        self.finding = replace(self.finding, notes=(*self.finding.notes, self._summary[0]))

    def summary(self, processes: Sequence[Process]) -> tuple[str, list[Block]]:
        comparison = Comparison(processes[0], tuple(processes[1:]))
        costs = self.lead.analysis.operating_point.costs
        blocks = challengers_blocks(comparison, self.standard, costs, self._columns)
        return challengers_verdicts(comparison, self.standard), blocks

    def figures(self) -> Record:
        record, (first, *rivals) = super().figures(), (each.process for each in self.parts)
        comparison = Comparison(first, tuple(rivals))
        for each, rival in zip(record["processes"][1:], rivals, strict=True):
            each |= challenge_record(comparison, rival, self.standard)
        return record

    def change_blocks(self, part: AuditResult, cells: Callable[[], pd.DataFrame]) -> list[Block]:
        if part is self.lead:
            return []
        now, before = part.analysis, self.lead.analysis
        numbers = now.subject.cohort.frame.index[now.subject.rows]
        return [
            moves_sheet(part.process),
            Aside(f"Against {quoted(self.lead.name)}."),
            Download(
                "The rows that change, as CSV",
                "who-changes.csv",
                lambda: changed_rows(cells(), numbers, now.favoured, before.favoured),
            ),
        ]


class Stages(SeveralAudits):
    """It also has `end_to_end`, an audit of getting through them all, and `gap_opens_at`."""

    _PICKLED = (*SeveralAudits._PICKLED, "end_to_end", "gap_opens_at")

    def __init__(self, parts: Sequence[AuditResult]) -> None:
        super().__init__(parts, parts[telling_stage([each.finding for each in parts])])
        self.processes, self.end_to_end = self.parts[:-1], parts[-1]
        stage = gap_opens([each.process for each in parts], self.standard)
        self.gap_opens_at = stage.name if stage else None
        # By another notion too, a funnel is only as good as its worst part.
        by_notion = zip(
            *(each.finding.beside for each in parts if each.finding.beside), strict=True
        )
        self.finding = replace(self.finding, beside=tuple(map(gravest, by_notion)))
        self.card = self.card.with_facts(("Funnel", self._summary[0]))
        self.finding = worded(self.finding, self.card)

    def summary(self, processes: Sequence[Process]) -> tuple[str, list[Block]]:
        said = funnel_sentence(processes, self.standard, self.gap_opens_at)
        return said, stages_blocks(processes, self.standard, self._columns)

    def own_review(self) -> Review:
        return self._as_part(self.lead, super().own_review())

    def pinned(self, part: AuditResult, review: Review, name: str) -> Review:
        review = self._as_part(part, super().pinned(part, review, name))
        whose = "It counts everyone who entered the funnel."
        if part is not self.end_to_end:
            whose = "It is one stage, among the people who passed those before it."
        notes = (whose, self._discreet_sentence(), *review.pins[-1].record.notes)
        return review.with_last_changed(notes=notes)

    def _as_part(self, part: AuditResult, review: Review) -> Review:
        """One part of a funnel cannot clear the whole, by any standard."""
        doubts, doubt = (
            part.process.doubts,
            Doubt(Text("it is part of a funnel that does not meet the target")),
        )
        for other in self.parts:
            doubts = doubts if other is part else doubts.needing(other.process, doubt)
        return review.with_last_changed(doubts=doubts)

    def _discreet_sentence(self) -> str:
        pooled = [each.process.pooled() for each in self.parts]
        return funnel_sentence(pooled, self.standard, self.gap_opens_at)

    def _discreet_summary(self) -> tuple[str, list[Block]]:
        fewest = at_their_fewest([each.process for each in self.parts])
        pooled = [each.process.pooled(like=fewest) for each in self.parts]
        return self._discreet_sentence(), stages_blocks(pooled, self.standard, self._columns)

    def figures(self) -> Record:
        whole = {"end_to_end": self.end_to_end.own_figures(), "gap_opens_at": self.gap_opens_at}
        return super().figures() | whole
