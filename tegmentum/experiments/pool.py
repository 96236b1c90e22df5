"""Map a function over jobs, in local processes or on the workers of a Dask scheduler."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from importlib.util import find_spec
from typing import Any, TypeVar

import loky

from tegmentum.errors import InputError, TegmentumError
from tegmentum.experiments.stopping import STOP_SIGNALS

Job = TypeVar("Job")
Value = TypeVar("Value")


def completed(
    function: Callable[[Job], Value],
    items: Iterable[Job],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[int, Value | Exception], None, None]:
    """Each item's index with its result, or with the exception that it raised, as they finish.

    `jobs` is the number of processes: one per core by default, and 1 means this one. Closing the
    generator stops whatever still runs.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}")
    items = list(items)
    workers = min(jobs or loky.cpu_count(), len(items))
    if scheduler is not None:
        yield from _on_dask(function, items, scheduler)
    elif workers > 1:
        yield from _in_processes(function, items, workers)
    else:
        yield from ((index, _attempt(function, item)) for index, item in enumerate(items))


def _attempt(function: Callable[..., Value], *arguments: Any) -> Value | Exception:
    try:
        return function(*arguments)
    except Exception as error:
        return error


def _in_processes(
    function: Callable[[Job], Value], items: list[Job], workers: int
) -> Iterator[tuple[int, Value | Exception]]:
    # A worker's death breaks its whole executor, so each worker has its own.
    def worker() -> loky.ProcessPoolExecutor:
        return loky.ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(),))

    waiting, executors = deque(enumerate(items)), [worker() for _ in range(workers)]
    running: dict[Future[Value], tuple[int, int]] = {}

    def feed(slot: int) -> None:
        if waiting:
            index, item = waiting.popleft()
            running[executors[slot].submit(function, item)] = index, slot

    try:
        for slot in range(workers):
            feed(slot)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                (index, slot), outcome = running.pop(future), _attempt(future.result)
                if isinstance(outcome, BrokenExecutor):
                    executors[slot] = worker()
                    outcome = TegmentumError("its process died; was it out of memory?")
                feed(slot)
                yield index, outcome
    finally:
        for executor in executors:
            executor.shutdown(kill_workers=bool(running))


def _start_worker(parent: int) -> None:
    """Leave stop signals to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _on_dask(
    function: Callable[[Job], Value], items: list[Job], address: str
) -> Iterator[tuple[int, Value | Exception]]:
    if not find_spec("distributed"):
        raise TegmentumError("a scheduler needs Dask: `pip install 'tegmentum[cluster]'`")
    from distributed import Client, as_completed

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        indices = {client.submit(function, item, pure=False): index for index, item in enumerate(items)}
        for future in as_completed(indices, loop=client.loop):
            yield indices.pop(future), _attempt(future.result)
