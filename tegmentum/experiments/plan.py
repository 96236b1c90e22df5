"""A run that is checked and ready. Making one compiles nothing, so a mistake is refused at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.circuits.condition import Condition
from tegmentum.errors import InputError, unknown
from tegmentum.experiments.options import parse_options
from tegmentum.interventions import Treatment, Window
from tegmentum.tasks.task import Task


@dataclass(frozen=True)
class Plan:
    brain: Brain
    task: Task
    seed: int
    treatment: Treatment
    """What holds for this run only. Lesions and parameters are in the brain, and stay there."""
    windows: tuple[Window, ...]
    record: tuple[str, ...]


def plan(subject: Circuit | Brain, task: Task, **options: Any) -> Plan:
    """Check every name and number of a run. The options are those of `tegmentum.run`."""
    if not isinstance(subject, Circuit | Brain) or not isinstance(task, Task):
        raise InputError(
            "a run needs a circuit or a brain, then a task: tg.run(tg.doya2002(), tg.task(NAME))"
        )
    brain = Brain.of(subject)
    given = parse_options(options, brain.circuit)
    _, clamps, parameters = _split(given.set)
    task = task_as_set(task, given.set)
    if parameters:
        brain = brain.set(parameters)
    if brain.seed is None:
        brain = replace(brain, seed=given.seed)
    brain, task = _introduced(brain.lesioned(given.lesion), task)
    for_this_run = given.model_dump(include=set(Treatment.model_fields)) | {"lesion": {}, "set": clamps}
    planned = Plan(brain, task, given.seed, Treatment(**for_this_run), given.window, given.record)
    _check_treatments(planned)
    _check_record(brain, given.record)
    return planned


def task_as_set(task: Task, values: Mapping[str, float]) -> Task:
    """The task with the variables that the option `set` gives it."""
    variables, _, _ = _split(values)
    return task.with_variables(**variables) if variables else task


def _introduced(brain: Brain, task: Task) -> tuple[Brain, Task]:
    """The brain with cells for the task's names, and the task as it follows on the brain's training."""
    senses = (sense for population in brain.circuit.populations.values() for sense in population.senses)
    if task.contexts and not any(sense.event == "context" for sense in senses):
        circuit = f"the circuit {brain.circuit.name!r}"
        if brain.origin or brain.learned:
            circuit = "this brain's stored circuit"
        raise InputError(
            f"the task has a context, but nothing in {circuit} senses one; leave the context out, "
            "or start a new brain of the default circuit"
        )
    task = task.after_training(brain.reward_unit, brain.foretold)
    brain = brain.with_channels((*task.stimuli, *task.contexts), task.states, task.actions, task.outcomes)
    if brain.reward_unit is None and task.outcomes:  # the first task that pays sets the scale
        brain = replace(brain, reward_unit=task.standard_reward)
    return replace(brain, foretold={**brain.foretold, **task.foretold}), task


def _split(values: Mapping[str, float]) -> tuple[dict[str, float], dict[str, float], dict[str, float]]:
    """The option `set`, as the task's variables, the clamps and the brain's parameters."""
    variables, clamps, parameters = {}, {}, {}
    for name, value in values.items():
        if name.startswith("task."):
            variables[name.removeprefix("task.")] = value
        elif name.endswith(".clamp"):
            clamps[name] = value
        else:
            parameters[name] = value
    return variables, clamps, parameters


def _check_treatments(planned: Plan) -> None:
    """Making a `Condition` checks the names and values of treatments that hold together."""
    brain, treatment = planned.brain, planned.treatment
    Condition(brain, [treatment])
    for window in planned.windows:
        Condition(brain, [treatment, window])
        planned.task.check_window(window)
    for phase in planned.task.phases:
        try:
            Condition(brain, [treatment, phase])
            for window in (*planned.windows, *phase.window):
                Condition(brain, [treatment, phase, window])
        except InputError as error:
            raise InputError(f"phase {phase.name!r}: {error}") from None


def _check_record(brain: Brain, record: Sequence[str]) -> None:
    populations = brain.circuit.populations
    valid = [
        "all",
        *populations,
        *(f"{name}.v" for name, p in populations.items() if "v" in p.model.variables),
    ]
    for what in record:
        if what not in valid:
            raise unknown("thing to record", what, valid)
