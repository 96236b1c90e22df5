"""The commands and their options."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn

from tegmentum.cli.fit import add_arguments as fit_options
from tegmentum.errors import InputError, unknown

_OUT = "where to write; by default a new folder in runs/"
_JOBS = "local processes (one per core)"
_CIRCUIT = "a circuit file, or a preset's name"

AddArgument = Callable[..., object]
"""The `add_argument` of a command, or of a group of its options."""


class _Parser(ArgumentParser):
    """Its refusals are one line, with the nearest valid name."""

    commands: Collection[str] = ()

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")

    def parse_known_args(self, args: Sequence[str] | None = None, namespace: Any = None) -> Any:  # type: ignore[override]
        args = sys.argv[1:] if args is None else args
        if self.commands and args and not args[0].startswith("-") and args[0] not in self.commands:
            raise unknown("command", args[0], self.commands)
        namespace, extra = super().parse_known_args(args, namespace)
        if extra and extra[0].startswith("--"):
            raise unknown("option", extra[0], re.findall(r"--[\w-]+", self.format_usage()))
        return namespace, extra


def _pair(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        if name.strip():
            return name.strip(), float(value)
    except ValueError:
        pass
    raise ArgumentTypeError(f"expected NAME=NUMBER, not {text!r}")


def _values(text: str) -> tuple[str, list[str]]:
    name, _, values = text.partition("=")
    if not (name.strip() and values.strip()):
        raise ArgumentTypeError(f"expected NAME=V1,V2,..., not {text!r}")
    return name.strip(), [value.strip() for value in values.split(",")]


def _role(text: str) -> tuple[str, str]:
    role, _, name = text.partition("=")
    if not (role.strip() and name.strip()):
        raise ArgumentTypeError(f"expected ROLE=NAME, not {text!r}")
    return role.strip().casefold(), name.strip()


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number of 1 or more, not {text!r}")
    return int(text)


def _repeatable(add: AddArgument, flag: str, form: str, help: str, type: Any = _pair) -> None:
    add(flag, action="append", default=[], type=type, metavar=form, help=help)


def _brain(command: ArgumentParser) -> None:
    group = command.add_argument_group("the brain")
    group.add_argument("--from", dest="trained", metavar="DIR", help="the brain that a run ended with")
    group.add_argument("--circuit", metavar="FILE", help=_CIRCUIT)
    _changes(group.add_argument)


def _changes(add: AddArgument) -> None:
    _repeatable(add, "--lesion", "NAME[=FRACTION]", "remove cells or synapses; all by default", str)
    _repeatable(add, "--set", "NAME=VALUE", "change a parameter, or a task's variable as task.NAME")


def _columns(add: AddArgument) -> None:
    _repeatable(add, "--column", "ROLE=NAME", "the table's own name for a column", _role)


def _sensor(command: ArgumentParser) -> None:
    add = command.add_argument_group("the sensor").add_argument
    add("--kernel", metavar="FILE", help="your sensor's response to a brief release: time and response")
    add("--modulator", default="dopamine", metavar="NAME", help="what it binds (dopamine)")


def table_options(command: ArgumentParser) -> None:
    """The arguments that name an animal's sessions."""
    command.add_argument("table", metavar="TABLE", help="choices or events: text, gzipped or not, or NWB")
    add = command.add_argument_group("the table").add_argument
    _columns(add)
    _repeatable(add, "--missed", "LABEL", "the choice that marks a missed trial, if it is not blank", str)
    add("--carry", action="store_true", help="let an animal's sessions follow one another")


def _experiment(command: ArgumentParser) -> None:
    command.add_argument("task", metavar="TASK", help="a built-in name, a .toml file or gym:ID")
    _run_options(command, "the number of trials that learn")


def _run_options(command: ArgumentParser, episodes: str) -> None:
    command.add_argument("--out", metavar="DIR", help=_OUT)
    command.add_argument("--seed", type=int, default=0, metavar="N", help="the seed, or the first one (0)")
    command.add_argument("--episodes", type=_count, metavar="N", help=episodes)
    _repeatable(
        command.add_argument,
        "--record",
        "WHAT",
        "more spikes (all, POPULATION) or voltages (POPULATION.v)",
        str,
    )
    _brain(command)
    group = command.add_argument_group("treatments, which end with the run")
    _repeatable(
        group.add_argument, "--drug", "NAME=DOSE", "give a drug; `tegmentum describe drugs` lists them"
    )
    _repeatable(group.add_argument, "--drive", "NAME=HZ", "drive cells with light")
    _repeatable(
        group.add_argument, "--silence", "NAME[=FRACTION]", "silence cells or synapses with light", str
    )
    _repeatable(group.add_argument, "--gain", "PROJECTION=FACTOR", "scale a projection's effect")
    group.add_argument("--no-learning", dest="learning", action="store_false", help="freeze all weights")


