"""The board: pins side by side, each after the baseline that it is measured from.

A change from the baseline is a paired difference on the same people (see `metrics/comparison.py`).
It is marked where its 95% interval includes zero.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from fairshift.caching import cached_property
from fairshift.metrics.cautions import decision_cautions
from fairshift.metrics.counts import Counts, stack_counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding, on_standard
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.judging import judge_decisions, judge_model
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import Estimate, Rate
from fairshift.metrics.standard import Criterion, Standard
from fairshift.metrics.tally import Tally
from fairshift.notices import counted
from fairshift.people.labels import Outcome
from fairshift.questions.review.pins import PinRecord
from fairshift.questions.review.review import Review
from fairshift.questions.review.words import (
    baseline_in_sentence,
    baseline_name,
    cost_sentences,
    describe_baseline,
    describe_pin,
    file_label,
    review_card,
    what_differs,
)
from fairshift.questions.shared.frontier_words import REFIT
from fairshift.render import formats
from fairshift.render.blocks import (
    Block,
    Board,
    BoardCell,
    Caution,
    Cells,
    Charts,
    Facts,
    Folded,
    Say,
    Sheet,
)
from fairshift.render.card import Card
from fairshift.render.charts import favourable, notion_rates_charts
from fairshift.render.comparison import WITHIN_NOISE, comparison_chart, figures_row, leading_pairs
from fairshift.render.finding import figure_text, pair_groups, pair_measure, verdict_word
from fairshift.render.phrases import cost_text
from fairshift.render.scene import Chart
from fairshift.render.standards import criterion_title, figure, figure_name, standard_name
from fairshift.text import Group, Name, Part, Text, joined, sentences

SHOWN_FIGURES = (Metric.ACCURACY, Metric.PRECISION, Metric.RECALL)
_PRINTED_GROUPS = 3  # with so many, a report's first page has no room for everyone too
_SHOWN_PINS = 5  # that a page has room for, beside their baseline
_LONGEST_OUTCOME = 30  # characters, so that a row's name leaves room for its figures
_SELECTION_RATE = "Selection rate"
_EVERYONE = 0  # its index among a process's groups

Rows: TypeAlias = dict[Part, list[BoardCell]]
"""By each row's name, its cell in every column of a board."""


def _wrongly_refused(tally: Tally) -> Rate:
    false_positives, false_negatives = tally.errors()
    return false_negatives if tally.favourable_is_positive else false_positives


def _wrongly_selected(tally: Tally) -> Rate:
    false_positives, false_negatives = tally.errors()
    return false_positives if tally.favourable_is_positive else false_negatives


def _group_rates(outcome: Outcome, has_labels: bool) -> dict[Part, Callable[[Tally], Rate]]:
    """Return the rates that a board gives for each group, by the name of their row."""
    rates: dict[Part, Callable[[Tally], Rate]] = {_SELECTION_RATE: favourable}
    if has_labels:
        good = replace(outcome.favourable_label, longest=_LONGEST_OUTCOME)
        bad = replace(outcome.unfavourable_label, longest=_LONGEST_OUTCOME)
        rates[Text("Refused, but {outcome}", outcome=good)] = _wrongly_refused
        rates[Text("Selected, but {outcome}", outcome=bad)] = _wrongly_selected
    return rates


@dataclass(frozen=True, eq=False)
class Column:
    """A board's column: a pin or, if it `is_baseline`, the process that the pin is compared to."""

    record: PinRecord
    is_baseline: bool = False

    @property
    def name(self) -> Part:
        return baseline_name(self.record) if self.is_baseline else Name(self.record.name)

    @property
    def description(self) -> Text:
        return describe_baseline(self.record) if self.is_baseline else describe_pin(self.record)

    @property
    def counts(self) -> Counts:
        return self.record.process.baseline if self.is_baseline else self.record.process.counts

    def finding(self, standard: Standard) -> Finding:
        if not self.is_baseline:
            return self.record.process.finding(standard)
        is_our_model = self.record.point is not None and self.record.today is None
        judge = partial(judge_model if is_our_model else judge_decisions, self.counts)
        return on_standard(standard, judge, with_others=self.counts.everyone.has_labels)

    @property
    def has_change(self) -> bool:
        """Whether its figures are shown with their change from a baseline."""
        return not self.is_baseline and self.record.baseline is not None


