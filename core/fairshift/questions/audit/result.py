"""The result of an audit of one column, or of one of our models."""

from collections.abc import Collection, Mapping, Sequence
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
from fairshift.questions.analysis.frontier import Tradeoff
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
from fairshift.questions.audit.within import (
    changed_conclusion_notes,
    compare_within,
    comparison_blocks,
)
from fairshift.questions.options.audit import AuditDetails
from fairshift.questions.review.pinning import column_record, pin_model
from fairshift.questions.review.pins import Pin
from fairshift.questions.review.repeating import column_keywords
from fairshift.questions.review.report import review_report
from fairshift.questions.review.review import LAW_TITLE, Review, SectionKind, public_groups
from fairshift.questions.shared.audited_words import audit_source, audit_subject, subject_name
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.render import formats
from fairshift.render.blocks import (
    Aside,
    Block,
    Charts,
    Download,
    Folded,
    Heading,
    LongSheet,
    Notices,
    Say,
)
from fairshift.render.card import Card
from fairshift.render.charts import notion_rates_charts
from fairshift.render.finding import audit_advice, shortfall_sentence, worded
from fairshift.render.finding_card import finding_card
from fairshift.render.html import Report
from fairshift.render.scene import Chart, Scene
from fairshift.render.sheets import audit_figures, groups_for_reading, notions_sheet
from fairshift.text import Audience, Group, Text, as_plain, sentences, without_groups

