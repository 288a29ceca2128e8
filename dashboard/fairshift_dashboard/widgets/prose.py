"""Sentences that hold a user's text. They go out as escaped HTML, never as Markdown."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape

import pandas as pd
import streamlit as st

from fairshift.notices import Ambiguous, InputError, Notice, counted
from fairshift.render.blocks import Facts, Lead, Sheet
from fairshift.render.style import cut
from fairshift.render.templating import as_html
from fairshift.text import Audience, Part, as_markup, as_markup_label, as_plain, sentences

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


def audience() -> Audience:
    """Return the visitor, who sees columns under the names that they gave them."""
    visit = st.session_state.get("visit")
    return Audience(visit.settings.roles.display_names if visit else {})


def for_label(column: str) -> str:
    """A control's label is Markdown, in which a user's text is safe only as code."""
    return f"`{' '.join(cut(column, 30).replace('`', ' ').split()) or '?'}`"


def _paragraph(markup: str, kind: str, role: str = "") -> None:
    announced = f' role="{role}"' if role else ""
    st.html(f'<p class="fs-{kind}"{announced}>{markup}</p>')


def _message(text: Part) -> str:
    """A message keeps its quotation marks and the file's own names, to say exactly what to mend."""
    return escape(as_plain(text))


def headline(verdict: Part, *evidence: Part) -> None:
    st.html(as_html([Lead(verdict, *evidence)], audience()))


def heading(text: Part) -> None:
    st.html(f'<h3 class="fs-heading">{as_markup_label(text, audience())}</h3>')


def say(*parts: Part) -> None:
    _paragraph(as_markup(sentences(*parts), audience()), "text")


def aside(*parts: Part) -> None:
    _paragraph(as_markup(sentences(*parts), audience()), "aside")


def advise(*parts: Part) -> None:
    _paragraph(f"<b>Next:</b> {as_markup(sentences(*parts), audience())}", "text")


def confirm(text: Part) -> None:
    _paragraph(as_markup(text, audience()), "confirmation", "status")


def warn(*parts: Part) -> None:
    _paragraph(_message(sentences(*parts)), "caution", "status")


def refuse(text: Part) -> None:
    _paragraph(_message(text), "refusal", "alert")


def facts(*pairs: tuple[Part, Part]) -> None:
    if pairs:
        st.html(as_html([Facts(pairs)], audience()))


def sheet(table: Sheet) -> None:
    """A short table as real text, which can be selected and read aloud."""

    def scrolling(shown: Sheet) -> str:
        return f'<div class="fs-scroll" tabindex="0">{as_html([shown], audience())}</div>'

    if isinstance(table, pd.DataFrame):  # TRANSITIONAL: delete with its last use
        table = Sheet(table)
    if not table.details:
        st.html(scrolling(table))
        return
    # A style sheet shows one table or the other, so opening the fold needs no server.
    fold = f"<details><summary>Statistical detail</summary>{scrolling(table)}</details>"
    st.html(f'<div class="fs-folding">{fold}{scrolling(table.without(table.details))}</div>')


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
            items = "".join(f"<li>{_message(notice.worded(as_control))}</li>" for notice in ranked)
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