@dataclass(frozen=True, eq=False)
class Panel:
    """Pins that were scored on the same people, and so can be compared."""

    pins: tuple[PinRecord, ...]

    @cached_property
    def columns(self) -> list[Column]:
        """Each baseline, followed by the pins that are measured from it.

        A pin that is itself the others' baseline takes that place, and appears only once.
        """
        by_baseline: dict[bytes, list[PinRecord]] = {}
        for record in self.pins:
            baseline_cells = record.process.tally(of_baseline=True).cells
            by_baseline.setdefault(baseline_cells.tobytes(), []).append(record)
        columns = []
        for records in by_baseline.values():
            records.sort(key=lambda record: record.baseline is not None)
            if records[0].baseline is not None:
                columns.append(Column(records[0], is_baseline=True))
            columns += map(Column, records)
        return columns

    def _distinct_names(self) -> list[Part]:
        """Return each column's name, with its description where another has the same name."""
        typed_names = [
            baseline_name(column.record) if column.is_baseline else column.record.name
            for column in self.columns
        ]
        names: list[Part] = []
        for column, typed_name in zip(self.columns, typed_names, strict=True):
            if typed_names.count(typed_name) == 1:
                names.append(column.name)
            else:
                names.append(joined([column.name, column.description], ": "))
        return names

    def boards(self, review: Review, most: int) -> list[Board]:
        """Return the fewest boards, of nearly equal size, that hold at `most` so many pins each."""
        pins = [column.record for column in self.columns if not column.is_baseline]
        boards = []
        for indices in np.array_split(np.arange(len(pins)), math.ceil(len(pins) / most)):
            panel = Panel(tuple(pins[index] for index in indices))
            boards.append(panel.board(review))
        return boards

    def board(self, review: Review, only: Collection[Group] | None = None) -> Board:
        """Return the overall figures, and each group's selection rate and errors.

        It has the groups in `only` or, by default, those with at least `LEAST_GROUP` people.
        """
        first = self.pins[0]
        rates = _group_rates(first.outcome, first.process.counts.everyone.has_labels)
        groups = self._groups(only)
        names: dict[int, Part] = {}
        if only is None or len(groups) < _PRINTED_GROUPS:
            names[_EVERYONE] = "Everyone"
        names.update(groups)

        parts: list[tuple[Part, Rows]] = [("Overall", self._overall_rows(review.standard))]
        for index, name in names.items():
            rows = {row_name: self._rate_row(rate, index) for row_name, rate in rates.items()}
            parts.append((name, rows))
        has_changes = any(column.has_change for column in self.columns)
        hidden_groups = len(first.process.groups[1:]) - len(groups)
        key = _key(review, first, has_changes, hidden_groups)
        return Board(self._headings(), parts, key, self.chosen_index(review))

    def brief(self, review: Review, shown: PinRecord) -> Board:
        """Return a board to take in at a glance, with no changes and no errors.

        It has the overall figures, and the selection rates of the groups that `shown` is about.
        """
        groups = self._groups(leading_groups(shown, review.standard))
        selection_rates: Rows = {
            group: self._rate_row(favourable, index) for index, group in groups.items()
        }
        parts = [
            ("Overall", _without_changes(self._overall_rows(review.standard))),
            (_SELECTION_RATE, _without_changes(selection_rates)),
        ]
        return Board(self._headings(), parts, "", self.chosen_index(review), is_brief=True)

    def _headings(self) -> list[tuple[Part, Part]]:
        return [(column.name, column.description) for column in self.columns]

    def chosen_index(self, review: Review) -> int | None:
        """Return which column the review's decision chose, if it is one of these."""
        for index, column in enumerate(self.columns):
            if _is_chosen(column, review):
                return index
        return None

    def _groups(self, only: Collection[Group] | None) -> dict[int, Group]:
        """Return the groups to show, by their index among a process's groups."""
        groups = {}
        for index, cells in enumerate(self.pins[0].process.groups[1:], start=1):
            group = Group(cells.attribute, cells.group)
            is_shown = sum(cells.cells) >= LEAST_GROUP if only is None else group in only
            if is_shown:
                groups[index] = group
        return groups

    def _rate_row(self, rate: Callable[[Tally], Rate], group_index: int) -> list[BoardCell]:
        return [_rate_cell(column, rate, group_index) for column in self.columns]

    def _overall_rows(self, standard: Standard) -> Rows:
        """Return the verdict, each pair that some verdict rests on, accuracy and any cost."""
        findings = [column.finding(standard) for column in self.columns]
        rows = self._verdict_rows("Verdict", findings)
        # A model that was constrained to another notion is assessed by that one too.
        constrained_notions = {record.settings.notion for record in self.pins if record.point}
        for on_one_notion in zip(*(finding.beside for finding in findings), strict=True):
            if on_one_notion[0].notion in constrained_notions:
                title = criterion_title(on_one_notion[0].criterion)
                rows |= self._verdict_rows(title, on_one_notion)
        if self.pins[0].process.counts.everyone.has_labels:
            rows[Metric.ACCURACY.label] = [_accuracy_cell(column) for column in self.columns]
            if any(record.settings.operating_point.costs for record in self.pins):
                rows["Cost for each 1,000"] = [_cost_cell(column) for column in self.columns]
        return rows

    def _verdict_rows(self, name: str, findings: Sequence[Finding]) -> Rows:
        """Return a row of verdicts, one for each column, and a row for each leading pair."""
        rows: Rows = {name: [BoardCell(verdict_word(finding)) for finding in findings]}
        for pair, criterion in leading_pairs(findings):
            cells = [_pair_cell(column, pair, criterion) for column in self.columns]
            rows[pair_measure(pair, criterion)] = cells
        return rows

    def chart(self, criterion: Criterion) -> Chart | None:
        """Return each column's accuracy against its fairness, over the pins' frontiers."""
        frontiers = dict.fromkeys(_frontier(record, criterion.metric) for record in self.pins)
        lines = [np.array(frontier, float).T for frontier in frontiers if frontier]
        counts = [column.counts for column in self.columns]
        counts_by_name = dict(zip(self._distinct_names(), counts, strict=True))
        return comparison_chart(counts_by_name, criterion.metric, lines)

    def figures_sheet(self, standard: Standard) -> Sheet:
        """Return each column's quality and its own leading pair, with their intervals."""
        rows = []
        for name, column in zip(self._distinct_names(), self.columns, strict=True):
            finding = column.finding(standard)
            row: Cells = {"Setting": name}
            row |= figures_row(column.counts, SHOWN_FIGURES)
            if pair := finding.lead:
                row["Compares"] = pair_measure(pair, finding.criterion)
                row[figure_name(finding.criterion)] = figure_text(pair, finding.criterion)
            rows.append(row)
        return Sheet(rows)

    def recall_sentence(self) -> Text:
        """Return each column's recall, since a model that finds nobody has equal rates too."""
        recalls = []
        for column in self.columns:
            recall = float(column.counts.estimate(Metric.RECALL).value)
            if math.isnan(recall):
                return Text()
            name = baseline_in_sentence(column.record) if column.is_baseline else column.name
            recalls.append(Text("{name} {recall:.0%}", name=name, recall=recall))
        return Text(
            "Recall, the share found of those whose outcome is {outcome}: {recalls}.",
            outcome=self.pins[0].outcome.positive_label,
            recalls=joined(recalls),
        )


