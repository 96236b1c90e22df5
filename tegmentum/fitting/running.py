"""Each animal's search, side by side on one pool of workers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
from tqdm.auto import tqdm

from tegmentum.circuits.brain import Brain
from tegmentum.errors import InputError, TegmentumError
from tegmentum.experiments.pool import Workers
from tegmentum.fitting.folder import FitFolder
from tegmentum.fitting.free import Free, values_at
from tegmentum.fitting.search import Search
from tegmentum.fitting.targets import Target


class Job(NamedTuple):
    animal: str
    values: dict[str, float]
    work: Callable[[Brain], Any]
    """A method of the animal's target."""


@dataclass(frozen=True)
class Runner:
    brain: Brain
    workers: Workers
    bar: tqdm

    def finished(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        """Each job's index and result, as they come. The first failure ends them all."""
        items = [(job.work, self.brain, job.values, version("tegmentum")) for job in jobs]
        with closing(self.workers.completed(_work, items)) as outcomes:
            for index, outcome in outcomes:
                if isinstance(outcome, TegmentumError):
                    values = ", ".join(f"{name}={value:g}" for name, value in jobs[index].values.items())
                    if not isinstance(outcome, InputError):
                        outcome.add_note(f"That was for {jobs[index].animal!r}, with {values}.")
                if isinstance(outcome, Exception):
                    raise outcome
                yield index, outcome
                self.bar.update()

    def search(
        self,
        targets: Mapping[str, Target],
        free: Sequence[Free],
        generations: int,
        seed: int,
        folder: FitFolder | None,
    ) -> dict[str, Search]:
        start = np.array([each.place_in(self.brain.circuit) for each in free])
        searches = {animal: Search(target.loss, start, seed) for animal, target in targets.items()}
        for _ in range(generations):
            asked = {animal: search.ask() for animal, search in searches.items()}
            jobs = [
                Job(animal, values_at(free, point), targets[animal].predict)
                for animal, points in asked.items()
                for point in points
            ]
            answers = iter(self._predictions(jobs, folder))
            for animal, points in asked.items():
                searches[animal].tell(points, [next(answers) for _ in points])
        return searches

    def _predictions(self, jobs: Sequence[Job], folder: FitFolder | None) -> list[Any]:
        found = [folder.recall(job.animal, job.values) if folder else None for job in jobs]
        due = [index for index, predictions in enumerate(found) if predictions is None]
        if recalled := len(jobs) - len(due):  # they take no time, so they must not count toward the speed
            self.bar.initial += recalled
            self.bar.n += recalled
            self.bar.last_print_n += recalled
        for place, predictions in self.finished([jobs[index] for index in due]):
            job = jobs[due[place]]
            found[due[place]] = predictions
            if folder:
                folder.keep(job.animal, job.values, predictions)
        return found


def _work(item: tuple[Callable[[Brain], Any], Brain, dict[str, float], str]) -> Any:
    work, brain, values, wanted = item
    if (here := version("tegmentum")) != wanted:
        raise TegmentumError(f"a worker has Tegmentum {here}, not {wanted}")
    return work(brain.set(values))
