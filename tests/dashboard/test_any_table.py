"""Whatever the table, a command ends in a result or in our own message."""

import csv
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from fairshift import limits
from fairshift.notices import InputError
from fairshift.reading.table import read_table
from tests.people import FLAGS, applicants

ODD = [
    "",
    " ",
    "?",
    "NA",
    "1e308",
    "-1e-320",
    "inf",
    "1,5",
    "(2)",
    "$3",
    "007",
    "=A1",
    '"',
    "é",
    "31/02/2024",
    "0001-01-01",
    "\n",
]
VOCABULARIES = [
    ["1", "2.5", "-3", "40", "5", "6e3"],
    ["a", "b", "B", "c"],
    ["2024-01-02", "2023-11-30", "03/04/2022"],
    ["7"],
    [""],
    [f"some words about thing {n} here" for n in range(40)],
]
COMMANDS = [
    ["tradeoff", "--close-gap", "--notion", "odds", "--rate", "labels"],
    ["tradeoff", "--min-impact-ratio", "0.8", "--protected", "x0", "--intersect"],
    ["tradeoff", "--model", "trees", "--point", "0", "--report", "report.html"],
    ["tradeoff", "--c", "0", "--latest", "x0", "--places", "3", "--save-model", "model.json"],
    ["audit", "--score", "x0", "--threshold", "2", "--within", "x1", "--report", "report.html"],
    ["audit", "--prediction", "guess", "--cost-fn", "3"],
    ["tradeoff", "--today", "x0", "--rate", "0.5", "--model", "adjusted", "--point", "0"],
    ["monitor", "--period", "x2", "--prediction", "guess", "--report", "report.html"],
    ["shift", "--new-where", "guess=yes"],
    ["shift", "--new-where", "guess=yes", "--person", "x1", "--discriminator", "boosted"],
]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = rng.choice([2, 5, 14, 40, 40, 90, 90])
    columns = {"hired": ["yes", "no"], "sex": ["f", "m"], "guess": ["yes", "no"]}
    columns |= {f"x{n}": draw(st.sampled_from(VOCABULARIES)) for n in range(3)}
    if rng.random() < 0.5:  # or few tables would have the numbers that some commands need
        columns |= {"x0": VOCABULARIES[0], "x1": VOCABULARIES[-1]}
    cells = np.array([rng.choice(words, rows) for words in columns.values()], dtype=object).T
    for odd in draw(st.lists(st.sampled_from(ODD), max_size=4)):
        cells[rng.integers(rows), rng.integers(len(columns))] = odd
    text = io.StringIO()
    csv.writer(text, delimiter=draw(st.sampled_from(",;\t"))).writerows([list(columns), *cells])
    return text.getvalue().encode()


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_command_gives_a_result_or_one_message(command, run, saved, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    results = []

    @settings(max_examples=15, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(table=tables(), as_json=st.booleans())
    def check(table, as_json):
        ran = run(command[0], saved(table), *FLAGS, *command[1:], *["--json"] * as_json)
        if ran.status == 2:
            assert (ran.out, ran.err.count("\n")) == ("", 1)
        else:
            assert ran.status in (0, 3)
            assert ran.json["rows"]["read"] > 0 if as_json else " nan" not in ran.out
            results.append(ran)

    check()
    assert len(results) >= 2


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from([*ODD, ",", ",", ";", "\t", "\r", "\0", "a", "1", "Total"]), max_size=30
    )
)
def test_any_text_is_read_or_refused(pieces):
    try:
        table = read_table("".join(pieces).encode(), "any.csv")
    except InputError as error:
        refusal = str(error)
    else:
        refusal = None
    assert refusal.endswith(".") if refusal else len(table) > 0


def test_input_past_a_limit_is_refused_before_it_is_read(monkeypatch):
    with pytest.raises(InputError, match="2,001 columns"):
        read_table(pd.DataFrame(np.ones((2, 2001))).to_csv(index=False).encode(), "wide.csv")
    with pytest.raises(InputError, match="5,000,001 rows"):
        read_table(b"a,b\n" + b"1,2\n" * 5_000_001, "long.csv")
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("sheet.xml", b" " * 20_000)
    for data, name in [(packed.getvalue(), "a.xlsx"), (applicants(2000).to_parquet(), "a.parquet")]:
        with pytest.raises(InputError, match="unpacks to"):
            read_table(data, name)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read_table(b"a,b\n1,2\n3,4\n", "a.csv")
