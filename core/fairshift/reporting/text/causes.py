"""Why there is a gap, in sentences."""

from fairshift.analyses.audit.causes import ThreeModels
from fairshift.analyses.audit.proxies import Proxies
from fairshift.metrics.definitions import Metric
from fairshift.notices import listed, quoted
from fairshift.reporting.text import formats

_REVEALING = ((0.85, "all but give away"), (0.6, "partly reveal"), (0, "say little about"))


def three_models(models: ThreeModels) -> str:
    reading, without, constrained = (
        formats.decimal(counts.estimate(Metric.IMPACT_RATIO).value, 2)
        for counts in (models.with_protected, models.without, models.constrained)
    )
    return (
        f"A model that reads the protected columns has an impact ratio of {reading}. Hiding them "
        f"gives {without}, and making the model as fair as we can gives {constrained}."
    )


def proxies(found: Proxies) -> str:
    strong = [column for column, auc in found.by_column.items() if auc >= 0.6][:3]
    names = f"Most comes from {listed(strong)}." if strong else "No one column reveals much."
    strength = next(words for least, words in _REVEALING if found.together >= least)
    return (
        f"The other columns {strength} {quoted(found.attribute)}. Shown two people from different "
        f"groups, a model that reads only those columns says who is who {100 * found.together:.0f} "
        f"times in 100, where guessing gets 50. {names}"
    )
