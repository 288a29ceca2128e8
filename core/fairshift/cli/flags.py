"""The flags that several commands share, each declared once."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fairshift.analyses.settings import AdaptationSettings, Method, Settings
from fairshift.models.training import ModelKind
from fairshift.notices import InputError, quoted
from fairshift.shift.discriminator import Discriminator
from fairshift.tables.options import DateOrder, DecimalMark, ReadOptions
from fairshift.tables.roles import Bands, Merge, Roles, Where
from fairshift.tables.table import Table, read_bytes, read_table


def flag(metavar: str, meaning: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=meaning, show_default=False)


File = Annotated[Path, Argument(metavar="FILE", help="A CSV, TSV, Excel or Parquet table.")]
Test = Annotated[Path | None, flag("FILE", "The rows to score, instead of holding some out.")]
Seed = Annotated[int, flag("N", "Decides which rows are held out. 0 by default.")]
Model = Annotated[ModelKind, Option(help="The kind of model.")]
Places = Annotated[
    int | None, Option(min=0, metavar="N", help="Set the threshold so that N people are favoured.")
]
MinRatio = Annotated[float | None, flag("R", "Exit with status 3 if the impact ratio is under R.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file a refusal is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


@dataclass(frozen=True)
class ReadFlags:
    sheet: Annotated[str | None, flag("NAME", "The workbook's sheet.")] = None
    header_row: Annotated[int | None, flag("N", "The row of column names, from 1.")] = None
    separator: Annotated[str | None, flag("CHAR", "One character, or tab.")] = None
    encoding: Annotated[str, flag("NAME", "The text's encoding. utf-8 by default.")] = "utf-8"
    decimal: Annotated[DecimalMark | None, Option(help="Settles 1,234 and 1.234.")] = None
    dates: Annotated[DateOrder | None, Option(help="Settles 01/02/2024.")] = None

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**vars(self))

    def read(self, path: Path) -> Table:
        with naming(path):
            return read_table(read_bytes(path), path.name, self.options)

    def read_if_given(self, path: Path | None) -> Table | None:
        return None if path is None else self.read(path)


Repeated = list[str] | None


@dataclass(frozen=True)
class RoleFlags:
    label: Annotated[str | None, flag("COL", "The column of true outcomes.")] = None
    positive: Annotated[Repeated, flag("VALUE", "A label value to detect. Repeatable.")] = None
    favourable: Annotated[
        str | None, flag("VALUE", "A label value that people want. The positive by default.")
    ] = None
    protected: Annotated[Repeated, flag("COL", "A protected attribute. Repeatable.")] = None
    intersect: Annotated[bool, Option("--intersect", help="Also compare their crossing.")] = False
    bands: Annotated[Repeated, flag("COL=25,60", "Where to cut a numeric attribute.")] = None
    ignore: Annotated[Repeated, flag("COL", "A column not to learn from. Repeatable.")] = None
    categorical: Annotated[Repeated, flag("COL", "A column whose numbers are codes.")] = None
    where: Annotated[Repeated, flag("COL=VALUE", "Keep only these rows. Repeatable.")] = None
    merge: Annotated[Repeated, flag("COL=VALUE=GROUP", "Count a value in a group. Repeatable.")] = (
        None
    )
    person: Annotated[str | None, flag("COL", "Keep each person's rows together in a split.")] = (
        None
    )
    latest: Annotated[str | None, flag("COL", "Hold out the latest dates in this column.")] = None

    @property
    def roles(self) -> Roles:
        return Roles(
            label=self.label,
            positive=tuple(self.positive or ()),
            favourable=self.favourable,
            protected=tuple(self.protected or ()),
            intersect=self.intersect,
            bands=tuple(_bands(text) for text in self.bands or ()),
            ignore=tuple(self.ignore or ()),
            categorical=tuple(self.categorical or ()),
            keep=conditions(self.where, "--where"),
            merges=tuple(_merge(text) for text in self.merge or ()),
            person=self.person,
            latest=self.latest,
        )


@dataclass(frozen=True)
class ShiftFlags:
    new_where: Annotated[
        Repeated, flag("COL=VALUE", "These rows are the new population. Repeatable.")
    ] = None
    discriminator: Annotated[Discriminator, Option(help="What tells old rows from new.")] = (
        Discriminator.LOGISTIC
    )
    new_weight: Annotated[
        float | None, flag("W", "Each new row's weight in augmentation. Tuned by default.")
    ] = None

    def applied(self, settings: Settings, method: Method | None = None) -> Settings:
        marks = conditions(self.new_where, "--new-where")
        if len(marks) > 1:
            raise InputError("Every --new-where must name the same column.")
        return replace(
            settings,
            roles=replace(settings.roles, new_where=next(iter(marks), None)),
            adaptation=AdaptationSettings(method, self.discriminator, self.new_weight),
        )


def conditions(texts: Repeated, name: str) -> tuple[Where, ...]:
    """COL=VALUE flags, gathered by column."""
    values: dict[str, list[str]] = {}
    for text in texts or ():
        column, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"Write {name} as COL=VALUE, and not as {quoted(text)}.")
        values.setdefault(column, []).append(value)
    return tuple(Where(column, tuple(each)) for column, each in values.items())


def _merge(text: str) -> Merge:
    column, _, rest = text.partition("=")
    value, _, name = rest.rpartition("=")
    if not (column and value and name):
        raise InputError(f"Write --merge as COL=VALUE=GROUP, and not as {quoted(text)}.")
    return Merge(column, (value,), name)


def _bands(text: str) -> Bands:
    column, _, edges = text.rpartition("=")
    if not column:
        raise InputError(f"Write --bands as COL=25,60, and not as {quoted(text)}.")
    return Bands.parse(column, edges)


def with_shared_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of each dataclass parameter, as if the command listed them itself."""
    own = inspect.signature(command).parameters
    shared: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}

    @wraps(command)
    def gathered(**given: Any) -> None:
        bundles = {
            name: bundle(**{field.name: given.pop(field.name) for field in fields(bundle)})
            for name, bundle in shared.items()
        }
        command(**given, **bundles)

    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (
            inspect.signature(shared[name]).parameters.values() if name in shared else [own[name]]
        )
    ]
    gathered.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return gathered
