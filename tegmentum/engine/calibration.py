"""What one standard reward is worth in spikes: the gains with which analyses decode a recording.

They are measured as an experimenter would, in a short simulation of a naive, intact brain of the circuit.
No gain ever reaches the neurons.
"""

from dataclasses import replace
from math import isnan, nan
from statistics import fmean
from typing import Any

import numpy as np

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.checkpoint import fingerprint
from tegmentum.circuits.condition import Condition
from tegmentum.circuits.roles import Roles
from tegmentum.engine.simulation import Simulation
from tegmentum.engine.values import Values
from tegmentum.interventions import Treatment
from tegmentum.populations.population import UNNAMED_OUTCOMES, VALENCES

Rates = dict[tuple[str, str], float]
"""Hz per cell, by population and channel."""

_STATE, _PAID, _UNPAID = "state", "paid", "unpaid"
_APPETITIVE, _AVERSIVE = VALENCES
_SETTLING, _RESTING = 1.0, 4.0  # seconds
_REPEATS = 12  # of the reward, and of the light
_RESPONSE = 0.4  # seconds in which the error answers an event
_RECOVERY = 1.4  # seconds in which the pause that follows the light is over
_LIGHT = 50  # Hz, onto the value population
_TRIES = 6  # of each action
_CLEAR = 4  # standard errors by which a response must stand out from noise

_measured: dict[str, dict[str, float]] = {}


def gains(brain: Brain) -> dict[str, float]:
    """The spikes that stand for one standard reward in the populations that the circuit's `roles` name.

    Args:
        brain: Only its circuit and its seed count; its weights, channels, lesions, clamps and drugs do not.

    Returns:
        Three gains, each NaN if the circuit lacks a role for it or gives no clear response.

        - ``error``: the extra spikes of each error cell after an unexpected reward.
        - ``value``: the appetitive minus aversive rate, in Hz, whose onset gives as many.
        - ``advantage``: the go minus no-go rate, in Hz, that a value of 1 adds to every action. In a circuit
          with no ``chosen`` role it is the rate by which an action that was paid on each of six tries comes
          to exceed one that never was.
    """
    circuit = brain.circuit.put(*(modulator.untreated() for modulator in brain.circuit.modulators.values()))
    # A modulator with no resting release stays at level 1.
    steady = dict.fromkeys(circuit.modulators, 0.0)
    naive = Brain(circuit, brain.seed, rest=steady, outcomes=(UNNAMED_OUTCOMES[_APPETITIVE],))
    key = fingerprint(naive)
    if key not in _measured:
        _measured[key] = _measure(naive, brain)
    return dict(_measured[key])


def _measure(naive: Brain, original: Brain) -> dict[str, float]:
    circuit, roles = naive.circuit, naive.circuit.roles
    found = {"value": nan, "advantage": nan, "error": nan}
    if roles.error is None:
        return found
    with Simulation(naive, binary_of=original) as simulation:
        simulation.apply(_frozen(simulation))
        _rates(simulation, _SETTLING)
        rest = _rates(simulation, _RESTING)
        found["error"] = _error_gain(simulation, rest)
        if roles.value and "light" in circuit.populations[roles.value].model.equations:
            found["value"] = found["error"] / _error_per_hz(simulation, roles.value, rest)
    if roles.go and roles.chosen and not isnan(found["value"]):
        with Simulation(replace(naive, actions=(_PAID,)), binary_of=original) as simulation:
            found["advantage"] = found["value"] * _preference_per_hz(simulation, str(roles.value))
    elif roles.go and circuit.motor and not isnan(found["error"]):
        teachers = {
            name: _mean(rest, modulator.source)
            for name, modulator in circuit.modulators.items()
            if modulator.source in (roles.error, roles.negative_error)
        }
        learner = replace(naive, states=(_STATE,), actions=(_UNPAID, _PAID), rest={**naive.rest, **teachers})
        with Simulation(learner, binary_of=original) as simulation:
            found["advantage"] = _advantage_gain(simulation, circuit.motor)
    return found


def _error_gain(simulation: Simulation, rest: Rates) -> float:
    roles, seconds, responses = simulation.brain.circuit.roles, 2 * _RESPONSE, []
    for _ in range(_REPEATS):
        simulation.sense("outcome", _APPETITIVE)
        responses.append((_error(_rates(simulation, seconds), roles) - _error(rest, roles)) * seconds)
        simulation.sense("end")
    return _clear_mean(responses)


