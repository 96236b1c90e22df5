"""The manual's measured pages, written from ``results.jsonl``, which holds a line for each finding.

A line names the circuits that it was measured on, so its table is marked as out of date once they change.
"""

import json
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tegmentum.circuits.checkpoint import fingerprint
from tegmentum.circuits.presets import PRESETS, preset
from tegmentum.files import read_text
from tegmentum.findings import pages, targets
from tegmentum.findings.misses import KNOWN_MISSES
from tegmentum.findings.registry import ALL, TOPICS, catalogue
from tegmentum.findings.running import Measured
from tegmentum.findings.scorecard import description, results
from tegmentum.plots.style import save

RESULTS = "results.jsonl"

Line = dict[str, Any]


def read_results(docs: Path) -> dict[str, Line]:
    lines = read_text(docs / RESULTS).splitlines() if (docs / RESULTS).exists() else []
    return {line["name"]: line for line in map(json.loads, lines)}


def update(docs: Path, measured: Mapping[str, Measured]) -> None:
    """Put these results of the default circuit in the place of earlier ones, and write the pages again."""
    findings, lines = catalogue([ALL]), read_results(docs)
    for name, own in measured.items():
        finding, presets = findings[name], ["doya2002", *sorted(own.logbook.presets)]
        lines[name] = {
            "name": name,
            "version": version("tegmentum"),
            "circuits": {each: _fingerprint(each) for each in presets},
            **results(finding, own.outcomes),
        }
        (docs / "gallery" / f"{name}.png").unlink(missing_ok=True)
        if finding.draw and own.evidence:
            with TemporaryDirectory() as scratch:
                [figure] = save(finding.figure(*own.evidence), Path(scratch, name), ["png"])
                pages.add_to_gallery(figure, docs)
    kept = [json.dumps(lines[name], allow_nan=False) + "\n" for name in findings if name in lines]
    pages.write(docs / RESULTS, "".join(kept))
    for page, text in rendered(docs).items():
        pages.write(docs / page, text)


def rendered(docs: Path) -> dict[str, str]:
    """The text of each measured page, by its file's name."""
    lines, findings = read_results(docs), []
    for name, finding in catalogue([ALL]).items():
        line = lines.get(name, {"name": name, "seeds": [], "circuits": {}})
        outdated = any(_fingerprint(each) != then for each, then in line["circuits"].items())
        if line["seeds"] or not finding.number:  # the gallery has no place for what was never measured
            findings.append(description(finding) | line | {"outdated": outdated})
    values = {
        "findings": findings,
        "topics": {topic: import_module(f"{targets.__name__}.{topic}").__doc__ for topic in TOPICS},
        "images": [path.stem for path in (docs / "gallery").glob("*.png")],
        "misses": KNOWN_MISSES,
        "lesion": {},
        "set": {},
    }
    return {page: pages.render(page, **values) for page in ("gallery.md", "validation.md")}


@cache
def _fingerprint(name: str) -> str | None:
    return fingerprint(preset(name)) if name in PRESETS else None
