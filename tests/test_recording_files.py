"""The spool, the NWB file and the run's folder."""

import gc
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_recording_synthetic import builtin, by_hand

from tegmentum.errors import InputError
from tegmentum.recording import nwb
from tegmentum.recording.folder import claim, whole
from tegmentum.recording.nwb_paths import RENAMED, TABLES
from tegmentum.recording.recording import COLUMNS
from tegmentum.recording.spool import Spool

AWKWARD = ["é'\"", "a/b", "$x$", "<b>", "=1+1", "", " ", "NA"]


def assert_same(one, other):
    for field in fields(one):
        first, second = getattr(one, field.name), getattr(other, field.name)
        if isinstance(first, pd.DataFrame):
            pd.testing.assert_frame_equal(first, second, check_exact=True)
        elif hasattr(first, "shape"):
            np.testing.assert_array_equal(first[:], second[:], strict=True)
        else:
            assert first == second


def random_recording(names, units, channels, bins, trials, samples, spikes):
    rng = np.random.default_rng(0)

    def name():
        return names[rng.integers(len(names))]

    cells = [(name(), name(), cell) for cell in range(units)]
    pathways = [(name(), name(), name()) for _ in range(channels)]
    spool = Spool(
        0.001, 0.02, cells, [(name(), name(), 5) for _ in range(channels)], names, pathways, cells[:2]
    )
    if units:
        spool.add_spikes(np.arange(spikes) + 1, rng.integers(units, size=spikes))
    spool.add_counts(rng.integers(99, size=(bins, channels)))
    spool.add_levels(rng.random((bins, len(names))))
    spool.add_voltages(rng.random((bins * 20, len(cells[:2]))))
    for time in range(samples):
        spool.add_weights(time, rng.random(channels))
    return spool.finish(
        [(trial + 0.1, trial + 0.7, name(), name(), rng.normal()) for trial in range(trials)],
        [(trial + 0.3, trial, "cue", name(), np.nan) for trial in range(trials)],
        [(trial + 0.3, trial, name(), json.dumps(names), name(), np.nan) for trial in range(trials // 2)],
        {"seed": 2**70, "task": {"names": names}},
        complete=bool(trials),
    )


text = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=5)
few = st.integers(0, 4)


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.builds(random_recording, st.lists(text, min_size=1, max_size=3), few, few, few, few, few, few))
def test_round_trip_is_exact(tmp_path_factory, rec):
    path = tmp_path_factory.mktemp("run") / "recording.nwb"
    nwb.write(rec, path)
    assert_same(rec, nwb.read(path.parent))


@pytest.mark.parametrize(
    "sizes",
    [(3, 4, 50, 4, 5, 99), (3, 9, 2, 1, 1, 0), (0, 0, 0, 0, 0, 0)],
    ids=["usual", "short and silent", "empty"],
)
def test_the_inspector_has_no_complaint(tmp_path, sizes):
    from nwbinspector import Importance, inspect_nwbfile

    nwb.write(random_recording(AWKWARD, *sizes), tmp_path / "a.nwb")
    messages = inspect_nwbfile(tmp_path / "a.nwb", importance_threshold=Importance.BEST_PRACTICE_VIOLATION)
    assert not list(messages)


@pytest.fixture
def stored(tmp_path):
    nwb.write(builtin("conditioning"), tmp_path / "recording.nwb")
    return tmp_path / "recording.nwb"


def test_pynapple_opens_it(stored):
    import pynapple

    rec, data = builtin("conditioning"), pynapple.load_file(str(stored))
    assert list(data["units"]["population"]) == list(rec.units["population"])
    assert data["units"][4].t == pytest.approx(rec.spikes(4))
    assert data["trials"].start == pytest.approx(rec.trials["start_time"])
    assert len(data["omission_times"]) == 20
    assert data["counts"].shape == rec.counts.shape


@pytest.mark.parametrize("ours_first", [True, False])
def test_it_can_be_open_here_and_in_pynwb_at_once(stored, ours_first):
    from pynwb import NWBHDF5IO

    early = nwb.read(stored) if ours_first else None
    with NWBHDF5IO(stored) as io:
        rec = early or nwb.read(stored)
        assert np.array_equal(io.read().units["spike_times"][4], rec.spikes(4))
    assert len(rec.spikes(5))


