"""A file's cells as they were written, for rows that go back out with columns added."""

import pandas as pd

from fairshift.enums import DecimalMark
from fairshift.options import ReadOptions
from fairshift.reading.columns import as_texts
from fairshift.reading.layout import Cells
from fairshift.reading.numbers import evident_mark


def as_written(cells: Cells, options: ReadOptions) -> pd.DataFrame:
    """Return the cells as a frame that can be written back in the file's own conventions.

    For a text file, the frame's `attrs` have its `separator` and its `decimal` mark.
    """
    frame = cells.frame.copy(deep=False)
    if cells.separator is None:
        return frame
    texts = [as_texts(values) for _, values in frame.items()]
    mark = options.decimal or evident_mark(texts, cells.stored_numbers)
    # With no fraction to go by, semicolons are the sign of a decimal comma.
    has_comma = mark is DecimalMark.COMMA or (mark is None and cells.separator == ";")
    frame.attrs = {"separator": cells.separator, "decimal": "," if has_comma else "."}
    return frame
