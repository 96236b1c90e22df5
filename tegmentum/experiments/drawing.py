"""Draw a folder's figures again from what it holds."""

from functools import partial
from pathlib import Path

from tegmentum.errors import InputError
from tegmentum.experiments.batch_folder import MANIFEST, read_manifest
from tegmentum.experiments.pool import completed
from tegmentum.experiments.study import Study
from tegmentum.recording.folder import RECORDING


def draw(folder: str | Path, references: bool = False) -> Path:
    """A run's figures, those of each run in a sweep, or a study's or an atlas's own."""
    folder = Path(folder).expanduser()
    if (folder / RECORDING).is_file():
        _draw_run(folder, references)
    elif not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} holds no {RECORDING}, and no sweep")
    elif read_manifest(folder).kind == "sweep":
        runs = [path.parent for path in sorted(folder.glob(f"[!.]*/{RECORDING}"))]
        for _, failure in list(completed(partial(_draw_run, references=references), runs)):
            if failure:
                raise failure
    else:
        Study(folder).report()
    return folder


def _draw_run(folder: Path, references: bool) -> None:
    # These are slow to import, so they wait until the folder has been checked.
    from tegmentum.experiments.report import write_figures
    from tegmentum.experiments.summaries import write_tables
    from tegmentum.recording import nwb

    recording = nwb.read(folder)
    write_tables(recording, folder)
    write_figures(recording, folder, references)
