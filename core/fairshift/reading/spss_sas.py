"""Read SPSS and SAS files with pyreadstat. A value that has a label is read as that label."""

import io
from typing import Any

import pandas as pd

from fairshift import limits
from fairshift.notices import InputError
from fairshift.reading.layout import Cells
from fairshift.reading.spelling import number_text

SAS_CATALOGUE = ".sas7bcat"  # SAS keeps its labels in a file of their own
_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
SPSS_SAS_SUFFIXES = tuple(_READERS)
_FIRST_ROWS = 20_000  # these give a measure of the rest, which may be compressed


def read_spss_or_sas(data: bytes, suffix: str, catalogue: bytes | None = None) -> Cells:
    """Return the table in a file with this `suffix`, with its rows numbered from 1.

    `catalogue` is the file of a SAS table's value labels.
    """
    import pyreadstat  # it is slow to import

    read = getattr(pyreadstat, _READERS[suffix])
    try:
        frame, metadata = read(io.BytesIO(data), row_limit=_FIRST_ROWS)
        if len(frame) == _FIRST_ROWS:
            _, metadata = read(io.BytesIO(data), metadataonly=True)
            rows = metadata.number_rows or 0  # some files do not say
            limits.check_shape(rows, frame.shape[1])
            limits.check_text(_text_size(frame) * rows // len(frame))
            most_rows = min(limits.MAX_ROWS, limits.MAX_CELLS // frame.shape[1])
            frame, metadata = read(io.BytesIO(data), row_limit=most_rows + 1)
        limits.check_shape(*frame.shape)
        labels = metadata.variable_value_labels
        if catalogue:
            _, formats = pyreadstat.read_sas7bcat(io.BytesIO(catalogue))
            labels = {}
            for column, format_name in metadata.variable_to_label.items():
                if format_name in formats.value_labels:
                    labels[column] = formats.value_labels[format_name]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError):
        raise InputError(
            "The file is not an SPSS or SAS table that can be read: it is damaged, has a password, "
            "or was renamed. Save it again, or export it as CSV."
        ) from None
    columns = {name: _labelled(values, labels.get(name, {})) for name, values in frame.items()}
    return Cells(pd.DataFrame(columns).set_axis(pd.RangeIndex(1, len(frame) + 1)))


def _labelled(values: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """Return the column as text, with labels for values, or unchanged if no value has a label.

    The type of such text is then inferred as it would be in a CSV file.
    """
    if not values.isin(list(labels)).any():
        return values
    plain = values.map(lambda v: number_text(v) if isinstance(v, float) else v, na_action="ignore")
    return values.map(labels).astype(object).fillna(plain).astype("str")


def _text_size(frame: pd.DataFrame) -> int:
    """Return the number of characters in the frame's columns of text."""
    texts = frame.select_dtypes(exclude=["number", "datetime"]).astype("str")
    return int(sum(cells.str.len().sum() for _, cells in texts.items()))
