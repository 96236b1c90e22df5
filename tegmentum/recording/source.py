"""Finding the recording in whatever a user passes for one."""

from os import PathLike
from pathlib import Path
from typing import Protocol, TypeAlias

from tegmentum.errors import InputError
from tegmentum.recording.recording import Recording


class HasRecording(Protocol):
    """A `Result`, which this layer may not import."""

    @property
    def recording(self) -> Recording: ...


RecordingLike: TypeAlias = Recording | HasRecording | str | PathLike[str]
"""A recording, the result of a run, or the folder that a run was saved to."""


def recording_of(run: RecordingLike) -> Recording:
    """The recording itself, a result's recording, or the one that is saved at a path."""
    if isinstance(run, str | PathLike):
        from tegmentum.recording import nwb  # h5py is slow to import

        return nwb.read(Path(run))
    recording = getattr(run, "recording", run)
    if not isinstance(recording, Recording):
        raise InputError(f"expected a run's result, recording or folder, not a {type(run).__name__}")
    return recording
