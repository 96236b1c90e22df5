"""Any finite Markov decision process, as a table of transitions."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any
from unicodedata import normalize

from tegmentum.errors import InputError, unknown
from tegmentum.interventions import Share
from tegmentum.schema import Description
from tegmentum.tables import read_table
from tegmentum.tasks.finite import Finite
from tegmentum.tasks.limits import Amount, Name
from tegmentum.tasks.schedule import ScheduledPhase
from tegmentum.tasks.world import END, Branch, Dynamics, check_names, phases_field

ROUNDING = 0.0101
"""How far from 1 probabilities may add up to, so that three of 0.33 pass."""


class Transition(Description):
    state: Name
    action: Name = "go"
    next: Name = END
    probability: Share = 1
    reward: Amount = 0


class TablePhase(ScheduledPhase):
    transitions: tuple[Transition, ...] = ()
    start: Name | tuple[Name, ...] | dict[Name, Share] = ()


class TransitionTable(Finite):
    defining_key = "transitions"

    transitions: tuple[Transition, ...] = ()
    start: Name | tuple[Name, ...] | dict[Name, Share] = ()
    terminal: tuple[Name, ...] = ()
    phase: tuple[TablePhase, ...] = phases_field()

    @classmethod
    def inline(cls, key: str, value: Any, folder: Path) -> Any:
        return _read_rows(folder / value) if key == "transitions" and isinstance(value, str) else value

    def dynamics(self, index: int) -> Dynamics:
        phase = self.phase[index]
        terminal = {*self.terminal, END}
        rows = [row for row in phase.transitions or self.transitions if row.state not in terminal]
        if not rows:
            raise InputError(f"phase {phase.name!r} has no transitions")
        moves: dict[str, dict[str, list[Branch]]] = {}
        for row in rows:
            branch = Branch(row.next, row.probability, row.reward + self.step_reward)
            moves.setdefault(row.state, {}).setdefault(row.action, []).append(branch)
        try:
            check_names("next state", (row.next for row in rows), [*moves, *self.terminal, END])
        except InputError as error:
            raise InputError(f"{error} (a state that ends the episode is listed in terminal)") from None
        _check_spelling(list(moves), reached={row.next for row in rows})
        for state, offer in moves.items():
            for action, branches in offer.items():
                total = _check_total(f"{action!r} in {state!r}", sum(b.probability for b in branches))
                offer[action] = [Branch(b.next, b.probability / total, b.reward) for b in branches]
        return Dynamics(moves, self._start(phase, list(moves)))

    def _start(self, phase: TablePhase, states: list[str]) -> dict[str, float]:
        start = phase.start or self.start or states[0]
        if not isinstance(start, dict):
            names = [start] if isinstance(start, str) else start
            start = {name: names.count(name) / len(names) for name in names}
        check_names("start state", start, states)
        _check_total("start", sum(start.values()))
        return start


def _check_spelling(states: list[str], reached: set[str]) -> None:
    """Refuse a state that nothing leads to and that is another one typed differently."""

    def fold(name: str) -> str:
        return normalize("NFKC", name).casefold().strip(". ")

    spellings = {fold(state): state for state in states if state in reached}
    for state in states:
        if state not in reached and fold(state) in spellings:
            raise InputError(
                f"nothing leads to the state {state!r}; did you mean {spellings[fold(state)]!r}?"
            )


def _check_total(what: str, total: float) -> float:
    if abs(total - 1) > ROUNDING:
        raise InputError(f"the probabilities of {what} add up to {total:g}, not 1")
    return total


def _read_rows(path: Path) -> list[dict[str, Any]]:
    table = read_table(
        path,
        required={"state": ("from", "s"), "next": ("next_state", "to")},
        optional={"action": ("a",), "probability": ("prob", "p"), "reward": ("r",)},
    )
    # A misspelt optional column would otherwise leave its default in place unnoticed.
    for name in table.ignored:
        for column in get_close_matches(name.casefold(), set(Transition.model_fields) - set(table.cells)):
            raise InputError(f"{path}: {unknown('column', name, [column])}")
    columns: dict[str, list[Any]] = {name: table.text(name) for name in ("state", "action", "next")}
    columns["probability"] = table.numbers("probability", blank=1)
    columns["reward"] = table.numbers("reward", blank=0)
    rows = (zip(columns, row, strict=True) for row in zip(*columns.values(), strict=True))
    return [{name: cell for name, cell in row if cell != ""} for row in rows]
