"""Why is there a gap, when no model reads the protected column?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint, OwnScores
from fairshift.metrics.rates import Estimate, Rate, ratio
from fairshift.metrics.skill import FLAW_WORDS, Flaw, flaw_of, strictest_useful, with_flaw
from fairshift.models.linear import fit_unconstrained
from fairshift.notices import Progress, quoted, silent
from fairshift.questions.audit.proxies import gap_by_column
from fairshift.questions.tradeoff.frontier import Tradeoff
from fairshift.reading.columns import Kind
from fairshift.render import formats

NO_PAIR = "Our own models have no two groups to compare on their held-out rows."


class NamedPair(NamedTuple):
    """A finding's pair without its figures, so that other figures cost no refit."""

    attribute: str
    group: str
    against: str


@dataclass(frozen=True, eq=False)
class OwnModel:
    """One of our models on the scored rows. `rates` are the pair's, and `ratio` is theirs."""

    counts: Counts
    rates: tuple[Rate, Rate]
    flaw: Flaw | None

    @property
    def ratio(self) -> Estimate:
        return ratio(*self.rates)


@dataclass(frozen=True, eq=False)
class ThreeModels:
    """`constrained` is the strictest that is of any use, if that differs from `without`.

    `carriers` has each column's part in the logistic model's lead of `against` over `group`.
    """

    pair: NamedPair
    with_protected: OwnModel
    without: OwnModel
    constrained: OwnModel | None
    carriers: dict[str, float]
    operating_point: OperatingPoint


def compare_three_models(
    result: Tradeoff, pair: NamedPair, progress: Progress = silent
) -> ThreeModels | None:
    """`result` is the frontier on the table as one population.

    There is nothing to compare if its scored rows lack either group.
    """
    cohort, people, counts = result.cohort, result.frontier.people, result.frontier.counts
    groups = next((each.groups for each in people.attributes if each.name == pair.attribute), ())
    if not all(g in groups and people.members(pair.attribute, g).any() for g in pair[1:]):
        return None
    progress(0.5, "Fitting a model that reads the protected columns")
    kinds = {column: cohort.kinds[column] for column in cohort.roles.protected}
    reading = _own_model(result, pair, _plain_counts(result, {**cohort.features, **kinds}))
    without = _own_model(result, pair, counts[-1])
    strictest = strictest_useful(counts.everyone, result.metrics.expected)
    is_constrained = np.any(result.frontier.decisions(strictest) != result.frontier.decisions(-1))
    return ThreeModels(
        pair,
        reading,
        without,
        _own_model(result, pair, counts[strictest]) if is_constrained else None,
        _carriers(result, pair),
        result.settings.operating_point,
    )


def without_column(result: Tradeoff, pair: NamedPair, column: str) -> OwnModel:
    features = {c: kind for c, kind in result.cohort.features.items() if c != column}
    return _own_model(result, pair, _plain_counts(result, features))


def _own_model(result: Tradeoff, pair: NamedPair, counts: Counts) -> OwnModel:
    part = counts.breakdown(pair.attribute)
    rate = part.tally.rate(Metric.FAVOURABLE_RATE)
    rates = rate[part.groups.index(pair.group)], rate[part.groups.index(pair.against)]
    return OwnModel(counts, rates, flaw_of(counts.everyone, result.metrics.expected[-1]))


def _carriers(result: Tradeoff, pair: NamedPair) -> dict[str, float]:
    training, people = result.fits.final.training, result.frontier.people
    coef, _ = fit_unconstrained(training)
    masses = people.sampling.masses_of(len(people))
    low, high = (masses * people.members(pair.attribute, group) for group in pair[1:])
    coef = coef if people.favourable_is_positive else -coef
    return gap_by_column(training.encoder, training.X[result.split.scored], coef, high, low)


def _plain_counts(result: Tradeoff, features: Mapping[str, Kind]) -> Counts:
    """The unconstrained model with other features, on the same rows at the same cutoff."""
    cohort, settings = replace(result.cohort, features=features), result.settings
    scores = np.concatenate(
        [
            settings.learner.plain_scores(cohort.training(fold.fit, settings), fold.scored)
            for fold in result.split.folds
        ]
    )
    people, cutoff = result.frontier.people, result.frontier.cutoff
    return people.count(scores >= OwnScores(scores, people).threshold(cutoff))


def three_models_sentence(models: ThreeModels) -> str:
    """A useless model's ratio is left to the sheet, where it is marked."""
    group, against = _names(models.pair)

    def gives(model: OwnModel) -> str:
        return FLAW_WORDS[model.flaw] if model.flaw else f"gives {_ratio(model)}"

    said = (
        f"The ratio here is how often {group} are favoured, over how often {against} are. A model "
        f"of ours that reads the protected columns {gives(models.with_protected)}. With them "
        f"hidden, it {gives(models.without)}."
    )
    if models.constrained:
        strictest = gives(models.constrained)
        return f"{said} The strictest constraint that keeps half of its skill {strictest}."
    if models.without.flaw:
        return f"{said} So the other columns cannot explain the gap, or offer a fairer model."
    return f"{said} Every constraint that changes its decisions leaves it of little use."


def carriers_title(pair: NamedPair) -> str:
    group, against = _names(pair)
    return f"What lifts {against} over {group} in our logistic model"


def models_sheet(models: ThreeModels, dropped: Mapping[str, OwnModel]) -> pd.DataFrame:
    """`dropped` has a model without each column that the user tried dropping."""
    named = {
        "Reads the protected columns": models.with_protected,
        "Without them": models.without,
        "Without them, and constrained": models.constrained,
    } | {f"Without them or {quoted(column)}": model for column, model in dropped.items()}
    return pd.DataFrame(
        {"Model": with_flaw(name, model.flaw)}
        | {
            f.label: formats.with_interval(f, model.counts.estimate(f))
            for f in (Metric.ACCURACY, Metric.RECALL)
        }
        | {
            f"{group} favoured": formats.percent(rate.value)
            for group, rate in zip(_names(models.pair), model.rates, strict=True)
        }
        | {"Ratio": _ratio(model)}
        for name, model in named.items()
        if model is not None
    )


def _names(pair: NamedPair) -> list[str]:
    return [formats.quoted_group(pair.attribute, group) for group in (pair.group, pair.against)]


def _ratio(model: OwnModel) -> str:
    return formats.with_interval(Metric.IMPACT_RATIO, model.ratio)
