"""How two brains differ, and the data for a wiring diagram that marks it."""

from typing import Any, NamedTuple

import numpy as np

from tegmentum.circuits.brain import Brain, part_of
from tegmentum.circuits.circuit import Circuit
from tegmentum.circuits.doya2002 import doya2002
from tegmentum.circuits.projection import Projection
from tegmentum.populations.code import modulator_variables


class Difference(NamedTuple):
    name: str
    change: str
    """added, removed, changed, lesioned or learned."""
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.name}: {self.change} {self.detail}".rstrip()


def diff(before: Circuit | Brain, after: Circuit | Brain) -> list[Difference]:
    """How one circuit or brain differs from another.

    Args:
        before: The one to compare with.
        after: The one whose differences are listed.

    Returns:
        A `Difference` for each part, role, parameter, lesion and learned projection that differs.

    Example:
        ``print(*tg.diff(tg.doya2002(), tg.preset("parkinsons")), sep="\\n")``
    """
    a, b = Brain.of(before), Brain.of(after)
    old, new = a.circuit.parts, b.circuit.parts
    found = [Difference(name, "removed") for name in old if name not in new]
    for name, part in new.items():
        if name not in old:
            found.append(Difference(name, "added"))
        elif fields := [
            k for k, v in part if k not in ("parameters", "role") and v != getattr(old[name], k, None)
        ]:
            found.append(Difference(name, "changed", f"its {', '.join(fields)}"))
    if a.circuit.motor != b.circuit.motor:
        found.append(Difference("motor", "changed", f"from {a.circuit.motor} to {b.circuit.motor}"))
    for role, name in b.circuit.roles:
        if name != (earlier := getattr(a.circuit.roles, role)):
            found.append(Difference(f"roles.{role}", "changed", f"from {earlier} to {name}"))
    was = a.circuit.all_parameters
    for name, now in b.circuit.all_parameters.items():
        if name in was and was[name].value != now.value:
            found.append(Difference(name, "changed", f"from {was[name].shown} to {now.shown}"))
    for name in {**a.lesions, **b.lesions}:
        shares = a.lesions.get(name, 0), b.lesions.get(name, 0)
        if shares[0] != shares[1]:
            found.append(Difference(name, "lesioned", "from {:.0%} to {:.0%}".format(*shares)))
    for name in {**a.learned, **b.learned}:
        if name not in a.learned or name not in b.learned:
            if name in old and name in new:
                found.append(Difference(name, "learned", "in only one of the brains"))
            continue
        pairs = (
            (connections.weights, b.learned[name].get(pair, connections).weights)
            for pair, connections in a.learned[name].items()
        )
        if largest := max(np.abs(x - y).max() if x.shape == y.shape else 0 for x, y in pairs):
            found.append(Difference(name, "learned", f"weights up to {largest:.3g} apart"))
    return found


def _effect(projection: Projection) -> str:
    if projection.via:
        return "modulatory"
    if projection.pattern in ("opponent", "contrast", "rivalry", "random"):
        return "opponent"
    return "inhibitory" if projection["weight"] < 0 else "excitatory"


def wiring(brain: Brain, reference: Circuit | None = None) -> dict[str, Any]:
    """JSON values for a wiring diagram, marked where the brain differs from `reference` or the default."""
    reference, circuit = reference or doya2002(), brain.circuit
    changes = {part_of(d.name): d.change for d in diff(reference, brain) if d.change != "learned"}
    projections = {**reference.projections, **circuit.projections}

    def sites(modulator: str) -> list[str]:
        acts = {
            name: bool(modulator_variables(p.model, modulator)) for name, p in circuit.populations.items()
        }
        if modulator == "serotonin":  # every integrator has its receptor; only some receive input there
            acts = {p.target: acts[p.target] for p in circuit.projections.values() if p.onto == "slow"}
        gated = [
            p.target
            for p in circuit.projections.values()
            if p.rule and modulator_variables(p.rule, modulator)
        ]
        return list(dict.fromkeys([*(name for name, does in acts.items() if does), *gated]))

    return {
        "populations": [
            {
                "name": name,
                "cells": sum(brain.channels.get(name, {}).values()),
                "change": changes.get(name, ""),
            }
            for name in {**reference.populations, **circuit.populations}
        ],
        "projections": [
            {
                "source": p.source,
                "target": p.target,
                "effect": _effect(p),
                "plastic": p.rule is not None,
                "change": changes.get(name, ""),
            }
            for name, p in projections.items()
        ],
        "modulators": [
            {"name": name, "source": m.source, "sites": sites(name)} for name, m in circuit.modulators.items()
        ],
    }
