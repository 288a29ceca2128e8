"""The proxies that a constraint relies on: the categories whose contribution it raises most.

A model that closes a gap without reading the group must reward values that the group tends to have
(Lipton and others, 2018). This names those values, with the group's share of their holders.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fairshift.notices import Notice
from fairshift.people.encoding import CategoryEncoding
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.shared.inside import category_label
from fairshift.reading.columns import Kind
from fairshift.text import Group, Text, sentences

_MOST_NAMED = 2  # categories, to keep the notice short
_COMMON = 0.02  # of the people; a rarer category moves few, and its contribution is noise
_LEAST_ODDS_RATIO = 1.25  # of being in the group, with the category and overall: 1 / four-fifths
_LEAST_RISE = 0.1  # in standard deviations of the score


class _Rise(NamedTuple):
    """How much the constraint adds to one category's log-odds of selection. It sorts by `size`."""

    size: float
    column: str
    code: int  # the category's place in its column's encoding
    value: str


def raised_sentence(result: Tradeoff, point: int) -> Text:
    """Return the categories that the constraint raises most, as possible proxies.

    It is empty if none is raised, or the model's score is not a sum of contributions.
    """
    if not result.settings.learner.has_c:
        return Text()
    pair = result.insides[point].pair
    if not pair:
        return Text()
    attribute_name, group_behind, _ = pair
    attributes = result.cohort.people.attributes
    attribute = next(each for each in attributes if each.name == attribute_name)
    is_in_group = attribute.likeliest().codes == attribute.groups.index(group_behind)

    proxies = []
    for rise in sorted(_rises(result, point), reverse=True):
        encoding = result.frontier.final.path.encoder.encoding_of(rise.column)
        assert isinstance(encoding, CategoryEncoding)
        has_category = encoding.places(result.cohort.frame[rise.column]) == rise.code
        share, overall = is_in_group[has_category].mean(), is_in_group.mean()
        if share * (1 - overall) < _LEAST_ODDS_RATIO * overall * (1 - share):
            continue  # it says nothing of the group, so it is no proxy
        proxy = Text(
            "Possible proxy: the constraint adds {rise:.2f} to the log-odds of selection for "
            "{category}. Of those people, {share:.0%} are in {group}, against {overall:.0%} of "
            "everyone.",
            rise=rise.size,
            category=category_label(rise.column, rise.value),
            share=share,
            group=Group(attribute_name, group_behind),
            overall=overall,
        )
        proxies.append(proxy)
    return sentences(*proxies[:_MOST_NAMED])


def raised_notices(result: Tradeoff, point: int) -> list[Notice]:
    message = raised_sentence(result, point)
    return [Notice("proxies_raised", message)] if message else []


def _rises(result: Tradeoff, point: int) -> Iterator[_Rise]:
    """Yield each common category that gains clearly from the constraint, and now helps a person."""
    inside = result.insides[point]
    towards_favourable = 1 if result.cohort.outcome.favourable_is_positive else -1
    for effect in inside.effects:
        if effect.kind is not Kind.CATEGORY:
            continue
        # Each array's last entry is for unknown categories.
        constrained = towards_favourable * np.array(effect.points[:-1])
        unconstrained = towards_favourable * np.array(effect.unconstrained[:-1])
        is_common = np.array(effect.shares[:-1]) >= _COMMON
        rises = constrained - unconstrained
        # A category that merely loses its penalty, as all contributions shrink, is no proxy.
        is_raised = (rises > _LEAST_RISE * inside.scale) & (constrained > 0)
        for code in np.flatnonzero(is_raised & is_common).tolist():
            yield _Rise(float(rises[code]), effect.column, code, str(effect.values[code] or ""))
