"""How different is the new population, and what helps?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.arrays import Mask
from fairshift.caching import cached_property
from fairshift.cohort.cohort import Origin, RowCounts
from fairshift.cohort.drift import Drift, column_drifts
from fairshift.cohort.suspect_features import suspect_features
from fairshift.metrics.cautions import collapse_caution, decision_cautions, group_cautions
from fairshift.metrics.change import MixChange, has_changed, mix_changes
from fairshift.metrics.comparison import WidestPair, gap_change, paired_difference, widest_pair
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.operating import Cutoff, CutoffKind, OperatingPoint
from fairshift.metrics.rates import ALPHA, Estimate
from fairshift.metrics.skill import Flaw, flaw_of
from fairshift.metrics.tally import Tally
from fairshift.notices import Notice, Progress, silent
from fairshift.options import Method
from fairshift.people.labels import UNKNOWN
from fairshift.questions.shift.adaptation import DomainAdaptation
from fairshift.questions.shift.cautions import shift_cautions


@dataclass(frozen=True, eq=False)
class MethodResult:
    """`changes` are paired differences from the old-only model, whose intervals hold for all
    the methods at once. Every sentence about a gain is judged by that one interval.

    The change in the parity gap is that between the old-only model's highest and lowest groups.
    `estimated_accuracy` stands in where new labels are lacking.
    """

    method: Method
    counts: Counts
    changes: Mapping[Metric, Estimate]
    estimated_accuracy: float | None
    flaw: Flaw | None


@dataclass(frozen=True)
class ChangedOutcomes:
    """`is_accuracy` if the figure is our old model's accuracy, and not the share of positives."""

    is_accuracy: bool
    expected: float
    found: float


@dataclass(frozen=True, eq=False)
class Shift:
    """`today` has today's process on all the old rows and all the new. `outcomes` has a figure as
    the old rows predict it for the new, and as it is, if the same features now turn out otherwise.
    `base_rates` has the share of positive labels, old and new, if it moved beyond chance.
    """

    adaptation: DomainAdaptation
    operating_point: OperatingPoint
    cutoff: Cutoff
    drifts: tuple[Drift, ...]
    results: Mapping[Method, MethodResult]
    recommended: Method
    notices: tuple[Notice, ...]
    mix: tuple[MixChange, ...]
    outcomes: ChangedOutcomes | None
    today: tuple[Counts, Counts] | None
    base_rates: tuple[float, float] | None

    @property
    def rows(self) -> RowCounts:
        return self.adaptation.split.row_counts(self.adaptation.cohort)

    @cached_property
    def today_scored(self) -> Counts | None:
        """Today's process on the rows that score our methods."""
        cohort, rows = self.adaptation.cohort, self.adaptation.split.scored
        return (
            cohort.people.take(rows).count(cohort.today.decisions[rows]) if cohort.today else None
        )

    @property
    def scored_labels(self) -> int:
        everyone = self.results[Method.OLD_ONLY].counts.everyone
        return int(everyone.n - everyone.unlabelled)

    @property
    def rivals(self) -> list[MethodResult]:
        """Every method but the old model, which they are held against."""
        return [each for each in self.results.values() if each.method is not Method.OLD_ONLY]

    @property
    def best_gain(self) -> MethodResult | None:
        """The rival that gains most accuracy: a sure gain before an unsure, then a useful model.

        A useless model's gain is mentioned only if it is sure, and must then be explained.
        """

        def rank(each: MethodResult) -> tuple[bool, bool, float]:
            gain = each.changes[Metric.ACCURACY]
            return bool(gain.low > 0), each.flaw is None, float(gain.value)

        gaining = [
            each
            for each in self.rivals
            if (gain := each.changes[Metric.ACCURACY]).low > 0 or (gain.value > 0 and not each.flaw)
        ]
        return max(gaining, key=rank, default=None)

    @property
    def is_borne_out(self) -> bool:
        """Whether the scored rows let the recommendation stand: it is neither useless nor surely
        worse. Accuracy may be given up for recall, or for the stated costs.
        """
        chosen = self.results[self.recommended]
        accuracy, recall = (chosen.changes[f] for f in (Metric.ACCURACY, Metric.RECALL))
        has_reason = recall.low > 0 or self.operating_point.costs is not None
        return chosen.flaw is None and bool(has_reason or not accuracy.high < 0)

    @property
    def gap_pair(self) -> WidestPair | None:
        """The groups that each method's change in the parity gap is about."""
        return widest_pair(self.results[Method.OLD_ONLY].counts, Metric.PARITY_GAP)

    def weighted_rows(self, cells: pd.DataFrame, heaviest: int | None = None) -> pd.DataFrame:
        """The old rows among the file's own `cells`, led by their row and their weight."""
        weights = self.adaptation.reweighting.weights
        kept = slice(None) if heaviest is None else np.argsort(-weights, kind="stable")[:heaviest]
        rows = cells.loc[self.adaptation.cohort.frame.index[self.adaptation.old[kept]]]
        added = pd.DataFrame({"fairshift_row": rows.index, "fairshift_weight": weights[kept]})
        rows = rows.drop(columns=added.columns, errors="ignore").reset_index(drop=True)
        return pd.concat([added, rows], axis=1)

    def weight_histogram(self) -> tuple[np.ndarray, np.ndarray]:
        """Counts, and the edges of bins that double in width."""
        powers = np.arange(-6, 6.5, 0.5) - 0.25
        logs = np.clip(np.log2(self.adaptation.reweighting.weights), powers[0], powers[-1])
        return np.histogram(logs, powers)[0], 2**powers


