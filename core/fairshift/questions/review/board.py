"""A review, in sentences and in people per thousand."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from fairshift.metrics.cautions import decision_cautions
from fairshift.metrics.definitions import Metric, notion_metric
from fairshift.metrics.finding import judge
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.notices import counted, quoted
from fairshift.options import Notion
from fairshift.people.roles import AuditedColumn
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.review.review import (
    Measure,
    Panel,
    Review,
    change,
    paired_change,
    path_metrics,
    per_thousand,
)
from fairshift.questions.shift.words import METHOD_NAMES
from fairshift.questions.tradeoff.charts import frontier_chart, path_frame
from fairshift.questions.tradeoff.words import NOTION_GAP_WORDS, point_aim, point_label
from fairshift.render import formats, style
from fairshift.render.charts import group_rates_chart
from fairshift.render.finding import evidence_sentences, getting, verdict_sentence
from fairshift.render.phrases import (
    TODAY,
    among_favoured,
    describe_operating_point,
    describe_today,
    in_costs,
)
from fairshift.render.scene import Chart, Scene, Slider

BASELINE = "Unconstrained model"
WITHIN_NOISE = "≈"


@dataclass(frozen=True)
class Cell:
    people: str
    change: str = ""
    is_noise: bool = False


@dataclass(frozen=True)
class Board:
    """For each group, one row for each measure, with one cell for each column."""

    columns: list[tuple[str, str]]
    groups: list[tuple[str, dict[str, list[Cell]]]]
    key: str


def cannot_show(has_model: bool, has_labels: bool) -> list[str]:
    limits = {
        "The choice was made with the scored rows in view, so its figures are a little flattering. "
        "Check them again on fresh people.": has_model,
        "Every figure takes the recorded outcomes as the truth. They may record past bias, and if "
        "they are past decisions, “wrongly” only means “otherwise than before”.": has_labels,
        "With no true outcomes, it shows who is favoured, but not whether rightly.": not has_labels,
    }
    return [
        *(limit for limit, applies in limits.items() if applies),
        "Only recorded attributes were checked. A group that nobody recorded may be badly served.",
        "Even rates between groups do not show that similar individuals are treated alike.",
        "Dropping a protected column does not remove it: other columns can stand in for it.",
        "The figures hold for people like these. On another population they can change.",
        "No figure says whether this should be predicted at all, and none is a legal verdict.",
    ]


def baseline_name(record: PinRecord) -> str:
    return TODAY if record.today else BASELINE


def trade_sentence(record: PinRecord) -> str:
    """What is gained and given up, against the baseline."""
    if record.baseline is None:
        return ""
    if record.repeats_baseline:
        whose = "today's process" if record.today else "the model with no fairness constraint"
        return f"It decides exactly as {whose} does."
    now, before = record.counts(), record.counts(of_baseline=True)
    baseline = "today" if record.today else "with no constraint"
    parts = []
    if (pair := judge(before).lead) and (rates := pair.rates_in(now))[1]:
        names = [(each.attribute, each.group) for each in record.groups]
        cells = record.joint()[names.index((pair.attribute, pair.group))].sum(axis=0)
        good = int(record.outcome.favourable_is_positive)
        more = int(cells[good, 1 - good] - cells[1 - good, good])
        whose = (
            f"today's process ({describe_today(record.today)})"
            if record.today
            else "a model with no fairness constraint"
        )
        parts.append(
            f"Against {whose}, it favours {abs(more):,} {'more' if more >= 0 else 'fewer'} of the "
            f"{pair.people[0]:,} people in {formats.quoted_group(pair.attribute, pair.group)}"
            f", and takes their ratio to {formats.quoted_group(pair.attribute, pair.against)} from "
            f"{pair.ratio:.2f} to {rates[0] / rates[1]:.2f}."
        )
    if now.everyone.has_labels:
        loss = paired_change(record, Metric.BAD_AMONG_FAVOURED)
        parts.append(among_favoured(now.everyone, before.everyone, record.outcome, baseline, loss))
        if costs := record.settings.operating_point.costs:
            parts.append(in_costs(now.everyone, before.everyone, costs, baseline))
    return " ".join(parts)


def describe_pin(record: PinRecord) -> str:
    settings, audited = record.settings, record.settings.roles.audited
    if record.point is None:
        cut = f", cut at {record.threshold:g}" if audited and audited.is_score else ""
        return f"Your column {quoted(audited and audited.column)}{cut}"
    parts = [
        settings.learner.name,
        point_aim(record.point),
    ]
    if not record.point.is_unconstrained and settings.notion is not Notion.PARITY:
        parts.append(f"judged by {NOTION_GAP_WORDS[settings.notion]}")
    if settings.adaptation.method:
        parts.append(METHOD_NAMES[settings.adaptation.method].lower())
    return ", ".join([*parts, describe_operating_point(settings.operating_point)])


def review_headline(review: Review) -> str:
    record, counts = review.lead, review.lead.counts()
    lead = "Chosen: " if review.decision.chosen == record.name else ""
    lead = f"{lead}{quoted(record.name)}. Under it," if lead else f"Under {quoted(record.name)},"
    if record.point is None and review.decision.chosen != record.name:
        lead = f"By {quoted(record.name)},"
    accuracy = float(counts.estimate(Metric.ACCURACY).value)
    # Against today's process the cost has its own measure, and accuracy would only distract.
    is_silent = math.isnan(accuracy) or record.today
    right = "" if is_silent else f" It is right for {formats.in_100(accuracy)}."
    finding = record.finding(review.target)
    shown = evidence_sentences(finding, counts, record.decided, record.outcome)
    return f"{verdict_sentence(finding)} {lead} {shown}{right}"


def who_is_found(panel: Panel) -> str:
    """Even rates are cheap for a model that finds nobody, so recall stands beside them."""
    before = "today's process" if panel.pins[0].today else "the unconstrained model"
    settings = {before: panel.baseline} if panel.baseline else {}
    settings |= {quoted(record.name): record.counts() for record in panel.pins}
    recalls = {name: counts.estimate(Metric.RECALL).value for name, counts in settings.items()}
    if any(map(math.isnan, recalls.values())):
        return ""
    found = ", ".join(f"{name} finds {100 * recall:.0f}" for name, recall in recalls.items())
    return f"Of 100 people who turn out {quoted(panel.pins[0].outcome.positive_name)}, {found}."


def pin_doubts(panel: Panel) -> list[str]:
    """The worst that can be said of each pin's decisions as a whole."""
    return [
        f"{quoted(record.name)}: {notice.message}"
        for record in panel.pins
        for notice in decision_cautions(
            record.counts().everyone, record.decided, record.expected_rate
        )[:1]
    ]


