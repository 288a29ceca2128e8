"""Show text on a page. It may hold a user's values, so it goes out as escaped HTML.

Streamlit reads a control's label and its tooltip as Markdown. A user's text goes into those only
through `for_label`, or through `as_markdown`, which calls it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape

import pandas as pd
import streamlit as st

from fairshift.notices import Ambiguous, InputError, Notice, counted
from fairshift.render.blocks import Facts, Lead, Sheet
from fairshift.render.style import cut
from fairshift.render.templating import as_html
from fairshift.text import (
    Audience,
    Column,
    Name,
    Part,
    Text,
    as_label,
    as_markup,
    as_markup_label,
    as_plain,
    sentences,
)
from fairshift_dashboard.widgets.undoing import offer_undo


def _on_page(control: str, page: str) -> Text:
    return Text("{control} on the {page} page", control=Name(control), page=page)


_READING_SETTINGS = ("sheet", "header_row", "separator", "encoding", "decimal", "dates")
# By a keyword of `Study`, the control that sets it. Keep each name the same as the control's label.
_CONTROLS: dict[str, Part] = {
    **dict.fromkeys(_READING_SETTINGS, _on_page("Reading settings", "Data")),
    "label": _on_page("True outcomes", "Data"),
    "positive": _on_page("Positive value", "Data"),
    "protected": _on_page("Protected attributes", "Data"),
    "ignore": _on_page("Columns that no model reads", "Data"),
    "use": _on_page("Columns that no model reads", "Data"),
    "categorical": _on_page("Numbers that are categories", "Data"),
    "bands": "the bands on the Data page",
    "where": _on_page("Filter and split", "Data"),
    "merge": _on_page("Groups", "Data"),
    "person": _on_page("Filter and split", "Data"),
    "reference": Text("the reference group, under {tab}", tab=_on_page("Groups", "Data")),
    "not_stated": _on_page("Groups", "Data"),
    "group": _on_page("Groups", "Data"),
    "count": _on_page("Rows", "Data"),
    "weight": _on_page("Rows", "Data"),
    "age_on": _on_page("Count age on", "Data"),
    "favoured": Name("People want"),
    "selected": _on_page("Guide me instead", "Data"),
    "low_is_positive": Name("A high score means"),
    "today": _on_page("Current process", "Data"),
    "today_threshold": _on_page("Current process", "Data"),
    "period": Name("Dates or periods"),
    "every": Name("Every"),
    "baseline": Name("Baseline periods"),
    "key": Name("Key in the log"),
    "score": Name("It holds"),
    "model": Name("Model"),
    "amount": Name("Parts and hours"),
    "per": Name("Parts and hours"),
    "by": Name("More settings"),
    "direction": Text(
        "{fold}, under {view}", fold=Name("Directions"), view=Name("Inside the model")
    ),
    "method": _on_page("What helps?", "Shift"),
    "new_where": _on_page("New rows are marked by the column", "Shift"),
    "rate": Name("Who is selected"),
    "rate=labels": Name("Who is selected"),
    "within": Name("Like for like"),
}
_LONGEST_IN_LABEL = 30  # characters of a user's text, so that a control keeps its size


def as_control(setting: str) -> Text:
    """Return the name of a setting's control, for a message to point to.

    It is empty for a setting that has no control, or whose errors show right beside it.
    """
    return Text.of(_CONTROLS.get(setting, ""))


def audience() -> Audience:
    """Return the visitor, who knows a column by its display name and an option by its control."""
    visit = st.session_state.get("visit")
    return Audience(visit.settings.roles.display_names if visit else {}, spell=as_control)


def column_names(columns: Sequence[str]) -> Callable[[str], str]:
    """Return a select box's `format_func`, which gives these columns their display names.

    Streamlit knows an option by its text, so if two would read alike, all keep the file's names.
    """
    visitor = audience()
    names = {column: as_label(Column(column), visitor) for column in columns}
    if len(set(names.values())) < len(names):
        return str
    return lambda column: names.get(column, column)


def for_label(text: str) -> str:
    """Return a user's text as a Markdown code span, in which nothing counts as markup."""
    words = cut(text, _LONGEST_IN_LABEL).replace("`", " ").split()
    one_line = " ".join(words) or "?"
    return f"`{one_line}`"


