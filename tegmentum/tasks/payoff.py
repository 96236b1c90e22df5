"""Rewards and punishments: their amounts, their chances and their names."""

from random import Random
from statistics import fmean
from typing import Annotated, Self

from pydantic import Field, model_validator

from tegmentum.interventions import Share
from tegmentum.schema import Description
from tegmentum.tasks.limits import Amount, Name, Size, check_weights

REWARD, PUNISHMENT = "reward", "punishment"


def outcome_name(amount: float, name: str | None = None) -> str:
    """An outcome's own name or, if it has none, ``reward`` or ``punishment`` by its sign."""
    return name or (PUNISHMENT if amount < 0 else REWARD)


class Payoff(Description):
    """An amount that may come."""

    name: Name | None = None
    """What it is, such as ``pellet``."""
    amount: Annotated[tuple[Amount, ...], Field(min_length=1)] = (1.0,)
    """One amount, or several to draw from."""
    weights: tuple[Size, ...] | None = None
    sd: Size = 0
    """Gaussian noise on the amount."""
    probability: Share = 1

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        check_weights(self.weights, len(self.amount), "amount")
        return self

    @property
    def mean(self) -> float:
        """The mean amount when it does come."""
        return fmean(self.amount, self.weights)

    @property
    def names(self) -> list[str]:
        """The names under which it can arrive. Noise can give an amount either sign."""
        amounts = (1, -1) if self.sd else self.amount
        return [outcome_name(amount, self.name) for amount in amounts if amount]

    def draw(self, rng: Random) -> float:
        return rng.gauss(rng.choices(self.amount, self.weights)[0], self.sd)
