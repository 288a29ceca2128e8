"""How different is the new population, and what helps?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.analyses.cautions import decision_cautions, group_cautions
from fairshift.analyses.cohort import RowCounts, gather, suspect_features
from fairshift.analyses.settings import Method, Settings, Sources
from fairshift.analyses.shift.adaptation import Transfer
from fairshift.analyses.shift.cautions import shift_cautions
from fairshift.analyses.shift.drift import Drift, column_drifts
from fairshift.analyses.tradeoff.path_metrics import extremes
from fairshift.arrays import Mask
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.definitions import QUALITY, Figure
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.paired import paired_difference
from fairshift.metrics.rates import Estimate, difference
from fairshift.notices import InputError, Notice, Progress, silent
from fairshift.tables.labels import UNKNOWN


@dataclass(frozen=True, eq=False)
class MethodResult:
    """`changes` are paired differences from the old-only model.

    The change in the parity gap is that between the old-only model's highest and lowest groups.
    `estimated_accuracy` stands in where new labels are lacking.
    """

    method: Method
    counts: Counts
    changes: Mapping[Figure, Estimate]
    estimated_accuracy: float | None


@dataclass(frozen=True, eq=False)
class Shift:
    transfer: Transfer
    drifts: tuple[Drift, ...]
    results: Mapping[Method, MethodResult]
    recommended: Method
    notices: tuple[Notice, ...]

    @property
    def rows(self) -> RowCounts:
        return self.transfer.plan.row_counts(self.transfer.cohort)

    @property
    def scored_labels(self) -> int:
        everyone = self.results[Method.OLD_ONLY].counts.everyone
        return int(everyone.n - everyone.unlabelled)

    @property
    def beats_guessing(self) -> bool:
        """Of the recommended method. With too few scored labels to tell, it is not doubted."""
        everyone = self.results[self.recommended].counts.everyone
        return self.scored_labels < LEAST_GROUP or everyone.beats_guessing

    def weighted_rows(self, heaviest: int | None = None) -> pd.DataFrame:
        """The old rows, led by their row in the file and their weight."""
        weights = self.transfer.reweighting.weights
        kept = slice(None) if heaviest is None else np.argsort(-weights, kind="stable")[:heaviest]
        rows = self.transfer.cohort.frame.iloc[self.transfer.old[kept]]
        added = pd.DataFrame({"fairshift_row": rows.index, "fairshift_weight": weights[kept]})
        rows = rows.drop(columns=added.columns, errors="ignore").reset_index(drop=True)
        return pd.concat([added, rows], axis=1)

    def weight_histogram(self) -> tuple[np.ndarray, np.ndarray]:
        """Counts, and the edges of bins that double in width."""
        powers = np.arange(-6, 6.5, 0.5) - 0.25
        logs = np.clip(np.log2(self.transfer.reweighting.weights), powers[0], powers[-1])
        return np.histogram(logs, powers)[0], 2**powers


def open_transfer(sources: Sources, settings: Settings) -> Transfer:
    cohort = gather(sources, settings.roles)
    if not cohort.has_new:
        raise InputError(
            "There is no new population. Give a second file, or choose the values of a column "
            "that mark the new rows (--new-where)."
        )
    return Transfer(cohort, settings)


def analyse_shift(sources: Sources, settings: Settings, progress: Progress = silent) -> Shift:
    progress(0.02, "Telling the populations apart")
    transfer = open_transfer(sources, settings)
    drifts = column_drifts(transfer)
    progress(0.25, "Choosing a method, without the scored rows")
    recommended = transfer.recommended
    scored = transfer.plan.scored
    people = transfer.cohort.people.take(scored)
    decisions = {}
    for at, method in enumerate(transfer.methods):
        progress(0.7 + 0.3 * at / len(transfer.methods), "Scoring each method")
        decisions[method] = transfer.decide(method, scored)
    can_estimate = not transfer.has_labels and transfer.reweighting.overlaps
    results = {
        method: MethodResult(
            method,
            people.count(decided),
            _changes(people, decided, decisions[Method.OLD_ONLY]),
            transfer.trial_accuracy(method) if can_estimate else None,
        )
        for method, decided in decisions.items()
    }
    notices = [*shift_cautions(transfer), *(n for _, n in suspect_features(transfer.cohort))]
    if np.sum(people.labels != UNKNOWN) >= LEAST_GROUP:
        doubts = decision_cautions(results[recommended].counts.everyone, transfer.cohort.outcome)
        notices += [replace(n, message=f"The recommended method: {n.message}") for n in doubts]
    if transfer.new_has_groups:
        notices += group_cautions(results[Method.OLD_ONLY].counts)
    return Shift(
        transfer,
        drifts,
        results,
        recommended,
        (*notices, *transfer.plan.notices, *transfer.cohort.notices),
    )


def _changes(people: People, decided: Mask, before: Mask) -> dict[Figure, Estimate]:
    changes = {figure: paired_difference(figure, people, decided, before) for figure in QUALITY}
    counts = people.count(before)
    if pair := extremes(counts):
        members = (people.members(each.attribute, each.group) for each in pair)
        low, high = (
            paired_difference(Figure.FAVOURABLE_RATE, people, decided, before, rows.astype(float))
            for rows in members
        )
        changes[Figure.PARITY_GAP] = difference(high, low)
    return changes
