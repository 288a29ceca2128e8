"""Workbooks as people keep them, packed files, and files that hold more than they seem to."""

import gzip
import io
import zipfile
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairshift import limits
from fairshift.notices import InputError
from fairshift.reading.table import read_table
from tests.people import applicants, codes

PEOPLE = applicants(40).rename(columns={"test score": "test"})
CSV = PEOPLE.to_csv(index=False).encode()


def zipped(**files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def book_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    return book


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv.gz", gzip.compress(CSV)),
        ("a.ZIP", zipped(**{"folder/a.csv": CSV, "__MACOSX/._a.csv": b"x"})),
        ("a.zip", zipped(**{"a.parquet": PEOPLE.to_parquet()})),
        ("a.dta", written(partial(PEOPLE.astype({"sex": "category"}).to_stata, write_index=False))),
        ("quoted.csv", PEOPLE.to_csv(index=False, quoting=1).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_packed_or_stata_file_reads_as_the_csv(name, data):
    ours, plain = (
        each.frame.reset_index(drop=True)
        for each in (read_table(data, name), read_table(CSV, "a.csv"))
    )
    pd.testing.assert_frame_equal(ours, plain)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.zip", zipped(**{"a.csv": CSV, "b.csv": CSV}), "holds “a.csv” and “b.csv”"),
        ("a.gz", CSV, "cannot be unpacked"),
        ("a.csv.gz", gzip.compress(CSV)[:-20], "cannot be unpacked"),
        ("a.csv.gz", gzip.compress(CSV * 200), "unpacks to more"),
        ("a.zip", zipped(**{"a.csv": CSV * 200}), "unpacks to more"),
        ("a.dta", CSV, "not a Stata table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_packed_file_is_refused(name, data, cause, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(InputError, match=cause):
        read_table(data, name)


def test_a_workbooks_numbers_stay_numbers_beside_a_decimal_comma():
    rows = [("x", "typed", "mixed"), (1.125, "0,5", 1.125), (2.125, "1,5", "2,5")]
    frame = read_table(written(book_of(data=rows).save), "a.xlsx").frame
    assert frame.to_numpy().tolist() == [[1.125, 0.5, 1.125], [2.125, 1.5, 2.5]]


def test_hidden_sheets_and_notes_are_passed_over():
    table = [PEOPLE.columns, *PEOPLE.to_numpy().tolist()]
    book = book_of(lookup=table[:30], notes=[("Author", "HR"), ("Updated", "May")], data=table)
    book["lookup"].sheet_state = "hidden"
    book.active = 1
    found = read_table(written(book.save), "a.xlsx")
    assert (len(found), "Read the sheet “data”" in found.notices[0].message) == (40, True)


def test_merged_cells_and_errors_are_said():
    book = book_of(data=[("team", "pay"), ("sales", 1), (None, "#DIV/0!"), ("plant", 3)])
    book["data"].merge_cells("A2:A3")
    found = read_table(written(book.save), "a.xlsx")
    assert found.frame["team"].tolist() == ["sales", "sales", "plant"]
    assert codes(found.notices) >= {"merged_cells", "unreadable_cells"}
    assert found.unread["pay"].tolist() == [False, True, False]


def test_a_short_year_and_a_time_zone_keep_the_date_that_was_meant():
    cells = [
        "14/02/55",
        "14/02/05",
        "3 Mar 68",
        "2024-02-01T00:30+09:00",
        "2024-01-31 23:30:00-0500",
    ]
    table = read_table(pd.DataFrame({"day": cells, "n": 1}).to_csv(index=False).encode(), "a.csv")
    assert table.frame["day"].dt.strftime("%Y-%m-%d").tolist() == [
        "1955-02-14",
        "2005-02-14",
        "1968-03-03",
        "2024-02-01",
        "2024-01-31",
    ]
    assert "dates_read" in codes(table.notices)
    zoned = pd.DataFrame({"day": pd.to_datetime(cells[3:4]), "n": 1}).to_parquet()
    assert read_table(zoned, "a.parquet").frame["day"].dt.month.tolist() == [2]


def test_only_raw_bytes_are_refused_as_raw_bytes():
    def parquet(**columns):
        return written(partial(pq.write_table, pa.table({"n": [1, 2], **columns})))

    assert (
        len(read_table(parquet(about=[{"binary_flag": 1}, {"binary_flag": 0}]), "a.parquet")) == 2
    )
    with pytest.raises(InputError, match="“about” holds raw bytes"):
        read_table(parquet(about=[{"photo": b"x"}, {"photo": b"y"}]), "a.parquet")


def test_one_long_text_in_every_row_is_refused_before_it_is_written_out():
    """Each would be 1.2 GB."""
    rows, long = 40_000, "x" * 30_000
    coded = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [long])
    parquet = written(
        partial(pq.write_table, pa.table({"a": coded, "b": np.arange(rows)}), store_schema=False)
    )
    source = zipfile.ZipFile(io.BytesIO(written(book_of(data=[("a", "b"), ("c", 1)]).save)))
    parts = {name: source.read(name) for name in source.namelist()}
    cells = "".join(
        f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c><c r="B{n}"><v>1</v></c></row>'
        for n in range(1, rows)
    )
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>{long}</t></si></sst>"
    for name, data in (("a.parquet", parquet), ("a.xlsx", zipped(**parts))):
        with pytest.raises(InputError, match="far more than its size suggests"):
            read_table(data, name)
