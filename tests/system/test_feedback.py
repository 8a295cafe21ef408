"""Feedback as it really comes: late, repeated, early, wrong, corrected and retracted."""
import random

import pytest
from support.daemons import carry


@pytest.fixture
def arms(sampler, recommender):
    """The arms of rounds 1 to 4, by round. Tasks t1 and t2 have one each, and `pair` has two."""
    sampler.put("x", {"arms": list("abcde"), "schedule": "round_robin", "seed": 1,
                      "reward_range": [0, 1]}).ok()
    rounds = sampler.post("x/rounds", {"tasks": ["t1", "t2"]}).ok()["rounds"]
    rounds += sampler.post("x/rounds", {"tasks": ["pair"], "arms_per_task": 2}).ok()["rounds"]
    carry(sampler, recommender, "x")
    return {item["round"]: item["arm"] for item in rounds}


def stored(recommender, name="x"):
    rows = recommender.get(f"{name}/feedback").ok()["feedback"]
    return [(row["round"] or row["task"], row["reward"], row["status"]) for row in rows]


def hold(recommender, body):
    return recommender.post("x/feedback?hold=true", body)


def test_every_way_to_address_a_reward_survives_a_crash(recommender, arms):
    assert recommender.post("x/feedback", {"round": 2, "reward": 0.731}).ok() == {
        "accepted": 1, "duplicates": 0}
    batch = [{"task": "pair", "arm": arms[4], "reward": 1}, {"task": "t1", "reward": 0},
             {"round": 2, "task": "t2", "arm": arms[2], "reward": 0.731}, {"round": 1, "reward": 0}]
    assert recommender.post("x/feedback", batch).ok() == {"accepted": 2, "duplicates": 2}
    assert recommender.post("x/feedback", csv="round,reward\n3,0.25\n4,\n").ok() == {
        "accepted": 1, "duplicates": 0, "skipped": 1}
    recommender.crash_and_restart()
    assert stored(recommender) == [
        (1, 0, "counted"), (2, 0.731, "counted"), (3, 0.25, "counted"), (4, 1, "counted")]
    assert b"0.731," in recommender.get("x/feedback").body


@pytest.mark.parametrize("row, status, problem, naming", [
    ({"round": 1, "reward": 0.9}, 409, "reward-conflict", "trial 1"),
    ({"task": "t2", "reward": 0.9}, 409, "reward-conflict", "row 1"),
    ({"round": 5, "reward": 1}, 409, "round-not-imported", "trial 5"),
    ({"round": 2**32 + 3, "reward": 1}, 409, "round-not-imported", "4294967299"),
    ({"task": "t9", "reward": 1}, 409, "round-not-imported", "t9"),
    ({"round": 3, "reward": 1.5}, 422, "invalid", "reward_range"),
    ({"round": 3, "arm": "who", "reward": 1}, 422, "invalid", "who"),
    ({"round": 3, "task": "t1", "reward": 1}, 422, "invalid", "pair"),
    ({"task": "pair", "reward": 1}, 422, "invalid", "give the arm"),
    ({"task": "pair", "arm": "who", "reward": 1}, 422, "invalid", "who"),
    ({"round": 3, "reward": None}, 422, "invalid", "reward"),
    ({"round": 3, "reward": "nan"}, 422, "invalid", "reward")])
def test_one_bad_row_refuses_the_batch(recommender, arms, row, status, problem, naming):
    recommender.post("x/feedback", {"round": 1, "reward": 0.625}).ok()
    reply = recommender.post("x/feedback", [{"round": 2, "reward": 0.5}, row])
    detail = reply.refused(status, problem, naming)["detail"]
    assert detail.startswith("row 2") and "0.625" not in detail
    assert ("Retry-After" in reply.headers) == (problem == "round-not-imported")
    assert stored(recommender) == [(1, 0.625, "counted")]


@pytest.mark.parametrize("reward", [b"NaN", b"1e999"])
def test_a_reward_that_is_no_number_is_refused_and_the_retry_works(recommender, arms, reward):
    assert recommender.post("x/feedback", b'{"round":1,"reward":%s}' % reward).status in (400, 422)
    assert recommender.post("x/feedback", {"round": 1, "reward": 1}).ok()["accepted"] == 1


