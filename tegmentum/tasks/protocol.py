"""What passes between a task and the animal in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from tegmentum.interventions import Treatment, Window


class Subject(Protocol):
    """An animal: a spiking brain or a textbook agent. Only `wait` and `choose` take time."""

    @property
    def time(self) -> float:
        """Seconds since the run began."""

    def wait(self, seconds: float) -> None: ...

    def context(self, name: str | None) -> None:
        """The animal is moved to a context, or out of any. It stays there between trials too."""

    def cue(self, name: str, features: Mapping[str, float] | None = None) -> None:
        """A cue comes on.

        The animal senses `name` itself or, if given, `features`: several of the task's stimuli, with
        strengths whose squares add up to 1.
        """

    def cue_off(self, name: str) -> None: ...

    def state(self, name: str, features: Mapping[str, float] | None = None) -> None:
        """The animal finds itself in a state, in place of the last one.

        It senses `name` itself or, if given, `features`: several of the task's states, each from 0 to 1.
        """

    def outcome(self, amount: float, name: str) -> None:
        """A reward or, if negative, a punishment, in standard rewards. `name` is one of `Task.outcomes`."""

    def omission(self, amount: float, name: str) -> None:
        """An outcome was due and does not come. It is recorded; the animal senses nothing."""

    def breakpoint(self, lever: str, presses: int) -> None:
        """The highest progressive ratio met so far in this trial. It is recorded, and not sensed."""

    def choose(self, actions: Sequence[str], timeout: float) -> str | None:
        """Offer actions until one is selected, or return None after `timeout` seconds."""

    def interrupt(self) -> None:
        """The episode stops at a time limit, so its end says nothing about the last state's value.

        In a continuous task the animal notices nothing, and stays in that state until the next trial.
        """


class Phase(Treatment):
    """A stretch of trials and what the experimenter does during it."""

    name: str
    context: str | None = None
    window: tuple[Window, ...] = ()


@dataclass(frozen=True)
class Trial:
    """One trial or episode. Unless it is `continuous`, the animal senses its end when `play` returns."""

    phase: Phase
    type: str
    play: Callable[[Subject], None]
    continuous: bool = False


TIMEOUT = 1.0
"""Seconds that a step waits for a selection."""
SELECTION = 0.2
"""Seconds that a selection takes: about this in the brain, and exactly this in a textbook agent."""
MOVEMENT = 0.2
"""Seconds from a selection to its result, unless the task sets its own."""
STEP = SELECTION + MOVEMENT
"""Seconds in a step without a selection, unless the task sets its own."""
HORIZON = 4.0
"""Seconds. The default circuit discounts a reward t seconds ahead by exp(-t / HORIZON)."""
