"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import SequenceMatcher


class TegmentumError(Exception):
    """A failure that its message explains in full; the command line prints it without a traceback."""


class InputError(TegmentumError, ValueError):
    """A user's mistake."""


class WriteError(TegmentumError):
    """A file cannot be written, as on a full disk."""


class Missing(InputError):
    """A recording lacks what a figure or an analysis needs. Its argument names that."""

    def __str__(self) -> str:
        return f"the recording has no {self.args[0]}"


class RangeWarning(UserWarning):
    """A run left the range in which its circuit works, so its results may mislead."""


class SeedWarning(UserWarning):
    """An environment does not follow the seed, so its run cannot be repeated."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest that do: up to three, if they tie."""
    typed = name.casefold()[:200]
    similarity = {choice: SequenceMatcher(None, choice.casefold(), typed).ratio() for choice in valid}
    best = max(similarity.values(), default=0)
    if best >= 0.5:
        nearest = [repr(choice) for choice in similarity if similarity[choice] == best][:3]
        return InputError(f"unknown {kind} {name!r}; did you mean {' or '.join(nearest)}?")
    listed = ", ".join(list(similarity)[:20]) or "none"
    return InputError(f"unknown {kind} {name!r}; the choices are: {listed}")
