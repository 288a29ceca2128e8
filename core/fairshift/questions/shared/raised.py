"""The proxies that a constraint leans on: the values that it raises most, and who holds them."""

from collections.abc import Iterator

import numpy as np

from fairshift.notices import Notice, quoted
from fairshift.people.encoding import CategoryEncoding
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.reading.columns import Kind

_MOST_NAMED = 2
_COMMON = 0.02  # of the people; a rarer value moves few, and its points are noise
_LEAST_RISE = 0.1  # of the scores' spread


def raised_sentence(result: Tradeoff, point: int) -> str:
    """Nothing for a model that is no sum of points, or whose constraint raises no category."""
    if not result.settings.learner.has_c or not (pair := result.insides[point].pair):
        return ""
    attribute = next(each for each in result.cohort.people.attributes if each.name == pair[0])
    is_behind = attribute.likeliest().codes == attribute.groups.index(pair[1])
    said = []
    for rise, column, place, value in sorted(_rises(result, point), reverse=True)[:_MOST_NAMED]:
        encoding = result.frontier.final.path.encoder.encoding_of(column)
        assert isinstance(encoding, CategoryEncoding)
        share = is_behind[encoding.places(result.cohort.frame[column]) == place].mean()
        said.append(f"{quoted(column)} = {quoted(value)} by {rise:.2f} ({share:.0%})")
    return (
        f"The constraint most raises {' and '.join(said)}. The rise is in log-odds, and the share "
        f"is of those who are {quoted(pair[1])}, against {is_behind.mean():.0%} of everyone."
    ) * bool(said)


def raised_notices(result: Tradeoff, point: int) -> list[Notice]:
    message = raised_sentence(result, point)
    return [Notice("proxies_raised", message)] if message else []


def _rises(result: Tradeoff, point: int) -> Iterator[tuple[float, str, int, str]]:
    inside = result.insides[point]
    way = 1 if result.cohort.outcome.favourable_is_positive else -1
    for effect in (each for each in inside.effects if each.kind is Kind.CATEGORY):
        now, before = (way * np.array(each[:-1]) for each in (effect.points, effect.unconstrained))
        # A value that merely loses its penalty as all points shrink is not leant on.
        is_raised = (now - before > _LEAST_RISE * inside.scale) & (now > 0)
        for at in np.flatnonzero(is_raised & (np.array(effect.shares[:-1]) >= _COMMON)).tolist():
            yield float(now[at] - before[at]), effect.column, at, str(effect.values[at] or "blank")
