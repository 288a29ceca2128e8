"""Domain adaptation: the ways to train a model for a new population, and the choice among them.

Three methods are baselines: train on the old rows, on the new rows, or on both. Importance
reweighting gives an old row the weight 1 / P(old | x) − 1 (Zadrozny, 2004). Feature augmentation
maps old rows to [x, x, 0] and new rows to [x, 0, x] (Daumé III, 2007). The last method does both.

The recommendation is the simplest method that the best one does not beat significantly, out of
fold, in balanced accuracy or in the user's costs.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress, cycle, islice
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
from fairshift.notices import InputError, Progress, silent
from fairshift.people.encoding import Encoder
from fairshift.people.labels import NEGATIVE, POSITIVE, UNKNOWN
from fairshift.questions.analysis.workspace import Workspace
from fairshift.shift.augmentation import new_weights_to_try
from fairshift.shift.weights import Reweighting, reweigh
from fairshift.text import Name, Text
from fairshift.threads import in_parallel, only_here

_Key = tuple[Method, float | None]  # a method, with the new rows' weight if it augments
_Fit = Callable[[], Floats]  # fits one model, and returns its scores

LEAST_OF_EACH_LABEL = 3  # new rows of each class that every fold needs, to train on new outcomes
MOST_COMPARED = 50_000  # training rows of each population; it bounds the time for many fits
WITHOUT_LABELS = (Method.OLD_ONLY, Method.REWEIGHTED)  # these need no outcomes for the new rows
_AUGMENTING = (Method.AUGMENTED, Method.COMBINED)
REWEIGHTING = (Method.REWEIGHTED, Method.COMBINED)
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
    """A validation set: each method's scores on rows it was not trained on, and their weights."""

    people: People
    weights: Floats
    scores: Mapping[Method, Floats]

    @classmethod
    def of(cls, all_rows: People, tried: Sample, scores: Mapping[Method, Floats]) -> Self:
        """Return the validation set of the `tried` rows, to which the `scores` belong."""
        people = all_rows.take(tried.rows)
        # The sample's weights include any survey weights, which must not count twice.
        unweighted = replace(people, sampling=replace(people.sampling, weights=None))
        return cls(unweighted, tried.weights, scores)

    def decisions(self, method: Method, cutoff: Cutoff) -> Mask:
        """Return which rows the method predicts positive."""
        scores = self.scores[method]
        return scores >= cutoff.threshold_among(scores, self.weights)

    def accuracy(self, method: Method, cutoff: Cutoff, weights: Floats | None = None) -> float:
        """Return the method's weighted accuracy, by default under the rows' own weights."""
        if weights is None:
            weights = self.weights
        is_correct = self.decisions(method, cutoff) == (self.people.labels == POSITIVE)
        return float(np.average(is_correct, weights=weights))

    def simplest_unbeaten(
        self, methods: Sequence[Method], cutoff: Cutoff, expected: float, costs: Costs | None
    ) -> Method:
        """Return the first of the `methods` that the best one does not beat significantly.

        `methods` come simplest first. `expected` is the selection rate that a working model should
        come near. Methods are compared by the `costs` or, with none, by balanced accuracy, since
        plain accuracy would reward a method for finding nobody in the rarer class.
        """
        decisions = {method: self.decisions(method, cutoff) for method in methods}
        candidates = self._usable_methods(decisions, expected)
        weights = self._error_weights(costs)
        best = max(candidates, key=lambda method: self.accuracy(method, cutoff, weights))
        people = replace(self.people, sampling=self.people.sampling.weighted_by(weights))

        def is_beaten(method: Method) -> bool:
            lead = paired_difference(Metric.ACCURACY, people, decisions[best], decisions[method])
            return bool(lead.low > 0)

        return next(method for method in candidates if not is_beaten(method))

    def _usable_methods(self, decisions: Mapping[Method, Mask], expected: float) -> list[Method]:
        """Return the methods that give both decisions and beat random picking.

        Failing any, return those that give both decisions, and failing those, all.
        """
        tallies = self.people.count_each(decisions.values()).everyone
        gives_both = ~has_collapsed(tallies, expected)
        # The estimate and not its interval: on few labels, which intervals clear zero is noise.
        has_no_skill = tallies.skill().value <= 0
        for is_usable in (gives_both & ~has_no_skill, gives_both):
            if is_usable.any():
                return list(compress(decisions, is_usable))
        return list(decisions)

    def _error_weights(self, costs: Costs | None) -> Floats:
        """Return each row's weight, times what an error on it would cost."""
        labels = self.people.labels
        # Without costs that bear on any of these rows, each class weighs the same in all, as in
        # balanced accuracy.
        if not (costs and np.any(self.weights * costs.of_errors(labels))):
            base_rate = np.average(labels == POSITIVE, weights=self.weights)
            base_rate = float(np.clip(base_rate, 0.01, 0.99))
            costs = Costs(base_rate, 1 - base_rate)
        return self.weights * costs.of_errors(labels)


