"""What the search measures, what it aims for, and the loss that joins them."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import worlds
from stand_in import Parameters, Played, Table, play, play_cart_pole

from tegmentum.analysis.references.exact import policy_value, true_q

Scores = dict[str, float]

GYMNASIUM_REWARD_UNIT = 10


class Goal(NamedTuple):
    """A level to reach, and the shortfall that counts as one unit. Doing better earns nothing."""

    level: float
    unit: float
    lower_is_better: bool = False
    logarithmic: bool = False

    def shortfall(self, score: float) -> float:
        excess = np.log(score / self.level) if self.logarithmic else score - self.level
        return max(excess if self.lower_is_better else -excess, 0) / self.unit


GOALS = {
    "hard bandits: share of possible gain": Goal(0.6, 0.07),
    "stable bandit: share of possible gain": Goal(0.8, 0.1),
    "volatile bandit: share of possible gain": Goal(0.5, 0.1),
    "acetylcholine: volatile minus stable": Goal(0.12, 0.04),
    "random bandits: gain over Q-learning's": Goal(0.95, 0.04),
    "reversal: share of best choices before": Goal(0.9, 0.05),
    "reversal: share of best choices after": Goal(0.9, 0.05),
    "lock-in: choices of the smaller reward": Goal(25, 6, lower_is_better=True),
    "gridworld: correlation with true Q": Goal(0.91, 0.05),
    "gridworld: RMS error of Q": Goal(0.12, 0.04, lower_is_better=True),
    "gridworld: worth of the greedy policy": Goal(0.69, 0.1),
    "random worlds: RMS error of Q": Goal(0.11, 0.04, lower_is_better=True),
    "maze-detour: episodes to learn": Goal(11, 3, lower_is_better=True),
    "maze-rooms: episodes to learn": Goal(14, 8, lower_is_better=True),
    "cliff: steps in all": Goal(12_000, 1, lower_is_better=True, logarithmic=True),
    "cliff: share with a short greedy path": Goal(1, 2 / 3),
    "cliff: steps of a late episode": Goal(19, 0.5, lower_is_better=True, logarithmic=True),
    "cart pole: steps in the best 50 episodes": Goal(250, 100),
}


def loss(scores: Scores) -> float:
    """The shortfalls, summed as logarithms so that one goal out of reach cannot outweigh the rest."""
    return float(sum(np.log1p(goal.shortfall(scores[name])) for name, goal in GOALS.items()))


def measure(parameters: Parameters, animals: int, first_seed: int) -> Scores:
    """Every score in `GOALS`. The slowest tasks get this many `animals`, and quicker ones a multiple."""

    def seeds(multiple: int) -> range:
        return range(first_seed, first_seed + multiple * animals)

    # The random bandits are many, so two animals each will do. They are always the same two.
    return {
        **_fixed_bandits(parameters, seeds(4)),
        "random bandits: gain over Q-learning's": _random_bandit_gain(parameters, range(2))
        / _q_learning_gain(),
        **_reversal(parameters, seeds(8)),
        "lock-in: choices of the smaller reward": _lock_in(parameters, seeds(15)),
        **_gridworld(parameters, seeds(4)),
        "random worlds: RMS error of Q": _random_world_error(parameters, first_seed),
        "maze-detour: episodes to learn": _maze(parameters, "maze-detour", 8, seeds(3)),
        "maze-rooms: episodes to learn": _maze(parameters, "maze-rooms", 11, seeds(3)),
        **_cliff(parameters, seeds(1)),
        "cart pole: steps in the best 50 episodes": _cart_pole(parameters, seeds(1)[: max(2, animals // 2)]),
    }


def _episodes(
    parameters: Parameters, table: Table, count: int, seeds: range, **schedule: float | None
) -> np.ndarray:
    """A record per animal and episode."""
    return np.array([play(parameters, table, count, seed, **schedule).episodes for seed in seeds])


def _running_mean(values: np.ndarray, width: int) -> np.ndarray:
    return np.convolve(values, np.ones(width), "valid") / width


def _fixed_bandits(parameters: Parameters, seeds: range) -> Scores:
    def share_and_tone(table: Table, block: int | None = None) -> tuple[float, float]:
        """The share is 0 for random choice, and 1 for always the best arm."""
        episodes, arms = _episodes(parameters, table, 240, seeds, block=block), worlds.arm_values(table)
        gain = episodes["expected_reward"].mean() - arms.mean()
        return gain / (arms.max() - arms.mean()), episodes["acetylcholine"].mean()

    # The first two need averaging over noise, and the others need quick reversals.
    hard = [
        share_and_tone(worlds.bandit([0.7, 0.5], otherwise=-1)),
        share_and_tone(worlds.bandit([0.65, 0.45, 0.45, 0.45], otherwise=-1)),
        share_and_tone(worlds.bandit([1, 0]), block=10),
        share_and_tone(worlds.bandit([1, 0, 0, 0]), block=20),
    ]
    stable, stable_tone = share_and_tone(worlds.bandit([0.75, 0.25]))
    volatile, volatile_tone = share_and_tone(worlds.bandit([0.8, 0.2]), block=20)
    return {
        "hard bandits: share of possible gain": np.mean([share for share, _ in hard]),
        "stable bandit: share of possible gain": stable,
        "volatile bandit: share of possible gain": volatile,
        "acetylcholine: volatile minus stable": volatile_tone - stable_tone,
    }


def _random_bandit_gain(parameters: Parameters, seeds: range) -> float:
    """The reward per trial beyond that of random choice, summed over the bandits."""
    gain = 0.0
    for table in worlds.random_bandits():
        arms = worlds.arm_values(table)
        gain += (
            _episodes(parameters, table, 100 + 20 * len(arms), seeds)["expected_reward"].mean() - arms.mean()
        )
    return gain


@cache
def _q_learning_gain() -> float:
    """The same for the best softmax Q-learner on a grid. With all else at 0, the stand-in is one."""
    nothing = dict.fromkeys(vars(Parameters()), 0.0)
    return max(
        _random_bandit_gain(
            Parameters(**nothing | {"advantage_rate": rate, "inverse_temperature": beta}), range(10)
        )
        for rate in (0.05, 0.1, 0.2, 0.4)
        for beta in (3, 6, 12, 24, 48)
    )


def _reversal(parameters: Parameters, seeds: range) -> Scores:
    """Trials 41 to 60 of each of two blocks of 80."""
    episodes = _episodes(parameters, worlds.bandit([0.8, 0.2]), 160, seeds, block=80, interval=3)
    best = episodes["expected_reward"] > 0.5
    return {
        "reversal: share of best choices before": best[:, 40:60].mean(),
        "reversal: share of best choices after": best[:, 120:140].mean(),
    }


def _lock_in(parameters: Parameters, seeds: range) -> float:
    """How often in 60 trials the unluckiest animals take a sure 0.5 over a sure 1."""
    episodes = _episodes(parameters, worlds.bandit([1, 1], amounts=[0.5, 1]), 60, seeds)
    return np.quantile((episodes["expected_reward"] < 1).sum(axis=1), 0.97)


def _q_accuracy(world: worlds.World, played: Played, discount: float) -> tuple[float, float]:
    """The correlation and RMS error of late Q against the true Q of the animal's own late policy."""
    choices = played.choices
    known = (choices["times"] >= 10) & (choices["late_visits"] > 0)
    learned = choices["late_q"][known] / choices["late_visits"][known]
    policy = choices["late_times"] + 1e-6  # every action keeps a chance, so that no loop is endless
    true = true_q(world.mdp, discount, policy).to_numpy()[known]
    return np.corrcoef(learned, true)[0, 1], np.sqrt(np.mean((learned - true) ** 2))


