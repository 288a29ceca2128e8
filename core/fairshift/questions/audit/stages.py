"""A funnel: each stage among the people who passed those before it, and all of them together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints
from fairshift.cohort.cohort import RowCounts
from fairshift.metrics.comparison import Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding, Verdict
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.pooling import are_few
from fairshift.metrics.rates import Estimate, divide
from fairshift.notices import InputError, Notice, counted, quoted
from fairshift.people.labels import Outcome
from fairshift.people.roles import AuditedColumn
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.audit.analysis import Audit, ScoredRows
from fairshift.questions.audit.challengers import columns_as_cut
from fairshift.questions.review.review import STAGES_TITLE
from fairshift.render import formats, style
from fairshift.render.blocks import Aside, Block, Charts, Heading, Sheet
from fairshift.render.charts import dot_rows, favourable
from fairshift.render.finding import ratio_beside, verdict_word
from fairshift.render.scene import Chart

END_TO_END = "End to end"
_MOST_GROUPS = 5


def funnel(subjects: Sequence[ScoredRows], points: Sequence[OperatingPoint]) -> list[Audit]:
    """The stages, and then the whole. A rate is a share of those who reach a stage."""
    reached, audits = np.arange(len(subjects[0].cohort)), []
    for subject, point in zip(subjects, points, strict=True):
        if not np.isin(reached, subject.rows).any():
            raise InputError(
                f"Nobody who passed the stages before {quoted(subject.column.column)} has a value "
                "there. Check the order of the stages, and which decisions people want.",
                "order",
                "favoured",
            )
        audits.append(_with_blanks_refused(subject.among(reached)).at(point))
        reached = reached[audits[-1].subject.rows[audits[-1].favoured]]
    return [*audits, _end_to_end(audits, reached, subjects[-1])]


def _with_blanks_refused(stage: ScoredRows) -> ScoredRows:
    """Where a column marks only those who passed, its blanks are its refusals."""
    cohort, passing = stage.cohort, float(stage.people.favourable_is_positive)
    if stage.has_scores or len(stage.rows) == len(cohort) or np.any(stage.scores != passing):
        return stage
    everyone, name = np.arange(len(cohort)), quoted(stage.column.column)
    message = f"{name} records no refusal, so a blank there counts as one."
    return replace(
        stage,
        rows=everyone,
        people=cohort.people,
        scores=np.where(np.isin(everyone, stage.rows), passing, 1 - passing),
        row_counts=RowCounts(cohort.rows_read, *[cohort.people.headcount] * 2),
        notices=(
            Notice("blank_is_refusal", message),
            *(each for each in stage.notices if each.code != "no_decision"),
        ),
    )


def _end_to_end(stages: Sequence[Audit], through: Ints, last: ScoredRows) -> Audit:
    first, notices = stages[0].subject, []
    wanted, cohort = first.people.favourable_is_positive, first.cohort
    if waiting := sum(len(each.subject.cohort) - len(each.subject.rows) for each in stages[1:]):
        message = (
            f"{counted(waiting, 'row')} reached a stage that has no decision for them. End to "
            "end, they count as not getting through."
        )
        notices.append(Notice("no_decision", message, warning=True))
    is_through, whole = np.isin(first.rows, through), None
    sides = [("through",), ("not through",)][:: 1 if wanted else -1]
    subject = replace(
        first,
        cohort=replace(
            cohort, roles=replace(cohort.roles, audited=AuditedColumn(END_TO_END, False))
        ),
        scores=(is_through == wanted).astype(float),
        has_scores=False,
        decided=Outcome(END_TO_END, sides[0], sides[1], wanted),
        notices=tuple(each for each in first.notices if each.code != "upside_down"),
    )
    ended = last.rows[last.at(stages[-1].cut.point).favoured]
    if not last.has_scores and (skipped := len(np.setdiff1d(ended, through))):
        message = (
            f"{counted(skipped, 'row')} passed {quoted(last.column.column)} without passing every "
            "stage before it, and count as not getting through. Audit that column alone too."
        )
        notices.append(Notice("stage_skipped", message, warning=True))
        by_last = (np.isin(first.rows, ended) == wanted).astype(float)
        whole = replace(subject, scores=by_last).at(OperatingPoint())
    point = OperatingPoint(costs=stages[0].operating_point.costs)
    return replace(subject.noting(*notices).at(point), whole=whole)


def telling_stage(findings: Sequence[Finding]) -> int:
    """The place of the finding that speaks for the funnel, whose last is end to end."""
    if (
        failing := next((at for at, f in enumerate(findings) if f.verdict is Verdict.FAILS), None)
    ) is not None:
        return failing
    order = [len(findings) - 1, *range(len(findings) - 1)]
    return min(order, key=lambda at: (findings[at].passes(True), findings[at].passes()))


def gap_opens(processes: Sequence[Process], target: float) -> Process | None:
    """The first stage that fails or, if only the whole is under the target, the widest."""
    *stages, whole = processes
    failing = next((s for s in stages if s.finding(target).verdict is Verdict.FAILS), None)
    if failing or (pair := whole.finding(target).lead) is None or pair.ratio >= target:
        return failing

    def favoured(stage: Process) -> Floats:
        part = stage.counts.breakdown(pair.attribute)
        hits = dict(zip(part.groups, part.favoured.rate.hits, strict=True))
        return np.array([hits.get(group, 0) for group in (pair.group, pair.against)], float)

    # From one stage's passes to the next's, so that people left with no decision count too.
    entered = whole.counts.breakdown(pair.attribute)
    sizes = entered.favoured.rate.size[
        [entered.groups.index(g) for g in (pair.group, pair.against)]
    ]
    left = np.array([sizes, *map(favoured, stages)])
    ratios = divide(*divide(left[1:], left[:-1]).T)
    return stages[int(np.nan_to_num(ratios, nan=1).argmin())]


def at_their_fewest(processes: Sequence[Process]) -> Process:
    """Each group as it is at the last stage that any of it reaches.

    A report pools a group that is small there at every stage, or a subtraction would give it back.
    """
    *stages, whole = processes
    last = {(g.attribute, g.group): g for stage in stages for g in stage.groups if sum(g.cells)}
    return replace(whole, groups=tuple(last.get((g.attribute, g.group), g) for g in whole.groups))


def funnel_sentence(processes: Sequence[Process], target: float, opens_at: str | None) -> str:
    whole = processes[-1].finding(target)
    ratio = f", at a ratio of {ratio_beside(whole.ratio, target)}" if whole.lead else ""
    ending = f"End to end: {verdict_word(whole)}{ratio}."
    if opens_at is None:
        return f"No stage is shown to fail. {ending}"
    if any(each.finding(target).verdict is Verdict.FAILS for each in processes[:-1]):
        return f"The gap opens at {quoted(opens_at)}. {ending}"
    return f"No stage fails alone, and the gap is widest at {quoted(opens_at)}. {ending}"


def stages_blocks(
    processes: Sequence[Process], target: float, cuts: Mapping[str, float | None]
) -> list[Block]:
    def row(process: Process) -> dict[str, str]:
        finding, everyone = process.finding(target), process.counts.everyone
        is_few = are_few(everyone) and process.whole is not None
        cells = {
            "Stage": process.name,
            "Reached it": f"under {LEAST_PEOPLE}" if is_few else f"{everyone.n:,}",
            "Passed": "" if is_few else formats.percent(favourable(everyone).value),
        }
        if pair := finding.lead:
            both = zip((pair.group, pair.against), pair.rates, pair.people, strict=True)
            low, high = (
                f"{formats.group_name(pair.attribute, group)} {rate:.1%} of {people:,}"
                for group, rate, people in both
            )
            found = Estimate(*np.array([pair.ratio, *pair.interval]))
            ratio = formats.with_interval(Metric.IMPACT_RATIO, found)
            cells |= {"Lower group": low, "Against": high, Metric.IMPACT_RATIO.label: ratio}
        return cells | {"Verdict": verdict_word(finding)}

    sheet = pd.DataFrame(map(row, processes)).fillna("")
    return [
        Heading(f"{STAGES_TITLE}: {columns_as_cut(cuts)}"),
        Sheet(sheet[[*sheet.columns.drop("Verdict"), "Verdict"]]),
        Aside("Each stage is judged among the people who passed those before it."),
        Charts(*(stages_chart(processes, p.attribute) for p in processes[-1].counts.breakdowns)),
    ]


def stages_chart(processes: Sequence[Process], attribute: str) -> Chart:
    parts = [each.counts.breakdown(attribute) for each in processes]
    rates = [dict(zip(part.groups, part.favoured.rate.value, strict=True)) for part in parts]
    sizes = parts[-1].tally.n * parts[-1].favoured.known
    largest = np.sort([at for at in np.argsort(-sizes, kind="stable")[:_MOST_GROUPS] if sizes[at]])
    series = {
        formats.group_name(attribute, group): (
            [each.get(group, np.nan) for each in rates],
            style.group_colour(at),
            symbol,
        )
        for at, symbol in zip(largest, style.SYMBOLS, strict=False)
        for group in [parts[-1].groups[at]]
    }
    title = f"Who passes each stage, by {attribute}"
    title += f" (largest {len(series)} groups)" * (len(series) < int(np.count_nonzero(sizes)))
    axis = style.axis("Passed, of those who reached it", rangemode="tozero", tickformat=".0%")
    names, nobody = (
        [each.name for each in processes],
        {"": ([np.nan] * len(rates), style.GREY, "x")},
    )
    return dot_rows(title, names, series or nobody, axis, 130 + 40 * len(names))
