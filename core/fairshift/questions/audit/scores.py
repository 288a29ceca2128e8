"""AUC and calibration by group, as tables and charts.

They show whether a score ranks as well, and means the same, in every group.
`metrics/score_quality.py` computes them.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.cell_suppression import POOL, destinations
from fairshift.metrics.counts import People
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import Estimate
from fairshift.metrics.score_quality import ScoreQuality, calibration, score_quality
from fairshift.people.groups import Attribute, GroupRules
from fairshift.questions.analysis.audited import Audit
from fairshift.questions.review.review import CALIBRATION_TITLE, SCORES_TITLE
from fairshift.questions.shared.audited_words import subject_name
from fairshift.render import formats, style
from fairshift.render.blocks import Aside, Block, Cells, Charts, Heading, Say, Sheet
from fairshift.render.scene import Chart
from fairshift.text import Column, Group, Interval, Text

_MOST_LINES = 6  # groups in one calibration chart, beyond which it cannot be read
_LONGEST_LEGEND_ENTRY = 30  # characters
_BANDS_KEY = Text(
    "A band of scores with under {least} of a group's people is left out.", least=LEAST_GROUP
)


def quality_by_group(audit: Audit) -> list[ScoreQuality]:
    """Return each attribute's AUCs and base rates, or nothing without scores and outcomes."""
    subject = audit.subject
    if not subject.has_scores:
        return []
    qualities = score_quality(subject.people, subject.own.raw, subject.own.sign)
    return [quality.without_auc() for quality in qualities] if subject.is_cut else qualities


def auc_blocks(audit: Audit, qualities: Sequence[ScoreQuality]) -> list[Block]:
    """Return the table of AUCs by group, and its key."""
    if not qualities or audit.subject.is_cut:
        return []
    return [_auc_sheet(qualities), Aside(_auc_key(audit))]


def score_blocks(audit: Audit, qualities: Sequence[ScoreQuality]) -> list[Block]:
    """Return the table of AUCs, and a calibration chart for each recorded attribute."""
    if not qualities or audit.subject.is_cut:
        return []
    recorded = [each for each in audit.subject.people.attributes if not each.is_estimated]
    charts = [_calibration_chart(audit, attribute) for attribute in recorded]
    return [*auc_blocks(audit, qualities), Charts(*charts), Aside(_BANDS_KEY)]


def score_record(audit: Audit) -> list[Block]:
    """Return the sections on AUC and calibration that a review keeps for its report.

    They show no small group, and none can be recovered by subtraction from its other tables.
    """
    subject = audit.subject
    if not (subject.has_scores and subject.has_labels) or subject.is_cut:
        return []
    people = _with_small_groups_suppressed(audit)
    qualities = score_quality(people, subject.own.raw, subject.own.sign)
    aucs = _auc_sheet(qualities, least_outcomes=LEAST_GROUP)
    if not aucs.rows:
        return []
    whose = subject_name(subject)
    positive = subject.cohort.outcome.positive_label
    left_out = Text("Groups with under {least} known outcomes are left out.", least=LEAST_GROUP)
    bands = Text("The share whose outcome is {positive}, by band of scores.", positive=positive)
    return [
        Heading(Text("{title}, for {whose}", title=SCORES_TITLE, whose=whose)),
        Say(_auc_key(audit), left_out),
        aucs,
        Heading(Text("{title}, for {whose}", title=CALIBRATION_TITLE, whose=whose)),
        Say(bands, _BANDS_KEY),
        _calibration_sheet(people, subject.own.raw),
    ]


def _auc_key(audit: Audit) -> Text:
    return Text(
        "The base rate is the share whose outcome is {positive}. AUC is the probability that the "
        "score ranks such a person ahead of one with the other outcome; 0.5 is guessing. A "
        "calibrated probability has a mean near the base rate.",
        positive=audit.subject.cohort.outcome.positive_label,
    )


