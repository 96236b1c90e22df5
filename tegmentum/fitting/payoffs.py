"""What each action would have paid on each of an animal's trials, so that a circuit can play its task."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from tegmentum.errors import InputError
from tegmentum.experiments.replaying.sessions import Sessions

_SWAP_COST = np.log(50)  # as if the payoffs changed about once in 50 trials
_ROUNDS = 8


@dataclass(frozen=True)
class Payoffs:
    chance: pd.DataFrame
    """That of an outcome, by the index of the sessions' rows and by action."""
    setting: pd.Series
    """For each row, the number of its animal, block and state together."""
    amounts: dict[tuple[int, str], np.ndarray]
    """The amounts other than 0 that the animal got, by setting and action."""
    baiting: bool
    inferred: bool
    """Whether the blocks had to be guessed from the animal's rewards."""

    def better(self, offered: pd.Series) -> pd.Series:
        """The action that pays most on each trial, among those on offer."""
        means = pd.Series({key: amounts.mean() for key, amounts in self.amounts.items()}).unstack()
        expected = self.chance * means.loc[self.setting].set_axis(self.chance.index)
        on_offer = [[action in offer for action in means.columns.tolist()] for offer in offered]
        return expected[means.columns].where(np.array(on_offer)).idxmax(axis=1)

    def dispenser(self, rows: pd.DataFrame, rng: np.random.Generator) -> Callable[[int, str], float]:
        """A function from a row's index and an action to its reward. Call it for each row in turn."""
        firsts = set(rows.drop_duplicates(["animal", "session"]).index)
        loaded: set[str] = set()

        def pay(row: int, action: str) -> float:
            if not self.baiting or row in firsts:
                loaded.clear()
            chances = self.chance.loc[row]
            loaded.update(chances.index[rng.random(len(chances)) < chances])
            if action not in loaded:
                return 0.0
            loaded.remove(action)
            return float(rng.choice(self.amounts[self.setting[row], action]))

        return pay


def payoffs(sessions: Sessions, chance: dict[str, str], baiting: bool) -> Payoffs:
    """From the columns that give each action's `chance` of paying; or else as the animal found them."""
    rows, actions = sessions.rows, list(sessions.actions)
    inferred = not chance and not (rows["block"] != "").any()
    rows = rows.assign(block=inferred_blocks(rows, actions)) if inferred else rows
    setting = rows.groupby(["animal", "block", "state"]).ngroup()
    made = rows.assign(setting=setting, paid=rows["reward"] != 0).query("choice != ''")
    if chance:
        chances = pd.DataFrame({action: sessions.extra[chance[action]] for action in actions})
        for line in rows["line"][~((chances >= 0) & (chances <= 1)).all(axis=1)]:
            raise InputError(f"{sessions.name}, line {line}: each action's chance must be from 0 to 1")
    else:
        chances = made.groupby(["setting", "choice"])["paid"].mean().unstack()
        chances = (
            chances.reindex(index=setting, columns=actions).set_axis(rows.index).fillna(made["paid"].mean())
        )
    paid = made[made["paid"]]
    usual = paid["reward"].to_numpy() if len(paid) else np.zeros(1)
    amounts = dict.fromkeys(product(setting.unique(), actions), usual)
    amounts |= {key: own.to_numpy() for key, own in paid.groupby(["setting", "choice"])["reward"]}
    return Payoffs(chances, setting, amounts, baiting, inferred)


def inferred_blocks(rows: pd.DataFrame, actions: list[str]) -> np.ndarray:
    """The likeliest sequence of blocks, by Viterbi training. At first, action k pays in block k."""
    made = (rows["choice"] != "").to_numpy()
    action = pd.Index(actions).get_indexer(rows["choice"]).clip(0)
    cell = pd.factorize(rows["state"])[0] * len(actions) + action
    good = (rows["reward"] > rows["reward"].mean()).to_numpy()
    count, cells = len(actions), cell.max() + 1
    chance = np.where(np.arange(count)[:, None] == np.arange(cells) % count, 0.7, 0.3)
    blocks = np.zeros(len(rows), int)
    for _ in range(_ROUNDS):
        blocks = _likeliest_path((np.log(np.where(good, chance[:, cell], 1 - chance[:, cell])) * made).T)
        tries, wins = (np.bincount(blocks * cells + cell, w, count * cells) for w in (made, made & good))
        chance = ((wins + 1) / (tries + 2)).reshape(count, cells)
    return blocks


def _likeliest_path(evidence: np.ndarray) -> np.ndarray:
    """Given each trial's log-likelihood under each block."""
    best = evidence.copy()
    for trial in range(1, len(best)):
        best[trial] += np.maximum(best[trial - 1], best[trial - 1].max() - _SWAP_COST)
    path = best.argmax(axis=1)
    for trial in range(len(best) - 2, -1, -1):
        if best[trial, path[trial + 1]] >= best[trial, path[trial]] - _SWAP_COST:
            path[trial] = path[trial + 1]
    return path
