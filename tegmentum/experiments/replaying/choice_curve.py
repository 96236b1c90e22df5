"""How likely a brain is to select an action, given the input to its motor cells.

It is measured as a psychometric curve is. Light tilts that input toward one of two actions, and the motor
cells then race as in any free choice. Nothing of the curve reaches the neurons.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from tegmentum.circuits.condition import Condition
from tegmentum.engine.blueprint import TISSUE
from tegmentum.engine.simulation import Simulation
from tegmentum.errors import InputError
from tegmentum.experiments.replaying.plan import selection_inputs
from tegmentum.interventions import Treatment
from tegmentum.populations.code import identifiers
from tegmentum.tasks.protocol import TIMEOUT

_FIRST_TILTS = (-32, -8, -2, 2, 8, 32)  # Hz of light, between the two actions
_FIRST_RACES = 72  # they find about how steep the curve is
_TELLING_ODDS = 2  # the log odds at which races tell most about the slope
_RACES = 432  # at those odds; they leave the slope uncertain by about 7%
_READING_TILT, _READINGS = 12, 8  # what light does to the input is read at this tilt, so often each way
_RECOVERY = 0.25  # seconds after a race
_SLOT = 0.52  # seconds; races start on a grid, so that a small change of a parameter leaves their noise alone
_TONE_STEP = 1.4  # races are run with a modulator's tone this many times lower and higher than at rest
_TONE_RANGE = 2.0  # and the curve is trusted up to this many times


@dataclass(frozen=True)
class ChoiceCurve:
    """A softmax of each action's input, in Hz, times the `steepness`, plus its bias."""

    inputs: dict[str, float]
    """The populations whose rates add up to the input, each with its weight."""
    slope: float
    """Log odds per Hz, at the resting tones."""
    tones: dict[str, float]
    """The resting value of each modulator's variable that the motor cells' equations use."""
    powers: dict[str, float]
    """The slope grows as this power of each."""
    biases: dict[str, float]

    def steepness(self, tones: Mapping[str, float]) -> float:
        """The slope at other tones."""
        slope = self.slope
        for name, rest in self.tones.items():
            slope *= min(max(tones[name] / rest, 1 / _TONE_RANGE), _TONE_RANGE) ** self.powers[name]
        return slope


