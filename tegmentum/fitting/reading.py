"""From a user's table and options to a target for each animal."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from tegmentum.analysis.sensor import Kernel, read_kernel
from tegmentum.analysis.spikes import RESPONSE
from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.errors import InputError, unknown
from tegmentum.experiments.compare import read_psth
from tegmentum.experiments.replaying.script import LEAD_IN
from tegmentum.experiments.replaying.sessions import Sessions, read_sessions
from tegmentum.fitting.free import FOR_CHOICES, FOR_RESPONSES, FOR_TRACES, Bounds
from tegmentum.fitting.payoffs import payoffs
from tegmentum.fitting.search import GENERATION
from tegmentum.fitting.split import UNUSED, split_rows, split_trace
from tegmentum.fitting.targets import Choices, Responses, Target, Traces
from tegmentum.names import legible
from tegmentum.schema import Description
from tegmentum.tasks import Task

Table: TypeAlias = str | Path | pd.DataFrame | Sessions
EVERYONE = "all"
"""The animal's name in a pooled fit, and in a table that names none."""
_CHANCE = "chance."
_MOST_CONDITIONS = 16  # amounts; more are put in bins


class Settings(Description):
    """`tegmentum.fit` documents these."""

    columns: dict[str, str] = {}
    missed: tuple[str, ...] = ()
    carry: bool = False
    longest_gap: float | None = None
    deliberation: float | None = None
    signal: Literal["rate", "sensor"] = "rate"
    align: str | None = None
    window: tuple[float, float] | None = None
    modulator: str | None = None
    baiting: bool = False
    hold_out: float = Field(default=0.25, ge=0.05, le=0.95)
    trials: int | None = Field(default=None, ge=1)
    pool: bool = False
    evaluations: int | None = Field(default=None, ge=GENERATION, le=2_000)
    seed: int = Field(default=0, ge=0, lt=2**63)

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.window and not 0 <= self.window[0] <= self.window[1] - 0.02 <= 2 * LEAD_IN - 0.02:
            raise InputError(f"the window must last 0.02 s or more, between 0 and {2 * LEAD_IN:g} s")
        return self

    def refuse(self, names: Sequence[str], reason: str) -> None:
        """An option that would do nothing is a mistake."""
        for name in names:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise InputError(f"{name} has no use {reason}")


class Data(NamedTuple):
    name: str
    kind: Literal["choices", "responses", "traces"]
    targets: dict[str, Target]
    """By animal."""
    default_free: Bounds
    description: str
    """How the table was understood."""
    left_out: Sequence[str] = ()
    """A note for each part of it that cannot be used."""


def read_data(
    table: Table,
    task: Task | None,
    kernel: Kernel | None,
    brain: Brain,
    settings: Settings,
    variables: Mapping[str, Any],
) -> Data:
    """`variables` are those of the task, as ``task.NAME``."""
    options = {"seed": settings.seed, "set": variables}
    circuit = brain.circuit
    if task is not None:
        return _traces(table, task, kernel, brain, settings, options)
    options |= settings.model_dump(include={"carry", "longest_gap", "deliberation"})
    sessions, further = _sessions(table, settings)
    rows = sessions.rows
    parts = pd.concat(
        split_rows(own, settings.hold_out, settings.trials, settings.carry)
        for _, own in rows.groupby("animal")
    ).sort_index()
    used = sessions.subset(parts != UNUSED)
    rows = used.rows.assign(part=parts)
    names = pd.Series(EVERYONE, rows.index) if settings.pool else rows["animal"].replace("", EVERYONE)
    animals = {name: used.subset(names == name) for name in names.unique()}
    targets: dict[str, Target] = {}
    if "response" in further:
        settings.refuse(["baiting"], "in a fit to responses")
        observed, moment = _responses(rows, used, further["response"], settings.align)
        sensor, window = _sensor(kernel, circuit, settings), settings.window or RESPONSE
        for name, own in animals.items():
            targets[name] = Responses(
                observed=observed[names[observed.index] == name],
                sessions=own,
                options=options,
                signal=settings.signal,
                sensor=sensor,
                moment=moment,
                window=window,
            )
        return Data(sessions.name, "responses", targets, FOR_RESPONSES, sessions.describe())
    reason = "in a fit to choices; to fit dopamine, name the column whose role is response"
    settings.refuse(["signal", "align", "window", "modulator"], reason)
    if kernel is not None:
        raise InputError(f"a kernel has no use {reason}")
    chance = _chance_columns(further, sessions.actions, settings.baiting)
    for name, own in animals.items():
        counted = (own.rows["choice"] != "") & (own.rows["offered"].map(len) > 1)
        targets[name] = Choices(
            observed=rows.loc[own.rows.index[counted]],
            sessions=own,
            options=options,
            payoffs=payoffs(own, chance, settings.baiting),
        )
    return Data(sessions.name, "choices", targets, FOR_CHOICES, sessions.describe())


