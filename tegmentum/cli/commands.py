"""What each command does. Slow imports wait until the input has been checked."""

import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tegmentum import tasks
from tegmentum.cli import printing
from tegmentum.cli.fit import run_fit
from tegmentum.errors import InputError
from tegmentum.files import parse
from tegmentum.interventions import Treatment
from tegmentum.names import legible
from tegmentum.recording.folder import check_unused, recording_at, reserved

if TYPE_CHECKING:
    import pandas as pd

    from tegmentum.circuits.brain import Brain
    from tegmentum.experiments.result import Result

_TABLES = ("set", "drug", "drive", "gain")


def _brain(folder: str | None, circuit: str | None) -> "Brain":
    """The brain that --from and --circuit name."""
    from tegmentum.circuits.checkpoint import read_brain
    from tegmentum.circuits.presets import preset

    trained = None if folder is None else read_brain(folder)
    if trained and circuit is None:
        return trained
    return preset("doya2002" if circuit is None else circuit, trained)


def _task(arguments: Namespace) -> tasks.Task:
    task = tasks.load(arguments.task)
    return task.with_episodes(arguments.episodes) if arguments.episodes else task


def _options(arguments: Namespace) -> dict[str, Any]:
    given = vars(arguments)
    tables = {name: dict(given[name]) for name in _TABLES}
    return tables | {name: given[name] for name in ("seed", "lesion", "silence", "record", "learning")}


def _changes(arguments: Namespace) -> Treatment:
    return parse(Treatment, {"lesion": arguments.lesion, "set": dict(arguments.set)}, "")


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: vars(arguments)[name] for name in names}


def _batch(arguments: Namespace) -> dict[str, Any]:
    return _given(arguments, "seeds", "out", "jobs", "scheduler")


def _remark_on_batch(results: "pd.DataFrame", folder: Path) -> None:
    print(printing.reward_units(results["reward_unit"].dropna()), end="")
    sys.stderr.write(printing.batch_warnings(results, folder))


def run(arguments: Namespace) -> None:
    from tegmentum.experiments.plan import plan

    task, brain = _task(arguments), _brain(arguments.trained, arguments.circuit)
    planned = plan(brain, task, **_options(arguments))
    with reserved(arguments.out, task.name) as folder:
        print(printing.starting_changes(brain), end="", flush=True)
        from tegmentum.experiments.run import execute

        result = execute(planned, folder)
    _report(result, folder, arguments.figures, arguments.references)


def named_columns(arguments: Namespace) -> dict[str, str]:
    """The name that --column gives to each role."""
    if len(columns := dict(arguments.column)) < len(set(arguments.column)):
        raise InputError("--column gives a role twice; each role is one column")
    return columns


def replay(arguments: Namespace) -> None:
    from tegmentum.experiments.replaying.sessions import read_sessions

    sessions = read_sessions(arguments.table, named_columns(arguments), missed=arguments.missed)
    sessions = sessions.first(arguments.episodes) if arguments.episodes else sessions
    brain = _brain(arguments.trained, arguments.circuit)
    from tegmentum.experiments.replaying.plan import plan_replay

    own = _given(arguments, "carry", "longest_gap", "deliberation", "kernel", "modulator")
    planned = plan_replay(brain, sessions.task, sessions.rows, **own, **_options(arguments))
    with reserved(arguments.out, sessions.name) as folder:
        print(sessions.describe(), printing.starting_changes(brain), sep="\n", end="", flush=True)
        from tegmentum.experiments.replaying.playback import Playback
        from tegmentum.experiments.run import execute

        result = execute(planned, folder, procedure=Playback)
    _report(result, folder, arguments.figures)


def fit(arguments: Namespace) -> None:
    # A circuit that goes by its name or its file can be the start of fitted.toml.
    by_name = arguments.circuit and not arguments.trained
    subject = arguments.circuit if by_name else _brain(arguments.trained, arguments.circuit)
    run_fit(arguments, subject, named_columns(arguments))


def _report(result: "Result", folder: Path, figures: bool, references: bool = False) -> None:
    if figures:
        from tegmentum.experiments.report import write_figures

        write_figures(result.recording, folder, references)
    print(folder, printing.headlines(result.summary, result.brain.circuit.roles.error), sep="\n")
    print(printing.reward_units([result.summary["reward_unit"]]), end="")
    sys.stderr.write(printing.run_warnings(result.recording))


