"""The run loop: a brain plays a task's trials while it is recorded."""

import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tegmentum.circuits.brain import Brain, stream
from tegmentum.circuits.circuit import Circuit
from tegmentum.circuits.diff import wiring
from tegmentum.engine.simulation import Simulation
from tegmentum.errors import TegmentumError
from tegmentum.experiments.animal import Animal
from tegmentum.experiments.plan import Plan, plan, replan
from tegmentum.experiments.recorder import Recorder, chosen_cells
from tegmentum.experiments.result import Result, load
from tegmentum.recording.folder import reserved
from tegmentum.tasks import Task

if TYPE_CHECKING:
    from tqdm.auto import tqdm

    from tegmentum.experiments.report import Drawn

_SETTLING = 30.0  # seconds under the run's treatments before the recording starts
_DIAGRAM = "wiring"
_WRITERS = ("tegmentum.recording.nwb", "tegmentum.recording.nwb_layout", "tegmentum.experiments.summaries")

Stop = KeyboardInterrupt | TegmentumError


def run(
    subject: Circuit | Brain,
    task: Task,
    *,
    out: str | Path | None = None,
    progress: bool | None = None,
    figures: bool = True,
    **options: Any,
) -> Result:
    """Run a task on a new brain of a circuit, or on a brain from an earlier run.

    Options: ``seed``; ``lesion`` and ``set``, which stay with the brain, except for clamps; ``drug``,
    ``drive``, ``silence``, ``gain`` and ``learning``, which hold for the run; ``window``, a list of
    treatments locked to events; ``record``, a list of ``all``, populations, or ``POPULATION.v``.

    With `out`, the run is saved there. If it stops early, the exception's ``result`` holds the finished
    trials, and those are saved. The progress bar shows in a terminal or notebook unless `progress` is False.
    """
    return execute(plan(subject, task, **options), out, progress, figures)


def rerun(earlier: Result | str | Path, brain: Brain | None = None) -> Result:
    """Simulate a run again from its recording. One that continued a brain needs that brain as it was."""
    result = earlier if isinstance(earlier, Result) else load(earlier)
    return execute(replan(result.recording.provenance, brain))


def execute(
    planned: Plan,
    out: str | Path | None = None,
    progress: bool | None = None,
    figures: bool = True,
    references: bool = False,
    fork: bool = False,
) -> Result:
    """`references` and `fork` are as in `report.drawing`."""
    if out is None:
        with _simulation(planned) as simulation, _interruption() as interrupted:
            result, stop = _record(planned, simulation, interrupted, progress)
    else:
        with reserved(out, planned.task.name) as folder:
            result, stop = _record_to(folder, planned, progress, figures, references, fork)
        if stop:
            trials = len(result.recording.trials)
            stop.add_note(f"{trials} finished trials are in {folder}; `tegmentum plot` draws them.")
    if stop:
        stop.result = result  # type: ignore[union-attr]
        raise stop
    return result


def _record_to(
    folder: Path, planned: Plan, progress: bool | None, figures: bool, references: bool, fork: bool
) -> tuple[Result, Stop | None]:
    # Python mostly waits for the compiler and the simulator, so it can prepare meanwhile.
    with ThreadPoolExecutor(1) as background, ExitStack() as stack:
        diagram = background.submit(_prepare, planned, figures)
        with _simulation(planned) as simulation, _interruption() as interrupted:
            result, stop = _record(planned, simulation, interrupted, progress)
            background.shutdown()
            try:
                if figures and not stop:
                    from tegmentum.experiments import report

                    due = [name for name in report.FIGURES if name != _DIAGRAM]
                    drawn = stack.enter_context(report.drawing(result.recording, due, references, fork))
            finally:  # no trouble with figures may cost the recording
                result.store(folder)
        stop = stop or (KeyboardInterrupt() if interrupted.is_set() else None)
        from tegmentum.experiments.summaries import write_tables

        write_tables(result.recording, folder)
        if figures and not stop:
            report.write_figures(chain([diagram.result()], drawn), folder)
    return result, stop


def _prepare(planned: Plan, figures: bool) -> "Drawn":
    """Import the writers, and draw the figure that needs no results."""
    for name in _WRITERS:
        import_module(name)
    if not figures:
        return {}
    from tegmentum.experiments import report

    return report.draw(_DIAGRAM, report.FIGURES[_DIAGRAM], wiring(planned.brain))


def _simulation(planned: Plan) -> Simulation:
    return Simulation(replace(planned.brain, origin=""), planned.seed)


def _record(
    planned: Plan, simulation: Simulation, interrupted: threading.Event, progress: bool | None
) -> tuple[Result, Stop | None]:
    """The result, and whatever ended the run early."""
    animal = Animal(simulation, planned.treatment, stream(planned.seed, "windows"))
    animal.wait(_SETTLING)
    simulation.run(-simulation.step % simulation.bin_steps)
    animal.start_clock()
    recorder = Recorder(simulation, *chosen_cells(simulation.brain, planned.record))

    def between() -> None:
        recorder.drain()
        if interrupted.is_set():
            raise KeyboardInterrupt

    animal.between = between
    stop = None
    try:
        _play(planned, animal, recorder, progress)
    except (KeyboardInterrupt, TegmentumError) as error:
        if not (animal.trials and recorder.whole):
            raise
        stop = error
    simulation.run(-simulation.step % simulation.bin_steps)
    recorder.flush()
    finished = len(animal.trials)
    events, choices = ([row for row in rows if row[1] < finished] for rows in (animal.events, animal.choices))
    provenance = planned.provenance()
    provenance["readout"]["rest"] = simulation.brain.rest.get("dopamine", 0)
    recording = recorder.spool.finish(animal.trials, events, choices, provenance, not stop)
    return Result(recording, simulation.current_brain()), stop


def _play(planned: Plan, animal: Animal, recorder: Recorder, progress: bool | None) -> None:
    task, intervals = planned.task, stream(planned.seed, "intervals")
    trials = task.trials(stream(planned.seed, "task"))
    with bar(task.name, task.n_trials, "trial", progress) as shown:
        for trial in trials:
            # A phase begins between trials: after the last one's learning, and before the next's baseline.
            interval = task.interval(intervals)
            animal.wait(interval / 2)
            animal.enter(trial.phase)
            animal.wait(interval / 2)
            recorder.weigh()
            animal.play(trial, planned.windows)
            shown.update()
    animal.wait(task.interval(intervals))


def bar(name: str, total: int, unit: str, progress: bool | None) -> "tqdm":
    """A progress bar. If `progress` is None, only a terminal or notebook shows it."""
    from tqdm.auto import tqdm  # meanwhile the brain settles

    return tqdm(None, name, total, leave=False, unit=unit, disable=None if progress is None else not progress)


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Turn Ctrl-C into a flag, so that it cuts short neither an exchange with the simulator nor saving."""
    flag = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield flag
        return
    previous = signal.signal(signal.SIGINT, lambda *_: flag.set())
    try:
        yield flag
    finally:
        signal.signal(signal.SIGINT, previous)
