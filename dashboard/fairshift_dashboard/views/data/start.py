"""The guided start: a few plain questions about an upload, before any figure is shown."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import streamlit as st

from fairshift.frontend import (
    MOST_VALUES,
    Answers,
    ColumnAnswer,
    ColumnSummary,
    ModelInputs,
    Question,
    Reference,
    Roles,
    commonest_values,
    count_columns,
    summarise_columns,
    values_sheet,
    values_text,
)
from fairshift.notices import InputError, counted
from fairshift.text import Column, Name, Text, as_plain, listed
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.data.groups import made_from
from fairshift_dashboard.views.data.roles import MOST_LETTERS
from fairshift_dashboard.views.data.source import source_controls
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.computing import remembered, remembered_by_files
from fairshift_dashboard.widgets.links import switch_to
from fairshift_dashboard.widgets.model_inputs import input_controls
from fairshift_dashboard.widgets.own_column import cut_controls
from fairshift_dashboard.widgets.standard import page_standard

_ROUTES = {
    Question.FAIR: "audit",
    Question.BETTER: "tradeoff",
    Question.HOLDS: "shift",
    Question.CHANGED: "monitor",
}
_CAPTIONS = {
    Question.FAIR: "Compare who gets what, from a column of decisions, scores or pay.",
    Question.BETTER: "Look for a fairer way to decide, and see what it costs. It needs outcomes.",
    Question.HOLDS: "Check a model on another region, year or file. It needs outcomes.",
    Question.CHANGED: "Follow your decisions from period to period. It needs dates.",
}
_Store = Callable[[Any], None]
_Pick = Literal["decisions", "outcomes"]  # the fields of `Answers` that hold a `ColumnAnswer`


def start_page() -> None:
    visit = current_visit()
    if visit.answers is None:
        visit.ask()
    answers = visit.answers or Answers()
    summaries = remembered_by_files(visit, "columns", lambda: summarise_columns(visit.table))
    questions, table = st.columns([7, 4], gap="large")
    with table:
        source_controls(visit, stacked=True)
        with st.container(key="values"):
            prose.sheet(values_sheet(summaries))
        prose.notices(visit.table.notices)
    with questions, st.container(key="guide"):
        rows = counted(len(visit.table), "row")
        size = Text("{table} has {rows}.", table=Name(visit.title), rows=rows)
        prose.headline(size, "What do you want to know?")
        st.radio(
            "What do you want to know?",
            list(Question),
            index=None,
            horizontal=answers.question is not None,
            captions=None if answers.question else [_CAPTIONS[each] for each in Question],
            label_visibility="collapsed",
            **bound("question", answers.question, visit.ask, in_view=True),
        )
        if answers.question:
            _questions(visit, answers, {each.name: each for each in summaries})
        _exit_buttons(visit, answers)


def _as_given(value: Any) -> Any:
    return value


def _answering(visit: Visit, field: str, convert: Callable[[Any], Any] = _as_given) -> _Store:
    """Return a callback that converts a widget's value, and stores it in a field of the answers."""

    def store(value: Any) -> None:
        visit.answers = replace(visit.answers or Answers(), **{field: convert(value)})

    return store


def _questions(visit: Visit, answers: Answers, summaries: Mapping[str, ColumnSummary]) -> None:
    """Draw the controls for all that the chosen question needs to know."""
    assert answers.question is not None
    if answers.selection and answers.question is Question.FAIR:
        _selection_controls(visit, answers, answers.selection)
    if answers.counted:  # the two columns of counts are all that is read
        _comparison_controls(visit, answers, summaries)
        return
    for field, label in _columns_to_pick(answers).items():
        _pick_controls(visit, answers, field, label, summaries)
    _comparison_controls(visit, answers, summaries)
    if not answers.question.is_about_decisions and answers.outcomes:
        _input_controls(visit, answers)
    _codes_control(visit, answers)
    if answers.may_count:
        _count_control(visit, answers.may_count, answers.is_counted)


def _columns_to_pick(answers: Answers) -> dict[_Pick, str]:
    """Return the label of each column to ask for, with the one that the question needs first."""
    labels: dict[_Pick, str] = {
        "outcomes": "Which column is the outcome?",
        "decisions": "Current decisions or scores, if any",
    }
    if answers.question and answers.question.is_about_decisions:
        labels = {
            "decisions": "Which column is the decision or score?",
            "outcomes": "What really happened, if known",
        }
    if answers.is_about_amount:
        del labels["outcomes"]
    return labels


