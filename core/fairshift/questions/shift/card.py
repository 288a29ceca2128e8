"""The card that leads a shift: how far the population moved, which method to use, and its gain.

It sets the old model beside one other method, in the figure that chooses among methods. It gives no
verdict on fairness, so it says so, and no badge here has the tone of a pass.
"""

import math
from dataclasses import replace

from fairshift.enums import Method
from fairshift.metrics.comparison import Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import CutoffKind
from fairshift.metrics.skill import FLAW_WORDS
from fairshift.notices import counted
from fairshift.questions.shift.analysis import Effect, Shift
from fairshift.questions.shift.criterion import (
    change_in_points,
    change_phrase,
    criterion_name,
    criterion_number,
)
from fairshift.questions.shift.populations import Populations, ShiftKind
from fairshift.questions.shift.words import shift_found, shift_headline
from fairshift.render import formats, style
from fairshift.render.card import Badge, Bar, Card, Chip, Gauge
from fairshift.text import Name, Number, Option, Part, Text, joined, sentences

_SHIFTED = Badge("Shifted", "!", "bad")
_NO_SHIFT = Badge("No shift found", "=", "plain")
_CANNOT_TELL = Badge("Cannot tell", "?", "open")
_CHECKING = Badge("Still checking", "…", "open")
_BASELINE = Badge("Baseline", "=", "plain")
_DEGENERATE = Badge("Not usable", "✕", "bad")
_EFFECTS = {
    Effect.HELPED: Badge("Helped significantly", "▲", "plain"),
    Effect.WORSE: Badge("Made it worse", "▼", "bad"),
    Effect.NOT_SIGNIFICANT: Badge("No significant change", "≈", "open"),
    Effect.UNKNOWN: _CANNOT_TELL,
}
_NOTABLE_LOSS = 0.05  # a smaller loss of recall or precision is left to the table


def shift_card(shift: Shift) -> Card:
    card = Card(
        _badge(shift),
        shift_headline(shift),
        _advice(shift),
        subject="Fairness is not assessed here",
        gauge=_gauge(shift),
        next_step=_next_step(shift),
    ).with_facts(("Outcomes", _outcome_evidence(shift)), ("Note", _moved_threshold(shift)))
    if not (shift.can_measure_gains and shift.comparison.rivals):
        return card
    challenger = shift.challenger
    gain = Text(
        "{method}: {change}", method=Name(challenger.name), change=change_phrase(shift, challenger)
    )
    is_old_kept = shift.recommended is Method.OLD_ONLY
    heading = "Best other method" if is_old_kept else "Against the old model"
    card = card.with_chips(heading, [Chip(gain, _effect_badge(shift, challenger))])
    footnote = _other_figures(shift, challenger)
    return replace(card, measure=_measure(shift), bars=_bars(shift), footnote=footnote)


def pending_card(populations: Populations) -> Card:
    """Return the card for the time before any method is fitted.

    It reports a shift that is already found, and never that there is none.
    """
    title = shift_found(populations)
    return Card(
        _SHIFTED if title else _CHECKING,
        title or Text("The columns look alike, but the outcomes may have changed"),
        "Not known yet: whether the old model holds on the new people, and which method helps.",
        subject="Fairness is not assessed here",
        measure="The methods are being trained and compared",
        gauge=_gauge(populations),
    ).with_facts(("Outcomes", _base_rate_change(populations)))


def method_card(shift: Shift, method: Method) -> Card:
    """Return whether one method helped: its figure against the old model's, and the paired CI."""
    result = shift.results[method]
    if not shift.can_measure_gains:
        return Card(_CANNOT_TELL, Text("{method}", method=Name(result.name)), _too_few(shift))
    name = criterion_name(shift)
    figure = criterion_number(shift, result)
    if method is Method.OLD_ONLY:
        title = Text("{name} {figure}", name=name, figure=figure)
        reason = sentences(_old_model(shift), "Choose another method, to see whether it helps.")
        return Card(_BASELINE, title, reason)
    old_figure = criterion_number(shift, shift.comparison.baseline)
    title = Text("{name} {figure}, from {old}", name=name, figure=figure, old=old_figure)
    change = Text(
        "{method} against the old model, on held-out new rows: {change}.",
        method=Name(result.name),
        change=change_phrase(shift, result),
    )
    reason = sentences(change, _flaw(result), _losses(shift, result))
    return Card(_effect_badge(shift, result), title, reason)


