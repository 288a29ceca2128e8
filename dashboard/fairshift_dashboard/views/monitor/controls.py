"""The controls that say what a log holds."""

from functools import partial

import streamlit as st

from fairshift.enums import Every
from fairshift.frontend import (
    AuditedColumn,
    Kind,
    LogRole,
    Table,
    commonest_values,
    holds_dates,
    likely_join,
    matching_name,
)
from fairshift.limits import MAX_PERIODS
from fairshift.options import ReadOptions
from fairshift.text import Name, Text
from fairshift_dashboard.uploads import LogFile, Upload, log_sources
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import as_per_cent, attempt, bound, from_per_cent
from fairshift_dashboard.widgets.comparing import figure_controls
from fairshift_dashboard.widgets.own_column import cut_controls, reading_controls

_UPLOADS: dict[LogRole, str] = {
    "log": "More of the log",
    "labels": "Outcomes that came later",
    "model": "An exported model, to decide",
}


def log_controls(visit: Visit) -> None:
    """Draw the controls for the periods, the decisions and further files, in a horizontal row."""
    roles = visit.settings.roles
    _period_controls(visit)
    if not has_file(visit, "model"):
        st.selectbox(
            "Decisions or scores",
            [column for column in visit.table.columns if column not in roles.protected],
            index=None,
            placeholder="Choose a column",
            width=190,
            **bound("logged", roles.audited.column if roles.audited else None, visit.audit_column),
        )
    label = f"More files ({len(visit.log_files)})" if visit.log_files else "More files"
    with st.popover(label, key="log files"):
        _file_controls(visit)
    with st.popover("More settings", key="log settings"):
        _expert_controls(visit)


def _period_controls(visit: Visit) -> None:
    table = visit.table
    options = visit.view.monitoring
    dates_first = sorted(table.columns, key=lambda column: table.kinds[column] is not Kind.DATE)
    period = options.period if options.period in table.kinds else None
    st.selectbox(
        "Dates or periods",
        dates_first,
        index=None,
        placeholder="Choose a column",
        width=175,
        **bound("period", period, lambda column: visit.watch(period=column, every=None)),
    )
    if options.period and holds_dates(table, options.period):
        st.selectbox(
            "Every",
            list(Every),
            index=None,
            placeholder="Auto",
            width=125,
            **bound("every", options.every, lambda every: visit.watch(every=every)),
        )
    st.number_input(
        "Baseline periods",
        min_value=1,
        max_value=MAX_PERIODS,
        width=130,
        **bound("baseline", options.baseline, lambda n: visit.watch(baseline=n), in_view=True),
    )


def has_file(visit: Visit, role: LogRole) -> bool:
    return any(file.role == role for file in visit.log_files)


def column_controls(visit: Visit, column: AuditedColumn) -> None:
    """Draw the controls for how the log's column of decisions or scores is read."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reading_controls(visit, "logged", column, lambda changed: visit.assign(audited=changed))
        if column.is_score:
            cut_controls("logged", visit.view.column_point(column.column), visit.decide_column_at)


def joining_controls(visit: Visit, labels: Table) -> None:
    """Draw the controls that join a file of late outcomes to the log."""
    log_columns = visit.table.columns
    stated_log_key, stated_labels_key = visit.view.monitoring.keys(visit.table)
    log_key = matching_name(stated_log_key, log_columns)
    labels_key = matching_name(stated_labels_key, labels.columns)

    def join(in_log: str | None, in_labels: str | None) -> None:
        if in_log and in_labels not in (None, in_log):
            visit.watch(key=f"{in_log}={in_labels}")
        else:
            visit.watch(key=in_log)

    with st.container(horizontal=True):
        binding = bound("key", log_key, lambda column: join(column, None))
        st.selectbox("Key in the log", log_columns, index=None, width=200, **binding)
        st.selectbox(
            "Key in that file",
            labels.columns,
            index=None,
            width=200,
            disabled=not log_key,
            **bound("their key", labels_key, partial(join, log_key)),
        )
        if visit.settings.roles.label is None:
            _late_outcome_controls(visit, labels)


def _late_outcome_controls(visit: Visit, labels: Table) -> None:
    """Draw the boxes for the file's label and its favourable value, where the log has no label."""
    options = visit.view.monitoring
    label = options.label if options.label in labels.kinds else None
    binding = bound("late label", label, lambda column: visit.watch(label=column, wanted=None))
    st.selectbox("Outcome in that file", labels.columns, index=None, width=200, **binding)
    values = commonest_values(labels, label) if label else []
    wanted = options.wanted if options.wanted in values else None
    binding = bound("late wanted", wanted, lambda value: visit.watch(wanted=value))
    st.selectbox("Favourable outcome", values, index=None, width=200, **binding)


def _file_controls(visit: Visit) -> None:
    """Draw an upload box for each kind of further file, and list those that were added."""
    files = visit.log_files
    hashes = [file.mark.sha256 for file in files]
    for role, label in _UPLOADS.items():
        key = f"{role} {hashes}"  # so the box is empty again once its files are taken
        on_change = partial(attempt, "log file", partial(_receive, visit, role, key))
        st.file_uploader(label, accept_multiple_files=role != "model", key=key, on_change=on_change)
    for index, file in enumerate(files):
        others = files[:index] + files[index + 1 :]
        remove = partial(setattr, visit, "log_files", others)
        with st.container(horizontal=True, vertical_alignment="center"):
            name = Name(file.upload.name)
            prose.aside(Text("{kind}: {file}", kind=_UPLOADS[file.role], file=name))
            st.button("Remove", key=f"remove {file.mark.sha256}", on_click=remove)


def _receive(visit: Visit, role: LogRole, key: str) -> None:
    """Add the files in an upload box to the visit. Raise `InputError` at one that is unreadable."""
    uploaded = st.session_state[key]
    if uploaded is None:
        return
    if not isinstance(uploaded, list):
        uploaded = [uploaded]
    options = visit.files.table.options if role == "log" else ReadOptions()
    for file in uploaded:
        log_file = LogFile(role, Upload(file.name, file.getvalue(), options))
        sources = log_sources([log_file])
        if sources.labels and not has_file(visit, "labels"):  # later ones join as the first does
            visit.watch(**likely_join(visit.table, sources.labels[0], visit.settings.roles.label))
        visit.add_log_file(log_file)


def _expert_controls(visit: Visit) -> None:
    def store(typed: float) -> None:
        visit.watch(matters=from_per_cent(typed))

    figure_controls(visit)
    st.number_input(
        "Least change worth an alert (pp)",
        min_value=0.0,
        max_value=100.0,
        step=1.0,
        help="In percentage points.",
        **bound("matters", as_per_cent(visit.view.monitoring.matters), store),
    )
