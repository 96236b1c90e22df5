"""Reading and rewriting the Brian2 code of cell models and plasticity rules."""

import re
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from tegmentum.errors import InputError
from tegmentum.schema import Description

Code = TypeVar("Code", bound=Description)

ASSIGNMENT = re.compile(r"\b(\w+) *([-+*/%]?|\*\*|//)=(?!=)([^;\n]*)")
_DECLARATION = re.compile(
    r"^\s*(?:d(\w+)\s*/\s*dt|(\w+))\s*(?:=[^:]*)?:(.*?)(?:\(([a-z, -]+)\))?\s*$", re.MULTILINE
)


class Assignment(NamedTuple):
    """A statement such as ``v += w``, whose operator is ``+``. That of ``v = 0`` is empty."""

    variable: str
    operator: str
    value: str


class Declaration(NamedTuple):
    """What follows the colon in an equation."""

    unit: str
    flags: tuple[str, ...]


def uncommented(code: str) -> str:
    return re.sub(r"#.*", "", code)


def assignments(code: str) -> list[Assignment]:
    return [Assignment(*found) for found in ASSIGNMENT.findall(uncommented(code))]


def declarations(equations: str) -> dict[str, Declaration]:
    """The unit and the flags of each variable and subexpression."""
    return {
        changing or other: Declaration(unit.strip(), tuple(flag.strip() for flag in flags.split(",")))
        for changing, other, unit, flags in _DECLARATION.findall(uncommented(equations))
    }


def flagged(equations: str, flag: str) -> set[str]:
    """The variables that have a flag, such as ``shared``."""
    return {name for name, declared in declarations(equations).items() if flag in declared.flags}


def identifiers(*code: str | None) -> set[str]:
    """The names that some pieces of code use, outside comments."""
    return set(re.findall(r"[A-Za-z_]\w*", uncommented("\n".join(filter(None, code)))))


def defined(equations: str) -> set[str]:
    """The variables and subexpressions that equations define."""
    found = re.findall(r"^\s*(?:d(\w+)\s*/\s*dt|(\w+))\s*[:=]", equations, re.MULTILINE)
    return {changing or other for changing, other in found}


def _pieces(holder: Description) -> dict[str, str]:
    """The fields of a cell model or a rule that hold code."""
    labels = ("name", "kind", "method", "precision")
    return {key: text for key, text in holder if isinstance(text, str) and key not in labels}


def names_in(holder: Description) -> set[str]:
    """The names that the code of a cell model or a rule uses."""
    return identifiers(*_pieces(holder).values())


def modulator_variables(holder: Description, modulator: str) -> set[str]:
    """What a cell model or a rule reads of a modulator, such as ``dopamine`` and ``dopamine_tone``."""
    pieces = _pieces(holder)
    own = {*defined(pieces.get("equations", "")), *getattr(holder, "parameters", ())}
    return {name for name in names_in(holder) - own if f"{name}_".startswith(f"{modulator}_")}


def with_modulators(holder: Code, modulators: Mapping[str, str], where: str) -> Code:
    """A cell model or a rule that reads other modulators, as in ``{"dopamine": "vta_dopamine"}``."""
    names: dict[str, str] = {}
    for old, new in modulators.items():
        if not (read := modulator_variables(holder, old)):
            raise InputError(f"{where} does not read {old!r}, so {new!r} cannot take its place")
        names |= {name: new + name.removeprefix(old) for name in read}
    pieces = _pieces(holder).items()
    return holder.model_copy(
        update={key: re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text) for key, text in pieces}
    )
