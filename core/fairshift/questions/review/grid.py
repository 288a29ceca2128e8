"""The grid: each option of a panel against every notion, its quality, its cost and its cautions.

The best figure in a row is marked, by its estimate alone. A degenerate option is never marked,
since to give everyone one decision looks fair, and can be cheap.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairshift.enums import Notion
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Cause, Finding
from fairshift.metrics.operating import Costs
from fairshift.metrics.skill import FLAW_WORDS
from fairshift.metrics.standard import Criterion, Standard
from fairshift.questions.review.board import SHOWN_FIGURES, Column, Panel
from fairshift.questions.review.review import Review
from fairshift.render import formats
from fairshift.render.blocks import Grid, GridCell, GridColumn, GridRow
from fairshift.render.finding import badge_of, figure_text, pair_measure, reason
from fairshift.render.phrases import cost_text, describe_costs
from fairshift.render.standards import NOTION_NAMES, figure, target_number
from fairshift.text import Part, Text, joined, listed, sentences

_NEEDS_OUTCOMES = "needs true outcomes"
_NOT_APPLICABLE = "–"
_BIASED_CAUSES = (Cause.MISSING_OUTCOMES, Cause.RATE_UNDEFINED)  # the figure is not to be ranked
_COMPARED_RATES = {
    Notion.PARITY: "selection rates",
    Notion.OPPORTUNITY: "wrong refusals",
    Notion.ODDS: "both error rates",
    Notion.PRECISION: "precision",
}
_QUALITY_MEANINGS = (
    "Precision is the share of those predictions that are right, and recall the share of those "
    "people found."
)


@dataclass(frozen=True)
class _Ranking:
    """A row that has a better direction. `merits` are by column: higher is better, NaN unranked."""

    row: GridRow
    merits: Sequence[float] = ()

    def best(self, columns: Sequence[Column]) -> list[int]:
        """Return the columns with the best figure as it is shown, of those that are of any use."""
        ranked = [
            index
            for index, merit in enumerate(self.merits)
            if not (math.isnan(merit) or columns[index].flaw)
        ]
        if not ranked:
            return []
        best_figure = self.row.cells[max(ranked, key=self.merits.__getitem__)].figure
        return [index for index in ranked if self.row.cells[index].figure == best_figure]

    def marked(self, columns: Sequence[Column]) -> GridRow:
        """Return the row with its best cells marked, unless they beat no other ranked cell."""
        best = self.best(columns)
        least_of_best = min((self.merits[index] for index in best), default=math.nan)
        if not any(merit < least_of_best for merit in self.merits):
            return self.row
        cells = [replace(cell, is_best=index in best) for index, cell in enumerate(self.row.cells)]
        return replace(self.row, cells=cells)


def options_grid(panel: Panel, review: Review) -> Grid:
    """Return the grid of one panel, under the review's standard and at its costs."""
    columns = panel.columns
    headings = []
    for name, column in zip(panel.names, columns, strict=True):
        warning = FLAW_WORDS[column.flaw] if column.flaw else ""
        headings.append(GridColumn(name, column.description, warning))
    rows = [ranking.marked(columns) for ranking in _rankings(panel, review)]
    if any(column.has_change for column in columns):
        rows.append(_moves_row(panel))
    rows.append(GridRow("Cautions", "", [_cautions_cell(column) for column in columns]))
    return Grid(headings, rows, _key(panel, review), panel.chosen_index(review))


def gives_up(panel: Panel, review: Review) -> Text:
    """Return each row in which another option beats the chosen one, with both figures."""
    chosen = panel.chosen_index(review)
    if chosen is None or len(panel.columns) < 2:
        return Text()
    name = panel.names[chosen]
    if flaw := panel.columns[chosen].flaw:
        return Text("The chosen option, {name}, {flaw}.", name=name, flaw=FLAW_WORDS[flaw])

    losses_by_rival: dict[int, list[Text]] = {}
    for ranking in _rankings(panel, review):
        best = ranking.best(panel.columns)
        if not best or chosen in best or math.isnan(ranking.merits[chosen]):
            continue
        rival = best[-1]  # of equals, a pin rather than its baseline
        loss = Text(
            "{row} ({best} against {own})",
            row=ranking.row.name.lower(),
            own=ranking.row.cells[chosen].figure,
            best=ranking.row.cells[rival].figure,
        )
        losses_by_rival.setdefault(rival, []).append(loss)
    if not losses_by_rival:
        return Text("In the rows that can be ranked, no option beats {name}.", name=name)
    losses = [
        Text(
            "{rival} is better on {rows}",
            rival=panel.names[rival],
            rows=listed(Text.of, rows, len(rows)),
        )
        for rival, rows in losses_by_rival.items()
    ]
    given_up = Text("What {name} gives up: {losses}.", name=name, losses=joined(losses, "; "))
    return sentences(given_up, _better_within_standard(panel, review, chosen))


def _better_within_standard(panel: Panel, review: Review, chosen: int) -> Text:
    """Return the option that meets the standard and beats the chosen one on cost, or on accuracy.

    The best in that row often fails the standard, and would hide the choice that the board had.
    """
    costs = review.costs_in_force
    ranking = _cost_ranking(panel, costs) if costs else _quality_ranking(panel, Metric.ACCURACY)
    merits, cells = ranking.merits, ranking.row.cells
    better = [
        index
        for index, merit in enumerate(merits)
        if merit > merits[chosen]
        and cells[index].figure != cells[chosen].figure
        and not panel.columns[index].flaw
        and panel.columns[index].finding(review.standard).passes()
    ]
    if not better:
        return Text()
    rival = max(better, key=merits.__getitem__)
    template = "{rival} meets the standard and is more accurate ({best} against {own})."
    if costs:
        template = "{rival} meets the standard and costs less ({best} against {own})."
    return Text(
        template, rival=panel.names[rival], best=cells[rival].figure, own=cells[chosen].figure
    )


