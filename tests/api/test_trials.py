"""The trials of our claims reach into the core, and are run too seldom to notice a renaming."""

import importlib

import pytest

from benchmarks.claims.__main__ import PARTS

MODULES = {part: importlib.import_module(f"benchmarks.claims.{part}") for part in PARTS}


@pytest.mark.slow
@pytest.mark.parametrize("part", [part for part in PARTS if hasattr(MODULES[part], "claims")])
def test_each_synthetic_trial_still_runs(part):
    assert min(len(each.outcomes) for each in MODULES[part].claims(20)) > 0
