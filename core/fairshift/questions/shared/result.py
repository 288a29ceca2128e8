"""What every result can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

from fairshift.caching import cached_property
from fairshift.metrics.finding import Finding
from fairshift.notices import InputError, Notice, Spelling, as_argument, without_cells
from fairshift.render import style
from fairshift.render.blocks import Block, Bullets, Lead
from fairshift.render.html import Report
from fairshift.render.scene import Chart, as_plain_data
from fairshift.render.templating import CARD_STYLES, as_html
from fairshift.storage.writing import write_whole
from fairshift.text import Audience

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Record = dict[str, Any]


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


class Result(ABC):
    """An answer to one question. It prints briefly, shows in a notebook, and can be pickled.

    Its pickle holds its answers and no rows, and there its notices quote no cell.
    """

    _PICKLED: ClassVar[tuple[str, ...]]  # plain attributes and cached properties
    audience = Audience()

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
    def figures(self) -> Record:
        """Its JSON but for the notices. The keys are public: add to them, and never rename one."""

    @abstractmethod
    def blocks(self) -> list[Block]:
        """What the terminal and a notebook show. The first is the `Card` or the `Lead`."""

    @abstractmethod
    def chart(self) -> Chart: ...

    @abstractmethod
    def as_report(self) -> Report: ...

    def unmet(self) -> Mapping[str, Finding] | None:
        """None if a gate lets it through. Otherwise, by name, any findings that say why not."""
        return None

    def record(self, spell: Spelling) -> Record:
        notices = [{"code": each.code, "message": each.worded(spell)} for each in self.notices]
        return self.figures() | {"notices": notices}

    def html(self) -> bytes:
        return self.as_report().html(self.audience)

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
        figure = Figure(style.for_audience(chart.figure(), self.audience))
        title = style.for_audience(style.plain(chart.title), self.audience)
        figure.update_layout(title=title, height=420, margin={"t": 60, "r": 90})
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
        if isinstance(self.figures, _Answer):  # it came from a pickle
            return vars(self)
        methods = ("figures", "blocks", "chart", "as_report")
        return (
            {name: getattr(self, name) for name in (*self._PICKLED, "audience")}
            | {name: _Answer.of(getattr(self, name)) for name in methods}
            | {"notices": without_cells(self.notices, self.quotable())}
        )

    def __repr__(self) -> str:
        first = self.blocks()[0]
        said = first.text if isinstance(first, Lead) else cast(Any, self).finding.sentence
        return f"<{type(self).__name__}: {said}>"

    def _repr_html_(self) -> str:
        warnings = Bullets([each.worded(as_argument) for each in self.notices if each.warning])
        body = as_html([*self.blocks(), warnings], replace(self.audience, spell=as_argument))
        return f"<style>{CARD_STYLES.read_text('utf-8')}</style>{body}"


def finding_record(finding: Finding) -> Record:
    """The keys `finding` and, unless it is about an amount, `notions`."""
    pair = finding.lead
    keys = ("verdict", "sentence", "cause", "notion", "target", "attribute", "group", "against")
    record = {key: getattr(finding, key) for key in (*keys, "ratio", "gap", "notes")}
    record |= {key: getattr(pair, key, None) for key in ("interval", "rates", "people")}
    record["gap_interval"] = finding.gap_interval if pair else None
    if pair and pair.bracket:
        record["ratio_bracket"] = pair.bracket
    if finding.is_of_amounts:
        return {"finding": record}
    record["rate"] = pair.metric if pair else None
    return {"finding": record, "notions": finding.notions}
