"""What the commands say about their results."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from tegmentum.circuits.brain import Brain


def carried(brain: Brain) -> str:
    """The lesions and parameters that a run starts with, if there is anything to say."""
    from tegmentum.circuits.describe import departures

    changes = "".join(f"  {difference}\n" for difference in departures(brain))
    if brain.origin:
        return f"Continuing {brain.origin}, with\n" + (changes or "  no lesion or changed parameter\n")
    return changes and f"{brain.circuit.name} differs from the default circuit:\n{changes}"


def headlines(summary: Mapping[str, float]) -> str:
    rows = {"trials": "trials", **_labels(summary)}
    return "\n".join(f"  {label:<26}{round(summary[name], 2):>8g}" for name, label in rows.items())


def effects(table: pd.DataFrame) -> str:
    """One group's rows of a study's effects."""
    lines = [f"  {'':<26}{'intact':>8}{'change':>9}{'95% interval':>20}{'dz':>9}{'p':>9}"]
    for name, label in _labels(table.index).items():
        row = table.loc[name]
        interval = f"{row['low']:.3f} to {row['high']:.3f}"
        intact, change, size, p = row[["intact", "difference", "size", "p"]]
        numbers = f"{intact:>8.3f}{change:>+9.3f}{interval:>20}{size:>9.2f}{p:>9.2g}"
        lines.append(f"  {label:<26}{numbers.replace('nan', '  -')}")
    return "\n".join(lines)


def verdicts(scorecard: Path) -> str:
    card = json.loads(scorecard.read_text(encoding="utf-8"))
    return "\n".join(
        f"  {found['name']:<26}{found['verdict']:<8}{len(found['passed'])} of {len(card['seeds'])} seeds"
        for found in card["findings"]
    )


def _labels(measures: Collection[str]) -> dict[str, str]:
    """The headline measures among these, with their units."""
    from tegmentum.analysis.measures import HEADLINES

    names = [name for name in HEADLINES if name in measures]
    units = {"reaction_time": " (s)"} | {n: " (Hz)" for n in names if n.endswith((".snc", "_response"))}
    names += [name for name in measures if name.startswith("choice.")][:8]
    return {name: name + units.get(name, "") for name in names}
