"""Grid worlds drawn in text."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from tegmentum.errors import InputError
from tegmentum.files import read_text
from tegmentum.interventions import Share
from tegmentum.schema import Description
from tegmentum.tasks.finite import Finite
from tegmentum.tasks.limits import MAX_NAMES, Amount, check_limit
from tegmentum.tasks.schedule import ScheduledPhase
from tegmentum.tasks.world import ARROWS, Branch, Dynamics, Layout, phases_field

WALL, START = "#", "S"
POLICY = {"^": "up", ">": "right", "V": "down", "<": "left"}
_SPACING = re.compile(r'[\s,;"]')
Place = tuple[int, int]
Symbol = Annotated[str, Field(pattern=r'^[^\s,;"#]$')]


class Cell(Description):
    reward: Amount = 0
    """Paid on entering, beside the step reward."""
    terminal: bool = True


class GridPhase(ScheduledPhase):
    grid: str = ""
    policy: str | None = None


class Grid(Finite):
    defining_key = "grid"

    grid: str = ""
    policy: str = ""
    slip: Share = 0
    """The chance that a move goes sideways, half of it to each side."""
    legend: dict[Symbol, Cell] = Field(default_factory=dict)
    phase: tuple[GridPhase, ...] = phases_field()

    @classmethod
    def inline(cls, key: str, value: Any, folder: Path) -> Any:
        if key in ("grid", "policy") and re.fullmatch(r"(?i).+\.(txt|csv|tsv|map|grid)", str(value)):
            return read_text(folder / value, max_bytes=1_000_000)
        return value

    def _cells(self, index: int) -> tuple[Place, dict[Place, Cell], list[Place]]:
        """The grid's shape, its cells other than walls, and its starts."""
        floor, goal = Cell(terminal=False), Cell(reward=1)
        legend = {".": floor, START: floor, "G": goal, "+": goal, "-": Cell(reward=-1), **self.legend}
        shape, symbols = _read("grid", self.phase[index].grid or self.grid, [WALL, *legend])
        cells = {place: legend[symbol] for place, symbol in symbols.items() if symbol != WALL}
        check_limit("grid cells", len(cells), MAX_NAMES["states"])
        starts = [place for place, cell in cells.items() if symbols[place] == START and not cell.terminal]
        if not starts:
            raise InputError(f"the grid has no start; mark one with {START}")
        return shape, cells, starts

    def _policy(self, index: int, shape: Place) -> dict[Place, str]:
        text = self.phase[index].policy
        if not (text := self.policy if text is None else text):
            return {}
        own_shape, symbols = _read("policy", text, [*POLICY, *"#.SG+-", *self.legend])
        if own_shape != shape:
            raise InputError(f"the policy has {own_shape} rows and columns, but the grid has {shape}")
        return {
            place: POLICY[symbol.upper()] for place, symbol in symbols.items() if symbol.upper() in POLICY
        }

    def dynamics(self, index: int) -> Dynamics:
        shape, cells, starts = self._cells(index)
        policy = self._policy(index, shape)

        def move(place: Place, down: int, right: int, probability: float) -> Branch:
            target = place[0] + down, place[1] + right
            if target not in cells:
                return Branch(_name(place, shape), probability, self.step_reward)
            return Branch(_name(target, shape), probability, self.step_reward + cells[target].reward)

        def results(place: Place, down: int, right: int) -> list[Branch]:
            ways = [
                (down, right, 1 - self.slip),
                (right, down, self.slip / 2),
                (-right, -down, self.slip / 2),
            ]
            return [move(place, *way) for way in ways if way[2]]

        moves = {
            _name(place, shape): {
                action: results(place, *arrow)
                for action, arrow in ARROWS.items()
                if policy.get(place, action) == action
            }
            for place, cell in cells.items()
            if not cell.terminal
        }
        return Dynamics(moves, {_name(place, shape): 1 / len(starts) for place in starts})

    def layout(self, index: int) -> Layout:
        shape, cells, _ = self._cells(index)
        ends = {
            _name(at, shape): cell.reward / self.standard_reward
            for at, cell in cells.items()
            if cell.terminal
        }
        return Layout(shape, {_name(place, shape): place for place in cells}, dict(ARROWS), ends)


def _name(place: Place, shape: Place) -> str:
    """Counted from 1 at the bottom left, as in Russell & Norvig."""
    return f"x{place[1] + 1}y{shape[0] - place[0]}"


def _filled(line: str) -> list[int]:
    """Which of a spreadsheet row's cells hold something. Dropping an empty one would shift the rest."""
    return [column for column, cell in enumerate(re.split("[,;]", line)) if _SPACING.sub("", cell)]


def _read(what: str, text: str, known: list[str]) -> tuple[Place, dict[Place, str]]:
    """A drawing's shape and the symbol at each place. Spaces and a spreadsheet's separators are dropped."""
    check_limit(f"characters of {what}", len(text), 1_000_000)
    lines = [line for line in text.splitlines() if _SPACING.sub("", line)]
    rows = [_SPACING.sub("", line) for line in lines]
    if not rows:
        raise InputError(f"the {what} is empty")
    margin = _filled(lines[0])[0]
    spelling = {symbol.lower(): symbol for symbol in known} | {symbol: symbol for symbol in known}
    for number, (row, line) in enumerate(zip(rows, lines, strict=True), 1):
        if strange := next((symbol for symbol in row if symbol not in spelling), None):
            raise InputError(f"{what} row {number}: unknown symbol {strange!r}; use {' '.join(known)}")
        filled = _filled(line)
        if filled[0] != margin or filled[-1] - filled[0] >= len(filled):
            raise InputError(f"{what} row {number} has an empty cell; floor is '.'")
        if len(row) != len(rows[0]):
            raise InputError(
                f"{what} row {number} has {len(row)} cells, not {len(rows[0])}; floor is '.', not a space"
            )
    symbols = {(r, c): spelling[symbol] for r, row in enumerate(rows) for c, symbol in enumerate(row)}
    return (len(rows), len(rows[0])), symbols
