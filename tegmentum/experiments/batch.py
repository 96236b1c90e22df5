"""Groups of runs on shared seeds: what sweeps, studies and the atlas have in common."""

import re
import threading
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tegmentum.errors import InputError, TegmentumError, WriteError
from tegmentum.experiments import batch_folder
from tegmentum.experiments.batch_folder import RESULTS, Entry, Manifest
from tegmentum.experiments.options import parse_options
from tegmentum.experiments.pool import completed
from tegmentum.experiments.progress import progress_bar
from tegmentum.experiments.setup import Setup
from tegmentum.experiments.stopping import StopRequest
from tegmentum.names import legible

MOST_RUNS = 100_000
_ONE_THREAD = threading.Lock()  # a Dask worker may have several, which pynwb is not made for


class Group(NamedTuple):
    """One point of a sweep, or one group of a study: its varied values, and the run to make."""

    values: Mapping[str, float | str]
    setup: Setup


class _Job(NamedTuple):
    setup: Setup
    seed: int
    version: str
    """Of the Tegmentum that asks for it."""
    folder: Path | None
    """Where to save it; None for a worker that has no disk in common with the caller."""


def seeds_of(seeds: int | Sequence[int], base: Setup, groups: int) -> list[int]:
    """The seeds as listed, or that many from the setup's own on."""
    circuit = base.brain.circuit
    if isinstance(seeds, int | Integral):
        first = parse_options(base.options, circuit).seed
        seeds = range(first, first + min(int(seeds), MOST_RUNS + 1))
    if not 1 <= len(seeds) * groups <= MOST_RUNS:
        raise InputError(f"the seeds and values must make from 1 to {MOST_RUNS:,} runs")
    return list(dict.fromkeys(parse_options({"seed": seed}, circuit).seed for seed in seeds))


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
    entries, work, own_version = {}, {}, version("tegmentum")
    base_digest = base.digest()
    # If each new brain found its own scale, a larger amount could reach it as a smaller one.
    units = [batch_folder.earlier_unit(out, base_digest), *(group.setup.proposed_unit() for group in groups)]
    unit = max(filter(None, units), default=None)
    groups = [group._replace(setup=group.setup.with_default_unit(unit)) for group in groups]
    digests = [group.setup.digest() for group in groups]
    for seed in seeds:  # outermost, so that an interrupted batch has whole pairs
        for group, digest in zip(groups, digests, strict=True):
            values = {legible(k): legible(v) if isinstance(v, str) else v for k, v in group.values.items()}
            name = folder_name({**values, "seed": seed})
            entries[name] = Entry(values={"seed": seed, **values}, digest=digest)
            work[name] = _Job(group.setup, seed, own_version, None)
    varied = list(map(legible, groups[0].values))
    manifest = Manifest(
        kind=kind, version=own_version, base=base_digest, varied=varied, reward_unit=unit, runs=entries
    )
    folder = batch_folder.open_batch(out, f"{base.task.name}-{kind}", manifest)
    from tegmentum.experiments.summaries import write_csv  # slow to import, so it waits for the checks

    failures: dict[str, str] = {}
    with StopRequest() as request:
        try:
            with request.interrupting(at_once=True):
                due = {name: job for name, job in work.items() if batch_folder.faulty_files(folder / name)}
                with progress_bar(base.task.name, len(due), "run", progress) as bar:
                    _run_all(due, folder, jobs, scheduler, failures, bar.update)
        except KeyboardInterrupt as stop:
            stop.add_note(f"The finished runs are in {folder}; with that as its output, this {kind} resumes.")
            raise
        finally:
            write_csv(batch_folder.results(folder, failures), folder / RESULTS)
    request.check()
    if failures:
        listed = "".join(f"\n  {name}: {failures[name]}" for name in list(failures)[:5])
        raise TegmentumError(f"{len(failures)} of {len(work)} runs failed; see {folder / RESULTS}{listed}")
    return folder


def _run_all(
    due: Mapping[str, _Job],
    folder: Path,
    jobs: int | None,
    scheduler: str | None,
    failures: dict[str, str],
    after_each: Callable[[], object],
) -> None:
    """Move each run into the folder as it finishes, or add its error to `failures`."""
    names = list(due)
    with batch_folder.staging(folder) as stage:
        items = [job if scheduler else job._replace(folder=stage / name) for name, job in due.items()]
        with closing(completed(_run, items, jobs, scheduler)) as outcomes:
            for index, outcome in outcomes:
                name = names[index]
                if isinstance(outcome, WriteError) and not scheduler:
                    raise outcome  # the other runs could not be kept either
                if isinstance(outcome, Exception):
                    failures[name] = str(outcome) or repr(outcome)
                else:
                    batch_folder.write_files(outcome, stage / name)
                    batch_folder.move_in(stage / name, folder / name)
                after_each()


def folder_name(values: Mapping[str, float | str]) -> str:
    """Readable, safe on any disk, and distinct even where letter case is not."""
    label = "_".join(f"{name}={value}" for name, value in values.items())
    safe = re.sub(r"[^a-z0-9_.=-]+", "-", label.lower())[-100:].lstrip(".-=")
    return safe if safe == label else f"{safe}_{zlib.crc32(label.encode()):08x}"


def _run(job: _Job) -> dict[str, bytes]:
    """Save a run in the job's folder or, if it has none, return the files."""
    with _ONE_THREAD:
        from tegmentum.experiments.run import execute

        if (here := version("tegmentum")) != job.version:
            raise TegmentumError(f"a worker has Tegmentum {here}, not {job.version}")
        planned = job.setup.plan(job.seed)
    try:
        result = execute(planned, progress=False)
    except BaseException as stop:
        vars(stop).pop("result", None)  # a batch keeps whole runs only
        raise
    with _ONE_THREAD:
        if job.folder:
            result.save(job.folder, figures=False)
            return {}
        with TemporaryDirectory(prefix="tegmentum-") as scratch:
            return {path.name: path.read_bytes() for path in result.save(scratch, figures=False).iterdir()}