def _sessions(table: Table, settings: Settings) -> tuple[Sessions, dict[str, str]]:
    """The sessions, and the columns whose roles only a fit knows."""
    columns = dict(settings.columns)
    further = {
        role: columns.pop(role) for role in [*columns] if role == "response" or role.startswith(_CHANCE)
    }
    if isinstance(table, Sessions) and (columns or settings.missed):
        raise InputError(
            "these sessions have been read already; give `columns` and `missed` to read_sessions"
        )

    def read() -> Sessions:
        wanted = list(dict.fromkeys(further.values()))
        if not isinstance(table, Sessions):
            return read_sessions(table, columns, wanted, settings.missed)
        for column in set(wanted) - set(table.extra):
            raise InputError(f"the sessions lack the column {column!r}; give it to read_sessions as `extra`")
        return table

    sessions = read()
    if sessions.kind == "events" and "response" not in further:
        further["response"] = "response"
        try:
            sessions = read()
        except InputError as error:
            raise InputError(f"events are fitted to a column whose role is response, but {error}") from None
    ignored = [name for name in sessions.ignored if name not in further.values()]
    return replace(sessions, headers=sessions.headers | further, ignored=ignored), further


def _chance_columns(further: Mapping[str, str], actions: Sequence[str], baiting: bool) -> dict[str, str]:
    spelling = {action.casefold(): action for action in actions}
    columns = {}
    for role, column in further.items():
        if (action := role.removeprefix(_CHANCE).casefold()) not in spelling:
            raise unknown("role", role, [_CHANCE + each for each in actions])
        columns[spelling[action]] = column
    if (columns or baiting) and (lacking := [action for action in actions if action not in columns]):
        raise InputError(f"name a column for each action's chance of paying, {_CHANCE}{lacking[0]} too")
    return columns


def _responses(
    rows: pd.DataFrame, sessions: Sessions, column: str, align: str | None
) -> tuple[pd.DataFrame, str]:
    """The rows that have a response, each with its condition; and the moment that they are aligned to."""
    moments = ("outcome", "state") if sessions.kind == "choices" else ("outcome", "cue")
    if align not in (None, *moments):
        raise unknown("moment to align to", str(align), moments)
    rows = rows.assign(recorded=sessions.extra[column])
    if sessions.kind == "choices":
        rows = rows[rows["choice"] != ""]
        if align == "state":
            conditions = rows["state"]
        else:
            conditions = (rows["state"] + ": " if len(sessions.states) > 1 else "") + _sizes(rows["reward"])
    else:
        if (
            align or "cue_time" in sessions.headers
        ):  # there a row is a trial, with one response for two events
            rows = rows[(rows["event"] == "cue") == (align == "cue")]
        conditions = rows["name"].where(rows["event"] == "cue", rows["type"] + ": " + _sizes(rows["amount"]))
    observed = rows.assign(condition=conditions)[["line", "session", "part", "condition", "recorded"]]
    return observed.dropna(subset="recorded"), align or "outcome"


def _sizes(amounts: pd.Series) -> pd.Series:
    if amounts.nunique() > _MOST_CONDITIONS:
        amounts = amounts.groupby(np.ceil(amounts.rank(pct=True) * 8)).transform("median")
    return amounts.map("{:.3g}".format).astype(str)


def _sensor(kernel: Kernel | None, circuit: Circuit, settings: Settings) -> dict[str, Any]:
    if settings.signal == "rate":
        if kernel is not None or settings.modulator:
            raise InputError("a kernel and a modulator describe a sensor; set the signal to 'sensor'")
        if not circuit.roles.error:
            raise InputError(f"the circuit {circuit.name!r} has no population whose role is the error")
        return {}
    if (modulator := settings.modulator or "dopamine") not in circuit.modulators:
        raise unknown("modulator", modulator, circuit.modulators)
    # The workers of a cluster may not see the file.
    return {
        "kernel": read_kernel(kernel) if isinstance(kernel, str | Path) else kernel,
        "modulator": modulator,
    }


def _traces(
    table: Table, task: Task, kernel: Kernel | None, brain: Brain, settings: Settings, options: dict[str, Any]
) -> Data:
    of_sessions = ["missed", "carry", "longest_gap", "deliberation", "window", "baiting", "trials", "pool"]
    settings.refuse(of_sessions, "in a fit to a task's mean traces")
    if not isinstance(table, str | Path):
        raise InputError("with a task, the table is the path of a PSTH or a photometry trace, as for compare")
    recorded, notes = read_psth(Path(table).expanduser(), settings.signal, settings.columns)
    observed = recorded.rename(columns={"condition": "trials", "label": "condition"})
    observed = observed.reset_index(names="line")[["line", "trials", "condition", "time", "recorded", "sem"]]
    parts = observed.groupby("condition")["line"].transform(
        lambda own: split_trace(len(own), settings.hold_out)
    )
    target = Traces(
        observed=observed.assign(part=parts),
        options=options,
        signal=settings.signal,
        sensor=_sensor(kernel, brain.circuit, settings),
        task=task,
        align=settings.align or "start",
    )
    covered, left_out = target.traces(brain)  # only a run tells which kinds of trial the task has
    target = replace(target, observed=target.observed.loc[covered.index])
    description = f"Traces: {', '.join(target.observed['condition'].unique())}"
    return Data(
        legible(Path(table).stem), "traces", {EVERYONE: target}, FOR_TRACES, description, notes + left_out
    )
