"""Sweeps, paired studies and the atlas, here and on other workers."""

import gc
import json
import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from lab_tasks import pavlov, same_spikes, trained

import tegmentum as tg
from tegmentum.cli import main
from tegmentum.experiments.batch import folder_name
from tegmentum.experiments.pool import completed
from tegmentum.experiments.setup import Setup

VARY = {"lesion.snc": [0, 0.5]}


def sweep(out, vary=VARY, seeds=2, jobs=1, **options):
    return tg.sweep(tg.doya2002(), pavlov(), vary, seeds=seeds, out=out, jobs=jobs, **options)


@pytest.fixture(scope="module")
def here(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("sweep"))


def test_a_sweep_has_a_folder_and_a_row_for_each_run(here):
    folder = here.attrs["folder"]
    table = pd.read_csv(folder / "results.csv")
    assert table[["seed", "lesion.snc"]].to_numpy().tolist() == [[0, 0], [0, 0.5], [1, 0], [1, 0.5]]
    assert np.allclose(table["rest.snc"], here["rest.snc"]) and not list(folder.glob("*/*.png"))
    assert not list(folder.glob(".*"))
    alone = tg.run(tg.doya2002(), pavlov(), seed=1, lesion="snc=0.5")
    assert same_spikes(alone, tg.load(folder / table["folder"][3]))


def test_dask_workers_give_the_same_results(here, tmp_path):
    with LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        remote = sweep(tmp_path / "dask", scheduler=cluster.scheduler_address)
    pd.testing.assert_frame_equal(remote, here, check_exact=True)


def test_a_sweep_resumes_and_refuses_to_mix(here, tmp_path):
    folder = shutil.copytree(here.attrs["folder"], tmp_path / "copy")
    shutil.rmtree(folder / here["folder"][1])
    kept = {path: path.stat().st_mtime_ns for path in folder.glob("*/*")}
    pd.testing.assert_frame_equal(sweep(folder, {"lesion.snc": ["0.0", "0.50"]}), here, check_exact=True)
    assert len(sweep(folder, {"lesion.snc": [1]}, seeds=1)) == 5
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    for other in ({"set": {"snc.rate": 6}}, {"vary": {"lesion.stn": [0, 0.5]}}):
        with pytest.raises(tg.InputError, match="another task, brain or treatment"):
            sweep(folder, **other)
    with pytest.raises(tg.InputError, match="already holds a run"):
        sweep(folder / here["folder"][0])


@pytest.fixture
def copy(here, tmp_path):
    return shutil.copytree(here.attrs["folder"], tmp_path / "copy")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_sweep_whose_recordings_were_deleted_overwrites_nothing(here, copy):
    for recording in copy.glob("*/recording.nwb"):
        recording.unlink()
        recording.with_name("notes.txt").write_text("mine")
    before = contents(copy)
    with pytest.raises(tg.InputError, match="another task, brain or treatment"):
        sweep(copy, set={"snc.rate": 6})
    assert contents(copy) == before
    pd.testing.assert_frame_equal(sweep(copy, seeds=1), here, check_exact=True)
    assert before.items() <= contents(copy).items() and len(list(copy.glob("*/recording.nwb"))) == 2


def test_results_outlive_their_runs_folders(here, copy):
    for name in here["folder"]:
        shutil.rmtree(copy / name)
    with pytest.raises(tg.InputError, match="another task, brain or treatment"):
        sweep(copy, set={"snc.rate": 6})
    table = sweep(copy, {"lesion.snc": [1]}, seeds=1)
    assert np.allclose(table["rest.snc"][1:], here["rest.snc"])


def test_a_folder_of_the_users_is_not_taken_for_a_run(copy):
    (copy / "lesion.snc=0.0_seed=2").mkdir()
    (copy / "lesion.snc=0.0_seed=2" / "summary.json").write_text("mine")
    with pytest.raises(tg.InputError, match="seed=2 is not a run of this sweep"):
        sweep(copy, seeds=3)


def test_resuming_mends_damaged_runs(here, copy):
    runs = [copy / name for name in here["folder"]]
    (runs[0] / "summary.json").write_text("")
    os.truncate(runs[1] / "recording.nwb", 100_000)
    os.truncate(runs[2] / "brain.npz", 100)
    pd.testing.assert_frame_equal(sweep(copy), here, check_exact=True)
    for run in runs:
        assert same_spikes(tg.load(run), tg.load(here.attrs["folder"] / run.name))
    assert [path.stat().st_size for path in runs[1].glob("recording.nwb.damaged*")] == [100_000]


@pytest.mark.parametrize("version", [{"version": "0.0.1"}, {}], ids=["named", "as 0.3.0 wrote it"])
def test_runs_of_another_version_are_not_pooled(copy, version):
    manifest = json.loads((copy / "sweep.json").read_text())
    manifest.pop("version", None)
    (copy / "sweep.json").write_text(json.dumps(manifest | version))
    with pytest.raises(tg.InputError, match="another version"):
        sweep(copy, seeds=3)
    assert main(["plot", str(copy / next(iter(manifest["runs"])))]) == 0


def test_a_sweep_in_one_process_holds_no_finished_runs_files(here, tmp_path):
    gc.collect()
    gc.disable()
    try:
        before = psutil.Process().num_fds()
        sweep(tmp_path)
        assert psutil.Process().num_fds() <= before
    finally:
        gc.enable()


