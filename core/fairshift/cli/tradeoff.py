"""fairshift tradeoff"""

from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Exit, Option

from fairshift.analyses.review.board import Decision, Review
from fairshift.analyses.review.pinning import of_model
from fairshift.analyses.review.pins import Files
from fairshift.analyses.settings import Method, Settings, Sources
from fairshift.analyses.tradeoff.analysis import Tradeoff, analyse_models, analyse_tradeoff
from fairshift.analyses.tradeoff.finder import find_setting
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.cli import printing
from fairshift.cli.flags import (
    File,
    Json,
    MinRatio,
    Model,
    Places,
    ReadFlags,
    RoleFlags,
    Seed,
    ShiftFlags,
    Test,
    flag,
)
from fairshift.cli.gate import NOT_MET, check_ratio, require_ratio
from fairshift.cli.outputs import Report, check_outputs, mark, write_report
from fairshift.fairness.notions import Notion
from fairshift.metrics.definitions import FAIRNESS, QUALITY, Metric
from fairshift.metrics.scorecard import as_record
from fairshift.models.scored_path import DEFAULT_THRESHOLD, check_threshold
from fairshift.models.search import Goal
from fairshift.models.training import ModelKind
from fairshift.notices import InputError, Notice
from fairshift.reporting.text import finder, formats, records, sheets
from fairshift.reporting.text import tradeoff as words
from fairshift.reporting.text.review import finding
from fairshift.storage.envelope import write_whole
from fairshift.storage.model_file import model_bytes

_SHOWN = (*QUALITY, *FAIRNESS)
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
        float | None, flag("T", "The least score that is positive. 0.5 by default.")
    ] = None,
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
    per_group: Annotated[
        bool, Option("--per-group", help="Let c bind small groups as hard as large ones.")
    ] = False,
    places: Places = None,
    save_model: Annotated[Path | None, flag("OUT", "Export the chosen model.")] = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Show what fairness costs, from c = 0 to the unconstrained model."""
    cut = DEFAULT_THRESHOLD if threshold is None else threshold
    check_threshold(cut)
    check_ratio(min_impact_ratio)
    check_outputs([save_model, report], [file, test, new])
    choices = sum(each is not None for each in (c, point, min_impact_ratio))
    if choices > 1 or (save_model and not choices):
        raise InputError("Choose one setting, with one of --c, --point and --min-impact-ratio.")
    goal = None
    if min_impact_ratio is not None:
        if places is not None:
            raise InputError("--min-impact-ratio chooses the setting, so leave out --places.")
        goal = Goal(
            Metric.IMPACT_RATIO, min_impact_ratio, min_precision, min_recall, threshold=threshold
        )
    elif min_precision is not None or min_recall is not None:
        raise InputError("A floor for precision or recall needs --min-impact-ratio.")
    settings = shifting.applied(
        Settings(roles.roles, seed, per_group, c, model, notion, close_gap), method
    )
    with printing.progress() as progress:
        sources = Sources(
            reading.read(file), reading.read_if_given(test), reading.read_if_given(new)
        )
        is_shift = new is not None or settings.roles.new_where is not None
        result = (analyse_models if is_shift else analyse_tradeoff)(sources, settings, progress)
        found = find_setting(result, goal, progress) if goal else None

    curve = shown = result.curve(cut, places)
    chosen = point if c is None else result.point_for(c)
    if point is not None and not 0 <= point < len(curve.points):
        raise InputError(f"--point must lie between 0 and {len(curve.points) - 1}.")
    if found is not None:
        chosen, shown = found.choice.point, result.curve(found.choice.threshold)
    notices = [*words.cautions_naming_point(shown, chosen or 0), *result.notices]
    if found is not None:
        notices.insert(
            0, Notice("search", finder.verdict(found, shown, settings), not found.is_worth_having)
        )
    if report or save_model:
        candidate = of_model(result, settings, chosen or 0, shown.thresholds[chosen or 0])
        notices += [each for each in candidate.notices if each not in result.notices]
        is_chosen = chosen is not None and (found is None or found.is_met)
        if save_model and is_chosen and candidate.rule:
            write_whole(save_model, model_bytes(candidate.rule))
        elif save_model:
            notices.append(
                Notice("not_saved", "The target is not met, so no model was saved.", True)
            )
        if report:
            others = (
                None if table is None else mark(table, reading)
                for table in (sources.new, sources.test)
            )
            files = Files(mark(sources.table, reading), *others)
            name = "This setting" if chosen is not None else "Strictest setting"
            review = Review(decision=Decision(name if is_chosen else None))
            searches = [notices[0].message] if found else []
            findings = [
                finding("The search for a setting", files.table.sha256, [s]) for s in searches
            ]
            write_report(
                report, review.with_pin(name, candidate, files, lambda _: result), findings
            )
    printing.print_notices(notices)
    if as_json:
        record = records.result_record(result.rows, notices) | _frontier_record(result, curve)
        if chosen is not None:
            record["chosen"] = records.point_record(shown, chosen)
            record["chosen"] |= {"scorecard": as_record(found.counts)} if found else {}
            record["chosen"] |= {} if c is None else {"c": c}
        printing.print_json(record)
    else:
        _print(result, shown, chosen or 0)
    if found is not None:
        require_ratio(found.counts, min_impact_ratio)
        if not found.is_met:
            raise Exit(NOT_MET)


def _frontier_record(result: Tradeoff, curve: PathMetrics) -> records.Record:
    points = [records.point_record(curve, at) for at in range(len(curve.points))]
    adapted = {"method": result.method} if result.method else {}
    return {"features": list(result.cohort.features), "points": points, **adapted}


def _print(result: Tradeoff, curve: PathMetrics, discussed: int) -> None:
    last = len(curve.points) - 1
    printing.say(words.headline(curve, discussed), words.movement(curve, discussed))
    rows = [
        {"": "→" if at == discussed else "", "Setting": words.point_label(curve.points[at])}
        | {f.label: formats.value(f, curve.estimates[f].value[at]) for f in _SHOWN}
        for at in sorted({*range(0, last, _EVERY), discussed, last})
    ]
    printing.print_sheet(pd.DataFrame(rows))
    if curve.counts.breakdowns:
        printing.print_sheet(sheets.groups_for_reading(curve.counts[discussed]))
    printing.say(words.scoring(result.split), f"--json gives all {last + 1} points.")
