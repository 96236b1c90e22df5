"""Reading and rewriting the Brian2 code of cell models and plasticity rules."""

import re
from collections.abc import Mapping
from typing import TypeVar

from tegmentum.errors import InputError
from tegmentum.schema import Description

Code = TypeVar("Code", bound=Description)


def identifiers(*code: str | None) -> set[str]:
    """The names that some pieces of code use, outside comments."""
    return set(re.findall(r"[A-Za-z_]\w*", re.sub(r"#.*", "", "\n".join(filter(None, code)))))


def defined(equations: str) -> set[str]:
    """The variables and subexpressions that equations define."""
    found = re.findall(r"^\s*(?:d(\w+)\s*/\s*dt|(\w+))\s*[:=]", equations, re.MULTILINE)
    return {changing or other for changing, other in found}


def _pieces(holder: Description) -> dict[str, str]:
    """The fields of a cell model or a rule that hold code."""
    return {key: text for key, text in holder if isinstance(text, str) and key not in ("name", "kind")}


def modulator_variables(holder: Description, modulator: str) -> set[str]:
    """What a cell model or a rule reads of a modulator, such as ``dopamine`` and ``dopamine_tone``."""
    pieces = _pieces(holder)
    own = {*defined(pieces.get("equations", "")), *getattr(holder, "parameters", ())}
    return {name for name in identifiers(*pieces.values()) - own if f"{name}_".startswith(f"{modulator}_")}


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
