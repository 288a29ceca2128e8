"""Each kind of model's score in SQL. It follows `LinearPath.scores` and `TiltedPath.scores`."""

import numpy as np
from sqlglot import exp

from fairshift.models.adjusted import CalibratedScore
from fairshift.models.boosting import Booster
from fairshift.models.calibration import Link
from fairshift.models.linear import MARGIN_DECIMALS, LinearPath
from fairshift.models.sql import nodes
from fairshift.models.sql.columns import Columns
from fairshift.models.sql.nodes import Node, Operand, minus, over, plus, times, total
from fairshift.models.sql.trees import booster_margin
from fairshift.models.tilted import GroupModel, TiltedPath
from fairshift.people.encoding import CategoryEncoding, Encoder, NumberEncoding
from fairshift.people.labels import POSITIVE

# Where log(softplus(z)) changes formula. Each is good to about 1e-14 within its range.
_STRAIGHT_BELOW = -36.0
_SERIES_BELOW = -5.0
_SERIES_TERMS = 6
_STRAIGHT_ABOVE = 36.0


def linear_score(path: LinearPath, columns: Columns) -> Node:
    """Return σ(intercept + each column's contribution), for a logistic or an additive model."""
    encoder = path.encoder
    basis = path.curves
    coefficients = path.coef[0]
    by_feature = np.zeros(len(encoder.names))  # 0 for a number that a curve replaces
    by_feature[basis.kept] = coefficients[: len(basis.kept)]

    terms: list[Operand] = [path.intercept[0]]
    for encoding, features in zip(encoder.encodings, encoder.spans, strict=True):
        weights = by_feature[features]
        column = encoding.column
        if isinstance(encoding, CategoryEncoding):
            branches = [(nodes.whole(place), weight) for place, weight in enumerate(weights)]
            terms.append(nodes.case(branches, 0.0, of=columns[column]))
        elif isinstance(encoding, NumberEncoding):
            if weights[0]:
                terms.append(times(columns.imputed(column), weights[0]))
            if encoding.flags_missing:
                terms.append(nodes.case([(nodes.is_null(columns[column]), weights[1])], 0.0))
    for curve, span in zip(basis.each, basis.spans, strict=True):
        heights = curve.heights @ coefficients[span]
        z_score = columns.imputed(curve.encoding.column)
        terms.append(nodes.interpolated(z_score, curve.knots, heights))

    margin = nodes.bounded_margin(columns.steps.named("margin", total(terms)))
    if basis.each:  # not ROUND, which some engines have only for decimals
        unit = 10.0**MARGIN_DECIMALS
        rounded = exp.Floor(this=plus(times(margin, unit), 0.5))
        margin = over(nodes.cast(rounded, "DOUBLE"), unit)
    return nodes.sigmoid(margin)


def tilted_score(path: TiltedPath, columns: Columns) -> Node:
    """Return η(x) − Σ λₖ Lₖ(x) through its link, for trees or an adjusted score."""
    encoder = path.encoder
    steps = columns.steps
    label = path.forest.label
    if isinstance(label, CalibratedScore):
        signed = times(columns.imputed(path.required[0]), label.sign)
        positive = steps.named("positive", nodes.interpolated(signed, label.knots, label.chances))
    else:
        assert isinstance(label, Booster)
        positive = _probability(label, encoder, columns)

    gaps = []
    for group_model in path.forest.groups:
        gaps += _gap_contributions(group_model, positive, encoder, columns)
    shifts = [times(gap, tilt) for gap, tilt in zip(gaps, path.tilts[0], strict=False)]
    tilted = steps.named("tilted", minus(positive, total(shifts))) if shifts else positive

    link = path.links[0]
    if link is None:
        return nodes.clipped(tilted, 0.0, 1.0)
    margin = steps.named("margin", _link_log_odds(link, tilted, columns))
    return nodes.sigmoid(nodes.bounded_margin(margin))


def _probability(booster: Booster, encoder: Encoder, columns: Columns) -> Node:
    margin = columns.steps.named("trees", booster_margin(booster, encoder, columns))
    return columns.steps.named("probability", nodes.sigmoid(nodes.bounded_margin(margin)))


def _gap_contributions(
    model: GroupModel, positive: Node, encoder: Encoder, columns: Columns
) -> list[Node]:
    """Return Lₖ(x) for each group, as `GroupModel.gap_contributions` does."""
    in_group = [_probability(booster, encoder, columns) for booster in model.boosters]
    if len(in_group) > 1:
        in_any = columns.steps.named("groups", total([each.copy() for each in in_group]))
        in_group = [over(probability, in_any.copy()) for probability in in_group]

    contributions = []
    for probability, share in zip(in_group, model.shares, strict=True):
        contribution = over(minus(probability, share), share * (1 - share))
        if model.side is not None:
            on_side = positive.copy() if model.side == POSITIVE else minus(1.0, positive.copy())
            contribution = times(contribution, over(on_side, model.side_share))
        contributions.append(contribution)
    return contributions


def _link_log_odds(link: Link, tilted: Node, columns: Columns) -> Node:
    """Return `Link.log_odds` of the tilted probability."""
    for_positive = columns.steps.named("for", over(tilted.copy(), link.softness))
    for_negative = columns.steps.named("against", over(minus(1.0, tilted.copy()), link.softness))
    soft_logit = minus(_log_softplus(for_positive), _log_softplus(for_negative))
    return plus(times(link.slope, soft_logit), link.intercept)


def _log_softplus(z: Node) -> Node:
    """Return log(log(1 + exp(z))), with no overflow and no need of a function log1p.

    For a small u = exp(z), 1 + u would lose its digits. There, log(1 + u) = u (1 − u/2 + u²/3 − …).
    """
    series: list[Operand] = [1.0]
    for power in range(1, _SERIES_TERMS):
        u_to_the_power = exp.Exp(this=times(z.copy(), power))
        series.append(times(u_to_the_power, (-1) ** power / (power + 1)))
    by_series = plus(z.copy(), exp.Ln(this=total(series)))
    softplus = exp.Ln(this=plus(1.0, exp.Exp(this=z.copy())))
    branches = [
        (nodes.below(z.copy(), _STRAIGHT_BELOW), z.copy()),
        (nodes.below(z.copy(), _SERIES_BELOW), by_series),
        (nodes.below(z.copy(), _STRAIGHT_ABOVE), exp.Ln(this=softplus)),
    ]
    return nodes.case(branches, exp.Ln(this=z.copy()))
