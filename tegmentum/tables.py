"""Tables as people, spreadsheets and MATLAB save them."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from tegmentum.errors import InputError
from tegmentum.files import read_text

Aliases = Mapping[str, Sequence[str]]
"""For each column, the other names that it may go by."""
Row = tuple[int, list[str]]
"""A line's number and its cells."""

_DELIMITERS = ",;\t| "
_TITLE_ROWS = 50
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average"}
_MISSING = {"nan", "na", "n/a", "#n/a", "null"}
# A typographic minus becomes a plain one, and spaces or apostrophes between thousands are dropped.
_PLAIN_DIGITS = str.maketrans("\N{MINUS SIGN}", "-", " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}")
_GROUPING = {".": ",", ",": "."}
"""For each decimal mark, the mark that may then stand between thousands."""
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d+)(\{mark}\d*)?|\{mark}\d+)(e[+-]?\d+)?%?", re.I
    )
    for mark, group in _GROUPING.items()
}


@dataclass(frozen=True)
class Table:
    """The wanted columns of a file, under the caller's names for them."""

    path: str
    delimiter: str
    headers: dict[str, str]
    """For each column, the name or alias that the file used, which may tell its unit."""
    cells: dict[str, list[str]]
    lines: list[int]
    """Each row's line in the file."""
    ignored: list[str]
    """The file's other columns."""

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def text(self, column: str) -> list[str]:
        """A column as written; empty strings if the file lacks it."""
        return self.cells.get(column, [""] * len(self.lines))

    def numbers(self, column: str, blank: float | None = None) -> list[float]:
        """A column as finite numbers. Empty cells become `blank`; if that is NaN, so do NaN and NA."""
        numbers = []
        for line, cell in zip(self.lines, self.text(column), strict=True):
            readings = _readings(cell)
            values = set(readings.values())
            if len(values) > 1:
                values = {readings[mark] for mark in self._decimal_marks}
            if blank is not None and (not cell or (math.isnan(blank) and cell.casefold() in _MISSING)):
                values = {blank}
            if len(values) != 1:
                ambiguous = "could have a decimal mark or a thousands mark; add a 0 or drop the mark"
                problem = ambiguous if values else "is not a number"
                raise InputError(f"{self.path}, line {line}: {column} {cell[:40]!r} {problem}")
            numbers.append(values.pop())
        return numbers

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """What 1,234 or 1.234 can mean here, by the cells that can be read in one way only."""
        readings = map(_readings, set(chain.from_iterable(self.cells.values())))
        marks = {mark for reading in readings if len(reading) == 1 for mark in reading}
        if marks:
            return marks
        # Files with decimal commas are delimited by semicolons, so in any other a point is a decimal mark.
        has_points = any("." in cell for column in self.cells.values() for cell in column if _readings(cell))
        return {"."} if has_points and self.delimiter != ";" else {".", ","}


def read_table(
    path: str | Path, required: Aliases, optional: Aliases | None = None, *, positional: Sequence[str] = ()
) -> Table:
    """Read the columns that go by these names or aliases, in any letter case and punctuation.

    Title rows, empty rows and other columns are skipped. A file that is all numbers, with no header, has
    the columns of `positional` in that order.
    """
    text = read_text(path)
    wanted = {**required, **(optional or {})}
    known = {
        _key(alias): (column, alias) for column, aliases in wanted.items() for alias in (*aliases, column)
    }
    try:
        delimiter, header, rows = _find_header(text, known, required, positional)
        body = [(line, cells) for line, cells in rows if cells != header]
    except (csv.Error, InputError) as error:
        raise InputError(f"{path}: {error}") from None
    places: dict[str, int] = {}
    for place, cell in enumerate(header):
        if _key(cell) in known and (first := places.setdefault(known[_key(cell)][0], place)) != place:
            raise InputError(f"{path}: the columns {header[first]!r} and {cell!r} mean the same; keep one")
    if not body:
        raise InputError(f"{path} has no rows under its header")
    last_line, (label, *_) = body[-1]
    if _key(label) in _SUMMARIES and sum(cells[0] == label for _, cells in body) == 1:
        raise InputError(f"{path}, line {last_line}: {label!r} looks like a summary of the rows; remove it")
    for line, cells in body:
        if len(cells) == 1 < len(header):
            raise InputError(f"{path}, line {line}: {cells[0][:40]!r} is not a row of the table")
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {line}: {len(cells)} cells under {len(header)} column names")
        cells.extend([""] * (len(header) - len(cells)))
    return Table(
        path=str(path),
        delimiter=delimiter,
        headers={column: known[_key(header[place])][1] for column, place in places.items()},
        cells={column: [cells[place] for _, cells in body] for column, place in places.items()},
        lines=[line for line, _ in body],
        ignored=[cell for cell in header if cell and _key(cell) not in known],
    )


def _find_header(
    text: str, known: Mapping[str, tuple[str, str]], required: Aliases, positional: Sequence[str]
) -> tuple[str, list[str], Iterator[Row]]:
    """The delimiter under which a row names every required column, that row, and the rows after it."""
    absent = list(required)  # from the row that comes nearest to a header
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter)
        for _, cells in islice(rows, _TITLE_ROWS):
            named = {known[key][0] for key in map(_key, cells) if key in known}
            absent = min(absent, [column for column in required if column not in named], key=len)
            if not absent:
                return delimiter, cells, rows
    for delimiter in ";\t ,":  # commas last, as they may be decimal marks
        for _, cells in islice(_rows(text, delimiter), 1):
            if len(required) <= len(cells) <= len(positional) and all(map(_readings, cells)):
                return delimiter, list(positional[: len(cells)]), _rows(text, delimiter)
    names = " or ".join(map(repr, dict.fromkeys([absent[0], *required[absent[0]]])))
    raise InputError(f"no header row has a column {names}")


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(map(_trim, io.StringIO(text)), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def _trim(line: str) -> str:
    """Where spaces are the delimiter, trailing ones would make an empty cell."""
    return line.rstrip(" \n") + "\n"


def _key(name: str) -> str:
    """``Time (s)`` and ``time_s`` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a finite number."""
    cell = cell.translate(_PLAIN_DIGITS)
    readings = {}
    for mark, group in _GROUPING.items():
        if _NUMBER[mark].fullmatch(cell):
            value = float(cell.removesuffix("%").replace(group, "").replace(mark, "."))
            if math.isfinite(value):
                readings[mark] = value / 100 if cell.endswith("%") else value
    return readings
