"""Signs that a run left the range in which its circuit works. Each check gives a sentence, or None."""

import numpy as np
import pandas as pd

from tegmentum.analysis.decoding import value
from tegmentum.analysis.events import per_trial, trial_of
from tegmentum.analysis.spikes import around, rates
from tegmentum.analysis.td_error import quiet_edges, quiet_mean
from tegmentum.recording.recording import Recording
from tegmentum.recording.source import RecordingLike, recording_of
from tegmentum.tasks.protocol import HORIZON

SMALLEST, LARGEST = 0.05, 4.0
"""The sizes of value, in standard rewards, that stand clear of spike noise and of a circuit's ceiling."""
_LARGEST_WITHOUT_MIRROR = 2.0  # if no population carries negative errors, as in brains from version 0.3.0
_VALUE_BIN = 0.2  # seconds
_ENOUGH_TRIALS = 30  # to tell that learning has come to a stop
_OFF_REST = 0.2  # of the set rate


def warnings(rec: RecordingLike) -> list[str]:
    """What, if anything, took a run outside the range in which its circuit works.

    Args:
        rec: A result, a recording or a run's folder.

    Returns:
        A sentence for each cause, with what to do about it. For a sound run the list is empty.

    Example:
        `for text in warnings(run): print(text)`
    """
    return list(warnings_by_cause(recording_of(rec)).values())


def warnings_by_cause(rec: Recording) -> dict[str, str]:
    """The `warnings`, each under the name that it has in the summary."""
    if rec.trials.empty:
        return {}
    extremes = _extreme_values(rec)
    found = {
        "error_silent": _error_silent(rec),
        "error_off_rest": _error_off_rest(rec),
        "weights_at_bound": _weights_at_bound(rec),
        "values_diverge": _values_diverge(rec, extremes),
        "values_saturate": (
            _outcomes_above_ceiling(rec)
            or _values_saturate(rec, extremes.abs().max(axis=1))
            or _outcomes_too_large(rec)
        ),
        "lost_in_noise": _rewards_too_small(rec) or _values_too_small(rec),
    }
    return {cause: text for cause, text in found.items() if text}


def _largest(rec: Recording) -> float:
    return LARGEST if rec.roles.negative_error else _LARGEST_WITHOUT_MIRROR


def _error_silent(rec: Recording) -> str | None:
    population = rec.roles.error
    if population and rates(rec, population, [0, rec.duration])[0] == 0:
        return f"{population} never fired, so it signalled no errors; check its lesions and its inputs"
    return None


def _error_off_rest(rec: Recording) -> str | None:
    """Only if it is seen in every phase; otherwise a phase's own treatment may be the cause."""
    if not (population := rec.roles.error):
        return None
    fired = np.diff(rec.spike_ends, prepend=0)[rec.units_of(population)] > 0
    if not fired.any():
        return None
    # A lesion removes cells and leaves the others' rate as it was.
    resting = quiet_mean(rec, rates(rec, population, quiet_edges(rec))) / fired.mean()
    set_rate = rec.parameter(population, "rate")
    if ((resting - set_rate).abs() > _OFF_REST * set_rate).all():
        return (
            f"{population} rests at {resting.mean():.1f} Hz, but its cells are set to {set_rate:g} Hz, so "
            f"its inputs do not balance; unless that is intended, change {population}.bias by "
            f"{set_rate - resting.mean():+.1f} Hz"
        )
    return None


def _weights_at_bound(rec: Recording) -> str | None:
    """Only onto the value population. A weight may fall to zero, as one of its two channels' often does."""
    if not len(rec.weight_times):
        return None
    pathways = rec.pathways.assign(weight=rec.weights[len(rec.weight_times) - 1])
    projections = rec.provenance.get("circuit", {}).get("projections", {})
    for name, own in pathways.groupby("projection", sort=False):
        if projections.get(name, {}).get("target") != rec.roles.value:
            continue
        initial = rec.parameter(name, "weight")
        for side, parameter in (("upper", "highest"), ("lower", "lowest")):
            bound = rec.parameter(name, parameter)
            sources = own["source"][abs(own["weight"] - bound) < 0.02 * abs(bound - initial)].unique()
            if len(sources) and bound != 0:
                origin = f" from {sources[0]!r}" if sources[0] else ""
                others = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
                return (
                    f"the weights of {name}{origin}{others} are at their {side} bound of {bound:g}, "
                    "so those values can grow no further"
                )
    return None


def _extreme_values(rec: Recording) -> pd.DataFrame:
    """The least (`min`) and the greatest (`max`) V in each trial."""
    if not rec.roles.value:
        return pd.DataFrame(np.nan, rec.trials.index, ["min", "max"])
    edges = np.arange(0, rec.duration, _VALUE_BIN)
    by_trial = pd.Series(value(rec, edges)).groupby(trial_of(rec, edges[:-1]))
    return by_trial.agg(["min", "max"]).reindex(rec.trials.index)


