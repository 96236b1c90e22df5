"""A batch on disk: a manifest, a folder for each finished run, and the table of them all.

Resuming a batch only adds to its folder. It deletes nothing, and keeps every result that was there.
"""

from __future__ import annotations

import csv
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from pydantic import BaseModel, TypeAdapter, ValidationError

from tegmentum.circuits.checkpoint import BRAIN, read_brain
from tegmentum.errors import InputError
from tegmentum.files import read_text
from tegmentum.recording.folder import RECORDING, SUMMARY, claim, whole, writing

if TYPE_CHECKING:
    import pandas as pd

MANIFEST, RESULTS = "sweep.json", "results.csv"
_MOST_BYTES = 1_000_000_000
_SUMMARY = TypeAdapter(dict[str, int | float])


class Entry(BaseModel):
    """One run of a batch."""

    values: dict[str, int | float | str]
    """Its seed, and the value of each varied name."""
    digest: str
    """That of its `Setup`."""


class Manifest(BaseModel):
    """The contents of sweep.json."""

    kind: str
    """sweep, study or atlas."""
    version: str | None = None
    """Of Tegmentum. It was not stored up to 0.3.0."""
    base: str
    """The digest of the `Setup` before anything is varied."""
    varied: list[str]
    reward_unit: float | None = None
    """The one that its runs share, where neither their task nor their brain has one."""
    runs: dict[str, Entry]
    """By the name of the run's folder."""


def read_manifest(folder: Path) -> Manifest:
    try:
        return Manifest.model_validate_json(read_text(folder / MANIFEST, _MOST_BYTES))
    except ValidationError:
        raise InputError(f"{folder / MANIFEST} is damaged") from None


def earlier_unit(out: str | Path | None, base: str) -> float | None:
    """The reward unit of the batch in `out`, if that has this `base` and has left any runs."""
    if out is None or not ((folder := Path(out).expanduser()) / MANIFEST).exists():
        return None
    earlier = read_manifest(folder)
    return earlier.reward_unit if earlier.base == base and _kept_runs(folder, earlier) else None


def open_batch(out: str | Path | None, name: str, manifest: Manifest) -> Path:
    """A new folder; or an earlier batch's, if its results are ones that this batch could have made."""
    if out is None or not (Path(out).expanduser() / MANIFEST).exists():
        folder = claim(out, name)
    else:
        folder = Path(out).expanduser()
        manifest = manifest.model_copy(update={"runs": manifest.runs | _earlier_runs(folder, manifest)})
    with whole(folder / MANIFEST) as partial:
        partial.write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
    return folder


def _kept_runs(folder: Path, manifest: Manifest) -> dict[str, Entry]:
    """The runs that have left files or a row of results."""
    listed = _listed_measures(folder, manifest)
    return {name: run for name, run in manifest.runs.items() if name in listed or _occupied(folder / name)}


def _earlier_runs(folder: Path, new: Manifest) -> dict[str, Entry]:
    """The runs that the folder has kept, if the new batch may join them."""
    old = read_manifest(folder)
    kept = _kept_runs(folder, old)
    if kept and old.version != new.version:
        raise InputError(
            f"{folder} holds a {old.kind} by another version of Tegmentum "
            f"({old.version or '0.3.0 or earlier'}), whose runs may not be comparable; choose a new folder"
        )
    alike = (old.kind, old.base, old.varied) == (new.kind, new.base, new.varied)
    if kept and alike and old.reward_unit not in (None, new.reward_unit):
        raise InputError(
            f"the runs in {folder} share a reward_unit of {old.reward_unit:g}, but these amounts need "
            f"{new.reward_unit:g}; run all the amounts in a new folder"
        )
    if kept and not (alike and all(run == new.runs.get(name, run) for name, run in kept.items())):
        raise InputError(
            f"{folder} holds a {old.kind} of another task, brain or treatment; choose a new folder"
        )
    for name in new.runs:
        if name not in kept and _occupied(folder / name):
            raise InputError(f"{folder / name} is not a run of this {new.kind}; move it away")
    return kept


def _occupied(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def faulty_files(run: Path) -> list[str]:
    """Those of a run's summary, brain and recording that do not open. A finished run has none."""
    from tegmentum.recording import nwb  # slow to import

    faulty = [] if _read_summary(run) else [SUMMARY]
    for name, read in ((BRAIN, read_brain), (RECORDING, nwb.read)):
        try:
            read(run / name)
        except InputError:
            faulty.append(name)
    return faulty


def _read_summary(run: Path) -> dict[str, float]:
    """Empty if it is missing or damaged."""
    try:
        return _SUMMARY.validate_json((run / SUMMARY).read_bytes())
    except (OSError, ValidationError):
        return {}


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden place in a batch's folder for the runs that are not whole yet."""
    with TemporaryDirectory(".partial", ".", folder.absolute(), ignore_cleanup_errors=True) as stage:
        yield Path(stage)


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    with writing(folder):
        folder.mkdir(exist_ok=True)
    for name, content in files.items():
        with whole(folder / name) as path:
            path.write_bytes(content)


def move_in(staged: Path, run: Path) -> None:
    """Put a staged run in its place. If something of that run is there, add only the files that it lacks."""
    with writing(run):
        if not run.exists():
            staged.rename(run)
            return
        for name in faulty_files(run):
            if (run / name).exists():
                (run / name).rename(run / f"{name}.damaged-{uuid4().hex[:6]}")
        for file in staged.iterdir():
            if (run / file.name).exists():
                file.unlink()
            else:
                file.rename(run / file.name)


def results(folder: Path, failures: Mapping[str, str] | None = None) -> pd.DataFrame:
    """A row per run: the seed, what was varied, the measures, the folder and, if it has no result, why."""
    import pandas as pd  # slow to import

    manifest = read_manifest(folder)
    listed = cache(lambda: _listed_measures(folder, manifest))
    rows, places = [], []
    for name, run in manifest.runs.items():
        measures = _read_summary(folder / name) or listed().get(name, {})
        rows.append(run.values | measures)
        places.append(
            {"folder": name, "error": "" if measures else (failures or {}).get(name, "not run yet")}
        )
    table = pd.DataFrame(rows).join(pd.DataFrame(places))
    finished, warned = table["error"] == "", table.columns.str.startswith("warning.")
    table.loc[finished, warned] = table.loc[finished, warned].fillna(0)  # a summary leaves out those it lacks
    return table


def _listed_measures(folder: Path, manifest: Manifest) -> dict[str, dict[str, Any]]:
    """The measures of each run that has some in results.csv, where they outlive the run's own folder."""
    if not (folder / RESULTS).exists():
        return {}
    others = {"seed", *manifest.varied, "folder", "error"}
    rows = csv.DictReader(StringIO(read_text(folder / RESULTS, _MOST_BYTES)))
    try:
        return {
            row["folder"]: {name: float(cell) for name, cell in row.items() if cell and name not in others}
            for row in rows
            if not row["error"]
        }
    except (KeyError, TypeError, ValueError, csv.Error):
        raise InputError(f"{folder / RESULTS} was edited or is damaged; move it away") from None
