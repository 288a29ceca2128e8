"""What the other pages found, as sections of a report."""

from collections.abc import Iterator

import pandas as pd

from fairshift.analyses.audit.analysis import Audit
from fairshift.analyses.audit.by_group import LawSummary
from fairshift.analyses.audit.proxies import Proxies
from fairshift.analyses.audit.within import Within
from fairshift.analyses.review.board import ALTERNATIVES_TITLE, SHIFT_TITLES, Section, search_title
from fairshift.analyses.review.pins import Files
from fairshift.analyses.sharing import public_names
from fairshift.analyses.shift.analysis import Shift
from fairshift.analyses.shift.fairness import FairnessUnderShift
from fairshift.analyses.tradeoff.alternatives import Alternatives
from fairshift.analyses.tradeoff.finder import Found
from fairshift.notices import listed, quoted, without_cells
from fairshift.reporting.text import alternatives, shift
from fairshift.reporting.text.audit import law_note, subject_name
from fairshift.reporting.text.audit_sheets import law_sheet
from fairshift.reporting.text.causes import proxies
from fairshift.reporting.text.finder import verdict
from fairshift.reporting.text.small_groups import small_names, without_sentences_on
from fairshift.reporting.text.under_shift import under_shift_sentence, under_shift_sheet
from fairshift.reporting.text.within import like_for_like
from fairshift.tables.roles import Roles

LAW_TITLE = "Local Law 144's table"


def section(
    title: str, sha256: str, sentences: list[str], sheet: pd.DataFrame | None = None
) -> Section:
    table = [] if sheet is None else [sheet.columns, *sheet.astype(str).to_numpy()]
    return Section(title, sha256, tuple(sentences), tuple(tuple(map(str, row)) for row in table))


def proxy_section(sha256: str, found: list[Proxies]) -> Section:
    rows = [
        {"Attribute": each.attribute, "Column": column, "Held-out AUC, alone": f"{auc:.2f}"}
        for each in found
        for column, auc in list(each.by_column.items())[:5]
    ]
    return section(
        "Proxies", sha256, [proxies(each) for each in found], pd.DataFrame(rows) if rows else None
    )


def shift_names(files: Files, result: Shift) -> set[str]:
    names = public_names(result.adaptation.cohort, result.results[result.recommended].counts)
    return names | files.names


def shift_section(files: Files, result: Shift) -> Section:
    warnings = (each for each in result.notices if each.warning)
    sentences = [
        _population(files, result.adaptation.cohort.roles),
        shift.headline(result),
        *([shift.what_helps(result)] if result.today else []),
        shift.distance(result),
        shift.weights(result),
        shift.how_chosen(result),
        *(each.message for each in without_cells(warnings, shift_names(files, result))),
    ]
    return section(
        SHIFT_TITLES[0], (files.new or files.table).sha256, sentences, shift.methods_sheet(result)
    )


def under_shift_section(files: Files, roles: Roles, fairness: FairnessUnderShift) -> Section:
    sentences = [_population(files, roles), under_shift_sentence(fairness)]
    sha256 = (files.new or files.table).sha256
    return section(SHIFT_TITLES[1], sha256, sentences, under_shift_sheet(fairness))


def _population(files: Files, roles: Roles) -> str:
    if files.new or not (where := roles.new_where):
        return f"The new population is {quoted((files.new or files.table).name)}."
    values = listed(where.values, joiner="or")
    return f"The new population is the rows whose {quoted(where.column)} is {values}."


def audit_sections(
    audit: Audit, within: Within | None, law: LawSummary | None, sha256: str
) -> Iterator[Section]:
    name = subject_name(audit.subject)
    if within is not None:
        sentences = without_sentences_on(small_names(audit.counts), like_for_like(within))
        yield section(f"Like with like, for {name}", sha256, list(sentences))
    if law is not None:
        note = law_note(law, audit.subject.high_is_wanted)
        yield section(f"{LAW_TITLE}, for {name}", sha256, [note], law_sheet(law))


def search_section(sha256: str, found: Found, pin: str) -> Section:
    protected = listed(found.result.settings.roles.protected)
    return section(
        search_title(pin),
        sha256,
        [f"With {protected} protected. {verdict(found)}"],
    )


def alternatives_section(sha256: str, found: Alternatives) -> Section:
    sentences = [alternatives.verdict(found), alternatives.how_sure(found)]
    return section(ALTERNATIVES_TITLE, sha256, sentences, alternatives.log_sheet(found))
