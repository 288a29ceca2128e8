"""Recognise non-response, such as "Prefer not to say", among the values of a column.

A value is non-response if it holds a known phrase for that, and otherwise only filler words.
Setting a real group aside would hide it, so any word that is not known here makes the value a
group, as in "Black, not specified" and "Other/Unknown".
"""

import re

from fairshift.reading.spelling import name_words, value_key
from fairshift.vocabulary import words

_TELL = (
    r"(?:to )?(?:self )?(?:say|answer|state|respond|reply|disclose|identify|specify|provide|report"
    r"|share|declare|furnish|indicate|give|tell)"
)
_TOLD = (
    "known|stated|specified|provided|recorded|reported|available|disclosed|answered|given|asked"
    "|collected|obtained|declared|indicated|supplied|entered|captured|documented|ascertained"
)
_PHRASE = "|".join(
    [
        rf"(?:prefer(?:s|red)?|choo?ses?|elect(?:s|ed)?|rather|wish(?:es)?) (?:to )?not {_TELL}",
        rf"not (?:wish|want|care|like|choose) {_TELL}",
        rf"(?:declin|refus)(?:e|es|ed|al)(?: {_TELL})?",
        rf"(?:unable|unwilling) (?:{_TELL}|to (?:obtain|collect|determine))",
        rf"(?:did|do|does) not (?:know|(?!(?:self )?identify){_TELL})",
        "did not self identify",
        rf"not (?:yet )?(?:{_TOLD})",
        "un(?:known|stated|specified|disclosed|reported|recorded|available|answered|obtainable)",
        "no (?:answer|response|reply|data|information)|non ?response|missing|withheld|blank|unk",
    ]
)
# Everyone has a sex, so "Not applicable" is non-response. Of a visa or a pregnancy, it is not.
_EVERYONE_HAS = frozenset({"race", "ethnicity", "ethnic", "sex", "gender", "age"})
_NOT_APPLICABLE = "not applicable|no co applicant"
# These only repeat the question. "Disability status unknown" names no group, whereas "Disability,
# not specified" does.
_QUESTION = (
    "(?:disability|veteran|marital) status|ethnic (?:group|origin)|sexual orientation"
    "|gender identity|n a"
)
# "Patient declined" says who gave no answer, but "Student, not specified" is a student.
_WHO = "(?:applicant|patient|client|respondent|employee|candidate|person|student|customer)"
_ASKING = (
    rf"by (?:the )?{_WHO}|{_WHO}(?= (?:declin|refus|prefer|cho|did|does|unable))"
    "|in mail internet or telephone application"
)
_FILLER_WORDS = _EVERYONE_HAS | frozenset(
    {"religion", "nationality", "status", "information", "info", "data", "value", "answer"}
    | {"response", "question", "i", "my", "the", "this", "to", "or", "and", "is", "was", "do"}
    | {"does", "did", "would", "but", "at", "time", "left", "asked", "invalid", "na", "null"}
)
_CODE = r"^(?:-?\d+|[uz])\s*[-–:=.)]\s*(?=[^\W\d])"  # as in "9 - Unknown"


def is_usual_no_answer(value: str, column: str) -> bool:
    """Return whether the value means that the person gave no answer.

    The `column`'s name decides only whether "Not applicable" does.
    """
    text = re.sub(r"([a-z])([A-Z])", r"\1 \2", value)  # NotStated
    text = re.sub(_CODE, "", value_key(text))
    if words("no_answer").has(text):
        return True

    text = re.sub(r"\bi['’]d\b", "i", text)
    text = re.sub(r"\b(do|does|did)n['’]?t\b", r"\1 not", text)
    text = " ".join(re.findall(r"[^\W_]+", text))  # without punctuation
    text = re.sub(rf"\b(?:{_ASKING})\b", "", text)

    phrase = _PHRASE
    if _EVERYONE_HAS & name_words(column):
        phrase = f"{_PHRASE}|{_NOT_APPLICABLE}"
    rest, phrases_found = re.subn(rf"\b(?:{phrase})\b", "", text)
    rest = re.sub(rf"\b(?:{_QUESTION}|{_NOT_APPLICABLE})\b", "", rest)
    return phrases_found > 0 and set(rest.split()) <= _FILLER_WORDS
