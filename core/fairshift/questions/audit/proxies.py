"""Which columns stand in for a protected one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from fairshift.arrays import Ints, Mask
from fairshift.cohort.cohort import Cohort
from fairshift.fairness.estimator import FairLinearClassifier
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.notices import listed, quoted
from fairshift.people.encoding import Encoder
from fairshift.people.groups import Attribute
from fairshift.people.left_out import tells
from fairshift.reading.columns import Kind
from fairshift.render.blocks import Block, Say, Sheet, under
from fairshift.render.charts import ranking_chart
from fairshift.render.scene import Chart

_MOST_GROUPS = 4
_MEASURE = "Held-out AUC, alone"
MOST_PROXY_ROWS = 50_000
_REVEALING = ((0.85, "all but give away"), (0.6, "partly reveal"), (0, "say little about"))


@dataclass(frozen=True)
class Proxies:
    """Held-out AUCs for telling a group from the rest, averaged over the largest groups by size."""

    attribute: str
    together: float
    by_column: Mapping[str, float]


def _find_proxies(
    frame: pd.DataFrame, kinds: Mapping[str, Kind], attribute: Attribute
) -> Proxies | None:
    """The rows should come in random order: the first half fits, and the second is scored."""
    known = attribute.known[attribute.codes]
    frame, codes = frame[known], attribute.codes[known]
    fit = np.arange(len(codes)) < len(codes) / 2
    sizes, fitted = (
        np.bincount(each, minlength=len(attribute.groups)) for each in (codes, codes[fit])
    )
    large = [g for g in np.argsort(-sizes) if sizes[g] >= LEAST_GROUP and 0 < fitted[g] < sizes[g]]
    if len(large) < 2:
        return None
    groups = large[: 1 if np.count_nonzero(sizes) == 2 else _MOST_GROUPS]
    X = Encoder.fit(frame[fit], kinds).transform(frame)

    def together(member: Mask) -> float:
        if not X.shape[1]:
            return 0.5
        model = FairLinearClassifier().fit(X[fit], member[fit])
        return float(roc_auc_score(member[~fit], model.decision_function(X[~fit])))

    def mean(aucs: list[float]) -> float:
        return float(np.average(aucs, weights=sizes[groups]))

    alone = {
        column: mean([tells(frame[column], kind, codes == group) for group in groups])
        for column, kind in kinds.items()
        if kind is not Kind.TEXT
    }
    ranked = dict(sorted(alone.items(), key=lambda item: -item[1]))
    return Proxies(attribute.name, mean([together(codes == group) for group in groups]), ranked)


def rank_proxies(cohort: Cohort, rows: Ints) -> list[Proxies]:
    """`rows` come in random order, and at most `MOST_PROXY_ROWS` are used."""
    rows = rows[:MOST_PROXY_ROWS]
    frame, attributes = cohort.feature_frame(rows), cohort.people.take(rows).attributes
    found = (
        _find_proxies(frame, cohort.features, each)
        for each in attributes[: len(cohort.roles.protected)]
        if not each.is_estimated
    )
    return [each for each in found if each is not None]


def proxies_sentence(found: Proxies) -> str:
    strong = [column for column, auc in found.by_column.items() if auc >= 0.6][:3]
    names = f"Most comes from {listed(strong)}." if strong else "No one column reveals much."
    strength = next(words for least, words in _REVEALING if found.together >= least)
    return (
        f"The other columns {strength} {quoted(found.attribute)}. Shown two people from different "
        f"groups, a model that reads only those columns says who is who {100 * found.together:.0f} "
        f"times in 100, where guessing gets 50. {names}"
    )


def proxies_chart(found: Proxies) -> Chart:
    return ranking_chart(f"Proxies for {found.attribute}", found.by_column, _MEASURE, 0.5)


def proxy_record(found: Sequence[Proxies]) -> list[Block]:
    """For a report."""
    rows = [
        {"Attribute": each.attribute, "Column": column, _MEASURE: f"{auc:.2f}"}
        for each in found
        for column, auc in list(each.by_column.items())[:5]
    ]
    said = [Say(proxies_sentence(each)) for each in found]
    return under("Proxies", *said, *([Sheet(pd.DataFrame(rows))] if rows else []))
