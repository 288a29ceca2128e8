"""The commands, built with typer.

A command's parameters that are `Options` are expanded into flags by `add_command`. What a command
runs is imported only then, so that --help is quick.
"""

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

from fairshift.notices import InputError, Notice, naming
from fairshift.options import OneOf, Option, Options, ReadOptions, as_flag
from fairshift.questions.options.audit import AuditOptions
from fairshift.questions.options.common import PlanOptions, RoleOptions
from fairshift.questions.options.monitor import MonitorOptions
from fairshift.questions.options.panels import OTHER, panel_by_flag
from fairshift.questions.options.shift import ShiftOptions
from fairshift.questions.options.tradeoff import FindOptions, TradeoffOptions
from fairshift.startup import importing
from fairshift.storage.writing import check_csv_name, check_outputs, staged, write_whole
from fairshift.text import Cell, Text, listed, sentences

if TYPE_CHECKING:
    from fairshift.questions.shared.result import Result
    from fairshift.study import Study

# Exit statuses, which scripts rely on.
BAD_INPUT = 2
NOT_MET = 3
_WIDEST_METAVAR = 24  # characters; at 80 columns, --help would break a wider one within a word
_HINTS_IF_REPEATED = {
    "--favourable": "For several values, repeat --positive or, for decisions, --favoured."
}


def flag(metavar: str, meaning: str, *names: str) -> Any:
    """Return typer's declaration of a flag that takes a value."""
    return Flag(*names, metavar=metavar, help=meaning, show_default=False)


TableFile = Annotated[
    Path, Argument(metavar="FILE", help="A CSV, Excel, Parquet, SPSS, SAS or Stata table.")
]
ReportFile = Annotated[Path | None, flag("OUT.html", "Write an HTML report that opens offline.")]
AsJson = Annotated[bool, Flag("--json", help="Print the result as one JSON object.")]


