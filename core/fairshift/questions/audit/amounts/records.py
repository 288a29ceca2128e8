"""The JSON of an audit of an amount. It has no figure on the amounts of under five people."""

from dataclasses import asdict
from typing import Any

import numpy as np

from fairshift.metrics.rates import Estimate
from fairshift.questions.audit.amounts.analysis import GroupAmounts
from fairshift.questions.audit.amounts.audited import AmountAudit, is_tiny
from fairshift.questions.audit.amounts.categories import CategoryGaps
from fairshift.questions.audit.amounts.directive import PayFigures, category_counts
from fairshift.questions.audit.amounts.gaps import Gap
from fairshift.questions.audit.amounts.raises import Raises
from fairshift.questions.shared.result import Record

_WHO = ("attribute", "group", "n", "is_reference")
_WITHHELD = Estimate(np.array(np.nan), np.array(np.nan), np.array(np.nan))


def raises_record(raises: Raises, lead: Gap | None) -> Record:
    parts = raises.after.parts
    is_raised = raises.money != 0
    reaches_tiny_group = any(is_tiny(part)[part.attribute.codes[is_raised]].any() for part in parts)
    return {
        "cost": None if raises.is_private and reaches_tiny_group else raises.cost,
        "people": raises.people,
        "gap_left": asdict(raises.gap_left(lead) if lead else _WITHHELD),
        "verdict": raises.after.verdict.verdict,
    }


def category_records(gaps: CategoryGaps) -> list[Record]:
    """Return one column's entries, each with its gaps as shares of the reference's amount."""
    groups = gaps.part.attribute.groups
    nan_if_private = np.where(gaps.is_public, 0, np.nan)
    alike = gaps.contrast.gap()
    alike_gaps = (np.array([alike.value, alike.low, alike.high]) + nan_if_private).T.tolist()
    mean_gaps = (gaps.mean_gap().value + nan_if_private).tolist()
    people = gaps.people.T.tolist()
    return [
        {
            "attribute": gaps.part.attribute.name,
            "group": str(groups[gaps.own[entry]]),
            "against": str(groups[gaps.other[entry]]),
            "category": (gaps.column, gaps.name(entry)),
            "people": people[entry],
            "gap": dict(zip(("value", "low", "high"), alike_gaps[entry], strict=True)),
            "mean_gap": mean_gaps[entry],
        }
        for entry in range(len(gaps))
    ]


def article_9_record(figures: PayFigures) -> Record:
    part = figures.part
    names = part.attribute.groups
    is_private = is_tiny(part) | is_tiny(part)[figures.base]
    groups = []
    for group in figures.groups:
        record: Record = {key: float(values[group]) for key, values in figures.by_group.items()}
        record["quartiles"] = part.spread.quarters[group].tolist()
        groups.append(
            {"group": names[group]} | (dict.fromkeys(record) if is_private[group] else record)
        )
    categories = []
    for row in figures.by_category:
        record = row._asdict() | {"group": names[row.group]}
        if not record.pop("is_public"):
            record |= dict.fromkeys(("mean_gap", "basic_gap", "variable_gap"))
        categories.append(record)
    counts = category_counts([part])
    return {
        "attribute": part.attribute.name,
        "against": names[figures.base],
        "groups": groups,
        "categories": categories,
        "at_5_percent": [{"column": c.column, "over": c.over, "total": c.total} for c in counts],
    }


def group_records(audit: AmountAudit) -> list[Record]:
    """Return the JSON of every group that has members."""
    public_parts = {part.attribute.name: part for part in audit.for_programs}
    records = []
    for part in audit.parts:
        public = public_parts.get(part.attribute.name)
        for group in np.flatnonzero(part.means.people).tolist():
            if public and public.means.people[group]:
                records.append(_group_record(public, group))
                continue
            record = _group_record(part, group)
            records.append(
                {key: record[key] if key in _WHO else None for key in record} | {"intervals": {}}
            )
    return records


def _group_record(part: GroupAmounts, group: int) -> Record:
    reference = part.reference
    tiny = is_tiny(part)
    record: Record = {
        "attribute": part.attribute.name,
        "group": part.attribute.groups[group],
        "n": int(part.means.people[group]),
        "is_reference": group == reference,
    }
    # A gap to a tiny reference would give its amount away too.
    is_private = tiny[group] or tiny[reference]
    estimates: dict[str, Estimate | None] = {**_amounts(part, group), **_gaps(part, group)}
    if is_private:
        estimates |= dict.fromkeys(estimates if tiny[group] else _gaps(part, group))
    intervals = {}
    for key, estimate in estimates.items():
        if estimate is None:
            record[key] = None
        else:
            record[key] = float(estimate.value) + 0.0  # which turns −0.0 into 0.0
            intervals[key] = float(estimate.low), float(estimate.high)
    record["quartiles"] = None if tiny[group] else part.spread.quarters[group].tolist()
    record["intervals"] = intervals
    is_compared = bool(part.alike.terms) and group != reference
    share = part.share_with_counterpart(group, reference) if is_compared else None
    record["share_with_counterpart"] = share
    is_split = is_compared and part.is_main[group] and not is_private
    record["parts"] = split_of_gap(part, group, reference) if is_split else None
    record["without"] = part.gap_without_each(group, reference) if is_split else None
    return record


def _amounts(part: GroupAmounts, group: int) -> dict[str, Estimate]:
    amounts = {"mean": part.means.estimate()[group], "median": part.spread.median[group]}
    if part.among_paid:
        amounts["share_with_any"] = part.share_with_any(part.subject.own.raw)[group]
    return amounts


def _gaps(part: GroupAmounts, group: int) -> dict[str, Estimate | None]:
    """Return a group's gaps to the reference, under the JSON's keys."""
    reference = part.reference
    pair = np.array(group), np.array(reference)
    gaps: dict[str, Estimate | None] = {
        "mean_gap": part.mean_gap(group, reference),
        "median_gap": part.spread.median_gap(*pair),
        **dict.fromkeys(("like_for_like_gap", "additive_gap", "cell_gap")),
    }
    if part.alike.terms:
        gaps["like_for_like_gap"] = part.alike_gap(group, reference)
        gaps["additive_gap"] = part.contrast(part.additive_fit, group, reference).gap()
        gaps["cell_gap"] = part.contrast(part.cell_fit, group, reference).gap()
    if paid := part.among_paid:
        gaps["mean_gap_with_any"] = paid.means.gap(*pair)
        gaps["median_gap_with_any"] = paid.median_gap(*pair)
    if group != reference:
        return gaps
    # Its gap to itself is exact.
    return {key: gap and Estimate(gap.value, gap.value, gap.value) for key, gap in gaps.items()}


def split_of_gap(part: GroupAmounts, own: int, other: int) -> dict[str, Any]:
    """Return the parts that add up to two groups' mean gap, under the JSON's keys.

    `spread` is the remainder. A mean feels the highest amounts more than a logarithm does, and also
    counts the rows that the regression leaves out. Cells or curves, where they decide, account for
    more or less than their columns one by one.
    """
    by_column = part.explained_by_column(own, other)
    like_for_like = float(part.alike_gap(own, other).value)
    return {
        "columns": by_column,
        "spread": float(part.mean_gap(own, other).value) - like_for_like - sum(by_column.values()),
        "like_for_like": like_for_like,
    }
