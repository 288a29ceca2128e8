"""What does fairness cost?"""

from collections.abc import Mapping
from dataclasses import replace

from sklearn.base import BaseEstimator

from fairshift.analyses.tradeoff.alternatives import Brief
from fairshift.api import checking
from fairshift.api.checking import TableLike, Values
from fairshift.api.questions import Questions
from fairshift.api.tradeoff import TradeoffResult
from fairshift.models.search import goal_for
from fairshift.notices import InputError
from fairshift.options import Notion
from fairshift.reporting.text.operating import opening_notices


class AskTradeoff(Questions):
    def tradeoff(
        self,
        *,
        threshold: float | None = None,
        rate: float | str | None = None,
        places: int | None = None,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        model: str | BaseEstimator = "logistic",
        notion: str = "parity",
        close_gap: bool = False,
        per_group: bool = False,
        c: float | None = None,
        point: int | None = None,
        min_impact_ratio: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        beyond_chance: bool = False,
        today: str | None = None,
        today_threshold: float | None = None,
        today_rate: float | str | None = None,
        low_is_positive: bool = False,
        favoured: Values | None = None,
        alternatives: bool = False,
        no_inferred_groups: bool = False,
        tolerance: float | None = None,
        new: TableLike | None = None,
        new_where: Mapping[str, Values] | None = None,
        method: str | None = None,
        discriminator: str = "logistic",
        new_weight: float | None = None,
    ) -> TradeoffResult:
        """Show what fairness costs, from the strictest model to the unconstrained one.

        Parameters
        ----------
        threshold : float, optional
            The least score that is positive. With no rate, places or costs it is 0.5, unless that
            would give nearly everyone one decision. The labels' rate is then held.
        rate : float or "labels", optional
            The share of people to favour, or the share whose label is favourable.
        places : int, optional
            The most people to favour.
        cost_fp, cost_fn : float, optional
            What a false positive and a false negative cost. They set the threshold unless
            something else does.
        model : {"logistic", "trees", "adjusted", "by-group"} or classifier, default "logistic"
            The last two adjust today's score, by inferred groups or by the true ones.
            A pipeline gets the feature columns as they stand, and a bare classifier gets them
            encoded. Either must have `predict_proba`, and is tilted as trees are.
        notion : {"parity", "opportunity", "odds"}, default "parity"
            What is to be equal between groups.
        close_gap : bool, default False
            Go on past c = 0 until the real rates meet.
        per_group : bool, default False
            Let c bind small groups as hard as large ones.
        c, point, min_impact_ratio, min_precision, min_recall : optional
            Choose a setting at once, as the result's `at` and `find` do.
        beyond_chance : bool, default False
            As for `audit`.
        today : str, optional
            The column of today's decisions or scores. It becomes the baseline, and its rate the
            default operating point.
        today_threshold, today_rate : float, optional
            How today's scores become decisions. With neither, they favour the share `rate`.
        low_is_positive, favoured : optional
            How to read that column, as for `audit`.
        alternatives : bool, default False
            Search every kind of model but "by-group" for a fairer one, at today's rate.
        no_inferred_groups : bool, default False
            Keep that search to models that do not infer anyone's group.
        tolerance : float, optional
            The rise in the share of the favoured who turn out badly that counts as doing as well.
        new, new_where, discriminator, new_weight : optional
            A new population to train and be fair for, as for `shift`.
        method : str, optional
            How to train for it. By default the recommended way.

        Returns
        -------
        TradeoffResult

        Examples
        --------
        >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
        >>> gaps = study.tradeoff(rate="labels").points["parity_gap"]
        >>> bool(gaps.iloc[0] < gaps.iloc[-1])
        True
        """
        roles = self._gated(beyond_chance)
        roles.check_bands()
        settings = replace(
            self._base,
            roles=checking.marking_new(roles, new_where),
            per_group=checking.switch(per_group, "per_group"),
            exact_c=checking.number(c, "c"),
            model=checking.learner(model),
            notion=checking.option(Notion, notion, "notion"),
            close_gap=checking.switch(close_gap, "close_gap"),
            adaptation=checking.adaptation(method, discriminator, new_weight),
            operating_point=checking.operating_point(threshold, rate, places, cost_fp, cost_fn),
        )
        settings = self._with_today(
            self._with_own_columns(settings),
            today,
            today_threshold,
            today_rate,
            low_is_positive,
            favoured,
        )
        if sum(each is not None for each in (c, point, min_impact_ratio)) > 1:
            raise InputError("Choose one setting, in one way.", "c", "point", "min_impact_ratio")
        goal = None
        if (min_impact_ratio, min_precision, min_recall) != (None, None, None):
            goal = checking.goal(settings.notion, min_impact_ratio, None, min_precision, min_recall)
        jobs, roles = self._with_new(new), settings.roles
        if roles.label and not (roles.protected or roles.marks_new or jobs.sources.new):
            raise InputError(
                "Choose a protected attribute: a column such as sex or age, whose groups are to "
                "be compared.",
                "protected",
            )
        if not checking.switch(alternatives, "alternatives"):
            if no_inferred_groups or tolerance is not None:
                raise InputError(
                    "That setting belongs to the search for alternatives.", "alternatives"
                )
            analysis = jobs.tradeoff(jobs.opening(settings))
            points = settings.operating_point, analysis.settings.operating_point
            opening = opening_notices(*points, analysis.frontier.cutoff)
            return TradeoffResult(jobs, analysis, point, goal, opening=opening)
        if (c, point) != (None, None):
            raise InputError("The search for alternatives chooses the setting.", "c", "point")
        brief = Brief(
            goal or goal_for(settings.notion),
            goal is not None,
            checking.number(tolerance, "tolerance"),
            not checking.switch(no_inferred_groups, "no_inferred_groups"),
        )
        found = jobs.alternatives(settings, brief)
        return TradeoffResult(jobs, jobs.tradeoff(settings), alternatives=found)
