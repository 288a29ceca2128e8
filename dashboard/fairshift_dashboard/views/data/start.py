"""The guided start: a few plain questions about an upload, before any figure is shown."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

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
from fairshift.notices import InputError, counted, listed, quoted
from fairshift_dashboard.keeping import current_visit
from fairshift_dashboard.views.data.roles import MOST_LETTERS
from fairshift_dashboard.views.data.source import source_controls
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets import prose
from fairshift_dashboard.widgets.binding import bound
from fairshift_dashboard.widgets.computing import remembered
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
_NEEDS = {
    Question.FAIR: "Compare who gets what, from a column of decisions, scores or pay.",
    Question.BETTER: "Look for a fairer way to decide, and see what it costs. It needs outcomes.",
    Question.HOLDS: "Check a model on another region, year or file. It needs outcomes.",
    Question.CHANGED: "Follow your decisions from period to period. It needs dates.",
}


def start_page() -> None:
    visit = current_visit()
    if visit.answers is None:
        visit.ask()
    answers = visit.answers or Answers()
    summaries = remembered(visit, "columns", lambda: summarise_columns(visit.table))
    questions, table = st.columns([7, 4], gap="large")
    with table:
        source_controls(visit, stacked=True)
        with st.container(key="values"):
            prose.sheet(values_sheet(summaries))
        prose.notices(visit.table.notices)
    with questions, st.container(key="guide"):
        prose.headline(
            f"{visit.title} has {counted(len(visit.table), 'row')}. What do you want to know?"
        )
        st.radio(
            "What do you want to know?",
            list(Question),
            None,
            horizontal=answers.question is not None,
            captions=None if answers.question else [_NEEDS[each] for each in Question],
            label_visibility="collapsed",
            **bound("question", answers.question, visit.ask, in_view=True),
        )
        if answers.question:
            _questions(visit, answers, {each.name: each for each in summaries})
        _ways_on(visit, answers)


def _answering(visit: Visit, name: str, read: Callable[[Any], Any] = lambda given: given) -> Any:
    def store(given: Any) -> None:
        visit.answers = replace(visit.answers or Answers(), **{name: read(given)})

    return store


def _questions(visit: Visit, answers: Answers, summaries: Mapping[str, ColumnSummary]) -> None:
    columns = visit.table.columns
    picks = {
        "outcomes": "Which column is the outcome?",
        "decisions": "Today's decisions or scores, if any",
    }
    if answers.question and answers.question.is_about_decisions:
        picks = {
            "decisions": "Which column is the decision or score?",
            "outcomes": "What really happened, if known",
        }
    if answers.decisions and answers.decisions.is_amount:
        del picks["outcomes"]
    if answers.selection and answers.question is Question.FAIR:
        _selection_controls(visit, answers, answers.selection)
    for name, label in ({} if answers.counted else picks).items():
        _pick_controls(visit, name, label, getattr(answers, name), summaries)
    left, middle, right = st.columns(3)
    left.multiselect(
        "Whom shall we compare?",
        [*answers.spread, *columns],
        placeholder="Such as by sex, race or age",
        wrap=True,
        **bound("compared", list(answers.compared), _answering(visit, "compared", tuple)),
    )
    offered = remembered(
        visit, ("references", answers.compared), partial(answers.possible_references, visit.table)
    )
    chosen = [each for each in answers.references if each in offered]
    middle.multiselect(
        "Compare them with",
        offered,
        format_func=lambda each: f"{each.column or 'any'}: {each.group}",
        placeholder="The best off",
        wrap=True,
        help="The reference group. It never changes the verdict.",
        **bound("references", chosen, _answering(visit, "references", _one_for_each_column)),
    )
    if answers.question is Question.FAIR:
        right.multiselect(
            "Only among people with the same…",
            columns,
            placeholder="Such as a department",
            **bound("alike", list(answers.within), _answering(visit, "within", tuple)),
        )
    elif answers.question is Question.CHANGED:
        when = bound("when", answers.period, _answering(visit, "period"))
        right.selectbox("Which column says when?", columns, None, **when)
    prose.aside(
        *(
            f"{quoted(name)} is made from {listed(answers.spread[name].columns, 8)}."
            if name in answers.spread
            else f"{name}: {values_text(summaries[name])}."
            for name in answers.compared
        ),
    )
    if answers.counted:
        return
    if answers.question and not answers.question.is_about_decisions and answers.outcomes:
        _input_controls(visit, answers)
    coded = visit.settings.roles.categorical if answers.coded is None else answers.coded
    picked = [pick and (pick.column, pick.wanted) for pick in (answers.decisions, answers.outcomes)]
    about = ("likely codes", *picked, answers.ignored, answers.period)
    if likely := remembered(visit, about, partial(answers.likely_codes, visit.table)):
        st.multiselect(
            "Which of these numbers are only codes?",
            list(dict.fromkeys([*likely, *coded])),
            placeholder=f"Perhaps {listed(likely, 3)}",
            help="Branch 13 is no more than branch 12. A code is read as a category.",
            **bound("coded", list(coded), _answering(visit, "coded", tuple)),
        )
    if answers.may_count:
        with st.container(horizontal=True, vertical_alignment="center"):
            counts = bound("is counted", answers.is_counted, _answering(visit, "is_counted"))
            st.checkbox("Each row stands for several people", **counts)
            prose.aside(f"{quoted(answers.may_count)} says how many.")


def _selection_controls(visit: Visit, answers: Answers, selection: tuple[str, str]) -> None:
    def choosing(at: int) -> Any:
        def pair(column: str) -> tuple[str, str]:
            return (selection[0], column) if at else (column, selection[1])

        return _answering(visit, "selection", pair)

    st.checkbox(
        "Each row counts people, and how many of them got what they wanted",
        **bound("is selection", answers.is_selection, _answering(visit, "is_selection")),
    )
    if answers.is_selection:
        columns = list(dict.fromkeys([*count_columns(visit.table), *selection]))
        labels = "Which column counts everyone?", "Which counts the selected?"
        for at, place in enumerate(st.columns(2)):
            place.selectbox(labels[at], columns, **bound(labels[at], selection[at], choosing(at)))


def _input_controls(visit: Visit, answers: Answers) -> None:
    def inputs() -> ModelInputs:
        given = answers.as_far_as_given(visit.table)
        with suppress(InputError):  # “Show me” says what is wrong
            roles = given.applied(visit.table, visit.settings.roles, visit.view)[0]
            outcomes = answers.outcomes.column if answers.outcomes else None
            return ModelInputs.of(visit.table, replace(roles, label=outcomes))
        return ModelInputs.of(visit.table, Roles(ignore=answers.ignored, use=answers.use))

    def store(before: Collection[str], now: Collection[str]) -> None:
        visit.answers = (visit.answers or Answers()).leaving_out(before, now)

    input_controls(remembered(visit, ("inputs", repr(answers)), inputs), store)


def _one_for_each_column(chosen: list[Reference]) -> tuple[Reference, ...]:
    return tuple({each.column: each for each in chosen}.values())


def _pick_controls(
    visit: Visit,
    name: str,
    label: str,
    pick: ColumnAnswer | None,
    summaries: Mapping[str, ColumnSummary],
) -> None:
    table, is_outcome = visit.table, name == "outcomes"
    part = "outcome" if is_outcome else "decision"

    def changing(field: str, read: Callable[[Any], Any] = lambda given: given) -> Any:
        def changed(given: Any) -> ColumnAnswer | None:
            now: ColumnAnswer | None = getattr(visit.answers, name)
            if now and now.wanted and field == "wanted":
                now = replace(now, words="")  # they were another value's
            return now and replace(now, **{field: read(given)})

        return _answering(visit, name, changed)

    def chosen(column: str | None) -> None:
        visit.answers = (visit.answers or Answers()).picking(table, column, as_outcome=is_outcome)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            label,
            table.columns,
            None,
            placeholder="Choose a column",
            width=270,
            **bound(f"start {name}", pick and pick.column, chosen),
        )
        if pick is None:
            return
        key = f"start {name} {pick.column}"
        if (
            pick.is_scale
            and not is_outcome
            and visit.answers
            and visit.answers.question is Question.FAIR
        ):
            st.selectbox(
                "It holds",
                [False, True],
                format_func=lambda is_amount: "amounts" if is_amount else "scores",
                width=125,
                help="Scores are cut into decisions. An amount, such as pay, is not.",
                **bound(f"{key} is amount", pick.is_amount, changing("is_amount")),
            )
        if pick.is_scale:
            st.selectbox(
                "A person wants it",
                [True, False],
                None,
                lambda high: "high" if high else "low",
                placeholder="Choose",
                width=140,
                **bound(f"{key} way", pick.wants_high, changing("wants_high")),
            )
            if not pick.is_amount:
                cut_controls(key, pick.cut, changing("cut"), by_share=not is_outcome)
        else:
            offered = partial(commonest_values, table, pick.column, MOST_VALUES)
            st.multiselect(
                f"Which {part} does a person want?",
                remembered(visit, ("offered", pick.column), offered),
                placeholder="Choose a value",
                width=250,
                **bound(f"{key} wanted", list(pick.wanted), changing("wanted", tuple)),
            )
            st.text_input(
                f"Call that {part}",
                placeholder="Optional",
                max_chars=MOST_LETTERS,
                width=180,
                **bound(f"{key} words", pick.words, changing("words"), in_view=True),
            )
    prose.aside(f"{pick.column}: {values_text(summaries[pick.column], with_sizes=True)}")


def _ways_on(visit: Visit, answers: Answers) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        is_done = answers.question is not None and st.button("Show me", type="primary")
        if answers.question and not (answers.decisions and answers.decisions.is_amount):
            page_standard(visit, has_outcomes=answers.outcomes is not None)
        if st.button("Skip, and set the roles myself", type="tertiary"):
            visit.skip(answers)
            switch_to("data")
    if is_done and answers.question:
        with prose.refusals():
            visit.start(answers)
            switch_to(_ROUTES[answers.question])