def _auc_sheet(qualities: Sequence[ScoreQuality], least_outcomes: int = 1) -> Sheet:
    """Return a row for each group that has at least so many known outcomes."""
    rows = []
    for quality in qualities:
        for index, group in enumerate(quality.groups):
            known_outcomes = quality.base_rate.people[index]
            if known_outcomes < least_outcomes:
                continue
            row: Cells = {
                "Attribute": Column(quality.attribute),
                "Group": Group(quality.attribute, group, is_bare=True),
                "Known outcomes": f"{known_outcomes:,}",
                "AUC (95% CI)": _auc_text(quality.auc[index]),
                "Mean score": formats.amount(quality.mean_score[index]),
                "Base rate": formats.percent(quality.base_rate.value[index]),
            }
            rows.append(row)
    return Sheet(rows)


def _auc_text(auc: Estimate) -> Text:
    if np.isnan(auc.low):
        return Text("{auc:.2f}", auc=auc.value)
    interval = Interval(formats.decimal(auc.low, 2), formats.decimal(auc.high, 2))
    return Text("{auc:.2f}{interval}", auc=auc.value, interval=interval)


def _calibration_sheet(people: People, scores: Floats) -> Sheet:
    """Return each group's base rate in each band of scores, without any empty row or column."""
    rows = []
    filled_bands: set[str] = set()
    for attribute in people.attributes:
        bands = calibration(people, scores, attribute)
        names = _band_names(bands.edges)
        for group, rates in zip(attribute.groups, bands.base_rate.value, strict=True):
            by_band = zip(names, rates, strict=True)
            known = {name: f"{rate:.0%}" for name, rate in by_band if np.isfinite(rate)}
            if not known:
                continue
            row: Cells = {"Group": Group(attribute.name, group)}
            for name in names:
                row[name] = known.get(name, "")
            rows.append(row)
            filled_bands.update(known)
    return Sheet(rows).only({"Group", *filled_bands})


def _band_names(edges: Floats) -> list[str]:
    written = [formats.amount(edge) for edge in edges]
    between = [f"{low} to {high}" for low, high in pairwise(written)]
    return [f"under {written[0]}", *between, f"{written[-1]} or more"]


def _with_small_groups_suppressed(audit: Audit) -> People:
    """Return the people, with small groups merged as in the report's other tables."""
    people = audit.subject.people
    attributes = []
    for attribute, destination in zip(people.attributes, destinations(audit.counts), strict=True):
        if attribute.is_estimated:
            continue
        groups = (*attribute.groups, POOL)
        rules = GroupRules((*attribute.rules.unstated, POOL))
        attributes.append(Attribute(attribute.name, groups, destination[attribute.codes], rules))
    return replace(people, attributes=tuple(attributes))


def _calibration_chart(audit: Audit, attribute: Attribute) -> Chart:
    """Return the base rate against the mean score in each band, with a line for each group."""
    bands = calibration(audit.subject.people, audit.subject.own.raw, attribute)
    base_rates = bands.base_rate.estimate()  # indexed by (group, band)
    is_known = np.isfinite(base_rates.value)
    with_most_bands = np.argsort(-is_known.sum(axis=1), kind="stable")[:_MOST_LINES]
    traces = []
    for symbol, index in zip(style.SYMBOLS, np.sort(with_most_bands), strict=False):
        x = bands.mean_score[index][is_known[index]]
        if not len(x):
            continue
        y = base_rates[index][is_known[index]]
        group = attribute.groups[index]
        colour = style.group_colour(index, group)
        name = style.plain(Group(attribute.name, group), _LONGEST_LEGEND_ENTRY)
        traces += [
            style.band(x, y, colour),
            style.line(x, y.value, colour, width=1.5),
            style.dots(x, y.value, colour, 9, symbol, name=name),
        ]
    y_axis = style.axis("Observed share positive", [0, 1], tickformat=".0%")
    layout = style.layout(style.axis("Score"), y_axis, legend=True)
    return Chart(Text("Calibration by {by}", by=Column(attribute.name)), layout, traces)
