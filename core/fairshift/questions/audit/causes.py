"""Why is there a gap, when no model reads the protected column?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.arrays import Mask
from fairshift.cohort.analysis_settings import AdaptationSettings, AnalysisSettings
from fairshift.enums import ModelKind
from fairshift.metrics.comparison import Process
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint, OwnScores
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import Rate, ratio
from fairshift.metrics.skill import FLAW_WORDS, strictest_useful, with_flaw
from fairshift.models.linear import fit_unconstrained
from fairshift.models.model_path import Inputs
from fairshift.notices import Progress, quoted
from fairshift.questions.analysis.frontier import Tradeoff, opening, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.reading.columns import Kind
from fairshift.render import formats
from fairshift.render.blocks import Aside, Block, Say, Sheet
from fairshift.render.charts import ranking_chart
from fairshift.render.comparison import figures_row
from fairshift.render.finding import pair_groups
from fairshift.render.phrases import describe_operating_point
from fairshift.render.scene import Chart


@dataclass(frozen=True, eq=False)
class ThreeModels:
    """`constrained` is the strictest that is of any use, if that differs from `without`.

    `carriers` has each column's part in the logistic model's lead of one group over the other.
    """

    with_protected: Process
    without: Process
    constrained: Process | None
    carriers: dict[str, float]
    operating_point: OperatingPoint


def three_models(work: Workspace, settings: AnalysisSettings, pair: Pair) -> ThreeModels | None:
    """There is nothing to compare if the scored rows lack either group."""
    result = _as_one_population(work, settings)
    cohort, frontier, people = result.cohort, result.frontier, result.frontier.people
    groups = next((each.groups for each in people.attributes if each.name == pair.attribute), ())
    both = pair.group, pair.against
    if not all(g in groups and people.members(pair.attribute, g).any() for g in both):
        return None

    def fit(progress: Progress) -> ThreeModels:
        progress(0.5, "Fitting a model that reads the protected columns")
        kinds = {column: cohort.kinds[column] for column in cohort.roles.protected}
        strictest = strictest_useful(frontier.counts.everyone, result.metrics.expected)
        free, constrained = frontier.decisions(-1), frontier.decisions(strictest)
        return ThreeModels(
            _plain_model(result, {**cohort.features, **kinds}),
            _judged(result, free),
            _judged(result, constrained) if np.any(constrained != free) else None,
            _carriers(result, pair),
            result.settings.operating_point,
        )

    # The key leaves out the pair's figures, so that other figures cost no refit.
    return work.kept("three", (result.settings, pair.attribute, both), fit)


def without_column(work: Workspace, settings: AnalysisSettings, column: str) -> Process:
    result = _as_one_population(work, settings)
    features = {c: kind for c, kind in result.cohort.features.items() if c != column}
    return work.kept("without", (result.settings, column), lambda _: _plain_model(result, features))


def _as_one_population(work: Workspace, settings: AnalysisSettings) -> Tradeoff:
    roles, where, alone = settings.roles, settings.roles.new_where, work.without_others()
    if where and where.values:
        roles = replace(roles, new_where=None, ignore=(*roles.ignore, where.column))
    if Inputs.TODAY in settings.learner.reads:  # these questions are about the features
        settings = replace(settings, model=ModelKind.ADDITIVE)
    plain = replace(settings, roles=roles, exact_c=None, adaptation=AdaptationSettings())
    return trace(alone, opening(alone, plain))


def _judged(result: Tradeoff, decisions: Mask) -> Process:
    people, expected = result.frontier.people, float(result.metrics.expected[-1])
    return Process.of("", people, decisions, is_ours=True, expected_rate=expected)


def _carriers(result: Tradeoff, pair: Pair) -> dict[str, float]:
    """A linear model's gap in mean margin between two groups, split exactly among its columns."""
    training, people = result.fits.final.training, result.frontier.people
    coef, _ = fit_unconstrained(training)
    coef = coef if people.favourable_is_positive else -coef
    masses = people.sampling.masses_of(len(people))
    low, high = (masses * people.members(pair.attribute, g) for g in (pair.group, pair.against))
    parts = (high / high.sum() - low / low.sum()) @ training.X[result.split.scored] * coef
    columns = zip(training.encoder.encodings, training.encoder.spans, strict=True)
    shares = {encoding.column: float(parts[span].sum()) for encoding, span in columns}
    return dict(sorted(shares.items(), key=lambda item: -abs(item[1])))


def _plain_model(result: Tradeoff, features: Mapping[str, Kind]) -> Process:
    """The unconstrained model with other features, on the same rows at the same cutoff."""
    cohort, settings = replace(result.cohort, features=features), result.settings
    scores = np.concatenate(
        [
            settings.learner.plain_scores(cohort.training(fold.fit, settings), fold.scored)
            for fold in result.split.folds
        ]
    )
    people, cutoff = result.frontier.people, result.frontier.cutoff
    return _judged(result, scores >= OwnScores(scores, people).threshold(cutoff))


def model_blocks(models: ThreeModels, pair: Pair, dropped: Mapping[str, Process]) -> list[Block]:
    """`dropped` has a model without each column that the user tried dropping."""
    named = {
        "Reads the protected columns": models.with_protected,
        "Without them": models.without,
        "Without them, and constrained": models.constrained,
    } | {f"Without them or {quoted(column)}": model for column, model in dropped.items()}
    sheet = pd.DataFrame(
        {"Model": with_flaw(name, model.flaw)}
        | figures_row(model.counts, (Metric.ACCURACY, Metric.RECALL))
        | {
            f"{group} favoured": formats.percent(rate.value)
            for group, rate in zip(pair_groups(pair), _rates(pair, model), strict=True)
        }
        | {"Ratio": _ratio(pair, model)}
        for name, model in named.items()
        if model is not None
    )
    point = describe_operating_point(models.operating_point)
    source = Aside(f"These are our own models, on held-out rows ({point}).")
    return [Say(_sentence(models, pair)), Sheet(sheet), source]


def _sentence(models: ThreeModels, pair: Pair) -> str:
    """A useless model's ratio is left to the sheet, where it is marked."""
    group, against = pair_groups(pair)

    def gives(model: Process) -> str:
        return FLAW_WORDS[model.flaw] if model.flaw else f"gives {_ratio(pair, model)}"

    said = (
        f"The ratio here is that of {group} to {against}. A model "
        f"of ours that reads the protected columns {gives(models.with_protected)}. With them "
        f"hidden, it {gives(models.without)}."
    )
    if models.constrained:
        strictest = gives(models.constrained)
        return f"{said} The strictest constraint that keeps half of its skill {strictest}."
    if models.without.flaw:
        return f"{said} So the other columns cannot explain the gap, or offer a fairer model."
    return f"{said} Every constraint that changes its decisions leaves it of little use."


def carriers_chart(models: ThreeModels, pair: Pair) -> Chart | None:
    """A useless model's weights explain nothing."""
    group, against = pair_groups(pair)
    title = f"What lifts {against} over {group} in our logistic model"
    chart = ranking_chart(title, models.carriers, "Part of the gap in mean log-odds")
    return None if models.without.flaw else chart


def _rates(pair: Pair, model: Process) -> list[Rate]:
    rate = model.tally().rate(Metric.FAVOURABLE_RATE)
    return [rate[model.place(pair.attribute, group)] for group in (pair.group, pair.against)]


def _ratio(pair: Pair, model: Process) -> str:
    low, high = _rates(pair, model)
    return formats.with_interval(Metric.IMPACT_RATIO, ratio(low, high))
