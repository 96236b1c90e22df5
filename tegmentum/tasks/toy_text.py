"""The tables of transitions that Gymnasium's toy-text worlds publish, where they tell the whole truth."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tegmentum.tasks.world import ARROWS, Branch, Dynamics, Layout

if TYPE_CHECKING:
    from tegmentum.tasks.environment import Environment

GRID_ACTIONS = {
    "FrozenLakeEnv": ("left", "down", "right", "up"),
    "CliffWalkingEnv": ("up", "right", "down", "left"),
}
_ONLOOKERS = {
    "HumanRendering",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeLimit",
}
"""The wrappers that change no observation, action or reward."""

Grid = tuple[tuple[int, int], tuple[str, ...]]
"""The rows and columns, and the direction of each action."""


def publishes_table(env: Any) -> bool:
    """Whether the environment has a table, and no wrapper or subclass that could depart from it."""
    from gymnasium import Env
    from gymnasium.spaces import Discrete

    while env is not env.unwrapped:
        if type(env).__name__ not in _ONLOOKERS:
            return False
        env = env.env
    return (
        isinstance(getattr(env, "P", None), dict)
        and hasattr(env, "initial_state_distrib")
        and isinstance(env.observation_space, Discrete)
        and sum("step" in vars(kind) for kind in type(env).__mro__ if kind is not Env) == 1
        and not getattr(env, "fickle_passenger", False)  # Taxi's table leaves that out
    )


def dynamics(copy: Environment, seed: int, masking: bool) -> Dynamics | None:
    """The table after a reset, without the masked actions. It is None if those are not known."""
    env = copy.env.unwrapped
    with copy.calling("reset"):
        observation, info = copy.reset(seed)
        masked = masking and copy.mask(observation, info) is not None
        if masked and not callable(getattr(env, "action_mask", None)):
            return None
        rows = (row for offer in env.P.values() for results in offer.values() for row in results)
        terminal = {to for _, to, _, done in rows if done}
        moves = {
            str(state): {
                str(action): [Branch(str(to), float(p), float(reward)) for p, to, reward, _ in results]
                for action, results in offer.items()
                if not masked or env.action_mask(state)[action]
            }
            for state, offer in env.P.items()
            if state not in terminal
        }
        return Dynamics(
            moves, {str(state): float(p) for state, p in enumerate(env.initial_state_distrib) if p}
        )


def grid(env: Any) -> Grid | None:
    env = env.unwrapped
    moves = GRID_ACTIONS.get(type(env).__name__)
    if moves is None:
        return None
    return env.desc.shape if hasattr(env, "desc") else env.shape, moves


def layout(dynamics: Dynamics, grid: Grid, standard_reward: float) -> Layout:
    (rows, columns), moves = grid
    endings = (branch for branch in dynamics.branches if branch.next not in dynamics.moves)
    return Layout(
        shape=(rows, columns),
        cells={str(state): divmod(state, columns) for state in range(rows * columns)},
        arrows={str(action): ARROWS[move] for action, move in enumerate(moves)},
        terminals={branch.next: branch.reward / standard_reward for branch in endings},
    )
