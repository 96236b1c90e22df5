"""The look of every figure, and where it is drawn. Nothing here touches pyplot."""

from collections.abc import Callable, Iterable
from functools import wraps
from io import BytesIO
from itertools import cycle
from pathlib import Path
from threading import RLock
from typing import Any, ParamSpec, TypeVar, cast

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure, FigureBase

from tegmentum.recording.folder import whole

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)
INK, GREY, PALE = "#222222", "#888888", "#EEEEEE"
DIVERGING = "RdBu_r"
MODULATORS = {
    "dopamine": VERMILION,
    "aversive_dopamine": ORANGE,
    "serotonin": GREEN,
    "noradrenaline": BLUE,
    "acetylcholine": PURPLE,
    "gaba": SKY,
}

NARROW, WIDE = 3.5, 7.2
"""One and two columns of a journal, in inches."""

_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed height spares a search on every draw
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.xmargin": 0,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.06,
    "lines.linewidth": 1.1,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "legend.handlelength": 1.5,
    "text.parse_math": False,  # a cue may be called "$5 or $10"
    "text.usetex": False,
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "tegmentum",
}

FORMATS = ("png", "svg")
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 1}},  # speed matters more than size
    "svg": {"metadata": {"Date": None}},
}

# Matplotlib's settings are global, so a second thread would take our style for the user's, and restore that.
_ONE_THREAD = RLock()

P = ParamSpec("P")
R = TypeVar("R")


def styled(plot: Callable[P, R]) -> Callable[P, R]:
    """Apply the style while a function runs, and leave the user's own settings as they were."""

    @wraps(plot)
    def in_style(*arguments: P.args, **keywords: P.kwargs) -> R:
        with _ONE_THREAD, mpl.rc_context(_STYLE):
            return plot(*arguments, **keywords)

    return in_style


class Sheet(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png", dpi=130)
        return image.getvalue()


def sheet(figure: FigureBase | None, width: float, height: float) -> FigureBase:
    """The user's figure, or else a new one of this size in inches."""
    if figure is None:
        figure = Sheet(figsize=(width, height), dpi=300, layout="constrained")
        FigureCanvasAgg(figure)  # the layout and the PNG then share a renderer, and its measures of text
    return figure


def panels(figure: FigureBase, rows: int = 1, columns: int = 1, **options: Any) -> list[Axes]:
    """A grid of axes, row by row."""
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for ax in axes:
        ax.tick_params(labelsize=7, length=2.5, width=0.6, pad=2)  # ticks are made later, outside the style
    return axes


def panel(ax: Axes | None, width: float = NARROW, height: float = 2.4) -> Axes:
    """The user's axes, or else those of a new figure of this size in inches."""
    return panels(sheet(None, width, height))[0] if ax is None else ax


def figure_of(part: Axes | FigureBase) -> Figure:
    """The whole figure, also from within a subfigure."""
    return cast(Figure, part.figure.figure)


def modulator_colours(names: Iterable[str]) -> dict[str, str]:
    """The default circuit's modulators, always in the same order and colours, and then any others."""
    present = list(names)
    known = {name: colour for name, colour in MODULATORS.items() if name in present}
    spare = cycle(colour for colour in (ORANGE, SKY, INK, GREY) if colour not in known.values())
    return known | {name: next(spare) for name in present if name not in known}


def colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, cycle(PALETTE), strict=False))


def short(name: str, most: int = 24) -> str:
    """A user's name on one line, cut to fit a figure."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= most else name[: most - 1] + "…"


@styled
def save(figure: Figure, stem: str | Path, formats: Iterable[str] = FORMATS) -> list[Path]:
    """Write a figure to files. Its layout is settled once, and then stays as it is.

    Args:
        figure: Any Matplotlib figure.
        stem: The files' path, without a suffix.
        formats: Suffixes that Matplotlib can write. An SVG's text stays editable.

    Returns:
        The files that were written.

    Example:
        `save(classic(run), "dopamine", ["pdf"])`
    """
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    paths = {format: Path(f"{stem}.{format}") for format in formats}
    for format, path in paths.items():
        with whole(path) as partial:
            figure.savefig(partial, format=format, **_SAVING.get(format, {}))
    return list(paths.values())
