"""The cell models of the actor: cells that hold action values, pass them on, and race to select an action.

None of them leaks while it works, so a population's rate follows its input exactly and at once. Differences
of a few hundredths of a reward then survive the way from cortex to thalamus.
"""

from tegmentum.populations.parameter import Parameter, positive, time_constant
from tegmentum.populations.population import CellModel
from tegmentum.populations.shared import (
    ANY_PHASE,
    FAST,
    JITTERED_RESET,
    RECEPTORS,
    SLOW,
    SPREAD,
    STRIATAL,
    USUAL,
    jitter,
)

# D2 receptors bind dopamine so well that nearly all are taken at rest, and only a deep loss frees them.
_D2_RECEPTORS = """d2_drive = (dopamine_d2*dopamine_tone/d2_half)**3 : 1
    d2_freed = clip((1 - d2_drive*d2_half**3)/(1 + d2_drive), 0, 1) : 1"""
_D2_HALF = {
    "d2_half": Parameter(value=0.25, meaning="dopamine at which half the D2 receptors are free", least=0.01)
}

MATRISOMAL = CellModel(
    name="matrisomal",
    equations=f"""
    {RECEPTORS}
    {_D2_RECEPTORS}
    dv/dt = clip(rate + disinhibition*d2_freed + fast/tau_fast + light, 0*Hz, inf*Hz) : 1 (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    dcalcium/dt = -calcium/tau_calcium : 1
    dusual/dt = -usual/tau_usual : 1
    """,
    reset=f"{JITTERED_RESET}; calcium += influx",
    parameters={
        "rate": Parameter(value=0.5, unit="Hz", meaning="added to its input; below 0 it is a threshold"),
        "disinhibition": positive(0, "Hz", "rate that is added when no dopamine reaches D2 receptors"),
        "jitter": jitter(0.2),
        **_D2_HALF,
        **FAST,
        **STRIATAL,
        **USUAL,
    },
    initial=ANY_PHASE,
)

GATED = CellModel(
    name="gated",
    equations="""
    # It passes its input on from when its gate is opened until a sensation shuts it.
    dv/dt = clip(int(gate > 1)*fast/tau_fast + light, 0*Hz, inf*Hz) : 1 (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    gate : 1
    """,
    reset=JITTERED_RESET,
    parameters={"jitter": jitter(0.2), **FAST},
    initial=ANY_PHASE,
)

PACEMAKER = CellModel(
    name="pacemaker",
    equations=f"""
    # Dopamine strengthens the terminals of the striatum's D1 cells, and weakens those of its D2 cells.
    {_D2_RECEPTORS}
    terminals = clip(1 + d1_gain*(dopamine_d1*dopamine_tone - 1), 0, 4)*(1 + d2_gain*d2_freed) : 1
    own_rate = rate*(1 + spread*(2*position - 1)) : Hz
    current = (fast + terminals*striatal)/tau_fast + light : Hz
    dv/dt = clip(own_rate + current, 0*Hz, inf*Hz) : 1 (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    dstriatal/dt = -striatal/tau_fast : 1
    """,
    reset=JITTERED_RESET,
    parameters={
        "rate": positive(60, "Hz", "rate without any input"),
        **SPREAD,
        "jitter": jitter(0.15),
        "d1_gain": positive(0, "1", "change in striatal input per unit of dopamine at D1 receptors"),
        "d2_gain": positive(0, "1", "rise in striatal input when no dopamine reaches D2 receptors"),
        **_D2_HALF,
        **FAST,
    },
    initial=ANY_PHASE,
)

RACING = CellModel(
    name="racing",
    equations="""
    # Noradrenaline amplifies the dendrite's balance of excitation and inhibition, but not the noise.
    occupancy = noradrenaline_tone**2/(noradrenaline_tone**2 + half_effect**2) : 1
    balance = occupancy*(1 + half_effect**2)*(excitation + slow/tau_slow)/urgency : 1
    # While its action is on offer, the cell climbs to threshold. Inhibition shunts the climb.
    offered = int(gate > 1) : 1
    climb = urgency*(1 + clip(balance, 0, 2))/(1 + clip(-balance, 0, inf)) : Hz
    current = offered*climb - (1 - offered)*v/tau + fast/tau_fast + light - after/tau : Hz
    dv/dt = current + clip(-v, 0, inf)/tau_fast + noise*sqrt(urgency)*xi : 1 (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    dslow/dt = -slow/tau_slow : 1
    dgate/dt = -gate/tau_gate : 1
    dafter/dt = -after/tau_after : 1
    """,
    reset="v = 0; after += hyperpolarisation",
    parameters={
        "urgency": Parameter(value=5, unit="Hz", meaning="speed of the climb at rest", least=0.1),
        "noise": positive(0.1, "1", "standard deviation of v after a climb at that speed"),
        "excitation": positive(0, "Hz", "steady drive to the dendrite", 10_000),
        "half_effect": Parameter(
            value=2, meaning="noradrenaline that gives half the highest gain", least=0.01
        ),
        "tau": time_constant(20, "membrane time constant, while its action is not on offer"),
        "tau_refractory": positive(2, "ms", "refractory period"),
        "tau_gate": time_constant(20, "decay of the gating receptor's current"),
        "hyperpolarisation": positive(0, "1", "after-hyperpolarisation from each spike, which ends a burst"),
        "tau_after": time_constant(30, "decay of the after-hyperpolarisation"),
        **FAST,
        **SLOW,
    },
)
