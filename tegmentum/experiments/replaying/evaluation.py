"""A replay that keeps no spikes and saves nothing, for a fit to repeat hundreds of times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tegmentum.analysis.regressors import GROUPS, regressors, row_times
from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.engine.simulation import Simulation
from tegmentum.errors import unknown
from tegmentum.experiments.provenance import provenance
from tegmentum.experiments.recorder import Recorder
from tegmentum.experiments.replaying.plan import plan_replay
from tegmentum.experiments.replaying.playback import FreePlay, Pays, Playback
from tegmentum.experiments.replaying.sessions import Sessions
from tegmentum.recording import Recording


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found. Both tables have the index of the sessions' rows."""

    table: pd.DataFrame
    """The wanted `regressors`."""
    times: pd.DataFrame
    """Seconds into the recording: a trial's `state`, `choice` and `outcome`, or an event's `event`."""
    recording: Recording
    """Counts and levels in bins, in temporary files that last as long as it does."""


def evaluate(
    subject: Circuit | Brain,
    sessions: Sessions,
    *,
    wanted: Sequence[str] = GROUPS,
    pays: Pays | None = None,
    **options: Any,
) -> Evaluation:
    """Replay sessions, and compute only some regressors.

    Args:
        subject: A circuit, or a brain.
        sessions: From `read_sessions`.
        wanted: Groups of `regressors`. Leaving out ``p_choice`` and ``value`` each saves a calibration.
        pays: With it the circuit chooses freely, and the table has its own `choice` and `reward`. It gives
            the reward for a row's index and an action.
        **options: Those of `tegmentum.replay`, such as ``seed``, ``set`` and ``carry``.

    Example:
        `evaluate(tg.doya2002(), sessions, wanted=["p_choice"], seed=1).table["p_choice"]`
    """
    for group in wanted:
        if group not in GROUPS:
            raise unknown("group of regressors", group, GROUPS)
    planned = plan_replay(subject, sessions.task, sessions.rows, **options)
    with Simulation(planned.brain, planned.seed) as simulation:
        with_curve = "p_choice" in wanted or "value" in wanted
        playback = FreePlay(planned, simulation, pays) if pays else Playback(planned, simulation, with_curve)
        animal = playback.animal
        animal.start_clock()
        recorder = Recorder(simulation, [], [])
        animal.between = recorder.collect
        for trial in playback.trials():
            animal.play(trial, planned.windows)
        playback.finish_bin()
        recorder.flush()
    made = provenance(planned, simulation.brain, with_gains="value" in wanted) | playback.notes()
    recording = recorder.spool.finish(animal.trials, animal.events, animal.choices, made)
    return Evaluation(regressors(recording, wanted), row_times(recording), recording)
