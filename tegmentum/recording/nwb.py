"""A recording as an NWB file. docs/recording.md describes the format."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from tegmentum.errors import InputError
from tegmentum.recording.folder import recording_at, whole
from tegmentum.recording.nwb_paths import ARRAYS, RENAMED, SILENT_UNITS, TABLES
from tegmentum.recording.recording import COLUMNS, OnDisk, Recording, blocks, table

FORMAT = 1


def write(recording: Recording, path: str | Path) -> None:
    """Write a recording to a new file at `path`, which appears whole or not at all."""
    from tegmentum.recording.nwb_layout import lay_out  # pynwb is slow to import; reading needs none of it

    arrays = {name: getattr(recording, name) for name in ARRAYS}
    header = {
        "tegmentum_format": FORMAT,
        "dt": recording.dt,
        "bin_width": recording.bin_width,
        "modulators": recording.modulators,
        "complete": recording.complete,
        "rows": {name: len(getattr(recording, name)) for name in TABLES},
        "arrays": {name: [array.shape, array[:0].dtype.name] for name, array in arrays.items()},
        "provenance": dict(recording.provenance),
    }
    header["checksums"] = _checksums(recording, header)
    with whole(path, replace=False) as partial:
        partial.write_bytes(lay_out(recording, json.dumps(header)))
        # Through a Python file and with no chunk cache, a full disk raises at once. Otherwise HDF5 crashes.
        with partial.open("rb+") as stream, h5py.File(stream, "r+", rdcc_nbytes=0) as file:
            for name, array in arrays.items():
                if ARRAYS[name] in file:
                    dataset = file[ARRAYS[name]]
                    for rows in blocks(array):
                        dataset[rows] = array[rows]


def read(path: str | Path) -> Recording:
    """Open a recording, or the one in a run's folder. Its large arrays stay in the file."""
    path = recording_at(path)
    with _reading(path):
        # Nothing writes to it, and cluster disks may lack locks. HDF5 refuses to open a file both with and
        # without locks in one process, unless by different drivers, and pynwb uses the default one.
        file = h5py.File(path, "r", driver="stdio", locking=False)
        header = json.loads(file["general/notes"][()])
        if (version := header["tegmentum_format"]) > FORMAT:
            raise InputError(
                f"{path} has format {version}; this Tegmentum reads up to {FORMAT}, so upgrade it"
            )
        tables = {name: _table(file, name, header["rows"][name]) for name in TABLES}
        arrays = {name: _array(file, name, *header["arrays"][name]) for name in ARRAYS}
        recording = Recording(
            dt=header["dt"],
            bin_width=header["bin_width"],
            modulators=tuple(header["modulators"]),
            complete=header["complete"],
            provenance=header["provenance"],
            spike_ends=arrays.pop("spike_ends")[:],
            weight_times=arrays.pop("weight_times")[:],
            **tables,
            **arrays,
        )
        stored = header.pop("checksums", {})  # files up to 0.3.0 have none
        found = _checksums(recording, header)
        for part in stored:
            if stored[part] != found[part]:
                raise ValueError(f"{part} fails its checksum")
        return recording


def _checksums(recording: Recording, header: Mapping[str, Any]) -> dict[str, int]:
    """A CRC-32 of each part that is read on opening. HDF5 checks the large arrays, but cannot check text."""
    parts = {"notes": json.dumps(header).encode()}
    for name in ("spike_ends", "weight_times"):
        parts[name] = np.asarray(getattr(recording, name), "<f8").tobytes()
    for name in TABLES:
        for column, values in table(name, getattr(recording, name)).items():
            if COLUMNS[name][column] is str:
                parts[f"{name}.{column}"] = json.dumps(values.tolist()).encode()
            else:
                parts[f"{name}.{column}"] = values.to_numpy("<f8").tobytes()
    return {name: zlib.crc32(content) for name, content in parts.items()}


@contextmanager
def _reading(path: Path | str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or is not a Tegmentum recording ({error})") from error


def _table(file: h5py.File, name: str, rows: int) -> pd.DataFrame:
    if not rows:
        return table(name, [])
    group = file[SILENT_UNITS if name == "units" and SILENT_UNITS in file else TABLES[name]]
    columns = {}
    for column, kind in COLUMNS[name].items():
        dataset = group[RENAMED.get(column, column)]
        columns[column] = (dataset.asstr() if kind is str else dataset)[:].reshape(rows)
    return table(name, columns)


def _array(file: h5py.File, name: str, shape: list[int], dtype: str) -> Any:
    if 0 in shape or (name == "spike_ends" and SILENT_UNITS in file):
        return np.zeros(shape, dtype)
    dataset = file[ARRAYS[name]]
    if list(dataset.shape) != shape:
        raise ValueError(f"{name} has the wrong shape")
    return _Stored(dataset, dtype)


class _Stored(OnDisk):
    """An array in the file. A block's checksum is tested when the block is read."""

    def __init__(self, dataset: h5py.Dataset, dtype: str) -> None:
        self._dataset, self._path = dataset, dataset.file.filename
        self.shape, self.dtype = dataset.shape, np.dtype(dtype)

    def __getitem__(self, key: Any, /) -> np.ndarray:
        try:
            return self._dataset[key].astype(self.dtype, copy=False)
        except OSError as error:
            raise InputError(f"{self._path} is damaged ({error})") from error
