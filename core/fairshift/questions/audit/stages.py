"""A selection funnel: each stage among the people who passed those before it, and then the whole.

Wherever a list holds a funnel's parts, the stages come in order, and the last is end to end.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.cohort.cohort import RowCounts
from fairshift.enums import Notion
from fairshift.metrics.cell_suppression import are_few
from fairshift.metrics.comparison import Process
from fairshift.metrics.finding import Doubt, Finding, Verdict, gravity
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import divide
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError, Notice, counted
from fairshift.people.labels import Outcome
from fairshift.people.roles import AuditedColumn
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.analysis.audited import Audit, ScoredRows
from fairshift.questions.audit.challengers import columns_heading
from fairshift.questions.review.review import STAGES_TITLE
from fairshift.render import formats, style
from fairshift.render.blocks import Aside, Block, Cells, Charts, Sheet
from fairshift.render.charts import dot_rows, favourable
from fairshift.render.finding import (
    figure_text,
    interval_text,
    pair_groups,
    pair_measure,
    verdict_word,
)
from fairshift.render.scene import Chart
from fairshift.render.standards import RATE_NAMES, figure, figure_name, standard_name
from fairshift.text import Column, Group, Part, Text, listed, sentences

END_TO_END = "End to end"
_MOST_GROUPS = 5  # in one chart, where they share a row
# A stage came earlier than another if it all but never refuses those whom the other passed: under
# a tenth as often as it refuses the rest. An unrelated check refuses both alike.
_NESTED = 0.1
_WITHOUT_SKIPPERS = Doubt(
    Text("it does not meet the target if only those who passed every stage got through")
)

Stage = tuple[ScoredRows, OperatingPoint]


def funnel(subjects: Sequence[ScoredRows], points: Sequence[OperatingPoint]) -> list[Audit]:
    """Return an audit of each stage among those who reached it, and then one end to end."""
    given = list(zip(subjects, points, strict=True))
    stages = _in_order_of_the_rows(given)
    last_stage, _ = stages[-1]
    reached = np.arange(len(subjects[0].cohort))
    audits = []
    for subject, point in stages:
        if not np.isin(reached, subject.rows).any():
            message = Text(
                "Nobody who passed the stages before {stage} has a value there. Check the order of "
                "the stages, and which decisions are favourable.",
                stage=Column(subject.column.column),
            )
            raise InputError(message, "order", "favoured")
        # Whoever passed the last stage passed the others, so its direction shows theirs.
        if not last_stage.cohort.outcome.is_assumed:
            subject = _with_known_direction(subject)
        audit = _with_blanks_refused(subject.among(reached)).at(point)
        audits.append(audit)
        reached = reached[audit.subject.rows[audit.favoured]]
    names = [audit.name for audit in audits]
    audits.append(_end_to_end(audits, reached, last_stage))
    if stages == given:
        return audits
    message = Text(
        "The rows show that the stages come in the order {order}, so they are audited in that "
        "order.",
        order=listed(Column, names, most=len(names)),
    )
    notice = Notice("stage_order", message, warning=True, settings=("order",))
    return [replace(audit, subject=audit.subject.noting(notice)) for audit in audits]


def _with_known_direction(stage: ScoredRows) -> ScoredRows:
    """Return the stage, with its favourable decision no longer marked as an assumption."""
    cohort = stage.cohort
    notices = tuple(each for each in cohort.notices if each.code != "direction_assumed")
    outcome = replace(cohort.outcome, is_assumed=False)
    return replace(stage, cohort=replace(cohort, outcome=outcome, notices=notices))


def _in_order_of_the_rows(given: Sequence[Stage]) -> list[Stage]:
    """Return the stages, with each moved ahead of the first that it clearly preceded."""
    stages = list(given)
    for later in range(1, len(stages)):
        for earlier in range(later):
            if _came_first(stages[later][0], stages[earlier][0]):
                stages.insert(earlier, stages.pop(later))
                break
    return stages


def _came_first(stage: ScoredRows, other: ScoredRows) -> bool:
    """Return whether `stage` passes more people than `other`, and nearly all whom that passes."""
    if stage.has_scores or other.has_scores:
        return False
    passed = _passed(stage)
    passed_other = _passed(other)
    if passed.sum() <= passed_other.sum() or not passed_other.any():
        return False
    refusal_rate_of_its_passes = 1 - passed[passed_other].mean()
    refusal_rate_of_the_rest = 1 - passed[~passed_other].mean()
    return bool(refusal_rate_of_its_passes < _NESTED * refusal_rate_of_the_rest)


def _passed(stage: ScoredRows) -> Mask:
    """Return whether each of the cohort's rows passed a column of decisions. A blank did not."""
    passed = np.zeros(len(stage.cohort), bool)
    passed[stage.rows] = (stage.scores > 0) == stage.people.favourable_is_positive
    return passed


