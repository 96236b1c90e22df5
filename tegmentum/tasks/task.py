"""A task that is ready to run, whatever its kind."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, partial
from random import Random
from typing import TYPE_CHECKING, Any

from tegmentum.errors import InputError
from tegmentum.files import parse, plain, takes_numbers
from tegmentum.interventions import Window
from tegmentum.schema import Description
from tegmentum.tasks.conditioning import Conditioning
from tegmentum.tasks.corridor import Corridor, Course
from tegmentum.tasks.limits import MAX_NAMES, MAX_RUN_SECONDS, MAX_TRIALS, check_limit
from tegmentum.tasks.protocol import Phase, Trial
from tegmentum.tasks.schedule import draw_lengths, mean_lengths
from tegmentum.tasks.timing import Distribution, distribution
from tegmentum.tasks.trial_type import Event
from tegmentum.tasks.world import Layout, World, check_names, unique

if TYPE_CHECKING:
    from numpy.random import Generator

    from tegmentum.tasks.arrays import MDP

MAX_SCRIPTS = 200_000


class _Variables(Description):
    variables: dict[str, float]


@dataclass(frozen=True, repr=False)
class Task:
    """A checked task. Make one with `load` or `from_dict`."""

    _data: dict[str, Any]
    """As written, so that variables can be filled in again."""
    _world: World = field(compare=False)
    _where: str = field(compare=False)

    @classmethod
    def build(cls, kind: type[World], data: dict[str, Any], where: str) -> Task:
        variables = parse(_Variables, {"variables": data.get("variables", {})}, where).variables
        task = cls(data, parse(kind, data, where, variables), where)
        try:
            task._check()
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        return task

    def _check(self) -> None:
        world = self._world
        for what, limit in MAX_NAMES.items():
            check_limit(what, len(getattr(self, what)), limit)
        check_limit("phases", len(world.phase) * world.repeat, 100_000)
        check_limit("trials", self.n_trials, MAX_TRIALS)
        longest = distribution(world.iti).longest + world.trial_seconds
        check_limit("seconds", self.n_trials * longest, MAX_RUN_SECONDS)
        if not self.n_trials:
            raise InputError("the phases have no trials")
        check_names("cue", world.cue, self.cues)
        for name in set(self.contexts) & {*self.cues, *self.stimuli, *self.states}:
            raise InputError(f"{name!r} names both a context and a cue or state; rename one")
        for phase in world.phase:
            check_names("trial type", phase.mix(self.types), self.types)
            for window in phase.window:
                self.check_window(window)

    def check_window(self, window: Window) -> None:
        """Refuse a window that waits for something that this task never does."""
        names = {"cue": self.cues, "state": self.states, "choice": self.actions}
        names |= dict.fromkeys(["outcome", "omission"], self.outcomes)
        check_names("trial type", window.trials, self.types)
        if window.name is not None:
            check_names(f"{window.event} name", [window.name], names.get(window.event, ()))

    def __repr__(self) -> str:
        return f"<Task {self.name!r}: {self.kind}, {self.n_trials} trials>"

    @property
    def name(self) -> str:
        return self._world.name

    @property
    def description(self) -> str:
        return self._world.description

    @property
    def kind(self) -> str:
        return self._world.kind

    @property
    def variables(self) -> dict[str, float]:
        return dict(self._world.variables)

    @property
    def reward_unit(self) -> float | None:
        """The task's ``reward_unit``, or None if it gives none."""
        return self._world.reward_unit

    @property
    def standard_reward(self) -> float:
        """The amount, in the task's own units, that reaches the animal as 1.

        It is `reward_unit` if that is given. Otherwise it is 1 if the task's largest amount is from 0.1
        to 2, and that largest amount if not.
        """
        return self._world.standard_reward

    @property
    def continuous(self) -> bool:
        """Whether trials run into each other, with no boundary that the animal could sense."""
        return self._world.continuous

    @property
    def step_time(self) -> float:
        """Seconds in a step without a selection, which is what a discount per step refers to."""
        return self._world.step

    @cached_property
    def types(self) -> tuple[str, ...]:
        """The names of the trial types."""
        return self._world.types

    @cached_property
    def cues(self) -> tuple[str, ...]:
        """The names that events and windows use."""
        return self._world.cues

    @cached_property
    def stimuli(self) -> tuple[str, ...]:
        """What the animal senses of the cues: a cue itself, or its features if it has any."""
        return unique(stimulus for cue in self.cues for stimulus in self._world.features.get(cue, [cue]))

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        """The names of the outcomes. One without a name is ``reward`` or ``punishment``, by its sign."""
        return self._world.outcomes

    @cached_property
    def contexts(self) -> tuple[str, ...]:
        """The names of the phases' contexts."""
        return unique(phase.context for phase in self.phases if phase.context)

    @property
    def foretold(self) -> dict[str, Any]:
        """What follows each cue in the phases that learn: a list of ``delay``, ``amount`` and ``name``.

        Amounts are in standard rewards. It is empty for tasks other than conditioning.
        """
        return plain(self._world.foretells()) if isinstance(self._world, Conditioning) else {}

    @cached_property
    def states(self) -> tuple[str, ...]:
        """The states that the animal can sense, so no terminal ones."""
        return self._world.states

    @cached_property
    def actions(self) -> tuple[str, ...]:
        """The actions that the animal is asked to choose between."""
        return self._world.actions

    @cached_property
    def phases(self) -> tuple[Phase, ...]:
        """The phases in order, each once however often the list repeats."""
        fields, everywhere = set(Phase.model_fields), self._world.context
        return tuple(
            Phase(**phase.model_dump(include=fields) | {"context": phase.context or everywhere})
            for phase in self._world.phase
        )

    @cached_property
    def _lengths(self) -> list[int]:
        return mean_lengths(self._world.phase * self._world.repeat, self._world.episodes)

    @property
    def n_trials(self) -> int:
        return sum(self._lengths)

    def trials(self, rng: Generator) -> Iterator[Trial]:
        """One run's trials. Each has its own random stream, so behaviour in one cannot shift the next."""
        phases = self._world.phase
        play = self._world.player()
        for position, length in enumerate(draw_lengths(phases * self._world.repeat, self._lengths, rng)):
            index = position % len(phases)
            for type in phases[index].sequence(self.types, length, rng):
                stream = Random(int(rng.integers(2**63)))
                yield Trial(self.phases[index], type, partial(play, index, type, stream), self.continuous)

    def interval(self, rng: Generator) -> float:
        """Seconds between two trials."""
        iti = self._world.iti
        if isinstance(iti, Distribution):
            return iti.quantile(rng.random())
        return float(rng.uniform(iti[0], iti[-1])) if isinstance(iti, tuple) else iti

    def scripts(self, phase: str) -> list[tuple[float, list[Event]]]:
        """Every way in which a conditioning trial of a phase can be timed, with its probability.

        Phases that share the name count together. Whether an outcome comes, and its amount, are left open.
        """
        world = self._world
        if not isinstance(world, Conditioning):
            raise InputError(f"{self.name!r} is a {self.kind} task, not a conditioning task")
        check_names("phase", [phase], [known.name for known in self.phases])
        trials: dict[str, float] = dict.fromkeys(self.types, 0)
        for scheduled, length in zip(world.phase, self._lengths, strict=False):
            if scheduled.name == phase:
                mix = Counter(scheduled.mix(self.types))
                for type, count in mix.items():
                    trials[type] += length * count / (mix.total() or 1)
        shares = {type: count / sum(trials.values()) for type, count in trials.items() if count}
        check_limit("combinations of drawn times", sum(map(world.n_scripts, shares)), MAX_SCRIPTS)
        return [(shares[type] * chance, script) for type in shares for chance, script in world.scripts(type)]

    def course(self, type: str) -> Course:
        """Where the animal is throughout a corridor's trial of this type."""
        if not isinstance(self._world, Corridor):
            raise InputError(f"{self.name!r} is a {self.kind} task, not a corridor")
        check_names("trial type", [type], self.types)
        return self._world.course(type)

    def mdp(self, phase: Phase | str | int = 0) -> MDP | None:
        """The world of a phase (or its name or index) as arrays, or None if it is not finite or not known."""
        from tegmentum.tasks.arrays import tabulate  # NumPy is slow to import

        dynamics = self._world.dynamics(self._index(phase))
        return None if dynamics is None else tabulate(self._world, dynamics)

    def layout(self, phase: Phase | str | int = 0) -> Layout | None:
        """Where a phase's states lie, or None if the world is no grid."""
        return self._world.layout(self._index(phase))

    def _index(self, phase: Phase | str | int) -> int:
        if isinstance(phase, int):
            return phase
        name = phase if isinstance(phase, str) else phase.name
        names = [phase.name for phase in self.phases]
        check_names("phase", [name], names)
        return names.index(name)

    def with_episodes(self, episodes: int) -> Task:
        """A copy with another number of trials.

        Args:
            episodes: The trials that the phases that learn share, in proportion to their lengths. Phases
                without learning keep their length, unless no phase learns.
        """
        return self._with({"episodes": episodes})

    def with_variables(self, /, **values: float | str) -> Task:
        """A copy with other numbers, as in ``task.with_variables(delay=2, iti=10)``.

        Args:
            values: New values for entries of ``[variables]``, or for top-level numbers such as ``iti``.
        """
        fields = type(self._world).model_fields
        keys = [key for key, field in fields.items() if takes_numbers(field.annotation)]
        check_names("task variable", values, [*self.variables, *keys])
        variables = {name: values.pop(name, value) for name, value in self.variables.items()}
        return self._with({**values, "variables": variables})

    def after_training(self, reward_unit: float | None, foretold: Mapping[str, Any]) -> Task:
        """This task for an animal that has been through others.

        Args:
            reward_unit: The amount that the animal knows as one standard reward, or None if it knows none.
                The task's own ``reward_unit`` wins.
            foretold: The `foretold` of the earlier tasks. Trials without a ``duration`` last until those
                outcomes were due, and trials of cues alone record their omission.

        Returns:
            A task whose `to_dict` holds all of this, so that a recording of it can be run again.
        """
        task = self
        unit = self.reward_unit or reward_unit or self.standard_reward
        if self.reward_unit is None and (unit != 1 or self.standard_reward != 1):
            task = task._with({"reward_unit": unit})
        if isinstance(task._world, Conditioning):
            # A task that trains a cue just as before needs no reminder, and keeps its own timing.
            own = task.foretold
            notes = {cue: plain(foretold[cue]) for cue in task.cues if cue in foretold}
            if differing := {cue: note for cue, note in notes.items() if note != own.get(cue)}:
                task = task._with({"foretold": differing | plain(task._world.foretold)})
        return task

    def _with(self, changes: dict[str, Any]) -> Task:
        return self.build(type(self._world), self._data | plain(changes), self._where)

    def to_dict(self) -> dict[str, Any]:
        """JSON values from which `from_dict` makes the same task, with no need of other files."""
        return deepcopy(self._data)
