"""A finished run, and its folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from tegmentum.analysis.regressors import regressors
from tegmentum.circuits.brain import Brain
from tegmentum.circuits.checkpoint import BRAIN, read_brain, write_brain
from tegmentum.experiments.summaries import summary_of, trials_of, write_csv, write_tables
from tegmentum.recording import nwb
from tegmentum.recording.folder import RECORDING, TRIALS, reserved, whole
from tegmentum.recording.recording import Recording


@dataclass(frozen=True)
class Result:
    """What `run` returns and `load` opens."""

    recording: Recording
    """Spikes, events, modulator levels and weights."""
    brain: Brain
    """The brain as it was when the run ended. Pass it to `run` to continue it."""

    @cached_property
    def summary(self) -> dict[str, float]:
        """The run's measures by name, as in ``summary.json``."""
        return summary_of(self.recording, self.trials)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row per trial, with its responses, as in ``trials.csv``."""
        return trials_of(self.recording)

    @cached_property
    def regressors(self) -> pd.DataFrame:
        """After a `replay`, the circuit's predictions for each row of the animal's table."""
        return regressors(self.recording)

    def save(self, folder: str | Path | None = None, figures: bool = True) -> Path:
        """Write the run to a folder.

        Args:
            folder: A new or empty folder; by default the next free ``runs/TASK-N``.
            figures: Whether to draw the figures too.

        Returns:
            The folder, which `load` opens.
        """
        with reserved(folder, self.recording.provenance["task"]["name"]) as folder:
            write_run(self, folder)
        if figures:
            from tegmentum.experiments.report import write_figures  # Matplotlib is slow to import

            write_figures(self.recording, folder)
        return folder


@dataclass(frozen=True)
class Salvage:
    """What is left of a run whose spikes did not fit on the disk."""

    trials: pd.DataFrame
    brain: Brain


def write_run(run: Result | Salvage, folder: Path) -> None:
    """Write a run's files. The small ones come first, so that a disk that fills keeps them."""
    if isinstance(run, Salvage):
        write_csv(run.trials.reset_index(names="trial"), folder / TRIALS)
        _write_brain(run.brain, folder)
        return
    try:
        write_tables(run.recording, folder)
    finally:  # the tables can be made again from the recording, so no fault in them may cost it
        _write_brain(run.brain, folder)
        nwb.write(run.recording, folder / RECORDING)


def _write_brain(brain: Brain, folder: Path) -> None:
    with whole(folder / BRAIN, replace=False) as partial:
        write_brain(brain, partial)


def load(folder: str | Path) -> Result:
    """Open a run that was saved.

    Args:
        folder: The run's folder.

    Returns:
        Its recording, whose large arrays stay on disk, and its final brain.

    Example:
        ```python
        tg.load("runs/conditioning-1").summary["cue_response"]
        ```
    """
    return Result(nwb.read(Path(folder).expanduser() / RECORDING), read_brain(folder))
