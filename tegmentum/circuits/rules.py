"""The striatum's rules of plasticity."""

from tegmentum.circuits.plasticity import ThreeFactor
from tegmentum.populations.parameter import Parameter, positive

# Dopamine above its set point strengthens tagged synapses onto D1 cells and weakens those onto D2 cells.
# That of the mirror cells does the opposite.
_TEACHING = (
    "acetylcholine_tone*sensitivity_post*efficacy_post"
    "*(dopamine - dopamine_set_point - (aversive_dopamine - aversive_dopamine_set_point))"
)
# The copy of a choice raises calcium in the chosen channel, and may lower it in the others.
_RAISED = "clip(calcium_post - calcium_threshold, 0, 1)"
_LOWERED = "clip(-calcium_post - calcium_threshold, 0, 1)"
# Tags saturate, or a cell that fires for long would learn in steps so large that V oscillates.
_TAG = f"{_RAISED}*(1 - tag/saturation)"
_THRESHOLD = {
    "calcium_threshold": Parameter(value=0, meaning="dendritic calcium above which a spike leaves a tag")
}
_STRIATAL = {
    **_THRESHOLD,
    "forgetting": positive(0, "1", "share of its learned weight that a synapse loses at each use", 0.2),
    "saturation": Parameter(value=8, meaning="the largest tag, in spikes", least=1),
}

CORTICOSTRIATAL = ThreeFactor(
    factor=_TEACHING,
    pre_tag=_TAG,
    relaxation="acetylcholine_tone*forgetting",
    episodic=True,
    parameters=_STRIATAL,
)

_USUAL = "clip(usual_post, 0, 1)"
# An action that is always taken is worth just V, so its advantage fades.
_TURNOVER = f"turnover*{_RAISED}*{_USUAL}**4"
# Bad news brings actions that were given up back toward V. Else they sink with it, and are never retried.
_DOUBT = f"doubt*clip(aversive_dopamine - aversive_dopamine_set_point - 0.5, 0, 4)*(1 - {_USUAL})**4"

MATRIX = ThreeFactor(
    factor=_TEACHING,
    # A usual action gets a smaller tag, so that luck hardly moves it and a rare one is learned in few tries.
    pre_tag=f"{_TAG}*(1 - familiarity*{_USUAL})",
    relaxation=f"clip(acetylcholine_tone*(forgetting + {_TURNOVER}) + {_DOUBT}, 0, 1)",
    episodic=True,
    parameters={
        **_STRIATAL,
        "familiarity": positive(
            0, "1", "share by which the tag of an action that is always taken is less", 1
        ),
        "doubt": positive(0, "1", "share of its learned weight that an unused action loses at bad news", 1),
        "turnover": positive(0, "1", "share of its learned weight that such a synapse loses at each tag", 1),
    },
)

# What it has learned fades at the same pace, whatever the level of acetylcholine.
FLEETING = CORTICOSTRIATAL.model_copy(update={"relaxation": "forgetting"})

REPETITION = ThreeFactor(
    # It needs no dopamine: each choice moves its own weights toward the highest, and the others toward 0.
    factor="1",
    pre_tag=f"{_RAISED}*(highest - w) - {_LOWERED}*w",
    parameters=_THRESHOLD,
)
