"""The controls for whom the groups are compared with."""

from datetime import date
from functools import partial

import streamlit as st

from fairshift.frontend import FAIRNESS, QUALITY, Counts, Kind, Metric
from fairshift.render import formats
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.prose import for_label

_AS_STANDARD = "That of the standard"


def reference_controls(visit: Visit, counts: Counts) -> None:
    """For a horizontal container."""
    roles = visit.settings.roles
    for part in counts.breakdowns[: len(roles.protected)]:
        known = [g for g in part.groups if g is not None and g not in part.rules.unstated]
        st.selectbox(
            among_several("Reference group", part.attribute, visit),
            known,
            None,
            partial(formats.group_name, part.attribute),
            placeholder="The best off",
            width=270,
            **bound(
                f"reference {part.attribute}",
                part.rules.reference,
                partial(choose_reference, visit, part.attribute),
            ),
        )


def among_several(label: str, attribute: str, visit: Visit) -> str:
    return label + f" for {for_label(attribute)}" * (len(visit.settings.roles.protected) > 1)


def choose_reference(visit: Visit, column: str, group: str | None) -> None:
    visit.restate_roles(visit.settings.roles.with_reference(column, group))


def age_control(visit: Visit) -> None:
    age_on, roles = visit.settings.roles.age_on, visit.settings.roles
    dated = [c for c, kind in visit.table.kinds.items() if kind is Kind.DATE]
    offered = [*(c for c in dated if c not in roles.protected), date.today().isoformat(), age_on]
    st.selectbox(
        "Count age on",
        list(dict.fromkeys(filter(None, offered))),
        None,
        placeholder="A column of dates, or type one such as 2024-01-31",
        accept_new_options=True,
        help="A protected date is taken for a date of birth.",
        **bound("age on", age_on, lambda chosen: visit.assign(age_on=chosen)),
    )


def figure_controls(visit: Visit) -> None:
    for name, metrics in (("quality", QUALITY), ("fairness", (None, *FAIRNESS))):
        chosen: Metric | None = getattr(visit.view, name)
        st.selectbox(
            f"{name.capitalize()} figure",
            [each or _AS_STANDARD for each in metrics],
            format_func=lambda each: getattr(each, "label", each),
            help=chosen.meaning if chosen else None,
            **bound(name, chosen or _AS_STANDARD, partial(_draw, visit, name)),
        )


def _draw(visit: Visit, name: str, chosen: Metric | str) -> None:
    visit.select(**{name: chosen if isinstance(chosen, Metric) else None})
