"""The default circuit."""

from functools import cache

from tegmentum.circuits.actor import ACTOR
from tegmentum.circuits.circuit import Circuit
from tegmentum.circuits.cortex import CORTEX
from tegmentum.circuits.critic import CRITIC
from tegmentum.circuits.metalearning import METALEARNING
from tegmentum.circuits.selection import SELECTION


@cache
def doya2002() -> Circuit:
    """The basal ganglia and four modulators of Doya (2002), Neural Networks 15:495.

    Returns:
        The default circuit. It cannot be changed in place; its methods return changed copies.

    Example:
        ``tg.run(tg.doya2002(), tg.task("conditioning"))``
    """
    circuit = Circuit(name="doya2002", motor="thalamus").add(
        *CORTEX, *CRITIC, *ACTOR, *SELECTION, *METALEARNING
    )
    return circuit.with_roles(
        error="snc",
        negative_error="snl",
        value="patch",
        go="matrix_d1",
        no_go="matrix_d2",
        chosen="chosen_better",
        output="snr",
    )
