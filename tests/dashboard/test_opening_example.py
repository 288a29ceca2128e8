"""What a new visit shows, and what older links still open."""

import pytest

from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit
from fairshift_datasets.examples import ADULT, OPENING
from tests.analyses.readers import at_example, of_example, scenes
from tests.visits import shown


@pytest.mark.parametrize("seed", range(3))
def test_the_opening_example_goes_from_fails_to_meets(seed):
    result = of_example(OPENING, seed=seed).tradeoff()
    assert result.at(point=len(result.points) - 1).finding.verdict == "fails"
    assert {result.at(point=point).finding.verdict for point in range(5)} == {"meets"}
    assert result.finding.verdict == "meets"  # with nothing chosen, the loosest that does


@pytest.mark.slow
def test_a_new_visit_opens_with_no_constraint():
    (scene,) = scenes(shown(Visit()))
    assert scene["at"][0] == len(of_example(OPENING).tradeoff().points) - 1


def test_a_released_link_that_names_no_example_opens_adult():
    (visit := at_example(ADULT)).select(point=7)
    saving.follow_link(opened := Visit(), {"study": saving.link_parameters(visit)["study"]})
    assert (opened.source, opened.view.point) == (ADULT, 7)


@pytest.mark.parametrize("point", [None, 7])
@pytest.mark.parametrize("example", [OPENING, ADULT], ids=lambda example: example.key)
def test_a_link_opens_its_own_example(example, point):
    (visit := at_example(example)).select(point=point)
    saving.follow_link(opened := Visit(), saving.link_parameters(visit))
    assert (opened.source, opened.view.point) == (example, point)
