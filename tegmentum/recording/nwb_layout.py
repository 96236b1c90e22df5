"""The NWB objects of a recording: its tables in full, and room for its large arrays."""

import re
from datetime import UTC, datetime
from io import BytesIO
from typing import Any
from uuid import uuid4

import h5py
import numpy as np
import pandas as pd
from hdmf.common import DynamicTable, VectorData, VectorIndex
from pynwb import NWBHDF5IO, H5DataIO, NWBFile, TimeSeries
from pynwb.epoch import TimeIntervals
from pynwb.file import Subject
from pynwb.misc import Units

from tegmentum.populations.code import declarations
from tegmentum.recording.nwb_paths import ARRAYS, RENAMED, SILENT_UNITS, TABLES
from tegmentum.recording.recording import Array, Recording, block_rows, table

_MEANINGS = {
    "units": "The cells whose spikes were kept",
    "trials": "Trials or episodes",
    "events": "Cues, states, outcomes, the due times of omitted outcomes, and windows of treatment",
    "choices": "Offers of actions, and what was chosen",
    "channels": "The columns of counts",
    "probes": "The columns of voltages",
    "pathways": "The columns of weights",
    "counts": "Spikes per bin and channel, over all the channel's cells; a time is the start of its bin",
    "voltages": "Membrane potential per probe, in the unit that the table of probes gives",
    "unit": "The unit of the cell's potential; threshold means that 0 is reset and 1 is threshold",
    "weights": "Mean weight per pathway",
    "spike_times": "Spike times, in seconds",
    "population": "The population's name",
    "channel": "The cue, state or action that the cells stand for, if any",
    "cell": "The cell's index in its channel",
    "cells": "The number of cells",
    "start_time": "The trial's start, in seconds",
    "stop_time": "The trial's end, in seconds",
    "phase": "The phase's name",
    "type": "The trial type's name",
    "reward": "The sum of the outcomes delivered, in standard rewards",
    "time": "Seconds since the run began",
    "trial": "The row of the trials table",
    "kind": "context, cue, cue_off, state, outcome, omission, breakpoint, window or window_off",
    "name": "The context, cue, state, outcome, lever or window",
    "amount": "The outcome, in standard rewards; negative for a punishment. For a breakpoint, presses",
    "state": "The state in which the actions were offered",
    "offered": "The actions on offer, as a JSON list",
    "action": "The action selected; empty if none was",
    "reaction_time": "Seconds from the offer to the selection",
    "projection": "The projection, as source:target",
    "source": "The presynaptic channel",
    "target": "The postsynaptic channel",
}
_MODULES = {
    "behavior": "What happened in the task",
    "ecephys": "The activity of the simulated cells",
    "misc": "Neuromodulators and synaptic weights",
}


