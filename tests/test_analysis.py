"""Analyses of recordings so small that each number can be checked by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from test_recording_synthetic import builtin, by_hand, renamed

from tegmentum import Result, analysis
from tegmentum.analysis.metaparameters import metaparameters
from tegmentum.analysis.statistics import by_seed, effects, paired_effect
from tegmentum.errors import InputError
from tegmentum.recording import nwb

NAN = np.nan


@pytest.fixture(scope="module")
def pavlov():
    """One cell at 2 Hz before each trial. The types' names say nothing of what happens in them."""
    trials = [(2, 5, "test", "x", 1), (7, 10, "test", "y", 1), (12, 15, "test", "z", 0)]
    events = [
        (2, 0, "outcome", "", 1),
        (7, 1, "cue", "tone", NAN),
        (8.5, 1, "outcome", "", 1),
        (12, 2, "cue", "tone", NAN),
        (13.5, 2, "omission", "", 1),
        (16, 3, "cue", "tone", NAN),  # of a trial that never finished
    ]
    rest = [1.2, 1.7, 6.2, 6.7, 11.2, 11.7]
    spikes = sorted([*rest, 2.0, 2.1, 2.2, 2.399, 2.4, 7.1, 7.2, 8.6, 12.1, 12.2])
    return by_hand(trials, events, spikes=[spikes], seconds=17)


def test_events_are_found_in_finished_trials(pavlov):
    assert analysis.event_times(pavlov, "cue").tolist() == [7, 12]
    assert analysis.event_times(pavlov, "reward", type="y").tolist() == [8.5]
    assert analysis.event_times(pavlov, "punishment").size == 0


@pytest.mark.parametrize(
    ("arguments", "nearest"),
    [(("cues",), "cue"), (("cue", "tome"), "tone"), (("cue", None, "tests"), "test")],
)
def test_a_typo_gets_the_nearest_name(pavlov, arguments, nearest):
    with pytest.raises(InputError, match=f"did you mean '{nearest}'"):
        analysis.event_times(pavlov, *arguments)


def test_a_window_holds_its_start_and_not_its_end(pavlov):
    assert analysis.rate(pavlov, "snc", [2], (0, 0.4)) == approx([10])
    assert analysis.response(pavlov, [2, 7, 13.5, 0.5]) == approx([8, 3, -2, NAN], nan_ok=True)


def test_psth(pavlov):
    table = analysis.psth(pavlov, "snc", [2, 7], (-0.5, 0.5), bin_width=0.5)
    assert table.mean().to_dict() == approx({-0.25: 2, 0.25: 7})


def test_counts_weight_partial_bins_and_ignore_time_outside():
    rec = by_hand(counts={("gpe", "a"): [4, 8, 0, 2], ("gpe", "b"): 0}, seconds=0.08)
    assert analysis.rate(rec, "gpe", [0.01, -0.01, 5], (0, 0.02), "a") == approx([300, 200, NAN], nan_ok=True)
    assert analysis.rate(rec, "gpe", [0.01], (0, 0.02)) == approx([150])
    with pytest.raises(InputError, match="did you mean 'gpe'"):
        analysis.rate(rec, "gpi", [0], (0, 1))


def test_counts_add_up_across_blocks():
    counts = np.random.default_rng(0).integers(9, size=300_000)
    rec = by_hand(counts={("gpe", ""): counts}, seconds=6000)
    expected = counts.reshape(-1, 50).sum(axis=1)
    assert analysis.rates(rec, "gpe", np.arange(6001)) == approx(expected)


def test_rest_and_regularity():
    trials = [(start, start + 1, "a", "b", 0) for start in range(3, 600, 3)]
    poisson = np.unique(np.random.default_rng(0).integers(600_000, size=3000)) / 1000
    cells = analysis.resting_cells(
        by_hand(trials, spikes=[np.arange(0, 600, 0.25), poisson, []], seconds=600)
    )
    assert cells["rate"].tolist() == approx([4, 5, 0], abs=0.3)
    assert cells["isi_cv"].tolist() == approx([0, 1, NAN], abs=0.07, nan_ok=True)


def test_trial_table_and_summary(pavlov):
    assert analysis.trial_kinds(pavlov)["kind"].tolist() == ["uncued", "predicted", "omitted"]
    table = analysis.trial_table(pavlov)
    assert table["baseline"].tolist() == approx([2, 2, 2])
    assert table["outcome_response"].tolist() == approx([8, 0.5, NAN], nan_ok=True)
    expected = {
        "rest.snc": 2,
        "uncued_response": 8,
        "cue_share": 3 / 8,
        "predicted_share": 0.5 / 8,
        "omission_ratio": 0,
        "test.z.omission_response": -2,
        "mean_reward": 2 / 3,
        "level.dopamine": 1,
    }
    summary = analysis.summary(pavlov)
    assert {name: summary[name] for name in expected} == approx(expected)


