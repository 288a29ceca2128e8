"""The controls for how groups are compared: with which reference, and by which metrics."""

from collections.abc import Sequence
from datetime import date
from functools import partial

import streamlit as st

from fairshift.frontend import FAIRNESS, QUALITY, Breakdown, Counts, Kind, Metric
from fairshift.text import Audience, Group, as_label
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.prose import for_label

_AS_STANDARD = "That of the standard"


def protected_breakdowns(visit: Visit, counts: Counts) -> Sequence[Breakdown]:
    """Return each protected attribute's breakdown, without the intersections that follow them."""
    return counts.breakdowns[: len(visit.settings.roles.protected)]


def stated_groups(breakdown: Breakdown) -> list[str]:
    """Return an attribute's groups, without those that are missing or that mean no answer."""
    unstated = breakdown.rules.unstated
    return [group for group in breakdown.groups if group is not None and group not in unstated]


def reference_controls(visit: Visit, counts: Counts, audience: Audience) -> None:
    """Draw a box for each attribute's reference group, named as the `audience` knows it."""

    def group_label(attribute: str, group: str) -> str:
        return as_label(Group(attribute, group), audience)

    for breakdown in protected_breakdowns(visit, counts):
        attribute = breakdown.attribute
        store = partial(_choose_reference, visit, attribute)
        st.selectbox(
            label_for_attribute("Reference group", audience.column(attribute), visit),
            stated_groups(breakdown),
            index=None,
            format_func=partial(group_label, attribute),
            placeholder="The best off",
            width=270,
            **bound(f"reference {attribute}", breakdown.rules.reference, store),
        )


def label_for_attribute(label: str, attribute: str, visit: Visit) -> str:
    """Return a control's label, which names its attribute if several are protected."""
    if len(visit.settings.roles.protected) > 1:
        return f"{label} for {for_label(attribute)}"
    return label


def _choose_reference(visit: Visit, column: str, group: str | None) -> None:
    visit.restate_roles(visit.settings.roles.with_reference(column, group))


def age_control(visit: Visit) -> None:
    """Draw the box for the day on which a protected date of birth becomes an age."""
    roles = visit.settings.roles
    date_columns = [column for column, kind in visit.table.kinds.items() if kind is Kind.DATE]
    offered = [column for column in date_columns if column not in roles.protected]
    offered.append(date.today().isoformat())
    if roles.age_on and roles.age_on not in offered:
        offered.append(roles.age_on)
    st.selectbox(
        "Count age on",
        offered,
        index=None,
        placeholder="A column of dates, or type one such as 2024-01-31",
        accept_new_options=True,
        help="A protected date is taken for a date of birth.",
        **bound("age on", roles.age_on, lambda chosen: visit.assign(age_on=chosen)),
    )


def figure_controls(visit: Visit) -> None:
    """Draw the boxes for the two metrics that the charts show."""
    _metric_control(visit, "Performance metric", "quality", QUALITY)
    _metric_control(visit, "Fairness metric", "fairness", [_AS_STANDARD, *FAIRNESS])


def _metric_control(visit: Visit, label: str, field: str, options: Sequence[Metric | str]) -> None:
    """Draw the box for one `field` of the view. An option that is no metric stands for None."""
    metric: Metric | None = getattr(visit.view, field)

    def store(option: Metric | str) -> None:
        visit.select(**{field: option if isinstance(option, Metric) else None})

    st.selectbox(
        label,
        list(options),
        format_func=lambda option: option.label if isinstance(option, Metric) else option,
        help=metric.meaning if metric else None,
        **bound(field, metric or _AS_STANDARD, store),
    )