def measure_curve(
    simulation: Simulation, treatment: Treatment, state: str, actions: Sequence[str], deliberation: float
) -> ChoiceCurve:
    """Measure the curve of a brain at rest, under a treatment. It leaves other settings in the simulation."""
    bench = _Bench(simulation, treatment, state)
    tones = _resting_tones(simulation, treatment)
    if len(actions) < 2:
        return ChoiceCurve(bench.inputs, 0, {}, {}, {})
    # Motor channels are alike unless one was treated, and needless biases would only add noise.
    treated = (*simulation.brain.lesions, *treatment.silence, *treatment.drive)
    lopsided = any(target.startswith(("@", f"{bench.motor}@")) for target in treated)
    pairs = list(zip(actions, actions[1:] if lopsided else actions[1:2], strict=False))
    gauges = {pair: bench.gauge(pair, deliberation) for pair in pairs}
    design, outcomes = [], []

    def race(tilts: Sequence[float], sides: Sequence[Sequence[int]], races: int) -> None:
        """Share races among the pairs and tilts, with each tone below (-1), at (0) or above (1) its rest."""
        conditions = list(product(pairs, tilts, sides))
        for pair, tilt, side in conditions:
            clamps = {
                f"{name.removesuffix('_tone')}.clamp": min(rest * _TONE_STEP**sign, 16)
                for (name, rest), sign in zip(tones.items(), side, strict=True)
            }
            gauge = gauges[pair]
            winners = bench.winners(pair, gauge.balance + tilt, clamps, max(4, races // len(conditions)))
            contrast = [(action == pair[0]) - (action == pair[1]) for action in actions if lopsided]
            design.append([gauge.lead + gauge.gain * tilt, *side, *contrast])
            outcomes.append([winners.count(action) for action in pair])

    race(_FIRST_TILTS, [[0] * len(tones)], _FIRST_RACES)
    per_tilt = _logistic(np.array(design), np.array(outcomes), len(tones))[0] * gauges[pairs[0]].gain
    tilt = _TELLING_ODDS / max(per_tilt, _TELLING_ODDS / max(_FIRST_TILTS))
    race((-tilt, tilt), list(product((-1, 1), repeat=len(tones))), _RACES)
    slope, steps, biases = _logistic(np.array(design), np.array(outcomes), len(tones))
    powers = dict(zip(tones, (steps / np.log(_TONE_STEP)).tolist(), strict=True))
    return ChoiceCurve(bench.inputs, slope, tones, powers, dict(zip(actions, biases.tolist(), strict=False)))


def ask_tones(simulation: Simulation, names: Iterable[str]) -> Callable[[], dict[str, float]]:
    """A function that waits for the present values of some of the modulators' variables."""
    asked = {name: simulation.process.ask(f"{TISSUE}.{name}") for name in names}
    return lambda: {name: float(answer()[0]) for name, answer in asked.items()}


def _resting_tones(simulation: Simulation, treatment: Treatment) -> dict[str, float]:
    """The modulators' variables that the motor cells use and that are free to vary."""
    circuit = Condition(simulation.brain, [treatment]).circuit
    used = identifiers(circuit.populations[str(circuit.motor)].model.equations)
    free = [name for name, modulator in circuit.modulators.items() if modulator["clamp"] is None]
    names = [f"{name}_tone" if f"{name}_tone" in used else name for name in free]
    tones = ask_tones(simulation, [name for name in names if name in used])()
    return {name: tone for name, tone in tones.items() if tone > 0.01}


def _logistic(design: np.ndarray, wins: np.ndarray, n_tones: int) -> tuple[float, np.ndarray, np.ndarray]:
    """The likeliest slope, its change in log units for each tone's step, and the biases.

    Weak priors keep them finite if the races are all one-sided, and at 0 if none was decided.
    """
    from scipy.optimize import minimize  # SciPy is slow to import

    leads, sides, contrasts = np.split(design, [1, 1 + n_tones], axis=1)

    def cost(values: np.ndarray) -> float:
        slope, steps, biases = np.split(values, [1, 1 + n_tones])
        odds = slope * leads[:, 0] * np.exp(sides @ steps) + contrasts @ biases
        misfit = wins[:, 0] @ np.logaddexp(0, -odds) + wins[:, 1] @ np.logaddexp(0, odds)
        return misfit + (slope @ slope + steps @ steps / 0.5**2 + biases @ biases / 10**2) / 2

    limits = [(0, None), *[(-2, 2)] * n_tones, *[(None, None)] * contrasts.shape[1]]
    slope, steps, biases = np.split(minimize(cost, np.zeros(len(limits)), bounds=limits).x, [1, 1 + n_tones])
    return float(slope[0]), steps, biases


class _Gauge(NamedTuple):
    """What light does to the input of two actions."""

    balance: float
    """About the tilt at which neither leads."""
    lead: float
    """The first one's lead at that tilt, in Hz."""
    gain: float
    """The lead that each further Hz of tilt adds."""


class _Bench:
    """A brain that learns nothing, and whose choices leave no trace, in one state."""

    def __init__(self, simulation: Simulation, treatment: Treatment, state: str) -> None:
        self._simulation, self._state, circuit = simulation, state, simulation.brain.circuit
        self.inputs, self.motor = selection_inputs(circuit), str(circuit.motor)
        self._tilted, weight = next(iter(self.inputs.items()))
        self._sign = 1 if weight > 0 else -1
        if "light" not in circuit.populations[self._tilted].model.equations:
            raise InputError(f"to replay choices, the equations of {self._tilted} must use `light`")
        copies = [name for name, p in circuit.projections.items() if p.source == self.motor != p.target]
        self._treatments = [treatment, Treatment(learning=False, silence=dict.fromkeys(copies, 1))]

    def _prepare(self, pair: tuple[str, str], tilt: float, more: Treatment) -> None:
        """The light comes on with each offer, as a learned preference does."""
        light, simulation = self._sign * tilt / 2, self._simulation
        tilted = Treatment(drive={f"{self._tilted}@{pair[0]}": light, f"{self._tilted}@{pair[1]}": -light})
        self._dark, self._lit = (
            simulation.wiring.settings(Condition(simulation.brain, [*self._treatments, more, *lights]))
            for lights in ([], [tilted])
        )

    def _offer(self, pair: tuple[str, str]) -> None:
        self._simulation.apply(self._lit)
        self._simulation.sense("state", self._state)
        for action in pair:
            self._simulation.sense("offer", action)

    def _recover(self, until: int) -> None:
        simulation = self._simulation
        simulation.apply(self._dark)
        simulation.sense("offer_off")
        simulation.sense("state_off", self._state)
        simulation.sense("end")
        simulation.run(max(until - simulation.step, simulation.steps(_RECOVERY)))

    def lead(self, pair: tuple[str, str], tilt: float, seconds: float) -> float:
        """By how many Hz the first action's input leads in a deliberation."""
        simulation, sizes = self._simulation, self._simulation.brain.channels
        self._prepare(pair, tilt, Treatment(silence={self.motor: 1}))
        weights = np.zeros(len(simulation.channels))
        for (name, weight), (action, sign) in product(self.inputs.items(), zip(pair, (1, -1), strict=True)):
            weights[simulation.channels.index((name, action))] = sign * weight / sizes[name][action]
        spikes = 0.0
        for _ in range(_READINGS):
            simulation.run(-simulation.step % simulation.bin_steps)
            simulation.drain()
            self._offer(pair)
            simulation.run(simulation.steps(seconds))
            spikes += simulation.drain().counts.sum(axis=0) @ weights
            self._recover(until=0)
        return spikes / _READINGS / seconds

    def gauge(self, pair: tuple[str, str], seconds: float) -> _Gauge:
        balance = 0.0
        # What a trained brain prefers is offset, or it would win every race.
        for _ in range(4 if self._simulation.brain.learned else 0):
            balance -= self.lead(pair, balance, seconds)
        low, high = (self.lead(pair, balance + sign * _READING_TILT, seconds) for sign in (-1, 1))
        return _Gauge(balance, (low + high) / 2, (high - low) / (2 * _READING_TILT))

    def winners(
        self, pair: tuple[str, str], tilt: float, clamps: dict[str, float], races: int
    ) -> list[str | None]:
        simulation, winners = self._simulation, []
        self._prepare(pair, tilt, Treatment(set=clamps))
        for _ in range(races):
            start = simulation.step
            self._offer(pair)
            simulation.listen(pair)
            winner, deadline = None, start + simulation.steps(TIMEOUT)
            while winner is None and simulation.step < deadline:
                winner = simulation.decide(deadline - simulation.step)
            winners.append(winner)
            self._recover(until=start + simulation.steps(_SLOT))
        return winners
