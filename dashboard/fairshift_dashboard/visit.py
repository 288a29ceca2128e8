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
from fairshift.notices import Ambiguous, quoted
from fairshift.options import ReadOptions
from fairshift_dashboard.choices import Choices
from fairshift_dashboard.uploads import LogFile, Upload
from fairshift_datasets.examples import Example, csv_bytes

# What belongs with the pins or with the tab, and so outlives a change of table.
_LASTING = ("review", "refits", "removed", "replaced", "autosave_name", "has_key")


def new_autosave_name() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Replaced:
    """The work as it was before a table or a study took its place, and the fingerprint after."""

    earlier: "Visit"
    by_study: bool
    after: object


@dataclass
class Visit(Choices):
    """`upload` is the last file given, which is not the `source` if it could not be read.

    `set_aside` keeps the work on the user's own file while they look at an example. `refits` says
    by name whether a pin's refit differs. `awaiting` is an opened study that lacks its data.
    While it `is_asking`, the guided start stands in for every page that would show a figure.
    It `has_key` if it came by the link that fairshift printed, and only then is it autosaved.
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
    autosave_name: str = field(default_factory=new_autosave_name)
    has_key: bool = False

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
        return bool(self.review.pins or self.own or self.awaiting) or not self.is_shareable

    @property
    def is_unanswered(self) -> bool:
        """Whether it is a file about which nothing has been said yet."""
        return self.is_asking and not (self.settings.roles.label or self.standing_audited)

    @property
    def has_new(self) -> bool:
        return self.new_upload is not None or self.settings.roles.marks_new

    @property
    def title(self) -> str:
        if self.awaiting:
            return self.awaiting.table.mark.name
        return self.source.title if isinstance(self.source, Example) else self.source.name

    @property
    def sources(self) -> Sources:
        return Sources(self.table, new=self.new_upload.table if self.new_upload else None)

    @property
    def data_key(self) -> object:
        new = self.new_upload and (self.new_upload.problem or self.new_upload.key)
        return self.source.key, new, [each.mark for each in self.log_files]

    def cells(self) -> pd.DataFrame:
        """The table as its file has it, before any cell is given a type."""
        if isinstance(self.source, Example):
            return read_cells(csv_bytes(self.source.key), self.table.name, ReadOptions()).frame
        options = self.source.options
        return as_written(read_cells(self.source.data, self.source.name, options), options)

    def scored_cells(self) -> pd.DataFrame:
        """Those of the file that a model's scored rows come from."""
        return (Visit(self.new_upload) if self.new_upload else self).cells()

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
        review = self.review
        pins, decisions = [p.record for p in review.pins], (review.decision, review.other_decisions)
        return self.data_key, self.settings, self.view, pins, decisions, review.standard

    @property
    def is_unsaved(self) -> bool:
        """An example's settings live in the address, so they need no saving."""
        at_risk = bool(self.review.pins or self.awaiting) or not self.is_shareable
        aside = self.set_aside is not None and self.set_aside.is_unsaved
        return aside or (at_risk and self.saved_as != self.fingerprint)

    @property
    def has_unsaved_choices(self) -> bool:
        """Beyond a file that was merely opened, or a lesson's table."""
        own = self.own
        has_more = self.review.pins or self.awaiting or (self.is_example and not self.is_shareable)
        return self.is_unsaved and bool(has_more or (own and not own.is_unanswered))

    def copy(self) -> "Visit":
        aside = self.set_aside and replace(self.set_aside)
        return replace(self, refits=dict(self.refits), set_aside=aside)

    def become(self, other: "Visit") -> None:
        vars(self).update(vars(other) | {name: getattr(self, name) for name in _LASTING})

    @contextmanager
    def _replacing(self, *, by_study: bool, is_loss: bool) -> Iterator[None]:
        """If nothing is lost, what was replaced before can still be brought back."""
        earlier = replace(self.copy(), replaced=None)
        yield
        if is_loss:
            self.replaced = Replaced(earlier, by_study, self.fingerprint)

    def open_study(self, opened: "Visit") -> None:
        """Nothing of the earlier review stays. Its autosave does, under its own name."""
        is_loss = self.has_unsaved_choices
        with self._replacing(by_study=True, is_loss=is_loss):
            self.take_tables(opened)
            self.review, self.refits, self.removed = opened.review, {}, None
        if is_loss:
            self.autosave_name = new_autosave_name()

    def take_tables(self, opened: "Visit") -> None:
        if opened.awaiting:
            self.awaiting, self.remarks = opened.awaiting, ()
        else:
            (self.look_at if opened.is_example else self.become)(opened)

    def bring_back(self) -> None:
        """Any work that was done meanwhile can be brought back in its turn."""
        if (replaced := self.replaced) is None:
            return
        earlier, self.replaced = replaced.earlier.copy(), None
        is_loss = self.fingerprint != replaced.after
        with self._replacing(by_study=replaced.by_study, is_loss=is_loss):
            self.become(earlier)
            self.forget_refused()
            if replaced.by_study:
                self.review, self.refits, self.removed = earlier.review, {}, earlier.removed
                self.autosave_name = earlier.autosave_name

    def rename_pin(self, old: str, new: str) -> None:
        self.review = self.review.renamed(old, new)
        if old in self.refits:
            self.refits[new.strip()] = self.refits.pop(old)

    def look_at(self, other: "Visit") -> None:
        """Show a table that is not the user's own, and keep theirs."""
        own = self.own
        aside = own and replace(own, set_aside=None, remarks=(), replaced=None)
        self.become(replace(other, set_aside=aside))

    def has_files(self, files: Files) -> bool:
        def hashes(each: Files) -> list[str | None]:
            return [mark.sha256 if mark else None for mark in (each.table, each.new, each.test)]

        return hashes(self.files) == hashes(files)

    def open_example(self, example: Example) -> None:
        roles = example.roles
        self.look_at(
            Visit(
                example,
                AnalysisSettings(roles),
                first_view(example),
                standing_audited=roles.audited,
            )
        )

    def open_new(self, upload: Upload | None, where: Where | None = None) -> None:
        """The new population is a file, or is marked by a column's values, but is never both."""
        marked, is_same = self.settings.roles.new_where, upload is self.new_upload
        self.new_upload = upload
        self.assign(new_where=where)
        if not (upload and is_same):
            self.adapt(method=None)
            self.review = self.review.without_shift()
        if upload and marked and marked.values:
            self.remarks = (
                f"The file is now the new population, and not {quoted(marked.column)}.",
            )

    def open_upload(self, upload: Upload) -> None:
        """A file that cannot be read changes nothing. One with the same columns keeps the roles."""
        self.upload = upload
        if upload.problem:
            return
        own, table = self.own, upload.table
        is_alike = own is self and set(self.table.columns) == set(table.columns)
        is_reread = is_alike and self.table.digest == table.digest
        has_more = bool(self.awaiting or self.new_upload or self.log_files)
        is_loss = not is_reread and (has_more or bool(own and not own.is_unanswered))
        with self._replacing(by_study=False, is_loss=is_loss):
            self._take_upload(upload, is_alike, self.log_files if is_reread else ())

    def upload_named(self, name: str) -> Upload | None:
        uploads = (self.source, self.new_upload, *(each.upload for each in self.log_files))
        return next((u for u in uploads if isinstance(u, Upload) and u.name == name), None)

    def read_again(self, question: Ambiguous, value: str) -> None:
        """The file that a question is about, as the answer says."""
        if (upload := self.upload_named(question.file)) is None:
            return
        answered = upload.answered(question, value)
        if upload is self.source:
            self.open_upload(answered)
            self.remarks = ()
        elif upload is self.new_upload:
            self.new_upload = answered
        else:
            self.log_files = tuple(
                replace(each, upload=answered) if each.upload is upload else each
                for each in self.log_files
            )

    def _take_upload(self, upload: Upload, is_alike: bool, log: tuple[LogFile, ...]) -> None:
        table = upload.table
        if self.is_unanswered or not is_alike:
            roles = Roles(ignore=tuple(left_out(table)))
            self.become(Visit(upload, AnalysisSettings(roles), upload=upload, is_asking=True))
            return
        before = self.settings.roles
        roles = before.among_values_of(table)
        view = replace(self.view, point=None, has_searched=False, period=None)
        kept = Visit(
            upload,
            replace(self.settings, roles=roles),
            view,
            upload=upload,
            new_upload=self.new_upload,
            log_files=log,
        )
        remarks = tuple(carried_roles(before, roles))
        self.become(replace(kept, standing_audited=self.standing_audited, remarks=remarks))

    def ask(self, question: Question | None = None) -> None:
        """Open the guided start at this question, with what is set already as its answers."""
        if self.answers is None or not self.is_asking:
            self.answers = Answers.resumed(self.table, self.settings.roles, self.view)
        self.answers, self.is_asking = self.answers.asking(question), True

    def start(self, answers: Answers) -> None:
        answers.check(self.table)
        self._take_answers(answers)

    def skip(self, answers: Answers) -> None:
        """Until a question is chosen its suggestions are unseen, and so are no answers."""
        if answers.question:
            self._take_answers(answers.as_far_as_given(self.table))
        self.is_asking = False

    def _take_answers(self, answers: Answers) -> None:
        roles, self.view = answers.applied(self.table, self.settings.roles, self.view)
        self.set_today(None)  # undoes whatever depended on an earlier one
        self.take_roles(roles)
        self.seek(is_shown=answers.question is Question.BETTER and roles.today is not None)
        self.standing_audited, self.is_asking = roles.audited, False

    def add_log_file(self, file: LogFile) -> None:
        """A log can have many parts and many files of labels, but one model."""
        others = (
            f for f in self.log_files if f.mark != file.mark and not f.role == file.role == "model"
        )
        self.log_files = (*others, file)

    def forget_refused(self) -> None:
        self.upload = self.source if isinstance(self.source, Upload) else None


def first_view(example: Example) -> ViewState:
    audited, point = example.roles.audited, OperatingPoint(example.audit_threshold)
    view = ViewState(monitoring=Monitoring(example.period))
    if audited and example.like_for_like:
        return view.auditing(amount=audited.column, within=example.like_for_like)
    return view.with_column_point(audited.column, point) if audited else view
