"""The controls that say who the new population is, and how to adapt to it."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairshift.enums import Discriminator
from fairshift.frontend import Where
from fairshift.text import Name, Text
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.files import once_read, reading_settings, upload_control
from fairshift_dashboard.widgets.modelling import model_control
from fairshift_dashboard.widgets.values import values_control


def population_controls(visit: Visit) -> DeltaGenerator:
    """Draw the controls, and return a place under More settings for the page to add its own."""
    roles = visit.settings.roles
    upload = visit.new_upload
    where = roles.new_where

    def mark(column: str | None, values: tuple[str, ...] = ()) -> None:
        chosen = None if column is None else Where(column, values)
        if upload is None or not values:
            visit.open_new(upload, chosen)
            return
        visit.open_new(None, chosen)
        template = "These rows are now the new population, and not {file}."
        visit.remarks = (Text(template, file=Name(upload.name)),)

    by_column, by_values, by_file, more = st.columns([3, 4, 3, 2], vertical_alignment="bottom")
    by_column.selectbox(
        "New rows are marked by the column",
        [column for column in visit.table.columns if column != roles.label],
        index=None,
        placeholder="Such as a region or a year",
        **bound("new column", where.column if where else None, mark),
    )
    with by_values:
        if where is not None:
            values_control(
                visit, "with the values", "new values", where, partial(mark, where.column)
            )
        elif upload is not None:
            reading_settings("new", upload, once_read(visit.open_new))
    with by_file:
        if upload is None:
            with st.popover("Or upload the new rows", width="stretch"):
                upload_control(
                    "A file with the same columns; outcomes are optional",
                    "new upload",
                    once_read(visit.open_new),
                )
        else:
            st.button(
                "Remove the second file", on_click=visit.open_new, args=[None], width="stretch"
            )
    with more.popover("More settings", width="stretch"):
        place = st.container()
        _adaptation_controls(visit)
    return place


def _adaptation_controls(visit: Visit) -> None:
    adaptation = visit.settings.adaptation
    model_control(visit)
    st.selectbox(
        "Discriminator",
        list(Discriminator),
        help="The classifier that tells old rows from new, to estimate importance weights. A "
        "boosted one also finds shifts in spread and in pairs of columns.",
        **bound(
            "discriminator", adaptation.discriminator, lambda kind: visit.adapt(discriminator=kind)
        ),
    )
    st.number_input(
        "Weight of a new row in augmentation",
        min_value=0.01,
        max_value=1e6,
        value=None,
        step=1.0,
        placeholder="Chosen by cross-validation",
        **bound("new weight", adaptation.new_weight, lambda weight: visit.adapt(new_weight=weight)),
    )
