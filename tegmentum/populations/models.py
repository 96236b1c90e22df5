"""The cell models.

The membrane potential v is 0 at reset and 1 at threshold. A spike leaves charge in a receptor such as
``fast``, from which it flows into v, so a synapse of weight 1 delivers one threshold's worth in all.
"""

from tegmentum.populations.parameter import Parameter, positive, time_constant
from tegmentum.populations.population import CellModel

_FAST = {"tau_fast": time_constant(10, "decay of the fast receptor's current")}
_SLOW = {"tau_slow": time_constant(100, "decay of the slow receptor's current")}
_SPREAD = {"spread": positive(0, "1", "the extreme cells' departure from the mean drive, as a share", 1)}
_MEMBRANE = {
    "tau": time_constant(20, "membrane time constant"),
    "bias": Parameter(value=0, meaning="where v settles without input"),
    "noise": positive(0.1, "1", "standard deviation of v"),
    "tau_refractory": positive(2, "ms", "refractory period"),
}
_ANY_PHASE = {"v": (0.0, 1.0)}

SENSORY = CellModel(
    name="sensory",
    equations="""
    # A cue sets pace to 1. Then elapsed = log(1 + time/tempo), so later time cells fire for longer.
    ticking = pace*clip(1 + drift*haste*elapsed, 0.1, 10)/tempo : Hz
    dpace/dt = -pace*ticking : 1
    delapsed/dt = ticking : 1
    first = log(1 + onset/tempo) : 1
    preferred = first - width + position*span : 1
    timed = int(pace > 0)*clip(1 - ((clip(elapsed, first, 100) - preferred)/width)**2, 0, 1) : 1
    held = present + cued*int(position < sustained) : 1
    dv/dt = peak*(timed + held) + light + fast/tau_fast : 1 (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    present : 1
    cued : 1
    haste : 1
    """,
    reset="v -= 1 + jitter*(2*rand() - 1)",
    parameters={
        "peak": positive(40, "Hz", "rate of a fully active cell"),
        "jitter": positive(0.7, "1", "the longest interval's excess over the mean, as a share", 1),
        "tempo": time_constant(600, "delay after which time cells are twice as wide"),
        "drift": positive(0.025, "1", "SD of the time cells' speed over trials, per unit of log time", 1),
        # A shorter first stage could hide any value inside the pause that a punishment's cue causes.
        "onset": positive(500, "ms", "how long a cue's first cells fire before the sequence moves on"),
        "span": positive(3.4, "1", "range of the time cells, in log time"),
        "width": Parameter(value=0.125, meaning="half-width of a time cell, in log time", least=0.001),
        "sustained": positive(0, "1", "share of a cue's cells that fire for as long as it is on", 1),
        **_FAST,
    },
    initial=_ANY_PHASE,
)

SPINY = CellModel(
    name="spiny",
    equations="""
    sensitivity = receptor*polarity : 1  # 1 in a D1 cell, -1 in a D2 cell
    efficacy = dopamine_d1*int(sensitivity > 0) + dopamine_d2*int(sensitivity < 0) : 1
    excitability = clip(1 + modulation*sensitivity*(efficacy*dopamine_tone - 1), 0, 2) : 1
    current = excitability*fast/tau_fast + light : Hz
    dv/dt = (bias - v)/tau + current + noise*sqrt(2/tau)*xi : 1 (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    dcalcium/dt = -calcium/tau_calcium : 1
    """,
    reset="v = 0; calcium += influx",
    parameters={
        **_MEMBRANE,
        **_FAST,
        "receptor": Parameter(value=1, meaning="1 for D1, -1 for D2; reversed if aversive", least=-1, most=1),
        "modulation": positive(0, "1", "change of excitability per unit of dopamine tone"),
        "tau_calcium": time_constant(300, "decay of dendritic calcium"),
        "influx": positive(0, "1", "calcium from each of the cell's own spikes"),
    },
)

_INTEGRATING = """
    # With no leak, the spike count is the integral of the input: strong inhibition becomes a long pause.
    own_rate = rate*(1 + spread*(2*position - 1)) : Hz
    current = fast/tau_fast + slow/tau_slow/(serotonin_tone + 0.01) + light{more} : Hz
    dv/dt = own_rate + bias + current - adapted + clip(-depth - v, 0, inf)/tau_fast : 1 (unless refractory)
    # Adaptation sums the spikes in excess of own_rate, so that only changes of input get through.
    dadapted/dt = -adaptation*own_rate : Hz (unless refractory)
    dfast/dt = -fast/tau_fast + responsiveness*sensed/tau_sense : 1
    dslow/dt = -slow/tau_slow : 1
    dsensed/dt = -sensed/tau_sense : 1
    dwobble/dt = -wobble/tau_wobble + noise*sqrt(2/tau_wobble)*xi : 1
    """

