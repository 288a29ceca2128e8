"""What the other pages found, as sections of a report."""

from collections.abc import Iterator

import pandas as pd

from fairshift.analyses.audit.analysis import Audit
from fairshift.analyses.audit.by_group import LawSummary
from fairshift.analyses.audit.proxies import Proxies
from fairshift.analyses.audit.within import Within
from fairshift.analyses.review.board import ALTERNATIVES_TITLE, SHIFT_TITLES, Finding, search_title
from fairshift.analyses.review.pins import Files
from fairshift.analyses.shift.analysis import Shift
from fairshift.analyses.shift.fairness import FairnessUnderShift
from fairshift.analyses.tradeoff.alternatives import Alternatives
from fairshift.analyses.tradeoff.finder import Found
from fairshift.notices import listed, quoted
from fairshift.reporting.text import alternatives, shift
from fairshift.reporting.text.audit import law_note, subject_name
from fairshift.reporting.text.audit_sheets import law_sheet
from fairshift.reporting.text.causes import proxies
from fairshift.reporting.text.finder import verdict
from fairshift.reporting.text.under_shift import under_shift_sentence, under_shift_sheet
from fairshift.reporting.text.within import like_for_like
from fairshift.tables.roles import Roles


def finding(
    title: str, sha256: str, sentences: list[str], sheet: pd.DataFrame | None = None
) -> Finding:
    table = [] if sheet is None else [sheet.columns, *sheet.astype(str).to_numpy()]
    return Finding(title, sha256, tuple(sentences), tuple(tuple(map(str, row)) for row in table))


def proxy_finding(sha256: str, found: list[Proxies]) -> Finding:
    rows = [
        {"Attribute": each.attribute, "Column": column, "Held-out AUC, alone": f"{auc:.2f}"}
        for each in found
        for column, auc in list(each.by_column.items())[:5]
    ]
    return finding(
        "Proxies", sha256, [proxies(each) for each in found], pd.DataFrame(rows) if rows else None
    )


def shift_finding(files: Files, result: Shift) -> Finding:
    sentences = [
        _population(files, result.adaptation.cohort.roles),
        shift.headline(result),
        *([shift.what_helps(result)] if result.today else []),
        shift.distance(result),
        shift.weights(result),
        shift.how_chosen(result),
    ]
    return finding(
        SHIFT_TITLES[0], (files.new or files.table).sha256, sentences, shift.methods_sheet(result)
    )


def under_shift_finding(files: Files, roles: Roles, fairness: FairnessUnderShift) -> Finding:
    sentences = [_population(files, roles), under_shift_sentence(fairness)]
    sha256 = (files.new or files.table).sha256
    return finding(SHIFT_TITLES[1], sha256, sentences, under_shift_sheet(fairness))


def _population(files: Files, roles: Roles) -> str:
    if files.new or not (where := roles.new_where):
        return f"The new population is {quoted((files.new or files.table).name)}."
    values = listed(where.values, joiner="or")
    return f"The new population is the rows whose {quoted(where.column)} is {values}."


def audit_findings(
    audit: Audit, within: Within | None, law: LawSummary | None, sha256: str
) -> Iterator[Finding]:
    name = subject_name(audit.subject)
    if within is not None:
        yield finding(f"Like with like, for {name}", sha256, like_for_like(within))
    if law is not None:
        note = law_note(law, audit.subject.high_is_wanted)
        yield finding(f"Local Law 144's table, for {name}", sha256, [note], law_sheet(law))


def search_finding(sha256: str, found: Found, pin: str | None = None) -> Finding:
    protected = listed(found.result.settings.roles.protected)
    return finding(
        search_title(pin) if pin else "The search for a setting",
        sha256,
        [f"With {protected} protected. {verdict(found)}"],
    )


def alternatives_finding(sha256: str, found: Alternatives) -> Finding:
    sentences = [alternatives.verdict(found), alternatives.how_sure(found)]
    return finding(ALTERNATIVES_TITLE, sha256, sentences, alternatives.log_sheet(found))
