"""A finished run, and its folder. What is slow to import waits until it is needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.checkpoint import BRAIN, read_brain, write_brain
from tegmentum.recording.folder import RECORDING, reserved, whole
from tegmentum.recording.recording import Recording

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Result:
    recording: Recording
    brain: Brain
    """As it was when the run ended."""

    @cached_property
    def summary(self) -> dict[str, float]:
        from tegmentum.analysis import summary

        return summary(self.recording)

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """A row per trial, with its responses."""
        from tegmentum.analysis import trial_table

        return trial_table(self.recording)

    def save(self, folder: str | Path | None = None, figures: bool = True) -> Path:
        """Write the run to an empty or new folder, by default under ``runs/``."""
        with reserved(folder, self.recording.provenance["task"]["name"]) as folder:
            self.store(folder)
        if figures:
            from tegmentum.experiments.report import write_report

            write_report(self.recording, folder)
        else:
            from tegmentum.experiments.summaries import write_tables

            write_tables(self.recording, folder)
        return folder

    def store(self, folder: Path) -> None:
        """Write what only another simulation could give again: the brain and the recording, or neither."""
        from tegmentum.recording import nwb

        with whole(folder / BRAIN, replace=False) as partial:
            write_brain(self.brain, partial)
        try:
            nwb.write(self.recording, folder / RECORDING)
        except BaseException:
            (folder / BRAIN).unlink()
            raise


def load(folder: str | Path) -> Result:
    """A run that was saved."""
    from tegmentum.recording import nwb

    return Result(nwb.read(Path(folder).expanduser() / RECORDING), read_brain(folder))
