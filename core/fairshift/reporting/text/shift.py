"""A shift between populations, in sentences and sheets."""

import math
from collections.abc import Iterable

import pandas as pd

from fairshift.analyses.shift.analysis import Shift
from fairshift.metrics.change import MixChange
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.notices import counted, quoted
from fairshift.options import Method
from fairshift.reporting.text import formats
from fairshift.reporting.text.alternatives import TODAY
from fairshift.reporting.text.costs import cost_text
from fairshift.reporting.text.operating import describe

METHOD_NAMES = {
    Method.OLD_ONLY: "Old rows only",
    Method.REWEIGHTED: "Reweighted",
    Method.NEW_ONLY: "New rows only",
    Method.UNION: "Old and new pooled",
    Method.AUGMENTED: "Augmented",
    Method.COMBINED: "Reweighted and augmented",
}
METHODS_EXPLAINED = (
    "Reweighting counts an old row more if it resembles the new. Augmentation learns each "
    "feature's shared, old-only and new-only effect. The other three are baselines."
)
_NOTABLE = 0.05
_SLIGHT, _LARGE = 0.65, 0.85


def carried_over(method: Method | None) -> str:
    if method is None:
        return ""
    return f"Scored on the new population. Method: {METHOD_NAMES[method].lower()}."


def headline(shift: Shift) -> str:
    """With today's process set, what helps our own model is left to `what_helps`."""
    today = todays_process(shift)
    parts = [today, _how_different(shift), *mix(shift.mix[:1]), "" if today else what_helps(shift)]
    return " ".join(filter(None, parts))


def what_helps(shift: Shift) -> str:
    return _best_method(shift) + " Even so, it hardly tells people apart." * shift.is_useless


def todays_process(shift: Shift) -> str:
    if shift.today is None or (role := shift.adaptation.cohort.roles.today) is None:
        return ""
    phrases = {
        Metric.FAVOURABLE_RATE: "favours",
        Metric.ACCURACY: "is right for",
        Metric.IMPACT_RATIO: "has an impact ratio of",
    }
    figures = []
    for metric, phrase in phrases.items():
        old, new = (counts.estimate(metric).value for counts in shift.today)
        if not math.isnan(old + new):
            now, before = (formats.brief(metric, each) for each in (new, old))
            figures.append(f"{phrase} {now} (was {before})")
    said = " and ".join(filter(None, [", ".join(figures[:-1]), *figures[-1:]]))
    return f"On the new people, today's process, {quoted(role.column)}, {said}."


def mix(changes: Iterable[MixChange]) -> list[str]:
    return [
        f"{formats.quoted_group(each.attribute, each.group)} go from {each.before:.0%} to "
        f"{each.now:.0%} of all people."
        for each in changes
    ]


def changed_outcomes(shift: Shift) -> str:
    if (found := shift.outcomes) is None:
        return ""
    positive = quoted(shift.adaptation.cohort.outcome.positive_name)
    what = "Our old model is right for" if found.is_accuracy else f"The share who are {positive} is"
    return (
        f"{what} {found.found:.0%} of the new people, where old people like them give "
        f"{found.expected:.0%}."
    )


def _how_different(shift: Shift) -> str:
    found = shift.adaptation.reweighting
    if not found.shift_found and shift.outcomes:
        return f"The features are alike, but the outcomes have changed. {changed_outcomes(shift)}"
    if not found.shift_found and shift.mix:
        return "The features are alike, but the mix of groups has changed."
    if not found.shift_found:
        return "No shift was found: the columns cannot tell new people from old."
    if not found.overlaps:
        return "The new population differs so much that reweighting cannot bridge it."
    degree = "slightly" if found.auc < _SLIGHT else "clearly" if found.auc < _LARGE else "greatly"
    return (
        f"The new population differs {degree}, most in {quoted(shift.drifts[0].column)}"
        + ", and the outcomes have changed too" * bool(shift.outcomes)
        + "."
    )


