"""A shift between populations, in sentences and sheets."""

import pandas as pd

from fairshift.analyses.shift.analysis import Shift
from fairshift.analyses.shift.fairness import FairnessUnderShift, Stage
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.notices import counted, listed
from fairshift.options import Method
from fairshift.reporting.text import formats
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
STAGE_NAMES = ("promised, on old rows", "found, on new rows", "corrected, on new rows")
_NOTABLE = 0.05
_SLIGHT, _LARGE = 0.65, 0.85


def carried_over(method: Method | None) -> str:
    if method is None:
        return ""
    return f"Scored on the new population. Method: {METHOD_NAMES[method].lower()}."


def headline(shift: Shift) -> str:
    doubt = " Even so, it hardly tells people apart." if shift.is_useless else ""
    return f"{_how_different(shift)} {_what_helps(shift)}{doubt}"


def _how_different(shift: Shift) -> str:
    found = shift.adaptation.reweighting
    if not found.shift_found:
        return "No shift was found: the columns cannot tell new people from old."
    if not found.overlaps:
        return "The new population differs so much that reweighting cannot bridge it."
    degree = "slightly" if found.auc < _SLIGHT else "clearly" if found.auc < _LARGE else "greatly"
    return f"The new population differs {degree}, most in {listed([shift.drifts[0].column])}."


def _what_helps(shift: Shift) -> str:
    name = METHOD_NAMES[shift.recommended].lower()
    if not shift.adaptation.has_labels or shift.scored_labels < LEAST_GROUP:
        return "There are too few new labels to measure what helps."
    result = shift.results[shift.recommended]
    accuracy = formats.percent(result.counts.estimate(Metric.ACCURACY).value)
    if shift.recommended is Method.OLD_ONLY:
        return f"No method was clearly better than the old model, which scores {accuracy} on it."
    change = result.changes[Metric.ACCURACY]
    gain = f"{abs(100 * change.value):.1f} {'more' if change.value >= 0 else 'fewer'}"
    doubt = ", which is within noise" if change.low <= 0 <= change.high else ""
    losses = [f for f in (Metric.RECALL, Metric.PRECISION) if result.changes[f].high < -_NOTABLE]
    price = f", but lower {losses[0].label.lower()}" if losses else ""
    return (
        f"Recommended: {name}, with {gain} correct decisions in 100 than the old "
        f"model{doubt}{price}."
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
        f"Weighted, the {len(found.weights):,} old rows are worth "
        f"{found.effective_sample_size:,.0f} (the effective sample size), with "
        f"{counted(found.capped, 'weight')} capped. {found.unmatched:.0%} of the new rows have no "
        f"old counterpart. Before scaling the mean weight is {found.mass:.2f}, where full overlap "
        "gives 1."
    )


def how_chosen(shift: Shift) -> str:
    adaptation = shift.adaptation
    scored = (
        f"All methods are scored on the same {len(adaptation.split.scored):,} held-out new rows "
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
        f"{scored} The recommended one is the simplest that was not clearly beaten on the other "
        f"{len(adaptation.labelled):,} new labels.{weight} Reweighting assumes that the same "
        "features lead to the same outcomes in both populations, and often does not help."
    )


def methods_sheet(shift: Shift) -> pd.DataFrame:
    rows = []
    for method, result in shift.results.items():
        row = {"Method": METHOD_NAMES[method] + " (recommended)" * (method is shift.recommended)}
        metrics = [*QUALITY] if shift.scored_labels else []
        metrics += [Metric.FAVOURABLE_RATE]
        metrics += [Metric.IMPACT_RATIO, Metric.PARITY_GAP] if result.counts.breakdowns else []
        row |= {f.label: formats.value(f, result.counts.estimate(f).value) for f in metrics}
        if (costs := shift.operating_point.costs) and shift.scored_labels:
            row["Cost per 1,000"] = cost_text(result.counts.everyone, costs)
        if result.estimated_accuracy is not None:
            row["Estimated accuracy"] = formats.percent(result.estimated_accuracy)
        rows.append(row)
    return pd.DataFrame(rows)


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


def under_shift_sentence(fairness: FairnessUnderShift) -> str:
    def ratio(stage: Stage) -> str:
        return formats.decimal(stage.metrics.estimates[Metric.IMPACT_RATIO].value[0], 2)

    if fairness.found.metrics.extremes[0] is None:
        return (
            f"The strictest model promises an impact ratio of {ratio(fairness.promised)} on old "
            f"rows. The scored new rows cannot check that: they lack two groups of {LEAST_GROUP} "
            "people."
        )
    return (
        f"The strictest model promises an impact ratio of {ratio(fairness.promised)} on old rows, "
        f"and gives {ratio(fairness.found)} on new ones. Built for the new population "
        f"({METHOD_NAMES[fairness.method].lower()}), it gives {ratio(fairness.corrected)}."
    )


def under_shift_sheet(fairness: FairnessUnderShift) -> pd.DataFrame:
    rows = []
    for name, stage in zip(STAGE_NAMES, fairness.stages, strict=True):
        row = {"Strictest model": name}
        if stage.covariance is not None:
            row["Covariance left at c = 0"] = formats.decimal(stage.covariance)
        for metric in (Metric.ACCURACY, Metric.IMPACT_RATIO):
            row[metric.label] = formats.with_interval(metric, stage.metrics.estimates[metric][0])
        rates = (
            f"{formats.group_name(each.attribute, each.group)} {formats.percent(each.rate)}"
            for each in stage.metrics.extremes[0] or ()
        )
        rows.append(row | {"Favourable rates": ", ".join(rates) or "too few people to compare"})
    return pd.DataFrame(rows)
