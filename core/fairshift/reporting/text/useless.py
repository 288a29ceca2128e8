"""Why a model is of no use, in the words of every sentence and sheet."""

from fairshift.analyses.useless import Flaw

DOES = {
    Flaw.ONE_DECISION: "gives nearly everyone one decision",
    Flaw.NO_SKILL: "is not clearly better than picking at random",
}
_MARKS = {Flaw.ONE_DECISION: "one decision for nearly all", Flaw.NO_SKILL: "no clear skill"}


def marked(name: str, flaw: Flaw | None) -> str:
    return name if flaw is None else f"{name} ({_MARKS[flaw]})"
