"""What a search is for: a fairness standard to meet, or a loss of accuracy to stay within."""

from dataclasses import dataclass, field

from fairshift.enums import Notion
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError
from fairshift.options import Keywords
from fairshift.questions.options.tradeoff import FindOptions


@dataclass(frozen=True)
class Goal:
    """To meet the `standard` or, given an `accuracy_loss`, to be as fair as that loss allows.

    `precision` and `recall` are the least that those figures may be, which we call floors.
    """

    standard: Standard = field(default_factory=Standard)
    precision: float | None = None
    recall: float | None = None
    accuracy_loss: float | None = None

    def __post_init__(self) -> None:
        amounts = (self.precision, self.recall, self.accuracy_loss)
        if not all(each is None or 0 <= each <= 1 for each in amounts):
            raise InputError(
                "A minimum precision, a minimum recall or a loss of accuracy must lie between 0 "
                "and 1."
            )

    @classmethod
    def asked(cls, wanted: FindOptions, notion: Notion) -> "Goal":
        """Return the goal that a user's options state."""
        standard = Standard.asked(notion, wanted.min_impact_ratio, wanted.max_gap)
        has_accuracy_budget = wanted.max_accuracy_loss is not None
        if standard.has_target == has_accuracy_budget:
            raise InputError(
                "A search needs either a fairness target or a maximum loss of accuracy, not both.",
                "min_impact_ratio",
                "max_gap",
                "max_accuracy_loss",
            )
        return cls(standard, wanted.min_precision, wanted.min_recall, wanted.max_accuracy_loss)

    @property
    def metric(self) -> Metric:
        """The figure of fairness that the search tries to improve."""
        return self.standard.main.metric

    @property
    def seeks_target(self) -> bool:
        return self.accuracy_loss is None

    def keywords(self, notion: Notion) -> Keywords | None:
        """Return the keywords of `find` that state this goal on a frontier of this `notion`.

        Return None if no keywords can, because the goal is about another notion.
        """
        keywords: Keywords = {"min_precision": self.precision, "min_recall": self.recall}
        if not self.seeks_target:
            if self.metric is not Standard(notion).main.metric:
                return None
            return FindOptions(**keywords, max_accuracy_loss=self.accuracy_loss).stated()
        for criterion in self.standard.criteria:
            if criterion.is_ratio:
                keywords["min_impact_ratio"] = criterion.target
            elif criterion.notion is notion:
                keywords["max_gap"] = criterion.target
            else:
                return None
        return FindOptions(**keywords).stated()

    def floors(self, baseline: Counts) -> dict[Metric, float]:
        """Return the least that each figure may be. A loss of accuracy is from the `baseline`."""
        floors = {}
        if self.accuracy_loss is not None:
            baseline_accuracy = float(baseline.estimate(Metric.ACCURACY).value)
            floors[Metric.ACCURACY] = baseline_accuracy - self.accuracy_loss
        if self.precision is not None:
            floors[Metric.PRECISION] = self.precision
        if self.recall is not None:
            floors[Metric.RECALL] = self.recall
        return floors

    def missed(
        self, counts: Counts, baseline: Counts, finding: Finding, beyond_chance: bool = False
    ) -> tuple[Metric, ...]:
        """Return the figures on which a setting with these `counts` misses the goal.

        For fairness, the setting's `finding` must pass; `beyond_chance` is as for `Finding.passes`.
        For a floor, the point estimate is enough.
        """
        missed = []
        if self.seeks_target:
            for required in finding.required:
                if not required.passes(beyond_chance):
                    missed.append(required.criterion.metric)
        for metric, floor in self.floors(baseline).items():
            is_reached = counts.estimate(metric).value >= floor  # false if it is undefined
            if not is_reached:
                missed.append(metric)
        return tuple(missed)
