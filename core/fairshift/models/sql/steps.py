"""Name intermediate values, so that each is written once, and nest them into one query.

The names must stay out of the result. An engine with `* EXCEPT` adds them to the table step by
step, and drops them at the end. Any other works them out in a subquery on the current row.
"""

from dataclasses import dataclass, field
from itertools import pairwise

from sqlglot import exp

from fairshift.models.sql.dialects import CAN_DROP_COLUMNS, kept_apart
from fairshift.models.sql.nodes import Node, cast, is_null

SCORE = "fairshift_score"
DECISION = "fairshift_decision"
_ROW = "fairshift_row"  # the alias of the user's table
_PREFIX = "fairshift__"


def cell_of(column: str) -> Node:
    """Return one of the user's columns. SQLite would read an unqualified, absent one as text."""
    return exp.Column(this=exp.to_identifier(column, quoted=True), table=exp.to_identifier(_ROW))


@dataclass
class Steps:
    """Named values in layers. The first reads the table, and each other the layers before it."""

    dialect: str
    layers: list[dict[str, Node]] = field(default_factory=list)
    layer_of: dict[str, int] = field(default_factory=dict)

    def named(self, meaning: str, value: Node) -> Node:
        """Add a value to the earliest layer that can compute it, and return a reference to it."""
        name = f"{_PREFIX}{meaning}_{len(self.layer_of) + 1}"
        layer = 1 + max((self.layer_of[used] for used in _names_in(value)), default=-1)
        if layer == len(self.layers):
            self.layers.append({})
        self.layers[layer][name] = value
        self.layer_of[name] = layer
        return exp.column(name)

    def query(self, table: exp.Table, score: Node, decision: Node) -> exp.Select:
        """Return the table's columns with a score, and a decision that reads the column `SCORE`."""
        if self.dialect in CAN_DROP_COLUMNS:
            scored, tables = self._beside_the_table(table, score)
        else:
            scored = self._from_table(table, [_alias(self._subquery(score), SCORE)])
            tables = []
        query = exp.Select(expressions=[exp.Star(), _alias(decision, DECISION)])
        return _with(query.from_(f"{_PREFIX}scored"), [*tables, (f"{_PREFIX}scored", scored)])

    def _from_table(self, table: exp.Table, added: list[Node]) -> exp.Select:
        """Return the table's columns and those `added`, or fail if it has a name of ours.

        Some engines would silently read the table's column in place of ours, such as last
        quarter's score. Beside one row that has the same names, they report it as ambiguous.
        """
        ours = [SCORE, DECISION]
        if self.dialect in CAN_DROP_COLUMNS:
            ours += self.layer_of
        blanks = [_alias(cast(exp.Null(), "INT"), name) for name in ours]
        reserved = exp.Select(expressions=blanks).subquery(f"{_PREFIX}reserved")
        all_blank = is_null(exp.Coalesce(this=exp.column(SCORE), expressions=_columns(ours[1:])))

        every_column = exp.Column(this=exp.Star(), table=exp.to_identifier(_ROW))
        select = exp.Select(expressions=[every_column, *added])
        select.from_(exp.alias_(table, _ROW, table=True), copy=False)
        return select.join(reserved, join_type="cross", copy=False).where(all_blank, copy=False)

    def _beside_the_table(
        self, table: exp.Table, score: Node
    ) -> tuple[exp.Select, list[tuple[str, exp.Select]]]:
        """Return the scored table, and the common table expressions that it reads."""
        tables: list[tuple[str, exp.Select]] = []
        for number, layer in enumerate(self.layers, 1):
            added = [_alias(value, name) for name, value in layer.items()]
            if tables:
                step = exp.Select(expressions=[exp.Star(), *added])
                step.from_(tables[-1][0], copy=False)
            else:
                step = self._from_table(table, added)
            tables.append((f"{_PREFIX}step_{number}", step))
        users_columns = exp.Star(except_=_columns(list(self.layer_of)))
        scored = exp.Select(expressions=[users_columns, _alias(score, SCORE)])
        return scored.from_(tables[-1][0], copy=False), tables

    def _subquery(self, score: Node) -> Node:
        """Return the score as a scalar subquery. A step passes on only what later ones read."""
        selects = [exp.Select(expressions=[score])]
        needed = _names_in(score)
        for layer in reversed(self.layers):
            passed_on = sorted(needed - layer.keys())
            added = [_alias(value, name) for name, value in layer.items()]
            step = exp.Select(expressions=[*_columns(passed_on), *added])
            selects.insert(0, kept_apart(step, self.dialect))
            needed = set(passed_on).union(*map(_names_in, layer.values()))

        tables = []
        for number, (step, reader) in enumerate(pairwise(selects), 1):
            name = f"{_PREFIX}step_{number}"
            if self.dialect == "sqlite":  # its parser has no room for so many nested queries
                tables.append((name, step))
                reader.from_(name, copy=False)
            else:  # where WITH may be allowed only at the top
                reader.from_(step.subquery(name, copy=False), copy=False)
        return exp.Subquery(this=_with(selects[-1], tables))


def _names_in(value: Node) -> set[str]:
    """Return the names of the intermediate values that this one reads."""
    return {column.name for column in value.find_all(exp.Column) if not column.table}


def _columns(names: list[str]) -> list[Node]:
    return [exp.column(name) for name in names]


def _alias(value: Node, name: str) -> Node:
    return exp.Alias(this=value, alias=exp.to_identifier(name))


def _with(query: exp.Select, tables: list[tuple[str, exp.Select]]) -> exp.Select:
    for name, select in tables:
        query.with_(name, as_=select, copy=False)
    return query
