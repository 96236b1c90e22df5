"""The exact value and TD error in a conditioning task, for an observer who remembers the whole trial."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.analysis.references.beliefs import Beliefs, Sensed, Step
from tegmentum.errors import InputError, unknown
from tegmentum.tasks import Task
from tegmentum.tasks.payoff import outcome_name

_KINDS = ("cue", "outcome", "omission", "cue_off", "end")
"""Simultaneous events are one moment, which takes the first of these kinds that it has."""
_NEGLIGIBLE = 1e-12


class Run(Protocol):
    """A `Recording`, or what `play` returns."""

    @property
    def trials(self) -> pd.DataFrame: ...

    @property
    def events(self) -> pd.DataFrame: ...


@dataclass(frozen=True, eq=False)
class Observed:
    """What an ideal observer makes of a run. Errors and values are in standard rewards."""

    moments: pd.DataFrame
    """A row per moment: time, trial, kind, error, and the value just after it.

    The kind is that of an event, or ``end``, or ``absence`` where something could have come and did not.
    """
    errors: pd.Series
    """The error at each row of the run's events. Simultaneous events repeat their one error."""
    tau: float
    _steps: pd.DataFrame = field(repr=False)

    def value(self, times: ArrayLike) -> np.ndarray:
        """The value at each of these times, in seconds; at an event's own time, just after the event."""
        at = np.asarray(times, float)
        moments = np.append(self._steps["time"], np.inf)
        following = np.searchsorted(moments, at + 1e-9)
        # Between two moments the value only grows toward what it is just before the next.
        return np.append(self._steps["before"], 0.0)[following] * np.exp((at - moments[following]) / self.tau)


class _Moment(NamedTuple):
    time: float
    kind: str
    error: float
    before: float
    value: float


def observe(task: Task, run: Run, phase: str | None = None, tau: float = 4.0) -> Observed:
    """The exact TD errors and values of a run of conditioning trials.

    The observer knows how often each trial type occurs in a phase, and remembers every onset, offset and
    outcome since the trial's first. A trial's start is unforeseen, and its end leaves a value of 0.

    Probes that the phase never had get the natural answer. An outcome that is missing, extra or of another
    size makes an error of the difference, and later expectations stand. A missing cue ends all expectation.
    After a cue that the phase never showed at that point, the rest of the trial is NaN.

    Args:
        task: The task whose statistics the observer knows: the run's own, or the one that trained the brain.
        run: A recording, or what `play` returns.
        phase: The phase of `task` whose statistics hold for the whole run. By default, a phase that learns
            has its own. One that does not has those of the last that did, in the same context if there was
            one; before any has learned, nothing is expected.
        tau: The horizon: a reward t seconds ahead is discounted by exp(-t / tau).

    Returns:
        The errors at every moment and every event, and the value at any time.

    Example:
        >>> from tegmentum import tasks
        >>> from tegmentum.analysis.references import TD, play
        >>> task = tasks.load("conditioning", delay=2)
        >>> moments = observe(task, play(TD(), task)).moments
        >>> print(moments.query("kind == 'cue'")["error"].max().round(2))
        0.61
    """
    if task.kind != "conditioning" or task.continuous:
        kind = "continuous" if task.continuous else task.kind
        raise InputError(f"exact errors need conditioning in separate trials; {task.name!r} is a {kind} task")
    if not 0 < tau < math.inf:
        raise InputError(f"tau is a positive number of seconds, not {tau}")

    @cache
    def beliefs(name: str | None) -> Beliefs:
        return Beliefs(task.scripts(name) if name else [], tau)

    @cache  # most trials repeat an earlier one
    def follow(name: str | None, trial: tuple[tuple[int, Sensed], ...]) -> list[Step]:
        return beliefs(name).follow(dict(trial))

    known = [phase] * len(run.trials) if phase else list(_known_phases(task, run.trials["phase"]))
    events = run.events[run.events["kind"].isin(_KINDS)]
    by_trial: dict[int, list[Any]] = {}
    for event in events.itertuples():
        by_trial.setdefault(event.trial, []).append(event)

    rows, errors, unit = [], pd.Series(np.nan, run.events.index, name="error"), task.standard_reward
    at_events = {}
    for trial, (name, stop) in enumerate(zip(known, run.trials["stop_time"], strict=True)):
        own = by_trial.get(trial, [])
        start = next((event.time for event in own if event.kind != "omission"), stop)
        for event in own:
            if event.time < start:  # an omission before anything was sensed, when nothing was expected
                rows.append((trial, *_Moment(event.time, event.kind, 0.0, 0.0, 0.0)))
                at_events[event.Index] = 0.0
        end = beliefs(name).nearest(stop - start)
        moments: dict[int, list[Any]] = {end: []}
        for event in own:
            if event.time >= start:
                moments.setdefault(beliefs(name).nearest(event.time - start), []).append(event)
        sensed = tuple((time, _sensed(group, time == end, unit)) for time, group in moments.items())
        for step in follow(name, sensed):
            group = moments.get(step.time, [])
            clock = group[0].time if group else stop if step.time == end else start + step.time / 1000
            moment = _moment(clock, step, group, step.time == end, unit)
            rows.append((trial, *moment))
            at_events |= {event.Index: moment.error for event in group}
    errors.loc[list(at_events)] = list(at_events.values())
    steps = pd.DataFrame(rows, columns=["trial", *_Moment._fields])
    notable = (steps["kind"] != "absence") | (steps["error"].abs() > _NEGLIGIBLE)
    shown = steps.loc[notable, ["time", "trial", "kind", "error", "value"]].reset_index(drop=True)
    return Observed(shown, errors, tau, steps)


def _known_phases(task: Task, names: pd.Series) -> Iterator[str | None]:
    """For each trial, the phase whose statistics the observer knows."""
    contexts = {phase.name: phase.context for phase in task.phases}
    learning = {phase.name for phase in task.phases if phase.learning}
    last, last_in_context = None, {}
    for name in names:
        if name not in contexts:
            raise InputError(f"{unknown('phase', name, contexts)} (for a run of another task, give phase=)")
        if name in learning:
            last = last_in_context[contexts[name]] = name
        yield last_in_context.get(contexts[name], last)


def _sensed(events: list[Any], end: bool, unit: float) -> Sensed:
    # Recordings of version 0.3.0 have no names for outcomes.
    outcomes = [(outcome_name(e.amount, e.name), e.amount * unit) for e in events if e.kind == "outcome"]
    return Sensed(
        onsets=frozenset(event.name for event in events if event.kind == "cue"),
        offsets=frozenset(event.name for event in events if event.kind == "cue_off"),
        outcomes=tuple(sorted(outcomes)),
        end=end,
    )


def _moment(time: float, step: Step, events: list[Any], end: bool, unit: float) -> _Moment:
    kind = min((event.kind for event in events), key=_KINDS.index, default="end" if end else "absence")
    reward = sum(event.amount for event in events if event.kind == "outcome")
    before, after = step.before / unit, step.after / unit
    return _Moment(time, kind, reward + after - before, before, after)
