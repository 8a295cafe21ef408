"""Pools: one crowd for many experiments, which follow its arms."""
import http.client
import sqlite3
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import numpy as np
import pytest
from support.cli import blindpick, blindpick_json, eventually, urls
from support.daemons import carry
from support.databases import stored_bytes
from support.paths import BIN

P = "/v1/pools/crowd"


def history(arms=12, tasks=30, seed=1, first_task=0):
    """Arm wN has the mean N / arms, and tasks differ in difficulty."""
    rng = np.random.default_rng(seed)
    scores = (np.arange(arms)[:, None] / arms + rng.normal(size=tasks)
              + rng.normal(size=(arms, tasks))).round(3).tolist()
    return [[f"w{arm}", f"t{first_task + task}", scores[arm][task]]
            for arm in range(arms) for task in range(tasks)]


def entries(daemon, name, *kinds):
    return [entry for entry in daemon.get(f"{name}/schedule").ok()["entries"]
            if not kinds or entry["type"] in kinds]


def changes(daemon, name, after):
    return [(entry["type"], entry.get("arm")) for entry in entries(daemon, name)[after:]]


def priors(daemon, name):
    return {entry["arm"]: entry["prior"] for entry in entries(daemon, name, "arm")}


def wanted(daemon, arm, pool=P, **options):
    reply = daemon.get(f"{pool}/arms/{quote(arm, safe='')}/wanted", **options).ok()
    assert reply["arm"] == arm
    due = [each["due_in"] for each in reply["experiments"]]
    assert due == sorted(due)
    return [each["name"] for each in reply["experiments"]]


def assert_audit_passes(sampler, recommender, name):
    carry(sampler, recommender, name)
    blindpick("audit", name, env=urls(sampler, recommender))


@pytest.fixture
def crowd(launch, each_database):
    sampler = launch("sampler", db=each_database())
    sampler.put(P, {"history": history()}).ok(201)
    return sampler


def test_a_pool_is_created_shown_listed_and_deleted(crowd):
    shown = crowd.get(P).ok()
    assert [shown[key] for key in ("arms", "active_arms", "tasks", "scores")] == [12, 12, 30, 360]
    assert crowd.put(P, {"history": history()}).ok(200)["id"] == shown["id"]
    crowd.put(P, {"history": history(seed=2)}).refused(409, naming="pool 'crowd'")
    for name in ("crowd-2", "crow", "c" * 64):
        crowd.put(f"/v1/pools/{name}", {"arms": ["a"]}).ok(201)
    crowd.put("/v1/pools/tried?dry_run=true", {"arms": ["a"]}).ok(200)
    crowd.put("crowd", {"pool": "crowd"}).ok(201)
    crowd.put("crowd-1", {"arms": ["a"]}).ok(201)

    def listed(kind):
        names, after = [], ""
        while after is not None:
            page = crowd.get(f"/v1/{kind}?limit=1&after={after}").ok()
            names, after = names + [each["name"] for each in page[kind]], page["next"]
        return names

    assert listed("pools") == ["c" * 64, "crow", "crowd", "crowd-2"]
    assert listed("experiments") == listed("schedules") == ["crowd", "crowd-1"]
    crowd.delete(P).ok(204)
    crowd.get(P).refused(404, naming='no pool named "crowd"')
    crowd.put(P, {"arms": ["stranger"]}).ok(201)
    crowd.patch(f"{P}/arms", {"add": [{"arm": "another"}]}).ok()
    assert crowd.post("crowd/rounds", {"count": 1}).ok()["rounds"][0]["arm"].startswith("w")
    assert crowd.get("crowd").ok()["active_arms"] == 12 and wanted(crowd, "stranger") == []


