"""The board: pins side by side, each after the baseline that it is measured from."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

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
from fairshift.notices import counted, quoted
from fairshift.people.labels import Outcome
from fairshift.questions.review.pins import PinRecord
from fairshift.questions.review.review import Review
from fairshift.questions.review.words import (
    describe_baseline,
    describe_pin,
    review_card,
    trade_sentences,
    what_differs,
)
from fairshift.render import formats
from fairshift.render.blocks import (
    Block,
    Board,
    BoardCell,
    Caution,
    Charts,
    Facts,
    Folded,
    Say,
    Sheet,
)
from fairshift.render.card import Card
from fairshift.render.charts import favourable, notion_rates_charts
from fairshift.render.comparison import WITHIN_NOISE, comparison_chart, figures_row, leading_pairs
from fairshift.render.finding import figure_text, pair_measure, verdict_word
from fairshift.render.phrases import cost_text
from fairshift.render.scene import Chart
from fairshift.render.standards import criterion_title, figure, figure_name, standard_name
from fairshift.text import as_plain

SHOWN_FIGURES = (Metric.ACCURACY, Metric.PRECISION, Metric.RECALL)
_PRINTED_GROUPS = 3  # from so many, a first page has no room for everyone too
_SHOWN_PINS = 5  # that a page has room for, beside their baseline


def _wrongly_refused(tally: Tally) -> Rate:
    return tally.errors()[tally.favourable_is_positive]


def _wrongly_favoured(tally: Tally) -> Rate:
    return tally.errors()[not tally.favourable_is_positive]


def _measures(outcome: Outcome) -> dict[str, Callable[[Tally], Rate]]:
    return {
        "Favoured": favourable,
        f"Refused, but {quoted(outcome.favourable_name, 30)}": _wrongly_refused,
        f"Favoured, but {quoted(outcome.unfavourable_name, 30)}": _wrongly_favoured,
    }


@dataclass(frozen=True, eq=False)
class Column:
    """A pin or, if it `is_baseline`, the process that this pin is measured from."""

    record: PinRecord
    is_baseline: bool = False

    @property
    def heading(self) -> tuple[str, str]:
        record = self.record
        return (
            describe_baseline(record) if self.is_baseline else (record.name, describe_pin(record))
        )

    @property
    def counts(self) -> Counts:
        return self.record.process.baseline if self.is_baseline else self.record.process.counts

    def finding(self, standard: Standard) -> Finding:
        record, counts = self.record, self.counts
        if not self.is_baseline:
            return record.process.finding(standard)
        is_ours = record.point is not None and record.today is None
        judge = partial(judge_model, counts) if is_ours else partial(judge_decisions, counts)
        return on_standard(standard, judge, with_others=counts.everyone.has_labels)

    @property
    def has_change(self) -> bool:
        return not self.is_baseline and self.record.baseline is not None


@dataclass(frozen=True, eq=False)
class Panel:
    """Pins that were scored on the same people."""

    pins: tuple[PinRecord, ...]

    @cached_property
    def columns(self) -> list[Column]:
        """A pin that is itself the others' baseline stands there, and only once."""
        families: dict[bytes, list[PinRecord]] = {}
        for record in self.pins:
            cells = record.process.tally(of_baseline=True).cells
            families.setdefault(cells.tobytes(), []).append(record)
        columns = []
        for family in families.values():
            first, *rest = sorted(family, key=lambda record: record.baseline is not None)
            columns += [Column(first, is_baseline=True)] * (first.baseline is not None)
            columns += map(Column, (first, *rest))
        return columns

    @property
    def named_counts(self) -> dict[str, Counts]:
        names = [each.heading[0] for each in self.columns]
        return {
            name if names.count(name) == 1 else ": ".join(each.heading): each.counts
            for name, each in zip(names, self.columns, strict=True)
        }

    def boards(self, review: Review, most: int) -> list[Board]:
        """As few as hold at most so many pins each, and of nearly one size."""
        pins = [each.record for each in self.columns if not each.is_baseline]
        parts = np.array_split(np.arange(len(pins)), -(-len(pins) // most))
        return [Panel(tuple(pins[at] for at in part)).board(review) for part in parts]

    def board(
        self, review: Review, only: Collection[tuple[str, str | None]] | None = None
    ) -> Board:
        """It has everyone and the groups in `only` or, by default, those that are not small."""
        first, groups = self.pins[0], self.pins[0].process.groups
        has_labels = first.process.counts.everyone.has_labels
        measures = dict(islice(_measures(first.outcome).items(), None if has_labels else 1))
        shown = [
            at
            for at, each in enumerate(groups[1:], start=1)
            if (
                sum(each.cells) >= LEAST_GROUP
                if only is None
                else (each.attribute, each.group) in only
            )
        ]
        names = {at: formats.group_name(groups[at].attribute, groups[at].group) for at in shown}
        if only is None or len(shown) < _PRINTED_GROUPS:
            names = {0: "Everyone"} | names
        parts = [("Overall", self._overall(review.standard, has_labels))] + [
            (name, {m: [_cell(c, rate, at) for c in self.columns] for m, rate in measures.items()})
            for at, name in names.items()
        ]
        key = _key(
            review,
            first,
            any(each.has_change for each in self.columns),
            len(groups) - 1 - len(shown),
        )
        chosen = (at for at, each in enumerate(self.columns) if _is_chosen(each, review))
        return Board([each.heading for each in self.columns], parts, key, next(chosen, None))

    def brief(self, review: Review, shown: PinRecord) -> Board:
        """What a meeting needs at a glance: the overall figures, and who is favoured."""
        whole = self.board(review, named_groups(shown, review.standard))
        (_, overall), *groups = whole.parts
        favoured = {name: rows["Favoured"] for name, rows in groups if name != "Everyone"}
        parts = [("Overall", overall), ("Favoured", favoured)]
        bare = [
            (p, {m: [BoardCell(c.figure) for c in row] for m, row in rows.items()})
            for p, rows in parts
        ]
        return replace(whole, parts=bare, key="", is_brief=True)

    def _overall(self, standard: Standard, has_labels: bool) -> dict[str, list[BoardCell]]:
        """The verdict, each pair that some verdict rests on, and accuracy."""
        findings = [each.finding(standard) for each in self.columns]
        rows = self._judged_rows("Verdict", findings)
        # A pin that was made for another notion is seen by that one too.
        made_for = {each.settings.notion for each in self.pins if each.point}
        for others in zip(*(each.beside for each in findings), strict=True):
            if others[0].notion in made_for:
                rows |= self._judged_rows(criterion_title(others[0].criterion), others)
        if has_labels:
            rows[Metric.ACCURACY.label] = [_accuracy_cell(each) for each in self.columns]
        if has_labels and any(each.settings.operating_point.costs for each in self.pins):
            rows["Cost for each 1,000"] = [_cost_cell(each) for each in self.columns]
        return rows

    def _judged_rows(self, name: str, findings: Sequence[Finding]) -> dict[str, list[BoardCell]]:
        rows = {name: [BoardCell(verdict_word(each)) for each in findings]}
        for pair, criterion in leading_pairs(findings):
            measure = as_plain(pair_measure(pair, criterion))
            rows[measure] = [_pair_cell(each, pair, criterion) for each in self.columns]
        return rows

    def chart(self, criterion: Criterion) -> Chart | None:
        frontiers = dict.fromkeys(_frontier(each, criterion.metric) for each in self.pins)
        lines = [np.array(each, float).T for each in frontiers if each]
        return comparison_chart(self.named_counts, criterion.metric, lines)

    def figures_sheet(self, standard: Standard) -> pd.DataFrame:
        """Each column's quality and its own pair, with their intervals."""
        rows = []
        for name, column in zip(self.named_counts, self.columns, strict=False):
            row, finding = {"Setting": name}, column.finding(standard)
            row |= figures_row(column.counts, SHOWN_FIGURES)  # type: ignore[arg-type]
            if pair := finding.lead:
                row["Compares"] = as_plain(pair_measure(pair, finding.criterion))
                row[figure_name(finding.criterion)] = as_plain(figure_text(pair, finding.criterion))
            rows.append(row)
        return pd.DataFrame(rows).fillna("")

    def who_is_found(self) -> str:
        """Even rates are cheap for a model that finds nobody, so recall stands beside them."""
        recalls = [float(each.counts.estimate(Metric.RECALL).value) for each in self.columns]
        if any(map(math.isnan, recalls)):
            return ""
        names = (
            c.heading[0].lower() if c.is_baseline else quoted(c.record.name) for c in self.columns
        )
        found = ", ".join(f"{n} {recall:.0%}" for n, recall in zip(names, recalls, strict=True))
        outcome = quoted(self.pins[0].outcome.positive_name)
        return f"Found, of those whose outcome is {outcome}: {found}."


def _frontier(record: PinRecord, fairness: Metric) -> tuple[tuple[float | None, float | None], ...]:
    """Each point's fairness and accuracy. An old pin has only the impact ratio's."""
    if fairness is Metric.IMPACT_RATIO or not record.path:
        return record.frontier if fairness is Metric.IMPACT_RATIO else ()
    counts = stack_counts([record.process_of(step.groups).counts for step in record.path])
    across, up = (counts.estimate(each).value.tolist() for each in (fairness, Metric.ACCURACY))
    return tuple(zip(across, up, strict=True))


def named_groups(record: PinRecord, standard: Standard) -> set[tuple[str, str | None]]:
    """The leading pair, and that of the baseline."""
    finding = record.process.finding(standard)
    before = judge_decisions(record.process.baseline, finding.criterion)
    pairs = filter(None, (finding.lead, before.lead))
    return {(each.attribute, group) for each in pairs for group in (each.group, each.against)}


def panels(review: Review) -> list[Panel]:
    """The leading pin's comes first."""
    alike: dict[str, list[PinRecord]] = {}
    for pin in review.pins:
        alike.setdefault(pin.record.rows_key, []).append(pin.record)
    found = [Panel(tuple(each)) for each in alike.values()]

    def leads(panel: Panel) -> bool:
        is_chosen = any(_is_chosen(each, review) for each in panel.columns)
        return is_chosen or any(each is review.lead for each in panel.pins)

    return sorted(found, key=lambda panel: not leads(panel))


def review_summary(review: Review) -> tuple[Card, list[Block], Charts]:
    """The Review page's first screen: the card, and the leading pins' board and chart."""
    lead, (panel, *others) = review.lead, panels(review)
    shown = next((each for each in panel.pins if each is lead), panel.pins[-1])
    board: list[Block] = [panel.brief(review, shown), Say(trade_sentences(lead))]
    board.append(Caution(*_worst(panel)))
    board += [
        Caution(what_differs(panel.pins[0], each.pins[0]), "They are below.") for each in others
    ]
    chart = panel.chart(review.standard.main) or groups_chart(shown, review.standard)
    return review_card(review), board, Charts(chart and replace(chart, height=250))


def _worst(panel: Panel) -> Iterator[str]:
    for each in panel.pins:
        process = each.process
        found = decision_cautions(process.counts.everyone, each.decided, process.expected_rate)
        yield from (f"{quoted(each.name)}: {notice.message}" for notice in found[:1])


def review_details(review: Review) -> list[Block]:
    blocks: list[Block] = []
    for at, panel in enumerate(panels(review)):
        shown = next((each for each in panel.pins if each is review.lead), panel.pins[-1])
        whole: list[Block] = [
            *panel.boards(review, _SHOWN_PINS),
            Say(panel.who_is_found()),
            Facts([(each.name, " ".join(each.notes)) for each in panel.pins if each.notes]),
        ]
        more: list[Block] = [
            Charts(groups_chart(shown, review.standard)),
            Sheet(panel.figures_sheet(review.standard)),
            Facts([(each.name, " ".join(each.cautions)) for each in panel.pins if each.cautions]),
        ]
        if at:
            blocks += [panel.brief(review, shown), Caution(*_worst(panel))]
        blocks += [
            Folded("Every group, and its errors", whole),
            Folded("Intervals and cautions", more),
        ]
    return blocks


def groups_chart(record: PinRecord, standard: Standard) -> Chart | None:
    if not (counts := record.process.counts).breakdowns:
        return None
    chart = notion_rates_charts(counts[None], standard.main, height=330)[0]
    return replace(chart, title=f"Each group under {quoted(record.name)}")


def _is_chosen(column: Column, review: Review) -> bool:
    pin, chosen = review.named(column.record.name), review.decision.chosen
    if column.is_baseline:
        return bool(pin and pin.today and pin.today.name == chosen)
    return column.record.name == chosen


def _cell(column: Column, rate: Callable[[Tally], Rate], group: int) -> BoardCell:
    process = column.record.process
    now, before = (
        float(rate(process.tally(of_baseline=each)).value[group])
        for each in (column.is_baseline, True)
    )
    if not column.has_change or math.isnan(now):
        return BoardCell(formats.percent(now))
    # The change is between the rounded figures, so that a reader's own subtraction agrees.
    moved = round(100 * now, 1) - round(100 * before, 1)
    return _changed(formats.percent(now), moved, 1, process.change(rate, group))


def _pair_cell(column: Column, pair: Pair, criterion: Criterion) -> BoardCell:
    process = column.record.process
    now, before = (pair.figure_in(each, criterion) for each in (column.counts, process.baseline))
    shown = as_plain(figure(criterion, now))
    if not column.has_change or math.isnan(now + before):
        return BoardCell(shown)
    scale, places = (1, 2) if criterion.is_ratio else (100, 1)
    return _changed(shown, scale * (now - before), places, process.pair_change(pair, criterion))


def _accuracy_cell(column: Column) -> BoardCell:
    shown = formats.percent(column.counts.estimate(Metric.ACCURACY).value)
    change = column.record.process.change(Metric.ACCURACY)
    if not column.has_change or math.isnan(change.value):
        return BoardCell(shown)
    return _changed(shown, 100 * float(change.value), 1, change)


def _cost_cell(column: Column) -> BoardCell:
    """At the pin's own costs, if it has any."""
    if (costs := column.record.settings.operating_point.costs) is None:
        return BoardCell("")
    everyone = column.counts.everyone
    figure, change = cost_text(everyone, costs), column.record.process.cost_change(costs)
    if not column.has_change or everyone.favours_unlabelled or math.isnan(change.value):
        return BoardCell(figure)
    return _changed(figure, float(change.value), 0, change)


def _changed(figure: str, moved: float, places: int, change: Estimate) -> BoardCell:
    is_noise, amount = not change.excludes_zero, formats.signed(moved, places) if moved else "0"
    return BoardCell(figure, f"{WITHIN_NOISE * is_noise} {amount}".strip(), is_noise)


def _key(review: Review, record: PinRecord, has_changes: bool, hidden: int) -> str:
    counts, decided = record.process.counts, record.decided
    is_prediction = counts.everyone.has_labels and decided.column == record.outcome.column
    parts = {
        f"The verdict is by {standard_name(review.standard)}.": True,
        "Each share is of the whole group. All come from the same "
        f"{counts.everyone.n:,} people in {quoted(record.files.scored.name)}.": True,
        f"Favoured means {'predicted ' * is_prediction}{quoted(decided.favourable_name)}.": True,
        "Beside a figure is its change in points from the baseline on its left, with "
        f"{WITHIN_NOISE} where that could be chance.": has_changes,
        f"The full tables have {counted(hidden, 'more group')}.": hidden,
    }
    return " ".join(sentence for sentence, applies in parts.items() if applies)
