"""The circuit against its targets: a few on one seed, and all of them behind the `seeds` marker."""

import pandas as pd
import pytest

import tegmentum as tg
from tegmentum import analysis
from tegmentum.findings.scorecard import FIRST_SEED
from validation import action, conditioning, metalearning, self_tuning  # noqa: F401  (they register)
from validation.target import EXPERIMENTS

QUICK = [
    "conditioning.classic",
    "conditioning.punishment",
    "conditioning.no_prediction",
    "conditioning.rest",
    "metalearning.patience",
    "metalearning.learning_rate",
    "action.softmax",
    "action.bad_start",
]


def misses(name, seeds):
    experiment = EXPERIMENTS[name]
    found = pd.DataFrame([experiment.measure(FIRST_SEED + k) for k in range(seeds)])
    return {t.claim: found[t.measure].tolist() for t in experiment.targets if not t.holds(found[t.measure])}


@pytest.mark.parametrize("name", QUICK)
def test_on_one_seed(name):
    assert not misses(name, 1)


@pytest.mark.seeds
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_on_every_seed(name):
    """Those that docs/validation.md shows as missed fail here too."""
    assert not misses(name, EXPERIMENTS[name].seeds)


def test_a_bandit_is_learned_at_the_recorded_resting_rates():
    result = tg.run(tg.doya2002(), tg.task("bandit").with_episodes(60), seed=FIRST_SEED)
    assert (result.trials["action"][40:] == "left").mean() >= 0.85
    found = result.summary
    assert found["no_selection"] == 0
    ranges = {
        **dict.fromkeys(["patch", "matrix_d1", "matrix_d2"], (0, 1)),
        **{"stn": (15, 23), "gpe": (56, 75), "snr": (59, 80)},
        **{"raphe": (1, 5), "lc": (1, 3)},
    }
    for name, (low, high) in ranges.items():
        assert low <= found[f"rest.{name}"] <= high, name
    # Interaction (g) outlasts the intervals of a noisy task, so these cells rest only in a quiet one.
    quiet = tg.run(tg.doya2002(), tg.task("bandit", left=0, right=0).with_episodes(15)).summary
    assert 4 <= quiet["rest.basal_forebrain"] <= 8
    assert found["rest.basal_forebrain"] < quiet["rest.basal_forebrain"]


def test_a_state_that_is_always_bad_news_keeps_near_its_value():
    found = action.bad_turn(FIRST_SEED)
    assert found["control"] < -2 < -1.6 < found["bad"] < -0.9 and abs(found["fork"]) < 0.4


def test_nothing_is_selected_without_the_direct_pathway():
    result = tg.run(tg.doya2002(), tg.task("bandit").with_episodes(15), lesion=["matrix_d1:snr"])
    assert result.summary["no_selection"] == 1


def test_matrix_cells_add_the_value_that_the_patch_sends():
    """Both arms always pay, so neither has an advantage, and only V is left to raise the rate."""
    task = tg.task("bandit", left=1, right=1).with_episodes(30)
    fixed = {"cortex:matrix_d1.learning_rate": 0}

    def rise(**options):
        rec = tg.run(tg.doya2002(), task, set=fixed, **options).recording
        rates = analysis.rate(rec, "matrix_d1", rec.choices["time"], (0.04, 0.12))
        return rates[-10:].mean() - rates[0]

    assert rise() > 4 > abs(rise(lesion=["patch:matrix_d1"]))
