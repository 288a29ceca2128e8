"""Any column as a few named bins, with every row in one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairshift.arrays import Ints
from fairshift.tables.columns import Kind
from fairshift.tables.groups import banded, quantile_edges
from fairshift.tables.table import as_categories, as_numbers

MISSING, OTHER = "(missing)", "(all others)"


def binned(
    values: pd.Series,
    kind: Kind,
    most: int,
    counts: Ints | None = None,
    edges: Sequence[float] = (),
) -> pd.Categorical:
    """Numbers and dates in `most` equal parts; else the commonest values, and the rest as one."""
    if not edges and kind in (Kind.NUMBER, Kind.DATE):
        edges = quantile_edges(as_numbers(values), most, counts)
    bins = banded(as_numbers(values), edges) if edges else as_categories(values)
    names = list(bins.categories)
    if edges and kind is Kind.DATE:
        days = np.floor(edges).astype(int).astype("datetime64[D]")
        names = [f"before {days[0]}", *(f"from {day}" for day in days)]
    sizes = np.bincount(bins.codes + 1, counts, minlength=len(names) + 1)[1:]
    kept = np.sort(np.argsort(-sizes, kind="stable")[: most if kind is Kind.CATEGORY else None])
    labels = np.array([OTHER] * len(names) + [MISSING], dtype=object)
    labels[kept] = [names[at] for at in kept]
    order = list(dict.fromkeys([*labels[kept], OTHER, MISSING]))
    codes = pd.Index(order).get_indexer(labels)[bins.codes]
    return pd.Categorical.from_codes(codes, order).remove_unused_categories()
