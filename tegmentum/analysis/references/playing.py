"""A textbook agent's run through a task, in the tables that a recording has."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from tegmentum.analysis.references.agents import Agent
from tegmentum.recording.recording import table
from tegmentum.tasks import Task


@dataclass(frozen=True, eq=False)
class Played:
    """What an agent did, and what it knew by the end."""

    trials: pd.DataFrame
    events: pd.DataFrame
    choices: pd.DataFrame
    errors: pd.Series
    """The TD error at each row of `events`."""
    predictions: pd.Series
    """The value just after each row of `events`."""
    trial_errors: pd.Series
    """The sum of each trial's TD errors."""
    preferences: pd.DataFrame
    """At each row of `choices`, the Q or preference of each action on offer."""
    values: pd.Series
    """Per state; for a serial compound, per cue and time since its onset."""
    action_values: pd.DataFrame
    """Per state and action: Q, or an actor's preference. NaN if never offered."""
    step_time: float
    """The task's seconds per step."""

    @property
    def policy(self) -> pd.Series:
        """The greedy action in each state where there was a choice."""
        known = self.action_values.dropna(how="all")
        return known.idxmax(axis=1) if known.size else pd.Series(dtype=object)


def play(agent: Agent, task: Task, seed: int | np.random.Generator = 0, most: int | None = None) -> Played:
    """Run an agent through a task, or through its first `most` trials.

    It keeps what it learns, and heeds no treatment but `learning`.
    """
    world, pauses, noise = np.random.default_rng(seed).spawn(3)
    agent.start_run(int(noise.integers(2**63)), task.continuous, task.step_time)
    trials, trial_errors = [], []
    context = None
    for trial in islice(task.trials(world), most):
        if trial.phase.context != context:
            agent.context(context := trial.phase.context)
        agent.wait(task.interval(pauses))
        start = agent.time
        agent.start_trial(trial.phase.learning)
        trial.play(agent)
        agent.end_trial()
        trials.append((start, agent.time, trial.phase.name, trial.type, agent.trial_reward))
        trial_errors.append(agent.trial_error)
    agent.end_run()
    features = list(task.states or agent.weights)
    action_values = pd.DataFrame(
        [agent.action_weights[name] for name in features], features, list(task.actions), float
    )
    return Played(
        trials=table("trials", trials),
        events=table("events", agent.events),
        choices=table("choices", agent.choices),
        errors=pd.Series(agent.errors, dtype=float, name="error"),
        predictions=pd.Series(agent.predictions, dtype=float, name="prediction"),
        trial_errors=pd.Series(trial_errors, dtype=float),
        preferences=pd.DataFrame(agent.preferences, dtype=float),
        values=pd.Series([agent.value({name: 1.0}) for name in features], features, float, "value"),
        action_values=action_values,
        step_time=task.step_time,
    )