def _with_blanks_refused(stage: ScoredRows) -> ScoredRows:
    """Return the stage with its blanks as refusals, if its column marks only those who passed."""
    cohort = stage.cohort
    passing_score = float(stage.people.favourable_is_positive)
    has_blanks = len(stage.rows) != len(cohort)
    if stage.has_scores or not has_blanks or np.any(stage.scores != passing_score):
        return stage
    every_row = np.arange(len(cohort))
    headcount = cohort.people.headcount
    template = "No refusal is recorded in {stage}, so a blank there counts as one."
    notice = Notice("blank_is_refusal", Text(template, stage=Column(stage.column.column)))
    other_notices = [each for each in stage.notices if each.code != "no_decision"]
    return replace(
        stage,
        rows=every_row,
        people=cohort.people,
        scores=np.where(np.isin(every_row, stage.rows), passing_score, 1 - passing_score),
        row_counts=RowCounts(cohort.rows_read, headcount, headcount),
        notices=(notice, *other_notices),
    )


def _end_to_end(stages: Sequence[Audit], passed_all: Ints, last: ScoredRows) -> Audit:
    """Return the audit of getting through the whole funnel.

    `passed_all` has the cohort's rows that passed every stage, and `last` is the last stage on all
    of its rows. Whoever passed that got through, even if they skipped a stage. The funnel must then
    also meet the target without them.
    """
    entered = stages[0].subject.rows
    notices = []
    undecided = sum(each.subject.cohort.rows_besides(each.subject.rows) for each in stages[1:])
    if undecided:
        message = Text(
            "{rows} reached a stage that has no decision for them. End to end, they count as not "
            "getting through.",
            rows=counted(undecided, "row"),
        )
        notices.append(Notice("no_decision", message, warning=True))
    passed_last = passed_all if last.has_scores else np.flatnonzero(_passed(last))
    skippers = last.cohort.rows_in(np.setdiff1d(passed_last, passed_all))
    if not skippers:
        return _audit_of_getting_through(stages, entered, passed_all, notices)

    message = Text(
        "{rows} passed {last} without passing every stage before it. End to end, they count as "
        "getting through.",
        rows=counted(skippers, "row"),
        last=Column(last.column.column),
    )
    notices.append(Notice("stage_skipped", message, warning=True))
    with_skippers = np.union1d(entered, last.rows)
    audit = _audit_of_getting_through(stages, with_skippers, passed_last, notices)
    strict_audit = _audit_of_getting_through(stages, entered, passed_all, notices)
    return replace(audit, otherwise=(strict_audit, _WITHOUT_SKIPPERS))


