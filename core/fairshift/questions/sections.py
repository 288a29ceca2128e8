"""What the other pages found, as sections of a report."""

from collections.abc import Iterator

import pandas as pd

from fairshift.cohort.cohort import public_names
from fairshift.notices import listed, quoted, without_cells
from fairshift.people.roles import Roles
from fairshift.questions.audit.analysis import Audit, subject_name
from fairshift.questions.audit.local_law_144 import LawSummary, law_note, law_sheet
from fairshift.questions.audit.proxies import Proxies, proxies_sentence
from fairshift.questions.audit.within import Within, within_sentences
from fairshift.questions.review.review import (
    ALTERNATIVES_TITLE,
    SHIFT_TITLES,
    Section,
    search_title,
)
from fairshift.questions.shift.analysis import Shift
from fairshift.questions.shift.fairness import (
    FairnessUnderShift,
    under_shift_sentence,
    under_shift_sheet,
)
from fairshift.questions.shift.words import (
    distance_sentence,
    how_chosen,
    methods_sheet,
    shift_headline,
    weights_sentence,
    what_helps,
)
from fairshift.questions.tradeoff.alternatives import Alternatives
from fairshift.questions.tradeoff.alternatives_shown import (
    alternatives_evidence,
    alternatives_headline,
    alternatives_sheet,
)
from fairshift.questions.tradeoff.search import Search, search_statement
from fairshift.questions.workspace import Files
from fairshift.render.small_groups import small_names, without_sentences_on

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
        "Proxies",
        sha256,
        [proxies_sentence(each) for each in found],
        pd.DataFrame(rows) if rows else None,
    )


def shift_names(files: Files, result: Shift) -> set[str]:
    names = public_names(result.adaptation.cohort, result.results[result.recommended].counts)
    return names | files.names


def shift_section(files: Files, result: Shift) -> Section:
    warnings = (each for each in result.notices if each.warning)
    sentences = [
        _population(files, result.adaptation.cohort.roles),
        shift_headline(result),
        *([what_helps(result)] if result.today else []),
        distance_sentence(result),
        weights_sentence(result),
        how_chosen(result),
        *(each.message for each in without_cells(warnings, shift_names(files, result))),
    ]
    return section(
        SHIFT_TITLES[0], (files.new or files.table).sha256, sentences, methods_sheet(result)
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
        sentences = without_sentences_on(small_names(audit.counts), within_sentences(within))
        yield section(f"Like with like, for {name}", sha256, list(sentences))
    if law is not None:
        note = law_note(law, audit.subject.high_is_wanted)
        yield section(f"{LAW_TITLE}, for {name}", sha256, [note], law_sheet(law))


def search_section(sha256: str, found: Search, pin: str) -> Section:
    protected = listed(found.result.settings.roles.protected)
    return section(
        search_title(pin),
        sha256,
        [f"With {protected} protected. {search_statement(found)}"],
    )


def alternatives_section(sha256: str, found: Alternatives) -> Section:
    sentences = [alternatives_headline(found), alternatives_evidence(found)]
    return section(ALTERNATIVES_TITLE, sha256, sentences, alternatives_sheet(found))