INTEGRATOR = CellModel(
    name="integrator",
    equations=_INTEGRATING.format(more=""),
    threshold="v + wobble > 1",
    reset="v -= 1; adapted += adaptation",
    parameters={
        "rate": positive(5, "Hz", "resting rate"),
        **_SPREAD,
        "bias": Parameter(value=0, unit="Hz", meaning="drive that offsets the inputs' resting activity"),
        "adaptation": positive(
            0, "Hz", "how fast the cell returns to its resting rate under steady input", 200
        ),
        "depth": positive(12, "1", "the most spikes that inhibition can take away at once"),
        "noise": positive(0.3, "1", "standard deviation of the threshold"),
        "tau_wobble": time_constant(100, "correlation time of the threshold"),
        **_FAST,
        **_SLOW,
        "tau_sense": time_constant(30, "rise of a sensory input"),
        "responsiveness": positive(1, "1", "extra spikes for a sensation of strength 1"),
    },
    initial=_ANY_PHASE,
)

DOPAMINERGIC = CellModel(
    name="dopaminergic",
    equations=_INTEGRATING.format(more=" + shunt*clip(-reversal - v, 0, inf)")
    + """# A shunt cuts a long pause short. It opens briefly with a jolt, and for longer on being engaged.
    shunt = clip(jolt + int(engaged > 0)*int(since < novelty), 0, 1)/tau_shunt : Hz
    djolt/dt = -jolt/(4*tau_shunt) : 1
    dsince/dt = int(engaged > 0) : second
    engaged : 1
    """,
    threshold=INTEGRATOR.threshold,
    reset=INTEGRATOR.reset,
    parameters={
        **INTEGRATOR.parameters,
        "reversal": positive(1, "1", "the most spikes that stay taken away while the shunt is open"),
        "novelty": positive(250, "ms", "how long the shunt stays open at a trial's first cue or state"),
        "tau_shunt": time_constant(2, "time constant of the open shunt"),
    },
    initial=_ANY_PHASE,
)

LEAKY = CellModel(
    name="leaky",
    equations="""
    current = fast/tau_fast + slow/tau_slow + light : Hz
    resting = bias*(1 + spread*(2*position - 1)) : 1
    dv/dt = (resting - v)/tau + current + noise*sqrt(2/tau)*xi : 1 (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    dslow/dt = -slow/tau_slow : 1
    """,
    parameters={**_MEMBRANE, **_SPREAD, **_FAST, **_SLOW},
    initial=_ANY_PHASE,
)

RELAY = CellModel(
    name="relay",
    equations="""
    # Noradrenaline amplifies the dendrite's balance of excitation and inhibition, but not the noise.
    occupancy = noradrenaline_tone**hill/(noradrenaline_tone**hill + half_effect**hill) : 1
    dendrite = occupancy*(1 + half_effect**hill)*(excitation + slow/tau_slow) : Hz
    current = clip(dendrite, -200*Hz, 200*Hz) + gate/tau_gate + fast/tau_fast + light : Hz
    dv/dt = (bias - v - after)/tau + current + noise*sqrt(2/tau)*xi : 1 (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    dslow/dt = -slow/tau_slow : 1
    dgate/dt = -gate/tau_gate : 1
    dafter/dt = -after/tau_after : 1
    """,
    reset="v = 0; after += hyperpolarisation",
    parameters={
        **_MEMBRANE,
        **_FAST,
        **_SLOW,
        "excitation": positive(0, "Hz", "steady drive to the dendrite", 10_000),
        "half_effect": Parameter(
            value=2, meaning="noradrenaline that gives half the highest gain", least=0.01
        ),
        "hill": Parameter(value=2.5, meaning="steepness of that gain's sigmoid", least=0.1, most=8),
        "tau_gate": time_constant(20, "decay of the gating receptor's current"),
        "hyperpolarisation": positive(0, "1", "after-hyperpolarisation from each spike, which ends a burst"),
        "tau_after": time_constant(30, "decay of the after-hyperpolarisation"),
    },
)

SEQUENCE = CellModel(
    name="sequence",
    equations="""
    # Each dendrite passes its input only while primed by the other's, and uses the priming up.
    passed_first = first_input*primed_first/tau_fast : Hz
    passed_second = second_input*primed_second/tau_fast : Hz
    priming_first = second_input*(1 - primed_first)/tau_fast : Hz
    priming_second = first_input*(1 - primed_second)/tau_fast : Hz
    dprimed_first/dt = priming_first - passed_first - primed_first/tau_primed : 1
    dprimed_second/dt = priming_second - passed_second - primed_second/tau_primed : 1
    dplateau/dt = amplification*(passed_first + passed_second) - plateau/tau_plateau : 1
    current = plateau/tau_plateau + light : Hz
    dv/dt = (bias - v)/tau + current + noise*sqrt(2/tau)*xi : 1 (unless refractory)
    dfirst_input/dt = -first_input/tau_fast : 1
    dsecond_input/dt = -second_input/tau_fast : 1
    """,
    parameters={
        **_MEMBRANE,
        **_FAST,
        "tau_primed": time_constant(5000, "how long a dendrite stays primed"),
        "amplification": positive(850, "1", "thresholds delivered by a fully primed dendrite", 10_000),
        "tau_plateau": time_constant(45_000, "decay of the current that a dendrite starts"),
    },
)

MODELS = {model.name: model for model in (SENSORY, SPINY, INTEGRATOR, DOPAMINERGIC, LEAKY, RELAY, SEQUENCE)}
