"""What a run's folder holds for people to read: a summary, a table of trials, and figures."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from tegmentum import plots
from tegmentum.experiments.pool import forked
from tegmentum.experiments.summaries import write_tables
from tegmentum.plots.parts import Missing
from tegmentum.plots.style import Images, images, write_images
from tegmentum.recording import Recording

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
    recording: Recording, folder: str | Path, references: bool = False, fork: bool = False
) -> list[Path]:
    """Write summary.json, trials.csv and each figure that suits the run, in place of any earlier ones."""
    with drawing(recording, FIGURES, references, fork) as drawn:
        return write_tables(recording, Path(folder)) + write_figures(drawn, Path(folder))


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
