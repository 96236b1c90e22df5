"""Tables as people, spreadsheets, MATLAB and labs' programs save them."""

from __future__ import annotations

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tegmentum.errors import InputError, unknown
from tegmentum.files import plain, read_text

if TYPE_CHECKING:
    import pandas as pd

Aliases = Mapping[str, Sequence[str]]
"""For each column, the other names that it may go by."""
Row = tuple[int, list[str]]
"""A line's number and its cells."""

MAX_BYTES = 100_000_000
_MILLISECONDS = re.compile(r"((?<![a-z])|^time)(ms|msec|milliseconds)\W*$")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_DELIMITERS = ",;\t| "
_TITLE_ROWS = 50
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average"}
_MISSING = {"nan", "na", "n/a", "#n/a", "null", "<na>"}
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
    """Empty if the table was not text."""
    headers: dict[str, str]
    """For each column, the name that the file used, which may tell its unit."""
    cells: dict[str, list[str]]
    lines: list[int]
    """Each row's line in the file or, if the table was not text, its number from 1."""
    other_cells: dict[str, list[str]]
    """The file's other columns, under its own names for them."""
    repeated: frozenset[str]
    """The names that more than one column has."""

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    @property
    def ignored(self) -> list[str]:
        """The names of the file's other columns."""
        return list(self.other_cells)

    def including(self, names: Sequence[str]) -> Table:
        """The table with some of its other columns too, under the file's names for them."""
        known = {header: self.cells[column] for column, header in self.headers.items()} | self.other_cells
        for name in names:
            if name not in known:
                raise InputError(f"{self.path}: {unknown('column', name, known)}")
            if name in self.repeated:
                raise InputError(f"{self.path}: several columns are called {name!r}; give each its own name")
        cells, headers = {name: known[name] for name in names}, {name: name for name in names}
        return replace(self, cells=self.cells | cells, headers=self.headers | headers)

    def is_called(self, column: str, names: Sequence[str]) -> bool:
        """Whether the file gave a column one of these names."""
        return _key(self.headers[column]) in map(_key, names)

    def where(self, row: int) -> str:
        """The file and the line of a row, counted from 0, to begin a message with."""
        return f"{self.path}, {'line' if self.delimiter else 'row'} {self.lines[row]}"

    def refusal(self, row: int, column: str, problem: str) -> InputError:
        """The error for one cell."""
        cell = self.text(column)[row][:40]
        return InputError(f"{self.where(row)}: {self.headers.get(column, column)} {cell!r} {problem}")

    def text(self, column: str) -> list[str]:
        """A column as written; empty strings if the file lacks it."""
        return self.cells.get(column, [""] * len(self.lines))

    def numbers(self, column: str, blank: float | None = None, truth: bool = False) -> list[float]:
        """A column as finite numbers.

        Empty cells become `blank`; if that is NaN, so do NaN and NA. With `truth`, yes and true are 1, and
        no and false are 0.
        """
        cells, numbers = self.text(column), {}
        for cell in dict.fromkeys(cells):
            readings = _readings(cell)
            values = set(readings.values())
            if len(values) > 1:
                values = {readings[mark] for mark in self._decimal_marks}
            if blank is not None and (not cell or (math.isnan(blank) and is_missing(cell))):
                values = {blank}
            if truth and cell.casefold() in _TRUTH:
                values = {_TRUTH[cell.casefold()]}
            if len(values) != 1:
                ambiguous = "could have a decimal mark or a thousands mark; add a 0 or drop the mark"
                raise self.refusal(cells.index(cell), column, ambiguous if values else "is not a number")
            numbers[cell] = values.pop()
        return [numbers[cell] for cell in cells]

    def in_milliseconds(self, column: str) -> bool:
        """Whether a column's name ends in ``ms``."""
        return bool(_MILLISECONDS.search(self.headers.get(column, "").casefold()))

    def seconds(self, column: str, blank: float | None = None) -> list[float]:
        """A column of times in seconds, which they are already unless its name says ``ms``."""
        times = self.numbers(column, blank)
        return [time / 1000 for time in times] if self.in_milliseconds(column) else times

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """What 1,234 or 1.234 can mean here, by the cells that can be read in one way only."""
        if not self.delimiter:
            return {"."}
        cells = set(chain.from_iterable(self.cells.values()))
        marks = {mark for reading in map(_readings, cells) if len(reading) == 1 for mark in reading}
        if marks:
            return marks
        # Files with decimal commas are delimited by semicolons, so in any other a point is a decimal mark.
        has_points = any("." in cell for cell in cells if _readings(cell))
        return {"."} if has_points and self.delimiter != ";" else {".", ","}


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or says NaN or NA."""
    return not cell or cell.casefold() in _MISSING


def as_number(cell: str) -> float | None:
    """The number that a cell stands for, with a point as the decimal mark if there is any doubt."""
    return next(iter(_readings(cell).values()), None)


class _Wanted(NamedTuple):
    """The columns to look for."""

    aliases: Aliases
    layouts: Sequence[Sequence[str]]
    """A header must have all the columns in one of these."""
    chosen: Mapping[str, str] | None
    """The names that the user gave to some, or None if there is no way to."""
    or_header: Callable[[Sequence[str]], object] | None
    """Tells a header that will do without any of the layouts."""

    def places(self, header: Sequence[str]) -> dict[str, list[int]]:
        """For each column that a header has, the places that may hold it."""
        chosen, keys = self.chosen or {}, [_key(cell) for cell in header]
        found = {}
        for column, name in chosen.items():
            exact = [place for place, cell in enumerate(header) if cell == name]
            found[column] = exact or [place for place, key in enumerate(keys) if key and key == _key(name)]
        taken = set(chain.from_iterable(found.values()))
        for column in (column for column in self.aliases if column not in chosen):
            names = {_key(name) for name in (column, *self.aliases[column])}
            places = [place for place, key in enumerate(keys) if key in names and place not in taken]
            own = [place for place in places if keys[place] == _key(column)]
            found[column] = own if own and self.chosen is not None else places
        return {column: places for column, places in found.items() if places}

    def absent(self, header: Sequence[str]) -> list[str]:
        """What a header lacks of the layout that it comes nearest to."""
        found = self.places(header)
        nearest = min(
            self.layouts, key=lambda layout: sum(c not in found for c in layout) / (len(layout) or 1)
        )
        return [column for column in dict.fromkeys([*(self.chosen or ()), *nearest]) if column not in found]

    def fits(self, header: Sequence[str]) -> bool:
        if not (absent := self.absent(header)):
            return True
        return bool(self.or_header and absent[0] not in (self.chosen or ()) and self.or_header(header))

    def refusal(self, headers: Sequence[Sequence[str]]) -> InputError:
        """The error if none of these rows will do as the header."""
        header = min(headers, key=lambda cells: (len(self.absent(cells)), -len(cells)), default=[])
        column = self.absent(header)[0]
        if self.chosen and column in self.chosen:
            return unknown("column", self.chosen[column], filter(None, header))
        names = [*dict.fromkeys([column, *self.aliases[column]])]
        problem = f"no header row has a column {' or '.join(map(repr, names[:4]))}"
        if self.chosen is not None:
            present = ", ".join(repr(cell[:30]) for cell in header[:12] if cell) or "none"
            problem += f"; name it with --column {column}=NAME. The columns are: {present}"
        return InputError(problem)

    def table(
        self, path: str, delimiter: str, header: list[str], columns: list[list[str]], lines: list[int]
    ) -> Table:
        places = {}
        for column, (first, *more) in self.places(header).items():
            if more:
                remedy = "keep one" if self.chosen is None else f"choose one with --column {column}=NAME"
                raise InputError(
                    f"{path}: the columns {header[first]!r} and {header[more[0]]!r} mean the same; {remedy}"
                )
            places[column] = first
        if not lines:
            raise InputError(f"{path} has no rows under its header")
        used = set(places.values())
        return Table(
            path=path,
            delimiter=delimiter,
            headers={column: header[place] for column, place in places.items()},
            cells={column: columns[place] for column, place in places.items()},
            lines=lines,
            other_cells={name: columns[k] for k, name in enumerate(header) if name and k not in used},
            repeated=frozenset(name for name, count in Counter(header).items() if count > 1),
        )


def read_table(
    source: str | Path | pd.DataFrame,
    required: Aliases,
    optional: Aliases | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    one_of: Sequence[Sequence[str]] = ((),),
    or_header: Callable[[Sequence[str]], object] | None = None,
    positional: Sequence[str] = (),
) -> Table:
    """Read the columns that go by these names or aliases, in any letter case and punctuation.

    Title rows and empty rows are skipped.

    Args:
        source: A text file, gzipped or not; an NWB file, of which the first table that fits is read; or a
            data frame.
        required: The columns that the table must have.
        optional: Those that it may have.
        columns: The user's own names for some of them. If this is given, even empty, messages point to
            ``--column``, and a column's own name wins over its aliases.
        one_of: Sets of optional columns, of which the table must have one whole.
        or_header: Tells a row that is the header although it has none of these sets.
        positional: The columns, in order, of a file that is all numbers and has no header.
    """
    aliases = {**required, **(optional or {})}
    for column in columns or ():
        if column not in aliases:
            raise unknown("role of a column", column, aliases)
    wanted = _Wanted(aliases, [[*required, *layout] for layout in one_of], columns, or_header)
    if not isinstance(source, str | PathLike):
        if not hasattr(source, "columns"):
            raise InputError(f"a table is a file's path or a data frame, not a {type(source).__name__}")
        return _from_arrays("the table", [{str(name): source[name] for name in source.columns}], wanted)
    path = Path(source).expanduser()
    if path.suffix.casefold() == ".nwb":
        return _from_nwb(path, wanted)
    return _from_text(str(path), wanted, positional)


def _from_text(path: str, wanted: _Wanted, positional: Sequence[str]) -> Table:
    text = read_text(path, MAX_BYTES)
    try:
        delimiter, header, rows = _find_header(text, wanted, positional)
        body = [(line, cells) for line, cells in rows if cells != header]
    except (csv.Error, InputError) as error:
        raise InputError(f"{path}: {error}") from None
    for last_line, (label, *_) in body[-1:]:
        if _key(label) in _SUMMARIES and sum(cells[0] == label for _, cells in body) == 1:
            raise InputError(
                f"{path}, line {last_line}: {label!r} looks like a summary of the rows; remove it"
            )
    for line, cells in body:
        if len(cells) == 1 < len(header):
            raise InputError(f"{path}, line {line}: {cells[0][:40]!r} is not a row of the table")
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {line}: {len(cells)} cells under {len(header)} column names")
    if len(body) * len(header) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} cells")
    columns = [[cells[k] if k < len(cells) else "" for _, cells in body] for k in range(len(header))]
    return wanted.table(path, delimiter, header, columns, [line for line, _ in body])


def _from_nwb(path: Path, wanted: _Wanted) -> Table:
    from hdmf.common import DynamicTable  # these are slow to import
    from pynwb import NWBHDF5IO

    try:
        with NWBHDF5IO(path, "r") as reader:
            file = reader.read()
            tables = [part for part in file.objects.values() if isinstance(part, DynamicTable)]
            tables.sort(key=lambda table: (table is not file.trials, table.name))
            arrays = [{name: table[name] for name in table.colnames} for table in tables]
            return _from_arrays(str(path), arrays, wanted)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"cannot read {path}: No such file or directory") from None
    except Exception as error:  # PyNWB has no one class for a file that it cannot make sense of
        raise InputError(f"cannot read {path} as NWB: {str(error)[:200]}") from None


def _from_arrays(path: str, tables: Sequence[Mapping[str, Any]], wanted: _Wanted) -> Table:
    """The first of some tables that has the wanted columns. Each maps names to arrays."""
    for table in tables:
        if wanted.fits(list(table)):
            columns = [[_as_text(value) for value in plain(array[:])] for array in table.values()]
            return wanted.table(path, "", list(table), columns, list(range(1, len(columns[0]) + 1)))
    raise InputError(f"{path}: {wanted.refusal([list(table) for table in tables])}")


def _as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list):
        return json.dumps([_as_text(item) for item in value]) if value else ""
    return "" if value is None else str(value).strip()


def _find_header(
    text: str, wanted: _Wanted, positional: Sequence[str]
) -> tuple[str, list[str], Iterator[Row]]:
    """The delimiter under which a row names every required column, that row, and the rows after it."""
    tried = []
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter)
        for _, cells in islice(rows, _TITLE_ROWS):
            # A title such as "Time, 12:05" has a column's name, but then a row with more of them follows.
            if wanted.fits(cells) and not _outdone(cells, text, wanted):
                return delimiter, cells, rows
            tried.append(cells)
    for delimiter in ";\t ,":  # commas last, as they may be decimal marks
        for _, cells in islice(_rows(text, delimiter), 1):
            header = list(positional[: len(cells)])
            if len(cells) == len(header) and all(map(_readings, cells)) and wanted.fits(header):
                return delimiter, header, _rows(text, delimiter)
    raise wanted.refusal(tried)


def _outdone(header: list[str], text: str, wanted: _Wanted) -> bool:
    rivals = (cells for delimiter in ",;\t" for _, cells in islice(_rows(text, delimiter), _TITLE_ROWS))
    named = len(wanted.places(header))
    return named < 2 and any(len(wanted.places(cells)) > named and wanted.fits(cells) for cells in rivals)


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
