"""Neuromodulators: concentrations that a nucleus's spikes raise and that clear with time."""

from typing import Self

from tegmentum.errors import InputError
from tegmentum.files import parse
from tegmentum.populations.parameter import Identifier, Parameter, Part, Value, positive, time_constant
from tegmentum.schema import Prose

# X stands for the modulator's name. Each spike adds to X_released what makes it 1 at the resting rate.
_EQUATIONS = """
dX_released/dt = -X_released*X_reuptake/X_clearance : 1
dX_slow/dt = (X - X_slow)/X_tau_tone : 1
dX_supersensitivity/dt = X_compensation*(1 - X_free)*int(X_supersensitivity < 20 or X_free > 1) : 1
X_sensed = X_released*X_release*(1 + X_supersensitivity) : 1
X_free = clip(1 + X_phasic*(X_sensed - 1) + X_tonic, 0, 100) : 1
X = int(X_clamp < 0)*X_free + int(X_clamp >= 0)*X_clamp : 1 (constant over dt)
X_mixed = X_immediacy*X_free + (1 - X_immediacy)*X_slow : 1
X_tone = int(X_clamp < 0)*X_mixed + int(X_clamp >= 0)*X_clamp : 1 (constant over dt)
"""

# The set point is the level at which synapses learn nothing. It creeps toward the level, but only after a
# second in which a population was silent: what happens in a task must not pass for a change of baseline.
# The longer the two have agreed, the longer the time that it averages over, up to a minute.
_ADAPTING = """
X_quiet = int({activity} < 0.01) : 1
dX_recent/dt = (X - X_recent)/(200*ms) : 1
X_apart = int((X_recent - X_set_point)**2 > 0.03) : 1
dX_agreed/dt = X_quiet*(int(X_agreed < 120*second) - X_apart*X_agreed/(300*ms)) : second
dX_set_point/dt = X_quiet*clip(2*(X_recent - X_set_point)/(1*second + X_agreed), -X_creep, X_creep) : 1
"""
_FIXED = """
X_set_point : 1
"""

_PARAMETERS = {
    "clearance": time_constant(500, "time constant of reuptake"),
    "tau_tone": time_constant(10_000, "time constant of the receptors' slow response, the tone"),
    "immediacy": positive(0, "1", "share of the tone that follows the level at once", 1),
    "clamp": Parameter(value=None, meaning="holds the level and the tone; 1 is rest", least=0, most=16),
    "release": positive(1, "1", "transmitter per spike, relative to normal", 100),
    "reuptake": Parameter(value=1, meaning="speed of reuptake, relative to normal", least=0.01, most=2),
    "tonic": Parameter(value=0, meaning="added to the level", least=-16, most=16),
    "phasic": positive(1, "1", "gain on the level's departures from rest", 100),
    "compensation": positive(0, "Hz", "how fast receptors adapt to bring a changed level back to 1", 10),
}
_CREEP = {
    "creep": positive(0.05, "Hz", "the most that the set point moves in a second", 10),
}


def activity_of(population: str) -> str:
    """The variable that counts a population's recent spikes, for all the modulators that watch it."""
    return f"{population}_activity"


def activity_equation(population: str) -> str:
    activity = activity_of(population)
    return f"\nd{activity}/dt = -{activity}/(120*ms) : 1"


class Modulator(Part):
    """The transmitter of the population `source`."""

    name: Identifier
    source: Identifier
    role: Prose = ""
    adapts_when_silent: Identifier | None = None
    """While this population is silent, the set point follows the level. With none, it stays at 1."""

    @property
    def equations(self) -> str:
        if not self.adapts_when_silent:
            return (_EQUATIONS + _FIXED).replace("X", self.name)
        equations = (_EQUATIONS + _ADAPTING).replace("X", self.name)
        return equations.format(activity=activity_of(self.adapts_when_silent))

    @property
    def receptors(self) -> list[str]:
        """The kinds of receptor that a drug can block."""
        return [name for name in self.parameters if name not in _PARAMETERS | _CREEP]

    def untreated(self) -> Self:
        """The modulator with no clamp, and with normal values of all that drugs change."""
        normal = {name: _PARAMETERS[name] for name in ("clamp", "release", "reuptake", "tonic", "phasic")}
        unblocked = self.with_values(dict.fromkeys(self.receptors, 1))
        return self.model_copy(update={"parameters": unblocked.parameters | normal})


def modulator(
    name: str,
    source: str,
    *,
    receptors: tuple[str, ...] = (),
    adapts_when_silent: str | None = None,
    role: str = "",
    **values: Value,
) -> Modulator:
    """Describe a modulator, to add to a circuit.

    Args:
        name: What equations call its level; ``NAME_tone`` is the receptors' slow response to it.
        source: The population that releases it.
        receptors: Kinds of receptor. Each gets an efficacy, ``NAME_KIND``, and a blocker.
        adapts_when_silent: A population. While it is silent, ``NAME_set_point`` follows the level.
        role: A few words on what it does, for ``describe``.
        **values: Any of its parameters, such as ``clearance``.

    Example:
        ``tg.modulator("vta_dopamine", "vta", receptors=("d1", "d2"), clearance=200)``
    """
    if taken := sorted(set(receptors) & set(_PARAMETERS | _CREEP)):
        raise InputError(f"a receptor of {name} cannot be called {taken[0]!r}, as one of its parameters is")
    efficacies = {kind: positive(1, "1", f"efficacy at {kind.upper()} receptors", 10) for kind in receptors}
    parameters = _PARAMETERS | (_CREEP if adapts_when_silent else {}) | efficacies
    fields = {"name": name, "source": source, "role": role, "adapts_when_silent": adapts_when_silent}
    bare = parse(Modulator, fields | {"parameters": parameters}, name)
    return bare.with_values(values, f"{name}.")
