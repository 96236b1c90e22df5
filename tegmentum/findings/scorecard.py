"""Score a circuit against findings, and write what came out."""

import json
import shutil
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from tegmentum.analysis.statistics import mean_interval, paired_effect
from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.circuits.presets import preset
from tegmentum.errors import InputError
from tegmentum.findings import pages
from tegmentum.findings.finding import Evidence, Finding
from tegmentum.findings.lab import Lab
from tegmentum.findings.registry import catalogue
from tegmentum.findings.running import measure, reporting_seeds
from tegmentum.findings.store import Store
from tegmentum.plots.style import save
from tegmentum.recording.folder import claim, whole

MOST_SEEDS = 1000
_PROGRESS = ".progress"


def reproduce(
    names: str | Sequence[str | int] = (),
    seeds: int | Iterable[int] = 1,
    out: str | Path | None = None,
    data: str | Path | None = None,
    jobs: int | None = None,
    *,
    circuit: str | Path | Circuit | Brain = "doya2002",
    skip: str | Sequence[str | int] = (),
    lesion: Mapping[str, float] | None = None,
    set: Mapping[str, float] | None = None,
) -> Path:
    """Test a circuit against published findings, or against the default circuit's own targets.

    Args:
        names: Findings by name or number, topics such as ``"critic"``, or ``"all"``. By default, the
            published findings.
        seeds: How many seeds, counting from 5000; or the seeds themselves. At most 1,000.
        out: A new or empty folder; by default the next ``runs/scorecard-N``. Given the folder of an
            interrupted scorecard, it resumes, unless the code has changed since.
        data: A folder of published tables, for the checks that need them.
        jobs: The number of processes; by default one per core.
        circuit: A circuit, a preset's name, a circuit file, or an untrained brain.
        skip: Findings to leave out, named as in `names`.
        lesion: The share of each population or projection that every animal loses.
        set: Parameters for every animal.

    Returns:
        The path of ``scorecard.html``. Beside it are ``scorecard.json`` and the figures.

    Example:
        ```python
        page = tg.reproduce(["schultz1997", "waelti2001"], seeds=3, circuit="parkinsons")
        ```
    """
    findings = catalogue(*([words] if isinstance(words, str) else words or () for words in (names, skip)))
    if not findings:
        raise InputError("every finding is skipped, so there is nothing to score")
    seeds = _seeds(seeds)
    naive, tables = _naive(circuit), data_folder(data)
    Lab(lesion=lesion or {}, set=set or {}, naive=naive).animal()  # refuses an unknown name at once
    folder = claim(out, "scorecard")
    lab = Lab(0, tables, lesion or {}, set or {}, naive, store=Store.at(folder / _PROGRESS, tables))
    try:
        measured = measure(dict.fromkeys(findings, seeds), lab, jobs)
    except KeyboardInterrupt as stop:
        stop.add_note(f"With {folder} as its output, this scorecard resumes.")
        raise

    drawn = {
        name: finding.figure(*measured[name].evidence)
        for name, finding in findings.items()
        if finding.draw and measured[name].evidence
    }
    (folder / "figures").mkdir()
    for name, figure in drawn.items():
        save(figure, folder / "figures" / name)
    card = {
        "version": version("tegmentum"),
        "circuit": naive.circuit.name,
        "seeds": seeds,
        "lesion": dict(lab.animal().lesions),
        "set": dict(lab.set),
        "mouse": lab.mouse_parameters,
        "findings": [{"name": name, **entry(findings[name], measured[name].outcomes)} for name in findings],
    }
    with whole(folder / "scorecard.json") as partial:
        partial.write_text(json.dumps(card, indent=1, allow_nan=False), encoding="utf-8")
    page = pages.write_page(folder)
    shutil.rmtree(folder / _PROGRESS)
    return page


def _seeds(given: int | Iterable[int]) -> list[int]:
    seeds = reporting_seeds(given) if isinstance(given, int | np.integer) else list(dict.fromkeys(given))
    if not 1 <= len(seeds) <= MOST_SEEDS or min(seeds) < 0:
        raise InputError(f"a scorecard needs at least one seed, at most {MOST_SEEDS:,}, and none below 0")
    return [int(seed) for seed in seeds]


def _naive(circuit: str | Path | Circuit | Brain) -> Brain:
    brain = preset(circuit) if isinstance(circuit, str | Path) else Brain.of(circuit)
    if brain.learned:
        raise InputError("a scorecard trains its own animals; give this brain's circuit, not the brain")
    return brain


def data_folder(data: str | Path | None) -> Path | None:
    """The folder of published tables, if one is given."""
    folder = None if data is None else Path(data).expanduser().resolve()
    if folder and not folder.is_dir():
        raise InputError(f"there is no data folder at {data}")
    return folder


def entry(finding: Finding, outcomes: Mapping[int, Evidence | Exception]) -> dict[str, Any]:
    """A finding's part of the card: its description, then its `results`."""
    return description(finding) | results(finding, outcomes)


def description(finding: Finding) -> dict[str, Any]:
    keys = ("number", "section", "citation", "claim", "protocol", "control", "note", "unchecked")
    return {key: getattr(finding, key) for key in keys}


def results(finding: Finding, outcomes: Mapping[int, Evidence | Exception]) -> dict[str, Any]:
    """The verdict and the measures, as JSON values."""
    done = {seed: each for seed, each in outcomes.items() if isinstance(each, Evidence)}
    evidence = list(done.values())
    return {
        "verdict": "pass" if finding.passes(outcomes.values()) else "fail",
        "seeds": list(outcomes),
        "enough": finding.enough,
        "passed": [seed for seed, each in done.items() if each.passed],
        "control_failed": [seed for seed, each in done.items() if each.control_fails],
        "errors": {seed: f"{type(e).__name__}: {e}" for seed, e in outcomes.items() if seed not in done},
        "checks": [_over_seeds(finding, evidence, k) for k in range(len(evidence[0].checks) if done else 0)],
    }


def _over_seeds(finding: Finding, evidence: list[Evidence], k: int) -> dict[str, Any]:
    """The k-th check: its mean with a 95% interval, its range, and its paired effect against the control."""
    checks = [each.checks[k] for each in evidence]
    values = np.array([check.value for check in checks], float)
    control = np.array([each.control[k].value if each.control else None for each in evidence], float)
    (mean, control_mean), (half, _) = mean_interval(np.c_[values, control])
    effect = paired_effect(control, values)
    numbers = {"mean": mean, "low": mean - half, "high": mean + half, "control": control_mean}
    numbers |= {"least": np.fmin.reduce(values), "most": np.fmax.reduce(values)}
    numbers |= {"dz": effect.size, "dz_low": effect.size_low, "dz_high": effect.size_high}
    return {
        "name": checks[0].name,
        "bounds": checks[0].bounds,
        "on_mean": checks[0].on_mean,
        "run": checks[0].value is not None,
        "held": sum(check.holds for check in checks),
        "met": finding.meets(checks),
        "values": [_rounded(value) for value in values],
        **{name: _rounded(number) for name, number in numbers.items()},
    }


def _rounded(number: float) -> float | None:
    """Five digits; JSON has no NaN."""
    return float(f"{number:.5g}") if isfinite(number) else None
