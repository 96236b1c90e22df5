"""Makes whatever a user's rule does to cells obey the lesion and the gain of its projection."""

import re

from tegmentum.circuits.plasticity import Rule
from tegmentum.populations.code import ASSIGNMENT, Assignment, assignments, defined, flagged, uncommented
from tegmentum.populations.population import Population

TREATMENT_GAIN = "treatment_gain"
"""A rule's variable for its projection's gain: 1 unless a treatment changes it."""
_SHARE = f"{TREATMENT_GAIN}*int(intact)"
_SUMMED = re.compile(r"^(\s*\w+\s*=)([^:]*)(:.*\bsummed\b)", re.MULTILINE)


def _of_a_cell(variable: str, rule: Rule, target: Population) -> str | None:
    """The full name of a cell's variable. In Brian2 a bare name that is not the synapse's is the target's."""
    if variable in defined(rule.equations):
        return None
    if variable.endswith(("_pre", "_post")):
        return variable
    return f"{variable}_post" if variable in target.model.variables else None


def cell_variables_written(rule: Rule, target: Population) -> set[str]:
    """What a rule changes in its cells, as ``v_pre`` or ``g_post``."""
    names = (_of_a_cell(s.variable, rule, target) for s in assignments(f"{rule.on_pre}\n{rule.on_post}"))
    return {*filter(None, names), *flagged(rule.equations, "summed")}


def gated(rule: Rule, target: Population) -> Rule:
    """The rule, with what it sums or adds to cells scaled, and its other changes to them switched."""

    def statement(found: re.Match[str]) -> str:
        variable, operator, value = Assignment(*found.groups())
        if not _of_a_cell(variable, rule, target):
            return found[0]
        if operator in ("+", "-"):
            return f"{variable} {operator}= {_SHARE}*({value})"
        result = f"{variable} {operator} ({value})" if operator else value
        return f"{variable} = int({_SHARE} != 0)*({result}) + int({_SHARE} == 0)*{variable}"

    equations = _SUMMED.sub(rf"\1 {_SHARE}*(\2) \3", uncommented(rule.equations))
    responses = {
        key: ASSIGNMENT.sub(statement, uncommented(getattr(rule, key))) for key in ("on_pre", "on_post")
    }
    return rule.model_copy(update={"equations": f"{equations}\n{TREATMENT_GAIN} : 1 (shared)", **responses})
