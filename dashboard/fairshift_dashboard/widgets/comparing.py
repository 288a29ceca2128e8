"""The controls for whom the groups are compared with."""

from datetime import date
from functools import partial

import streamlit as st

from fairshift.frontend import FAIRNESS, QUALITY, Counts, Kind, Metric
from fairshift.render import formats
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.prose import for_label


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


def target_control(visit: Visit) -> None:
    st.number_input(
        "Target ratio",
        0.0,
        1.0,
        step=0.05,
        width=140,
        help="The least impact ratio that you accept. Four-fifths is a rule of thumb.",
        **bound("target", visit.view.target, visit.aim_at),
    )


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
    for name, metrics in (("quality", QUALITY), ("fairness", FAIRNESS)):
        chosen: Metric = getattr(visit.view, name)
        st.selectbox(
            f"{name.capitalize()} figure",
            metrics,
            format_func=lambda metric: metric.label,
            help=chosen.meaning,
            **bound(name, chosen, visit.selector(name)),
        )
