"""Each kind of fault that a walk has found, by its shortest route."""

from dataclasses import replace

import pytest

from fairshift.enums import Method
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.metrics.standard import Standard
from fairshift.people.roles import AuditedColumn
from fairshift_dashboard import saving
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.visit import Visit
from fairshift_dashboard.widgets.undoing import UNDO
from tests.visits import shown, text, widget
from tests.walk import worlds
from tests.walk.agreeing import Oracle
from tests.walk.tab import Tab

LIKE_FOR_LIKE = "Like for like, allowing for"
LAW = "Add the table of New York City's Local Law 144"


def put(tab, label, value):
    tab.labelled(label).node.set_value(value)
    tab.send()


@pytest.mark.parametrize("chosen_before", [{}, {"within": ["region"]}, {"local_law_144": True}])
def test_with_group_probabilities_like_for_like_and_the_law_say_why_they_are_off(chosen_before):
    visit = worlds.group_probabilities().visit
    visit.view = visit.view.auditing(**chosen_before)
    app = shown(visit, "audit")
    assert 'class="fs-card"' in text(app)
    assert 'class="fs-refusal"' not in text(app)
    assert text(app).count("recorded group, and not group probabilities") == 2
    like_for_like, law = widget(app, "multiselect", LIKE_FOR_LIKE), widget(app, "toggle", LAW)
    assert (like_for_like.disabled, like_for_like.value) == (True, [])
    assert (law.disabled, law.value) == (True, False)


def test_an_error_that_takes_its_control_away_can_be_undone_and_no_older_one():
    visit = worlds.current_scores().visit
    tab = Tab(visit, "audit")
    card = tab.card
    put(tab, "Column of false positive costs", "income")  # which has negative numbers
    assert tab.refusals
    assert not tab.labelled("Column of false positive costs")
    refused = visit.copy()
    tab.send()
    put(tab, UNDO, True)
    assert (tab.refusals, tab.card, tab.labelled(UNDO)) == (set(), card, None)

    tab = Tab(refused, "audit")
    put(tab, "Impact ratio, at least", 0.9)
    assert tab.refusals
    assert not tab.labelled(UNDO)


def test_setting_a_control_back_restores_what_it_reset_unless_more_was_done_since():
    visit = worlds.current_scores().visit
    reversed_income = AuditedColumn("income", is_score=True, low_is_positive=True)
    visit.assign(audited=reversed_income)
    visit.decide_column_at(OperatingPoint(0.0))
    tab = Tab(visit, "audit")
    card = tab.card
    for column in ("debt", "region", "income"):
        put(tab, "Audit", column)
    assert (visit.settings.roles.audited, tab.card) == (reversed_income, card)

    put(tab, "Audit", "score")
    put(tab, "Impact ratio, at least", 0.9)
    put(tab, "Audit", "income")
    assert visit.view.standard == Standard(min_impact_ratio=0.9)


def test_setting_a_reading_back_restores_the_roles_that_it_cost():
    visit = worlds.log().visit
    before = visit.fingerprint
    upload = visit.source
    visit.open_upload(replace(upload, options=replace(upload.options, header_row=2)))
    assert visit.settings.roles.label is None
    visit.open_upload(replace(upload))
    assert (visit.fingerprint, visit.is_asking, visit.replaced) == (before, False, None)


def test_a_reading_that_changes_no_cell_keeps_the_guided_starts_answers():
    visit = worlds.guided_start().visit
    visit.ask()
    visit.answers = answers = replace(visit.answers, compared=("region",))
    upload = visit.source
    visit.open_upload(replace(upload, options=replace(upload.options, encoding="windows-1252")))
    assert (visit.answers, visit.source.options.encoding) == (answers, "windows-1252")


def test_a_study_that_was_saved_while_two_roles_conflict_reopens_and_says_so():
    visit = worlds.weights().visit
    visit.assign(count="weight")
    reopened = Visit()
    saving.reopen(reopened, saving.saved(visit, with_data=True))
    assert reopened.settings == visit.settings
    assert "two roles" in text(shown(reopened, "audit"))


def test_a_page_refuses_two_costs_of_nothing_as_a_call_does():
    visit = worlds.current_decisions().visit
    app = shown(visit, "audit")
    for error in ("positive", "negative"):
        widget(app, "number_input", f"Cost of a false {error}").set_value(0.0).run()
    assert "At least one kind of error must cost something" in text(app)
    assert visit.view.column_point("approved").costs == Costs(0.0, 1.0)


def test_shift_takes_costs_that_bear_on_no_row():
    visit = worlds.new_population().visit
    visit.operate_at(OperatingPoint(0.5, costs=Costs(0.0, 0.0)))  # as an earlier study may hold
    assert 'class="fs-card"' in text(shown(visit, "shift"))


@pytest.mark.parametrize("has_same_columns", [True, False])
def test_an_upload_says_that_the_settings_are_kept_or_that_they_are_replaced(has_same_columns):
    world = worlds.current_decisions()
    second = world.second if has_same_columns else worlds.pay()
    world.visit.open_upload(Upload("second.csv", second.to_csv(index=False).encode()))
    tab = Tab(world.visit, "data")
    assert ("keeps the roles" in tab.html) == has_same_columns
    assert ("replaced" in tab.html) != has_same_columns
    put(tab, "Undo the upload", True)
    assert world.visit.title == "first.csv"


@pytest.mark.slow
def test_choosing_a_method_leaves_shifts_card_as_a_call_gives_it(tmp_path):
    visit = worlds.new_population().visit
    visit.adapt(method=Method.AUGMENTED, new_weight=2.0)
    assert Oracle(tmp_path).check_card(Tab(visit, "shift"))
