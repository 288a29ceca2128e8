"""Shift says where a held selection rate has moved the old model's threshold."""

from tests.analyses.readers import tab, with_new
from tests.people import lopsided, old_and_new, study
from tests.visits import text, widget

OLD, NEW = old_and_new()


def test_the_card_says_that_a_held_rate_moved_the_threshold():
    held = study(OLD).shift(NEW, rate=0.3).card
    assert "threshold was reset on the new rows, to select 30.0%" in dict(held.facts)["Note"]
    assert "Note" not in dict(study(OLD).shift(NEW, threshold=0.5).card.facts)


def test_the_tabs_say_why_their_figures_may_differ():
    visit = with_new(lopsided(1200, 0.95), lopsided(600, 0.95, seed=1))
    app = tab(visit, "shift", "What helps?")
    assert "Trade-off may open at a threshold" not in text(app)
    widget(app, "selectbox", "Method, here and on the Trade-off page").set_value("reweighted").run()
    assert "Trade-off may open at a threshold" in text(app)
    assert "the old model keeps the threshold" in text(tab(visit, "shift", "Is it still fair?"))
