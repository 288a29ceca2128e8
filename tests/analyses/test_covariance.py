"""The covariance that each point achieves on held-out rows, against numpy by hand."""

import numpy as np
import pytest
from scipy.special import logit

from tests.people import applicants, study

TEST = applicants(900, seed=1)


@pytest.mark.parametrize(
    ("notion", "labels", "per_group"),
    [
        ("parity", [["yes", "no"]], False),
        ("opportunity", [["yes"]], True),
        ("odds", [["yes"], ["no"]], False),
    ],
)
def test_it_is_the_largest_covariance_of_a_group_with_the_margin(notion, labels, per_group):
    people = study(protected=["sex", "team"], test=TEST)
    result = people.tradeoff(model="logistic", notion=notion, per_group=per_group)
    for point in (0, 20, len(result.points) - 1):
        margin = logit(result.at(point=point).scores(TEST).to_numpy())
        by_hand = []
        for rows in (TEST["hired"].isin(each).to_numpy() for each in labels):
            for column in ("sex", "team"):
                for group in TEST[column].unique():
                    member = (TEST[column] == group).to_numpy(float)[rows]
                    covariance = np.cov(member, margin[rows], bias=True)[0, 1]
                    by_hand.append(abs(covariance) / (member.var() if per_group else 1))
        assert result.points["covariance"][point] == pytest.approx(max(by_hand))
    assert result.to_dict()["points"][20]["covariance"] == result.points["covariance"][20]


def test_a_point_with_no_c_has_none():
    points = study().tradeoff(model="logistic", close_gap=True).to_dict()["points"]
    assert points[0]["c"] is None
    assert all((each["covariance"] is None) == (each["c"] is None) for each in points)
