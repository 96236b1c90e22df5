"""The manual's page of measured fits, written from ``fits.jsonl``, which holds a line for each table."""

import inspect
import json
from collections.abc import Callable
from math import isnan
from pathlib import Path
from typing import Any

from tegmentum.circuits.checkpoint import fingerprint
from tegmentum.circuits.presets import preset
from tegmentum.files import read_text
from tegmentum.findings import pages
from tegmentum.findings.animals import published, simulated
from tegmentum.findings.animals.bench import Bench
from tegmentum.findings.finding import Check

RESULTS, PAGE = "fits.jsonl", "fits.md"
MEASUREMENTS: dict[str, Callable[[Bench], list[Check]]] = {
    each.__name__: each
    for each in (
        published.beron2022,
        published.bari2019,
        published.lak2020,
        published.dabney2020,
        published.mccoy2019,
        simulated.recovery,
        simulated.coin_toss,
        simulated.growth,
    )
}


def line(name: str, checks: list[Check], bench: Bench) -> dict[str, Any]:
    """A measurement's results, with the size of the fit that it made."""
    size = f"{bench.trials:,} trials"
    for fitted in bench.fits:
        parts = fitted.predictions["part"].value_counts()
        size = (
            f"{fitted.estimates['animal'].nunique()} fit(s) of {fitted.settings['evaluations']} evaluations, "
            f"to {parts['training']:,} trials in all, with {parts['held_out']:,} held out"
        )
    return {
        "name": name,
        "circuit": fingerprint(preset("doya2002")),
        "size": f"{size}; seed {bench.seed}",
        "checks": [
            {
                "name": check.name,
                "value": None if check.value is None or isnan(check.value) else float(check.value),
                "bounds": check.bounds,
                "met": check.holds,
            }
            for check in checks
        ],
    }


def _lines(docs: Path) -> dict[str, Any]:
    return {each["name"]: each for each in map(json.loads, read_text(docs / RESULTS).splitlines())}


def update(docs: Path, *new: dict[str, Any]) -> None:
    lines = _lines(docs) | {each["name"]: each for each in new}
    pages.write(
        docs / RESULTS, "".join(json.dumps(lines[name]) + "\n" for name in MEASUREMENTS if name in lines)
    )
    pages.write(docs / PAGE, rendered(docs))


def rendered(docs: Path) -> str:
    texts = {name: inspect.getdoc(measure) for name, measure in MEASUREMENTS.items()}
    lines = _lines(docs)
    return pages.render(PAGE, texts=texts, lines=lines, circuit=fingerprint(preset("doya2002")))
