"""A MkDocs hook that writes parameters.md from the default circuit, so that the two cannot disagree."""

from collections.abc import Mapping

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from tegmentum.circuits.doya2002 import doya2002
from tegmentum.populations.parameter import Parameter

INTRODUCTION = """# Parameters

Every parameter of the [default circuit](model.md), as `tegmentum describe` prints them. `--set NAME=VALUE`
takes the unit shown. A source of "tuned" means that the value was chosen to make the circuit work, and is no
measurement. A parameter marked † shapes the network, so a phase or a window cannot change it.
"""


def table(parameters: Mapping[str, Parameter], prefix: str = "") -> str:
    rows = [("Name", "Value", "Meaning", "Source"), ("---",) * 4]
    for name, p in parameters.items():
        mark = " †" if p.structural else ""
        rows.append((f"`{prefix}{name}`{mark}", p.shown, p.meaning, p.source))
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    circuit = doya2002()
    blocks = [INTRODUCTION, table(circuit.parameters)]
    for kind in ("populations", "projections", "modulators"):
        blocks.append(f"## {kind.capitalize()}")
        for name, part in getattr(circuit, kind).items():
            blocks += [
                f"### {name}",
                part.role[:1].upper() + part.role[1:],
                table(part.parameters, f"{name}."),
            ]
    files.append(File.generated(config, "parameters.md", content="\n\n".join(blocks)))
    return files
