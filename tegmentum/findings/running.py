"""Run findings over seeds, in parallel, and keep each seed's evidence in the lab's store as it comes."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from tegmentum.errors import RangeWarning
from tegmentum.experiments.pool import completed
from tegmentum.findings.finding import Check, Evidence
from tegmentum.findings.lab import Lab, Logbook
from tegmentum.findings.registry import catalogue

FIRST_SEED = 5000
"""Results are reported on seeds from here up, so nothing may be tuned on them."""


@dataclass
class Measured:
    """One finding's results."""

    outcomes: dict[int, Evidence | Exception] = field(default_factory=dict)
    """By seed: the evidence, or the error that ended the experiment."""
    logbook: Logbook = field(default_factory=Logbook)
    """Summed over the seeds that finished."""

    @property
    def evidence(self) -> list[Evidence]:
        return [each for each in self.outcomes.values() if isinstance(each, Evidence)]


def reporting_seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def measure(seeds: Mapping[str, Sequence[int]], lab: Lab, jobs: int | None = None) -> dict[str, Measured]:
    """Run each named finding on its seeds, in labs that differ from `lab` only by seed."""
    # Seed by seed, so that an interrupted run has a few whole seeds of every finding.
    work = sorted(((name, seed) for name, own in seeds.items() for seed in own), key=lambda job: job[1])
    labs = [(name, replace(lab, seed=seed, logbook=Logbook())) for name, seed in work]
    with closing(completed(_run, labs, jobs)) as finished:
        results = dict(tqdm(finished, "findings", len(work), leave=False, disable=None))
    measured = {name: Measured() for name in seeds}
    for index, (name, seed) in enumerate(work):
        result, own = results[index], measured[name]
        if isinstance(result, Exception):
            own.outcomes[seed] = result
        else:
            own.outcomes[seed] = _from_json(result)
            own.logbook.seconds += result["seconds"]
            own.logbook.presets.update(result["presets"])
    return measured


def _run(job: tuple[str, Lab]) -> dict[str, Any]:
    name, lab = job
    experiment = catalogue([name])[name].experiment
    # Many experiments take the circuit out of its working range on purpose.
    with warnings.catch_warnings(action="ignore", category=RangeWarning):
        return lab.remember([name], lambda: _to_json(experiment(lab), lab.logbook))


def _to_json(evidence: Evidence, logbook: Logbook) -> dict[str, Any]:
    def plain(check: Check) -> dict[str, Any]:
        return asdict(check) | {"value": None if check.value is None else float(check.value)}

    return {
        "checks": [plain(check) for check in evidence.checks],
        "control": [plain(check) for check in evidence.control],
        "curves": {name: frame.to_dict("tight") for name, frame in evidence.curves.items()},
        "seconds": logbook.seconds,
        "presets": sorted(logbook.presets),
    }


def _from_json(stored: Mapping[str, Any]) -> Evidence:
    checks, control = ([Check(**check) for check in stored[key]] for key in ("checks", "control"))
    curves = {name: pd.DataFrame.from_dict(frame, "tight") for name, frame in stored["curves"].items()}
    return Evidence(checks, control, curves)
