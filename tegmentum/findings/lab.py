"""Where a finding gets its animal, and the pieces that its protocol is written with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from tegmentum import tasks
from tegmentum.circuits.brain import Brain
from tegmentum.circuits.checkpoint import fingerprint
from tegmentum.circuits.mouse import MOUSE
from tegmentum.circuits.presets import PRESETS, preset
from tegmentum.experiments.result import Result
from tegmentum.experiments.run import run
from tegmentum.findings.store import Store

Table = dict[str, Any]
Item = TypeVar("Item")

CUED_ITI, CHOICE_ITI = (1.1, 1.6), (2, 3)
"""Far shorter than in the papers: no cue outlasts its trial, and a choice's tag fades in a few seconds."""
BRIEF_TRIALS, BRIEF_STEPS = 4, 6
"""In a brief lab: about how many trials a phase has, and the most steps of an episode."""


@dataclass
class Logbook:
    """What a lab has done so far."""

    seconds: float = 0
    """Recorded, over all of its runs."""
    presets: set[str] = field(default_factory=set)
    """Those that it applied to its circuit."""


@dataclass(frozen=True)
class Lab:
    """Every animal from one lab has the same wiring, and any `lesion` and `set` given here."""

    seed: int = 0
    data: Path | None = None
    """A folder of published tables."""
    lesion: Mapping[str, float] = field(default_factory=dict)
    set: Mapping[str, float] = field(default_factory=dict)
    naive: Brain = field(default_factory=lambda: preset("doya2002"))
    """An untrained brain of the circuit under test, such as `tegmentum.preset` gives."""
    brief: bool = False
    """Cut every task to a few trials. That shows whether an experiment runs; its measures mean nothing."""
    store: Store | None = None
    logbook: Logbook = field(default_factory=Logbook, compare=False)

    def animal(self, parameters: Mapping[str, float] | None = None) -> Brain:
        """A naive brain with these parameters, unless the lab's own `set` overrides them."""
        brain = replace(self.naive, seed=self.seed)
        return brain.set({**(parameters or {}), **self.set}).lesioned(self.lesion)

    def mouse(self) -> Brain:
        """An animal with the mouse preset's parameters, as far as the circuit has them."""
        self.logbook.presets.add("mouse")
        return self.animal(self.mouse_parameters)

    @property
    def mouse_parameters(self) -> dict[str, float]:
        return {name: value for name, value in MOUSE.items() if name in self.naive.circuit.all_parameters}

    def patient(self, *presets: str) -> Brain:
        """An animal with the changes of these presets, one after the other."""
        self.logbook.presets.update(presets)
        brain = self.animal()
        for name in presets:
            brain = PRESETS[name].of(brain)
        return brain

    def run(self, brain: Brain, task: tasks.Task | Table | str, session: int = 0, **options: Any) -> Result:
        """Run a task, a built-in task's name, or a table. The `options` are those of `tegmentum.run`.

        By default a table's intervals are short and its amounts are standard rewards. Another `session` has
        other noise and other draws, as a sham group would.
        """
        if isinstance(task, str):
            task = tasks.load(task)
        elif isinstance(task, dict):
            iti = CHOICE_ITI if {"arms", "transitions"} & set(task) else CUED_ITI
            task = tasks.from_dict({"iti": iti, "reward_unit": 1, **task})
        task = shortened(task) if self.brief else task
        result = run(brain, task, seed=self.seed + (session << 32), progress=False, **options)
        self.logbook.seconds += result.recording.duration
        return result

    def each(self, conditions: Sequence[Item]) -> Sequence[Item]:
        """All of a series of like conditions or, in a brief lab, the first alone."""
        return conditions[:1] if self.brief else conditions

    def table(self, name: str) -> Path | None:
        """A file of the data folder, if it is there."""
        return self.data / name if self.data and (self.data / name).is_file() else None

    def remember(self, question: Sequence[Any], answer: Callable[[], Item]) -> Item:
        """Call `answer`, unless the store has what it gave for this `question` in a lab like this one.

        The question and the answer are JSON values.
        """
        if self.store is None:
            return answer()
        conditions = [fingerprint(self.animal()), dict(self.set), self.brief]
        return self.store.fetch([*conditions, *question], answer)


def shortened(task: tasks.Task) -> tasks.Task:
    """The task with a few trials in each phase, among them one of every type that the phase has."""
    table = task.to_dict()
    phases = table.get("phase", {})

    def few(count: Any, most: int) -> int:
        return min(count, most) if isinstance(count, int) else most  # or else a range or a variable

    def short_phase(phase: Table) -> Table:
        counts = phase.get("trials")
        if isinstance(counts, dict):
            most = max(1, BRIEF_TRIALS // len(counts))
            return phase | {"trials": {type: few(count, most) for type, count in counts.items()}}
        return phase | {"trials": few(counts, max(BRIEF_TRIALS, len(task.types)))}

    table["phase"] = [short_phase(phase) for phase in (phases if isinstance(phases, list) else [phases])]
    table["repeat"] = few(table.get("repeat", 1), 2)
    table.pop("episodes", None)
    if task.kind in ("mdp", "grid", "gym"):
        table["max_steps"] = few(table.get("max_steps"), BRIEF_STEPS)
    return tasks.from_dict(table)


def trial(*cues: str, at: float, lasting: float = 1, **payoff: Any) -> Table:
    """Cues together, then an outcome `at` seconds later. With ``probability=0`` it is only due."""
    return {
        "cues": [{"name": name, "duration": lasting} for name in cues],
        "outcomes": [{"at": at, **payoff}],
        "duration": max(at, lasting) + 1,
    }


def probe(name: str, trials: int | Mapping[str, int], **treatment: Any) -> Table:
    """A phase in which nothing is learned."""
    return {"name": name, "trials": trials, "learning": False, **treatment}


def training(name: str = "training", /, **trials: int) -> Table:
    """A phase with this many trials of each type."""
    return {"name": name, "trials": trials}


def clamps(**levels: float) -> dict[str, float]:
    """The parameters that hold modulators at these levels."""
    return {f"{modulator}.clamp": level for modulator, level in levels.items()}