def _audit_of_getting_through(
    stages: Sequence[Audit], entered: Ints, got_through: Ints, notices: Sequence[Notice]
) -> Audit:
    """Return an audit of the rows that `entered`, which selects those that `got_through`."""
    first = stages[0].subject
    cohort = first.cohort
    through_is_positive = first.people.favourable_is_positive
    positive, negative = ("through",), ("not through",)
    if not through_is_positive:
        positive, negative = negative, positive
    roles = replace(cohort.roles, audited=AuditedColumn(END_TO_END, False))
    outcome = replace(cohort.outcome, is_assumed=stages[-1].subject.cohort.outcome.is_assumed)
    people = first.people if entered is first.rows else cohort.people.take(entered)
    subject = replace(
        first,
        cohort=replace(cohort, roles=roles, outcome=outcome),
        unplaced=(),
        rows=entered,
        people=people,
        scores=(np.isin(entered, got_through) == through_is_positive).astype(float),
        has_scores=False,
        row_counts=RowCounts(cohort.rows_read, people.headcount, people.headcount),
        decided=Outcome(END_TO_END, positive, negative, through_is_positive),
        notices=tuple(each for each in first.notices if each.code != "upside_down"),
    )
    return subject.noting(*notices).at(OperatingPoint(costs=stages[0].operating_point.costs))


def leading_part(findings: Sequence[Finding]) -> int:
    """Return the index of the finding that speaks for the funnel.

    That is the first that fails or else the furthest from a pass. In a tie, it is end to end.
    """
    for index, finding in enumerate(findings):
        if finding.verdict is Verdict.FAILS:
            return index
    end_to_end = len(findings) - 1
    return max([end_to_end, *range(end_to_end)], key=lambda index: gravity(findings[index]))


def gap_opens(processes: Sequence[Process], standard: Standard) -> Process | None:
    """Return the first stage that fails or, if only the whole misses the target, the widest."""
    *stages, whole = processes
    for stage in stages:
        if stage.finding(standard).verdict is Verdict.FAILS:
            return stage
    finding = whole.finding(standard)
    pair = finding.lead
    # Precision is no share that shrinks from stage to stage, so it has no widest.
    if pair is None or not pair.misses or finding.notion is Notion.PRECISION:
        return None
    return stages[_widest_stage(stages, whole, pair)]


def _widest_stage(stages: Sequence[Process], whole: Process, pair: Pair) -> int:
    """Return the index of the stage with the lowest ratio between the pair's pass rates.

    A pass rate runs from one stage's passes to the next's, so that people who are left with no
    decision count too.
    """
    groups = pair.group, pair.against

    def passes(stage: Process) -> Floats:
        breakdown = stage.counts.breakdown(pair.attribute)
        hits = dict(zip(breakdown.groups, breakdown.rates(pair.metric).rate.hits, strict=True))
        return np.array([hits.get(group, 0) for group in groups], float)

    overall = whole.counts.breakdown(pair.attribute)
    entered = overall.rates(pair.metric).rate.size[[overall.groups.index(g) for g in groups]]
    remaining = np.array([entered, *map(passes, stages)])  # indexed by (step, group)
    pass_rates = divide(remaining[1:], remaining[:-1])
    ratios = divide(pass_rates[:, 0], pass_rates[:, 1])
    return int(np.nan_to_num(ratios, nan=1).argmin())


def at_their_fewest(processes: Sequence[Process]) -> Process:
    """Return a process that has each group as it is at the last stage that any member reaches.

    A report suppresses a group that is small there at every stage, or a subtraction would recover
    it.
    """
    *stages, whole = processes
    latest = {}
    for stage in stages:
        for cells in stage.groups:
            if sum(cells.cells):
                latest[cells.attribute, cells.group] = cells
    groups = [latest.get((cells.attribute, cells.group), cells) for cells in whole.groups]
    return replace(whole, groups=tuple(groups))


def funnel_sentence(processes: Sequence[Process], standard: Standard, opens_at: str | None) -> Text:
    """Return where the gap opens, and the verdict and figure end to end."""
    *stages, whole = processes
    if opens_at is None:
        where = Text("No stage is shown to fail.")
    elif any(stage.finding(standard).verdict is Verdict.FAILS for stage in stages):
        where = Text("The gap opens at {stage}.", stage=Column(opens_at))
    else:
        template = "No stage fails alone, and the gap is widest at {stage}."
        where = Text(template, stage=Column(opens_at))
    finding = whole.finding(standard)
    template = "End to end, by {standard}: {verdict}."
    verdict = Text(template, standard=standard_name(standard), verdict=verdict_word(finding))
    pair = finding.lead
    if pair is None:
        return sentences(where, verdict)
    criterion = finding.criterion
    evidence = Text(
        "{measure}: {value} (95% CI {interval}).",
        measure=pair_measure(pair, criterion),
        value=figure(criterion, float(pair.estimate(criterion).value)),
        interval=interval_text(pair, criterion),
    )
    return sentences(where, verdict, evidence)