def test_retry_is_not_advised_where_it_cannot_help(sampler, recommender, arms):
    batch = [{"round": 9, "reward": 1}, {"round": 1, "reward": 7}]
    recommender.post("x/feedback", batch).refused(422, naming="row 2")
    sampler.post("x/stop").ok()
    carry(sampler, recommender, "x")
    recommender.post("x/feedback", batch[0]).refused(422, naming="stopped")
    hold(recommender, {"task": "t9", "reward": 1}).refused(422, naming="stopped")


def test_a_dry_run_lists_every_bad_row_and_stores_nothing(recommender, arms):
    table = "round,reward\n1,0.5\n1,0.5\n2,lots\n9,1\n3,\n4,7\n"
    report = recommender.post("x/feedback?dry_run=true", csv=table).ok(200)
    problems = [(item["line"], item["type"].rsplit(":")[-1]) for item in report.pop("problems")]
    assert problems == [(4, "invalid"), (5, "round-not-imported"), (7, "invalid")]
    assert [row["line"] for row in report.pop("read")["first_rows"]] == [2, 3, 5, 7]
    assert report == {"dry_run": True, "accepted": 1, "duplicates": 1, "held": 0, "skipped": 1,
                      "problem_count": 3, "warnings": []}
    assert recommender.post("y/feedback?dry_run=true&hold=true", csv=table).ok()["held"] == 3
    assert stored(recommender) == [] and recommender.get("y").status == 404


def test_correction_and_retraction(recommender, arms):
    original = {"round": 1, "reward": 0.5}
    recommender.post("x/feedback", original).ok()
    assert recommender.put("x/feedback/1", {"reward": 0.9}).ok() == {
        "round": 1, "task": "t1", "arm": arms[1], "reward": 0.9, "status": "counted",
        "reason": None}
    recommender.put("x/feedback/1", {"reward": 2}).refused(422, naming="reward_range")
    recommender.put("x/feedback/9", {"reward": 1}).refused(409, "round-not-imported")
    answer = recommender.get("x/recommendation?estimator=empirical").ok()
    assert answer["ranking"][0]["observed_mean"] == 0.9
    for _ in range(2):
        recommender.delete("x/feedback/1").ok(204)
    recommender.delete("x/feedback/2").refused(404, naming="trial 2")
    recommender.crash_and_restart()
    assert recommender.post("x/feedback", {"round": 1, "reward": 0.9}).ok()["duplicates"] == 1
    recommender.post("x/feedback", original).refused(409, "reward-conflict", "retracted")
    assert stored(recommender) == [] and recommender.get("x/recommendation").ok()["feedback"] == 0
    recommender.put("x/feedback/1", {"reward": 0.2}).ok()
    assert stored(recommender) == [(1, 0.2, "counted")]


def test_a_reward_counts_whatever_the_platform_voids_until_retracted(sampler, recommender, arms):
    recommender.post("x/feedback", {"round": 1, "reward": 1}).ok()
    for number in (1, 2):
        sampler.post(f"x/rounds/{number}/void").ok()
    sampler.post("x/rounds", {"tasks": ["t2"]}).ok()
    carry(sampler, recommender, "x")
    recommender.post("x/feedback", {"task": "t1", "reward": 0}).refused(409, "round-voided")
    assert recommender.post("x/feedback", {"round": 2, "reward": 1}).ok()["accepted"] == 1
    assert recommender.post("x/feedback", {"round": 1, "reward": 1}).ok()["duplicates"] == 1
    recommender.post("x/feedback", {"task": "t2", "reward": 0.5}).ok()
    for _ in range(2):
        assert stored(recommender) == [(1, 1, "voided"), (2, 1, "voided"), (5, 0.5, "counted")]
        assert recommender.get("x/recommendation").ok()["feedback"] == 3
        assert recommender.get("x/recommendation?include_voided=false").ok()["feedback"] == 1
        recommender.crash_and_restart()
    recommender.delete("x/feedback/1").ok()
    assert recommender.get("x/recommendation").ok()["feedback"] == 2
    assert recommender.get("x").ok()["feedback"] == 1