def test_a_changed_value_in_any_table_is_refused(tmp_path):
    nwb.write(random_recording(AWKWARD, 3, 4, 50, 4, 5, 99), stored := tmp_path / "a.nwb")
    original = stored.read_bytes()
    paths = ["units/spike_times_index", "processing/misc/weights/time"]
    paths += [f"{TABLES[name]}/{RENAMED.get(column, column)}" for name in TABLES for column in COLUMNS[name]]
    for path in paths:
        stored.write_bytes(original)
        with h5py.File(stored, "r+") as file:
            file[path][0] = "changed" if file[path].dtype == object else 77
        with pytest.raises(InputError, match="damaged"):
            nwb.read(stored)
    stored.write_bytes(original.replace(b'"bin_width": 0.02', b'"bin_width": 0.03'))
    with pytest.raises(InputError, match="damaged"):
        nwb.read(stored)


def test_a_later_format_is_refused(stored):
    with h5py.File(stored, "r+") as file:
        file["general/notes"][()] = json.dumps({"tegmentum_format": 2})
    with pytest.raises(InputError, match="has format 2"):
        nwb.read(stored)


def test_damage_is_refused(stored):
    with h5py.File(stored) as file:
        offset = file["units/spike_times"].id.get_chunk_info(0).byte_offset
    data = bytearray(stored.read_bytes())
    data[offset + 9] ^= 1
    for name, content in {"cut": data[:-999], "text": b"hello", "flipped": data}.items():
        (path := stored.with_name(name)).write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            nwb.read(path).spikes(0)
    with pytest.raises(InputError, match="no recording"):
        nwb.read(stored.with_name("absent"))


def test_a_recording_is_never_overwritten(stored):
    before = stored.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        nwb.write(by_hand(), stored)
    with pytest.raises(InputError, match="already holds a run"):
        claim(stored.parent, "task")
    assert list(stored.parent.iterdir()) == [stored]
    assert stored.read_bytes() == before


FULL_DISK = """
import resource, sys
import numpy as np
from tegmentum.errors import TegmentumError
from tegmentum.recording import nwb
from tegmentum.recording.spool import Spool
import tegmentum.analysis
assert not {"pynwb", "matplotlib", "brian2"} & set(sys.modules)

def fill():
    spool = Spool(0.001, 0.02, [("snc", "", 0)], [], [], [], [])
    spool.add_spikes(np.arange(200_000), np.zeros(200_000, int))
    return spool.finish([], [], [], {})

rec = fill()
resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
for action in (fill, lambda: nwb.write(rec, sys.argv[1])):
    try:
        action()
    except TegmentumError as error:
        print(error)
"""


def test_a_full_disk_is_explained_and_leaves_nothing(tmp_path):
    pytest.importorskip("resource")
    done = subprocess.run(
        [sys.executable, "-c", FULL_DISK, tmp_path / "a.nwb"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr, done.stdout.count("cannot write")) == (0, "", 2)
    assert not list(tmp_path.iterdir())


def test_spikes_are_sorted_by_unit_across_blocks():
    units = np.random.default_rng(0).integers(300, size=600_000)
    spool = Spool(0.001, 0.02, [("snc", "", cell) for cell in range(301)], [], [], [], [])
    for steps in np.split(np.arange(len(units)), 6):
        spool.add_spikes(steps, units[steps])
    rec = spool.finish([], [], [], {})
    for unit in (0, 7, 299, 300):
        assert np.array_equal(rec.spikes(unit), np.flatnonzero(units == unit) * 0.001)


def test_the_spool_is_one_open_file_that_lasts_as_long_as_its_arrays():
    def open_files():
        gc.collect()
        return psutil.Process().num_fds()

    before, rec = open_files(), by_hand(spikes=[[1.0]])
    assert open_files() == before + 1
    copy, counts = pickle.loads(pickle.dumps(rec)), rec.counts
    del rec
    assert open_files() == before + 1 and np.asarray(counts).sum() == 1
    del counts
    assert open_files() == before
    assert copy.spikes(0).tolist() == [1]


def test_runs_that_start_together_get_their_own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(lambda _: claim(None, "gym:../A/B"), range(8)))
    assert folders == {Path(f"runs/gym-A-B-{number}") for number in range(1, 9)}


def test_only_an_empty_folder_can_be_claimed(tmp_path):
    assert claim(tmp_path, "task") == tmp_path
    (tmp_path / "notes").write_text("mine")
    for path in (tmp_path, tmp_path / "notes", tmp_path / "notes" / "below"):
        with pytest.raises(InputError):
            claim(path, "task")


def test_an_interrupted_file_does_not_appear(tmp_path):
    with pytest.raises(KeyboardInterrupt), whole(tmp_path / "a") as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
