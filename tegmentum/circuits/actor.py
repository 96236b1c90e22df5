"""The actor's striatum: the matrix holds Q, and the chosen action joins the prediction.

Two smaller pathways sway a choice without being part of Q: what has just paid, and what is usually done.
"""

from typing import Any

from tegmentum.circuits.circuit import Component
from tegmentum.circuits.projection import Pattern, Projection, projection
from tegmentum.circuits.rules import FLEETING, MATRIX, REPETITION
from tegmentum.populations.models import GATED, MATRISOMAL, SENSORY
from tegmentum.populations.population import Population, Sense, population
from tegmentum.populations.sources import RESTING

VALUE_TO_MATRIX = 2
"""The matrix's Hz for each Hz of the patch: a Q of 1 is 50 Hz."""
_LAG = 120  # ms; the time that an error takes to come back, so that no action is credited with its own


def _cells(name: str, role: str, **values: Any) -> Population:
    return population(name, MATRISOMAL, role=role, channels="action", tau_calcium=40, **values)


def _taught(name: str, weight: float, role: str, **plasticity: Any) -> tuple[Projection, ...]:
    """Synapses from cortex that dopamine teaches, in the channel of the action that was chosen."""
    tagging: dict[str, Any] = {"lag": _LAG, "calcium_threshold": 1, "saturation": 5}
    copy = "a copy of the choice, which tags the chosen channel"
    return (
        projection(f"cortex:{name}", weight, role=role, indegree=140, **tagging, **plasticity),
        projection(f"thalamus:{name}", 4, onto="calcium", delay=_LAG, pattern="same", role=copy),
    )


def _matrix(name: str, valence: Pattern, role: str, **cell: float) -> tuple[Component, ...]:
    return (
        _cells(name, role, cells=40, rate=(-0.5, RESTING), **cell),
        *_taught(
            name,
            2.9,
            "learns the advantage, Q - V; the weight is net of feed-forward inhibition",
            rule=MATRIX,
            learning_rate=2.5,
            eligibility=750,
            familiarity=0.72,
            forgetting=0.00003,
            turnover=0.06,
            doubt=0.015,
            lowest=-80,
            highest=80,
        ),
        projection(f"patch:{name}", VALUE_TO_MATRIX, pattern=valence, indegree=15, role="adds V"),
        projection(f"habit:{name}", 0.5, onto="usual", pattern="same", role="how usual the action is"),
    )


def _chosen(name: str, sign: int, valence: Pattern, role: str) -> tuple[Component, ...]:
    """Cells that relay the chosen action's Q - V, or its opposite, to the critic until the step is over."""
    shut = tuple(Sense(event=event, set={"gate": 0}, specific=False) for event in ("state", "end"))
    less_value = -sign * VALUE_TO_MATRIX
    return (
        population(name, GATED, role=role, channels="action", cells=20, senses=shut),
        projection(f"matrix_d1:{name}", sign, pattern="same", indegree=12),
        projection(f"matrix_d2:{name}", -sign, pattern="same", indegree=12),
        projection(f"patch:{name}", less_value, pattern="opponent", indegree=20, role="takes V away"),
        projection(f"thalamus:{name}", 1.5, onto="gate", pattern="same", role="a copy of the choice"),
        projection(f"{name}:pallidum", -4 / VALUE_TO_MATRIX, pattern=valence, role="joins the prediction"),
    )


ACTOR: tuple[Component, ...] = (
    population(
        "premotor",
        SENSORY,
        role="the actions on offer",
        channels="action",
        cells=20,
        jitter=0.3,
        senses=(Sense(event="offer", set={"present": 1}), Sense(event="offer_off", set={"present": 0})),
    ),
    *_matrix("matrix_d1", "appetitive", "the direct pathway: what speaks for each action", receptor=1),
    *_matrix(
        "matrix_d2", "aversive", "the indirect pathway: what speaks against it", receptor=-1, disinhibition=12
    ),
    *_chosen("chosen_better", 1, "appetitive", "how much better than V the chosen action is"),
    *_chosen("chosen_worse", -1, "aversive", "how much worse than V the chosen action is"),
    # No one learning rate both reverses in a few trials and averages over noise.
    _cells(
        "recent", "how each action turned out the last few times: win-stay, lose-shift", cells=16, rate=30
    ),
    *_taught(
        "recent",
        0,
        "learns from one try, and forgets in about four",
        rule=FLEETING,
        learning_rate=6.5,
        eligibility=2300,
        forgetting=0.02,
        lowest=-11,
        highest=40,
    ),
    _cells("habit", "how often each action was lately chosen in this state", cells=10, rate=(0.5, RESTING)),
    projection(
        "cortex:habit",
        0,
        role="learns to repeat",
        indegree=140,
        rule=REPETITION,
        learning_rate=1,
        eligibility=100,
        calcium_threshold=1,
        highest=15,
    ),
    projection("thalamus:habit", 4, onto="calcium", pattern="rivalry", role="a copy of the choice"),
)
