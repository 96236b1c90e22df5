"""The cell models.

The membrane potential v is 0 at reset and 1 at threshold. A spike leaves charge in a receptor such as
``fast``, from which it flows into v, so a synapse of weight 1 delivers one threshold's worth in all.
"""

from tegmentum.populations.cortical import MEMORY, MIXED, SENSORY
from tegmentum.populations.dopaminergic import DOPAMINERGIC, MIRROR
from tegmentum.populations.parameter import Parameter, positive, time_constant
from tegmentum.populations.population import CellModel
from tegmentum.populations.selecting import GATED, MATRISOMAL, PACEMAKER, RACING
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

_MEMBRANE = {
    "tau": time_constant(20, "membrane time constant"),
    "bias": Parameter(value=0, meaning="where v settles without input"),
    "noise": positive(0.1, "1", "standard deviation of v"),
    "tau_refractory": positive(2, "ms", "refractory period"),
}

SPINY = CellModel(
    name="spiny",
    equations=f"""
    {RECEPTORS}
    excitability = clip(1 + modulation*sensitivity*(efficacy*dopamine_tone - 1), 0, 2) : 1
    current = excitability*fast/tau_fast + light : Hz
    dv/dt = (bias - v)/tau + current + noise*sqrt(2/tau)*xi : 1 (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    dcalcium/dt = -calcium/tau_calcium : 1
    dusual/dt = -usual/tau_usual : 1
    """,
    reset="v = 0; calcium += influx",
    parameters={
        **_MEMBRANE,
        **FAST,
        **STRIATAL,
        **USUAL,
        "modulation": positive(0, "1", "change of excitability per unit of dopamine tone"),
    },
)

STRIOSOMAL = CellModel(
    name="striosomal",
    equations=f"""
    {RECEPTORS}
    # Its rate is its input, where that is positive. So two opposed channels add values up exactly.
    dv/dt = clip(rate + fast/tau_fast + light, 0*Hz, inf*Hz) : 1 (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    dcalcium/dt = -calcium/tau_calcium : 1
    """,
    reset=f"{JITTERED_RESET}; calcium += influx",
    parameters={"rate": positive(0.5, "Hz", "resting rate"), "jitter": jitter(0.3), **FAST, **STRIATAL},
    initial=ANY_PHASE,
)

INTEGRATOR = CellModel(
    name="integrator",
    equations="""
    # With no leak, the spike count is the integral of the input: strong inhibition becomes a long pause.
    own_rate = rate*(1 + spread*(2*position - 1)) : Hz
    current = fast/tau_fast + slow/tau_slow/(serotonin_tone + 0.01) + light : Hz
    dv/dt = own_rate + bias + current - adapted + clip(-depth - v, 0, inf)/tau_fast : 1 (unless refractory)
    # Adaptation sums the spikes in excess of own_rate, so that only changes of input get through.
    dadapted/dt = -adaptation*own_rate : Hz (unless refractory)
    dfast/dt = -fast/tau_fast + responsiveness*sensed/tau_sense : 1
    dslow/dt = -slow/tau_slow : 1
    dsensed/dt = -sensed/tau_sense - clip(sensed - ceiling, 0, inf)/dt : 1
    dwobble/dt = -wobble/tau_wobble + noise*sqrt(2/tau_wobble)*xi : 1
    """,
    threshold="v + wobble > 1",
    reset="v -= 1; adapted += adaptation",
    parameters={
        "rate": positive(5, "Hz", "resting rate"),
        **SPREAD,
        "bias": Parameter(value=0, unit="Hz", meaning="drive that offsets the inputs' resting activity"),
        "adaptation": positive(
            0, "Hz", "how fast the cell returns to its resting rate under steady input", 200
        ),
        "depth": positive(12, "1", "the most spikes that inhibition can take away at once"),
        "noise": positive(0.3, "1", "standard deviation of the threshold"),
        "tau_wobble": time_constant(100, "correlation time of the threshold"),
        **FAST,
        **SLOW,
        "tau_sense": time_constant(30, "rise of a sensory input"),
        "ceiling": positive(4, "1", "the strongest sensation that it tells from a stronger one", 1_000_000),
        "responsiveness": positive(1, "1", "extra spikes for a sensation of strength 1"),
    },
    initial=ANY_PHASE,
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
    parameters={**_MEMBRANE, **SPREAD, **FAST, **SLOW},
    initial=ANY_PHASE,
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
        **FAST,
        **SLOW,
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
        **FAST,
        "tau_primed": time_constant(5000, "how long a dendrite stays primed"),
        "amplification": positive(850, "1", "thresholds delivered by a fully primed dendrite", 10_000),
        "tau_plateau": time_constant(45_000, "decay of the current that a dendrite starts"),
    },
)

SUCCESSION = CellModel(
    name="succession",
    equations="""
    # It compares each error with those just before. One counts only if cortex was active a moment earlier:
    # what comes out of the blue teaches nothing, and so says nothing of how fast to learn.
    good = clip(alert, 0, 1)*bursts/tau_fast : Hz
    bad = clip(alert, 0, 1)*pauses/tau_fast : Hz
    # Errors within one stretch of activity belong together, so they become earlier ones mostly after it.
    passing = latest*(1/tau_earlier + (1 - clip(alert, 0, 1))/tau_latest) : Hz
    dlatest/dt = good - bad - passing : 1
    dearlier/dt = passing - earlier/tau_earlier : 1
    reversals = good*clip(-earlier, 0, 1) + bad*clip(earlier, 0, 1) : Hz
    repeats = bad*clip(-earlier, 0, 1) : Hz
    overflow = (tally - clip(tally, -reserve, reserve))/tau_latest : Hz
    variance = bad*clip(-latest, 0, 2) : Hz  # it adds up to half the square of a negative error
    evidence = per_variance*variance + per_reversal*reversals + per_repeat*repeats : Hz
    dtally/dt = evidence - tally/tau_tally - overflow : 1
    dv/dt = peak*clip(tally, 0, 1) + light : 1 (unless refractory)
    dbursts/dt = -bursts/tau_fast : 1
    dpauses/dt = -pauses/tau_fast : 1
    dalert/dt = -alert/tau_alert : 1
    """,
    reset=JITTERED_RESET,
    parameters={
        "per_variance": Parameter(value=0, meaning="what the square of a negative error adds to the tally"),
        "per_reversal": Parameter(
            value=0, meaning="what an error adds to the tally after one of the other sign"
        ),
        "per_repeat": Parameter(value=0, meaning="what a negative error adds to it after another"),
        "peak": positive(10, "Hz", "rate at a tally of 1 or more"),
        "reserve": positive(2.5, "1", "how far the tally can go, so that luck does not undo a long record"),
        "tau_tally": time_constant(90_000, "decay of the tally"),
        "tau_latest": time_constant(300, "time at rest after which an error counts as an earlier one"),
        "tau_earlier": time_constant(4000, "how long it does"),
        "tau_alert": time_constant(150, "decay of the input from cortex"),
        "jitter": jitter(0.4),
        **FAST,
    },
    initial=ANY_PHASE,
)

_ALL = (
    *(SENSORY, MEMORY, MIXED),
    *(SPINY, STRIOSOMAL, INTEGRATOR, DOPAMINERGIC, MIRROR, LEAKY, RELAY, SEQUENCE, SUCCESSION),
    *(MATRISOMAL, GATED, PACEMAKER, RACING),
)
MODELS = {model.name: model for model in _ALL}
