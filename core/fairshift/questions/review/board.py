"""The board: pins side by side, each after the baseline that it is measured from.

A change from the baseline is a paired difference on the same people (see `metrics/comparison.py`).
It is marked where its 95% interval includes zero.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from fairshift.caching import cached_property
from fairshift.metrics.comparison import Doubts
from fairshift.metrics.counts import Counts, stack_counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Doubt, Finding, on_standard
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.judging import judge_decisions, judge_model
from fairshift.metrics.operating import Costs
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import Estimate, Rate
from fairshift.metrics.skill import Flaw, flaw_of
from fairshift.metrics.standard import Criterion, Standard
from fairshift.metrics.tally import Tally
from fairshift.notices import counted
from fairshift.people.labels import Outcome
from fairshift.questions.review.pins import PinRecord
from fairshift.questions.review.review import Review
from fairshift.questions.review.words import baseline_name, describe_baseline, describe_pin
from fairshift.render import formats
from fairshift.render.blocks import (
    Board,
    BoardCell,
    Cells,
    Sheet,
)
from fairshift.render.charts import favourable, notion_rates_charts
from fairshift.render.comparison import WITHIN_NOISE, comparison_chart, figures_row, leading_pairs
from fairshift.render.finding import figure_text, pair_measure, verdict_word
from fairshift.render.phrases import cost_text
from fairshift.render.scene import Chart
from fairshift.render.standards import criterion_title, figure, figure_name, standard_name
from fairshift.text import Group, Name, Part, Text, file_label, joined, sentences

SHOWN_FIGURES = (Metric.ACCURACY, Metric.PRECISION, Metric.RECALL)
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
    """A board's column: a pin or, if it `is_baseline`, the process that the pin is compared to.

    `current` is the record of the current process, where that is the baseline.
    """

    record: PinRecord
    is_baseline: bool = False
    current: PinRecord | None = None

    @property
    def name(self) -> Part:
        return baseline_name(self.record) if self.is_baseline else Name(self.record.name)

    @property
    def description(self) -> Text:
        return describe_baseline(self.record) if self.is_baseline else describe_pin(self.record)

    @property
    def counts(self) -> Counts:
        return self.record.process.baseline if self.is_baseline else self.record.process.counts

    @property
    def _is_our_model(self) -> bool:
        return self.record.point is not None and not (self.is_baseline and self.record.today)

    @property
    def _expected_rate(self) -> float:
        return self.record.process.expected_rate if self._is_our_model else math.nan

    @cached_property
    def flaw(self) -> Flaw | None:
        """The way in which its decisions are degenerate, whoever made them."""
        if float(self.counts.selection_rate) in (0, 1):
            return Flaw.ONE_DECISION
        return flaw_of(self.counts.everyone, self._expected_rate)

    def finding(self, standard: Standard) -> Finding:
        return on_standard(standard, self.judge, with_others=self.counts.everyone.has_labels)

    def judge(self, criterion: Criterion) -> Finding:
        """Return the finding on one criterion. A baseline's pass must survive its doubts too."""
        if not self.is_baseline:
            return self.record.process.judge(criterion)

        def before_doubts(is_reversed: bool) -> Finding:
            counts = self.counts.reversed() if is_reversed else self.counts
            if not self._is_our_model:
                return judge_decisions(counts, criterion)
            expected_rate = 1 - self._expected_rate if is_reversed else self._expected_rate
            return judge_model(counts, criterion, expected_rate)

        favourable_is_positive = self.record.outcome.favourable_is_positive
        finding = self._baseline_doubts().judged(before_doubts, favourable_is_positive)
        # Beside a model, the current process is counted on the held-out rows alone.
        if finding.passes() and self.current and not self.current.process.judge(criterion).passes():
            return finding.doubted(
                Doubt(Text("on all of its rows it is not shown to meet the target"))
            )
        return finding

    def _baseline_doubts(self) -> Doubts:
        """Return the baseline's own doubts if they were stored, or else the table's."""
        record = self.record
        if self.current:
            return self.current.doubts
        if self._is_our_model and record.path:
            return record.path[-1].doubts  # a frontier ends with no constraint
        return Doubts(by_outcomes=record.doubts.by_outcomes, is_assumed=record.doubts.is_assumed)

    def qualifiers(self) -> list[Part]:
        """Return what could tell a baseline from another of its name, the briefest first."""
        record = self.record
        assert record.baseline is not None
        rate = Text("selecting {rate:.1%}", rate=float(self.counts.selection_rate))
        if record.today:
            rule: Part = self.description
        elif record.is_at_same_rate:
            rule = rate
        else:
            point = record.baseline.operating_point
            threshold = Text("threshold {threshold:.3g}", threshold=point.best_threshold)
            rule = rate if point.holds_rate else threshold
        return [rule, rate, joined([self.description, rate])]

    @property
    def has_change(self) -> bool:
        """Whether its figures are shown with their change from a baseline."""
        return not self.is_baseline and self.record.baseline is not None


