"""The result of a run, as arrays and data frames. Times are seconds since the run began."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from tegmentum.circuits.roles import NAMES_IN_FORMAT_1, Roles
from tegmentum.errors import Missing, unknown

if TYPE_CHECKING:
    import pandas as pd

COLUMNS: dict[str, dict[str, type]] = {
    "units": {"population": str, "channel": str, "cell": int},
    "channels": {"population": str, "channel": str, "cells": int},
    "trials": {"start_time": float, "stop_time": float, "phase": str, "type": str, "reward": float},
    "events": {"time": float, "trial": int, "kind": str, "name": str, "amount": float},
    "choices": {
        "time": float,
        "trial": int,
        "state": str,
        "offered": str,
        "action": str,
        "reaction_time": float,
    },
    "pathways": {"projection": str, "source": str, "target": str},
    "probes": {"population": str, "channel": str, "cell": int},
}


def table(name: str, rows: Any) -> pd.DataFrame:
    """One of a recording's tables, from a frame, dicts or tuples. An empty one still has its columns."""
    import pandas as pd  # a simulation starts without it

    columns = COLUMNS[name]
    frame = pd.DataFrame(rows, columns=list(columns)).reset_index(drop=True)
    blanks = {column: "" for column, kind in columns.items() if kind is str}
    return frame.astype(dict.fromkeys(blanks, object)).fillna(blanks).astype(columns)


class Array(Protocol):
    """An array that may be on disk: slice it to read it."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: Any, /) -> np.ndarray: ...


class OnDisk(ABC):
    """An `Array` that NumPy can convert whole, and that goes to another process as its values."""

    shape: tuple[int, ...]
    dtype: np.dtype

    @abstractmethod
    def __getitem__(self, key: Any, /) -> np.ndarray: ...

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self[:],)

    def __repr__(self) -> str:
        return f"<{self.dtype} array of shape {self.shape} on disk>"


def blocks(array: Array, start: int = 0, stop: int | None = None) -> Iterator[slice]:
    """Runs of an array's rows, each small enough to read at once."""
    stop = array.shape[0] if stop is None else stop
    rows = block_rows(array)
    for first in range(start - start % rows, stop, rows):
        yield slice(max(first, start), min(first + rows, stop))


def block_rows(array: Array) -> int:
    """Rows that hold about 2**18 numbers. It is a power of two, so that a file's chunks can divide it."""
    return max(256, 2**18 >> (math.prod(array.shape[1:]) - 1).bit_length())