def test_a_retired_arms_reward_is_taken(sampler, recommender, arms):
    sampler.patch("x/arms", {"retire": [arms[1]]}).ok()
    carry(sampler, recommender, "x")
    recommender.post("x/feedback", [{"round": 1, "reward": 1}, {"round": 2, "reward": 0}]).ok()
    query = "x/recommendation?estimator=empirical"
    assert recommender.get(query).ok()["arm"] == arms[2]
    assert recommender.get(query + "&include_retired=true").ok()["arm"] == arms[1]


def test_held_rewards_join_or_stay_visible(sampler, recommender, arms):
    early = [{"round": 5, "reward": 0.1}, {"task": "t6", "reward": 0.2},
             {"round": 7, "arm": "who", "reward": 0.3}, {"task": "t5", "reward": 0.4},
             {"round": 99, "reward": 0.5}, {"round": 1, "reward": 0.6}]
    assert hold(recommender, early).ok() == {"accepted": 1, "duplicates": 0, "held": 5}
    assert hold(recommender, early).ok() == {"accepted": 0, "duplicates": 6, "held": 0}
    hold(recommender, {"round": 5, "reward": 0.9}).refused(409, "reward-conflict")
    hold(recommender, {"round": 6, "reward": 7}).refused(422, naming="reward_range")
    recommender.crash_and_restart()
    sampler.post("x/rounds", {"tasks": ["t5", "t6", "t7"]}).ok()
    carry(sampler, recommender, "x")
    recommender.crash_and_restart()
    assert stored(recommender) == [
        (1, 0.6, "counted"), (5, 0.1, "counted"), (6, 0.2, "counted"),
        (7, 0.3, "rejected"), ("t5", 0.4, "rejected"), (99, 0.5, "held")]
    rejected = recommender.get("x/feedback?status=rejected").ok()["feedback"]
    assert "not 'who'" in rejected[0]["reason"] and "another score" in rejected[1]["reason"]
    shown = recommender.get("x").ok()
    assert (shown["feedback"], shown["held"], shown["rejected"]) == (3, 1, 2)
    assert sum("Held" in line for line in recommender.get("x/recommendation").ok()["warnings"]) == 2
    sampler.post("x/stop").ok()
    carry(sampler, recommender, "x")
    assert stored(recommender)[-1] == (99, 0.5, "rejected")


def test_a_reward_can_be_held_before_the_first_import(sampler, recommender):
    early = [{"round": 1, "reward": 0.5}, {"round": 2, "reward": 7}]
    recommender.post("x/feedback", early).refused(404)
    assert hold(recommender, early).ok()["held"] == 2
    assert recommender.get("x/recommendation").ok()["arm"] is None
    sampler.put("x", {"arms": ["a", "b"], "reward_range": [0, 1]}).ok()
    sampler.post("x/rounds", {"count": 2}).ok()
    carry(sampler, recommender, "x")
    assert stored(recommender) == [(1, 0.5, "counted"), (2, 7, "rejected")]


def test_a_held_reward_waits_for_its_task_to_go_out_again(sampler, recommender, arms):
    sampler.post("x/rounds/1/void").ok()
    sampler.post("x/rounds", {"tasks": ["t1"], "available": [arms[2]]}).ok()
    assert hold(recommender, {"task": "t1", "arm": arms[2], "reward": 1}).ok()["held"] == 1
    recommender.post("x/schedule", sampler.get("x/schedule?after=9&limit=1").body).ok()
    assert stored(recommender) == [("t1", 1, "rejected")]
    carry(sampler, recommender, "x")
    assert stored(recommender) == [(5, 1, "counted")]


def test_a_page_that_cuts_a_task_does_not_guess_its_arm(sampler, recommender, arms):
    hold(recommender, {"task": "both", "reward": 1}).ok()
    sampler.post("x/rounds", {"tasks": ["both"], "arms_per_task": 2}).ok()
    recommender.post("x/schedule", sampler.get("x/schedule?after=9&limit=1").body).ok()
    carry(sampler, recommender, "x")
    assert stored(recommender) == [("both", 1, "rejected")]


def test_a_reward_retracted_while_held_does_not_come_back(sampler, recommender, arms):
    early = {"round": 5, "reward": 1}
    hold(recommender, early).ok()
    recommender.delete("x/feedback/5").ok(204)
    assert hold(recommender, early).ok()["duplicates"] == 1
    sampler.post("x/rounds", {"count": 1}).ok()
    carry(sampler, recommender, "x")
    assert hold(recommender, early).ok()["duplicates"] == 1
    assert stored(recommender) == []


