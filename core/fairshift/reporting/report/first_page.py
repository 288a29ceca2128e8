"""A report's first page, which is enough for someone who reads no further."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairshift.analyses.extremes import extremes
from fairshift.analyses.review.board import Panel, Review
from fairshift.analyses.review.pins import PinRecord
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.reporting.text import formats
from fairshift.reporting.text import review as words
from fairshift.reporting.text.comparison import against_target, how_sure
from fairshift.reporting.text.overview import governing

_AUDITED_GROUPS = 12


@dataclass(frozen=True)
class FirstPage:
    """A comparison has a `board`. An audit of one column has its `groups` instead."""

    finding: str
    decision: list[tuple[str, str]]
    trade: str
    how_sure: str
    board: words.Board | None
    groups: list[list[str]]
    cautions: tuple[str, ...]
    scope: str


def is_audit(review: Review) -> bool:
    """Whether it has one column of the user's, and nothing to choose between."""
    return len(review.pins) == 1 and review.lead.point is None and review.lead.repeats_baseline


def first_page(review: Review) -> FirstPage:
    lead, counts, is_alone = review.lead, review.lead.counts(), is_audit(review)
    sure = [how_sure(counts, lead.decided, lead.outcome), against_target(counts, review.target)]
    truth = "take the recorded outcomes as the truth, and " * counts.everyone.has_labels
    return FirstPage(
        " ".join([words.headline(review), *lead.notes * is_alone]),
        list(_decision(review)),
        f"{words.trade(lead)} {words.who_is_found(Panel((lead,)))}"
        if lead.baseline and not is_alone
        else "",
        " ".join(
            [
                *sure,
                *lead.notes * (not is_alone),
                governing(replace(lead.settings.roles, today=None, audited=None)),
            ]
        ),
        None if is_alone else words.board(Panel((lead,)), _furthest_apart(lead)),
        _groups(counts) if is_alone and counts.breakdowns else [],
        lead.cautions[:2],
        "An impact ratio of 0.8 means that a group is favoured 80% as often as the reference "
        f"group. These figures are for {counts.everyone.n:,} people. They {truth}cover only the "
        f"recorded "
        "groups. The closing pages say what else they cannot show.",
    )


def _furthest_apart(record: PinRecord) -> set[tuple[str, str | None]]:
    """The worst-off group before and after, and the group that it is compared with."""
    now, before = (extremes(record.counts(of_baseline=each)) or () for each in (False, True))
    return {(each.attribute, each.group) for each in (*now, *before[:1])}


def _decision(review: Review) -> Iterator[tuple[str, str]]:
    decision = review.decision
    if decision.chosen:
        yield "Chosen", decision.chosen
    elif len(review.pins) > 1:
        yield "Chosen", f"None yet, of {len(review.pins)} settings. This page shows the latest."
    rows = {
        "Reason": decision.reason,
        "Intended use": decision.intended_use,
        "Decided by": decision.decided_by,
        "Decided on": str(decision.decided_on or "") * bool(decision.chosen),
    }
    yield from ((name, text) for name, text in rows.items() if text)


def _groups(counts: Counts) -> list[list[str]]:
    rows = []
    for part in counts.breakdowns:
        rates, ratios = part.favoured, part.estimate(Metric.IMPACT_RATIO).value
        for at in np.sort(np.argsort(-part.tally.n, kind="stable")[:_AUDITED_GROUPS]):
            ratio = formats.decimal(ratios[at], 2) + " (not judged)" * (not rates.in_headline[at])
            rows.append(
                [
                    formats.group_name(part.attribute, part.groups[at]),
                    f"{part.tally.n[at]:,}",
                    formats.percent(rates.rate.value[at]),
                    "the reference" if rates.is_reference[at] else ratio,
                ]
            )
    return [["Group", "People", "Favoured", "Impact ratio"], *rows]
