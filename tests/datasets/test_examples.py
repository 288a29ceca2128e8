import pytest

from fairshift_dashboard.visit import Visit
from fairshift_datasets.examples import EXAMPLES, load
from tests.visits import shown, text


@pytest.mark.parametrize(
    ("key", "rows", "positives"),
    [
        ("adult", 48_842, 11_687),
        ("compas", 7214, 3251),
        ("german", 1000, 700),
        ("college", 3010, 1521),
        ("boston", 1989, 1745),
    ],
)
def test_examples_have_their_published_sizes(key, rows, positives):
    frame, roles = load(key).frame, EXAMPLES[key].roles
    assert (len(frame), frame[roles.label].isin(roles.positive).sum()) == (rows, positives)


@pytest.mark.parametrize("key", EXAMPLES)
def test_examples_open_with_no_identifier_leak_or_other_warning(key):
    (visit := Visit()).open_example(EXAMPLES[key])
    page = text(shown(visit, "data"))
    assert "Say what the columns are for" not in page
    assert "fs-refusal" not in page
    assert "fs-caution" not in page


def test_every_german_code_has_a_meaning():
    assert load("german").frame.notna().all(axis=None)
