"""Time each feature through the command line and the Python API, and print a Markdown table."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

from report import machine, table, verdict
from workload import children_time

Rows = Iterator[tuple[str, str]]
Figures = dict[str, float]

PROBE = Path(__file__).absolute().with_name("api_probe.py")
ROUNDS = 5
HEAVY = {"brian2", "pynwb"}


def python(*arguments: str | Path, status: int = 0) -> tuple[float, subprocess.CompletedProcess[str]]:
    """Wall seconds, and the output."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    if done.returncode != status:
        sys.exit(f"{arguments} ended with status {done.returncode}:\n{done.stderr[-2000:]}")
    return time.perf_counter() - start, done


def command(line: str) -> float:
    return python("-m", "tegmentum", *line.split())[0]


def api(probe: str, **options: Any) -> Figures:
    return json.loads(python(PROBE, probe, json.dumps(options))[1].stdout)


def cpu(run: Figures) -> float:
    return run["python"] + run["simulator"]


def pace(run: Figures, target: int) -> str:
    speed = run["simulated"] / cpu(run)
    return verdict(f"{speed:.0f}x real time", f"{target}x", speed >= target)


def closed_loop(run: Figures) -> str:
    share = run["python"] / cpu(run)
    return f"{pace(run, 50)}; Python " + verdict(f"{share:.0%}", "25%", share < 0.25)


def growth(large: Figures, usual: Figures, most_time: float, most_memory: float) -> str:
    times, memory = cpu(large) / cpu(usual), large["megabytes"] / usual["megabytes"]
    return "; ".join(
        [
            verdict(f"{times:.1f}x the time", f"{most_time}x", times <= most_time),
            verdict(f"{large['megabytes']:.0f} MB, {memory:.1f}x", f"{most_memory}x", memory <= most_memory),
        ]
    )


def shares(run: Figures) -> str:
    measures = {"cue": "cue_share", "predicted": "predicted_share", "omission": "omission_ratio"}
    return ", ".join(f"{name} {run[key]:z.2f}" for name, key in measures.items())


@cache
def cold_start() -> Figures:
    """Also fills the cache for all that follows."""
    return api("start")


def typical(measure: Callable[[], Figures]) -> Figures:
    """The median of each figure over several runs."""
    runs = [measure() for _ in range(ROUNDS)]
    return {key: median(run[key] for run in runs) for key in runs[0]}


@cache
def main_job() -> Figures:
    return typical(lambda: api("task", name="conditioning"))


def main_command(flags: str) -> Figures:
    shutil.rmtree("job", ignore_errors=True)
    before, seconds = children_time(), command(f"run conditioning --out job{flags}")
    return {"wall": seconds, "cpu": children_time() - before}


def starting() -> Rows:
    yield "`import tegmentum`, Python's start included", f"{python('-c', 'import tegmentum')[0]:.2f} s"
    for line, status in (("--help", 0), ("list", 0), ("run conditioning --lesion scn", 2)):
        seconds = python("-m", "tegmentum", *line.split(), status=status)[0]
        log = python("-X", "importtime", "-m", "tegmentum", *line.split(), status=status)[1].stderr
        heavy = sorted(HEAVY & {entry.rpartition("|")[2].strip() for entry in log.splitlines()})
        imports = f"imports {' and '.join(heavy)}: **missed**" if heavy else "no import of Brian2 or pynwb"
        yield f"`tegmentum {line}`{', refused' if status else ''}", f"{seconds:.2f} s; {imports}"
    yield (
        "`tg.run` of one trial, imports included",
        f"{cold_start()['wall']:.1f} s cold, {api('start')['wall']:.1f} s warm",
    )


