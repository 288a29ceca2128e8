"""A report's first page, which is enough for someone who reads no further."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairshift.analyses.review.board import Panel, Review
from fairshift.analyses.review.pins import PinRecord
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding, judge
from fairshift.reporting.report.discretion import pooling_note
from fairshift.reporting.text import formats
from fairshift.reporting.text import review as words
from fairshift.reporting.text.finding import marks, shortfall
from fairshift.reporting.text.overview import governing
from fairshift.tables.spelling import value_key

_AUDITED_GROUPS = 12
_CAUTIONS = 2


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
    finding = lead.finding(review.target)
    roles, chosen = lead.settings.roles, {each.rules.reference for each in counts.breakdowns}
    shown = {value_key(name) for name in chosen if name}  # a group under five is no reference here
    references = tuple(each for each in roles.references if value_key(each.group) in shown)
    truth = "take the recorded outcomes as the truth, and " * counts.everyone.has_labels
    has_more = len(lead.cautions) > _CAUTIONS
    return FirstPage(
        " ".join([words.headline(review), *lead.remarks * is_alone]),
        list(_decision(review)),
        f"{words.trade(lead)} {words.who_is_found(Panel((lead,)))}"
        if lead.baseline and not is_alone
        else "",
        " ".join(
            [
                shortfall(finding),
                pooling_note(lead),
                *lead.remarks * (not is_alone),
                governing(replace(roles, today=None, audited=None, references=references)),
            ]
        ),
        None if is_alone else words.board(Panel((lead,)), _named_groups(lead, finding)),
        _groups(counts, finding) if is_alone and counts.breakdowns else [],
        (*lead.cautions[:_CAUTIONS], *["More stand beside the figures."] * has_more),
        "An impact ratio of 0.8 means that a group is favoured 80% as often as the reference "
        f"group. These figures are for {counts.everyone.n:,} people. They {truth}cover only the "
        f"recorded "
        "groups. The closing pages say what else they cannot show.",
    )


def _named_groups(record: PinRecord, finding: Finding) -> set[tuple[str, str | None]]:
    """The leading pair, and the group that the baseline left behind."""
    now, before = finding.lead, judge(record.counts(of_baseline=True)).lead
    groups = {(each.attribute, each.group) for each in (now, before) if each}
    return {*groups, *([(now.attribute, now.against)] if now else [])}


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


def _groups(counts: Counts, finding: Finding) -> list[list[str]]:
    rows, marked = [], marks(finding)
    for part in counts.breakdowns:
        rates, ratios = part.favoured, part.estimate(Metric.IMPACT_RATIO).value
        notes = [marked.get((part.attribute, group), "") for group in part.groups]
        first = np.lexsort((-part.tally.n, np.array(notes) == ""))
        for at in np.sort(first[:_AUDITED_GROUPS]):
            ratio = formats.decimal(ratios[at], 2) + " (not judged)" * (not rates.in_headline[at])
            rows.append(
                [
                    formats.group_name(part.attribute, part.groups[at]),
                    f"{part.tally.n[at]:,}",
                    formats.percent(rates.rate.value[at]),
                    "the reference" if rates.is_reference[at] else ratio,
                    notes[at],
                ]
            )
    return [["Group", "People", "Favoured", "Impact ratio", "Finding" * bool(marked)], *rows]
