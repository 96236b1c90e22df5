"""One use of the Python API, timed in a process of its own. features.py names it, and reads JSON back."""

import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

from workload import children_time

import tegmentum as tg

_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e3  # in the unit of ru_maxrss


def pairings(cues: int) -> Any:
    """200 pairings, shared among some cues."""
    outcomes = [{"at": 1.5, "amount": 1}]
    kinds = {
        f"cue{k}": {"cues": [{"name": f"cue{k}", "at": 0, "duration": 1}], "outcomes": outcomes}
        for k in range(cues)
    }
    phase = {"name": "training", "trials": dict.fromkeys(kinds, 200 // cues)}
    return tg.task_from({"iti": [3, 5], "trial": kinds, "phase": [phase]})


def world(states: int) -> Any:
    """2,000 steps among some states, with 8 actions."""
    rows = [
        {"state": f"s{s}", "action": f"a{a}", "next": f"s{(7 * s + 31 * a + 1) % states}"}
        | {"reward": 0.2 * ((s + a) % 5 == 0)}
        for s in range(states)
        for a in range(8)
    ]
    return tg.task_from({"transitions": rows, "max_steps": 40, "phase": [{"name": "walk", "trials": 50}]})


def run(task: Any, **options: Any) -> dict[str, float]:
    run_task = tg.run  # its imports are not timed
    python, wall = time.process_time(), time.perf_counter()
    result = run_task(tg.doya2002(), task, seed=1, **options)
    usage = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return {
        "wall": time.perf_counter() - wall,
        "python": time.process_time() - python,
        "simulator": children_time(),
        "megabytes": sum(one.ru_maxrss for one in usage) / _MEGABYTE,
        "simulated": float(result.recording.trials.stop_time.max()),
    } | result.summary


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def start(scale: float = 1, states: int = 0) -> dict[str, float]:
    """From a fresh interpreter to the end of one trial."""
    phase = {"name": "one", "trials": {"reward": 1}}
    task = {"trial": {"reward": {"outcomes": [{"at": 0, "amount": 1}]}}, "phase": [phase]}

    def first_trial() -> None:
        brain = tg.Brain(tg.doya2002().set({"scale": scale}))
        tg.run(brain.with_channels([], map(str, range(states)), []), tg.task_from(task))

    return {"wall": timed(first_trial), "cpu": time.process_time() + children_time()}


def standalone() -> dict[str, float]:
    """From a fresh interpreter to Brian's own binary of the default circuit, which is not run."""
    import brian2 as b2

    b2.set_device("cpp_standalone", build_on_run=False)
    b2.prefs.devices.cpp_standalone.extra_make_args_unix = ["-j1"]
    tg.brian_network(tg.doya2002()).run(1 * b2.second)
    b2.device.build("standalone", run=False)
    return {"cpu": time.process_time() + children_time()}


def files(folder: str) -> dict[str, float]:
    from tegmentum.recording import nwb, nwb_layout  # noqa: F401 (importing pynwb is not timed)

    recording = tg.load(folder).recording
    return {
        "open": timed(lambda: tg.load(folder)),
        "write": timed(lambda: nwb.write(recording, f"{folder}/copy.nwb")),
    }


PROBES: dict[str, Callable[..., dict[str, float]]] = {
    "start": start,
    "standalone": standalone,
    "files": files,
    "task": lambda name, **options: run(tg.task(name), **options),
    "cues": lambda cues: run(pairings(cues)),
    "states": lambda states: run(world(states)),
}

if __name__ == "__main__":
    print(json.dumps(PROBES[sys.argv[1]](**json.loads(sys.argv[2]))))
