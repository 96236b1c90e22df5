"""The cell models of cortex: cells that keep time, remember events and code their combinations.

An event sets a trace to 1, and the trace then equals 1/(1 + time/tempo). Cells are tuned to its logarithm, so
those that fire later also fire for longer.
"""

from tegmentum.populations.parameter import Parameter, positive, time_constant
from tegmentum.populations.population import CellModel
from tegmentum.populations.shared import ANY_PHASE, FAST, JITTERED_RESET, jitter

_TEMPO = {"tempo": time_constant(450, "delay after which time cells are twice as wide")}

# Time cells switch on and off sharply. With smooth tuning, V would ring for hundreds of trials.
_TIME_CELLS = {
    "peak": positive(40, "Hz", "rate of a fully active cell"),
    "jitter": jitter(0.4),
    **_TEMPO,
    "onset": positive(60, "ms", "time from an event until the first of its time cells stops"),
    "span": positive(5.3, "1", "range of the time cells, in log time", 20),
    "width": Parameter(value=0.115, meaning="half-width of a time cell, in log time", least=0.001, most=10),
    "crowding": Parameter(value=100, meaning="level of GABA above which every cell slows", least=0.01),
}
_INHIBITED = "gain = clip(crowding/(gaba + 0.001), 0, 1)**4 : 1"

SENSORY = CellModel(
    name="sensory",
    equations=f"""
    # A channel's first cells are sustained, its last time a cue's offset, and the rest time its onset.
    held = int(position < sustained) : 1
    late = int(position > 1 - offsets) : 1
    aged = clip(1 - 4*onset_trace, 0, 1) : 1  # 0 for a cue's first second or so, and 1 after an outcome
    speed = clip(1 + drift*speed_noise*(1 + 2*aged)/3, 0.1, 10) : 1
    donset_trace/dt = -speed*onset_trace**2/tempo : 1
    doffset_trace/dt = -offset_trace**2/tempo : 1
    # A time cell stops when its trace has fallen to its own end.
    onset_end = exp(-span*(position - sustained)/(1 - offsets - sustained))/(1 + onset/tempo) : 1
    offset_end = exp(-offset_span*(1 - position)/offsets)/(1 + onset/tempo) : 1
    after_onset = int(onset_trace > onset_end)*int(onset_trace < onset_end*exp(2*width)) : 1
    after_offset = int(offset_trace > offset_end)*int(offset_trace < offset_end*exp(2*offset_width)) : 1
    timed = strength*((1 - held)*(1 - late)*after_onset + late*after_offset) : 1
    lasting = held*background*(cued*aged + surrounding) + present : 1
    {_INHIBITED}
    dv/dt = gain*peak*(timed + lasting) + light + fast/tau_fast : 1 (unless refractory)
    dfast/dt = -fast/tau_fast : 1
    strength : 1
    speed_noise : 1
    cued : 1
    surrounding : 1
    present : 1
    """,
    reset=JITTERED_RESET,
    clocks=("onset_trace", "offset_trace"),
    parameters={
        **_TIME_CELLS,
        "drift": positive(0.06, "1", "SD of the time cells' speed over trials, at long delays", 1),
        "sustained": positive(
            0.08, "1", "share of a cue's or a context's cells that fire while it lasts", 0.7
        ),
        "offsets": Parameter(
            value=0.14, meaning="share of a cue's cells that time its offset", least=0.001, most=0.29
        ),
        "offset_span": positive(3.5, "1", "range of the offset's time cells, in log time", 20),
        "offset_width": Parameter(value=0.18, meaning="their half-width, in log time", least=0.001, most=10),
        "background": positive(0.2, "1", "rate of the sustained cells, as a share of the peak", 1),
        **FAST,
    },
    initial=ANY_PHASE,
)

MEMORY = CellModel(
    name="memory",
    equations="""
    # Each cell is ready during one band of time since its stimulus; in a context, the last band always is.
    band = floor(position*bands) : 1
    dtrace/dt = -trace**2/tempo : 1
    ready = int(trace > exp(-span*(band + 1)/bands))*int(trace <= exp(-span*band/bands)) : 1
    dv/dt = (strength*ready + surrounding*int(position > 1 - 1/bands) - v)/tau : 1
    # Any new event makes the ready cells fire once, unless their stimulus was faint.
    dprompted/dt = -prompted/(1.5*tau) : 1
    strength : 1
    surrounding : 1
    """,
    threshold="v > 0.4 and prompted > 0.5",
    reset="prompted = 0",
    clocks=("trace",),
    parameters={
        "bands": Parameter(value=12, unit="count", meaning="bands of time that it tells apart", least=1),
        "tempo": time_constant(500, "delay after which the bands are twice as wide"),
        "span": positive(3.6, "1", "range of the bands, in log time", 20),
        "tau": time_constant(10, "membrane time constant"),
    },
)

MIXED = CellModel(
    name="mixed",
    equations=f"""
    # A time cell that joins an event's sequence only if the input at that event opens its gate.
    joined = int(gate > 1) : 1
    dtrace/dt = -joined*trace**2/tempo : 1
    end = exp(-span*position)/(1 + onset/tempo) : 1
    timed = int(trace > end)*int(trace < end*exp(2*width)) : 1
    {_INHIBITED}
    dv/dt = gain*peak*joined*timed + light : 1 (unless refractory)
    gate : 1
    """,
    reset=JITTERED_RESET,
    clocks=("trace",),
    parameters=_TIME_CELLS,
    initial=ANY_PHASE,
)
