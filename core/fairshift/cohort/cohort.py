"""The `Cohort`: the rows that a question is about, with their labels, groups and features."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.screening import Screening
from fairshift.limits import MAX_EXPANDED
from fairshift.metrics.cautions import rate_missed
from fairshift.metrics.cell_suppression import are_few
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.operating import OperatingPoint, OwnScores
from fairshift.models.column_types import as_pandas_reads
from fairshift.models.model_path import Inputs, Learner
from fairshift.models.training import Features, Sample, TodaysCut, Training, stratified_positions
from fairshift.notices import InputError, Notice
from fairshift.people.decisions import looks_reversed, upside_down_caution
from fairshift.people.encoding import Encoder
from fairshift.people.labels import NEGATIVE, POSITIVE, Outcome
from fairshift.people.roles import Roles, Today
from fairshift.reading.columns import Kind, Reading
from fairshift.reading.summed import Summed, rows_in
from fairshift.reading.table import unread_in
from fairshift.text import Column, Name, Text

_UNSCREENED = Screening()
_RATE_TOLERANCE = 0.005  # a selection rate that misses its aim by less rounds to about the same


@dataclass(frozen=True, eq=False)
class TodaysProcess:
    """The user's current process, as decisions.

    `decisions` says whether each row of a cohort is decided positive. `rate` is the selection rate
    in the target population.
    """

    role: Today
    decisions: Mask
    threshold: float
    rate: float
    notices: tuple[Notice, ...]

    @classmethod
    def of(
        cls, role: Today, ranks: Floats, people: People, served: Ints, outcome: Outcome
    ) -> "TodaysProcess":
        """Return the process whose scores are `ranks`, in which higher is more positive.

        `served` are the rows of the target population. A selection rate is set on those, or read
        from them, so that the labels of a test file have no say.
        """
        column = Column(role.column)
        if not role.is_complete:
            message = Text(
                "The current process, {column}, holds scores. Say at which threshold, or at which "
                "selection rate, they become decisions.",
                column=column,
            )
            raise InputError(message, "today_threshold", "rate")

        served_scores = OwnScores(ranks[served], people.take(served), role.sign)
        point = OperatingPoint.of_today(role) if role.is_score else OperatingPoint()
        cutoff = point.cutoff(served_scores.people, len(served))
        threshold = served_scores.threshold(cutoff)
        decisions = OwnScores(ranks, people, role.sign).decisions(threshold)
        is_selected = decisions[served] == people.favourable_is_positive
        rate = served_scores.people.share(is_selected)
        if not 0 < rate < 1:
            message = Text(
                "The current process, {column}, gives everyone the same decision. Check its "
                "threshold, or which decision people want.",
                column=column,
            )
            raise InputError(message, "today_threshold" if role.is_score else "favoured")

        notices = []
        if point.holds_rate and abs(rate - cutoff.value) > _RATE_TOLERANCE:
            cause = Text("The scores in {column} are tied there.", column=column)
            notices.append(rate_missed(rate, cutoff.value, cause))
        if looks_reversed(ranks, people.labels):
            notices.append(upside_down_caution(role, outcome))
        message = Text(
            "If the model behind {column} was trained on these same rows, it looks better here "
            "than it is, and no alternative will match it.",
            column=column,
        )
        notices.append(Notice("today_fitted", message))
        return cls(role, decisions, threshold, rate, tuple(notices))

    @property
    def cut(self) -> TodaysCut:
        """Its decision rule, for a model that adjusts its scores."""
        return TodaysCut(self.role.column, self.role.sign, self.threshold, self.rate)


class Origin(IntEnum):
    """Where a row comes from: the main table, a new population, or a test file."""

    MAIN = 0
    NEW = 1
    TEST = 2


@dataclass(frozen=True)
class RowCounts:
    read: int
    used: int
    scored: int


@dataclass(frozen=True)
class OwnColumns:
    """The columns that a user's own estimator is `given`, in order, and those that it `read`s."""

    given: tuple[str, ...]
    read: tuple[str, ...]
    reads_protected: bool = False