def board_of(panel: Panel, only: Collection[tuple[str, str | None]] | None = None) -> Board:
    """It has everyone and the groups in `only` or, by default, every group that is not small."""
    first, has_baseline = panel.pins[0], panel.baseline is not None
    columns = [(record.name, describe_pin(record)) for record in panel.pins]
    if first.today:
        columns.insert(0, (TODAY, describe_today(first.today)))
    elif first.baseline is not None:
        point = describe_operating_point(first.baseline.operating_point)
        columns.insert(0, (BASELINE, f"{first.baseline.learner.name}, {point}"))
    sizes = [sum(each.cells) for each in first.groups]
    shown = [
        at
        for at, each in enumerate(first.groups)
        if not at
        or (sizes[at] >= LEAST_GROUP if only is None else (each.attribute, each.group) in only)
    ]
    groups = []
    for at in shown:
        rows = {}
        for measure in panel.measures:
            cells = [_cell(record, measure, at, has_baseline) for record in panel.pins]
            before = formats.decimal(per_thousand(first, measure, of_baseline=True)[at], 0)
            rows[measure.value] = [Cell(before), *cells] if has_baseline else cells
        each = first.groups[at]
        groups.append((formats.group_name(each.attribute, each.group) if at else "Everyone", rows))
    key = [
        f"Each figure is out of 1,000 people in that group, and all come from the same "
        f"{sizes[0]:,} people in {quoted(first.files.scored.name)}.",
        f"The favoured are those who {getting(first.decided, first.counts(), first.outcome)} "
        f"{quoted(first.decided.favourable_name)}.",
    ]
    if len(panel.measures) > 1:
        key.append(
            f"A refusal is wrong if the person turned out {quoted(first.outcome.favourable_name)}, "
            "and a favour is wrong if they did not."
        )
    if has_baseline:
        key.append(
            f"Beside each figure is its change from the first column, with {WITHIN_NOISE} where "
            "that could be chance."
        )
    if hidden := len(sizes) - len(shown):
        key.append(f"The full tables have {counted(hidden, 'more group')}.")
    return Board(columns, groups, " ".join(key))


