"""The default circuit."""

from functools import cache

from tegmentum.circuits.actor import ACTOR
from tegmentum.circuits.circuit import Circuit
from tegmentum.circuits.critic import CRITIC
from tegmentum.circuits.metalearning import METALEARNING

_PREFERENCE_HZ = 50.0


@cache
def doya2002() -> Circuit:
    """The basal ganglia and four modulators of Doya (2002), Neural Networks 15:495.

    Returns:
        The default circuit. It cannot be changed in place; its methods return changed copies.

    Example:
        ``tg.run(tg.doya2002(), tg.task("conditioning"))``
    """
    circuit = Circuit(name="doya2002", motor="thalamus").add(*CRITIC, *ACTOR, *METALEARNING)
    return circuit.with_roles(error="snc", value="patch", go="matrix_d1", no_go="matrix_d2")


def readout(circuit: Circuit) -> dict[str, float]:
    """For decoding only: the Hz of patch and of D1 minus D2, and the SNc spikes, in one standard reward.

    A unit of value is the patch rate that moves SNc as much as a unit of reward does. A circuit that lacks
    either path is decoded as the default one is.
    """
    parameters = circuit.all_parameters

    def value(name: str) -> float:
        return parameters[name].si if name in parameters else 0

    def onto_snc(source: str) -> float:
        return value(f"{source}:snc.weight") + value(f"{source}:habenula.weight") * value(
            "habenula:snc.weight"
        )

    spikes = value("amygdala.responsiveness") * onto_snc("amygdala")
    reward = spikes * value("pallidum.adaptation")
    per_hz = value("patch:pallidum.weight") * onto_snc("pallidum")
    if not (reward and per_hz):
        return readout(doya2002())
    return {"value": reward / per_hz, "advantage": _PREFERENCE_HZ, "error": spikes}
