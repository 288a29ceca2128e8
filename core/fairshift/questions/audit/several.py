"""An audit of one column or of several, which are challengers or else stages."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.metrics.comparison import Comparison, Process
from fairshift.metrics.finding import Doubt, Finding, gravest
from fairshift.metrics.scorecard import Scorecard
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError, Notice
from fairshift.people.roles import Roles
from fairshift.questions.analysis.audited import Audit, ColumnCut, kept_column
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.audit.challengers import (
    challengers_blocks,
    challengers_verdicts,
    on_common_rows,
)
from fairshift.questions.audit.preference import preference
from fairshift.questions.audit.result import AuditResult
from fairshift.questions.audit.stages import (
    at_their_fewest,
    funnel,
    funnel_sentence,
    gap_opens,
    leading_part,
    stages_blocks,
)
from fairshift.questions.options.audit import AuditDetails
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import Review, SectionKind, public_groups
from fairshift.questions.shared.changes import challenge_record
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.reading.spelling import matching_name
from fairshift.render.blocks import Aside, Block, Charts, Download, Say
from fairshift.render.card import Card
from fairshift.render.comparison import changed_rows, moves_sheet
from fairshift.render.finding import worded
from fairshift.render.finding_card import verdict_chip
from fairshift.render.html import Report
from fairshift.render.scene import Chart
from fairshift.text import Column, Part, Text, as_plain

MAX_COLUMNS_AUDITED = 10  # they are shown side by side, in one table
_FUNNEL_MISSES = Doubt(Text("it is part of a funnel that does not meet the target"))


def audit_columns(
    work: Workspace, roles: Roles, cuts: Sequence[ColumnCut], details: AuditDetails
) -> list[Audit]:
    """Return an audit of each column. For stages, one of the whole funnel follows them."""
    names = [cut.column.column for cut in cuts]
    _check_columns(names, are_stages=details.stages)
    table_columns = work.sources.table.columns
    roles.check_bands(matching_name(name, table_columns) or name for name in details.within)
    if len(cuts) == 1:
        (cut,) = cuts
        return [kept_column(work, replace(roles, audited=cut.column)).at(cut.point)]
    roles = replace(roles, ignore=(*roles.ignore, *names))
    subjects = [kept_column(work, replace(roles, audited=cut.column)) for cut in cuts]
    points = [cut.point for cut in cuts]
    return funnel(subjects, points) if details.stages else on_common_rows(subjects, points)


def _check_columns(names: Sequence[str], *, are_stages: bool) -> None:
    repeated = [name for name in names if names.count(name) > 1]
    if repeated:
        template = "The column {column} is named twice. Name each column once."
        raise InputError(Text(template, column=Column(repeated[0])))
    if len(names) > MAX_COLUMNS_AUDITED:
        template = "At most {most} columns can be compared. Name fewer."
        raise InputError(Text(template, most=MAX_COLUMNS_AUDITED))
    if are_stages and len(names) < 2:
        raise InputError("Stages are two columns or more. Name each, in order.", "prediction")


def audit_result(
    work: Workspace,
    settings: AnalysisSettings,
    audits: Sequence[Audit],
    details: AuditDetails,
    standard: Standard,
) -> "AuditResult | SeveralAudits":
    """Return the result for the audits that `audit_columns` gave."""
    if len(audits) == 1:
        return AuditResult(work, settings, audits[0], details, standard)
    columns = audits[:-1] if details.stages else audits  # a funnel's last audit is no column's
    # The models that explain a gap are trained on none of the audited columns.
    roles = settings.roles
    ignore = tuple(dict.fromkeys([*roles.ignore, *(audit.name for audit in columns)]))
    settings = replace(settings, roles=replace(roles, ignore=ignore))
    parts = [AuditResult(work, settings, audit, details, standard, columns) for audit in audits]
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

    def __init__(self, parts: Sequence[AuditResult], lead: AuditResult) -> None:
        """`lead` is the part whose finding speaks for them all."""
        self.parts = tuple(parts)
        self.processes = tuple(parts)
        self.lead = lead
        self.threshold = parts[0].threshold
        self.finding = lead.finding
        self.audience = lead.audience
        self.standard = lead.standard
        self.meets_target = None if lead.meets_target is None else not self.unmet()

    @cached_property
    def scorecard(self) -> Scorecard:
        return self.parts[0].scorecard

    @abstractmethod
    def summary(self, processes: Sequence[Process]) -> tuple[Text, list[Block]]:
        """Return a sentence to follow the finding, and a heading with the table and the chart."""

    def unmet(self) -> Mapping[str, Finding] | None:
        return {part.name: part.finding for part in self.parts if part.unmet()} or None

    def all_notices(self) -> list[Notice]:
        """Return each notice once. One that is not about every column names its column."""
        shared = set.intersection(*(set(part.notices) for part in self.parts))
        notices = []
        for part in self.parts:
            for notice in part.notices:
                notices.append(notice if notice in shared else _naming_column(notice, part.name))
        return list(dict.fromkeys(notices))

    def quotable(self) -> set[str]:
        """Return only what every part may quote, since a group can be small at one stage alone."""
        names = {part.name for part in self.parts}
        return names | set.intersection(*(part.quotable() for part in self.parts))

    def figures(self) -> Record:
        processes = [{"name": part.name} | part.own_figures() for part in self.processes]
        return self.parts[0].figures() | finding_record(self.finding) | {"processes": processes}

    @cached_property
    def _summary(self) -> tuple[Text, list[Block]]:
        return self.summary([part.process for part in self.parts])

    @cached_property
    def card(self) -> Card:
        card = self.lead.card_for(self.finding)
        others = [part for part in self.parts if part is not self.lead]
        chips = [verdict_chip(Column(part.name), part.finding) for part in others]
        step = self._step_for_another() or card.next_step
        return replace(card, chips=(("Other columns", chips), *card.chips), next_step=step)

    def _step_for_another(self) -> Part:
        """Return the advice for the first column that does not pass, if the leading one does.

        So a good column never speaks for all.
        """
        if not self.lead.finding.passes():
            return ""
        for part in self.parts:
            if not part.finding.passes():
                step = part.card.next_step
                return Text("For {column}: {step}", column=Column(part.name), step=step)
        return ""

    def overview(self) -> list[Block]:
        """Return a heading, and then the columns side by side."""
        _, blocks = self._summary
        return blocks

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [self.card, *self.overview()]
        for part in self.parts:
            blocks += [*part.within_blocks(), *part.law_blocks()]
        return blocks

    def chart(self) -> Chart:
        for block in self.overview():
            if isinstance(block, Charts) and block.charts:
                return block.charts[0]
        return self.lead.chart()

    def own_review(self) -> Review:
        return self.lead.own_review()

    def as_report(self) -> Report:
        """Return the leading column's report, with every column's verdict and tables."""
        review = self.own_review()
        verdicts, overview = self._summary_for_report()
        review = review.with_last_changed(notes=(verdicts, *review.lead.notes))
        for part in self.parts:
            review = part.with_details(review)
        return review_report(review, opening=overview, step=self._step_for_another())

    def pinned(self, part: AuditResult, review: Review, name: str) -> Review:
        """Return the review with one part pinned, and a section on all the columns."""
        review = part.pinned(review, name)
        verdicts, (heading, *overview) = self._summary_for_report()
        file = review.pins[-1].record.files.table
        kind = SectionKind.STAGES if isinstance(self, Stages) else SectionKind.CHALLENGERS
        blocks = [heading, Say(verdicts), *overview]
        public = public_groups(*(each.process.counts for each in self.parts))
        return review.with_sections(
            kind, file.sha256, blocks, public, subject=repr(self._thresholds)
        )

    def change_blocks(self, part: AuditResult, cells: Callable[[], pd.DataFrame]) -> list[Block]:
        """Return whose decision differs from the first column's. `cells` gives the file's rows."""
        return []

    def _summary_for_report(self) -> tuple[Text, list[Block]]:
        """Return the summary, with groups of under five people suppressed."""
        return self.summary([part.process.pooled() for part in self.parts])

    @property
    def _thresholds(self) -> dict[str, float | None]:
        return {part.name: part.threshold for part in self.processes}


def _naming_column(notice: Notice, column: str) -> Notice:
    message = Text("{column}: {message}", column=Column(column), message=notice.message)
    return replace(notice, message=message)


class Challengers(SeveralAudits):
    """Rival columns about the same people, each compared with the first."""

    def __init__(self, parts: Sequence[AuditResult]) -> None:
        super().__init__(parts, parts[0])
        verdicts, _ = self._summary
        audits = [part.analysis for part in parts]
        self._preferred = preference(audits, [part.finding for part in parts])
        self.card = self.card.with_facts(("Prefer", self._preferred))
        self.finding = worded(self.finding, self.card)
        self.finding = replace(self.finding, notes=(*self.finding.notes, as_plain(verdicts)))

    def summary(self, processes: Sequence[Process]) -> tuple[Text, list[Block]]:
        comparison = Comparison(processes[0], tuple(processes[1:]))
        costs = self.lead.analysis.operating_point.costs
        blocks = challengers_blocks(comparison, self.standard, costs, self._thresholds)
        return challengers_verdicts(comparison, self.standard), blocks

    def _summary_for_report(self) -> tuple[Text, list[Block]]:
        verdicts, (heading, *blocks) = super()._summary_for_report()
        preferred = Say(Text("Prefer: {choice}", choice=self._preferred))
        return verdicts, [heading, preferred, *blocks]

    def figures(self) -> Record:
        record = super().figures()
        first, *rivals = (part.process for part in self.parts)
        comparison = Comparison(first, tuple(rivals))
        for rival_record, rival in zip(record["processes"][1:], rivals, strict=True):
            rival_record.update(challenge_record(comparison, rival, self.standard))
        return record

    def change_blocks(self, part: AuditResult, cells: Callable[[], pd.DataFrame]) -> list[Block]:
        if part is self.lead:
            return []
        rival = part.analysis
        first = self.lead.analysis
        row_numbers = rival.subject.cohort.frame.index[rival.subject.rows]
        return [
            moves_sheet(part.process),
            Aside(Text("Compared with {first}.", first=Column(self.lead.name))),
            Download(
                "The rows that change, as CSV",
                "who-changes.csv",
                lambda: changed_rows(cells(), row_numbers, rival.favoured, first.favoured),
            ),
        ]


class Stages(SeveralAudits):
    """It also has `end_to_end`, an audit of getting through them all, and `gap_opens_at`."""

    def __init__(self, parts: Sequence[AuditResult]) -> None:
        findings = [part.finding for part in parts]
        super().__init__(parts, parts[leading_part(findings)])
        self.processes = self.parts[:-1]
        self.end_to_end = parts[-1]
        stage = gap_opens([part.process for part in parts], self.standard)
        self.gap_opens_at = stage.name if stage else None
        # By another notion too, a funnel is only as good as its worst part.
        other_notions = [finding.beside for finding in findings if finding.beside]
        by_notion = zip(*other_notions, strict=True)
        self.finding = replace(self.finding, beside=tuple(map(gravest, by_notion)))
        where_it_opens, _ = self._summary
        self.card = self.card.with_facts(("Funnel", where_it_opens))
        self.finding = worded(self.finding, self.card)

    def summary(self, processes: Sequence[Process]) -> tuple[Text, list[Block]]:
        sentence = funnel_sentence(processes, self.standard, self.gap_opens_at)
        return sentence, stages_blocks(processes, self.standard, self._thresholds)

    def own_review(self) -> Review:
        return self._needing_other_parts(self.lead, super().own_review())

    def pinned(self, part: AuditResult, review: Review, name: str) -> Review:
        review = self._needing_other_parts(part, super().pinned(part, review, name))
        scope = Text("It is one stage, among the people who passed those before it.")
        if part is self.end_to_end:
            scope = Text("It counts everyone who entered the funnel.")
        notes = (scope, self._sentence_for_report(), *review.pins[-1].record.notes)
        return review.with_last_changed(notes=notes)

    def _needing_other_parts(self, part: AuditResult, review: Review) -> Review:
        """Return the review, whose last pin, `part`, can now pass only if every other part does."""
        doubts = part.process.doubts
        for other in self.parts:
            if other is not part:
                doubts = doubts.needing(other.process, _FUNNEL_MISSES)
        return review.with_last_changed(doubts=doubts)

    def _sentence_for_report(self) -> Text:
        suppressed = [part.process.pooled() for part in self.parts]
        return funnel_sentence(suppressed, self.standard, self.gap_opens_at)

    def _summary_for_report(self) -> tuple[Text, list[Block]]:
        fewest = at_their_fewest([part.process for part in self.parts])
        suppressed = [part.process.pooled(like=fewest) for part in self.parts]
        blocks = stages_blocks(suppressed, self.standard, self._thresholds)
        return self._sentence_for_report(), blocks

    def figures(self) -> Record:
        whole = {"end_to_end": self.end_to_end.own_figures(), "gap_opens_at": self.gap_opens_at}
        return super().figures() | whole
