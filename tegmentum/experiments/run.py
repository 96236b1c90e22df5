"""A run from start to finish: plan, simulate, save, draw."""

from __future__ import annotations

import warnings
from contextlib import nullcontext
from pathlib import Path

from tegmentum import analysis
from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.errors import RangeWarning, WriteError
from tegmentum.experiments.options import Names, Targets, Values, Windows, options_among
from tegmentum.experiments.plan import Plan, plan
from tegmentum.experiments.provenance import replan
from tegmentum.experiments.replaying.playback import Playback
from tegmentum.experiments.result import Result, Salvage, load, write_run
from tegmentum.experiments.session import Procedure, simulate
from tegmentum.experiments.stopping import StopRequest
from tegmentum.recording.folder import RECORDING, reserved
from tegmentum.tasks import Task


def run(
    subject: Circuit | Brain,
    task: Task,
    *,
    seed: int = 0,
    lesion: Targets = (),
    set: Values | None = None,
    silence: Targets = (),
    drive: Values | None = None,
    gain: Values | None = None,
    drug: Values | None = None,
    learning: bool = True,
    window: Windows = (),
    record: Names = (),
    out: str | Path | None = None,
    progress: bool | None = None,
    figures: bool = True,
) -> Result:
    """Run a task on a new brain of a circuit, or on a brain from an earlier run.

    `lesion` and `set` stay with the brain, except for clamps. The other treatments end with the run.
    If the run stops early, as on Ctrl-C, the exception's ``result`` holds the finished trials and the
    brain, and they are saved in `out`. A run that leaves its circuit's working range gives a `RangeWarning`.

    Args:
        subject: A circuit, or the `brain` of an earlier result.
        task: What the animal is to do.
        seed: Fixes the noise, the task's draws and the wiring of a new brain.
        lesion: Cells or synapses to remove: ``"snc=0.6"``, ``["stn", "gpe"]`` or ``{"snc": 0.6}``.
        set: Parameters, each a Brian quantity or a number in the unit that `describe` shows, as in
            ``{"snc.rate": 6}``; and the task's variables, as in ``{"task.delay": 2}``.
        silence: Cells or synapses to silence with light, given as for `lesion`.
        drive: A current into each named population, in thresholds per second.
        gain: A factor on the effect of each named projection.
        drug: The dose of each named drug, as in ``{"d2_block": 0.5}``.
        learning: False freezes all weights.
        window: Treatments locked to events, as in ``{"event": "cue", "duration": 1, "silence": "snc"}``.
        record: Populations whose every spike to keep, or ``"all"``; ``"POPULATION.v"`` keeps voltages.
        out: A new or empty folder to save the run in. Without it, nothing is saved.
        progress: Whether to show a progress bar; by default only in a terminal or notebook.
        figures: Whether `out` gets the figures too.

    Returns:
        The recording, and the brain as it was at the end.

    Example:
        ```python
        trained = tg.run(tg.doya2002(), tg.task("conditioning"), seed=1)
        lesioned = tg.run(trained.brain, tg.task("conditioning"), lesion="patch:snc", learning=False)
        ```
    """
    planned = plan(subject, task, **options_among(locals()))
    return carry_out(planned, out, progress, figures)


def carry_out(
    planned: Plan,
    out: str | Path | None,
    progress: bool | None,
    figures: bool,
    procedure: type[Procedure] = Procedure,
) -> Result:
    """Simulate a plan, and save and draw it as `run` does."""
    with nullcontext() if out is None else reserved(out, planned.task.name) as folder:
        result = execute(planned, folder, progress, procedure)
    if folder and figures:
        from tegmentum.experiments.report import write_figures  # Matplotlib is slow to import

        write_figures(result.recording, folder)
    _warn_about(result, stacklevel=4)
    return result


def rerun(earlier: Result | str | Path, brain: Brain | None = None) -> Result:
    """Simulate a run again from its recording. The same version and compiler give the same spikes.

    Args:
        earlier: A result, or a run's folder.
        brain: The trained brain that the run began with, if that was never saved or has been moved.

    Returns:
        The new result, which is not saved.

    Example:
        ```python
        again = tg.rerun("runs/conditioning-1")
        ```
    """
    result = earlier if isinstance(earlier, Result) else load(earlier)
    stored = result.recording.provenance
    again = execute(replan(stored, brain), procedure=Playback if "replay" in stored else Procedure)
    _warn_about(again, stacklevel=3)
    return again


def _warn_about(result: Result, stacklevel: int) -> None:
    for text in analysis.warnings(result.recording):
        warnings.warn(text, RangeWarning, stacklevel=stacklevel)


def execute(
    planned: Plan,
    folder: Path | None = None,
    progress: bool | None = None,
    procedure: type[Procedure] = Procedure,
) -> Result:
    """Simulate a plan and, given a reserved folder, save it there. No stop signal cuts the saving short."""
    with StopRequest() as request:
        kept, stop = simulate(planned, request, progress, procedure)
        try:
            if folder:
                write_run(kept, folder)
        except WriteError as error:
            stop = error
    stop = stop or request.stop
    if stop is None:
        assert isinstance(kept, Result)  # a run is only salvaged after an error
        return kept
    stop.result = kept  # type: ignore[union-attr]
    if folder and (note := _what_was_saved(kept, folder)):
        stop.add_note(note)
    raise stop


def _what_was_saved(kept: Result | Salvage, folder: Path) -> str:
    if isinstance(kept, Result) and (folder / RECORDING).exists():
        return f"{len(kept.recording.trials)} finished trials are in {folder}; `tegmentum plot` draws them."
    names = ", ".join(sorted(path.name for path in folder.glob("[!.]*")))
    return f"The recording could not be saved. {folder} has {names}." if names else ""
