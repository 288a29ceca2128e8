"""Is it any good, at this threshold and at every other?"""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from fairshift.analyses.audit.analysis import Audit
from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.thresholds import Costs
from fairshift.tables.labels import POSITIVE, UNKNOWN


@dataclass(frozen=True, eq=False)
class Sweep:
    """`counts` is indexed by threshold."""

    thresholds: Floats
    counts: Counts
    auc: float
    average_precision: float

    def index_of(self, threshold: float) -> int:
        return int(np.searchsorted(self.thresholds, threshold))


@dataclass(frozen=True)
class Cheapest:
    threshold: float
    cost: float
    cost_now: float


def sweep(audit: Audit) -> Sweep:
    subject = audit.subject
    thresholds = np.union1d(subject.steps if subject.has_scores else [], audit.threshold)
    labelled = subject.people.labels != UNKNOWN
    truth, scores = subject.people.labels[labelled] == POSITIVE, subject.scores[labelled]
    defined = subject.has_scores and 0 < truth.sum() < len(truth)
    return Sweep(
        thresholds,
        subject.people.count_table([subject.scores], thresholds)[0],
        float(roc_auc_score(truth, scores)) if defined else np.nan,
        float(average_precision_score(truth, scores)) if defined else np.nan,
    )


def cheapest(audit: Audit, costs: Costs) -> Cheapest:
    people, scores = audit.subject.people, audit.subject.scores
    best = costs.cheapest(people, scores)
    least, now = (costs.total(people, scores, np.array([t]))[0] for t in (best, audit.threshold))
    return Cheapest(best, float(least), float(now))
