"""What each command writes and prints, and its exit status."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from typer import Exit

from fairshift.cli.flags import ReadFlags, RoleFlags, as_flag
from fairshift.metrics.finding import Finding, Verdict
from fairshift.notices import Notice
from fairshift.questions.audit.analysis import audit_source
from fairshift.questions.audit.by_group import chance_sentences
from fairshift.questions.audit.local_law_144 import law_note, law_sheet
from fairshift.questions.audit.quality import classes_sheet, quality_sentence
from fairshift.questions.audit.result import AuditResult
from fairshift.questions.audit.within import within_sentences
from fairshift.questions.monitor.result import MonitorResult
from fairshift.questions.monitor.words import log_advice, log_source, standing_messages
from fairshift.questions.result import StudyResult
from fairshift.questions.shift.result import ShiftResult
from fairshift.questions.shift.words import (
    distance_sentence,
    gains_sheet,
    how_chosen,
    weights_sentence,
)
from fairshift.questions.tradeoff.frontier import changes_by_group
from fairshift.questions.tradeoff.result import TradeoffResult
from fairshift.questions.tradeoff.words import movement, scoring_sentence
from fairshift.questions.workspace import RecentResults
from fairshift.render import formats
from fairshift.render import terminal as printing
from fairshift.render.csv import as_csv
from fairshift.render.finding import shortfall_sentence, verdict_sentence
from fairshift.render.phrases import PRECISION_IS_RECALL, describe_operating_point
from fairshift.render.sheets import groups_for_reading, moves_sheet
from fairshift.storage.model_file import model_bytes
from fairshift.storage.writing import staged, write_whole
from fairshift.study import Study

NOT_MET = 3


@contextmanager
def studying(
    file: Path, roles: RoleFlags, reading: ReadFlags, test: Path | None = None, seed: int = 0
) -> Iterator[Study]:
    with printing.progress() as progress:
        study = Study(file, test=test, seed=seed, **roles.keywords, **vars(reading))
        study.jobs = replace(study.jobs, memory=RecentResults(progress))
        yield study


def give_tradeoff(
    result: TradeoffResult, model: Path | None, report: Path | None, as_json: bool
) -> None:
    chosen, files, more = result.chosen, {}, []
    if model and chosen and chosen.meets_target is not False:
        files[model] = model_bytes(chosen.model)
    elif model:
        more.append(
            Notice("not_saved", "No setting meets the target, so no model was saved.", True)
        )
    _give(result, partial(_print_tradeoff, result), report, as_json, files, more)
    if result.misses_target:
        _say_why_not(result.finding)
        raise Exit(NOT_MET)


def give_audit(result: AuditResult, report: Path | None, as_json: bool) -> None:
    _give(result, partial(_print_audit, result), report, as_json)
    if result.meets_target is False:
        _say_why_not(result.finding)
        raise Exit(NOT_MET)


def give_shift(result: ShiftResult, report: Path | None, as_json: bool) -> None:
    _give(result, partial(_print_shift, result), report, as_json)


def give_monitor(
    result: MonitorResult, report: Path | None, csv: Path | None, as_json: bool
) -> None:
    _give(
        result,
        partial(_print_monitor, result),
        report,
        as_json,
        {csv: as_csv(result.periods)} if csv else {},
    )
    if result.needs_attention:
        raise Exit(NOT_MET)


def give_rows(rows: bytes, notices: Sequence[Notice], out: Path | None) -> None:
    printing.print_notices(notices)
    if out is None:
        with printing.to_standard_output():
            sys.stdout.buffer.write(rows)
    else:
        write_whole({out: rows})


def _give(
    result: StudyResult,
    print_result: Callable[[], None],
    report: Path | None,
    as_json: bool,
    files: Mapping[Path, bytes] | None = None,
    more: Sequence[Notice] = (),
) -> None:
    """All the files and the output, or no file at all."""
    files = {**(files or {}), **({report: result.html()} if report else {})}
    with staged(files), printing.to_standard_output():
        printing.print_notices([*result.notices, *more])
        if as_json:
            record = result.record(as_flag)
            record["notices"] += [{"code": each.code, "message": each.message} for each in more]
            printing.print_json(record)
        else:
            print_result()


def _print_tradeoff(result: TradeoffResult) -> None:
    analysis, at = result.discussed.analysis, result.discussed.index
    finding, sheet = result.summary()
    if result.alternatives and not result.chosen:
        printing.say(finding)
        printing.print_sheet(sheet)
        return
    printing.say(finding, movement(analysis.metrics, at, result.finding))
    printing.print_sheet(sheet)
    if analysis.today:
        printing.print_sheet(moves_sheet(changes_by_group(analysis, at)))
    if analysis.metrics.counts.breakdowns:
        printing.print_sheet(groups_for_reading(analysis.metrics.counts[at], result.finding))
    printing.say(
        f"Operating point: {describe_operating_point(analysis.settings.operating_point)}.",
        PRECISION_IS_RECALL * (analysis.settings.operating_point.rate == "labels"),
        scoring_sentence(analysis.split),
        "--json gives every point.",
    )


def _print_shift(result: ShiftResult) -> None:
    shift, (finding, sheet) = result.analysis, result.summary()
    printing.say(finding)
    printing.say(distance_sentence(shift), weights_sentence(shift))
    printing.print_sheet(sheet)
    printing.print_sheet(gains_sheet(shift))
    printing.say(how_chosen(shift))


def _print_audit(result: AuditResult) -> None:
    audit, (finding, groups) = result.analysis, result.summary()
    subject, outcome = audit.subject, audit.subject.cohort.outcome
    printing.say(finding, shortfall_sentence(result.finding))
    if subject.has_labels:
        printing.say(quality_sentence(audit.counts.everyone, outcome))
        printing.print_sheet(classes_sheet(audit.counts.everyone, outcome))
    if audit.counts.breakdowns:
        printing.print_sheet(groups)
        for sentence in [
            *chance_sentences(audit.counts, subject.has_labels),
            *(within_sentences(result.within) if result.within else ()),
        ]:
            printing.say(sentence)
    if result.law:
        printing.say("As New York City's Local Law 144 defines it:")
        printing.print_sheet(law_sheet(result.law))
        printing.say(law_note(result.law, subject.high_is_wanted))
    printing.say(audit_source(audit))


def _print_monitor(result: MonitorResult) -> None:
    monitor, (finding, sheet) = result.analysis, result.summary()
    printing.say(finding)
    printing.say("What to do:", log_advice(monitor, result.finding))
    printing.print_sheet(sheet)
    for message in standing_messages(monitor):
        printing.say(message)
    printing.say(log_source(monitor))


def _say_why_not(finding: Finding) -> None:
    """On standard error, where a pipeline's log shows it."""
    if finding.verdict is Verdict.FAILS:
        ratio, least = formats.decimal(finding.ratio, 4), finding.target
        printing.complain(
            f"Not met: the impact ratio by {finding.attribute} is {ratio}, and {least:g} is "
            "required."
        )
    elif finding.cause:
        remedy = " --beyond-chance lets that through." * finding.lacks_only_numbers
        printing.complain(f"Not met. {verdict_sentence(finding)}{remedy}")
