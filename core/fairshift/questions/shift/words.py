"""A shift between populations, in sentences and sheets."""

import math

import pandas as pd

from fairshift.enums import Method
from fairshift.metrics.comparison import Process
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.skill import FLAW_WORDS, with_flaw
from fairshift.notices import counted, quoted
from fairshift.questions.analysis.adaptation import METHOD_NAMES
from fairshift.questions.shift.analysis import Shift
from fairshift.render import formats
from fairshift.render.phrases import TODAY, cost_text, describe_operating_point, mix_sentences

METHODS_EXPLAINED = (
    "Reweighting counts an old row more if it resembles the new. Augmentation learns each "
    "feature's shared, old-only and new-only effect. The other three are baselines."
)
CHANGES_EXPLAINED = (
    "Differences in points, with paired 95% intervals that hold for all the methods at once."
)
_NOTABLE = 0.05
_SLIGHT, _LARGE = 0.65, 0.85


def carried_over(method: Method | None) -> str:
    if method is None:
        return ""
    return f"Scored on the new population. Method: {METHOD_NAMES[method].lower()}."


def mixes_in_headline(shift: Shift) -> int:
    """One, unless a moved base rate takes its room. The rest follow the headline."""
    return 0 if shift.base_rates else 1


def shift_headline(shift: Shift) -> str:
    """With today's process set, what helps our own model is left to `what_helps`."""
    today = _todays_process(shift)
    parts = [today, _how_different(shift), _base_rate(shift)]
    parts += mix_sentences(shift.mix[: mixes_in_headline(shift)])
    return " ".join(filter(None, [*parts, "" if today else what_helps(shift)]))


def what_helps(shift: Shift) -> str:
    """Each gain is quoted with, and judged by, the interval that the sheet of changes shows."""
    if not shift.adaptation.has_labels or shift.scored_labels < LEAST_GROUP:
        labels = counted(shift.adaptation.new_labels, "new outcome")
        return f"With {labels}, there are too few to measure what helps our model."
    chosen, best = shift.results[shift.recommended], shift.best_gain
    if not shift.is_borne_out:
        said = _no_recommendation(shift)
        return f"{said} {_rival(shift, best)}" if best and best is not chosen else said
    if shift.recommended is not Method.OLD_ONLY:
        said = _recommendation(shift)
        if best and (
            _beats(shift, best) or (_is_sure(shift, best) and not _is_sure(shift, chosen))
        ):
            return f"{said} {_rival(shift, best)}"
        return said
    accuracy = formats.percent(chosen.counts.estimate(Metric.ACCURACY).value)
    old = f"Our old model is right for {accuracy} of the new people"
    if best is None or not _is_sure(shift, best):
        said = f"{old}, and no method is clearly more accurate."
        return f"{said} {_rival(shift, best)}" if best else said
    doubt = "" if best.flaw else f" It was not clearly better on {_criterion(shift)}."
    return f"{old}. {_rival(shift, best)}{doubt}"


def _base_rate(shift: Shift) -> str:
    if shift.base_rates is None:
        return ""
    old, new = map(formats.percent, shift.base_rates)
    positive = quoted(shift.adaptation.cohort.outcome.positive_name)
    return f"The share with the outcome {positive} goes from {old} to {new}."


def _todays_process(shift: Shift) -> str:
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


def changed_outcomes(shift: Shift) -> str:
    if (found := shift.outcomes) is None:
        return ""
    positive = quoted(shift.adaptation.cohort.outcome.positive_name)
    what = "Our old model is right for" if found.is_accuracy else f"The outcome is {positive} for"
    return (
        f"{what} {found.found:.0%} of the new people, where old people like them give "
        f"{found.expected:.0%}."
    )


def _how_different(shift: Shift) -> str:
    found = shift.adaptation.reweighting
    moved = next((quoted(each.column) for each in shift.drifts if each.has_moved), "")
    also = ", and the outcomes have changed too" if shift.outcomes else ""
    if found.shift_found and not found.overlaps:
        return "The new population differs so much that reweighting cannot bridge it."
    if found.shift_found:
        degree = (
            "slightly" if found.auc < _SLIGHT else "clearly" if found.auc < _LARGE else "greatly"
        )
        return f"The new population differs {degree}{moved and f', most in {moved}'}{also}."
    features = shift.adaptation.cohort.features
    if column := next((d.column for d in shift.drifts if d.has_moved and d.column in features), ""):
        return f"The new population differs in {quoted(column)}, which reweighting misses{also}."
    if shift.outcomes or shift.base_rates:
        said = "The columns are alike, but the outcomes have changed."
        return f"{said} {changed_outcomes(shift)}".strip()
    if shift.mix or moved:
        return "The columns are alike, but the mix of groups has changed."
    return "No shift was found: the columns cannot tell new people from old."


