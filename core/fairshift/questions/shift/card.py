"""The card that leads a shift: whether the population moved, how far, and which method to use.

It gives no verdict on fairness, so it says so, and its badge never has the tone of a pass.
"""

import math
from collections.abc import Iterator

from fairshift.enums import Method
from fairshift.metrics.comparison import Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate
from fairshift.metrics.skill import Flaw
from fairshift.notices import counted
from fairshift.questions.shift.analysis import Shift, ShiftKind
from fairshift.questions.shift.words import changed_outcomes, shift_headline
from fairshift.render import formats
from fairshift.render.card import Badge, Card
from fairshift.text import Column, Name, Option, Part, Text, sentences

_SHIFTED = Badge("Shifted", "!", "bad")
_NO_SHIFT = Badge("No shift found", "=", "plain")
_OUTCOMES_UNCHECKED = Badge("Cannot tell", "?", "open")
_NOTABLE_LOSS = 0.05  # a smaller loss of recall or precision is left to the table
_BALANCED_ACCURACY = "balanced accuracy (the mean over the two outcomes)"
_FLAWS = {
    Flaw.ONE_DECISION: "It gives nearly everyone one decision.",
    Flaw.NO_SKILL: "It is not significantly better than picking at random.",
}

Fact = tuple[str, Part]


def shift_card(shift: Shift) -> Card:
    card = Card(_badge(shift), shift_headline(shift), _reason(shift), next_step=_next_step(shift))
    return card.with_facts(*method_facts(shift), ("Fairness", "Not assessed by this comparison."))


def _badge(shift: Shift) -> Badge:
    if shift.kind is not ShiftKind.NONE:
        return _SHIFTED
    return _NO_SHIFT if shift.can_measure_gains else _OUTCOMES_UNCHECKED


def _reason(shift: Shift) -> Text:
    """Return the evidence on the columns, and then on the outcomes."""
    return sentences(_column_evidence(shift), _outcome_evidence(shift))


def _column_evidence(shift: Shift) -> Text:
    auc = shift.adaptation.reweighting.auc
    if shift.kind is ShiftKind.ONE_COLUMN:
        return Text(
            "That change is statistically significant, but the weights miss it, so reweighting "
            "cannot correct for it."
        )
    if shift.kind not in (ShiftKind.NO_OVERLAP, ShiftKind.COVARIATES):
        return Text(
            "A classifier cannot reliably tell new rows from old (AUC {auc:.2f}; guessing gets "
            "0.50).",
            auc=auc,
        )
    template = "A classifier can tell new rows from old (AUC {auc:.2f}; guessing gets 0.50)."
    separable = Text(template, auc=auc)
    if not shift.moved_columns:
        return separable
    furthest = Column(shift.moved_columns[0])
    return sentences(separable, Text("The column that moved most is {column}.", column=furthest))


def _outcome_evidence(shift: Shift) -> Text:
    evidence: list[Part] = []
    if shift.base_rates:
        old, new = shift.base_rates
        moved = Text(
            "The share with the outcome {outcome} went from {old:.1%} to {new:.1%}, a "
            "statistically significant change.",
            outcome=shift.adaptation.cohort.outcome.positive_label,
            old=old,
            new=new,
        )
        evidence.append(moved)
    if shift.outcomes:
        evidence.append(changed_outcomes(shift))
    if evidence:
        return sentences(*evidence)
    if not shift.can_measure_gains:
        return Text("Too few new outcomes are known to rule out a change in the outcomes.")
    if shift.kind is ShiftKind.NONE:
        return Text("No change in the outcomes is statistically significant.")
    return Text()


def method_facts(shift: Shift) -> Iterator[Fact]:
    """Yield which method to use, what it gains, and whatever speaks against it."""
    if not shift.can_measure_gains:
        yield "Method to use", _untested(shift)
        return

    chosen = shift.results[shift.recommended]
    if not shift.is_borne_out:
        yield "Method to use", _withdrawn(shift, chosen)
    elif shift.recommended is Method.OLD_ONLY:
        yield "Method to use", _old_model_kept(shift, chosen)
        yield "Best other method", _gain_forgone(shift)
    else:
        yield "Method to use", Text("{method}.", method=Name(chosen.name))
        gain = _change_in_criterion(shift, chosen)
        yield "Gain on held-out rows", Text("Against the old model, {gain}.", gain=gain)
        yield "Loss", _losses(shift, chosen)
    yield "Most accurate method", _alternative(shift, chosen)


def _untested(shift: Shift) -> Text:
    """Return the first choice, where the new outcomes are too few to measure what it gains."""
    template = "Cannot tell. With {outcomes}, there are too few to measure what helps."
    too_few = Text(template, outcomes=counted(shift.adaptation.new_labels, "new outcome"))
    if not shift.is_borne_out:
        return too_few
    method = Name(shift.results[shift.recommended].name)
    return sentences(too_few, Text("Our untested choice is {method}.", method=method))


