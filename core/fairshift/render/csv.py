"""Tables as CSV, in which a user's text never runs as a formula."""

import re
from collections.abc import Sequence
from functools import partial

import pandas as pd

from fairshift.reading.spelling import PLAIN_NUMBER

_FORMULA = re.compile(rf"(?!(?:{PLAIN_NUMBER}|-+|-[0-9.,]+%?|\+[0-9 ]+)$)\s*[=+\-@]|[\t\r]")


def formula_columns(sheet: pd.DataFrame) -> list[str]:
    """The columns with text that a spreadsheet would run."""
    texts = sheet.select_dtypes(exclude=["number", "bool", "datetime"])
    return [
        name
        for name, cells in texts.items()
        if any(_FORMULA.match(cell) for cell in cells.dropna().astype(str).unique().tolist())
    ]


def as_csv(sheet: pd.DataFrame, guarded: Sequence[str] | None = None) -> bytes:
    """A leading apostrophe keeps a spreadsheet from running a user's text as a formula.

    `guarded` has the `formula_columns`, if they are known already. The sheet's `attrs` may have a
    `separator` and a `decimal` mark.
    """

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    safe = sheet.copy()
    for name in formula_columns(sheet) if guarded is None else guarded:
        safe[name] = sheet[name].astype(object).map(as_text)
    safe = safe.rename(columns=as_text)
    separator, decimal = sheet.attrs.get("separator", ","), sheet.attrs.get("decimal", ".")
    write = partial(safe.to_csv, index=False, sep=separator, decimal=decimal)
    text = write(lineterminator="\n")
    # Python 3.11 quotes a carriage return only if lines end in one.
    return (write(lineterminator="\r\n") if "\r" in text else text).encode()
