"""Files that users write: read them, check them against a description, and name what is wrong."""

import gzip
import reprlib
import tomllib
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from tegmentum.errors import InputError, unknown
from tegmentum.schema import Description

MAX_BYTES = 20_000_000

Model = TypeVar("Model", bound=BaseModel)
Location = tuple[str | int, ...]


def read_text(path: str | Path, max_bytes: int = MAX_BYTES) -> str:
    """The text of a UTF-8 file, with plain newlines. A file whose name ends in ``.gz`` is unpacked."""
    opener = gzip.open if Path(path).suffix.casefold() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(max_bytes + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is not a whole gzip file") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it again as UTF-8") from None
    if len(text) > max_bytes:
        raise InputError(f"{path} is over the limit of {max_bytes / 1e6:g} MB")
    return text


def read_toml(path: str | Path) -> dict[str, Any]:
    """The tables of a TOML file."""
    text = read_text(path, max_bytes=5_000_000)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def parse(model: type[Model], data: Any, where: str, variables: Mapping[str, float] | None = None) -> Model:
    """Check `data` against `model`, or raise an InputError that starts with `where` and names the culprit.

    Keys may be in any letter case, one value stands for a list of one, and where a number belongs,
    ``"$name"`` stands for that entry of `variables`.
    """
    try:
        data = _normalise(model, data, (), variables or {})
        return model.model_validate(data)
    except ValidationError as error:
        problem = _explain(error, data)
    except InputError as error:
        problem = str(error)
    raise InputError(f"{where}: {problem}" if where else problem)


def plain(data: Any) -> Any:
    """A copy in JSON's types; Python callers may pass tuples, paths, NumPy numbers and descriptions."""
    if isinstance(data, Description):
        return data.model_dump(mode="json", exclude_unset=True)
    if isinstance(data, Path):
        return str(data)
    if isinstance(data, Mapping):
        return {str(key): plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [plain(value) for value in data]
    return data.tolist() if hasattr(data, "tolist") else data


def match_keys(table: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """The table with its keys spelled as in `keys`, whatever their letter case."""
    spelling = {key.casefold(): key for key in keys}
    matched = {}
    for written, value in table.items():
        key = spelling.get(str(written).casefold())
        if key is None:
            raise unknown("key", str(written), spelling.values())
        if key in matched:
            raise InputError(f"the key {key!r} is given twice")
        matched[key] = value
    return matched


def takes_numbers(annotation: Any) -> bool:
    """Whether a field of this type can be given as a single number."""
    return any(
        option in (int, float) or (get_origin(option) is tuple and takes_numbers(get_args(option)[0]))
        for option in _options(annotation)
    )


def _options(annotation: Any) -> list[Any]:
    """The plain types that an annotation allows, other than None."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _options(arguments[0])
    if origin in (Union, UnionType):
        return [option for argument in arguments for option in _options(argument)]
    return [] if annotation is NoneType else [annotation]


def _is_model(option: Any) -> bool:
    return not get_origin(option) and isinstance(option, type) and issubclass(option, BaseModel)


def _normalise(annotation: Any, value: Any, at: Location, variables: Mapping[str, float]) -> Any:
    """Rewrite the shorthands that `parse` allows into the form that pydantic expects.

    Each depends on the type that is wanted, so this descends through the value and its type together.
    """
    options = _options(annotation)
    if isinstance(value, str) and value.startswith("$") and str not in options and takes_numbers(annotation):
        if value[1:] not in variables:
            raise InputError(_locate(at, unknown("variable", value[1:], variables)))
        value = variables[value[1:]]
    if isinstance(value, bool) and bool not in options and (int in options or float in options):
        raise InputError(_locate(at, f"should be a number, not {str(value).lower()}"))
    if isinstance(value, Mapping):
        models = list(filter(_is_model, options))
        if len(models) == 1 and models[0].model_config.get("extra") == "forbid":
            fields = {field.alias or name: field.annotation for name, field in models[0].model_fields.items()}
            try:
                value = match_keys(value, fields)
            except InputError as error:
                raise InputError(_locate(at, error)) from None
            return {key: _normalise(fields[key], item, (*at, key), variables) for key, item in value.items()}
        for option in options:
            if get_origin(option) in (dict, Mapping):
                inner = get_args(option)[1]
                return {key: _normalise(inner, item, (*at, key), variables) for key, item in value.items()}
    for option in options:
        if get_origin(option) is tuple and get_args(option)[-1] is ...:
            inner = get_args(option)[0]
            if isinstance(value, list | tuple):
                return [_normalise(inner, item, (*at, index), variables) for index, item in enumerate(value)]
            if value is not None and len(options) == 1:
                return [_normalise(inner, value, at, variables)]
    return value


def _explain(error: ValidationError, data: Any) -> str:
    """The most telling of pydantic's errors, in one line.

    A union gives an error for each of its types, so one that only says "wrong type" is the last choice.
    """
    details = min(error.errors(include_url=False), key=lambda details: details["type"].endswith("_type"))
    at: Location = ()
    for step in details["loc"]:  # pydantic's path also names union members, which the user never wrote
        if (isinstance(data, Mapping) and step in data) or (isinstance(data, list) and isinstance(step, int)):
            at, data = (*at, step), data[step]  # type: ignore[index]
        elif isinstance(data, list | str) and f"{step}=" in str(data):  # ["snc=0.6"] stands for a table
            at, data = (*at, step), None
    if details["type"] == "missing":
        return _locate(at, f"{details['loc'][-1]!r} is missing")
    if details["type"] == "extra_forbidden":
        return _locate(at, "unknown key")
    if details["type"] == "value_error":
        return _locate(at, details["ctx"]["error"])
    message = details["msg"].removeprefix("Input ").replace(" after validation", "").replace("Tuple", "list")
    if details["type"] in ("model_type", "dict_type"):
        message = "should be a table"
    if details["type"] not in ("too_short", "too_long"):
        message = f"{message.partition(', unable')[0]}, not {reprlib.repr(details['input'])}"
    return _locate(at, message)


def _locate(at: Location, problem: object) -> str:
    """Put a path such as ``phase[2].trials`` before a problem. Lists count from 1."""
    path = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in at).removeprefix(".")
    return f"{path}: {problem}" if path else str(problem)
