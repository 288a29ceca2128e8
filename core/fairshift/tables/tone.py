"""Whether a name or a value stands for something that people want."""

from fairshift.tables.spelling import name_words

_UNWANTED_WORDS = frozenset(
    {"default", "defaulted", "recid", "recidivism", "rearrested", "reoffended", "fraud", "bad"}
    | {"disease", "died", "death", "rejected", "denied", "refused", "failed", "fail", "fired"}
    | {"declined", "charged", "arrested", "sick", "late", "churn", "dismissed", "negative"}
    | {"reject", "deny", "searched", "terminated"}
)
_WANTED_WORDS = frozenset(
    {"approved", "accepted", "admitted", "hired", "good", "pass", "passed", "repaid", "positive"}
    | {"granted", "paid", "healthy", "promoted", "selected", "offer", "accept", "survived"}
    | {"admit", "hire", "approve", "offered", "shortlisted"}
)
NEGATIONS = frozenset({"no", "not", "non", "never"})


def tone(text: str) -> int:
    """1 for what people want, -1 for what they do not, and 0 where the words do not say."""
    words = name_words(text)
    tone = -1 if words & _UNWANTED_WORDS else int(bool(words & _WANTED_WORDS))
    return -tone if words & NEGATIONS else tone
