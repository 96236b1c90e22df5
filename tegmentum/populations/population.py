"""Cell models, as Brian2 equations, and populations of such cells."""

import re
from collections.abc import Mapping
from typing import Literal

from tegmentum.errors import InputError, unknown
from tegmentum.files import parse
from tegmentum.populations.code import with_modulators
from tegmentum.populations.parameter import Identifier, Parameter, Part, Value, structural
from tegmentum.schema import Prose, ReadOnly

Channels = Literal["single", "valence", "action", "stimulus", "outcome"]
Sensation = Literal[
    "cue", "cue_off", "context", "context_off", "state", "state_off", "offer", "offer_off", "outcome", "end"
]
Method = Literal["euler", "rk2", "rk4", "exponential_euler", "exact", "heun", "milstein"]
VALENCES = ("appetitive", "aversive")
UNNAMED_OUTCOMES = {"appetitive": "reward", "aversive": "punishment"}
"""What an outcome of each valence is called if its task gives it no name."""


class CellModel(ReadOnly):
    """A kind of neuron.

    Besides its `parameters`, the equations may use each modulator's level (``dopamine``) and tone
    (``dopamine_tone``), ``light`` (optogenetic drive, in Hz), ``position`` (the cell's place in its channel,
    from 0 to 1) and ``polarity`` (-1 in an aversive channel, otherwise 1). The parameter ``tau_refractory``
    is the refractory period, unless `refractory` is given.
    Variables marked ``(unless refractory)`` also hold still in a silenced cell.
    """

    name: Identifier
    equations: str
    threshold: str = "v > 1"
    reset: str = "v = 0"
    refractory: str | None = None
    """As in Brian2: a duration such as ``2*ms``, or a condition under which a cell that has spiked stays
    refractory, such as ``v > -40*mV``."""
    method: Method | None = None
    """Brian2's method of integration. By default it is ``euler``, or ``heun`` if noise is multiplicative."""
    precision: Literal["single", "double"] | None = None
    """By default double, as in Brian2, except in the built-in models. Single precision is faster, but a
    variable stalls if a step changes it by less than a few parts in 10 million."""
    parameters: dict[Identifier, Parameter] = {}
    initial: dict[Identifier, tuple[float, float]] = {}
    """The range, in SI units, from which a variable's first value is drawn; otherwise it is 0."""
    clocks: tuple[Identifier, ...] = ()
    """Slow variables that only count time. Naming them lets the engine advance them every 10 ms, and skip
    cells in which nothing else changes. A modulator alone must not be able to stir such a cell."""

    @property
    def variables(self) -> list[str]:
        """The state variables: what a synapse or a sense can change."""
        found = re.findall(r"^\s*(?:d(\w+)\s*/\s*dt\s*=|(\w+)\s*:)", self.equations, re.MULTILINE)
        return [changing or held for changing, held in found]


class Sense(ReadOnly):
    """What a sensation does to a population's cells. Values are multiplied by the sensation's strength."""

    event: Sensation
    set: dict[Identifier, float] = {}
    add: dict[Identifier, float] = {}
    specific: bool = True
    """It reaches only the channel of the cue, state, action, valence or named outcome concerned."""
    graded: bool = True
    """If False, the sensation's strength makes no difference."""
    random: bool = False
    """Values are also multiplied by one standard normal number, drawn anew at each sensation."""


class Population(Part):
    """Cells of one model, split into channels: one per valence, action, cue and state, or outcome."""

    name: Identifier
    model: CellModel
    channels: Channels = "single"
    senses: tuple[Sense, ...] = ()
    role: Prose = ""

    def outcome_channel(self, outcome: str) -> str | None:
        """The channel that an outcome of this name has, if any.

        Among stimuli it has one only if a sense reaches it by name. The prefix keeps it apart from cues.
        """
        if self.channels == "outcome":
            return outcome
        by_name = any(sense.event == "outcome" and sense.specific for sense in self.senses)
        return f"outcome: {outcome}" if self.channels == "stimulus" and by_name else None

    def __repr__(self) -> str:
        return f"<Population {self.name}: {self['cells']:g} {self.model.name} cells per channel>"


def population(
    name: str,
    model: CellModel,
    *,
    channels: Channels = "single",
    senses: tuple[Sense, ...] = (),
    modulators: Mapping[str, str] | None = None,
    role: str = "",
    **values: Value,
) -> Population:
    """Describe a population, to add to a circuit.

    Args:
        name: What projections, lesions and recordings call it.
        model: Its kind of cell, from ``tg.models`` or a `CellModel` of your own.
        channels: ``single``, or a channel for each ``valence``, ``action``, ``stimulus`` or ``outcome``.
        senses: What the events of a task do to its cells.
        modulators: Modulators that it senses in place of its model's, as ``{"dopamine": "vta_dopamine"}``.
        role: A few words on what it does, for ``describe``.
        **values: ``cells``, the number in each channel, and any parameter of the model.

    Example:
        ``tg.population("rmtg", tg.models.INTEGRATOR, cells=30, rate=10)``
    """
    if not isinstance(model, CellModel):
        raise InputError(f"the model of {name} must be a CellModel, such as tg.models.LEAKY, not {model!r}")
    for variable in model.initial:
        if variable not in model.variables:
            raise unknown(f"variable in the initial values of {name}:", variable, model.variables)
    model = with_modulators(model, modulators or {}, name)
    sizes: Mapping[str, Parameter] = {"cells": structural(20, "count", "cells per channel", 1, 100_000)}
    if channels == "stimulus":
        share = structural(0.06, "1", "a state's cells, as a share of a cue's; 0 for none", 0, 1)
        sizes = {**sizes, "state_share": share}
    if channels == "single":  # no cue, state, action or valence names its channel
        senses = tuple(sense.model_copy(update={"specific": False}) for sense in senses)
    parameters = {**sizes, **model.parameters}
    fields = {"name": name, "model": model, "channels": channels, "senses": senses, "role": role}
    bare = parse(Population, fields | {"parameters": parameters}, name)
    return bare.with_values(values, f"{name}.")
