"""The result of an audit of an amount."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version

import numpy as np
import pandas as pd

from fairshift.arrays import Mask
from fairshift.caching import cached_property
from fairshift.cohort.cohort import public_names
from fairshift.metrics.finding import Finding
from fairshift.metrics.rates import Estimate
from fairshift.notices import InputError, Notice, without_cells
from fairshift.people.labels import Outcome
from fairshift.people.roles import Roles
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.analysis.audited import ScoredRows
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.audit.amounts import shown
from fairshift.questions.audit.amounts.analysis import (
    GroupAmounts,
    check_comparable,
    compare_amounts,
    is_short_scale,
    read_amount,
    worst_case_readings,
)
from fairshift.questions.audit.amounts.card import amount_card, worded_finding
from fairshift.questions.audit.amounts.finding import (
    USUAL_LINE,
    AmountVerdict,
    Gap,
    check_line,
    gaps_of,
    judge_amounts,
)
from fairshift.questions.audit.amounts.raises import Raises, raises_for
from fairshift.questions.options.audit import AuditDetails
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.questions.shared.roles_words import describe_roles
from fairshift.reading.ambiguity import refuse_ambiguous
from fairshift.render.blocks import (
    Aside,
    Block,
    Bullets,
    Caution,
    Charts,
    Command,
    Download,
    Folded,
    Heading,
    Say,
    under,
)
from fairshift.render.card import Card
from fairshift.render.html import Report
from fairshift.render.scene import Chart
from fairshift.text import Audience, Column, Group, Name, Text

# The codes of notices about decisions and labels, which say nothing about an amount.
_OF_DECISIONS = {"too_few_rows", "small_groups", "few_labels", "uneven_labels"}
_LONGEST_FILE_NAME = 200  # characters; a report must say exactly which file it is about
_LEFT_OUT = Text(
    "Here, a group is left out of every figure if under {least} of its members get any amount. The "
    "verdict counts them.",
    least=LEAST_PEOPLE,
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

    def __init__(self, work: Workspace, roles: Roles, details: AuditDetails) -> None:
        check_line(details.max_gap)
        assert details.amount is not None
        self._work = work
        self._roles = roles
        self._details = details
        self.audience = Audience(roles.display_names)
        self._subject = read_amount(work, roles, details.amount)
        self.name = self._subject.column.column
        compared_by = filter(None, (*details.within, details.by))
        deciding_columns = [*self._subject.cohort.roles.deciding, *compared_by]
        refuse_ambiguous(work.sources.table.ambiguities, deciding_columns)

        self._parts = self._compare(self._subject)
        check_comparable(self._parts)
        line = details.max_gap or USUAL_LINE
        readings = worst_case_readings(self._subject)
        worst_cases = (judge_amounts(self._compare(reading), line) for reading in readings)
        self._verdict = judge_amounts(self._parts, line).held_to(worst_cases)
        self.card = self._card_showing(self._verdict)
        self.finding = worded_finding(self._verdict, self.name, self.card)
        passes = self.finding.passes(roles.beyond_chance)
        self.meets_target = None if details.max_gap is None else passes

    def _compare(self, subject: ScoredRows) -> list[GroupAmounts]:
        return compare_amounts(subject, self._details.within, self._details.by)

    def _card_showing(self, gaps: AmountVerdict) -> Card:
        is_like_for_like = bool(self._parts[0].alike.terms)
        return amount_card(self._verdict, self._subject, is_like_for_like, gaps)

    @property
    def outcome(self) -> Outcome:
        """Whether people want it high or low. Only the raises depend on that."""
        return self._subject.cohort.outcome

    @cached_property
    def amounts(self) -> pd.DataFrame:
        return pd.DataFrame(_group_records(self._parts))

    @cached_property
    def _raises(self) -> Raises | None:
        return self._raises_for(self._verdict.lead)

    def _raises_for(self, lead: Gap | None) -> Raises | None:
        """Return None for an assumed direction, a short scale, or a gap that is undefined."""
        if self.outcome.is_assumed or is_short_scale(self._subject.own.raw):
            return None
        if lead is None or np.isnan(lead.estimate.value):
            return None
        return raises_for(lead, self._details.max_gap)

    @property
    def raises(self) -> pd.DataFrame:
        by_row = self._raises_by_row()
        users_frame = self._work.sources.table.native
        if users_frame is None:
            return by_row
        return by_row.set_axis(users_frame.index[by_row.index - 1])  # rows are numbered from 1

    def raises_sheet(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Return the raises beside the file's own `cells`, ready to be audited in turn."""
        by_row = self._raises_by_row()
        rows = cells.loc[by_row.index].drop(columns=by_row.columns, errors="ignore").join(by_row)
        rows.attrs = cells.attrs
        return rows

    def _raises_by_row(self) -> pd.DataFrame:
        subject = self._subject
        column = Column(self.name)
        if self.outcome.is_assumed:
            template = "Raises depend on whether people want {column} high or low. Say which."
            raise InputError(Text(template, column=column), "favourable=high")
        if self._raises is None:
            template = (
                "There are no raises for {column}: it is a short scale, or its gap is undefined. "
                "Leave them off."
            )
            raise InputError(Text(template, column=column), "raises")
        columns = {
            "fairshift_raise": self._raises.amounts + 0.0,  # which turns −0.0 into 0.0
            "fairshift_new_amount": (subject.own.raw + self._raises.amounts).round(8),
        }
        return pd.DataFrame(columns, subject.cohort.frame.index[subject.rows])

    def unmet(self) -> Mapping[str, Finding] | None:
        return {"": self.finding} if self.meets_target is False else None

    def all_notices(self) -> list[Notice]:
        notices = []
        for notice in self._subject.notices:
            if notice.code == "direction_assumed":  # here the verdict does not depend on it
                template = "For raises, say whether people want {column} high or low."
                notices.append(replace(notice, message=Text(template, column=Column(self.name))))
            elif notice.code not in _OF_DECISIONS:
                notices.append(notice)
        return [*notices, *self._parts[0].alike.notices]

    def quotable(self) -> set[str]:
        people = self._subject.people
        counts = people.count(np.ones(len(people), bool))
        return public_names(self._subject.cohort, counts) | self._work.files.names

    def figures(self) -> Record:
        gaps = (gap for part in self._parts for gap in gaps_of(part))
        return {
            **finding_record(self.finding),
            "rows": asdict(self._subject.row_counts),
            "amounts": _group_records(self._parts),
            "categories": [_category_record(gap) for gap in gaps if gap.category],
            "raises": _raises_record(self._raises) if self._raises else None,
        }

    def chart(self) -> Chart:
        return shown.amounts_chart(self._parts)

    def blocks(self) -> list[Block]:
        return [self.card, *self._opening_blocks(), *self._section_blocks()]

    def page_blocks(self, cells: Callable[[], pd.DataFrame]) -> list[Block]:
        """Return what follows the card, with each section folded. `cells` gives the file's rows."""
        blocks = self._opening_blocks()
        if self._raises:
            label = "The raises as CSV"
            blocks.append(Download(label, "raises.csv", lambda: self.raises_sheet(cells())))
        return [*blocks, *_folded_by_heading(self._section_blocks())]

    def _opening_blocks(self) -> list[Block]:
        cost = self._cost_blocks(self._raises, self._verdict.lead, is_private=False)
        return [*cost, Charts(self.chart())]

    def _section_blocks(self) -> list[Block]:
        return [
            Heading("Every group's figures"),
            shown.amounts_sheet(self._parts),
            Aside(shown.GAP_KEY),
            *self._detail_blocks(self._parts, self._verdict.lead, is_private=False),
        ]

    def _cost_blocks(
        self, raises: Raises | None, lead: Gap | None, *, is_private: bool
    ) -> list[Block]:
        if raises is None or lead is None:
            return []
        blocks = shown.raises_blocks(raises, lead, is_private=is_private)
        line = self._verdict.line
        if any(gap.category and gap.fails(line) for gap in self._verdict.others):
            blocks.append(Say("That is for whole groups. A category can still miss the target."))
        return blocks

    def _detail_blocks(
        self, parts: Sequence[GroupAmounts], lead: Gap | None, *, is_private: bool
    ) -> list[Block]:
        blocks: list[Block] = []
        if lead:
            blocks += shown.decomposition_blocks(lead)
            blocks += shown.category_blocks(lead, self._verdict.line, is_private=is_private)
        blocks += shown.bonus_blocks(parts, is_private=is_private)
        return [*blocks, *shown.spread_blocks(parts)]

    def as_report(self) -> Report:
        """Return the report, with the true verdict.

        Its figures leave out everyone in a group of under five, so no subtraction recovers them.
        """
        parts = self._without_tiny_groups()
        reportable = self._with_gaps_of(parts)
        lead = reportable.lead
        raises = self._raises if parts is self._parts else self._raises_for(lead)
        notices = without_cells(self.notices, self.quotable())
        file = self._work.files.table
        file_name = Name(file.name, longest=_LONGEST_FILE_NAME)

        first_page: list[Block] = [self._card_showing(reportable)]
        first_page += self._cost_blocks(raises, lead, is_private=True)
        if parts:
            first_page.append(Charts(shown.amounts_chart(parts, is_private=True)))
            first_page.append(shown.amounts_sheet(parts, is_private=True))
        settings = describe_roles(replace(self._roles, references=(), today=None, audited=None))
        withheld = self._tiny_groups()
        left_out = _LEFT_OUT if withheld else ""
        first_page.append(Aside(shown.GAP_KEY, settings, left_out))
        first_page.append(Caution(*(notice.message for notice in notices if notice.warning)))

        rest = self._detail_blocks(parts, lead, is_private=True) if parts else []
        rest += under("Notes", Bullets([each.message for each in notices if not each.warning]))
        rest += under("What this analysis cannot show", Bullets(_CANNOT_SHOW))
        provenance = Text(
            "fairshift {version}. The SHA-256 of {file} is {sha256}.",
            version=version("fairshift"),
            file=file_name,
            sha256=file.sha256,
        )
        command = Repeat.of_amount(file, self._subject, self._details).command()
        rest += [Heading("To repeat it"), Aside(provenance), Command(command)]

        title = Text("Audit of {column}: {file}", column=Column(self.name), file=file_name)
        return Report(title, first_page, rest, withheld=withheld)

    def _with_gaps_of(self, parts: Sequence[GroupAmounts]) -> AmountVerdict:
        """Return the verdict with each gap as `parts` give it, less those of too few people."""
        verdict = self._verdict
        if verdict.lead is None:
            return replace(verdict, others=[])
        reportable = {}
        for part in parts:
            for gap in gaps_of(part):
                if min(gap.people) >= LEAST_PEOPLE:
                    reportable[gap.key] = gap
        others = [reportable[gap.key] for gap in verdict.others if gap.key in reportable]
        return replace(verdict, lead=reportable.get(verdict.lead.key), others=others)

    def _tiny_groups(self) -> frozenset[Group]:
        groups: set[Group] = set()
        for part in self._parts:
            groups.update(map(part.label, np.flatnonzero(_is_tiny(part)).tolist()))
        return frozenset(groups)

    def _without_tiny_groups(self) -> Sequence[GroupAmounts]:
        """Return the comparisons without anyone in a tiny group, or none if too few are left.

        Leaving people out can make another attribute's group tiny, so it repeats until none is.
        """
        parts = self._parts
        while True:
            in_tiny_group = np.any([_is_tiny(part)[part.attribute.codes] for part in parts], axis=0)
            if not in_tiny_group.any():
                can_compare = all(part.is_main.sum() > 1 for part in parts)
                return parts if can_compare else []
            kept = np.flatnonzero(~in_tiny_group)
            if not len(kept):
                return []
            subject = parts[0].subject
            fewer = replace(
                subject,
                rows=subject.rows[kept],
                people=subject.people.take(kept),
                scores=subject.scores[kept],
            )
            try:
                parts = self._compare(fewer)
            except InputError:
                return []


