"""Cortex holds the state: what is sensed now, how long ago each event was, and which came together."""

from tegmentum.circuits.circuit import Component
from tegmentum.circuits.modulator import modulator
from tegmentum.circuits.projection import projection
from tegmentum.populations.models import INTEGRATOR, MEMORY, MIXED, SENSORY
from tegmentum.populations.population import Sensation, Sense, population

_EVENTS: tuple[Sensation, ...] = ("cue", "outcome")
_FRESH_STARTS: tuple[Sensation, ...] = ("state", "end")  # a state says all there is to know of the past
_NO_TRACES = {"onset_trace": 0.0, "offset_trace": 0.0}
_CONTEXT = (
    Sense(event="context", set={"surrounding": 1}),
    Sense(event="context_off", set={"surrounding": 0}),
)
_CROWDING = 2  # two cues with their association cells, or three alone

CORTEX: tuple[Component, ...] = (
    population(
        "cortex",
        SENSORY,
        role="time cells for each cue and outcome, and steady cells for each cue, context and state",
        channels="stimulus",
        cells=700,
        state_share=30 / 700,
        crowding=_CROWDING,
        senses=(
            Sense(event="cue", set={"cued": 1, "strength": 1}),
            Sense(event="cue", set={"onset_trace": 1, "offset_trace": 0}, graded=False),
            Sense(event="cue", set={"speed_noise": 1}, graded=False, random=True),
            Sense(event="cue_off", set={"cued": 0, "offset_trace": 1}, graded=False),
            # An outcome ends the wait for it; association cortex keeps what came before.
            Sense(event="outcome", set=_NO_TRACES, specific=False),
            Sense(event="outcome", set={"onset_trace": 1, "strength": 1}, graded=False),
            *_CONTEXT,
            Sense(event="state", set=_NO_TRACES, specific=False),
            Sense(event="state", set={"present": 0.8}),
            Sense(event="state_off", set={"present": 0}),
            Sense(event="end", set={**_NO_TRACES, "cued": 0, "present": 0}),
        ),
    ),
    population(
        "memory",
        MEMORY,
        role="working memory: at each event it recalls the earlier ones, and about how long ago they were",
        channels="stimulus",
        cells=48,
        state_share=0,
        senses=(
            Sense(event="cue", set={"strength": 1}),
            Sense(event="cue", set={"trace": 1}, graded=False),
            Sense(event="outcome", set={"trace": 1, "strength": 1}, graded=False),
            *(Sense(event=event, set={"prompted": 1}, graded=False, specific=False) for event in _EVENTS),
            *_CONTEXT,
            *(Sense(event=event, set={"trace": 0, "prompted": 0}, specific=False) for event in _FRESH_STARTS),
        ),
    ),
    population(
        "association",
        MIXED,
        role="time cells for combinations: each history of two or more events starts its own few",
        cells=2000,
        span=3.4,
        width=0.2,
        crowding=_CROWDING,
        senses=(
            *(Sense(event=event, set={"trace": 1, "gate": 0}, graded=False) for event in _EVENTS),
            *(Sense(event=event, set={"trace": 0, "gate": 0}) for event in _FRESH_STARTS),
        ),
    ),
    projection(
        "memory:association",
        12,
        onto="gate",
        pattern="random",
        indegree=12,
        role="each recalled event gives from -1 to 1, so no lone event opens a gate",
    ),
    population(
        "basket",
        INTEGRATOR,
        role="interneurons that sum the activity of cortex",
        cells=20,
        rate=20,
        spread=0.2,
        noise=0.05,
        tau_fast=5,
    ),
    projection("cortex:basket", 4.5, indegree=70),
    projection("association:basket", 12.9, indegree=200),
    modulator("gaba", "basket", role="bounds the activity of cortex, however much is on", clearance=40),
)
