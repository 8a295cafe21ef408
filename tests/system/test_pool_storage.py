"""A pool through kills, damage, erasure, copies, replicas and quotas."""
import http.client
import sqlite3
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import numpy as np
import pytest
from support.cli import eventually
from support.databases import stored_bytes
from support.pools import P, assert_audit_passes, changes, entries, history, priors, wanted

pytest_plugins = ["support.pools"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("first", ["rounds", "wanted", "retry"])
def test_an_experiment_that_a_kill_left_behind_catches_up(sampler, first):
    """The database is put as a kill between the pool's commit and the experiment's leaves it."""
    sampler.put(P, {"history": history()}).ok()
    sampler.put("job", {"pool": "crowd"}).ok()
    sampler.stop()
    with sqlite3.connect(sampler.db) as db:
        head = db.execute("SELECT * FROM experiments WHERE name = 'job'").fetchone()
    db.close()
    sampler.start()
    sampler.patch(f"{P}/arms", {"add": [{"arm": "new"}]}).ok()
    sampler.delete(f"{P}/arms/w11").ok()
    sampler.stop()
    with sqlite3.connect(sampler.db) as db:
        db.execute(f"REPLACE INTO experiments VALUES ({','.join('?' * len(head))})", head)
        db.execute("DELETE FROM journal WHERE incarnation = ? AND sequence > ?", head[1:3])
    db.close()
    sampler.start()
    assert changes(sampler, "job", 12) == []
    if first == "rounds":
        sampler.post("job/rounds", {"count": 1}).ok()
    elif first == "wanted":
        wanted(sampler, "new")
    else:
        sampler.delete(f"{P}/arms/w11").refused(404)
    assert changes(sampler, "job", 12)[:2] == [("retire", "w11"), ("arm", "new")]


def test_erasing_leaves_nothing_but_what_was_published(crowd):
    name = "Zoë/who asked"
    scores = [0.123456789 + task / 97 for task in range(400)]
    crowd.put("early", {"pool": "crowd"}).ok()
    crowd.post("early/stop").ok()
    for start in range(0, 400, 50):
        crowd.post(f"{P}/scores", [[name, f"hers{task}", scores[task]]
                                   for task in range(start, start + 50)]).ok()
    crowd.patch(f"{P}/arms", {"retire": ["w3"]}).ok()
    crowd.put("job", {"pool": "crowd"}).ok()
    traces = [struct.pack("d", score) for score in scores] + [b"hers"]
    stored = stored_bytes(crowd)
    assert all(trace in stored for trace in traces[::40])
    crowd.delete(f"{P}/arms/{quote(name, safe='')}").ok(204)
    stored = stored_bytes(crowd)
    assert not any(trace in stored for trace in traces)
    assert changes(crowd, "job", 12) == [("retire", name)]
    crowd.delete("job").ok()
    assert name.encode() not in stored_bytes(crowd)
    crowd.crash_and_restart()
    shown = crowd.get(P).ok()
    assert [shown[key] for key in ("arms", "active_arms", "tasks", "scores")] == [12, 11, 30, 360]
    crowd.patch(f"{P}/arms", {"restore": ["w3"]}).ok()
    crowd.put("late", {"pool": "crowd"}).ok()
    assert priors(crowd, "late") == priors(crowd, "early")


@pytest.mark.sqlite_only
def test_a_damaged_experiment_holds_up_no_other(sampler):
    sampler.put(P, {"arms": ["a", "b"]}).ok()
    for name in ("broken", "sound"):
        sampler.put(name, {"pool": "crowd"}).ok()
    sampler.stop()
    with sqlite3.connect(sampler.db) as db:
        db.execute("UPDATE experiments SET checksum = 0 WHERE name = 'broken'")
    db.close()
    sampler.start()
    assert wanted(sampler, "a") == ["sound"]
    sampler.patch(f"{P}/arms", {"retire": ["b"]}).ok()
    assert changes(sampler, "sound", 2) == [("retire", "b")]


def test_replicas_share_a_pool(launch, postgres, recommender):
    db = postgres.new_database()
    replicas = [launch("sampler", db=db) for _ in range(2)]
    replicas[0].put(P, {"history": history()}).ok()

    def work(number):
        own, other = replicas[number % 2], replicas[1 - number % 2]
        own.put(f"job{number}", {"pool": "crowd"}).ok()
        other.patch(f"{P}/arms", {"add": [{"arm": f"new{number}", "history": {"t1": 1}}]}).ok()
        own.delete(f"{P}/arms/w{number}").ok()
        wanted(other, "w11")
        rounds = other.post(f"job{number}/rounds", {"count": 30}).ok()["rounds"]
        assert f"w{number}" not in {each["arm"] for each in rounds}

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(work, range(6)))
    assert replicas[0].get(P).ok() == replicas[1].get(P).ok()
    assert replicas[0].get(P).ok()["scores"] == 6 * 30 + 6
    for number in range(6):
        assert replicas[number % 2].get(f"job{number}").ok()["active_arms"] == 12
        assert_audit_passes(replicas[0], recommender, f"job{number}")


