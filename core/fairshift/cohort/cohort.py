"""The people whom every question is about."""

import math
from collections.abc import Mapping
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
from fairshift.models.model_path import Inputs, Learner
from fairshift.models.training import Features, Sample, TodaysCut, Training, spread_positions
from fairshift.notices import InputError, Notice, quoted
from fairshift.people.decisions import looks_upside_down, upside_down_caution
from fairshift.people.encoding import Encoder
from fairshift.people.labels import NEGATIVE, POSITIVE, Outcome
from fairshift.people.roles import Roles, Today
from fairshift.reading.columns import Kind, Reading
from fairshift.reading.table import unread_in

_UNSCREENED = Screening()


@dataclass(frozen=True, eq=False)
class TodaysProcess:
    """`decisions` cover every row of a cohort. `rate` is the share of people whom they favour."""

    role: Today
    decisions: Mask
    threshold: float
    rate: float
    notices: tuple[Notice, ...]

    @classmethod
    def of(
        cls, role: Today, ranks: Floats, people: People, served: Ints, outcome: Outcome
    ) -> "TodaysProcess":
        """A rate is set on, or read from, the `served` rows. No scored row's label has a say."""
        name, notices = quoted(role.column), []
        if not role.is_complete:
            raise InputError(
                f"{name} holds scores. Say at which threshold, or at which rate, they become "
                "today's decisions.",
                "today_threshold",
                "rate",
            )
        own = OwnScores(ranks[served], people.take(served), role.sign)
        point = OperatingPoint.of_today(role) if role.is_score else OperatingPoint()
        cutoff = point.cutoff(own.people, len(served))
        threshold = own.threshold(cutoff)
        decisions = OwnScores(ranks, people, role.sign).decisions(threshold)
        rate = own.people.share(decisions[served] == people.favourable_is_positive)
        if not 0 < rate < 1:
            raise InputError(
                f"Today's process, {name}, gives everyone one decision. Check its threshold, or "
                "which decision people want.",
                "today_threshold" if role.is_score else "favoured",
            )
        if point.holds_rate and abs(rate - cutoff.value) > 0.005:
            notices.append(rate_missed(rate, cutoff.value, f"The scores in {name} are tied there."))
        if looks_upside_down(ranks, people.labels):
            notices.append(upside_down_caution(role, outcome))
        message = (
            f"If the model behind {name} was fitted on these very rows, it looks better here than "
            "it is, and no alternative will match it."
        )
        return cls(role, decisions, threshold, rate, (*notices, Notice("today_fitted", message)))

    @property
    def cut(self) -> TodaysCut:
        return TodaysCut(self.role.column, self.role.sign, self.threshold, self.rate)


class Origin(IntEnum):
    MAIN = 0
    NEW = 1
    TEST = 2


@dataclass(frozen=True)
class RowCounts:
    read: int
    used: int
    scored: int


