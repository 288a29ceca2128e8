"""The download of the chosen model as SQL."""

import streamlit as st

from fairshift.frontend import SQL_TABLE, ExportedModel, sql_dialects, why_no_sql
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.downloads import download_button

_LABEL = "As SQL"


def sql_control(model: ExportedModel) -> None:
    """Draw the choice of a dialect and a table with the download, or say why there is none."""
    reason = why_no_sql(model.path)
    if reason:
        st.button(_LABEL, icon=":material/database:", disabled=True)
        prose.aside(reason)
        return
    with st.popover(_LABEL, icon=":material/database:"):
        is_tested = sql_dialects()
        dialect = st.selectbox("SQL dialect", list(is_tested), key="sql dialect")
        table = st.text_input(
            "Table to score", SQL_TABLE, key="sql table", help="Such as people or hr.people."
        )
        prose.aside("One SELECT gives the table's columns, with a score and a decision.")
        if not is_tested[dialect]:
            prose.aside("This dialect is untested. Compare its scores with the model file's.")
        download_button(
            "Download the SQL",
            f"model-{dialect}.sql",
            lambda: model.to_sql(dialect, table=table).encode(),
        )
