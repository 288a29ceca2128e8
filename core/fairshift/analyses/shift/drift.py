"""How each column's distribution differs between the old rows and the new."""

from dataclasses import dataclass

import numpy as np

from fairshift.analyses.shift.adaptation import DomainAdaptation
from fairshift.arrays import Floats, Matrix
from fairshift.tables.bins import binned
from fairshift.tables.columns import Kind
from fairshift.tables.encoding import WordEncoding

_BINS = 8


@dataclass(frozen=True, eq=False)
class Drift:
    """The share of rows in each bin; for a text column, the share that hold each word."""

    column: str
    bins: tuple[str, ...]
    old: Floats
    new: Floats
    reweighted: Floats
    is_text: bool

    def distance(self, shares: Floats) -> float:
        """The share of rows that would have to move; for text, the widest gap in one word."""
        gaps = np.abs(shares - self.new)
        return float(gaps.max(initial=0) if self.is_text else gaps.sum() / 2)


def column_drifts(adaptation: DomainAdaptation) -> tuple[Drift, ...]:
    """The columns that moved most come first."""
    cohort, encoder, weights = (
        adaptation.cohort,
        adaptation.pooled.encoder,
        adaptation.reweighting.weights,
    )
    rows, old = np.append(adaptation.old, adaptation.new), len(adaptation.old)
    own, theirs = (cohort.sample(each).weights for each in (adaptation.old, adaptation.new))
    parts = ((slice(old), own), (slice(old, None), theirs), (slice(old), own * weights))
    drifts = []
    for encoding, span in zip(encoder.encodings, encoder.spans, strict=True):
        column = encoding.column
        if isinstance(encoding, WordEncoding):
            words: Matrix = adaptation.pooled.X[rows][:, span]
            shares = np.array([w @ words[part] / w.sum() for part, w in parts])
            kept = np.argsort(-np.abs(shares[0] - shares[1]), kind="stable")[:_BINS]
            names, shares = tuple(encoding.words[at] for at in kept), shares[:, kept]
        else:
            bins = binned(cohort.frame[column].iloc[rows], cohort.features[column], _BINS)
            names, codes = tuple(bins.categories), bins.codes
            shares = np.array([np.bincount(codes[at], w, len(names)) / w.sum() for at, w in parts])
        is_text = cohort.features[column] is Kind.TEXT
        drifts.append(Drift(column, names, shares[0], shares[1], shares[2], is_text))
    return tuple(sorted(drifts, key=lambda drift: -drift.distance(drift.old)))
