"""The command line: a thin layer over the Python API."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from tegmentum.cli.parser import parser
from tegmentum.errors import InputError, TegmentumError


def program() -> int:
    """`main` in a process of its own."""
    gc.set_threshold(100_000)  # imports and figures make many objects and little garbage
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show is still printed
        sys.stdout.reconfigure(
            errors="surrogateescape" if sys.stdout.encoding == "utf-8" else "backslashreplace"
        )
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    """The exit status: 2 for a user's mistake, 1 for another failure, and 128 plus a stop signal's number."""
    try:
        arguments = parser().parse_args(argv)
        from tegmentum.cli.commands import COMMANDS  # not needed for --help

        COMMANDS[arguments.command](arguments)
        sys.stdout.flush()
    except TegmentumError as error:
        return _stop(str(error), error, 2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt as error:
        return _stop(str(error) or "interrupted", error, 128 + getattr(error, "number", signal.SIGINT))
    except MemoryError as error:
        return _stop("out of memory; use fewer cells or states, or record less", error, 1)
    except UnicodeEncodeError as error:
        remedy = "use a UTF-8 locale and UTF-8 file names, or set PYTHONUTF8=1"
        return _stop(f"{error.object!r:.200} cannot be written in {error.encoding}; {remedy}", error, 2)
    except BrokenPipeError:  # as in `tegmentum describe | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        return _stop(str(error), error, 1)
    return 0


def _stop(message: str, error: BaseException, status: int) -> int:
    with suppress(OSError):  # the terminal may have been closed
        print(f"tegmentum: {message}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    return status
