"""What a search is for: a standard to meet, or an accuracy to spend, and any floors."""

from dataclasses import dataclass, field
from typing import Any

from fairshift.enums import Notion
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError
from fairshift.options import Keywords
from fairshift.questions.options.tradeoff import FindOptions


@dataclass(frozen=True)
class Goal:
    """Meet the `standard` or, with an `accuracy_loss`, be as fair by it as that much buys.

    `precision` and `recall` are floors.
    """

    standard: Standard = field(default_factory=Standard)
    precision: float | None = None
    recall: float | None = None
    accuracy_loss: float | None = None

    def __post_init__(self) -> None:
        amounts = (self.precision, self.recall, self.accuracy_loss)
        if not all(each is None or 0 <= each <= 1 for each in amounts):
            raise InputError("A floor or a loss of accuracy must lie between 0 and 1.")

    @classmethod
    def asked(cls, wanted: FindOptions, notion: Notion) -> "Goal":
        standard = Standard.asked(notion, wanted.min_impact_ratio, wanted.max_gap)
        if standard.has_target == (wanted.max_accuracy_loss is not None):
            raise InputError(
                "A search needs a target for fairness or the accuracy to give up, and not both.",
                "min_impact_ratio",
                "max_gap",
                "max_accuracy_loss",
            )
        return cls(standard, wanted.min_precision, wanted.min_recall, wanted.max_accuracy_loss)

    @property
    def metric(self) -> Metric:
        """The figure of fairness that it follows."""
        return self.standard.main.metric

    @property
    def seeks_target(self) -> bool:
        return self.accuracy_loss is None

    def keywords(self, notion: Notion) -> Keywords | None:
        """Those that ask for it on a frontier of this notion, if any can."""
        asked: Keywords = {"min_precision": self.precision, "min_recall": self.recall}
        if not self.seeks_target:
            is_usual = self.metric is Standard(notion).main.metric
            wanted = FindOptions(**asked, max_accuracy_loss=self.accuracy_loss)
            return wanted.stated() if is_usual else None
        for each in self.standard.criteria:
            if not (each.is_ratio or each.notion is notion):
                return None
            asked["min_impact_ratio" if each.is_ratio else "max_gap"] = each.target
        return FindOptions(**asked).stated()

    def floors(self, baseline: Counts) -> dict[Metric, float]:
        """The least that each figure of quality may be."""
        floors = {Metric.PRECISION: self.precision, Metric.RECALL: self.recall}
        if self.accuracy_loss is not None:
            accuracy = float(baseline.estimate(Metric.ACCURACY).value)
            floors = {Metric.ACCURACY: accuracy - self.accuracy_loss, **floors}
        return {metric: level for metric, level in floors.items() if level is not None}

    def missed(
        self, counts: Counts, baseline: Counts, finding: Finding, beyond_chance: bool = False
    ) -> tuple[Metric, ...]:
        """Fairness must be shown, by the `finding` on its standard. A floor's estimate will do."""
        required = finding.required if self.seeks_target else ()
        unfair = [each.criterion.metric for each in required if not each.passes(beyond_chance)]
        floors = self.floors(baseline).items()
        return (*unfair, *(m for m, least in floors if not counts.estimate(m).value >= least))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A trade-off that was pickled before there were standards has a `metric` and a `level`."""
        if "standard" not in state:
            metric, level = state["metric"], state["level"]
            notion = next((n for n, gap in NOTION_GAPS.items() if gap is metric), None)
            standard = Standard(notion, None, level) if notion else Standard(Notion.PARITY, level)
            loss = state["accuracy_loss"] if level is None else None
            state = vars(Goal(standard, state["precision"], state["recall"], loss))
        vars(self).update(state)
