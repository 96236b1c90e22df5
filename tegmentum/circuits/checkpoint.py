"""A brain as JSON, and on disk: one NumPy archive of that JSON and the learned weights, with no pickles."""

import hashlib
import json
import re
import zlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints
from zipfile import BadZipFile

import numpy as np
from pydantic import TypeAdapter

from tegmentum.circuits.brain import Brain, Connections
from tegmentum.circuits.roles import roles_by_name
from tegmentum.errors import InputError
from tegmentum.schema import PROSE, Description

BRAIN = "brain.npz"
FORMAT_VERSION = 2


@cache
def _json_fields() -> dict[str, TypeAdapter]:
    """A converter for each field of a brain, but for its weights and the file that it came from."""
    types = get_type_hints(Brain)
    return {name: TypeAdapter(types[name]) for name in types if name not in ("learned", "origin")}


def brain_to_json(brain: Brain) -> dict[str, Any]:
    """All of a brain but its learned weights, as JSON values, with the fingerprint of the whole."""
    stored = {
        name: converter.dump_python(getattr(brain, name), mode="json")
        for name, converter in _json_fields().items()
    }
    return {"format_version": FORMAT_VERSION, **stored, "fingerprint": fingerprint(brain)}


def brain_from_json(stored: Mapping[str, Any]) -> Brain:
    """The brain that `brain_to_json` of this or an earlier version described, without learned weights.

    Keys that are not a brain's are ignored, and a field that was added since takes its default.
    """
    version = stored.get("format_version", 1)
    if version > FORMAT_VERSION:
        raise InputError("this brain is from a later Tegmentum; upgrade to open it")
    converters = _json_fields()
    brain = Brain(
        **{name: converters[name].validate_python(stored[name]) for name in converters & stored.keys()}
    )
    if version == 1:
        brain = _migrated(brain)
    brain.circuit.checked()
    return brain


def _migrated(brain: Brain) -> Brain:
    """Format 1 had no roles, and took every amount to be in standard rewards."""
    roles = roles_by_name(brain.circuit.populations)
    return replace(brain, circuit=brain.circuit.model_copy(update={"roles": roles}), reward_unit=1.0)


def fingerprint(brain: Brain) -> str:
    """The same for two brains only if they are wired, set, lesioned and trained alike.

    It leaves out prose, and every field that has its default, so rewording or a new field keeps it.
    """
    blank = Brain(brain.circuit)
    own = {name: getattr(brain, name) for name in sorted(_json_fields())}
    own = {name: value for name, value in own.items() if value != getattr(blank, name)}
    own = {name: _json_fields()[name].dump_python(value, mode="json") for name, value in own.items()}
    return _digest({"circuit": _substance(brain.circuit), **own}, brain)


def has_fingerprint(brain: Brain, stored: Mapping[str, Any]) -> bool:
    """Whether `brain`, made by `brain_from_json(stored)` and given weights, is the one that was stored."""
    if stored.get("format_version", 1) > 1:
        return fingerprint(brain) == stored["fingerprint"]
    # Format 1 hashed its JSON word for word.
    keys = ("circuit", "seed", "cues", "states", "actions", "lesions", "rest")
    return (
        _digest({"format_version": 1, **{key: stored[key] for key in keys}}, brain) == stored["fingerprint"]
    )


def _substance(value: Any) -> Any:
    """A piece of a circuit as JSON values, without prose, comments or fields at their default."""
    if isinstance(value, Description):
        return {
            name: own
            for name, field in sorted(type(value).model_fields.items())
            if PROSE not in field.metadata
            and (own := _substance(getattr(value, name))) != _substance(field.default)
        }
    if isinstance(value, Mapping):
        return [(key, _substance(item)) for key, item in value.items()]
    if isinstance(value, tuple):
        return [_substance(item) for item in value]
    if isinstance(value, str):
        return re.sub(r"#.*", "", value).split()
    return float(value) if isinstance(value, int) else value


def _digest(description: Mapping[str, Any], brain: Brain) -> str:
    arrays = _arrays(description, brain).values()
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


def _arrays(description: Mapping[str, Any], brain: Brain) -> dict[str, np.ndarray]:
    """A description as bytes, with an index of the brain's learned synapses; then those synapses."""
    index = {
        name: [(*pair, *connections.weights.shape) for pair, connections in by_pair.items()]
        for name, by_pair in brain.learned.items()
    }
    text = json.dumps({**description, "learned": index})
    arrays = {"description": np.frombuffer(text.encode(), np.uint8)}
    for k, by_pair in enumerate(brain.learned.values()):
        for field in Connections._fields:
            arrays[f"{field}{k}"] = np.concatenate(
                [getattr(each, field).ravel() for each in by_pair.values()]
            )
    return arrays


def write_brain(brain: Brain, path: Path) -> None:
    with path.open("wb") as file:
        np.savez_compressed(file, **_arrays(brain_to_json(brain), brain))  # type: ignore[arg-type]


def read_brain(path: str | Path) -> Brain:
    """The brain in a run's folder, or in its file."""
    path = Path(path).expanduser()
    path = path / BRAIN if path.is_dir() else path
    try:
        with np.load(path, allow_pickle=False) as archive:
            stored = json.loads(archive["description"].tobytes())
            brain, learned = brain_from_json(stored), {}
            for k, (name, index) in enumerate(stored["learned"].items()):
                ends = np.cumsum([rows * inputs for *_, rows, inputs in index])[:-1]
                pieces = (np.split(archive[f"{field}{k}"], ends) for field in Connections._fields)
                learned[name] = {
                    (source, target): Connections(sources.reshape(shape), weights.reshape(shape))
                    for (source, target, *shape), sources, weights in zip(index, *pieces, strict=True)
                }
        return replace(brain, learned=learned, origin=str(path.resolve()))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read a brain from {path}: {error.strerror}") from None
    except (AttributeError, BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is not a Tegmentum brain") from error