def _comparison_controls(
    visit: Visit, answers: Answers, summaries: Mapping[str, ColumnSummary]
) -> None:
    """Draw the boxes for the attributes, their reference groups, and the strata or the periods."""
    columns = visit.table.columns
    left, middle, right = st.columns(3)
    left.multiselect(
        "Whom shall we compare?",
        [*answers.spread, *columns],
        placeholder="Such as by sex, race or age",
        wrap=True,
        **bound("compared", list(answers.compared), _answering(visit, "compared", tuple)),
    )
    find_references = partial(answers.possible_references, visit.table)
    offered = remembered(visit, ("references", answers.compared), find_references)
    chosen = [reference for reference in answers.references if reference in offered]
    middle.multiselect(
        "Compare them with",
        offered,
        format_func=lambda reference: f"{reference.column or 'any'}: {reference.group}",
        placeholder="The best off",
        wrap=True,
        help="The reference group. It never changes the verdict.",
        **bound("references", chosen, _answering(visit, "references", _last_for_each_column)),
    )
    if answers.question is Question.FAIR:
        right.multiselect(
            "Only among people with the same…",
            columns,
            placeholder="Such as a department",
            **bound("alike", list(answers.within), _answering(visit, "within", tuple)),
        )
    elif answers.question is Question.CHANGED:
        binding = bound("when", answers.period, _answering(visit, "period"))
        right.selectbox("Which column says when?", columns, index=None, **binding)
    descriptions: list[Text] = []
    for name in answers.compared:
        if name in answers.spread:
            descriptions.append(made_from(answers.spread[name], most=8))
        else:
            descriptions.append(_values_sentence(summaries[name]))
    # The line is never empty, or the first choice would push the buttons from under the pointer.
    hint = Text("Choose a column to compare, and its groups are listed here.")
    prose.aside(*descriptions or [hint])


def _last_for_each_column(chosen: list[Reference]) -> tuple[Reference, ...]:
    by_column = {reference.column: reference for reference in chosen}
    return tuple(by_column.values())


def _values_sentence(summary: ColumnSummary, *, with_sizes: bool = False) -> Text:
    values = values_text(summary, with_sizes=with_sizes)
    return Text("Values of {column}: {values}.", column=Name(summary.name), values=values)


def _codes_control(visit: Visit, answers: Answers) -> None:
    """Ask which numeric columns are categories, if any looks like one."""
    picks = (answers.decisions, answers.outcomes)
    picked = [(pick.column, pick.wanted) if pick else None for pick in picks]
    cache_key = ("likely codes", *picked, answers.ignored, answers.period)
    likely = remembered(visit, cache_key, partial(answers.likely_codes, visit.table))
    if not likely:
        return
    coded = visit.settings.roles.categorical if answers.coded is None else answers.coded
    st.multiselect(
        "Which of these numbers are only codes?",
        list(dict.fromkeys([*likely, *coded])),
        placeholder=as_plain(Text("Perhaps {columns}", columns=listed(Column, likely, most=3))),
        help="A code, such as a branch's number, has no order. It is read as a category.",
        **bound("coded", list(coded), _answering(visit, "coded", tuple)),
    )


def _count_control(visit: Visit, column: str, is_counted: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        binding = bound("is counted", is_counted, _answering(visit, "is_counted"))
        st.checkbox("Each row stands for several people", **binding)
        prose.aside(Text("The number is in {column}.", column=Name(column)))


def _selection_controls(visit: Visit, answers: Answers, selection: tuple[str, str]) -> None:
    """Draw the controls for a table that counts applicants, and the selected among them."""
    st.checkbox(
        "Each row counts people, and how many of them were selected",
        **bound("is selection", answers.is_selection, _answering(visit, "is_selection")),
    )
    if not answers.is_selection:
        return
    everyone, selected = selection
    columns = list(dict.fromkeys([*count_columns(visit.table), *selection]))
    store_everyone = _answering(visit, "selection", lambda column: (column, selected))
    store_selected = _answering(visit, "selection", lambda column: (everyone, column))
    left, right = st.columns(2)
    binding = bound("counts everyone", everyone, store_everyone)
    left.selectbox("Which column counts everyone?", columns, **binding)
    binding = bound("counts selected", selected, store_selected)
    right.selectbox("Which counts the selected?", columns, **binding)


def _input_controls(visit: Visit, answers: Answers) -> None:
    """Draw the controls for the features, as they would be under the answers so far."""

    def inputs() -> ModelInputs:
        complete = answers.as_far_as_given(visit.table)
        with suppress(InputError):  # the button that leaves the page says what is wrong
            roles, _ = complete.applied(visit.table, visit.settings.roles, visit.view)
            label = answers.outcomes.column if answers.outcomes else None
            return ModelInputs.of(visit.table, replace(roles, label=label))
        return ModelInputs.of(visit.table, Roles(ignore=answers.ignored, use=answers.use))

    def store(before: Collection[str], now: Collection[str]) -> None:
        visit.answers = (visit.answers or Answers()).leaving_out(before, now)

    input_controls(remembered(visit, ("inputs", repr(answers)), inputs), store)


def _pick_controls(
    visit: Visit, answers: Answers, field: _Pick, label: str, summaries: Mapping[str, ColumnSummary]
) -> None:
    """Draw the box for the column of decisions or outcomes, and those for how it is read."""
    pick: ColumnAnswer | None = getattr(answers, field)

    def choose(column: str | None) -> None:
        latest = visit.answers or Answers()
        visit.answers = latest.picking(visit.table, column, as_outcome=field == "outcomes")

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            label,
            visit.table.columns,
            index=None,
            placeholder="Choose a column",
            width=270,
            **bound(f"start {field}", pick.column if pick else None, choose),
        )
        if pick is None:
            return
        if pick.is_scale:
            _scale_controls(visit, answers, field, pick)
        else:
            _category_controls(visit, field, pick)
    prose.aside(_values_sentence(summaries[pick.column], with_sizes=True))


