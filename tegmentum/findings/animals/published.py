"""Fits to published animals. Each docstring is the text above its table in the manual."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit
from scipy.stats import wilcoxon

from tegmentum.analysis.choice_habits import swap_curve
from tegmentum.experiments.compare import gain_and_offset
from tegmentum.experiments.replaying.evaluation import evaluate
from tegmentum.experiments.replaying.sessions import read_sessions
from tegmentum.findings.animals.bench import Bench
from tegmentum.findings.finding import Check
from tegmentum.findings.measures import rmse
from tegmentum.findings.studies.eshel2016 import DELAY, WINDOW, worth
from tegmentum.fitting.result import Fit

CHANCES = {"chance.0": "p_left", "chance.1": "p_right"}
_STANDARD_MICROLITRES = 5
_TRIALS_TO_LEARN = 150  # the mice had been trained, and the circuit starts naive


def beron_choices(bench: Bench) -> pd.DataFrame:
    trials = bench.table("beron2022/trials_80_20.csv.gz")
    right = trials["p_high"].where(trials["high_side"] == 1, 1 - trials["p_high"])
    return trials.assign(p_left=1 - right, p_right=right)


def beron2022(bench: Bench) -> list[Check]:
    """Mice in a two-armed bandit that pays 80% and 20%, and swaps on 2% of trials. Celia Beron and Shay
    Neufeld collected the data in the Sabatini lab. The trials are replayed without their times."""
    return _foraging(bench, "beron2022", beron_choices(bench).drop(columns="time_s"))


def bari2019(bench: Bench) -> list[Check]:
    """Mice foraging at two baited sides, from Trepka et al. (2021), Nat Commun 12:6567."""
    return _foraging(bench, "bari2019", bench.table("bari2019/trials.csv.gz"), baiting=True)


def _foraging(bench: Bench, name: str, trials: pd.DataFrame, **options: Any) -> list[Check]:
    fitted = bench.fit(name, trials, columns=CHANCES, hold_out=0.6, **options)
    losses = fitted.scores.pivot(index="animal", columns="model", values="held_out")
    excess = losses.rsub(losses["circuit"], axis=0)
    assert fitted.free_play is not None
    better = (trials["p_right"] > trials["p_left"]).astype(int)
    mice = swap_curve(trials.assign(state="", offered="", better=better))["mean"]
    circuit = swap_curve(fitted.free_play.query("player == 'circuit'"))["mean"]
    return [
        *_log_losses(fitted),
        Check("Circuit less Q-learner, in the worst mouse", excess["q_learner"].max(), below=0),
        Check("Circuit less forgetting Q-learner", excess["forgetting_q_learner"].mean(), at_most=0.01),
        Check(
            "Playing freely: RMSE against the mice's curve around a swap", rmse(circuit, mice), at_most=0.05
        ),
    ]


def _log_losses(fitted: Fit) -> list[Check]:
    losses = fitted.held_out["log_loss"].drop("chance")
    return [Check(f"Held-out log-loss, `{model}`", loss) for model, loss in losses.items()]


def lak2020(bench: Bench) -> list[Check]:
    """Choices by contrast and reward size, with VTA photometry, from Lak et al. (2020), Neuron 105:700. The
    circuit is fitted to the choices alone. Its sensor's response to each outcome then gets a gain and an
    offset for each mouse, and is scored on later trials."""
    columns = {"state": "contrast", "reward": "reward_ul"}
    sessions = read_sessions(bench.table("lak2020/trials.csv"), columns, ["da_outcome_z"])
    fitted = bench.fit("lak2020", sessions, carry=True, hold_out=0.4)
    held_out = []
    for animal, own in fitted.predictions.groupby("animal"):
        used = sessions.subset(sessions.rows["line"].isin(own["line"]))
        replayed = evaluate(fitted.brain(animal), used, wanted=["sensor"], carry=True, seed=bench.seed).table
        sensor, real = replayed["outcome_sensor"].to_numpy(), used.extra["da_outcome_z"]
        training = (own["part"] == "training").to_numpy()
        gain, offset = gain_and_offset(sensor[training], real.to_numpy()[training])
        sizes, known = used.rows["reward"], real.where(training)
        models = {
            "circuit": gain * sensor + offset,
            "reward size": known.groupby(sizes).transform("mean"),
            "size and contrast": known.groupby([sizes, used.rows["state"]]).transform("mean"),
        }
        held_out.append(pd.DataFrame({"real": real, **models}).fillna(known.mean())[~training])
    predicted = pd.concat(held_out)
    real = predicted.pop("real")
    r2 = 1 - (predicted.sub(real, axis=0) ** 2).mean() / real.var(ddof=0)
    return [
        *_log_losses(fitted),
        *(Check(f"R² of single-trial dopamine, {model}", value) for model, value in r2.items()),
        Check("R², circuit less reward size", r2["circuit"] - r2["reward size"], above=0),
    ]


def dabney2020(bench: Bench) -> list[Check]:
    """Dopamine cells of Eshel et al. (2016), Nat Neurosci 19:479, as released with Dabney et al. (2020).
    Their sessions are replayed one after another, and the circuit is fitted to the 14 mean responses of half
    of the cells. So are three numbers that turn microlitres into rewards. It is scored on the other half."""
    trials = pd.read_csv(bench.path("dabney2020/trials.csv")).query("condition != 'unlabelled'")
    spikes = trials["n_outcome_0_200"] + trials["n_outcome_200_600"]
    hertz = spikes / WINDOW[1] - trials.groupby("cell")["n_base_1000"].transform("mean")
    keys = ["condition", "reward_ul"]
    cells = trials.assign(hertz=hertz).query("reward_ul > 0").pivot_table("hertz", keys, "cell")
    known, left_out = cells.iloc[:, ::2].mean(axis=1), cells.iloc[:, 1::2].mean(axis=1)
    curve = curve_fit(worth, known["unexpected"].index, known["unexpected"], (2, 12, 8))[0]

    lived = trials[trials["cell"].isin(cells.columns[::2])].drop_duplicates(["session", "trial"])
    lived = lived.head(_TRIALS_TO_LEARN + min(bench.trials, 600)).reset_index(drop=True)
    cued, paid = lived["condition"] != "unexpected", lived["reward_ul"] > 0
    responses = lived.join(known.rename("known"), on=keys)["known"]
    table = pd.DataFrame(
        {
            "session": lived["session"],
            "cue_time": lived["onset_s"].where(cued),
            "name": lived["condition"].where(cued),
            "outcome_time": (lived["onset_s"] + DELAY * cued).where(paid),
            "amount": worth(lived["reward_ul"], *curve) / worth(np.array(_STANDARD_MICROLITRES), *curve),
            "hertz": responses.where(lived.index >= _TRIALS_TO_LEARN),
        }
    )
    fitted = bench.fit(
        "dabney2020",
        table,
        columns={"response": "hertz"},
        window=WINDOW,
        carry=True,
        longest_gap=3,
        set={"task.reward_unit": 1},
        trials=None,
        hold_out=min(0.4, (1 - _TRIALS_TO_LEARN / len(table)) / 2),
    )
    held = fitted.predictions.query("part == 'held_out'")
    # Each row's recorded response is the mean of its size and expectation, and so tells which that is.
    circuit = known.round(6).map(held.groupby(held["recorded"].round(6))["predicted"].mean())
    return [
        Check("Means that the held-out trials have", circuit.count(), at_least=len(known)),
        Check("RMSE against the fitted cells (Hz)", rmse(circuit, known)),
        Check("RMSE between the two halves of the cells (Hz)", rmse(known, left_out)),
        Check("RMSE against the cells left out (Hz)", rmse(circuit, left_out), at_most=0.74),
    ]


def mccoy2019(bench: Bench) -> list[Check]:
    """People with Parkinson's disease in the learning phase of Frank's selection task, from McCoy et al.
    (2019), Brain 142:3605. Each is fitted on and off medication. The p values are Wilcoxon's, and are not
    corrected for the number of parameters."""
    trials = bench.table("mccoy2019/trials.csv", "subject").query("group != 'control'")
    table = pd.DataFrame(
        {
            "animal": trials["group"] + " " + trials["subject"].astype(str),
            "state": trials["pair"],
            "offered": trials["pair"].map("|".join),
            "choice": trials["pair"].str[0].where(trials["choice"] == 1, trials["pair"].str[1]),
            "reward": trials["rewarded"],
        }
    )
    fitted = bench.fit("mccoy2019", table)
    checks = _log_losses(fitted)
    for name, own in fitted.estimates.groupby("parameter", sort=False):
        values = own["value"].set_axis(pd.Index(own["animal"]).str.split(expand=True))
        on, off = values["pd_on"].align(values["pd_off"])
        checks += [
            Check(f"`{name}`, median off medication", off.median()),
            Check(f"`{name}`, median on medication", on.median()),
            Check(f"`{name}`, p", wilcoxon(on, off).pvalue if (on != off).any() else 1),
        ]
    return checks
