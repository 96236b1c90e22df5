"""The kinds of column that tables of choices and of events share: names, amounts and times."""

import re
from collections.abc import Callable, Iterable
from math import nan
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.tables import Table, as_number, is_missing
from tegmentum.tasks.limits import MAX_AMOUNT

LONGEST_NAME = 200
_IDENTIFYING = ("animal", "session", "trial", "block")
_WHOLE = re.compile(r"\d+[.,]0+|\d[.,]\d+e\+\d+", re.IGNORECASE)
_NUMERAL = re.compile(r"[-+\N{MINUS SIGN}]?\d*[.,]?\d*(e[-+]\d+)?", re.IGNORECASE)


def refuse_first(table: Table, wrong: ArrayLike, role: str, problem: str) -> None:
    """Refuse the first of the table's rows that is wrong."""
    for row in np.flatnonzero(wrong):
        raise table.refusal(row, role, problem)


def plain_label(cell: str) -> str:
    """A column with a gap turns 1 into 1.0, so a number is spelt in one way. ``25%`` and ``3E5`` stay."""
    number = as_number(cell) if _NUMERAL.fullmatch(cell) and not cell.isdecimal() else None
    return cell if number is None else f"{number + 0:.15g}"


def _plain_identifier(cell: str) -> str:
    """Mouse 12.10 is not mouse 12.1, so only a whole number is respelt."""
    return plain_label(cell) if _WHOLE.fullmatch(cell) else cell


def same_spelling(labels: Iterable[str], plain: Callable[[str], str] = plain_label) -> dict[str, str]:
    """For each label, the first that differs from it only in letter case, or in how an accent is stored."""
    first: dict[str, str] = {}
    return {
        label: first.setdefault(normalize("NFC", plain(label)).casefold(), plain(label))
        for label in dict.fromkeys(labels)
    }


def read_labels(table: Table, role: str, blanks: bool = False) -> list[str]:
    """A column of names. It is all empty if the table lacks it."""
    cells = table.text(role)
    spelling = same_spelling(cells, _plain_identifier if role in _IDENTIFYING else plain_label)
    for cell in spelling:
        if len(cell) > LONGEST_NAME or "\0" in cell:
            raise table.refusal(cells.index(cell), role, f"is not a name of up to {LONGEST_NAME} characters")
        if is_missing(cell):
            if role in table and not blanks:
                raise table.refusal(cells.index(cell), role, "is missing; fill it in on every row")
            spelling[cell] = ""
    return [spelling[cell] for cell in cells]


def read_amounts(table: Table, role: str) -> np.ndarray:
    amounts = np.array(table.numbers(role, nan, truth=True))
    refuse_first(table, abs(amounts) > MAX_AMOUNT, role, f"is over the limit of {MAX_AMOUNT:,}")
    return amounts


def check_order(table: Table, rows: pd.DataFrame, times: ArrayLike, role: str) -> None:
    known = rows.assign(time=times).dropna(subset="time")
    steps = known.groupby(["animal", "session"])["time"].diff().reindex(rows.index)
    problem = "is earlier than the one before it; sort the rows, or name the columns of session and animal"
    refuse_first(table, steps < 0, role, problem)


def payoffs(amounts: pd.Series, names: pd.Series) -> list[dict[str, Any]]:
    """Each outcome's name with its least and greatest amount, as a task lists them."""
    ranges = amounts[amounts != 0].groupby(names).agg(["min", "max"])
    return [{"name": name, "amount": [float(low), float(high)]} for name, low, high in ranges.itertuples()]
