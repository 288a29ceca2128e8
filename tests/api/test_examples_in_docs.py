import doctest
import inspect
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import fairshift
from tests.people import applicants, study
from tests.signing import save_study, signed_review
from tests.visits import as_written

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", fairshift.__all__)
def test_each_exported_name_has_examples_that_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people = applicants()
    given = {each: getattr(fairshift, each) for each in fairshift.__all__}
    given |= {
        "people": people,
        "X": people[["years", "age"]],
        "y": people["hired"],
        "sex": people["sex"],
    }
    if name == "recheck":
        audit = study(applicants(seed=1)).audit(score="test score", threshold=1500)
        save_study(tmp_path / "review.fairshift", signed_review({"Test": audit}))
    exported = given[name]
    parts = [exported, *(getattr(exported, each, None) for each in ("tradeoff", "audit", "shift"))]
    text = "\n\n".join(inspect.getdoc(part) for part in parts if part)
    outcome = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, given, name, None, 0)
    )
    assert "Parameters\n---" in text
    assert outcome.attempted > 0 == outcome.failed


@pytest.mark.slow
def test_the_notebook_goes_from_a_data_frame_to_a_report(tmp_path):
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert "Target met" in as_written((tmp_path / "report.html").read_text("utf-8"))


@pytest.mark.slow
def test_the_readmes_five_lines_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    applicants(3000).rename(columns={"hired": "repaid"}).to_csv("loans.csv", index=False)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1], {})
    assert (tmp_path / "report.html").stat().st_size > 10_000