def _error_per_hz(simulation: Simulation, population: str, rest: Rates) -> float:
    """The error's extra spikes per cell for each Hz by which light raises the value."""
    roles, responses = simulation.brain.circuit.roles, []
    dark, lit = _frozen(simulation), _frozen(simulation, drive={f"{population}@{_APPETITIVE}": _LIGHT})

    for repeat in range(_REPEATS):
        if repeat:
            simulation.apply(dark)
            _rates(simulation, _RECOVERY)
        simulation.apply(lit)
        # Discounting lowers the error for as long as the value is up; the difference leaves only the onset.
        onset, held = _rates(simulation, _RESPONSE), _rates(simulation, _RESPONSE)
        rise = _value(held, population) - _value(rest, population)
        responses.append((_error(onset, roles) - _error(held, roles)) * _RESPONSE / rise if rise else nan)
    return _clear_mean(responses)


def _preference_per_hz(simulation: Simulation, population: str) -> float:
    """The go minus no-go rate for each Hz by which light raises the value."""
    simulation.apply(_frozen(simulation, drive={f"{population}@{_APPETITIVE}": _LIGHT}))
    _rates(simulation, _RESPONSE)
    roles = simulation.brain.circuit.roles
    readings = (_rates(simulation, 0.1) for _ in range(_REPEATS))
    return _clear_mean(
        [_preference(rates, roles, _PAID) / (_value(rates, population) or nan) for rates in readings]
    )


def _advantage_gain(simulation: Simulation, motor: str) -> float:
    _rates(simulation, _SETTLING)
    for action in simulation.brain.actions * _TRIES:
        simulation.erase_tags()
        simulation.sense("state", _STATE)
        simulation.sense("offer", action)
        simulation.listen([action])
        simulation.decide(simulation.steps(1))
        simulation.sense("offer_off")
        simulation.run(simulation.steps(0.15))
        simulation.sense("state_off", _STATE)
        if action == _PAID:
            simulation.sense("outcome", _APPETITIVE)
        simulation.sense("end")
        simulation.run(simulation.steps(1))
    # With the motor cells silent the animal never chooses, so its preference can be read at length.
    simulation.apply(_frozen(simulation, silence={motor: 1}))
    simulation.sense("state", _STATE)
    simulation.sense("offer")
    _rates(simulation, _RESPONSE)
    roles = simulation.brain.circuit.roles
    readings = (_rates(simulation, 0.2) for _ in range(_REPEATS))
    return _clear_mean(
        [_preference(rates, roles, _PAID) - _preference(rates, roles, _UNPAID) for rates in readings]
    )


def _frozen(simulation: Simulation, **treatment: Any) -> Values:
    """The settings of a treatment, with learning off."""
    return simulation.wiring.settings(Condition(simulation.brain, [Treatment(learning=False, **treatment)]))


def _rates(simulation: Simulation, seconds: float) -> Rates:
    """Run for so long, and return each channel's rate in that time."""
    simulation.run(-simulation.step % simulation.bin_steps)
    bins = round(simulation.steps(seconds) / simulation.bin_steps)
    simulation.run(bins * simulation.bin_steps)
    spikes = simulation.drain().counts[-bins:].sum(axis=0).tolist()
    sizes, seconds = simulation.brain.channels, bins * simulation.bin_steps * simulation.dt
    return {
        (population, channel): count / sizes[population][channel] / seconds
        for (population, channel), count in zip(simulation.channels, spikes, strict=True)
    }


def _mean(rates: Rates, population: str) -> float:
    return fmean(rate for (name, _), rate in rates.items() if name == population)


def _value(rates: Rates, population: str) -> float:
    return rates[population, _APPETITIVE] - rates[population, _AVERSIVE]


def _preference(rates: Rates, roles: Roles, action: str) -> float:
    return rates[str(roles.go), action] - (rates[roles.no_go, action] if roles.no_go else 0)


def _error(rates: Rates, roles: Roles) -> float:
    return _mean(rates, str(roles.error)) - (
        _mean(rates, roles.negative_error) if roles.negative_error else 0
    )


def _clear_mean(responses: list[float]) -> float:
    """The mean, or NaN unless it is clearly above zero."""
    mean, standard_error = np.mean(responses), np.std(responses, ddof=1) / np.sqrt(len(responses))
    return float(mean) if mean > _CLEAR * standard_error + 1e-9 else nan
