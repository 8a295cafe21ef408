"""A disk that is full or cannot sync."""
import subprocess
from pathlib import Path

import pytest
from support.daemons import carry
from support.faults import Fault, Faults
from support.load import EXPERIMENT, published_rounds
from support.paths import BIN


def assert_unavailable(reply):
    reply.refused(503, "storage")
    assert reply.headers["Retry-After"]


@pytest.mark.parametrize("fault", [Fault.DISK_WRITE, Fault.DISK_SYNC], ids=lambda f: f.name)
@pytest.mark.parametrize("killed", [False, True], ids=["running", "killed"])
def test_no_write_is_acknowledged_while_the_disk_fails(launch, tmp_path, fault, killed):
    faults = Faults(tmp_path)
    sampler, recommender = (faults.launch(launch, role, db=tmp_path / f"{role}.db")
                            for role in ("sampler", "recommender"))
    sampler.put("x", EXPERIMENT).ok()
    sampler.post("x/rounds", {"count": 4}).ok()
    carry(sampler, recommender, "x")
    recommender.post("x/feedback", {"round": 1, "reward": 0.25}).ok()
    sampler.post("x/rounds", {"count": 1}).ok()

    with faults.failing(fault):
        for _ in range(2):  # a retry must not pass for a duplicate of what was never stored
            assert_unavailable(sampler.put("y", EXPERIMENT))
            assert_unavailable(sampler.post("x/rounds", {"tasks": ["t"]}))
            assert_unavailable(sampler.post("x/stop"))
            assert_unavailable(sampler.delete("x"))
            assert_unavailable(recommender.post("x/schedule", sampler.get("x/schedule").body))
            assert_unavailable(recommender.post("x/feedback", {"round": 2, "reward": 0.5}))
            assert_unavailable(recommender.put("x/feedback/1", {"reward": 1}))
            assert_unavailable(recommender.delete("x"))
        for daemon in (sampler, recommender):
            assert daemon.get("/readyz").status == 503
            daemon.get("/healthz").ok()
        assert sampler.get("x").ok()["rounds"] == 5
        assert recommender.get("x").ok()["feedback"] == 1
        if killed:
            sampler.kill()
            recommender.kill()

    for daemon in (sampler, recommender):
        if killed:
            daemon.start()
        daemon.get("/readyz").ok()
    assert sampler.post("x/rounds", {"tasks": ["t"]}).ok()["rounds"][0]["round"] == 6
    assert recommender.post("x/feedback", {"round": 2, "reward": 0.5}).ok()["accepted"] == 1
    sampler.crash_and_restart()
    recommender.crash_and_restart()
    assert len(published_rounds(sampler, "x")) == 6
    assert [row["reward"] for row in recommender.get("x/feedback").ok()["feedback"]] == [0.25, 0.5]


def test_a_disk_that_really_fills_up(launch, tmp_path):
    """The daemon gets a file system of 3 MB, in a mount namespace of its own."""
    disk = tmp_path / "disk"
    disk.mkdir()
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size=3m tmpfs {disk}"
    if subprocess.run([*mounted, mount], capture_output=True).returncode != 0:
        pytest.skip("this user may not make a mount namespace")
    program = tmp_path / "on-a-small-disk"
    program.write_text(f"#!/bin/sh\nexec {' '.join(mounted)} '{mount} && exec \"$0\" \"$@\"' "
                       f"{BIN / 'blindpick-sampler'} \"$@\"\n")
    program.chmod(0o755)
    sampler = launch("sampler", db=disk / "sampler.db", program=program)
    ballast = Path(f"/proc/{sampler.process.pid}/root{disk}/ballast")
    ballast.write_bytes(bytes(2500000))
    sampler.put("x", {**EXPERIMENT, "schedule": "round_robin"}).ok()

    acknowledged = []
    for batch in range(1000):
        order = {"tasks": [f"{batch}-{i}-{'.' * 200}" for i in range(100)]}
        reply = sampler.post("x/rounds", order)
        if reply.status != 200:
            break
        acknowledged += [(r["round"], r["arm"], r["task"]) for r in reply.json["rounds"]]
    assert_unavailable(reply)
    assert "full" in reply.json["detail"]
    assert acknowledged and published_rounds(sampler, "x") == acknowledged

    ballast.unlink()
    sampler.get("/readyz").ok()
    assert sampler.post("x/rounds", order).ok()["rounds"][0]["round"] == len(acknowledged) + 1