def card_sentences(card: Card) -> list[Part]:
    """Return what a `shift_card` says under its title, for a review, whose sections hold none."""
    assert card.gauge is not None
    template = "{name}: {auc} ({ends})."
    ends = joined(card.gauge.ends, "; ")
    lines = [Text(template, name=card.gauge.name, auc=card.gauge.value, ends=ends), card.reason]
    if card.bars:
        figures = [Text("{name} {rate}", name=bar.group, rate=bar.rate) for bar in card.bars]
        lines.append(Text("{measure}: {both}.", measure=card.measure, both=joined(figures, "; ")))
    for heading, (chip,) in card.chips:
        template = "{heading}, {gain}. {verdict}."
        lines.append(Text(template, heading=heading, gain=chip.name, verdict=chip.badge.word))
    facts = [fact for _, fact in card.facts]
    return [*lines, card.footnote, *facts, Text("{scope}.", scope=card.subject)]


def _badge(shift: Shift) -> Badge:
    if shift.kind is not ShiftKind.NONE:
        return _SHIFTED
    return _NO_SHIFT if shift.can_measure_gains else _CANNOT_TELL


def _effect_badge(shift: Shift, result: Process) -> Badge:
    """A degenerate model can lower a cost, and must not be said to have helped."""
    return _DEGENERATE if result.flaw else _EFFECTS[shift.effect(result)]


def _gauge(shift: Populations) -> Gauge:
    """Return the discriminator's AUC, on a scale from guessing to telling every row apart."""
    auc = shift.adaptation.reweighting.auc
    place = max(2 * auc - 1, 0)
    return Gauge(
        "Shift in the columns, AUC",
        Number(auc, ".2f"),
        interval="",
        target=None,
        ends=(Number(0.5, unit=": old and new look alike"), Number(1, unit=": wholly apart")),
        places=(place, place, place, 0),
        is_high_good=False,
    )


def _measure(shift: Shift) -> str:
    if shift.operating_point.costs:
        return "Cost for each 1,000 people, on held-out new rows (lower is better)"
    return "Balanced accuracy on held-out new rows (the mean over both outcomes; guessing gets 50%)"


def _bars(shift: Shift) -> list[Bar]:
    """Return the old model's bar and the challenger's. Costs are drawn against the larger."""
    old_model = shift.comparison.baseline
    challenger = shift.challenger
    has_costs = shift.operating_point.costs is not None
    full_length = 1.0
    if has_costs:
        full_length = max(shift.criterion(each.counts) for each in (old_model, challenger))
    advised = shift.results[shift.recommended] if shift.is_advised else None

    def bar(name: Part, result: Process, colour: str) -> Bar:
        figure = criterion_number(shift, result)
        is_drawn = full_length > 0 and not math.isnan(figure.value)
        length = figure.value / full_length if is_drawn else 0
        people = Number(shift.scored_labels, ",")
        is_advised = result is advised
        return Bar(name, figure, people, length, colour, is_amount=has_costs, is_advised=is_advised)

    return [
        bar("Old model", old_model, style.GREY),
        bar(Name(challenger.name), challenger, style.BLUE),
    ]


def _advice(shift: Shift) -> Text:
    """Return which method to use and why, and whether the old model works on the new people."""
    if shift.adaptation.settings.learner.is_frozen:
        return _frozen_model(shift)
    chosen = shift.results[shift.recommended]
    method = Name(chosen.name)
    if not shift.can_measure_gains:
        untested = Text("Our untested choice is {method}.", method=method)
        return sentences(_too_few(shift), untested if shift.is_borne_out else "")
    if not shift.is_borne_out:
        withdrawn = Text("No method is recommended. Our first choice was {method}.", method=method)
        return sentences(withdrawn, _flaw(chosen) or "The old model does significantly better.")

    if shift.lacks_one_outcome:
        outcome, rows = shift.rarer_outcome
        return Text(
            "Too few to rank the methods: only {rows} with the outcome {outcome}. Our tentative "
            "choice is {method}.",
            rows=counted(rows, "new row"),
            outcome=outcome,
            method=method,
        )
    if shift.is_old_model_beaten:
        return Text("Our first choice was the old model, but another method does better here.")
    if shift.recommended is Method.OLD_ONLY:
        return _old_model_kept(shift)
    if shift.effect(chosen) is Effect.HELPED:
        return sentences(Text("Use {method}.", method=method), _old_model(shift))
    template = "Use {method}, though the old model may do as well."
    return sentences(Text(template, method=method), _old_model(shift))


def _frozen_model(shift: Shift) -> Text:
    """Return how the user's frozen model does on the new people. Nothing is compared with it."""
    untried = "Your model is frozen, so no method that would train it again was tried."
    if not shift.can_measure_gains:
        template = "With {outcomes}, there are too few to measure how it does on the new people."
        outcomes = counted(shift.adaptation.new_labels, "new outcome")
        return sentences(untried, Text(template, outcomes=outcomes))
    model = shift.comparison.baseline
    figure = Text(
        "{name} on the new people: {figure}.",
        name=criterion_name(shift),
        figure=criterion_number(shift, model),
    )
    if model.flaw or _beats_guessing(model):
        return sentences(untried, figure, _flaw(model))
    return sentences(untried, figure, "It is not significantly better than guessing.")


