"""A report can be written of any run."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib.figure import Figure
from test_recording_synthetic import builtin, by_hand, imitate

from tegmentum import tasks
from tegmentum.experiments import report
from tegmentum.experiments.report import write_figures
from tegmentum.experiments.summaries import write_tables
from tegmentum.recording import nwb

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

ALWAYS = {"heat-map", "learning", "populations", "modulators", "wiring"}
CHOOSING = {"behaviour", "decision", "values"}


def drawn(rec, folder, monkeypatch):
    """The figures that a report has. They are laid out but not saved, which is the slow part."""
    monkeypatch.setattr(report.plots, "save", lambda figure, stem: figure.draw_without_rendering() or [stem])
    monkeypatch.setitem(report.FIGURES, "wiring", lambda rec: Figure())
    write_tables(rec, folder)
    json.loads((folder / "summary.json").read_text(), parse_constant=pytest.fail)
    assert len(pd.read_csv(folder / "trials.csv")) == len(rec.trials)
    return {path.name for path in write_figures(rec, folder)}


def test_names_stay_text_from_the_file_to_the_report(tmp_path):
    cue, phase, kind = "$\\é$ <b>", "=1+1", '@"a", b'
    trial = {"cues": [{"name": cue}], "outcomes": [{"at": 1, "probability": 0.5}]}
    task = tasks.from_dict({"trial": {kind: trial}, "phase": [{"name": phase, "trials": 6}]})
    nwb.write(imitate(task), tmp_path / "recording.nwb")
    write_tables(nwb.read(tmp_path), tmp_path)
    paths = write_figures(nwb.read(tmp_path), tmp_path)
    assert {path.name for path in paths} == {
        f"{name}.{end}" for name in ALWAYS | {"dopamine"} for end in ("png", "svg")
    }
    assert cue in ElementTree.parse(tmp_path / "dopamine.svg").getroot().itertext()
    assert pd.read_csv(tmp_path / "trials.csv").loc[0, ["phase", "type"]].tolist() == [
        f"'{phase}",
        f"'{kind}",
    ]
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("task", "episodes", "more"),
    [("bandit", 1, CHOOSING), ("gridworld", 5, CHOOSING | {"maps"})],
)
def test_each_kind_of_task_gets_its_figures(tmp_path, monkeypatch, task, episodes, more):
    assert drawn(builtin(task, episodes), tmp_path, monkeypatch) == ALWAYS | more


def test_a_dead_brain_that_never_chooses(tmp_path, monkeypatch):
    rec = by_hand(
        [(1, 2, "training", "choice", 0)],
        [(1, 0, "state", "choice", float("nan"))],
        [(1, 0, "choice", '["left", "right"]', "", float("nan"))],
        counts={("thalamus", "left"): 0},
        task=tasks.load("bandit").to_dict(),
    )
    assert drawn(rec, tmp_path, monkeypatch) == ALWAYS | {"behaviour", "decision"}


def test_a_trial_in_which_nothing_happens(tmp_path, monkeypatch):
    task = tasks.from_dict({"trial": {"b": {"duration": 1}}, "phase": {"name": "a", "trials": 1}})
    assert drawn(by_hand([(1, 2, "a", "b", 0)], task=task.to_dict()), tmp_path, monkeypatch) == ALWAYS


def test_no_finished_trial(tmp_path, monkeypatch):
    rec = builtin("gridworld", 5)
    assert drawn(replace(rec, trials=rec.trials[:0]), tmp_path, monkeypatch) == {
        "decision",
        "modulators",
        "wiring",
    }
    assert drawn(by_hand(seconds=0), tmp_path, monkeypatch) == {"wiring"}