def sweep(arguments: Namespace) -> None:
    from tegmentum.experiments.sweep import sweep

    if len(vary := dict(arguments.vary)) < len(arguments.vary):
        raise InputError("a name is varied twice; give all its values at once, as in --vary snc.rate=4,5,6")
    table = sweep(
        _brain(arguments.trained, arguments.circuit),
        _task(arguments),
        vary,
        **_batch(arguments),
        **_options(arguments),
    )
    print(f"{table.attrs['folder']}: {len(table)} runs, a row for each in results.csv")
    _remark_on_batch(table, table.attrs["folder"])


def study(arguments: Namespace) -> None:
    from tegmentum.experiments.setup import Setup
    from tegmentum.experiments.study import study

    # The options describe the treated group, except for those that only make sense for both groups.
    treated = _options(arguments)
    shared = {name: treated.pop(name) for name in ("seed", "record", "learning")}
    shared["set"] = {name: treated["set"].pop(name) for name in [*treated["set"]] if name.startswith("task.")}
    words = [arguments.circuit, *arguments.lesion, *(f"silence {name}" for name in arguments.silence)]
    words += [f"{name}={value:g}" for key in _TABLES for name, value in treated[key].items()]
    if not (label := legible(", ".join(filter(None, words)))):
        raise InputError("a study needs a treatment, such as --lesion stn or --drug d2_block=0.5")
    both = Setup(_brain(arguments.trained, None), _task(arguments), shared)
    for name, value in arguments.both:
        both = both.changed(name, value)
    groups = {label: {"brain": _brain(arguments.trained, arguments.circuit), **treated}}
    done = study(both.brain, both.task, groups, **_batch(arguments), **both.options)
    print(f"{done.folder}: {label} against intact")
    print(printing.effects(done.effects.loc[label], both.brain.circuit.roles.error))
    _remark_on_batch(done.results, Path(done.folder))


def atlas(arguments: Namespace) -> None:
    from tegmentum.experiments.study import atlas

    brain, task = _brain(arguments.trained, arguments.circuit), _task(arguments)
    done = atlas(brain, task, arguments.only, **_batch(arguments), **_options(arguments))
    print(done.folder)
    _remark_on_batch(done.results, Path(done.folder))


def plot(arguments: Namespace) -> None:
    from tegmentum.experiments.drawing import draw

    print(draw(arguments.folder, arguments.references))


def list_tasks(arguments: Namespace) -> None:
    if arguments.name is not None:
        print(tasks.source(arguments.name), end="")
        return
    found = tasks.builtin()
    for name, description in found.items():
        print(f"{name:<{max(map(len, found))}}  {description}")


def describe(arguments: Namespace) -> None:
    from tegmentum.circuits.describe import describe
    from tegmentum.circuits.diff import wiring

    given = _changes(arguments)
    brain = _brain(arguments.trained, arguments.circuit).set(given.set).lesioned(given.lesion)
    print(describe(brain, arguments.part))
    if arguments.out is not None:
        from tegmentum import plots

        folder = Path(arguments.out).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        print("", *plots.save(plots.wiring(wiring(brain)), folder / "wiring"), sep="\n")


def reproduce(arguments: Namespace) -> None:
    from tegmentum.circuits.condition import Condition
    from tegmentum.findings.registry import check_names

    given, brain = _changes(arguments), _brain(None, arguments.circuit)
    Condition(brain.set(given.set).lesioned(given.lesion))
    check_names([*arguments.names, *arguments.skip])
    if arguments.out is not None:
        check_unused(Path(arguments.out).expanduser())
    from tegmentum.findings.scorecard import reproduce

    same_name = _given(arguments, "names", "skip", "seeds", "out", "data", "jobs")
    page = reproduce(circuit=brain, lesion=given.lesion, set=given.set, **same_name)
    print(printing.verdicts(page.with_suffix(".json")), page, sep="\n")


def compare(arguments: Namespace) -> None:
    from tegmentum.experiments.psth_table import read_samples

    recording_at(arguments.folder)
    layout = {"columns": named_columns(arguments), **_given(arguments, "start", "sampling_rate")}
    read_samples(Path(arguments.table).expanduser(), arguments.signal, **layout)
    from tegmentum.experiments.compare import compare

    others = _given(arguments, "out", "align", "signal", "kernel", "modulator")
    print(compare(arguments.folder, arguments.table, **layout, **others))


COMMANDS: dict[str, Callable[[Namespace], None]] = {
    "run": run,
    "replay": replay,
    "fit": fit,
    "sweep": sweep,
    "study": study,
    "atlas": atlas,
    "plot": plot,
    "list": list_tasks,
    "describe": describe,
    "reproduce": reproduce,
    "compare": compare,
}