def _old_model_kept(shift: Shift) -> Text:
    """Return why the old model is kept, which a reader who has just seen "Shifted" will ask."""
    if shift.kind is ShiftKind.NONE or not _beats_guessing(shift.comparison.baseline):
        return Text("Keep the old model: no retraining does significantly better.")
    return Text(
        "Keep the old model: despite the shift it still beats guessing, and no retraining does "
        "significantly better."
    )


def _moved_threshold(shift: Shift) -> Text:
    """Return that a held rate moved the threshold, since the figures do not hold at the old one."""
    if shift.cutoff.holds is CutoffKind.THRESHOLD or shift.kind is ShiftKind.NONE:
        return Text()
    template = (
        "The threshold was reset on the new rows, to select {rate}. Unchanged, it may do worse."
    )
    return Text(template, rate=formats.percent(shift.cutoff.value))


def _old_model(shift: Shift) -> Text:
    """Return whether the old model is of any use on the new people."""
    old_model = shift.comparison.baseline
    if old_model.flaw:
        return Text("On the new people, the old model {flaw}.", flaw=FLAW_WORDS[old_model.flaw])
    if _beats_guessing(old_model):
        return Text("On the new people, the old model still beats guessing.")
    return Text()


def _beats_guessing(result: Process) -> bool:
    return bool(result.counts.everyone.skill().low > 0)


def _flaw(result: Process) -> Text:
    return Text("It {flaw}.", flaw=FLAW_WORDS[result.flaw]) if result.flaw else Text()


def _too_few(shift: Shift) -> Text:
    template = "With {outcomes}, there are too few to measure what helps."
    return Text(template, outcomes=counted(shift.adaptation.new_labels, "new outcome"))


def _other_figures(shift: Shift, challenger: Process) -> Text:
    """Return what the bars hide about the challenger, and which would change a reader's mind."""
    if shift.recommended is not Method.OLD_ONLY or shift.is_old_model_beaten:
        return _losses(shift, challenger)
    if not shift.gain(challenger).low > 0:
        return Text()
    template = (
        "Its plain accuracy is higher, {new} against {old}, but favours the commoner outcome."
    )
    if shift.operating_point.costs:
        template = "Its plain accuracy is higher, {new} against {old}, but your costs decide."
    old = shift.comparison.baseline.counts.estimate(Metric.ACCURACY).value
    new = challenger.counts.estimate(Metric.ACCURACY).value
    return Text(template, new=formats.percent(new), old=formats.percent(old))


def _losses(shift: Shift, result: Process) -> Text:
    """Return any significant loss of accuracy, and any large one of recall or precision."""
    tolerated = {Metric.ACCURACY: 0, Metric.RECALL: _NOTABLE_LOSS, Metric.PRECISION: _NOTABLE_LOSS}
    losses = []
    for metric, allowance in tolerated.items():
        change = shift.gain(result, metric)
        if change.high < -allowance:
            # The keys of accuracy, recall and precision are their names.
            losses.append(Text("{name} {by}", name=metric.value, by=change_in_points(change)))
    return Text("It loses in {losses}.", losses=joined(losses, " and ")) if losses else Text()


def _outcome_evidence(shift: Shift) -> Text:
    """Return what is known of a change in the outcomes, which the gauge cannot show."""
    evidence = [_base_rate_change(shift)] if shift.base_rates else []
    if shift.outcomes:
        evidence.append(Text("Similar people now have different outcomes."))
    if not evidence and not shift.can_measure_gains:
        return Text("Too few are known to rule out a change in the outcomes.")
    return sentences(*evidence)


def _base_rate_change(populations: Populations) -> Text:
    if not populations.base_rates:
        return Text()
    old, new = populations.base_rates
    outcome = populations.adaptation.cohort.outcome.positive_label
    template = "The base rate of {outcome} went from {old:.1%} to {new:.1%}."
    return Text(template, outcome=outcome, old=old, new=new)


def _next_step(shift: Shift) -> Text:
    """Return the one step that this result calls for. It is never "nothing"."""
    adaptation = shift.adaptation
    if not shift.can_measure_gains:
        return Text("Record outcomes for more of the new rows, and compare the methods again.")
    if not shift.is_borne_out:
        return Text("Do not use our first choice. Check any other method's figures before use.")
    if shift.lacks_one_outcome:
        return Text("Record outcomes for more of the new rows, and compare the methods again.")
    if not adaptation.cohort.roles.protected:
        template = "Name a protected attribute{option}, to check fairness on the new population."
        return Text(template, option=Option("protected"))
    if not adaptation.new_has_groups:
        return Text("Record the protected attribute for the new rows, to check fairness on them.")
    return Text("Check fairness on the new population before using the model.")