@pytest.mark.parametrize("form", ["json", "csv"])
def test_an_export_is_paged_and_can_be_imported(sampler, recommender, launch, arms, form):
    rewards = [{"round": number, "reward": 1 / (number + 2)} for number in (1, 3, 4, 8, 9)]
    hold(recommender, rewards).ok()
    pages = [recommender.get("x/feedback?limit=2").ok()]
    while pages[-1]["next"] is not None:
        pages.append(recommender.get(f"x/feedback?limit=2&after={pages[-1]['next']}").ok())
    assert [[row["round"] for row in page["feedback"]] for page in pages] == [[1, 3], [4, 8], [9]]

    other = launch("recommender")
    carry(sampler, other, "x")
    export = recommender.get(f"x/feedback?format={form}").body
    other.post("x/feedback?hold=true", **{"csv" if form == "csv" else "body": export}).ok()
    assert stored(other) == stored(recommender)


def test_a_sheet_posted_again_does_not_credit_a_tasks_new_arm(sampler, recommender, arms):
    sheet = "task,reward\nt1,0.25\nt2,0.5\n"
    recommender.post("x/feedback", csv=sheet).ok()
    sampler.post("x/rounds/1/void").ok()
    sampler.post("x/rounds", {"tasks": ["t1"], "available": [arms[2]]}).ok()
    carry(sampler, recommender, "x")
    for method in ("POST", "PUT"):
        detail = recommender.request(method, "x/feedback?hold=true", csv=sheet).refused(
            422, naming="ambiguous")["detail"]
        assert detail.startswith("line 2") and "0.25" not in detail
    recommender.post("x/feedback", {"task": "t1", "arm": arms[2], "reward": 0.25}).ok()
    assert recommender.post("x/feedback", csv=sheet).ok()["duplicates"] == 2


def test_rows_find_their_rounds_in_large_teams(sampler, recommender):
    sampler.put("x", {"arms": list(range(50)), "seed": 1}).ok()
    rounds = sampler.post("x/rounds", {"tasks": ["s", "t"], "arms_per_task": 49}).ok()["rounds"]
    sampler.post("x/rounds/60/void").ok()
    carry(sampler, recommender, "x")
    rows = [{"task": item["task"], "arm": item["arm"], "reward": item["round"]}
            for item in sorted(rounds, key=lambda item: item["arm"]) if item["round"] != 60]
    absent = {str(arm) for arm in range(50)} - {item["arm"] for item in rounds[49:]}
    for arm in (absent.pop(), None):
        recommender.post("x/feedback", rows + [{"task": "t", "arm": arm, "reward": 1}]).refused(
            422, naming="row 98")
    recommender.post("x/feedback", rows).ok()
    assert stored(recommender) == [(n, n, "counted") for n in range(1, 99) if n != 60]


def test_feedback_may_name_the_id_that_it_is_for(sampler, recommender, arms):
    own, other = sampler.get("x").ok()["id"], "0" * 32
    row = {"round": 1, "reward": 1}
    for reply in [recommender.post(f"x/feedback?id={other}", row),
                  recommender.post("x/feedback", {**row, "id": other}),
                  recommender.put(f"x/feedback/1?id={other}", {"reward": 1}),
                  recommender.delete(f"x/feedback/1?id={other}"),
                  recommender.post(f"x/observations?id={other}", {"arm": "a", "task": 1, **row})]:
        reply.refused(409, naming=own)
    recommender.post("x/feedback", [{**row, "id": other}, {**row, "id": own}]).refused(422)
    recommender.post(f"x/feedback?id={own}", {**row, "id": other}).refused(422)
    assert recommender.post(f"x/feedback?id={own}", {**row, "id": own}).ok()["accepted"] == 1


def test_a_reward_held_for_another_id_is_rejected(sampler, recommender):
    own = sampler.put("x", {"arms": ["a", "b"]}).ok()["id"]
    sampler.post("x/rounds", {"count": 2}).ok()
    for number, identity in [(1, own), (2, "0" * 32), (9, "0" * 32)]:
        hold(recommender, {"round": number, "reward": 1, "id": identity}).ok()
    hold(recommender, {"round": 3, "reward": 1, "id": "x"}).refused(422, naming="'id'")
    recommender.crash_and_restart()
    carry(sampler, recommender, "x")
    assert stored(recommender) == [(1, 1, "counted"), (2, 1, "rejected"), (9, 1, "rejected")]