def _folded_by_heading(blocks: Sequence[Block]) -> list[Folded]:
    """Return a fold for each heading, with the blocks that follow it."""
    sections: list[tuple[Text, list[Block]]] = []
    for block in blocks:
        if isinstance(block, Heading):
            sections.append((block.text, []))
        else:
            sections[-1][1].append(block)
    return [Folded(title, contents) for title, contents in sections]


def _is_tiny(part: GroupAmounts) -> Mask:
    """Return whether each group has under five people, or under five who get any amount.

    Where only a few get any, the mean would give their amounts away.
    """
    means = [part.means]
    if part.among_paid:
        means.append(part.among_paid.means)
    sizes = np.array([np.minimum(each.people, each.units.round(6)) for each in means])
    return np.any((sizes > 0) & (sizes < LEAST_PEOPLE), axis=0)


def _raises_record(raises: Raises) -> Record:
    return {"cost": raises.cost, "people": raises.people, "gap_left": asdict(raises.left)}


def _category_record(gap: Gap) -> Record:
    attribute, group, against, category = gap.key
    return {
        "attribute": attribute,
        "group": group,
        "against": against,
        "category": category,
        "people": gap.people,
        "gap": asdict(gap.estimate),
    }


def _group_records(parts: Sequence[GroupAmounts]) -> list[Record]:
    """Return the JSON of every group that has members."""
    records = []
    for part in parts:
        for group in np.flatnonzero(part.means.people).tolist():
            records.append(_group_record(part, group))
    return records


