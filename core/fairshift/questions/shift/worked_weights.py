"""Importance reweighting, worked through for the lightest, the median and the heaviest old row.

The steps are those of `fairshift.shift.weights.reweigh`, from the odds that it kept.
"""

import math

import numpy as np

from fairshift.questions.analysis.adaptation import DomainAdaptation
from fairshift.render.blocks import Aside, Block, Cells, Heading, Sheet
from fairshift.text import Text

_DIGITS = 3  # significant ones; enough to follow each step with a calculator


def worked_weights(adaptation: DomainAdaptation) -> list[Block]:
    """Return a table with a column for each step from p(old | x) to the weight, and its key."""
    reweighting = adaptation.reweighting
    odds = reweighting.odds
    assert odds is not None
    weights = reweighting.weights
    n_old = len(adaptation.old)
    n_new = len(adaptation.new)
    density_ratios = odds * n_old / n_new
    capped = np.minimum(density_ratios, reweighting.cap)
    mean_capped = capped.sum() / weights.sum()  # what `reweigh` divided by

    order = np.argsort(odds, kind="stable")
    picks = {"Lightest": order[0], "Median": order[n_old // 2], "Heaviest": order[-1]}
    row_numbers = adaptation.cohort.frame.index[adaptation.old]
    rows: list[Cells] = []
    for name, pick in picks.items():
        rows.append(
            {
                "Old row": Text("{name}: row {row}", name=name, row=int(row_numbers[pick])),
                "p(old | x)": _probability(1 / (1 + odds[pick])),
                "Odds, 1/p − 1": _significant(odds[pick]),
                Text("× {old} / {new}", old=n_old, new=n_new): _significant(density_ratios[pick]),
                Text("Capped at {cap}", cap=_significant(reweighting.cap)): _significant(
                    capped[pick]
                ),
                Text("÷ {mean}: the weight used", mean=_significant(mean_capped)): _significant(
                    weights[pick]
                ),
            }
        )

    key = Text(
        "p(old | x) is the probability that such a row is old, from a classifier that never saw "
        "the row, after calibration (Platt scaling). The odds are multiplied by old rows over new "
        "rows, to undo the populations' sizes. They are capped at √{old} times their mean, so that "
        "no row dominates, and then divided by their mean, so that the weights average 1.",
        old=n_old,
    )
    survey = ""
    if adaptation.cohort.people.sampling.weights is not None:
        survey = "That last mean uses your own row weights, which training also multiplies by."
    return [Heading("How an old row gets its weight"), Sheet(rows), Aside(key, survey)]


def _significant(number: float) -> str:
    """Return it to a few significant digits, with no exponent."""
    return np.format_float_positional(number, _DIGITS, unique=False, fractional=False, trim="-")


def _probability(p: float) -> str:
    """Return it with enough places to give 1/p − 1, however near it is to 0 or 1."""
    leading_zeros = -math.floor(math.log10(min(p, 1 - p))) - 1
    return f"{p:.{leading_zeros + _DIGITS}f}"
