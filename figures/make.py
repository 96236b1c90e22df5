"""Draw the images that the README and the docs show: python figures/make.py."""

from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure
from PIL import Image

import tegmentum as tg

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def save_small(figure: Figure, name: str) -> None:
    """A PNG for screens, with a palette, so that the repository stays small."""
    [path] = tg.plots.save(figure, IMAGES / name, ["png"])
    with Image.open(path) as image:
        small = image.convert("RGB").reduce(2).quantize(128, Image.Quantize.MAXCOVERAGE)
    small.save(path, optimize=True)


def main() -> None:
    task = tg.task("conditioning")
    run = tg.run(tg.doya2002(), task)
    save_small(tg.plots.classic(run), "dopamine")
    tg.plots.save(tg.plots.wiring(run), IMAGES / "wiring", ["svg"])
    save_small(tg.plots.corridor(tg.run(tg.doya2002(), tg.task("corridor"), seed=1)), "corridor")
    with TemporaryDirectory() as folder:
        study = tg.study(tg.doya2002(), task.with_episodes(60), "snc=0.6", seeds=10, out=folder)
        save_small(study.figure(), "study")


if __name__ == "__main__":
    main()
