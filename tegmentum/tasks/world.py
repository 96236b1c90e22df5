"""What every kind of task has in common, and what each must supply."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import Field

from tegmentum.errors import unknown
from tegmentum.schema import Description
from tegmentum.tasks.limits import MAX_AMOUNT, Name, PositiveCount, Seconds, SecondsRange
from tegmentum.tasks.payoff import Payoff, outcome_name
from tegmentum.tasks.protocol import STEP, Subject
from tegmentum.tasks.schedule import ScheduledPhase
from tegmentum.tasks.similarity import Appearance
from tegmentum.tasks.timing import Distribution

Player = Callable[[int, str, Random, Subject], None]
"""Plays one trial, given the index of its phase, its type and its own random stream."""

Interval = Seconds | SecondsRange | Distribution
"""Between trials: a number, a uniform range as ``[lowest, highest]``, or a distribution."""

STANDARD_AMOUNTS = (0.1, 2)
"""A task whose largest amount lies between these is taken to be written in standard rewards."""


class Branch(NamedTuple):
    """One possible result of an action."""

    next: str
    probability: float
    reward: float


@dataclass(frozen=True)
class Dynamics:
    """A finite world, with rewards in the task's own units. A state that has no moves is terminal."""

    moves: dict[str, dict[str, list[Branch]]]
    """State to action to results."""
    start: dict[str, float]

    @property
    def branches(self) -> list[Branch]:
        return [branch for offer in self.moves.values() for results in offer.values() for branch in results]


END = "(end)"
"""The terminal state of worlds that do not name one."""
ARROWS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}


@dataclass(frozen=True)
class Layout:
    """Where a grid's states lie, for maps."""

    shape: tuple[int, int]
    """Rows and columns."""
    cells: dict[str, tuple[int, int]]
    """State to (row, column) from the top left, terminal states included. Other cells are walls."""
    arrows: dict[str, tuple[int, int]]
    """Action to its step in (rows, columns)."""
    terminals: dict[str, float]
    """Terminal state to the reward for reaching it, in standard rewards."""


def phases_field() -> Any:
    """The field for a list of phases, which by default is one phase with its own defaults."""
    return Field(default=({},), validate_default=True, min_length=1, max_length=1_000)


class World(Description):
    """A task file's content, with its variables filled in."""

    defining_key: ClassVar[str]
    """The key by which a file of this kind is recognised, if it does not state its kind."""

    kind: str
    name: Name
    description: str = ""
    variables: dict[str, float] = Field(default_factory=dict)
    iti: Interval = 3.0
    reward_unit: Annotated[float, Field(ge=1 / MAX_AMOUNT, le=MAX_AMOUNT)] | None = None
    """The amount that counts as one standard reward, if the file says."""
    continuous: bool = False
    context: Name | None = None
    cue: dict[Name, Appearance] = Field(default_factory=dict)
    """Cues that resemble others. Any other cue is a stimulus of its own."""
    repeat: Annotated[int, Field(ge=1, le=10_000)] = 1
    episodes: PositiveCount | None = None
    phase: tuple[ScheduledPhase, ...] = phases_field()

    @classmethod
    def inline(cls, key: str, value: Any, folder: Path) -> Any:
        """A key's value or, if that names a file, the file's content."""
        return value

    @property
    def types(self) -> tuple[str, ...]:
        return ("episode",)

    @property
    def cues(self) -> tuple[str, ...]:
        return ()

    @property
    def states(self) -> tuple[str, ...]:
        return ()

    @property
    def actions(self) -> tuple[str, ...]:
        return ()

    @property
    def payoffs(self) -> list[Payoff]:
        """Everything that the task can pay, as far as that is known beforehand."""
        return []

    @property
    def outcomes(self) -> tuple[str, ...]:
        return unique(name for payoff in self.payoffs for name in payoff.names)

    @cached_property
    def standard_reward(self) -> float:
        """The amount that reaches the animal as 1: `reward_unit`, or else a scale that suits the amounts."""
        if self.reward_unit is not None:
            return self.reward_unit
        largest = max((abs(amount) for payoff in self.payoffs for amount in payoff.amount), default=0)
        scale = max(largest, self.accumulated_amount)
        low, high = STANDARD_AMOUNTS
        if scale == 0 or low <= largest <= high or low <= scale <= high:
            return 1.0
        return min(max(scale, 1 / MAX_AMOUNT), MAX_AMOUNT)  # the limits of `reward_unit`

    @property
    def accumulated_amount(self) -> float:
        """The size of the value that an amount adds up to by being paid on every step."""
        return 0

    @cached_property
    def features(self) -> dict[str, dict[str, float]]:
        """The stimuli, with their strengths, of each cue that resembles others."""
        return {name: appearance.stimuli() for name, appearance in self.cue.items()}

    @property
    def step(self) -> float:
        """Seconds in a step without a selection."""
        return STEP

    @property
    def trial_seconds(self) -> float:
        """The length of the longest trial, where it does not depend on the animal."""
        return 0

    def player(self) -> Player:
        """A fresh copy of the world, for one run."""
        raise NotImplementedError

    def dynamics(self, index: int) -> Dynamics | None:
        """The states and transitions in the phase with this index, if they are finite and known."""
        return None

    def layout(self, index: int) -> Layout | None:
        """Where the states lie in the phase with this index, if they form a grid."""
        return None

    def show(self, subject: Subject, cue: str) -> None:
        subject.cue(cue, self.features.get(cue))

    def deliver(self, subject: Subject, amount: float, name: str | None = None) -> None:
        if amount:
            subject.outcome(amount / self.standard_reward, outcome_name(amount, name))

    def omit(self, subject: Subject, amount: float, name: str | None = None) -> None:
        subject.omission(amount / self.standard_reward, outcome_name(amount, name))


def unnamed_payoffs(amounts: Iterable[float]) -> list[Payoff]:
    """Unnamed amounts as a list of one payoff."""
    return [Payoff.model_construct(amount=tuple(dict.fromkeys(amounts)))]


def unique(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def check_names(kind: str, names: Iterable[str], valid: Sequence[str]) -> None:
    known = set(valid)
    for name in names:
        if name not in known:
            raise unknown(kind, name, valid)