def _batch(command: ArgumentParser, seeds: int) -> None:
    _experiment(command)
    group = command.add_argument_group("many runs")
    group.add_argument("--seeds", type=_count, default=seeds, metavar="N", help=f"seeds of each ({seeds})")
    group.add_argument("--jobs", type=_count, metavar="N", help=_JOBS)
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on the workers of a Dask scheduler")


def parser() -> ArgumentParser:
    main = _Parser(prog="tegmentum", description="Reinforcement learning by spiking neurons.")
    commands = main.add_subparsers(dest="command", metavar="COMMAND", required=True)
    main.commands = commands.choices

    def command(name: str, help: str) -> ArgumentParser:
        return commands.add_parser(name, help=help, description=f"{help[0].upper()}{help[1:]}.")

    references = "also let textbook agents play a Gymnasium environment, for the figures"
    run = command("run", "run a task, and write its recording and figures")
    _experiment(run)
    run.add_argument("--no-figures", dest="figures", action="store_false", help="draw nothing")
    run.add_argument("--references", action="store_true", help=references)

    replay = command("replay", "let the circuit live through an animal's events, or make its choices")
    table_options(replay)
    _run_options(replay, "replay only the table's first trials")
    gap = "shorten longer waits to this (10 between choices, 30 between events)"
    replay.add_argument("--longest-gap", type=float, metavar="SECONDS", help=gap)
    reading = "how long the circuit's preference is read before each choice (0.3)"
    replay.add_argument("--deliberation", type=float, metavar="SECONDS", help=reading)
    _sensor(replay)
    replay.add_argument("--no-figures", dest="figures", action="store_false", help="draw nothing")

    fit = command("fit", "fit parameters to an animal's choices or dopamine, and score them; it resumes")
    table_options(fit)
    fit_options(fit)
    _brain(fit)

    sweep = command("sweep", "run every combination of some values on several seeds; it resumes")
    _batch(sweep, seeds=1)
    names = "a parameter, task.NAME, lesion.NAME, drug.NAME, drive.NAME, gain.NAME, lesion or circuit"
    _repeatable(sweep.add_argument, "--vary", "NAME=V1,V2,...", names, _values)

    study = command("study", "compare brains with and without the given lesions, changes and treatments")
    _batch(study, seeds=10)
    _repeatable(
        study.add_argument,
        "--both",
        "NAME=VALUE",
        "a change for the intact group too, named as for sweep --vary",
    )

    atlas = command("atlas", "cut each projection in turn, and draw which measures change")
    _batch(atlas, seeds=5)
    _repeatable(atlas.add_argument, "--only", "NAME", "lesion these in turn instead", str)

    plot = command("plot", "draw a folder's figures again, without simulating")
    plot.add_argument("folder", metavar="DIR", help="a run, sweep, study or atlas")
    plot.add_argument("--references", action="store_true", help=references)

    listing = command("list", "name the built-in tasks, or print one's file to copy")
    listing.add_argument("name", nargs="?", metavar="NAME")

    describe = command("describe", "show populations, projections and parameters")
    describe.add_argument("part", nargs="?", metavar="PART", help="one part's name, `drugs` or `presets`")
    describe.add_argument("--out", metavar="DIR", help="write the wiring diagram there")
    _brain(describe)

    reproduce = command("reproduce", "test a circuit against published findings, and write a scorecard")
    names = "findings by name or number, topics such as critic, or all; the published findings if none"
    reproduce.add_argument("names", nargs="*", metavar="NAME", help=names)
    _repeatable(reproduce.add_argument, "--skip", "NAME", "leave out this finding or topic", str)
    reproduce.add_argument("--circuit", metavar="FILE", help=f"{_CIRCUIT} (doya2002)")
    reproduce.add_argument("--seeds", type=_count, default=1, metavar="N", help="seeds of each (1)")
    reproduce.add_argument("--out", metavar="DIR", help=_OUT)
    reproduce.add_argument("--data", metavar="DIR", help="published tables, for the checks that need them")
    reproduce.add_argument("--jobs", type=_count, metavar="N", help=_JOBS)
    _changes(reproduce.add_argument)

    compare = command("compare", "draw and score a run against your own recorded PSTH")
    compare.add_argument("folder", metavar="DIR", help="a run")
    compare.add_argument("table", metavar="CSV", help="time and rate, with an optional condition and SEM")
    compare.add_argument("--out", metavar="DIR", help="where to write; by default the run's folder")
    compare.add_argument("--align", metavar="EVENT", help="the event or cue at time zero (the trial's start)")
    compare.add_argument("--signal", choices=("rate", "sensor"), default="rate", help="spikes or photometry")
    add = compare.add_argument_group("the table").add_argument
    _columns(add)
    add("--sampling-rate", type=float, metavar="HZ", help="samples a second, if it has no times")
    add("--start", type=float, metavar="SECONDS", help="the time of its first sample")
    _sensor(compare)
    return main