def _is_sure(shift: Shift, result: Process) -> bool:
    return bool(shift.gain(result).low > 0)


def _against_old(shift: Shift, result: Process) -> str:
    change = shift.gain(result)
    said = f"changes our old model's accuracy by {formats.points_with_interval(change)} points"
    return said if change.excludes_zero else f"{said}, which could be chance"


def _rival(shift: Shift, result: Process) -> str:
    but = f", but it {FLAW_WORDS[result.flaw]}" if result.flaw else ""
    method = f"The {'more accurate ' * _beats(shift, result)}method {quoted(result.name.lower())}"
    return f"{method} {_against_old(shift, result)}{but}."


def _beats(shift: Shift, result: Process) -> bool:
    """Whether it is more accurate than a first choice that is not the old model."""
    chosen = shift.gain(shift.results[shift.recommended]).value
    return shift.recommended is not Method.OLD_ONLY and bool(shift.gain(result).value > chosen)


def _no_recommendation(shift: Shift) -> str:
    chosen = shift.results[shift.recommended]
    does = FLAW_WORDS[chosen.flaw] if chosen.flaw else _against_old(shift, chosen)
    return f"We recommend no method: our first choice, {quoted(chosen.name.lower())}, {does}."


def _recommendation(shift: Shift) -> str:
    result = shift.results[shift.recommended]
    accuracy, recall = (shift.gain(result, f) for f in (Metric.ACCURACY, Metric.RECALL))
    name = quoted(result.name.lower())
    lead = "we recommend" if max(accuracy.low, recall.low) > 0 else "the simplest that may help is"
    said = f"For our model {lead} {name}. It {_against_old(shift, result)}"
    if accuracy.value <= 0 < recall.low:
        return f"{said}, and its recall by {formats.points_with_interval(recall)}."
    losses = [
        f for f in (Metric.RECALL, Metric.PRECISION) if shift.gain(result, f).high < -_NOTABLE
    ]
    return said + (f", but lowers its {losses[0].label.lower()}." if losses else ".")


def distance_sentence(shift: Shift) -> str:
    found = shift.adaptation.reweighting
    return (
        f"Shown one old and one new person, a classifier picks the new one {found.auc:.0%} "
        "of the time, where guessing gets 50%."
    )


def weights_sentence(shift: Shift) -> str:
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
        f"new rows, of which {shift.scored_labels:,} have an outcome "
        f"({describe_operating_point(shift.operating_point)})."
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
        f"{scored} Our first choice is the simplest that was not clearly beaten on "
        f"{_criterion(shift)}.{weight} Reweighting assumes that like people have the same "
        "outcomes in both populations, and often does not help."
    )


def _criterion(shift: Shift) -> str:
    adaptation, figure = (
        shift.adaptation,
        "cost" if shift.operating_point.costs else "balanced accuracy",
    )
    if adaptation.split.is_cross_fitted:
        return figure
    return f"{figure}, by the {counted(len(adaptation.labelled), 'other new outcome')}"


def method_name(shift: Shift, method: Method) -> str:
    """With its standing: recommended, useless, or neither."""
    name, flaw = METHOD_NAMES[method], shift.results[method].flaw
    stands = method is shift.recommended and shift.is_borne_out
    return f"{name} (recommended)" if stands else with_flaw(name, flaw)


def methods_sheet(shift: Shift) -> pd.DataFrame:
    rows: list[dict[str, str]] = []
    named = [
        (method_name(shift, m), r.counts, shift.estimated_accuracy.get(m))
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
            row["Cost for each 1,000"] = cost_text(counts.everyone, costs)
        if estimated is not None:
            row["Estimated accuracy"] = formats.percent(estimated)
        rows.append(row)
    return pd.DataFrame(rows).fillna("")