def _best_method(shift: Shift) -> str:
    name = METHOD_NAMES[shift.recommended].lower()
    if not shift.adaptation.has_labels or shift.scored_labels < LEAST_GROUP:
        labels = counted(shift.scored_labels + len(shift.adaptation.labelled), "new label")
        return f"With {labels}, there are too few to measure what helps our model."
    result = shift.results[shift.recommended]
    accuracy = formats.percent(result.counts.estimate(Metric.ACCURACY).value)
    if shift.recommended is Method.OLD_ONLY:
        return (
            f"On {counted(len(shift.adaptation.labelled), 'new label')}, no method clearly beats "
            f"our old model, which is right for {accuracy} of the new people."
        )
    change = result.changes[Metric.ACCURACY]
    if change.value < 0 < (found := result.changes[Metric.RECALL].value):
        positive = quoted(shift.adaptation.cohort.outcome.positive_name)
        return (
            f"For our model we recommend “{name}”. It finds {100 * found:.0f} more in 100 of those "
            f"who turn out {positive}, though it is right for {-100 * change.value:.1f} fewer in "
            "100 people."
        )
    gain = f"{abs(100 * change.value):.1f} {'more' if change.value >= 0 else 'fewer'}"
    doubt = ", which could be chance" if change.low <= 0 <= change.high else ""
    losses = [f for f in (Metric.RECALL, Metric.PRECISION) if result.changes[f].high < -_NOTABLE]
    price = f", but lower {losses[0].label.lower()}" if losses else ""
    return (
        f"For our model we recommend “{name}”, with {gain} correct decisions in 100 than from "
        f"the old rows alone{doubt}{price}."
    )


def distance(shift: Shift) -> str:
    found = shift.adaptation.reweighting
    return (
        f"Shown one old and one new person, a classifier picks the new one {100 * found.auc:.0f} "
        f"times in 100, where 50 is chance (AUC {found.auc:.2f}, A-distance "
        f"{found.a_distance:.2f})."
    )


def weights(shift: Shift) -> str:
    found = shift.adaptation.reweighting
    return (
        f"Weighted to resemble the new, the {len(found.weights):,} old rows are worth "
        f"{found.effective_sample_size:,.0f} (the effective sample size), with "
        f"{counted(found.capped, 'weight')} capped. {found.unmatched:.0%} of the new rows have no "
        f"old counterpart. The raw weights average {found.mass:.2f}, and would average 1 if the "
        "populations overlapped fully."
    )


def how_chosen(shift: Shift) -> str:
    adaptation = shift.adaptation
    scored = (
        f"These are our own models, scored on the same {len(adaptation.split.scored):,} held-out "
        f"new rows, of which {shift.scored_labels:,} have a label "
        f"({describe(shift.operating_point)})."
    )
    if not adaptation.has_labels:
        return (
            f"{scored} The recommendation, {METHOD_NAMES[shift.recommended].lower()}, and any "
            "estimated accuracy come from held-out old rows, weighted to resemble the new."
        )
    weight = ""
    if Method.AUGMENTED in adaptation.methods:
        weight = f" In augmentation a new row weighs {adaptation.new_weight:.3g}."
    return (
        f"{scored} The recommended one is the simplest that was not clearly beaten, on "
        f"{'cost' if shift.operating_point.costs else 'balanced accuracy'}, by the other "
        f"{len(adaptation.labelled):,} new labels.{weight} Reweighting assumes that the same "
        f"features lead to the same outcomes in both populations, and often does not help."
    )


def methods_sheet(shift: Shift) -> pd.DataFrame:
    rows: list[dict[str, str]] = []
    named = [
        (
            METHOD_NAMES[m] + " (recommended)" * (m is shift.recommended),
            r.counts,
            r.estimated_accuracy,
        )
        for m, r in shift.results.items()
    ]
    today = [(TODAY, shift.today_scored, None)] if shift.today_scored else []
    for name, counts, estimated in (*today, *named):
        row = {"Method": name}
        metrics = [*QUALITY] if shift.scored_labels else []
        metrics += [Metric.FAVOURABLE_RATE]
        metrics += [Metric.IMPACT_RATIO, Metric.PARITY_GAP] if counts.breakdowns else []
        row |= {f.label: formats.value(f, counts.estimate(f).value) for f in metrics}
        if (costs := shift.operating_point.costs) and shift.scored_labels:
            row["Cost per 1,000"] = cost_text(counts.everyone, costs)
        if estimated is not None:
            row["Estimated accuracy"] = formats.percent(estimated)
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def changes_sheet(shift: Shift) -> pd.DataFrame:
    """Points gained over the old-only model, with paired 95% intervals."""
    rows = [
        {"Against old rows only": METHOD_NAMES[method]}
        | {
            metric.label: formats.points_with_interval(change)
            for metric, change in result.changes.items()
        }
        for method, result in shift.results.items()
        if method is not Method.OLD_ONLY
    ]
    sheet = pd.DataFrame(rows)
    return sheet.loc[:, sheet.ne(formats.UNDEFINED).any()]
