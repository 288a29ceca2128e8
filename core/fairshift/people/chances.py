"""Groups that are known only as chances, such as those made from names and addresses."""

from itertools import compress

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.notices import InputError, counted, listed, quoted
from fairshift.people.groups import Attribute
from fairshift.people.roles import FEW_NUMBERS, OneHot
from fairshift.people.traits import RACES
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import name_words
from fairshift.reading.table import Table

_WORDS = frozenset({"p", "pr", "prob", "probability", "chance", "likelihood", "bisg", "bifsg"})
_SLACK = 0.03  # by which a row may miss 1, as rounded chances do
_ROWS_TO_TELL = 5000


def could_be_chances(values: pd.Series, kind: Kind) -> bool:
    """Shares of 1 that are not all 0 or 1, or percentages under a name that says so."""
    if kind is not Kind.NUMBER:
        return False
    top = 100 if name_words(str(values.name)) & _WORDS else 1
    known = values.dropna()
    return bool(known.between(0, top).all() and (known % 1 > 0).any())


def is_named_as_chance(column: str) -> bool:
    return bool(name_words(column) & (_WORDS | RACES | {"male", "female"}))


def holds_chances(table: Table, spread: OneHot) -> bool:
    numbers = (table.frame[c] for c in spread.columns if table.kinds[c] is Kind.NUMBER)
    return any(not each.dropna().isin([0, 1]).all() for each in numbers)


def chance_runs(table: Table) -> list[tuple[str, ...]]:
    """Runs of neighbouring columns of chances that add up to 1, or to 100."""
    head, runs, run = table.frame.head(_ROWS_TO_TELL), [], list[str]()
    for column, kind in table.kinds.items():
        run = [*run, column] if could_be_chances(head[column], kind) else []
        for start in range(len(run) - 1):
            totals = head[run[start:]].dropna().sum(axis=1)
            if len(totals) and any(np.allclose(totals, whole, _SLACK) for whole in (1, 100)):
                runs.append(tuple(run[start:]))
                run = []
                break
    return runs


def lone_chance(table: Table, column: str) -> OneHot | None:
    """A protected column that holds one group's chance. It is never cut into bands unasked."""
    values = table.frame[column]
    if not could_be_chances(values, table.kinds[column]) or "age" in name_words(column):
        return None
    if is_named_as_chance(column):
        return OneHot(column, (column,))
    if values.nunique() > FEW_NUMBERS:
        raise InputError(
            f"{quoted(column)} lies between 0 and 1, so it may be each person's chance of being "
            "in a group. If it is, make a group of it. If not, say where to cut it into bands.",
            "group",
            "bands",
        )
    return None


def from_chances(table: Table, spread: OneHot) -> Attribute:
    """One column stands for its group and the rest. A row with no chances has no group."""
    name, frame = quoted(spread.name), table.frame[list(spread.columns)]
    if words := [column for column in frame if table.kinds[column] is not Kind.NUMBER]:
        raise InputError(
            f"{quoted(words[0])} must hold chances, as the other columns of {name} do. Write them "
            "as numbers, or leave it out.",
            "group",
        )
    chances, groups = frame.to_numpy(float), list[str | None](spread.columns)
    is_blank = np.isnan(chances).all(axis=1)
    chances = np.nan_to_num(chances) / (100 if np.nanmax(chances) > 1 + _SLACK else 1)
    if len(groups) == 1:
        chances, groups = np.hstack([chances, 1 - chances]), [*groups, f"not {groups[0]}"]
    totals = chances.sum(axis=1)
    is_wrong = ~is_blank & ((np.abs(totals - 1) > _SLACK) | (chances < -_SLACK / 100).any(axis=1))
    if is_wrong.any():
        raise InputError(
            f"The chances in {listed(spread.columns, 8)} must be 0 or more and add up to about 1, "
            f"and in {counted(int(is_wrong.sum()), 'row')} they do not, starting with row "
            f"{frame.index[is_wrong.argmax()]}. Name a column for every group, such as one for "
            "all other people, or correct those rows.",
            "group",
        )
    chances = chances.clip(0) / np.where(is_blank, np.inf, totals)[:, None]
    if is_blank.any():
        chances, groups = np.column_stack([chances, is_blank]), [*groups, None]
    used = chances.any(axis=0)
    _check_varied(chances[:, used], spread)
    return Attribute(spread.name, tuple(compress(groups, used)), chances[:, used])


def _check_varied(chances: Floats, spread: OneHot) -> None:
    if np.linalg.matrix_rank(chances.T @ chances, rtol=1e-12) < chances.shape[1]:
        raise InputError(
            f"The chances in {listed(spread.columns, 8)} do not vary enough from person to person "
            "to tell the groups apart. Use chances that rest on each person's own details.",
            "group",
        )
