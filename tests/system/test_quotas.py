"""An operator's caps on each tenant's experiments and stored bytes."""
import signal
import subprocess

import pytest
from support.daemons import carry
from support.databases import wait_until
from support.paths import BIN

SMALL = {"arms": ["a", "b"], "seed": 1}


@pytest.fixture
def capped(launch, each_database, tmp_path):
    path = tmp_path / "quotas"
    path.write_text("# prefix, experiments, MiB\nacme- 2 1\nbig- - -\n")
    return lambda role: (launch(role, db=each_database(), flags=["--quota-file", path]), path)


def long_tasks(first, count):
    return [f"{number:0250}" for number in range(first, first + count)]


def test_experiments_are_counted_by_tenant_and_sighup_rereads_the_caps(capped):
    sampler, path = capped("sampler")
    for name in ("acme-1", "acme-2", "acmeco", "big-1", "big-2", "big-3"):
        sampler.put(name, SMALL).ok(201)
    sampler.put("acme-1", SMALL).ok(200)
    sampler.crash_and_restart()
    sampler.put("acme-3", SMALL).refused(413, naming="quota of 2 experiments")
    sampler.delete("acme-1").ok()
    sampler.put("acme-3", SMALL).ok(201)
    path.write_text("acme- 3 1\n")
    sampler.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "reload_finished" in sampler.log)
    sampler.put("acme-4", SMALL).ok(201)


def test_a_write_past_the_bytes_changes_nothing(capped):
    sampler, _ = capped("sampler")
    for name in ("acme-1", "acme-2"):
        sampler.put(name, SMALL).ok()
    sampler.post("acme-1/rounds", {"tasks": long_tasks(0, 3000)}).ok()
    more = {"tasks": long_tasks(3000, 2000)}
    sampler.post("acme-2/rounds", more).refused(413, naming="quota of 1 MiB")
    assert sampler.get("acme-2").ok()["rounds"] == 0
    sampler.delete("acme-1").ok()
    assert sampler.post("acme-2/rounds", more).ok()["rounds"][0]["round"] == 1


def test_feedback_that_fills_the_quota_does_not_show_to_the_carrier(capped, sampler):
    recommender, _ = capped("recommender")
    sampler.put("acme-1", SMALL).ok()
    carry(sampler, recommender, "acme-1")
    rows = [{"arm": "a", "task": task, "reward": 1} for task in long_tasks(0, 6000)]
    recommender.post("acme-1/observations", rows[:3000]).ok()
    recommender.post("acme-1/observations", rows[3000:]).refused(413, naming="quota")
    sampler.post("acme-1/rounds", {"tasks": long_tasks(0, 3000)}).ok()
    assert carry(sampler, recommender, "acme-1")["rounds"] == 3000


def fill(daemon, path):
    """Lowers the cap to less than the tenant holds."""
    path.write_text("acme- 2 0\n")
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "reload_finished" in daemon.log)


def test_at_a_full_quota_everything_can_be_taken_back(capped):
    (sampler, path), (recommender, _) = capped("sampler"), capped("recommender")
    sampler.put("acme-1", {"arms": list("abc"), "seed": 1}).ok()
    sampler.post("acme-1/rounds", {"count": 3}).ok()
    carry(sampler, recommender, "acme-1")
    recommender.post("acme-1/feedback?hold=true",
                     [{"round": number, "reward": 1} for number in (1, 2, 9)]).ok()
    recommender.post("acme-1/observations", [{"arm": "a", "task": "t", "reward": 1}]).ok()
    recommender.post("acme-1/gold", [{"task": "t", "answer": "yes"}]).ok()
    for daemon in (sampler, recommender):
        fill(daemon, path)

    for what in ("feedback/1", "feedback?round=2", "feedback/9", "observations?arm=a",
                 "gold?task=t"):
        recommender.delete(f"acme-1/{what}").ok(204)
    assert recommender.get("acme-1/feedback").ok()["feedback"] == []
    recommender.put("acme-1/feedback/1", {"reward": 2}).refused(413, naming="quota")
    sampler.post("acme-1/rounds/3/void").ok()
    sampler.patch("acme-1/arms", {"retire": ["a"]}).ok()
    for more in ({"restore": ["a"]}, {"add": [{"arm": "d"}]}):
        sampler.patch("acme-1/arms", {"retire": ["b"], **more}).refused(413, naming="quota")
    stopped = sampler.post("acme-1/stop").ok()
    assert stopped["active_arms"] == 2
    assert carry(sampler, recommender, "acme-1")["revision"] == stopped["revision"]


def test_at_a_full_quota_arms_can_leave_a_pool_and_its_experiments(capped):
    sampler, path = capped("sampler")
    for pool, name in (("acme-crowd", "big-1"), ("big-crowd", "acme-1")):
        sampler.put(f"/v1/pools/{pool}", {"arms": list("abcde")}).ok()
        sampler.put(name, {"pool": pool}).ok()
    fill(sampler, path)
    for pool, name in (("acme-crowd", "big-1"), ("big-crowd", "acme-1")):
        sampler.patch(f"/v1/pools/{pool}/arms", {"retire": ["a"]}).ok()
        sampler.delete(f"/v1/pools/{pool}/arms/b").ok(204)
        assert sampler.get(name).ok()["active_arms"] == 3
    sampler.patch("/v1/pools/big-crowd/arms", {"add": [{"arm": "f"}]}).ok()
    assert sampler.patch("acme-1/arms", {"retire": ["c"]}).ok()["active_arms"] == 2


@pytest.mark.parametrize("content, cause", [
    ("acme- 2\n", "line 1"), ("\nacme-* 2 1\n", "line 2"), ("a 1 1\nab 1 1\n", "ab")])
def test_a_bad_file_is_named(tmp_path, content, cause):
    (tmp_path / "quotas").write_text(content)
    done = subprocess.run([BIN / "blindpick-sampler", "--listen", "127.0.0.1:0", "--quota-file",
                           "quotas"], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "quota file" in done.stderr and cause in done.stderr