def test_classic_trials_come_from_the_last_phase_that_has_them():
    found = analysis.classic_trials(builtin("conditioning"))
    assert {kind: (len(rows), *set(rows["phase"])) for kind, rows in found.items()} == dict.fromkeys(
        ("uncued", "predicted", "omitted"), (20, "test")
    )


@pytest.fixture(scope="module")
def chooser():
    """V is 5 and then -2.5; left leads right by 100 Hz, so by 10. Left is chosen three times in four."""
    trials = [(start, start + 1, "p", "t", 0) for start in range(1, 10, 2)]
    events = [
        (start + at, trial, "state", name, NAN)
        for trial, (start, *_) in enumerate(trials)
        for at, name in ((0, "s"), (0.5, "after"))
    ]
    actions = ["left", "right", "left", "left", ""]
    choices = [
        (start, trial, "s", '["left", "right"]', actions[trial], 0.2 if actions[trial] else NAN)
        for trial, (start, *_) in enumerate(trials)
    ]
    first_half = np.arange(550) % 50 < 25
    counts = {
        ("patch", "appetitive"): 3 * first_half,
        ("patch", "aversive"): 1,
        ("matrix_d1", "left"): 3,
        ("matrix_d1", "right"): 2,
        ("matrix_d2", "left"): 0,
        ("matrix_d2", "right"): 1,
    }
    return by_hand(trials, events, choices, counts=counts, seconds=11)


def test_decoding(chooser):
    assert analysis.state_values(chooser)["value"].to_dict() == approx({"s": 5, "after": -2.5})
    assert analysis.preferences(chooser).iloc[0].to_dict() == approx({"left": 5, "right": -5})
    assert analysis.action_values(chooser).loc["s"].to_dict() == approx({"left": 7.5, "right": -2.5})
    assert analysis.greedy_policy(chooser) == {"s": "left"}


def with_roles(rec, **roles):
    return replace(rec, provenance=rec.provenance | {"circuit": {"roles": dict(rec.roles) | roles}})


def test_q_is_read_from_the_matrix_alone_if_the_chosen_action_joins_the_prediction():
    """50 spikes a second in a bin is a Q of 5. The patch, which says 25, has no part in it."""
    menus = ['["left", "right"]', '["left"]', '["left", "up"]']
    trials = [(start, start + 1, "p", "t", 0) for start in (1, 3, 5)]
    events = [(start, trial, "state", "s", NAN) for trial, (start, *_) in enumerate(trials)]
    choices = [(start, trial, "s", menus[trial], "left", 0.2) for trial, (start, *_) in enumerate(trials)]
    counts = {("patch", "appetitive"): 10, ("patch", "aversive"): 0, ("chosen", "left"): 0}
    for action, (go, no_go, held) in {"left": (3, 0, 2), "right": (2, 1, 1), "up": (0, 2, 3)}.items():
        counts |= {("matrix_d1", action): go, ("matrix_d2", action): no_go, ("snr", action): held}
    rec = with_roles(by_hand(trials, events, choices, counts=counts), chosen="chosen")
    each = analysis.choice_values(rec)[["left", "right", "up"]]
    assert list(each.index) == [0, 2]  # the forced action is left out
    assert each.to_numpy() == approx(np.array([[15, 5, NAN], [15, NAN, -10]]), nan_ok=True)
    assert analysis.action_values(rec).loc["s"].to_dict() == approx({"left": 15, "right": 5, "up": -10})
    assert analysis.greedy_policy(rec) == {"s": "left"}
    assert analysis.greedy_policy(with_roles(rec, output="snr")) == {"s": "right"}


def test_choices_are_summarised(chooser):
    summary = analysis.summary(chooser)
    names = ("choice.left", "choice.right", "no_selection", "reaction_time", "p.mean_steps")
    assert [summary[name] for name in names] == approx([0.6, 0.2, 0.2, 0.2, 2])
    assert analysis.event_times(chooser, "choice", "right") == approx([3.2])


def test_decoding_copes_with_no_states(pavlov):
    rec = builtin("conditioning")
    assert analysis.state_values(rec).empty
    assert analysis.action_values(rec).empty
    assert analysis.greedy_policy(rec) == {}


def test_each_cells_response_on_each_trial():
    trials = [(2, 3, "p", "t", 0), (5, 6, "p", "t", 0)]
    rec = by_hand(trials, [(2.5, 0, "cue", "tone", NAN)], spikes=[[1.5, 2.5, 2.6], [1.1, 1.2, 2.9, 5.1]])
    with pytest.raises(InputError, match="a kind of event"):
        analysis.cell_responses(rec, analysis.event_times(rec, "cue"))
    cues = analysis.cell_responses(rec)
    assert cues.to_numpy() == approx(np.array([[4, -2], [NAN, NAN]]), nan_ok=True)
    assert cues.loc[0].mean() == approx(analysis.trial_table(rec)["cue_response"][0])
    assert analysis.cell_responses(rec, "start", (0, 0.5)).loc[1].tolist() == approx([0, 2])


