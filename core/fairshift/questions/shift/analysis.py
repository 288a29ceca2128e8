"""How different is the new population, and what helps?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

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
from fairshift.metrics.operating import Cutoff, CutoffKind, OperatingPoint
from fairshift.metrics.rates import ALPHA, Estimate
from fairshift.metrics.skill import Flaw
from fairshift.metrics.tally import Tally
from fairshift.notices import Notice, Progress, silent
from fairshift.people.labels import UNKNOWN
from fairshift.questions.analysis.adaptation import METHOD_NAMES, DomainAdaptation
from fairshift.questions.analysis.shift_cautions import shift_cautions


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
    def comparison(self) -> Comparison:
        """Every method, against the old model."""
        old, *rivals = self.results.values()
        return Comparison(old, tuple(rivals))

    def gain(self, result: Process, metric: Metric = Metric.ACCURACY) -> Estimate:
        """Every sentence about a gain is judged by this one interval."""
        return self.comparison.change(result, metric)

    @property
    def best_gain(self) -> Process | None:
        """The rival that gains most accuracy: a sure gain before an unsure, then a useful model.

        A useless model's gain is mentioned only if it is sure, and must then be explained.
        """

        def rank(each: Process) -> tuple[bool, bool, float]:
            gain = self.gain(each)
            return bool(gain.low > 0), each.flaw is None, float(gain.value)

        gaining = [
            each
            for each in self.comparison.rivals
            if (gain := self.gain(each)).low > 0 or (gain.value > 0 and not each.flaw)
        ]
        return max(gaining, key=rank, default=None)

    @property
    def is_borne_out(self) -> bool:
        """Whether the scored rows let the recommendation stand: it is neither useless nor surely
        worse. Accuracy may be given up for recall, or for the stated costs.
        """
        chosen = self.results[self.recommended]
        accuracy, recall = (self.gain(chosen, f) for f in (Metric.ACCURACY, Metric.RECALL))
        has_reason = recall.low > 0 or self.operating_point.costs is not None
        return chosen.flaw is None and bool(has_reason or not accuracy.high < 0)

    def weighted_rows(self, cells: pd.DataFrame, heaviest: int | None = None) -> pd.DataFrame:
        """The old rows among the file's own `cells`, led by their row and their weight."""
        weights = self.adaptation.reweighting.weights
        kept = slice(None) if heaviest is None else np.argsort(-weights, kind="stable")[:heaviest]
        rows = cells.loc[self.adaptation.cohort.frame.index[self.adaptation.old[kept]]]
        added = pd.DataFrame({"fairshift_row": rows.index, "fairshift_weight": weights[kept]})
        rows = rows.drop(columns=added.columns, errors="ignore").reset_index(drop=True)
        return pd.concat([added, rows], axis=1)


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
    progress(0.25, "Trying each method")
    recommended, people = adaptation.recommended(point), cohort.people.take(split.scored)
    decisions = {}
    for at, method in enumerate(adaptation.methods):
        progress(0.7 + 0.3 * at / len(adaptation.methods), "Scoring each method")
        decisions[METHOD_NAMES[method]] = adaptation.decide(method, cutoff)
    can_estimate = not adaptation.has_labels and adaptation.reweighting.overlaps
    estimated = {
        m: adaptation.trial.accuracy(m, cutoff) for m in adaptation.methods if can_estimate
    }
    expected = split.expected_rate(cohort, cutoff)
    can_judge = bool(np.sum(people.labels != UNKNOWN) >= LEAST_GROUP)  # whether one is useless
    compared = Comparison.of(people, decisions, is_ours=can_judge, expected_rate=expected)
    results = dict(zip(adaptation.methods, compared.processes, strict=True))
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
    sides = (cohort.rows_from(Origin.MAIN), adaptation.all_new)
    before, now = (cohort.people.take(rows).count(today[rows]) for rows in sides)
    return Shift(
        adaptation,
        point,
        cutoff,
        drifts,
        results,
        estimated,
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