@pytest.mark.parametrize("method, path, body, status, naming", [
    ("PUT", "/v1/pools/other", {"arms": ["a"], "max_rounds": 5}, 422, "'max_rounds' is for an"),
    ("PUT", "/v1/pools/other", {"arms": ["a"], "dimension": 2}, 422, "'dimension' is for an"),
    ("PUT", "/v1/pools/other", {"pool": "crowd"}, 422, "'pool' is for an"),
    ("PUT", "/v1/pools/crowd+", {"arms": ["a"]}, 422, "name"),
    ("PUT", "new", {"pool": "crowd+"}, 422, "name of a pool"),
    ("PUT", "new", {"pool": "none"}, 404, "no pool"),
    ("PUT", "new", {"pool": "crowd", "arms": ["w1"]}, 422, "leave out 'arms'"),
    ("PUT", "new", {"pool": "crowd", "max_pulls": {"w1": 2}}, 422, "one number"),
    ("PUT", "new", {"pool": "crowd", "select": 13}, 422, "12 arms"),
    ("PUT", "new", {"pool": "crowd", "max_spend": 1}, 422, "price"),
    ("PUT", "job", {"pool": "crowd", "select": 2}, 409, "other settings"),
    ("PATCH", "job/arms", {"add": [{"arm": "own"}]}, 422, "its pool's"),
    ("POST", f"{P}/scores", [[1, 2], [3, 4]], 422, "2 rows without ids"),
    ("POST", f"{P}/scores", {"history": [["new", "t", 1]], "price": [1]}, 422, "'price'"),
    ("POST", "/v1/pools/none/scores", [["a", "t", 1]], 404, "no pool"),
    ("PATCH", f"{P}/arms", {"add": [{"arm": "new"}], "retire": ["who"]}, 422, "who"),
    ("DELETE", f"{P}/arms/who", None, 404, "who"),
    ("DELETE", f"{P}/arms/%FF", None, 422, "UTF-8"),
    ("GET", f"{P}/arms/who/wanted", None, 404, "who")])
def test_a_refusal_names_its_cause_and_changes_nothing(sampler, method, path, body, status, naming):
    sampler.put(P, {"history": history()}).ok()
    sampler.put("job", {"pool": "crowd"}).ok()
    before = [sampler.get(each).body for each in (P, "job/schedule", "/v1/experiments")]
    sampler.request(method, path, body).refused(status, naming=naming)
    assert [sampler.get(each).body for each in (P, "job/schedule", "/v1/experiments")] == before


def test_a_later_experiment_has_the_prior_of_the_whole_history(crowd):
    more = history(arms=14, tasks=6, seed=2, first_task=30)
    csv = "arm,task,score\n" + "".join(f"{arm},{task},{score}\n" for arm, task, score in more[:28])
    for _ in range(2):
        crowd.post(f"{P}/scores", csv=csv).ok()
        crowd.post(f"{P}/scores", more[28:56]).ok()
        assert crowd.post(f"{P}/scores", {"history": more[56:]}).ok()["scores"] == 360 + 84
    crowd.post(f"{P}/scores?dry_run=true", [["tried", "t", 1]]).ok()
    crowd.crash_and_restart()
    assert crowd.put("job", {"pool": "crowd"}).ok(201)["pool"] == "crowd"
    crowd.put("whole", {"history": history() + more}).ok()
    assert priors(crowd, "job") == priors(crowd, "whole")
    for count in (38, 40):
        rows = [[count, arm] for arm in range(14)]
        assert crowd.post(f"{P}/scores", rows).ok()["tasks"] == count


