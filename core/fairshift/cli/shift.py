"""fairshift shift"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from fairshift.analyses.settings import Settings, Sources
from fairshift.analyses.shift.analysis import analyse_shift
from fairshift.cli import printing
from fairshift.cli.flags import (
    Json,
    Model,
    ReadFlags,
    RoleFlags,
    Seed,
    ShiftFlags,
    Test,
)
from fairshift.metrics.scorecard import as_record
from fairshift.models.training import ModelKind
from fairshift.reporting.text import records
from fairshift.reporting.text import shift as words


def shift(
    old: Annotated[Path, Argument(metavar="OLD", help="The rows to train on.")],
    roles: RoleFlags,
    reading: ReadFlags,
    shifting: ShiftFlags,
    new: Annotated[
        Path | None, Argument(metavar="NEW", help="The new population, with or without labels.")
    ] = None,
    test: Test = None,
    seed: Seed = 0,
    model: Model = ModelKind.LOGISTIC,
    as_json: Json = False,
) -> None:
    """Show how a new population differs, and which way of adapting to it helps."""
    settings = shifting.applied(Settings(roles.roles, seed, model=model))
    with printing.progress() as progress:
        sources = Sources(
            reading.read(old), reading.read_if_given(test), reading.read_if_given(new)
        )
        result = analyse_shift(sources, settings, progress)
    printing.print_notices(result.notices)
    if not as_json:
        printing.say(words.headline(result))
        printing.say(words.distance(result), words.weights(result))
        printing.print_sheet(words.methods_sheet(result))
        printing.print_sheet(words.changes_sheet(result))
        printing.say(words.how_chosen(result))
        return
    record = records.result_record(result.rows, result.notices)
    record["discriminator_auc"] = result.adaptation.reweighting.auc
    record["effective_sample_size"] = result.adaptation.reweighting.effective_sample_size
    record["methods"] = [
        {
            "method": method,
            "scorecard": as_record(each.counts),
            "estimated_accuracy": each.estimated_accuracy,
        }
        for method, each in result.results.items()
    ]
    record["recommended"] = result.recommended
    printing.print_json(record)
