"""Dataset shift: how a new population differs from the old, and which adaptation method helps.

To the tests of `populations.py` it adds concept shift, which shows where the new outcomes differ
from those of the old rows, once these are reweighted to resemble the new.

Each method is compared with the model trained on old rows only, on the same held-out new rows. The
paired intervals hold for all the methods at once (Bonferroni).
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from fairshift.caching import cached_property
from fairshift.cohort.cohort import RowCounts
from fairshift.enums import Method
from fairshift.metrics.cautions import collapse_caution, decision_cautions, group_cautions
from fairshift.metrics.change import has_changed
from fairshift.metrics.comparison import Comparison, Process
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.operating import Costs, Cutoff, CutoffKind, OperatingPoint
from fairshift.metrics.rates import Estimate, Rate, divide
from fairshift.metrics.skill import Flaw
from fairshift.metrics.tally import Tally
from fairshift.notices import Notice, Progress, silent
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN, Outcome
from fairshift.questions.analysis.adaptation import METHOD_NAMES, DomainAdaptation
from fairshift.questions.shift.populations import ALPHA_OF_OTHER_TESTS, Populations
from fairshift.text import Name, Text


class Effect(Enum):
    """What a method does, against the old model, to the figure that chooses among methods."""

    HELPED = auto()
    WORSE = auto()
    NOT_SIGNIFICANT = auto()
    UNKNOWN = auto()  # there are too few new outcomes, or only one kind


@dataclass(frozen=True)
class ChangedOutcomes:
    """A figure as the reweighted old rows predict it, and as it is found on the new rows.

    The figure is the old model's accuracy if `is_accuracy`, and otherwise the base rate.
    """

    is_accuracy: bool
    expected: float
    found: float


@dataclass(frozen=True, eq=False)
class Shift(Populations):
    """Two populations compared, with each method's results on the held-out new rows.

    `results` starts with the old model, which is trained on old rows only. `outcomes` is None
    unless they changed significantly.
    """

    operating_point: OperatingPoint
    cutoff: Cutoff
    results: Mapping[Method, Process]
    estimated_accuracy: Mapping[Method, float]  # where new labels are lacking
    recommended: Method
    outcomes: ChangedOutcomes | None

    @property
    def rows(self) -> RowCounts:
        return self.adaptation.split.row_counts(self.adaptation.cohort)

    @property
    def shows_other_outcomes(self) -> bool:
        return self.outcomes is not None or self.base_rates is not None

    @cached_property
    def today_scored(self) -> Counts | None:
        """The current process's counts on the held-out rows, if there is such a process."""
        cohort = self.adaptation.cohort
        if not cohort.today:
            return None
        rows = self.adaptation.split.scored
        return cohort.people.take(rows).count(cohort.today.decisions[rows])

    @property
    def scored_labels(self) -> int:
        """The number of held-out rows that have an outcome."""
        everyone = self.results[Method.OLD_ONLY].counts.everyone
        return int(everyone.n - everyone.unlabelled)

    @property
    def rarer_outcome(self) -> tuple[Name, int]:
        """The outcome that fewer of the held-out rows have, and how many have it."""
        cohort = self.adaptation.cohort
        outcome = cohort.outcome
        labels = cohort.people.labels[self.adaptation.split.scored]
        positives = int(np.sum(labels == POSITIVE))
        negatives = int(np.sum(labels == NEGATIVE))
        if positives <= negatives:
            return outcome.positive_label, positives
        return outcome.label(outcome.negative), negatives

    @property
    def can_measure_gains(self) -> bool:
        """Whether there are enough new outcomes both to train the methods and to score them."""
        return self.adaptation.has_labels and self.scored_labels >= LEAST_GROUP

    @property
    def comparison(self) -> Comparison:
        """Every other method, against the old model."""
        old_model, *rivals = self.results.values()
        return Comparison(old_model, tuple(rivals))

    def gain(self, result: Process, metric: Metric = Metric.ACCURACY) -> Estimate:
        """Return a method's figure minus the old model's, with its paired interval."""
        return self.comparison.change(result, metric)

    def balanced_accuracy_gain(self, result: Process) -> Estimate:
        """Return a method's balanced accuracy minus the old model's, with its paired interval.

        With base rate p, the balanced error rate is (FP / (1 − p) + FN / p) / 2n. As when the
        method was chosen, p is taken as fixed.
        """
        base_rate = result.counts.everyone.positive_labels().value

        def balanced_error(tally: Tally) -> Rate:
            false_positives, false_negatives = tally.errors()
            among_negatives = divide(false_positives.hits, 1 - base_rate)
            among_positives = divide(false_negatives.hits, base_rate)
            return Rate((among_negatives + among_positives) / 2, false_positives.size)

        error = result.change(balanced_error, comparisons=len(self.comparison.rivals))
        return Estimate(-error.value, -error.high, -error.low)

    def cost_change(self, result: Process, costs: Costs) -> Estimate:
        """Return a method's cost for each 1,000 people minus the old model's, with its interval."""
        change = result.change(costs.rate, comparisons=len(self.comparison.rivals))
        return Estimate(1000 * change.value, 1000 * change.low, 1000 * change.high)

    def criterion(self, counts: Counts) -> float:
        """Return the figure that chooses: the cost for each 1,000 people, or balanced accuracy."""
        costs = self.operating_point.costs
        if costs:
            return float(costs.per_thousand(counts.everyone))
        return float(1 + counts.everyone.skill().value) / 2  # Youden's J is twice it, less 1

    def criterion_change(self, result: Process) -> Estimate:
        """Return a method's `criterion` minus the old model's, with its paired interval."""
        costs = self.operating_point.costs
        return self.cost_change(result, costs) if costs else self.balanced_accuracy_gain(result)

    def _benefit(self, result: Process) -> Estimate:
        """Return the `criterion_change`, signed so that higher is better."""
        change = self.criterion_change(result)
        if self.operating_point.costs:
            return Estimate(-change.value, -change.high, -change.low)
        return change

    def effect(self, result: Process) -> Effect:
        benefit = self._benefit(result)
        if not self.can_measure_gains or np.isnan(benefit.low):
            return Effect.UNKNOWN
        if benefit.low > 0:
            return Effect.HELPED
        return Effect.WORSE if benefit.high < 0 else Effect.NOT_SIGNIFICANT

    @property
    def challenger(self) -> Process:
        """The method to set beside the old model: our first choice, or else the best other.

        Among the others, one with no flaw ranks first, and then one that helps significantly.
        """
        if self.recommended is not Method.OLD_ONLY:
            return self.results[self.recommended]

        def rank(rival: Process) -> tuple[bool, bool, float]:
            has_helped = self.effect(rival) is Effect.HELPED
            return rival.flaw is None, has_helped, float(self._benefit(rival).value)

        return max(self.comparison.rivals, key=rank)

    @property
    def best_gain(self) -> Process | None:
        """The method that gains most accuracy over the old model, if any gains.

        A significant gain ranks first, and then a model with no flaw. A flawed model's gain counts
        only if it is significant, since the reader will then see it and need it explained.
        """
        ranks = {}
        for rival in self.comparison.rivals:
            gain = self.gain(rival)
            is_significant = bool(gain.low > 0)
            is_sound = rival.flaw is None
            if is_significant or (gain.value > 0 and is_sound):
                ranks[rival] = (is_significant, is_sound, float(gain.value))
        return max(ranks, key=lambda rival: ranks[rival], default=None)

    @property
    def is_borne_out(self) -> bool:
        """Whether the held-out rows let the recommendation stand.

        It must have no flaw, and must not be significantly worse than the old model in the figure
        that chose it. Nor may it be significantly less accurate, unless it gives up accuracy for
        that figure, for recall or for the stated costs.
        """
        chosen = self.results[self.recommended]
        effect = self.effect(chosen)
        if chosen.flaw is not None or effect is Effect.WORSE:
            return False
        if effect is Effect.HELPED:
            return True
        loses_accuracy = self.gain(chosen, Metric.ACCURACY).high < 0
        gains_recall = self.gain(chosen, Metric.RECALL).low > 0
        has_costs = self.operating_point.costs is not None
        return bool(gains_recall or has_costs or not loses_accuracy)

    @property
    def lacks_one_outcome(self) -> bool:
        """Whether one outcome is so rare that "no significant change" says nothing."""
        _, rows = self.rarer_outcome
        if rows >= LEAST_GROUP:
            return False
        return not self.comparison.rivals or self.effect(self.challenger) is not Effect.HELPED

    @property
    def is_old_model_beaten(self) -> bool:
        """Whether validation, maybe on other rows, kept an old model that held-out rows beat."""
        if self.recommended is not Method.OLD_ONLY or not self.comparison.rivals:
            return False
        return self.effect(self.challenger) is Effect.HELPED and not self.challenger.flaw

    @property
    def is_advised(self) -> bool:
        """Whether the held-out rows can speak on our first choice, and do not speak against it."""
        if not (self.can_measure_gains and self.is_borne_out):
            return False
        return not (self.lacks_one_outcome or self.is_old_model_beaten)


