"""What every result can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from fairshift.caching import cached_property
from fairshift.metrics.finding import Finding
from fairshift.notices import Notice, Spelling, as_argument
from fairshift.render import style
from fairshift.render.blocks import Block, Bullets, Lead
from fairshift.render.html import Report
from fairshift.render.scene import Chart, Spec, as_plain_data
from fairshift.render.templating import CARD_STYLES, as_html
from fairshift.storage.writing import write_whole
from fairshift.text import Audience

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Record = dict[str, Any]


class Result(ABC):
    """An answer to one question. It prints briefly, shows in a notebook, and can be pickled.

    Its pickle is a frozen stored form, which holds its answers (see `fairshift.pickles`).
    """

    audience = Audience()
    has_lenient_gate = True  # whether its command takes --beyond-chance
    unused_options: tuple[Notice, ...] = ()  # `Study` sets these, since only it sees the options

    @cached_property
    def notices(self) -> list[Notice]:
        """What was decided for you, and reasons for doubt, each with a `code` and a `message`."""
        return [*self.all_notices(), *self.unused_options]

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
        return self.figures() | {"notices": notice_records(self.notices, spell)}

    def html(self) -> bytes:
        return self.as_report().html(self.audience)

    def figure(self) -> Spec:
        """Return the data and the layout of what `plot` draws."""
        return figure_of(self.chart(), self.audience)

    def notebook_html(self, notices: Iterable[Notice], audience: Audience) -> str:
        """Return its blocks as HTML, followed by those of the `notices` that are warnings."""
        warnings = Bullets([notice.worded(as_argument) for notice in notices if notice.warning])
        return styled_html([*self.blocks(), warnings], replace(audience, spell=as_argument))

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
        return as_figure(self.figure())

    def report(self, path: str | PathLike[str]) -> None:
        """Write a report: one HTML file that opens offline, and holds counts but no rows.

        Parameters
        ----------
        path : str or path-like
            The file to write. It is replaced whole, or not at all.
        """
        write_whole({Path(path): self.html()})

    def __repr__(self) -> str:
        first = self.blocks()[0]
        summary = first.text if isinstance(first, Lead) else cast(Any, self).finding.sentence
        return f"<{type(self).__name__}: {summary}>"

    def _repr_html_(self) -> str:
        return self.notebook_html(self.notices, self.audience)

    # `pickles` knows every kind of result, so these two can import it only when they are called.

    def __reduce__(self) -> tuple[Any, ...]:
        from fairshift.pickles import freezing

        return freezing.reduced_result(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Only a pickle of version 3 has a state. The migration makes this a stored result."""
        from fairshift.pickles.old import migration

        migration.migrate(self, state)

    # Without these two, `copy` would use `__reduce__`, and a copy would be a stored result.

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        memo[id(self)] = twin
        vars(twin).update(deepcopy(vars(self), memo))
        return twin


def styled_html(blocks: list[Block], audience: Audience) -> str:
    """Return the blocks as HTML that carries its own style sheet, as a notebook needs."""
    return f"<style>{CARD_STYLES.read_text('utf-8')}</style>{as_html(blocks, audience)}"


def figure_of(chart: Chart, audience: Audience) -> Spec:
    """Return the data and the layout of a chart that stands alone, with its title."""
    figure = chart.figure()
    layout = figure["layout"]
    layout["title"] = {"text": style.plain(chart.title)}
    layout["height"] = 420
    layout["margin"] = layout.get("margin", {}) | {"t": 60, "r": 90}
    return style.for_audience(figure, audience)


def as_figure(spec: Spec) -> "Figure":
    from plotly.graph_objects import Figure  # plotly is slow to import

    return Figure(deepcopy(spec))  # plotly takes keys out of what it is given


def notice_records(notices: Iterable[Notice], spell: Spelling) -> list[Record]:
    """Return the notices as the JSON has them."""
    return [{"code": notice.code, "message": notice.worded(spell)} for notice in notices]


def finding_record(finding: Finding) -> Record:
    """Return the JSON's keys `finding` and, unless it is about an amount, `notions`."""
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
