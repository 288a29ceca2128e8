"""What do group figures miss?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.analyses.audit.analysis import Audit
from fairshift.analyses.audit.neighbours import MOST_SEARCHED, Neighbours, compare_neighbours
from fairshift.analyses.audit.slices import Slice, badly_served
from fairshift.arrays import Mask
from fairshift.tables.bins import binned
from fairshift.tables.columns import Kind
from fairshift.tables.encoding import Encoder
from fairshift.tables.labels import POSITIVE, UNKNOWN

_SLICE_BINS = {Kind.NUMBER: 4, Kind.DATE: 4, Kind.CATEGORY: 15}


@dataclass(frozen=True, eq=False)
class SimilarPeople:
    """`pairs` holds two rows for each of the closest pairs, and `favoured` their decisions."""

    found: Neighbours
    pairs: pd.DataFrame
    favoured: Mask


def similar_people(audit: Audit, seed: int) -> SimilarPeople | None:
    subject, cohort = audit.subject, audit.subject.cohort
    order = subject.shuffled(seed)[:MOST_SEARCHED]
    frame = cohort.feature_frame(subject.rows[order])
    # The draws from a row of counts are different people, unless the row names one.
    ids = subject.people.sampling.person_ids
    people = np.arange(len(order)) if ids is None else ids[order]
    if not cohort.features or len(np.unique(people)) < 2:
        return None
    X = Encoder.fit(frame, cohort.features).transform(frame)
    if not X.shape[1]:
        return None
    found = compare_neighbours(X, audit.decisions[order], people)
    shown = order[found.closest.ravel()]
    return SimilarPeople(found, cohort.frame.iloc[subject.rows[shown]], audit.favoured[shown])


def find_slices(audit: Audit, seed: int) -> list[Slice]:
    subject, cohort = audit.subject, audit.subject.cohort
    order = subject.shuffled(seed)
    order = order[subject.people.labels[order] != UNKNOWN]
    frame = cohort.feature_frame(subject.rows[order])
    columns = {
        c: binned(frame[c], kind, _SLICE_BINS[kind])
        for c, kind in cohort.features.items()
        if kind in _SLICE_BINS
    }
    wrong = audit.decisions[order] != (subject.people.labels[order] == POSITIVE)
    sampling = replace(subject.people.sampling.take(order), counts=None)
    return badly_served(columns, wrong, sampling, seed)
