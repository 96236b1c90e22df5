"""A run's summary and its table of trials."""

import json
from pathlib import Path

import pandas as pd

from tegmentum.analysis.measures import summarise, trial_table
from tegmentum.recording import Recording
from tegmentum.recording.folder import SUMMARY, TRIALS, whole


def write_tables(recording: Recording, folder: Path) -> None:
    trials = trial_table(recording)
    with whole(folder / SUMMARY) as partial:
        partial.write_text(json.dumps(summarise(recording, trials), indent=2) + "\n", encoding="utf-8")
    write_csv(trials.reset_index(), folder / TRIALS)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in which text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    with whole(path) as partial:
        table.map(as_text).rename(columns=as_text).to_csv(
            partial, index=False, float_format="%.10g", encoding="utf-8"
        )
