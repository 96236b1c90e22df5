"""Random tasks, the same for the same seed: problems that a circuit was not tuned on."""

from math import exp
from random import Random
from typing import Any

from tegmentum.tasks.loading import from_dict
from tegmentum.tasks.protocol import HORIZON, STEP
from tegmentum.tasks.task import Task
from tegmentum.tasks.world import END

Table = dict[str, Any]

_DISCOUNT = exp(-STEP / HORIZON)  # per step
_LARGEST_VALUE = 2
_ADVANTAGE = 0.1  # of the better action over the mean of the two


def protocol(seed: int, trials: int = 150, test_trials: int = 0) -> Task:
    """A random conditioning protocol of three or four trial types.

    A type has one or two first cues, then perhaps a second cue or a small outcome, then perhaps an outcome
    of either sign. At least two types begin alike, so that some events stay surprising. Every event falls
    on a multiple of 0.5 s.

    Args:
        seed: Which protocol.
        trials: The number of trials of each type in the phase ``training``.
        test_trials: The same for a phase ``test`` without learning, if it is not 0.

    Example:
        >>> protocol(seed=1).kind
        'conditioning'
    """
    rng = Random(f"protocol {seed}")
    count = rng.choice([3, 4])
    while True:
        beginnings = [sorted(rng.sample("ABC", rng.choice([1, 2]))) for _ in range(count - 1)]
        types = [_trial_type(first, rng) for first in [*beginnings, rng.choice(beginnings)]]
        distinct = all(types.count(trial) == 1 for trial in types)
        if distinct and sum(bool(trial["outcomes"]) for trial in types) >= 2:
            break
    named = {f"type {number}": trial for number, trial in enumerate(types, 1)}
    phases: list[Table] = [{"name": "training", "trials": dict.fromkeys(named, trials)}]
    if test_trials:
        phases.append({"name": "test", "trials": dict.fromkeys(named, test_trials), "learning": False})
    return from_dict({"name": f"protocol {seed}", "trial": named, "phase": phases})


def _trial_type(first_cues: list[str], rng: Random) -> Table:
    cues = [{"name": name, "at": 0.0, "duration": 0.5} for name in first_cues]
    outcomes = []
    middle = rng.choice([1.0, 1.5])
    [second] = rng.choices(["cue", "outcome", "nothing"], [2, 1, 1])
    if second == "cue":
        cues.append({"name": rng.choice("XY"), "at": middle, "duration": 0.5})
    elif second == "outcome":
        outcomes.append({"at": middle, "amount": rng.choice([0.3, -0.3])})
    if rng.random() < 0.8:
        outcomes.append({"at": middle + rng.choice([1.0, 1.5]), "amount": rng.choice([1, 1, 0.5, -0.5, -1])})
    return {"cues": cues, "outcomes": outcomes}


def bandit(seed: int) -> Task:
    """A random bandit of 2 to 30 arms, with 100 trials and 20 more for each arm.

    Each arm pays one amount, with a probability from 0.05 to 0.95. The amounts are rewards, punishments, or
    some of each. They lie within a factor of three of one scale, which may put them anywhere from 0.1 to
    100. The interval between trials is from 0.3 to 3 s.

    Example:
        >>> bandit(seed=1).kind
        'bandit'
    """
    rng = Random(f"bandit {seed}")
    count, largest = round(_log_uniform(2, 30, rng)), _log_uniform(0.3, 100, rng)
    signs = rng.choice([[1], [-1], [1, -1]])
    arms = {
        f"arm {number + 1}": {
            "probability": round(rng.uniform(0.05, 0.95), 2),
            "amount": round(rng.choice(signs) * rng.uniform(largest / 3, largest), 2),
        }
        for number in range(count)
    }
    interval = round(_log_uniform(0.3, 3, rng), 2)
    return from_dict({"name": f"bandit {seed}", "arms": arms, "iti": interval, "episodes": 100 + 20 * count})


def _log_uniform(low: float, high: float, rng: Random) -> float:
    return low * (high / low) ** rng.random()


def world(seed: int, episodes: int | None = None) -> Task:
    """A random world of 5 to 30 states, as a transition table.

    An episode starts anywhere and takes about four steps. In worlds with an odd seed, about half of the
    states offer two actions; the others have no choices. Under random choice and a horizon of 4 s, the
    states' true values are evenly spread from -2 (``s1``) to 2.

    Args:
        seed: Which world.
        episodes: The number of episodes; by default 30 for each state.

    Example:
        >>> world(seed=2).actions
        ()
    """
    rng = Random(f"world {seed}")
    count = rng.randint(5, 30)
    values = {f"s{k + 1}": _LARGEST_VALUE * (2 * k / (count - 1) - 1) for k in range(count)}
    choosing = rng.sample(list(values), count // 2) if seed % 2 else []
    rows = []
    for state, value in values.items():
        advantages = {"go": 0.0}
        if state in choosing:
            advantages = dict(zip(rng.sample(["left", "right"], 2), [_ADVANTAGE, -_ADVANTAGE], strict=True))
        for action in sorted(advantages):
            results = _results(state, values, rng)
            # The reward is what Bellman's equation needs for the state to have its value.
            later = sum(probability * values.get(to, 0) for to, probability in results.items())
            reward = round(value + advantages[action] - _DISCOUNT * later, 2)
            rows += [
                {"state": state, "action": action, "next": to, "probability": probability, "reward": reward}
                for to, probability in results.items()
            ]
    return from_dict(
        {
            "name": f"world {seed}",
            "transitions": rows,
            "start": list(values),
            "reward_unit": 1,
            "episodes": episodes or 30 * count,
        }
    )


def _results(state: str, values: dict[str, float], rng: Random) -> dict[str, float]:
    """Where an action leads, with probabilities: to one of two states of similar value, or to the end."""
    others = sorted(values.keys() - {state}, key=lambda other: (abs(values[other] - values[state]), other))
    first, second = rng.sample(others[: max(2, len(values) // 3)], 2)
    ending, share = rng.uniform(0.15, 0.35), rng.uniform(0.3, 0.7)
    return {first: (1 - ending) * share, second: (1 - ending) * (1 - share), END: ending}
