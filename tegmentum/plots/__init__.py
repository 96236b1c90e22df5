"""Figures for a paper.

Each takes an `ax` (or, for several panels, a `figure`) and returns the Matplotlib figure. One that does not
suit a run raises an `InputError` that says what the run lacks.
"""

from tegmentum.plots.activity import decision, populations
from tegmentum.plots.choice import behaviour, choices, rewards
from tegmentum.plots.comparison import compare, compare_effects, compare_learning
from tegmentum.plots.corridors import corridor
from tegmentum.plots.diagram import wiring
from tegmentum.plots.dopamine import classic, heat_map, learning_curve
from tegmentum.plots.grids import maps
from tegmentum.plots.levels import modulators
from tegmentum.plots.metalearning import clamp_table, decisions, discounting, phase_levels, values
from tegmentum.plots.replays import replayed
from tegmentum.plots.style import save

__all__ = [
    "behaviour",
    "choices",
    "clamp_table",
    "classic",
    "compare",
    "compare_effects",
    "compare_learning",
    "corridor",
    "decision",
    "decisions",
    "discounting",
    "heat_map",
    "learning_curve",
    "maps",
    "modulators",
    "phase_levels",
    "populations",
    "replayed",
    "rewards",
    "save",
    "values",
    "wiring",
]
