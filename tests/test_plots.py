"""What the figures show. That every task can be drawn is tested with the report."""

from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from test_recording_synthetic import builtin, renamed

import tegmentum as tg
from tegmentum import plots
from tegmentum.analysis.references import observe
from tegmentum.circuits import diff
from tegmentum.errors import InputError, Missing
from tegmentum.plots.diagram_layout import HALF, place, route


def texts(figure):
    return {text.get_text() for text in figure.findobj(mpl.text.Text)}


def test_the_classic_figure_has_three_rows_and_leaves_no_trace():
    before = dict(mpl.rcParams)
    figure = plots.classic(builtin("conditioning"))
    assert [ax.get_title("left") for ax in figure.axes[::2]] == [
        "Uncued reward",
        "Predicted reward",
        "Omitted reward",
    ]
    assert {"tone", "no reward", "SNc rate (Hz)"} <= texts(figure)
    assert dict(mpl.rcParams) == before


def test_the_exact_error_lies_over_the_spikes():
    rec = builtin("conditioning")
    *_, omitted, _ = plots.classic(rec).axes
    [line] = (line for line in omitted.lines if line.get_label() == "exact TD error")
    times, hz = line.get_data()
    at_cue, between, at_omission = hz[np.searchsorted(times, [-1.4, -0.5, 0.1]) - 1]
    per_reward = rec.gains.error / 0.4
    assert (at_cue - between) / per_reward == pytest.approx(np.exp(-1.5 / 4))
    assert (at_omission - between) / per_reward == pytest.approx(-1)
    dotted = [line.get_ydata() for line in plots.learning_curve(rec).axes[0].lines if line.get_ls() == ":"]
    assert np.nanmax(dotted[0]) / per_reward == pytest.approx(np.exp(-1.5 / 4))


def test_no_exact_error_is_claimed_for_a_brain_that_another_task_trained():
    rec = builtin("conditioning")
    trained = replace(rec, provenance=rec.provenance | {"brain": {"trained": True}})
    assert "exact TD error" not in texts(plots.classic(trained))
    observed = observe(tg.task("conditioning"), rec)
    assert "exact TD error" in texts(plots.classic(trained, exact=observed))


def test_figures_follow_the_roles_and_refuse_without_them():
    rec = builtin("conditioning")
    assert "VTA rate (Hz)" in texts(plots.classic(renamed(rec, snc="vta")))
    grid = builtin("gridworld")
    for run, plot in ((rec, plots.classic), (rec, plots.heat_map), (grid, plots.maps), (grid, plots.values)):
        with pytest.raises(Missing, match="role"):
            plot(replace(run, provenance=run.provenance | {"circuit": {"roles": {}}}))
    with pytest.raises(Missing, match="can be decoded"):
        plots.maps(replace(grid, provenance=grid.provenance | {"readout": {}}))


def test_compare_takes_runs_recordings_and_lists():
    intact, weak = builtin("conditioning"), builtin("conditioning", gain=0.0)
    ax = Figure().subplots()
    plots.compare(
        intact=tg.Result(intact, brain=None), _weak=[weak, weak], ax=ax, align="reward", type="uncued"
    )
    burst, flat = (
        line.get_ydata()[(line.get_xdata() > 0.1) & (line.get_xdata() < 0.25)].mean() for line in ax.lines
    )
    assert (burst, flat) == pytest.approx((20, 5), abs=2)
    assert [text.get_text() for text in ax.get_legend().texts] == ["intact", "_weak"]
    assert "Cue response (Hz)" in texts(
        plots.compare_learning(a=intact, b=[weak, weak], measure="cue_response")
    )
    with pytest.raises(InputError, match="must be a run"):
        plots.compare(a=intact, allign="cue")


def test_effects_are_drawn_with_their_intervals():
    control, treated = pd.DataFrame({"mean_reward": [1, 2, 3]}), pd.DataFrame({"mean_reward": [2, 4, 6]})
    [ax] = plots.compare_effects(intact=control, cut=treated, standardised=False).axes
    assert ax.collections[0].get_segments()[0][:, 0] == pytest.approx([2 - 2.484, 2 + 2.484], abs=0.001)


def test_maps_show_the_textbook_values():
    assert {"0.81", "0.87", "0.92", "0.76", "0.66", "0.39", "+1"} <= texts(
        plots.maps(builtin("gridworld")).axes[1]
    )


def test_references_never_step_a_gym_environment_unasked():
    rec = builtin("bandit")
    assert {"actor-critic", "Q-learning"} <= texts(plots.choices(rec))
    gym = replace(rec, provenance={"task": {"gym": "Absent-v0"}})
    assert "Q-learning" not in texts(plots.rewards(gym))
    with pytest.raises(InputError, match="Absent"):
        plots.rewards(gym, references=True)


def test_a_figure_that_does_not_suit_says_why():
    with pytest.raises(InputError, match="has no choice"):
        plots.decision(builtin("conditioning"))


def default_wiring():
    return diff.wiring(tg.Brain.of(tg.doya2002()))


def test_no_box_overlaps_another_and_no_line_crosses_one():
    data = default_wiring()
    links = [(each["source"], each["target"]) for each in data["projections"]]
    links += [("patch", "relay"), ("relay", "snc"), ("far", "near"), ("near", "snc")]
    places = place([*(each["name"] for each in data["populations"]), "far", "relay", "near", "alone"], links)
    centres = np.array(list(places.values()))
    assert (abs(centres[:, None] - centres) < 2 * HALF).all(axis=2).sum() == len(places)
    for link, points in route(places, links).items():
        others = [centre for name, centre in places.items() if name not in link]
        assert not (abs(points[:, None] - others) < HALF).all(axis=2).any(), link


def test_the_diagram_marks_changes():
    grown = tg.doya2002().add(tg.population("relay", tg.models.LEAKY, cells=7), tg.projection("relay:snc", 1))
    shown = texts(plots.wiring(diff.wiring(tg.Brain.of(grown).lesion("habenula"))))
    assert {"relay", "7, added", "added", "lesioned"} <= shown


def test_every_modulator_has_a_badge_of_its_own_where_it_acts():
    data = default_wiring()
    data["modulators"] = [{"name": f"m{k}", "source": "snc", "sites": ["patch"]} for k in range(7)]
    badges = [line for line in plots.wiring(data).axes[0].lines if line.get_zorder() == 5]
    assert len({tuple(line.get_xydata()[0]) for line in badges}) == 7
    assert len({line.get_marker() for line in badges}) == 7
