"""A run's folder: never overwritten, and each file in it is whole or absent."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from tegmentum.errors import InputError, WriteError

RECORDING = "recording.nwb"
"""Write it after the brain: a folder that has it holds a run that can be continued."""
SUMMARY, TRIALS, EVENTS = "summary.json", "trials.csv", "events.csv"


def claim(path: str | Path | None, task_name: str) -> Path:
    """An empty folder that can be written to: `path`, or else the next free ``runs/TASK-N``."""
    try:
        folder = _next_free(task_name) if path is None else Path(path).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        check_unused(folder)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot make a run's folder at {path or 'runs'}: {error.strerror}") from error
    return folder


def check_unused(folder: Path) -> None:
    """Refuse a folder that holds anything but hidden files."""
    if folder.is_dir() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        problem = "already holds a run" if (folder / RECORDING).exists() else "is not empty"
        raise InputError(f"{folder} {problem}; choose a new folder")


@contextmanager
def reserved(out: str | Path | None, name: str) -> Iterator[Path]:
    """Claim a folder before the work starts, and give it back if nothing comes of it."""
    wanted = Path("runs" if out is None else out).expanduser()
    created = [path for path in (wanted, *wanted.parents) if not path.exists()]
    folder = claim(out, name)
    if out is None:
        created.insert(0, folder)
    try:
        yield folder
    except BaseException:
        with suppress(OSError):  # rmdir spares a folder that holds anything
            for path in created:
                path.rmdir()
        raise


def recording_at(path: str | Path) -> Path:
    """A recording's file, given that or its run's folder."""
    path = Path(path).expanduser()
    if path.is_dir():
        path /= RECORDING
    if not path.is_file():
        raise InputError(f"there is no recording at {path}")
    return path


def _next_free(task_name: str) -> Path:
    encoding = sys.getfilesystemencoding()
    task_name = task_name.encode(encoding, "replace").decode(encoding)
    stem = re.sub(r"[^\w-]+", "-", task_name)[:60].strip("-") or "run"
    Path("runs").mkdir(exist_ok=True)
    numbers = count(1)
    while True:
        folder = Path("runs", f"{stem}-{next(numbers)}")
        try:
            folder.mkdir()  # of runs that start together, exactly one succeeds
        except FileExistsError:
            continue
        return folder


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Explain a failure to write, such as a full disk."""
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise WriteError(f"cannot write {path}: {reason}") from error


@contextmanager
def whole(path: str | Path, replace: bool = True) -> Iterator[Path]:
    """Give a hidden path to write to, which becomes `path` only if the block ends well."""
    path = Path(path)
    partial = path.with_name(f".{uuid4().hex}.partial")
    with writing(path):
        try:
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            if not replace and path.exists():
                raise InputError(f"{path} exists already, and a run is never overwritten")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
