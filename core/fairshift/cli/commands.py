"""The commands and their flags. What they run is imported only then, so that --help is quick."""

import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fairshift.cli.flags import (
    BeyondChance,
    DirectionFlags,
    File,
    Json,
    MinRatio,
    Model,
    OperatingFlags,
    ReadFlags,
    Report,
    RoleFlags,
    Seed,
    ShiftFlags,
    Test,
    TodayFlags,
    as_flag,
    check_outputs,
    flag,
)
from fairshift.cli.monitoring import monitor
from fairshift.cli.parsing import Repeated
from fairshift.notices import InputError
from fairshift.options import Method, ModelKind, Notion

BAD_INPUT = 2


def tradeoff(
    file: File,
    roles: RoleFlags,
    reading: ReadFlags,
    operating: OperatingFlags,
    today: TodayFlags,
    shifting: ShiftFlags,
    new: Annotated[Path | None, flag("FILE", "A new population to train and be fair for.")] = None,
    method: Annotated[
        Method | None, Option(help="How to train for it. The recommended way by default.")
    ] = None,
    test: Test = None,
    seed: Seed = 0,
    notion: Annotated[Notion, Option(help="What is to be equal between groups.")] = Notion.PARITY,
    model: Model = ModelKind.LOGISTIC,
    close_gap: Annotated[
        bool, Option("--close-gap", help="Go on past c = 0 until the real rates meet.")
    ] = False,
    c: Annotated[float | None, flag("VALUE", "Choose the model at this c.", "--c")] = None,
    point: Annotated[int | None, flag("N", "Choose the Nth point, from 0, the strictest.")] = None,
    min_impact_ratio: MinRatio = None,
    min_precision: Annotated[float | None, flag("P", "A floor for that search.")] = None,
    min_recall: Annotated[float | None, flag("R", "A floor for that search.")] = None,
    beyond_chance: BeyondChance = False,
    alternatives: Annotated[
        bool, Option("--alternatives", help="Search for a fairer process than today's.")
    ] = False,
    no_inferred_groups: Annotated[
        bool, Option("--no-inferred-groups", help="Try nothing that infers anyone's group.")
    ] = False,
    tolerance: Annotated[
        float | None, flag("SHARE", "The rise in bad outcomes among the favoured that is no loss.")
    ] = None,
    per_group: Annotated[
        bool, Option("--per-group", help="Let c bind small groups as hard as large ones.")
    ] = False,
    save_model: Annotated[Path | None, flag("OUT", "Export the chosen model.")] = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Show what fairness costs, from c = 0 to the unconstrained model."""
    from fairshift.cli import answers

    check_outputs([save_model, report], [file, test, new])
    if save_model and not alternatives and (c, point, min_impact_ratio) == (None, None, None):
        raise InputError("Choose the setting to save.", "c", "point", "min_impact_ratio")
    with answers.studying(file, roles, reading, test, seed) as study:
        result = study.tradeoff(
            model=model,
            notion=notion,
            close_gap=close_gap,
            per_group=per_group,
            c=c,
            point=point,
            min_impact_ratio=min_impact_ratio,
            min_precision=min_precision,
            min_recall=min_recall,
            beyond_chance=beyond_chance,
            alternatives=alternatives,
            no_inferred_groups=no_inferred_groups,
            tolerance=tolerance,
            new=new,
            method=method,
            **operating.keywords,
            **today.keywords,
            **shifting.keywords,
        )
    answers.give_tradeoff(result, save_model, report, as_json)


def audit(
    file: File,
    roles: RoleFlags,
    reading: ReadFlags,
    operating: OperatingFlags,
    direction: DirectionFlags,
    prediction: Annotated[str | None, flag("COL", "A column of decisions.")] = None,
    score: Annotated[str | None, flag("COL", "A column of scores.")] = None,
    within: Annotated[Repeated, flag("COL", "Compare people alike in this. Repeatable.")] = None,
    min_impact_ratio: MinRatio = None,
    beyond_chance: BeyondChance = False,
    local_law_144: Annotated[
        bool, Option("--local-law-144", help="Add the table of New York City's law.")
    ] = False,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Examine decisions or scores that are already in the file. Nothing is trained."""
    from fairshift.cli import answers

    check_outputs([report], [file])
    with answers.studying(file, roles, reading) as study:
        result = study.audit(
            prediction=prediction,
            score=score,
            within=within,
            beyond_chance=beyond_chance,
            local_law_144=local_law_144,
            **vars(direction),
            min_impact_ratio=min_impact_ratio,
            **operating.keywords,
        )
    answers.give_audit(result, report, as_json)


def shift(
    old: Annotated[Path, Argument(metavar="OLD", help="The rows to train on.")],
    roles: RoleFlags,
    reading: ReadFlags,
    operating: OperatingFlags,
    today: TodayFlags,
    shifting: ShiftFlags,
    new: Annotated[
        Path | None, Argument(metavar="NEW", help="The new population, with or without labels.")
    ] = None,
    test: Test = None,
    seed: Seed = 0,
    model: Model = ModelKind.LOGISTIC,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Show how a new population differs, and which way of adapting to it helps."""
    from fairshift.cli import answers

    check_outputs([report], [old, new, test])
    with answers.studying(old, roles, reading, test, seed) as study:
        result = study.shift(
            new, model=model, **operating.keywords, **today.keywords, **shifting.keywords
        )
    answers.give_shift(result, report, as_json)


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="An exported model.")],
    file: File,
    reading: ReadFlags,
    out: Annotated[
        Path | None, flag("OUT.csv", "Where to write. Standard output by default.")
    ] = None,
    reasons: Annotated[
        int | None, flag("N", "Add N reasons for each unfavourable decision.")
    ] = None,
) -> None:
    """Write the file's rows with a score and a decision added."""
    from fairshift.cli import answers
    from fairshift.questions.predict import predict_file

    check_outputs([out], [model, file])
    answers.give_rows(*predict_file(model, file, reading.options, reasons), out)


COMMANDS: tuple[Callable[..., None], ...] = (tradeoff, audit, shift, monitor, predict)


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
