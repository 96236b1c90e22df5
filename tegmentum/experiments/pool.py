"""Map a function over jobs, in local processes or on the workers of a Dask scheduler."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from importlib.util import find_spec
from typing import Any, Self, TypeVar

import loky
from tqdm.auto import tqdm

from tegmentum.errors import InputError, TegmentumError
from tegmentum.experiments.stopping import STOP_SIGNALS

Job = TypeVar("Job")
Value = TypeVar("Value")

_LOOK_EVERY = 2.0  # seconds between two looks at whether a scheduler has workers


class Workers:
    """Processes, or a connection to a scheduler, that last from one batch of jobs to the next.

    `jobs` is the number of processes: one per core by default, and 1 means this one. Nothing starts
    until it is needed, and everything ends with the ``with`` block.
    """

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs must be 1 or more, not {jobs}")
        self._jobs, self._scheduler = jobs or loky.cpu_count(), scheduler
        self._idle: list[loky.ProcessPoolExecutor] = []
        self._busy: set[loky.ProcessPoolExecutor] = set()
        self._client: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._kill(self._busy)
        while self._idle:
            self._idle.pop().shutdown()
        if self._client is not None:
            self._client.close()
            self._client = None

    def completed(
        self, function: Callable[[Job], Value], items: Iterable[Job]
    ) -> Generator[tuple[int, Value | Exception], None, None]:
        """Each item's index with its result, or with the exception that it raised, as they finish.

        Closing the generator stops whatever still runs.
        """
        items = list(items)
        if self._scheduler is not None:
            yield from self._on_dask(function, items)
        elif min(self._jobs, len(items)) > 1:
            yield from self._in_processes(function, items)
        else:
            yield from ((index, _attempt(function, item)) for index, item in enumerate(items))

    def _in_processes(
        self, function: Callable[[Job], Value], items: list[Job]
    ) -> Iterator[tuple[int, Value | Exception]]:
        waiting = deque(enumerate(items))
        running: dict[Future[Value], tuple[int, loky.ProcessPoolExecutor]] = {}

        def feed() -> None:
            while waiting and len(running) < self._jobs:
                index, item = waiting.popleft()
                self._busy.add(executor := self._idle.pop() if self._idle else _new_process())
                running[executor.submit(function, item)] = index, executor

        try:
            feed()
            while running:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    (index, executor), outcome = running.pop(future), _attempt(future.result)
                    self._busy.remove(executor)
                    if isinstance(outcome, BrokenExecutor):
                        outcome = TegmentumError("its process died; was it out of memory?")
                    else:
                        self._idle.append(executor)
                    feed()
                    yield index, outcome
        finally:
            self._kill(executor for _, executor in running.values())

    def _kill(self, executors: Iterable[loky.ProcessPoolExecutor]) -> None:
        for executor in self._busy.intersection(executors):
            self._busy.remove(executor)
            executor.shutdown(kill_workers=True)

    def _on_dask(
        self, function: Callable[[Job], Value], items: list[Job]
    ) -> Iterator[tuple[int, Value | Exception]]:
        client = self._client = self._client or _connect(str(self._scheduler))
        from distributed import as_completed

        indices = {client.submit(function, item, pure=False): index for index, item in enumerate(items)}
        finished, had_workers = as_completed(indices, loop=client.loop), True
        try:
            while indices:
                has_workers = bool(client.nthreads())
                if had_workers and not has_workers:
                    note = f"the scheduler at {self._scheduler} has no workers; waiting for one to join"
                    tqdm.write(note, file=sys.stderr)
                had_workers, next_look = has_workers, time.monotonic() + _LOOK_EVERY
                while indices and time.monotonic() < next_look:
                    for future in finished.next_batch(block=False):
                        yield indices.pop(future), _attempt(future.result)
                    time.sleep(0.02)
        finally:
            for future in indices:
                future.release()  # which cancels it


def completed(
    function: Callable[[Job], Value],
    items: Iterable[Job],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[int, Value | Exception], None, None]:
    """`Workers.completed`, for a single batch."""
    with Workers(jobs, scheduler) as workers:
        yield from workers.completed(function, items)


def _attempt(function: Callable[..., Value], *arguments: Any) -> Value | Exception:
    try:
        return function(*arguments)
    except SystemExit as stop:  # it would end the whole batch, perhaps with the status of a success
        return TegmentumError(f"it called sys.exit({stop.code!r})")
    except Exception as error:
        return error


def _new_process() -> loky.ProcessPoolExecutor:
    """A worker's death breaks its whole executor, so each worker has its own."""
    return loky.ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(),))


def _start_worker(parent: int) -> None:
    """Leave stop signals to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _connect(address: str) -> Any:
    if not find_spec("distributed"):
        raise TegmentumError("a scheduler needs Dask: `pip install 'tegmentum[cluster]'`")
    from distributed import Client

    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
