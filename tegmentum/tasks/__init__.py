"""Protocols and worlds. They know nothing of neurons: any `Subject` can play them."""

from tegmentum.tasks.loading import as_recorded, builtin, from_dict, load, source
from tegmentum.tasks.protocol import Phase, Subject, Trial
from tegmentum.tasks.task import Task
from tegmentum.tasks.world import Layout

__all__ = [
    "Layout",
    "Phase",
    "Subject",
    "Task",
    "Trial",
    "as_recorded",
    "builtin",
    "from_dict",
    "load",
    "source",
]
