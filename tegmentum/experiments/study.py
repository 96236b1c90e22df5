"""Treated brains against intact ones on paired seeds, and the atlas that does so for every projection."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.errors import InputError, unknown
from tegmentum.experiments.batch import Group, run_batch, seeds_of
from tegmentum.experiments.batch_folder import read_manifest, results
from tegmentum.experiments.options import Names, Targets, Values, Windows, options_among
from tegmentum.experiments.setup import Setup
from tegmentum.recording.folder import RECORDING
from tegmentum.tasks import Task

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tegmentum.experiments.result import Result

CONTROL = "intact"

Change = Mapping[str, Any] | Circuit | Brain
"""How a group differs: a circuit, a brain, or options of `run`, with either of those as ``brain``."""


@dataclass(frozen=True)
class Study:
    """The results of `study` or `atlas`. ``Study(folder)`` opens an earlier one."""

    folder: str | Path

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row per finished run: its seed, its group and its measures."""
        table = results(Path(self.folder).expanduser())
        return table[table["error"] == ""].drop(columns="error")

    @cached_property
    def groups(self) -> dict[str, pd.DataFrame]:
        """Each group's rows of the results, the intact group first."""
        found = dict(list(self.results.groupby("group", sort=False)))
        if CONTROL not in found or len(found) < 2:
            raise InputError(f"{self.folder} has no finished pair of runs yet")
        return {CONTROL: found[CONTROL], **found}

    @cached_property
    def effects(self) -> pd.DataFrame:
        """By group and measure: the intact mean, and the difference from it with its 95% interval and dz."""
        import pandas as pd

        from tegmentum.analysis.statistics import effects

        control = self.groups[CONTROL]
        tables = {name: effects(control, runs) for name, runs in self.groups.items() if name != CONTROL}
        table = pd.concat(tables, names=["group"])
        table.insert(0, CONTROL, table.index.get_level_values("measure").map(control.mean(numeric_only=True)))
        return table

    def runs(self, group: str) -> list[Result]:
        """A group's runs, seed by seed, without those whose recordings were deleted."""
        from tegmentum.experiments.result import load

        if group not in self.groups:
            raise unknown("group", group, self.groups)
        folders = [Path(self.folder, name).expanduser() for name in self.groups[group]["folder"]]
        if not (kept := [folder for folder in folders if (folder / RECORDING).exists()]):
            raise InputError(f"{self.folder} has no recording of the group {group!r}; run the study again")
        return [load(folder) for folder in kept]

    @cached_property
    def kind(self) -> str:
        """``"study"`` or ``"atlas"``."""
        return read_manifest(Path(self.folder).expanduser()).kind

    def figure(self) -> Figure:
        """A study's PSTHs, learning curves and effect sizes; or an atlas's map of what each cut changes."""
        from tegmentum.plots import lesions

        if self.kind == "atlas":
            return lesions.atlas(self.effects)
        return lesions.study({name: self.runs(name) for name in self.groups}, self.groups)

    def report(self) -> None:
        """Write effects.csv and the figure."""
        from tegmentum.experiments.summaries import write_csv
        from tegmentum.plots import save

        folder = Path(self.folder).expanduser()
        write_csv(self.effects.reset_index(), folder / "effects.csv")
        save(self.figure(), folder / self.kind)


def study(
    subject: Circuit | Brain,
    task: Task,
    groups: str | Sequence[str] | Mapping[str, Change],
    *,
    seeds: int | Sequence[int] = 10,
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
) -> Study:
    """Run the intact subject and each treated group on the same seeds, and write the effects and a figure.

    `seed`, `lesion`, `set`, `silence`, `drive`, `gain`, `drug`, `learning`, `window` and `record` are as in
    `run`, and hold for every group, the intact one too.

    Args:
        subject: A circuit, whose every seed is another animal; or a brain, whose every seed is a session.
        task: What the animal is to do.
        groups: A lesion such as ``"snc=0.6"``, or a list of them. Or each group's name with its circuit,
            its brain, or a dict of options of `run`.
        seeds: How many seeds, counting up from `seed`; or a list of them.
        out: The folder; by default a new one in ``runs/``. Given again, it resumes.
        jobs: The number of local processes; by default one per core.
        scheduler: The address of a Dask scheduler, whose workers then make the runs.
        progress: Whether to show a progress bar; by default only in a terminal or notebook.

    Returns:
        The study, with its `effects`, `results` and `figure`.

    Example:
        ```python
        groups = {"haloperidol": {"drug": {"d2_block": 0.5}}}
        tg.study(tg.doya2002(), tg.task("bandit"), groups, seeds=10).effects
        ```
    """
    if not isinstance(groups, Mapping):
        groups = {name: {"lesion": name} for name in ([groups] if isinstance(groups, str) else groups)}
    base = Setup(Brain.of(subject), task, options_among(locals()))
    return _paired("study", base, groups, seeds, out, jobs, scheduler, progress)


def atlas(
    subject: Circuit | Brain,
    task: Task,
    targets: Sequence[str] = (),
    *,
    seeds: int | Sequence[int] = 5,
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
) -> Study:
    """Cut each projection in turn, and map which measures change: a `study` with a group for each cut.

    `seed`, `lesion`, `set`, `silence`, `drive`, `gain`, `drug`, `learning`, `window` and `record` are as in
    `run`, and hold for every group, the intact one too.

    Args:
        subject: A circuit, or the `brain` of an earlier result.
        task: What the animal is to do.
        targets: What to lesion in turn; by default every projection.
        seeds: How many seeds, counting up from `seed`; or a list of them.
        out: The folder; by default a new one in ``runs/``. Given again, it resumes.
        jobs: The number of local processes; by default one per core.
        scheduler: The address of a Dask scheduler, whose workers then make the runs.
        progress: Whether to show a progress bar; by default only in a terminal or notebook.

    Returns:
        The study, whose `figure` is the map.

    Example:
        ```python
        tg.atlas(tg.doya2002(), tg.task("bandit"), ["gpe:stn", "habenula:snc"]).figure()
        ```
    """
    base = Setup(Brain.of(subject), task, options_among(locals()))
    groups = {name: {"lesion": name} for name in targets or base.brain.circuit.projections}
    return _paired("atlas", base, groups, seeds, out, jobs, scheduler, progress)


def _paired(
    kind: str,
    base: Setup,
    changes: Mapping[str, Change],
    seeds: int | Sequence[int],
    out: str | Path | None,
    jobs: int | None,
    scheduler: str | None,
    progress: bool | None,
) -> Study:
    if not changes or CONTROL in changes:
        raise InputError(f"a study needs a treated group, with a name other than {CONTROL!r}")
    groups: list[Group] = [Group({"group": CONTROL}, base)]
    for name, change in changes.items():
        options = dict(change) if isinstance(change, Mapping) else {"brain": change}
        brain = Brain.of(options.pop("brain", base.brain))
        groups.append(Group({"group": str(name)}, replace(base, brain=brain).plus(options)))
    done = Study(
        run_batch(kind, base, groups, seeds_of(seeds, base, len(groups)), out, jobs, scheduler, progress)
    )
    done.report()
    return done
