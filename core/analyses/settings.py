"""What an analysis is given: tables, and everything that the user has set."""

from dataclasses import dataclass

from fairshift.notices import InputError
from fairshift.tables.roles import Roles
from fairshift.tables.table import Table

MAX_SEED = 2**31 - 1


@dataclass(frozen=True)
class Sources:
    """`test` holds the rows to score, where the user keeps them in a file of their own."""

    table: Table
    test: Table | None = None


@dataclass(frozen=True)
class Settings:
    """`per_group` scales each covariance by its group's size; `exact_c` adds a frontier point."""

    roles: Roles
    seed: int = 0
    per_group: bool = False
    exact_c: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.seed <= MAX_SEED:
            raise InputError(f"The seed must lie between 0 and {MAX_SEED:,}.")
        if self.exact_c is not None and not 0 <= self.exact_c < float("inf"):
            raise InputError(f"c must be a number of 0 or more, and {self.exact_c:g} is not.")
