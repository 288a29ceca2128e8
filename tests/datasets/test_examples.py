import pytest

from fairshift.cohort.settings import Sources
from fairshift.questions.start.overview import analyse_overview
from fairshift_datasets.examples import EXAMPLES, load


@pytest.mark.parametrize(
    ("key", "rows", "positives"),
    [
        ("adult", 48_842, 11_687),
        ("compas", 7214, 3251),
        ("german", 1000, 700),
        ("boston", 1989, 1745),
    ],
)
def test_examples_have_their_published_sizes(key, rows, positives):
    frame, roles = load(key).frame, EXAMPLES[key].roles
    assert (len(frame), frame[roles.label].isin(roles.positive).sum()) == (rows, positives)


@pytest.mark.parametrize("key", EXAMPLES)
def test_examples_open_with_no_identifier_leak_or_other_warning(key):
    overview = analyse_overview(Sources(load(key)), EXAMPLES[key].roles)
    assert [notice for notice in overview.notices if notice.warning] == []


def test_every_german_code_has_a_meaning():
    assert load("german").frame.notna().all(axis=None)
