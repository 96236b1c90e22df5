"""The command `fit`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from tegmentum.errors import InputError

if TYPE_CHECKING:
    from tegmentum.circuits.brain import Brain


def _two_numbers(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError(f"expected two numbers with a comma between them, not {text!r}") from None
    return low, high


def _named_bounds(text: str) -> tuple[str, tuple[float, float]]:
    name, _, bounds = text.partition("=")
    if not (name.strip() and bounds.strip()):
        raise ArgumentTypeError(f"expected NAME=LOW,HIGH, not {text!r}")
    return name.strip(), _two_numbers(bounds)


def add_arguments(command: ArgumentParser) -> None:
    add = command.add_argument_group("the fit").add_argument
    add("--out", metavar="DIR", required=True, help="where to write; the same folder resumes")
    free = "a parameter to fit, and its bounds; by default a handful that suit the table"
    add("--free", action="append", default=[], type=_named_bounds, metavar="NAME=LOW,HIGH", help=free)
    add(
        "--evaluations",
        type=int,
        metavar="N",
        help="simulations for each animal (16 for each free parameter)",
    )
    add("--hold-out", type=float, metavar="SHARE", help="the share of the data that is only scored (0.25)")
    add("--trials", type=int, metavar="N", help="the most trials of each animal to fit")
    add("--pool", action="store_true", help="fit one set of values to all animals")
    add("--baiting", action="store_true", help="in free play, a reward waits until it is collected")
    add("--longest-gap", type=float, metavar="SECONDS", help="as for replay; 0 is fastest for choices")
    add("--deliberation", type=float, metavar="SECONDS", help="as for replay")
    add("--seed", type=int, metavar="N", help="fixes the wiring, the noise and the search (0)")
    add("--jobs", type=int, metavar="N", help="local processes (one per core)")
    add("--scheduler", metavar="ADDRESS", help="simulate on the workers of a Dask scheduler")
    add = command.add_argument_group(
        "dopamine, with --column response=NAME, an event table or --task"
    ).add_argument
    add("--task", metavar="TASK", help="TABLE is a PSTH or a photometry trace, recorded in this task")
    add("--signal", choices=("rate", "sensor"), help="spikes (the default) or photometry")
    add("--align", metavar="EVENT", help="what a response follows, or a trace's time zero")
    add("--window", type=_two_numbers, metavar="START,END", help="a response's seconds (0,0.4)")
    add("--kernel", metavar="CSV", help="the sensor's response to a brief release")
    add("--modulator", metavar="NAME", help="what the sensor binds (dopamine)")


def run_fit(arguments: Namespace, subject: "Brain | str", columns: dict[str, str]) -> None:
    if len(free := dict(arguments.free)) < len(arguments.free):
        raise InputError("--free names a parameter twice; give its bounds once")
    from tegmentum import tasks
    from tegmentum.fitting.fit import carry_out, plan_fit
    from tegmentum.fitting.reading import Settings

    planned = plan_fit(
        subject,
        arguments.table,
        free=free or None,
        task=None if arguments.task is None else tasks.load(arguments.task),
        kernel=arguments.kernel,
        lesion=arguments.lesion,
        set=dict(arguments.set),
        columns=columns,
        **{name: value for name, value in vars(arguments).items() if name in Settings.model_fields},
    )
    print(planned.describe(), flush=True)
    found = carry_out(planned, arguments.out, arguments.jobs, arguments.scheduler, progress=True)
    print(found, found.folder, sep="\n")