_MOST_LEVELS = 2000  # rows of the level-by-level table that are sent to a page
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
        self._work = work
        self._settings = settings
        self._details = details
        self._among = among or [audit]
        self.analysis = audit
        self.name = audit.name
        self.standard = standard
        self.audience = Audience(settings.roles.display_names)
        self.threshold = audit.threshold if audit.subject.has_scores else None
        is_challenger = among and audit is not among[0] and not details.stages
        self._baseline = among[0] if is_challenger else None

        if details.local_law_144:
            audit.subject.people.need_recorded()
        self.within = compare_within(audit, details.within) if details.within else None
        self.law = law_summary(audit) if details.local_law_144 and audit.counts.breakdowns else None

        process = audit.process(self.name, self._baseline)
        doubts = replace(process.doubts, listed=self.law.lowest if self.law else None)
        self.process = replace(process, doubts=doubts)
        finding = self.process.finding(standard)
        self._notes = self._notes_on(finding)
        self.card = self.card_for(finding)
        self.finding = worded(finding, self.card)
        passes = finding.passes(settings.roles.beyond_chance)
        self.meets_target = passes if standard.has_target else None

    def _notes_on(self, finding: Finding) -> list[Text]:
        """Return what the verdict alone would hide: like for like, and failing intersections."""
        audit = self.analysis
        notes = changed_conclusion_notes(self.within) if self.within else []
        can_cross = len(audit.counts.breakdowns) > 1 and not audit.subject.model
        if can_cross and finding.verdict is not Verdict.FAILS:
            notes += by_group.intersection_notes(self._every_group, self.standard)
        return notes

    def card_for(self, finding: Finding) -> Card:
        audit = self.analysis
        subject = audit.subject
        advice = audit_advice(finding, subject.has_labels, bool(self.within))
        whose = audit_subject(audit)
        outcome = subject.cohort.outcome
        card = finding_card(finding, audit.counts, subject.decided, outcome, whose, advice)
        return card.with_facts(
            ("Cost", quality.cost_fact(audit)), ("Note", sentences(*self._notes))
        )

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
        figures = self.own_figures()
        rows = asdict(self.analysis.subject.row_counts)
        return figures | {"rows": rows, "processes": [{"name": self.name} | figures]}

    def own_figures(self) -> Record:
        """Return the JSON that is about this column alone."""
        audit = self.analysis
        record: Record = {
            **finding_record(self.finding),
            "scorecard": scorecard_record(audit.counts, audit.operating_point.costs, self._scores),
            "threshold": self.threshold,
        }
        if self.within:
            record["within"] = [comparison.record() for comparison in self.within.comparisons]
        if self.law:
            record["local_law_144"] = asdict(self.law)
        return record

    def blocks(self) -> list[Block]:
        audit = self.analysis
        subject = audit.subject
        blocks: list[Block] = [
            self.card,
            Say(shortfall_sentence(self.finding)),
            groups_for_reading(
                audit.counts,
                self.finding,
                audit_figures(subject.has_labels),
                outcome=subject.cohort.outcome,
            ),
            *self._notion_blocks(),
            *scores.auc_blocks(audit, self._scores),
        ]
        if subject.has_labels:
            accuracy = quality.quality_sentence(audit.counts.everyone, subject.cohort.outcome)
            blocks.append(Say(accuracy))
        blocks += [*self.quality_blocks(), *self.within_blocks(), *self.law_blocks()]
        return [*blocks, Aside(audit_source(audit))]

    def _notion_blocks(self) -> list[Block]:
        return [notions_sheet(self.finding)] if self.finding.beside else []

    def chart(self) -> Chart:
        """Return the groups' rates or, with no groups, the precision-recall curve."""
        audit = self.analysis
        if audit.counts.breakdowns:
            one_frame = audit.counts[None]
            return notion_rates_charts(one_frame, self.standard.main)[0]
        has_curves = audit.subject.has_labels and not audit.subject.is_cut
        curves = self.scene().charts if has_curves else []
        if not curves:
            raise InputError("There are no groups to draw. Name a protected column.", "protected")
        return replace(curves[0], moving=())

    def as_report(self) -> Report:
        return review_report(self.own_review())

    def own_review(self) -> Review:
        """Return a review that holds this audit alone, for its report."""
        return self.noted(self.pinned(Review(), self.name), self.proxies())

    def pinned(self, review: Review, name: str) -> Review:
        """Return the review with this audit pinned under a name, and with its sections."""
        notes = without_groups(too_small_to_name(self._every_group), self._notes)
        model = self.analysis.subject.model
        pin = self._model_pin(model, name, notes) if model else self._column_pin(name, notes)
        return self.with_details(review.with_pin(pin, self.standard))

    def _model_pin(self, model: tuple[Tradeoff, int], name: str, notes: tuple[Text, ...]) -> Pin:
        pin = pin_model(self._work, name, *model)
        notes = (*notes, *map(Text.of, pin.record.notes))
        record = replace(pin.record, notes=notes, doubts=self.process.doubts)
        return replace(pin, record=record)

    def _column_pin(self, name: str, notes: tuple[Text, ...]) -> Pin:
        keywords = column_keywords([audit.cut for audit in self._among]) | self._details.stated()
        record = column_record(
            self._work,
            replace(self.process, name=name),
            self.analysis,
            self._settings,
            self._baseline,
            notes=notes,
            asked=keywords,
        )
        return Pin(record)

    def with_details(self, review: Review) -> Review:
        """Return the review with sections on like for like, Local Law 144, AUC and calibration."""
        # A group can be small at this stage of a funnel alone, which the review's pins do not show.
        small = too_small_to_name(self._every_group)
        sections = {
            SectionKind.LIKE_FOR_LIKE: self.within_blocks(withheld=small),
            SectionKind.LOCAL_LAW_144: self.law_blocks(),
            SectionKind.SCORES: scores.score_record(self.analysis),
        }
        public = public_groups(self.analysis.counts, self._every_group)
        sha256 = self._work.files.table.sha256
        for kind, blocks in sections.items():
            review = review.with_sections(kind, sha256, blocks, public, subject=self._subject_key)
        return review

    @property
    def _subject_key(self) -> str:
        """What tells this audit's sections from those on another column or model."""
        subject = self.analysis.subject
        if subject.model is None:
            return subject.column.column
        result, index = subject.model
        return repr(result.frontier.points[index])

    def noted(self, review: Review, proxies: Sequence[Proxies]) -> Review:
        """Return the review with a section on the proxies."""
        sha256 = self._work.files.table.sha256
        return review.with_sections(SectionKind.PROXIES, sha256, proxy_record(proxies))

    # The parts of the Audit page.

    @property
    def standing(self) -> Standing:
        """Return the present threshold and selection rate, for the controls that set them."""
        audit = self.analysis
        subject = audit.subject
        return Standing(
            audit.threshold,
            audit.cutoff.rate_among(audit.counts),
            subject.applicants,
            subject.has_labels,
            is_probability=subject.model is not None,
            has_today=subject.cohort.today is not None,
            cheapest=audit.cheapest_threshold,
        )

    def scene(self) -> Scene:
        return quality.threshold_scene(self.analysis)

    def rates_scene(self) -> Scene:
        return quality.rates_scene(self.analysis, self.standard.main)

    def quality_blocks(self) -> list[Block]:
        return quality.quality_blocks(self.analysis)

    def group_blocks(self) -> list[Block]:
        """Return like for like, and then the folded tables of every group and notion."""
        blocks: list[Block] = []
        if self.within:
            by_level = LongSheet(self.within.by_level.head(_MOST_LEVELS).round(3))
            blocks += comparison_blocks(self.within)
            blocks += [Notices(self.within.notices), Folded("Level by level", [by_level])]
        blocks.append(Folded("Every group's figures", self._every_group_blocks()))
        if notions := self._notion_blocks():
            blocks.append(Folded("Every notion of fairness", notions))
        if by_score := scores.score_blocks(self.analysis, self._scores):
            blocks.append(Folded("AUC and calibration by group", by_score))
        return blocks

    def _every_group_blocks(self) -> list[Block]:
        subject = self.analysis.subject
        counts = self._every_group
        in_verdict = [attribute.name for attribute in subject.people.attributes]
        figures = by_group.group_figures(counts, subject.has_labels, in_verdict)
        return [
            Say(shortfall_sentence(self.finding)),
            groups_for_reading(
                counts,
                self.finding,
                audit_figures(subject.has_labels),
                in_verdict,
                subject.cohort.outcome,
            ),
            Aside(by_group.GROUP_KEY if self.finding.notion is Notion.PARITY else ""),
            Folded("Every figure, sortable", [LongSheet(figures.round(3), formats.UNDEFINED)]),
            self._download("Group figures as CSV", "groups.csv", figures),
        ]

    def within_blocks(self, withheld: Collection[Group] = ()) -> list[Block]:
        """Return like for like under its heading, without any pair that has a `withheld` group."""
        if self.within is None:
            return []
        title = Text("Like for like, for {whose}", whose=subject_name(self.analysis.subject))
        return [Heading(title), *comparison_blocks(self.within, withheld)]

    def law_blocks(self, *, with_download: bool = False) -> list[Block]:
        """Return Local Law 144's table under its heading, if it was asked for."""
        if self.law is None:
            return []
        subject = self.analysis.subject
        title = Text("{title}, for {whose}", title=LAW_TITLE, whose=subject_name(subject))
        sheet = law_sheet(self.law)
        blocks: list[Block] = [Heading(title), sheet, law_note(self.law, subject.high_is_wanted)]
        if with_download:
            table = sheet.as_frame()
            blocks.append(self._download("This table as CSV", "local-law-144.csv", table))
        return blocks

    def proxies(self) -> list[Proxies]:
        subject = self.analysis.subject
        if not subject.cohort.features:
            return []
        return rank_proxies(subject.cohort, subject.rows[subject.shuffled(self._settings.seed)])

    def columns_to_drop(self) -> list[str]:
        """Return the features that the user can try dropping, by their contribution to the gap."""
        models = self._models_explaining_gap()
        return list(models.carriers) if models else []

    def cause_blocks(self, proxies: Sequence[Proxies], dropped: str | None) -> list[Block]:
        """Return the proxies, and our models with and without the protected columns.

        `dropped` names a feature to refit without.
        """
        subject = self.analysis.subject
        subject.people.need_recorded()
        if not (subject.cohort.features and subject.people.attributes):
            return [Say(_NO_PROXIES)]
        blocks: list[Block] = [Say(proxies_sentence(each)) for each in proxies]
        if len(subject.rows) > MOST_PROXY_ROWS:
            template = "Proxies are measured on a sample of {rows} rows."
            blocks.append(Aside(Text(template, rows=MOST_PROXY_ROWS)))
        charts = [proxies_chart(each) for each in proxies]
        models = self._models_explaining_gap()
        pair = self.finding.lead
        if models is None or pair is None:
            return [*blocks, Charts(*charts), Say(_NO_PAIR if subject.has_labels else "")]
        refitted = {}
        if dropped:
            refitted[dropped] = causes.without_column(self._work, self._settings, dropped)
        blocks.append(Charts(*charts, causes.contributions_chart(models, pair)))
        return [*blocks, *causes.model_blocks(models, pair, refitted, subject.cohort.outcome)]

    def individual_blocks(self) -> list[Block]:
        """Return the slices with a high error rate, and similar people with different decisions."""
        audit = self.analysis
        seed = self._settings.seed
        slices = slice_blocks(find_slices(audit, seed)) if audit.subject.has_labels else []
        return [*slices, *individuals.similar_blocks(audit, seed)]

    def person_blocks(self, row: int) -> list[Block]:
        return individuals.person_blocks(self.analysis, row)

    def source_blocks(self) -> list[Block]:
        return [Aside(audit_source(self.analysis))]

    def _models_explaining_gap(self) -> causes.ThreeModels | None:
        """Return our model with the protected columns, without them, and also constrained.

        They explain the gap in the lead pair, so they need that pair, labels, features, and groups
        that are recorded and not estimated. Otherwise it is None. The workspace caches the fits.
        """
        subject = self.analysis.subject
        pair = self.finding.lead
        can_fit = subject.has_labels and subject.cohort.features and not self.finding.estimated
        if not (pair and can_fit):
            return None
        return causes.three_models(self._work, self._settings, pair)

    def _download(self, label: str, file_name: str, table: pd.DataFrame) -> Download:
        """Return a download whose last column says whose figures it holds."""
        whose = as_plain(subject_name(self.analysis.subject))
        return Download(label, file_name, partial(table.assign, Describes=whose))
