"""Scores that the requester has from outside the schedule."""
import numpy as np
import pytest
from support.daemons import carry

ROWS = [{"arm": "a", "task": "t1", "reward": 0.25}, {"arm": "b", "task": "t1", "reward": 0.75},
        {"arm": "b", "task": "t2", "reward": 0.5}]


@pytest.fixture(autouse=True)
def experiment(sampler, recommender):
    sampler.put("x", {"arms": list("abc"), "schedule": "round_robin", "seed": 1,
                      "reward_range": [0, 1]}).ok()
    carry(sampler, recommender, "x")


def observed(recommender):
    return [{key: row[key] for key in ROWS[0]}
            for row in recommender.get("x/observations").ok()["feedback"]]


def test_they_are_stored_once_and_survive_a_crash(recommender):
    assert recommender.post("x/observations", ROWS[0]).ok() == {"accepted": 1, "duplicates": 0}
    table = "model,item,acc\na,t1,0.25\nb,t1,0.75\nb,t2,0.5\nb,t2,0.5\n"
    query = "x/observations?arm_column=model&task_column=item&reward_column=acc"
    assert recommender.post(query + "&dry_run=true", csv=table).ok()["accepted"] == 2
    assert recommender.post(query, csv=table).ok() == {"accepted": 2, "duplicates": 2}
    recommender.crash_and_restart()
    assert observed(recommender) == ROWS
    answer = recommender.get("x/recommendation?estimator=empirical").ok()
    assert (answer["arm"], answer["feedback"], answer["observations"]) == ("b", 3, 3)
    assert answer["ranking"][0]["estimate"] == 0.625
    assert recommender.get("x").ok()["observations"] == 3


@pytest.mark.parametrize("row, status, naming", [
    ({"arm": "who", "task": "t1", "reward": 1}, 422, "who"),
    ({"task": "t1", "reward": 1}, 422, "arm"),
    ({"arm": "c", "reward": 1}, 422, "task"),
    ({"arm": "c", "task": "t1", "reward": 2}, 422, "reward_range"),
    ({"arm": "a", "task": "t1", "reward": 1}, 409, "another score"),
    ({"arm": "b", "task": "t1", "reward": 1}, 409, "row 1")])
def test_one_bad_row_refuses_the_batch(recommender, row, status, naming):
    recommender.post("x/observations", ROWS[0]).ok()
    detail = recommender.post("x/observations", [ROWS[1], row]).refused(status, naming=naming)
    assert "0.25" not in detail["detail"] and observed(recommender) == ROWS[:1]


def test_they_need_the_arms_and_no_kernel_of_their_own(sampler, recommender):
    recommender.post("y/observations", ROWS).refused(404)
    recommender.post("y/feedback?hold=true", {"round": 1, "reward": 1}).ok()
    recommender.post("y/observations", ROWS).refused(409, "round-not-imported")
    sampler.put("y", {"arms": list("ab"), "dimension": 2}).ok()
    carry(sampler, recommender, "y")
    recommender.post("y/observations", ROWS).refused(422, naming="kernel for every trial")


def test_retraction_and_correction(recommender):
    recommender.post("x/observations", ROWS).ok()
    for _ in range(2):
        recommender.delete("x/observations?arm=b&task=t1").ok(204)
    recommender.delete("x/observations?arm=c").refused(404)
    recommender.delete("x/observations?arm=who&task=t1").refused(404)
    recommender.delete("x/observations").refused(422, naming="'arm'")
    recommender.crash_and_restart()
    assert recommender.post("x/observations?dry_run=true", ROWS).ok()["uncounted"] == 1
    assert recommender.post("x/observations", ROWS).ok() == {"accepted": 0, "duplicates": 3}
    assert observed(recommender) == [ROWS[0], ROWS[2]]
    mended = [{**ROWS[0], "reward": 1}, *ROWS[1:]]
    assert recommender.put("x/observations", mended).ok() == {"accepted": 2, "duplicates": 1}
    assert observed(recommender) == mended
    recommender.delete("x/observations?arm=b").ok(204)
    assert recommender.get("x/recommendation").ok()["feedback"] == 1


