"""What differs between SQL engines, and that SQLGlot does not translate by itself."""

import re

import sqlglot
from sqlglot import exp
from sqlglot.dialects.dialect import Dialect, Dialects, NormalizationStrategy

from fairshift.models.sql.nodes import Node, case, cast, whole
from fairshift.notices import InputError
from fairshift.text import Cell, Column, Text, listed

_NOT_SQL = {"", "dax", "prql", "tableau"}
DIALECTS = tuple(sorted({dialect.value for dialect in Dialects} - _NOT_SQL))
TESTED_DIALECTS = ("duckdb", "postgres", "spark", "sqlite")  # run against `predict`

# These can select every column but some, by `* EXCEPT` or `* EXCLUDE`.
CAN_DROP_COLUMNS = {
    *("bigquery", "clickhouse", "databricks", "duckdb", "redshift", "snowflake", "spark")
}
# These read 1e0 as a double. Others may read it as a decimal, and need a cast.
_READS_DOUBLES = {
    *("athena", "bigquery", "clickhouse", "databricks", "duckdb", "mysql", "presto", "spark"),
    *("trino", "tsql"),
}
_PRINTS_FLOATS_EXACTLY = {"databricks", "duckdb", "postgres", "spark"}
_SUBSTITUTES_VARIABLES = {"databricks", "hive", "spark", "spark2"}  # ${name}, even within quotes
_TEXT_IS_A_LARGE_OBJECT = {"oracle", "teradata"}
_CANNOT_SUBTRACT_TIMES = {"dremio", "drill", "druid", "oracle", "solr", "teradata"}  # in SQLGlot
_SECONDS_SINCE_1970 = "DATE_DIFF('SECOND', TIMESTAMP '1970-01-01 00:00:00', CAST(? AS TIMESTAMP))"
_TABLE_PART = r'"(?:[^"]|"")+"|`[^`]+`|\[[^\]]+\]|[^."`\[\]]+'


def checked_dialect(name: str) -> str:
    """Return SQLGlot's name for the dialect, or refuse it with the list of those that there are."""
    dialect = str(name).strip().lower()
    if dialect not in DIALECTS:
        message = Text(
            "There is no SQL dialect {name}. Choose from {dialects}.",
            name=Cell(str(name)),
            dialects=listed(str, DIALECTS, most=len(DIALECTS), joiner="or"),
        )
        raise InputError(message)
    return dialect


def check_column_names(columns: list[str], dialect: str) -> None:
    """Refuse names by which the engine would read some other column."""
    folding = Dialect.get_or_raise(dialect).normalization_strategy
    ignores_case = folding.name.startswith("CASE_INSENSITIVE")
    first_by_key: dict[str, str] = {}
    for column in columns:
        first = first_by_key.setdefault(column.lower(), column)
        if ignores_case and first != column:
            message = Text(
                "The columns {columns} differ only in letter case, which {dialect} ignores. Rename "
                "one, and fit the model again.",
                columns=listed(Column, [first, column]),
                dialect=dialect,
            )
            raise InputError(message)
        if not _can_be_quoted(column, dialect):
            message = Text(
                "The name of column {column} cannot be written in {dialect}. Rename it, and fit "
                "the model again.",
                column=Column(column),
                dialect=dialect,
            )
            raise InputError(message)


def _can_be_quoted(name: str, dialect: str) -> bool:
    has_variable = dialect in _SUBSTITUTES_VARIABLES and "${" in name
    return not has_variable and "\0" not in name


def table_named(name: str, dialect: str) -> exp.Table:
    """Return the table for a name such as `people`, `hr.people` or `hr."New.People"`.

    Every part is quoted. A plain word is first put in the case that the engine would give it.
    """
    is_a_name = re.fullmatch(rf"(?:{_TABLE_PART})(?:\.(?:{_TABLE_PART})){{0,2}}", name)
    if not (is_a_name and name.strip() and _can_be_quoted(name, dialect)):
        template = "The table cannot be named {name}. Give a name such as people or hr.people."
        raise InputError(Text(template, name=Cell(name)), "table")

    folding = Dialect.get_or_raise(dialect).normalization_strategy
    parts = []
    for part in re.findall(_TABLE_PART, name):
        if part[0] == '"':
            part = part[1:-1].replace('""', '"')
        elif part[0] in "`[":
            part = part[1:-1]
        elif part.isidentifier() and folding is NormalizationStrategy.LOWERCASE:
            part = part.lower()
        elif part.isidentifier() and folding is NormalizationStrategy.UPPERCASE:
            part = part.upper()
        parts.append(exp.to_identifier(part, quoted=True))
    return exp.Table(**dict(zip(("this", "db", "catalog"), reversed(parts), strict=False)))


