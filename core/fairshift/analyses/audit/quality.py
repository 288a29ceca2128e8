"""Is it any good, at this threshold and at every other?"""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from fairshift.analyses.audit.analysis import Audit
from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.operating import Costs, Holds
from fairshift.tables.labels import POSITIVE, UNKNOWN


@dataclass(frozen=True, eq=False)
class Sweep:
    """`counts` is indexed by `values`: thresholds or, where one is held, favourable rates.

    `expected` is the rate against which a model of ours counts as collapsed.
    """

    holds: Holds
    values: Floats
    expected: Floats | float
    counts: Counts
    auc: float
    average_precision: float

    def index_of(self, value: float) -> int:
        return int(np.searchsorted(self.values, value))


@dataclass(frozen=True)
class Cheapest:
    threshold: float
    cost: float
    cost_now: float


def sweep(audit: Audit) -> Sweep:
    subject, cutoff, people = audit.subject, audit.cutoff, audit.subject.people
    values = cutoff.steps()
    expected: Floats | float = np.nan
    if subject.model:
        across = subject.model[0].along_cutoff(subject.model[1])
        counts, expected = across.counts, across.expected
    elif cutoff.holds is Holds.THRESHOLD:
        values = np.union1d(subject.steps if subject.has_scores else [], cutoff.value)
        counts = subject.own.count_at(values)
    else:
        counts = subject.own.count_at(subject.own.thresholds(cutoff, values))
    labelled = people.labels != UNKNOWN
    truth, scores = people.labels[labelled] == POSITIVE, subject.scores[labelled]
    masses = people.sampling.masses_of(len(people))[labelled]
    defined = subject.has_scores and 0 < truth.sum() < len(truth)
    return Sweep(
        cutoff.holds,
        values,
        expected,
        counts,
        float(roc_auc_score(truth, scores, sample_weight=masses)) if defined else np.nan,
        float(average_precision_score(truth, scores, sample_weight=masses)) if defined else np.nan,
    )


def cheapest(audit: Audit, costs: Costs) -> Cheapest:
    own = audit.subject.own
    best = own.cheapest(costs)
    least, now = costs.total(own.count_at(np.array([best, audit.threshold])).everyone)
    return Cheapest(best, float(least), float(now))
