"""Plain functions from a run to rates, responses and decoded values; `statistics` compares runs.

Each takes a `Result`, a `Recording` or the folder of a saved run.
"""

from tegmentum.analysis.conditioning import classic_trials, trial_kinds
from tegmentum.analysis.corridor import corridor_values
from tegmentum.analysis.decoding import (
    action_values,
    choice_values,
    greedy_policy,
    preferences,
    state_values,
    value,
    visits,
)
from tegmentum.analysis.events import event_times, free_choices, select
from tegmentum.analysis.measures import summary, trial_table
from tegmentum.analysis.spikes import (
    baseline,
    cell_responses,
    isi_cv,
    psth,
    raster,
    rate,
    rates,
    response,
    resting_cells,
    resting_rate,
)
from tegmentum.analysis.td_error import error
from tegmentum.analysis.time_series import activity, levels, voltages, weights
from tegmentum.analysis.working_range import warnings

__all__ = [
    "action_values",
    "activity",
    "baseline",
    "cell_responses",
    "choice_values",
    "classic_trials",
    "corridor_values",
    "error",
    "event_times",
    "free_choices",
    "greedy_policy",
    "isi_cv",
    "levels",
    "preferences",
    "psth",
    "raster",
    "rate",
    "rates",
    "response",
    "resting_cells",
    "resting_rate",
    "select",
    "state_values",
    "summary",
    "trial_kinds",
    "trial_table",
    "value",
    "visits",
    "voltages",
    "warnings",
    "weights",
]