def analyse_shift(
    adaptation: DomainAdaptation, point: OperatingPoint, progress: Progress = silent
) -> Shift:
    progress(0.02, "Telling the populations apart")
    cohort, split = adaptation.cohort, adaptation.split
    cutoff, old = split.cutoff(cohort, point), cohort.sample(adaptation.old)
    columns = [*cohort.features, *(cohort.roles.protected if adaptation.new_has_groups else ())]
    reweighted = old.weights * adaptation.reweighting.weights
    # A shift is reported if a column, the mix, the outcomes or the base rate moved, so those
    # tests share one ALPHA. The base rate has half of it.
    drifts = column_drifts(
        cohort, columns, old, cohort.sample(adaptation.new), reweighted, ALPHA / 10
    )
    progress(0.25, "Choosing a method, without the scored rows")
    recommended, people = adaptation.recommended(point), cohort.people.take(split.scored)
    decisions = {}
    for at, method in enumerate(adaptation.methods):
        progress(0.7 + 0.3 * at / len(adaptation.methods), "Scoring each method")
        decisions[method] = adaptation.decide(method, cutoff)
    can_estimate = not adaptation.has_labels and adaptation.reweighting.overlaps
    expected, results = split.expected_rate(cohort, cutoff), {}
    can_judge = np.sum(people.labels != UNKNOWN) >= LEAST_GROUP
    for method, decided in decisions.items():
        counts = people.count(decided)
        results[method] = MethodResult(
            method,
            counts,
            _changes(people, decided, decisions[Method.OLD_ONLY], len(decisions) - 1),
            adaptation.trial.accuracy(method, cutoff) if can_estimate else None,
            flaw_of(counts.everyone, expected) if can_judge else None,
        )
    notices = [*shift_cautions(adaptation), *(n for _, n in suspect_features(adaptation.cohort))]
    if can_judge:
        chosen = results[recommended]
        if cutoff.holds is CutoffKind.THRESHOLD and chosen.flaw is Flaw.ONE_DECISION:
            notices.append(collapse_caution("our first choice of method gives", cutoff.value))
        doubts = decision_cautions(chosen.counts.everyone, cohort.outcome, expected)
        notices += [replace(n, message=f"Our first choice of method: {n.message}") for n in doubts]
    if adaptation.new_has_groups:
        notices += group_cautions(results[Method.OLD_ONLY].counts)
    today = cohort.today.decisions if cohort.today else np.zeros(len(cohort), bool)
    sides = (cohort.rows_from(Origin.MAIN), np.union1d(adaptation.new, split.scored))
    before, now = (cohort.people.take(rows).count(today[rows]) for rows in sides)
    return Shift(
        adaptation,
        point,
        cutoff,
        drifts,
        results,
        recommended,
        (*notices, *adaptation.split.notices, *adaptation.cohort.notices),
        tuple(mix_changes(now, before)),
        _changed_outcomes(adaptation, cutoff, results[Method.OLD_ONLY].counts.everyone),
        (before, now) if cohort.today else None,
        _base_rates(before.everyone, now.everyone),
    )


def _base_rates(old: Tally, new: Tally) -> tuple[float, float] | None:
    """Any size of change counts, since one point can double a rare outcome."""
    before, now = old.positive_labels(), new.positive_labels()
    moved = has_changed(now, before, ALPHA / 2, matters=0)
    return (float(before.value), float(now.value)) if moved else None


def _changed_outcomes(
    adaptation: DomainAdaptation, cutoff: Cutoff, on_new: Tally
) -> ChangedOutcomes | None:
    if not (adaptation.reweighting.overlaps and on_new.has_labels):
        return None
    trial = adaptation.trial_on_old_rows
    people = replace(trial.people, sampling=trial.people.sampling.weighted_by(trial.weights))
    expected = people.count(trial.decisions(Method.OLD_ONLY, cutoff)).everyone
    for is_accuracy in (True, False):
        now, before = (
            t.rate(Metric.ACCURACY) if is_accuracy else t.positive_labels()
            for t in (on_new, expected)
        )
        if has_changed(now, before, ALPHA / 10):
            return ChangedOutcomes(is_accuracy, float(before.value), float(now.value))
    return None


def _changes(people: People, decided: Mask, before: Mask, rivals: int) -> dict[Metric, Estimate]:
    changes = {
        f: paired_difference(f, people, decided, before, comparisons=rivals) for f in QUALITY
    }
    if np.isfinite((gap := gap_change(people, decided, before, Metric.PARITY_GAP, rivals)).value):
        changes[Metric.PARITY_GAP] = gap
    return changes