class Gains(NamedTuple):
    """The activity that stands for one standard reward, or NaN where it could not be measured."""

    value: float
    """Hz between the value population's two channels."""
    error: float
    """Spikes of each cell in the error's population."""
    advantage: float
    """Hz between the go and no-go populations."""


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Everything measured in one run. `tegmentum.analysis` turns it into rates, responses and values.

    Its large arrays stay on disk, and slicing one reads it.

    Example:
        ```python
        rec = tg.run(tg.doya2002(), tg.task("conditioning")).recording
        first_cell = rec.units_of(rec.roles.error)[0]
        rec.spikes(first_cell)
        ```
    """

    dt: float
    """The time step, in seconds."""
    bin_width: float
    """Of `counts` and `levels`, in seconds."""
    units: pd.DataFrame
    """The cells whose spikes were kept: population, channel, cell (its index in the channel)."""
    spike_times: Array
    """Unit after unit, each in order of time."""
    spike_ends: np.ndarray
    """Where each unit's spikes end in `spike_times`."""
    channels: pd.DataFrame
    """The columns of `counts`: population, channel, cells."""
    counts: Array
    """Spikes per bin and channel, over all the channel's cells."""
    modulators: tuple[str, ...]
    """The columns of `levels`."""
    levels: Array
    """Level per bin and modulator; 1 is rest."""
    trials: pd.DataFrame
    """start_time, stop_time, phase, type, reward."""
    events: pd.DataFrame
    """time, trial, kind, name, amount (in standard rewards; for a breakpoint, in presses).

    The kinds are cue, cue_off, context, state, outcome, omission, breakpoint, window and window_off.
    """
    choices: pd.DataFrame
    """time (of the offer), trial, state, offered (a JSON list), action ("" for none), reaction_time."""
    pathways: pd.DataFrame
    """The columns of `weights`: projection, source (channel), target (channel)."""
    weight_times: np.ndarray
    """When each row of `weights` was sampled."""
    weights: Array
    """Mean weight per sample and pathway."""
    probes: pd.DataFrame
    """The columns of `voltages`: population, channel, cell."""
    voltages: Array
    """Membrane potential per time step and probe, in the unit of the cell model's v.

    In the built-in models 0 is reset and 1 is threshold.
    """
    provenance: Mapping[str, Any]
    """All that is needed to run it again, as JSON values: circuit, task, seed, treatment and more."""
    complete: bool = True
    """False if the run stopped early; the trials that it holds are whole."""

    @property
    def duration(self) -> float:
        """In seconds."""
        return self.counts.shape[0] * self.bin_width

    @property
    def populations(self) -> list[str]:
        """The names of those that have cells."""
        return list(self.channels["population"].unique())

    @property
    def phases(self) -> list[str]:
        """The names of those that have a finished trial."""
        return list(self.trials["phase"].unique())

    @property
    def roles(self) -> Roles:
        """Which population carries the error, the value and the preferences, as the circuit named them."""
        named, present = self.provenance.get("circuit", {}).get("roles"), self.populations
        if named is None:
            named = dict(NAMES_IN_FORMAT_1)
            if not _rows(self.channels, named["value"], "aversive").size:
                del named["value"]
        return Roles(**{role: named[role] for role in Roles.model_fields if named.get(role) in present})

    @property
    def gains(self) -> Gains:
        """How much activity stands for one standard reward."""
        measured = self.provenance.get("readout", {})
        return Gains(*(measured.get(name) or math.nan for name in Gains._fields))

    def population_for(self, role: str) -> str:
        """The population that has one of the `roles`. It is an error if none has."""
        if (population := getattr(self.roles, role)) is None:
            raise Missing(f"population with the role {role!r}")
        return population

    def parameter(self, part: str, name: str) -> float:
        """A population's or projection's parameter, in the unit that the circuit gave.

        It is NaN if there is no such parameter, or if its value differs from cell to cell.
        """
        circuit = self.provenance.get("circuit", {})
        parts = circuit.get("populations", {}) | circuit.get("projections", {})
        value = parts.get(part, {}).get("parameters", {}).get(name, {}).get("value")
        return value if isinstance(value, int | float) else math.nan

    def spikes(self, unit: int) -> np.ndarray:
        """The spike times of one row of `units`."""
        return self.spike_times[(self.spike_ends[unit - 1] if unit else 0) : self.spike_ends[unit]]

    def units_of(self, population: str, channel: str | None = None) -> np.ndarray:
        """The rows of `units` that belong to a population, or to one of its channels."""
        self.channels_of(population, channel)
        return _rows(self.units, population, channel)

    def channels_of(self, population: str, channel: str | None = None) -> np.ndarray:
        """The columns of `counts` that belong to a population, or to one of its channels."""
        own = _rows(self.channels, population, None)
        if not own.size:
            raise unknown("population", population, self.populations)
        found = _rows(self.channels, population, channel)
        if not found.size:
            raise unknown(f"channel of {population}", str(channel), self.channels["channel"].iloc[own])
        return found

    def level(self, modulator: str) -> np.ndarray:
        """A modulator's level in each bin. `analysis.levels` gives the levels with their times."""
        if modulator not in self.modulators:
            raise unknown("modulator", modulator, self.modulators)
        return self.levels[:, self.modulators.index(modulator)]

    def __repr__(self) -> str:
        return (
            f"<Recording: {len(self.trials):,} trials in {self.duration:,.0f} s, "
            f"{len(self.populations)} populations, {len(self.units):,} units"
            f"{'' if self.complete else ', stopped early'}>"
        )


def _rows(cells: pd.DataFrame, population: str, channel: str | None) -> np.ndarray:
    chosen = cells["population"].to_numpy() == population
    return np.flatnonzero(chosen if channel is None else chosen & (cells["channel"].to_numpy() == channel))
