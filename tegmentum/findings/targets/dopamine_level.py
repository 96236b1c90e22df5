"""What the level of dopamine does to an animal that has already learned."""

from typing import Any

import numpy as np
import pandas as pd

from tegmentum.analysis import rates
from tegmentum.findings.finding import Check, Evidence, target
from tegmentum.findings.lab import Lab
from tegmentum.tasks.protocol import TIMEOUT

_NUCLEI = ("gpe", "stn", "snr")
_BANDIT = {"arms": {"left": 0.8, "right": 0.2}, "iti": 1}
_ALL_LOST = {"snc": 1.0}
_TREATMENTS: dict[str, dict[str, Any]] = {
    "intact": {},
    "half lost": {"lesion": {"snc": 0.5}},
    "all lost": {"lesion": _ALL_LOST},
    "L-DOPA": {"lesion": _ALL_LOST, "set": {"dopamine.tonic": 0.8}},
    "STN lesion": {"lesion": _ALL_LOST | {"stn": 1.0}},
    "D2 block": {"drug": {"d2_block": 0.8}},
    "excess": {"set": {"dopamine.tonic": 1}},
}


@target()
def loss(lab: Lab) -> Evidence:
    """Losing dopamine slows the animal once most is gone, and L-DOPA or an STN lesion relieves it.

    After 60 trials of an 80/20 bandit, each treatment gets 30 trials with frozen weights. A trial with no
    response counts as 1 s. L-DOPA is a steady level of 0.8, and the D2 block is of 80%.
    """
    trained, rows = lab.run(lab.animal(), _BANDIT | {"episodes": 60}).brain, {}
    for name, treatment in _TREATMENTS.items():
        rec = lab.run(trained, _BANDIT | {"episodes": 30}, 1, learning=False, **treatment).recording
        rows[name] = {nucleus: rates(rec, nucleus, np.array([0, rec.duration]))[0] for nucleus in _NUCLEI}
        rows[name]["time"] = rec.choices["reaction_time"].fillna(TIMEOUT).mean()
    found = pd.DataFrame(rows)
    slowing, change = found.loc["time"] / found.loc["time", "intact"], found["all lost"] - found["intact"]
    left = (slowing - 1) / (slowing["all lost"] - 1)
    return Evidence(
        [
            Check("Half the SNc lost: reaction time over the intact one", slowing["half lost"], below=1.25),
            Check("All of it lost", slowing["all lost"], at_least=2),
            Check("Change in GPe's rate then, Hz", change["gpe"], below=-3),
            Check("Change in STN's", change["stn"], above=3),
            Check("Change in SNr's", change["snr"], above=3),
            Check("Share of the slowing that is left on L-DOPA", left["L-DOPA"], below=0.5),
            Check("Share left after an STN lesion", left["STN lesion"], below=0.5),
            Check("D2 block: reaction time over the intact one", slowing["D2 block"], above=1.25),
            Check("Twice the dopamine: the same", slowing["excess"], below=0.95),
        ]
    )
