"""The commands. What they run is imported only then, so that --help is quick."""

import inspect
import io
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import wraps
from inspect import Parameter
from pathlib import Path
from types import GenericAlias
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument
from typer import Option as Flag
from typer.core import TyperCommand

from fairshift.notices import InputError, Notice, listed
from fairshift.options import Options, ReadOptions, as_flag
from fairshift.questions.options.audit import AuditOptions
from fairshift.questions.options.common import PlanOptions, RoleOptions
from fairshift.questions.options.monitor import MonitorOptions
from fairshift.questions.options.shift import ShiftOptions
from fairshift.questions.options.tradeoff import FindOptions, TradeoffOptions
from fairshift.storage.writing import check_outputs, staged, write_whole

if TYPE_CHECKING:
    from fairshift.questions.shared.result import Result
    from fairshift.study import Study

BAD_INPUT, NOT_MET = 2, 3
_SEVERAL = {"--favourable": " For several values, repeat --positive or, for decisions, --favoured."}


def flag(metavar: str, meaning: str, *names: str) -> Any:
    return Flag(*names, metavar=metavar, help=meaning, show_default=False)


TableFile = Annotated[
    Path, Argument(metavar="FILE", help="A CSV, Excel, Parquet, SPSS, SAS or Stata table.")
]
ReportFile = Annotated[Path | None, flag("OUT.html", "Write a report that opens offline.")]
AsJson = Annotated[bool, Flag("--json", help="Print one JSON object.")]


