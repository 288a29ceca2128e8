"""The questions that a study answers. Their keywords are the commands' flags."""

from collections.abc import Mapping
from dataclasses import replace

from sklearn.base import BaseEstimator

from fairshift.analyses.gate import check_ratio
from fairshift.analyses.settings import Settings
from fairshift.api import checking
from fairshift.api.checking import TableLike, Values
from fairshift.api.jobs import Jobs
from fairshift.api.results import AuditResult, ShiftResult
from fairshift.api.tradeoff import TradeoffResult
from fairshift.notices import InputError
from fairshift.options import Notion
from fairshift.tables.roles import AuditedColumn


class Questions:
    """The methods of `Study`."""

    jobs: Jobs
    _base: Settings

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
            The least score that is positive. With no rate, places or costs it is 0.5.
        rate : float or "labels", optional
            The share of people to favour, or the share whose label is favourable.
        places : int, optional
            The most people to favour.
        cost_fp, cost_fn : float, optional
            What a false positive and a false negative cost. They set the threshold unless
            something else does.
        model : {"logistic", "trees"} or scikit-learn classifier, default "logistic"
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
        settings = replace(
            self._base,
            roles=checking.marking_new(self._base.roles, new_where),
            per_group=checking.switch(per_group, "per_group"),
            exact_c=checking.number(c, "c"),
            model=checking.learner(model),
            notion=checking.option(Notion, notion, "notion"),
            close_gap=checking.switch(close_gap, "close_gap"),
            adaptation=checking.adaptation(method, discriminator, new_weight),
            operating_point=checking.operating_point(threshold, rate, places, cost_fp, cost_fn),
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
        return TradeoffResult(jobs, jobs.tradeoff(settings), point, goal)

    def audit(
        self,
        *,
        prediction: str | None = None,
        score: str | None = None,
        threshold: float | None = None,
        rate: float | str | None = None,
        places: int | None = None,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        within: str | None = None,
        min_impact_ratio: float | None = None,
    ) -> AuditResult:
        """Examine decisions or scores that are already in the table. Nothing is trained.

        Parameters
        ----------
        prediction : str, optional
            A column of decisions.
        score : str, optional
            Or a column of scores, which needs a threshold, a rate, places or costs.
        threshold, rate, places, cost_fp, cost_fn : optional
            As for `tradeoff`. Costs alone give the cheapest threshold on the labels.
        within : str, optional
            Also compare the groups within each level of this column.
        min_impact_ratio : float, optional
            The target for the result's `meets_target`.

        Returns
        -------
        AuditResult

        Examples
        --------
        >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
        >>> study.audit(score="test score", rate=0.25).scorecard.favourable_rate
        0.25
        """
        point = checking.operating_point(threshold, rate, places, cost_fp, cost_fn)
        check_ratio(target := checking.number(min_impact_ratio, "min_impact_ratio"))
        if (prediction is None) == (score is None):
            raise InputError("Name one column of decisions or scores.", "prediction", "score")
        if score is None and (point.holds_rate or point.threshold is not None):
            raise InputError("Decisions take no threshold or rate. Are they scores?", "score")
        if score is not None and not point.is_stated:
            raise InputError("Say how the scores become decisions.", "threshold", "rate", "places")
        column = AuditedColumn(
            str(checking.text(prediction if score is None else score)), score is not None
        )
        roles = replace(self._base.roles, audited=column).spelt_for(self.jobs.sources.table)
        audit = self.jobs.column(roles).at(point)
        return AuditResult(self.jobs, Settings(roles), audit, checking.text(within), target)

    def shift(
        self,
        new: TableLike | None = None,
        *,
        new_where: Mapping[str, Values] | None = None,
        threshold: float | None = None,
        rate: float | str | None = None,
        places: int | None = None,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        model: str | BaseEstimator = "logistic",
        discriminator: str = "logistic",
        new_weight: float | None = None,
    ) -> ShiftResult:
        """Show how a new population differs, and which way of adapting to it helps.

        Parameters
        ----------
        new : pandas.DataFrame, str or path-like, optional
            The new people, with or without labels.
        new_where : dict, optional
            Or the table's own rows that are new, such as ``{"year": 2024}``.
        threshold, rate, places, cost_fp, cost_fn, model : optional
            As for `tradeoff`. The methods are compared at that operating point.
        discriminator : {"logistic", "boosted"}, default "logistic"
            The classifier that tells old rows from new.
        new_weight : float, optional
            Each new row's weight in augmentation. By default it is tuned.

        Returns
        -------
        ShiftResult

        Examples
        --------
        >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
        >>> study.shift(new_where={"team": "sales"}).methods["method"].tolist()[:2]
        ['old_only', 'reweighted']
        """
        settings = replace(
            self._base,
            roles=checking.marking_new(self._base.roles, new_where),
            model=checking.learner(model),
            adaptation=checking.adaptation(None, discriminator, new_weight),
            operating_point=checking.operating_point(threshold, rate, places, cost_fp, cost_fn),
        )
        return ShiftResult(self._with_new(new), settings)

    def _with_new(self, new: TableLike | None) -> Jobs:
        if new is None:
            return self.jobs
        return self.jobs.with_new(*checking.opened(new, self.jobs.files.table.options, "new"))
