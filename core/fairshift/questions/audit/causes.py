"""Why is there a gap, when no model reads the protected column?

Three of our models are compared on held-out rows: one that reads the protected columns, one that
does not, and one that is also constrained. A logistic model's gap in mean log-odds between two
groups is then split exactly among its columns: Σⱼ βⱼ · (x̄ⱼ in the higher group − x̄ⱼ in the lower).
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.cohort.analysis_settings import AdaptationSettings, AnalysisSettings
from fairshift.enums import ModelKind
from fairshift.metrics.comparison import Process
from fairshift.metrics.counts import People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint, OwnScores
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import Rate, ratio
from fairshift.metrics.skill import FLAW_WORDS, strictest_useful, with_flaw
from fairshift.models.linear import fit_unconstrained
from fairshift.models.model_path import Inputs
from fairshift.notices import Progress
from fairshift.people.labels import Outcome
from fairshift.questions.analysis.frontier import Tradeoff, opening, trace
from fairshift.questions.analysis.workspace import Workspace
from fairshift.reading.columns import Kind
from fairshift.render import formats
from fairshift.render.blocks import Aside, Block, Cells, Say, Sheet
from fairshift.render.charts import ranking_chart
from fairshift.render.comparison import figures_row
from fairshift.render.finding import pair_groups
from fairshift.render.phrases import describe_operating_point
from fairshift.render.scene import Chart
from fairshift.text import Column, Text

_UNCONSTRAINED = -1  # a frontier ends with its unconstrained model


@dataclass(frozen=True, eq=False)
class ThreeModels:
    """Our model with the protected columns, `without` them, and also `constrained`.

    `constrained` is the strictest useful model, or None if that decides just as `without` does.
    `carriers` has each column's contribution to the gap in mean log-odds, the largest first.
    """

    with_protected: Process
    without: Process
    constrained: Process | None
    carriers: dict[str, float]
    operating_point: OperatingPoint


def three_models(work: Workspace, settings: AnalysisSettings, pair: Pair) -> ThreeModels | None:
    """Return the three models, or None if the held-out rows lack either group of the pair."""
    result = _trace_on_all_rows(work, settings)
    cohort = result.cohort
    frontier = result.frontier
    groups = pair.group, pair.against
    if not all(_has_members(frontier.people, pair.attribute, group) for group in groups):
        return None

    def fit(progress: Progress) -> ThreeModels:
        progress(0.5, "Fitting a model that reads the protected columns")
        protected = {column: cohort.kinds[column] for column in cohort.roles.protected}
        strictest = strictest_useful(frontier.counts.everyone, result.metrics.expected)
        unconstrained = frontier.decisions(_UNCONSTRAINED)
        constrained = frontier.decisions(strictest)
        constraint_matters = np.any(constrained != unconstrained)
        return ThreeModels(
            _refit_unconstrained(result, {**cohort.features, **protected}),
            _as_process(result, unconstrained),
            _as_process(result, constrained) if constraint_matters else None,
            _gap_contributions(result, pair),
            result.settings.operating_point,
        )

    # The key leaves out the pair's figures, so that other figures cost no refit.
    return work.kept("three", (result.settings, pair.attribute, groups), fit)


def _has_members(people: People, attribute: str, group: str) -> bool:
    groups = next((each.groups for each in people.attributes if each.name == attribute), ())
    return group in groups and bool(people.members(attribute, group).any())


def without_column(work: Workspace, settings: AnalysisSettings, column: str) -> Process:
    """Return the unconstrained model, refitted without one of its features."""
    result = _trace_on_all_rows(work, settings)
    features = {name: kind for name, kind in result.cohort.features.items() if name != column}
    key = result.settings, column
    return work.kept("without", key, lambda _: _refit_unconstrained(result, features))


def _trace_on_all_rows(work: Workspace, settings: AnalysisSettings) -> Tradeoff:
    """Return the frontier of the table alone: with no new population, adaptation or chosen c."""
    roles = settings.roles
    new_where = roles.new_where
    if new_where and new_where.values:
        roles = replace(roles, new_where=None, ignore=(*roles.ignore, new_where.column))
    if Inputs.TODAY in settings.learner.reads:  # these questions are about the features
        settings = replace(settings, model=ModelKind.ADDITIVE)
    settings = replace(settings, roles=roles, exact_c=None, adaptation=AdaptationSettings())
    table_alone = work.without_others()
    return trace(table_alone, opening(table_alone, settings))


def _as_process(result: Tradeoff, decisions: Mask) -> Process:
    """Return decisions on the held-out rows, counted by group as those of a model of ours."""
    expected_rate = float(result.metrics.expected[_UNCONSTRAINED])
    people = result.frontier.people
    return Process.of("", people, decisions, is_ours=True, expected_rate=expected_rate)


def _gap_contributions(result: Tradeoff, pair: Pair) -> dict[str, float]:
    """Return each column's part of a logistic model's gap in mean log-odds, the largest first.

    A positive part lifts the pair's higher group over its lower, towards the favourable decision.
    """
    training = result.fits.final.training
    people = result.frontier.people
    coef, _ = fit_unconstrained(training)
    if not people.favourable_is_positive:
        coef = -coef
    masses = people.sampling.masses_of(len(people))

    def averaging_weights(group: str) -> Floats:
        in_group: Floats = masses * people.members(pair.attribute, group)
        return in_group / in_group.sum()

    contrast = averaging_weights(pair.against) - averaging_weights(pair.group)
    difference_in_means = contrast @ training.X[result.split.scored]
    by_feature = difference_in_means * coef
    by_column = {}
    for encoding, span in zip(training.encoder.encodings, training.encoder.spans, strict=True):
        by_column[encoding.column] = float(by_feature[span].sum())
    return dict(sorted(by_column.items(), key=lambda item: -abs(item[1])))


def _refit_unconstrained(result: Tradeoff, features: Mapping[str, Kind]) -> Process:
    """Return the unconstrained model with other features, on the same folds at the same cutoff."""
    cohort = replace(result.cohort, features=features)
    settings = result.settings
    scores_by_fold = [
        settings.learner.unconstrained_scores(cohort.training(fold.fit, settings), fold.scored)
        for fold in result.split.folds
    ]
    scores = np.concatenate(scores_by_fold)
    threshold = OwnScores(scores, result.frontier.people).threshold(result.frontier.cutoff)
    return _as_process(result, scores >= threshold)


def model_blocks(
    models: ThreeModels, pair: Pair, dropped: Mapping[str, Process], outcome: Outcome
) -> list[Block]:
    """Return the models side by side. `dropped` has one without each column that the user chose."""
    named = [
        (Text("With the protected columns"), models.with_protected),
        (Text("Without them"), models.without),
    ]
    if models.constrained:
        named.append((Text("Without them, and constrained"), models.constrained))
    for column, model in dropped.items():
        named.append((Text("Without them or {column}", column=Column(column)), model))
    point = describe_operating_point(models.operating_point)
    return [
        Say(*_effect_of_hiding(models, pair), _effect_of_constraint(models, pair)),
        Sheet(_model_row(name, model, pair, outcome) for name, model in named),
        Aside(Text("These are our own models on held-out rows, {point}.", point=point)),
    ]


def _model_row(name: Text, model: Process, pair: Pair, outcome: Outcome) -> Cells:
    row: Cells = {"Model": with_flaw(name, model.flaw)}
    row |= figures_row(model.counts, (Metric.ACCURACY, Metric.RECALL), outcome)
    for group, rate in zip(pair_groups(pair), _selection_rates(pair, model), strict=True):
        row[Text("Selection rate, {group}", group=group)] = formats.percent(rate.value)
    impact_ratio = ratio(*_selection_rates(pair, model))
    row["Impact ratio (95% CI)"] = formats.with_interval(Metric.IMPACT_RATIO, impact_ratio)
    return row


def _effect_of_hiding(models: ThreeModels, pair: Pair) -> list[Text]:
    """Return what hiding the protected columns does. A useless model's ratio is not quoted."""
    lower, higher = pair_groups(pair)
    lines = [Text("The impact ratio is that of {lower} to {higher}.", lower=lower, higher=higher)]
    for template, model in (
        ("With the protected columns, our model {result}.", models.with_protected),
        ("Without them, it {result}.", models.without),
    ):
        lines.append(Text(template, result=_ratio_or_flaw(model, pair)))
    return lines


