"""Keeps a run's measurements on disk as they come, so that memory does not grow with the run."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import SEEK_END
from itertools import pairwise
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from tegmentum.recording.folder import writing
from tegmentum.recording.recording import OnDisk, Recording, table

_BATCH = 2**18  # spikes
_PER_UNIT = 256  # and at least so many for each unit, since merging costs a write per unit and batch


class _File:
    """A file with no name. It lasts as long as anything refers to it, so even a killed run leaves nothing."""

    def __init__(self) -> None:
        with writing(tempfile.gettempdir()):
            self.raw = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self.raw.close)

    @contextmanager
    def at_end(self, content: str) -> Iterator[IO[bytes]]:
        """A stream whose writes are all made, or have raised, by the end of the block."""
        where = f"the run's {content} to {tempfile.gettempdir()}"
        with writing(where), open(self.raw.fileno(), "r+b", closefd=False) as stream:
            stream.seek(0, SEEK_END)
            yield stream


class _Rows(OnDisk):
    """Rows in a raw file. Slicing reads a copy, so no part of the file stays in memory."""

    def __init__(self, name: str, dtype: DTypeLike, *row: int) -> None:
        self.name, self.file, self.offset = name, _File(), 0
        self.dtype = np.dtype(dtype)
        self.shape = (0, *row)

    def append(self, rows: ArrayLike) -> None:
        rows = np.ascontiguousarray(rows, self.dtype)
        if rows.shape[1:] != self.shape[1:]:
            raise ValueError(f"{self.name} has rows of shape {self.shape[1:]}, not {rows.shape[1:]}")
        if rows.size:
            with self.file.at_end(self.name) as stream:
                stream.write(rows.data)
        self.shape = (len(self) + len(rows), *self.shape[1:])

    def move_to(self, file: _File) -> None:
        self.file.raw.seek(0)
        with file.at_end(self.name) as stream:
            offset = stream.tell()
            shutil.copyfileobj(self.file.raw, stream)
        self.file, self.offset = file, offset

    def __getitem__(self, key: Any, /) -> np.ndarray:
        if 0 in self.shape:  # an empty file cannot be mapped
            return np.empty(self.shape, self.dtype)[key]
        return np.array(np.memmap(self.file.raw, self.dtype, "r", self.offset, self.shape)[key])


class Spool:
    """A recording in the making. A table is a frame or a list of rows, with the columns in `Recording`."""

    def __init__(
        self,
        dt: float,
        bin_width: float,
        units: Any,
        channels: Any,
        modulators: Sequence[str],
        pathways: Any,
        probes: Any,
    ) -> None:
        self._dt, self._bin_width, self._modulators = dt, bin_width, tuple(modulators)
        self._tables = {"units": units, "channels": channels, "pathways": pathways, "probes": probes}
        self._times = np.empty(max(_BATCH, _PER_UNIT * len(units)))
        self._units = np.empty_like(self._times, np.min_scalar_type(len(units)))  # the quickest to sort
        self._filled = 0
        self._spikes = _Rows("spikes", np.float64)  # times, by batch and then by unit
        self._tallies = _Rows("spikes", np.int64, len(units))  # a row per batch
        self._totals = np.zeros(len(units), np.int64)
        self._counts = _Rows("counts", np.int32, len(channels))
        self._levels = _Rows("levels", np.float32, len(self._modulators))
        self._voltages = _Rows("voltages", np.float32, len(probes))
        self._weights = _Rows("weights", np.float32, len(pathways))
        self._weight_times: list[float] = []

    def add_spikes(self, steps: np.ndarray, units: np.ndarray) -> None:
        """Spikes in order of time: the time step of each, and its row of `units`."""
        while n := min(len(steps), len(self._times) - self._filled):
            room = slice(self._filled, self._filled + n)
            self._times[room], self._units[room] = steps[:n] * self._dt, units[:n]
            steps, units, self._filled = steps[n:], units[n:], room.stop
            if self._filled == len(self._times):
                self._sort_batch()

    def _sort_batch(self) -> None:
        times, units = self._times[: self._filled], self._units[: self._filled]
        tally = np.bincount(units, minlength=len(self._totals))
        self._spikes.append(times[units.argsort(kind="stable")])
        self._tallies.append([tally])
        self._totals += tally
        self._filled = 0

    def add_counts(self, block: np.ndarray) -> None:
        self._counts.append(block)

    def add_levels(self, block: np.ndarray) -> None:
        self._levels.append(block)

    def add_voltages(self, block: np.ndarray) -> None:
        self._voltages.append(block)

    def add_weights(self, time: float, row: ArrayLike) -> None:
        """The mean weight of each pathway. A sample no later than the last one is dropped."""
        if not self._weight_times or time > self._weight_times[-1]:
            self._weights.append(np.asarray(row)[np.newaxis])
            self._weight_times.append(time)

    def finish(
        self, trials: Any, events: Any, choices: Any, provenance: Mapping[str, Any], complete: bool = True
    ) -> Recording:
        """End the spool. The recording's arrays stay on disk for as long as they are in use."""
        if self._filled:
            self._sort_batch()
        # A process may have few files open, and a notebook may hold hundreds of recordings.
        self._merge_batches(self._counts.file)
        for rows in (self._levels, self._voltages, self._weights):
            rows.move_to(self._counts.file)
        tables = self._tables | {"trials": trials, "events": events, "choices": choices}
        recording = Recording(
            dt=self._dt,
            bin_width=self._bin_width,
            spike_times=self._spikes,
            spike_ends=self._totals.cumsum(),
            counts=self._counts,
            modulators=self._modulators,
            levels=self._levels,
            weight_times=np.array(self._weight_times, float),
            weights=self._weights,
            voltages=self._voltages,
            provenance=provenance,
            complete=complete,
            **{name: table(name, rows) for name, rows in tables.items()},
        )
        vars(self).clear()  # or whatever still refers to the spool would keep its files and buffers
        return recording

    def discard(self) -> None:
        """End the spool with no recording, and free its disk space at once."""
        for rows in vars(self).values():
            if isinstance(rows, _Rows):
                rows.file.raw.close()

    def _merge_batches(self, file: _File) -> None:
        """Move the spikes to the end of a file, with each unit's parts of all batches together."""
        cursors, read = self._totals.cumsum() - self._totals, 0
        with file.at_end("spikes") as stream:
            offset = stream.tell()
            for batch in range(len(self._tallies)):
                tally = self._tallies[batch]
                times = self._spikes[read : read + tally.sum()]
                places, ends = (offset + cursors * times.itemsize).tolist(), tally.cumsum().tolist()
                for place, (first, last) in zip(places, pairwise([0, *ends]), strict=True):
                    stream.seek(place)
                    stream.write(times[first:last].data)
                cursors, read = cursors + tally, read + len(times)
        self._spikes.file, self._spikes.offset = file, offset
