"""One visitor's visit: their table, their settings and what they have chosen."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from fairshift.analyses.review.board import Finding, Review
from fairshift.analyses.review.pins import FileMark, Files
from fairshift.analyses.settings import Settings, Sources
from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.analyses.tradeoff.finder import Found
from fairshift.analyses.view_state import ViewState
from fairshift.caching import cached_property
from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError, naming
from fairshift.options import ReadOptions
from fairshift.storage.study_file import SavedStudy
from fairshift.tables.guessing import guess_roles
from fairshift.tables.roles import Roles
from fairshift.tables.table import Table, read_table
from fairshift.tables.workbooks import sheet_names
from fairshift_datasets.examples import ADULT, Example, load


@dataclass(frozen=True, eq=False)
class Upload:
    """The bytes are kept, so that other reading settings can be tried on them."""

    name: str
    data: bytes = field(repr=False)
    options: ReadOptions = field(default_factory=ReadOptions)

    @cached_property
    def _read(self) -> Table | InputError:
        try:
            with naming(self.name):
                return read_table(self.data, self.name, self.options)
        except InputError as error:  # a copy, whose traceback holds none of the file's cells
            return InputError(error.message, *error.settings)

    @property
    def problem(self) -> InputError | None:
        return self._read if isinstance(self._read, InputError) else None

    @property
    def table(self) -> Table:
        if isinstance(self._read, InputError):
            raise InputError(self._read.message, *self._read.settings)
        return self._read

    @cached_property
    def sheets(self) -> tuple[str, ...]:
        return sheet_names(self.data, self.name)

    @property
    def key(self) -> tuple[str, str, ReadOptions]:
        return self.name, self.table.digest, self.options


@dataclass
class Visit:
    """`upload` is the last file given, which is not the `source` if it could not be read.

    `set_aside` keeps the work on the user's own file while they look at an example. Pins stand on
    their own, so the `review` outlives any change of table; `refits` says by name whether a pin's
    refit differs. `awaiting` is an opened study that lacks its data.
    """

    source: Example | Upload = ADULT
    settings: Settings = field(default_factory=lambda: Settings(ADULT.roles))
    view: ViewState = field(default_factory=ViewState)
    upload: Upload | None = None
    new_upload: Upload | None = None
    set_aside: "Visit | None" = None
    review: Review = field(default_factory=Review)
    refits: dict[str, bool] = field(default_factory=dict)
    awaiting: SavedStudy | None = None
    saved_as: object = None
    wants_search: bool = False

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
        return self.view.audits_column and self.settings.roles.audited is not None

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

    @property
    def files(self) -> Files:
        options = ReadOptions() if isinstance(self.source, Example) else self.source.options
        new = self.new_upload
        return Files(
            FileMark(self.table.name, self.table.digest, options),
            FileMark(new.name, new.table.digest, new.options) if new and not new.problem else None,
        )

    @property
    def fingerprint(self) -> object:
        pins = [pin.record for pin in self.review.pins]
        return self.data_key, self.settings, self.view, pins, self.review.decision

    @property
    def is_unsaved(self) -> bool:
        """An example's settings live in the address, so they need no saving."""
        at_risk = bool(self.review.pins) or not self.is_shareable
        aside = self.set_aside is not None and self.set_aside.is_unsaved
        return aside or (at_risk and self.saved_as != self.fingerprint)

    def point_on(self, result: Tradeoff) -> int:
        if self.view.point is None:
            return result.opening_point()
        return min(self.view.point, len(result.frontier.points) - 1)

    def become(self, other: "Visit") -> None:
        vars(self).update(vars(other) | {"review": self.review, "refits": self.refits})

    def first_roles(self) -> Roles:
        return self.source.roles if isinstance(self.source, Example) else guess_roles(self.table)

    def note(self, finding: Finding) -> None:
        self.review = self.review.with_finding(finding)

    def has_files(self, files: Files) -> bool:
        def hashes(each: Files) -> list[str | None]:
            return [mark.sha256 if mark else None for mark in (each.table, each.new, each.test)]

        return hashes(self.files) == hashes(files)

    def open_example(self, example: Example) -> None:
        own = self.set_aside if self.is_example else replace(self)
        self.become(
            Visit(
                example,
                Settings(example.roles),
                first_view(example),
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
        self.become(Visit(upload, settings, upload=upload, new_upload=new_upload))

    def adjust(self, **changes: Any) -> None:
        """Change settings. That makes another frontier, on which the old point means nothing."""
        self.settings = replace(replace(self.settings, exact_c=None), **changes)
        self.select(point=None, has_searched=False)

    def operate_at(self, point: OperatingPoint) -> None:
        """The frontier keeps its points, so the chosen one stays chosen."""
        self.settings = replace(self.settings, operating_point=point)
        self.select(has_searched=False)

    def apply(self, found: Found, settings: Settings) -> None:
        """Move to what a search under these settings found, if it found anything."""
        if found.choice is not None:
            self.settings = replace(settings, close_gap=found.result.settings.close_gap)
            self.select(point=found.choice.point, fairness=found.goal.metric)
        self.select(has_searched=True)
        self.wants_search = False

    def assign(self, **roles: Any) -> None:
        if all(pin.record.settings.roles != self.settings.roles for pin in self.review.pins):
            self.review = replace(self.review, findings=())  # no pin is left that they describe
        self.adjust(roles=replace(self.settings.roles, **roles))

    def adapt(self, **changes: Any) -> None:
        self.adjust(adaptation=replace(self.settings.adaptation, **changes))

    def selector(self, name: str) -> Callable[[Any], None]:
        return lambda value: self.select(**{name: value})

    def select(self, **changes: Any) -> None:
        self.view = replace(self.view, **changes)


def first_view(example: Example) -> ViewState:
    audited, point = example.roles.audited, OperatingPoint(example.audit_threshold)
    return ViewState().with_column_point(audited.column, point) if audited else ViewState()


_first: Visit | None = None


def start_from(visit: Visit) -> None:
    """Have every new visit start from the file that the command line named."""
    global _first
    _first = visit


def current_visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit() if _first is None else replace(_first, refits={})
    return st.session_state["visit"]
