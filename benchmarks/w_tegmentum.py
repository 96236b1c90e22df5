"""Workload W through Tegmentum's public descriptions, in single precision and with no other tuning."""

import time

import numpy as np
import workload as w

import tegmentum as tg
from tegmentum.engine.simulation import Simulation


def seconds(value: float) -> tg.Parameter:
    return tg.Parameter(value=value, unit="s")


def circuit() -> tg.Circuit:
    trace = "dtrace/dt = -trace/tau_trace : 1"
    poisson = tg.CellModel(
        name="poisson",
        precision="single",
        equations=trace,
        threshold="rand() < rate*dt",
        reset="trace += 1",
        parameters={"rate": tg.Parameter(value=0, unit="Hz"), "tau_trace": seconds(w.TAU_TRACE)},
    )
    leaky = tg.CellModel(
        name="leaky",
        precision="single",
        equations=f"""
        dv/dt = (bias - v + current)/tau + noise*sqrt(2/tau)*xi : 1 (unless refractory)
        dcurrent/dt = -current/tau_current : 1
        {trace}
        """,
        reset="v = 0; trace += 1",
        parameters={
            "bias": tg.Parameter(value=0),
            "noise": tg.Parameter(value=w.NOISE),
            "tau": seconds(w.TAU),
            "tau_current": seconds(w.TAU_CURRENT),
            "tau_trace": seconds(w.TAU_TRACE),
            "tau_refractory": seconds(w.REFRACTORY),
        },
        initial={"v": (0, 1)},
    )
    rule = tg.ThreeFactor(factor="dopamine - 1", pre_tag="-trace_post", post_tag="trace_pre")
    parts = (
        tg.population("cortex", poisson, cells=w.CORTEX, rate=w.CORTEX_RATE),
        tg.population("snc", poisson, cells=w.DOPAMINE, rate=w.DOPAMINE_RATE),
        tg.population("striatum", leaky, cells=w.STRIATUM, bias=w.STRIATUM_BIAS),
        tg.population("other", leaky, cells=w.OTHER, bias=w.OTHER_BIAS),
        tg.modulator("dopamine", "snc", clearance=1000 * w.TAU_DOPAMINE),
        # A projection's weight is the sum over a cell's inputs.
        tg.projection(
            "cortex:striatum",
            w.WEIGHT * w.STRIATUM_INPUTS,
            onto="current",
            indegree=w.STRIATUM_INPUTS,
            rule=rule,
            learning_rate=w.LEARNING_RATE * w.STRIATUM_INPUTS,
            eligibility=1000 * w.TAU_TAG,
            highest=w.HIGHEST * w.STRIATUM_INPUTS,
        ),
        tg.projection(
            "other:other", w.OTHER_WEIGHT * w.OTHER_INPUTS, onto="current", indegree=w.OTHER_INPUTS
        ),
    )
    return tg.Circuit(name="W").add(*parts).set({"dt": 1000 * w.DT})


class Rounds:
    """A binary's CPU time is known once it has ended, so each round has its own, and pays for its start."""

    def __init__(self) -> None:
        self.simulation = Simulation(tg.Brain(circuit(), rest={"dopamine": w.DOPAMINE_RATE}), seed=1)

    def simulate(self, duration: float) -> None:
        with self.simulation as simulation:
            simulation.run(simulation.steps(duration))
            self.spikes = dict(zip(simulation.brain.channels, simulation.drain().counts.sum(0), strict=True))
            self.brain = simulation.current_brain()

    def observe(self) -> tuple[float, float, np.ndarray]:
        self.simulation = Simulation(self.brain, seed=int(self.spikes["other"]))
        [block] = self.brain.learned["cortex:striatum"].values()
        return self.spikes["striatum"], self.spikes["other"], block.weights / w.STRIATUM_INPUTS


def main() -> None:
    rounds = Rounds()
    w.serve(rounds.simulate, rounds.observe, lambda: time.process_time() + w.children_time())


if __name__ == "__main__":
    main()
