"""The result of an audit of an amount."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version

import numpy as np
import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.cohort import public_names
from fairshift.metrics.counts import Counts
from fairshift.metrics.finding import Finding
from fairshift.notices import InputError, Notice, without_cells
from fairshift.people.labels import Outcome
from fairshift.people.roles import Roles
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.audit.amounts import records, shown
from fairshift.questions.audit.amounts.analysis import GroupAmounts, check_comparable
from fairshift.questions.audit.amounts.audited import AmountAudit
from fairshift.questions.audit.amounts.card import amount_summary, worded_finding
from fairshift.questions.audit.amounts.design import is_short_scale
from fairshift.questions.audit.amounts.directive import article_9, category_counts
from fairshift.questions.audit.amounts.finding import check_line
from fairshift.questions.audit.amounts.gaps import Gap
from fairshift.questions.audit.amounts.pay import Pay, read_amount
from fairshift.questions.audit.amounts.raises import Raises, raises_for
from fairshift.questions.audit.amounts.working_time import still_to_divide_by, working_time_notice
from fairshift.questions.options.audit import AuditDetails
from fairshift.questions.review.amounts import AMOUNT_LIMITS
from fairshift.questions.review.pins import AmountPin
from fairshift.questions.review.repeating import Repeat
from fairshift.questions.review.review import Review, SectionKind, public_groups
from fairshift.questions.shared.result import Record, Result, finding_record, styled_html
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
    under,
)
from fairshift.render.card import Card
from fairshift.render.html import Report
from fairshift.render.scene import Chart
from fairshift.text import Audience, Text, file_label, sentences

# The codes of notices about decisions and labels, which say nothing about an amount.
_OF_DECISIONS = {"too_few_rows", "small_groups", "few_labels", "uneven_labels"}
_EVERY_GROUP = "Every group's figures"
_LEFT_OUT = Text(
    "Here, a group is left out of every figure if under {least} of its members get any amount. The "
    "verdict counts them.",
    least=LEAST_PEOPLE,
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
        For each row, its `fairshift_raise` and `fairshift_new_amount`, in the money that is paid:
        all parts together, and not divided by `per`. A pickle leaves it out.
    """

    def __init__(self, work: Workspace, roles: Roles, details: AuditDetails) -> None:
        check_line(details.max_gap)
        self._work = work
        self._roles = roles
        self.audience = Audience(roles.display_names)
        pay = Pay.asked(work.sources.table, details)
        subject = read_amount(work, roles, pay)
        self.name = pay.parts[0]
        compared_by = filter(None, (*details.within, details.by))
        deciding_columns = [*subject.cohort.roles.deciding, *pay.columns, *compared_by]
        refuse_ambiguous(work.sources.table.ambiguities, deciding_columns)

        self._audit = AmountAudit(subject, pay, details)
        check_comparable(self._audit.parts)
        self.finding = worded_finding(self._audit)
        passes = self.finding.passes(roles.beyond_chance)
        self.meets_target = None if details.max_gap is None else passes

    @cached_property
    def card(self) -> Card:
        return amount_summary(self._audit, self._audit.verdict).card()

    @property
    def outcome(self) -> Outcome:
        """Whether people want it high or low, which says who is worse off."""
        return self._audit.subject.cohort.outcome

    @cached_property
    def amounts(self) -> pd.DataFrame:
        return pd.DataFrame(records.group_records(self._audit))

    @cached_property
    def _raises(self) -> Raises | None:
        """The plan. None for an assumed direction, a short scale, or no two groups to compare."""
        audit = self._audit
        if self.outcome.is_assumed or is_short_scale(audit.subject.own.raw):
            return None
        return raises_for(audit) if audit.verdict.lead else None

    @property
    def has_raises(self) -> bool:
        """Whether there is a plan that changes anyone's amount."""
        return bool(self._raises and self._raises.people)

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

    def _checked_raises(self) -> Raises:
        amount = self._audit.pay.label
        if self.outcome.is_assumed:
            template = "Raises depend on whether people want {amount} high or low. Say which."
            raise InputError(Text(template, amount=amount), "favourable=high", "favourable=low")
        if self._raises is None:
            template = (
                "There are no raises for {amount}: it is a short scale, or there are not two "
                "groups. Leave them off."
            )
            raise InputError(Text(template, amount=amount), "raises")
        return self._raises

    def _raises_by_row(self) -> pd.DataFrame:
        raises = self._checked_raises().money
        subject = self._audit.subject
        money = subject.own.raw * self._audit.pay.divisors(subject)
        columns = {
            "fairshift_raise": raises + 0.0,  # which turns −0.0 into 0.0
            "fairshift_new_amount": (money + raises).round(8),
        }
        return pd.DataFrame(columns, subject.cohort.frame.index[subject.rows])

    def unmet(self) -> Mapping[str, Finding] | None:
        return {"": self.finding} if self.meets_target is False else None

    def all_notices(self) -> list[Notice]:
        audit = self._audit
        alike = audit.parts[0].alike
        working_time = still_to_divide_by(alike.working_time, audit.pay.per)
        notices = [working_time_notice(working_time)] if working_time else []
        for notice in audit.subject.notices:
            if notice.code == "direction_assumed":  # here the verdict does not depend on it
                template = "For raises or cuts, say whether people want {amount} high or low."
                notices.append(replace(notice, message=Text(template, amount=audit.pay.label)))
            elif notice.code not in _OF_DECISIONS:
                notices.append(notice)
        return [*notices, *alike.notices]

    @property
    def _group_sizes(self) -> Counts:
        people = self._audit.subject.people
        return people.count(np.ones(len(people), bool))

    def quotable(self) -> set[str]:
        return public_names(self._audit.subject.cohort, self._group_sizes) | self._work.files.names

    def figures(self) -> Record:
        audit = self._audit
        parts = audit.for_programs
        columns = (gaps for part in parts for gaps in part.categories)
        lead = audit.disclosed(parts).lead
        return {
            **finding_record(self.finding),
            "rows": asdict(audit.subject.row_counts),
            "amounts": records.group_records(audit),
            "categories": [each for gaps in columns for each in records.category_records(gaps)],
            "article_9": [records.article_9_record(figures) for figures in article_9(parts)],
            "raises": records.raises_record(self._raises, lead) if self._raises else None,
        }

    def chart(self) -> Chart:
        return shown.amounts_chart(self._audit.parts)

    def blocks(self) -> list[Block]:
        return [self.card, *self._opening_blocks(), *self._section_blocks()]

    def notebook_html(self, notices: Iterable[Notice], audience: Audience) -> str:
        """For a reader who may see no cell, such as that of a pickle, it is the report's blocks."""
        if audience.see_cells:
            return super().notebook_html(notices, audience)
        report = self.as_report()
        return styled_html(
            [*report.first_page, *report.rest], audience.withholding(report.withheld)
        )

    def page_blocks(self, cells: Callable[[], pd.DataFrame]) -> list[Block]:
        """Return what follows the card, with each section folded. `cells` gives the file's rows."""
        *cost, chart = self._opening_blocks()
        if self.has_raises:
            label = "The raises as CSV" if self._audit.subject.high_is_wanted else "The cuts as CSV"
            cost.append(Download(label, "raises.csv", lambda: self.raises_sheet(cells())))
        return [*cost, chart, *_folded_by_heading(self._section_blocks())]

    def _opening_blocks(self) -> list[Block]:
        cost = shown.raises_blocks(self._raises, self._audit.verdict.lead) if self._raises else []
        return [*cost, Charts(self.chart())]

    def _section_blocks(self) -> list[Block]:
        audit = self._audit
        return [
            Heading(_EVERY_GROUP),
            shown.amounts_sheet(audit.parts),
            Aside(shown.GAP_KEY),
            *_detail_blocks(audit.parts, audit.verdict.lead, is_private=False),
        ]

    def as_report(self) -> Report:
        """Return the report, with the true verdict, and figures that leave out any tiny group."""
        audit = self._audit
        parts = audit.reportable
        disclosed = audit.disclosed(parts)
        notices = without_cells(self.notices, self.quotable())
        file = self._work.files.table
        file_name = file_label(file.name)

        first_page: list[Block] = [amount_summary(audit, disclosed).card()]
        if self._raises:  # a gap that counts a tiny group, beside one that does not, tells of it
            lead = None if audit.tiny_groups else disclosed.lead
            first_page += shown.raises_blocks(self._raises, lead, is_private=True)
        if parts:
            first_page.append(Charts(shown.amounts_chart(parts, is_private=True)))
            first_page.append(shown.amounts_sheet(parts, is_private=True))
        first_page.append(Aside(shown.GAP_KEY, self._settings(audit)))
        first_page.append(Caution(*(notice.message for notice in notices if notice.warning)))

        rest = _detail_blocks(parts, disclosed.lead, is_private=True) if parts else []
        rest += under("Notes", Bullets([each.message for each in notices if not each.warning]))
        rest += under("What this analysis cannot show", Bullets(AMOUNT_LIMITS))
        provenance = Text(
            "fairshift {version}. The SHA-256 of {file} is {sha256}.",
            version=version("fairshift"),
            file=file_name,
            sha256=file.sha256,
        )
        rest += [Heading("To repeat it"), Aside(provenance), Command(self._command)]

        title = Text("Audit of {amount}: {file}", amount=audit.pay.label, file=file_name)
        return Report(title, first_page, rest, withheld=audit.tiny_groups)

    def _settings(self, audit: AmountAudit) -> Text:
        """Return which people the figures of a report or a pin are about."""
        roles = describe_roles(replace(self._roles, references=(), today=None, audited=None))
        return sentences(roles, _LEFT_OUT if audit.tiny_groups else "")

    @property
    def _command(self) -> str:
        audit = self._audit
        return Repeat.of_amount(self._work.files.table, audit.subject, audit.details).command()

    def pinned(self, review: Review, name: str, *, is_raised: bool = False) -> Review:
        """Return the review with a pin of these amounts: as they stand, or after the raises."""
        raises = self._checked_raises() if is_raised else None
        audit = raises.after if raises else self._audit
        parts = audit.reportable
        disclosed = audit.disclosed(parts)
        summary = amount_summary(audit, disclosed)
        cost: float | None = 0.0
        people_raised: int | None = 0
        if raises:
            template = "After the proposed changes; {people} people"
            subject = Text(template, people=audit.subject.people.headcount)
            summary = replace(summary, subject=subject)
            cost = None if raises.is_private else raises.cost
            people_raised = None if raises.is_private else raises.people
        notices = without_cells(self.notices, self.quotable())
        counts = category_counts(audit.parts)
        file = self._work.files.table
        pin = AmountPin(
            name.strip(),
            made_with=version("fairshift"),
            file=file,
            summary=summary,
            is_raised=is_raised,
            cost=cost,
            people_raised=people_raised,
            wide_categories=sum(count.over for count in counts),
            categories=sum(count.total for count in counts),
            settings=self._settings(audit),
            cautions=tuple(Text.of(notice.message) for notice in notices if notice.warning),
            command=self._command,
        )
        review = review.with_amount_pin(pin)
        if not parts:
            return review
        blocks: list[Block] = [Heading(_EVERY_GROUP), shown.amounts_sheet(parts, is_private=True)]
        public = public_groups(self._group_sizes) - audit.tiny_groups
        details = shown.category_blocks(parts, is_private=True)
        return review.with_sections(
            SectionKind.AMOUNTS, file.sha256, [*blocks, *details], public, pin=pin.name
        )


def _detail_blocks(
    parts: Sequence[GroupAmounts], lead: Gap | None, *, is_private: bool
) -> list[Block]:
    blocks = shown.decomposition_blocks(lead) if lead else []
    blocks += shown.category_blocks(parts, is_private=is_private)
    blocks += shown.bonus_blocks(parts, is_private=is_private)
    # The directive's figures include each group's share of each quarter.
    directive = shown.directive_blocks(article_9(parts), is_private=is_private)
    return [*blocks, *(directive or shown.spread_blocks(parts))]


def _folded_by_heading(blocks: Sequence[Block]) -> list[Folded]:
    """Return a fold for each heading, with the blocks that follow it."""
    sections: list[tuple[Text, list[Block]]] = []
    for block in blocks:
        if isinstance(block, Heading):
            sections.append((block.text, []))
        else:
            sections[-1][1].append(block)
    return [Folded(title, contents) for title, contents in sections]
