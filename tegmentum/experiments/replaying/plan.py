"""A replay that is checked and ready."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isclose
from typing import Any

import pandas as pd

from tegmentum.analysis.regressors import stored_rows, stored_sensor
from tegmentum.analysis.sensor import Kernel, checked_kernel
from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.engine.simulation import BIN_WIDTH
from tegmentum.errors import InputError, unknown
from tegmentum.experiments.plan import Plan, plan
from tegmentum.experiments.replaying.script import Pace, Script
from tegmentum.files import parse
from tegmentum.tasks import Task
from tegmentum.tasks.replayed import Replayed


@dataclass(frozen=True)
class ReplayPlan(Plan):
    script: Script
    sensor: dict[str, Any]
    """Its `modulator` and, if the user gave one, its `kernel` as pairs of time and response."""


def plan_replay(
    subject: Circuit | Brain,
    task: Task,
    rows: pd.DataFrame,
    kernel: Kernel | None = None,
    modulator: str = "dopamine",
    **options: Any,
) -> ReplayPlan:
    """Check a replay of some `Sessions`' task and rows. The options are those of `tegmentum.replay`."""
    given = {name: value for name in Pace.model_fields if (value := options.pop(name, None)) is not None}
    script = Script(rows, parse(Pace, given, ""))
    for name in options.get("set") or ():
        if name.startswith("task.") and name != "task.reward_unit":
            raise InputError(
                f"a replay follows its table, so it has no {name}; only task.reward_unit can be set"
            )
    planned = plan(Brain.of(subject), task, **options)
    if script.has_choices:
        selection_inputs(planned.brain.circuit)
        _check_time_step(planned.brain.circuit)
    if modulator not in (*planned.brain.circuit.modulators, "dopamine"):
        raise unknown("modulator", modulator, planned.brain.circuit.modulators)
    pairs = None if kernel is None else [[float(t), float(y)] for t, y in checked_kernel(kernel).items()]
    return ReplayPlan(**vars(planned), script=script, sensor={"modulator": modulator, "kernel": pairs})


def _check_time_step(circuit: Circuit) -> None:
    """A bin that held the end of a deliberation and the start of the choice would give that choice away."""
    steps = BIN_WIDTH / circuit.si("dt")
    if not isclose(steps, round(steps)):
        raise InputError(
            f"to replay choices, dt must divide {BIN_WIDTH * 1000:g} ms, as 1, 0.5 and 0.1 ms do; "
            f"it is {circuit['dt']:g} ms"
        )


def plan_again(brain: Brain, stored: Mapping[str, Any], **options: Any) -> ReplayPlan:
    """The plan of a replay, from its recording's provenance."""
    task, notes = Task.build(Replayed, dict(stored["task"]), "replay"), stored["replay"]
    return plan_replay(brain, task, stored_rows(notes), **stored_sensor(notes), **notes["pace"], **options)


def selection_inputs(circuit: Circuit) -> dict[str, float]:
    """The populations that tell the motor population which action to prefer, strongest first.

    Each has its weight, relative to the strongest one's size. In the default circuit it is ``{"snr": -1}``.
    """
    weights = {}
    for projection in circuit.projections.values():
        source = circuit.populations[projection.source]
        only_offers = any(sense.event == "offer" for sense in source.senses)
        by_action = source.channels == "action" and projection.pattern in ("same", "contrast", "rivalry")
        if projection.target == circuit.motor != source.name and by_action and not only_offers:
            weights[source.name] = projection["weight"]
    if not weights:
        raise InputError(
            f"the circuit {circuit.name!r} cannot replay choices: it needs a motor population, and another "
            "that projects to it action by action, as snr does to thalamus"
        )
    strongest = max(map(abs, weights.values())) or 1
    return {name: weights[name] / strongest for name in sorted(weights, key=lambda name: -abs(weights[name]))}
