"""Results as pages: a scorecard that needs no other file, and the manual's Markdown."""

import json
from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from PIL import Image

from tegmentum.files import read_text
from tegmentum.recording.folder import whole

_TEMPLATES = Environment(
    loader=PackageLoader("tegmentum.findings"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["figure"] = lambda number: "n/a" if number is None else f"{round(number, 3) + 0:.3g}"


def write_page(folder: Path) -> Path:
    """Write ``scorecard.html`` from the ``scorecard.json`` and the figures in a folder."""
    card = read_card(folder)
    images = {
        path.stem: b64encode(small_png(path, 2, 64)).decode() for path in (folder / "figures").glob("*.png")
    }
    return write(folder / "scorecard.html", render("scorecard.html", **card, images=images))


def write_gallery(folder: str | Path, docs: str | Path) -> Path:
    """Write the published findings of a scorecard's folder to ``gallery.md`` and ``gallery/`` in `docs`."""
    card, figures = read_card(Path(folder)), list(Path(folder, "figures").glob("*.png"))
    for figure in figures:
        add_to_gallery(figure, Path(docs))
    images = [figure.stem for figure in figures]
    return write(Path(docs, "gallery.md"), render("gallery.md", **card, images=images))


def read_card(folder: Path) -> dict[str, Any]:
    """A folder's ``scorecard.json``, with what an older one leaves out."""
    card = {"circuit": "doya2002"} | json.loads(read_text(folder / "scorecard.json"))
    shared = {"seeds": card["seeds"], "enough": card.get("enough"), "outdated": False}
    for finding in card["findings"]:
        finding["checks"] = [{"on_mean": False} | check for check in finding["checks"]]
    return card | {"findings": [shared | finding for finding in card["findings"]]}


def add_to_gallery(figure: Path, docs: Path) -> None:
    (docs / "gallery").mkdir(parents=True, exist_ok=True)
    (docs / "gallery" / figure.name).write_bytes(small_png(figure, 3, 32))


def small_png(path: Path, shrink: int, colours: int) -> bytes:
    with Image.open(path) as image, BytesIO() as png:
        small = image.convert("RGB").reduce(shrink).quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=1)
        small.save(png, "png", optimize=True)
        return png.getvalue()


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def write(path: Path, text: str) -> Path:
    with whole(path) as partial:
        partial.write_text(text, encoding="utf-8")
    return path
