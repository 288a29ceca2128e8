"""A short random walk over the dashboard. `benchmarks/walk.py` takes a long one."""

from dataclasses import replace

import pytest

from fairshift.metrics.operating import OperatingPoint
from fairshift_dashboard import saving
from tests.walk import worlds
from tests.walk.agreeing import Oracle, check_reopening
from tests.walk.tab import Fault, Tab
from tests.walk.walking import Walk


@pytest.mark.slow
def test_a_short_walk_from_every_world_finds_no_fault():
    walk = Walk()
    for seed, world in enumerate(worlds.WORLDS):
        walk.through(world, seed, steps=7)
    assert not walk.faults, "\n\n".join(walk.faults)
    assert min(walk.undone, walk.cards, len(walk.uses)) >= 20


def test_the_walk_notices_a_stale_card_and_a_study_that_loses_a_setting(tmp_path, monkeypatch):
    visit = worlds.current_scores().visit
    tab = Tab(visit, "audit")
    assert Oracle(tmp_path).check_card(tab)
    visit.decide_column_at(OperatingPoint(650.0))
    with pytest.raises(Fault, match="differs from Study's"):
        Oracle(tmp_path).check_card(tab)

    check_reopening(visit)
    earlier = saving.saved(visit, with_data=True)
    visit.settings = replace(visit.settings, seed=1)
    monkeypatch.setattr(saving, "saved", lambda visit, with_data: earlier)
    with pytest.raises(Fault, match="another settings"):
        check_reopening(visit)
