"""What a run's folder holds for people to read: a summary, a table of trials, and figures."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tegmentum import plots
from tegmentum.analysis.measures import summarise, trial_table
from tegmentum.experiments.pool import forked
from tegmentum.plots.parts import Missing
from tegmentum.plots.style import Images, images, write_images
from tegmentum.recording import Recording
from tegmentum.recording.folder import whole, writing

# The slowest come first, so that processes that share them finish together.
FIGURES: dict[str, Callable[[Recording], Figure]] = {
    "populations": plots.populations,
    "dopamine": plots.classic,
    "heat-map": plots.heat_map,
    "modulators": plots.modulators,
    "learning": plots.learning_curve,
    "behaviour": plots.behaviour,
    "decision": plots.decision,
    "maps": plots.maps,
    "discounting": plots.discounting,
    "decisions": plots.decisions,
    "values": plots.values,
    "phase-levels": plots.phase_levels,
    "wiring": plots.wiring,
}

Drawn = Mapping[str, Images]


def write_report(
    recording: Recording,
    folder: str | Path,
    figures: bool = True,
    references: bool = False,
    fork: bool = False,
) -> list[Path]:
    """Write summary.json, trials.csv and each figure that suits the run, in place of any earlier ones."""
    with drawing(recording, FIGURES if figures else (), references, fork) as drawn:
        return write_tables(recording, Path(folder)) + write_figures(drawn, Path(folder))


def write_tables(recording: Recording, folder: Path) -> list[Path]:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / "summary.json", folder / "trials.csv"]
    trials = trial_table(recording)
    with whole(paths[0]) as partial:
        partial.write_text(json.dumps(summarise(recording, trials), indent=2) + "\n", encoding="utf-8")
    write_csv(trials.reset_index(), paths[1])
    return paths


def drawing(
    recording: Recording, names: Iterable[str], references: bool, fork: bool
) -> AbstractContextManager[Iterator[Drawn]]:
    """Those of the named figures that suit a run. With `fork`, other processes begin to draw them at once.

    With `references`, textbook agents play even a Gymnasium environment.
    """
    drawers = FIGURES | {"behaviour": partial(plots.behaviour, references=references or None)}
    calls = [partial(draw, name, drawers[name], recording) for name in names]
    # A user's environment may not survive a fork.
    return forked(calls) if calls and fork and not references else nullcontext(map(call, calls))


def draw(name: str, plot: Callable[[Any], Figure], source: Any) -> Drawn:
    try:
        return {name: images(plot(source))}
    except Missing:
        return {}


def write_figures(drawn: Iterable[Drawn], folder: Path) -> list[Path]:
    return [path for each in drawn for name in each for path in write_images(each[name], folder / name)]


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in which text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    with whole(path) as partial:
        table.map(as_text).rename(columns=as_text).to_csv(
            partial, index=False, float_format="%.10g", encoding="utf-8"
        )
