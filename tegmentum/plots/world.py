"""The world that a recording was made in, for figures that set the truth beside it."""

import math

from tegmentum import tasks
from tegmentum.errors import Missing
from tegmentum.recording import Recording


def task_of(rec: Recording) -> tasks.Task:
    if "replay" in rec.provenance:
        raise Missing("task of its own: it replays an animal's table")
    return tasks.as_recorded(rec.provenance)


def is_gym(rec: Recording) -> bool:
    return "gym" in rec.provenance["task"]


def discount(rec: Recording, task: tasks.Task, phase: str) -> float:
    """The discount per step: that of the default horizon, or less where its synapse is lesioned.

    That synapse joins the value's population to the error's, and subtracts V / tau.
    """
    from tegmentum.analysis.references.agents import default_gamma

    lesions = (
        next(each for each in task.phases if each.name == phase).lesion,
        rec.provenance["brain"]["lesions"],
    )
    synapse = f"{rec.roles.value}:{rec.roles.error}"
    return default_gamma(task.step_time) ** math.prod(1 - lesion.get(synapse, 0) for lesion in lesions)
