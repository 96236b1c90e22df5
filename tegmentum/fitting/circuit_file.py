"""Fitted values as a circuit file, which keeps every other change that the fitted brain had."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.diff import diff
from tegmentum.circuits.presets import PRESETS, preset
from tegmentum.files import plain, read_toml


def starting_tables(brain: Brain, source: str) -> dict[str, Any] | None:
    """The tables of a circuit file for a brain that began as `source`, a preset or a file.

    None if its parts were changed in Python, which no file can be made from.
    """
    tables: dict[str, Any] = {"base": source}
    if source not in PRESETS:
        tables = {key.casefold(): value for key, value in read_toml(Path(source).expanduser()).items()}
    before, parameters = preset(source), brain.circuit.all_parameters
    changes = [each for each in diff(before, brain) if each.change not in ("learned", "lesioned")]
    if any(each.name not in parameters for each in changes):
        return None
    values = {each.name: plain(parameters[each.name].value) for each in changes}
    lesions = dict.fromkeys(before.lesions, 0.0) | dict(brain.lesions)
    return (
        tables | {"set": _by_name(tables.get("set", {})) | values} | ({"lesion": lesions} if lesions else {})
    )


def _by_name(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads an unquoted ``snc.rate`` as a table within a table."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        is_part = isinstance(value, Mapping) and "." not in prefix + key
        flat |= _by_name(value, f"{key}.") if is_part else {prefix + key: value}
    return flat


def circuit_file(tables: Mapping[str, Any], values: Mapping[str, float], description: str) -> str:
    own = {"name": "fitted", "description": description, "set": {**tables["set"], **values}}
    return tomli_w.dumps({**own, **tables, **own})
