"""The one way in, for a notebook, the command line and the pages."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Self

from sklearn.base import BaseEstimator

from fairshift.cohort.settings import Settings, Sources
from fairshift.metrics.change import MATTERS
from fairshift.metrics.finding import check_ratio
from fairshift.models.estimators import columns_picked
from fairshift.notices import InputError, naming, quoted
from fairshift.options import Every, Notion, ReadOptions
from fairshift.people.guessing import unwanted_positive
from fairshift.people.left_out import left_out
from fairshift.people.roles import Roles
from fairshift.questions import checking
from fairshift.questions.audit.result import AuditResult
from fairshift.questions.checking import TableLike, Value, Values, column_to_audit, todays_process
from fairshift.questions.jobs import Jobs
from fairshift.questions.monitor.log import LogSources, Monitoring
from fairshift.questions.monitor.result import MonitorResult
from fairshift.questions.shift.result import ShiftResult
from fairshift.questions.tradeoff.alternatives import SearchTerms
from fairshift.questions.tradeoff.result import TradeoffResult
from fairshift.questions.tradeoff.search import goal_for
from fairshift.questions.workspace import FileMark, Files, RecentResults
from fairshift.reading.joining import might_join
from fairshift.reading.spelling import matching_name
from fairshift.reading.table import Table, read_bytes
from fairshift.render.phrases import opening_notices
from fairshift.storage.model_file import read_model


class Questions:
    """The base of `Study`'s methods, whose keywords are the commands' flags."""

    jobs: Jobs
    _base: Settings
    _left_out: tuple[str, ...] = ()  # ignored by default, and not at the user's word

    def _with_own_columns(self, settings: Settings) -> Settings:
        """A pipeline that picks its columns keeps them."""
        kept = columns_picked(settings.model, self._left_out)
        ignore = tuple(column for column in settings.roles.ignore if column not in kept)
        return replace(settings, roles=replace(settings.roles, ignore=ignore))

    def _with_today(
        self,
        settings: Settings,
        today: object,
        threshold: object,
        rate: object,
        low_is_positive: object,
        favoured: Values | None,
    ) -> Settings:
        table, point = self.jobs.sources.table, settings.operating_point
        role = todays_process(table, today, threshold, rate, point, low_is_positive, favoured)
        if role and role.is_score and role.threshold is None and role.rate == point.rate:
            # Tied scores can miss the rate that was asked for. What they reach is what is held.
            settings = replace(settings, operating_point=replace(point, rate=None))
        return replace(settings, roles=replace(settings.roles, today=role)).at_todays_rate()

    def _gated(self, beyond_chance: bool) -> Roles:
        return replace(
            self._base.roles, beyond_chance=checking.switch(beyond_chance, "beyond_chance")
        )

    def _with_new(self, new: TableLike | None) -> Jobs:
        if new is None:
            return self.jobs
        return self.jobs.with_new(*checking.opened(new, self.jobs.files.table.options, "new"))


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
        brief = SearchTerms(
            goal or goal_for(settings.notion),
            goal is not None,
            checking.number(tolerance, "tolerance"),
            not checking.switch(no_inferred_groups, "no_inferred_groups"),
        )
        found = jobs.alternatives(settings, brief)
        return TradeoffResult(jobs, jobs.tradeoff(settings), alternatives=found)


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


class AskMonitor(Questions):
    def monitor(
        self,
        *more: TableLike,
        period: str | None = None,
        prediction: str | None = None,
        score: str | None = None,
        threshold: float | None = None,
        model_file: str | PathLike[str] | None = None,
        low_is_positive: bool = False,
        favoured: Values | None = None,
        every: str | None = None,
        baseline: int = 1,
        labels: TableLike | None = None,
        key: str | None = None,
        min_impact_ratio: float | None = None,
        min_change: float = MATTERS,
    ) -> MonitorResult:
        """Follow a log of decisions over time, against its first periods.

        Parameters
        ----------
        *more : pandas.DataFrame, str or path-like
            Further parts of the log, after the study's own table.
        period : str
            A column of dates, or one whose every value is a period.
        prediction, score : str, optional
            The column of decisions, or of scores, or both.
        threshold : float, optional
            Where scores with no column of decisions are cut.
        model_file : str or path-like, optional
            Or an exported model, which then decides on every row.
        low_is_positive, favoured : optional
            As for `audit`.
        every : {"day", "week", "month", "quarter", "year"}, optional
            The length of a period of dates. By default it follows their span.
        baseline : int, default 1
            How many of the first periods the rest are held against.
        labels : pandas.DataFrame, str or path-like, optional
            Labels that came later, with the label's column and the `key`.
        key : str, optional
            The column that joins them to the log.
        min_impact_ratio : float, optional
            A standing target, which is missed only beyond chance.
        min_change : float, default 0.03
            The least change in a rate that is worth an alert.

        Returns
        -------
        MonitorResult

        Examples
        --------
        >>> log = people.assign(year=[2023, 2024] * (len(people) // 2))
        >>> study = Study(log, label="hired", positive="yes", protected=["sex"])
        >>> study.monitor(period="year", score="years", threshold=10).needs_attention
        False
        """
        check_ratio(target := checking.number(min_impact_ratio, "min_impact_ratio"))
        point = checking.operating_point(threshold, None, None, None, None)
        if (model_file is None) == (prediction is None and score is None):
            raise InputError(
                "Name a column of decisions or scores, or else a model.",
                "prediction",
                "score",
                "model_file",
            )
        if prediction is None and score is not None and threshold is None:
            raise InputError("Say how the scores become decisions.", "threshold")
        if score is None and (threshold is not None or low_is_positive):
            raise InputError("Only scores take a threshold or a direction. Name them.", "score")
        if (labels is None) != (key is None):
            raise InputError("A file of labels goes with the key that joins it.", "labels", "key")
        asked = Monitoring(
            checking.text(period),
            None if every is None else checking.option(Every, every, "every"),
            checking.whole_number(baseline, "baseline") or 0,
            checking.number(min_change, "min_change") or 0,
            checking.text(key),
        )
        scores = None if score is None else column_to_audit(None, score, low_is_positive, None)
        decided = None if prediction is None else column_to_audit(prediction, None, False, favoured)
        options = self.jobs.files.table.options
        parts = [checking.opened(each, options, "more") for each in more]
        late = [] if labels is None else [checking.opened(labels, options, "labels")]
        marks, model = [mark for _, mark in (*parts, *late)], None
        if model_file is not None:
            with naming(name := Path(model_file).name):
                model = read_model(data := read_bytes(Path(model_file)))
            marks.append(FileMark(name, hashlib.sha256(data).hexdigest(), ReadOptions()))
        others = LogSources(tuple(table for table, _ in parts), tuple(t for t, _ in late), model)
        roles = replace(self._base.roles, audited=decided or scores)
        found = self.jobs.monitor(others, tuple(marks), roles, asked, point, decided and scores)
        return MonitorResult(found, (self.jobs.files.table, *marks), target)


class Study(AskTradeoff, AskAudit, AskShift, AskMonitor):
    """A table of people, and what its columns are for. Its methods answer questions about it.

    Every column with no other role is a feature, but for identifiers, names and columns that name
    a protected trait. Values are given as they stand in the table.
    Bad input raises `ValueError`, whose message names the column and the remedy.

    Parameters
    ----------
    table : pandas.DataFrame, str or path-like
        One row for each decision, or the path of a CSV, Excel or Parquet file.
    label : str, optional
        The column of true outcomes. Only an audit can do without it.
    positive : value or list of values, optional
        The label's values to detect. Precision and recall refer to them. ``">=70"`` cuts a
        numeric label.
    favourable : value, optional
        A label value that people want. By default the positive one.
    protected : str or list of str, optional
        The columns whose groups are compared. No model reads them.
    intersect : bool, default False
        Also compare the crossing of the protected columns.
    bands : dict, optional
        Where to cut numeric protected columns, such as ``{"age": [25, 60]}``.
    ignore : str or list of str, optional
        Columns not to learn from.
    use : str or list of str, optional
        Columns to learn from, though they would be left out by default.
    categorical : str or list of str, optional
        Columns whose numbers are only codes.
    where : dict, optional
        The rows to keep, such as ``{"race": ["Black", "White"]}`` or ``{"age": "18..65"}``.
    merge : dict, optional
        Groups to count as one, such as ``{"race": {"Asian": "Other", "Native": "Other"}}``.
    person : str, optional
        A column that names the person. One person's rows stay on one side of any split, and
        intervals allow for them.
    reference : dict, optional
        The group that ratios compare with, such as ``{"race": "White"}``. By default it is the
        most favoured.
    not_stated : dict, optional
        More values that mean no answer, such as ``{"sex": ["U"]}``. An empty list turns the usual
        ones, such as "Unknown", off for that column.
    count : str, optional
        A column that says how many people each row stands for.
    weight : str, optional
        A column of survey weights. They change the estimates, and add no evidence.
    group : dict, optional
        A protected attribute from 0/1 columns, such as ``{"race": ["black", "white"]}``.
    age_on : str, optional
        The date, or column of dates, on which a protected date of birth gives an age.
    latest : str, optional
        A column of dates. The latest are the ones held out.
    call : dict, optional
        What to call the label's values in sentences, such as ``{1: "passed the bar"}``.
    test : pandas.DataFrame, str or path-like, optional
        The rows to score, instead of holding some out.
    seed : int, default 0
        Decides which rows are held out.
    sheet, header_row, separator, encoding, decimal, dates : optional
        How to read files, as for the command line's flags of the same names.

    Examples
    --------
    >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
    >>> chosen = study.tradeoff(rate=0.5).find(min_impact_ratio=0.8)
    >>> chosen.meets_target
    True
    >>> chosen.predict(people.head(3)).index.tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        table: TableLike,
        *,
        label: str | None = None,
        positive: Values | None = None,
        favourable: Value | None = None,
        protected: str | Iterable[str] | None = None,
        intersect: bool = False,
        bands: Mapping[str, Values] | None = None,
        ignore: str | Iterable[str] | None = None,
        use: str | Iterable[str] | None = None,
        categorical: str | Iterable[str] | None = None,
        where: Mapping[str, Values] | None = None,
        merge: Mapping[str, Mapping[Value, str]] | None = None,
        person: str | None = None,
        latest: str | None = None,
        reference: Mapping[str, Value] | None = None,
        not_stated: Mapping[str, Values] | None = None,
        count: str | None = None,
        weight: str | None = None,
        group: Mapping[str, Iterable[str]] | None = None,
        age_on: str | None = None,
        call: Mapping[Value, str] | None = None,
        test: TableLike | None = None,
        seed: int = 0,
        sheet: str | None = None,
        header_row: int | None = None,
        separator: str | None = None,
        encoding: str = "utf-8",
        decimal: str | None = None,
        dates: str | None = None,
    ) -> None:
        roles = Roles(
            label=checking.text(label),
            positive=checking.texts(favourable if positive is None and label else positive),
            favourable=checking.text(favourable),
            protected=checking.texts(protected),
            intersect=checking.switch(intersect, "intersect"),
            bands=checking.bands(bands),
            ignore=checking.texts(ignore),
            categorical=checking.texts(categorical),
            keep=checking.conditions(where, "where"),
            merges=checking.merges(merge),
            person=checking.text(person),
            latest=checking.text(latest),
            references=checking.references(reference),
            not_stated=checking.conditions(not_stated, "not_stated"),
            count=checking.text(count),
            weight=checking.text(weight),
            one_hot=checking.one_hot(group),
            age_on=checking.text(age_on),
            calls=checking.calls(call),
        )
        base = Settings(roles, checking.whole_number(seed, "seed") or 0)
        options = checking.read_options(sheet, header_row, separator, encoding, decimal, dates)
        own, mark = checking.opened(table, options, "table")
        own = replace(own, notices=(*unwanted_positive(roles), *own.notices))
        scored, test_mark = (None, None) if test is None else checking.opened(test, options, "test")
        self.jobs = Jobs(Sources(own, scored), Files(mark, test=test_mark), RecentResults())
        roles = _spelt(roles, own)
        features, asked = roles.features(own), [own.find(each) for each in checking.texts(use)]
        if taken := [column for column in asked if column not in features]:
            raise InputError(
                f"No model can learn from {quoted(taken[0])}, whose role is already "
                f"“{roles.by_column[taken[0]]}”. Give it one role.",
                "use",
            )
        self._left_out = tuple(left_out(own, (c for c in features if c not in asked)))
        self._base = replace(base, roles=replace(roles, ignore=(*roles.ignore, *self._left_out)))

    @classmethod
    def resume(cls, jobs: Jobs, roles: Roles, seed: int) -> Self:
        """For the pages, which have read their tables already and keep results between runs."""
        study = cls.__new__(cls)
        study.jobs, study._base = jobs, Settings(roles, seed)
        return study

    def __repr__(self) -> str:
        table, roles = self.jobs.sources.table, self._base.roles
        return f"<Study of {len(table):,} rows: label {roles.label!r}, by {list(roles.protected)}>"


def _spelt(roles: Roles, table: Table) -> Roles:
    """A log's label may be still to come, in a file of its own. A near miss is a slip, though."""
    label = roles.label
    if (
        label
        and not (
            matching_name(label, table.columns)
            or get_close_matches(label, table.columns, cutoff=0.8)
        )
        and might_join(table)
    ):
        return replace(replace(roles, label=None).spelt_for(table), label=label)
    return roles.spelt_for(table)
