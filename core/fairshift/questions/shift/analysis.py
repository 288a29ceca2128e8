"""Dataset shift: how a new population differs from the old, and which adaptation method helps.

Covariate shift is measured by the AUC of a classifier that tells old rows from new, and by a test
on each column. Label shift is a change in the base rate. Concept shift shows where the new outcomes
differ from those of the old rows, once these are reweighted to resemble the new.

Each method is compared with the model trained on old rows only, on the same held-out new rows. The
paired intervals hold for all the methods at once (Bonferroni).
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.cohort import Origin, RowCounts
from fairshift.cohort.drift import Drift, column_drifts
from fairshift.cohort.suspect_features import suspect_features
from fairshift.enums import Method
from fairshift.metrics.cautions import collapse_caution, decision_cautions, group_cautions
from fairshift.metrics.change import MixChange, has_changed, mix_changes
from fairshift.metrics.comparison import Comparison, Process
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.operating import Costs, Cutoff, CutoffKind, OperatingPoint
from fairshift.metrics.rates import ALPHA, Estimate, Rate, divide
from fairshift.metrics.skill import Flaw
from fairshift.metrics.tally import Tally
from fairshift.notices import Notice, Progress, silent
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN, Outcome
from fairshift.questions.analysis.adaptation import METHOD_NAMES, DomainAdaptation
from fairshift.questions.analysis.shift_cautions import shift_cautions
from fairshift.text import Name, Text

# A shift is reported if a column, the mix of groups, the outcomes or the base rate moved, so those
# tests share one ALPHA. The base rate has half of it.
_ALPHA_OF_BASE_RATE = ALPHA / 2
_ALPHA_OF_OTHER_TESTS = ALPHA / 10


class ShiftKind(Enum):
    """What was found. Where several hold, the first is reported."""

    NO_OVERLAP = auto()  # the columns differ so much that no weights can correct for it
    COVARIATES = auto()  # a classifier can tell old rows from new
    ONE_COLUMN = auto()  # it cannot, but some feature fails its own test
    OUTCOMES = auto()
    GROUP_MIX = auto()
    NONE = auto()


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
class Shift:
    """Two populations compared, with each method's results on the held-out new rows.

    `results` starts with the old model, which is trained on old rows only. `today` has the current
    process's counts on all the old rows and on all the new. `outcomes`, and the old and new
    `base_rates`, are None unless they changed significantly.
    """

    adaptation: DomainAdaptation
    operating_point: OperatingPoint
    cutoff: Cutoff
    drifts: tuple[Drift, ...]
    results: Mapping[Method, Process]
    estimated_accuracy: Mapping[Method, float]  # where new labels are lacking
    recommended: Method
    notices: tuple[Notice, ...]
    mix: tuple[MixChange, ...]
    outcomes: ChangedOutcomes | None
    today: tuple[Counts, Counts] | None
    base_rates: tuple[float, float] | None

    @property
    def rows(self) -> RowCounts:
        return self.adaptation.split.row_counts(self.adaptation.cohort)

    @property
    def moved_columns(self) -> list[str]:
        """The features and protected attributes that moved significantly, the furthest first."""
        return [drift.column for drift in self.drifts if drift.has_moved]

    @property
    def moved_features(self) -> list[str]:
        features = self.adaptation.cohort.features
        return [column for column in self.moved_columns if column in features]

    @property
    def kind(self) -> ShiftKind:
        reweighting = self.adaptation.reweighting
        if reweighting.shift_found:
            return ShiftKind.COVARIATES if reweighting.overlaps else ShiftKind.NO_OVERLAP
        if self.moved_features:
            return ShiftKind.ONE_COLUMN
        if self.outcomes or self.base_rates:
            return ShiftKind.OUTCOMES
        if self.mix or self.moved_columns:
            return ShiftKind.GROUP_MIX
        return ShiftKind.NONE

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

    def weighted_rows(self, cells: pd.DataFrame, heaviest: int | None = None) -> pd.DataFrame:
        """Return the old rows of the file's `cells`, each led by its row number and its weight.

        With `heaviest`, return only so many, the largest weight first.
        """
        weights = self.adaptation.reweighting.weights
        old = self.adaptation.old
        if heaviest is not None:
            largest = np.argsort(-weights, kind="stable")[:heaviest]
            weights = weights[largest]
            old = old[largest]
        rows = cells.loc[self.adaptation.cohort.frame.index[old]]
        added = pd.DataFrame({"fairshift_row": rows.index, "fairshift_weight": weights})
        rows = rows.drop(columns=added.columns, errors="ignore").reset_index(drop=True)
        return pd.concat([added, rows], axis=1)


def analyse_shift(
    adaptation: DomainAdaptation, point: OperatingPoint, progress: Progress = silent
) -> Shift:
    """Test the populations for a shift, and score each method at the operating `point`."""
    cohort = adaptation.cohort
    split = adaptation.split
    progress(0.02, "Telling the populations apart")
    cutoff = split.cutoff(cohort, point)
    drifts = _drifts(adaptation)

    progress(0.25, "Trying each method")
    recommended = adaptation.recommended(point)
    decisions = {}
    for done, method in enumerate(adaptation.methods):
        progress(0.7 + 0.3 * done / len(adaptation.methods), "Scoring each method")
        decisions[METHOD_NAMES[method]] = adaptation.decide(method, cutoff)
    held_out = cohort.people.take(split.scored)
    expected_rate = split.expected_rate(cohort, cutoff)
    can_find_flaws = bool(np.sum(held_out.labels != UNKNOWN) >= LEAST_GROUP)
    compared = Comparison.of(
        held_out, decisions, is_ours=can_find_flaws, expected_rate=expected_rate
    )
    results = dict(zip(adaptation.methods, compared.processes, strict=True))
    old_model = results[Method.OLD_ONLY].counts

    notices = list(shift_cautions(adaptation))
    notices += [notice for _, notice in suspect_features(cohort)]
    if can_find_flaws:
        chosen = results[recommended]
        notices += _first_choice_cautions(chosen, cutoff, cohort.outcome, expected_rate)
    if adaptation.new_has_groups:
        notices += group_cautions(old_model)

    old_counts, new_counts = _population_counts(adaptation)
    return Shift(
        adaptation=adaptation,
        operating_point=point,
        cutoff=cutoff,
        drifts=drifts,
        results=results,
        estimated_accuracy=_estimated_accuracy(adaptation, cutoff),
        recommended=recommended,
        notices=(*notices, *split.notices, *cohort.notices),
        mix=tuple(mix_changes(new_counts, old_counts)),
        outcomes=_changed_outcomes(adaptation, cutoff, old_model.everyone),
        today=(old_counts, new_counts) if cohort.today else None,
        base_rates=_changed_base_rates(old_counts.everyone, new_counts.everyone),
    )


def _drifts(adaptation: DomainAdaptation) -> tuple[Drift, ...]:
    """Return how each column's distribution differs between the old rows and the new."""
    cohort = adaptation.cohort
    columns = list(cohort.features)
    if adaptation.new_has_groups:
        columns += cohort.roles.protected
    old = cohort.sample(adaptation.old)
    new = cohort.sample(adaptation.new)
    reweighted = old.weights * adaptation.reweighting.weights
    return column_drifts(cohort, columns, old, new, reweighted, _ALPHA_OF_OTHER_TESTS)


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


def _population_counts(adaptation: DomainAdaptation) -> tuple[Counts, Counts]:
    """Return the current process's counts on all the old rows, and on all the new.

    With no such process every decision is negative, and only the groups and labels mean anything.
    """
    cohort = adaptation.cohort
    decisions = cohort.today.decisions if cohort.today else np.zeros(len(cohort), bool)
    old = cohort.rows_from(Origin.MAIN)
    new = adaptation.all_new
    old_counts = cohort.people.take(old).count(decisions[old])
    new_counts = cohort.people.take(new).count(decisions[new])
    return old_counts, new_counts


def _changed_base_rates(old: Tally, new: Tally) -> tuple[float, float] | None:
    """Return the old and the new base rate, if they differ significantly.

    Any size of change counts, since one percentage point can double a rare outcome.
    """
    before = old.positive_labels()
    now = new.positive_labels()
    if not has_changed(now, before, _ALPHA_OF_BASE_RATE, matters=0):
        return None
    return float(before.value), float(now.value)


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
        if has_changed(observed, expected, _ALPHA_OF_OTHER_TESTS):
            return ChangedOutcomes(is_accuracy, float(expected.value), float(observed.value))
    return None
