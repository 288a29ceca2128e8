"""A number that is typed into a box is read one way only, or refused."""

import pytest

from fairshift.notices import InputError
from fairshift.reading.spelling import typed_number


@pytest.mark.parametrize(
    ("typed", "whole", "decimal"),
    [("1,000", "1000", "1"), (" 12,500 ", "12500", "12.5"), ("-999,125", "-999125", "-999.125")],
)
def test_a_number_with_two_readings_is_refused_with_both(
    typed: str, whole: str, decimal: str
) -> None:
    with pytest.raises(InputError) as refusal:
        typed_number(typed, "The threshold")
    assert f"could mean “{whole}” or “{decimal}”" in str(refusal.value)


@pytest.mark.parametrize(
    ("typed", "number"),
    [("0,030", 0.03), ("1,25", 1.25), ("1,2500", 1.25), ("1000,125", 1000.125), ("1.125", 1.125)],
)
def test_a_number_with_one_reading_is_read(typed: str, number: float) -> None:
    assert typed_number(typed, "The threshold") == number
