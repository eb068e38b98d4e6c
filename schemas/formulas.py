"""A metric of the user's own, as it is written in the configuration or in Python."""

import ast
import inspect
from typing import Annotated, Any

from pydantic import AfterValidator, Field, WithJsonSchema

from liftgate.schemas.declare import Strict

NAMES = ("tp", "fn", "fp", "tn", "positives", "negatives", "flagged", "unflagged", "rows")
FUNCTIONS = {"sqrt": 1, "log": 1, "min": 2, "max": 2}
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.USub)
_LONGEST = 300


def parsed(formula: str) -> ast.expr:
    """Arithmetic on the counts, and nothing else: a configuration must not be able to run code."""
    try:
        tree = ast.parse(formula.strip(), mode="eval").body if len(formula) <= _LONGEST else None
    except SyntaxError, ValueError:
        tree = None
    if tree is None or not _is_arithmetic(tree):
        raise ValueError(
            f"it should be a formula of up to {_LONGEST} characters, in {', '.join(NAMES)}, numbers, + - * / ** "
            "and sqrt(a), log(a), min(a, b) and max(a, b)"
        )
    return tree


def _is_arithmetic(node: ast.expr) -> bool:
    match node:
        case ast.Constant(value):
            return type(value) in (int, float)
        case ast.Name(name):
            return name in NAMES
        case ast.UnaryOp(operator, operand):
            return isinstance(operator, _OPERATORS) and _is_arithmetic(operand)
        case ast.BinOp(left, operator, right):
            return isinstance(operator, _OPERATORS) and _is_arithmetic(left) and _is_arithmetic(right)
        case ast.Call(ast.Name(name), arguments, []):
            return FUNCTIONS.get(name) == len(arguments) and all(map(_is_arithmetic, arguments))
    return False


def _checked(formula: Any) -> Any:
    if not callable(formula):
        parsed(str(formula))
        return str(formula)
    try:
        inspect.signature(formula).bind(None)
    except TypeError:
        raise ValueError("it should take one argument, the counts, as in lambda c: c.tp / c.rows") from None
    return formula


class MetricSpec(Strict):
    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")
    formula: Annotated[Any, AfterValidator(_checked), WithJsonSchema({"type": "string"})]
    """In Python, it may be a function of the counts."""
    label: str | None = Field(None, max_length=60)
    meaning: str | None = Field(None, max_length=300)
    higher_is_better: bool | None = None
    """Needed only where finding more positives and raising fewer false alarms move it opposite ways."""