class DomainAdaptation:
    """Trains each method on an old and a new population, and scores it on held-out new rows.

    `old`, `new` and `labelled` index the cohort's rows that may be trained on: the old ones, the
    new ones, and the new ones with an outcome. `all_new` also has the held-out new rows.

    It caches scores and not decisions, so another operating point costs no fit. With
    cross-fitting, the scored rows also choose the method. With one split, other new rows do.
    """

    def __init__(self, cohort: Cohort, settings: AnalysisSettings) -> None:
        if not cohort.has_new:
            raise InputError(
                "There is no new population. Give a second file, or choose the values of a column "
                "that mark the new rows.",
                "new_where",
            )
        self.cohort = cohort
        self.settings = settings
        self.split = make_plan(cohort, settings.seed)
        trainable = self.split.final
        self.old = trainable[cohort.origin[trainable] == Origin.MAIN]
        self.new = trainable[cohort.origin[trainable] == Origin.NEW]
        self.labelled = self.new[cohort.people.labels[self.new] != UNKNOWN]
        self.pooled = cohort.training(trainable, settings)
        self.all_new = np.union1d(self.new, self.split.scored)
        # The caches of `_scores_by_fold` and of `_validation_scores`.
        self._served: dict[_Key, list[Floats]] = {}
        self._validated: dict[_Key, Floats] = {}
        # Each fold's scores as they come, so that a run which a click stops loses no fit.
        self._fitted: dict[tuple[Method, float | None, int], Floats] = {}

    @property
    def new_labels(self) -> int:
        """The number of new rows that have an outcome, held out or not."""
        return int(np.sum(self.cohort.people.labels[self.all_new] != UNKNOWN))

    def labelled_beside(self, fold: Fold) -> Ints:
        """Return the labelled new rows that this fold may train on."""
        return np.setdiff1d(self.labelled, fold.scored)

    @cached_property
    def reweighting(self) -> Reweighting:
        """The old rows' importance weights, and how far the populations overlap."""
        X = self._discriminator_inputs()
        survey_weights = self.cohort.people.sampling.take(np.append(self.old, self.new)).masses
        discriminator = self.settings.adaptation.discriminator
        return reweigh(X[self.old], X[self.new], discriminator, self.settings.seed, survey_weights)

    def _discriminator_inputs(self) -> Matrix:
        """Return every row's encoded features, with the columns that our models may not read.

        Without those, a shift in age would look like a change in outcomes.
        """
        cohort = self.cohort
        if not (cohort.own or cohort.screening.left_out or cohort.screening.merged):
            return self.pooled.X
        rows = self.split.final
        encoder = Encoder.fit(cohort.frame.iloc[rows], cohort.features, cohort.person_ids[rows])
        return encoder.transform(cohort.frame)

    @cached_property
    def methods(self) -> tuple[Method, ...]:
        """The methods that the new outcomes, and this kind of model, allow."""
        if self.settings.learner.is_frozen:
            return (Method.OLD_ONLY,)
        if not self.has_labels:
            return WITHOUT_LABELS
        if self.settings.learner.can_augment:
            return tuple(Method)
        return tuple(method for method in Method if method not in _AUGMENTING)

    @cached_property
    def has_labels(self) -> bool:
        """Whether the new rows have enough outcomes to train on."""
        for fold in self.split.folds:
            labels = self.cohort.people.labels[self.labelled_beside(fold)]
            rarer_class = min(np.sum(labels == NEGATIVE), np.sum(labels == POSITIVE))
            if rarer_class < LEAST_OF_EACH_LABEL:
                return False
        return True

    @cached_property
    def new_has_groups(self) -> bool:
        """Whether every protected attribute has two groups or more among the new rows."""
        attributes = self.cohort.people.take(self.new).attributes
        return all(attribute.known_groups() > 1 for attribute in attributes)

    def training(
        self, method: Method, labelled: Ints | None = None, new_weight: float | None = None
    ) -> Training:
        """Return the method's training set.

        `labelled` are the new rows to train on, by default all that are not held out. `new_weight`
        is a new row's weight in augmentation, by default the tuned one.
        """
        self._require(method)
        if labelled is None:
            labelled = self.labelled
        old = self._reweighted_old() if method in REWEIGHTING else self.cohort.sample(self.old)
        is_new = None
        if method in WITHOUT_LABELS:
            sample = old
        elif method is Method.NEW_ONLY:
            sample = self.cohort.sample(labelled)
        elif method is Method.UNION:
            sample = old + self.cohort.sample(labelled)
        else:
            sample = old + self.cohort.sample(labelled, new_weight or self.new_weight)
            is_new = self.cohort.origin != Origin.MAIN
        constrained_on = self.fair_to(Notion.PARITY)
        return replace(self.pooled, learn=sample, fair_to=constrained_on, is_new=is_new)

    def _require(self, method: Method) -> None:
        """Raise an InputError if the method cannot be used here."""
        if self.settings.learner.is_frozen and method is not Method.OLD_ONLY:
            message = Text(
                "The method {method} trains the model again, and a frozen model is never trained. "
                "Leave the method out, or pass the model without FrozenEstimator.",
                method=Name(METHOD_NAMES[method]),
            )
            raise InputError(message, "method")
        if method in _AUGMENTING and not self.settings.learner.can_augment:
            raise InputError(
                "This kind of model does not support feature augmentation. Choose another method, "
                "or another model.",
                "method",
            )
        if method not in self.methods:
            message = Text(
                "The method {method} needs at least {least} new rows with each value of the "
                "label, besides those held out. Add labels, or choose another method.",
                method=Name(METHOD_NAMES[method]),
                least=LEAST_OF_EACH_LABEL,
            )
            raise InputError(message, "method")

    def fair_to(self, notion: Notion) -> Sample:
        """Return the rows to build a fairness constraint on.

        They are the new rows, if those have the groups and outcomes that the notion needs, and
        otherwise the reweighted old rows.
        """
        if self.new_has_groups and (notion is Notion.PARITY or self.has_labels):
            return self.cohort.sample(self.new)
        return self._reweighted_old()

    def decide(self, method: Method, cutoff: Cutoff) -> Mask:
        """Return the decisions of the method's unconstrained model on the held-out rows."""
        return self._held_out_decisions(self._scores_by_fold(method), self.split.folds, cutoff)

    def decide_by(self, training: Training, fold: Fold, cutoff: Cutoff) -> Mask:
        """Return the decisions on one fold's held-out rows, of a model trained without them."""
        scores = self._fit_and_score(training.learning_without(fold.scored), self.all_new)
        return self._held_out_decisions([scores], [fold], cutoff)

    @cached_property
    def new_weight(self) -> float:
        """A new row's weight in augmentation: the user's, or the most accurate in validation."""
        if self.settings.adaptation.new_weight is not None:
            return self.settings.adaptation.new_weight
        is_positive = self.cohort.people.labels[self._validation_rows] == POSITIVE
        row_weights = self.cohort.sample(self._validation_rows).weights

        def weighted_correct(new_weight: float) -> float:
            scores = self._validation_scores(Method.AUGMENTED, new_weight)
            return row_weights @ ((scores >= DEFAULT_THRESHOLD) == is_positive)

        return max(self._new_weights_to_try(), key=weighted_correct)

    def _new_weights_to_try(self) -> list[float]:
        stated = self.settings.adaptation.new_weight
        if stated is not None:
            return [stated]
        return new_weights_to_try(len(self.old), len(self.labelled))

    def fit_methods(self, progress: Progress = silent) -> None:
        """Fit together what would else be fitted one by one, as each method came to be needed.

        Only the combined method is left, since it waits for the tuned weight.
        """
        keys: list[_Key] = []
        if Method.AUGMENTED in self.methods and self.split.is_cross_fitted:
            keys += [(Method.AUGMENTED, weight) for weight in self._new_weights_to_try()]
        keys += [(method, None) for method in self.methods if method not in _AUGMENTING]
        self._fit_folds(keys, progress)

    @cached_property
    def trial(self) -> Trial:
        """The validation set that chooses the method."""
        if not self.has_labels:
            return self.trial_on_old_rows
        self.fit_methods()
        scores = {method: self._validation_scores(method) for method in self.methods}
        return Trial.of(self.cohort.people, self.cohort.sample(self._validation_rows), scores)

    def recommended(self, point: OperatingPoint) -> Method:
        """Return the simplest method that the best does not beat significantly, at this point."""
        methods = [method for method in SIMPLEST_FIRST if method in self.methods]
        can_trust_weights = self.reweighting.overlaps and self.reweighting.shift_found
        if not can_trust_weights:
            methods = [method for method in methods if method not in REWEIGHTING]
        cutoff = self.split.cutoff(self.cohort, point)
        expected_rate = self.split.expected_rate(self.cohort, cutoff)
        return self.trial.simplest_unbeaten(methods, cutoff, expected_rate, point.costs)

    def _cache_key(self, method: Method, new_weight: float | None) -> _Key:
        """Only augmentation depends on the new rows' weight."""
        if method in _AUGMENTING:
            return method, new_weight or self.new_weight
        return method, None

    def _scores_by_fold(self, method: Method, new_weight: float | None = None) -> list[Floats]:
        """Return, for each fold, the scores that its model gives to `all_new`."""
        key = self._cache_key(method, new_weight)
        self._fit_folds([key])
        return self._served[key]

    def _fit_folds(self, keys: Iterable[_Key], progress: Progress = silent) -> None:
        """Fill the cache of `_scores_by_fold` for these keys, fitting side by side."""
        wanted = {key: self._fold_fits(*key) for key in keys if key not in self._served}
        for key, scores in self._fit_together(wanted, progress).items():
            serves_every_fold = len(scores) == 1
            self._served[key] = scores * len(self.split.folds) if serves_every_fold else scores

    def _fold_fits(self, method: Method, new_weight: float | None) -> list[_Fit]:
        """Return a fit for each fold, or only one if the method trains on no scored row."""
        training = self.training(method, new_weight=new_weight)
        trains_on_scored_rows = training.held_out(training.learn, self.split.scored).any()
        folds = self.split.folds if trains_on_scored_rows else self.split.folds[:1]

        def fit(number: int) -> Floats:
            key = method, new_weight, number
            if key not in self._fitted:
                without_fold = training.learning_without(folds[number].scored)
                self._fitted[key] = self._fit_and_score(without_fold, self.all_new)
            return self._fitted[key]

        return [partial(fit, number) for number in range(len(folds))]

    def _fit_together(
        self, fits: Mapping[_Key, Sequence[_Fit]], progress: Progress
    ) -> dict[_Key, list[Floats]]:
        """Run all the fits on the free cores, and return their scores under the same keys."""
        every_fit = list(chain.from_iterable(fits.values()))
        progress = only_here(progress)

        def run(number: int) -> Floats:
            progress(number / len(every_fit), "Trying each method")
            return every_fit[number]()

        jobs = [partial(run, number) for number in range(len(every_fit))]
        # A user's estimator may not be safe in threads, or may use its own.
        scores = iter([job() for job in jobs] if self.cohort.own else in_parallel(jobs))
        return {key: list(islice(scores, len(of_key))) for key, of_key in fits.items()}

    def _scores_of(self, scores: Floats, rows: Ints) -> Floats:
        """Return the scores of these cohort rows, given those of `all_new`."""
        return scores[np.searchsorted(self.all_new, rows)]

    def _fit_and_score(self, training: Training, rows: Ints) -> Floats:
        """Fit an unconstrained model, and return its scores for the rows.

        A subsample of each population is enough to compare methods. A frontier trains on all.
        """
        is_old = self.cohort.origin[training.learn.rows] == Origin.MAIN
        old = training.learn.where(is_old).thinned(MOST_COMPARED)
        new = training.learn.where(~is_old).thinned(MOST_COMPARED)
        return self.settings.learner.unconstrained_scores(replace(training, learn=old + new), rows)

    def _held_out_decisions(
        self, scores_by_fold: Sequence[Floats], folds: Sequence[Fold], cutoff: Cutoff
    ) -> Mask:
        """Return the decisions on each fold's held-out rows, end to end.

        The threshold for a selection rate is set on the other new rows, unless the model may have
        memorised them, as trees do.
        """
        fits_rate = cutoff.holds is CutoffKind.RATE
        if fits_rate and self.settings.learner.has_c and len(self.new):
            return self._cut_on_other_rows(scores_by_fold, folds, cutoff)
        return self._cut_on_held_out_rows(scores_by_fold, folds, cutoff)

    def _cut_on_held_out_rows(
        self, scores_by_fold: Sequence[Floats], folds: Sequence[Fold], cutoff: Cutoff
    ) -> Mask:
        """Return the held-out rows' decisions, at one threshold that is set on all of them."""
        pairs = zip(scores_by_fold, folds, strict=True)
        held_out = np.concatenate([self._scores_of(scores, fold.scored) for scores, fold in pairs])
        rows = np.concatenate([fold.scored for fold in folds])
        survey_weights = self.cohort.people.sampling.take(rows).masses
        return held_out >= cutoff.threshold_among(held_out, survey_weights)

    def _cut_on_other_rows(
        self, scores_by_fold: Sequence[Floats], folds: Sequence[Fold], cutoff: Cutoff
    ) -> Mask:
        """Return the held-out rows' decisions, at a threshold set on each fold's other new rows."""
        decisions = []
        for scores, fold in zip(scores_by_fold, folds, strict=True):
            others = np.setdiff1d(self.new, fold.scored)
            survey_weights = self.cohort.people.sampling.take(others).masses
            threshold = cutoff.threshold_among(self._scores_of(scores, others), survey_weights)
            decisions.append(self._scores_of(scores, fold.scored) >= threshold)
        return np.concatenate(decisions)

    def _reweighted_old(self) -> Sample:
        return self.cohort.sample(self.old, self.reweighting.weights)

    @cached_property
    def _folds(self) -> Sequence[Fold]:
        """The validation folds, which choose the method. They hold only labelled new rows."""
        if not self.split.is_cross_fitted:
            return validation_folds(self.cohort, self.labelled, self.settings.seed)
        return [
            Fold(self.labelled_beside(fold), np.intersect1d(self.labelled, fold.scored))
            for fold in self.split.folds
        ]

    @property
    def _validation_rows(self) -> Ints:
        return np.concatenate([fold.scored for fold in self._folds])

    def _validation_scores(self, method: Method, new_weight: float | None = None) -> Floats:
        """Return the method's out-of-fold scores for the `_validation_rows`."""
        if self.split.is_cross_fitted or method in WITHOUT_LABELS:
            # The models at hand never saw these rows. With one split, one model serves every fold.
            pairs = zip(cycle(self._scores_by_fold(method, new_weight)), self._folds)
            return np.concatenate([self._scores_of(scores, fold.scored) for scores, fold in pairs])
        key = self._cache_key(method, new_weight)
        if key not in self._validated:
            fits: list[_Fit] = []
            for fold in self._folds:
                training = self.training(method, fold.fit, new_weight)
                fits.append(partial(self._fit_and_score, training, fold.scored))
            self._validated[key] = np.concatenate(self._fit_together({key: fits}, silent)[key])
        return self._validated[key]

    @cached_property
    def trial_on_old_rows(self) -> Trial:
        """Held-out old rows, weighted to resemble the new. They stand in for new outcomes."""
        labelled_old = self.old[self.cohort.people.labels[self.old] != UNKNOWN]
        held_out = hold_out(self.cohort, labelled_old, self.settings.seed).scored
        is_held_out = np.isin(self.old, held_out)
        validation = self._reweighted_old().where(is_held_out)
        fits: dict[_Key, list[_Fit]] = {}
        for method in (method for method in WITHOUT_LABELS if method in self.methods):
            sample = self.training(method).learn.where(~is_held_out)
            training = replace(self.pooled, learn=sample, fair_to=sample)
            fits[method, None] = [partial(self._fit_and_score, training, validation.rows)]
        fitted = self._fit_together(fits, silent)
        scores = {method: only for (method, _), (only,) in fitted.items()}
        return Trial.of(self.cohort.people, validation, scores)


def adaptation_for(work: Workspace, settings: AnalysisSettings) -> DomainAdaptation:
    """Return the workspace's cached adaptation, which every fairness constraint shares."""
    unconstrained = settings.without_constraint()

    def build(_progress: object) -> DomainAdaptation:
        cohort = build_cohort_to_fit(work.sources, unconstrained)
        return DomainAdaptation(cohort, unconstrained)

    return work.kept("adaptation", unconstrained, build)
