"""Makes whatever a user's rule does to cells obey the lesion and the gain of its projection."""

import re

from tegmentum.circuits.plasticity import Rule
from tegmentum.populations.code import ASSIGNMENT, assignments, defined, flagged, uncommented
from tegmentum.populations.population import Population

TREATMENT_GAIN = "treatment_gain"
"""A rule's variable for its projection's gain: 1 unless a treatment changes it."""
_SHARE = f"{TREATMENT_GAIN}*int(intact)"
_SUMMED = re.compile(r"^(\s*\w+\s*=)([^:]*)(:.*\bsummed\b)", re.MULTILINE)
_ENDS = ("_pre", "_post")


def _in_full(code: str, rule: Rule, target: Population) -> str:
    """A response to spikes, with ``_post`` after each bare name of a variable of the target.

    Brian2 takes ``g`` and ``g_post`` for two variables, and would lose the change to one of them.
    """
    bare = set(target.model.variables) - defined(rule.equations) - set(rule.parameters)
    return re.sub(r"\w+", lambda word: word[0] + "_post" if word[0] in bare else word[0], uncommented(code))


def cell_variables_written(rule: Rule, target: Population) -> set[str]:
    """What a rule changes in its cells, as ``v_pre`` or ``g_post``."""
    statements = assignments(_in_full(f"{rule.on_pre}\n{rule.on_post}", rule, target))
    return {s.variable for s in statements if s.variable.endswith(_ENDS)} | flagged(rule.equations, "summed")


def _gated_statement(found: re.Match[str]) -> str:
    variable, operator, value = found.groups()
    if not variable.endswith(_ENDS):
        return found[0]
    if operator in ("+", "-"):
        return f"{variable} {operator}= {_SHARE}*({value})"
    result = f"{variable} {operator} ({value})" if operator else value
    return f"{variable} = int({_SHARE} != 0)*({result}) + int({_SHARE} == 0)*{variable}"


def gated(rule: Rule, target: Population) -> Rule:
    """The rule, with what it sums or adds to cells scaled, and its other changes to them switched."""
    equations = _SUMMED.sub(rf"\1 {_SHARE}*(\2) \3", uncommented(rule.equations))
    responses = {
        key: ASSIGNMENT.sub(_gated_statement, _in_full(getattr(rule, key), rule, target))
        for key in ("on_pre", "on_post")
    }
    return rule.model_copy(update={"equations": f"{equations}\n{TREATMENT_GAIN} : 1 (shared)", **responses})
