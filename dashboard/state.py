"""One visitor's study: their table, their settings and what they have chosen."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import streamlit as st

from fairshift.analyses.settings import Settings, Sources
from fairshift.analyses.tradeoff import Tradeoff
from fairshift.datasets.examples import ADULT, Example, load
from fairshift.metrics.figures import Figure
from fairshift.metrics.thresholds import Costs
from fairshift.models.frontier import DEFAULT_THRESHOLD
from fairshift.models.search import Goal
from fairshift.notices import InputError
from fairshift.tables.cells import sheet_names
from fairshift.tables.guessing import guess_roles
from fairshift.tables.options import ReadOptions
from fairshift.tables.table import Table, read_table

_FIRST_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class Upload:
    """The bytes are kept, so that other reading settings can be tried on them."""

    name: str
    data: bytes = field(repr=False)
    options: ReadOptions = field(default_factory=ReadOptions)

    @cached_property
    def _read(self) -> Table | str:
        try:
            return read_table(self.data, self.name, self.options)
        except InputError as error:
            return f"{self.name}: {error}"

    @property
    def problem(self) -> str | None:
        return self._read if isinstance(self._read, str) else None

    @property
    def table(self) -> Table:
        if isinstance(self._read, str):
            raise InputError(self._read)
        return self._read

    @cached_property
    def sheets(self) -> tuple[str, ...]:
        return sheet_names(self.data, self.name)

    @property
    def key(self) -> tuple[str, str, ReadOptions]:
        return self.name, self.table.digest, self.options


@dataclass
class Selection:
    """Where the sliders stand. With no `point`, the page starts from one of its own choosing.

    `places`, if set, overrides the thresholds. `audits_column` has the Audit page examine the
    audited column, at `column_threshold`, and not the model.
    """

    point: int | None = None
    threshold: float = DEFAULT_THRESHOLD
    quality: Figure = Figure.ACCURACY
    fairness: Figure = Figure.IMPACT_RATIO
    places: int | None = None
    audits_column: bool = True
    column_threshold: float | None = None
    costs: Costs = field(default_factory=Costs)
    reference: str | None = None
    within: str | None = None
    overlay: bool = False
    goal: Goal = field(default_factory=Goal)
    has_searched: bool = False


@dataclass
class Study:
    """`upload` is the last file given, which is not the `source` if it could not be read.

    `set_aside` keeps the work on the user's own file while they look at an example.
    """

    source: Example | Upload = ADULT
    settings: Settings = field(default_factory=lambda: Settings(ADULT.roles))
    selection: Selection = field(default_factory=Selection)
    upload: Upload | None = None
    new_upload: Upload | None = None
    set_aside: "Study | None" = None

    @property
    def is_example(self) -> bool:
        return isinstance(self.source, Example)

    @property
    def is_shareable(self) -> bool:
        """Whether nothing in it came from the visitor's files."""
        return self.is_example and self.new_upload is None

    @property
    def has_new(self) -> bool:
        where = self.settings.roles.new_where
        return self.new_upload is not None or bool(where and where.values)

    @property
    def audits_column(self) -> bool:
        return self.selection.audits_column and self.settings.roles.audited is not None

    @property
    def title(self) -> str:
        return self.source.title if isinstance(self.source, Example) else self.source.name

    @property
    def table(self) -> Table:
        return load(self.source.key) if isinstance(self.source, Example) else self.source.table

    @property
    def sources(self) -> Sources:
        return Sources(self.table, new=self.new_upload.table if self.new_upload else None)

    @property
    def data_key(self) -> object:
        return self.source.key, self.new_upload and (self.new_upload.problem or self.new_upload.key)

    def point_on(self, result: Tradeoff) -> int:
        """The selected point; at first the exact c, or one that shows a trade-off at work."""
        points = result.frontier.points
        if self.selection.point is not None:
            return min(self.selection.point, len(points) - 1)
        c = self.settings.exact_c
        if c is not None:
            return result.point_for(c)
        return max(
            (at for at, point in enumerate(points) if point.share <= _FIRST_SHARE), default=0
        )

    def become(self, other: "Study") -> None:
        vars(self).update(vars(other))

    def open_example(self, example: Example) -> None:
        own = self.set_aside if self.is_example else replace(self)
        self.become(
            Study(
                example,
                Settings(example.roles),
                Selection(column_threshold=example.audit_threshold),
                set_aside=own,
            )
        )

    def open_new(self, upload: Upload | None) -> None:
        self.new_upload = upload
        self.assign(new_where=None)
        self.adapt(method=None)

    def open_upload(self, upload: Upload) -> None:
        """A file that cannot be read changes nothing. One with the same columns keeps the roles."""
        self.upload = upload
        if upload.problem:
            return
        settings = guessed = Settings(guess_roles(upload.table))
        if not self.is_example and set(self.table.columns) == set(upload.table.columns):
            with suppress(InputError):
                settings = replace(self.settings, roles=self.settings.roles.spelt_for(upload.table))
        new_upload = None if settings is guessed else self.new_upload
        self.become(Study(upload, settings, upload=upload, new_upload=new_upload))

    def adjust(self, **changes: Any) -> None:
        """Change settings. That makes another frontier, on which the old point means nothing."""
        self.settings = replace(replace(self.settings, exact_c=None), **changes)
        self.select(point=None, has_searched=False)

    def assign(self, **roles: Any) -> None:
        self.adjust(roles=replace(self.settings.roles, **roles))

    def adapt(self, **changes: Any) -> None:
        self.adjust(adaptation=replace(self.settings.adaptation, **changes))

    def selector(self, name: str) -> Callable[[Any], None]:
        return lambda value: self.select(**{name: value})

    def select(self, **changes: Any) -> None:
        self.selection = replace(self.selection, **changes)


_first_upload: Upload | None = None


def start_from(upload: Upload) -> None:
    """Have every new study start from the file that the command line named."""
    global _first_upload
    _first_upload = upload


def current_study() -> Study:
    if "study" not in st.session_state:
        study = st.session_state["study"] = Study()
        if _first_upload is not None:
            study.open_upload(_first_upload)
    return st.session_state["study"]
