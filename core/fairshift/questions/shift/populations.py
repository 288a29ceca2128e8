"""How two populations differ, as far as that is known with no model of the label.

Covariate shift is measured by the AUC of a classifier that tells old rows from new, and by a test
on each column. Label shift is a change in the base rate.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pandas as pd

from fairshift.cohort.cohort import Origin
from fairshift.cohort.drift import Drift, column_drifts
from fairshift.cohort.suspect_features import suspect_features
from fairshift.metrics.change import MixChange, has_changed, mix_changes
from fairshift.metrics.counts import Counts
from fairshift.metrics.rates import ALPHA
from fairshift.metrics.tally import Tally
from fairshift.notices import Notice
from fairshift.questions.analysis.adaptation import DomainAdaptation
from fairshift.questions.analysis.shift_cautions import shift_cautions

# A shift is reported if a column, the mix of groups, the outcomes or the base rate moved, so those
# tests share one ALPHA. The base rate has half of it.
_ALPHA_OF_BASE_RATE = ALPHA / 2
ALPHA_OF_OTHER_TESTS = ALPHA / 10


class ShiftKind(Enum):
    """What was found. Where several hold, the first is reported."""

    NO_OVERLAP = auto()  # the columns differ so much that no weights can correct for it
    COVARIATES = auto()  # a classifier can tell old rows from new
    ONE_COLUMN = auto()  # it cannot, but some feature fails its own test
    OUTCOMES = auto()
    GROUP_MIX = auto()
    NONE = auto()


@dataclass(frozen=True, eq=False)
class Populations:
    """The old rows beside the new.

    `today` has the current process's counts on all the old rows and on all the new. The old and new
    `base_rates` are None unless they changed significantly. Concept shift is not tested here, so a
    `kind` of NONE does not yet mean that there is no shift.
    """

    adaptation: DomainAdaptation
    drifts: tuple[Drift, ...]
    notices: tuple[Notice, ...]
    mix: tuple[MixChange, ...]
    today: tuple[Counts, Counts] | None
    base_rates: tuple[float, float] | None

    @property
    def shows_other_outcomes(self) -> bool:
        return self.base_rates is not None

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
        if self.shows_other_outcomes:
            return ShiftKind.OUTCOMES
        if self.mix or self.moved_columns:
            return ShiftKind.GROUP_MIX
        return ShiftKind.NONE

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


def compare_populations(adaptation: DomainAdaptation) -> Populations:
    """Test the columns, the mix of groups and the base rate. Only the discriminator is fitted."""
    cohort = adaptation.cohort
    drifts = _drifts(adaptation)
    on_features = [notice for _, notice in suspect_features(cohort)]
    old_counts, new_counts = _population_counts(adaptation)
    return Populations(
        adaptation=adaptation,
        drifts=drifts,
        notices=(
            *shift_cautions(adaptation),
            *on_features,
            *adaptation.split.notices,
            *cohort.notices,
        ),
        mix=tuple(mix_changes(new_counts, old_counts)),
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
    return column_drifts(cohort, columns, old, new, reweighted, ALPHA_OF_OTHER_TESTS)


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
