"""With a scikit-learn whose trees cannot be read, only saving them is refused."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from fairshift import Study
from fairshift.enums import ModelKind
from fairshift.models import boosting
from fairshift.study_file import read_study
from fairshift_dashboard import saving
from tests.people import applicants
from tests.visits import pin, shown, text, uploaded


def renamed(model):
    raise AttributeError("_predictors")


def misread(model):
    return 0.0, ()


def strictest():
    study = Study(applicants(), label="hired", positive="yes", protected=["sex"])
    return study.tradeoff(model="trees").at(point=1)


@pytest.mark.slow
@pytest.mark.parametrize("reading", [renamed, misread])
def test_unread_trees_score_predict_and_report_as_read_ones_do(reading, monkeypatch, tmp_path):
    read, later = strictest(), applicants(200, 2)
    read.save(tmp_path / "read.json")
    monkeypatch.setattr(boosting, "_as_arrays", reading)
    unread = strictest()
    for each in (unread, pickle.loads(pickle.dumps(unread))):
        np.testing.assert_allclose(each.scores(later), read.scores(later), atol=1e-9)
        assert each.predict(later).tolist() == read.predict(later).tolist()
    assert unread.reasons(later, 2).equals(read.reasons(later, 2))
    unread.report(tmp_path / "report.html")
    with pytest.raises(ValueError, match=r"trees of scikit-learn .* cannot save them"):
        unread.save(tmp_path / "unread.json")
    assert {path.name for path in tmp_path.iterdir()} == {"read.json", "report.html"}


@pytest.mark.slow
def test_a_study_is_saved_with_all_but_the_unread_trees_and_says_so(monkeypatch):
    monkeypatch.setattr(boosting, "_as_arrays", renamed)
    visit = uploaded(applicants())
    pin(visit, "line", 0)
    assert "cannot save them" not in text(shown(visit, "review"))
    visit.settings = replace(visit.settings, model=ModelKind.TREES)
    pin(visit, "forest", 0)
    assert "the figures of “forest”, without the model" in text(shown(visit, "review"))
    study = read_study(saving.saved(visit, with_data=True))
    assert [each.record for each in study.review.pins] == [p.record for p in visit.review.pins]
    assert [each.model is not None for each in study.review.pins] == [True, False]
    assert study.settings == visit.settings
