"""During learning, the dopamine peak travels back from the reward to the cue."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum import analysis
from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, trial
from tegmentum.findings.measures import CLEAR, starts, trend

DELAY, TRIALS, MICE = 3, 30, 4
TASK = {"trial": {"paired": trial("odour", at=DELAY)}, "episodes": TRIALS}


def activity(lab: Lab, learning: bool) -> pd.DataFrame:
    """The SNc's rate above rest, as a mean over mice: a row per trial, a column per 100 ms."""
    mice = []
    for session in lab.each(range(MICE)):
        rec = lab.run(lab.mouse(), TASK, session, learning=learning).recording
        rates = analysis.psth(
            rec, rec.population_for("error"), starts(rec, "training"), (-0.5, DELAY + 0.8), bin_width=0.1
        )
        mice.append(rates - analysis.resting_rate(rec))
    return pd.concat(mice).groupby(level=0).mean().rename(lambda trial: trial + 1)


def peaks(rates: pd.DataFrame) -> pd.Series:
    """When each trial's rate, smoothed over 300 ms, peaks between cue and reward; NaN if under 1 Hz."""
    smooth = rates.loc[:, :DELAY].T.rolling(3, center=True).mean().loc[0:]
    return smooth.idxmax().where(smooth.max() > 2 * CLEAR)


def checks(times: pd.Series) -> list[Check]:
    late = times.iloc[-10:]
    travelling = times.loc[: (times < 0.5).idxmax()].dropna()
    return [
        Check(
            "Peak time against trial, until it reaches the cue",
            trend(travelling) if len(travelling) > 2 else np.nan,
            below=-0.7,
        ),
        Check(
            "Trials on the way, with a peak at 0.5 to 2.5 s", travelling.between(0.5, 2.5).sum(), above=1.5
        ),
        Check(
            "Share of the last 10 trials that peak within 0.5 s of the cue", (late < 0.5).mean(), above=0.75
        ),
    ]


def experiment(lab: Lab) -> Evidence:
    rates = activity(lab, True)
    times = peaks(rates)
    curves = {"rates": rates, "peaks": times.to_frame()}
    return Evidence(checks(times), checks(peaks(activity(lab, False))), curves)


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.heat(axes[0], curves["rates"], drawing.RESPONSE, xlabel="Time from odour (s)", ylabel="Trial")
    drawing.lines(axes[1], curves["peaks"], "o", xlabel="Trial", ylabel="Peak before the water (s)")


FINDING = Finding(
    number=9,
    section="Dopamine",
    citation="Amo et al. 2022",
    claim="Over trials, the peak of activity moves back in time from the reward to the cue.",
    protocol="Four naive mice get 30 pairings of an odour with water at 3 s, and each trial is averaged over "
    "them.",
    control="Plasticity is off.",
    note="The circuit learns in tens of trials what takes mice days. The mouse preset's short eligibility "
    "trace was chosen for this result.",
    unchecked="the 3 s delay.",
    experiment=experiment,
    draw=draw,
)
