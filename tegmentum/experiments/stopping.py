"""Signals that ask a run to stop: Ctrl-C, a scheduler's SIGTERM, and a closed terminal's SIGHUP."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_ECHO = 0.25  # seconds within which a second signal is the first one, passed on by a wrapper such as timeout
_GRACE = 10.0  # seconds; a scheduler does not ask twice, and SLURM kills 30 s after it asks


class Stopped(KeyboardInterrupt):
    """What any of these signals raises, so that each is handled as Ctrl-C is."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number

    def __str__(self) -> str:
        if self.number == signal.SIGINT:
            return "interrupted"
        return f"stopped by {signal.Signals(self.number).name}"


class StopRequest:
    """In a ``with`` block, a stop signal is only noted, unless an inner block lets it interrupt."""

    def __init__(self) -> None:
        self.stop: Stopped | None = None
        self._first_asked = 0.0
        self._interrupt_after = math.inf
        self._previous: dict[signal.Signals, Any] = {}
        self._reminder: threading.Timer | None = None

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # only it can handle signals
            for number in STOP_SIGNALS:
                # nohup's choice to ignore SIGHUP stands, and so does a program's own handler.
                handler = signal.getsignal(number)
                if number == signal.SIGINT or handler == signal.SIG_DFL or isinstance(handler, StopRequest):
                    self._previous[number] = signal.signal(number, self)
        return self

    def __exit__(self, *error: object) -> None:
        if self._reminder:
            self._reminder.cancel()
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def __call__(self, number: int, frame: object) -> None:
        if self.stop is None:
            self.stop, self._first_asked = Stopped(number), time.monotonic()
            if number != signal.SIGINT:
                self._reminder = threading.Timer(_GRACE, signal.pthread_kill, (threading.get_ident(), number))
                self._reminder.start()
        if time.monotonic() - self._first_asked >= self._interrupt_after:
            self._interrupt_after = math.inf  # what follows is cleaning up
            raise self.stop

    def check(self) -> None:
        """Stop here, if that was asked for."""
        if self.stop:
            raise self.stop

    @contextmanager
    def interrupting(self, at_once: bool) -> Iterator[None]:
        """Let a signal raise wherever the block is: the first signal if `at_once`, or else a second one."""
        self._interrupt_after = 0 if at_once else _ECHO
        try:
            yield
        finally:
            self._interrupt_after = math.inf
