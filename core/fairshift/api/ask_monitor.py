"""Does a deployed model stay good and fair?"""

import hashlib
from dataclasses import replace
from os import PathLike
from pathlib import Path

from fairshift.analyses.monitor.log import LogSources, Monitoring
from fairshift.analyses.review.pins import FileMark
from fairshift.api import checking
from fairshift.api.checking import TableLike, Values
from fairshift.api.monitor import MonitorResult
from fairshift.api.own_columns import column_to_audit
from fairshift.api.questions import Questions
from fairshift.metrics.change import MATTERS
from fairshift.metrics.finding import check_ratio
from fairshift.notices import InputError, naming
from fairshift.options import Every, ReadOptions
from fairshift.storage.model_file import read_model
from fairshift.tables.table import read_bytes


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
