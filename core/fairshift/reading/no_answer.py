"""Values that mean no answer.

Such a value holds a phrase for it, and names nobody. Setting a real group aside would hide it, so
any word that is not known here makes the value a group: “Black, not specified”, “Other/Unknown”.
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
# Everyone has a sex, so “Not applicable” is none. Of a visa or a pregnancy, it is an answer.
_EVERYONE_HAS = frozenset({"race", "ethnicity", "ethnic", "sex", "gender", "age"})
_NOBODY = "not applicable|no co applicant"
# “Disability, not specified” has one, and “Disability status unknown” may not.
_QUESTION = (
    "(?:disability|veteran|marital) status|ethnic (?:group|origin)|sexual orientation"
    "|gender identity|n a"
)
# “Patient declined” says who gave no answer, but “Student, not specified” is a student.
_WHO = "(?:applicant|patient|client|respondent|employee|candidate|person|student|customer)"
_ASKING = (
    rf"by (?:the )?{_WHO}|{_WHO}(?= (?:declin|refus|prefer|cho|did|does|unable))"
    "|in mail internet or telephone application"
)
_NAME_NOBODY = _EVERYONE_HAS | frozenset(
    {"religion", "nationality", "status", "information", "info", "data", "value", "answer"}
    | {"response", "question", "i", "my", "the", "this", "to", "or", "and", "is", "was", "do"}
    | {"does", "did", "would", "but", "at", "time", "left", "asked", "invalid", "na", "null"}
)
_CODE = r"^(?:-?\d+|[uz])\s*[-–:=.)]\s*(?=[^\W\d])"  # as in “9 - Unknown”


def is_usual_no_answer(value: str, column: str) -> bool:
    text = re.sub(_CODE, "", value_key(re.sub(r"([a-z])([A-Z])", r"\1 \2", value)))
    if words("no_answer").has(text):
        return True
    text = re.sub(r"\b(do|does|did)n['’]?t\b", r"\1 not", re.sub(r"\bi['’]d\b", "i", text))
    text = re.sub(rf"\b(?:{_ASKING})\b", "", " ".join(re.findall(r"[^\W_]+", text)))
    phrase = f"{_PHRASE}|{_NOBODY}" if _EVERYONE_HAS & name_words(column) else _PHRASE
    rest, phrases = re.subn(rf"\b(?:{phrase})\b", "", text)
    rest = re.sub(rf"\b(?:{_QUESTION}|{_NOBODY})\b", "", rest)
    return phrases > 0 and set(rest.split()) <= _NAME_NOBODY
