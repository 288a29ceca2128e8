"""The Audit page: examine the chosen model, or a column of someone else's decisions."""

from functools import partial

import streamlit as st

from fairshift.reporting.text import audit as words
from fairshift.reporting.text.review import reads_audited
from fairshift.tables.decisions import HIGH, LOW
from fairshift.tables.guessing import guess_audited
from fairshift.tables.roles import AuditedColumn
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.audit import by_group, causes, individuals, quality
from fairshift_dashboard.views.audit.subject import Auditing
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.current import say_if_rate_is_held
from fairshift_dashboard.widgets.links import lazy_tabs, table_line
from fairshift_dashboard.widgets.pinning import pin_control


def audit_page() -> None:
    visit = current_visit()
    table_line(visit)
    lead, subject = st.columns([4, 3], gap="medium", vertical_alignment="center")
    row = subject.container(horizontal=True, vertical_alignment="bottom")
    with row:
        _subject_controls(visit)
    with prose.refusals():
        now = Auditing.of(visit)
        with lead:
            prose.headline(words.headline(now.audit))
        with row.popover("Pin"):
            pin_control(
                visit, partial(now.study.jobs.pinned_audit, audit=now.audit, settings=now.settings)
            )
        parts = {
            "Is it any good?" if now.audit.subject.has_labels else "Who is selected?": quality.show,
            "For whom?": by_group.show,
            "Why?": causes.show,
            "What do group figures miss?": individuals.show,
        }
        lazy_tabs("audit part", {name: partial(part, now) for name, part in parts.items()})
        for warning in reads_audited(visit.review.pins, visit.settings.roles.audited).values():
            prose.warn(warning)
        say_if_rate_is_held(visit, now.settings, now.audit.cutoff)
        prose.notices(
            [
                *now.audit.subject.notices,
                *(n for n in now.audit.cautions if n.code == "rate_missed"),
            ]
        )
        prose.aside(words.source(now.audit))


def _subject_controls(visit: Visit) -> None:
    roles = visit.settings.roles
    audited = roles.audited if visit.audits_column else None

    def choose(column: str | None) -> None:
        # A column that was only looked at goes back to being a feature. One that was taken for
        # a score from the start stays out of the model.
        first = visit.standing_audited
        visit.select(audits_column=column is not None)
        if column is None or (first and first.column == column):
            chosen, ignore = first, roles.ignore
        else:
            chosen = guess_audited(visit.table, column)
            ignore = tuple(dict.fromkeys([*roles.ignore, *([first.column] if first else [])]))
        if chosen != roles.audited:
            visit.assign(audited=chosen, ignore=ignore)

    st.selectbox(
        "Audit",
        [column for column in visit.table.columns if column not in roles.protected],
        None,
        placeholder="The Trade-off page's model",
        help="Choose a column of decisions or scores, or clear this for the model on the Trade-off "
        "page. No model learns from an audited column.",
        **bound("audited", audited and audited.column, choose),
    )
    if audited is None:
        return
    st.selectbox(
        "It holds",
        [False, True],
        format_func=lambda is_score: "scores" if is_score else "decisions",
        width=125,
        **bound(
            "is score",
            audited.is_score,
            lambda is_score: visit.assign(audited=AuditedColumn(audited.column, is_score)),
        ),
    )
    if audited.is_score and roles.label is None:
        wanted = LOW if roles.favourable == LOW else HIGH
        st.selectbox(
            "Favourable",
            [HIGH, LOW],
            width=135,
            **bound("wanted", wanted, lambda side: visit.assign(favourable=side)),
        )
