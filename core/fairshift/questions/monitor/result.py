"""The result of monitoring a log."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from importlib.metadata import version

import pandas as pd

from fairshift.arrays import Ints
from fairshift.caching import cached_property
from fairshift.cohort.cohort import RowCounts, public_names
from fairshift.metrics.cell_suppression import pooled
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.disclosure import as_shown, too_small_to_name
from fairshift.metrics.finding import Finding
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.scorecard import scorecard_record
from fairshift.metrics.standard import Standard
from fairshift.notices import Notice, Progress, without_cells
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.monitor import charts, disclosure, words
from fairshift.questions.monitor.analysis import Monitor, Period, analyse_log
from fairshift.questions.monitor.explaining import (
    as_table,
    as_two_populations,
    explain_period,
    explanation_blocks,
)
from fairshift.questions.monitor.judging import judge_log
from fairshift.questions.monitor.log import LogSources, Monitoring, read_log
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.render.blocks import Aside, Block, Bullets, Charts, Heading, under
from fairshift.render.card import Card
from fairshift.render.finding import worded
from fairshift.render.html import Report
from fairshift.render.scene import Chart, Scene
from fairshift.render.sheets import audit_figures, groups_for_reading
from fairshift.text import Audience, Name, Text, file_label


class MonitorResult(Result):
    """How a deployed process has fared, period after period.

    Attributes
    ----------
    periods : pandas.DataFrame
        A row for each period, oldest first: its figures, their estimates and its alerts.
    finding : Finding
        The verdict on the standard, as things stand now.
    needs_attention : bool
        Whether a change stands, the log fails its standard, or a stated target is not met for a
        reason other than too few people. The command then exits with status 3.
    """

    def __init__(
        self,
        work: Workspace,
        others: LogSources,
        roles: Roles,
        asked: Monitoring,
        point: OperatingPoint,
        standard: Standard,
        *,
        score: AuditedColumn | None = None,
        quality: Metric = Metric.ACCURACY,
        fairness: Metric | None = None,
    ) -> None:
        """`quality` and `fairness` are the figures to chart. `read_log` explains the rest."""

        def analyse(progress: Progress) -> Monitor:
            progress(0, "Putting the log in order")
            log = read_log(work.sources.table, others, roles, asked, point, score)
            log.subject.people.need_recorded()
            return analyse_log(log, asked.matters, progress)

        self.analysis = work.kept("monitor", (others.marks, roles, asked, point, score), analyse)
        # A ratio of 0 switches the gate off. It is no target, so the verdict is on the usual one.
        is_gated = standard.min_impact_ratio != 0 or standard.max_gap is not None
        if standard.min_impact_ratio == 0:
            standard = replace(standard, min_impact_ratio=None)
        self.standard = standard
        self.audience = Audience(roles.display_names)
        self._quality = quality
        self._fairness = fairness or standard.main.metric
        self._files = (work.files.table, *others.marks)

        self._judged = judge_log(self.analysis, standard)
        finding = self._judged.finding
        advice = words.log_advice(self.analysis, finding)
        self.card = words.log_card(self.analysis, self._judged, advice)
        self.finding = worded(finding, self.card)
        is_unproven = standard.has_target and not finding.passes(beyond_chance=True)
        self._fails_gate = is_gated and (finding.may_fail or is_unproven)
        self.needs_attention = bool(self.analysis.standing) or self._fails_gate

    @cached_property
    def periods(self) -> pd.DataFrame:
        return words.periods_frame(self.analysis)

    def all_notices(self) -> list[Notice]:
        return list(self.analysis.notices)

    def quotable(self) -> set[str]:
        log = self.analysis.log
        names = public_names(log.subject.cohort, self._all_counts(), log.subject.decided)
        return {*names, *log.names, *(file.name for file in self._files)}

    def _all_counts(self) -> Counts:
        """Return the counts of the whole log, with no group suppressed."""
        log = self.analysis.log
        return log.subject.people.count(log.decisions)

    def unmet(self) -> Mapping[str, Finding] | None:
        if not self.needs_attention:
            return None
        if self._fails_gate:
            return {"": self.finding}
        return {}  # its card says what has changed

    def figures(self) -> Record:
        monitor = self.analysis
        used = sum(round(float(period.counts.everyone.n)) for period in monitor.periods)
        standing = []
        for change, message in zip(monitor.standing, self.standing_changes, strict=True):
            since = monitor.periods[change.start].name
            standing.append({"code": change.latest.signal, "since": since, "message": message})
        return {
            **finding_record(self.finding),
            "rows": asdict(RowCounts(monitor.log.subject.row_counts.read, used, used)),
            "periods": list(map(self._period_record, monitor.periods, monitor.log.rows)),
            "standing": standing,
        }

    def _period_record(self, period: Period, rows: Ints) -> Record:
        """Return the JSON of one period, which has these `rows` of the log."""
        scores = self.analysis.log.score_quality(rows)
        alerts = zip(period.alerts, words.alert_messages(self.analysis, period), strict=True)
        finding = period.finding(self.standard)
        meets_target = None
        if finding and self.standard.has_target:
            meets_target = finding.passes(beyond_chance=True)
        return {
            "period": period.name,
            "is_baseline": period.is_baseline,
            "is_partial": period.is_partial,
            "scorecard": scorecard_record(period.counts, scores=scores),
            "estimated": scorecard_record(period.estimated) if period.estimated else None,
            "alerts": [{"code": alert.signal, "message": message} for alert, message in alerts],
            "labelled_share": period.labelled,
            "meets_target": meets_target,
        }

    def blocks(self) -> list[Block]:
        return [
            self.card,
            words.periods_sheet(self.analysis, self._quality, self.standard),
            Bullets(self.standing_changes),
            Aside(self.source),
        ]

    def chart(self) -> Chart:
        return replace(charts.rates_chart(self.analysis, self.standard.main), moving=())

    def as_report(self) -> Report:
        shown = disclosure.suppressed_log(self.analysis)
        note = disclosure.SUPPRESSION_NOTE if disclosure.has_small_groups(self.analysis) else ""
        first_page: list[Block] = [self._report_card(shown), Aside(words.log_source(shown), note)]

        alerts = []
        for period in reversed(shown.periods):
            alerts += words.alert_messages(shown, period)
        has_estimates = any(period.estimated is not None for period in shown.periods)
        notices = without_cells(self.notices, self.quotable())
        warnings_first = sorted(notices, key=lambda notice: not notice.warning)
        rest = [
            self._report_charts(shown),
            *under("Changes that have not ended", Bullets(words.standing_messages(shown))),
            *under("Every alert", Bullets(alerts)),
            *self._report_explanation(),
            Heading("Every period, with 95% CIs"),
            words.periods_sheet(shown, self._quality, self.standard),
            Aside(words.ESTIMATES if has_estimates else ""),
            *under("Take care", Bullets([notice.message for notice in warnings_first])),
            self._provenance(),
        ]
        file = file_label(self._files[0].name)
        title = Text("Monitoring: {file}", file=file)
        return Report(title, first_page, rest, withheld=too_small_to_name(self._all_counts()))

    def _report_card(self, shown: Monitor) -> Card:
        """Return the card with the true verdict and advice, but with small groups suppressed."""
        counts = pooled(self._judged.counts)
        finding = as_shown(self._judged.finding, counts)
        judged = replace(self._judged, finding=finding, counts=counts)
        return words.log_card(shown, judged, words.log_advice(self.analysis, self.finding))

    def _report_charts(self, shown: Monitor) -> Charts:
        """Return the charts over time, without the line that follows the page's slider."""
        if not any(period.counts.everyone.n for period in shown.periods):
            return Charts()
        drawn = charts.monitor_charts(shown, self._quality, self._fairness, self.standard.main)
        return Charts(*(replace(chart, moving=()) for chart in drawn))

    def _report_explanation(self) -> list[Block]:
        """Return how the period to explain differs from the baseline, without small groups."""
        monitor = self.analysis
        has_only_sums = monitor.log.subject.cohort.summed is not None
        if has_only_sums or monitor.periods[monitor.period_to_explain].is_baseline:
            return []
        explanation = explain_period(monitor, monitor.period_to_explain)
        shown = disclosure.suppressed_explanation(explanation, monitor)
        if not shown.changes:
            return []
        heading = Text("What differs from the baseline in {period}", period=shown.period.spoken)
        blocks = explanation_blocks(shown)
        if any(change.code for change in shown.changes):
            # A report spells no option, yet only here does a command's user meet this remedy.
            template = (
                "To mark a column as categorical, use --categorical, categorical= in Python, or "
                "{control} on the Data page."
            )
            blocks.append(Aside(Text(template, control=Name("Numbers that are categories"))))
        return under(heading, *blocks)

    def _provenance(self) -> Aside:
        """Return our version, and each file's hash."""
        hashes = []
        for file in self._files:
            name = file_label(file.name)
            hashes.append(Text("The file {name} has SHA-256 {hash}.", name=name, hash=file.sha256))
        return Aside(Text("fairshift {version}.", version=version("fairshift")), *hashes)

    # The parts of the Monitor page. `at` is a period's index.

    @property
    def standing_changes(self) -> list[Text]:
        """Each change that has not been shown to end, the most urgent first."""
        return words.standing_messages(self.analysis)

    @property
    def source(self) -> Text:
        """Whose figures these are, and which periods are the baseline."""
        return words.log_source(self.analysis)

    def scene(self) -> Scene:
        """Return the charts over time, with a slider that picks a period."""
        return charts.monitor_scene(
            self.analysis, self._quality, self._fairness, self.standard.main
        )

    def why_blocks(self, at: int) -> list[Block]:
        """Return how that period differs from the baseline."""
        explanation = explain_period(self.analysis, at)
        return [*explanation_blocks(explanation), Charts(*charts.moved_in_period(explanation))]

    def period_blocks(self) -> list[Block]:
        """Return the table of every period."""
        sheet = words.periods_sheet(self.analysis, self._quality, self.standard)
        return [sheet, Aside(words.ESTIMATES)]

    def group_blocks(self, at: int) -> list[Block]:
        """Return the table of that period's groups."""
        period = self.analysis.periods[at]
        finding = judge_decisions(period.counts, self.finding.criterion)
        figures = audit_figures(period.has_labels)
        outcome = self.analysis.log.subject.cohort.outcome
        return [groups_for_reading(period.counts, finding, figures, outcome=outcome)]

    def as_one_table(self) -> tuple[pd.DataFrame, Roles, Text]:
        """Return the log and its other files as a table for Trade-off, its roles and a caption."""
        log = self.analysis.log
        caption = Text(
            "This table is the whole log, with its outcomes. Monitor leads back to the log."
        )
        return *as_table(log, log.rows_of(range(len(log.rows)))), caption

    def as_two_populations(self, at: int) -> tuple[pd.DataFrame, pd.DataFrame, Roles, Text]:
        """Return the baseline and that period as tables for Shift, their roles, and a caption."""
        caption = Text(
            "The old rows are those of {baseline}, and the new are those of {period}.",
            baseline=words.baseline_periods(self.analysis),
            period=self.analysis.periods[at].spoken,
        )
        return *as_two_populations(self.analysis, at), caption
