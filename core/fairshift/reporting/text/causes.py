"""Why there is a gap, in sentences and a sheet."""

from collections.abc import Mapping

import pandas as pd

from fairshift.analyses.audit.causes import Compared, OwnModel, ThreeModels
from fairshift.analyses.audit.proxies import Proxies
from fairshift.metrics.definitions import Metric
from fairshift.notices import listed, quoted
from fairshift.reporting.text import formats
from fairshift.reporting.text.useless import DOES, marked

NO_PAIR = "Our own models have no two groups to compare on their held-out rows."
_REVEALING = ((0.85, "all but give away"), (0.6, "partly reveal"), (0, "say little about"))


def three_models(models: ThreeModels) -> str:
    """A useless model's ratio is left to the sheet, where it is marked."""
    group, against = _names(models.pair)

    def gives(model: OwnModel) -> str:
        return DOES[model.flaw] if model.flaw else f"gives {_ratio(model)}"

    said = (
        f"The ratio here is how often {group} are favoured, over how often {against} are. A model "
        f"of ours that reads the protected columns {gives(models.with_protected)}. With them "
        f"hidden, it {gives(models.without)}."
    )
    if models.constrained:
        strictest = gives(models.constrained)
        return f"{said} The strictest constraint that keeps half of its skill {strictest}."
    if models.without.flaw:
        return f"{said} So the other columns cannot explain the gap, or offer a fairer model."
    return f"{said} Every constraint that changes its decisions leaves it of little use."


def carriers_title(pair: Compared) -> str:
    group, against = _names(pair)
    return f"What lifts {against} over {group} in our logistic model"


def models_sheet(models: ThreeModels, dropped: Mapping[str, OwnModel]) -> pd.DataFrame:
    """`dropped` has a model without each column that the user tried dropping."""
    named = {
        "Reads the protected columns": models.with_protected,
        "Without them": models.without,
        "Without them, and constrained": models.constrained,
    } | {f"Without them or {quoted(column)}": model for column, model in dropped.items()}
    return pd.DataFrame(
        {"Model": marked(name, model.flaw)}
        | {
            f.label: formats.with_interval(f, model.counts.estimate(f))
            for f in (Metric.ACCURACY, Metric.RECALL)
        }
        | {
            f"{group} favoured": formats.percent(rate.value)
            for group, rate in zip(_names(models.pair), model.rates, strict=True)
        }
        | {"Ratio": _ratio(model)}
        for name, model in named.items()
        if model is not None
    )


def _names(pair: Compared) -> list[str]:
    return [formats.quoted_group(pair.attribute, group) for group in (pair.group, pair.against)]


def _ratio(model: OwnModel) -> str:
    return formats.with_interval(Metric.IMPACT_RATIO, model.ratio)


def proxies(found: Proxies) -> str:
    strong = [column for column, auc in found.by_column.items() if auc >= 0.6][:3]
    names = f"Most comes from {listed(strong)}." if strong else "No one column reveals much."
    strength = next(words for least, words in _REVEALING if found.together >= least)
    return (
        f"The other columns {strength} {quoted(found.attribute)}. Shown two people from different "
        f"groups, a model that reads only those columns says who is who {100 * found.together:.0f} "
        f"times in 100, where guessing gets 50. {names}"
    )
