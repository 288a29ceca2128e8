"""Today's process: the user's own decisions, from which every change is measured."""

from dataclasses import dataclass

from fairshift.analyses.cautions import rate_missed
from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.counts import LabelsAndGroups
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.own_scores import OwnScores
from fairshift.models.training import TodaysCut
from fairshift.notices import InputError, Notice, quoted
from fairshift.tables.decisions import looks_upside_down, upside_down_caution
from fairshift.tables.labels import Outcome
from fairshift.tables.role_parts import Today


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
        cls, role: Today, ranks: Floats, people: LabelsAndGroups, served: Ints, outcome: Outcome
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