def _cell(record: PinRecord, measure: Measure, group: int, has_baseline: bool) -> Cell:
    people = per_thousand(record, measure)[group]
    if not has_baseline or math.isnan(people):
        return Cell(formats.decimal(people, 0))
    # The change is between the rounded figures, so that a reader's own subtraction agrees.
    moved = round(people) - round(per_thousand(record, measure, of_baseline=True)[group])
    is_noise = not change(record, measure, group).excludes_zero
    return Cell(
        formats.decimal(people, 0),
        f"{WITHIN_NOISE * is_noise} {formats.signed(moved, 0) if moved else 0}".strip(),
        is_noise,
    )


def reads_audited(pins: Iterable[Pin], audited: AuditedColumn | None) -> dict[str, str]:
    """By name, a warning for each pin that learnt from the column which is now audited."""
    return {
        pin.record.name: f"{quoted(pin.record.name)} learnt from {quoted(audited.column)}, which "
        "is now audited. Its model needs that column for every decision, so it cannot replace it. "
        "Pin the setting again to leave the column out."
        for pin in pins
        if audited
        and pin.model
        and audited.column in set(pin.model.features) - {*pin.model.path.required}
    }


def pins_chart(panel: Panel) -> Chart | None:
    """Each pin's accuracy against its fairness, on the frontier that it came from."""
    named = [(record.name, record.counts()) for record in panel.pins]
    named += [(baseline_name(panel.pins[0]), panel.baseline)] if panel.baseline else []
    metrics = (Metric.IMPACT_RATIO, Metric.ACCURACY)
    x, y = np.array([[counts.estimate(f).value for f in metrics] for _, counts in named]).T
    if len(named) < 2 or not np.isfinite(x + y).any():
        return None
    lines = [
        np.array(each, float).T for each in dict.fromkeys(s.frontier for s in panel.pins) if each
    ]
    traces = [style.line(across, up, style.GREY, width=1) for across, up in lines]
    symbols = ("circle", "square", "diamond", "triangle-up", "x", "cross", "star")
    traces += [
        style.dots(
            x[[at]],
            y[[at]],
            style.group_colour(at),
            15,
            symbols[at % len(symbols)],
            name=style.plain(name, 40),
        )
        for at, (name, _) in enumerate(named)
    ]
    across, up = (
        style.span(values, *(line[axis] for line in lines)) for axis, values in enumerate((x, y))
    )
    axes = style.metric_axis(metrics[0], across), style.metric_axis(metrics[1], up)
    return Chart(
        "Accuracy against fairness; grey lines are the frontiers",
        style.layout(*axes, legend=True),
        traces,
        height=330,
    )


def groups_chart(record: PinRecord) -> Chart | None:
    counts = record.counts()
    if not counts.breakdowns:
        return None
    return group_rates_chart(counts[None], f"Each group under “{record.name}”", height=330)


def pinned_scene(record: PinRecord, target: float) -> Scene:
    """A report's slider along the frontier that a pin came from."""
    curve, fairness = path_metrics(record), notion_metric(record.settings.notion)
    frames = [
        path_frame(
            curve,
            at,
            fairness,
            target,
            "the pinned setting" if at == record.index else point_label(p),
        )
        for at, p in enumerate(curve.points)
    ]
    charts = [frontier_chart(curve, Metric.ACCURACY, fairness, {}, None, target)]
    if curve.counts.breakdowns:
        charts.append(group_rates_chart(curve.counts, height=charts[0].height))
    meaning = "How hard the model is made to close the gap between groups."
    return Scene(charts, frames, Slider("Fairness", meaning, "strictest", "unconstrained"))
