"""Groups of runs on shared seeds: what sweeps, studies and the atlas have in common."""

import re
import threading
import zlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tegmentum.errors import InputError, TegmentumError, WriteError
from tegmentum.experiments.batch_folder import RESULTS, finished, keep, open_batch, results, staging
from tegmentum.experiments.plan import checked
from tegmentum.experiments.pool import completed
from tegmentum.experiments.setup import Setup

MOST_RUNS = 100_000
_ONE_THREAD = threading.Lock()  # a Dask worker may have several, which pynwb is not made for

Group = tuple[Mapping[str, float | str], Setup]
"""A setup, after its values in the columns of the results that tell it from the others."""


def seeds_of(seeds: int | Sequence[int], base: Setup, groups: int) -> list[int]:
    """The seeds as listed, or that many from the setup's own on."""
    if isinstance(seeds, int):
        first = checked(base.options).seed
        seeds = range(first, first + min(seeds, MOST_RUNS + 1))
    if not 1 <= len(seeds) * groups <= MOST_RUNS:
        raise InputError(f"the seeds and values must make from 1 to {MOST_RUNS:,} runs")
    return list(dict.fromkeys(checked({"seed": seed}).seed for seed in seeds))


def run_batch(
    kind: str,
    base: Setup,
    groups: Sequence[Group],
    seeds: Sequence[int],
    out: str | Path | None,
    jobs: int | None,
    scheduler: str | None,
    progress: bool | None,
) -> Path:
    """Run each group on each seed, unless the folder has that run. Failures are raised once all have run."""
    runs, work = {}, {}
    digests = [setup.digest() for _, setup in groups]
    for seed in seeds:  # outermost, so that an interrupted batch has whole pairs
        for (values, setup), digest in zip(groups, digests, strict=True):
            name = _folder_name({**values, "seed": seed})
            runs[name], work[name] = {"values": {"seed": seed, **values}, "digest": digest}, (setup, seed)
    manifest = {"kind": kind, "base": base.digest(), "varied": list(groups[0][0]), "runs": runs}
    folder = open_batch(out, f"{base.task.name}-{kind}", manifest)
    from tegmentum.experiments.run import bar  # slow to import, so it waits until all has been checked

    due = [name for name in runs if not finished(folder / name)]
    failures: dict[str, str] = {}
    try:
        with staging(folder) as stage, bar(base.task.name, len(due), "run", progress) as shown:
            items = [(*work[name], None if scheduler else stage / name) for name in due]
            with closing(completed(_run, items, jobs, scheduler)) as outcomes:
                for index, outcome in outcomes:
                    if isinstance(outcome, WriteError) and not scheduler:
                        raise outcome  # the other runs could not be kept either
                    if isinstance(outcome, Exception):
                        failures[due[index]] = str(outcome) or repr(outcome)
                    else:
                        keep(outcome, stage / due[index], folder / due[index])
                    shown.update()
    except KeyboardInterrupt as stop:
        stop.add_note(f"The finished runs are in {folder}; with that as its output, this {kind} resumes.")
        raise
    finally:
        from tegmentum.experiments.summaries import write_csv

        write_csv(results(folder, failures), folder / RESULTS)
    if failures:
        listed = "".join(f"\n  {name}: {failures[name]}" for name in list(failures)[:5])
        raise TegmentumError(f"{len(failures)} of {len(runs)} runs failed; see {folder / RESULTS}{listed}")
    return folder


def _folder_name(values: Mapping[str, float | str]) -> str:
    """Readable, safe on any disk, and distinct even where letter case is not."""
    label = "_".join(f"{name}={value}" for name, value in values.items())
    safe = re.sub(r"[^a-z0-9_.=-]+", "-", label.lower())[-100:].lstrip(".-=")
    return safe if safe == label else f"{safe}_{zlib.crc32(label.encode()):08x}"


def _run(job: tuple[Setup, int, Path | None]) -> dict[str, bytes]:
    """Save a run in its folder. A worker with no disk in common with the caller returns the files instead."""
    setup, seed, folder = job
    with _ONE_THREAD:
        from tegmentum.experiments.run import execute

        planned = setup.plan(seed)
    try:
        result = execute(planned, progress=False)
    except TegmentumError as error:
        raise TegmentumError(str(error)) from None  # without the finished trials that it carries
    with _ONE_THREAD:
        if folder:
            result.save(folder, figures=False)
            return {}
        with TemporaryDirectory(prefix="tegmentum-") as scratch:
            return {path.name: path.read_bytes() for path in result.save(scratch, figures=False).iterdir()}