def _most_reward(rec: Recording, sign: int) -> float:
    """The most that the outcomes of one trial, delivered or omitted, add up to, whatever their signs.

    In a continuous task values reach into later trials, so there the outcomes of this `sign` add up too.
    """
    due = rec.events[rec.events["kind"].isin(["outcome", "omission"])]
    totals = [0, *due["amount"].abs().groupby(due["trial"]).sum()]
    if rec.provenance.get("task", {}).get("continuous"):
        totals += [*(sign * due["amount"]).clip(lower=0).groupby(due["time"] // (10 * HORIZON)).sum()]
    return max(totals)


def _values_diverge(rec: Recording, extremes: pd.DataFrame) -> str | None:
    # Earlier training, or stimulation in place of a reward, gives values that no outcome here explains.
    other_causes = rec.provenance.get("brain", {}).get("trained") or (rec.events["kind"] == "window").any()
    for sign, sizes in ((1, extremes["max"]), (-1, -extremes["min"])):
        most = _most_reward(rec, sign)
        possible = max(most, _largest(rec)) if other_causes else most
        if (sizes > 1.5 * possible + 0.3).sum() >= 3:
            return (
                f"values diverge: V reached {sign * sizes.max():.2g}, though the outcomes explain a size of "
                f"{most:.2g} at most; look for a treatment that acts as a lasting error, or lower the "
                "learning rate"
            )
    return None


def _returns(rec: Recording, times: pd.Series) -> pd.Series:
    """Each trial's discounted sum of outcomes, seen from its entry in `times`; 0 if it has none."""
    outcomes = rec.events[rec.events["kind"] == "outcome"]
    delays = outcomes["time"] - outcomes["trial"].map(times)
    discounted = outcomes["amount"] * np.exp(-delays.where(delays >= 0) / HORIZON)
    return discounted.groupby(outcomes["trial"]).sum().reindex(rec.trials.index, fill_value=0)


def _values_saturate(rec: Recording, peaks: pd.Series) -> str | None:
    """V is large and has stopped growing, well short of what the outcomes are worth."""
    first_outcomes = rec.events[rec.events["kind"] == "outcome"].groupby("trial")["time"].min()
    trials = rec.trials.assign(peak=peaks, worth=_returns(rec, first_outcomes))
    for _, own in trials.groupby(["phase", "type"], sort=False):
        if len(own) < _ENOUGH_TRIALS:
            continue
        quarter = len(own) // 4
        earlier, latest = own["peak"].iloc[-2 * quarter : -quarter].mean(), own["peak"].tail(quarter).mean()
        worth = abs(own["worth"].tail(2 * quarter).mean())
        if 0.75 * _largest(rec) < latest < min(0.85 * worth, 1.05 * earlier) and worth > _largest(rec):
            return (
                f"values are beyond what {rec.roles.value} can code: V stops at a size of "
                f"{latest:.2g}, where the outcomes are worth {worth:.2g}; raise the task's reward_unit"
            )
    return None


def _largest_outcome(rec: Recording) -> float:
    return round(rec.events.loc[rec.events["kind"] == "outcome", "amount"].abs().max(), 6)


def _outcomes_above_ceiling(rec: Recording) -> str | None:
    size = _largest_outcome(rec)
    for name, population in rec.provenance.get("circuit", {}).get("populations", {}).items():
        senses_outcomes = any(sense["event"] == "outcome" for sense in population.get("senses", ()))
        if senses_outcomes and size > (ceiling := rec.parameter(name, "ceiling")):
            return (
                f"an outcome had a size of {size:.3g} standard rewards, but {name} senses any above "
                f"{ceiling:g} as {ceiling:g}; if their sizes matter, raise the task's reward_unit"
            )
    return None


def _outcomes_too_large(rec: Recording) -> str | None:
    """One is enough, because V takes many trials to reach its limit."""
    if not (size := _largest_outcome(rec)) > _largest(rec):
        return None
    return (
        f"an outcome had a size of {size:.3g} standard rewards, but the circuit works up to "
        f"{_largest(rec):g}; raise the task's reward_unit"
    )


def _rewards_too_small(rec: Recording) -> str | None:
    if not 0 < (most := max(_most_reward(rec, 1), _most_reward(rec, -1))) < SMALLEST:
        return None
    return (
        f"rewards are lost in the spike noise: no trial's outcomes add up to more than {most:.2g} of a "
        "standard reward; lower the task's reward_unit"
    )


def _values_too_small(rec: Recording) -> str | None:
    """Every outcome came so long after a trial's first choice that no value was left to guide it."""
    paid = per_trial(rec, "outcome")["amount"].abs() > 0
    if rec.choices.empty or not rec.roles.value or paid.sum() < _ENOUGH_TRIALS:
        return None
    first_offers = per_trial(rec, "offer")["time"]
    best = _returns(rec, first_offers).abs().max()
    # Serotonin may have lengthened the horizon, so the spikes must agree.
    latest = around(first_offers.tail(_ENOUGH_TRIALS // 2), (0, _VALUE_BIN))
    if not (best < SMALLEST and abs(pd.Series(value(rec, latest)[:, 0]).mean()) < SMALLEST):
        return None
    return (
        f"values are lost in the spike noise: at a trial's first choice its outcomes are worth {best:.1g} "
        "of a standard reward at most; shorten the way to them, or raise serotonin for a longer horizon"
    )
