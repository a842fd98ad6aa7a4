"""Arithmetic on settings, as users write it in constraints and computed outcomes."""

import ast
import functools
import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from simpleeval import SimpleEval  # type: ignore[import-untyped]

from dialin.models.settings import Categorical, Floats, Setting, finite

MAX_LENGTH = 500
MAX_DEPTH = 100
_ROUNDING = 1e-9  # so that 0.1 + 0.2 <= 0.3 holds, as it does on paper

Columns = Mapping[str, Any]  # an array of values for each setting


def _same(a: Any, b: Any) -> Any:
    return a == b if np.asarray(a).dtype.kind in "OU" else np.isclose(a, b, rtol=_ROUNDING, atol=0)


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Eq: _same,
    ast.NotEq: lambda a, b: np.logical_not(_same(a, b)),
    ast.Lt: lambda a, b: (a < b) & ~_same(a, b),
    ast.Gt: lambda a, b: (a > b) & ~_same(a, b),
    ast.LtE: lambda a, b: (a < b) | _same(a, b),
    ast.GtE: lambda a, b: (a > b) | _same(a, b),
}


def _of_one(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """numpy would take a second argument for the place to write its result."""
    return lambda x: function(x)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _of_one(getattr(np, name)) for name in ("abs", "sqrt", "exp", "log", "log10")},
    "min": lambda *terms: functools.reduce(np.minimum, terms),
    "max": lambda *terms: functools.reduce(np.maximum, terms),
}


class _Evaluator(SimpleEval):  # type: ignore[misc]
    """Works on whole columns at once, and knows nothing but arithmetic and logic."""

    def __init__(self, columns: Columns) -> None:
        super().__init__(_OPERATORS, _FUNCTIONS, columns)
        self.nodes: dict[type, Callable[[Any], Any]] = {
            kind: self.nodes[kind] for kind in (ast.Name, ast.UnaryOp, ast.BinOp, ast.Call)
        } | {
            ast.Constant: lambda node: node.value if isinstance(node.value, str) else np.float64(node.value),
            ast.BoolOp: lambda node: functools.reduce(_OPERATORS[type(node.op)], map(self.of, node.values)),
            ast.Compare: lambda node: functools.reduce(np.logical_and, (holds for holds, _, _ in self._links(node))),
            ast.IfExp: lambda node: np.where(self.of(node.test), self.of(node.body), self.of(node.orelse)),
        }

    def of(self, node: ast.expr) -> Any:
        return self.eval("", node)

    def _links(self, chain: ast.Compare) -> list[tuple[Any, Any, Any]]:
        pairs = itertools.pairwise(map(self.of, [chain.left, *chain.comparators]))
        return [(_OPERATORS[type(op)](a, b), a, b) for op, (a, b) in zip(chain.ops, pairs, strict=True)]

    def shortfall(self, node: ast.expr) -> Any:
        if isinstance(node, ast.BoolOp):
            return functools.reduce(
                np.add if isinstance(node.op, ast.And) else np.fmin, map(self.shortfall, node.values)
            )
        if not isinstance(node, ast.Compare):
            return 1.0 - self.of(node)
        total: Any = 0.0
        for holds, a, b in self._links(node):
            gap = np.log1p(np.abs(a - b)) if np.asarray(a).dtype.kind not in "OU" else 1.0
            total = total + np.where(holds, 0, np.nan_to_num(gap, nan=1e3) + 1e-300)
        return total


def _depth(node: ast.AST) -> int:
    return 1 + max(map(_depth, ast.iter_child_nodes(node)), default=0)


def column(setting: Setting, numbers: Floats) -> Any:
    """The values that formulas see, for the numbers that stand for them."""
    if not isinstance(setting, Categorical):
        return numbers
    texts = any(isinstance(choice, str) for choice in setting.known)
    return np.array(setting.known, dtype=object if texts else float)[numbers.astype(int)]


class Formula:
    """Numbers, settings, + - * / // % **, comparisons, and, or, not, if/else, and a few functions."""

    def __init__(self, text: str, settings: Mapping[str, Setting]) -> None:
        if not isinstance(text, str) or len(text) > MAX_LENGTH:
            raise ValueError(f"a formula is a text of at most {MAX_LENGTH} characters")
        self.text, self._settings = text, settings
        try:
            self._tree = ast.parse(" ".join(text.splitlines()).strip(), mode="eval").body
            too_deep = _depth(self._tree) > MAX_DEPTH
        except (RecursionError, MemoryError):
            too_deep = True
        except (SyntaxError, ValueError) as error:
            raise ValueError(f"cannot read {text!r}: {getattr(error, 'msg', error)}") from None
        if too_deep:
            raise ValueError(f"{text!r} is nested more than {MAX_DEPTH} deep")
        self._check_words()
        try:
            trial = self.values({name: column(s, s.from_unit(np.full(1, 0.5))) for name, s in settings.items()})
        except Exception as error:
            raise ValueError(f"cannot work out {text!r}: {error}") from None
        if trial.dtype.kind not in "bf":
            raise ValueError(f"{text!r} gives neither a number nor true or false")
        self.is_test = trial.dtype.kind == "b"

    def _check_words(self) -> None:
        nodes = list(ast.walk(self._tree))
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        choices = [c for setting in self._settings.values() if isinstance(setting, Categorical) for c in setting.known]
        for node in nodes:
            if isinstance(node, ast.BitXor):
                raise ValueError(f"in {self.text!r}, write ** for a power, not ^")
            if isinstance(node, ast.Tuple):
                raise ValueError(f"in {self.text!r}, write decimals with a point, not a comma")
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value not in choices:
                raise ValueError(f"in {self.text!r}, no setting has the choice {node.value!r}")
            what, known = ("function", _FUNCTIONS) if node in called else ("setting", self._settings)
            if isinstance(node, ast.Name) and node.id not in known:
                raise ValueError(f"unknown {what} {node.id!r} in {self.text!r}; the {what}s are {', '.join(known)}")

    def _over(self, columns: Columns, method: Callable[[_Evaluator, ast.expr], Any]) -> Any:
        with np.errstate(all="ignore"):
            return np.broadcast_to(method(_Evaluator(columns), self._tree), len(next(iter(columns.values()))))

    def values(self, columns: Columns) -> Any:
        return self._over(columns, _Evaluator.of)

    def shortfall(self, columns: Columns) -> Floats:
        """For a test: 0 where it holds, and more the further it is from holding."""
        shortfall: Floats = self._over(columns, _Evaluator.shortfall)
        return shortfall

    def __call__(self, recipe: Mapping[str, object]) -> float:
        columns = {name: column(s, np.array([s.read(recipe[name], name)])) for name, s in self._settings.items()}
        return finite(float(self.values(columns)[0]), self.text)
