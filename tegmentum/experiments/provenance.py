"""What a recording stores about how it was made, and the plan that makes it again."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from math import isnan
from typing import Any

from tegmentum import tasks
from tegmentum.circuits.brain import Brain
from tegmentum.circuits.checkpoint import brain_from_json, brain_to_json, has_fingerprint, read_brain
from tegmentum.circuits.diff import wiring
from tegmentum.engine.calibration import gains
from tegmentum.errors import InputError
from tegmentum.experiments.plan import Plan, plan
from tegmentum.experiments.replaying.plan import plan_again


def provenance(planned: Plan, at_rest: Brain, with_gains: bool = True) -> dict[str, Any]:
    """A plan as JSON values. `at_rest` is its brain once the resting rates have been measured.

    Measuring the gains, which turn rates into standard rewards, takes a simulation of its own.
    """
    brain, described = planned.brain, brain_to_json(planned.brain)
    found = gains(brain) if with_gains else {}
    measured = {name: None if isnan(gain) else gain for name, gain in found.items()}
    roles = brain.circuit.roles
    rests = {"rest": _rest(at_rest, roles.error), "negative_rest": _rest(at_rest, roles.negative_error)}
    return {
        "versions": {name: version(name) for name in ("tegmentum", "brian2", "numpy")},
        "seed": planned.seed,
        "task": planned.task.to_dict(),
        "step_time": planned.task.step_time,
        "reward_unit": planned.task.standard_reward,
        "circuit": described.pop("circuit"),
        "brain": described | {"trained": bool(brain.learned), "from": brain.origin},
        "treatment": planned.treatment.model_dump(mode="json", exclude_defaults=True),
        "windows": [window.model_dump(mode="json", exclude_defaults=True) for window in planned.windows],
        "record": list(planned.record),
        "readout": measured | rests,
        "wiring": wiring(brain),
    }


def _rest(brain: Brain, population: str | None) -> float | None:
    """A population's rate in the intact, naive brain. It is measured if it releases a modulator."""
    modulators = brain.circuit.modulators
    return next((hz for name, hz in brain.rest.items() if modulators[name].source == population), None)


def replan(stored: Mapping[str, Any], trained: Brain | None = None) -> Plan:
    """A recording's plan. If it continued a brain, that is `trained`, or else read from where it was."""
    described = {**stored["brain"], "circuit": stored["circuit"]}
    if described["trained"] and trained is None:
        if not described["from"]:
            raise InputError("this run continued a brain that had not been saved; pass that brain too")
        trained = read_brain(described["from"])
    brain = brain_from_json(described)
    if trained:
        kept = {name: blocks for name, blocks in trained.learned.items() if name in brain.circuit.projections}
        brain = replace(brain, learned=kept, origin=trained.origin)
    if not has_fingerprint(brain, described):
        raise InputError(f"{brain.origin or 'this brain'} is not the brain that the run began with")
    options = {"seed": stored["seed"], "window": stored["windows"], "record": stored["record"]}
    if "replay" in stored:
        return plan_again(brain, stored, **options, **stored["treatment"])
    return plan(brain, tasks.as_recorded(stored), **options, **stored["treatment"])