def _greedy_policy(world: worlds.World, played: Played) -> np.ndarray:
    advantages = np.where(world.mdp.offered, played.choices["late_advantage"], -np.inf)
    return np.eye(len(world.mdp.actions))[advantages.argmax(axis=1)]


def _gridworld(parameters: Parameters, seeds: range) -> Scores:
    world, undiscounted = worlds.named("gridworld"), replace(parameters, discount=1)
    animals = []
    for seed in seeds:
        played = play(undiscounted, world.table, 200, seed, interval=3)
        worth = world.mdp.start @ policy_value(world.mdp, _greedy_policy(world, played), 1)
        animals.append((*_q_accuracy(world, played, 1), worth))
    correlation, error, worth = np.clip(animals, 0, 1).mean(axis=0)  # a policy that never ends counts as 0
    return {
        "gridworld: correlation with true Q": correlation,
        "gridworld: RMS error of Q": error,
        "gridworld: worth of the greedy policy": worth,
    }


def _random_world_error(parameters: Parameters, first_seed: int) -> float:
    discount, errors = 0.9, []
    for number in (1, 3, 5):  # the odd ones offer choices
        world = worlds.random_world(number)
        played = play(
            replace(parameters, discount=discount), world.table, 600, first_seed + number, interval=0.5
        )
        errors.append(_q_accuracy(world, played, discount)[1])
    return np.mean(errors)


def _maze(parameters: Parameters, name: str, shortest_path: int, seeds: range) -> float:
    """The episodes until five in a row average at most 1.5 times the shortest path."""
    episodes, width, needed = 60, 5, []
    for steps in _episodes(parameters, worlds.named(name).table, episodes, seeds)["steps"]:
        short = _running_mean(steps, width) <= 1.5 * shortest_path
        needed.append(short.argmax() + width if short.any() else episodes)
    return np.mean(needed)


def _cliff(parameters: Parameters, seeds: range) -> Scores:
    world = worlds.named("gym:CliffWalking-v1", GYMNASIUM_REWARD_UNIT)
    animals = [play(parameters, world.table, 500, seed, interval=0.5, most_steps=300) for seed in seeds]
    steps = np.array([played.episodes["steps"] for played in animals])
    worths = [
        world.mdp.start @ policy_value(world.mdp, _greedy_policy(world, played), 1) for played in animals
    ]
    step_cost = -world.mdp.rewards[world.mdp.offered].max()
    return {
        "cliff: steps in all": steps.sum(axis=1).mean(),
        "cliff: share with a short greedy path": np.mean(np.round(-np.array(worths) / step_cost) <= 17),
        "cliff: steps of a late episode": np.median(steps[:, -50:].mean(axis=1)),
    }


def _cart_pole(parameters: Parameters, seeds: range) -> float:
    animals = [
        play_cart_pole(parameters, 300, seed, interval=0.5, reward=1 / GYMNASIUM_REWARD_UNIT)
        for seed in seeds
    ]
    return np.mean([_running_mean(steps, 50).max() for steps in animals])
