"""fairshift audit"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Annotated

from fairshift.analyses.audit.analysis import Audit, audit_column
from fairshift.analyses.audit.by_group import Within, compare_within, law_summary
from fairshift.analyses.audit.causes import rank_proxies
from fairshift.analyses.review.board import Finding, Review
from fairshift.analyses.review.pinning import of_column
from fairshift.analyses.review.pins import Files
from fairshift.analyses.settings import Settings, Sources
from fairshift.cli import printing
from fairshift.cli.flags import (
    File,
    Json,
    MinRatio,
    Places,
    ReadFlags,
    RoleFlags,
    flag,
)
from fairshift.cli.gate import check_ratio, require_ratio
from fairshift.cli.outputs import Report, check_outputs, mark, write_report
from fairshift.metrics.scorecard import as_record
from fairshift.notices import InputError
from fairshift.reporting.text import audit as words
from fairshift.reporting.text import audit_sheets, records, sheets
from fairshift.reporting.text.review import finding, proxy_finding
from fairshift.tables.roles import AuditedColumn


def audit(
    file: File,
    roles: RoleFlags,
    reading: ReadFlags,
    prediction: Annotated[str | None, flag("COL", "A column of decisions.")] = None,
    score: Annotated[str | None, flag("COL", "A column of scores.")] = None,
    threshold: Annotated[float | None, flag("T", "The least score that is positive.")] = None,
    places: Places = None,
    within: Annotated[str | None, flag("COL", "Also compare groups within this column.")] = None,
    min_impact_ratio: MinRatio = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Examine decisions or scores that are already in the file. Nothing is trained."""
    check_ratio(min_impact_ratio)
    check_outputs([report], [file])
    rules = sum(each is not None for each in (threshold, places))
    if (prediction is None) == (score is None) or rules != (score is not None):
        raise InputError(
            "Give either --prediction COL, or --score COL with one of --threshold T and --places N."
        )
    column = AuditedColumn(score or prediction or "", is_score=score is not None)
    settings = Settings(replace(roles.roles, audited=column))
    with printing.progress():
        table = reading.read(file)
        subject = audit_column(Sources(table), settings)
        if threshold is None:
            threshold = subject.first_threshold if places is None else subject.threshold_for(places)
        result = subject.at(threshold)
        compared = None if within is None else compare_within(result, within)
        if report is not None:
            files = Files(mark(table, reading))
            review = Review().with_pin(
                column.column, of_column(result, settings, None), files, None
            )
            write_report(report, review, _findings(result, compared, table.digest))
    printing.print_notices(result.notices)
    if as_json:
        printing.print_json(_record(result, compared))
    else:
        _print(result, compared)
    require_ratio(result.counts, min_impact_ratio)


def _findings(result: Audit, within: Within | None, sha256: str) -> Iterator[Finding]:
    subject = result.subject
    if not subject.people.attributes:
        return
    summary = law_summary(result)
    note = words.law_note(summary, subject.people.favourable_is_positive)
    yield finding(
        "As a Local Law 144 summary lists it", sha256, [note], audit_sheets.law_sheet(summary)
    )
    if within is not None:
        yield finding("Like with like", sha256, words.like_for_like(within))
    if subject.cohort.features and (
        found := rank_proxies(subject.cohort, subject.rows[subject.shuffled(0)])
    ):
        yield proxy_finding(sha256, found)


def _record(result: Audit, within: Within | None) -> records.Record:
    record = records.result_record(result.subject.row_counts, result.notices)
    record["scorecard"] = as_record(result.counts)
    record["threshold"] = result.threshold if result.subject.has_scores else None
    if within is not None:
        record["within"] = [
            {
                "attribute": each.attribute,
                "group": each.group,
                "reference": each.reference,
                "overall_gap": asdict(each.gaps.overall),
                "within_gap": asdict(each.gaps.within),
                "reverses": each.gaps.reverses,
            }
            for each in within.comparisons
        ]
    return record


def _print(result: Audit, within: Within | None) -> None:
    subject, outcome = result.subject, result.subject.cohort.outcome
    printing.say(words.headline(result))
    if subject.has_labels:
        printing.say(words.quality(result.counts.everyone, outcome))
        printing.print_sheet(audit_sheets.classes_sheet(result.counts.everyone, outcome))
    if result.counts.breakdowns:
        printing.print_sheet(
            sheets.groups_for_reading(result.counts, sheets.audit_figures(subject.has_labels))
        )
        for sentence in [
            *words.chance(result.counts, subject.has_labels),
            *(words.like_for_like(within) if within else ()),
        ]:
            printing.say(sentence)
        summary = law_summary(result)
        printing.print_sheet(audit_sheets.law_sheet(summary))
        printing.say(words.law_note(summary, outcome.favourable_is_positive))
    printing.say(words.source(result))