def stages_blocks(
    processes: Sequence[Process], standard: Standard, thresholds: Mapping[str, float | None]
) -> list[Block]:
    """Return a heading, a table with a row for each stage, its key, and a chart an attribute."""
    named = zip(_part_names(processes), processes, strict=True)
    key = Text(
        "Each stage is held to {standard}, among the people who passed those before it.",
        standard=standard_name(standard),
    )
    attributes = [breakdown.attribute for breakdown in processes[-1].counts.breakdowns]
    return [
        columns_heading(STAGES_TITLE, thresholds),
        Sheet(_stage_row(name, process, standard) for name, process in named),
        Aside(key),
        Charts(*(_stages_chart(processes, attribute) for attribute in attributes)),
    ]


def _part_names(processes: Sequence[Process]) -> list[Part]:
    return [*(Column(stage.name) for stage in processes[:-1]), END_TO_END]


def _stage_row(name: Part, process: Process, standard: Standard) -> Cells:
    finding = process.finding(standard)
    everyone = process.counts.everyone
    row: Cells = {"Stage": name, "Verdict": verdict_word(finding)}
    is_for_report = process.whole is not None  # its small groups have been suppressed
    if is_for_report and are_few(everyone):
        row["Reached it"] = f"under {LEAST_PEOPLE}"
        row["Passed"] = ""
    else:
        row["Reached it"] = f"{everyone.n:,}"
        row["Passed"] = formats.percent(favourable(everyone).value)
    pair = finding.lead
    if pair is None:
        return row
    if finding.notion is not Notion.PARITY:
        row["Rate compared"] = RATE_NAMES[pair.metric]
    sides = zip(("Lower group", "Against"), pair_groups(pair), pair.rates, pair.people, strict=True)
    for heading, group, rate, people in sides:
        row[heading] = Text("{group} {rate:.1%} of {people}", group=group, rate=rate, people=people)
    heading = Text("{figure} (95% CI)", figure=figure_name(finding.criterion))
    row[heading] = figure_text(pair, finding.criterion)
    return row


def _stages_chart(processes: Sequence[Process], attribute: str) -> Chart:
    """Return the largest groups' pass rates, with a row for each stage."""
    breakdowns = [process.counts.breakdown(attribute) for process in processes]
    rates_by_stage = [
        dict(zip(breakdown.groups, breakdown.favoured.rate.value, strict=True))
        for breakdown in breakdowns
    ]
    overall = breakdowns[-1]
    sizes = np.where(overall.favoured.known, overall.tally.n, 0)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]
    shown = np.sort(largest[sizes[largest] > 0])
    series: dict[Part, tuple[list[float], str, str]] = {}
    for index, symbol in zip(shown, style.SYMBOLS, strict=False):
        group = overall.groups[index]
        rates = [by_group.get(group, np.nan) for by_group in rates_by_stage]
        series[Group(attribute, group)] = rates, style.group_colour(index), symbol
    if not series:  # a chart needs one series, even if it is blank
        series[""] = [np.nan] * len(processes), style.GREY, "x"
    template = "Who passes each stage, by {attribute}"
    if len(shown) < np.count_nonzero(sizes):
        template = "Who passes each stage, by {attribute} (largest {shown} groups)"
    title = Text(template, attribute=Column(attribute), shown=len(shown))
    axis = style.axis("Passed, of those who reached it", rangemode="tozero", tickformat=".0%")
    return dot_rows(title, _part_names(processes), series, axis, 130 + 40 * len(processes))
