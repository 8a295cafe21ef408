"""Pools: one crowd for many experiments, which follow its arms."""
import numpy as np
import pytest
from support.cli import blindpick, blindpick_json, urls
from support.paths import BIN
from support.pools import P, assert_audit_passes, changes, entries, history, priors, wanted

pytest_plugins = ["support.pools"]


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
