"""The keywords that name a user's own decisions or scores."""

from fairshift.api.checking import Values, number, operating_point, switch, text, texts
from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError
from fairshift.tables.columns import Kind
from fairshift.tables.role_parts import AuditedColumn, Today
from fairshift.tables.table import Table


def column_to_audit(
    prediction: object, score: object, low_is_positive: object, favoured: Values | None
) -> AuditedColumn:
    if (prediction is None) == (score is None):
        raise InputError("Name one column of decisions or scores.", "prediction", "score")
    column = str(text(prediction if score is None else score))
    return own_column(column, score is not None, low_is_positive, favoured)


def own_column(
    column: str, is_score: bool, low_is_positive: object, favoured: Values | None
) -> AuditedColumn:
    is_low = switch(low_is_positive, "low_is_positive")
    if is_low and not is_score:
        raise InputError("Only scores can be low or high. Are these scores?", "low_is_positive")
    if is_score and texts(favoured):
        raise InputError("Only decisions have favoured values, and these are scores.", "favoured")
    return AuditedColumn(column, is_score, is_low, texts(favoured))


def todays_process(
    table: Table,
    today: object,
    threshold: object,
    rate: object,
    point: OperatingPoint,
    low_is_positive: object,
    favoured: Values | None,
) -> Today | None:
    """Scores with no threshold or rate of their own take the rate of the operating point."""
    if today is None:
        if (
            (threshold, rate) != (None, None)
            or texts(favoured)
            or switch(low_is_positive, "low_is_positive")
        ):
            raise InputError("Name the column of today's decisions or scores too.", "today")
        return None
    column = table.find(str(text(today)))
    if threshold is not None and rate is not None:
        raise InputError(
            "Give today's threshold or its rate, and not both.", "today_threshold", "today_rate"
        )
    own = operating_point(number(threshold, "today_threshold"), rate, None, None, None)
    has_many = table.kinds[column] is Kind.NUMBER and table.frame[column].nunique() > 2
    is_score = own.has_rule or (has_many and not texts(favoured))
    share = own.rate if own.has_rule else point.rate if is_score else None
    read = own_column(column, is_score, low_is_positive, favoured)
    return Today(**vars(read), threshold=own.threshold, rate=None if share == "today" else share)
