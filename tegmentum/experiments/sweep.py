"""Every combination of some values, on several seeds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsFloat

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.errors import InputError
from tegmentum.experiments.batch import Group, run_batch, seeds_of
from tegmentum.experiments.batch_folder import results
from tegmentum.experiments.options import Names, Targets, Values, Windows, options_among, without_unit
from tegmentum.experiments.setup import TEXT_VALUED, Setup
from tegmentum.tasks import Task

if TYPE_CHECKING:
    import pandas as pd


def sweep(
    subject: Circuit | Brain,
    task: Task,
    vary: Mapping[str, Iterable[SupportsFloat | str]] | None = None,
    *,
    seeds: int | Sequence[int] = 1,
    out: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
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
) -> pd.DataFrame:
    """Run every combination of some values on several seeds, and save each run.

    `seed`, `lesion`, `set`, `silence`, `drive`, `gain`, `drug`, `learning`, `window` and `record` are as in
    `run`, and hold for every run. New brains share one reward unit, so that amounts can be compared.

    Args:
        subject: A circuit, or the `brain` of an earlier result.
        task: What the animal is to do.
        vary: The values of each name. A name is a parameter, ``task.VARIABLE``, ``episodes``, or
            ``lesion``, ``silence``, ``drive``, ``gain`` or ``drug`` with a dot and a target. ``circuit``
            takes presets and files, and ``lesion`` alone takes lesions or ``"none"``.
        seeds: How many seeds, counting up from `seed`; or a list of them.
        out: The folder; by default a new one in ``runs/``. Given again, it resumes.
        jobs: The number of local processes; by default one per core.
        scheduler: The address of a Dask scheduler, whose workers then make the runs.
        progress: Whether to show a progress bar; by default only in a terminal or notebook.

    Returns:
        A row of measures per run, as in ``results.csv``. Its ``attrs["folder"]`` is the folder.

    Example:
        ```python
        table = tg.sweep(tg.doya2002(), tg.task("conditioning"), {"task.delay": [1, 2, 4]}, seeds=5)
        table.groupby("task.delay")["cue_response"].mean()
        ```
    """
    base = Setup(Brain.of(subject), task, options_among(locals()))
    axes = {name: _values(name, values, base.brain.circuit) for name, values in (vary or {}).items()}
    seeds = seeds_of(seeds, base, prod(map(len, axes.values())))
    groups: list[Group] = []
    for point in product(*axes.values()):
        values, setup = dict(zip(axes, point, strict=True)), base
        for name, value in values.items():
            setup = setup.changed(name, value)
        groups.append(Group(values, setup))
    folder = run_batch("sweep", base, groups, seeds, out, jobs, scheduler, progress)
    table = results(folder)
    table.attrs["folder"] = folder
    return table


def _values(name: str, given: Iterable[Any], circuit: Circuit) -> list[float | str]:
    """Each once, and numbers in one form, so that 1 and "1.0" are the same run."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"give a list of values for {name}, not {given!r}")
    values: list[float | str] = []
    for value in given:
        number = without_unit(name, value, circuit)
        try:
            values.append(str(value) if name in TEXT_VALUED else float(number))
        except (TypeError, ValueError):
            raise InputError(f"the values of {name} must be numbers, not {value!r}") from None
    return list(dict.fromkeys(values))
