"""Plasticity rules."""

from typing import Literal

from tegmentum.populations.parameter import Identifier, Parameter, positive, structural, time_constant
from tegmentum.populations.population import Method
from tegmentum.schema import ReadOnly


class Rule(ReadOnly):
    """Any rule, as the equations and spike responses of Brian2 ``Synapses``.

    The weight is ``w``; the projection delivers it to the target, so `on_pre` holds only the learning.
    The code may use modulator levels, ``learning`` (1, or 0 while learning is off) and ``weight``, the
    initial weight. What the rule itself does to cells, as by a ``(summed)`` variable, obeys the
    projection's lesion and gain.
    """

    kind: Literal["brian"] = "brian"
    equations: str = "w : 1"
    on_pre: str = ""
    on_post: str = ""
    method: Method | None = None
    """Brian2's method for the clock-driven equations, with the default that a cell model has."""
    parameters: dict[Identifier, Parameter] = {}


class ThreeFactor(ReadOnly):
    """Spikes tag a synapse, and a third factor turns the fading tag into a change of weight::

        d tag / dt = -tag / eligibility
        d w / dt   = learning_rate * tag * factor,    within lowest and highest

    `lag` after each presynaptic spike, the tag grows by `pre_tag` and w gives up the share `relaxation`
    of what it has learned. `post_tag` does for postsynaptic spikes what `pre_tag` does.

    Each expression may use ``w`` and ``tag``. In the tags and the relaxation that costs nothing. In `factor`
    it makes the engine update every synapse at every time step, which is much slower.
    """

    kind: Literal["three_factor"] = "three_factor"
    factor: str
    """An expression of modulators, of the target cell's variables and of ``w``."""
    pre_tag: str = ""
    post_tag: str = ""
    relaxation: str = ""
    episodic: bool = False
    """Its tags are erased when an episode begins, so that no error is blamed on an earlier one."""
    parameters: dict[Identifier, Parameter] = {}


THREE_FACTOR_PARAMETERS = {
    "learning_rate": positive(0, "Hz", "change of weight per second, per unit of tag and third factor"),
    "eligibility": time_constant(500, "decay of the tag", structural=True),
    "lag": structural(0, "ms", "time from a spike to its tag", 0, 5000),
    "lowest": Parameter(value=0, meaning="lower bound of the weight"),
    "highest": Parameter(value=1, meaning="upper bound of the weight"),
}
