"""Tables and environments whose meaning is easily mistaken."""

import gymnasium
import pandas as pd
import pytest

import tegmentum as tg
from tegmentum.experiments.compare import read_psth
from tegmentum.tasks.environment import Environment


@pytest.fixture
def trace(tmp_path):
    def read(text, **options):
        (tmp_path / "trace.csv").write_text(text, encoding="utf-8")
        return read_psth(tmp_path / "trace.csv", **options)[0]

    return read


def choices(**columns):
    return pd.DataFrame({"choice": ["left", "right", "left"], "reward": [1, 0, 1], **columns})


@pytest.mark.parametrize("role", ["animal", "session"])
def test_identifiers_that_look_like_one_number_stay_apart(role):
    names = ["12.1", "12.10", "3E5"]
    assert tg.read_sessions(choices(**{role: names})).rows[role].tolist() == names
    assert set(tg.read_sessions(choices(**{role: ["7", "7.0", "7.000e+00"]})).rows[role]) == {"7"}


def test_states_keep_their_names():
    names = ["25%", "1 23", "12 3"]
    assert tg.read_sessions(choices(state=names)).rows["state"].tolist() == names


def test_an_accent_stored_in_two_ways_is_one_name():
    names = ["caf\u00e9", "cafe\u0301", "tea"]
    assert tg.read_sessions(choices(choice=names)).actions == ("caf\u00e9", "tea")


def test_a_time_step_that_would_give_choices_away_is_refused():
    with pytest.raises(tg.InputError, match="dt must divide 20 ms"):
        tg.replay(tg.doya2002().set({"dt": 0.7}), choices())


@pytest.mark.parametrize(
    "header",
    ["t-1,t-0.5,t0,t+0.5,t+1", "X.1,X.0.5,X0,X0.5,X1", "-1000ms,-500ms,0,500ms,1000ms"],
)
def test_no_time_of_a_row_per_trial_is_lost(trace, header):
    read = trace(f"{header}\n5,3,9,4,6\n7,3,9,2,6\n")
    assert read["time"].tolist() == [-1, -0.5, 0, 0.5, 1]
    assert read["recorded"].tolist() == [6, 3, 9, 3, 6]


def test_two_traces_of_one_name_are_refused(trace):
    with pytest.raises(tg.InputError, match="several columns are called 'cued'"):
        trace("time,cued,cued\n0,1,9\n1,2,9\n2,3,9\n")


def test_frames_under_different_leds_are_never_mixed(trace):
    def read(*leds):
        rows = "".join(f"{k / 10},{led},{led}\n" for k, led in enumerate(leds * 3))
        return trace(f"Timestamp,LedState,Region0R\n{rows}", signal="sensor", columns={"rate": "Region0R"})

    assert set(read(1, 6)["recorded"]) == {6}
    with pytest.raises(tg.InputError, match="none under 560 nm"):
        read(1, 2)


@pytest.mark.parametrize("flag", ["ok", "2"])
def test_other_flags_are_not_leds(trace, flag):
    assert len(trace(f"time,rate,flags\n0,1,{flag}\n1,2,0\n2,3,0\n")) == 3


def test_a_wrapper_can_give_the_action_masks():
    class Masker(gymnasium.Wrapper):
        def action_masks(self):
            return [False, True]

    spec = gymnasium.envs.registration.EnvSpec("Masked-v0", lambda: Masker(gymnasium.make("CartPole-v1")))
    copy = Environment("Masked-v0", spec, {}, 0, 0)
    assert copy.mask(*copy.reset(0)) == [False, True]