def conditioning() -> Rows:
    job = main_job()
    yield "`tg.run` of `conditioning`", f"{job['wall']:.1f} s; {pace(job, 100)}; {job['megabytes']:.0f} MB"
    for flags in ("", " --no-figures"):
        run = typical(partial(main_command, flags))
        yield f"`tegmentum run conditioning{flags}`", f"{run['wall']:.1f} s; {run['cpu']:.1f} CPU s"
    files = api("files", folder="job")
    size = Path("job/recording.nwb").stat().st_size / 1e6
    yield f"Its NWB file, {size:.0f} MB", f"{files['write']:.2f} s to write, {files['open']:.2f} s to open"
    yield "`tegmentum plot` of it", f"{command('plot job'):.1f} s"
    seconds = command("run conditioning --from job --episodes 10 --no-figures")
    yield "`--from` it, for 10 pairings and the tests, `--no-figures`", f"{seconds:.1f} s"


def choice() -> Rows:
    for name in ("bandit", "gridworld"):
        yield f"`tg.run` of `{name}`", closed_loop(api("task", name=name))
    yield "`tg.run` of `gym:FrozenLake-v1`", closed_loop(api("task", name="gym:FrozenLake-v1"))
    yield "`tegmentum run bandit`", f"{command('run bandit'):.1f} s"
    seconds = command("run gym:FrozenLake-v1 --episodes 20 --no-figures")
    yield "`tegmentum run gym:FrozenLake-v1 --episodes 20 --no-figures`", f"{seconds:.1f} s"


def sweeping() -> Rows:
    seconds = command("sweep bandit --vary task.left=0.6,0.8 --seeds 2 --jobs 1 --out swept")
    yield "`tegmentum sweep` of 4 `bandit` runs, one job", f"{seconds:.1f} s"


def reproducing() -> Rows:
    line = "reproduce schultz1997 waelti2001 --jobs 1"
    yield f"`tegmentum {line}`", f"{command(line):.1f} s"


def building() -> Rows:
    """Brian's own build takes minutes."""
    own, brians = cold_start()["cpu"], api("standalone")["cpu"]
    share = verdict(f"{own / brians:.0%}", "25%", own < brians / 4)
    yield "Cold start, against Brian's standalone build", f"{own:.1f} against {brians:.0f} CPU s; {share}"


def workers() -> Rows:
    """By the clock, so it needs two idle cores."""
    one, two = (command(f"sweep conditioning --seeds 16 --jobs {jobs}") for jobs in (1, 2))
    gain = verdict(f"{one / two:.2f}x one worker's throughput", "1.7x", one / two >= 1.7)
    yield "`tegmentum sweep` of 16 `conditioning` runs, two workers", f"{two:.0f} s; {gain}"


def trials() -> Rows:
    pairings = 150 + 9 * main_job()["trials"]
    long = api("task", name="conditioning", set={"task.pairings": pairings})
    yield "Ten times the trials", f"{growth(long, main_job(), 11, 1.5)}; {shares(long)}"


def cells() -> Rows:
    api("start", scale=10)  # compiles
    large = api("task", name="conditioning", set={"scale": 10})
    yield "The responses in `conditioning`", shares(main_job())
    yield "Ten times the cells, `--set scale=10`", f"{growth(large, main_job(), 13, 10)}; {shares(large)}"


def stimuli() -> Rows:
    api("start", states=500)  # compiles for a larger cortex
    yield "10 cues against 1", growth(api("cues", cues=10), api("cues", cues=1), 10, 10)
    usual, large = api("states", states=50), api("states", states=500)
    yield "50 states, 8 actions", closed_loop(usual)
    yield "500 states, 8 actions", f"{closed_loop(large)}; {growth(large, usual, 10, 10)}"


SECTIONS: dict[str, Callable[[], Rows]] = {
    section.__name__: section
    for section in (
        starting,
        building,
        conditioning,
        choice,
        sweeping,
        reproducing,
        workers,
        cells,
        trials,
        stimuli,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="these sections")
    names, rows = parser.parse_args().only, []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ |= {"TEGMENTUM_CACHE": str(Path("cache").absolute()), "OPENBLAS_NUM_THREADS": "1"}
        cold_start()
        for name in names:
            for row in SECTIONS[name]():
                print(*row, sep=": ", file=sys.stderr)
                rows.append(row)
    print(table(["Feature", "Measured"], rows), machine(), sep="\n\n")


if __name__ == "__main__":
    main()