@pytest.mark.parametrize("interval", [3, 0.5])
def test_the_error_is_the_excess_spikes_of_one_population_less_the_others(interval):
    """Each rests at its own rate, and a reward is worth 4 spikes. Short intervals leave no time at rest."""
    starts = np.arange(3, 40, 2 + interval)
    trials = [(start, start + 2, "p", "t", 0) for start in starts]
    events = [(start, trial, "cue", "tone", NAN) for trial, start in enumerate(starts)]
    good, bad = np.full(2500, 2), np.full(2500, 1)
    good[round(starts[1] * 50) + 2] += 6
    bad[round(starts[2] * 50) + 2] += 8
    roles = {"error": "good", "negative_error": "bad"}
    counts = {("good", ""): good, ("bad", ""): bad}
    rec = by_hand(trials, events, counts=counts, seconds=50, circuit={"roles": roles}, readout={"error": 4})
    assert analysis.error(rec, starts[:3]) == approx([0, 1.5, -2], abs=1e-6)
    assert analysis.trial_table(rec)["cue_error"][:3].tolist() == approx([0, 1.5, -2], abs=1e-6)


def test_populations_are_found_by_role_and_not_by_name():
    rec = builtin("bandit")
    other = renamed(rec, snc="vta", patch="accumbens", matrix_d1="go", matrix_d2="stop")
    for measure in (analysis.trial_table, analysis.action_values):
        assert measure(other).equals(measure(rec))
    assert analysis.summary(other)["isi_cv.vta"] == analysis.summary(rec)["isi_cv.snc"]


def test_nothing_is_decoded_without_a_gain_or_a_role():
    rec = builtin("bandit")
    ungauged = replace(rec, provenance=rec.provenance | {"readout": dict.fromkeys(rec.gains._fields)})
    assert analysis.action_values(ungauged).isna().all(axis=None)
    assert analysis.trial_table(ungauged)["outcome_error"].isna().all()
    roleless = replace(rec, provenance=rec.provenance | {"circuit": {"roles": {}}})
    assert "baseline" not in analysis.trial_table(roleless) and "mean_reward" in analysis.summary(roleless)
    with pytest.raises(InputError, match="no population with the role 'value'"):
        analysis.state_values(roleless)
    assert np.isnan([*metaparameters(ungauged), *metaparameters(roleless)]).all()


def test_a_result_or_a_saved_run_serves_as_a_recording(tmp_path):
    rec = builtin("bandit")
    nwb.write(rec, tmp_path / "recording.nwb")
    for run in (Result(rec, brain=None), tmp_path, str(tmp_path)):
        assert analysis.summary(run) == approx(analysis.summary(rec))
        assert analysis.action_values(run).equals(analysis.action_values(rec))
    with pytest.raises(InputError, match="not a DataFrame"):
        analysis.event_times(rec.trials, "cue")


def test_time_series_carry_their_times():
    rec = replace(
        by_hand(counts={("gpe", ""): [4, 8, 0, 2]}, seconds=0.08),
        levels=np.array([[1], [2], [3], [4]]),
        probes=pd.DataFrame({"population": ["snc", "gpe"], "channel": "", "cell": 0}),
        voltages=np.arange(160).reshape(80, 2),
        pathways=pd.DataFrame({"projection": ["a:b", "a:c"], "source": "tone", "target": "aversive"}),
        weight_times=np.array([0, 0.08]),
        weights=np.array([[1, 2], [3, 4]]),
    )
    assert analysis.levels(rec, 0.02, 0.06)["dopamine"].to_dict() == {0.03: 2, 0.05: 3}
    assert analysis.levels(rec, 5).empty
    assert analysis.activity(rec, bin_width=0.04)["gpe"].to_dict() == approx({0.02: 300, 0.06: 50})
    assert analysis.voltages(rec, "gpe", 0.078)["", 0].to_dict() == {0.078: 157, 0.079: 159}
    assert analysis.weights(rec, "a:c")["tone", "aversive"].to_dict() == {0: 2, 0.08: 4}


def test_paired_effect():
    control, treated = [10, 20, 30, NAN], [11, 22, 33, 0]
    effect, test = paired_effect(control, treated), stats.ttest_rel(treated[:3], control[:3])
    assert (effect.pairs, effect.difference, effect.size) == approx((3, 2, 2))
    assert (effect.low, effect.high, effect.p) == approx((*test.confidence_interval(), test.pvalue))
    assert stats.nct.cdf(test.statistic, 2, effect.size_low * 3**0.5) == approx(0.975)
    assert np.isnan(paired_effect([1], [2]).low)
    assert paired_effect([1, 2], [2, 3])[:4] == (2, 1, 1, 1)


def test_effects_pair_by_seed(pavlov):
    control = pd.DataFrame({"seed": [1, 2, 3], "x": [10, 20, 30]})
    treated = pd.DataFrame({"seed": [3, 1, 9], "x": [33, 11, 0]})
    assert effects(control, treated).loc["x", ["pairs", "difference"]].tolist() == [2, 2]
    assert by_seed([builtin("conditioning")]).loc[0, "trials"] == 110
    with pytest.raises(InputError, match="share none"):
        effects(control, treated.tail(1))
