"""--min-impact-ratio, which lets a pipeline stop on an unfair result."""

import typer

from fairshift.cli import printing
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.notices import InputError
from fairshift.reporting.text import formats

NOT_MET = 3


def check_ratio(least: float | None) -> None:
    if least is not None and not 0 <= least <= 1:
        raise InputError(
            f"--min-impact-ratio must lie between 0 and 1, such as 0.8, and not {least:g}."
        )


def require_ratio(counts: Counts, least: float | None) -> None:
    """An attribute whose ratio is undefined fails too, or it would pass unexamined."""
    if least is None:
        return
    parts = [counts.only(part) for part in counts.breakdowns] or [counts]
    for part in parts:
        ratio = part.estimate(Metric.IMPACT_RATIO).value
        if not ratio >= least:
            by = "".join(f" by {each.attribute}" for each in part.breakdowns)
            printing.complain(
                f"Not met: the impact ratio{by} is {formats.decimal(ratio, 4)}, and {least:g} is "
                "required."
            )
            raise typer.Exit(NOT_MET)
