"""Champion and challengers: several columns about the same people, each against the first."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import reduce

import numpy as np
import pandas as pd

from fairshift.metrics.comparison import Comparison, Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Doubt, Finding
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.metrics.rates import Estimate
from fairshift.metrics.standard import Criterion, Standard
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.questions.analysis.audited import Audit, ScoredRows
from fairshift.questions.review.review import CHALLENGERS_TITLE
from fairshift.questions.shared.result import Record
from fairshift.render import formats
from fairshift.render.blocks import Aside, Block, Charts, Heading, Say, Sheet
from fairshift.render.comparison import (
    WITHIN_NOISE,
    change_text,
    comparison_chart,
    leading_pairs,
)
from fairshift.render.finding import pair_measure, verdict_sentence, verdict_word
from fairshift.render.phrases import cost_text
from fairshift.render.standards import figure, standard_name
from fairshift.text import Text, as_plain

CHANGED = (
    Metric.FAVOURABLE_RATE,
    Metric.ACCURACY,
    Metric.PRECISION,
    Metric.RECALL,
    Metric.BAD_AMONG_FAVOURED,
)
_OTHER_RATE = 0.02


def on_common_rows(subjects: Sequence[ScoredRows], points: Sequence[OperatingPoint]) -> list[Audit]:
    """A column that skips the hard cases would otherwise look the best."""
    common = reduce(np.intersect1d, (each.rows for each in subjects))
    if not len(common):
        raise InputError(
            f"No row has a value in all of {listed(each.column.column for each in subjects)}, so "
            "they cannot be compared. Audit them one at a time."
        )
    cohort, audits = subjects[0].cohort, list[Audit]()
    gappy = listed((s.column.column for s in subjects if len(s.rows) < len(cohort)), joiner="or")
    message = (
        f"Left out {counted(len(cohort) - len(common), 'row')} with nothing in {gappy}, so that "
        "the columns are compared on the same people."
    )
    is_first_cut = points[0].is_stated or not subjects[0].has_scores
    for whole, point in zip(subjects, points, strict=True):
        subject = (
            whole.among(common).noting(Notice("no_decision", message, True)) if gappy else whole
        )
        if is_first_cut and subject.has_scores and not point.is_stated:
            point = OperatingPoint(rate=audits[0].subject.people.share(audits[0].favoured))
            matched = f"It is cut so as to favour as many people as {quoted(audits[0].name)}."
            subject = subject.noting(Notice("rate_held", matched, settings=("threshold", "rate")))
        audit = subject.at(point)
        if gappy:
            doubt = Doubt(
                Text("it meets the target on the shared rows alone, and not on all of its own")
            )
            audit = replace(audit, otherwise=(whole.at(audit.cut.point), doubt))
        audits.append(audit)
    return audits


def challenge_record(comparison: Comparison, rival: Process, standard: Standard) -> Record:
    changes = {metric.value: comparison.change(rival, metric) for metric in CHANGED}
    for criterion in (Criterion(), *standard.criteria):
        changes[criterion.metric.value] = comparison.fairness_change(rival, criterion)
    gain, lose = (int(each[0]) for each in rival.moves)
    return {
        "changes": {
            name: asdict(each) | {"is_beyond_chance": each.excludes_zero}
            for name, each in changes.items()
        },
        "gain": gain,
        "lose": lose,
    }


def challengers_verdicts(comparison: Comparison, standard: Standard) -> str:
    verdicts = (
        f"{quoted(each.name)}: {verdict_word(each.finding(standard))}" for each in comparison.rivals
    )
    return f"Of the others, by {standard_name(standard)}, {'; '.join(verdicts)}."


def columns_as_cut(cuts: Mapping[str, float | None]) -> str:
    return ", ".join(
        quoted(name) + ("" if cut is None else f" at {cut:g}") for name, cut in cuts.items()
    )


def challengers_blocks(
    comparison: Comparison,
    standard: Standard,
    costs: Costs | None,
    cuts: Mapping[str, float | None],
) -> list[Block]:
    findings = [each.finding(standard) for each in comparison.processes]
    named = {each.name: each.counts for each in comparison.processes}
    rates = [each.counts.estimate(Metric.FAVOURABLE_RATE).value for each in comparison.processes]
    uneven = "They favour different shares of people, which alone moves accuracy and the ratio."
    return [
        Heading(f"{CHALLENGERS_TITLE}: {columns_as_cut(cuts)}"),
        *(
            Say(_against_baseline(comparison, rival, finding))
            for rival, finding in zip(comparison.rivals, findings[1:], strict=True)
        ),
        Sheet(_sheet(comparison, findings, costs, cuts)),
        Aside(
            f"The verdicts are by {standard_name(standard)}.",
            f"All on the same {comparison.baseline.counts.everyone.n:,} people. After a figure "
            f"comes its change from {quoted(comparison.baseline.name)}, with a paired 95% interval "
            f"that holds for all the columns at once, and {WITHIN_NOISE} if it could be chance.",
            uneven * bool(np.ptp(rates) > _OTHER_RATE),
        ),
        Charts(comparison_chart(named, standard.main.metric)),
    ]


def _against_baseline(comparison: Comparison, rival: Process, finding: Finding) -> str:
    name, first = quoted(rival.name), quoted(comparison.baseline.name)
    if rival.repeats_baseline:
        return f"{name} decides exactly as {first} does."
    parts, accuracy = [], comparison.change(rival, Metric.ACCURACY)
    if rival.counts.everyone.favours_unlabelled and rival.counts.everyone.has_labels:
        parts.append("Some whom it favours have no outcome, so its accuracy is not fully known.")
    elif accuracy.excludes_zero:
        way = "more" if accuracy.value > 0 else "less"
        parts.append(f"It is {way} accurate, by {100 * abs(accuracy.value):.1f} points.")
    elif np.isfinite(accuracy.value):
        parts.append("Any difference in accuracy could be chance.")
    criterion = finding.criterion
    pair, change = comparison.pair(criterion), comparison.fairness_change(rival, criterion)
    if pair and np.isfinite(change.value):
        was, now = (
            as_plain(figure(criterion, pair.figure_in(each.counts, criterion)))
            for each in (comparison.baseline, rival)
        )
        sureness = "beyond chance" if change.excludes_zero else "which could be chance"
        parts.append(f"{as_plain(pair_measure(pair, criterion))}: from {was} to {now}, {sureness}.")
    if finding.lead and finding.lead.fails and not (pair and pair.key == finding.lead.key):
        parts.append(verdict_sentence(finding))
    return " ".join([f"{name}, against {first}:", *parts]) if parts else ""


def _sheet(
    comparison: Comparison,
    findings: Sequence[Finding],
    costs: Costs | None,
    cuts: Mapping[str, float | None],
) -> pd.DataFrame:
    def with_change(process: Process, text: str, metric: Metric, change: Estimate) -> str:
        if process is comparison.baseline or not np.isfinite(change.value):
            return text
        noise = "" if change.excludes_zero else f"{WITHIN_NOISE} "
        return f"{text}, {noise}{change_text(metric, change)}"

    def column(process: Process, finding: Finding) -> dict[str, str]:
        counts, cut = process.counts, cuts[process.name]
        cells = {"Verdict": verdict_word(finding)}
        cells["Cut at"] = formats.UNDEFINED if cut is None else f"{cut:g}"
        for pair, criterion in leading_pairs(findings):
            text = as_plain(figure(criterion, pair.figure_in(counts, criterion)))
            change = process.pair_change(pair, criterion, len(comparison.rivals))
            name = as_plain(pair_measure(pair, criterion))
            cells[name] = with_change(process, text, criterion.metric, change)
        for metric in CHANGED:
            text = formats.brief(metric, counts.estimate(metric).value)
            cells[metric.label] = with_change(
                process, text, metric, comparison.change(process, metric)
            )
        if costs:
            cells["Cost for each 1,000"] = cost_text(counts.everyone, costs)
        gain, lose = (
            f"{each[0]:,}" * (process is not comparison.baseline) for each in process.moves
        )
        return cells | {"People who gain": gain, "People who lose": lose}

    both = zip(comparison.processes, findings, strict=True)
    sheet = pd.DataFrame({process.name: column(process, finding) for process, finding in both})
    return sheet[sheet.ne(formats.UNDEFINED).any(axis=1)].rename_axis("").reset_index()
