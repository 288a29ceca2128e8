"""Champion and challengers: several columns about the same people, each against the first.

A change is a paired difference, with a delta-method interval and Bonferroni's correction for the
number of challengers. `metrics/comparison.py` computes it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from fairshift.arrays import Ints
from fairshift.metrics.comparison import Comparison, Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Doubt, Finding
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import Estimate
from fairshift.metrics.standard import Criterion, Standard
from fairshift.notices import InputError, Notice, counted
from fairshift.questions.analysis.audited import Audit, ScoredRows
from fairshift.questions.review.review import CHALLENGERS_TITLE
from fairshift.questions.shared.changes import CHANGED, people_moved
from fairshift.render import formats
from fairshift.render.blocks import Aside, Block, Cells, Charts, Heading, Say, Sheet
from fairshift.render.comparison import (
    WITHIN_NOISE,
    change_text,
    comparison_chart,
    leading_pairs,
)
from fairshift.render.finding import pair_measure, sentence, verdict_word
from fairshift.render.phrases import cost_text
from fairshift.render.standards import figure, standard_name
from fairshift.text import Column, Part, Text, joined, listed, sentences

_UNEVEN_RATES = 0.02  # selection rates further apart than this move the other figures by themselves
_ONLY_ON_SHARED_ROWS = Doubt(
    Text("it meets the target on the rows that the columns share, but not on all of its own")
)

Row = tuple[Part, list[Part]]
"""A row of the side-by-side table: its heading, and a cell for each audited column."""


def on_common_rows(subjects: Sequence[ScoredRows], points: Sequence[OperatingPoint]) -> list[Audit]:
    """Return an audit of each column, on the rows where every column has a value.

    A column that skips the hard cases would otherwise look the best. If the first column's
    decisions are given, scores with no stated threshold are cut at its selection rate. Costs
    that were stated for one column price them all.
    """
    common = reduce(np.intersect1d, (subject.rows for subject in subjects))
    if not len(common):
        message = Text(
            "No row has a value in all of {columns}, so they cannot be compared. Audit them one at "
            "a time.",
            columns=listed(Column, (subject.column.column for subject in subjects)),
        )
        raise InputError(message)
    left_out = _left_out_notice(subjects, common)
    is_first_given = points[0].is_stated or not subjects[0].has_scores
    costs = next((point.costs for point in points if point.costs), None)
    audits: list[Audit] = []
    for on_own_rows, point in zip(subjects, points, strict=True):
        subject = on_own_rows.among(common).noting(left_out) if left_out else on_own_rows
        if is_first_given and subject.has_scores and not point.is_stated:
            first = audits[0]
            point = OperatingPoint(rate=first.subject.people.share(first.favoured))
            subject = subject.noting(_matched_rate_notice(first))
        audit = subject.at(point)
        if point.costs != costs:
            audit = audit.priced(costs)
        if left_out:
            own_audit = on_own_rows.at(audit.cut.point)
            audit = replace(audit, otherwise=(own_audit, _ONLY_ON_SHARED_ROWS))
        audits.append(audit)
    return audits


def _left_out_notice(subjects: Sequence[ScoredRows], common_rows: Ints) -> Notice | None:
    all_rows = len(subjects[0].cohort)
    incomplete = [each.column.column for each in subjects if len(each.rows) < all_rows]
    if not incomplete:
        return None
    message = Text(
        "Left out {rows} with nothing in {columns}, so that the columns are compared on the same "
        "people.",
        rows=counted(subjects[0].cohort.rows_besides(common_rows), "row"),
        columns=listed(Column, incomplete, joiner="or"),
    )
    return Notice("no_decision", message, warning=True)


def _matched_rate_notice(first: Audit) -> Notice:
    template = "The threshold is set to match the selection rate of {first}."
    message = Text(template, first=Column(first.name))
    return Notice("rate_held", message, settings=("threshold", "rate"))


def challengers_verdicts(comparison: Comparison, standard: Standard) -> Text:
    """Return one sentence with every challenger's verdict."""
    verdicts = []
    for rival in comparison.rivals:
        verdict = verdict_word(rival.finding(standard))
        verdicts.append(Text("{column}: {verdict}", column=Column(rival.name), verdict=verdict))
    template = "The other columns, by {standard}: {verdicts}."
    return Text(template, standard=standard_name(standard), verdicts=joined(verdicts, "; "))


def columns_heading(title: str, thresholds: Mapping[str, float | None]) -> Heading:
    """Return a heading that names each column, with its threshold if it holds scores."""
    columns = []
    for name, threshold in thresholds.items():
        if threshold is None:
            columns.append(Text.of(Column(name)))
        else:
            columns.append(Text("{column} at {cut:g}", column=Column(name), cut=threshold))
    return Heading(Text("{title}: {columns}", title=title, columns=joined(columns)))


def challengers_blocks(
    comparison: Comparison,
    standard: Standard,
    costs: Costs | None,
    thresholds: Mapping[str, float | None],
) -> list[Block]:
    """Return a heading, a line on each challenger, the side-by-side table, its key and a chart."""
    findings = [process.finding(standard) for process in comparison.processes]
    blocks: list[Block] = [columns_heading(CHALLENGERS_TITLE, thresholds)]
    for rival, finding in zip(comparison.rivals, findings[1:], strict=True):
        blocks.append(Say(_against_baseline(comparison, rival, finding)))
    blocks.append(_side_by_side(comparison, findings, costs, thresholds))
    blocks.append(_table_key(comparison, standard))
    counts = {Column(process.name): process.counts for process in comparison.processes}
    blocks.append(Charts(comparison_chart(counts, standard.main.metric)))
    return blocks


