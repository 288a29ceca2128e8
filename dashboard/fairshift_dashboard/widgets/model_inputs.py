"""The controls that show what our models read, and change it."""

from collections.abc import Callable, Collection

import streamlit as st

from fairshift.frontend import ModelInputs
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound


def input_controls(
    inputs: ModelInputs, store: Callable[[Collection[str], Collection[str]], None]
) -> None:
    """Draw the columns that models do not read, and those whose values are merged for them.

    When the user changes either list, `store` gets it as it was and as it is now.
    """
    left_out = list(inputs.left_out)
    merged = list(inputs.screening.merged)
    left, right = st.columns([2, 1]) if merged else (st.container(), st.container())
    left.multiselect(
        "Columns that no model reads",
        [*left_out, *inputs.read],
        wrap=True,
        placeholder="None",
        help="Remove one to bring it back. Add anything that is not known when deciding.",
        **bound("left out", left_out, lambda chosen: store(left_out, chosen)),
    )
    if merged:
        right.multiselect(
            "Columns with merged values",
            merged,
            wrap=True,
            help="Remove one to have it read as it stands.",
            **bound("merged values", merged, lambda chosen: store(merged, chosen)),
        )
    prose.aside(*inputs.sentences)


def study_input_controls(visit: Visit, inputs: ModelInputs) -> None:
    """Draw the same controls, bound to the visit's roles."""

    def store(before: Collection[str], now: Collection[str]) -> None:
        roles = visit.settings.roles.leaving_out(before, now)
        visit.assign(ignore=roles.ignore, use=roles.use)

    input_controls(inputs, store)
