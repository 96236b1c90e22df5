"""Tasks on which an actor is easily wrong, each in a short form and on one seed."""

import pandas as pd
import pytest

import tegmentum as tg
from tegmentum import analysis


def run(task, **options):
    return tg.run(tg.doya2002(), tg.task_from(task), seed=1, **options)


@pytest.fixture(scope="module")
def rich_and_poor():
    """Forced and free trials share one state, so only the action tells what to expect."""
    types = {"rich": {"arms": ["rich"]}, "poor": {"arms": ["poor"]}, "free": {}}
    phases = [{"name": name, "trials": {"rich": 60, "poor": 60, "free": 60}} for name in ("early", "late")]
    return run({"arms": {"rich": 0.8, "poor": 0.2}, "trial": types, "phase": phases, "iti": 1.2}).recording


def test_a_reward_surprises_twice_as_much_on_the_poor_arm(rich_and_poor):
    paid = analysis.select(rich_and_poor, "outcome", phase="late")
    arms = paid["trial"].map(rich_and_poor.choices.set_index("trial")["action"]).to_numpy()
    responses = pd.Series(analysis.response(rich_and_poor, paid["time"])).groupby(arms).mean()
    assert responses["poor"] > max(2 * responses["rich"], 2)


def test_the_matrix_holds_what_each_arm_pays(rich_and_poor):
    found = analysis.action_values(rich_and_poor, phase="late").loc["choice"]
    assert found.to_dict() == pytest.approx({"rich": 0.8, "poor": 0.2}, abs=0.2)


@pytest.mark.parametrize("small", [0.5, 2])
def test_the_larger_of_two_sure_rewards_is_found(small):
    arms = {"small": {"amount": small}, "large": {"amount": 2 * small}}
    actions = run({"arms": arms, "episodes": 60, "iti": 1}).trials["action"]
    assert (actions[30:] == "large").mean() >= 0.8


def test_a_dead_lever_is_left_alone():
    unpaid = {"name": "extinction", "trials": 14, "levers": {"press": {"probability": 0}}}
    task = {"duration": 30, "levers": {"press": {}}, "phase": [{"name": "paid", "trials": 4}, unpaid]}
    rec = run(task).recording
    presses = (rec.choices["action"] == "press").groupby(rec.choices["trial"]).sum()
    paid, dead = presses[1:4].mean(), presses.tail(4).mean()
    assert paid >= 8 and dead < paid / 5


@pytest.mark.filterwarnings("ignore::tegmentum.errors.RangeWarning")
@pytest.mark.parametrize("sign", [1, -1])
def test_an_outcome_above_the_ceiling_is_sensed_as_the_ceiling(sign):
    types = {str(size): {"outcomes": {"at": 0, "amount": sign * size}} for size in (2, 4, 10, 100)}
    task = {"trial": types, "reward_unit": 1, "iti": 1, "phase": {"trials": 8, "learning": False}}

    def sensed(**options):
        rec, channel = run(task, **options).recording, "appetitive" if sign > 0 else "aversive"
        times = analysis.event_times(rec, "outcome")
        before, after = (analysis.rate(rec, "amygdala", times, span, channel) for span in ((-1, 0), (0, 1)))
        rises = pd.Series(after - before).groupby(rec.trials["type"]).mean()
        return list(2 * rises[["4", "10", "100"]] / rises["2"])

    assert sensed() == pytest.approx([4, 4, 4], rel=0.05)
    assert sensed(set={"amygdala.ceiling": 10}) == pytest.approx([4, 10, 10], rel=0.05)
