"""The run loop: a brain plays a task's trials while it is recorded."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

from tegmentum.circuits.brain import Brain, stream
from tegmentum.engine.simulation import Simulation
from tegmentum.errors import WriteError
from tegmentum.experiments.animal import SETTLING, Animal
from tegmentum.experiments.plan import Plan
from tegmentum.experiments.progress import progress_bar
from tegmentum.experiments.provenance import provenance
from tegmentum.experiments.recorder import Recorder, chosen_cells
from tegmentum.experiments.result import Result, Salvage
from tegmentum.experiments.stopping import StopRequest
from tegmentum.recording.recording import table
from tegmentum.tasks import Trial

_SHORTEST_GAP = 0.3  # seconds between episodes, in which the last error teaches before the tags are erased
_CHECKPOINT_EVERY = 1.0  # seconds on the wall clock, for a brain of the usual size

Stop = KeyboardInterrupt | Exception


class Procedure:
    """How an animal is taken through a plan's task. Making one lets the animal settle."""

    def __init__(self, planned: Plan, simulation: Simulation) -> None:
        self.planned, self.simulation = planned, simulation
        self.n_trials = planned.task.n_trials
        self.animal = self._new_animal()
        self.animal.wait(SETTLING)
        self.finish_bin()

    def _new_animal(self) -> Animal:
        return Animal(self.simulation, self.planned.treatment, stream(self.planned.seed, "windows"))

    def trials(self) -> Iterator[Trial]:
        """Each trial to play, once the interval before it has passed. One more interval follows the last."""
        task, seed, animal = self.planned.task, self.planned.seed, self.animal
        intervals = stream(seed, "intervals")
        shortest = _SHORTEST_GAP if self.simulation.episodic and not task.continuous else 0
        for trial in task.trials(stream(seed, "task")):
            # A phase begins between trials: after one's learning, and before the next one's baseline.
            interval = max(task.interval(intervals), shortest)
            animal.wait(interval / 2)
            animal.enter(trial.phase)
            animal.wait(interval / 2)
            yield trial
        animal.wait(max(task.interval(intervals), shortest))

    def notes(self) -> dict[str, Any]:
        """What to add to the recording's provenance, once the trials are over."""
        return {}

    def finish_bin(self) -> None:
        self.simulation.run(-self.simulation.step % self.simulation.bin_steps)


def simulate(
    planned: Plan, request: StopRequest, progress: bool | None, procedure: type[Procedure] = Procedure
) -> tuple[Result | Salvage, Stop | None]:
    """What came of a run, and the exception that ended it early, if any.

    If no trial had finished, that exception is raised instead.
    """
    with ExitStack() as stack:
        with request.interrupting(at_once=True):  # there is nothing to lose yet
            simulation = stack.enter_context(Simulation(replace(planned.brain, origin=""), planned.seed))
            session = _Session(procedure(planned, simulation), request)
        return session.run(progress)


class _Checkpoint(NamedTuple):
    """A brain, and the number of finished trials that the recording holds for it."""

    trials: int
    brain: Brain


class _Session:
    def __init__(self, procedure: Procedure, request: StopRequest) -> None:
        planned, simulation = procedure.planned, procedure.simulation
        self._procedure, self._simulation, self._request = procedure, simulation, request
        self._provenance = provenance(planned, simulation.brain)
        self._animal = procedure.animal
        self._animal.start_clock()
        self._recorder = Recorder(simulation, *chosen_cells(simulation.brain, planned.record))
        self._animal.between = self._after_time_passed
        self._checkpoint = _Checkpoint(0, simulation.brain)
        self._checkpoint_due = 0.0

    def run(self, progress: bool | None) -> tuple[Result | Salvage, Stop | None]:
        stop: Stop | None = None
        # If the simulator is lost, closing fails too, and the last checkpoint is what remains.
        for stage in (lambda: self._play(progress), self._close):
            try:
                with self._request.interrupting(at_once=False):
                    stage()
            except (KeyboardInterrupt, Exception) as error:
                stop = stop or error
        finished, brain = self._checkpoint
        if stop and not finished:
            raise stop
        animal, spool = self._animal, self._recorder.spool
        trials = table("trials", animal.trials[:finished])
        events, choices = ([r for r in rows if r[1] < finished] for rows in (animal.events, animal.choices))
        if self._recorder.intact:
            try:
                made = self._provenance | self._procedure.notes()
                return Result(spool.finish(trials, events, choices, made, not stop), brain), stop
            except WriteError as error:
                stop = error
        spool.discard()  # which makes room for the brain
        return Salvage(trials, brain), stop

    def _play(self, progress: bool | None) -> None:
        planned, animal = self._procedure.planned, self._animal
        with progress_bar(planned.task.name, self._procedure.n_trials, "trial", progress) as bar:
            for trial in self._procedure.trials():
                self._recorder.sample_weights()
                if animal.trials and time.monotonic() >= self._checkpoint_due:
                    self._recorder.flush()
                    self._take_checkpoint()
                animal.play(trial, planned.windows)
                bar.update()

    def _after_time_passed(self) -> None:
        self._recorder.collect()
        self._request.check()

    def _close(self) -> None:
        self._procedure.finish_bin()
        if self._recorder.intact:
            self._recorder.sample_weights(always=True)
            self._recorder.flush()
        self._take_checkpoint()

    def _take_checkpoint(self) -> None:
        self._checkpoint = _Checkpoint(len(self._animal.trials), self._simulation.current_brain())
        self._checkpoint_due = time.monotonic() + _CHECKPOINT_EVERY * self._recorder.weight_cost
