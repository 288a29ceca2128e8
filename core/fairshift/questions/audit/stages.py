"""A funnel: each stage among the people who passed those before it, and all of them together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.cohort.cohort import RowCounts
from fairshift.enums import Notion
from fairshift.metrics.cell_suppression import are_few
from fairshift.metrics.comparison import Process
from fairshift.metrics.finding import Doubt, Finding, Verdict, gravity
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.rates import divide
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.people.labels import Outcome
from fairshift.people.roles import AuditedColumn
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.analysis.audited import Audit, ScoredRows
from fairshift.questions.audit.challengers import columns_as_cut
from fairshift.questions.review.review import STAGES_TITLE
from fairshift.render import formats, style
from fairshift.render.blocks import Aside, Block, Charts, Heading, Sheet
from fairshift.render.charts import dot_rows, favourable
from fairshift.render.finding import figure_text, pair_measure, verdict_word
from fairshift.render.scene import Chart
from fairshift.render.standards import RATE_NAMES, figure_name, standard_name
from fairshift.text import Text, as_plain

END_TO_END = "End to end"
_MOST_GROUPS = 5
# A stage came earlier than another if it all but never refuses those whom the other passed: under
# a tenth as often as it refuses the rest. An unrelated check refuses both alike.
_NESTED = 0.1

Stage = tuple[ScoredRows, OperatingPoint]


def funnel(subjects: Sequence[ScoredRows], points: Sequence[OperatingPoint]) -> list[Audit]:
    """The stages, and then the whole. A rate is a share of those who reach a stage."""
    given = list(zip(subjects, points, strict=True))
    stages = _in_order_of_the_rows(given)
    # Whoever passed the last stage passed the others, so its direction shows theirs.
    is_assumed = stages[-1][0].cohort.outcome.is_assumed
    reached, audits = np.arange(len(subjects[0].cohort)), []
    for subject, point in stages:
        if not np.isin(reached, subject.rows).any():
            raise InputError(
                f"Nobody who passed the stages before {quoted(subject.column.column)} has a value "
                "there. Check the order of the stages, and which decisions people want.",
                "order",
                "favoured",
            )
        subject = subject if is_assumed else _with_known_direction(subject)
        audits.append(_with_blanks_refused(subject.among(reached)).at(point))
        reached = reached[audits[-1].subject.rows[audits[-1].favoured]]
    audits.append(_end_to_end(audits, reached, stages[-1][0]))
    if stages == given:
        return audits
    order = listed((each.name for each in audits[:-1]), len(audits))
    message = f"The rows show that the stages come in the order {order}, so they are audited so."
    notice = Notice("stage_order", message, warning=True, settings=("order",))
    return [replace(each, subject=each.subject.noting(notice)) for each in audits]


def _with_known_direction(stage: ScoredRows) -> ScoredRows:
    cohort = stage.cohort
    notices = tuple(each for each in cohort.notices if each.code != "direction_assumed")
    outcome = replace(cohort.outcome, is_assumed=False)
    return replace(stage, cohort=replace(cohort, outcome=outcome, notices=notices))


def _in_order_of_the_rows(given: Sequence[Stage]) -> list[Stage]:
    """As given, unless columns of decisions show that a later one came first."""
    stages = list(given)
    for at in range(1, len(stages)):
        earlier = (p for p in range(at) if _came_first(stages[at][0], stages[p][0]))
        if (place := next(earlier, None)) is not None:
            stages.insert(place, stages.pop(at))
    return stages


def _came_first(stage: ScoredRows, other: ScoredRows) -> bool:
    if stage.has_scores or other.has_scores:
        return False
    own, theirs = _passed(stage), _passed(other)
    if own.sum() <= theirs.sum() or not theirs.any():
        return False
    refused_of_theirs, refused_of_rest = (1 - own[side].mean() for side in (theirs, ~theirs))
    return bool(refused_of_theirs < _NESTED * refused_of_rest)


def _passed(stage: ScoredRows) -> Mask:
    """For each of the cohort's rows, by a column of decisions. A blank is no pass."""
    passed = np.zeros(len(stage.cohort), bool)
    passed[stage.rows] = (stage.scores > 0) == stage.people.favourable_is_positive
    return passed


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
    sides = [("through",), ("not through",)][:: 1 if wanted else -1]
    roles = replace(cohort.roles, audited=AuditedColumn(END_TO_END, False))
    outcome = replace(cohort.outcome, is_assumed=stages[-1].subject.cohort.outcome.is_assumed)
    point = OperatingPoint(costs=stages[0].operating_point.costs)

    def audit_of(entered: Ints, passed: Ints) -> Audit:
        people = first.people if entered is first.rows else cohort.people.take(entered)
        subject = replace(
            first,
            cohort=replace(cohort, roles=roles, outcome=outcome),
            unplaced=(),
            rows=entered,
            people=people,
            scores=(np.isin(entered, passed) == wanted).astype(float),
            has_scores=False,
            row_counts=RowCounts(cohort.rows_read, people.headcount, people.headcount),
            decided=Outcome(END_TO_END, sides[0], sides[1], wanted),
            notices=tuple(each for each in first.notices if each.code != "upside_down"),
        )
        return subject.noting(*notices).at(point)

    ended = through if last.has_scores else np.flatnonzero(_passed(last))
    if not (skipped := len(np.setdiff1d(ended, through))):
        return audit_of(first.rows, through)
    message = (
        f"{counted(skipped, 'row')} passed {quoted(last.column.column)} without passing every "
        "stage before it. End to end, they count as getting through."
    )
    notices.append(Notice("stage_skipped", message, warning=True))
    doubt = Doubt(
        Text("it does not meet the target if only those who passed every stage got through")
    )
    everyone = audit_of(np.union1d(first.rows, last.rows), ended)
    return replace(everyone, otherwise=(audit_of(first.rows, through), doubt))