@dataclass(frozen=True, eq=False)
class Cohort:
    """`frame` has every column; `features` names those that describe a person, with their kinds.

    A model that decides about people reads only the `inputs`, which the `screening` leaves.

    It `is_sample` if it was drawn from a table of counts that is too large to write out.
    Rows with one value of `kept_together` seem to be one person's, and share a fold.
    `unread` is as a table has it. The `undecided` were left out, as today's process lacks them.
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

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def inputs(self) -> dict[str, Kind]:
        left_out = self.screening.left_out
        return {column: kind for column, kind in self.features.items() if column not in left_out}

    def unread_in(self, column: str | None) -> Mask:
        return unread_in(self.unread, column, len(self))

    @property
    def has_new(self) -> bool:
        return bool(np.any(self.origin == Origin.NEW))

    @cached_property
    def person_ids(self) -> Ints:
        ids = self.people.sampling.person_ids if self.kept_together is None else self.kept_together
        return np.arange(len(self)) if ids is None else ids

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
        """A row for each person, so that a split divides a row's people and not the rows."""
        sampling, parts = self.people.sampling, []
        if sampling.counts is None:
            return self
        for origin in np.unique(self.origin):
            rows = self.rows_from(origin)
            parts.append(rows[sampling.take(rows).sample(len(rows), MAX_EXPANDED, seed)])
        cohort = self.take(np.sort(np.concatenate(parts)))
        people = replace(cohort.people, sampling=replace(cohort.people.sampling, counts=None))
        if len(cohort) == self.people.headcount:
            return replace(cohort, people=people)
        message = (
            f"Our models are fitted and scored on a random {len(cohort):,} of the "
            f"{self.people.headcount:,} people. An audit counts them all."
        )
        notices = (*self.notices, Notice("rows_sampled", message))
        return replace(cohort, people=people, notices=notices, is_sample=True)

    def sample(self, rows: Ints, weight: float | Floats = 1.0) -> Sample:
        """These rows, with any survey weights."""
        return Sample(rows, weight * self.people.sampling.take(rows).masses_of(len(rows)))

    def spread(self, rows: Ints, seed: int) -> Floats:
        return spread_positions(self.people.labels[rows], self.person_ids[rows], seed)

    def rows_from(self, origin: Origin) -> Ints:
        return np.flatnonzero(self.origin == origin)

    def undecided_like(self, scored: Ints) -> People | None:
        """As large a share of the undecided as the `scored` rows are of their population."""
        if self.undecided is None:
            return None
        origin = self.origin[scored[0]]
        rows = self.undecided.rows_from(origin)
        share = len(scored) / len(self.rows_from(origin))
        evenly = np.linspace(0, len(rows), math.ceil(share * len(rows)), endpoint=False)
        return self.undecided.people.take(rows[evenly.astype(int)]) if len(rows) else None

    def feature_frame(self, rows: Ints) -> pd.DataFrame:
        return self.frame[list(self.features)].iloc[rows]

    def native_sides(self) -> pd.Series | None:
        """The negative and positive labels as a caller's frame has them, if each is one value."""
        outcome = self.outcome
        if self.native is None or len(outcome.negative + outcome.positive) != 2:
            return None
        first = [np.argmax(self.people.labels == side) for side in (NEGATIVE, POSITIVE)]
        return self.native[outcome.column].iloc[first]

    def training(self, rows: Ints, settings: AnalysisSettings) -> Training:
        """Learn from these rows, and be fair to the same."""
        kinds = self._columns_for(settings.learner)
        if not kinds:
            raise InputError(
                "No column is left to learn from: each is the label, ignored, protected, or a "
                "stand-in for a protected group. Ignore fewer columns, or bring one back.",
                "ignore",
                "use",
            )
        frame, people = self.frame[list(kinds)].iloc[rows], self.person_ids[rows]
        encoder = Encoder.fit(frame, kinds, people, self.screening.merged).reading_by(self.readings)
        own = self.frame if self.native is None else self.native
        columns = encoder.unified(own[[c for c in kinds if c in own]].reset_index(drop=True))
        return Training(
            encoder,
            Features(encoder.transform(self.frame), columns),
            self.people,
            self.person_ids,
            rows,
            self.sample(rows),
            self.sample(rows),
            seed=settings.seed,
            notion=settings.notion,
            per_group=settings.per_group,
            exact_c=settings.exact_c,
            directions=dict(settings.directions),
            today=self.today.cut if self.today and Inputs.TODAY in settings.learner.reads else None,
        )

    def _columns_for(self, learner: Learner) -> dict[str, Kind]:
        kinds = self.inputs if Inputs.FEATURES in learner.reads else {}
        if Inputs.TODAY in learner.reads:
            today = self.roles.today
            if today is None or not today.is_score or self.frame[today.column].dtype.kind != "f":
                raise InputError(
                    f"{quoted(learner.name)} needs today's process as a column of scores. Name "
                    "one, or choose another model.",
                    "today",
                    "model",
                )
            kinds[today.column] = Kind.NUMBER
        if Inputs.GROUPS in learner.reads:
            spread = {each.name: each.columns for each in self.roles.one_hot}
            columns = (c for name in self.roles.protected for c in spread.get(name, [name]))
            kinds |= {column: self.kinds[column] for column in columns}
        return kinds


def public_names(cohort: Cohort, counts: Counts, *decided: Outcome) -> set[str]:
    """The columns, the outcomes, and those of the counted groups that are not small."""
    names = {*cohort.frame.columns, *filter(None, [cohort.roles.age_on])}
    for each in (cohort.outcome, *decided):
        names |= {*each.positive, *each.negative, each.positive_name, each.negative_name}
    for part in counts.breakdowns:
        groups = zip(part.groups, are_few(part.tally), strict=True)
        names |= {part.attribute, *(group for group, is_few in groups if group and not is_few)}
    return names