def test_a_dry_run_lists_held_rows_that_cannot_fit(sampler, recommender):
    rows = [{"round": 3, "reward": 1}, {"round": 11, "reward": 1},
            {"task": "new", "arm": "who", "reward": 1}]
    query = "x/feedback?hold=true&dry_run=true"
    report = recommender.post(query, rows).ok()
    assert report["new_experiment"] and "doubts" not in report
    sampler.put("x", {"arms": ["a", "b"], "max_rounds": 10}).ok()
    carry(sampler, recommender, "x")
    report = recommender.post(query, rows).ok()
    assert "new_experiment" not in report and [doubt["row"] for doubt in report["doubts"]] == [2, 3]
    hold(recommender, rows).ok()
    export = recommender.get("x/feedback").ok()
    assert [row["reason"] for row in export["feedback"]] == [
        None, "trial 11 is past the budget of 10 trials", "there is no arm 'who'"]
    assert recommender.post("x/feedback", export).ok() == {"accepted": 0, "duplicates": 3}
    assert recommender.post("x/feedback?dry_run=true", export).ok()["uncounted"] == 3


def test_held_and_rejected_rewards_can_be_mended(sampler, recommender, arms):
    hold(recommender, [{"round": 5, "reward": 0.1}, {"task": "t6", "reward": 0.1},
                       {"task": "t7", "reward": 0.1}, {"round": 5, "arm": "who", "reward": 0.1},
                       {"round": 8, "reward": 0.8}, {"round": 8, "task": "t8", "reward": 0.1},
                       {"round": 9, "reward": 0.1}]).ok()
    assert recommender.put("x/feedback/9", {"reward": 0.9}).ok()["status"] == "held"
    assert recommender.put("x/feedback", [{"round": 5, "reward": 0.5},
                                          {"task": "t6", "reward": 0.6}]).ok()["held"] == 2
    recommender.put("x/feedback", {"task": "t0", "reward": 1}).refused(409, "round-not-imported")
    recommender.delete("x/feedback?task=t7").ok(204)
    recommender.delete("x/feedback?task=t0").refused(404)
    recommender.delete("x/feedback?arm=a").refused(422)
    recommender.crash_and_restart()
    sampler.post("x/rounds", {"tasks": ["t5", "t6", "t7", "t8", "t9"]}).ok()
    carry(sampler, recommender, "x")
    assert [row["status"] for row in recommender.get("x/feedback?round=5").ok()["feedback"]] == [
        "counted", "rejected"]
    recommender.delete("x/feedback?round=5&arm=who").ok(204)
    recommender.put("x/feedback", {"round": 8, "task": "t8", "reward": 0.7}).ok()
    recommender.delete("x/feedback?task=t6").ok(204)
    assert stored(recommender) == [(5, 0.5, "counted"), (8, 0.7, "counted"), (9, 0.9, "counted")]


def test_the_pages_of_an_import_do_not_change_what_is_joined(sampler, launch):
    """Each import looks only at the held rewards that it concerns; one page concerns them all."""
    rng = random.Random(1)
    sampler.put("x", {"arms": list("abcd"), "seed": 1}).ok()
    rounds = []
    for task in range(20):
        request = {"tasks": [task], "arms_per_task": rng.choice([1, 1, 3])}
        rounds += sampler.post("x/rounds", request).ok()["rounds"]
    rows = [{"round": item["round"], "reward": 0} for item in rounds if item["round"] % 3 == 0]
    rows += [{"task": task, "arm": arm, "reward": 0} for task in range(22)
             for arm in [None, *"abcd"] if rng.random() < 0.5]
    results = []
    for limit in (1, 2, 1000):
        recommender = launch("recommender")
        hold(recommender, rows).ok()
        after, more = 0, True
        while more:
            page = sampler.get(f"x/schedule?after={after}&limit={limit}")
            after = recommender.post("x/schedule", page.body).ok()["revision"]
            more = page.json["more"]
        results.append(stored(recommender))
    assert results[0] == results[1] == results[2]
    assert {status for *_, status in results[0]} == {"counted", "held", "rejected"}
