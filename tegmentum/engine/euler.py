"""The tuned engine's integrator: forward Euler, with all that depends on parameters alone done beforehand."""

import ast
import re
from collections.abc import Collection
from typing import Any

import brian2 as b2

from tegmentum.engine.blueprint import CLOCK_STEPS
from tegmentum.engine.brian_internals import DEFAULT_UNITS

_PURE = {"sqrt", "exp", "log", "abs", "int", "clip", "dt", *DEFAULT_UNITS}


class Euler(ast.NodeTransformer):
    """A Brian2 state updater. `hoisted` maps each expression that it expects ready to its variable."""

    def __init__(
        self, equations: b2.Equations, constants: Collection[str], clocks: Collection[str] = ()
    ) -> None:
        self._constants, self._pure = set(constants), _PURE - equations.names
        self.hoisted: dict[str, str] = {}
        # Not Brian2's substitution: SymPy would make exp(100*(v - 1)) into a product that overflows.
        self._inlined = {name: equations[name].expr.code for name in equations.subexpr_names}
        lines = [f"{xi} = randn()*(1/sqrt(dt))" for xi in sorted(equations.stochastic_variables)]
        changing = sorted(equations.diff_eq_names)
        for name in changing:
            free = "int(waiting < 1.5)*" if "unless refractory" in equations[name].flags else ""
            steps = f"{CLOCK_STEPS}*" if name in clocks else ""
            slope = ast.unparse(
                self.visit(ast.parse(self._whole(equations[name].expr.code), mode="eval").body)
            )
            lines.append(f"_{name} = {name} + {free}{steps}dt*({slope})")
        self._code = "\n".join([*lines, *(f"{name} = _{name}" for name in changing)])

    def _whole(self, code: str) -> str:
        """An expression with its subexpressions written out."""
        return re.sub(
            r"\b[A-Za-z_]\w*",
            lambda word: f"({self._whole(self._inlined[word[0]])})" if word[0] in self._inlined else word[0],
            code.strip(),
        )

    def __call__(self, equations: b2.Equations, variables: Any = None, method_options: Any = None) -> str:
        return self._code

    def _constant(self, node: ast.AST) -> bool:
        names = {child.id for child in ast.walk(node) if isinstance(child, ast.Name)} - self._pure
        return bool(names) and names <= self._constants

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.BinOp | ast.Call) and self._constant(node):
            return ast.Name(self.hoisted.setdefault(ast.unparse(node), f"hoisted{len(self.hoisted)}"))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and self._constant(node.right):
            node = ast.BinOp(node.left, ast.Mult(), ast.BinOp(ast.Constant(1), ast.Div(), node.right))
        return self.generic_visit(node)
