"""A replay from start to finish."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from tegmentum.analysis.sensor import Kernel
from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.errors import InputError
from tegmentum.experiments.options import Names, Targets, Values, Windows, options_among
from tegmentum.experiments.replaying.plan import plan_replay
from tegmentum.experiments.replaying.playback import Playback
from tegmentum.experiments.replaying.sessions import Sessions, read_sessions
from tegmentum.experiments.result import Result
from tegmentum.experiments.run import carry_out


def replay(
    subject: Circuit | Brain,
    table: str | Path | pd.DataFrame | Sessions,
    *,
    columns: Mapping[str, str] | None = None,
    missed: str | Sequence[str] = (),
    carry: bool = False,
    longest_gap: float | None = None,
    deliberation: float | None = None,
    kernel: Kernel | None = None,
    modulator: str = "dopamine",
    seed: int = 0,
    lesion: Targets = (),
    set: Values | None = None,
    silence: Targets = (),
    drive: Values | None = None,
    gain: Values | None = None,
    drug: Values | None = None,
    learning: bool = True,
    window: Windows = (),
    record: Names = (),
    out: str | Path | None = None,
    progress: bool | None = None,
    figures: bool = True,
) -> Result:
    """Let a brain live through a real animal's events, or make its choices.

    The arguments from `seed` on are those of `run`.

    Args:
        subject: A circuit, or the `brain` of an earlier result.
        table: A text or NWB file, a data frame, or what `read_sessions` returned.
        columns: The table's own name for each role that it calls something else.
        missed: What the table writes for a missed trial's choice, if not a blank, NaN or ``miss``.
        carry: Whether an animal's sessions follow one another. If not, each starts from `subject`.
        longest_gap: Longer waits are shortened to this many seconds: 10 between choices and 30 between
            events, by default.
        deliberation: Seconds for which the circuit's preference is read before each choice; 0.3 by default.
            More makes `p_choice` less noisy, but the trial less like a free one.
        kernel: Your own sensor's response to a brief release, as a table's path or a Series by time.
        modulator: What the sensor binds.

    Returns:
        The recording, the `regressors` of each row, and the brain as it was after the last session.

    Example:
        ```python
        replayed = tg.replay(tg.doya2002(), "mice.csv", columns={"reward": "water_ul"})
        replayed.regressors[["choice", "p_choice", "outcome_response"]]
        ```
    """
    options = options_among(locals())
    if not isinstance(table, Sessions):
        table = read_sessions(table, columns, missed=missed)
    elif columns or missed:
        raise InputError(
            "these sessions have been read already; give `columns` and `missed` to read_sessions"
        )
    pace = {"carry": carry, "longest_gap": longest_gap, "deliberation": deliberation}
    planned = plan_replay(subject, table.task, table.rows, kernel, modulator, **pace, **options)
    return carry_out(planned, out, progress, figures, Playback)
