"""The two kinds of dopamine cell: one that good news excites, and its mirror, which bad news excites.

A cell cannot fire below zero, so the first kind pays a large negative error off as a long pause. The mirror
bursts at once, and then pauses for as long. The difference of their rates is the error, with no delay.
"""

from tegmentum.populations.parameter import Parameter, positive, time_constant
from tegmentum.populations.population import CellModel
from tegmentum.populations.shared import ANY_PHASE, FAST, SLOW, SPREAD

_EQUATIONS = """
    own_rate = rate*(1 + spread*(2*position - 1)) : Hz
    current = bias + fast/tau_fast : Hz
    # What inhibition takes from the pacemaker beyond silence is owed, and is repaid before it goes on.
    demand = {demand} : Hz
    pacemaker = clip(demand - owed/tau_owed, 0*Hz, inf*Hz) : Hz
    dowed/dt = pacemaker - demand - clip(owed - depth, 0, inf)/tau_owed : 1
    somatic = slow/tau_slow/(serotonin_tone + 0.01) + light - adapted : Hz
    dv/dt = {dendritic} + somatic + clip(-depth - v, 0, inf)/tau_fast : 1 (unless refractory)
    dadapted/dt = -adaptation*own_rate : Hz (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    dslow/dt = -slow/tau_slow : 1
    wobble : 1
    """

DOPAMINERGIC = CellModel(
    name="dopaminergic",
    equations=_EQUATIONS.format(demand="own_rate + current", dendritic="pacemaker"),
    # Each spike comes early or late by itself, so that the noise does not add up to a lasting error.
    threshold="v + wobble > 1",
    reset="v -= 1; wobble = noise*sqrt(3)*(2*rand() - 1); adapted += adaptation",
    parameters={
        "rate": positive(5, "Hz", "resting rate"),
        **SPREAD,
        "bias": Parameter(value=0, unit="Hz", meaning="drive that offsets the inputs' resting activity"),
        "adaptation": positive(0, "Hz", "how fast the cell returns to its rate under steady input", 200),
        "depth": positive(1.6, "1", "the most spikes that a pause can go on to repay"),
        "tau_owed": time_constant(5, "how abruptly a pause ends"),
        "noise": positive(0.33, "1", "standard deviation of the threshold"),
        **FAST,
        **SLOW,
    },
    initial=ANY_PHASE,
)

MIRROR = DOPAMINERGIC.model_copy(
    update={
        "name": "mirror",
        # Input holds the pacemaker back by as much as it excites, so only an excess over the rate is a burst.
        "equations": _EQUATIONS.format(demand="own_rate - current", dendritic="pacemaker + current"),
    }
)
