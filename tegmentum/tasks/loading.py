"""Finding a task by name or path, and telling its kind."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tegmentum.errors import InputError, unknown
from tegmentum.files import match_keys, plain, read_text, read_toml
from tegmentum.names import legible
from tegmentum.tasks.bandit import Bandit
from tegmentum.tasks.conditioning import TAIL, Conditioning
from tegmentum.tasks.corridor import Corridor
from tegmentum.tasks.grid import Grid
from tegmentum.tasks.gym import Gym
from tegmentum.tasks.operant import Operant
from tegmentum.tasks.task import Task
from tegmentum.tasks.transitions import TransitionTable
from tegmentum.tasks.world import World, check_names

BUILTIN = Path(__file__).with_name("builtin")

# Conditioning comes last because other kinds have trial types too.
KINDS: dict[str, type[World]] = {
    "gym": Gym,
    "grid": Grid,
    "mdp": TransitionTable,
    "bandit": Bandit,
    "operant": Operant,
    "corridor": Corridor,
    "conditioning": Conditioning,
}

# Up to version 0.3.0 the tail did not grow with the delay, and a forced action was not selected.
_AS_IN_0_3: dict[str, dict[str, Any]] = {
    "conditioning": {"tail": TAIL},
    **{kind: {"select_forced": False} for kind in ("bandit", "grid", "mdp")},
}
# Up to version 0.4.0, environments were played as if they had these keys. Later tasks store their own values.
_GYM_AS_IN_0_4 = {"action_mask": False, "new_trial": False, "map_seed": "run"}


def load(spec: str | Path, /, **variables: float | str) -> Task:
    """Read and check a task.

    Args:
        spec: A built-in task's name, the path of a ``.toml`` file, or ``gym:ID``.
        variables: New values for entries of ``[variables]``, or for top-level numbers such as ``iti``.

    Returns:
        The task, ready to run.

    Example:
        >>> load("conditioning", delay=2, pairings=100)
        <Task 'conditioning': conditioning, 180 trials>
    """
    name = str(spec)
    if name.startswith("gym:"):
        task = _build({"gym": name.removeprefix("gym:")}, name, name, Path())
    elif name not in _builtin_files() and (Path(name).suffix or Path(name).is_file()):
        task = _build(read_toml(name), Path(name).stem, name, Path(name).parent)
    else:
        task = _build(read_toml(_builtin_file(name)), name, name, BUILTIN)
    return task.with_variables(**variables) if variables else task


def from_dict(data: Mapping[str, Any]) -> Task:
    """Make and check a task in Python.

    Args:
        data: What a task's TOML file would hold, as dicts and lists.

    Returns:
        The task, ready to run.

    Example:
        >>> from_dict({"arms": {"left": 0.9, "right": 0.5}, "episodes": 200})
        <Task 'task': bandit, 200 trials>
    """
    return _build(plain(data), "task", "task", Path())


def as_recorded(provenance: Mapping[str, Any]) -> Task:
    """The task of a recording, from its `provenance`, with the reward unit and the timing that it had."""
    data = provenance["task"]
    # Up to version 0.3.0, brains have no format number.
    if data.get("kind") in _AS_IN_0_3 and "format_version" not in provenance["brain"]:
        data = {**data, **_AS_IN_0_3[data["kind"]]}
    if data.get("kind") == "operant":
        data = {"effort": 0, **data}  # up to version 0.4.0 a press was free; later tasks store their effort
    if "gym" in data:
        data = {**_GYM_AS_IN_0_4, **data}
    return from_dict(data).after_training(reward_unit=1.0, foretold={})  # any other unit is in the data


def builtin() -> dict[str, str]:
    """The built-in tasks' names and descriptions."""
    return {name: read_toml(path)["description"] for name, path in _builtin_files().items()}


def source(name: str) -> str:
    """The text of a built-in task, to copy and change."""
    return read_text(_builtin_file(name))


def _builtin_files() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in BUILTIN.glob("*.toml")))


def _builtin_file(name: str) -> Path:
    files = _builtin_files()
    if name not in files:
        raise unknown("task", name, files)
    return files[name]


def _build(data: dict[str, Any], name: str, where: str, folder: Path) -> Task:
    try:
        data = match_keys(data, {key: None for kind in KINDS.values() for key in kind.model_fields})
        kind = _kind(data)
        for table in _tables(data):
            table.update({key: KINDS[kind].inline(key.casefold(), table[key], folder) for key in table})
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    if kind == "operant":
        data = {"effort": Operant.model_fields["effort"].default} | data
    if kind == "gym":
        data = {key: Gym.model_fields[key].default for key in _GYM_AS_IN_0_4} | data
    return Task.build(KINDS[kind], {"name": legible(name), **data, "kind": kind}, where)


def _kind(data: dict[str, Any]) -> str:
    if "kind" in data:
        kind = str(data["kind"]).casefold()
        check_names("kind", [kind], list(KINDS))
        return kind
    keys = {key.casefold() for table in _tables(data) for key in table}
    for kind, world in KINDS.items():
        if world.defining_key in keys:
            return kind
    raise InputError(
        f"a task needs one of these keys: {', '.join(world.defining_key for world in KINDS.values())}"
    )


def _tables(data: dict[str, Any]) -> list[dict[str, Any]]:
    """The top level and each phase: the places where a world can be given."""
    phases = data.get("phase")
    tables = [data, *(phases if isinstance(phases, list) else [phases])]
    return [table for table in tables if isinstance(table, dict)]