def tradeoff(
    file: TableFile,
    roles: RoleOptions,
    asked: TradeoffOptions,
    plan: PlanOptions,
    reading: ReadOptions,
    save_model: Annotated[Path | None, flag("OUT", "Export the chosen model.")] = None,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Show what fairness costs, from c = 0 to the unconstrained model."""
    check_outputs([save_model, report], [file, plan.test, asked.new])
    ways = {"c", "point", "alternatives", *FindOptions.declared()}
    if save_model and not ways & asked.stated().keys():
        raise InputError("Choose the setting to save.", "c", "point", "min_impact_ratio")
    with _studying(file, roles, plan, reading) as study:
        result = study.tradeoff(**vars(asked))
    chosen, files = result.chosen, {}
    if save_model and chosen and chosen.meets_target is not False:
        files[save_model] = chosen.model_file()
    elif save_model:
        message = "No setting meets the target, so no model was saved."
        result.notices.append(Notice("not_saved", message, warning=True))
    _give(result, report, as_json, files)


def audit(
    context: typer.Context,
    file: TableFile,
    roles: RoleOptions,
    asked: AuditOptions,
    reading: ReadOptions,
    raises: Annotated[Path | None, flag("OUT.csv", "Write the raises that close a gap.")] = None,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Examine decisions, scores or an amount in the file. Nothing is trained."""
    check_outputs([report, raises], [file])
    if raises and asked.amount is None:
        raise InputError("Raises belong to an amount. Name its column.", "amount")
    columns = {"prediction": iter(asked.prediction), "score": iter(asked.score)}
    as_typed = [next(columns[name]) for name in context.meta["flags"] if name in columns]
    with _studying(file, roles, reading) as study:
        result = study.audit(**vars(replace(asked, order=asked.order or as_typed)))
    _give(result, report, as_json, {raises: _raises(result, file, reading)} if raises else {})


def _raises(result: Any, file: Path, reading: ReadOptions) -> bytes:
    from fairshift.reading.as_written import as_written
    from fairshift.reading.cells import read_cells
    from fairshift.reading.table import read_bytes
    from fairshift.render.csv import as_csv

    cells = read_cells(read_bytes(file), file.name, reading)
    return as_csv(result.raises_sheet(as_written(cells, reading)))


def shift(
    old: Annotated[Path, Argument(metavar="OLD", help="The rows to train on.")],
    roles: RoleOptions,
    asked: ShiftOptions,
    plan: PlanOptions,
    reading: ReadOptions,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Show how a new population differs, and which way of adapting to it helps."""
    check_outputs([report], [old, asked.new, plan.test])
    with _studying(old, roles, plan, reading) as study:
        result = study.shift(**vars(asked))
    _give(result, report, as_json)


def monitor(
    file: TableFile,
    roles: RoleOptions,
    asked: MonitorOptions,
    reading: ReadOptions,
    report: ReportFile = None,
    csv: Annotated[Path | None, flag("OUT.csv", "Write every period's figures.", "--csv")] = None,
    as_json: AsJson = False,
) -> None:
    """Follow a log of decisions over time. Exit with status 3 if it needs attention."""
    from fairshift.render.csv import as_csv

    check_outputs([report, csv], [file, *asked.more, asked.labels, asked.model_file])
    keywords = {name: value for name, value in vars(asked).items() if name != "more"}
    with _studying(file, roles, reading) as study:
        result = study.monitor(*asked.more, **keywords)
    _give(result, report, as_json, {csv: as_csv(result.periods)} if csv else {})


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="An exported model.")],
    file: TableFile,
    reading: ReadOptions,
    out: Annotated[Path | None, flag("OUT.csv", "Where to write, if not here.")] = None,
    reasons: Annotated[int | None, flag("N", "Add N reasons for each refusal.")] = None,
    details: Annotated[
        bool, Flag("--details", help="Add each reason's value and direction.")
    ] = False,
    any_scale: Annotated[
        bool, Flag("--any-scale", help="Score although a column is wholly unlike its training.")
    ] = False,
) -> None:
    """Write the file's rows with a score and a decision added."""
    from fairshift.questions.predict import predict_file
    from fairshift.render import terminal

    check_outputs([out], [model, file])
    if details and reasons is None:
        raise InputError("Details belong to reasons. Say how many to give.", "reasons")
    rows, notices = predict_file(model, file, reading, reasons, details, any_scale)
    terminal.print_notices(notices)
    if out is None:
        with terminal.to_standard_output():
            sys.stdout.buffer.write(rows)
    else:
        write_whole({out: rows})


@contextmanager
def _studying(file: Path, *options: Options) -> Iterator["Study"]:
    from fairshift.render import terminal
    from fairshift.study import Study

    with terminal.progress() as progress:
        study = Study(table=file, **{k: v for each in options for k, v in vars(each).items()})
        yield study.watched(progress)


def _give(
    result: "Result", report: Path | None, as_json: bool, files: Mapping[Path, bytes] | None = None
) -> None:
    """All the files and the output, or no file at all."""
    from fairshift.render import terminal

    files = {**(files or {}), **({report: result.html()} if report else {})}
    with staged(files), terminal.to_standard_output():
        blocks = [] if as_json else result.blocks()
        if as_json:
            terminal.print_json(result.record(as_flag))
        terminal.print_blocks(blocks, result.audience)
        sys.stdout.flush()  # so that the finding comes first, where both streams meet
        terminal.print_notices(result.notices, blocks)
    if (unmet := result.unmet()) is not None:
        terminal.print_unmet(unmet)
        raise typer.Exit(NOT_MET)


class OnceEach(TyperCommand):
    """Refuses a flag that takes one value and is given two, where the last would silently win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        single = [p for p in self.params if p.param_type_name == "option" and not p.multiple]
        gathering = copy(self)
        gathering.params = [copy(each) for each in self.params]
        for own, each in zip(self.params, gathering.params, strict=True):
            each.multiple |= own in single and not getattr(own, "is_flag", False)
        given, _, order = gathering.make_parser(ctx).parse_args(list(args))
        ctx.meta["flags"] = [each.name for each in order]
        for each in single:
            if isinstance(values := given.get(each.name or ""), list) and len(set(values)) > 1:
                raise InputError(
                    f"{each.opts[0]} takes one value, and was given {listed(values)}. Give it once."
                    + _SEVERAL.get(each.opts[0], "")
                )
        return super().parse_args(ctx, args)


def add_command(application: typer.Typer, command: Callable[..., None], name: str = "") -> None:
    """Each of its parameters that is some `Options` becomes their flags."""
    own = inspect.signature(command).parameters
    bundles = {n: p.annotation for n, p in own.items() if hasattr(p.annotation, "declared")}

    @wraps(command)
    def gathered(**typed: Any) -> None:
        for parameter, options in bundles.items():
            given = {each: typed.pop(each.name) for each in options.declared().values()}
            keywords = {o.name: o.parsed(text) for o, text in given.items() if text is not None}
            typed[parameter] = options(**keywords)
        command(**typed)

    flat = [
        each.replace(kind=Parameter.KEYWORD_ONLY)
        for parameter in own
        for each in (_flags(bundles[parameter]) if parameter in bundles else [own[parameter]])
    ]
    gathered.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in flat}
    application.command(name or command.__name__, cls=OnceEach)(gathered)


def _flags(options: type[Options]) -> Iterator[Parameter]:
    for name, each in options.declared().items():
        meaning = each.help + " Repeatable." * each.is_repeated
        meaning += f" [default: {each.default}]" * (each.default not in (None, False, ()))
        how = flag(each.metavar, meaning, each.flag)
        if name == options.POSITIONAL:
            how = Argument(metavar=name.upper(), help=each.help, show_default=False)
        kind = (GenericAlias(list, each.flag_type) if each.is_repeated else each.flag_type) | None
        yield Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, how])


def run(application: typer.Typer, arguments: list[str] | None) -> None:
    """Bad input ends in one line and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        application(arguments, prog_name="fairshift")
    except InputError as error:
        from fairshift.render.terminal import complain

        complain(f"Error: {error.worded(as_flag)}")
        sys.exit(BAD_INPUT)


COMMANDS: tuple[Callable[..., None], ...] = (tradeoff, audit, shift, monitor, predict)
