"""The BOLD read-out, on firing whose response can be worked out by hand."""

import math

import numpy as np
import pandas as pd
import pytest
from test_recording_synthetic import BIN, by_hand

from tegmentum.analysis import bold
from tegmentum.errors import InputError

TIMES = BIN * np.arange(3000)


def recording(extra):
    """A cell that fires a spike a bin, and `extra` more; beside it, one that is steady."""
    counts = {("patch", "aversive"): 1 + extra.astype(int), ("patch", "appetitive"): 1}
    return by_hand(trials=[(5.0, 6.0, "training", "a", 0.0)], counts=counts, seconds=60)


def test_one_extra_spike_gives_the_canonical_response():
    rec = recording(np.isclose(TIMES, 10))
    [response] = bold.responses(rec, "patch", [10], range(-5, 30), "aversive").to_numpy()
    t = np.arange(-5.0, 30).clip(0)
    expected = np.exp(-t) * (t**5 / math.factorial(5) - t**15 / math.factorial(15) / 6) / (5 / 6)
    assert response == pytest.approx(expected, abs=0.001)
    assert bold.signal(rec, "patch").idxmax() == pytest.approx(15, abs=BIN)


def test_a_lasting_change_settles_at_its_size_in_the_cells_that_are_asked_for():
    rec = recording(TIMES >= 10)
    settled = [bold.signal(rec, "patch", channel).iloc[-1] for channel in ("aversive", None, "appetitive")]
    assert settled == pytest.approx([50, 25, 0], abs=1e-6)


def test_a_kernel_of_your_own_and_times_outside_the_run():
    box = pd.Series([3, 3], index=[0, 2])
    found = bold.responses(recording(TIMES >= 10), "patch", [10, 59.5], [0, 1, 2], "aversive", box)
    np.testing.assert_allclose(found, [[0, 25, 50], [50, np.nan, np.nan]], atol=1e-6)
    with pytest.raises(InputError, match="did you mean 'patch'"):
        bold.signal(recording(TIMES >= 10), "pach")