@dataclass(frozen=True, eq=False)
class Cohort:
    """The rows that a question is about.

    Attributes
    ----------
    frame, kinds
        Every column, parsed, and the kind of each.
    features
        The columns that have no role, with their kinds. A model that decides about people reads
        only the `inputs`: those of them that the `screening` leaves.
    people
        Each row's label, groups and weight.
    origin
        Each row's `Origin`.
    rows_read
        How many rows the files had, before any filter.
    native
        The caller's own data frame, unparsed, if the table came as one.
    readings
        How each column's text was parsed: its decimal mark or date order.
    is_sample
        Whether the rows were drawn from a table of counts that is too large to write out.
    today, undecided
        The current process, and the rows that were left out because it has no decision for them.
    kept_together
        An id for each row. Rows with one id seem to be one person's, and share a fold.
    unread
        Which cells could not be read, as a `Table` has it.
    summed
        How the rows stand for those of a lazy frame, if they are its sums.
    own
        The columns of the user's own estimator, if that is the model. They are then the `inputs`.
    """

    roles: Roles
    frame: pd.DataFrame
    features: Mapping[str, Kind]
    outcome: Outcome
    people: People
    origin: Ints
    rows_read: int
    notices: tuple[Notice, ...]
    native: pd.DataFrame | None = None
    readings: Mapping[str, Reading] = field(default_factory=dict)
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    is_sample: bool = False
    today: TodaysProcess | None = None
    kept_together: Ints | None = None
    screening: Screening = _UNSCREENED
    unread: pd.DataFrame | None = None
    undecided: "Cohort | None" = None
    summed: Summed | None = None
    own: OwnColumns | None = None

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def inputs(self) -> dict[str, Kind]:
        """The features that a model may read, with their kinds."""
        if self.own:
            return {column: self.kinds[column] for column in self.own.read}
        left_out = self.screening.left_out
        return {column: kind for column, kind in self.features.items() if column not in left_out}

    def rows_in(self, rows: Mask | Ints) -> int:
        """Return how many of the user's rows these are, which is more in a table of sums."""
        return rows_in(self.summed, self.frame.index[rows])

    def rows_besides(self, rows: Ints) -> int:
        """Return how many of the user's rows are not among these."""
        return rows_in(self.summed, self.frame.index) - self.rows_in(rows)

    def is_cut(self, column: str) -> bool:
        """Return whether a column of scores is known only by its sums each side of a threshold."""
        return self.summed is not None and column in self.summed.cut

    def unread_in(self, column: str | None) -> Mask:
        """Return which rows have a cell in this column that could not be read."""
        return unread_in(self.unread, column, len(self))

    @property
    def has_new(self) -> bool:
        """Whether there is a new population."""
        return bool(np.any(self.origin == Origin.NEW))

    @cached_property
    def person_ids(self) -> Ints:
        """An id for each row's person, like the `groups` of scikit-learn's `GroupKFold`."""
        if self.kept_together is not None:
            return self.kept_together
        if self.people.sampling.person_ids is not None:
            return self.people.sampling.person_ids
        return np.arange(len(self))

    def take(self, rows: Ints) -> "Cohort":
        return replace(
            self,
            frame=self.frame.iloc[rows],
            people=self.people.take(rows),
            origin=self.origin[rows],
            kept_together=None if self.kept_together is None else self.kept_together[rows],
            native=None if self.native is None else self.native.iloc[rows],
            unread=None if self.unread is None else self.unread.iloc[rows],
        )

    def expanded(self, seed: int) -> "Cohort":
        """Return a table of counts with a row for each person, so that a split can divide them.

        Of an origin with over `MAX_EXPANDED` people, that many are drawn at random.
        """
        sampling = self.people.sampling
        if sampling.counts is None:
            return self
        repeated_rows = []
        for origin in np.unique(self.origin):
            rows = self.rows_from(origin)
            drawn = sampling.take(rows).sample(len(rows), MAX_EXPANDED, seed)
            repeated_rows.append(rows[drawn])
        cohort = self.take(np.sort(np.concatenate(repeated_rows)))
        people = replace(cohort.people, sampling=replace(cohort.people.sampling, counts=None))
        if len(cohort) == self.people.headcount:
            return replace(cohort, people=people)
        message = Text(
            "Our models are trained and scored on a random {sampled:,} of the {total:,} people. An "
            "audit counts them all.",
            sampled=len(cohort),
            total=self.people.headcount,
        )
        notices = (*self.notices, Notice("rows_sampled", message))
        return replace(cohort, people=people, notices=notices, is_sample=True)

    def sample(self, rows: Ints, weight: float | Floats = 1.0) -> Sample:
        """Return these rows with their sample weights: any survey weights, times `weight`."""
        survey_weights = self.people.sampling.take(rows).masses_of(len(rows))
        return Sample(rows, weight * survey_weights)

    def spread(self, rows: Ints, seed: int) -> Floats:
        """Return a random position between 0 and 1 for each of these rows, to split them by.

        Any stretch of that range is stratified by label, and has all or none of a person's rows.
        """
        return stratified_positions(self.people.labels[rows], self.person_ids[rows], seed)

    def rows_from(self, origin: Origin) -> Ints:
        return np.flatnonzero(self.origin == origin)

    def undecided_like(self, scored: Ints) -> People | None:
        """Return a sample of the `undecided` people to set beside the `scored` rows, if any.

        It is from their population, and is as large a share of it as the scored rows are.
        """
        if self.undecided is None:
            return None
        origin = self.origin[scored[0]]
        rows = self.undecided.rows_from(origin)
        if not len(rows):
            return None
        scored_share = len(scored) / len(self.rows_from(origin))
        size = math.ceil(scored_share * len(rows))
        evenly_spaced = np.linspace(0, len(rows), size, endpoint=False).astype(int)
        return self.undecided.people.take(rows[evenly_spaced])

    def feature_frame(self, rows: Ints) -> pd.DataFrame:
        return self.frame[list(self.features)].iloc[rows]

    def native_sides(self) -> pd.Series | None:
        """Return the negative label and the positive one, as the caller's own frame has them.

        Return None if there is no such frame, or if a side has several values.
        """
        outcome = self.outcome
        if self.native is None or len(outcome.negative + outcome.positive) != 2:
            return None
        first_rows = [np.argmax(self.people.labels == side) for side in (NEGATIVE, POSITIVE)]
        return self.native[outcome.column].iloc[first_rows]

    def training(self, rows: Ints, settings: AnalysisSettings) -> Training:
        """Return all that a learner needs to train on these rows, and to be constrained on them.

        The encoder is fitted on these rows alone, and then encodes every row.
        """
        kinds = self._columns_for(settings.learner)
        if not kinds:
            message = Text(
                "No column is left to train on: each is the label, ignored, protected, or a strong "
                "proxy for a protected group. Ignore fewer columns, or bring one back."
            )
            raise InputError(message, "ignore", "use")
        training_frame = self.frame[list(kinds)].iloc[rows]
        encoder = Encoder.fit(training_frame, kinds, self.person_ids[rows], self.screening.merged)
        encoder = encoder.reading_by(self.readings)

        cells = self.cells(self.own.given if self.own else list(kinds))
        if settings.learner.is_frozen and self.native is None:
            cells = pd.DataFrame({name: as_pandas_reads(cells[name]) for name in cells})
        features = Features(encoder.transform(self.frame), encoder.unified(cells))

        reads_current_process = Inputs.TODAY in settings.learner.reads
        return Training(
            encoder,
            features,
            self.people,
            self.person_ids,
            seen=rows,
            learn=self.sample(rows),
            fair_to=self.sample(rows),
            seed=settings.seed,
            notion=settings.notion,
            per_group=settings.per_group,
            exact_c=settings.exact_c,
            directions=dict(settings.directions),
            today=self.today.cut if self.today and reads_current_process else None,
            outcome=self.outcome,
        )

    def cells(self, columns: Sequence[str]) -> pd.DataFrame:
        """Return these columns as the caller gave them, for a pipeline that encodes them itself."""
        source = self.frame if self.native is None else self.native
        return source[[column for column in columns if column in source]].reset_index(drop=True)

    def _columns_for(self, learner: Learner) -> dict[str, Kind]:
        """Return the columns that a learner reads: features, current scores or protected groups."""
        kinds = self.inputs if Inputs.FEATURES in learner.reads else {}
        if Inputs.TODAY in learner.reads:
            today = self.roles.today
            if today is None or not today.is_score or self.frame[today.column].dtype.kind != "f":
                message = Text(
                    "The model {model} needs the current process as a column of scores. Name one, "
                    "or choose another model.",
                    model=Name(learner.name),
                )
                raise InputError(message, "today", "model")
            kinds[today.column] = Kind.NUMBER
        if Inputs.GROUPS in learner.reads:
            one_hot_columns = {one_hot.name: one_hot.columns for one_hot in self.roles.one_hot}
            for attribute in self.roles.protected:
                for column in one_hot_columns.get(attribute, [attribute]):
                    kinds[column] = self.kinds[column]
        return kinds


def public_names(cohort: Cohort, counts: Counts, *decided: Outcome) -> set[str]:
    """Return the names that a report may show, since they tell of no one person.

    They are those of the columns, the label's sides, any sides of the `decided` columns, and the
    groups in `counts` that are not too small to disclose.
    """
    names = set(cohort.frame.columns)
    if cohort.roles.age_on:
        names.add(cohort.roles.age_on)
    for outcome in (cohort.outcome, *decided):
        names |= {*outcome.positive, *outcome.negative} - set(outcome.rare)
        names.update([outcome.positive_name, outcome.negative_name])
    for breakdown in counts.breakdowns:
        names.add(breakdown.attribute)
        for group, is_too_small in zip(breakdown.groups, are_few(breakdown.tally), strict=True):
            if group and not is_too_small:
                names.add(group)
    return names
