"""Pieces that several cell models have in common."""

from tegmentum.populations.parameter import Parameter, positive, time_constant

FAST = {"tau_fast": time_constant(10, "decay of the fast receptor's current")}
SLOW = {"tau_slow": time_constant(100, "decay of the slow receptor's current")}
SPREAD = {"spread": positive(0, "1", "the extreme cells' departure from the mean drive, as a share", 1)}
ANY_PHASE = {"v": (0.0, 1.0)}

STRIATAL = {
    "receptor": Parameter(value=1, meaning="1 for D1, -1 for D2; reversed if aversive", least=-1, most=1),
    "tau_calcium": time_constant(300, "decay of dendritic calcium"),
    "influx": positive(0, "1", "calcium from each of the cell's own spikes"),
}
RECEPTORS = """sensitivity = receptor*polarity : 1  # 1 in a D1 cell, -1 in a D2 cell
    efficacy = dopamine_d1*int(sensitivity > 0) + dopamine_d2*int(sensitivity < 0) : 1"""

USUAL = {"tau_usual": time_constant(100, "decay of the input that tells how usual the cell's action is")}

JITTERED_RESET = "v -= 1 + jitter*(2*rand() - 1)"
"""Intervals vary, yet without a leak a population's rate follows its input exactly and at once."""


def jitter(share: float) -> Parameter:
    return positive(share, "1", "the longest interval's excess over the mean, as a share", 1)
