"""A PostgreSQL that neither answers nor closes its connections."""
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.databases import query
from support.faults import SOAK
from support.load import EXPERIMENT


@pytest.mark.skipif(not SOAK, reason="sits out real time-outs; make soak runs it")
def test_requests_time_out_together_and_the_daemon_recovers(launch, postgres):
    sampler = launch("sampler", db=postgres.new_database())
    sampler.put("x", EXPERIMENT).ok()
    sessions = query(postgres.url,
                     "SELECT pid FROM pg_stat_activity WHERE application_name = 'blindpick'")
    frozen = [postgres.process.pid, *(pid for pid, in sessions)]
    for pid in frozen:
        os.kill(pid, signal.SIGSTOP)
    try:
        # One after another, these would outlast the client's patience.
        with ThreadPoolExecutor(40) as pool:
            for reply in pool.map(lambda _: sampler.post("x/rounds", {"count": 1}), range(40)):
                reply.refused(503, "storage")
        sampler.get("/healthz").ok()
    finally:
        for pid in frozen:
            os.kill(pid, signal.SIGCONT)
    assert sampler.post("x/rounds", {"count": 1}).ok()["rounds"][0]["round"] == 1
