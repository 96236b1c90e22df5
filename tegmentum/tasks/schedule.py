"""How many trials each phase has, and of which types in which order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, cycle, islice, pairwise
from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from tegmentum.errors import InputError
from tegmentum.tasks.limits import Count, CountRange, Name
from tegmentum.tasks.protocol import Phase

if TYPE_CHECKING:
    from numpy.random import Generator

DEFAULT_TRIALS = 100


class ScheduledPhase(Phase):
    """A phase as a file gives it: the treatment, and the trials to run under it."""

    name: Name = "training"
    context: Name | None = None
    trials: Count | CountRange | dict[Name, Count] | None = None
    """A number, a range to draw it from, or a number for each trial type."""
    order: tuple[Name, ...] = ()
    """Trial types in a fixed order, which repeats."""
    shuffle: bool = True

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.order and isinstance(self.trials, dict):
            raise InputError("with an order, trials is one number; or drop order and set shuffle = false")
        return self

    @property
    def span(self) -> tuple[int, int]:
        """The fewest and the most trials."""
        if isinstance(self.trials, tuple):
            return self.trials[0], self.trials[-1]
        count = sum(self.trials.values()) if isinstance(self.trials, dict) else self.trials
        if count is None:
            count = len(self.order) or DEFAULT_TRIALS
        return count, count

    def mix(self, types: Sequence[str]) -> dict[str, int]:
        """The proportions of the trial types; equal unless the phase says otherwise."""
        return self.trials if isinstance(self.trials, dict) else Counter(self.order or types)

    def sequence(self, types: Sequence[str], length: int, rng: Generator) -> list[str]:
        """The type of each trial."""
        if self.order:
            return list(islice(cycle(self.order), length))
        mix = self.mix(types)
        counts = apportion(length, list(mix.values()))
        sequence = [name for name, count in zip(mix, counts, strict=True) for _ in range(count)]
        if self.shuffle:
            rng.shuffle(sequence)
        return sequence


def apportion(total: int, weights: Sequence[int]) -> list[int]:
    """Whole numbers in proportion to `weights` that add up to `total`."""
    whole = sum(weights) or 1
    edges = [round(total * part / whole) for part in accumulate(weights, initial=0)]
    return [high - low for low, high in pairwise(edges)]


def mean_lengths(phases: Sequence[ScheduledPhase], episodes: int | None) -> list[int]:
    """Each phase's mean number of trials. Those that learn share `episodes`; tests keep their length."""
    lengths = [sum(phase.span) // 2 for phase in phases]
    if episodes is None:
        return lengths
    learning = [length if phase.learning else 0 for length, phase in zip(lengths, phases, strict=True)]
    weights = learning if any(learning) else lengths
    shares = apportion(episodes, weights)
    return [
        share if weight else length for share, weight, length in zip(shares, weights, lengths, strict=True)
    ]


def draw_lengths(phases: Sequence[ScheduledPhase], means: Sequence[int], rng: Generator) -> list[int]:
    """Draw each phase's length, then trim or pad within the ranges so that the total is known beforehand."""
    ranges = [phase.span[1] - phase.span[0] for phase in phases]
    low = [max(0, mean - width // 2) for mean, width in zip(means, ranges, strict=True)]
    extra = rng.integers(0, ranges, endpoint=True)
    excess = int(sum(low) + extra.sum() - sum(means))
    if excess > 0:
        extra -= rng.multivariate_hypergeometric(extra, excess)
    elif excess < 0:
        extra += rng.multivariate_hypergeometric(ranges - extra, -excess)
    return (low + extra).tolist()
