"""A fit from start to finish: check, search, score, save."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tegmentum.analysis.sensor import Kernel
from tegmentum.circuits.brain import Brain
from tegmentum.circuits.checkpoint import fingerprint
from tegmentum.circuits.circuit import Circuit
from tegmentum.circuits.presets import preset
from tegmentum.errors import InputError
from tegmentum.experiments.options import Targets, Values, parse_options
from tegmentum.experiments.pool import Workers
from tegmentum.experiments.progress import progress_bar
from tegmentum.experiments.stopping import StopRequest
from tegmentum.files import parse, plain
from tegmentum.fitting.circuit_file import starting_tables
from tegmentum.fitting.folder import CIRCUIT_FILE, FitFolder
from tegmentum.fitting.free import Bounds, Free, defaults_in, free_parameters, values_at
from tegmentum.fitting.reading import Data, Settings, Table, read_data
from tegmentum.fitting.result import Fit, write_fit
from tegmentum.fitting.running import Job, Runner
from tegmentum.fitting.search import GENERATION, Estimate, Search
from tegmentum.fitting.targets import Choices
from tegmentum.tasks import Task

EVALUATIONS_PER_PARAMETER = 16
_FEWEST_BY_DEFAULT, _FEWEST_PER_PARAMETER = 32, 8
_Z = 1.96  # standard errors on either side of a 95% interval


def fit(
    subject: Circuit | Brain | str | Path,
    table: Table,
    *,
    free: Bounds | None = None,
    columns: Mapping[str, str] | None = None,
    missed: str | Sequence[str] = (),
    carry: bool = False,
    longest_gap: float | None = None,
    deliberation: float | None = None,
    task: Task | None = None,
    signal: str = "rate",
    align: str | None = None,
    window: tuple[float, float] | None = None,
    kernel: Kernel | None = None,
    modulator: str | None = None,
    baiting: bool = False,
    hold_out: float = 0.25,
    trials: int | None = None,
    pool: bool = False,
    evaluations: int | None = None,
    seed: int = 0,
    lesion: Targets = (),
    set: Values | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Fit:
    """Fit parameters to each animal's choices or dopamine, and score them on data that was held out.

    `missed`, `carry`, `longest_gap` and `deliberation` are as for `replay`, and `lesion` and `set` as for
    `run`.

    Args:
        subject: A circuit, a brain, a preset's name or a circuit file.
        table: Choices or events, as for `replay`; or, with a `task`, mean traces as for `compare`.
        free: The low and high bound of each parameter to fit. By default, a handful that suit the table.
        columns: The table's own name for each role. If one is ``response``, that column is fitted, and not
            the choices. ``block`` or ``chance.ACTION`` tells the payoffs, for the circuit's free play.
        task: The experiment in which the traces were recorded.
        signal: What was recorded: the firing ``rate``, or a ``sensor``, which gets a gain and an offset.
        align: What a response follows: ``outcome``, ``state`` or ``cue``. For traces, as for `compare`.
        window: A response's start and end, in seconds from that moment; 0 to 0.4 by default.
        kernel: The sensor's own response, as a table or a Series.
        modulator: What the sensor binds, if not dopamine.
        baiting: Whether in free play a reward waits until it is collected.
        hold_out: The share of each animal's data that is only scored.
        trials: The most trials of an animal to fit. The held-out ones are cut in proportion.
        pool: Whether all animals share one set of values.
        evaluations: Simulations for each animal; by default 16 for each free parameter, and at least 32.
        seed: Fixes the wiring, the noise and the search.
        out: A new or empty folder to save the fit in, or that of the same fit, to resume or extend it.
        jobs: Local processes; by default one per core.
        scheduler: The address of a Dask scheduler, whose workers then simulate.
        progress: Whether to show a progress bar; by default only in a terminal or notebook.

    Returns:
        The estimates with their intervals, the scores beside those of simple models, and the figures.

    Example:
        ```python
        fitted = tg.fit(tg.doya2002(), "mice.csv", columns={"reward": "water_ul"}, out="runs/fit")
        tg.run(fitted.brain("m1"), tg.task("reversal"))
        ```
    """
    given = {name: value for name, value in locals().items() if name in Settings.model_fields}
    planned = plan_fit(subject, table, free=free, task=task, kernel=kernel, lesion=lesion, set=set, **given)
    return carry_out(planned, out, jobs, scheduler, progress)


@dataclass(frozen=True)
class FitPlan:
    """A fit that is checked and ready."""

    brain: Brain
    tables: dict[str, Any] | None
    """Those of a circuit file for the brain, if there can be one."""
    data: Data
    free: list[Free]
    settings: Settings
    variables: dict[str, float]
    """Those of the task."""

    @property
    def generations(self) -> int:
        usual = max(EVALUATIONS_PER_PARAMETER * len(self.free), _FEWEST_BY_DEFAULT)
        return ceil((self.settings.evaluations or usual) / GENERATION)

    def describe(self) -> str:
        parts = pd.concat(target.observed["part"] for target in self.data.targets.values()).value_counts()
        return "\n".join(
            [
                self.data.description,
                f"Fitting {parts['training']:,} observations and holding out {parts['held_out']:,}, "
                f"with {self.generations * GENERATION * len(self.data.targets):,} evaluations of",
                *(f"  {each.name} from {each.low:g} to {each.high:g}" for each in self.free),
            ]
        )


def plan_fit(
    subject: Circuit | Brain | str | Path,
    table: Table,
    *,
    free: Bounds | None,
    task: Task | None,
    kernel: Kernel | None,
    lesion: Targets,
    set: Values | None,
    **options: Any,
) -> FitPlan:
    """Check every name and number. The arguments are those of `fit`."""
    settings = parse(
        Settings, plain({name: value for name, value in options.items() if value is not None}), ""
    )
    named = isinstance(subject, str | Path)
    brain = preset(subject) if isinstance(subject, str | Path) else Brain.of(subject)
    changes = parse_options({"lesion": lesion, "set": set or {}}, brain.circuit)
    variables = {name: value for name, value in changes.set.items() if name.startswith("task.")}
    brain = brain.set({name: changes.set[name] for name in changes.set if name not in variables})
    brain = brain.lesioned(changes.lesion)
    checked = [] if free is None else free_parameters(free, brain.circuit)
    for name in {each.name for each in checked} & changes.set.keys():
        raise InputError(f"{name} is both set and free; leave one out")
    data = read_data(table, task, kernel, brain, settings, variables)
    checked = checked or free_parameters(
        defaults_in(brain.circuit, data.default_free, changes.set), brain.circuit
    )
    for animal, target in data.targets.items():
        target.check(brain, animal)
    tables = starting_tables(brain, str(subject) if named else "doya2002")
    return FitPlan(brain, tables, data, checked, settings, variables)


def carry_out(
    planned: FitPlan, out: str | Path | None, jobs: int | None, scheduler: str | None, progress: bool | None
) -> Fit:
    targets, workers = planned.data.targets, Workers(jobs, scheduler)
    inputs = [fingerprint(planned.brain), planned.free, [target.inputs() for target in targets.values()]]
    folder = None if out is None else FitFolder(out, inputs)
    total = len(targets) * (planned.generations * GENERATION + 1 + (planned.data.kind == "choices"))
    try:
        with (
            StopRequest() as request,
            workers,
            progress_bar(planned.data.name, total, "evaluation", progress) as bar,
            request.interrupting(at_once=True),
        ):
            runner = Runner(planned.brain, workers, bar)
            searches = runner.search(
                targets, planned.free, planned.generations, planned.settings.seed, folder
            )
            found = _assessed(planned, searches, runner)
            if folder:
                with folder.results() as stage:
                    write_fit(found := replace(found, folder=folder.path), planned.tables, stage)
    except KeyboardInterrupt as stop:
        if folder:
            stop.add_note(f"The finished evaluations are in {folder.path}; the same command resumes the fit.")
        raise
    return found


def _assessed(planned: FitPlan, searches: Mapping[str, Search], runner: Runner) -> Fit:
    targets, free = planned.data.targets, planned.free
    best = {animal: search.estimate() for animal, search in searches.items()}
    values = {animal: values_at(free, estimate.point) for animal, estimate in best.items()}
    players = {animal: target for animal, target in targets.items() if isinstance(target, Choices)}
    jobs = [Job(animal, values[animal], target.assess) for animal, target in targets.items()]
    jobs += [Job(animal, values[animal], target.play) for animal, target in players.items()]
    done = dict(runner.finished(jobs))
    assessed = {animal: done[index] for index, animal in enumerate(targets)}
    played = [done[index] for index in range(len(targets), len(jobs))]
    estimates = _stacked({animal: _intervals(free, estimate) for animal, estimate in best.items()})
    evaluations = {
        animal: pd.DataFrame(values_at(free, point) for point in search.points).assign(loss=search.losses)
        for animal, search in searches.items()
    }
    settings = planned.settings.model_dump(mode="json") | {
        "version": version("tegmentum"),
        "table": planned.data.name,
        "circuit": planned.brain.circuit.name,
        "from": planned.brain.origin or None,
        "task_variables": planned.variables,
        "free": {each.name: [each.low, each.high] for each in free},
        "evaluations": planned.generations * GENERATION,
        "blocks_inferred": any(target.payoffs.inferred for target in players.values()),
    }
    return Fit(
        kind=planned.data.kind,
        estimates=estimates,
        values=values_at(free, np.median([estimate.point for estimate in best.values()], axis=0)),
        scores=_stacked({animal: each.scores for animal, each in assessed.items()}),
        predictions=_stacked({animal: each.predictions for animal, each in assessed.items()}),
        evaluations=_stacked(evaluations),
        free_play=pd.concat(played, ignore_index=True) if played else None,
        start=planned.brain,
        settings=settings,
        notes=_notes(estimates, planned),
        folder=None,
    )


def _intervals(free: Sequence[Free], estimate: Estimate) -> pd.DataFrame:
    margins = _Z * np.sqrt(np.diag(estimate.covariance))
    return pd.DataFrame(
        {
            "parameter": each.name,
            "value": each.value(place),
            "low": each.value(max(place - margin, 0)),
            "high": each.value(min(place + margin, 1)),
            "unit": each.unit,
            "low_bound": each.low,
            "high_bound": each.high,
            "logarithmic": each.logarithmic,
        }
        for each, place, margin in zip(free, estimate.point, margins, strict=True)
    )


def _stacked(by_animal: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(by_animal, names=["animal", None]).reset_index("animal")
    return table.reset_index(drop=True).rename_axis(columns=None)


def _notes(estimates: pd.DataFrame, planned: FitPlan) -> list[str]:
    notes = [*planned.data.left_out]
    for name, own in estimates.groupby("parameter", sort=False):
        if count := ((own["value"] == own["low_bound"]) | (own["value"] == own["high_bound"])).sum():
            notes.append(f"{name} is at a bound in {count} of {len(own)} fits; wider bounds may fit better.")
    if planned.generations * GENERATION < (enough := _FEWEST_PER_PARAMETER * len(planned.free)):
        notes.append(f"With fewer than {enough} evaluations, the estimates and their intervals are rough.")
    if planned.tables is None:
        notes.append(
            f"There is no {CIRCUIT_FILE}, because this circuit's parts are not those of a preset or a file. "
            "Set its parameters to the estimates instead."
        )
    return notes
