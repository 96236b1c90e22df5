"""What the tasks in which the animal acts have in common: steps, and the time that they take."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, model_validator

from tegmentum.errors import InputError
from tegmentum.tasks.limits import MAX_STEP_TIME, MIN_STEP_TIME
from tegmentum.tasks.protocol import MOVEMENT, SELECTION, TIMEOUT, Subject
from tegmentum.tasks.world import World

StepTime = Annotated[float, Field(ge=MIN_STEP_TIME, le=MAX_STEP_TIME)]


class Stepped(World):
    """A world that moves in steps. Either of its two times follows from the other, unless both are given."""

    step_time: StepTime | None = None
    movement_time: StepTime | None = None

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if self.movement < MIN_STEP_TIME:
            raise InputError(
                f"step_time = {self.step:g} leaves too little to move in after the {SELECTION:g} s of a "
                f"selection; make it {SELECTION + MIN_STEP_TIME:g} or more, or give a movement_time too"
            )
        return self

    @property
    def movement(self) -> float:
        """Seconds from a selection to its result."""
        return self.movement_time or (round(self.step_time - SELECTION, 9) if self.step_time else MOVEMENT)

    @property
    def step(self) -> float:
        return self.step_time or round(SELECTION + self.movement, 9)

    def act(self, subject: Subject, actions: Sequence[str]) -> str | None:
        """Spend one step on selecting an action and carrying it out. It is None if none was selected."""
        if not self.needs_selection(actions):
            subject.wait(self.step)
            return actions[0]
        action = subject.choose(actions, TIMEOUT)
        subject.wait(self.movement)
        return action

    def needs_selection(self, actions: Sequence[str]) -> bool:
        return len(actions) > 1

    def cut_short(self, subject: Subject, state: str, features: Mapping[str, float] | None = None) -> None:
        """End at a time limit, after a step in the last state, whose value then counts for the one before."""
        subject.state(state, features)
        subject.wait(self.step)
        subject.interrupt()


class Forcing(Stepped):
    """A world that can force an action, by offering it alone although it is a choice elsewhere."""

    select_forced: bool = True
    """Whether the animal must select a forced action. If not, its step is a plain wait."""

    @property
    def offers(self) -> Iterable[Sequence[str]]:
        """Each set of actions that can be on offer together, in any phase."""
        raise NotImplementedError

    @cached_property
    def choosable(self) -> dict[str, None]:
        """The actions that are ever offered beside another, in order, as keys."""
        return dict.fromkeys(action for offer in self.offers if len(offer) > 1 for action in offer)

    def needs_selection(self, actions: Sequence[str]) -> bool:
        return len(actions) > 1 or (self.select_forced and actions[0] in self.choosable)
