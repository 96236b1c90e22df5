"""What an ideal observer expects in a conditioning trial, and how each moment changes that.

A *course* is one way in which a trial can be timed, counted from the first thing that is sensed. The
observer's belief is a probability for each course, updated by Bayes' rule. Times are whole milliseconds.
"""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tegmentum.tasks.payoff import Payoff, outcome_name
from tegmentum.tasks.trial_type import Cue, Event, Outcome

_NEVER = 2**62
_EXACT_AMOUNT = 1e6
"""The density given to an amount without noise, so that hitting it outweighs any noisy explanation."""

Outcomes = tuple[tuple[str, float], ...]
"""Names and amounts, in the task's own units."""


class Sensed(NamedTuple):
    """What happens at one moment."""

    onsets: frozenset[str] = frozenset()
    offsets: frozenset[str] = frozenset()
    outcomes: Outcomes = ()
    end: bool = False


History = tuple[tuple[int, Sensed], ...]
"""A trial's moments with their times, from 0 to its end."""


class _Trial(NamedTuple):
    history: History
    moments: dict[int, Sensed]


class _Belief(NamedTuple):
    positions: np.ndarray
    """The next moment of each course that is still possible."""
    weights: np.ndarray
    lost: bool
    """Whether a cue has come that no course allows."""


class _Due(NamedTuple):
    """What a course has in store for one moment."""

    onsets: frozenset[str] = frozenset()
    offsets: frozenset[str] = frozenset()
    payoffs: tuple[Payoff, ...] = ()
    end: bool = False


class Step(NamedTuple):
    """The value just before and just after a moment, in the task's own units."""

    time: int
    before: float
    after: float


class Beliefs:
    """The courses of a phase's trials. `scripts` are those of `Task.scripts`, and `tau` is in seconds."""

    def __init__(self, scripts: Iterable[tuple[float, list[Event]]], tau: float) -> None:
        self._tau = 1000 * tau
        # All courses lie end to end in three lists, and a position in them is a course's next moment.
        times: list[int] = []
        values: list[float] = []
        dues: list[int] = []
        numbers = {_Due(): 0}
        starts, priors = [], []
        for probability, script in scripts:
            for chance, course in _courses(script):
                starts.append(len(times))
                priors.append(probability * chance)
                times += [*(time for time, _ in course), _NEVER]
                values += [*self._values(course), 0]
                dues += [*(numbers.setdefault(due, len(numbers)) for _, due in course), 0]
        self._time, self._value, self._due = np.array(times, int), np.array(values), np.array(dues, int)
        self._starts, self._priors = np.array(starts, int), np.array(priors)
        self._dues = list(numbers)
        self._known_times = set(times)

    def _values(self, course: list[tuple[int, _Due]]) -> list[float]:
        """The expected discounted reward from each moment on, its own included."""
        values, value, later = [], 0.0, _NEVER
        for time, due in reversed(course):
            value *= math.exp((time - later) / self._tau)
            value += sum(payoff.probability * payoff.mean for payoff in due.payoffs)
            values.append(value)
            later = time
        return values[::-1]

    def nearest(self, seconds: float) -> int:
        """A recorded time in milliseconds. The simulation's step may have moved it by one."""
        time = round(1000 * seconds)
        return next((near for near in (time, time - 1, time + 1) if near in self._known_times), time)

    def follow(self, trials: Iterable[History]) -> dict[History, list[Step]]:
        """For each trial, a step at each of its moments and wherever something else could have come.

        Trials are followed together for as long as they are alike, since early beliefs cost the most.
        """
        followed: dict[History, list[Step]] = {}
        start = _Belief(self._starts, self._priors, lost=False)
        branches: list[tuple[_Belief, list[Step], list[_Trial]]]
        branches = [(start, [], [_Trial(history, dict(history)) for history in dict.fromkeys(trials)])]
        while branches:
            belief, steps, alike = branches.pop()
            now = steps[-1].time if steps else -1
            own_next = min(time for trial in alike for time in trial.moments if time > now)
            time = int(self._time[belief.positions].min(initial=own_next))
            before = self._expected(belief, time) if steps else 0.0  # a trial's start is unforeseen
            groups: dict[Sensed, list[_Trial]] = {}
            for trial in alike:
                groups.setdefault(trial.moments.get(time, Sensed()), []).append(trial)
            for sensed, group in groups.items():
                if sensed.end:
                    followed |= {trial.history: [*steps, Step(time, before, 0.0)] for trial in group}
                else:
                    updated = self._update(belief, time, sensed)
                    step = Step(time, before, self._expected(updated, time))
                    branches.append((updated, [*steps, step], group))
        return followed

    def _expected(self, belief: _Belief, time: int) -> float:
        discounts = np.exp((time - self._time[belief.positions]) / self._tau)
        return (
            math.nan
            if belief.lost
            else float(np.sum(belief.weights * self._value[belief.positions] * discounts))
        )

    def _update(self, belief: _Belief, time: int, sensed: Sensed) -> _Belief:
        """Bayes' rule. If no course allows what was sensed, overlook offsets, then outcomes, then both."""
        positions, weights, lost = belief
        now = self._time[positions] == time
        numbers, which = np.unique(np.where(now, self._due[positions], 0), return_inverse=True)
        likelihoods = np.array([_likelihoods(self._dues[number], sensed) for number in numbers])
        onsets, offsets, outcomes = likelihoods.reshape(-1, 3)[which].T
        for likelihood in (onsets * offsets * outcomes, onsets * outcomes, onsets * offsets, onsets):
            posterior = weights * likelihood
            if posterior.any():
                break
        possible = posterior > 0
        lost = lost or bool(sensed.onsets and self._starts.size and not possible.any())
        return _Belief((positions + now)[possible], posterior[possible] / posterior.sum(), lost)


