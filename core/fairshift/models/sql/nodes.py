"""Arithmetic as SQLGlot nodes, in double precision.

SQLGlot's own operators copy both operands, which takes quadratic time over hundreds of trees. These
take their operands as they are, so a node that is used twice must be copied by the caller.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from sqlglot import exp

from fairshift.arrays import Floats

Node: TypeAlias = exp.Expr
Operand: TypeAlias = Node | float

_WIDEST_MARGIN = 100.0  # log-odds; PostgreSQL raises an error if EXP overflows or underflows


def double(value: Operand) -> Node:
    """Return a node as it is, or a number with an exponent, lest it be read as a DECIMAL."""
    if isinstance(value, exp.Expr):
        return value
    digits = repr(float(value))
    return exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)


def whole(value: int) -> Node:
    return exp.Literal(this=str(value), is_string=False)


def cast(value: Node, type_name: str) -> Node:
    return exp.Cast(this=value, to=exp.DataType.build(type_name))


def _operand(value: Operand) -> Node:
    """Return the value, in brackets if it is an operation. SQLGlot adds none by itself."""
    node = double(value)
    return exp.Paren(this=node) if isinstance(node, exp.Binary) else node


def plus(left: Operand, right: Operand) -> Node:
    return exp.Add(this=_operand(left), expression=_operand(right))


def minus(left: Operand, right: Operand) -> Node:
    return exp.Sub(this=_operand(left), expression=_operand(right))


def times(left: Operand, right: Operand) -> Node:
    return exp.Mul(this=_operand(left), expression=_operand(right))


def over(left: Operand, right: Operand) -> Node:
    return exp.Div(this=_operand(left), expression=_operand(right), typed=True)


def total(terms: Sequence[Operand]) -> Node:
    """Return the sum as a balanced tree, since engines limit the depth of an expression."""
    if len(terms) == 1:
        return double(terms[0])
    half = len(terms) // 2
    return plus(total(terms[:half]), total(terms[half:]))


def at_most(left: Operand, right: Operand) -> Node:
    return exp.LTE(this=double(left), expression=double(right))


def below(left: Operand, right: Operand) -> Node:
    return exp.LT(this=double(left), expression=double(right))


def above(left: Operand, right: Operand) -> Node:
    return exp.GT(this=double(left), expression=double(right))


def is_null(value: Node) -> Node:
    return exp.Is(this=value, expression=exp.Null())


def among(value: Node, choices: Iterable[Node]) -> Node:
    return exp.In(this=value, expressions=list(choices))


def or_else(value: Node, fallback: Operand) -> Node:
    return exp.Coalesce(this=value, expressions=[double(fallback)])


def case(
    branches: Iterable[tuple[Node, Operand]],
    otherwise: Operand | None = None,
    of: Node | None = None,
) -> Node:
    """Return the value of the first branch whose condition holds, or that equals `of`."""
    default = None if otherwise is None else double(otherwise)
    ifs = [exp.If(this=condition, true=double(value)) for condition, value in branches]
    if not ifs:
        return default or exp.Null()
    return exp.Case(this=of, ifs=ifs, default=default)


def clipped(value: Node, least: float, most: float) -> Node:
    """Return the value within limits. GREATEST and LEAST would turn NULL into a limit."""
    branches = [(below(value.copy(), least), least), (above(value.copy(), most), most)]
    return case(branches, value.copy())


def bounded_margin(margin: Node) -> Node:
    """Return log-odds that `sigmoid` can take. The probability moves by under 1e-43."""
    return clipped(margin, -_WIDEST_MARGIN, _WIDEST_MARGIN)


def sigmoid(margin: Node) -> Node:
    return over(1.0, plus(1.0, exp.Exp(this=exp.Neg(this=_operand(margin)))))


def interpolated(value: Node, knots: Floats, heights: Floats) -> Node:
    """Return `numpy.interp` of the value: straight between the knots, and flat beyond them."""
    branches: list[tuple[Node, Operand]] = [(at_most(value.copy(), knots[0]), heights[0])]
    for start in np.flatnonzero(np.diff(knots) > 0):
        end = start + 1
        slope = (heights[end] - heights[start]) / (knots[end] - knots[start])
        rise = times(slope, minus(value.copy(), knots[start]))
        branches.append((below(value.copy(), knots[end]), plus(rise, heights[start])))
    return case(branches, heights[-1])
