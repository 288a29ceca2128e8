"""Reading SPSS and SAS files. A value that has a label is read as that label."""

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
_ROWS_AT_ONCE = 20_000


def read_spss_or_sas(data: bytes, suffix: str, catalogue: bytes | None = None) -> Cells:
    import pyreadstat  # it is slow to import

    read = getattr(pyreadstat, _READERS[suffix])
    try:
        # The first rows give a measure of the rest, which may be packed.
        frame, about = read(io.BytesIO(data), row_limit=_ROWS_AT_ONCE)
        if len(frame) == _ROWS_AT_ONCE:
            about = read(io.BytesIO(data), metadataonly=True)[1]
            rows = about.number_rows or 0  # some files do not say
            limits.check_shape(rows, frame.shape[1])
            limits.check_text(_text_size(frame) * rows // len(frame))
            most = min(limits.MAX_ROWS, limits.MAX_CELLS // frame.shape[1])
            frame, about = read(io.BytesIO(data), row_limit=most + 1)
        limits.check_shape(*frame.shape)
        labels = about.variable_value_labels
        if catalogue:
            formats = pyreadstat.read_sas7bcat(io.BytesIO(catalogue))[1].value_labels
            labels = {c: formats[f] for c, f in about.variable_to_label.items() if f in formats}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError):
        raise InputError(
            "The file is not an SPSS or SAS table that can be read: it is damaged, has a password, "
            "or was renamed. Save it again, or export it as CSV."
        ) from None
    columns = {name: _labelled(values, labels.get(name, {})) for name, values in frame.items()}
    return Cells(pd.DataFrame(columns).set_axis(pd.RangeIndex(1, len(frame) + 1)))


def _labelled(values: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """As text, if any value has a label. The rest are then typed as they would be in a CSV file."""
    if not values.isin(list(labels)).any():
        return values
    plain = values.map(lambda v: number_text(v) if isinstance(v, float) else v, na_action="ignore")
    return values.map(labels).astype(object).fillna(plain).astype("str")


def _text_size(frame: pd.DataFrame) -> int:
    texts = frame.select_dtypes(exclude=["number", "datetime"]).astype("str")
    return int(sum(cells.str.len().sum() for _, cells in texts.items()))
