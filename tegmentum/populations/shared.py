"""Pieces that several cell models have in common."""

from tegmentum.populations.parameter import Parameter, positive, time_constant

FAST = {"tau_fast": time_constant(10, "decay of the fast receptor's current")}
SLOW = {"tau_slow": time_constant(100, "decay of the slow receptor's current")}
SPREAD = {"spread": positive(0, "1", "the extreme cells' departure from the mean drive, as a share", 1)}
ANY_PHASE = {"v": (0.0, 1.0)}

JITTERED_RESET = "v -= 1 + jitter*(2*rand() - 1)"
"""Intervals vary, yet without a leak a population's rate follows its input exactly and at once."""


def jitter(share: float) -> Parameter:
    return positive(share, "1", "the longest interval's excess over the mean, as a share", 1)
