"""What a change of process gives up, in the same words on every page and in every report."""

import math

from fairshift.metrics.operating import Costs
from fairshift.metrics.rates import Estimate
from fairshift.metrics.tally import Tally
from fairshift.notices import quoted
from fairshift.reporting.text import formats
from fairshift.tables.labels import Outcome


def among_favoured(
    now: Tally, before: Tally, outcome: Outcome, baseline: str, loss: Estimate | None = None
) -> str:
    """`baseline` ends the sentence, as “today” does. `loss` is the paired difference."""
    bad = f"turn out {quoted(outcome.unfavourable_name)}"
    if now.favours_unlabelled:
        return (
            f"Outcomes are missing, so its cost is a range: of those it favours, "
            f"{_bad_share(now)} in "
            f"100 {bad}, against {_bad_share(before)} {baseline}."
        )
    if math.isnan(now.bad_among_favoured().value):
        return "It favours nobody whose outcome is known."
    is_luck = loss is not None and not loss.excludes_zero and _bad_share(now) != _bad_share(before)
    doubt = "; that difference could be chance" * is_luck
    shares = f"{_bad_share(now)} in 100 {bad}, against {_bad_share(before)} {baseline}"
    return f"Of those it favours, {shares}{doubt}."


def in_costs(now: Tally, before: Tally, costs: Costs, baseline: str) -> str:
    return (
        f"Errors cost {cost_text(now, costs)} for each 1,000 people, against "
        f"{cost_text(before, costs)} {baseline}."
    )


def cost_text(tally: Tally, costs: Costs) -> str:
    if tally.favours_unlabelled and tally.has_labels:
        return " to ".join(map(formats.amount, costs.range_per_thousand(tally)))
    return formats.amount(costs.per_thousand(tally))


def bad_share_text(tally: Tally) -> str:
    return f"{_bad_share(tally)}%".replace(f"{formats.UNDEFINED}%", formats.UNDEFINED)


def _bad_share(tally: Tally) -> str:
    bad = tally.bad_among_favoured()
    shares = (bad.low, bad.high) if tally.favours_unlabelled else (bad.value,)
    return " to ".join(formats.decimal(100 * share, 1) for share in shares)
