"""Neuromodulators: concentrations that a nucleus's spikes raise and that clear with time."""

from typing import Self

from tegmentum.errors import InputError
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


class Modulator(Part):
    """The transmitter of the population `source`."""

    name: Identifier
    source: Identifier
    role: Prose = ""

    @property
    def equations(self) -> str:
        return _EQUATIONS.replace("X", self.name)

    @property
    def receptors(self) -> list[str]:
        """The kinds of receptor that a drug can block."""
        return [name for name in self.parameters if name not in _PARAMETERS]

    def untreated(self) -> Self:
        """The modulator with no clamp, and with normal values of all that drugs change."""
        normal = {name: _PARAMETERS[name] for name in ("clamp", "release", "reuptake", "tonic", "phasic")}
        unblocked = self.with_values(dict.fromkeys(self.receptors, 1))
        return self.model_copy(update={"parameters": unblocked.parameters | normal})


def modulator(
    name: str, source: str, *, receptors: tuple[str, ...] = (), role: str = "", **values: Value
) -> Modulator:
    """Describe a modulator, to add to a circuit.

    Args:
        name: What equations call its level; ``NAME_tone`` is the receptors' slow response to it.
        source: The population that releases it.
        receptors: Kinds of receptor. Each gets an efficacy, ``NAME_KIND``, and a blocker.
        role: A few words on what it does, for ``describe``.
        **values: Any of its parameters, such as ``clearance``.

    Example:
        ``tg.modulator("vta_dopamine", "vta", receptors=("d1", "d2"), clearance=200)``
    """
    if taken := sorted(set(receptors) & set(_PARAMETERS)):
        raise InputError(f"a receptor of {name} cannot be called {taken[0]!r}, as one of its parameters is")
    efficacies = {kind: positive(1, "1", f"efficacy at {kind.upper()} receptors", 10) for kind in receptors}
    bare = Modulator(name=name, source=source, role=role, parameters={**_PARAMETERS, **efficacies})
    return bare.with_values(values, f"{name}.")
