"""SPSS and SAS files are read with their value labels."""

import pandas as pd
import pyreadstat
import pytest

from fairshift import Study
from fairshift.notices import InputError
from fairshift.reading.table import read_table
from tests.people import applicants, study


@pytest.mark.parametrize("name", ["people.sav", "people.zsav"])
def test_an_spss_file_gives_what_its_labels_would(name, tmp_path):
    people = applicants().rename(columns={"test score": "test"})
    labels = {"sex": {1: "female", 2: "male"}, "hired": {0: "no", 1: "yes"}}
    codes = {c: people[c].map({v: k for k, v in own.items()}) for c, own in labels.items()}
    path, is_packed = tmp_path / name, name.endswith("zsav")
    coded = people.assign(**codes)
    pyreadstat.write_sav(coded, path, compress=is_packed, variable_value_labels=labels)
    ours, plain = (study(each).audit(score="years", threshold=10) for each in (path, people))
    assert ours.to_dict()["scorecard"] == plain.to_dict()["scorecard"]


def test_a_number_with_a_label_for_no_answer_stays_a_number(tmp_path):
    ages = pd.DataFrame({"age": [*range(20, 60), 99], "x": 1.5})
    path = tmp_path / "ages.sav"
    pyreadstat.write_sav(ages, path, variable_value_labels={"age": {99: "Refused"}})
    read = read_table(path.read_bytes(), path.name).frame["age"]
    assert (read.max(), read.isna().sum()) == (59, 1)


def test_a_sas_transport_file_is_read(tmp_path):
    people = applicants()[["sex", "years", "hired"]]
    pyreadstat.write_xport(people, path := tmp_path / "people.xpt")
    ours, plain = (
        Study(each, protected="sex").audit(prediction="hired") for each in (path, people)
    )
    assert ours.to_dict()["scorecard"] == plain.to_dict()["scorecard"]


@pytest.mark.parametrize("name", ["a.sav", "a.sas7bdat", "a.xpt"])
def test_a_damaged_file_is_refused_by_its_kind(name):
    with pytest.raises(InputError, match="not an SPSS or SAS table"):
        read_table(b"sex,hired\nf,1\n" * 50, name)
