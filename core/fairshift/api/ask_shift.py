"""Will it hold on new people?"""

from collections.abc import Mapping
from dataclasses import replace

from sklearn.base import BaseEstimator

from fairshift.api import checking
from fairshift.api.checking import TableLike, Values
from fairshift.api.questions import Questions
from fairshift.api.shift import ShiftResult


class AskShift(Questions):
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
        today: str | None = None,
        today_threshold: float | None = None,
        today_rate: float | str | None = None,
        low_is_positive: bool = False,
        favoured: Values | None = None,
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
        today, today_threshold, today_rate, low_is_positive, favoured : optional
            As for `tradeoff`. The result then speaks of today's process first.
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
        settings = self._with_today(
            self._with_own_columns(settings),
            today,
            today_threshold,
            today_rate,
            low_is_positive,
            favoured,
        )
        return ShiftResult(self._with_new(new), settings)
