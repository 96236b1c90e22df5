"""Effects of a treatment, from runs that are paired by seed."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special, stats

from tegmentum.analysis.measures import summary
from tegmentum.errors import InputError, unknown
from tegmentum.recording.source import RecordingLike, recording_of


class PairedEffect(NamedTuple):
    """Treated minus control. Whatever there are too few pairs to estimate is NaN."""

    pairs: int
    difference: float
    low: float
    high: float
    """With `low`, the ends of the difference's confidence interval."""
    size: float
    """Cohen's dz: the mean difference over the differences' standard deviation."""
    size_low: float
    size_high: float
    p: float
    """Of a two-sided paired t test."""


def mean_interval(values: ArrayLike, confidence: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
    """The mean over the first axis, and half the width of its t interval. NaN is a missing value."""
    frame = pd.DataFrame(np.asarray(values, float))
    half = frame.sem() * stats.t.ppf((1 + confidence) / 2, frame.count() - 1)
    return frame.mean().to_numpy(), half.to_numpy()


def paired_effect(control: ArrayLike, treated: ArrayLike, confidence: float = 0.95) -> PairedEffect:
    """A treatment's effect on one measure. Pairs with a NaN are dropped.

    Args:
        control: The measure in each control run.
        treated: The measure in each treated run, with the seeds in the same order.
        confidence: Of the intervals.

    Returns:
        The mean difference and the effect size, each with its interval, and the paired t test's p.
    """
    if np.shape(control) != np.shape(treated):
        raise InputError(f"cannot pair {np.size(control)} control runs with {np.size(treated)} treated ones")
    if not 0 < confidence < 1:
        raise InputError(f"confidence must be between 0 and 1, not {confidence}")
    control, treated = np.asarray(control, float), np.asarray(treated, float)
    differences = pd.Series(treated - control).dropna()
    pairs, mean = len(differences), float(differences.mean())
    if not differences.std() > 1e-12 * abs(mean):  # one pair, or differences that are equal but for rounding
        end = mean if pairs > 1 else math.nan
        return PairedEffect(pairs, mean, end, end, math.nan, math.nan, math.nan, math.nan)
    test = stats.ttest_rel(treated, control, nan_policy="omit")
    low, high = map(float, test.confidence_interval(confidence))
    # Cohen's dz is t over the root of the number of pairs, and its interval is that of a noncentral t.
    t_ends = special.nctdtrinc(test.df, [(1 + confidence) / 2, (1 - confidence) / 2], test.statistic)
    size, size_low, size_high = (float(t / math.sqrt(pairs)) for t in (test.statistic, *t_ends))
    return PairedEffect(pairs, mean, low, high, size, size_low, size_high, float(test.pvalue))


def by_seed(recordings: Iterable[RecordingLike]) -> pd.DataFrame:
    """The `summary` of each of several results, recordings or runs' folders, with a row per seed."""
    runs = [recording_of(run) for run in recordings]
    seeds = pd.Index([rec.provenance["seed"] for rec in runs], name="seed")
    return pd.DataFrame([summary(rec) for rec in runs], index=seeds)


def effects(
    control: pd.DataFrame,
    treated: pd.DataFrame,
    measures: Sequence[str] | None = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """A treatment's effect on each measure.

    Args:
        control: A row per seed and a column per measure, as `by_seed` makes.
        treated: The same. Rows are paired by their index or, as in a sweep's results, by a column `seed`.
        measures: By default, every measure that both have.
        confidence: Of the intervals.

    Returns:
        A row per measure, with the fields of `PairedEffect`.

    Example:
        `effects(by_seed(intact_runs), by_seed(lesioned_runs), ["cue_response"])`
    """
    control, treated = (runs.set_index("seed") if "seed" in runs else runs for runs in (control, treated))
    if not (control.index.is_unique and treated.index.is_unique):
        raise InputError("runs are paired by seed, so no seed may occur twice in a group")
    control, treated = control.select_dtypes("number").align(treated.select_dtypes("number"), join="inner")
    if not len(control):
        raise InputError("runs are paired by seed, and these groups share none")
    names = list(control.columns if measures is None else measures)
    for name in names:
        if name not in control:
            raise unknown("measure", name, control.columns)
    rows = [paired_effect(control[name], treated[name], confidence) for name in names]
    return pd.DataFrame(rows, index=pd.Index(names, name="measure"), columns=PairedEffect._fields)