@pytest.mark.parametrize("form", ["json", "csv"])
def test_the_export_holds_them_and_can_be_imported(sampler, recommender, launch, form):
    sampler.post("x/rounds", {"tasks": ["t3"]}).ok()
    carry(sampler, recommender, "x")
    recommender.post("x/feedback?hold=true", [{"round": n, "reward": 1} for n in (1, 2)]).ok()
    recommender.post("x/observations", ROWS).ok()
    pages = [recommender.get("x/feedback?limit=2").ok()]
    while pages[-1]["next"] is not None:
        pages.append(recommender.get(f"x/feedback?limit=2&after={pages[-1]['next']}").ok())
    assert [row["status"] for page in pages for row in page["feedback"]] == [
        "counted", "held", *["observed"] * 3]
    other = launch("recommender")
    carry(sampler, other, "x")
    export = recommender.get(f"x/feedback?format={form}").body
    other.post("x/feedback?hold=true", **{"csv" if form == "csv" else "body": export}).ok()
    assert other.get("x/recommendation").body == recommender.get("x/recommendation").body


def test_they_count_exactly_like_the_same_scores_as_feedback(sampler, recommender, launch):
    """Tasks differ far more than arms, so only shared task effects can tell the arms apart."""
    rng = np.random.default_rng(1)
    ease = rng.uniform(0.1, 0.8, 40)
    tasks = [f"t{task:02}" for task in range(40)]
    rounds = sampler.post("x/rounds", {"tasks": tasks, "arms_per_task": 2}).ok()["rounds"]
    rows = [{"arm": item["arm"], "task": item["task"],
             "reward": ease[int(item["task"][1:])] + 0.02 * "abc".index(item["arm"])
             + 0.01 * rng.normal()} for item in rounds]
    mixed = launch("recommender")
    for daemon in (recommender, mixed):
        carry(sampler, daemon, "x")
    recommender.post("x/feedback", rows).ok()
    mixed.post("x/feedback", rows[::2]).ok()
    mixed.post("x/observations", rows[1::2] + rows[:10:2]).ok()  # the last are told twice
    plain, other = (daemon.get("x/recommendation").ok() for daemon in (recommender, mixed))
    assert (other["arm"], other["feedback"], other["findings"]) == ("c", 80, plain["findings"])
    assert other["probability_best"] > 0.75
    for row, expected in zip(other["ranking"], plain["ranking"]):
        assert row == pytest.approx(expected, abs=2e-3)


def test_pairwise_votes_find_the_winner(recommender):
    rng = np.random.default_rng(2)
    strength = {"a": 0, "b": 1.2, "c": 0.3}
    rows = []
    for vote in range(300):
        one, two = rng.choice(list(strength), 2, replace=False).tolist()
        won = int(rng.logistic() < strength[one] - strength[two])
        rows += [{"arm": one, "task": vote, "reward": won},
                 {"arm": two, "task": vote, "reward": 1 - won}]
    recommender.post("x/observations", rows).ok()
    answer = recommender.get("x/recommendation").ok()
    assert answer["arm"] == "b" and answer["probability_best"] > 0.95


def test_the_schedule_route_shows_no_trace_of_them(sampler, recommender, launch):
    other = launch("recommender")
    carry(sampler, other, "x")
    recommender.post("x/observations", ROWS).ok()
    sampler.post("x/rounds", {"tasks": ["t1", "t2"]}).ok()
    page = sampler.get("x/schedule").body
    assert recommender.post("x/schedule", page).body == other.post("x/schedule", page).body
    assert recommender.get("x/schedule").body == other.get("x/schedule").body


def test_an_estimator_that_leaves_them_out_says_so(sampler, recommender):
    sampler.put("y", {"arms": list("ab"), "schedule": "random", "seed": 1}).ok()
    sampler.post("y/rounds", {"count": 4}).ok()
    carry(sampler, recommender, "y")
    recommender.post("y/feedback", [{"round": n, "reward": n} for n in range(1, 5)]).ok()
    recommender.post("y/observations", ROWS).ok()
    answer = recommender.get("y/recommendation?estimator=unbiased").ok()
    assert answer["feedback"] == 4 and answer["findings"][0]["type"] == "observations_ignored"
