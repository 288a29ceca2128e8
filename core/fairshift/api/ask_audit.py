"""Are these decisions good, and fair?"""

from collections.abc import Iterable
from dataclasses import replace

from fairshift.analyses.settings import Settings
from fairshift.api import checking
from fairshift.api.audit import AuditResult
from fairshift.api.checking import Values
from fairshift.api.own_columns import column_to_audit
from fairshift.api.questions import Questions
from fairshift.metrics.finding import check_ratio
from fairshift.notices import InputError
from fairshift.tables.spelling import matching_name


class AskAudit(Questions):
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
            Also let through a "cannot tell" that is due to small numbers alone.
        local_law_144 : bool, default False
            Add the table of New York City's Local Law 144, which defines its own ratio. With
            no threshold, scores are then cut at their median, as that law cuts them.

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
        column = column_to_audit(prediction, score, low_is_positive, favoured)
        if score is None and (point.holds_rate or point.threshold is not None):
            raise InputError("Decisions take no threshold or rate. Are they scores?", "score")
        law = checking.switch(local_law_144, "local_law_144")
        if score is not None and not (point.is_stated or law):
            raise InputError("Say how the scores become decisions.", "threshold", "rate", "places")
        table, columns = self.jobs.sources.table, checking.texts(within)
        roles = replace(self._gated(beyond_chance), audited=column).spelt_for(table)
        roles.check_bands(matching_name(each, table.columns) or each for each in columns)
        subject = self.jobs.column(roles)
        audit = subject.at(point if point.is_stated or score is None else subject.past_median)
        return AuditResult(self.jobs, Settings(roles), audit, columns, target, law)
