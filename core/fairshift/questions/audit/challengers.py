"""Champion and challengers: several columns about the same people, each against the first."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import reduce

import numpy as np
import pandas as pd

from fairshift.metrics.comparison import Comparison, Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.metrics.rates import divide
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.questions.audit.analysis import Audit, ScoredRows
from fairshift.questions.result import Record
from fairshift.questions.review.review import CHALLENGERS_TITLE
from fairshift.render import formats
from fairshift.render.blocks import Aside, Block, Charts, Heading, Say, Sheet
from fairshift.render.comparison import (
    WITHIN_NOISE,
    change_heading,
    change_text,
    comparison_chart,
    figures_row,
)
from fairshift.render.finding import pair_names, verdict_word
from fairshift.render.phrases import cost_text

CHANGED = (
    Metric.FAVOURABLE_RATE,
    Metric.ACCURACY,
    Metric.PRECISION,
    Metric.RECALL,
    Metric.BAD_AMONG_FAVOURED,
    Metric.IMPACT_RATIO,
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
        audits.append(replace(audit, whole=whole.at(audit.cut.point)) if gappy else audit)
    return audits


def challenge_record(comparison: Comparison, rival: Process) -> Record:
    changes = {metric.value: comparison.change(rival, metric) for metric in CHANGED}
    gain, lose = (int(each[0]) for each in rival.moves)
    return {
        "changes": {
            name: asdict(each) | {"is_beyond_chance": each.excludes_zero}
            for name, each in changes.items()
        },
        "gain": gain,
        "lose": lose,
    }


def challengers_verdicts(comparison: Comparison, target: float) -> str:
    verdicts = (
        f"{quoted(each.name)}: {verdict_word(each.finding(target))}" for each in comparison.rivals
    )
    return f"Of the others, {'; '.join(verdicts)}."


def columns_as_cut(cuts: Mapping[str, float | None]) -> str:
    return ", ".join(
        quoted(name) + ("" if cut is None else f" at {cut:g}") for name, cut in cuts.items()
    )


def challengers_blocks(
    comparison: Comparison, target: float, costs: Costs | None, cuts: Mapping[str, float | None]
) -> list[Block]:
    rates = [each.counts.estimate(Metric.FAVOURABLE_RATE).value for each in comparison.processes]
    uneven = "They favour different shares of people, which alone moves accuracy and the ratio."
    return [
        Heading(f"{CHALLENGERS_TITLE}: {columns_as_cut(cuts)}"),
        *(Say(_against_baseline(comparison, each, target)) for each in comparison.rivals),
        Sheet(_sheet(comparison, target, costs, cuts)),
        Aside(
            f"All on the same {comparison.baseline.counts.everyone.n:,} people. After a figure "
            f"comes its change from {quoted(comparison.baseline.name)}, with a paired 95% interval "
            f"that holds for all the columns at once, and {WITHIN_NOISE} if it could be chance.",
            uneven * bool(np.ptp(rates) > _OTHER_RATE),
        ),
        Charts(comparison_chart({each.name: each.counts for each in comparison.processes})),
    ]


def _against_baseline(comparison: Comparison, rival: Process, target: float) -> str:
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
    pair, change = comparison.pair, comparison.change(rival, Metric.IMPACT_RATIO)
    if pair and np.isfinite(change.value):
        parts.append(
            "The ratio of {} to {} goes from ".format(*pair_names(pair))
            + f"{pair.ratio:.2f} to {formats.decimal(pair.ratio + change.value, 2)}"
            + (", beyond chance." if change.excludes_zero else ", which could be chance.")
        )
    own = rival.finding(target)
    for each in filter(None, (own.lead, *own.others)):
        if each.fails and not (pair and pair_names(pair) == pair_names(each)):
            low, high = pair_names(each)
            parts.append(f"It fails for {low} against {high}, at {each.ratio:.2f}.")
            break
    return " ".join([f"{name}, against {first}:", *parts]) if parts else ""


def _sheet(
    comparison: Comparison, target: float, costs: Costs | None, cuts: Mapping[str, float | None]
) -> pd.DataFrame:
    def column(process: Process) -> dict[str, str]:
        counts, pair = process.counts, comparison.pair
        cells = {"Verdict": verdict_word(process.finding(target))}
        cut = cuts[process.name]
        cells["Cut at"] = formats.UNDEFINED if cut is None else f"{cut:g}"
        cells |= figures_row(counts, [Metric.IMPACT_RATIO] * bool(pair))
        for metric in sorted(CHANGED, key=lambda each: each is not Metric.IMPACT_RATIO):
            value = counts.estimate(metric).value
            if metric is Metric.IMPACT_RATIO:
                value = divide(*pair.rates_in(counts)) if pair else value
            text, change = formats.brief(metric, value), comparison.change(process, metric)
            if process is not comparison.baseline and np.isfinite(change.value):
                noise = "" if change.excludes_zero else f"{WITHIN_NOISE} "
                text += f", {noise}{change_text(metric, change)}"
            cells[change_heading(comparison, metric)] = text
        if costs:
            cells["Cost for each 1,000"] = cost_text(counts.everyone, costs)
        gain, lose = (
            f"{each[0]:,}" * (process is not comparison.baseline) for each in process.moves
        )
        return cells | {"People who gain": gain, "People who lose": lose}

    sheet = pd.DataFrame({each.name: column(each) for each in comparison.processes})
    return sheet[sheet.ne(formats.UNDEFINED).any(axis=1)].rename_axis("").reset_index()
