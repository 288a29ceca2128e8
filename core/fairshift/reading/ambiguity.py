"""Readings that a file leaves open. They are refused once a verdict would rest on them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from fairshift.notices import Ambiguous, InputError, listed, quoted
from fairshift.reading.spelling import matching_name


@dataclass(frozen=True)
class Ambiguity:
    """The `refusal` is due if a deciding column is among its `columns`.

    If it `is_rival_sheet`, they are another sheet's, and must include every deciding column.
    """

    refusal: InputError
    columns: tuple[str, ...]
    is_rival_sheet: bool = False

    def concerns(self, deciding: Collection[str]) -> bool:
        found = [matching_name(column, self.columns) for column in deciding]
        return bool(found) and (all if self.is_rival_sheet else any)(found)


def refuse_ambiguous(ambiguities: Iterable[Ambiguity], deciding: Collection[str]) -> None:
    for each in ambiguities:
        if each.concerns(deciding):
            # A copy, since a raised error holds on to the frames that it passed through.
            raise type(each.refusal)(*each.refusal.args)


def rival_sheets(headers: Mapping[str, Sequence[str]], file: str) -> Iterator[Ambiguity]:
    """The first of the `headers` is that of the sheet that was read."""
    names = list(headers)
    for rival in names[1:]:
        message = (
            f"In {quoted(file)}, the sheets {listed([names[0], rival])} both have these columns. "
            "Say which sheet to read."
        )
        refusal = Ambiguous(message, "sheet", {name: name for name in names}, file)
        yield Ambiguity(refusal, tuple(headers[rival]), is_rival_sheet=True)


def rival_columns(frame: pd.DataFrame, file: str) -> Iterator[Ambiguity]:
    """Of a frame whose repeated headings were numbered: the twins that differ."""
    for twin in frame:
        first, _, number = twin.rpartition(" (")
        is_twin = first in frame and number.removesuffix(")").isdigit()
        if is_twin and not frame[first].equals(frame[twin]):
            message = (
                f"In {quoted(file)}, two different columns are headed {quoted(first)}. Rename one "
                f"in the file, or choose the later one as {quoted(twin)}."
            )
            yield Ambiguity(InputError(message), (first,))