def test_between_fits_a_large_pool_comes_near_a_whole_fit(sampler):
    first = history(arms=300, tasks=200)
    later = [[arm, task, score + 5 + 2 * (arm == "w7")]
             for arm, task, score in history(arms=301, tasks=25, seed=2, first_task=200)]
    sampler.put(P, {"history": first}).ok()
    sampler.put("before", {"pool": "crowd"}).ok()
    sampler.post(f"{P}/scores", later).ok()
    sampler.put("job", {"pool": "crowd"}).ok()
    sampler.put("whole", {"history": first + later}).ok()
    assert sampler.get("job").ok()["prior"] == sampler.get("before").ok()["prior"]

    def standings(name):
        means = np.array([priors_of[name][f"w{arm}"]["mean"] for arm in range(301)])
        return means - means[:300].mean()

    priors_of = {name: priors(sampler, name) for name in ("before", "job", "whole")}
    stale, updated = (standings(name) - standings("whole") for name in ("before", "job"))
    assert abs(stale[7]) > 0.1 and np.abs(updated).max() < 0.04
    errors = [priors_of[name]["w300"]["mean_error"] for name in ("before", "job", "whole")]
    assert errors == pytest.approx([errors[2]] * 3, rel=0.15)


def test_joins_and_leaves_reach_live_experiments_alone(crowd, recommender):
    for name in ("one", "two", "over"):
        crowd.put(name, {"pool": "crowd"}).ok()
    crowd.post("over/stop").ok()
    published = entries(crowd, "one")
    star = {"arm": "star", "history": {f"new{task}": 3 + task % 2 for task in range(20)}}
    for _ in range(2):
        crowd.patch(f"{P}/arms", {"add": [star], "retire": ["w11"]}).ok()
    crowd.post(f"{P}/scores", [["plain", "t1", 0], ["w0", "t1", 2]]).ok()
    for name in ("one", "two"):
        assert changes(crowd, name, 12) == [("arm", "star"), ("retire", "w11"), ("arm", "plain")]
    assert entries(crowd, "one")[:12] == published and changes(crowd, "over", 13) == []
    means = {arm: prior["mean"] for arm, prior in priors(crowd, "one").items()}
    assert means["star"] > means["w9"] > means["plain"]
    assert crowd.put("late", {"pool": "crowd"}).ok()["arms"] == 13
    crowd.post("one/rounds", {"count": 40}).ok()
    crowd.patch(f"{P}/arms", {"restore": ["w11"]}).ok()
    assert changes(crowd, "late", 13) == [("arm", "w11")]
    assert changes(crowd, "two", 15) == [("restore", "w11")]
    crowd.post("one/rounds", {"count": 40}).ok()
    assert_audit_passes(crowd, recommender, "one")
    assert b"crowd" not in crowd.get("one/schedule").body


def test_an_arm_that_one_experiment_retired_stays_so_there(crowd):
    crowd.put("job", {"pool": "crowd"}).ok()
    crowd.patch("job/arms", {"retire": ["w1"]}).ok()
    crowd.patch(f"{P}/arms", {"retire": ["w1", "w2"]}).ok()
    crowd.patch("job/arms", {"restore": ["w2"]}).refused(422, naming="left the pool")
    crowd.crash_and_restart()
    crowd.patch(f"{P}/arms", {"restore": ["w1", "w2"]}).ok()
    assert changes(crowd, "job", 12) == [("retire", "w1"), ("retire", "w2"), ("restore", "w2")]
    assert crowd.patch("job/arms", {"restore": ["w1"]}).ok()["active_arms"] == 12


def test_a_pool_has_a_goal_for_its_files_and_its_experiments(sampler):
    sampler.put(P, {"history": history(), "goal": "minimize"}).ok()
    sampler.post(f"{P}/scores", csv="arm,error ↓,loss ↓\nw0,0.5,0.25\nw1,0.75,0.5\n").ok()
    sampler.post(f"{P}/scores", {"history": [["w0", "t", 1]], "goal": "maximize"}).refused(
        422, naming="goal")
    assert sampler.put("job", {"pool": "crowd"}).ok()["goal"] == sampler.get(P).ok()["goal"]
    assert sampler.get("job").ok()["goal"] == "minimize"
    sampler.put("other", {"pool": "crowd", "goal": "maximize"}).refused(422, naming="goal")


