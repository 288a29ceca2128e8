"""The questions that a study answers. Their keywords are the commands' flags."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from sklearn.base import BaseEstimator

from fairshift.analyses.gate import check_ratio
from fairshift.analyses.settings import Settings
from fairshift.api import checking
from fairshift.api.audit import AuditResult
from fairshift.api.checking import TableLike, Values
from fairshift.api.jobs import Jobs
from fairshift.api.shift import ShiftResult
from fairshift.api.tradeoff import TradeoffResult
from fairshift.notices import InputError
from fairshift.options import Notion
from fairshift.tables.roles import Roles
from fairshift.tables.spelling import matching_name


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
        beyond_chance: bool = False,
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
        beyond_chance : bool, default False
            As for `audit`.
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
        low_is_positive: bool = False,
        favoured: Values | None = None,
        within: str | Iterable[str] | None = None,
        min_impact_ratio: float | None = None,
        beyond_chance: bool = False,
        local_law_144: bool = False,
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
        low_is_positive : bool, default False
            A score under the threshold is positive.
        favoured : value or list of values, optional
            The decisions that people want, if the column does not use the label's values.
        within : str or list of str, optional
            Also compare the groups among people who are alike in these columns.
        min_impact_ratio : float, optional
            The target for the result's `meets_target`.
        beyond_chance : bool, default False
            A pair of groups with under 100 people on one side misses the target only if the exact
            test agrees, and the default reference is a large group.
        local_law_144 : bool, default False
            Add the table of New York City's Local Law 144, which defines its own ratio.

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
        column = checking.column_to_audit(prediction, score, low_is_positive, favoured)
        if score is None and (point.holds_rate or point.threshold is not None):
            raise InputError("Decisions take no threshold or rate. Are they scores?", "score")
        if score is not None and not point.is_stated:
            raise InputError("Say how the scores become decisions.", "threshold", "rate", "places")
        table, columns = self.jobs.sources.table, checking.texts(within)
        roles = replace(self._gated(beyond_chance), audited=column).spelt_for(table)
        roles.check_bands(matching_name(each, table.columns) or each for each in columns)
        audit, law = (
            self.jobs.column(roles).at(point),
            checking.switch(local_law_144, "local_law_144"),
        )
        return AuditResult(self.jobs, Settings(roles), audit, columns, target, law)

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

    def _gated(self, beyond_chance: bool) -> Roles:
        return replace(
            self._base.roles, beyond_chance=checking.switch(beyond_chance, "beyond_chance")
        )

    def _with_new(self, new: TableLike | None) -> Jobs:
        if new is None:
            return self.jobs
        return self.jobs.with_new(*checking.opened(new, self.jobs.files.table.options, "new"))
