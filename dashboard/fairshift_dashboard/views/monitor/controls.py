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
from fairshift_dashboard.uploads import LogFile, Upload, log_sources
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import attempt, bound
from fairshift_dashboard.widgets.comparing import figure_controls
from fairshift_dashboard.widgets.own_column import cut_controls, reading_controls

_UPLOADS: dict[LogRole, str] = {
    "log": "More of the log",
    "labels": "Outcomes that came later",
    "model": "An exported model, to decide",
}


def log_controls(visit: Visit) -> None:
    """For a horizontal container."""
    table, asked, roles = visit.table, visit.view.monitoring, visit.settings.roles
    st.selectbox(
        "Dates or periods",
        sorted(table.columns, key=lambda column: table.kinds[column] is not Kind.DATE),
        None,
        placeholder="Choose a column",
        width=175,
        **bound(
            "period",
            asked.period if asked.period in table.kinds else None,
            lambda c: visit.watch(period=c, every=None),
        ),
    )
    if asked.period and holds_dates(table, asked.period):
        st.selectbox(
            "Every",
            list(Every),
            None,
            placeholder="Auto",
            width=125,
            **bound("every", asked.every, lambda e: visit.watch(every=e)),
        )
    st.number_input(
        "Baseline periods",
        1,
        MAX_PERIODS,
        width=130,
        **bound("baseline", asked.baseline, lambda n: visit.watch(baseline=n), in_view=True),
    )
    if not has_file(visit, "model"):
        st.selectbox(
            "Decisions or scores",
            [column for column in table.columns if column not in roles.protected],
            None,
            placeholder="Choose a column",
            width=190,
            **bound("logged", roles.audited and roles.audited.column, visit.audit_column),
        )
    with st.popover(
        f"More files ({len(visit.log_files)})" if visit.log_files else "More files", key="log files"
    ):
        _file_controls(visit)
    with st.popover("More settings", key="log settings"):
        _expert_controls(visit)


def has_file(visit: Visit, role: LogRole) -> bool:
    return any(each.role == role for each in visit.log_files)


def column_controls(visit: Visit, column: AuditedColumn) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reading_controls(visit, "logged", column, lambda read: visit.assign(audited=read))
        if column.is_score:
            cut_controls("logged", visit.view.column_point(column.column), visit.decide_column_at)


def joining_controls(visit: Visit, labels: Table) -> None:
    asked, columns = visit.view.monitoring, visit.table.columns
    names = zip(asked.keys(visit.table), (columns, labels.columns), strict=True)
    own, theirs = (matching_name(name, among) for name, among in names)

    def join(own: str | None, theirs: str | None) -> None:
        visit.watch(key=own and (own if theirs in (None, own) else f"{own}={theirs}"))

    with st.container(horizontal=True):
        keyed = bound("key", own, lambda column: join(column, None))
        st.selectbox("Key in the log", columns, None, width=200, **keyed)
        keyed = bound("their key", theirs, partial(join, own))
        st.selectbox("Key in that file", labels.columns, None, width=200, disabled=not own, **keyed)
        if visit.settings.roles.label is None:
            label = asked.label if asked.label in labels.kinds else None
            st.selectbox(
                "Their outcome",
                labels.columns,
                None,
                width=200,
                **bound("late label", label, lambda c: visit.watch(label=c, wanted=None)),
            )
            values = commonest_values(labels, label) if label else []
            st.selectbox(
                "The good outcome",
                values,
                None,
                width=200,
                **bound(
                    "late wanted",
                    asked.wanted if asked.wanted in values else None,
                    lambda v: visit.watch(wanted=v),
                ),
            )


def _file_controls(visit: Visit) -> None:
    def receive(role: LogRole, key: str) -> None:
        given = st.session_state[key]
        options = visit.files.table.options if role == "log" else ReadOptions()
        for file in given if isinstance(given, list) else filter(None, [given]):
            added = LogFile(role, Upload(file.name, file.getvalue(), options))
            found = log_sources([added])  # refuses a file that cannot be read
            if found.labels and not has_file(visit, "labels"):  # later ones join as the first does
                visit.watch(**likely_join(visit.table, found.labels[0], visit.settings.roles.label))
            visit.add_log_file(added)

    for role, label in _UPLOADS.items():
        key = f"{role} {[each.mark.sha256 for each in visit.log_files]}"
        received = partial(attempt, "log file", partial(receive, role, key))
        st.file_uploader(label, accept_multiple_files=role != "model", key=key, on_change=received)
    for at, each in enumerate(visit.log_files):
        with st.container(horizontal=True, vertical_alignment="center"):
            prose.aside(f"{_UPLOADS[each.role]}: {each.upload.name}")
            others = visit.log_files[:at] + visit.log_files[at + 1 :]
            st.button(
                "Remove",
                f"remove {each.mark.sha256}",
                on_click=setattr,
                args=[visit, "log_files", others],
            )


def _expert_controls(visit: Visit) -> None:
    figure_controls(visit)
    st.number_input(
        "Least change worth an alert, in points",
        0.0,
        100.0,
        step=1.0,
        **bound(
            "matters",
            round(100 * visit.view.monitoring.matters, 6),
            lambda n: visit.watch(matters=round(n / 100, 8)),
        ),
    )
