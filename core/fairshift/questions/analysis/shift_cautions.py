"""Reasons to doubt a comparison of two populations."""

from collections.abc import Iterator

import numpy as np

from fairshift.cohort.cohort import Origin
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.notices import Notice, counted, listed
from fairshift.people.labels import UNKNOWN
from fairshift.people.left_out import GIVES_AWAY, tells
from fairshift.questions.analysis.adaptation import (
    LEAST_OF_EACH_LABEL,
    MOST_COMPARED,
    DomainAdaptation,
)
from fairshift.reading.columns import Kind

_COLLAPSED = 0.05


def shift_cautions(adaptation: DomainAdaptation) -> Iterator[Notice]:
    yield from _overlap_cautions(adaptation)
    if max(len(adaptation.old), len(adaptation.new)) > MOST_COMPARED:
        yield Notice(
            "rows_sampled",
            f"To compare the methods, and to tell old rows from new, each model learns from a "
            f"random {MOST_COMPARED:,} rows of each population at most. Every old row gets a "
            "weight, every held-out row is scored, and a frontier learns from all the rest.",
        )
    labels = adaptation.cohort.people.labels
    scored = int(np.sum(labels[adaptation.split.scored] != UNKNOWN))
    given = adaptation.new_labels
    if not given:
        yield Notice(
            "few_new_labels",
            "The new rows have no outcomes, so their accuracy cannot be measured. An estimate "
            "assumes that like people have the same outcomes in both populations.",
        )
    elif not adaptation.has_labels:
        yield Notice(
            "few_new_labels",
            f"The new rows have {counted(given, 'outcome')}. Learning from them takes "
            f"{LEAST_OF_EACH_LABEL} of each value besides those held out, so the methods that "
            "need new outcomes are left out, and accuracy on so few means little.",
            warning=True,
        )
    elif scored < LEAST_GROUP:
        yield Notice(
            "few_new_labels",
            f"Only {scored} of the scored new rows have outcomes: too few to rank the methods.",
            warning=True,
        )
    if not adaptation.new_has_groups:
        yield Notice(
            "no_new_groups",
            "The new rows lack a protected attribute, or hold only one of its groups. The "
            "constraint is built on the reweighted old rows, and cannot be checked on the new.",
            warning=True,
        )


def _overlap_cautions(adaptation: DomainAdaptation) -> Iterator[Notice]:
    cohort, found = adaptation.cohort, adaptation.reweighting
    rows = adaptation.split.final
    is_new = cohort.origin[rows] == Origin.NEW
    telling = [
        column
        for column, kind in cohort.features.items()
        if not (kind is Kind.NUMBER and (cohort.frame[column] % 1 > 0).any())  # a measurement
        and tells(cohort.frame[column].iloc[rows], kind, is_new) >= GIVES_AWAY
    ]
    if telling:
        yield Notice(
            "domain_leak",
            f"{listed(telling)} alone can tell old rows from new, as an identifier or a date "
            "does. That hides any real shift and spoils the weights. Ignore such columns.",
            warning=True,
        )
    if not found.overlaps:
        yield Notice(
            "no_overlap",
            f"The populations overlap too little: about {max(found.unmatched, 1 - found.mass):.0%} "
            "of the new rows have no old counterpart, and no weighting can help those. Do not "
            "trust the weights.",
            warning=True,
        )
    elif found.effective_sample_size < _COLLAPSED * len(adaptation.old):
        yield Notice(
            "weights_collapsed",
            f"Few old rows resemble the new: weighted, they count as only "
            f"{found.effective_sample_size:,.0f}. Expect the reweighted model to be unsteady.",
            warning=True,
        )