def test_three_requesters_run_through_joins_leaves_and_a_kill(crowd, launch):
    recommenders = {name: launch("recommender") for name in ("acme", "bolt", "cove")}
    present, given = {f"w{arm}" for arm in range(12)}, []
    for seed, name in enumerate(recommenders):
        crowd.put(name, {"pool": "crowd", "seed": seed, "max_rounds": 30}).ok()

    def insist(method, path, body=None):
        def attempt():
            try:
                return crowd.request(method, path, body)
            except (OSError, http.client.HTTPException):
                return None
        return eventually(attempt)

    def request(name):
        """Hands out tasks one by one, to whoever arrives and is wanted."""
        rng = np.random.default_rng(ord(name[0]))
        for task in range(60):
            if task == 30:
                insist("PATCH", name, {"max_rounds": 60}).ok()
            rounds = []
            while not rounds:
                arm = rng.choice(sorted(present.copy()))
                takers = insist("GET", f"{P}/arms/{arm}/wanted").json.get("experiments", [])
                if name in [each["name"] for each in takers]:
                    order = {"tasks": [task], "offer": arm}
                    rounds = insist("POST", f"{name}/rounds", order).ok()["rounds"]
            given.append((name, rounds[0]["round"], rounds[0]["arm"]))
            score = {"task": task, "reward": rng.normal() + 5 * (rounds[0]["arm"] == "new0")}
            recommenders[name].post(f"{name}/feedback?hold=true", score).ok()

    def come_and_go():
        for step in range(6):
            eventually(lambda: len(given) >= 15 * step)
            newcomer = {"arm": f"new{step}", "history": {f"x{n}": 1 + n % 2 for n in range(9)}}
            insist("PATCH", f"{P}/arms", {"add": [newcomer], "retire": [f"w{11 - step}"]}).ok()
            present.symmetric_difference_update({f"new{step}", f"w{11 - step}"})
            assert insist("DELETE", f"{P}/arms/w{step}").status in (204, 404)
            present.remove(f"w{step}")

    with ThreadPoolExecutor(4) as threads:
        running = [threads.submit(come_and_go), *(threads.submit(request, n) for n in recommenders)]
        eventually(lambda: len(given) >= 45 or any(each.done() for each in running))
        crowd.crash_and_restart()
        for each in running:
            each.result()
    for name, recommender in recommenders.items():
        assert [(name, each["round"], each["arm"]) for each in entries(crowd, name, "round")] == [
            each for each in given if each[0] == name]
        assert_audit_passes(crowd, recommender, name)
        shown = recommender.get(name).ok()
        assert (shown["feedback"], shown["arms"], shown["active_arms"]) == (60, 18, 6)
        assert recommender.get(f"{name}/recommendation").ok()["arm"] == "new0"


def test_a_copy_keeps_a_pool_and_its_followers(crowd, launch, tmp_path):
    crowd.put("job", {"pool": "crowd"}).ok()
    subprocess.run([crowd.program, "--db", crowd.db, "--copy-to", tmp_path / "copy.db"], check=True)
    copy = launch("sampler", db=tmp_path / "copy.db")
    assert copy.get(P).ok() == crowd.get(P).ok()
    assert copy.patch(f"{P}/arms", {"retire": ["w1"]}).ok()["active_arms"] == 11
    assert changes(copy, "job", 12) == [("retire", "w1")]


def test_tenants_are_kept_apart_and_within_their_quotas(launch, tmp_path):
    operator, acme = "secret-of-the-operator", "secret-of-acme-0123456789"
    (tmp_path / "tokens").write_text(f"{operator} admin\n{acme} admin acme-\n")
    (tmp_path / "quotas").write_text("acme- 2 1\n")
    sampler = launch("sampler", token=operator, flags=[
        "--token-file", tmp_path / "tokens", "--quota-file", tmp_path / "quotas"])
    own = "/v1/pools/acme-crowd"
    sampler.put(P, {"arms": ["a"]}).ok()
    sampler.put(own, {"history": history()}, token=acme).ok()
    assert [each["name"] for each in sampler.get("/v1/pools", token=acme).ok()["pools"]] == [
        "acme-crowd"]
    refusals = [sampler.put("acme-job", {"pool": pool}, token=acme).refused(404)
                for pool in ("crowd", "absent")]
    assert refusals[0] == refusals[1]
    for name in ("acme-job", "zeta-job"):
        sampler.put(name, {"pool": "acme-crowd", "schedule": "round_robin"}).ok()
    assert wanted(sampler, "w1", own, token=acme) == ["acme-job"]
    assert wanted(sampler, "w1", own) == ["acme-job", "zeta-job"]
    sampler.put("/v1/pools/acme-more", {"arms": ["a"]}).refused(413, naming="quota of 2")
    sampler.post(f"{own}/scores", history(arms=350, tasks=200)).refused(413, naming="1 MiB")
    assert sampler.get(own).ok()["scores"] == 360

    sampler.delete(own).ok()
    sampler.put("acme-full", {"pool": "crowd"}).ok()
    sampler.put("free", {"pool": "crowd"}).ok()
    sampler.patch(f"{P}/arms", {"add": [{"arm": f"{arm:0250}"} for arm in range(4500)]}).ok()
    assert wanted(sampler, "a") == ["free"]
    sampler.post("acme-full/rounds", {"count": 1}).refused(413, naming="quota")