def telling_stage(findings: Sequence[Finding]) -> int:
    """The place of the finding that speaks for the funnel, whose last is end to end."""
    failing = [at for at, each in enumerate(findings) if each.verdict is Verdict.FAILS]
    order = [len(findings) - 1, *range(len(findings) - 1)]
    return failing[0] if failing else max(order, key=lambda at: gravity(findings[at]))


def gap_opens(processes: Sequence[Process], standard: Standard) -> Process | None:
    """The first stage that fails or, if only the whole misses the target, the widest."""
    *stages, whole = processes
    failing = next((s for s in stages if s.finding(standard).verdict is Verdict.FAILS), None)
    finding = whole.finding(standard)
    pair = finding.lead
    # Precision is no share that shrinks from stage to stage, so it has no widest.
    if failing or pair is None or not pair.misses or finding.notion is Notion.PRECISION:
        return failing

    def favoured(stage: Process) -> Floats:
        part = stage.counts.breakdown(pair.attribute)
        hits = dict(zip(part.groups, part.rates(pair.metric).rate.hits, strict=True))
        return np.array([hits.get(group, 0) for group in (pair.group, pair.against)], float)

    # From one stage's passes to the next's, so that people left with no decision count too.
    entered = whole.counts.breakdown(pair.attribute)
    sizes = entered.rates(pair.metric).rate.size[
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


def funnel_sentence(processes: Sequence[Process], standard: Standard, opens_at: str | None) -> str:
    whole = processes[-1].finding(standard)
    ending = f"End to end, by {standard_name(standard)}: {verdict_word(whole)}."
    if pair := whole.lead:
        measure, figure = pair_measure(pair, whole.criterion), figure_text(pair, whole.criterion)
        ending += f" {as_plain(measure)}: {as_plain(figure)}."
    if opens_at is None:
        return f"No stage is shown to fail. {ending}"
    if any(each.finding(standard).verdict is Verdict.FAILS for each in processes[:-1]):
        return f"The gap opens at {quoted(opens_at)}. {ending}"
    return f"No stage fails alone, and the gap is widest at {quoted(opens_at)}. {ending}"


def stages_blocks(
    processes: Sequence[Process], standard: Standard, cuts: Mapping[str, float | None]
) -> list[Block]:
    def row(process: Process) -> dict[str, str]:
        finding, everyone = process.finding(standard), process.counts.everyone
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
            cells |= {} if finding.notion is Notion.PARITY else {"Rate": RATE_NAMES[pair.metric]}
            cells |= {"Lower group": low, "Against": high}
            cells[figure_name(finding.criterion)] = as_plain(figure_text(pair, finding.criterion))
        return cells | {"Verdict": verdict_word(finding)}

    sheet = pd.DataFrame(map(row, processes)).fillna("")
    return [
        Heading(f"{STAGES_TITLE}: {columns_as_cut(cuts)}"),
        Sheet(sheet[[*sheet.columns.drop("Verdict"), "Verdict"]]),
        Aside(
            f"Each stage is judged by {standard_name(standard)}, among the people who passed those "
            "before it."
        ),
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
