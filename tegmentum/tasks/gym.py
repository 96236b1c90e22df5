"""Gymnasium environments with discrete actions."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from math import isfinite, isnan, prod
from random import Random
from typing import Annotated, Any

from pydantic import Field, JsonValue

from tegmentum.errors import InputError, TegmentumError
from tegmentum.tasks.limits import MAX_NAMES, Steps, check_limit
from tegmentum.tasks.payoff import PUNISHMENT, REWARD, Payoff
from tegmentum.tasks.protocol import Subject
from tegmentum.tasks.senses import PLACE_CELLS, Numbered, PlaceCells
from tegmentum.tasks.stepped import Stepped
from tegmentum.tasks.world import ARROWS, Branch, Dynamics, Layout, Player, unnamed_payoffs

MAX_MISSED_STEPS = 5
"""Steps in a row without a selection, after which the episode is interrupted."""
DEFAULT_STEPS = 1_000
"""The time limit where neither the environment nor the task has one."""
GRID_ACTIONS = {
    "FrozenLakeEnv": ("left", "down", "right", "up"),
    "CliffWalkingEnv": ("up", "right", "down", "left"),
}


@dataclass(frozen=True)
class Survey:
    """What an environment tells about itself without being stepped."""

    sense: Numbered | PlaceCells
    actions: tuple[str, ...]
    max_steps: int
    dynamics: Dynamics | None
    grid: tuple[tuple[int, int], tuple[str, ...]] | None
    """If its states lie in a grid: the rows and columns, and the direction of each action."""


class Gym(Stepped):
    defining_key = "gym"

    gym: str
    kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    max_steps: Steps | None = None
    place_cells: tuple[Annotated[int, Field(ge=1)], ...] = ()
    """Cells along each dimension of a Box, or one number for all."""
    bounds: tuple[tuple[float, float], ...] = ()
    """The range that they cover in each dimension."""

    @property
    def states(self) -> tuple[str, ...]:
        return self._survey.sense.names

    @property
    def actions(self) -> tuple[str, ...]:
        return self._survey.actions

    @property
    def payoffs(self) -> list[Payoff]:
        dynamics = self._survey.dynamics
        return unnamed_payoffs(branch.reward for branch in dynamics.branches) if dynamics else []

    @property
    def outcomes(self) -> tuple[str, ...]:
        return REWARD, PUNISHMENT

    def dynamics(self, index: int) -> Dynamics | None:
        return self._survey.dynamics

    def layout(self, index: int) -> Layout | None:
        dynamics, grid = self._survey.dynamics, self._survey.grid
        if dynamics is None or grid is None:
            return None
        (rows, columns), moves = grid
        endings = (branch for branch in dynamics.branches if branch.next not in dynamics.moves)
        return Layout(
            shape=(rows, columns),
            cells={str(state): divmod(state, columns) for state in range(rows * columns)},
            arrows={str(action): ARROWS[move] for action, move in enumerate(moves)},
            terminals={branch.next: branch.reward / self.standard_reward for branch in endings},
        )

    def _make(self) -> Any:
        import gymnasium

        options: dict[str, Any] = {"max_episode_steps": self.max_steps, **self.kwargs}
        try:
            # The checker fails on some faults before `_episode` can name them.
            return gymnasium.make(self.gym, **{"disable_env_checker": True, **options})
        except Exception as error:
            raise InputError(f"cannot make the environment {self.gym!r}: {error}") from error

    @cached_property
    def _survey(self) -> Survey:
        from gymnasium.spaces import Box, Discrete

        with self._make() as env:
            space = env.observation_space
            if not isinstance(env.action_space, Discrete):
                raise InputError(f"{_describe('action', env.action_space)}; use Discrete")
            actions = Numbered(_values("actions", env.action_space)).names
            max_steps = env.spec.max_episode_steps or DEFAULT_STEPS
            if isinstance(space, Discrete):
                sense, dynamics = Numbered(_values("states", space)), _toy_dynamics(env.unwrapped, space)
                return Survey(sense, actions, max_steps, dynamics, _grid(env.unwrapped))
            if isinstance(space, Box) and space.low.size in PLACE_CELLS:
                return Survey(self._place_cells(space), actions, max_steps, None, None)
        raise InputError(
            f"{_describe('observation', space)}; use Discrete or a Box of 1 to {max(PLACE_CELLS)} numbers"
        )

    def _place_cells(self, space: Any) -> PlaceCells:
        size = space.low.size
        counts = self.place_cells or (PLACE_CELLS[size],)
        counts = counts * size if len(counts) == 1 else counts
        bounds = self.bounds or list(
            zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        )
        if len(counts) != size or len(bounds) != size:
            raise InputError(f"place_cells and bounds need an entry for each of the {size} dimensions")
        if any(low >= high for low, high in self.bounds):
            raise InputError("bounds: each entry is [lowest, highest]")
        check_limit("place cells", prod(counts), MAX_NAMES["states"])
        return PlaceCells(bounds, counts)

    def player(self) -> Player:
        env = self._make()
        play = partial(self._episode, env)
        weakref.finalize(play, env.close)
        return play

    def _episode(self, env: Any, index: int, type: str, rng: Random, subject: Subject) -> None:
        survey = self._survey
        with self._naming_failures("reset"):
            observation, _ = env.reset(seed=rng.getrandbits(31))
            sensed = survey.sense(observation)
        for _ in range(survey.max_steps):
            for _ in range(MAX_MISSED_STEPS):
                subject.state(*sensed)
                if (action := self.act(subject, survey.actions)) is not None:
                    break
            else:
                break
            with self._naming_failures("step"):
                observation, reward, terminated, truncated, _ = env.step(int(action))
                if not isfinite(reward := float(reward)):
                    raise InputError(f"the reward is {'NaN' if isnan(reward) else reward}")
                if not terminated:
                    sensed = survey.sense(observation)
            self.deliver(subject, reward)
            if terminated:
                return
            if truncated:
                break
        self.cut_short(subject, *sensed)

    @contextmanager
    def _naming_failures(self, call: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            problem = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            raise TegmentumError(f"the environment {self.gym!r} failed in {call}: {problem}") from error


def _describe(what: str, space: Any) -> str:
    shape = f" of shape {space.shape}" if space.shape else ""
    return f"a {type(space).__name__} {what} space{shape} is not supported"


def _values(what: str, space: Any) -> range:
    check_limit(what, space.n, MAX_NAMES[what])
    return range(space.start, space.start + space.n)


def _grid(env: Any) -> tuple[tuple[int, int], tuple[str, ...]] | None:
    moves = GRID_ACTIONS.get(type(env).__name__)
    if moves is None:
        return None
    return env.desc.shape if hasattr(env, "desc") else env.shape, moves


def _toy_dynamics(env: Any, space: Any) -> Dynamics | None:
    """The table that Gymnasium's toy-text worlds publish, unless a wrapper changes what is observed."""
    table, start = getattr(env, "P", None), getattr(env, "initial_state_distrib", None)
    if not isinstance(table, dict) or start is None or space != env.observation_space:
        return None
    terminal = {
        to for offer in table.values() for results in offer.values() for _, to, _, done in results if done
    }
    moves = {
        str(state): {
            str(action): [Branch(str(to), float(p), float(reward)) for p, to, reward, _ in results]
            for action, results in offer.items()
        }
        for state, offer in table.items()
        if state not in terminal
    }
    return Dynamics(moves, {str(state): float(p) for state, p in enumerate(start) if p})
