"""What a model that decides about people may read: no protected trait, and no stand-in for one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from fairshift.notices import Notice, listed, quoted
from fairshift.people.encoding import SameAs
from fairshift.people.groups import Attribute
from fairshift.people.stand_ins import MainGroups
from fairshift.people.traits import trait_of
from fairshift.reading.columns import Kind


@dataclass(frozen=True, eq=False)
class Screening:
    """By column: why it is `left_out`, what is `merged` in it, and why it would be left out were it
    not `requested`.
    """

    left_out: Mapping[str, str] = field(default_factory=dict)
    merged: Mapping[str, SameAs] = field(default_factory=dict)
    requested: Mapping[str, str] = field(default_factory=dict)

    def notices(self, also_left_out: Mapping[str, str]) -> Iterator[Notice]:
        if left_out := {**self.left_out, **also_left_out}:
            message = f"Our models do not read {with_reasons(left_out)}."
            yield Notice("left_out", message, settings=("use",))
        for column in self.merged:
            yield Notice("stand_in_merged", self.merge_sentence(column), settings=("use",))
        if self.requested:
            message = (
                f"As requested, our models read {with_reasons(self.requested)}. Some fields forbid "
                "a decision to rest on that. Check yours."
            )
            yield Notice("reads_protected", message, warning=True)

    def merge_sentence(self, column: str) -> str:
        same_as = self.merged[column]
        values = [value or "blank" for value, _ in same_as]
        name, home = quoted(column), same_as[0][1]
        if home is None and None not in dict(same_as):
            return f"In {name}, our models do not read {listed(values)}, which would tell a group."
        both = listed([home or "blank", *values])
        return f"In {name}, our models read {both} as one value, since they would tell a group."


def with_reasons(columns: Mapping[str, str]) -> str:
    by_reason: dict[str, list[str]] = {}
    for column, why in columns.items():
        by_reason.setdefault(why, []).append(column)
    return "; ".join(f"{listed(own, len(own))} ({why})" for why, own in by_reason.items())


def screened(
    frame: pd.DataFrame,
    features: Mapping[str, Kind],
    attributes: Sequence[Attribute],
    use: Collection[str] = (),
    needed: Collection[str] = (),
) -> Screening:
    """The columns in `use` are read as they stand. Those that are `needed` can still be merged."""
    groups = MainGroups(attributes)
    left_out, merged, requested = {}, {}, {}
    for column, kind in features.items():
        trait = trait_of(frame[column], kind)
        stand_in = None if trait else groups.stand_in(frame[column], kind)
        why = "a protected trait" if trait else ""
        if stand_in:
            why = f"a stand-in for {quoted(stand_in.attribute)}"
        if stand_in and stand_in.same_as and column not in use:
            merged[column] = stand_in.same_as
        elif why and (column in use or column in needed):
            requested[column] = why
        elif why:
            left_out[column] = why
    return Screening(left_out, merged, requested)
