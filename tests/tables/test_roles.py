import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fairshift.notices import InputError
from fairshift.people.encoding import MAX_CATEGORIES, Encoder
from fairshift.people.guessing import with_label
from fairshift.people.labels import read_labels
from fairshift.people.protected import read_attributes
from fairshift.people.roles import Bands, Roles
from fairshift.reading.combining import stack
from fairshift.reading.table import table_from_frame
from fairshift_datasets.examples import EXAMPLES, load
from tests.people import applicants


def table(**columns):
    return table_from_frame(pd.DataFrame(columns))


def test_several_values_can_be_positive_and_gaps_stay_unknown():
    values = table(y=[0, 1, 2, None, 4]).frame["y"]
    outcome, labels, _ = read_labels(values, ["1.0", "2"], "0")
    assert labels.tolist() == [0, 1, 1, 2, 0]
    assert (outcome.negative, outcome.favourable_is_positive) == (("0", "4"), False)


def test_na_beside_yes_and_no_is_a_missing_label():
    assert read_labels(table(y=["Yes", "No", "NA"]).frame["y"], ["true"], None)[1].tolist() == [
        1,
        0,
        2,
    ]


def test_bands_put_an_edge_in_the_band_above():
    roles = Roles(protected=("age",), bands=(Bands.parse("age", "60, 25"),))
    (age,), _ = read_attributes(table(age=[24, 25, 59, 60, None]), roles)
    assert age.groups == ("under 25", "25 to 59", "60 and over", None)
    assert age.codes.tolist() == [0, 1, 1, 2, 3]


def test_an_intersection_lacking_one_part_is_missing():
    roles = Roles(protected=("a", "b"), intersect=True)
    (*_, both), _ = read_attributes(table(a=[*"xxy", None], b=[*"pqp", "q"]), roles)
    assert [both.groups[code] for code in both.codes] == ["x × p", "x × q", "y × p", None]


def test_encoding_equals_scikit_learns():
    people = table_from_frame(applicants())
    ours = Encoder.fit(people.frame, {c: people.kinds[c] for c in ("years", "team")})
    numbers = StandardScaler().fit_transform(people.frame[["years"]])
    teams = OneHotEncoder(sparse_output=False).fit_transform(people.frame[["team"]])
    np.testing.assert_allclose(ours.transform(people.frame).toarray(), np.hstack([numbers, teams]))


def test_gaps_and_new_categories_at_scoring_time():
    seen = table(x=[1, 3, None], team=["a", "b", "b"])
    encoder = Encoder.fit(seen.frame, seen.kinds)
    later = table(team=["A", "new", None], x=[None, 3, 2])
    assert encoder.names == ["x", "x is missing", "team = a", "team = b"]
    assert encoder.transform(later.frame).toarray().tolist() == [
        [0, 1, 1, 0],
        [1, 0, 0, 0],
        [0] * 4,
    ]


def test_a_column_of_fifty_thousand_values_stays_narrow():
    wide = table(code=[f"c{n % 50_000}" for n in range(100_000)])
    assert Encoder.fit(wide.frame, wide.kinds).transform(wide.frame).shape[1] == MAX_CATEGORIES


def test_files_are_matched_despite_order_case_and_type():
    first = table(home_town=["Oslo", "Rome"], owns=["yes", "no"], rooms=[1, 2])
    second = table(**{"Rooms": ["1", "3+", "3+"], "OWNS": [1, 0, 1], "Home Town": ["ROME"] * 3})
    both = stack(first, second, first.columns).frame
    assert both["home_town"].tolist() == ["Oslo", *["Rome"] * 4]
    assert both["owns"].tolist() == ["yes", "no", "yes", "no", "yes"]
    assert both["rooms"].tolist() == ["1", "2", "1", "3+", "3+"]


def test_files_that_cannot_be_matched_name_the_columns():
    with pytest.raises(InputError, match=r"lacks the columns “pay”\. It has “wage”"):
        stack(table(pay=[1]), table(wage=[1]), ["pay"])
    with pytest.raises(InputError, match=r"“pay” is a number column.*“low”"):
        stack(table(pay=[1, 2]), table(pay=["low", "high"]), ["pay"])


@pytest.mark.parametrize("key", ["compas", "german"])
def test_guesses_find_the_examples_favourable_sides(key):
    preset = EXAMPLES[key].roles
    guess = with_label(load(key), Roles(), preset.label)
    assert (guess.label, guess.positive, guess.favourable) == (
        preset.label,
        preset.positive,
        preset.favourable,
    )


@pytest.mark.parametrize(
    ("rare", "common", "wanted"),
    [
        ("Default", "No default", "No default"),
        ("declined", "granted", "granted"),
        ("not repaid", "fully repaid", "fully repaid"),
        ("Charged Off", "Fully Paid", "Fully Paid"),
    ],
)
def test_the_favourable_side_is_guessed_from_the_words(rare, common, wanted):
    guess = with_label(table(x=range(4), status=[rare, *[common] * 3]), Roles(), "status")
    assert (guess.favourable or guess.positive[0]) == wanted