def test_kernels_prices_and_limits_come_from_the_pool(sampler, recommender):
    sampler.put(P, {"arms": ["a", "b"], "kernel": [[1, 0], [0, 1]], "price": [1, 2],
                    "max_pulls": {"a": 2}}).ok()
    sampler.put("job", {"pool": "crowd", "max_spend": 50, "max_pulls": 5}).ok()
    sampler.post(f"{P}/scores", [["c", "t", 1]]).refused(422, naming="needs its 'kernel'")
    more = {"arms": ["a", "c"], "history": [[1], [0]], "kernel": [[1, 0], [1, 1]], "price": [1, 3]}
    sampler.post(f"{P}/scores", {**more, "price": [9, 3]}).refused(409, "arm-exists")
    sampler.post(f"{P}/scores", more).ok()
    sampler.patch(f"{P}/arms", {"price": {"b": 4}}).ok()
    assert [(each["arm"], each.get("kernel"), each["price"], each.get("max_pulls"))
            for each in entries(sampler, "job")] == [
        ("a", [1, 0], 1, 2), ("b", [0, 1], 2, 5), ("c", [1, 1], 3, 5), ("b", None, 4, None)]
    sampler.post("job/rounds", {"count": 12}).ok()
    assert sampler.get("job").ok()["spent"] == 2 + 5 * 4 + 5 * 3 and wanted(sampler, "a") == []
    assert_audit_passes(sampler, recommender, "job")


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


def test_wanted_lists_exactly_those_that_take_the_offer(sampler):
    """Each experiment has a twin on another pool, to which every arm is really offered."""
    kinds = {"auto": {}, "even": {"schedule": "round_robin"}, "best": {"schedule": "optimal"},
             "short": {"max_rounds": 3}, "capped": {"max_pulls": 1}, "drawn": {"schedule": "john"}}
    for pool in ("crowd", "twin"):
        sampler.put(f"/v1/pools/{pool}", {"history": history(arms=40)}).ok()
        for seed, (kind, fields) in enumerate(kinds.items()):
            sampler.put(f"{pool}-{kind}", {"pool": pool, "seed": seed, **fields}).ok()
    rng = np.random.default_rng(3)
    sizes = set()
    for arm in (f"w{n}" for n in [*rng.integers(40, size=60), *rng.integers(5, size=120)]):
        listed = wanted(sampler, arm)
        offers = {kind: sampler.post(f"twin-{kind}/rounds", {"offer": arm}) for kind in kinds}
        assert sorted(listed) == sorted(f"crowd-{kind}" for kind, reply in offers.items()
                                        if reply.status == 200 and reply.json["rounds"])
        for name in listed:
            assert sampler.post(f"{name}/rounds", {"offer": arm}).ok()["rounds"]
        sizes.add(len(listed))
    assert {0, 1, 2, 3} <= sizes


@pytest.mark.parametrize("comers, verdict", [("abcd", "passed"), ("a", "steered")])
def test_offers_steer_only_where_some_arms_get_far_more_than_their_share(sampler, comers, verdict):
    sampler.put("job", {"arms": list("abcd"), "max_rounds": 30}).ok()
    rng = np.random.default_rng(1)
    while sampler.post("job/rounds", {"offer": rng.choice(list(comers))}).status == 200:
        pass
    audit = blindpick_json("audit", "--file", "-", stdin=sampler.get("job/schedule").body.decode(),
                           status=None)
    assert audit["verdict"] == verdict


def test_seeds_spread_the_work_and_nothing_else_does(sampler):
    past = history(arms=1500, tasks=20)
    sampler.put(P, {"history": past}).ok()

    def arms_of(name, **fields):
        sampler.put(name, fields).ok()
        rounds = sampler.post(f"{name}/rounds", {"count": 50}).ok()["rounds"]
        return [each["arm"] for each in rounds]

    jobs = [arms_of(f"job{seed}", pool="crowd", seed=seed) for seed in range(10)]
    assert arms_of("again", pool="crowd", seed=0) == jobs[0]
    used = set().union(*jobs)
    assert len(used) > 1.3 * len(set(arms_of("alone", history=past)))
    means = {arm: prior["mean"] for arm, prior in priors(sampler, "alone").items()}
    assert min(means[arm] for arm in used) > np.quantile(list(means.values()), 0.7)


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


