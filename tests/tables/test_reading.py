import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fairshift.enums import DateOrder, DecimalMark
from fairshift.notices import InputError, without_cells
from fairshift.options import ReadOptions
from fairshift.people.encoding import Encoder
from fairshift.reading.columns import Kind
from fairshift.reading.table import as_numbers, read_table
from fairshift.text import Column
from tests.people import applicants, codes

PEOPLE = applicants(60)
CLEAN = PEOPLE.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)


def read(text, name="people.csv", **options):
    data = text.encode() if isinstance(text, str) else text
    return read_table(data, name, ReadOptions(**options))


def workbook(**sheets):
    with pd.ExcelWriter(buffer := io.BytesIO()) as writer:
        for name, (frame, row) in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=row, startcol=row)
    return buffer.getvalue()


def column(*cells, separator="\t", **options):
    table = read("\n".join(f"{cell}{separator}a" for cell in ("x", *cells)), **options)
    return table.frame["x"].tolist(), table


def assert_clean(table):
    pd.testing.assert_frame_equal(
        table.frame.reset_index(drop=True), read(CLEAN).frame.reset_index(drop=True)
    )


def written(form):
    return PEOPLE.assign(**{"test score": PEOPLE["test score"].map(form)}).to_csv(index=False)


FORMS = {
    "semicolons and decimal commas": PEOPLE.to_csv(index=False, sep=";", decimal=","),
    "tabs": PEOPLE.to_csv(index=False, sep="\t"),
    "bars": PEOPLE.to_csv(index=False, sep="|"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Applicants, 2024\n\n" + CLEAN,
    "title padded by a spreadsheet": "Applicants,,,,,\n,,,,,\n" + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "units": f"{HEADER}\nyears,,years,points,,\n{BODY}",
    "empty rows": f"{HEADER}\n\n  \n{BODY},,,,,\n\n",
    "total and footnote": CLEAN + "Total,,512,90000,,\n\nSource: the payroll\n",
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "letter case and full stop": CLEAN.replace("yes", "Yes", 2).replace("sales", "SALES.", 1),
    "thousands and currency": written("${:,.2f}".format),
    "spaced thousands": written(lambda x: f"{x:,.2f} €".replace(",", "\u202f")),
    "per cent": written("{}%".format),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(form):
    assert_clean(read(FORMS[form]))


def test_workbooks_and_parquet_read_as_the_csv():
    book = workbook(Cover=(pd.DataFrame({"Staff report": []}), 0), People=(PEOPLE, 2))
    assert_clean(read(book, "people.XLSX"))
    assert_clean(read(book, "people.xlsx", sheet="people", header_row=3))
    assert_clean(read(PEOPLE.set_axis(np.arange(60) ** 2).to_parquet(), "people.parquet"))


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_another_encoding_is_asked_for_and_never_guessed(encoding):
    data = CLEAN.replace("sales", "café").encode(encoding)
    with pytest.raises(InputError, match="encoding="):
        read(data)
    assert "café" in read(data, encoding=encoding).frame["team"].cat.categories


def test_what_was_skipped_merged_or_retyped_is_said():
    assert read(CLEAN).notices == ()
    for form, code in {
        "title": "header_found",
        "units": "rows_skipped",
        "empty rows": "rows_skipped",
        "letter case and full stop": "values_merged",
        "per cent": "numbers_read",
    }.items():
        assert codes(read(FORMS[form]).notices) == {code}


@pytest.mark.parametrize(
    ("code", "cells", "private"),
    [
        ("numbers_read", ["$7,431", "$8"], ["7,431", "7431"]),
        ("numbers_read", ["74.3%", "0.5", "0.6"], ["74.3", "0.743"]),
        ("dates_read", ["14/02/57", "15/02/58"], ["14/02/57", "1957"]),
        ("date_order", ["01/02/1957"], ["February", "1957"]),
        ("unreadable_cells", [*range(9), "Zoe"], ["Zoe"]),
        ("mixed_column", [1, 2, 3, "Zoe", "Zoe"], ["Zoe"]),
        ("values_merged", ["Zoe", "ZOE", "Zoe"], ["Zoe", "ZOE"]),
        ("missing_marks", ["a", "b", "N/A"], ["N/A"]),
    ],
)
def test_a_notice_names_its_column_and_its_cells_can_be_withheld(code, cells, private):
    (notice,) = (each for each in column(*cells)[1].notices if each.code == code)
    (public,) = without_cells([notice], public=())
    assert public.message.mentions([Column("x")])
    assert all(word in notice.message and word not in public.message for word in private)


@pytest.mark.parametrize("text", ["List for Zoe\n" + CLEAN, CLEAN + "Checked by Zoe\n"])
def test_the_text_of_a_skipped_row_can_be_withheld(text):
    notices = read(text).notices
    assert "Zoe" in notices[0].message
    assert "Zoe" not in without_cells(notices, public=())[0].message


def test_duplicate_and_blank_headers_are_all_kept():
    table = read(",a,a,a (2)\n0,1,2,3\n1,4,5,6\n")
    assert table.columns == ["column 1", "a", "a (2)", "a (2) (2)"]
    assert table.frame.iloc[0].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("stray", ["#N/A", "?", "NA", "approx 12", "inf"])
def test_one_odd_cell_leaves_a_column_numeric_and_is_named(stray):
    values, table = column(*range(5), stray, *range(5))
    assert table.kinds["x"] is Kind.NUMBER
    assert np.isnan(values[5])
    assert stray in table.notices[0].message


def test_na_and_none_can_be_categories():
    assert column("NA", "None", "EU", "?")[0][:3] == ["NA", "None", "EU"]


def test_scales_and_codes_stay_categories():
    assert column(*["0", "1", "2"] * 6, "3+", "3+")[1].kinds["x"] is Kind.CATEGORY
    assert column("02134", "10001")[0] == ["02134", "10001"]
    assert len(set(column("12345678901234567", "12345678901234568")[0])) == 2


def test_negative_numbers_in_every_spelling():
    assert column("(1.5)", "1.5-", "−1.5", "-$1.5", "-１.５", "-15e-1")[0] == [-1.5] * 6


def test_thousands_are_named_and_can_be_read_as_decimals():
    values, table = column("1,234", "5,678")
    assert (values, codes(table.notices)) == ([1234, 5678], {"numbers_read"})
    assert column("1,234", "5,678", decimal=DecimalMark.COMMA)[0] == [1.234, 5.678]
    assert read("x;y\n1.234;0,5\n2.500;1,25\n").frame["x"].tolist() == [1234, 2500]


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d %H:%M"],
)
def test_dates_in_every_spelling(form):
    days = pd.to_datetime(["2024-01-02", "2024-03-25"])
    values, table = column(*days.strftime(form))
    assert (values, codes(table.notices)) == (
        list(days),
        {"dates_read"} if "%y" in form else set(),
    )


def test_ambiguous_dates_are_named_and_can_be_settled():
    assert codes(column("01/02/2024", "03/04/2024")[1].notices) == {"date_order"}
    assert column("01/02/2024", dates=DateOrder.DAY_FIRST)[0] == [pd.Timestamp("2024-02-01")]


@pytest.mark.parametrize(
    ("data", "name", "options", "cause"),
    [
        ("", "a.csv", {}, "empty"),
        ("\n \n", "a.csv", {}, "empty"),
        (HEADER, "a.csv", {}, "no rows"),
        (workbook(People=(PEOPLE, 0)), "a.csv", {}, "not a text table"),
        ('{"a": 1, "b": 2}', "a.csv", {}, "not a text table"),
        ("Dear all\nthis is a letter\n", "a.txt", {}, "not a table"),
        (CLEAN, "a.xlsx", {}, "not a workbook"),
        (CLEAN, "a.parquet", {}, "not a Parquet"),
        (PEOPLE.assign(photo=b"\xff").to_parquet(), "a.parquet", {}, "“photo” holds raw bytes"),
        (CLEAN + "1,2,3,4,5,6,7\n", "a.csv", {}, "Row 62 has more cells"),
        (CLEAN + "1,2,3,4,5,6,7,8\n", "a.csv", {}, "Row 62 has more cells"),
        (CLEAN + '1,"2,3,4,5,6\n', "a.csv", {}, "never closed"),
        (CLEAN, "a.csv", {"header_row": 500}, "Row 500"),
        (CLEAN, "a.csv", {"separator": ";"}, "separator="),
        (CLEAN, "a.csv", {"encoding": "klingon"}, "no encoding"),
        (
            workbook(People=(PEOPLE, 0)),
            "a.xlsx",
            {"sheet": "Staff"},
            "no sheet “Staff”.*“People”",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(data, name, options, cause):
    with pytest.raises(InputError, match=cause):
        read(data, name, **options)


def test_dates_that_stand_for_never_are_still_days():
    days = as_numbers(column("1970-01-03", "9999-12-31", "")[1].frame["x"])
    np.testing.assert_array_equal(days, [2, 2_932_896, np.nan])


@pytest.mark.parametrize("cell", ["XFD60", "XFD1048576"])
def test_a_stray_cell_far_from_the_table_is_named_as_the_cause(cell):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["age", "hired"], [30, "yes"], [40, "no"]):
        book.active.append(row)
    book.active[cell] = "x"
    book.save(file)
    with pytest.raises(InputError, match="stray cell"):
        read_table(file.getvalue(), "people.xlsx", ReadOptions())


def test_a_chart_sheet_and_an_empty_sheet_are_passed_over():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.create_chartsheet("Chart", 0).add_chart(openpyxl.chart.BarChart())
    sheet = book.create_sheet("People")
    for row in (["age", "hired"], [30, "yes"], [40.5, "no"]):
        sheet.append(row)
    book.save(file)
    assert list(read_table(file.getvalue(), "a.xlsx", ReadOptions()).frame["age"]) == [30, 40.5]


def test_a_long_table_is_read_and_encoded_as_its_rows_are_in_a_short_one():
    short = applicants(200).assign(pay=[*["$1,200", "$950"] * 99, "#REF!", ""])
    tables = [
        read_table(pd.concat([short] * copies).to_csv(index=False).encode(), "people.csv")
        for copies in (1, 320)
    ]
    few, many = tables
    assert (many.kinds, many.readings) == (few.kinds, few.readings)
    assert many.unread["pay"].sum() == 320
    encoder = Encoder.fit(few.frame, few.kinds)
    encoded = [encoder.transform(table.frame).toarray() for table in tables]
    np.testing.assert_array_equal(encoded[1], np.tile(encoded[0], (320, 1)))
