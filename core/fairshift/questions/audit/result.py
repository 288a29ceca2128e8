"""The result of an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial

import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.cohort import public_names
from fairshift.enums import Notion
from fairshift.metrics.counts import Counts
from fairshift.metrics.disclosure import too_small_to_name
from fairshift.metrics.finding import Finding, Verdict
from fairshift.metrics.operating import Standing
from fairshift.metrics.score_quality import ScoreQuality
from fairshift.metrics.scorecard import Scorecard, scorecard_record
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError, Notice
from fairshift.questions.analysis.audited import Audit
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.audit import by_group, causes, individuals, quality, scores
from fairshift.questions.audit.local_law_144 import law_note, law_sheet, law_summary
from fairshift.questions.audit.proxies import (
    MOST_PROXY_ROWS,
    Proxies,
    proxies_chart,
    proxies_sentence,
    proxy_record,
    rank_proxies,
)
from fairshift.questions.audit.slices import find_slices, slice_blocks
from fairshift.questions.audit.within import compare_within, turned_conclusion, within_sentences
from fairshift.questions.options.audit import AuditDetails
from fairshift.questions.review.pinning import column_record, pin_model
from fairshift.questions.review.pins import Pin
from fairshift.questions.review.repeating import column_keywords
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import LAW_TITLE, Review
from fairshift.questions.shared.audited_words import audit_source, audit_subject, subject_name
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.render import formats
from fairshift.render.blocks import (
    Aside,
    Block,
    Caution,
    Charts,
    Download,
    Folded,
    Heading,
    LongSheet,
    Notices,
    Prose,
    Say,
    Sheet,
)
from fairshift.render.card import Card
from fairshift.render.charts import notion_rates_charts
from fairshift.render.finding import audit_advice, shortfall_sentence, worded
from fairshift.render.finding_card import finding_card
from fairshift.render.html import Report
from fairshift.render.scene import Chart, Scene
from fairshift.render.sheets import audit_figures, groups_for_reading, notions_sheet
from fairshift.text import Audience, Text, without_groups

_MOST_LEVELS = 2000
_NO_PROXIES = "This needs a protected attribute, and other columns that could stand in for it."
_NO_PAIR = "Our own models have no two groups to compare on their held-out rows."


class AuditResult(Result):
    """How good, and how fair, a column of decisions or scores is.

    Attributes
    ----------
    name : str
        The column.
    scorecard : Scorecard
        The figures for everyone, and in `scorecard.groups` for each group.
    threshold : float or None
        The least score that is positive. None for a column of decisions.
    finding : Finding
        The verdict on the stated target or, with none, on the notion's usual one.
    meets_target : bool or None
        Whether that verdict passes the gate. None if no target was stated.
    processes : tuple of AuditResult
        One for each column that was audited.
    """

    _PICKLED = ("name", "threshold", "meets_target", "scorecard", "finding")

    def __init__(
        self,
        work: Workspace,
        settings: AnalysisSettings,
        audit: Audit,
        details: AuditDetails,
        standard: Standard,
        among: Sequence[Audit] = (),
    ) -> None:
        """`among` are all the columns that were audited together, if there are several."""
        self._work, self._settings, self._details = work, settings, details
        self.analysis, self.name, self._among = audit, audit.name, among or [audit]
        self.audience = Audience(settings.roles.display_names)
        is_challenger = among and audit is not among[0] and not details.stages
        self._baseline = among[0] if is_challenger else None
        if details.local_law_144:
            audit.subject.people.need_recorded()
        self.within = compare_within(audit, details.within) if details.within else None
        self.law = law_summary(audit) if details.local_law_144 and audit.counts.breakdowns else None
        self.threshold = audit.threshold if audit.subject.has_scores else None
        self.standard, process = standard, audit.process(self.name, self._baseline)
        doubts = replace(process.doubts, listed=self.law.lowest if self.law else None)
        self.process = replace(process, doubts=doubts)
        found = self.process.finding(standard)
        self._notes = tuple(turned_conclusion(self.within)) if self.within else ()
        can_cross = len(audit.counts.breakdowns) > 1 and not audit.subject.model
        if can_cross and found.verdict is not Verdict.FAILS:
            self._notes += tuple(by_group.crossing_sentences(self._every_group, standard))
        self.card = self.card_for(found)
        self.finding = worded(found, self.card)
        passes = found.passes(settings.roles.beyond_chance)
        self.meets_target = passes if standard.has_target else None

    def card_for(self, finding: Finding) -> Card:
        audit, subject = self.analysis, self.analysis.subject
        advice = audit_advice(finding, subject.has_labels, bool(self.within))
        sides = subject.decided, subject.cohort.outcome
        card = finding_card(finding, audit.counts, *sides, audit_subject(audit), advice)
        return card.with_facts(("Note", " ".join(self._notes)))

    @cached_property
    def scorecard(self) -> Scorecard:
        return Scorecard.of(self.analysis.counts, self.analysis.operating_point.costs, self._scores)

    @cached_property
    def _scores(self) -> list[ScoreQuality]:
        return scores.quality_by_group(self.analysis)

    @property
    def processes(self) -> tuple["AuditResult", ...]:
        return (self,)

    @cached_property
    def _every_group(self) -> Counts:
        return by_group.every_group(self.analysis)

    def unmet(self) -> Mapping[str, Finding] | None:
        return {"": self.finding} if self.meets_target is False else None

    def all_notices(self) -> list[Notice]:
        return [*self.analysis.notices, *(self.within.notices if self.within else ())]

    def quotable(self) -> set[str]:
        subject = self.analysis.subject
        return public_names(subject.cohort, self.analysis.counts, subject.decided)

    def figures(self) -> Record:
        own = self.own_figures()
        rows = asdict(self.analysis.subject.row_counts)
        return own | {"rows": rows, "processes": [{"name": self.name} | own]}

    def own_figures(self) -> Record:
        audit = self.analysis
        record: Record = {
            **finding_record(self.finding),
            "scorecard": scorecard_record(audit.counts, audit.operating_point.costs, self._scores),
            "threshold": self.threshold,
        }
        if self.within:
            record["within"] = [each.record() for each in self.within.comparisons]
        return record | ({"local_law_144": asdict(self.law)} if self.law else {})

    def blocks(self) -> list[Block]:
        audit, subject = self.analysis, self.analysis.subject
        everyone, outcome = audit.counts.everyone, subject.cohort.outcome
        groups = groups_for_reading(audit.counts, self.finding, audit_figures(subject.has_labels))
        how_good = [Say(quality.quality_sentence(everyone, outcome))] if subject.has_labels else []
        return [
            self.card,
            Say(shortfall_sentence(self.finding)),
            groups,
            *self._notion_blocks(),
            *scores.score_blocks(audit, self._scores)[:2],
            *how_good,
            *self.quality_blocks(),
            *self.within_blocks(),
            *self.law_blocks(),
            Aside(audit_source(audit)),
        ]

    def _notion_blocks(self) -> list[Block]:
        return [notions_sheet(self.finding)] if self.finding.beside else []

    def chart(self) -> Chart:
        if not self.analysis.counts.breakdowns:
            if self.analysis.subject.has_labels and (charts := self.scene().charts):
                return replace(charts[0], moving=())
            raise InputError("There are no groups to draw. Name a protected column.", "protected")
        return notion_rates_charts(self.analysis.counts[None], self.standard.main)[0]

    def as_report(self) -> Report:
        return review_report(self.own_review())

    def own_review(self) -> Review:
        return self.noted(self.pinned(Review(), self.name), self.proxies())

    def pinned(self, review: Review, name: str) -> Review:
        audit, work = self.analysis, self._work
        few = too_small_to_name(self._every_group)
        notes = without_groups(few, self._notes)
        if model := audit.subject.model:
            pin = pin_model(work, name, *model)
            notes = (*notes, *map(Text.of, pin.record.notes))
            record = replace(pin.record, notes=notes, doubts=self.process.doubts)
            pin = replace(pin, record=record)
        else:
            asked = column_keywords([each.cut for each in self._among]) | self._details.stated()
            process, before = replace(self.process, name=name), self._baseline
            record = column_record(
                work, process, audit, self._settings, before, notes=notes, asked=asked
            )
            pin = Pin(record)
        return self.with_details(review.with_pin(pin, self.standard))

    def with_details(self, review: Review) -> Review:
        """With its comparison of like with like, the law's table, and its scores' quality."""
        alike, few = self.within_blocks(), too_small_to_name(self._every_group)
        texts = (each.text for each in alike[1:] if isinstance(each, Prose))
        sections = [*alike[:1], *map(Say, without_groups(few, texts)), *self.law_blocks()]
        sections += scores.score_record(self.analysis)
        return review.with_sections(self._work.files.table.sha256, sections)

    def noted(self, review: Review, proxies: Sequence[Proxies]) -> Review:
        return review.with_sections(self._work.files.table.sha256, proxy_record(proxies))

    # The parts of the Audit page.

    @property
    def standing(self) -> Standing:
        audit, subject = self.analysis, self.analysis.subject
        return Standing(
            audit.threshold,
            audit.cutoff.rate_among(audit.counts),
            subject.applicants,
            subject.has_labels,
            is_chance=subject.model is not None,
            has_today=subject.cohort.today is not None,
        )

    def scene(self) -> Scene:
        return quality.threshold_scene(self.analysis)

    def rates_scene(self) -> Scene:
        return quality.rates_scene(self.analysis, self.standard.main)

    def quality_blocks(self) -> list[Block]:
        return quality.quality_blocks(self.analysis)

    def group_blocks(self) -> list[Block]:
        audit, subject, counts = self.analysis, self.analysis.subject, self._every_group
        headlined = [attribute.name for attribute in subject.people.attributes]
        shown = audit_figures(subject.has_labels)
        figures = by_group.group_figures(counts, subject.has_labels, headlined)
        blocks = self.within_blocks()[1:]
        if self.within:
            by_level = LongSheet(self.within.by_level.head(_MOST_LEVELS).round(3))
            blocks += [Notices(self.within.notices), Folded("Level by level", [by_level])]
        table: list[Block] = [
            Say(shortfall_sentence(self.finding)),
            groups_for_reading(counts, self.finding, shown, headlined),
            Aside(by_group.GROUP_KEY if self.finding.notion is Notion.PARITY else ""),
            Folded("Every figure, sortable", [LongSheet(figures.round(3), formats.UNDEFINED)]),
            self._download("Group figures as CSV", "groups.csv", figures),
        ]
        blocks.append(Folded("Every group's figures", table))
        if notions := self._notion_blocks():
            blocks.append(Folded("Every notion of fairness", notions))
        if by_score := scores.score_blocks(audit, self._scores):
            blocks.append(Folded("AUC and calibration by group", by_score))
        return blocks

    def within_blocks(self) -> list[Block]:
        if self.within is None:
            return []
        said = zip(within_sentences(self.within), self.within.comparisons, strict=True)
        return [
            Heading(f"Like for like, for {subject_name(self.analysis.subject)}"),
            *((Caution if each.gaps.changes_conclusion else Say)(text) for text, each in said),
        ]

    def law_blocks(self, *, with_download: bool = False) -> list[Block]:
        if self.law is None:
            return []
        subject, sheet = self.analysis.subject, law_sheet(self.law)
        downloads = [self._download("This table as CSV", "local-law-144.csv", sheet)]
        return [
            Heading(f"{LAW_TITLE}, for {subject_name(subject)}"),
            Sheet(sheet),
            Aside(law_note(self.law, subject.high_is_wanted)),
            *(downloads if with_download else []),
        ]

    def proxies(self) -> list[Proxies]:
        subject = self.analysis.subject
        rows = subject.rows[subject.shuffled(self._settings.seed)]
        return rank_proxies(subject.cohort, rows) if subject.cohort.features else []

    def columns_to_drop(self) -> list[str]:
        models = self._three_models()
        return list(models.carriers) if models else []

    def cause_blocks(self, proxies: Sequence[Proxies], dropped: str | None) -> list[Block]:
        self.analysis.subject.people.need_recorded()
        subject, models, pair = self.analysis.subject, self._three_models(), self.finding.lead
        if not (subject.cohort.features and subject.people.attributes):
            return [Say(_NO_PROXIES)]
        sample = f"Proxies are measured on a sample of {MOST_PROXY_ROWS:,} rows."
        said: list[Block] = [Say(proxies_sentence(each)) for each in proxies]
        said.append(Aside(sample if len(subject.rows) > MOST_PROXY_ROWS else ""))
        charts = [proxies_chart(each) for each in proxies]
        if models is None or pair is None:
            return [*said, Charts(*charts), Say(_NO_PAIR if subject.has_labels else "")]
        lacking = {}
        if dropped:
            lacking[dropped] = causes.without_column(self._work, self._settings, dropped)
        carriers = causes.carriers_chart(models, pair)
        return [*said, Charts(*charts, carriers), *causes.model_blocks(models, pair, lacking)]

    def individual_blocks(self) -> list[Block]:
        audit, seed = self.analysis, self._settings.seed
        slices = slice_blocks(find_slices(audit, seed)) if audit.subject.has_labels else []
        return [*slices, *individuals.similar_blocks(audit, seed)]

    def person_blocks(self, row: int) -> list[Block]:
        return individuals.person_blocks(self.analysis, row)

    def source_blocks(self) -> list[Block]:
        return [Aside(audit_source(self.analysis))]

    def _three_models(self) -> causes.ThreeModels | None:
        subject, lead = self.analysis.subject, self.finding.lead
        can_fit = subject.has_labels and subject.cohort.features and not self.finding.estimated
        return causes.three_models(self._work, self._settings, lead) if lead and can_fit else None

    def _download(self, label: str, file_name: str, sheet: pd.DataFrame) -> Download:
        whose = subject_name(self.analysis.subject)
        return Download(label, file_name, partial(sheet.assign, Describes=whose))
