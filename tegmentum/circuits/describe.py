"""A brain in words: tables of its parts and parameters."""

from collections.abc import Iterable, Mapping, Sequence
from textwrap import dedent, indent

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit, Component
from tegmentum.circuits.condition import Condition, drugs
from tegmentum.circuits.diff import Difference, diff
from tegmentum.circuits.doya2002 import doya2002
from tegmentum.circuits.presets import PRESETS, preset
from tegmentum.circuits.projection import Projection
from tegmentum.errors import unknown
from tegmentum.populations.parameter import Parameter
from tegmentum.populations.population import Population


def departures(brain: Brain) -> list[Difference]:
    """How a brain differs from the default circuit, other than by learning."""
    return [found for found in diff(doya2002(), brain) if found.change != "learned"]


def describe(subject: Circuit | Brain, part: str | None = None) -> str:
    """A circuit or a brain as tables of text.

    Args:
        subject: The circuit or brain.
        part: A population, projection or modulator, to show with its equations; or ``drugs``, or
            ``presets``. By default every part and parameter is listed.

    Example:
        ``print(tg.describe(tg.doya2002(), "snc"))``
    """
    brain = Brain.of(subject)
    circuit = Condition(brain).circuit  # which checks the lesions' names
    if part is None:
        changes = "".join(f"\n  {found}" for found in departures(brain))
        heading = repr(brain).strip("<>")
        if changes:
            heading += f"\nIt differs from the default in:{changes}"
        roles = [(role, name) for role, name in [*circuit.roles, ("motor", circuit.motor)] if name]
        sections = [
            heading,
            _table(("Read as", "Population"), roles),
            *_parts(brain, circuit.parts.values()),
            _parameters(circuit.all_parameters),
        ]
    elif part in circuit.parts:
        found = circuit.parts[part]
        links = [p for p in circuit.projections.values() if part in (p.source, p.target)]
        own = {f"{part}.{key}": parameter for key, parameter in found.parameters.items()}
        sections = [*_parts(brain, [found, *links]), _parameters(own), _equations(found)]
    elif part == "drugs":
        rows = [(n, "{} to {}".format(*d.doses), d.action) for n, d in drugs(circuit).items()]
        sections = [_table(("Drug", "Dose", "Action"), rows)]
    elif part == "presets":
        sections = [
            "\n  ".join([f"{name}: {variant.description}", *map(str, departures(preset(name)))])
            for name, variant in PRESETS.items()
        ]
    else:
        raise unknown("part", part, [*circuit.parts, "drugs", "presets"])
    return "\n\n".join(filter(None, sections))


def _parts(brain: Brain, parts: Iterable[Component]) -> list[str]:
    populations, projections, modulators = [], [], []
    for part in parts:
        if isinstance(part, Population):
            cells = f"{brain.cells(part.name)}{'' if part.channels == 'single' else f' per {part.channels}'}"
            populations.append((part.name, cells, part.model.name, part.role))
        elif isinstance(part, Projection):
            kind = f"via {part.via}" if part.via else "plastic" if part.rule else "fixed"
            weight = part.parameters["weight"].shown
            projections.append((part.name, weight, part.pattern, part.onto, kind, part.role))
        else:
            modulators.append((part.name, part.source, part.role))
    return [
        _table(("Population", "Cells", "Model", "Role"), populations),
        _table(("Projection", "Weight", "Pattern", "Receptor", "Kind", "Role"), projections),
        _table(("Modulator", "Nucleus", "Role"), modulators),
    ]


def _parameters(parameters: Mapping[str, Parameter]) -> str:
    rows = [(name, p.shown, f"{p.meaning} [{p.source}]") for name, p in parameters.items()]
    return _table(("Parameter", "Value", "Meaning [source]"), rows)


def _equations(part: Component) -> str:
    if isinstance(part, Population):
        code = part.model.model_dump(include={"equations", "threshold", "reset"})
    elif isinstance(part, Projection):
        code = part.rule.model_dump(exclude={"kind", "parameters", "episodic"}) if part.rule else {}
    else:
        code = {"equations": part.equations}
    return "\n".join(f"{key}:\n{indent(dedent(text).strip(), '  ')}" for key, text in code.items() if text)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = [headings, ["-" * width for width in (*widths[:-1], len(headings[-1]))], *rows]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