def _changing(
    visit: Visit, field: _Pick, detail: str, convert: Callable[[Any], Any] = _as_given
) -> _Store:
    """Return a callback that stores a widget's value as one `detail` of the picked column."""

    def changed(value: Any) -> ColumnAnswer | None:
        pick: ColumnAnswer | None = getattr(visit.answers, field)
        if pick is None:
            return None
        if detail == "wanted" and pick.wanted:
            pick = replace(pick, words="")  # that display name was for another value
        return replace(pick, **{detail: convert(value)})

    return _answering(visit, field, changed)


def _scale_controls(visit: Visit, answers: Answers, field: _Pick, pick: ColumnAnswer) -> None:
    """Draw the controls for a numeric column: which end is favourable, and where it is cut."""
    key = f"start {field} {pick.column}"
    is_decision = field == "decisions"
    if is_decision and answers.question is Question.FAIR:
        st.selectbox(
            "It holds",
            [False, True],
            format_func=lambda is_amount: "amounts" if is_amount else "scores",
            width=125,
            help="A threshold turns scores into decisions. An amount, such as pay, needs none.",
            **bound(f"{key} is amount", pick.is_amount, _changing(visit, field, "is_amount")),
        )
    st.selectbox(
        "A person wants it",
        [True, False],
        index=None,
        format_func=lambda is_high: "high" if is_high else "low",
        placeholder="Choose",
        width=140,
        **bound(f"{key} way", pick.wants_high, _changing(visit, field, "wants_high")),
    )
    if not pick.is_amount:
        cut_controls(key, pick.cut, _changing(visit, field, "cut"), by_share=is_decision)


def _category_controls(visit: Visit, field: _Pick, pick: ColumnAnswer) -> None:
    """Draw the controls for a column of categories: the favourable ones, and their display name."""
    key = f"start {field} {pick.column}"
    noun = "outcome" if field == "outcomes" else "decision"
    find_values = partial(commonest_values, visit.table, pick.column, MOST_VALUES)
    st.multiselect(
        f"Which {noun} does a person want?",
        remembered(visit, ("offered", pick.column), find_values),
        placeholder="Choose a value",
        width=250,
        **bound(f"{key} wanted", list(pick.wanted), _changing(visit, field, "wanted", tuple)),
    )
    st.text_input(
        f"Call that {noun}",
        placeholder="Optional",
        max_chars=MOST_LETTERS,
        width=180,
        **bound(f"{key} words", pick.words, _changing(visit, field, "words"), in_view=True),
    )


def _exit_buttons(visit: Visit, answers: Answers) -> None:
    """Draw the buttons that lead to the question's page, or to the Data page."""
    is_done = False
    with st.container(horizontal=True, vertical_alignment="center"):
        if answers.question:
            is_done = st.button("Show me", type="primary")
            if not answers.is_about_amount:
                page_standard(visit, has_outcomes=answers.outcomes is not None)
        if st.button("Skip, and set the roles myself", type="tertiary"):
            visit.skip(answers)
            switch_to("data")
    if is_done and answers.question:
        with prose.refusals():
            visit.start(answers)
            switch_to(_ROUTES[answers.question])