def test_run_joins_an_experiment_on_a_pool_whose_budget_is_raised_midway(sampler, recommender,
                                                                         tmp_path):
    sampler.put(P, {"history": history()}).ok()
    sampler.put("job", {"pool": "crowd", "max_rounds": 40}).ok()
    trial = tmp_path / "trial"
    trial.write_text(f"""#!/bin/sh
mkdir once 2>/dev/null && {{
  {BIN}/blindpick budget job --max-rounds 80 --sampler {sampler.url}
  {BIN}/blindpick arms add --of-pool crowd new --sampler {sampler.url}
}} >&2
echo "${{#1}}"
""")
    trial.chmod(0o700)
    for budget in (30, 60):
        answer = blindpick_json("run", "--name", "job", "--budget", budget, "--state", "state",
                                "--", trial, "{arm}", env=urls(sampler, recommender), cwd=tmp_path)
        assert answer["feedback"] == budget
    shown = recommender.get("job").ok()
    assert (shown["max_rounds"], shown["arms"], shown["pooled"]) == (80, 13, True)


def test_a_pool_may_run_empty_and_fill_again(sampler):
    sampler.put(P, {"history": [["a", "t", 1]]}).ok()
    sampler.put("job", {"pool": "crowd"}).ok()
    sampler.delete(f"{P}/arms/a").ok()
    sampler.put("none", {"pool": "crowd"}).refused(422, naming="no active arm")
    sampler.post("job/rounds", {"count": 1}).refused(409, "no-arm-available")
    assert sampler.post(f"{P}/scores", [["a", "t", 1]]).ok()["scores"] == 1
    assert wanted(sampler, "a") == ["job"]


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


def test_the_client_drives_a_pool(sampler, recommender):
    def client(*words, **options):
        return blindpick(*words, env=urls(sampler, recommender), **options)

    past = "arm,task,score\n" + "".join(f"{arm},{task},{score}\n" for arm, task, score in history())
    assert "No pools" in client("pool", "list").stdout
    assert "360 scores" in client("pool", "create", "crowd", "--history", "-", stdin=past).stdout
    client("create", "job", "--pool", "crowd", "--max-rounds", 1, "--schedule", "round_robin")
    more = "arm,task,score\n..,x,1\n"
    client("pool", "scores", "crowd", "--history", "-", "--dry-run", stdin=more)
    assert "12 arms" in client("pool", "show", "crowd").stdout
    assert "13 arms" in client("pool", "scores", "crowd", "--history", "-", stdin=more).stdout
    assert "1 retired" in client("arms", "retire", "--of-pool", "crowd", "w1").stdout
    assert "job" in client("pool", "wanted", "crowd", "w2").stdout
    assert "who" in client("assign", "job", "t", "--available", "-", stdin="w2\nwho\n").stderr
    client("pool", "wanted", "crowd", "w3", status=8)
    assert "1 of 5 rounds" in client("budget", "job", "--max-rounds", 5).stdout
    client("pool", "wanted", "crowd", "w3")
    client("pool", "erase", "crowd", "..")
    client("pool", "erase", "crowd", "w4", "--dry-run", status=2)
    client("pool", "delete", "crowd", "w4", status=2)
    [listed] = blindpick_json("pool", "list", env=urls(sampler, recommender))["pools"]
    assert (listed["arms"], listed["active_arms"]) == (12, 11)
    client("pool", "delete", "crowd")
    client("pool", "show", "crowd", status=4)
