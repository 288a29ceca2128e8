"""The result of an audit of an amount."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from itertools import pairwise
from typing import cast

import numpy as np
import pandas as pd

from fairshift.arrays import Mask
from fairshift.caching import cached_property
from fairshift.cohort.cohort import public_names
from fairshift.metrics.finding import Finding
from fairshift.metrics.rates import Estimate
from fairshift.notices import InputError, Notice, listed, quoted, without_cells
from fairshift.people.labels import Outcome
from fairshift.people.roles import Roles
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.audit.amounts import shown
from fairshift.questions.audit.amounts.analysis import (
    GroupAmounts,
    at_their_worst,
    check_comparable,
    compare_amounts,
    is_short_scale,
    read_amount,
)
from fairshift.questions.audit.amounts.finding import (
    USUAL_LINE,
    Gap,
    check_line,
    gaps_of,
    judge_amounts,
)
from fairshift.questions.audit.amounts.raises import Raises, raises_for
from fairshift.questions.options.audit import AuditDetails
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.questions.shared.roles_words import governing
from fairshift.reading.ambiguity import refuse_ambiguous
from fairshift.render.blocks import (
    Advice,
    Aside,
    Block,
    Bullets,
    Caution,
    Charts,
    Command,
    Download,
    Folded,
    Heading,
    Lead,
    Say,
    Sheet,
    under,
)
from fairshift.render.finding import next_step
from fairshift.render.html import Report
from fairshift.render.scene import Chart
from fairshift.text import Audience, as_plain

_OF_DECISIONS = {"too_few_rows", "small_groups", "few_labels", "uneven_labels"}
_WITHHELD = f"Some of that rests on a group of under {LEAST_PEOPLE}, whose figures are withheld."
_LEFT_OUT = (
    f"Here, a group is left out of every figure if under {LEAST_PEOPLE} of it get any amount. The "
    "verdict counts them."
)
_CANNOT_SHOW = (
    "Like for like is only as fair as its columns. They can carry past bias, or leave out a real "
    "difference in the work.",
    "Amounts are taken as they stand. Part-time pay must be scaled to full time first.",
    "Only the groups shown were checked, and no figure is a legal verdict.",
)


class AmountResult(Result):
    """How an amount, such as pay or a price, differs between groups.

    Attributes
    ----------
    amounts : pandas.DataFrame
        A row for each group, with the JSON's keys. A gap is 1 − its figure over the reference's.
    finding : Finding
        The verdict on `max_gap` or, if none was stated, on 5%. Its ratio is 1 − the gap.
    meets_target : bool or None
        Whether that verdict passes the gate. None if no `max_gap` was stated.
    raises : pandas.DataFrame
        For each row, its `fairshift_raise` and `fairshift_new_amount`. A pickle leaves it out.
    """

    _PICKLED = ("amounts", "finding", "meets_target")

    def __init__(self, work: Workspace, roles: Roles, details: AuditDetails) -> None:
        check_line(details.max_gap)
        assert details.amount is not None
        self._work, self._roles, self._details = work, roles, details
        self.audience = Audience(roles.display_names)
        self._subject = read_amount(work, roles, details.amount)
        alike = filter(None, (*details.within, details.by))
        refuse_ambiguous(
            work.sources.table.ambiguities, [*self._subject.cohort.roles.deciding, *alike]
        )
        self.name = self._subject.column.column
        self._parts = compare_amounts(self._subject, details.within, details.by)
        check_comparable(self._parts)
        line = details.max_gap or USUAL_LINE
        readings = (
            judge_amounts(compare_amounts(each, details.within, details.by), line)
            for each in at_their_worst(self._subject)
        )
        self._found = found = judge_amounts(self._parts, line).held_to(readings)
        evidence = shown.evidence_on_amount(found, found.lead, found.others)
        self.finding = found.finding(
            f"{shown.verdict_on_amount(found, self.name)} {evidence}".strip()
        )
        passes = self.finding.passes(roles.beyond_chance)
        self.meets_target = None if details.max_gap is None else passes

    @property
    def outcome(self) -> Outcome:
        """Whether people want it high or low. Only the raises depend on that."""
        return self._subject.cohort.outcome

    @cached_property
    def amounts(self) -> pd.DataFrame:
        return pd.DataFrame([each for part in self._parts for each in _records(part)])

    @cached_property
    def _raises(self) -> Raises | None:
        return self._raises_for(self._found.lead)

    def _raises_for(self, lead: Gap | None) -> Raises | None:
        if self.outcome.is_assumed:
            return None
        if lead is None or is_short_scale(self._subject.own.raw) or np.isnan(lead.estimate.value):
            return None
        return raises_for(lead, self._details.max_gap)

    @property
    def raises(self) -> pd.DataFrame:
        sheet, native = self._by_row(), self._work.sources.table.native
        return sheet if native is None else sheet.set_axis(native.index[sheet.index - 1])

    def raises_sheet(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Beside the file's own `cells`, so that the new amounts can be audited in their turn."""
        sheet = self._by_row()
        rows = cells.loc[sheet.index].drop(columns=sheet.columns, errors="ignore").join(sheet)
        rows.attrs = cells.attrs
        return rows

    def _by_row(self) -> pd.DataFrame:
        subject = self._subject
        if self.outcome.is_assumed:
            raise InputError(
                f"Raises depend on whether people want {quoted(self.name)} high or low. Say which.",
                "favourable=high",
            )
        if self._raises is None:
            raise InputError(
                f"There are no raises for {quoted(self.name)}: it is a short scale, or its gap is "
                "undefined. Leave them off.",
                "raises",
            )
        new = (subject.own.raw + self._raises.amounts).round(8)
        columns = {"fairshift_raise": self._raises.amounts + 0.0, "fairshift_new_amount": new}
        return pd.DataFrame(columns, subject.cohort.frame.index[subject.rows])

    def unmet(self) -> Mapping[str, Finding] | None:
        return {"": self.finding} if self.meets_target is False else None

    def all_notices(self) -> list[Notice]:
        own = (each for each in self._subject.notices if each.code not in _OF_DECISIONS)
        message = f"For raises, say whether people want {quoted(self.name)} high or low."
        own = (replace(n, message=message) if n.code == "direction_assumed" else n for n in own)
        return [*own, *self._parts[0].alike.notices]

    def quotable(self) -> set[str]:
        people = self._subject.people
        counts = people.count(np.ones(len(people), bool))
        return public_names(self._subject.cohort, counts) | self._work.files.names

    def figures(self) -> Record:
        raises, keys = self._raises, ("attribute", "group", "against", "category")
        categories = (g for part in self._parts for g in gaps_of(part) if g.category)
        return {
            **finding_record(self.finding),
            "rows": asdict(self._subject.row_counts),
            "amounts": [each for part in self._parts for each in _records(part)],
            "categories": [
                dict(zip(keys, g.key, strict=True))
                | {"people": g.people, "gap": asdict(g.estimate)}
                for g in categories
            ],
            "raises": raises
            and {"cost": raises.cost, "people": raises.people, "gap_left": asdict(raises.left)},
        }

    def chart(self) -> Chart:
        return shown.amounts_chart(self._parts)

    def blocks(self) -> list[Block]:
        lead = self._found.lead
        cost = shown.raises_sentence(self._raises, lead) if self._raises and lead else ""
        return [
            Lead(self.finding.sentence),
            Say(cost, self._left_open),
            Advice(self._advice),
            Charts(self.chart()),
            Heading("Every group's figures"),
            Sheet(shown.amounts_sheet(self._parts)),
            Aside(shown.GAP_KEY, self._source()),
            *self._more(self._parts, lead, is_private=False),
        ]

    def page_blocks(self, cells: Callable[[], pd.DataFrame]) -> list[Block]:
        """Without the lead, and with each later section folded. `cells` gives the file's own."""
        _, *blocks = self.blocks()
        starts = [at for at, each in enumerate(blocks) if isinstance(each, Heading)]
        folds = (
            Folded(cast(Heading, blocks[at]).text, blocks[at + 1 : end])
            for at, end in pairwise([*starts, len(blocks)])
        )
        raises = Download("The raises as CSV", "raises.csv", lambda: self.raises_sheet(cells()))
        return [*blocks[: starts[0]], *[raises] * bool(self._raises), *folds]

    def as_report(self) -> Report:
        """It leaves out everyone in a group under five, so no subtraction gives them back."""
        found, parts, lead, others = self._found, self._without_few(), None, list[Gap]()
        gaps = {g.key: g for part in parts for g in gaps_of(part) if min(g.people) >= LEAST_PEOPLE}
        if found.lead:
            lead = gaps.get(found.lead.key)
            others = [gaps[each.key] for each in found.others if each.key in gaps]
        failing = (g for g in (found.lead, *found.others) if g and g.fails(found.line))
        is_hidden = lead is None or any(each.key not in gaps for each in failing)
        raises = self._raises if parts is self._parts else self._raises_for(lead)
        missing = self._subject.people.headcount - (
            parts[0].subject.people.headcount if parts else 0
        )
        notices = without_cells(self.notices, self.quotable())
        first: list[Block] = [
            Lead(
                shown.verdict_on_amount(found, self.name),
                shown.evidence_on_amount(found, lead, others),
                _WITHHELD * is_hidden,
            ),
            Say(
                shown.raises_sentence(raises, lead, is_private=True) if raises and lead else "",
                self._left_open,
            ),
            Advice(self._advice),
            *([Charts(shown.amounts_chart(parts, is_private=True))] if parts else []),
            Sheet(shown.amounts_sheet(parts, is_private=True)),
            Aside(
                shown.GAP_KEY,
                self._source(),
                governing(replace(self._roles, references=(), today=None, audited=None)),
                _LEFT_OUT * bool(missing),
            ),
            Caution(*(each.message for each in notices if each.warning)),
        ]
        mark = self._work.files.table
        rest = [
            *(self._more(parts, lead, is_private=True) if parts else ()),
            *under("Notes", Bullets([each.message for each in notices if not each.warning])),
            *under("What this analysis cannot show", Bullets(_CANNOT_SHOW)),
            Heading("To repeat it"),
            Aside(f"fairshift {version('fairshift')}. {mark.name} has SHA-256 {mark.sha256}."),
            Command(Repeat.of_amount(mark, self._subject, self._details).command()),
        ]
        return Report(f"Audit of {self.name}: {mark.name}", first, rest)

    def _more(
        self, parts: Sequence[GroupAmounts], lead: Gap | None, is_private: bool
    ) -> list[Block]:
        return [
            *(shown.parts_blocks(lead) if lead else ()),
            *(shown.category_blocks(lead, self._found.line, is_private=is_private) if lead else ()),
            *shown.bonus_blocks(parts, is_private=is_private),
            *shown.spread_blocks(parts),
        ]

    @property
    def _left_open(self) -> str:
        is_open = any(each.category and each.fails(self._found.line) for each in self._found.others)
        return "That is for whole groups, and can leave a category over the line." * bool(
            is_open and self._raises
        )

    @property
    def _advice(self) -> str:
        step = "Find a reason for what is left of the gap, or close it."
        if not self._parts[0].alike.terms:
            step = "Compare like for like, by naming columns such as a grade or years of service."
        return as_plain(next_step(self.finding, step))

    def _source(self) -> str:
        terms = [each.name for each in self._parts[0].alike.terms]
        alike = f" Like for like allows for {listed(terms, len(terms))}." * bool(terms)
        return f"Figures are for {self._subject.people.headcount:,} people.{alike}"

    def _without_few(self) -> Sequence[GroupAmounts]:
        """Nothing, if that leaves nobody to compare."""
        parts = self._parts
        while True:
            is_few = np.any([_are_few(part)[part.attribute.codes] for part in parts], axis=0)
            if not is_few.any():
                return parts if all(part.judged.sum() > 1 for part in parts) else []
            subject, kept = parts[0].subject, np.flatnonzero(~is_few)
            if not len(kept):
                return []
            people, scores = subject.people.take(kept), subject.scores[kept]
            fewer = replace(subject, rows=subject.rows[kept], people=people, scores=scores)
            try:
                parts = compare_amounts(fewer, self._details.within, self._details.by)
            except InputError:
                return []


