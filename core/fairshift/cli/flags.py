"""The flags that several commands share, each declared once."""

import inspect
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fairshift.cli.parsing import (
    Repeated,
    each_once,
    parse_bands,
    parse_call,
    parse_conditions,
    parse_merges,
    parse_one_each,
    parse_rate,
)
from fairshift.notices import InputError, quoted
from fairshift.options import DateOrder, DecimalMark, Discriminator, ModelKind, ReadOptions
from fairshift.storage.writing import check_writable


def flag(metavar: str, meaning: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=meaning, show_default=False)


File = Annotated[Path, Argument(metavar="FILE", help="A CSV, Excel, Parquet or Stata table.")]
Test = Annotated[Path | None, flag("FILE", "The rows to score, instead of holding some out.")]
Seed = Annotated[int, flag("N", "Decides which rows are held out. 0 by default.")]
Model = Annotated[ModelKind, Option(help="The kind of model.")]
Report = Annotated[Path | None, flag("OUT.html", "Write a report that opens offline.")]
MinRatio = Annotated[
    float | None, flag("R", "Exit with status 3 unless it meets this impact ratio.")
]
BeyondChance = Annotated[
    bool, Option("--beyond-chance", help="Let through a miss that could be chance.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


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


@dataclass(frozen=True)
class RoleFlags:
    label: Annotated[str | None, flag("COL", "The column of true outcomes.")] = None
    positive: Annotated[
        Repeated, flag("VALUE", "A label value to detect, or a cut such as >=70.")
    ] = None
    favourable: Annotated[
        str | None, flag("VALUE", "A label value that people want. The positive by default.")
    ] = None
    protected: Annotated[Repeated, flag("COL", "A protected attribute. Repeatable.")] = None
    intersect: Annotated[bool, Option("--intersect", help="Also compare their crossing.")] = False
    bands: Annotated[Repeated, flag("COL=25,60", "Where to cut a numeric attribute.")] = None
    ignore: Annotated[Repeated, flag("COL", "A column not to learn from. Repeatable.")] = None
    use: Annotated[Repeated, flag("COL", "Learn from a column that is left out by default.")] = None
    categorical: Annotated[Repeated, flag("COL", "A column whose numbers are codes.")] = None
    where: Annotated[
        Repeated, flag("COL=VALUE", "Keep only these rows, such as age=18..65. Repeatable.")
    ] = None
    merge: Annotated[Repeated, flag("COL=VALUE=GROUP", "Count a value in a group. Repeatable.")] = (
        None
    )
    person: Annotated[str | None, flag("COL", "Keep each person's rows together in a split.")] = (
        None
    )
    latest: Annotated[str | None, flag("COL", "Hold out the latest dates in this column.")] = None
    reference: Annotated[Repeated, flag("COL=GROUP", "Whom the ratios compare with.")] = None
    not_stated: Annotated[
        Repeated, flag("COL=VALUE", "This value means no answer. COL= alone says that none does.")
    ] = None
    count: Annotated[str | None, flag("COL", "How many people each row stands for.")] = None
    weight: Annotated[str | None, flag("COL", "A survey weight.")] = None
    group: Annotated[Repeated, flag("NAME=COL,COL", "A protected attribute from 0/1 columns.")] = (
        None
    )
    age_on: Annotated[
        str | None, flag("DATE|COL", "When a protected date of birth gives an age.")
    ] = None
    call: Annotated[Repeated, flag("VALUE=WORDS", "What to call a label's value.")] = None

    @property
    def keywords(self) -> dict[str, Any]:
        parsed = {
            "call": each_once(map(parse_call, self.call or ()), "--call"),
            "bands": each_once(map(parse_bands, self.bands or ()), "--bands"),
            "where": parse_conditions(self.where, "--where"),
            "merge": parse_merges(self.merge),
            "reference": parse_one_each(self.reference, "--reference"),
            "not_stated": {
                column: list(filter(None, values))
                for column, values in parse_conditions(self.not_stated, "--not-stated").items()
            },
            "group": {k: v.split(",") for k, v in parse_one_each(self.group, "--group").items()},
        }
        return vars(self) | parsed


@dataclass(frozen=True)
class OperatingFlags:
    threshold: Annotated[float | None, flag("T", "The least score that is positive.")] = None
    rate: Annotated[
        str | None, flag("R|labels", "Favour this share of people, or as many as the labels do.")
    ] = None
    places: Annotated[int | None, flag("N", "Favour at most N people.")] = None
    cost_fp: Annotated[float | None, flag("A", "What a false positive costs.")] = None
    cost_fn: Annotated[float | None, flag("B", "What a false negative costs.")] = None

    @property
    def keywords(self) -> dict[str, Any]:
        return vars(self) | {"rate": parse_rate(self.rate)}


@dataclass(frozen=True)
class DirectionFlags:
    low_is_positive: Annotated[
        bool, Option("--low-is-positive", help="A score under the threshold is positive.")
    ] = False
    favoured: Annotated[
        Repeated, flag("VALUE", "A decision that people want, if not a value of the label.")
    ] = None


@dataclass(frozen=True)
class TodayFlags(DirectionFlags):
    today: Annotated[str | None, flag("COL", "Today's decisions or scores: the baseline.")] = None
    today_threshold: Annotated[float | None, flag("T", "Where today's scores are cut.")] = None
    today_rate: Annotated[
        str | None, flag("R|labels", "The share that today's scores favour. --rate by default.")
    ] = None

    @property
    def keywords(self) -> dict[str, Any]:
        return vars(self) | {"today_rate": parse_rate(self.today_rate)}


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

    @property
    def keywords(self) -> dict[str, Any]:
        return vars(self) | {"new_where": parse_conditions(self.new_where, "--new-where")}


def as_flag(setting: str) -> str:
    return "--" + setting.replace("_", "-").replace("=", " ")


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


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = list(filter(None, inputs))
    for path in filter(None, outputs):
        if any(_may_be_one_file(path, other) for other in taken):
            raise InputError(
                f"Writing {quoted(path)} would overwrite another of this command's files. Choose "
                "another name."
            )
        check_writable(path)
        taken.append(path)


def _may_be_one_file(first: Path, second: Path) -> bool:
    """Many drives ignore letter case and how an accent is encoded, on any system."""
    with suppress(OSError):
        if first.samefile(second):
            return True
    names = {unicodedata.normalize("NFD", str(p.resolve())).casefold() for p in (first, second)}
    return len(names) == 1
