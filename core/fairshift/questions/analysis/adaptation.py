"""The ways to train for a new population, and the choice among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, cycle, starmap
from typing import Self

import numpy as np

from fairshift.arrays import Floats, Ints, Mask, Matrix
from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import AnalysisSettings
from fairshift.cohort.build import build_cohort_to_fit
from fairshift.cohort.cohort import Cohort, Origin
from fairshift.cohort.plan import Fold, hold_out, make_plan, validation_folds
from fairshift.enums import Method, Notion
from fairshift.metrics.comparison import paired_difference
from fairshift.metrics.counts import People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import DEFAULT_THRESHOLD, Costs, Cutoff, CutoffKind, OperatingPoint
from fairshift.metrics.skill import has_collapsed
from fairshift.models.training import Sample, Training
from fairshift.notices import InputError
from fairshift.people.encoding import Encoder
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN
from fairshift.questions.analysis.workspace import Workspace
from fairshift.shift.augmentation import new_weights_to_try
from fairshift.shift.weights import Reweighting, reweigh

LEAST_OF_EACH_LABEL = 3
MOST_COMPARED = 50_000
WITHOUT_LABELS = (Method.OLD_ONLY, Method.REWEIGHTED)
_AUGMENTING = (Method.AUGMENTED, Method.COMBINED)
SIMPLEST_FIRST = (
    Method.OLD_ONLY,
    Method.NEW_ONLY,
    Method.UNION,
    Method.REWEIGHTED,
    Method.AUGMENTED,
    Method.COMBINED,
)
METHOD_NAMES = {
    Method.OLD_ONLY: "Old rows only",
    Method.REWEIGHTED: "Reweighted",
    Method.NEW_ONLY: "New rows only",
    Method.UNION: "Old and new pooled",
    Method.AUGMENTED: "Augmented",
    Method.COMBINED: "Reweighted and augmented",
}


@dataclass(frozen=True, eq=False)
class Trial:
    """Each method's scores on rows that it did not learn from, and those rows' weights."""

    people: People
    weights: Floats
    scores: Mapping[Method, Floats]

    @classmethod
    def of(cls, all_rows: People, tried: Sample, scores: Mapping[Method, Floats]) -> Self:
        people = all_rows.take(tried.rows)  # the sample's weights include any survey weights
        unweighted = replace(people, sampling=replace(people.sampling, weights=None))
        return cls(unweighted, tried.weights, scores)

    def decisions(self, method: Method, cutoff: Cutoff) -> Mask:
        return self.scores[method] >= cutoff.threshold_among(self.scores[method], self.weights)

    def accuracy(self, method: Method, cutoff: Cutoff, weights: Floats | None = None) -> float:
        right = self.decisions(method, cutoff) == (self.people.labels == POSITIVE)
        return float(np.average(right, weights=self.weights if weights is None else weights))

    def simplest_unbeaten(
        self, methods: Sequence[Method], cutoff: Cutoff, expected: float, costs: Costs | None
    ) -> Method:
        """`methods` come simplest first. One that is useless is passed over, if any is not.

        With no costs each label's errors weigh the same in all, as in balanced accuracy. Plain
        accuracy would reward a method for finding nobody with the rarer label.
        """
        decided, labels = {m: self.decisions(m, cutoff) for m in methods}, self.people.labels
        everyone = self.people.count_each(decided.values()).everyone
        alive = ~has_collapsed(everyone, expected)
        # Not `lacks_skill`: on few labels, which intervals clear zero is luck.
        tiers = (alive & ~(everyone.skill().value <= 0), alive, np.ones_like(alive))
        kept = list(compress(methods, next(each for each in tiers if each.any())))
        share = float(np.clip(np.average(labels == POSITIVE, weights=self.weights), 0.01, 0.99))
        weights = self.weights * (costs or Costs(share, 1 - share)).of_errors(labels)
        best = max(kept, key=lambda m: self.accuracy(m, cutoff, weights))

        people = replace(self.people, sampling=self.people.sampling.weighted_by(weights))

        def is_beaten(method: Method) -> bool:
            lead = paired_difference(Metric.ACCURACY, people, decided[best], decided[method])
            return bool(lead.low > 0)

        return next(m for m in kept if not is_beaten(m))


class DomainAdaptation:
    """The old rows, the new rows that may be fitted on, and the new rows that are scored.

    It keeps scores and not decisions, so another operating point costs no fit. Cross-fitted, the
    scored rows also choose the method. With one split, other new rows do.
    """

    def __init__(self, cohort: Cohort, settings: AnalysisSettings) -> None:
        if not cohort.has_new:
            raise InputError(
                "There is no new population. Give a second file, or choose the values of a column "
                "that mark the new rows.",
                "new_where",
            )
        self.cohort, self.settings = cohort, settings
        self.split = make_plan(cohort, settings.seed)
        self.old = self.split.final[cohort.origin[self.split.final] == Origin.MAIN]
        self.new = self.split.final[cohort.origin[self.split.final] == Origin.NEW]
        self.labelled = self.new[cohort.people.labels[self.new] != UNKNOWN]
        self.pooled = cohort.training(self.split.final, settings)
        self.all_new = np.union1d(self.new, self.split.scored)
        self._served: dict[tuple[Method, float | None], list[Floats]] = {}
        self._validated: dict[tuple[Method, float | None], Floats] = {}

    @property
    def new_labels(self) -> int:
        return int(np.sum(self.cohort.people.labels[self.all_new] != UNKNOWN))

    def labelled_beside(self, fold: Fold) -> Ints:
        return np.setdiff1d(self.labelled, fold.scored)

    @cached_property
    def reweighting(self) -> Reweighting:
        X, settings = self._described(), self.settings
        masses = self.cohort.people.sampling.take(np.append(self.old, self.new)).masses
        discriminator = settings.adaptation.discriminator
        return reweigh(X[self.old], X[self.new], discriminator, settings.seed, masses)

    def _described(self) -> Matrix:
        """With the traits too, or a shift in age would look like a change in outcomes."""
        cohort, rows = self.cohort, self.split.final
        if not (cohort.screening.left_out or cohort.screening.merged):
            return self.pooled.X
        encoder = Encoder.fit(cohort.frame.iloc[rows], cohort.features, cohort.person_ids[rows])
        return encoder.transform(cohort.frame)

    @cached_property
    def methods(self) -> tuple[Method, ...]:
        labels = (self.cohort.people.labels[self.labelled_beside(f)] for f in self.split.folds)
        fewest = min(np.sum(each == side) for each in labels for side in (NEGATIVE, POSITIVE))
        if fewest < LEAST_OF_EACH_LABEL:
            return WITHOUT_LABELS
        return tuple(m for m in Method if self.settings.learner.can_augment or m not in _AUGMENTING)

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
        if method in _AUGMENTING and not self.settings.learner.can_augment:
            raise InputError(
                "This kind of model reads the table's own columns, which cannot be augmented. "
                "Choose another method, or another model.",
                "method",
            )
        if method not in self.methods:
            raise InputError(
                f"The method {method} needs at least {LEAST_OF_EACH_LABEL} new rows with each "
                "value of the label, besides those held out. Add labels, or choose another method.",
                "method",
            )
        labelled = self.labelled if labelled is None else labelled
        reweighted = method in (Method.REWEIGHTED, Method.COMBINED)
        old = self._reweighted_old() if reweighted else self.cohort.sample(self.old)
        is_new = None
        if method in WITHOUT_LABELS:
            learn = old
        elif method is Method.NEW_ONLY:
            learn = self.cohort.sample(labelled)
        elif method is Method.UNION:
            learn = old + self.cohort.sample(labelled)
        else:
            learn = old + self.cohort.sample(labelled, new_weight or self.new_weight)
            is_new = self.cohort.origin != Origin.MAIN
        return replace(self.pooled, learn=learn, fair_to=self.fair_to(Notion.PARITY), is_new=is_new)

    def fair_to(self, notion: Notion) -> Sample:
        """The new rows, if they have what the notion needs; else the old, made to resemble them."""
        if self.new_has_groups and (notion is Notion.PARITY or self.has_labels):
            return self.cohort.sample(self.new)
        return self._reweighted_old()

    def decide(self, method: Method, cutoff: Cutoff) -> Mask:
        """The decisions of the method's unconstrained model on the scored rows."""
        return self._decided(self._served_scores(method), self.split.folds, cutoff)

    def decide_by(self, training: Training, fold: Fold, cutoff: Cutoff) -> Mask:
        scores = self._scores_by(training.learning_without(fold.scored), self.all_new)
        return self._decided([scores], [fold], cutoff)

    @cached_property
    def new_weight(self) -> float:
        if self.settings.adaptation.new_weight is not None:
            return self.settings.adaptation.new_weight
        truth = self.cohort.people.labels[self._validation_rows] == POSITIVE
        masses = self.cohort.sample(self._validation_rows).weights

        def right(weight: float) -> float:
            scores = self._validation_scores(Method.AUGMENTED, weight)
            return masses @ ((scores >= DEFAULT_THRESHOLD) == truth)

        return max(
            new_weights_to_try(len(self.old), len(self.labelled)),
            key=right,
        )

    @cached_property
    def trial(self) -> Trial:
        if not self.has_labels:
            return self.trial_on_old_rows
        scores = {method: self._validation_scores(method) for method in self.methods}
        return Trial.of(self.cohort.people, self.cohort.sample(self._validation_rows), scores)

    def recommended(self, point: OperatingPoint) -> Method:
        """The simplest method whose errors the best one does not clearly beat, at this point."""
        trusted = self.reweighting.overlaps and self.reweighting.shift_found
        doubted = () if trusted else (Method.REWEIGHTED, Method.COMBINED)
        methods = [m for m in SIMPLEST_FIRST if m in self.methods and m not in doubted]
        cutoff = self.split.cutoff(self.cohort, point)
        expected = self.split.expected_rate(self.cohort, cutoff)
        return self.trial.simplest_unbeaten(methods, cutoff, expected, point.costs)

    def _key(self, method: Method, new_weight: float | None) -> tuple[Method, float | None]:
        return method, (new_weight or self.new_weight) if method in _AUGMENTING else None

    def _served_scores(self, method: Method, new_weight: float | None = None) -> list[Floats]:
        """Each fold's model, on all the new rows."""
        if (key := self._key(method, new_weight)) not in self._served:
            training, folds = self.training(method, new_weight=new_weight), self.split.folds
            if training.held_out(training.learn, self.split.scored).any():
                parts = (training.learning_without(fold.scored) for fold in folds)
                self._served[key] = [self._scores_by(part, self.all_new) for part in parts]
            else:
                self._served[key] = [self._scores_by(training, self.all_new)] * len(folds)
        return self._served[key]

    def _among(self, scores: Floats, rows: Ints) -> Floats:
        return scores[np.searchsorted(self.all_new, rows)]

    def _scores_by(self, training: Training, rows: Ints) -> Floats:
        """To compare methods, a sample of each population will do. A frontier learns from all."""
        is_old = self.cohort.origin[training.learn.rows] == Origin.MAIN
        old, new = (training.learn.where(side).thinned(MOST_COMPARED) for side in (is_old, ~is_old))
        return self.settings.learner.plain_scores(replace(training, learn=old + new), rows)

    def _decided(self, scores: Sequence[Floats], folds: Sequence[Fold], cutoff: Cutoff) -> Mask:
        """A rate is set on the other new rows, unless the model may have memorised them."""
        sampling, pairs = self.cohort.people.sampling, list(zip(scores, folds, strict=True))
        if not (cutoff.holds is CutoffKind.RATE and self.settings.learner.has_c and len(self.new)):
            scored = np.concatenate([self._among(own, fold.scored) for own, fold in pairs])
            masses = sampling.take(np.concatenate([fold.scored for fold in folds])).masses
            return scored >= cutoff.threshold_among(scored, masses)
        decisions = []
        for own, fold in pairs:
            others = np.setdiff1d(self.new, fold.scored)
            cut = cutoff.threshold_among(self._among(own, others), sampling.take(others).masses)
            decisions.append(self._among(own, fold.scored) >= cut)
        return np.concatenate(decisions)

    def _reweighted_old(self) -> Sample:
        return self.cohort.sample(self.old, self.reweighting.weights)

    @cached_property
    def _folds(self) -> Sequence[Fold]:
        """Those that choose. They hold only rows with a label."""
        if not self.split.is_cross_fitted:
            return validation_folds(self.cohort, self.labelled, self.settings.seed)
        folds = self.split.folds
        return [
            Fold(self.labelled_beside(f), np.intersect1d(self.labelled, f.scored)) for f in folds
        ]

    @property
    def _validation_rows(self) -> Ints:
        return np.concatenate([fold.scored for fold in self._folds])

    def _validation_scores(self, method: Method, new_weight: float | None = None) -> Floats:
        if self.split.is_cross_fitted or method in WITHOUT_LABELS:
            pairs = zip(cycle(self._served_scores(method, new_weight)), self._folds)
            return np.concatenate([self._among(scores, fold.scored) for scores, fold in pairs])
        if (key := self._key(method, new_weight)) not in self._validated:
            trainings = ((self.training(method, f.fit, new_weight), f.scored) for f in self._folds)
            self._validated[key] = np.concatenate(list(starmap(self._scores_by, trainings)))
        return self._validated[key]

    @cached_property
    def trial_on_old_rows(self) -> Trial:
        """Held-out old rows, weighted to resemble the new. With no new labels they stand in."""
        labelled = self.old[self.cohort.people.labels[self.old] != UNKNOWN]
        held = np.isin(self.old, hold_out(self.cohort, labelled, self.settings.seed).scored)
        sample, scores = self._reweighted_old().where(held), {}
        for method in WITHOUT_LABELS:
            learn = self.training(method).learn.where(~held)
            training = replace(self.pooled, learn=learn, fair_to=learn)
            scores[method] = self._scores_by(training, sample.rows)
        return Trial.of(self.cohort.people, sample, scores)


def adaptation_for(work: Workspace, settings: AnalysisSettings) -> DomainAdaptation:
    plain = settings.without_constraint()
    return work.kept(
        "adaptation",
        plain,
        lambda _: DomainAdaptation(build_cohort_to_fit(work.sources, plain), plain),
    )
