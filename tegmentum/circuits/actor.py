"""The actor's striatum: the matrix holds Q, the chosen action joins the prediction, and habits form."""

from tegmentum.circuits.circuit import Component
from tegmentum.circuits.projection import Pattern, projection
from tegmentum.circuits.rules import MATRIX, REPETITION
from tegmentum.populations.models import GATED, MATRISOMAL, SENSORY
from tegmentum.populations.population import Sense, population
from tegmentum.populations.sources import RESTING

VALUE_TO_MATRIX = 2
"""The matrix's Hz for each Hz of the patch: a Q of 1 is 50 Hz."""
_LAG = 120  # ms; the time that an error takes to come back, so that no action is credited with its own


def _matrix(name: str, receptor: int, valence: Pattern, role: str, **cell: float) -> tuple[Component, ...]:
    return (
        population(
            name,
            MATRISOMAL,
            role=role,
            channels="action",
            cells=40,
            receptor=receptor,
            rate=(0.5, RESTING),
            tau_calcium=40,
            **cell,
        ),
        projection(
            f"cortex:{name}",
            2.2,
            role="learns the advantage, Q - V; the weight is net of feed-forward inhibition",
            indegree=140,
            rule=MATRIX,
            learning_rate=2.2,
            eligibility=1100,
            lag=_LAG,
            calcium_threshold=1,
            saturation=5,
            forgetting=0.00022,
            turnover=0.015,
            rivalry=0.2,
            familiarity=0.45,
            lowest=-80,
            highest=80,
        ),
        projection(f"patch:{name}", VALUE_TO_MATRIX, pattern=valence, indegree=15, role="adds V"),
        projection(
            f"thalamus:{name}",
            4,
            onto="calcium",
            delay=_LAG,
            pattern="rivalry",
            role="a copy of the choice: it tags the chosen channel, and the others the opposite way",
        ),
        projection(
            f"habit:{name}",
            0.5,
            onto="usual",
            pattern="same",
            role="a usual action gets a smaller tag, so a rare one is learned about in fewer tries",
        ),
    )


def _chosen(name: str, sign: int, valence: Pattern, role: str) -> tuple[Component, ...]:
    """Cells that relay the chosen action's Q - V, or its opposite, to the critic until the step is over."""
    shut = tuple(Sense(event=event, set={"gate": 0}, specific=False) for event in ("state", "end"))
    return (
        population(name, GATED, role=role, channels="action", cells=20, senses=shut),
        projection(f"matrix_d1:{name}", sign, pattern="same", indegree=12),
        projection(f"matrix_d2:{name}", -sign, pattern="same", indegree=12),
        projection(
            f"patch:{name}", -sign * VALUE_TO_MATRIX, pattern="opponent", indegree=20, role="takes V away"
        ),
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
    *_matrix("matrix_d1", 1, "appetitive", "the direct pathway: what speaks for each action"),
    *_matrix("matrix_d2", -1, "aversive", "the indirect pathway: what speaks against it", disinhibition=12),
    *_chosen("chosen_better", 1, "appetitive", "how much better than V the chosen action is"),
    *_chosen("chosen_worse", -1, "aversive", "how much worse than V the chosen action is"),
    population(
        "habit",
        MATRISOMAL,
        role="how often each action was lately chosen in this state",
        channels="action",
        cells=10,
        rate=(0.5, RESTING),
        tau_calcium=40,
    ),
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