def _courses(script: list[Event]) -> Iterator[tuple[float, list[tuple[int, _Due]]]]:
    """A script from each moment that can be the first to be sensed, with the chance of silence until then."""
    moments = [(time, _due(list(events))) for time, events in groupby(script, lambda e: round(1000 * e.time))]
    silence = 1.0
    for first, (start, due) in enumerate(moments):
        if due.onsets or due.payoffs:
            yield silence, [(time - start, later) for time, later in moments[first:]]
        silence *= math.prod(_likelihoods(due, Sensed()))
        if not silence:
            return


def _due(events: list[Event]) -> _Due:
    cues = [(kind, what.name) for _, kind, what in events if isinstance(what, Cue)]
    return _Due(
        onsets=frozenset(name for kind, name in cues if kind == "cue"),
        offsets=frozenset(name for kind, name in cues if kind == "cue_off"),
        payoffs=tuple(what for _, _, what in events if isinstance(what, Outcome)),
        end=events[-1].kind == "end",
    )


def _likelihoods(due: _Due, sensed: Sensed) -> tuple[float, float, float]:
    """How well a course explains the onsets, the offsets and the trial's end, and the outcomes."""
    endings = (due.offsets, due.end) == (sensed.offsets, sensed.end)
    return float(due.onsets == sensed.onsets), float(endings), _likelihood(due.payoffs, sensed.outcomes)


@lru_cache(maxsize=4096)
def _likelihood(payoffs: tuple[Payoff, ...], outcomes: Outcomes) -> float:
    """That these payoffs give just these outcomes. The first gives nothing, or any one of them."""
    if not payoffs:
        return float(not outcomes)
    payoff, others = payoffs[0], payoffs[1:]
    weights = payoff.weights or (1.0,) * len(payoff.amount)
    shares = [(mean, weight / sum(weights)) for mean, weight in zip(payoff.amount, weights, strict=True)]
    zero = 0 if payoff.sd else sum(share for mean, share in shares if mean == 0)
    total = 0.0
    if nothing := 1 - payoff.probability * (1 - zero):
        total += nothing * _likelihood(others, outcomes)
    for name, amount in dict.fromkeys(outcomes):
        density = sum(share * _density(amount, mean, payoff.sd) for mean, share in shares)
        if density and name == outcome_name(amount, payoff.name):
            k = outcomes.index((name, amount))
            total += payoff.probability * density * _likelihood(others, outcomes[:k] + outcomes[k + 1 :])
    return total


def _density(amount: float, mean: float, sd: float) -> float:
    if sd:
        return math.exp(-(((amount - mean) / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi))
    return _EXACT_AMOUNT if math.isclose(amount, mean, rel_tol=1e-6) else 0.0