def _rankings(panel: Panel, review: Review) -> list[_Ranking]:
    """Return the rows of the notions, of the quality and of any cost."""
    rankings = [
        _notion_ranking(panel, each, review.standard) for each in _criteria(review.standard)
    ]
    rankings += [_quality_ranking(panel, metric) for metric in SHOWN_FIGURES]
    if review.costs_in_force:
        rankings.append(_cost_ranking(panel, review.costs_in_force))
    return rankings


def _criteria(standard: Standard) -> list[Criterion]:
    """Return each notion's stated targets or its usual one, always in the order of the notions."""
    criteria = []
    for notion in Notion:
        stated = [criterion for criterion in standard.criteria if criterion.notion is notion]
        criteria += stated or [Criterion.usual(notion)]
    return criteria


def _notion_ranking(panel: Panel, criterion: Criterion, standard: Standard) -> _Ranking:
    template = "{rates}: ratio ≥ {target}" if criterion.is_ratio else "{rates}: gap ≤ {target}"
    gloss = Text(template, rates=_COMPARED_RATES[criterion.notion], target=target_number(criterion))
    row = GridRow(NOTION_NAMES[criterion.notion], gloss, is_standard=criterion in standard.criteria)
    if criterion.notion is not Notion.PARITY and not panel.has_labels:
        return _Ranking(replace(row, lacking=_NEEDS_OUTCOMES))
    findings = [column.judge(criterion) for column in panel.columns]
    cells = [_verdict_cell(finding) for finding in findings]
    return _Ranking(replace(row, cells=cells), [_fairness_merit(each) for each in findings])


def _verdict_cell(finding: Finding) -> GridCell:
    pair = finding.lead
    criterion = finding.criterion
    if pair is None:
        shown = "withheld" if finding.withheld else formats.UNDEFINED
        return GridCell(shown, badge_of(finding), reason(finding))
    evidence = Text(
        "{measure}: {figure}.",
        measure=pair_measure(pair, criterion),
        figure=figure_text(pair, criterion),
    )
    shown = figure(criterion, float(pair.estimate(criterion).value)).written()
    return GridCell(shown, badge_of(finding), sentences(evidence, reason(finding)))


def _fairness_merit(finding: Finding) -> float:
    """Return by how much the figure clears its target, or NaN if it does not tell the whole."""
    if finding.lead is None or finding.withheld or finding.cause in _BIASED_CAUSES:
        return math.nan
    return float(finding.criterion.margin(finding.lead.estimate(finding.criterion).value))


def _quality_ranking(panel: Panel, metric: Metric) -> _Ranking:
    if not panel.has_labels:
        return _Ranking(GridRow(metric.label, "", lacking=_NEEDS_OUTCOMES))
    template = "" if metric is Metric.ACCURACY else "for {outcome}"
    gloss = Text(template, outcome=panel.pins[0].outcome.positive_label)
    values = [float(column.counts.estimate(metric).value) for column in panel.columns]
    row = GridRow(metric.label, gloss, [GridCell(formats.percent(value)) for value in values])
    return _Ranking(row, () if panel.lacks_outcomes else values)


def _cost_ranking(panel: Panel, costs: Costs) -> _Ranking:
    row = GridRow("Cost", "for each 1,000 people")
    if not panel.has_labels:
        return _Ranking(replace(row, lacking=_NEEDS_OUTCOMES))
    tallies = [column.counts.everyone for column in panel.columns]
    row = replace(row, cells=[GridCell(cost_text(tally, costs)) for tally in tallies])
    savings = [-float(costs.per_thousand(tally)) for tally in tallies]
    return _Ranking(row, () if panel.lacks_outcomes else savings)


def _moves_row(panel: Panel) -> GridRow:
    """Return how many people gain and lose the favourable decision, against each baseline."""
    cells = []
    for column in panel.columns:
        if not column.has_change:
            cells.append(GridCell(_NOT_APPLICABLE))
            continue
        gains, losses = column.record.process.moves
        cells.append(GridCell(f"{gains[0]:,} / {losses[0]:,}"))
    baselines = [
        name
        for name, column in zip(panel.names, panel.columns, strict=True)
        if not column.has_change
    ]
    baseline = baselines[0] if len(baselines) == 1 else "the baseline to its left"
    return GridRow("People who gain / lose", Text("against {baseline}", baseline=baseline), cells)


def _cautions_cell(column: Column) -> GridCell:
    """Return the number of a pin's cautions. Those of a baseline are not recorded."""
    if column.is_baseline:
        return GridCell(_NOT_APPLICABLE)
    return GridCell(str(len(column.record.cautions)))


def _key(panel: Panel, review: Review) -> Text:
    """Return the small print: whose figures these are, and at what costs."""
    first = panel.pins[0]
    key: list[Part] = [
        Text(
            "All are for the same {people:,} people. To gain is to be newly selected: {side}.",
            people=first.process.counts.everyone.n,
            side=first.decided.favourable_label,
        )
    ]
    if panel.has_labels:
        key.append(_QUALITY_MEANINGS)
    if review.costs_in_force:
        template = "As entered, {costs}." if review.costs else "As pinned, {costs}."
        key.append(Text(template, costs=describe_costs(review.costs_in_force)))
    elif any(pin.record.settings.operating_point.costs for pin in review.pins):
        key.append("The pins' own costs differ, so no cost is shown until the review has its own.")
    if panel.has_labels and panel.lacks_outcomes:
        key.append("Outcomes are missing, so accuracy, precision, recall and cost are not ranked.")
    return sentences(*key)
