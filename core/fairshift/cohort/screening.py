"""Screen the features of a model that decides about people, so that it cannot read their group.

A protected trait is left out. So is a strong proxy for a group (see `people/stand_ins.py`), unless
it is enough to merge some of its values, or to drop some of its words.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from fairshift.notices import Notice
from fairshift.people.encoding import SameAs
from fairshift.people.groups import Attribute
from fairshift.people.stand_ins import MainGroups
from fairshift.people.traits import trait_of
from fairshift.reading.columns import Kind
from fairshift.text import Cell, Column, Part, Text, joined, listed
from fairshift.threads import in_parallel


@dataclass(frozen=True, eq=False)
class Screening:
    """What was done to the features. Each mapping is by column.

    Attributes
    ----------
    left_out
        Why no model reads it, as a phrase such as "a protected trait".
    merged
        The values that are merged in it, or the words that are dropped.
    requested
        Why it would be left out, had the user not asked for it.
    """

    left_out: Mapping[str, Text] = field(default_factory=dict)
    merged: Mapping[str, SameAs] = field(default_factory=dict)
    requested: Mapping[str, Text] = field(default_factory=dict)

    def notices(self, also_left_out: Mapping[str, Text]) -> Iterator[Notice]:
        """Yield notices of all that was done. `also_left_out` has more columns, with reasons."""
        left_out = {**self.left_out, **also_left_out}
        if left_out:
            message = Text("Our models do not read {columns}.", columns=with_reasons(left_out))
            yield Notice("left_out", message, settings=("use",))
        for column in self.merged:
            yield Notice("stand_in_merged", self.merge_sentence(column), settings=("use",))
        if self.requested:
            message = Text(
                "As requested, our models read {columns}. Some sectors forbid a decision to rest "
                "on that. Check the rules of yours.",
                columns=with_reasons(self.requested),
            )
            yield Notice("reads_protected", message, warning=True)

    def merge_sentence(self, column: str) -> Text:
        """Return a sentence that says which of a column's values are merged, or not read at all."""
        same_as = self.merged[column]
        merged_away = [value for value, _ in same_as]
        target = same_as[0][1]  # which they all share
        if target is None and None not in merged_away:  # read as if they were not there
            return Text(
                "In {column}, our models do not read {values}, which would reveal a protected "
                "group.",
                column=Column(column),
                values=listed(_cell_or_blank, merged_away),
            )
        return Text(
            "In {column}, our models read {values} as one value, since they would reveal a "
            "protected group.",
            column=Column(column),
            values=listed(_cell_or_blank, [target, *merged_away]),
        )


def _cell_or_blank(value: str | None) -> Part:
    return Cell(value) if value else "a blank"


def with_reasons(columns: Mapping[str, str]) -> Text:
    """Return a list of the columns, grouped by their reasons: "a and b (reason); c (another)"."""
    columns_by_reason: dict[str, list[str]] = {}
    for column, reason in columns.items():
        columns_by_reason.setdefault(reason, []).append(column)
    entries = []
    for reason, names in columns_by_reason.items():
        every_name = listed(Column, names, most=len(names))
        entries.append(Text("{columns} ({reason})", columns=every_name, reason=reason))
    return joined(entries, "; ")


def screened(
    frame: pd.DataFrame,
    features: Mapping[str, Kind],
    attributes: Sequence[Attribute],
    use: Collection[str] = (),
    needed: Collection[str] = (),
) -> Screening:
    """Return which features to leave out, and which values to merge, to hide these attributes.

    The columns in `use` are read as they stand. Those that a user's pipeline has `needed` are
    never left out, but their values can still be merged.
    """
    main_groups = MainGroups(attributes)
    left_out: dict[str, Text] = {}
    merged: dict[str, SameAs] = {}
    requested: dict[str, Text] = {}
    others = [column for column, kind in features.items() if not trait_of(frame[column], kind)]
    jobs = [partial(main_groups.stand_in, frame[column], features[column]) for column in others]
    stand_ins = dict(zip(others, in_parallel(jobs), strict=True))
    for column in features:
        if column not in stand_ins:
            reason = Text("a protected trait")
        else:
            stand_in = stand_ins[column]
            if stand_in is None:
                continue
            if stand_in.same_as and column not in use:
                merged[column] = stand_in.same_as
                continue
            reason = Text("a strong proxy for {attribute}", attribute=Column(stand_in.attribute))

        if column in use or column in needed:
            requested[column] = reason
        else:
            left_out[column] = reason
    return Screening(left_out, merged, requested)
