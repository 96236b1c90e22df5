"""A run without its seed, and the names by which sweeps and studies change one."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.checkpoint import fingerprint
from tegmentum.circuits.presets import preset
from tegmentum.experiments.options import parse_options
from tegmentum.experiments.plan import Plan, plan, task_as_set
from tegmentum.tasks import Task

_TABLES = ("lesion", "silence", "drive", "gain", "drug")
TEXT_VALUED = ("circuit", "lesion")
"""The names to vary whose values are text, not numbers."""


@dataclass(frozen=True)
class Setup:
    """All that defines a run but its seed."""

    brain: Brain
    task: Task
    options: Mapping[str, Any]
    """Those of `tegmentum.run`."""

    def plan(self, seed: int) -> Plan:
        return plan(self.brain, self.task, **{**self.options, "seed": seed})

    def plus(self, options: Mapping[str, Any]) -> "Setup":
        """With more options. Tables and lists gain entries; they are not replaced."""
        merged, more = (
            parse_options(each, self.brain.circuit).model_dump(exclude_defaults=True)
            for each in (self.options, options)
        )
        for key, value in more.items():
            if isinstance(value, dict):
                value = merged.get(key, {}) | value
            elif isinstance(value, tuple):
                value = merged.get(key, ()) + value
            merged[key] = value
        return replace(self, options=merged)

    def changed(self, name: str, value: float | str) -> "Setup":
        """With a value for a parameter, ``task.NAME``, ``lesion.TARGET``, ``drug.NAME`` and so on."""
        table, _, target = name.partition(".")
        if name == "circuit":
            return replace(self, brain=preset(str(value), self.brain))
        if name == "lesion":
            return self if value == "none" else self.plus({"lesion": value})
        if table in _TABLES:
            return self.plus({table: {target: value}})
        return self.plus({"set": {"task.episodes" if name == "episodes" else name: value}})

    def proposed_unit(self) -> float | None:
        """The reward unit that this run would find alone; None if its task gives one, or pays nothing."""
        task = self._task_as_set()
        if task.reward_unit or not task.outcomes:
            return None
        return self.brain.reward_unit or task.standard_reward

    def with_default_unit(self, unit: float | None) -> "Setup":
        """With this reward unit, unless the task gives one or the brain has one from its training."""
        if self.brain.reward_unit or self._task_as_set().reward_unit:
            return self
        return replace(self, brain=replace(self.brain, reward_unit=unit))

    def _task_as_set(self) -> Task:
        return task_as_set(self.task, parse_options(self.options, self.brain.circuit).set)

    def digest(self) -> str:
        """The same only for setups that give the same runs. Making it checks the setup."""
        planned = self.plan(0)
        parts = [fingerprint(planned.brain), self.brain.seed, planned.task.to_dict(), planned.record]
        parts += [each.model_dump() for each in (planned.treatment, *planned.windows)]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
