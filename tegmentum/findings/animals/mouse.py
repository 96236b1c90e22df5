"""Make the mouse preset: one fit to the choices of many mice, written to tegmentum/circuits/mouse.py."""

import argparse
from pathlib import Path

from tegmentum import tasks
from tegmentum.circuits import mouse
from tegmentum.findings import pages
from tegmentum.findings.animals.bench import Bench
from tegmentum.findings.animals.published import CHANCES, beron_choices
from tegmentum.findings.lab import CHOICE_ITI, training, trial
from tegmentum.findings.studies.eshel2016 import DELAY
from tegmentum.fitting.free import Bounds
from tegmentum.fitting.result import Fit
from tegmentum.tasks.protocol import STEP

_ESHEL = {
    "iti": (2.5, 3.5),  # the traces go on for 3.5 s
    "trial": {"expected": trial("odour", at=DELAY), "unexpected": trial(at=0)},
    "phase": [training(expected=60), training("test", expected=30, unexpected=30)],
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tegmentum.findings.animals.mouse", description=__doc__)
    parser.add_argument("--mice", choices=("bari2019", "beron2022"), default="bari2019", help="whose choices")
    for flag, help in (
        ("--free", "a parameter to fit to the choices; by default those of tegmentum fit"),
        ("--dopamine", "a parameter to fit first, to the PSTHs of Eshel et al. 2016; by default none"),
    ):
        parser.add_argument(
            flag, action="append", default=[], nargs=3, metavar=("NAME", "LOW", "HIGH"), help=help
        )
    parser.add_argument(
        "--out", type=Path, default=Path(mouse.__file__), metavar="FILE", help="write this instead"
    )
    Bench.add_arguments(parser, trials=200)
    arguments = parser.parse_args()
    try:
        free, dopamine = (
            {name: (float(low), float(high)) for name, low, high in given}
            for given in (arguments.free, arguments.dopamine)
        )
        fits = fitted(Bench.of(arguments), arguments.mice, free, dopamine)
    except ValueError as error:
        parser.error(str(error))
    print(*fits.values(), pages.write(arguments.out, source(fits)), sep="\n")


def fitted(bench: Bench, mice: str, free: Bounds, dopamine: Bounds) -> dict[str, Fit]:
    """Each fit, by what it was fitted to. The second starts from the first."""
    fits: dict[str, Fit] = {}
    values: dict[str, float] = {}
    if dopamine:
        psth, task = bench.path("eshel2016/psth.csv"), tasks.from_dict(_ESHEL)
        found = bench.fit("mouse-dopamine", psth, task=task, free=dopamine, trials=None)
        fits["the PSTHs of eshel2016"], values = found, found.values
    if mice == "beron2022":
        trials = beron_choices(bench)
    else:
        # The table has no times, so it gets the pace at which the findings play.
        trials = bench.table("bari2019/trials.csv.gz")
        trials["time"] = trials["trial"] * (sum(CHOICE_ITI) / 2 + STEP)
    options = {"columns": CHANCES, "baiting": mice == "bari2019", "pool": True, "hold_out": 0.5}
    found = bench.fit("mouse-choices", trials, set=values, free=free or None, **options)
    return fits | {f"the choices of {trials['animal'].nunique()} mice of {mice}": found}


def source(fits: dict[str, Fit]) -> str:
    lines = [
        '"""How the mouse differs from the default circuit. Every mouse study uses all of it, unchanged.',
        "",
        "It is written by `python -m tegmentum.findings.animals.mouse --data DIR`.",
        '"""',
        "",
        "MOUSE: dict[str, float] = {",
    ]
    for data, found in fits.items():
        count, settings = (found.predictions["part"] == "training").sum(), found.settings
        lines.append(f"    # Fitted to {data}:")
        lines.append(
            f"    # {count:,} observations, {settings['evaluations']} evaluations, seed {settings['seed']}."
        )
        for row in found.estimates.itertuples():
            interval = f"95% interval {row.low:.4g} to {row.high:.4g}"
            lines.append(f'    "{row.parameter}": {row.value!r},  # {interval}')
    return "\n".join([*lines, "}", ""])


if __name__ == "__main__":
    main()
