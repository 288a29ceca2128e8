"""The options that have a fixed set of values. `--help` lists them, so this imports little."""

from enum import StrEnum


class ModelKind(StrEnum):
    ADDITIVE = "additive"
    LOGISTIC = "logistic"
    TREES = "trees"
    ADJUSTED = "adjusted"
    BY_GROUP = "by-group"


# These are trained on the features. The others post-process the current process's score.
OWN_MODELS = (ModelKind.ADDITIVE, ModelKind.LOGISTIC, ModelKind.TREES)


class Direction(StrEnum):
    """A monotonic constraint: which way a higher number may move the additive model's score."""

    UP = "up"
    DOWN = "down"
    FREE = "free"


class Notion(StrEnum):
    """Demographic parity, equal opportunity, equalised odds or equal precision."""

    PARITY = "parity"
    OPPORTUNITY = "opportunity"
    ODDS = "odds"
    PRECISION = "precision"


# A model can be constrained to these. Each is the same constraint, on other rows.
CONSTRAINTS = (Notion.PARITY, Notion.OPPORTUNITY, Notion.ODDS)


class Method(StrEnum):
    """Methods of domain adaptation: ways to train for a new population."""

    OLD_ONLY = "old_only"
    REWEIGHTED = "reweighted"
    NEW_ONLY = "new_only"
    UNION = "union"
    AUGMENTED = "augmented"
    COMBINED = "combined"


class Discriminator(StrEnum):
    """The classifier that tells old rows from new, to estimate importance weights."""

    LOGISTIC = "logistic"
    BOOSTED = "boosted"


class Every(StrEnum):
    """The length of a period."""

    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
