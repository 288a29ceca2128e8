"""Does a score rank as well, and mean the same, in every group? AUC and calibration, as shown."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from fairshift.metrics.cell_suppression import POOL, destinations
from fairshift.metrics.counts import People
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import Estimate
from fairshift.metrics.score_quality import ScoreQuality, calibration, score_quality
from fairshift.notices import quoted
from fairshift.people.groups import Attribute, GroupRules
from fairshift.questions.analysis.audited import Audit
from fairshift.questions.review.review import CALIBRATION_TITLE, SCORES_TITLE
from fairshift.questions.shared.audited_words import subject_name
from fairshift.render import formats, style
from fairshift.render.blocks import Aside, Block, Charts, Heading, Say, Sheet
from fairshift.render.scene import Chart

_MOST_LINES = 6
_BANDS_KEY = f"A band of scores with under {LEAST_GROUP} of a group's people is left out."


def quality_by_group(audit: Audit) -> list[ScoreQuality]:
    """Empty unless there are scores and outcomes."""
    subject = audit.subject
    if not subject.has_scores:
        return []
    return score_quality(subject.people, subject.own.raw, subject.own.sign)


def score_blocks(audit: Audit, found: Sequence[ScoreQuality]) -> list[Block]:
    """The table, and a calibration chart for each attribute."""
    if not found:
        return []
    charts = (
        _calibration_chart(audit, each)
        for each in audit.subject.people.attributes
        if not each.is_estimated
    )
    return [Sheet(_sheet(found)), Aside(_key(audit)), Charts(*charts), Aside(_BANDS_KEY)]


def score_record(audit: Audit) -> list[Block]:
    """For a report, which has no small group, and none to be had by subtraction."""
    subject = audit.subject
    if not (subject.has_scores and subject.has_labels):
        return []
    people, scores = _with_small_groups_pooled(audit), subject.own.raw
    found = score_quality(people, scores, subject.own.sign)
    if not found or not len(sheet := _sheet(found, least=LEAST_GROUP)):
        return []
    whose, positive = subject_name(subject), quoted(subject.cohort.outcome.positive_name)
    return [
        Heading(f"{SCORES_TITLE}, for {whose}"),
        Say(_key(audit), f"Groups with under {LEAST_GROUP} known outcomes are left out."),
        Sheet(sheet),
        Heading(f"{CALIBRATION_TITLE}, for {whose}"),
        Say(f"The share whose outcome is {positive}, by band of scores.", _BANDS_KEY),
        Sheet(_bands_sheet(people, audit)),
    ]


def _key(audit: Audit) -> str:
    positive = quoted(audit.subject.cohort.outcome.positive_name)
    return (
        f"The base rate is the share whose outcome is {positive}. AUC is the chance that the score "
        "ranks such a person ahead of another in the same group; 0.5 is no skill. If the score is "
        "a calibrated probability, its mean is near the base rate."
    )


def _sheet(found: Sequence[ScoreQuality], least: int = 1) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Attribute": each.attribute,
            "Group": group or formats.MISSING_GROUP,
            "Known outcomes": f"{each.base_rate.people[at]:,}",
            "AUC (95% CI)": _auc_text(each.auc[at]),
            "Mean score": formats.amount(each.mean_score[at]),
            "Base rate": formats.percent(each.base_rate.value[at]),
        }
        for each in found
        for at, group in enumerate(each.groups)
        if each.base_rate.people[at] >= least
    )


def _auc_text(auc: Estimate) -> str:
    value, low, high = (formats.decimal(each, 2) for each in (auc.value, auc.low, auc.high))
    return value if np.isnan(auc.low) else f"{value} ({low} to {high})"


def _bands_sheet(people: People, audit: Audit) -> pd.DataFrame:
    rows = []
    for attribute in people.attributes:
        bands = calibration(people, audit.subject.own.raw, attribute)
        edges = [formats.amount(edge) for edge in bands.edges]
        names = [f"under {edges[0]}", *(f"{a} to {b}" for a, b in pairwise(edges))]
        names.append(f"{edges[-1]} or more")
        for group, rates in zip(attribute.groups, bands.base_rate.value, strict=True):
            shown = {n: f"{r:.0%}" for n, r in zip(names, rates, strict=True) if np.isfinite(r)}
            if shown:
                row = dict.fromkeys(names) | shown
                rows.append({"Group": formats.group_name(attribute.name, group)} | row)
    return pd.DataFrame(rows).dropna(axis="columns", how="all").fillna("")


def _with_small_groups_pooled(audit: Audit) -> People:
    """As the report's other tables count them."""
    people, attributes = audit.subject.people, []
    for each, home in zip(people.attributes, destinations(audit.counts), strict=True):
        if not each.is_estimated:
            rules = GroupRules((*each.rules.unstated, POOL))
            attributes.append(Attribute(each.name, (*each.groups, POOL), home[each.codes], rules))
    return replace(people, attributes=tuple(attributes))


def _calibration_chart(audit: Audit, attribute: Attribute) -> Chart:
    bands = calibration(audit.subject.people, audit.subject.own.raw, attribute)
    rate = bands.base_rate.estimate()
    known = np.isfinite(rate.value)
    fullest = np.argsort(-known.sum(axis=1), kind="stable")[:_MOST_LINES]
    traces = []
    for symbol, at in zip(style.SYMBOLS, np.sort(fullest), strict=False):
        x, each, group = bands.mean_score[at][known[at]], rate[at][known[at]], attribute.groups[at]
        colour = style.group_colour(at, group)
        name = style.plain(formats.group_name(attribute.name, group), 30)
        if len(x):
            traces += [
                style.band(x, each, colour),
                style.line(x, each.value, colour, width=1.5),
                style.dots(x, each.value, colour, 9, symbol, name=name),
            ]
    axes = style.axis("Score"), style.axis("Share really positive", [0, 1], tickformat=".0%")
    return Chart(f"Calibration by {attribute.name}", style.layout(*axes, legend=True), traces)
