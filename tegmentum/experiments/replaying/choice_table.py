"""A table with a row per choice."""

import json
from collections.abc import Sequence
from contextlib import suppress
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from tegmentum.errors import InputError
from tegmentum.experiments.replaying.columns import (
    check_order,
    payoffs,
    plain_label,
    read_amounts,
    read_labels,
    refuse_first,
    same_spelling,
)
from tegmentum.tables import Table, is_missing
from tegmentum.tasks.limits import MAX_NAMES
from tegmentum.tasks.payoff import outcome_name

ONLY_STATE = "choice"
"""The name of the state, in a table that gives none."""
_MISSED = ("none", "miss", "missed", "no response", "no_response", "timeout", "omission", "omitted", "-")


def read_choices(table: Table, rows: pd.DataFrame, missed: list[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The rows of a choice table, and the names in it."""
    no_choice = {plain_label(word).casefold() for word in (*_MISSED, *missed)}
    choices = pd.Series(
        ["" if c.casefold() in no_choice else c for c in read_labels(table, "choice", blanks=True)]
    )
    made = choices != ""
    if not made.any():
        raise InputError(f"{table.path}: every trial in {table.headers['choice']!r} was missed")
    if choices[made].nunique() > MAX_NAMES["actions"]:
        raise InputError(
            f"{table.path}: {table.headers['choice']!r} has {choices[made].nunique():,} different choices; "
            f"the limit is {MAX_NAMES['actions']}"
        )
    rewards = read_amounts(table, "reward")
    refuse_first(
        table, np.isnan(rewards) & made, "reward", "is missing after a choice; write 0 for no reward"
    )
    times = np.array(table.seconds("time", nan))
    if "time" in table:
        refuse_first(table, np.isnan(times) & made, "time", "is missing")
        check_order(table, rows, times, "time")
    offers, actions = _offers(table, choices)
    rows = rows.assign(
        time=times,
        state=[state or ONLY_STATE for state in read_labels(table, "state")],
        offered=offers,
        block=read_labels(table, "block", blanks=True),
        choice=choices,
        reward=np.nan_to_num(rewards),
    )
    states = sorted(set(rows["state"]))
    names = {"trial_types": states, "state_names": states, "action_names": actions, "episodes": len(rows)}
    return rows, names | {"paid": payoffs(rows["reward"], rows["reward"].map(outcome_name))}


def _offers(table: Table, choices: pd.Series) -> tuple[list[tuple[str, ...]], list[str]]:
    """What was on offer in each trial, and all the actions. An empty cell offers them all."""
    cells, taken = table.text("offered"), sorted(set(choices) - {""})
    listed = {cell: _listed(cell, taken) for cell in dict.fromkeys(cells)}
    spelling = same_spelling([*taken, *(name for names in listed.values() for name in names)])
    actions = sorted(set(spelling.values()))
    menus = {cell: tuple(sorted({spelling[n] for n in names}) or actions) for cell, names in listed.items()}
    offers = [menus[cell] for cell in cells]
    lacking = [bool(choice) and choice not in offer for choice, offer in zip(choices, offers, strict=True)]
    refuse_first(
        table, lacking, "offered", "lacks the choice that was made; list the actions as in left|right"
    )
    return offers, actions


def _listed(cell: str, taken: Sequence[str]) -> list[str]:
    """The names in a cell: one, a JSON list, or several with ``|``, ``;``, commas or spaces between them."""
    if is_missing(cell):
        return []
    if cell in taken:
        return [cell]
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return [str(name) for name in json.loads(cell)]
    cell = cell.strip("[]()")
    separator = next((mark for mark in "|;,/+" if mark in cell), None)
    return [name for part in cell.split(separator) if (name := part.strip(" '\""))]
