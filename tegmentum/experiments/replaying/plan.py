"""A replay that is checked and ready."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.errors import InputError
from tegmentum.experiments.plan import Plan, plan
from tegmentum.experiments.replaying.script import Pace, Script
from tegmentum.files import parse
from tegmentum.tasks import Task
from tegmentum.tasks.replayed import Replayed


@dataclass(frozen=True)
class ReplayPlan(Plan):
    script: Script


def plan_replay(subject: Circuit | Brain, task: Task, rows: pd.DataFrame, **options: Any) -> ReplayPlan:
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
    return ReplayPlan(**vars(planned), script=script)


def plan_again(brain: Brain, stored: Mapping[str, Any], **options: Any) -> ReplayPlan:
    """The plan of a replay, from its recording's provenance."""
    task, rows = Task.build(Replayed, dict(stored["task"]), "replay"), pd.DataFrame(stored["replay"]["rows"])
    numbers = rows.columns.intersection(["time", "amount", "duration"])
    rows = rows.astype(dict.fromkeys(numbers, float)).set_index("row").rename_axis(None)
    return plan_replay(brain, task, rows, **stored["replay"]["pace"], **options)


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
