"""Where the wiring diagram's boxes and lines go, in inches."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import numpy as np

HALF = np.array([0.43, 0.15])
"""Half a box's width and height."""

# The actor is at the top left, the critic below it, and the other modulators at the bottom right.
# Cortex and the patch, which reach all three, lie between.
PLACES = {
    "premotor": (-0.6, 6.0), "stn": (2.7, 6.0),
    "snr": (1.85, 5.3), "recent": (3.95, 5.3),
    "thalamus": (-0.4, 4.6), "habit": (1.0, 4.35), "gpe": (2.75, 4.45),
    "cortex": (3.7, 3.75), "basket": (5.2, 3.75), "association": (5.2, 3.05), "memory": (6.5, 3.05),
    "chosen_better": (-0.9, 3.3), "matrix_d2": (0.55, 3.2), "matrix_d1": (1.95, 3.2),
    "chosen_worse": (-0.15, 2.1), "patch": (2.9, 2.1),
    "extreme": (4.2, 2.1), "pgi": (5.4, 2.1), "raphe": (7.15, 2.1),
    "pallidum": (-0.9, 1.4), "spread": (1.6, 1.4), "lc": (4.55, 1.4), "basal_forebrain": (6.5, 1.4),
    "habenula": (0.3, 0.55), "streak": (3.5, 0.7), "pause": (5.2, 0.7), "flip": (6.5, 0.7),
    "snl": (-0.9, -0.15), "amygdala": (0.6, -0.15), "snc": (2.6, 0.0),
    "burst": (4.55, 0.0), "surprise": (7.15, 0.0),
}  # fmt: skip
KEY = np.array([(5.6, 4.2), (7.3, 6.1)])
"""The corners of the room that is kept for the legend."""

_GAP = HALF + 0.25
"""How far a new box's centre stays from the edges of the others."""

Link = tuple[str, str]
_STEPS = np.linspace(0, 1, 200)[:, np.newaxis]


def _inside(points: np.ndarray, centres: np.ndarray, margin: float | np.ndarray) -> np.ndarray:
    """Per point and box, whether the point is within `margin` of the box."""
    return (abs(points[:, np.newaxis] - np.reshape(centres, (-1, 2))) < HALF + margin).all(axis=2)


def place(names: Sequence[str], links: Sequence[Link]) -> dict[str, np.ndarray]:
    """Known populations go to their places, and each other one to the free spot nearest its partners."""
    places = {name: np.array(PLACES[name]) for name in names if name in PLACES}
    partners: dict[str, list[str]] = {name: [] for name in names if name not in places}
    if not partners:
        return places
    for link in links:
        for name, other in (link, link[::-1]):
            partners.get(name, []).append(other)
    spots = np.array(list(product(np.arange(-2.25, 7.3, 0.25), np.arange(-0.5 * len(names), 6.1, 0.25))))
    taken = (spots > KEY[0] - HALF).all(axis=1) | _inside(spots, np.array([*places.values()]), _GAP).any(
        axis=1
    )
    crossed = _crossed(spots, route(places, links))
    while partners:
        # The best connected goes first, so that a chain of new populations grows out from the known ones.
        name = max(partners, key=lambda name: sum(other in places for other in partners[name]))
        anchors = [places[other] for other in partners.pop(name) if other in places] or [np.zeros(2)]
        distance = np.linalg.norm(spots - np.mean(anchors, axis=0), axis=1)
        places[name] = spots[np.argmin(np.where(taken, np.inf, distance + 2 * crossed))]
        taken |= _inside(spots, places[name], _GAP)[:, 0]
        crossed |= _crossed(spots, route(places, [link for link in links if name in link]))
    return places


def _crossed(spots: np.ndarray, routes: Mapping[Link, np.ndarray]) -> np.ndarray:
    """For each spot, whether a box there would lie on one of the lines."""
    points = np.concatenate([np.empty((0, 2)), *(line[::5] for line in routes.values())])
    return np.asarray(_inside(points, spots, 0.05).any(axis=0))


def route(places: Mapping[str, np.ndarray], links: Iterable[Link]) -> dict[Link, np.ndarray]:
    """The points of each link between placed boxes, from edge to edge, bent just enough to miss the rest."""
    links = [link for link in links if link[0] in places and link[1] in places]
    return {
        link: _loop(places[link[0]]) if link[0] == link[1] else _arc(places, link, links) for link in links
    }


def _loop(centre: np.ndarray) -> np.ndarray:
    angles = np.linspace(np.pi, 0.25, 40)
    return centre + np.c_[0.2 + 0.11 * np.cos(angles), HALF[1] + 0.17 * np.sin(angles)]


def _arc(places: Mapping[str, np.ndarray], link: Link, links: Sequence[Link]) -> np.ndarray:
    """The straightest Bezier curve that misses the other boxes. Two links that form a loop both bend."""
    start, end = places[link[0]], places[link[1]]
    others = np.array([centre for name, centre in places.items() if name not in link])
    sideways = (end - start)[::-1] * [1, -1] / np.linalg.norm(end - start)
    bends = [side * size for size in np.arange(0.2, 2.5, 0.15) for side in (1, -1)]
    arcs = []
    for bend in bends if link[::-1] in links else [0, *bends]:
        control = (start + end) / 2 + bend * sideways
        points = (1 - _STEPS) ** 2 * start + 2 * _STEPS * (1 - _STEPS) * control + _STEPS**2 * end
        arcs.append(points[~(_inside(points, start, 0) | _inside(points, end, 0.035))[:, 0]])
        if not _inside(arcs[-1], others, 0.07).any():
            return arcs[-1]
    return min(arcs, key=lambda arc: _inside(arc, others, 0).sum())
