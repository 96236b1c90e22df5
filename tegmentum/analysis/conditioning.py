"""Uncued, predicted and omitted outcomes, told apart by what happened and not by a trial type's name."""

from collections import Counter

import numpy as np
import pandas as pd

from tegmentum.analysis.events import per_trial, select
from tegmentum.recording.source import RecordingLike, recording_of

CLASSIC = ("uncued", "predicted", "omitted")


def trial_kinds(rec: RecordingLike) -> pd.DataFrame:
    """Whether each trial's outcome was uncued, predicted or omitted.

    Args:
        rec: A result, a recording or a run's folder.

    Returns:
        A row per trial: `phase`, `type`, `kind`, the names of its `cues`, the first one's time (`cue`), and
        its largest outcome's `due` time and `amount`. The kind is empty if the trial had states or choices,
        or if no outcome was due.
    """
    rec = recording_of(rec)
    index = rec.trials.index
    outcome, omission = per_trial(rec, "outcome"), per_trial(rec, "omission")
    due, amount = outcome.fillna(omission).to_numpy(float).T
    cue = per_trial(rec, "cue")["time"].to_numpy()
    names = select(rec, "cue").sort_values(["time", "name"]).groupby("trial")["name"].agg(" + ".join)
    pavlovian = ~index.isin(select(rec, "state")["trial"]) & ~index.isin(rec.choices["trial"])
    delivered, cued = pavlovian & outcome["time"].notna().to_numpy(), pavlovian & (cue < due)
    kind = np.select([delivered & ~cued, delivered & cued, cued], CLASSIC, "")
    cues = names.reindex(index, fill_value="")
    return rec.trials[["phase", "type"]].assign(kind=kind, cues=cues, cue=cue, due=due, amount=amount)


def classic_trials(rec: RecordingLike, most: int = 40) -> dict[str, pd.DataFrame]:
    """The trials that best show an uncued, a predicted and an omitted outcome, late in the run.

    Rewards come before punishments. Of several cues or delays, the most frequent that was ever omitted is
    used; of several uncued amounts, the nearest to a standard one.

    Args:
        rec: A result, a recording or a run's folder.
        most: The most trials of each kind.

    Returns:
        For each kind that occurred, rows of `trial_kinds` from the last phase that has it, with the `delay`
        from cue to outcome.
    """
    trials = trial_kinds(rec)
    trials = trials[trials["kind"] != ""]
    sign = 1 if (trials["amount"] > 0).any() else -1
    trials = trials[sign * trials["amount"] > 0].assign(delay=lambda t: (t["due"] - t["cue"]).round(6))
    uncued, cued = trials[trials["kind"] == "uncued"], trials[trials["kind"] != "uncued"]
    distance = (uncued["amount"] - sign).abs()
    uncued = uncued[distance == distance.min()]
    if len(cued):
        tally = Counter(zip(cued["cues"], cued["delay"], cued["kind"], strict=True))

        def rank(pairing: tuple[str, float]) -> tuple[bool, int, int, tuple[str, float]]:
            predicted, omitted = tally[*pairing, "predicted"], tally[*pairing, "omitted"]
            return predicted > 0 and omitted > 0, predicted, omitted, pairing

        cues, delay = max((key[:2] for key in tally), key=rank)
        cued = cued[(cued["cues"] == cues) & (cued["delay"] == delay)]

    found: dict[str, pd.DataFrame] = {}
    for kind, source in zip(CLASSIC, (uncued, cued, cued), strict=True):
        own = source[source["kind"] == kind]
        if len(own):
            phase = own["phase"].iloc[-1]
            own = own[own["phase"] == phase]
            # In extinction only the first omissions are a surprise.
            extinction = kind == "omitted" and len(own) == (source["phase"] == phase).sum()
            found[kind] = own.head(most) if extinction else own.tail(most)
    return found
