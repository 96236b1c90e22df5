"""Built-in variants of the default circuit, and the loading of users' own."""

from pathlib import Path

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.doya2002 import doya2002
from tegmentum.circuits.mouse import MOUSE
from tegmentum.circuits.variant import Variant
from tegmentum.errors import InputError, unknown
from tegmentum.files import parse, read_toml

_VARIANTS = (
    Variant(name="doya2002", description="the default circuit"),
    Variant(
        name="parkinsons",
        description="most SNc cells are lost, and about a third of the dopamine is left",
        lesion={"snc": 0.7},
        set={"dopamine.release": 1.2},
    ),
    Variant(
        name="parkinsons-ldopa",
        description="the same on L-DOPA, which adds steady dopamine",
        base="parkinsons",
        set={"dopamine.tonic": 1.1},
    ),
    Variant(
        name="cholinergic-loss",
        description="most basal forebrain cells are lost, as in Alzheimer's disease",
        lesion={"basal_forebrain": 0.75},
    ),
    Variant(
        name="serotonin-depletion",
        description="raphe cells fire but release little, as after tryptophan depletion",
        set={"serotonin.release": 0.3},
    ),
    Variant(name="mouse", description="adjusted to dopamine cells and choices of mice", set=MOUSE),
)
PRESETS = {variant.name: variant for variant in _VARIANTS}


def preset(spec: str | Path, brain: Brain | None = None) -> Brain:
    """A brain of a built-in variant of the circuit, or of a circuit file.

    Args:
        spec: A preset's name, or the path of a circuit file.
        brain: A trained brain to move into that circuit. It keeps its weights and lesions. If what it
            learned fits neither that circuit nor the default, as with a brain from version 0.3.0, the
            variant's changes are made to its own circuit.

    Returns:
        A naive brain, or else `brain`; either way with the variant's lesions.

    Example:
        ``tg.run(tg.preset("parkinsons"), tg.task("bandit"))``
    """
    name = str(spec)
    if name not in PRESETS and (Path(name).suffix or Path(name).is_file()):
        if not (tables := read_toml(Path(name).expanduser())):
            raise InputError(f"{name} is empty; a circuit file lists how it differs from the default")
        named = "name" in map(str.casefold, tables)
        variant = parse(Variant, tables if named else {"name": Path(name).stem, **tables}, name)
    else:
        variant = _builtin(name)
    try:
        naive = _varied(Brain(doya2002()), variant, name)
        return naive if brain is None else brain.rewired(naive.circuit).lesioned(naive.lesions)
    except InputError:
        if brain is None or _fits_default(brain):
            raise
    if variant is PRESETS["doya2002"]:
        raise InputError(
            "this brain learned in an earlier or resized circuit, and does not fit today's default; "
            "continue it without naming a circuit, and change it with --lesion and --set"
        )
    return _varied(brain, variant, f"{name}, on this brain's stored circuit")


def _fits_default(brain: Brain) -> bool:
    try:
        brain.rewired(doya2002())
    except InputError:
        return False
    return True


def _builtin(name: str) -> Variant:
    if name not in PRESETS:
        raise unknown("preset", name, PRESETS)
    return PRESETS[name]


def _varied(brain: Brain, variant: Variant, where: str) -> Brain:
    """A brain with the changes of a variant's bases, and then with its own."""
    try:
        lineage = []
        while variant is not PRESETS["doya2002"]:
            lineage.append(variant)
            variant = _builtin(variant.base)
        for each in reversed(lineage):
            brain = each.of(brain)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return brain
