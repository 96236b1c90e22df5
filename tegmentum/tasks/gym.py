"""Gymnasium environments with discrete actions."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from math import isnan
from random import Random
from statistics import median
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from pydantic import Field, JsonValue

from tegmentum.errors import InputError, SeedWarning, TegmentumError
from tegmentum.tasks import toy_text
from tegmentum.tasks.limits import MAX_AMOUNT, MAX_NAMES, Steps, check_limit
from tegmentum.tasks.payoff import PUNISHMENT, REWARD, Payoff
from tegmentum.tasks.protocol import HORIZON, Subject
from tegmentum.tasks.schedule import mean_lengths
from tegmentum.tasks.senses import Observer, SensedState, unsupported
from tegmentum.tasks.stepped import Forcing
from tegmentum.tasks.world import STANDARD_AMOUNTS, Dynamics, Layout, Player, unnamed_payoffs

if TYPE_CHECKING:  # Gymnasium is slow to import
    from gymnasium.envs.registration import EnvSpec

    from tegmentum.tasks.environment import Environment

MAX_MISSED_STEPS = 5
"""Steps in a row without a selection, after which the episode is interrupted."""
DEFAULT_STEPS = 1_000
"""The time limit where neither the environment nor the task has one."""
SAMPLED_STEPS = 10
"""The most steps of random play from which the scale of an environment's rewards is judged."""
REPEATED_CALLS = 200
"""How many of a run's first resets and steps are made again, to see that its seed fixed them."""

_received: dict[str, bytes] = {}
"""Registrations that came from another process with a task, until that task is used."""


@dataclass(frozen=True)
class Survey:
    """What an environment tells about itself without being stepped."""

    observer: Observer
    actions: tuple[str, ...]
    max_steps: int
    dynamics: Dynamics | None = None
    grid: toy_text.Grid | None = None


class Gym(Forcing):
    defining_key = "gym"

    gym: str
    kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    max_steps: Steps | None = None
    place_cells: tuple[Annotated[int, Field(ge=1)], ...] = ()
    """Cells along each dimension of a Box, or one number for all."""
    bounds: tuple[tuple[float, float], ...] = ()
    """The range that they cover in each dimension."""
    action_mask: bool = True
    """Whether to offer only the actions that the environment's mask allows."""
    new_trial: bool = True
    """Whether ``new_trial`` in a step's info ends the trial."""
    map_seed: Annotated[int, Field(ge=0)] | Literal["run"] = 0
    """What fixes the random map of a world that publishes its table: a number, or the seed of each run."""

    @property
    def states(self) -> tuple[str, ...]:
        return self.survey.observer.sense.names

    @property
    def actions(self) -> tuple[str, ...]:
        return self.survey.actions

    @property
    def offers(self) -> Iterable[Sequence[str]]:
        return [self.actions]

    @property
    def payoffs(self) -> list[Payoff]:
        dynamics = self.survey.dynamics
        return unnamed_payoffs(branch.reward for branch in dynamics.branches) if dynamics else []

    @property
    def outcomes(self) -> tuple[str, ...]:
        return REWARD, PUNISHMENT

    def dynamics(self, index: int) -> Dynamics | None:
        return self.survey.dynamics

    def layout(self, index: int) -> Layout | None:
        dynamics, grid = self.survey.dynamics, self.survey.grid
        return toy_text.layout(dynamics, grid, self.standard_reward) if dynamics and grid else None

    def player(self) -> Player:
        return _Run(self).play

    def spec(self) -> EnvSpec:
        from tegmentum.tasks import environment

        if registration := _received.pop(self.gym, None):
            environment.register_packed(self.gym, registration)
        return environment.find(self.gym)

    def make(self, seed: int, fixed_map: bool) -> Environment:
        from tegmentum.tasks.environment import Environment

        # The task counts its own limit, which is for one trial and not for all those between two resets.
        spec = replace(self.spec(), max_episode_steps=None) if self.max_steps else self.spec()
        map_seed = self.map_seed if fixed_map and self.map_seed != "run" else seed
        return Environment(self.gym, spec, self.kwargs, map_seed, seed)

    @cached_property
    def survey(self) -> Survey:
        from gymnasium.spaces import Discrete

        with closing(self.make(0, fixed_map=True)) as copy:
            env, space = copy.env, getattr(copy.env, "action_space", None)
            if space is None or getattr(env, "observation_space", None) is None:
                raise InputError(
                    f"the environment {self.gym!r} needs an action_space and an observation_space"
                )
            if not isinstance(space, Discrete):
                raise unsupported("action", space, "Discrete")
            check_limit("actions", int(space.n), MAX_NAMES["actions"])
            survey = Survey(
                Observer(env.observation_space, self.place_cells, self.bounds),
                tuple(map(str, range(space.start, space.start + space.n))),
                env.spec.max_episode_steps or self.max_steps or DEFAULT_STEPS,
            )
            if not toy_text.publishes_table(env):
                return survey
            dynamics = toy_text.dynamics(copy, 0, self.action_mask)
            # A table that changes with the seed, or with a reset, does not describe the world that is played.
            with closing(self.make(1, fixed_map=True)) as other:
                if dynamics != toy_text.dynamics(other, 1, self.action_mask):
                    return survey
            return replace(survey, dynamics=dynamics, grid=toy_text.grid(env))

    def moment(self, copy: Environment, method: str, argument: int) -> _Moment:
        """Call ``reset`` with a seed, or ``step`` with an action."""
        with copy.calling(method):
            if method == "reset":
                observation, info = copy.reset(argument)
                return _Moment(self.survey.observer(observation), self._offer(copy, observation, info))
            observation, reward, terminated, truncated, info = copy.step(argument)
            if isnan(reward := float(reward)):
                raise InputError("the reward is NaN")
            if terminated:
                return _Moment(reward=reward, terminated=True)
            return _Moment(
                sensed=self.survey.observer(observation),
                offer=() if truncated else self._offer(copy, observation, info),
                reward=reward,
                truncated=bool(truncated),
                new_trial=self.new_trial and bool(info.get("new_trial")),
            )

    def _offer(self, copy: Environment, observation: Any, info: dict[str, Any]) -> tuple[str, ...]:
        actions = self.survey.actions
        mask = copy.mask(observation, info) if self.action_mask else None
        if mask is None:
            return actions
        if len(mask) != len(actions):
            raise InputError(f"its action_mask has {len(mask)} entries for {len(actions)} actions")
        if not any(mask):
            raise InputError("its action_mask allows no action, but the episode has not ended")
        return tuple(compress(actions, mask))

    @cached_property
    def standard_reward(self) -> float:
        """Where most steps pay much, it is what they add up to over the horizon, whatever else is paid."""
        if self.reward_unit is None:
            total = self._usual_step_amount() * min(HORIZON / self.step, self.survey.max_steps)
            if total > STANDARD_AMOUNTS[1]:
                return min(total, MAX_AMOUNT)
        return super().standard_reward

    def _usual_step_amount(self) -> float:
        """The median size of a step's reward, from the table or else from the start of one random episode.

        A step that ends an episode counts as 0, since nothing adds up after it.
        """
        if table := self.survey.dynamics:
            return median(abs(branch.reward) * (branch.next in table.moves) for branch in table.branches)
        rng, amounts = Random(0), list[float]()
        # A faulty environment is reported by the run, which keeps the trials before the fault.
        with suppress(TegmentumError), closing(self.make(0, fixed_map=False)) as copy:
            now = self.moment(copy, "reset", 0)
            while len(amounts) < SAMPLED_STEPS:
                now = self.moment(copy, "step", int(rng.choice(now.offer)))
                if now.terminated or now.truncated or now.new_trial:
                    break
                amounts.append(abs(now.reward))
        return median(amounts + [0] * (SAMPLED_STEPS - len(amounts)))

    @cached_property
    def _registration(self) -> bytes | None:
        """What another process needs to make this environment, unless it can import a named module."""
        from tegmentum.tasks.environment import packed

        return None if ":" in self.gym else packed(self.gym)

    def __getstate__(self) -> dict[Any, Any]:
        registration = self._registration
        return super().__getstate__() | {"registration": registration}

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        if state.get("registration"):  # not opened yet, since a Dask scheduler may lack its modules
            _received[self.gym] = state["registration"]