def _without_changes(rows: Rows) -> Rows:
    return {name: [BoardCell(cell.figure) for cell in cells] for name, cells in rows.items()}


def _frontier(record: PinRecord, fairness: Metric) -> tuple[tuple[float | None, float | None], ...]:
    """Return the fairness and the accuracy at each point of a pin's frontier."""
    if fairness is Metric.IMPACT_RATIO:
        return record.frontier
    if not record.path:  # an audited column has no frontier, and an old pin only the impact ratio's
        return ()
    counts = stack_counts([record.process_of(step.groups).counts for step in record.path])
    fairness_figures = counts.estimate(fairness).value.tolist()
    accuracies = counts.estimate(Metric.ACCURACY).value.tolist()
    return tuple(zip(fairness_figures, accuracies, strict=True))


def leading_groups(record: PinRecord, standard: Standard) -> set[Group]:
    """Return the two groups that the pin's verdict leads with, and the two of its baseline's."""
    finding = record.process.finding(standard)
    baseline_finding = judge_decisions(record.process.baseline, finding.criterion)
    pairs = filter(None, (finding.lead, baseline_finding.lead))
    return {group for pair in pairs for group in pair_groups(pair)}


def panels(review: Review) -> list[Panel]:
    """Return the pins, split by whom they were scored on. The leading pin's panel comes first."""
    by_rows: dict[str, list[PinRecord]] = {}
    for pin in review.pins:
        by_rows.setdefault(pin.record.rows_key, []).append(pin.record)

    def leads(panel: Panel) -> bool:
        has_chosen = panel.chosen_index(review) is not None
        return has_chosen or any(record is review.lead for record in panel.pins)

    unsorted = [Panel(tuple(records)) for records in by_rows.values()]
    return sorted(unsorted, key=lambda panel: not leads(panel))