def test_a_failed_run_loses_no_other(tmp_path):
    broken = tmp_path / "Wrong one.toml"
    broken.write_text("model.wrong.equations = 'dv/dt = 1 : 1'\npopulation.extra.model = 'wrong'")
    with pytest.raises(tg.TegmentumError, match="1 of 2 runs failed"):
        sweep(tmp_path / "out", {"circuit": [broken, "parkinsons"]}, seeds=1)
    failed, done = pd.read_csv(tmp_path / "out" / "results.csv").to_dict("records")
    assert "equations" in failed["error"] and not (tmp_path / "out" / failed["folder"]).exists()
    assert tg.load(tmp_path / "out" / done["folder"]).brain.lesions == {"snc": 0.7}
    assert main(["plot", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out" / done["folder"] / "wiring.png").exists()


def test_a_worker_that_dies_loses_no_other_job():
    outcomes = dict(completed(lambda n: os._exit(1) if n == 3 else 12 // n, [3, 1, 0, 2, 4], jobs=2))
    assert "died" in str(outcomes.pop(0)) and isinstance(outcomes.pop(2), ZeroDivisionError)
    assert outcomes == {1: 12, 3: 6, 4: 3}


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.sets(st.text(st.characters(codec="utf-8")) | st.text("aA/.", max_size=3), max_size=8))
def test_any_groups_get_distinct_plain_folders(groups):
    names = {folder_name({"group": group, "seed": 0}).casefold() for group in groups}
    assert len(names) == len(groups)
    assert all(re.fullmatch(r"\w[\w.=-]{,120}", name, re.ASCII) for name in names)


def test_each_kind_of_name_can_be_varied():
    setup = Setup(tg.Brain(tg.doya2002()), pavlov(), {"lesion": "stn", "drug": {"d1_block": 0.1}})
    values = {
        "lesion": "gpe=0.5",
        "lesion.lc": 0.2,
        "drug.d2_block": 0.3,
        "gain.patch:snc": 4,
        "drive.snc": 5,
    }
    for name, value in (
        values | {"snc.rate": 6, "serotonin.clamp": 2, "task.iti": 3, "episodes": 7.0}
    ).items():
        before, setup = setup.digest(), setup.changed(name, value)
        assert setup.digest() != before
    planned = setup.plan(1)
    assert planned.brain.lesions == {"stn": 1, "gpe": 0.5, "lc": 0.2} and planned.task.n_trials == 7
    assert planned.treatment.drug == {"d1_block": 0.1, "d2_block": 0.3}


def test_a_study_on_the_command_line_treats_one_group(tmp_path, capsys):
    command = (
        "study bandit --episodes 4 --seeds 2 --jobs 1 --lesion raphe --drive habenula=5 --both snc.rate=7"
    )
    assert main([*command.split(), "--out", str(tmp_path)]) == 0
    assert "95% interval" in capsys.readouterr().out
    study = tg.Study(tmp_path)
    effects = study.effects.loc["raphe, habenula=5"]
    assert effects.loc["rest.snc", "intact"] == pytest.approx(7, abs=0.5)
    assert effects.loc["rest.habenula", "difference"] == pytest.approx(5, abs=1)
    assert effects.loc["rest.raphe", "difference"] == pytest.approx(-effects.loc["rest.raphe", "intact"])
    for a, b in zip(*map(study.runs, study.groups), strict=True):
        assert a.brain.seed == b.brain.seed
    assert {"study.png", "study.svg", "effects.csv"} <= {path.name for path in tmp_path.iterdir()}
    for name in study.groups["intact"]["folder"]:
        (tmp_path / name / "recording.nwb").unlink()
    pd.testing.assert_frame_equal(tg.Study(tmp_path).effects, study.effects)
    assert main(["plot", str(tmp_path)]) == 2 and "no recording of the group" in capsys.readouterr().err


def test_the_atlas_marks_what_a_cut_changes(tmp_path):
    probes = pavlov({"trials": {"paired": 6, "uncued": 4}, "learning": False})
    atlas = tg.atlas(trained(), probes, ["habenula:snc", "gpe:stn"], seeds=3, out=tmp_path, jobs=1)
    ax = atlas.figure().axes[0]
    measures = [label.get_text().split()[0] for label in ax.get_xticklabels()]
    shown = pd.DataFrame(ax.collections[0].get_array().filled(0), ["habenula:snc", "gpe:stn"], measures)
    assert shown[["rest.snc", "rest.stn"]].to_numpy().tolist() == [[1, 0], [0, 1]]


def test_the_amounts_of_a_sweep_share_one_unit(tmp_path, capsys):
    (task := tmp_path / "drop.toml").write_text(
        "episodes = 1\nvariables.amount = 1\ntrial.uncued.outcomes = [{ at = 0, amount = '$amount' }]"
    )

    def command(amounts):
        options = ["--vary", f"task.amount={amounts}", "--jobs", "1", "--out", str(tmp_path / "out")]
        return main(["sweep", str(task), *options])

    assert command("1,4") == 0 and "An amount of 4 counts as one standard reward" in capsys.readouterr().out
    assert command("2") == 0
    table = pd.read_csv(tmp_path / "out" / "results.csv").sort_values("task.amount")
    assert list(table["reward_unit"]) == [4, 4, 4] and list(table["mean_reward"]) == [0.25, 0.5, 1]
    assert table["uncued_response"].is_monotonic_increasing
    assert command("8") == 2 and "share a reward_unit of 4" in capsys.readouterr().err


def test_a_shared_unit_gives_way_to_the_tasks_and_to_the_brains():
    naive, task = tg.Brain(tg.doya2002()), tg.task("conditioning", amount=20)
    setups = [
        Setup(naive, task, {}),
        Setup(naive, task, {"set": {"task.reward_unit": 10}}),
        Setup(replace(naive, reward_unit=5), task, {}),
        Setup(naive, task, {"set": {"task.amount": 0}}),
    ]
    assert [setup.proposed_unit() for setup in setups] == [20, None, 5, None]
    assert [setup.with_default_unit(40).plan(0).task.standard_reward for setup in setups] == [40, 10, 5, 40]
