"""Reasons to doubt a comparison of two populations: poor overlap, few outcomes, or no groups."""

from collections.abc import Iterator

import numpy as np

from fairshift.cohort.cohort import Origin
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.notices import Notice, counted
from fairshift.people.labels import UNKNOWN
from fairshift.people.left_out import GIVES_AWAY, single_column_auc
from fairshift.questions.analysis.adaptation import (
    LEAST_OF_EACH_LABEL,
    MOST_COMPARED,
    DomainAdaptation,
)
from fairshift.reading.columns import Kind
from fairshift.text import Column, Text, listed

# With an effective sample size under this share of the old rows, a few rows carry the whole fit.
_LEAST_EFFECTIVE_SHARE = 0.05


def shift_cautions(adaptation: DomainAdaptation) -> Iterator[Notice]:
    """Yield every notice about the two populations, those on their overlap first."""
    yield from _leak_cautions(adaptation)
    yield from _overlap_cautions(adaptation)
    if max(len(adaptation.old), len(adaptation.new)) > MOST_COMPARED:
        message = Text(
            "The models that compare the methods, and that tell old rows from new, are trained on "
            "a random {most} rows of each population at most. Every old row still gets a weight, "
            "every held-out row is scored, and a frontier is trained on all the rest.",
            most=MOST_COMPARED,
        )
        yield Notice("rows_sampled", message)
    yield from _label_cautions(adaptation)
    if not adaptation.new_has_groups:
        yield Notice(
            "no_new_groups",
            "The new rows lack a protected attribute, or hold only one of its groups. The fairness "
            "constraint is built on the reweighted old rows, and cannot be checked on the new.",
            warning=True,
        )


def _label_cautions(adaptation: DomainAdaptation) -> Iterator[Notice]:
    """Yield a notice if the new rows have too few outcomes to train on, or to score on."""
    held_out_labels = adaptation.cohort.people.labels[adaptation.split.scored]
    held_out_outcomes = int(np.sum(held_out_labels != UNKNOWN))
    if not adaptation.new_labels:
        yield Notice(
            "few_new_labels",
            "The new rows have no outcomes, so accuracy on them cannot be measured. An estimate "
            "assumes that similar people have the same outcomes in both populations.",
        )
    elif not adaptation.has_labels:
        message = Text(
            "The new rows have {outcomes}. Training on them takes {least} of each value besides "
            "those held out, so the methods that need new outcomes are left out. Accuracy on so "
            "few means little.",
            outcomes=counted(adaptation.new_labels, "outcome"),
            least=LEAST_OF_EACH_LABEL,
        )
        yield Notice("few_new_labels", message, warning=True)
    elif held_out_outcomes < LEAST_GROUP:
        message = Text(
            "Only {outcomes} of the held-out new rows have outcomes: too few to rank the methods.",
            outcomes=held_out_outcomes,
        )
        yield Notice("few_new_labels", message, warning=True)


def _leak_cautions(adaptation: DomainAdaptation) -> Iterator[Notice]:
    """Yield a warning if some column alone gives away which population a row is from."""
    cohort = adaptation.cohort
    rows = adaptation.split.final
    is_new = cohort.origin[rows] == Origin.NEW
    leaking = []
    for column, kind in cohort.features.items():
        values = cohort.frame[column]
        # A number with fractions is a measurement, so a shift in it is a true one.
        if kind is Kind.NUMBER and (values % 1 > 0).any():
            continue
        auc = single_column_auc(values.iloc[rows], kind, is_new)
        if auc >= GIVES_AWAY:
            leaking.append(column)
    if leaking:
        message = Text(
            "Old and new rows can be told apart by {columns} alone, as by an identifier or a "
            "date. That hides any true shift and spoils the weights. Ignore such columns.",
            columns=listed(Column, leaking),
        )
        yield Notice("domain_leak", message, warning=True)


def _overlap_cautions(adaptation: DomainAdaptation) -> Iterator[Notice]:
    """Yield a warning if the old rows cannot be reweighted to stand in for the new."""
    reweighting = adaptation.reweighting
    if not reweighting.overlaps:
        # The mean density ratio, `mass`, falls short of 1 by the share that no old row covers.
        uncovered = max(reweighting.unmatched, 1 - reweighting.mass)
        message = Text(
            "The populations overlap too little: about {uncovered:.0%} of the new rows resemble "
            "no old row, and no weighting can help those. Do not trust the weights.",
            uncovered=uncovered,
        )
        yield Notice("no_overlap", message, warning=True)
    elif reweighting.effective_sample_size < _LEAST_EFFECTIVE_SHARE * len(adaptation.old):
        message = Text(
            "Few old rows resemble the new: reweighted, their effective sample size is only "
            "{size:,.0f}. Expect the reweighted model to be unstable.",
            size=reweighting.effective_sample_size,
        )
        yield Notice("weights_collapsed", message, warning=True)
