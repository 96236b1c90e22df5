"""With less acetylcholine, a reversal is learned more slowly."""

import pandas as pd
from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, Table
from tegmentum.findings.measures import chose, in_bins

FIRST, REVERSAL, MICE = 40, 40, 5
TASK = {
    "arms": {"old": 1, "new": 0},
    "phase": [{"name": "first", "trials": FIRST}, {"name": "reversal", "trials": REVERSAL, "reverse": True}],
}


def correct(lab: Lab, first_session: int = 0, **treatment: Table) -> pd.Series:
    """The share of mice that find the food on each trial."""
    sessions = lab.each(range(first_session, first_session + MICE))
    old = pd.concat(
        [chose(lab.run(lab.mouse(), TASK, k, **treatment).recording, "old") for k in sessions], axis=1
    )
    mean = old.mean(axis=1).sort_index()
    return mean.where(mean.index < FIRST, 1 - mean)


def checks(treated: pd.Series, control: pd.Series) -> list[Check]:
    change = treated - control
    return [
        Check("Correct in reversal, minus controls (mice: -0.07)", change.loc[FIRST:].mean(), below=-0.05),
        Check("The same in first learning (mice: no change)", change.loc[: FIRST - 1].mean()),
    ]


def experiment(lab: Lab) -> Evidence:
    control, sham = correct(lab), correct(lab, MICE)
    suppressed = correct(lab, silence={"basal_forebrain": 0.5})
    curves = pd.DataFrame({"control": in_bins(control, 5), "suppressed": in_bins(suppressed, 5)})
    return Evidence(checks(suppressed, control), checks(sham, control), {"correct": curves})


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.lines(axes[0], curves["correct"], "o", xlabel="Trial (reversal shaded)", ylabel="Correct")
    drawing.shade(axes[0], FIRST - 0.5, FIRST + REVERSAL)


FINDING = Finding(
    number=22,
    section="Choice and the other modulators",
    citation="Ang et al. 2021",
    claim="Suppressing cholinergic cells slows the reversal of a learned food location.",
    protocol="Five mice a group learn which of two places has food for 40 trials, then its reversal for 40. "
    "Half of the basal forebrain is silenced throughout.",
    control="Light that silences nothing.",
    note="The mice's first learning was unchanged. In the theory acetylcholine scales all learning, so that "
    "is reported and not tested. The circuit reverses far faster than the mice, which leaves little to slow.",
    experiment=experiment,
    draw=draw,
    panels=(1, 1),
)
