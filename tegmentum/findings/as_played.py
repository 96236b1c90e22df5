"""A finite world's true values, given how an animal chose in it and how long it took."""

import numpy as np
import pandas as pd

from tegmentum.analysis.decoding import PREFERENCE_DELAY, VALUE_DELAY
from tegmentum.tasks.arrays import MDP
from tegmentum.tasks.protocol import HORIZON


class AsPlayed:
    """The policy is that of these `visits` and `choices`.

    A step in which nothing is selected is part of it: time passes, and the animal stays.
    """

    def __init__(
        self, mdp: MDP, visits: pd.DataFrame, choices: pd.DataFrame, horizon: float = HORIZON
    ) -> None:
        self._mdp, self._visits, self._horizon = mdp, visits, horizon
        self._seconds = visits["seconds"] + VALUE_DELAY
        idle = visits["time"].isin(choices["time"][choices["action"] == ""])
        discount = np.exp(-self._seconds / horizon)
        moves, stays = self._by_state(discount.where(~idle, 0)), self._by_state(discount.where(idle, 0))
        chosen = pd.crosstab(choices["state"], choices["action"])
        counts = chosen.reindex(index=list(mdp.states), columns=list(mdp.actions), fill_value=0).to_numpy(
            float
        )
        counts = np.where(counts.any(axis=1, keepdims=True), counts, mdp.offered)
        policy = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
        flow = moves[:, None] * np.einsum("sa,san->sn", policy, mdp.transitions) + np.diag(stays)
        self._step_discount = moves / (1 - self._by_state(idle)).clip(min=1e-9)
        self._at_onset = np.linalg.solve(np.eye(len(flow)) - flow, moves * (policy * mdp.rewards).sum(axis=1))

    def _by_state(self, values: pd.Series) -> np.ndarray:
        means = values.groupby(self._visits["state"]).mean()
        return means.reindex(list(self._mdp.states), fill_value=0).to_numpy()

    def state_values(self) -> pd.Series:
        """V in the middle of a stay."""
        growth = self._by_state(np.exp((self._seconds + VALUE_DELAY) / 2 / self._horizon))
        return pd.Series(self._at_onset * growth, list(self._mdp.states))

    def action_values(self) -> pd.DataFrame:
        """Q when it is first read, early in a stay."""
        mdp = self._mdp
        at_onset = self._step_discount[:, None] * (mdp.rewards + mdp.transitions @ self._at_onset)
        values = np.where(mdp.offered, at_onset * np.exp(PREFERENCE_DELAY / self._horizon), np.nan)
        return pd.DataFrame(values, list(mdp.states), list(mdp.actions))
