"""The true values of the places in a corridor."""

import numpy as np
import pandas as pd

from tegmentum.errors import InputError
from tegmentum.tasks import Task
from tegmentum.tasks.protocol import HORIZON


def corridor_values(task: Task, type: str, tau: float = HORIZON) -> pd.DataFrame:
    """The exact values and TD errors along one type of trial in a corridor.

    They are those of an animal that knows its position, and expects the corridor's own speed and reward
    with no pause or teleport.

    Args:
        task: A corridor.
        type: The type of trial.
        tau: The horizon, in seconds: a reward t seconds ahead is discounted by exp(-t / tau).

    Returns:
        A row for each view of the corridor and for the arrival, by the time since the trial's start: the
        `position`, its `value`, and the `error` on coming to it, in standard rewards. The arrival's error
        leaves out any surprise in the reward itself.

    Example:
        `corridor_values(tg.task("corridor"), "long teleport")["error"].plot()`
    """
    if not tau > 0:
        raise InputError(f"tau must be above 0, not {tau}")
    course = task.course(type)
    times = np.array(course.times)
    values = course.usual_reward * np.exp(-np.array(course.seconds_to_go) / tau)
    errors = np.r_[values[0], np.exp(-np.diff(times) / tau) * values[1:] - values[:-1]]
    columns = {"position": course.positions, "value": values, "error": errors}
    return pd.DataFrame(columns, pd.Index(times, name="time"))
