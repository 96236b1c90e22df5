"""What a finding is: a claim, an experiment that tests it on one seed, and the rule by which it passes."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from math import inf

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tegmentum.errors import InputError
from tegmentum.findings.lab import Lab
from tegmentum.plots import style

Curves = Mapping[str, pd.DataFrame]
Draw = Callable[[list[Axes], Curves], None]


@dataclass(frozen=True)
class Check:
    """A measure and the bounds that it must lie between. Without bounds it is only reported.

    `above` and `below` exclude the bound itself; `at_least` and `at_most` include it.
    """

    name: str
    value: float | np.floating | None
    """None if it needs a table that was not given. NaN fails."""
    above: float = -inf
    below: float = inf
    _: KW_ONLY
    at_least: float = -inf
    at_most: float = inf
    on_mean: bool = False
    """Whether the bounds apply to the mean over seeds, and not to each seed."""

    def allows(self, value: float | np.floating | None) -> bool:
        if value is None or not self.bounds:
            return True
        return bool(self.above < value < self.below and self.at_least <= value <= self.at_most)

    @property
    def holds(self) -> bool:
        return self.allows(self.value)

    @property
    def bounds(self) -> str:
        """The bounds in words; empty if there are none."""
        if -inf < self.at_least and self.at_most < inf:
            return f"{self.at_least:.3g} to {self.at_most:.3g}"
        limits = {"above": self.above, "below": self.below, "≥": self.at_least, "≤": self.at_most}
        return ", ".join(f"{word} {limit:.3g}" for word, limit in limits.items() if abs(limit) < inf)


@dataclass(frozen=True)
class Evidence:
    """An experiment's result on one seed."""

    checks: list[Check]
    control: list[Check] = field(default_factory=list)
    """The same checks where the effect should be absent. One must fail, or the test shows nothing."""
    curves: Curves = field(default_factory=dict)
    """For the figure: a column per line, indexed by its x axis."""

    @property
    def control_fails(self) -> bool:
        return not all(check.holds for check in self.control)

    @property
    def passed(self) -> bool:
        """Whether every check holds on this seed, and any control fails."""
        return self.passed_per_seed_checks and all(check.holds for check in self.checks)

    @property
    def passed_per_seed_checks(self) -> bool:
        """The same without the checks on the mean, which `Finding.passes` judges over all seeds."""
        own_checks_hold = all(check.holds for check in self.checks if not check.on_mean)
        return own_checks_hold and (self.control_fails or not self.control)


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A published result, or one of the circuit's own targets."""

    claim: str
    protocol: str
    experiment: Callable[[Lab], Evidence]
    number: int | None = None
    """A published finding's place on the scorecard. A target has no number, section or citation."""
    section: str = ""
    citation: str = ""
    control: str = ""
    note: str = ""
    """How the experiment departs from the paper's, or how to read its result."""
    unchecked: str = ""
    """Details that were not checked against a source."""
    enough: float = 0.8
    """The share of seeds that must pass."""
    seeds: int = 10
    """The number of seeds behind its table in the manual."""
    draw: Draw | None = None
    """It gets the panels, and the curves of all seeds under a first index level that numbers them."""
    panels: tuple[int, int] = (1, 2)

    def passes(self, outcomes: Collection[Evidence | Exception]) -> bool:
        """The pass rule: `enough` of the seeds pass, and every check on the mean holds for the mean.

        A seed whose experiment raised an error does not pass.
        """
        evidence = [each for each in outcomes if isinstance(each, Evidence)]
        share_passed = sum(each.passed_per_seed_checks for each in evidence) / len(outcomes)
        checks = zip(*(each.checks for each in evidence), strict=True)
        return share_passed >= self.enough and all(self.meets(over_seeds) for over_seeds in checks)

    def meets(self, over_seeds: Sequence[Check]) -> bool:
        """Whether one check, given once for each seed, holds on the mean or in `enough` of the seeds."""
        first = over_seeds[0]
        if first.on_mean and first.value is not None:
            return first.allows(np.array([check.value for check in over_seeds], float).mean())
        return bool(np.mean([check.holds for check in over_seeds]) >= self.enough)

    @style.styled
    def figure(self, *evidence: Evidence) -> Figure:
        """The figure, with means and standard errors over the seeds given."""
        if self.draw is None:
            raise InputError("this finding has no figure")
        curves = {
            name: pd.concat(dict(enumerate(e.curves[name] for e in evidence))) for name in evidence[0].curves
        }
        rows, columns = self.panels
        sheet = style.sheet(None, style.WIDE if columns > 1 else 4.5, 0.9 + 1.3 * rows)
        self.draw(style.panels(sheet, rows, columns), curves)
        return style.figure_of(sheet)


def target(
    *, enough: float = 1, seeds: int = 10, draw: Draw | None = None, panels: tuple[int, int] = (1, 2)
) -> Callable[[Callable[[Lab], Evidence]], Finding]:
    """Make a `Finding` of an experiment. Its docstring's first paragraph is the claim, the rest the protocol.

    Unlike a published finding, a target must by default pass in every seed.
    """

    def finding(experiment: Callable[[Lab], Evidence]) -> Finding:
        claim, _, protocol = (inspect.getdoc(experiment) or "").partition("\n\n")
        return Finding(
            claim=" ".join(claim.split()),
            protocol=" ".join(protocol.split()),
            experiment=experiment,
            enough=enough,
            seeds=seeds,
            draw=draw,
            panels=panels,
        )

    return finding
