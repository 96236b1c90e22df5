"""Small tasks and brains that the lesion lab's tests share, so that few networks are compiled."""

from functools import cache

import numpy as np

import tegmentum as tg

TONE = {"name": "tone", "at": 0, "duration": 0.5}
TYPES = {"paired": {"cues": [TONE], "outcomes": [{"at": 1}]}, "uncued": {"outcomes": [{"at": 0}]}}


def pavlov(*phases, **keys):
    return tg.task_from({"iti": 1.5, "trial": TYPES, "phase": phases or [{"trials": 4}], **keys})


def bandit(*phases):
    return tg.task_from({"iti": 1, "arms": {"left": 0.8, "right": 0.2}, "phase": phases or [{"trials": 6}]})


def corridor(reward):
    rows = [{"state": "a", "next": "b"}, {"state": "b", "next": "c"}, {"state": "c", "reward": reward}]
    return tg.task_from({"transitions": rows, "phase": [{"trials": 80}]})


@cache
def trained():
    return tg.run(tg.doya2002(), pavlov({"trials": {"paired": 60}}), seed=1).brain


def same_spikes(a, b):
    return all(
        np.array_equal(getattr(a.recording, name)[:], getattr(b.recording, name)[:])
        for name in ("spike_times", "counts", "levels")
    )


def rate(result, population, start, stop, channel=None):
    """In Hz, over the whole bins between two times."""
    rec = result.recording
    columns = rec.channels_of(population, channel)
    counts = rec.counts[int(np.ceil(start / rec.bin_width)) : int(stop / rec.bin_width)][:, columns]
    return counts.sum(axis=1).mean() / rec.bin_width / rec.channels["cells"].iloc[columns].sum()


def span(result, phase):
    """From the start of a phase's first trial to the end of its last."""
    trials = result.recording.trials.query("phase == @phase")
    return trials["start_time"].min(), trials["stop_time"].max()
