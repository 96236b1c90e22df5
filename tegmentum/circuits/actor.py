"""The actor's striatum: the matrix holds Q, the chosen action joins the prediction, and habits form."""

from tegmentum.circuits.circuit import Component
from tegmentum.circuits.plasticity import CORTICOSTRIATAL, Rule
from tegmentum.circuits.projection import Pattern, projection
from tegmentum.populations.models import GATED, MATRISOMAL, SENSORY
from tegmentum.populations.parameter import positive
from tegmentum.populations.population import Sense, population
from tegmentum.populations.sources import RESTING

VALUE_TO_MATRIX = 2
"""The matrix's Hz for each Hz of the patch: a Q of 1 is 50 Hz."""
_LAG = 120  # ms; the time that an error takes to come back, so that no action is credited with its own

REPETITION = Rule(
    # Needs no dopamine. The copy of a choice raises calcium in its own channel and lowers it in the others.
    on_pre="""w += learning*step*(
        clip(calcium_post - 1, 0, 1)*(strongest - w) - clip(-calcium_post - 1, 0, 1)*w)""".replace("\n", ""),
    parameters={
        "step": positive(0, "1", "share of the way to its end that a weight goes at each spike", 1),
        "strongest": positive(1, "1", "the weight of an action that is always chosen"),
    },
)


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
            1.75,
            role="learns the advantage, Q - V; the weight is net of feed-forward inhibition",
            indegree=140,
            rule=CORTICOSTRIATAL,
            learning_rate=2.5,
            eligibility=1200,
            lag=_LAG,
            calcium_threshold=1,
            saturation=6,
            forgetting=0.00012,
            lowest=-60,
            highest=60,
        ),
        projection(f"patch:{name}", VALUE_TO_MATRIX, pattern=valence, indegree=15, role="adds V"),
        projection(
            f"thalamus:{name}",
            4,
            onto="calcium",
            delay=_LAG,
            pattern="same",
            role="a copy of the choice, which tags the chosen channel",
        ),
        projection(
            f"habit:{name}",
            -4,
            onto="calcium",
            pattern="same",
            role="a usual action gets a smaller tag, so a rare one is learned about in fewer tries",
        ),
    )


def _chosen(name: str, sign: int, valence: Pattern, role: str) -> tuple[Component, ...]:
    """Cells that relay the chosen action's Q - V, or its opposite, to the critic until the step is over."""
    shut = tuple(Sense(event=event, set={"gate": 0}, specific=False) for event in ("state", "end"))
    return (
        population(name, GATED, role=role, channels="action", cells=20, senses=shut),
        projection(f"matrix_d1:{name}", sign, pattern="same", indegree=20),
        projection(f"matrix_d2:{name}", -sign, pattern="same", indegree=20),
        projection(
            f"patch:{name}", -sign * VALUE_TO_MATRIX, pattern="opponent", indegree=30, role="takes V away"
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
        "cortex:habit", 0, role="learns to repeat", indegree=140, rule=REPETITION, step=0.08, strongest=12
    ),
    projection("thalamus:habit", 4, onto="calcium", pattern="rivalry", role="a copy of the choice"),
)
