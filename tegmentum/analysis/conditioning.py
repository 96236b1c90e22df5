"""Uncued, predicted and omitted outcomes, told apart by what happened and not by a trial type's name."""

from collections import Counter

import numpy as np
import pandas as pd

from tegmentum.analysis.events import per_trial, select
from tegmentum.recording import Recording

CLASSIC = ("uncued", "predicted", "omitted")


def trial_kinds(rec: Recording) -> pd.DataFrame:
    """Each trial's `kind`: one of `CLASSIC`, or empty if it had states or no outcome was due.

    With it come its `cues`, the first one's time (`cue`), and its main outcome's `due` time and `amount`.
    """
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


def classic_trials(rec: Recording, most: int = 40) -> dict[str, pd.DataFrame]:
    """Rows of `trial_kinds` for each of `CLASSIC`: up to `most`, from the last phase that has it.

    Rewards come before punishments. Of several cues or delays, the most frequent that was ever omitted is
    used; of several uncued amounts, the nearest to a standard one.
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
        counts = [(tally[c, d, "predicted"], tally[c, d, "omitted"], c, d) for c, d, _ in tally]
        *_, cues, delay = max(counts, key=lambda count: (all(count[:2]), count))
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
