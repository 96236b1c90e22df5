"""The figures in a run's folder."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from tegmentum import plots
from tegmentum.errors import Missing
from tegmentum.recording import Recording

FIGURES: dict[str, Callable[[Recording], Figure]] = {
    "populations": plots.populations,
    "dopamine": plots.classic,
    "heat-map": plots.heat_map,
    "modulators": plots.modulators,
    "learning": plots.learning_curve,
    "behaviour": plots.behaviour,
    "decision": plots.decision,
    "maps": plots.maps,
    "corridor": plots.corridor,
    "discounting": plots.discounting,
    "decisions": plots.decisions,
    "values": plots.values,
    "phase-levels": plots.phase_levels,
    "replay": plots.replayed,
    "wiring": plots.wiring,
}


def write_figures(recording: Recording, folder: Path, references: bool = False) -> list[Path]:
    """Draw each figure that suits the run, in place of any earlier one.

    With `references`, textbook agents play even a Gymnasium environment.
    """
    figures = FIGURES | {"behaviour": partial(plots.behaviour, references=references or None)}
    paths = []
    for name, plot in figures.items():
        with suppress(Missing):
            paths += plots.save(plot(recording), folder / name)
    return paths