def _are_few(part: GroupAmounts) -> Mask:
    """By group. Where only a few get anything, the mean would give their amounts away."""
    means = [part.means, *([part.among_paid.means] if part.among_paid else [])]
    sizes = np.array([np.minimum(each.people, each.units.round(6)) for each in means])
    return np.any((sizes > 0) & (sizes < LEAST_PEOPLE), axis=0)


def _records(part: GroupAmounts) -> Iterator[Record]:
    for at in np.flatnonzero(part.means.people).tolist():
        pair, paid = (np.array(at), np.array(part.reference)), part.among_paid
        estimates = {
            "mean": part.means.estimate()[at],
            "median": part.spread.median[at],
            "mean_gap": part.mean_gap(*pair),
            "median_gap": part.spread.median_gap(*pair),
            "like_for_like_gap": part.alike_gap(*pair) if part.alike.terms else None,
        }
        if paid:
            estimates["share_with_any"] = part.paid[at]
            estimates["mean_gap_with_any"] = paid.means.gap(*pair)
            estimates["median_gap_with_any"] = paid.median_gap(*pair)
        is_reference = at == part.reference
        if is_reference:
            estimates |= {
                k: Estimate(*[e.value] * 3) for k, e in estimates.items() if e and "gap" in k
            }
        is_split = part.alike.terms and part.judged[at] and not is_reference
        yield {
            "attribute": part.attribute.name,
            "group": part.attribute.groups[at],
            "n": int(part.means.people[at]),
            "is_reference": is_reference,
            **{key: each and float(each.value) + 0.0 for key, each in estimates.items()},
            "quartiles": part.spread.quarters[at].tolist(),
            "intervals": {k: (float(e.low), float(e.high)) for k, e in estimates.items() if e},
            "parts": shown.split_of_gap(part, at, part.reference) if is_split else None,
            "without": part.without_each(at, part.reference) if is_split else None,
        }