def _old_model_kept(shift: Shift, chosen: Process) -> Text:
    """Return why the old model is kept.

    Validation chose it, maybe on other rows, so the held-out rows can still show a better method.
    """
    costs = shift.operating_point.costs

    def is_better(rival: Process) -> bool:
        if shift.gain(rival).low > 0:
            return True
        if costs:
            return bool(shift.cost_change(rival, costs).high < 0)
        return bool(shift.balanced_accuracy_gain(rival).low > 0)

    template = "{method}. Retraining for the new people brings no significant gain."
    if any(is_better(rival) for rival in shift.comparison.rivals if not rival.flaw):
        template = "{method} is our first choice, but another method does better on held-out rows."
    return Text(template, method=Name(chosen.name))


def _withdrawn(shift: Shift, chosen: Process) -> Text:
    """Return why the held-out rows do not bear out the method that validation chose."""
    if chosen.flaw:
        why = Text(_FLAWS[chosen.flaw])
    else:
        why = Text(
            "Against the old model, {loss}.", loss=_change_in(shift, chosen, Metric.ACCURACY)
        )
    template = "None is recommended. Our first choice was {method}. {why}"
    return Text(template, method=Name(chosen.name), why=why)


def _gain_forgone(shift: Shift) -> Text:
    """Return, where the old model is kept, how the best of the other sound methods compares."""
    rivals = [rival for rival in shift.comparison.rivals if not rival.flaw]
    if not rivals:
        return Text("None. No other method gives a usable model.")
    costs = shift.operating_point.costs
    if costs:
        best = min(rivals, key=lambda rival: float(shift.cost_change(rival, costs).value))
    else:
        best = max(rivals, key=lambda rival: float(shift.balanced_accuracy_gain(rival).value))
    return Text(
        "{method}. On held-out new rows, {gain}.",
        method=Name(best.name),
        gain=_change_in_criterion(shift, best),
    )


def _losses(shift: Shift, chosen: Process) -> Text:
    """Return any significant loss of accuracy, and any large one of recall or precision."""
    tolerated = {Metric.ACCURACY: 0, Metric.RECALL: _NOTABLE_LOSS, Metric.PRECISION: _NOTABLE_LOSS}
    losses = []
    for metric, allowance in tolerated.items():
        if shift.gain(chosen, metric).high < -allowance:
            change = _change_in(shift, chosen, metric)
            losses.append(Text("Against the old model, {change}.", change=change))
    return sentences(*losses)


def _alternative(shift: Shift, chosen: Process) -> Text:
    """Return the method with a significant gain in plain accuracy, if it is not the chosen one."""
    best = shift.best_gain
    if best is None or best is chosen or not shift.gain(best).low > 0:
        return Text()
    gain = Text(
        "With {method} in place of the old model, {gain}.",
        method=Name(best.name),
        gain=_change_in(shift, best, Metric.ACCURACY),
    )
    return sentences(gain, _FLAWS[best.flaw] if best.flaw else "")


def _change_in_criterion(shift: Shift, result: Process) -> Text:
    """Return a clause on the figure that chose the method: the cost, or balanced accuracy."""
    costs = shift.operating_point.costs
    if not costs:
        return _change_in_points(_BALANCED_ACCURACY, shift.balanced_accuracy_gain(result))
    change = shift.cost_change(result, costs)
    return Text(
        "the cost for each 1,000 people changes by {value} (95% CI {low} to {high}; {verdict})",
        value=_signed_amount(float(change.value)),
        low=_signed_amount(float(change.low)),
        high=_signed_amount(float(change.high)),
        verdict=_significance(change),
    )


def _change_in(shift: Shift, result: Process, metric: Metric) -> Text:
    # The keys of accuracy, recall and precision are their names.
    return _change_in_points(metric.value, shift.gain(result, metric))


def _change_in_points(figure: str, change: Estimate) -> Text:
    """Return a clause on a paired change in a share, in percentage points."""
    if math.isnan(change.value):
        return Text("the change in {figure} is undefined", figure=figure)
    return Text(
        "{figure} changes by {value:+z.1f} percentage points (95% CI {low:+z.1f} to {high:+z.1f}; "
        "{verdict})",
        figure=figure,
        value=100 * change.value,
        low=100 * change.low,
        high=100 * change.high,
        verdict=_significance(change),
    )


def _signed_amount(amount: float) -> str:
    sign = "−" if amount < 0 else "+"
    return sign + formats.amount(abs(amount))


def _significance(change: Estimate) -> str:
    return "statistically significant" if change.excludes_zero else "not statistically significant"


def _next_step(shift: Shift) -> Text:
    """Return the one step that this result calls for. It is never "nothing"."""
    adaptation = shift.adaptation
    if not shift.can_measure_gains:
        return Text("Record outcomes for more of the new rows, and compare the methods again.")
    if not shift.is_borne_out:
        return Text("Do not use our first choice. Check any other method's figures before use.")
    if not adaptation.cohort.roles.protected:
        template = "Name a protected attribute{option}, to check fairness on the new population."
        return Text(template, option=Option("protected"))
    if not adaptation.new_has_groups:
        return Text("Record the protected attribute for the new rows, to check fairness on them.")
    return Text("Check fairness on the new population before using the model.")