def tradeoff(
    file: TableFile,
    roles: RoleOptions,
    asked: TradeoffOptions,
    plan: PlanOptions,
    reading: ReadOptions,
    save_model: Annotated[
        Path | None, flag("OUT", "Export the chosen model, for the predict command.")
    ] = None,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Train constrained models, and show what fairness costs."""
    check_outputs([save_model, report], [file, plan.test, asked.new])
    ways_to_choose = {"c", "point", "alternatives", *FindOptions.declared()}
    if save_model and not ways_to_choose & asked.stated().keys():
        raise InputError("Choose the setting to save.", "c", "point", "min_impact_ratio")
    with _studying(file, roles, plan, reading) as study:
        result = study.tradeoff(**vars(asked))
    chosen = result.chosen
    files = {}
    if save_model and chosen and chosen.meets_target is not False:
        files[save_model] = chosen.model_file()
    elif save_model:
        message = "No setting meets the target, so no model was saved."
        result.notices.append(Notice("not_saved", message, warning=True))
    _deliver(result, report, as_json, files)


def audit(
    context: typer.Context,
    file: TableFile,
    roles: RoleOptions,
    asked: AuditOptions,
    reading: ReadOptions,
    raises: Annotated[
        Path | None,
        flag("OUT.csv", "Write the raises, or the cuts in a price, that end every failure."),
    ] = None,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Audit decisions, scores or pay that are in the file. Nothing is trained.

    For a saved model, pin it in a review and use recheck, or audit the output of predict.
    """
    check_outputs([report, raises], [file])
    check_csv_name(raises)
    if raises and not asked.amount:
        raise InputError("Raises belong to an amount. Name its column.", "amount")
    if not asked.order:
        asked = replace(asked, order=_columns_as_typed(asked, context.meta["flags"]))
    with _studying(file, roles, reading) as study:
        result = study.audit(**vars(asked))
    files = {raises: _raises_csv(result, file, reading)} if raises else {}
    _deliver(result, report, as_json, files)


def _columns_as_typed(asked: AuditOptions, keywords: list[str]) -> list[str]:
    """Return the audited columns in the order of their flags.

    `keywords` has the keyword of every flag that was typed, in order and with repeats.
    """
    remaining = {"prediction": iter(asked.prediction), "score": iter(asked.score)}
    return [next(remaining[keyword]) for keyword in keywords if keyword in remaining]


def _raises_csv(result: Any, file: Path, reading: ReadOptions) -> bytes:
    """Return the file's own rows as CSV, with each person's raise added."""
    from fairshift.reading.as_written import as_written
    from fairshift.reading.cells import read_cells
    from fairshift.reading.table import read_bytes
    from fairshift.render.csv import as_csv

    cells = read_cells(read_bytes(file), file.name, reading)
    return as_csv(result.raises_sheet(as_written(cells, reading)))


def shift(
    old: Annotated[
        Path, Argument(metavar="OLD", help="A table of the old population, to train on.")
    ],
    roles: RoleOptions,
    asked: ShiftOptions,
    plan: PlanOptions,
    reading: ReadOptions,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Show how a new population differs, and how to adapt to it."""
    check_outputs([report], [old, asked.new, plan.test])
    with _studying(old, roles, plan, reading) as study:
        result = study.shift(**vars(asked))
    _deliver(result, report, as_json)


def monitor(
    file: TableFile,
    roles: RoleOptions,
    asked: MonitorOptions,
    reading: ReadOptions,
    report: ReportFile = None,
    csv: Annotated[Path | None, flag("OUT.csv", "Write every period's figures.", "--csv")] = None,
    as_json: AsJson = False,
) -> None:
    """Monitor a log of decisions over time. Exit with status 3 if it needs attention."""
    from fairshift.render.csv import as_csv

    check_outputs([report, csv], [file, *asked.more, asked.labels, asked.model_file])
    check_csv_name(csv)
    keywords = {name: value for name, value in vars(asked).items() if name != "more"}
    with _studying(file, roles, reading) as study:
        result = study.monitor(*asked.more, **keywords)
    files = {csv: as_csv(result.periods)} if csv else {}
    _deliver(result, report, as_json, files)


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model exported with --save-model.")],
    file: TableFile,
    reading: ReadOptions,
    out: Annotated[
        Path | None, flag("OUT.csv", "The file to write. By default, standard output.")
    ] = None,
    reasons: Annotated[int | None, flag("N", "Add the N main reasons for each refusal.")] = None,
    details: Annotated[
        bool, Flag("--details", help="Add each reason's value and direction.")
    ] = False,
    any_scale: Annotated[
        bool, Flag("--any-scale", help="Score even if a column is wholly unlike the training data.")
    ] = False,
) -> None:
    """Apply an exported model to a file. Each row gets a score and a decision."""
    from fairshift.questions.predict import predict_file
    from fairshift.render import terminal

    check_outputs([out], [model, file])
    check_csv_name(out)
    if details and reasons is None:
        raise InputError("Details belong to reasons. Say how many to give.", "reasons")
    rows, notices = predict_file(model, file, reading, reasons, details, any_scale)
    terminal.print_notices(notices)
    if out is None:
        with terminal.to_standard_output():
            sys.stdout.buffer.write(rows)
    else:
        write_whole({out: rows})


def recheck(
    study: Annotated[Path, Argument(metavar="STUDY", help="A study saved on the Review page.")],
    file: TableFile,
    reading: ReadOptions,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Check a saved review on a new table. Exit with status 3 unless its chosen pin passes."""
    from fairshift import rechecking

    check_outputs([report], [study, file])
    _deliver(rechecking.recheck(study, file, **vars(reading)), report, as_json)


def export(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model exported with --save-model.")],
    sql: Annotated[
        str, flag("DIALECT", "duckdb, postgres, spark, sqlite, or another dialect of SQLGlot's.")
    ],
    table: Annotated[
        str | None, flag("NAME", "The table to score, such as hr.people. By default, people.")
    ] = None,
    out: Annotated[
        Path | None, flag("FILE", "The file to write. By default, standard output.")
    ] = None,
) -> None:
    """Write an exported model as one SQL SELECT, which adds a score and a decision to a table."""
    from fairshift.models.exported import SQL_TABLE
    from fairshift.reading.table import read_bytes
    from fairshift.render import terminal
    from fairshift.storage.model_file import read_model

    check_outputs([out], [model])
    with naming(model.name):
        exported = read_model(read_bytes(model))
    statement = exported.to_sql(sql, SQL_TABLE if table is None else table).encode()
    if out is None:
        with terminal.to_standard_output():
            sys.stdout.buffer.write(statement)
    else:
        write_whole({out: statement})


@contextmanager
def _studying(file: Path, *options: Options) -> Iterator["Study"]:
    """Yield a study of the file, and show its progress in the terminal meanwhile."""
    with importing():
        from fairshift.render import terminal
        from fairshift.study import Study

    keywords: dict[str, Any] = {}
    for bundle in options:
        keywords |= vars(bundle)
    with terminal.progress() as progress:
        yield Study(table=file, **keywords).watched(progress)


def _deliver(
    result: "Result", report: Path | None, as_json: bool, files: Mapping[Path, bytes] | None = None
) -> None:
    """Print the result, write the report and other `files`, and exit with 3 if a target is unmet.

    If anything fails, no file at all is written.
    """
    from fairshift.render import terminal

    outputs = dict(files or {})
    if report:
        outputs[report] = result.html()
    with staged(outputs), terminal.to_standard_output():
        blocks = [] if as_json else result.blocks()
        if as_json:
            terminal.print_json(result.record(as_flag))
        terminal.print_blocks(blocks, result.audience)
        sys.stdout.flush()  # so that the finding comes first, where both streams meet
        terminal.print_notices(result.notices, blocks)
    unmet = result.unmet()
    if unmet is not None:
        terminal.print_unmet(unmet, result.has_lenient_gate)
        raise typer.Exit(NOT_MET)


class OnceEach(TyperCommand):
    """Refuses a flag that takes one value and is given two, where the last would silently win.

    It also leaves the keyword of each flag that was typed, in order, in `ctx.meta["flags"]`.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [param for param in self.params if param.param_type_name == "option"]
        single = [p for p in options if not p.multiple and not getattr(p, "is_flag", False)]

        # A first pass, by a copy of the command in which every flag keeps all of its values.
        lenient = copy(self)
        lenient.params = [copy(param) for param in self.params]
        for original, copied in zip(self.params, lenient.params, strict=True):
            if original in single:
                copied.multiple = True
        values_by_name, _, params_as_typed = lenient.make_parser(ctx).parse_args(list(args))
        ctx.meta["flags"] = [param.name for param in params_as_typed]

        for param in single:
            values = values_by_name.get(param.name or "")
            if isinstance(values, list) and len(set(values)) > 1:
                problem = Text(
                    "{flag} takes one value, and was given {values}. Give it once.",
                    flag=param.opts[0],
                    values=listed(Cell, values),
                )
                raise InputError(sentences(problem, _HINTS_IF_REPEATED.get(param.opts[0], "")))
        return super().parse_args(ctx, args)


class PanelledCommand(OnceEach):
    """Its --help shows the flags in titled panels, starting with those that a first run needs."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        titles = panel_by_flag(self.name or "")
        position = {name: index for index, name in enumerate(titles)}
        params: list[Any] = [copy(param) for param in self.get_params(ctx)]
        for param in params:
            if param.param_type_name == "option":  # typer would print any with no panel first
                param.rich_help_panel = titles.get(param.opts[0], OTHER)
            if getattr(param, "is_flag", False):
                param.metavar = ""  # it takes no value, and typer would show <bool>

        # Only this copy uses rich, so that a usage error stays plain text for a log.
        shown = copy(self)
        shown.rich_markup_mode = "rich"
        shown.add_help_option = False  # it is among the params already
        shown.params = sorted(params, key=lambda param: position.get(param.opts[0], len(position)))
        TyperCommand.format_help(shown, ctx, formatter)


def add_command(application: typer.Typer, command: Callable[..., None], name: str = "") -> None:
    """Register a function as a command, with flags in place of each parameter that is `Options`.

    Typer sees a wrapper with a flat signature, which gathers those flags into `Options` again.
    """
    bundles: dict[str, type[Options]] = {}
    flat: list[Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if hasattr(parameter.annotation, "declared"):
            bundles[parameter.name] = parameter.annotation
            flat += _flags(parameter.annotation)
        else:
            flat.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        for parameter_name, bundle in bundles.items():
            keywords = {}
            for keyword, option in bundle.declared().items():
                typed = arguments.pop(keyword)
                if typed is not None:
                    keywords[keyword] = option.parsed(typed)
            arguments[parameter_name] = bundle(**keywords)
        command(**arguments)

    wrapper.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    application.command(name or command.__name__, cls=PanelledCommand)(wrapper)


def _flags(options: type[Options]) -> Iterator[Parameter]:
    """Yield a parameter for each option, annotated so that typer makes it a flag or an argument."""
    for name, option in options.declared().items():
        if name == options.POSITIONAL:
            declaration = Argument(metavar=name.upper(), help=option.help, show_default=False)
        else:
            declaration = _flag_for(option)
        value_type = option.flag_type
        if option.is_repeated:
            value_type = GenericAlias(list, value_type)
        optional_type = value_type | None
        yield Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[optional_type, declaration],
        )


def _flag_for(option: Option[Any, Any]) -> Any:
    """Return typer's declaration of an option's flag, whose help gives any default."""
    metavar = option.metavar
    meaning = [option.help]
    if isinstance(option, OneOf) and len(metavar) > _WIDEST_METAVAR:
        metavar = "NAME"
        meaning.append(Text("Choose {choices}.", choices=listed(str, option.members, joiner="or")))
    if option.is_repeated:
        meaning.append("Repeatable.")
    if option.default not in (None, False, ()):
        meaning.append(Text("Default: {value}.", value=str(option.default)))
    return flag(metavar, str(sentences(*meaning)), option.flag)


def run(application: typer.Typer, arguments: list[str] | None) -> None:
    """Run the command line. Bad input ends in one line on standard error, and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        application(arguments, prog_name="fairshift")
    except InputError as error:
        from fairshift.render.terminal import complain

        complain(Text("Error: {message}", message=error.worded(as_flag)))
        sys.exit(BAD_INPUT)


COMMANDS: tuple[Callable[..., None], ...] = (
    tradeoff,
    audit,
    shift,
    monitor,
    predict,
    export,
    recheck,
)