def _effect_of_constraint(models: ThreeModels, pair: Pair) -> Text:
    if models.constrained:
        template = "Under the strictest constraint that keeps half of its skill, it {result}."
        return Text(template, result=_ratio_or_flaw(models.constrained, pair))
    if models.without.flaw:
        return Text("So the other columns cannot explain the gap, or offer a fairer model.")
    return Text("Every constraint that changes its decisions leaves it of little use.")


def _ratio_or_flaw(model: Process, pair: Pair) -> Text:
    """Return a verb phrase: the model's impact ratio or, if the model is useless, why it is."""
    if model.flaw:
        return Text.of(FLAW_WORDS[model.flaw])
    return Text("gives {ratio:.2f}", ratio=ratio(*_selection_rates(pair, model)).value)


def contributions_chart(models: ThreeModels, pair: Pair) -> Chart | None:
    """Return each column's contribution to the gap, or None if the model is useless."""
    if models.without.flaw:
        return None
    lower, higher = pair_groups(pair)
    template = "What lifts {higher} over {lower} in our logistic model"
    title = Text(template, higher=higher, lower=lower)
    by_column = {Column(name): size for name, size in models.carriers.items()}
    return ranking_chart(title, by_column, "Contribution to the gap in mean score (log-odds)")


def _selection_rates(pair: Pair, model: Process) -> tuple[Rate, Rate]:
    """Return the model's selection rates for the pair's two groups, in the pair's order."""
    rates = model.tally().rate(Metric.FAVOURABLE_RATE)
    lower = rates[model.place(pair.attribute, pair.group)]
    higher = rates[model.place(pair.attribute, pair.against)]
    return lower, higher