@dataclass(frozen=True, eq=False)
class Panel:
    """Pins that were scored on the same people, and so can be compared.

    `currents` has, by a pin's name, the record of any current process that it is measured from.
    """

    pins: tuple[PinRecord, ...]
    currents: Mapping[str, PinRecord] = field(default_factory=dict)

    @property
    def has_labels(self) -> bool:
        return self.pins[0].process.counts.everyone.has_labels

    @property
    def lacks_outcomes(self) -> bool:
        """Whether so many outcomes are missing that some option's errors cannot be counted."""
        tallies = (column.counts.everyone for column in self.columns)
        return any(tally.favours_unlabelled or tally.has_selective_labels for tally in tallies)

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
                current = self.currents.get(records[0].name)
                columns.append(Column(records[0], is_baseline=True, current=current))
            columns += map(Column, records)
        return columns

    @cached_property
    def names(self) -> list[Part]:
        """Each column's name. Baselines that would share one also say how they differ."""
        names = [column.name for column in self.columns]
        pin_names = {record.name for record in self.pins}
        by_name: dict[str, list[int]] = {}
        for index, column in enumerate(self.columns):
            if column.is_baseline:
                by_name.setdefault(baseline_name(column.record), []).append(index)
        for name, indices in by_name.items():
            if len(indices) == 1 and name not in pin_names:
                continue
            choices = zip(*(self.columns[index].qualifiers() for index in indices), strict=True)
            numbers = [f"number {number}" for number in range(1, len(indices) + 1)]
            distinct = next((each for each in choices if len(set(each)) == len(each)), numbers)
            for index, qualifier in zip(indices, distinct, strict=True):
                names[index] = Text("{name} ({qualifier})", name=name, qualifier=qualifier)
        return names

    def boards(self, review: Review, most: int) -> list[Board]:
        """Return the fewest boards, of nearly equal size, that hold at `most` so many pins each."""
        pins = [column.record for column in self.columns if not column.is_baseline]
        boards = []
        for indices in np.array_split(np.arange(len(pins)), math.ceil(len(pins) / most)):
            panel = replace(self, pins=tuple(pins[index] for index in indices))
            boards.append(panel.board(review))
        return boards

    def board(self, review: Review) -> Board:
        """Return the overall figures, and the rates of each group of `LEAST_GROUP` or more."""
        first = self.pins[0]
        rates = _group_rates(first.outcome, self.has_labels)
        groups = self._groups()
        names: dict[int, Part] = {_EVERYONE: "Everyone"}
        names.update(groups)

        parts: list[tuple[Part, Rows]] = [("Overall", self._overall_rows(review))]
        for index, name in names.items():
            rows = {row_name: self._rate_row(rate, index) for row_name, rate in rates.items()}
            parts.append((name, rows))
        has_changes = any(column.has_change for column in self.columns)
        hidden_groups = len(first.process.groups[1:]) - len(groups)
        key = _key(review, first, has_changes, hidden_groups)
        return Board(self._headings(), parts, key, self.chosen_index(review))

    def _headings(self) -> list[tuple[Part, Part]]:
        descriptions = [column.description for column in self.columns]
        return list(zip(self.names, descriptions, strict=True))

    def chosen_index(self, review: Review) -> int | None:
        """Return which column the review's decision chose, if it is one of these."""
        for index, column in enumerate(self.columns):
            if _is_chosen(column, review):
                return index
        return None

    def _groups(self) -> dict[int, Group]:
        """Return the groups to show, by their index among a process's groups."""
        groups = {}
        for index, cells in enumerate(self.pins[0].process.groups[1:], start=1):
            if sum(cells.cells) >= LEAST_GROUP:
                groups[index] = Group(cells.attribute, cells.group)
        return groups

    def _rate_row(self, rate: Callable[[Tally], Rate], group_index: int) -> list[BoardCell]:
        return [_rate_cell(column, rate, group_index) for column in self.columns]

    def _overall_rows(self, review: Review) -> Rows:
        """Return the verdict, each pair that some verdict rests on, accuracy and any cost."""
        findings = [column.finding(review.standard) for column in self.columns]
        rows = self._verdict_rows("Verdict", findings)
        # A model that was constrained to another notion is assessed by that one too.
        constrained_notions = {record.settings.notion for record in self.pins if record.point}
        for on_one_notion in zip(*(finding.beside for finding in findings), strict=True):
            if on_one_notion[0].notion in constrained_notions:
                title = criterion_title(on_one_notion[0].criterion)
                rows |= self._verdict_rows(title, on_one_notion)
        if self.has_labels:
            rows[Metric.ACCURACY.label] = [_accuracy_cell(column) for column in self.columns]
            if costs := review.costs_in_force:
                rows["Cost for each 1,000"] = [_cost_cell(column, costs) for column in self.columns]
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
        counts_by_name = dict(zip(self.names, counts, strict=True))
        return comparison_chart(counts_by_name, criterion.metric, lines)

    def figures_sheet(self, standard: Standard) -> Sheet:
        """Return each column's quality and its own leading pair, with their intervals."""
        rows = []
        for name, column in zip(self.names, self.columns, strict=True):
            finding = column.finding(standard)
            row: Cells = {"Setting": name}
            row |= figures_row(column.counts, SHOWN_FIGURES)
            if pair := finding.lead:
                row["Compares"] = pair_measure(pair, finding.criterion)
                row[figure_name(finding.criterion)] = figure_text(pair, finding.criterion)
            rows.append(row)
        return Sheet(rows)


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


def panels(review: Review) -> list[Panel]:
    """Return the pins, split by whom they were scored on. The leading pin's panel comes first."""
    by_rows: dict[str, list[PinRecord]] = {}
    for pin in review.pins:
        by_rows.setdefault(pin.record.rows_key, []).append(pin.record)

    def leads(panel: Panel) -> bool:
        has_chosen = panel.chosen_index(review) is not None
        return has_chosen or any(record is review.lead for record in panel.pins)

    currents = {pin.record.name: pin.today for pin in review.pins if pin.today}
    unsorted = [Panel(tuple(records), currents) for records in by_rows.values()]
    return sorted(unsorted, key=lambda panel: not leads(panel))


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


def _cost_cell(column: Column, costs: Costs) -> BoardCell:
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
