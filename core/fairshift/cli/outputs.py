"""--report and --save-model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from fairshift.analyses.review.board import Finding, Review
from fairshift.analyses.review.pins import FileMark
from fairshift.cli.flags import ReadFlags, flag
from fairshift.notices import InputError, quoted
from fairshift.reporting.report.render import report_bytes
from fairshift.storage.envelope import write_whole
from fairshift.tables.table import Table

Report = Annotated[Path | None, flag("OUT.html", "Write a report that opens offline.")]


def mark(table: Table, reading: ReadFlags) -> FileMark:
    return FileMark(table.name, table.digest, reading.options)


def write_report(path: Path, review: Review, findings: Iterable[Finding]) -> None:
    for finding in findings:
        review = review.with_finding(finding)
    write_whole(path, report_bytes(review))


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(
                f"Writing {quoted(path)} would overwrite another of this command's files. Choose "
                "another name."
            )
        taken.add(path.resolve())
