"""Proxies: how well the other columns predict a protected attribute.

The measure is the held-out AUC for telling one group from the rest: of each column alone, and of a
logistic regression on all of them together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from fairshift.arrays import Ints, Mask, Matrix
from fairshift.cohort.cohort import Cohort
from fairshift.fairness.estimator import FairLinearClassifier
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.people.encoding import Encoder
from fairshift.people.groups import Attribute
from fairshift.people.left_out import single_column_auc
from fairshift.reading.columns import Kind
from fairshift.render.blocks import Block, Cells, Say, Sheet, under
from fairshift.render.charts import ranking_chart
from fairshift.render.scene import Chart
from fairshift.text import Column, Text, listed, sentences

# These two bound the time taken, since each group costs a fit on half of the rows.
_MOST_GROUPS = 4
MOST_PROXY_ROWS = 50_000
_GUESSING_AUC = 0.5
# These two only choose the wording.
_NOTABLE_AUC = 0.6
_STRONG_AUC = 0.85
_MOST_IN_A_SENTENCE = 3
_MOST_IN_A_REPORT = 5  # columns for each attribute
_MEASURE = "Held-out AUC of the column alone"


@dataclass(frozen=True)
class Proxies:
    """Held-out AUCs for telling a group from the rest, averaged over the largest groups by size.

    `together` is for all columns at once, and `by_column` for each alone, the highest first.
    """

    attribute: str
    together: float
    by_column: Mapping[str, float]


def rank_proxies(cohort: Cohort, rows: Ints) -> list[Proxies]:
    """Return the proxies for each recorded protected attribute that has two large groups.

    `rows` must come in random order. At most `MOST_PROXY_ROWS` of them are used.
    """
    rows = rows[:MOST_PROXY_ROWS]
    frame = cohort.feature_frame(rows)
    protected = cohort.people.take(rows).attributes[: len(cohort.roles.protected)]
    recorded = [attribute for attribute in protected if not attribute.is_estimated]
    by_attribute = (_find_proxies(frame, cohort.features, attribute) for attribute in recorded)
    return [proxies for proxies in by_attribute if proxies is not None]


def _find_proxies(
    frame: pd.DataFrame, kinds: Mapping[str, Kind], attribute: Attribute
) -> Proxies | None:
    """Return one attribute's proxies, or None if it has under two groups large enough to test.

    The rows must come in random order: the first half trains, and the second is held out.
    """
    has_group = attribute.known[attribute.codes]
    frame = frame[has_group]
    codes = attribute.codes[has_group]
    is_training = np.arange(len(codes)) < len(codes) / 2
    sizes = np.bincount(codes, minlength=len(attribute.groups))
    training_sizes = np.bincount(codes[is_training], minlength=len(attribute.groups))
    is_in_both_halves = (training_sizes > 0) & (training_sizes < sizes)
    is_testable = (sizes >= LEAST_GROUP) & is_in_both_halves
    largest_first = [group for group in np.argsort(-sizes) if is_testable[group]]
    if len(largest_first) < 2:
        return None
    # Of two groups, telling one from the rest is also telling the other.
    is_binary = np.count_nonzero(sizes) == 2
    groups = largest_first[:1] if is_binary else largest_first[:_MOST_GROUPS]

    def weighted_mean(aucs: list[float]) -> float:
        return float(np.average(aucs, weights=sizes[groups]))

    alone = {}
    for column, kind in kinds.items():
        if kind is not Kind.TEXT:
            aucs = [single_column_auc(frame[column], kind, codes == group) for group in groups]
            alone[column] = weighted_mean(aucs)
    X = Encoder.fit(frame[is_training], kinds).transform(frame)
    together = weighted_mean([_held_out_auc(X, codes == group, is_training) for group in groups])
    highest_first = dict(sorted(alone.items(), key=lambda item: -item[1]))
    return Proxies(attribute.name, together, highest_first)


def _held_out_auc(X: Matrix, is_member: Mask, is_training: Mask) -> float:
    """Return the AUC with which a logistic regression on `X` tells the members from the rest."""
    if not X.shape[1]:
        return _GUESSING_AUC
    model = FairLinearClassifier().fit(X[is_training], is_member[is_training])
    scores = model.decision_function(X[~is_training])
    return float(roc_auc_score(is_member[~is_training], scores))


def proxies_sentence(proxies: Proxies) -> Text:
    """Return how much the other columns reveal of the attribute, and which reveal most."""
    if proxies.together >= _STRONG_AUC:
        template = "The other columns almost fully reveal {attribute}."
    elif proxies.together >= _NOTABLE_AUC:
        template = "The other columns partly reveal {attribute}."
    else:
        template = "The other columns reveal little about {attribute}."
    strength = Text(template, attribute=Column(proxies.attribute))
    evidence = Text(
        "Together they predict it with an AUC of {auc:.2f} (0.5 is guessing, and 1 is perfect).",
        auc=proxies.together,
    )
    notable = [column for column, auc in proxies.by_column.items() if auc >= _NOTABLE_AUC]
    if not notable:
        return sentences(strength, evidence, "No one column reveals much.")
    strongest = listed(Column, notable[:_MOST_IN_A_SENTENCE])
    return sentences(strength, evidence, Text("Most comes from {columns}.", columns=strongest))


def proxies_chart(proxies: Proxies) -> Chart:
    title = Text("Proxies for {attribute}", attribute=Column(proxies.attribute))
    by_column = {Column(name): auc for name, auc in proxies.by_column.items()}
    return ranking_chart(title, by_column, _MEASURE, _GUESSING_AUC)


def proxy_record(by_attribute: Sequence[Proxies]) -> list[Block]:
    """Return the section on proxies that a review keeps for its report."""
    blocks: list[Block] = [Say(proxies_sentence(proxies)) for proxies in by_attribute]
    rows: list[Cells] = []
    for proxies in by_attribute:
        attribute = Column(proxies.attribute)
        for column, auc in list(proxies.by_column.items())[:_MOST_IN_A_REPORT]:
            rows.append({"Attribute": attribute, "Column": Column(column), _MEASURE: f"{auc:.2f}"})
    if rows:
        blocks.append(Sheet(rows))
    return under("Proxies", *blocks)
