"""A running binary, whose arrays Python reads and writes over a pipe."""

import json
import signal
import struct
import subprocess
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE
from typing import IO, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from tegmentum.errors import InputError, TegmentumError

_GET, _DRAIN, _SET, _FILL, _RUN, _DECIDE = range(6)
_MESSAGE = struct.Struct("iiqqdd")
_PIPE_BYTES = 4096  # any pipe holds so many


def _start(binary: Path) -> subprocess.Popen[bytes]:
    """Start a simulator that outlasts the signals that stop a run, so that the brain can still be read.

    It exits when its input closes, as when Python dies.
    """
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
    try:  # the child inherits the mask
        return subprocess.Popen([binary], stdin=PIPE, stdout=PIPE, start_new_session=True)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _Question(NamedTuple):
    array: str
    sent: int
    """How many bytes of commands had been sent when it was asked."""
    answer: list[np.ndarray]


class Process:
    """Commands are only queued, so Python goes on while the binary works, until it needs an answer."""

    def __init__(self, folder: Path, sizes: Mapping[str, int]) -> None:
        """`sizes` says how many cells of each group are in use."""
        manifest = json.loads((folder / "manifest.json").read_text())
        self.arrays: dict[str, tuple[int, str, int]] = {
            name: (number, dtype, min(size, sizes.get(name.partition(".")[0], size)))
            for name, (number, dtype, size) in manifest["arrays"].items()
        }
        """Each array's number, type and length, which is 0 if it can change."""
        self._child = _start(folder / "main")
        self._in_step = True
        """False once a message was cut short, after which neither end could make sense of the pipe."""
        self._commands, self._replies = (
            cast(IO[bytes], self._child.stdin),
            cast(IO[bytes], self._child.stdout),
        )
        self._unanswered: deque[_Question] = deque()
        self._sent = 0
        for clock, dt in manifest["clocks"].items():
            self[f"{clock}.dt"] = [dt]
        for group, size in sizes.items():
            self[f"{group}._size"] = [size]

    @property
    def pid(self) -> int:
        return self._child.pid

    def __setitem__(self, name: str, value: ArrayLike) -> None:
        number, dtype, size = self.arrays[name]
        array = np.ascontiguousarray(value, dtype)
        if size and array.size != size:
            raise ValueError(f"{name} holds {size} values, not {array.size}")
        self._send(_MESSAGE.pack(_SET, number, 0, array.nbytes, 0, 0) + array.tobytes())

    def __getitem__(self, name: str) -> np.ndarray:
        return self.ask(name)()

    def ask(self, name: str, empty: bool = False) -> Callable[[], np.ndarray]:
        """A function that waits for an array, as it is after the commands so far. `empty` then clears it."""
        number, _, size = self.arrays[name]
        self._send(_MESSAGE.pack(_DRAIN if empty else _GET, number, 0, 0, 0, 0), flush=True)
        self._unanswered.append(question := _Question(name, self._sent, []))

        def answer() -> np.ndarray:
            self._receive(until=question.sent)
            return question.answer[0][: size or None]

        return answer

    def fill(self, name: str, cells: slice, value: float, add: bool = False) -> None:
        number, dtype, size = self.arrays[name]
        if dtype[1] != "f" or size < cells.stop:
            raise InputError(
                f"a sense cannot change {name.partition('.')[2]}: it is not a float of each cell"
            )
        self._send(_MESSAGE.pack(_FILL, number, cells.start, cells.stop - cells.start, add, value))

    def run(self, steps: int) -> None:
        self._send(_MESSAGE.pack(_RUN, 0, 0, steps, 0, 0), flush=True)

    def decide(self, steps: int) -> tuple[int, np.ndarray]:
        """Run until a channel's spikes reach its quorum. Returns the step, and what each channel lacks."""
        self._send(_MESSAGE.pack(_DECIDE, self.arrays["quorum"][0], 0, steps, 0, 0), flush=True)
        self._receive(until=self._sent)
        with self._exchange():
            return self._integer(), self._array("quorum")

    def close(self) -> None:
        self._child.kill()
        with suppress(BrokenPipeError):
            self._commands.close()
        self._replies.close()
        self._child.wait()

    def _send(self, message: bytes, flush: bool = False) -> None:
        self._sent += len(message)
        self._receive(until=self._sent - _PIPE_BYTES)  # or both ends could wait to write
        with self._exchange():
            self._commands.write(message)
            if flush:
                self._commands.flush()

    def _receive(self, until: int) -> None:
        """Read the answers to the questions that were asked in the first `until` bytes of commands."""
        while self._unanswered and self._unanswered[0].sent <= until:
            with self._exchange():
                self._unanswered[0].answer.append(self._array(self._unanswered[0].array))
                self._unanswered.popleft()

    @contextmanager
    def _exchange(self) -> Iterator[None]:
        if not self._in_step:
            raise TegmentumError("the connection to the simulator was lost")
        self._in_step = False
        try:
            yield
        except BrokenPipeError:
            raise self._died() from None
        self._in_step = True

    def _read(self, size: int) -> bytes:
        data = self._replies.read(size)
        if len(data) < size:
            raise self._died()
        return data

    def _integer(self) -> int:
        return struct.unpack("q", self._read(8))[0]

    def _array(self, name: str) -> np.ndarray:
        return np.frombuffer(self._read(self._integer()), self.arrays[name][1])

    def _died(self) -> TegmentumError:
        return TegmentumError(
            f"the simulator stopped with status {self._child.wait()}; was it out of memory?"
        )
