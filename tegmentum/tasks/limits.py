"""The limits on a task, and the types of field that hold to them."""

from typing import Annotated

from pydantic import AfterValidator, Field

from tegmentum.errors import InputError

MAX_TRIALS = 1_000_000
MAX_STEPS = 100_000
MAX_SECONDS = 3_600
MAX_RUN_SECONDS = 10_000_000
MAX_AMOUNT = 1_000_000
MIN_DURATION = 0.001
MIN_STEP_TIME = 0.1  # any sooner after a selection, the circuit can hardly select the same action again
MAX_STEP_TIME = 60
MAX_NAMES = {"cues": 256, "stimuli": 256, "states": 5_000, "actions": 64, "outcomes": 64, "contexts": 64}


def check_limit(what: str, count: float, limit: int) -> None:
    if count > limit:
        raise InputError(f"{count:,.0f} {what} is over the limit of {limit:,}")


def check_weights(weights: tuple[float, ...] | None, count: int, what: str) -> None:
    if weights is not None and (len(weights) != count or not any(weights)):
        raise InputError(f"weights needs {count} numbers, one per {what}, not all zero")


def _ordered(span: tuple[float, ...]) -> tuple[float, ...]:
    if len(span) not in (1, 2) or span[0] > span[-1]:
        raise InputError(f"give one number or [lowest, highest], not {list(span)}")
    return span


def _storable(name: str) -> str:
    if "\0" in name:
        raise InputError(f"{name!r} has a NUL character, which a recording cannot hold")
    return name


Name = Annotated[
    str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True), AfterValidator(_storable)
]
Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS)]
Duration = Annotated[float, Field(ge=MIN_DURATION, le=MAX_SECONDS)]
Amount = Annotated[float, Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT)]
Size = Annotated[float, Field(ge=0, le=MAX_AMOUNT)]
Count = Annotated[int, Field(ge=0, le=MAX_TRIALS)]
PositiveCount = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
Steps = Annotated[int, Field(ge=1, le=MAX_STEPS)]
SecondsRange = Annotated[tuple[Seconds, ...], AfterValidator(_ordered)]
CountRange = Annotated[tuple[Count, ...], AfterValidator(_ordered)]
