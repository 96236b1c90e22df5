"""What an experimenter does to the brain, by name. The circuit checks the names and gives them effect."""

from collections.abc import Mapping
from math import ceil
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tegmentum.schema import Description

MOST_PULSES = 100_000

Share = Annotated[float, Field(ge=0, le=1)]
EventKind = Literal["start", "cue", "state", "choice", "outcome", "omission", "end"]


def _shares(entries: Any) -> Any:
    """Read ``["snc=0.6", "stn"]`` as ``{"snc": 0.6, "stn": 1}``."""
    if isinstance(entries, str):
        entries = [entries]
    if not isinstance(entries, list | tuple):
        return entries
    pairs = (str(entry).rpartition("=") for entry in entries)
    return dict((name.strip(), share) if equals else (share.strip(), 1) for name, equals, share in pairs)


def _dotted(table: Any) -> Any:
    """TOML reads an unquoted ``snc.rate = 6`` as a table in a table."""
    if not isinstance(table, Mapping):
        return table
    flat: dict[str, Any] = {}
    for name, value in table.items():
        flat |= {f"{name}.{k}": v for k, v in value.items()} if isinstance(value, Mapping) else {name: value}
    for name, value in flat.items():
        if hasattr(value, "dim"):  # a Brian2 quantity, which would pass as its value in SI units
            raise ValueError(f"give {name} as a plain number here, in the unit that describe shows")
    return flat


Shares = Annotated[dict[str, Share], BeforeValidator(_shares)]
Numbers = Annotated[dict[str, float], BeforeValidator(_dotted)]


class Treatment(Description):
    """Interventions that hold together for a run, a phase or a window.

    A target is a population (``snc``), a projection (``cortex:patch``), one channel of a population
    (``matrix_d1@left``) or an action's channel in every population (``@left``).
    """

    lesion: Shares = {}
    """Target to the share of its cells or synapses that is removed."""
    silence: Shares = {}
    """Target to the share of its cells that light keeps from firing."""
    drive: dict[str, Annotated[float, Field(ge=-10_000, le=10_000)]] = {}
    """Target to the strength of an optogenetic current, in Hz: thresholds per second."""
    gain: dict[str, Annotated[float, Field(ge=0, le=1000)]] = {}
    """Projection to a factor on its synapses' effect."""
    drug: dict[str, float] = {}
    """Drug to dose."""
    set: Numbers = {}
    """Parameter to value, in the unit that ``describe`` shows."""
    learning: bool = True


class Pulses(Description):
    """A train that switches a window on and off."""

    rate: float = Field(gt=0, le=500)
    width: float = Field(ge=0.001)


class Window(Treatment):
    """A treatment that starts `at` seconds after an event and lasts for `duration`."""

    event: EventKind = "start"
    name: str | None = None
    """Only events of this cue, state, action or outcome."""
    at: float = Field(default=0, ge=0, le=3600)
    duration: float = Field(ge=0.001, le=3600)
    trials: tuple[str, ...] = ()
    """Only in trials of these types; in all if empty."""
    probability: Share = 1
    """The share of trials that have the window."""
    pulses: Pulses | None = None

    @model_validator(mode="after")
    def _few_enough(self) -> Self:
        if self.pulses and self.pulses.rate * self.duration > MOST_PULSES:
            raise ValueError(f"a window can have at most {MOST_PULSES:,} pulses")
        return self

    @property
    def label(self) -> str:
        """What the window does, for the recording's events."""
        done = self.model_dump(include=set(Treatment.model_fields), exclude_defaults=True)
        return "; ".join(f"{verb} {', '.join(on)}" if on else "no learning" for verb, on in done.items())

    def intervals(self) -> list[tuple[float, float]]:
        """When the treatment is on, in seconds after the event."""
        if self.pulses is None:
            return [(self.at, self.at + self.duration)]
        starts = (k / self.pulses.rate for k in range(ceil(self.duration * self.pulses.rate - 1e-9)))
        return [
            (self.at + start, self.at + min(start + self.pulses.width, self.duration)) for start in starts
        ]