def _table_key(comparison: Comparison, standard: Standard) -> Aside:
    key = Text(
        "Verdicts are by {standard}, on the same {people} people. After each figure comes its "
        "change from {first}, with a paired 95% CI. A change marked {mark} is not statistically "
        "significant.",
        standard=standard_name(standard),
        people=comparison.baseline.counts.everyone.n,
        first=Column(comparison.baseline.name),
        mark=WITHIN_NOISE,
    )
    rates = [each.counts.estimate(Metric.FAVOURABLE_RATE).value for each in comparison.processes]
    if np.ptp(rates) > _UNEVEN_RATES:
        return Aside(key, "The selection rates differ, which alone moves accuracy and the ratio.")
    return Aside(key)


def _against_baseline(comparison: Comparison, rival: Process, finding: Finding) -> Text:
    """Return how a challenger differs from the first column, in accuracy and in fairness."""
    name = Column(rival.name)
    first = Column(comparison.baseline.name)
    if rival.repeats_baseline:
        return Text("Every decision is the same in {name} as in {first}.", name=name, first=first)
    lines = [_accuracy_change(comparison, rival)]
    pair = comparison.pair(finding.criterion)
    if pair:
        lines.append(_fairness_change(comparison, rival, pair, finding.criterion))
    # The challenger may fail on another pair than the one that the first column leads with.
    if finding.lead and finding.lead.fails and not (pair and pair.key == finding.lead.key):
        lines.append(sentence(finding))
    if not any(lines):
        return Text()
    template = "For {name}, against {first}: {changes}"
    return Text(template, name=name, first=first, changes=sentences(*lines))


def _accuracy_change(comparison: Comparison, rival: Process) -> Text:
    everyone = rival.counts.everyone
    if everyone.favours_unlabelled and everyone.has_labels:
        return Text("Some of those selected have no outcome, so accuracy is not fully known.")
    change = comparison.change(rival, Metric.ACCURACY)
    if change.excludes_zero:
        template = "Accuracy is {size:.1f} pp lower."
        if change.value > 0:
            template = "Accuracy is {size:.1f} pp higher."
        return Text(template, size=100 * abs(change.value))
    if np.isfinite(change.value):
        return Text("The change in accuracy is not statistically significant.")
    return Text()


def _fairness_change(
    comparison: Comparison, rival: Process, pair: Pair, criterion: Criterion
) -> Text:
    change = comparison.fairness_change(rival, criterion)
    if not np.isfinite(change.value):
        return Text()
    template = "{measure}: from {before} to {after}, which is not statistically significant."
    if change.excludes_zero:
        template = "{measure}: from {before} to {after}, a statistically significant change."
    return Text(
        template,
        measure=pair_measure(pair, criterion),
        before=figure(criterion, pair.figure_in(comparison.baseline.counts, criterion)),
        after=figure(criterion, pair.figure_in(rival.counts, criterion)),
    )


def _side_by_side(
    comparison: Comparison,
    findings: Sequence[Finding],
    costs: Costs | None,
    thresholds: Mapping[str, float | None],
) -> Sheet:
    """Return a table with a column for each audited column, and no row that is all undefined."""
    processes = comparison.processes
    rows: list[Row] = [("Verdict", [verdict_word(finding) for finding in findings])]
    cuts = [thresholds[process.name] for process in processes]
    if any(cut is not None for cut in cuts):
        rows.append(("Threshold", ["" if cut is None else f"{cut:g}" for cut in cuts]))
    rows += _fairness_rows(comparison, findings)
    rows += _metric_rows(comparison)
    if costs and any(process.counts.everyone.has_labels for process in processes):
        totals: list[Part] = [cost_text(process.counts.everyone, costs) for process in processes]
        rows.append(("Cost for each 1,000 people", totals))
    moved = [people_moved(rival) for rival in comparison.rivals]
    rows.append(("Newly selected", ["", *(f"{gain:,}" for gain, _ in moved)]))
    rows.append(("No longer selected", ["", *(f"{lose:,}" for _, lose in moved)]))

    headings: list[Part] = ["", *(Column(process.name) for process in processes)]
    table: list[Cells] = [dict(zip(headings, [name, *cells], strict=True)) for name, cells in rows]
    return Sheet(table)


def _fairness_rows(comparison: Comparison, findings: Sequence[Finding]) -> Iterator[Row]:
    """Yield the ratio or gap of each pair of groups that some column's finding leads with."""
    for pair, criterion in leading_pairs(findings):
        values = [pair.figure_in(process.counts, criterion) for process in comparison.processes]
        if np.isnan(values).all():
            continue
        cells: list[Part] = [figure(criterion, values[0])]
        for rival, value in zip(comparison.rivals, values[1:], strict=True):
            change = rival.pair_change(pair, criterion, len(comparison.rivals))
            cells.append(_with_change(figure(criterion, value), criterion.metric, change))
        yield pair_measure(pair, criterion), cells


def _metric_rows(comparison: Comparison) -> Iterator[Row]:
    for metric in CHANGED:
        values = [process.counts.estimate(metric).value for process in comparison.processes]
        if np.isnan(values).all():
            continue
        cells: list[Part] = [formats.brief(metric, values[0])]
        for rival, value in zip(comparison.rivals, values[1:], strict=True):
            change = comparison.change(rival, metric)
            cells.append(_with_change(formats.brief(metric, value), metric, change))
        yield metric.label, cells


def _with_change(value: Part, metric: Metric, change: Estimate) -> Part:
    if not np.isfinite(change.value):
        return value
    template = "{value}, {change}" if change.excludes_zero else "{value}, {mark} {change}"
    return Text(template, value=value, mark=WITHIN_NOISE, change=change_text(metric, change))