def _featured_pin(panel: Panel, review: Review) -> PinRecord:
    """Return the review's leading pin if it is in this panel, and otherwise the panel's latest."""
    lead = review.lead
    return lead if any(record is lead for record in panel.pins) else panel.pins[-1]


def review_summary(review: Review) -> tuple[Card, list[Block], Charts]:
    """Return the Review page's first screen: the card, and the leading panel's board and chart."""
    panel, *other_panels = panels(review)
    featured = _featured_pin(panel, review)
    blocks: list[Block] = [
        panel.brief(review, featured),
        Say(*cost_sentences(review.lead)),
        _first_cautions(panel),
    ]
    for other in other_panels:
        blocks.append(Caution(what_differs(panel.pins[0], other.pins[0]), "They are below."))
    chart = panel.chart(review.standard.main) or groups_chart(featured, review.standard)
    return review_card(review), blocks, Charts(chart and replace(chart, height=250))


def _first_cautions(panel: Panel) -> Caution:
    """Return the first caution on each pin's decisions, such as that nearly all are alike."""
    cautions = []
    for record in panel.pins:
        process = record.process
        notices = decision_cautions(process.counts.everyone, record.decided, process.expected_rate)
        if notices:
            name = Name(record.name)
            cautions.append(Text("{pin}: {caution}", pin=name, caution=notices[0].message))
    return Caution(*cautions)


def review_details(review: Review) -> list[Block]:
    """Return the rest of the Review page: each panel's full tables, folded away."""
    blocks: list[Block] = []
    for index, panel in enumerate(panels(review)):
        featured = _featured_pin(panel, review)
        notes: list[tuple[Part, Part]] = []
        cautions: list[tuple[Part, Part]] = []
        for record in panel.pins:
            note = sentences(*record.notes, REFIT if record.is_refit else "")
            if note:
                notes.append((Name(record.name), note))
            if record.cautions:
                cautions.append((Name(record.name), sentences(*record.cautions)))
        every_group: list[Block] = [
            *panel.boards(review, _SHOWN_PINS),
            Say(panel.recall_sentence()),
            Facts(notes),
        ]
        intervals: list[Block] = [
            Charts(groups_chart(featured, review.standard)),
            panel.figures_sheet(review.standard),
            Facts(cautions),
        ]
        if index > 0:  # the first panel's brief board is on the first screen
            blocks += [panel.brief(review, featured), _first_cautions(panel)]
        blocks.append(Folded("Every group, and its errors", every_group))
        blocks.append(Folded("Intervals and cautions", intervals))
    return blocks


