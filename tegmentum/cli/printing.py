"""What the commands say about their results."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tegmentum.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from tegmentum.circuits.brain import Brain
    from tegmentum.recording import Recording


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


def reward_units(units: Iterable[float]) -> str:
    """A line that gives the runs' reward units, unless all are 1."""
    if (distinct := sorted(set(units))) == [1]:
        return ""
    amounts = " or ".join(f"{unit:g}" for unit in distinct)
    return f"An amount of {amounts} counts as one standard reward (reward_unit).\n"


def run_warnings(recording: Recording) -> str:
    from tegmentum.analysis import warnings

    return "".join(f"warning: {text}\n" for text in warnings(recording))


def batch_warnings(results: pd.DataFrame, folder: Path) -> str:
    """A line for each cause of a warning, with the number of runs that have it and the first of them."""
    from tegmentum.analysis.working_range import warnings_by_cause
    from tegmentum.recording import nwb

    lines = []
    for column in results.filter(regex=r"^warning\."):
        runs, text = results["folder"][results[column] > 0], column.removeprefix("warning.")
        with suppress(InputError):  # its recording may have been deleted
            text = warnings_by_cause(nwb.read(folder / runs.iloc[0])).get(text, text)
        lines.append(f"warning: in {len(runs)} of {len(results)} runs, such as {runs.iloc[0]}: {text}\n")
    return "".join(lines)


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

    names = [
        name for name in (f"rest.{error}", *HEADLINES, "log_loss", "chance_log_loss") if name in measures
    ]
    in_hz = [name for name in names if name.startswith("rest.") or name.endswith("_response")]
    units = {"reaction_time": " (s)"} | dict.fromkeys(in_hz, " (Hz)")
    names += [name for name in measures if name.startswith("choice.")][:8]
    return {name: name + units.get(name, "") for name in names}