def _group_record(part: GroupAmounts, group: int) -> Record:
    is_reference = group == part.reference
    record: Record = {
        "attribute": part.attribute.name,
        "group": part.attribute.groups[group],
        "n": int(part.means.people[group]),
        "is_reference": is_reference,
    }
    intervals = {}
    for key, estimate in _group_estimates(part, group).items():
        if estimate is None:
            record[key] = None
        else:
            record[key] = float(estimate.value) + 0.0  # which turns −0.0 into 0.0
            intervals[key] = float(estimate.low), float(estimate.high)
    record["quartiles"] = part.spread.quarters[group].tolist()
    record["intervals"] = intervals
    is_split = part.alike.terms and part.is_main[group] and not is_reference
    record["parts"] = shown.split_of_gap(part, group, part.reference) if is_split else None
    record["without"] = part.gap_without_each(group, part.reference) if is_split else None
    return record


def _group_estimates(part: GroupAmounts, group: int) -> dict[str, Estimate | None]:
    """Return a group's figures and its gaps to the reference, under the JSON's keys."""
    pair = np.array(group), np.array(part.reference)

    def as_gap(estimate: Estimate) -> Estimate:
        if group == part.reference:  # its gap to itself is exact
            return Estimate(estimate.value, estimate.value, estimate.value)
        return estimate

    estimates = {
        "mean": part.means.estimate()[group],
        "median": part.spread.median[group],
        "mean_gap": as_gap(part.mean_gap(*pair)),
        "median_gap": as_gap(part.spread.median_gap(*pair)),
        "like_for_like_gap": as_gap(part.alike_gap(*pair)) if part.alike.terms else None,
    }
    paid = part.among_paid
    if paid:
        estimates["share_with_any"] = part.paid[group]
        estimates["mean_gap_with_any"] = as_gap(paid.means.gap(*pair))
        estimates["median_gap_with_any"] = as_gap(paid.median_gap(*pair))
    return estimates