def string(text: str, dialect: str) -> Node:
    """Return a literal that the engine reads as exactly this text."""
    if "\0" in text:
        template = "SQL cannot hold the NUL character in {value}. Remove it, and fit again."
        raise InputError(Text(template, value=Cell(text)))
    if dialect in _SUBSTITUTES_VARIABLES and "${" in text:
        pieces = re.split(r"(?<=\$)(?=\{)", text)
        return exp.Concat(expressions=[exp.Literal.string(piece) for piece in pieces])
    return exp.Literal.string(text)


def as_text(cell: Node, dialect: str) -> Node:
    return cast(cell, "VARCHAR(4000)" if dialect in _TEXT_IS_A_LARGE_OBJECT else "TEXT")


def as_double(cell: Node, dialect: str) -> Node:
    """Return a cell of any numeric type as a double."""
    if dialect == "sqlite":  # any column can hold text, which a bare cast would read as 0
        number = cast(cell.copy(), "DOUBLE")
        return case([(exp.EQ(this=number.copy(), expression=cell), number)])
    if dialect in _PRINTS_FLOATS_EXACTLY:  # so a 32-bit 0.1 is 0.1, as `predict` reads it
        return cast(as_text(cell, dialect), "DOUBLE")
    return cast(cell, "DOUBLE")


def as_seconds(cell: Node, column: str, dialect: str) -> Node:
    """Return a date or a time as whole seconds since 1970, on the clock that it is written in."""
    if dialect in _CANNOT_SUBTRACT_TIMES:
        message = Text(
            "Column {column} holds dates, which cannot be exported to {dialect}. Turn it into a "
            "number, such as a count of days, and fit the model again.",
            column=Column(column),
            dialect=dialect,
        )
        raise InputError(message)
    if dialect == "sqlite":  # it has no type for dates, and would read a number as a Julian day
        is_iso = exp.Like(this=cell.copy(), expression=exp.Literal.string("____-__-__%"))
        without_zone = exp.Anonymous(this="SUBSTR", expressions=[cell, whole(1), whole(19)])
        unix = exp.Anonymous(this="STRFTIME", expressions=[exp.Literal.string("%s"), without_zone])
        return cast(case([(is_iso, unix)]), "DOUBLE")

    seconds = exp.replace_placeholders(sqlglot.parse_one(_SECONDS_SINCE_1970, "duckdb"), cell)
    if dialect in ("mysql", "singlestore"):  # their DATEDIFF counts only days
        seconds = exp.TimestampDiff(
            this=seconds.this, expression=seconds.expression, unit=exp.var("SECOND")
        )
    return cast(seconds, "DOUBLE")


def keep_doubles_exact(statement: Node, dialect: str) -> None:
    """Rewrite, in place, each literal of `nodes.double` that the engine would read otherwise."""
    if dialect in _READS_DOUBLES:
        return
    for literal in list(statement.find_all(exp.Literal)):
        if literal.is_string or "e" not in literal.name:
            continue
        number = float(literal.name)
        if dialect != "sqlite":
            literal.replace(cast(literal.copy(), "DOUBLE"))
        elif not number.is_integer():
            # Its parser can miss the nearest double by one place, unless it has digits to spare.
            literal.set("this", f"{number:.17e}")


def kept_apart(step: exp.Select, dialect: str) -> exp.Select:
    """Return a step that the planner cannot merge into the next, and so compute at every use."""
    if dialect == "sqlite":
        return step.limit(1, copy=False).offset(0, copy=False)
    if dialect == "postgres":
        return step.offset(0, copy=False)
    return step