def analyse_shift(
    populations: Populations, point: OperatingPoint, progress: Progress = silent
) -> Shift:
    """Score each method at the operating `point`, and test for a change in the outcomes."""
    adaptation = populations.adaptation
    cohort = adaptation.cohort
    split = adaptation.split
    cutoff = split.cutoff(cohort, point)

    recommended = adaptation.recommended(point)
    decisions = {}
    for done, method in enumerate(adaptation.methods):
        progress(done / len(adaptation.methods), "Scoring each method")
        decisions[METHOD_NAMES[method]] = adaptation.decide(method, cutoff)
    held_out = cohort.people.take(split.scored)
    expected_rate = split.expected_rate(cohort, cutoff)
    can_find_flaws = bool(np.sum(held_out.labels != UNKNOWN) >= LEAST_GROUP)
    compared = Comparison.of(
        held_out, decisions, is_ours=can_find_flaws, expected_rate=expected_rate
    )
    results = dict(zip(adaptation.methods, compared.processes, strict=True))
    old_model = results[Method.OLD_ONLY].counts

    # What is doubtful about our models goes before the notes on how the table was read.
    on_table = [*split.notices, *cohort.notices]
    notices = [notice for notice in populations.notices if notice not in on_table]
    if can_find_flaws:
        chosen = results[recommended]
        notices += _first_choice_cautions(chosen, cutoff, cohort.outcome, expected_rate)
    if adaptation.new_has_groups:
        notices += group_cautions(old_model)

    return Shift(
        adaptation=adaptation,
        operating_point=point,
        cutoff=cutoff,
        drifts=populations.drifts,
        results=results,
        estimated_accuracy=_estimated_accuracy(adaptation, cutoff),
        recommended=recommended,
        notices=(*notices, *on_table),
        mix=populations.mix,
        outcomes=_changed_outcomes(adaptation, cutoff, old_model.everyone),
        today=populations.today,
        base_rates=populations.base_rates,
    )


