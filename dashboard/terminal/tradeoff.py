"""fairshift tradeoff"""

from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from fairshift.analyses.curve import Curve
from fairshift.analyses.settings import Method, Settings, Sources
from fairshift.analyses.tradeoff import Tradeoff, analyse_tradeoff
from fairshift.dashboard.terminal import printing
from fairshift.dashboard.terminal.flags import (
    File,
    Json,
    Places,
    ReadFlags,
    RoleFlags,
    Seed,
    ShiftFlags,
    Test,
    flag,
)
from fairshift.dashboard.text import formats, records, sheets
from fairshift.dashboard.text import tradeoff as words
from fairshift.metrics.figures import QUALITY, Figure
from fairshift.models.frontier import DEFAULT_THRESHOLD, check_threshold

_SHOWN = (*QUALITY, Figure.IMPACT_RATIO, Figure.PARITY_GAP)
_EVERY = 5


def tradeoff(
    file: File,
    roles: RoleFlags,
    reading: ReadFlags,
    shifting: ShiftFlags,
    new: Annotated[Path | None, flag("FILE", "A new population to train and be fair for.")] = None,
    method: Annotated[
        Method | None, Option(help="How to train for it. The recommended way by default.")
    ] = None,
    test: Test = None,
    seed: Seed = 0,
    threshold: Annotated[
        float, flag("T", "The least score that is positive. 0.5 by default.")
    ] = DEFAULT_THRESHOLD,
    c: Annotated[float | None, flag("VALUE", "Choose the model at this c.", "--c")] = None,
    per_group: Annotated[
        bool, Option("--per-group", help="Let c bind small groups as hard as large ones.")
    ] = False,
    places: Places = None,
    as_json: Json = False,
) -> None:
    """Show what fairness costs, from c = 0 to the unconstrained model."""
    check_threshold(threshold)
    settings = shifting.applied(Settings(roles.roles, seed, per_group, c), method)
    with printing.progress() as progress:
        sources = Sources(
            reading.read(file), reading.read_if_given(test), reading.read_if_given(new)
        )
        result = analyse_tradeoff(sources, settings, progress)
    curve = result.curve(threshold, places)
    chosen = None if c is None else result.point_for(c)
    discussed = 0 if chosen is None else chosen
    notices = [*words.cautions_naming_point(curve, discussed), *result.notices]
    printing.print_notices(notices)
    if not as_json:
        _print(result, curve, discussed)
        return
    record = records.result_record(result.rows, notices)
    record["features"] = list(result.cohort.features)
    record["points"] = [records.point_record(curve, at) for at in range(len(curve.points))]
    if result.method:
        record["method"] = result.method
    if chosen is not None:
        record["chosen"] = record["points"][chosen] | {"c": c}
    printing.print_json(record)


def _print(result: Tradeoff, curve: Curve, discussed: int) -> None:
    last = len(curve.points) - 1
    printing.say(words.headline(curve, discussed), words.movement(curve, discussed))
    rows = [
        {"": "→" if at == discussed else "", "c": formats.c_text(curve.points[at].c)}
        | {f.label: formats.value(f, curve.estimates[f].value[at]) for f in _SHOWN}
        for at in sorted({*range(0, last, _EVERY), discussed, last})
    ]
    printing.print_sheet(pd.DataFrame(rows))
    printing.print_sheet(sheets.groups_for_reading(curve.counts[discussed]))
    printing.say(words.scoring(result.plan), f"--json gives all {last + 1} points.")
