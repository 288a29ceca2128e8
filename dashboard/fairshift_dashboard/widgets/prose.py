"""Sentences that hold a user's text. They go out as escaped HTML, never as Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape

import pandas as pd
import streamlit as st

from fairshift.notices import Ambiguous, InputError, Notice, counted
from fairshift.render.html import as_lead, with_labels
from fairshift.render.naming import DisplayNames
from fairshift.render.style import cut

_FEW_COLUMNS = 7  # with more, an interval goes below its figure
_INTERVAL = re.compile(r" (\([-−+\d.%]+ to [-−+\w.%]+\))</td>")
_READING = ("sheet", "header_row", "separator", "encoding", "decimal", "dates")
_CONTROLS = dict.fromkeys(_READING, "“Reading settings” on the Data page") | {
    "label": "“True outcomes” on the Data page",
    "positive": "“Positive value” on the Data page",
    "protected": "“Protected attributes” on the Data page",
    "ignore": "“Columns that no model reads” on the Data page",
    "use": "“Columns that no model reads” on the Data page",
    "bands": "the bands on the Data page",
    "where": "“Filter and split” on the Data page",
    "merge": "“Groups” on the Data page",
    "person": "“Filter and split” on the Data page",
    "reference": "the reference group, under “Groups” on the Data page",
    "not_stated": "“Groups” on the Data page",
    "group": "“Groups” on the Data page",
    "count": "“Rows” on the Data page",
    "weight": "“Rows” on the Data page",
    "age_on": "“Count age on”, on the Data page",
    "favoured": "“People want”",
    "selected": "“Guide me instead” on the Data page",
    "low_is_positive": "“A high score means”",
    "today": "“Today's process” on the Data page",
    "today_threshold": "“Today's process” on the Data page",
    "period": "“Dates or periods”",
    "every": "“Every”",
    "baseline": "“Baseline periods”",
    "key": "“Key in the log”",
    "score": "“It holds”",
    "model": "“Model”",
    "amount": "“It holds”",
    "direction": "“Directions”, inside the model",
    "method": "“What helps?” on the Shift page",
    "new_where": "“New rows are marked by the column” on the Shift page",
    "rate": "“Who is favoured”",
    "rate=labels": "“Who is favoured”",
    "min_impact_ratio": "“Fairness”",
}


def as_control(setting: str) -> str:
    """Nothing for a setting that has no control, or whose refusal shows right beside it."""
    return _CONTROLS.get(setting, "")


def display_names() -> DisplayNames:
    visit = st.session_state.get("visit")
    if not (visit and visit.settings.roles.display_names):
        return DisplayNames({})
    return DisplayNames.of(visit.settings.roles, visit.table.frame)


def for_label(column: str) -> str:
    """A control's label is Markdown, in which a user's text is safe only as code."""
    return f"`{' '.join(cut(column, 30).replace('`', ' ').split()) or '?'}`"


def _paragraph(text: str, kind: str, role: str = "", mark: Callable[[str], str] = escape) -> str:
    """A message keeps its quotation marks and the file's own names, to say exactly what to mend."""
    text = text if mark is escape else display_names().in_text(text)
    return f'<p class="fs-{kind}"{role and f" role={role}"}>{mark(text)}</p>'


def headline(text: str) -> None:
    st.html(_paragraph(text, "lead", mark=as_lead))


def heading(text: str) -> None:
    st.html(f'<h3 class="fs-heading">{escape(text)}</h3>')


def say(*sentences: str) -> None:
    st.html(_paragraph(" ".join(filter(None, sentences)), "text", mark=with_labels))


def aside(*sentences: str) -> None:
    st.html(_paragraph(" ".join(filter(None, sentences)), "aside", mark=with_labels))


def advise(text: str) -> None:
    st.html(_paragraph(text, "text", mark=lambda said: f"<b>What to do.</b> {with_labels(said)}"))


def confirm(text: str) -> None:
    st.html(_paragraph(text, "confirmation", "status", with_labels))


def warn(text: str) -> None:
    st.html(_paragraph(text, "caution", "status"))


def refuse(text: str) -> None:
    st.html(_paragraph(text, "refusal", "alert"))


def facts(*pairs: tuple[str, str]) -> None:
    if not pairs:
        return
    st.html(
        "".join(
            f"<p class=fs-text><b>{escape(a)}{'' if a.endswith('?') else '.'}</b> {escape(b)}</p>"
            for a, b in pairs
        )
    )


def sheet(table: pd.DataFrame) -> None:
    """A short table as real text, which can be selected and read aloud."""
    html = table.to_html(index=False, border=0, classes="fs-sheet", na_rep="")
    tag = "small" if table.shape[1] > _FEW_COLUMNS else "span"
    html = _INTERVAL.sub(rf" <{tag}>\1</{tag}></td>", html)
    st.html(f'<div class="fs-scroll" tabindex="0">{html}</div>')


def rows(frame: pd.DataFrame, missing: str = "") -> None:
    # A categorical would send all of its values to the browser, and not only these rows'.
    as_text = frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    st.dataframe(as_text, hide_index=True, placeholder=missing)


def notices(found: Iterable[Notice]) -> None:
    """Show the warning that matters most, and fold the rest."""
    ranked = sorted(dict.fromkeys(found), key=lambda notice: not notice.warning)
    if ranked and ranked[0].warning:
        warn(ranked.pop(0).worded(as_control))
    if ranked:
        warnings = sum(notice.warning for notice in ranked)
        parts = ((warnings, "more warning"), (len(ranked) - warnings, "note"))
        with st.expander(" and ".join(counted(*part) for part in parts if part[0])):
            items = "".join(f"<li>{escape(notice.worded(as_control))}</li>" for notice in ranked)
            st.html(f'<ul class="fs-text">{items}</ul>')


@contextmanager
def refusals() -> Iterator[None]:
    """Bad input ends this block with its message, and the rest of the page goes on."""
    try:
        yield
    except InputError as error:
        visit = st.session_state.get("visit")
        is_question = isinstance(error, Ambiguous) and visit and visit.upload_named(error.file)
        ask(error, visit.read_again if visit and is_question else None)


def ask(error: InputError, answer: Callable[[Ambiguous, str], None] | None) -> None:
    """A refusal. One that can be put as a question has its answers as buttons."""
    if not (answer and isinstance(error, Ambiguous)):
        refuse(error.worded(as_control))
        return
    refuse(error.message)
    # Several parts of one page can meet the same question.
    st.session_state["questions"] = asked = st.session_state.get("questions", 0) + 1
    with st.container(horizontal=True):
        for at, (said, value) in enumerate(error.answers.items()):
            label = for_label(said) if error.settings == ("sheet",) else said
            st.button(label, f"answer {asked} {at}", on_click=answer, args=[error, value])
