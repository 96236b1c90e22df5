"""Takes an animal through a script. `replay` records it in full, and `evaluate` only as far as it must."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean
from typing import Any

from tegmentum.circuits.brain import stream
from tegmentum.engine.simulation import Simulation
from tegmentum.engine.snapshot import Snapshot
from tegmentum.experiments.replaying.choice_curve import ChoiceCurve, ask_tones, measure_curve
from tegmentum.experiments.replaying.plan import ReplayPlan
from tegmentum.experiments.replaying.script import CHOICE_TO_OUTCOME, LEAD_IN, Step
from tegmentum.experiments.replaying.yoked import YokedAnimal
from tegmentum.experiments.session import Procedure
from tegmentum.tasks import Phase, Trial
from tegmentum.tasks.payoff import outcome_name
from tegmentum.tasks.protocol import MOVEMENT, TIMEOUT, Subject

_PHASE = Phase(name="replay")


class Playback(Procedure):
    """The animal settles once. Each session that starts afresh goes back to that moment."""

    animal: YokedAnimal

    def __init__(self, planned: ReplayPlan, simulation: Simulation, with_curve: bool = True) -> None:
        super().__init__(planned, simulation)
        self._script, self._sensor, self.n_trials = planned.script, planned.sensor, planned.script.n_trials
        self._settled = Snapshot(simulation)
        self._curve: ChoiceCurve | None = None
        if with_curve and self._script.has_choices:
            state, actions = planned.task.states[0], planned.task.actions
            self._curve = measure_curve(
                simulation, planned.treatment, state, actions, self._script.deliberation
            )
            self.animal.restore_settings()
            self.finish_bin()
        self._played: list[tuple[int, int, float, float]] = []
        """For each row that was played: its index, its trial, its time, and the choice curve's steepness."""
        self._late = 0.0
        """Seconds by which rounding to time steps has left the simulation behind the table."""

    def _new_animal(self) -> YokedAnimal:
        return YokedAnimal(self.simulation, self.planned.treatment, stream(self.planned.seed, "windows"))

    def trials(self) -> Iterator[Trial]:
        continuous = self.planned.task.continuous
        for afresh, trials in self._script.sessions():
            if afresh:
                self.animal.close_windows(self.planned.windows)
                self._settled.restore()
            self.animal.wait(LEAD_IN)
            for steps in trials:
                self._wait_for(steps[0])
                type = steps[0].row.state if self._script.has_choices else steps[0].row.type
                yield Trial(_PHASE, type, partial(self._play, steps), continuous)
            self.animal.wait(LEAD_IN)
            self.simulation.sense("end")
            self.animal.wait(LEAD_IN)

    def _wait_for(self, step: Step) -> None:
        seconds, start = step.wait + self._late, self.animal.time
        if step.shortened:
            # Time cells start again, or they would learn that shortened gaps are all equally long.
            self.animal.wait(seconds / 2)
            self.simulation.sense("end")
        self.animal.wait(start + seconds - self.animal.time)
        self._late = start + seconds - self.animal.time

    def _play(self, steps: list[Step], _: Subject) -> None:
        animal, unit = self.animal, self.planned.task.standard_reward
        for number, step in enumerate(steps):
            if number:
                self._wait_for(step)
            row, time, steepness = step.row, animal.time, 0.0
            match step.kind:
                case "choice":
                    steepness = self._choose(row)
                case "cue":
                    animal.cue(row.name)
                case "cue_off":
                    animal.cue_off(row.name)
                    continue
                case "outcome":
                    animal.outcome(row.amount / unit, row.name)
                case "omission":
                    animal.omission(1, row.name)
            self._played.append((row.Index, len(animal.trials), time, steepness))

    def _choose(self, row: Any) -> float:
        """Play a choice trial, and return the steepness of the choice curve in it."""
        animal, curve = self.animal, self._curve
        animal.state(row.state)
        # A free choice would fall between these two readings.
        tones = [ask_tones(self.simulation, curve.tones if curve else ())]
        animal.deliberate(row.offered, self._script.deliberation)
        tones.append(ask_tones(self.simulation, curve.tones if curve else ()))
        animal.take(row.choice or None, row.offered)
        self._pay(row.choice, row.reward)
        return fmean(curve.steepness(reading()) for reading in tones) if curve else 0

    def _pay(self, choice: str, reward: float) -> None:
        if reward:
            self.animal.outcome(reward / self.planned.task.standard_reward, outcome_name(reward))
        elif choice:
            self.animal.omission(1, outcome_name(1))

    def notes(self) -> dict[str, Any]:
        rows = self._script.rows.reset_index(names="row")
        columns = zip(*self._played, strict=True)
        played = dict(zip(("row", "trial", "run_time", "steepness"), map(list, columns), strict=False))
        notes = {
            "rows": rows.astype(object).where(rows.notna(), None).to_dict("list"),
            "pace": self._script.pace.model_dump() | {"deliberation": self._script.deliberation},
            "sensor": self._sensor,
            "played": played,
        }
        if self._curve:
            notes["curve"] = vars(self._curve)
        return {"replay": notes}


Pays = Callable[[int, str], float]
"""The reward, in the table's units, for a row's index and an action, which is empty if none was selected."""


class FreePlay(Playback):
    """The same trials at the same pace, but the circuit chooses for itself."""

    def __init__(self, planned: ReplayPlan, simulation: Simulation, pays: Pays) -> None:
        super().__init__(planned, simulation, with_curve=False)
        self._pays = pays
        self._own: dict[int, tuple[str, float]] = {}

    def _choose(self, row: Any) -> float:
        animal, start = self.animal, self.animal.time
        animal.state(row.state)
        choice = animal.choose(row.offered, TIMEOUT) or ""
        animal.wait(MOVEMENT)
        self._own[row.Index] = choice, float(self._pays(row.Index, choice))
        self._pay(*self._own[row.Index])
        self._late = max(0, start + self._script.deliberation + CHOICE_TO_OUTCOME - animal.time)
        return 0

    def notes(self) -> dict[str, Any]:
        notes = super().notes()
        rows = notes["replay"]["rows"]
        rows["choice"], rows["reward"] = map(list, zip(*map(self._own.get, rows["row"]), strict=True))
        return notes
