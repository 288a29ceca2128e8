"""Parts of a file that can be read in two ways.

Reading never stops for one. It is recorded, and raised as an error only once a verdict would rest
on it: that is, once it touches a *deciding* column, such as the label or a protected attribute.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from fairshift.notices import Ambiguous, InputError
from fairshift.reading.spelling import matching_name
from fairshift.text import Column, Name, Text


@dataclass(frozen=True)
class Ambiguity:
    """An error, the `refusal`, that is due if a deciding column is among the `columns`.

    If it `is_rival_sheet`, the `columns` are those of a sheet that was not read. The error is then
    due only if that sheet has every deciding column, and so could be the one that was meant.
    """

    refusal: InputError
    columns: tuple[str, ...]
    is_rival_sheet: bool = False

    def concerns(self, deciding: Collection[str]) -> bool:
        """Return whether the error is due, given the columns that a verdict rests on."""
        matches = [matching_name(column, self.columns) for column in deciding]
        if self.is_rival_sheet:
            return bool(matches) and all(matches)
        return any(matches)


def refuse_ambiguous(ambiguities: Iterable[Ambiguity], deciding: Collection[str]) -> None:
    """Raise the error of the first ambiguity that concerns the `deciding` columns."""
    for ambiguity in ambiguities:
        if ambiguity.concerns(deciding):
            # A copy, since a raised error holds on to the frames that it passed through.
            raise type(ambiguity.refusal)(*ambiguity.refusal.args)


def rival_sheets(headers: Mapping[str, Sequence[str]], file: str) -> Iterator[Ambiguity]:
    """Yield an ambiguity for each sheet of a workbook that holds a table and was not read.

    `headers` has each sheet's column names, starting with the sheet that was read.
    """
    sheets = list(headers)
    for rival in sheets[1:]:
        message = Text(
            "In {file}, the sheets {read} and {rival} both have these columns. Say which sheet to "
            "read.",
            file=Name(file),
            read=Name(sheets[0]),
            rival=Name(rival),
        )
        refusal = Ambiguous(message, "sheet", {sheet: sheet for sheet in sheets}, file)
        yield Ambiguity(refusal, tuple(headers[rival]), is_rival_sheet=True)


def rival_columns(frame: pd.DataFrame, file: str) -> Iterator[Ambiguity]:
    """Yield an ambiguity for each repeated heading whose columns hold different values.

    The frame's repeated headings have already been numbered: `age`, `age (2)` and so on.
    """
    for column in frame:
        heading, _, number = column.rpartition(" (")
        is_repeat = heading in frame and number.removesuffix(")").isdigit()
        if is_repeat and not frame[heading].equals(frame[column]):
            message = Text(
                "In {file}, two different columns are headed {heading}. Rename one in the file, "
                "or choose the later one as {later}.",
                file=Name(file),
                heading=Column(heading),
                later=Column(column),
            )
            yield Ambiguity(InputError(message), (heading,))