def _estimated_accuracy(adaptation: DomainAdaptation, cutoff: Cutoff) -> dict[Method, float]:
    """Return each method's accuracy on reweighted old rows, where those must stand in and can."""
    if adaptation.has_labels or not adaptation.reweighting.overlaps:
        return {}
    return {method: adaptation.trial.accuracy(method, cutoff) for method in adaptation.methods}


def _first_choice_cautions(
    chosen: Process, cutoff: Cutoff, outcome: Outcome, expected_rate: float
) -> list[Notice]:
    """Return what is doubtful about the decisions of the method that validation chose."""
    notices = []
    if cutoff.holds is CutoffKind.THRESHOLD and chosen.flaw is Flaw.ONE_DECISION:
        notices.append(collapse_caution("our first choice of method gives", cutoff.value))
    for caution in decision_cautions(chosen.counts.everyone, outcome, expected_rate):
        message = Text("Our first choice of method: {caution}", caution=caution.message)
        notices.append(replace(caution, message=message))
    return notices


def _changed_outcomes(
    adaptation: DomainAdaptation, cutoff: Cutoff, on_new: Tally
) -> ChangedOutcomes | None:
    """Return the evidence of concept shift, if there is any.

    `on_new` tallies the old model on the held-out new rows. If only the features had shifted, its
    accuracy and the base rate would be the same on reweighted old rows.
    """
    if not (adaptation.reweighting.overlaps and on_new.has_labels):
        return None
    trial = adaptation.trial_on_old_rows
    reweighted = replace(trial.people, sampling=trial.people.sampling.weighted_by(trial.weights))
    on_old = reweighted.count(trial.decisions(Method.OLD_ONLY, cutoff)).everyone
    tests = (
        (True, on_old.rate(Metric.ACCURACY), on_new.rate(Metric.ACCURACY)),
        (False, on_old.positive_labels(), on_new.positive_labels()),
    )
    for is_accuracy, expected, observed in tests:
        if has_changed(observed, expected, ALPHA_OF_OTHER_TESTS):
            return ChangedOutcomes(is_accuracy, float(expected.value), float(observed.value))
    return None
