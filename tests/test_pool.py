"""Workers that last between batches, and that say when there are none."""

import os
import sys
import threading
import time

from distributed import LocalCluster

from tegmentum.errors import TegmentumError
from tegmentum.experiments.pool import Workers, completed


def test_processes_last_between_batches_and_outlive_a_stopped_one():
    with Workers(jobs=2) as workers:
        first, second = ({pid for _, pid in workers.completed(lambda _: os.getpid(), "ab")} for _ in "12")
        assert first == second
        assert len(first - {os.getpid()}) == 2
        sleepers = workers.completed(time.sleep, [0, 1000])
        assert next(sleepers) == (0, None)
        sleepers.close()
        exits = dict(workers.completed(sys.exit, [0, 0]))
    assert [(type(error), str(error)) for error in exits.values()] == [
        (TegmentumError, "it called sys.exit(0)")
    ] * 2


def test_a_scheduler_without_workers_says_once_that_it_is_waiting(capsys):
    with LocalCluster(
        n_workers=0, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        threading.Timer(1, cluster.scale, [1]).start()
        assert dict(completed(abs, [-1, -2], scheduler=cluster.scheduler_address)) == {0: 1, 1: 2}
    assert capsys.readouterr().err.count("has no workers; waiting") == 1
