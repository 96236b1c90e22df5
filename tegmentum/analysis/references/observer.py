"""The exact value and TD error in a conditioning task, for an observer who remembers the whole trial."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.analysis.references.beliefs import Beliefs, Sensed, Step
from tegmentum.errors import InputError, unknown
from tegmentum.recording.source import RecordingLike, recording_of
from tegmentum.tasks import Task
from tegmentum.tasks.payoff import outcome_name
from tegmentum.tasks.protocol import HORIZON

_KINDS = ("cue", "outcome", "omission", "cue_off")
"""Simultaneous events are one moment, which takes the first of these kinds that it has."""
_NEGLIGIBLE = 1e-12


@runtime_checkable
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


def observe(task: Task, run: Run | RecordingLike, phase: str | None = None, tau: float = HORIZON) -> Observed:
    """The exact TD errors and values of a run of conditioning trials.

    The observer knows how often each trial type occurs in a phase, and remembers every onset, offset and
    outcome since the trial's first. A trial's start is unforeseen, and its end leaves a value of 0.

    Probes that the phase never had get the natural answer. An outcome that is missing, extra or of another
    size makes an error of the difference, and later expectations stand. A missing cue ends all expectation.
    After a cue that the phase never showed at that point, the rest of the trial is NaN.

    Args:
        task: The task whose statistics the observer knows: the run's own, or the one that trained the brain.
        run: A result, a recording, a run's folder, or what `play` returns.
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

    run = run if isinstance(run, Run) else recording_of(run)
    known = [phase] * len(run.trials) if phase else list(_known_phases(task, run.trials["phase"]))
    events: list[list[Any]] = [[] for _ in known]
    for event in run.events[run.events["kind"].isin(_KINDS)].itertuples():
        events[event.trial].append(event)
    unit, stops = task.standard_reward, list(run.trials["stop_time"])
    rows = []
    errors = {}
    for name in dict.fromkeys(known):
        beliefs = Beliefs(task.scripts(name) if name else [], tau)
        trials = {
            k: _Trial(events[k], stops[k], beliefs, unit) for k in range(len(known)) if known[k] == name
        }
        followed = beliefs.follow(trial.history for trial in trials.values())
        for number, trial in trials.items():
            for moment, simultaneous in trial.moments(followed[trial.history]):
                rows.append((number, *moment))
                errors.update({event.Index: moment.error for event in simultaneous})
    steps = pd.DataFrame(rows, columns=["trial", *_Moment._fields]).sort_values("trial", kind="stable")
    notable = (steps["kind"] != "absence") | (steps["error"].abs() > _NEGLIGIBLE)
    shown = steps.loc[notable, ["time", "trial", "kind", "error", "value"]].reset_index(drop=True)
    return Observed(shown, pd.Series(errors, run.events.index, float, "error"), tau, steps)


class _Trial:
    """A recorded trial on the observer's clock, which counts milliseconds from the first thing sensed."""

    def __init__(self, events: list[Any], stop: float, beliefs: Beliefs, unit: float) -> None:
        self._unit, self._stop = unit, stop
        self._start = next((event.time for event in events if event.kind != "omission"), stop)
        self._early_omissions = [event for event in events if event.time < self._start]
        self._end = beliefs.nearest(stop - self._start)
        self._events: dict[int, list[Any]] = {self._end: []}
        for event in events[len(self._early_omissions) :]:
            self._events.setdefault(beliefs.nearest(event.time - self._start), []).append(event)
        self.history = tuple((time, self._sensed(time)) for time in self._events)

    def _sensed(self, time: int) -> Sensed:
        events = self._events[time]
        # Recordings of version 0.3.0 have no names for outcomes.
        outcomes = [
            (outcome_name(e.amount, e.name), e.amount * self._unit) for e in events if e.kind == "outcome"
        ]
        return Sensed(
            onsets=frozenset(event.name for event in events if event.kind == "cue"),
            offsets=frozenset(event.name for event in events if event.kind == "cue_off"),
            outcomes=tuple(sorted(outcomes)),
            end=time == self._end,
        )

    def moments(self, steps: list[Step]) -> Iterator[tuple[_Moment, list[Any]]]:
        """The observer's steps on the recording's clock and in standard rewards, each with its events."""
        for event in self._early_omissions:  # nothing was expected yet
            yield _Moment(event.time, "omission", 0.0, 0.0, 0.0), [event]
        for step in steps:
            events = self._events.get(step.time, [])
            if events:
                time, kind = events[0].time, min((event.kind for event in events), key=_KINDS.index)
            elif step.time == self._end:
                time, kind = self._stop, "end"
            else:
                time, kind = self._start + step.time / 1000, "absence"
            reward = sum(event.amount for event in events if event.kind == "outcome")
            before, after = step.before / self._unit, step.after / self._unit
            yield _Moment(time, kind, reward + after - before, before, after), events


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
