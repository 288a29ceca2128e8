"""The result of checking a review on a new table."""

from collections.abc import Mapping
from dataclasses import asdict, replace

from fairshift.cohort.cohort import public_names
from fairshift.metrics.counts import Counts
from fairshift.metrics.finding import Finding
from fairshift.metrics.scorecard import scorecard_record
from fairshift.notices import InputError, Notice, without_cells
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.recheck import shown
from fairshift.questions.recheck.analysis import reading_settings, recheck_review
from fairshift.questions.recheck.scoring import NewData
from fairshift.questions.review.review import Review
from fairshift.questions.review.summary import decision_facts
from fairshift.questions.shared.changes import challenge_record, change_record
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.render.blocks import Aside, Block, Bullets, Facts, Heading, under
from fairshift.render.finding import verdict_sentence, worded
from fairshift.render.html import Report
from fairshift.render.scene import Chart
from fairshift.text import Audience, Name, Text, as_plain, file_label, only_public


class RecheckResult(Result):
    """A review's pins on a new table, beside their signed figures.

    Attributes
    ----------
    finding : Finding
        The chosen pin's verdict on the new rows, by the review's standard. It cannot tell if there
        are several pins and none is chosen.
    meets_target : bool
        Whether that verdict is "meets".
    """

    has_lenient_gate = False

    def __init__(self, review: Review, new: NewData) -> None:
        self.analysis = recheck_review(review, new)
        self._digest = new.table.digest
        self.audience = Audience(review.lead.settings.roles.display_names)
        finding = shown.overall_finding(self.analysis)
        self.finding = worded(finding, shown.recheck_card(self.analysis))
        self.meets_target = finding.passes()

    def unmet(self) -> Mapping[str, Finding] | None:
        return None if self.meets_target else {"": self.finding}

    def all_notices(self) -> list[Notice]:
        """Return each notice once. One that not every pin has names its pin."""
        by_pin = {name: pin.audit.notices for name, pin in self.analysis.checked.items()}
        notices = []
        for name, own in by_pin.items():
            for notice in own:
                message = notice.message
                if not all(notice in others for others in by_pin.values()):
                    message = Text("{pin}: {message}", pin=Name(name), message=message)
                settings = reading_settings(notice.settings)
                notices.append(replace(notice, message=message, settings=settings))
        return list(dict.fromkeys(notices))

    def quotable(self) -> set[str]:
        names = {self.analysis.file}
        for pin in self.analysis.checked.values():
            names |= public_names(pin.audit.subject.cohort, pin.new.counts, pin.record.decided)
        return names - {group.name for group in self.analysis.small_groups()}

    def figures(self) -> Record:
        return {
            **finding_record(self.finding),
            "pins": [self._pin_record(name) for name in self.analysis.review.choices],
            "rows": asdict(self.analysis.lead.audit.subject.row_counts),
        }

    def _pin_record(self, name: str) -> Record:
        recheck = self.analysis
        review = recheck.review
        finding = shown.pin_finding(recheck, name)
        record: Record = {
            "name": name,
            "is_chosen": name == review.decision.chosen,
            "signed": self._scorecard(review.choices[name].record.process.counts),
            "new": None,
            "changes": {},
            "paired": None,
            "problem": None,
        }
        if name in recheck.unscored:
            problem = only_public(recheck.unscored[name].message, self.quotable())
            finding = replace(finding, sentence=verdict_sentence(finding))
            return record | finding_record(finding) | {"problem": as_plain(problem)}

        pin = recheck.checked[name]
        record["new"] = self._scorecard(pin.new.counts)
        for figure, estimate in recheck.changes[name]:
            change = change_record(estimate)
            if figure.pair:
                pair = figure.pair
                change |= {key: getattr(pair, key) for key in ("attribute", "group", "against")}
            record["changes"][figure.metric.value] = change
        if pin.is_paired:
            paired = challenge_record(recheck.comparison, pin.new, review.standard)
            record["paired"] = {"against": recheck.lead.record.name} | paired
        return record | finding_record(worded(finding, shown.pin_card(recheck, pin)))

    def _scorecard(self, counts: Counts) -> Record:
        costs = self.analysis.review.costs_in_force
        return scorecard_record(counts, None if costs and costs.are_by_row else costs)

    def blocks(self) -> list[Block]:
        return shown.recheck_blocks(self.analysis)

    def chart(self) -> Chart:
        chart = shown.signed_and_new_chart(self.analysis)
        if chart is None:
            raise InputError("There are no two groups to compare, so there is nothing to draw.")
        return chart

    def as_report(self) -> Report:
        """Return the report, with every group of under five people suppressed."""
        small = self.analysis.small_groups()
        recheck = self.analysis.suppressed()
        card, *details = shown.recheck_blocks(recheck)
        rest = list(details)
        for pin in recheck.checked.values():
            rest += shown.group_blocks(recheck, pin)
        if small:
            template = (
                "So that nobody's outcome can be read, groups of under {least} people are counted "
                "with others. The verdicts come from the true groups."
            )
            rest.append(Aside(Text(template, least=LEAST_PEOPLE)))
        file = file_label(recheck.file)
        rest.append(Aside(Text("The SHA-256 of {file} is {hash}.", file=file, hash=self._digest)))

        notices = without_cells(self.notices, self.quotable())
        first_page: list[Block] = [card]
        if decision := decision_facts(recheck.review):
            first_page += [Heading("The signed decision"), Facts(decision)]
        first_page += under("Cautions", Bullets([each.message for each in notices if each.warning]))
        rest += under("Notes", Bullets([each.message for each in notices if not each.warning]))
        return Report("Check on new data", first_page, rest, withheld=small)