class _Moment(NamedTuple):
    """What a reset or a step brings. After the episode's end there is nothing to sense or to do."""

    sensed: SensedState = ("", None)
    offer: tuple[str, ...] = ()
    reward: float = 0
    terminated: bool = False
    truncated: bool = False
    new_trial: bool = False


class _Run:
    """The trials of one run, in one copy of the environment."""

    def __init__(self, world: Gym) -> None:
        self._world, self._survey = world, world.survey
        self._trials_left = sum(mean_lengths(world.phase * world.repeat, world.episodes))
        self._copy: Environment | None = None
        self._seed = 0
        self._next_start: _Moment | None = None
        """Where the next trial begins, if the environment has gone on to it without a reset."""
        self._first_calls: list[tuple[str, int, _Moment]] = []

    def play(self, index: int, type: str, rng: Random, subject: Subject) -> None:
        reset_seed = rng.getrandbits(31)
        if self._copy is None:
            self._seed = rng.getrandbits(31)
            self._copy = self._make()
        start, self._next_start = self._next_start, None
        self._trial(subject, self._copy, start or self._call(self._copy, "reset", reset_seed))
        self._trials_left -= 1
        if not self._trials_left:
            self._copy.close()
            if self._world.spec().nondeterministic or not self._repeats():
                warnings.warn(
                    f"the seed does not fix what the environment {self._world.gym!r} does, so this run "
                    "cannot be repeated; let it draw from self.np_random, after super().reset(seed=seed)",
                    SeedWarning,
                    stacklevel=1,
                )

    def _make(self) -> Environment:
        return self._world.make(self._seed, fixed_map=self._survey.dynamics is not None)

    def _trial(self, subject: Subject, copy: Environment, now: _Moment) -> None:
        world = self._world
        for _ in range(self._survey.max_steps):
            for _ in range(MAX_MISSED_STEPS):
                subject.state(*now.sensed)
                if (action := world.act(subject, now.offer)) is not None:
                    break
            else:
                break
            now = self._call(copy, "step", int(action))
            world.deliver(subject, now.reward)
            if now.terminated:
                return
            if now.new_trial:
                self._next_start = None if now.truncated else now
                return
            if now.truncated:
                break
        world.cut_short(subject, *now.sensed)

    def _call(self, copy: Environment, method: str, argument: int) -> _Moment:
        moment = self._world.moment(copy, method, argument)
        if abs(moment.reward) / self._world.standard_reward > MAX_AMOUNT:
            with copy.calling(method):
                raise InputError(
                    f"the reward is {moment.reward:g}, over the limit of {MAX_AMOUNT:,} standard rewards"
                )
        if len(self._first_calls) < REPEATED_CALLS:
            self._first_calls.append((method, argument, moment))
        return moment

    def _repeats(self) -> bool:
        """Whether a new copy, seeded alike, answers the run's first calls as the run's own did."""
        try:
            with closing(self._make()) as copy:
                return all(
                    self._world.moment(copy, method, argument) == moment
                    for method, argument, moment in self._first_calls
                )
        except TegmentumError:
            return False
