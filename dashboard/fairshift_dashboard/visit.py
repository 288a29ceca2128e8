"""One visitor's visit: their table, their settings and what they have chosen."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import pandas as pd

from fairshift.frontend import (
    AnalysisSettings,
    Answers,
    FileMark,
    Files,
    Monitoring,
    OperatingPoint,
    Question,
    Roles,
    SavedStudy,
    Sources,
    ViewState,
    Where,
    as_written,
    carried_roles,
    left_out,
    read_cells,
)
from fairshift.notices import Ambiguous
from fairshift.options import ReadOptions
from fairshift.text import Column, Text
from fairshift_dashboard.choices import Choices
from fairshift_dashboard.uploads import LogFile, Upload
from fairshift_datasets.examples import Example, csv_bytes

# What belongs with the pins or with the tab, and so outlives a change of table.
_LASTING = ("review", "refits", "default_names", "removed", "replaced", "autosave_name", "has_key")


def new_autosave_name() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Replaced:
    """The `earlier` work that an upload or a study replaced, kept so that this can be undone.

    `after` is the visit's fingerprint just afterwards, which shows whether more was done since.
    If it `keeps_settings`, only the table was replaced.
    """

    earlier: "Visit"
    by_study: bool
    after: object
    keeps_settings: bool = False


@dataclass
class Visit(Choices):
    """All that one browser tab holds: its choices, and its files.

    Attributes
    ----------
    upload
        The last table to be uploaded. It is not the `source` if it could not be read.
    new_upload
        The file of the new population, for the Shift page.
    set_aside
        The work on the user's own table, while they look at an example.
    refits
        By a pin's name, whether fitting it again gives other figures.
    awaiting
        A study that was opened, and that lacks its data.
    saved_as
        The `fingerprint` when the study was last saved.
    is_asking
        Whether the guided start, with its `answers`, is shown in place of the pages.
    has_key
        Whether the tab came by the link that fairshift printed. Only then is it autosaved.
    before_rereading
        The work as it was before a reading setting last changed, for when that is set back.
    default_names
        The names that we gave to pins, where the user typed none.
    """

    upload: Upload | None = None
    new_upload: Upload | None = None
    log_files: tuple[LogFile, ...] = ()
    set_aside: "Visit | None" = None
    refits: dict[str, bool] = field(default_factory=dict)
    awaiting: SavedStudy | None = None
    saved_as: object = None
    answers: Answers | None = None
    is_asking: bool = False
    replaced: Replaced | None = None
    before_rereading: Replaced | None = None
    autosave_name: str = field(default_factory=new_autosave_name)
    has_key: bool = False
    default_names: frozenset[str] = frozenset()

    @property
    def is_example(self) -> bool:
        return isinstance(self.source, Example)

    @property
    def is_shareable(self) -> bool:
        """Whether nothing in it came from the visitor's files."""
        return self.is_example and self.new_upload is None and not self.log_files

    @property
    def own(self) -> "Visit | None":
        """The work on the user's own table, whether it is on screen or set aside."""
        return self if isinstance(self.source, Upload) and self.source.is_own else self.set_aside

    @property
    def has_work(self) -> bool:
        """Whether there is anything that the address does not hold."""
        return bool(self.review.records or self.own or self.awaiting) or not self.is_shareable

    @property
    def is_unanswered(self) -> bool:
        """Whether it is a file about which nothing has been said yet."""
        return self.is_asking and not (self.settings.roles.label or self.standing_audited)

    @property
    def has_new(self) -> bool:
        """Whether there is a new population, as a second file or as marked rows."""
        return self.new_upload is not None or self.settings.roles.marks_new

    @property
    def title(self) -> str:
        """The example's title, or the file's name."""
        if self.awaiting:
            return self.awaiting.table.mark.name
        return self.source.title if isinstance(self.source, Example) else self.source.name

    @property
    def sources(self) -> Sources:
        return Sources(self.table, new=self.new_upload.table if self.new_upload else None)

    @property
    def data_key(self) -> object:
        """What identifies all of the visit's files in a cache."""
        new_key = None
        if self.new_upload:
            new_key = self.new_upload.problem or self.new_upload.key
        return self.source.key, new_key, [file.mark for file in self.log_files]

    def cells(self) -> pd.DataFrame:
        """Return the table as its file has it, before any cell is given a type."""
        if isinstance(self.source, Example):
            return read_cells(csv_bytes(self.source.key), self.table.name, ReadOptions()).frame
        options = self.source.options
        return as_written(read_cells(self.source.data, self.source.name, options), options)

    def scored_cells(self) -> pd.DataFrame:
        """Return the cells of the file that a model is scored on: the new one, if there is one."""
        if self.new_upload:
            return Visit(self.new_upload).cells()
        return self.cells()

    @property
    def files(self) -> Files:
        """The name, hash and reading settings of the table, and of any new population's file."""
        options = ReadOptions() if isinstance(self.source, Example) else self.source.options
        table_mark = FileMark(self.table.name, self.table.digest, options)
        new = self.new_upload
        if new is None or new.problem:
            return Files(table_mark, None)
        return Files(table_mark, FileMark(new.name, new.table.digest, new.options))

    def has_files(self, files: Files) -> bool:
        """Return whether the visit's files have the same contents as these."""
        return _hashes(self.files) == _hashes(files)

    @property
    def fingerprint(self) -> object:
        """A value that changes whenever the work does, to tell whether it is saved."""
        review = self.review
        decisions = review.decision, review.other_decisions
        terms = review.standard, review.costs
        return self.data_key, self.settings, self.view, review.records, decisions, terms

    @property
    def is_unsaved(self) -> bool:
        """Whether closing the tab would lose work. An example's settings are in the address."""
        if self.set_aside is not None and self.set_aside.is_unsaved:
            return True
        needs_saving = bool(self.review.records or self.awaiting) or not self.is_shareable
        return needs_saving and self.saved_as != self.fingerprint

    @property
    def has_unsaved_choices(self) -> bool:
        """Whether more is unsaved than a file that was merely opened, or a lesson's table."""
        if not self.is_unsaved:
            return False
        if self.review.records or self.awaiting:
            return True
        if self.is_example and not self.is_shareable:  # files were added to the example
            return True
        return self.own is not None and not self.own.is_unanswered

    # Changing the table.

    def copy(self) -> "Visit":
        """Return a visit that can be changed without changing this one."""
        set_aside = replace(self.set_aside) if self.set_aside else None
        return replace(self, refits=dict(self.refits), set_aside=set_aside)

    def become(self, other: "Visit") -> None:
        """Take the other visit's table and settings, but keep this one's pins and tab."""
        lasting = {name: getattr(self, name) for name in _LASTING}
        vars(self).update(vars(other) | lasting)

    def look_at(self, other: "Visit") -> None:
        """Show a table that is not the user's own, and set theirs aside."""
        set_aside = None
        if self.own:
            set_aside = replace(self.own, set_aside=None, remarks=(), replaced=None)
        self.become(replace(other, set_aside=set_aside))

    def open_example(self, example: Example) -> None:
        settings = AnalysisSettings(example.roles)
        audited = example.roles.audited
        self.look_at(Visit(example, settings, first_view(example), standing_audited=audited))

    @contextmanager
    def _undoable(
        self, *, by_study: bool, is_loss: bool, keeps_settings: bool = False
    ) -> Iterator[None]:
        """Keep the work that this block replaces, so that `bring_back` can restore it.

        Unless it `is_loss`, whatever was replaced before stays on offer instead.
        """
        earlier = replace(self.copy(), replaced=None, before_rereading=None)
        yield
        if is_loss:
            self.replaced = Replaced(earlier, by_study, self.fingerprint, keeps_settings)

    def open_study(self, opened: "Visit") -> None:
        """Replace the tables and the review with a study's. Unsaved work keeps its autosave."""
        is_loss = self.has_unsaved_choices
        with self._undoable(by_study=True, is_loss=is_loss):
            self.take_tables(opened)
            self.review = opened.review
            self.refits = {}
            self.removed = None
        if is_loss:
            self.autosave_name = new_autosave_name()

    def take_tables(self, opened: "Visit") -> None:
        """Take an opened study's tables and settings, or wait for its data if it lacks any."""
        if opened.awaiting:
            self.awaiting = opened.awaiting
            self.remarks = ()
        elif opened.is_example:
            self.look_at(opened)
        else:
            self.become(opened)

    def bring_back(self) -> None:
        """Restore the work that was replaced. Any that was done since can be restored in turn."""
        replaced = self.replaced
        if replaced is None:
            return
        earlier = replaced.earlier.copy()
        self.replaced = None
        has_work_since = self.fingerprint != replaced.after
        with self._undoable(by_study=replaced.by_study, is_loss=has_work_since):
            self.become(earlier)
            self.forget_refused()
            if replaced.by_study:
                self.review = earlier.review
                self.refits = {}
                self.removed = earlier.removed
                self.autosave_name = earlier.autosave_name

    def rename_pin(self, old: str, new: str) -> None:
        self.review = self.review.renamed(old, new)
        if old in self.refits:
            self.refits[new.strip()] = self.refits.pop(old)

    # Uploads.

    def open_upload(self, upload: Upload) -> None:
        """Make this file the table. One with the same columns as the last keeps its roles.

        A file that cannot be read changes nothing, but is remembered so that its error shows.
        """
        self.upload = upload
        if upload.problem:
            return
        if isinstance(self.source, Upload) and upload.data is self.source.data:
            self._read_again_as(upload)
        else:
            self._take_upload(upload)

    def _read_again_as(self, upload: Upload) -> None:
        """Take the same file under other reading settings, which may cost it its roles.

        Setting those straight back restores the work.
        """
        last = self.before_rereading
        if last and last.after == self.fingerprint and last.earlier.source.key == upload.key:
            self.become(last.earlier)
            self.replaced = last.earlier.replaced
            self.forget_refused()
            return
        earlier = replace(self.copy(), before_rereading=None)
        self._take_upload(upload)
        if earlier.is_asking and self.is_asking and earlier.table.frame.equals(self.table.frame):
            self.become(replace(earlier, source=upload))  # the guided start's answers still hold
        self.before_rereading = Replaced(earlier, False, self.fingerprint)

    def _take_upload(self, upload: Upload) -> None:
        own = self.own
        has_same_columns = own is self and set(self.table.columns) == set(upload.table.columns)
        is_same_file = has_same_columns and self.table.digest == upload.table.digest
        has_other_files = bool(self.awaiting or self.new_upload or self.log_files)
        has_answers = own is not None and not own.is_unanswered
        is_loss = not is_same_file and (has_other_files or has_answers)
        keeps_settings = has_same_columns and not self.is_unanswered
        with self._undoable(by_study=False, is_loss=is_loss, keeps_settings=keeps_settings):
            if keeps_settings:
                self._carry_roles_to(upload, self.log_files if is_same_file else ())
            else:
                self._start_afresh_with(upload)

    def _start_afresh_with(self, upload: Upload) -> None:
        roles = Roles(ignore=tuple(left_out(upload.table)))
        self.become(Visit(upload, AnalysisSettings(roles), upload=upload, is_asking=True))

    def _carry_roles_to(self, upload: Upload, log_files: tuple[LogFile, ...]) -> None:
        before = self.settings.roles
        roles = before.among_values_of(upload.table)
        carried = Visit(
            upload,
            replace(self.settings, roles=roles),
            replace(self.view, point=None, has_searched=False, period=None),
            standing_audited=self.standing_audited,
            remarks=tuple(carried_roles(before, roles)),
            upload=upload,
            new_upload=self.new_upload,
            log_files=log_files,
        )
        self.become(carried)

    def forget_refused(self) -> None:
        """Forget an upload that could not be read."""
        self.upload = self.source if isinstance(self.source, Upload) else None

    def open_new(self, upload: Upload | None, where: Where | None = None) -> None:
        """Set the new population: a second file, or the rows `where` a column has some values."""
        marked_before = self.settings.roles.new_where
        is_same_file = upload is not None and upload is self.new_upload
        self.new_upload = upload
        self.assign(new_where=where)
        if not is_same_file:
            self.adapt(method=None)
            self.review = self.review.without_shift()
        if upload and marked_before and marked_before.values:
            template = "The new population is now the file, and not the rows marked by {column}."
            self.remarks = (Text(template, column=Column(marked_before.column)),)

    def add_log_file(self, file: LogFile) -> None:
        """Add a file for the Monitor page, in place of any copy of it. A model replaces a model."""
        others = [other for other in self.log_files if other.mark != file.mark]
        if file.role == "model":
            others = [other for other in others if other.role != "model"]
        self.log_files = (*others, file)

    def upload_named(self, name: str) -> Upload | None:
        """Return the one of the visit's uploads that has this file name, if any has."""
        for upload in (self.source, self.new_upload, *(file.upload for file in self.log_files)):
            if isinstance(upload, Upload) and upload.name == name:
                return upload
        return None

    def read_again(self, question: Ambiguous, value: str) -> None:
        """Read the file that an ambiguity is about again, with the setting that the user chose."""
        upload = self.upload_named(question.file)
        if upload is None:
            return
        answered = upload.answered(question, value)
        if upload is self.source:
            self.open_upload(answered)
            self.remarks = ()
        elif upload is self.new_upload:
            self.new_upload = answered
        else:
            self.log_files = tuple(
                replace(file, upload=answered) if file.upload is upload else file
                for file in self.log_files
            )

    # The guided start.

    def ask(self, question: Question | None = None) -> None:
        """Open the guided start at this question, with what is set already as its answers."""
        if self.answers is None or not self.is_asking:
            self.answers = Answers.resumed(self.table, self.settings.roles, self.view)
        self.answers = self.answers.asking(question)
        self.is_asking = True

    def start(self, answers: Answers) -> None:
        """Leave the guided start with these answers. Raise `InputError` if any is missing."""
        answers.check(self.table)
        self._take_answers(answers)

    def skip(self, answers: Answers) -> None:
        """Leave the guided start, keeping whichever answers are complete."""
        if answers.question:  # until one is chosen, the user has not seen the suggestions
            self._take_answers(answers.as_far_as_given(self.table))
        self.is_asking = False

    def _take_answers(self, answers: Answers) -> None:
        roles, self.view = answers.applied(self.table, self.settings.roles, self.view)
        self.set_current_process(None)  # resets whatever depended on an earlier current process
        self.take_roles(roles)
        self.seek(is_shown=answers.question is Question.BETTER and roles.today is not None)
        self.standing_audited = roles.audited
        self.is_asking = False


def _hashes(files: Files) -> list[str | None]:
    return [mark.sha256 if mark else None for mark in (files.table, files.new, files.test)]


def first_view(example: Example) -> ViewState:
    """Return the view that an example opens with."""
    view = ViewState(monitoring=Monitoring(example.period))
    audited = example.roles.audited
    if audited is None:
        return view
    if example.like_for_like:
        return view.auditing(amount=audited.column, within=example.like_for_like)
    return view.with_column_point(audited.column, OperatingPoint(example.audit_threshold))
