"""Matplotlib's settings are global, so drawing from several threads could leave ours in place."""

import time
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl

from tegmentum.plots.style import styled


def test_threads_that_draw_together_have_the_style_and_leave_the_settings_alone():
    @styled
    def draw(seconds):
        time.sleep(seconds)
        return mpl.rcParams["font.size"]

    with mpl.rc_context({"font.size": 20}), ThreadPoolExecutor(2) as threads:
        assert list(threads.map(draw, [0.05, 0.1])) == [8, 8]
        assert mpl.rcParams["font.size"] == 20