def lay_out(rec: Recording, notes: str) -> bytes:
    """An NWB file in which the large arrays are still to be filled. Whatever is empty is left out."""
    nwb = NWBFile(
        session_description="A simulation of spiking neurons that learn by reinforcement, made by Tegmentum",
        identifier=str(uuid4()),
        session_start_time=datetime.now(UTC),
        notes=notes,
        subject=Subject(
            subject_id="model",
            description="A simulated circuit; no animal was used",
            species="http://purl.obolibrary.org/obo/NCBITaxon_32630",  # synthetic construct
            sex="U",
            age="P0D",
        ),
    )

    def add(path: str, item: Any) -> None:
        module = path.split("/")[1]
        if module not in nwb.processing:
            nwb.create_processing_module(module, _MODULES[module])
        nwb.processing[module].add(item)

    units = [_potential_unit(rec, population) for population in table("probes", rec.probes)["population"]]
    for name, path in TABLES.items():
        frame = table(name, getattr(rec, name))
        if frame.empty:
            continue
        if name == "probes":
            frame = frame.assign(unit=units)
        if name == "trials":
            nwb.trials = _table(name, frame, kind=TimeIntervals)
        elif name == "units" and rec.spike_times.shape[0]:
            spikes = _column("spike_times", _room(rec.spike_times, compress=False))
            ends = VectorIndex(name="spike_times_index", data=rec.spike_ends.astype(np.uint64), target=spikes)
            nwb.units = _table(name, frame, spikes, ends, kind=Units, resolution=float(rec.dt))
        else:
            add(SILENT_UNITS if name == "units" else path, _table(name, frame))

    # pynapple takes a table with a column of `_times` as timestamps, ready to align spikes to.
    for kind, times in rec.events.groupby("kind")["time"]:
        name, meaning = f"{kind}_times", f"The times of {kind} events, in seconds"
        column = VectorData(name=name, description=meaning, data=times.to_numpy())
        add(TABLES["events"], DynamicTable(name=name, description=meaning, columns=[column]))

    levels = f"Levels of {', '.join(rec.modulators)}; 1 is rest"
    for name, array, step, unit, meaning in (
        ("counts", rec.counts, rec.bin_width, "spikes", _MEANINGS["counts"]),
        ("levels", rec.levels, rec.bin_width, "resting level", levels),
        (
            "voltages",
            rec.voltages,
            rec.dt,
            units[0] if len(set(units)) == 1 else "mixed",
            _MEANINGS["voltages"],
        ),
    ):
        rows, columns = array.shape
        if rows >= columns > 0:
            series = TimeSeries(name=name, data=_room(array), unit=unit, rate=1 / step, description=meaning)
            add(ARRAYS[name], series)
        elif rows and columns:
            add(ARRAYS[name], _samples(name, meaning, np.arange(rows) * step, array))
    if len(rec.weight_times):
        add(ARRAYS["weights"], _samples("weights", _MEANINGS["weights"], rec.weight_times, rec.weights))

    image = BytesIO()
    with h5py.File(image, "w") as file, NWBHDF5IO(file=file, mode="w") as io:
        io.write(nwb)
    return image.getvalue()


def _potential_unit(rec: Recording, population: str) -> str:
    """The unit in which a population's equations have v, if the recording describes its circuit."""
    described = rec.provenance.get("circuit", {}).get("populations", {}).get(population)
    if described is None:
        return "unknown"
    model = described["model"]
    unit = declarations(model["equations"])["v"].unit
    if unit == "1":
        return "threshold" if re.search(r">=?\s*1(\.0*)?(?![\w.*])", model["threshold"]) else "dimensionless"
    return "volts" if unit in ("volt", "V") else unit


def _column(name: str, data: Any) -> VectorData:
    return VectorData(name=RENAMED.get(name, name), description=_MEANINGS[name], data=data)


def _table(
    name: str, frame: pd.DataFrame, *more: VectorData, kind: type = DynamicTable, **fields: Any
) -> Any:
    columns = [*more, *(_column(column, values.to_numpy()) for column, values in frame.items())]
    return kind(name=name, description=_MEANINGS[name], id=np.arange(len(frame)), columns=columns, **fields)


def _samples(name: str, meaning: str, times: np.ndarray, array: Array) -> DynamicTable:
    """A table in place of a time series, which NWB expects to be longer than it is wide."""
    data = [VectorData(name="data", description=meaning, data=_room(array))] if array.shape[1] else []
    columns = [_column("time", times), *data]
    return DynamicTable(name=name, description=meaning, id=np.arange(len(times)), columns=columns)


def _room(array: Array, compress: bool = True) -> H5DataIO:
    """Chunks follow the blocks that fill them, and are narrow, so that one population reads quickly."""
    rows, *columns = array.shape
    chunks = (min(rows, block_rows(array), 8192), *(min(width, 8) for width in columns))
    packing = {"compression": "gzip", "compression_opts": 1, "shuffle": True} if compress else {}
    return H5DataIO(shape=array.shape, dtype=array[:0].dtype, chunks=chunks, fletcher32=True, **packing)