def groups_chart(record: PinRecord, standard: Standard) -> Chart | None:
    """Return a chart of each group's rate under one pin, if there are any groups."""
    counts = record.process.counts
    if not counts.breakdowns:
        return None
    chart = notion_rates_charts(counts[None], standard.main, height=330)[0]
    return replace(chart, title=Text("Each group under {pin}", pin=Name(record.name)))


def _is_chosen(column: Column, review: Review) -> bool:
    """Return whether it was chosen. A baseline can be, if it is the current process."""
    chosen = review.decision.chosen
    if not column.is_baseline:
        return column.record.name == chosen
    pin = review.named(column.record.name)
    return bool(pin and pin.today and pin.today.name == chosen)


def _rate_cell(column: Column, rate: Callable[[Tally], Rate], group_index: int) -> BoardCell:
    process = column.record.process
    now = float(rate(process.tally(of_baseline=column.is_baseline)).value[group_index])
    shown = formats.percent(now)
    if not column.has_change or math.isnan(now):
        return BoardCell(shown)
    before = float(rate(process.tally(of_baseline=True)).value[group_index])
    # The change is between the rounded figures, so that a reader's own subtraction agrees.
    change = round(100 * now, 1) - round(100 * before, 1)
    return _with_change(shown, change, 1, process.change(rate, group_index))


def _pair_cell(column: Column, pair: Pair, criterion: Criterion) -> BoardCell:
    process = column.record.process
    now = pair.figure_in(column.counts, criterion)
    before = pair.figure_in(process.baseline, criterion)
    shown = figure(criterion, now).written()
    if not column.has_change or math.isnan(now + before):
        return BoardCell(shown)
    paired = process.pair_change(pair, criterion)
    if criterion.is_ratio:
        return _with_change(shown, now - before, 2, paired)
    return _with_change(shown, 100 * (now - before), 1, paired)


def _accuracy_cell(column: Column) -> BoardCell:
    shown = formats.percent(column.counts.estimate(Metric.ACCURACY).value)
    paired = column.record.process.change(Metric.ACCURACY)
    if not column.has_change or math.isnan(paired.value):
        return BoardCell(shown)
    return _with_change(shown, 100 * float(paired.value), 1, paired)


def _cost_cell(column: Column) -> BoardCell:
    """Return what its errors cost, at the pin's own costs if it has any."""
    costs = column.record.settings.operating_point.costs
    if costs is None:
        return BoardCell("")
    everyone = column.counts.everyone
    shown = cost_text(everyone, costs)
    paired = column.record.process.cost_change(costs)
    if not column.has_change or everyone.favours_unlabelled or math.isnan(paired.value):
        return BoardCell(shown)
    return _with_change(shown, float(paired.value), 0, paired)


def _with_change(shown: str, change: float, places: int, paired: Estimate) -> BoardCell:
    """Return a figure with its change, which is marked unless the `paired` interval excludes 0."""
    amount = formats.signed(change, places) if change else "0"
    if paired.excludes_zero:
        return BoardCell(shown, amount)
    return BoardCell(shown, f"{WITHIN_NOISE} {amount}", is_noise=True)


def _key(review: Review, record: PinRecord, has_changes: bool, hidden_groups: int) -> Text:
    """Return the small print under a board, which says how to read it."""
    everyone = record.process.counts.everyone
    is_prediction = everyone.has_labels and record.decided.column == record.outcome.column
    selected = "Selected means predicted {side}." if is_prediction else "Selected means {side}."
    key = [
        Text("The verdict is by {standard}.", standard=standard_name(review.standard)),
        Text(
            "Each share is of the whole group. All come from the same {people:,} people in {file}.",
            people=everyone.n,
            file=file_label(record.files.scored.name),
        ),
        Text(selected, side=record.decided.favourable_label),
    ]
    if has_changes:
        template = (
            "Beside a figure is its change from the baseline on its left (in pp for a share). "
            "{mark} means not statistically significant."
        )
        key.append(Text(template, mark=WITHIN_NOISE))
    if hidden_groups:
        more = counted(hidden_groups, "more group")
        key.append(Text("The full tables have {more}.", more=more))
    return sentences(*key)
