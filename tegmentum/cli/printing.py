"""What the commands say about their results."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from tegmentum.circuits.brain import Brain
    from tegmentum.circuits.circuit import Circuit

_REST_TOLERANCE = 0.15


def starting_changes(brain: Brain) -> str:
    """The lesions and parameters that a run starts with, if there is anything to say."""
    from tegmentum.circuits.describe import departures

    changes = "".join(f"  {difference}\n" for difference in departures(brain))
    if brain.origin:
        return f"Continuing {brain.origin}, with\n" + (changes or "  no lesion or changed parameter\n")
    return changes and f"{brain.circuit.name} differs from the default circuit:\n{changes}"


def headlines(summary: Mapping[str, float], error: str | None) -> str:
    """A run's main measures. `error` is the population that carries the error."""
    rows = {"trials": "trials", **_labels(summary, error)}
    return "\n".join(f"  {label:<26}{round(summary[name], 2):>8g}" for name, label in rows.items())


def remark_on_rest(summary: Mapping[str, float], circuit: Circuit) -> str:
    """A line if the error population rests far from the rate that its cells are set to; else nothing."""
    name = circuit.roles.error
    rest, rate = summary.get(f"rest.{name}"), circuit.all_parameters.get(f"{name}.rate")
    if rest is None or rate is None or abs(rest - rate.si) <= _REST_TOLERANCE * rate.si:
        return ""
    return (
        f"note: {name} rests at {rest:.1f} Hz, but its cells are set to {rate.si:g} Hz; "
        "a steady input, a lesion or a treatment has moved it\n"
    )


def effects(table: pd.DataFrame, error: str | None) -> str:
    """One group's rows of a study's effects."""
    lines = [f"  {'':<26}{'intact':>8}{'change':>9}{'95% interval':>20}{'dz':>9}{'p':>9}"]
    for name, label in _labels(table.index, error).items():
        row = table.loc[name]
        interval = f"{row['low']:.3f} to {row['high']:.3f}"
        intact, change, size, p = row[["intact", "difference", "size", "p"]]
        numbers = f"{intact:>8.3f}{change:>+9.3f}{interval:>20}{size:>9.2f}{p:>9.2g}"
        lines.append(f"  {label:<26}{numbers.replace('nan', '  -')}")
    return "\n".join(lines)


def verdicts(scorecard: Path) -> str:
    card = json.loads(scorecard.read_text(encoding="utf-8"))
    return "\n".join(
        f"  {found['name']:<30}{found['verdict']:<8}{len(found['passed'])} of {len(card['seeds'])} seeds"
        for found in card["findings"]
    )


def _labels(measures: Collection[str], error: str | None) -> dict[str, str]:
    """The headline measures among these, with their units."""
    from tegmentum.analysis.measures import HEADLINES

    names = [name for name in (f"rest.{error}", *HEADLINES) if name in measures]
    in_hz = [name for name in names if name.startswith("rest.") or name.endswith("_response")]
    units = {"reaction_time": " (s)"} | dict.fromkeys(in_hz, " (Hz)")
    names += [name for name in measures if name.startswith("choice.")][:8]
    return {name: name + units.get(name, "") for name in names}
