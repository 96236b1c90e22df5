"""A batch on disk: a manifest, a folder for each finished run, and the table of them all."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from tegmentum.errors import InputError
from tegmentum.files import read_text
from tegmentum.recording.folder import RECORDING, claim, whole, writing

if TYPE_CHECKING:
    import pandas as pd

MANIFEST, RESULTS = "sweep.json", "results.csv"


def finished(run: Path) -> bool:
    return (run / RECORDING).exists()


def open_batch(out: str | Path | None, name: str, manifest: dict[str, Any]) -> Path:
    """A new folder; or an earlier batch's, if its finished runs are ones that this batch could have made."""
    if out is None or not (Path(out).expanduser() / MANIFEST).exists():
        folder = claim(out, name)
    else:
        folder = Path(out).expanduser()
        old, planned = read_manifest(folder), manifest["runs"]
        kept = {name: run for name, run in old["runs"].items() if finished(folder / name)}
        alike = all(old[key] == manifest[key] for key in ("kind", "base", "varied"))
        if kept and not (alike and all(run == planned.get(name, run) for name, run in kept.items())):
            raise InputError(
                f"{folder} holds a {old['kind']} of another task, brain or treatment; choose a new folder"
            )
        manifest = manifest | {"runs": planned | kept}
    with whole(folder / MANIFEST) as partial:
        partial.write_text(json.dumps(manifest, indent=1), encoding="utf-8")
    return folder


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        stored = json.loads(read_text(folder / MANIFEST, 100_000_000))
        return {key: stored[key] for key in ("kind", "base", "varied", "runs")}
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f"{folder / MANIFEST} is damaged") from None


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden place in a batch's folder for the runs that are not whole yet."""
    with TemporaryDirectory(".partial", ".", folder.absolute(), ignore_cleanup_errors=True) as stage:
        yield Path(stage)


def keep(files: Mapping[str, bytes], staged: Path, run: Path) -> None:
    """Add files to a staged run, which then appears in its place with all of them at once."""
    with writing(run):
        staged.mkdir(exist_ok=True)
        for name, content in files.items():
            with whole(staged / name) as path:
                path.write_bytes(content)
        if not finished(run):
            shutil.rmtree(run, ignore_errors=True)  # what is left of a run whose recording was deleted
            staged.rename(run)


def results(folder: Path, failures: Mapping[str, str] | None = None) -> pd.DataFrame:
    """A row per run: the seed, what was varied, the measures, the folder and, if it has no result, why."""
    import pandas as pd  # slow to import

    rows, places = [], []
    for name, run in read_manifest(folder)["runs"].items():
        done = finished(folder / name)
        rows.append(run["values"] | (json.loads(read_text(folder / name / "summary.json")) if done else {}))
        places.append({"folder": name, "error": "" if done else (failures or {}).get(name, "not run yet")})
    return pd.DataFrame(rows).join(pd.DataFrame(places))
