"""The command that follows a log over time."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fairshift.cli.flags import (
    DirectionFlags,
    Json,
    MinRatio,
    ReadFlags,
    Report,
    RoleFlags,
    check_outputs,
    flag,
)
from fairshift.options import Every


def monitor(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="The log, in one file or more.")],
    roles: RoleFlags,
    reading: ReadFlags,
    direction: DirectionFlags,
    period: Annotated[str | None, flag("COL", "A column of dates or periods.")] = None,
    prediction: Annotated[str | None, flag("COL", "A column of decisions.")] = None,
    score: Annotated[str | None, flag("COL", "A column of scores.")] = None,
    threshold: Annotated[float | None, flag("T", "The least score that is positive.")] = None,
    model_file: Annotated[Path | None, flag("M", "Or an exported model, to decide.")] = None,
    every: Annotated[Every | None, Option(help="The length of a period of dates.")] = None,
    baseline: Annotated[int, flag("N", "The first N periods are the baseline. 1 by default.")] = 1,
    labels: Annotated[Path | None, flag("FILE", "Labels that came later.")] = None,
    key: Annotated[str | None, flag("COL", "The column that joins them to the log.")] = None,
    min_impact_ratio: MinRatio = None,
    min_change: Annotated[
        float | None, flag("SHARE", "The least change worth an alert. 0.03 by default.")
    ] = None,
    report: Report = None,
    csv: Annotated[Path | None, flag("OUT.csv", "Write every period's figures.", "--csv")] = None,
    as_json: Json = False,
) -> None:
    """Follow a log of decisions over time. Exit with status 3 if it needs attention."""
    from fairshift.cli import answers

    check_outputs([report, csv], [*files, labels, model_file])
    change: dict[str, Any] = {} if min_change is None else {"min_change": min_change}
    with answers.studying(files[0], roles, reading) as study:
        result = study.monitor(
            *files[1:],
            period=period,
            prediction=prediction,
            score=score,
            threshold=threshold,
            model_file=model_file,
            every=every,
            baseline=baseline,
            labels=labels,
            key=key,
            min_impact_ratio=min_impact_ratio,
            **change,
            **vars(direction),
        )
    answers.give_monitor(result, report, csv, as_json)
