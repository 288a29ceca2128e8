"""What every result can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from fairshift.caching import cached_property
from fairshift.notices import InputError, Notice, Spelling, as_argument, without_cells
from fairshift.questions.records import Record, as_plain_data, notices_record
from fairshift.questions.review.report import report_bytes
from fairshift.questions.review.review import Review
from fairshift.render import style
from fairshift.render.scene import Chart
from fairshift.storage.writing import write_whole

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False)
class _Answer:
    """What a method gave, or why it refused. In a pickle it stands in for that method."""

    given: object

    @classmethod
    def of(cls, method: Callable[[], object]) -> "_Answer":
        try:
            return cls(method())
        except InputError as refusal:
            return cls(refusal)

    def __call__(self, *_: object) -> object:
        if isinstance(self.given, InputError):
            raise self.given
        return self.given


class StudyResult(ABC):
    """An answer to one question. It prints briefly, shows in a notebook, and can be pickled.

    Its pickle holds its answers and no rows, and there its notices quote no cell.
    """

    _PICKLED: ClassVar[tuple[str, ...]]  # plain attributes and cached properties

    @cached_property
    def notices(self) -> list[Notice]:
        """What was decided for you, and reasons for doubt, each with a `code` and a `message`."""
        return self.all_notices()

    @abstractmethod
    def all_notices(self) -> list[Notice]: ...

    @abstractmethod
    def quotable(self) -> set[str]:
        """The names that a notice may still quote once it has left the machine."""

    @abstractmethod
    def record(self, spell: Spelling) -> Record: ...

    @abstractmethod
    def reporter(self) -> Callable[[], bytes]:
        """What writes the report. It holds no rows."""

    def html(self) -> bytes:
        return self.reporter()()

    @abstractmethod
    def chart(self) -> Chart: ...

    @abstractmethod
    def summary(self) -> tuple[str, pd.DataFrame]:
        """The finding in a sentence or two, and a short table."""

    def to_dict(self) -> Record:
        """Give the result as plain data.

        Returns
        -------
        dict
            What the command prints as JSON. An undefined figure is None.
        """
        return as_plain_data(self.record(as_argument))

    def plot(self) -> "Figure":
        """Draw the result's main chart.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from plotly.graph_objects import Figure  # plotly is slow to import

        chart = self.chart()
        figure = Figure(chart.figure())
        figure.update_layout(title=style.plain(chart.title), height=420, margin={"t": 60, "r": 90})
        return figure

    def report(self, path: str | PathLike[str]) -> None:
        """Write a report: one HTML file that opens offline, and holds counts but no rows.

        Parameters
        ----------
        path : str or path-like
            The file to write. It is replaced whole, or not at all.
        """
        write_whole({Path(path): self.html()})

    def __getstate__(self) -> dict[str, Any]:
        if isinstance(self.record, _Answer):  # it came from a pickle
            return vars(self)
        notices = without_cells(self.notices, self.quotable())
        record = self.record(as_argument) | notices_record(notices, as_argument)
        methods = ("chart", "summary", "reporter")
        return (
            {name: getattr(self, name) for name in self._PICKLED}
            | {name: _Answer.of(getattr(self, name)) for name in methods}
            | {"notices": notices, "record": _Answer(record)}
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()[0]}>"

    def _repr_html_(self) -> str:
        finding, sheet = self.summary()
        warnings = "".join(f"<li>{escape(str(each))}</li>" for each in self.notices if each.warning)
        table = sheet.to_html(index=False, border=0) if len(sheet) else ""
        return f"<p><b>{escape(finding)}</b></p>{table}<ul>{warnings}</ul>"


class ReviewedResult(StudyResult):
    """One whose report is that of a review."""

    @abstractmethod
    def review(self) -> Review: ...

    def reporter(self) -> Callable[[], bytes]:
        return partial(report_bytes, self.review())
