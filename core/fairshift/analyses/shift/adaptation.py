"""The ways to train for a new population, and the choice among them. No scored row takes part."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairshift.analyses.cohort import Cohort, Origin
from fairshift.analyses.settings import Method, Settings
from fairshift.analyses.split import Fold, Split, hold_out, make_split, validation_folds
from fairshift.arrays import Floats, Ints, Mask
from fairshift.fairness.notions import Notion
from fairshift.metrics.definitions import Metric
from fairshift.metrics.paired import paired_difference
from fairshift.models.plain import plain_scores
from fairshift.models.scored_path import DEFAULT_THRESHOLD
from fairshift.models.training import Encoded, Sample, Training
from fairshift.notices import InputError
from fairshift.shift.augmentation import new_weights_to_try
from fairshift.shift.weights import Reweighting, reweigh
from fairshift.tables.labels import NEGATIVE, POSITIVE, UNKNOWN

LEAST_OF_EACH_LABEL = 3
WITHOUT_LABELS = (Method.OLD_ONLY, Method.REWEIGHTED)
SIMPLEST_FIRST = (
    Method.OLD_ONLY,
    Method.NEW_ONLY,
    Method.UNION,
    Method.REWEIGHTED,
    Method.AUGMENTED,
    Method.COMBINED,
)


@dataclass(frozen=True, eq=False)
class Trial:
    """Each method's decisions on rows that it did not learn from, and those rows' weights."""

    sample: Sample
    decisions: Mapping[Method, Mask]


class DomainAdaptation:
    """The old rows, the new rows that may be fitted on, and the new rows that are scored."""

    def __init__(self, cohort: Cohort, settings: Settings) -> None:
        self.cohort, self.settings = cohort, settings
        self.split: Split = make_split(cohort, settings.seed)
        self.old = self.split.final[cohort.origin[self.split.final] == Origin.MAIN]
        self.new = self.split.final[cohort.origin[self.split.final] == Origin.NEW]
        self.labelled = self.new[cohort.people.labels[self.new] != UNKNOWN]
        self.data: Encoded = cohort.encode(self.split.final)
        self._tuning: dict[float, Mask] = {}
        self._label_free: dict[Method, Floats] = {}

    @cached_property
    def reweighting(self) -> Reweighting:
        X, settings = self.data.X, self.settings
        return reweigh(X[self.old], X[self.new], settings.adaptation.discriminator, settings.seed)

    @cached_property
    def methods(self) -> tuple[Method, ...]:
        labels = self.cohort.people.labels[self.labelled]
        fewest = min(np.sum(labels == side) for side in (NEGATIVE, POSITIVE))
        return tuple(Method) if fewest >= LEAST_OF_EACH_LABEL else WITHOUT_LABELS

    @property
    def has_labels(self) -> bool:
        return self.methods != WITHOUT_LABELS

    @cached_property
    def new_has_groups(self) -> bool:
        attributes = self.cohort.people.take(self.new).attributes
        return all(attribute.known_groups() > 1 for attribute in attributes)

    def training(
        self, method: Method, labelled: Ints | None = None, new_weight: float | None = None
    ) -> Training:
        """It learns from the `labelled` new rows, by default all that may be fitted on."""
        if method not in self.methods:
            raise InputError(
                f"The method {method} needs at least {LEAST_OF_EACH_LABEL} new rows with each "
                "value of the label, besides those held out. Add labels, or choose another method."
            )
        labelled = self.labelled if labelled is None else labelled
        reweighted = method in (Method.REWEIGHTED, Method.COMBINED)
        old = self._reweighted_old() if reweighted else Sample.of(self.old)
        is_new = None
        if method in WITHOUT_LABELS:
            learn = old
        elif method is Method.NEW_ONLY:
            learn = Sample.of(labelled)
        elif method is Method.UNION:
            learn = old + Sample.of(labelled)
        else:
            learn = old + Sample.of(labelled, new_weight or self.new_weight)
            is_new = self.cohort.origin != Origin.MAIN
        return Training(self.data, learn, self.fair_to(Notion.PARITY), is_new, self.settings.seed)

    def fair_to(self, notion: Notion) -> Sample:
        """The new rows, if they have what the notion needs; else the old, made to resemble them."""
        if self.new_has_groups and (notion is Notion.PARITY or self.has_labels):
            return Sample.of(self.new)
        return self._reweighted_old()

    def decide(self, method: Method, rows: Ints) -> Mask:
        """The decisions of the method's unconstrained model."""
        if method not in WITHOUT_LABELS:
            return self.decide_by(self.training(method), rows)
        if method not in self._label_free:  # the same model serves the trial and the scoring
            everyone = np.arange(len(self.cohort))
            self._label_free[method] = self._scores(self.training(method), everyone)
        return self._label_free[method][rows] >= DEFAULT_THRESHOLD

    def decide_by(self, training: Training, rows: Ints) -> Mask:
        return self._scores(training, rows) >= DEFAULT_THRESHOLD

    @cached_property
    def new_weight(self) -> float:
        if self.settings.adaptation.new_weight is not None:
            return self.settings.adaptation.new_weight
        truth = self.cohort.people.labels[self._validation_rows] == POSITIVE
        return max(
            new_weights_to_try(len(self.old), len(self.labelled)),
            key=lambda weight: np.sum(self._augmented_trial(weight) == truth),
        )

    @cached_property
    def trial(self) -> Trial:
        if not self.has_labels:
            return self._trial_on_reweighted_old_rows()
        rows = self._validation_rows
        decisions = {method: self.decide(method, rows) for method in WITHOUT_LABELS}
        decisions[Method.AUGMENTED] = self._augmented_trial(self.new_weight)
        for method in (Method.NEW_ONLY, Method.UNION, Method.COMBINED):
            decisions[method] = self._cross_decide(method)
        return Trial(Sample.of(rows), decisions)

    @cached_property
    def recommended(self) -> Method:
        """The simplest method that the most accurate one does not clearly beat."""
        trusted = self.reweighting.overlaps and self.reweighting.shift_found
        doubted = () if trusted else (Method.REWEIGHTED, Method.COMBINED)
        methods = [m for m in SIMPLEST_FIRST if m in self.methods and m not in doubted]
        sample, decisions = self.trial.sample, self.trial.decisions
        people = self.cohort.people.take(sample.rows)
        best = max(methods, key=lambda method: self.trial_accuracy(method))
        return next(
            method
            for method in methods
            if not paired_difference(
                Metric.ACCURACY, people, decisions[best], decisions[method], sample.weights
            ).low
            > 0
        )

    def trial_accuracy(self, method: Method) -> float:
        sample = self.trial.sample
        truth = self.cohort.people.labels[sample.rows] == POSITIVE
        return float(np.average(self.trial.decisions[method] == truth, weights=sample.weights))

    def _scores(self, training: Training, rows: Ints) -> Floats:
        return plain_scores(training, self.settings.model, rows)

    def _reweighted_old(self) -> Sample:
        return Sample(self.old, self.reweighting.weights)

    @cached_property
    def _folds(self) -> tuple[Fold, ...]:
        return validation_folds(self.cohort, self.labelled, self.settings.seed)

    @property
    def _validation_rows(self) -> Ints:
        return np.concatenate([fold.scored for fold in self._folds])

    def _cross_decide(self, method: Method, new_weight: float | None = None) -> Mask:
        return np.concatenate(
            [
                self.decide_by(self.training(method, fold.fit, new_weight), fold.scored)
                for fold in self._folds
            ]
        )

    def _augmented_trial(self, new_weight: float) -> Mask:
        if new_weight not in self._tuning:
            self._tuning[new_weight] = self._cross_decide(Method.AUGMENTED, new_weight)
        return self._tuning[new_weight]

    def _trial_on_reweighted_old_rows(self) -> Trial:
        """With no new labels, held-out old rows stand in, weighted to resemble the new."""
        labelled = self.old[self.cohort.people.labels[self.old] != UNKNOWN]
        held = np.isin(self.old, hold_out(self.cohort, labelled, self.settings.seed).scored)
        sample = self._reweighted_old().where(held)
        decisions = {}
        for method in WITHOUT_LABELS:
            learn = self.training(method).learn.where(~held)
            training = Training(self.data, learn, learn, seed=self.settings.seed)
            decisions[method] = self.decide_by(training, sample.rows)
        return Trial(sample, decisions)