def as_markdown(part: Part) -> str:
    """Return a text for a label or a tooltip, with each value of the user's made safe."""
    spans = audience().spans(Text.of(part).pieces)
    return "".join(for_label(span.text) if span.kind == "label" else span.plain() for span in spans)


def _paragraph(markup: str, kind: str, role: str = "") -> None:
    """Show escaped HTML in the style `kind`. An ARIA `role` has a screen reader announce it."""
    announced = f' role="{role}"' if role else ""
    st.html(f'<p class="fs-{kind}"{announced}>{markup}</p>')


def _message(text: Part) -> str:
    """Return HTML with quotation marks and the file's own names, to say exactly what to mend."""
    return escape(as_plain(text, Audience(spell=as_control)))


def headline(verdict: Part, *evidence: Part) -> None:
    """Show a sentence in bold, followed by any others."""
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
    """Show a short table as real text, which can be selected and read aloud."""

    def scrolling(shown: Sheet) -> str:
        return f'<div class="fs-scroll" tabindex="0">{as_html([shown], audience())}</div>'

    if not table.details:
        st.html(scrolling(table))
        return
    # A style sheet shows one table or the other, so opening the fold needs no server.
    fold = f"<details><summary>Statistical detail</summary>{scrolling(table)}</details>"
    st.html(f'<div class="fs-folding">{fold}{scrolling(table.without(table.details))}</div>')


def rows(frame: pd.DataFrame, missing: str = "") -> None:
    """Show a long table, which sorts. An empty cell reads `missing`."""
    # A categorical would send all of its values to the browser, and not only these rows'.
    as_text = frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    st.dataframe(as_text, hide_index=True, placeholder=missing)


def notices(raised: Iterable[Notice]) -> None:
    """Show the first warning, and fold the other warnings and the notes."""
    distinct = dict.fromkeys(raised)
    warnings = [notice for notice in distinct if notice.warning]
    notes = [notice for notice in distinct if not notice.warning]
    if warnings:
        warn(warnings.pop(0).worded(as_control))
    counts = []
    if warnings:
        counts.append(counted(len(warnings), "more warning"))
    if notes:
        counts.append(counted(len(notes), "note"))
    if not counts:
        return
    messages = (_message(notice.worded(as_control)) for notice in (*warnings, *notes))
    items = "".join(f"<li>{message}</li>" for message in messages)
    with st.expander(" and ".join(counts)):
        st.html(f'<ul class="fs-text">{items}</ul>')


@contextmanager
def refusals() -> Iterator[None]:
    """Catch an `InputError` in this block and show it, so that the rest of the page goes on."""
    try:
        yield
    except InputError as error:
        visit = st.session_state.get("visit")
        if isinstance(error, Ambiguous) and visit and visit.upload_named(error.file):
            ask(error, visit.read_again)
        else:
            refuse(error.worded(as_control))
            offer_undo(str(error))


def ask(error: InputError, answer: Callable[[Ambiguous, str], None]) -> None:
    """Show an error. If it is an ambiguity, add a button that passes each reading to `answer`."""
    if not isinstance(error, Ambiguous):
        refuse(error.worded(as_control))
        return
    refuse(error.message)
    # Several parts of one page can meet the same ambiguity, and each button needs its own key.
    question = st.session_state.get("questions", 0) + 1
    st.session_state["questions"] = question
    answers_are_users_text = error.settings == ("sheet",)
    with st.container(horizontal=True):
        for number, (name, value) in enumerate(error.answers.items()):
            label = for_label(name) if answers_are_users_text else name
            st.button(
                label, key=f"answer {question} {number}", on_click=answer, args=[error, value]
            )
