"""What a round's choice depended on, as format 2 of the schedule document has it."""
import json
import math
import random

import pytest

from support.release import in_format_1


def rounds_of(daemon, route="x/schedule"):
    entries = daemon.get(f"{route}?format=2").ok()["entries"]
    return [entry for entry in entries if entry["type"] == "round"]


def lists_in(rounds, arm_count):
    """Each request's `available`, read as docs/api.md says."""
    known = {"none": {}, "all": dict.fromkeys(range(arm_count), math.inf)}
    for entry in rounds:
        if changes := entry.get("request", {}).get("available"):
            allowed = {**known[changes["from"]], **dict.fromkeys(changes.get("add", []), math.inf),
                       **dict(changes.get("counts", []))}
            for arm in changes.get("remove", []):
                del allowed[arm]
            known[entry["round"]] = allowed
            yield allowed


def test_the_first_round_of_a_request_says_what_was_asked(sampler):
    sampler.put("x", {"arms": ["ann", "bo", "cy"], "schedule": "round_robin"}).ok()
    for order in ({"count": 2}, {"tasks": ["t"], "arms_per_task": 2},
                  {"tasks": ["t"], "arms_per_task": 3},
                  {"tasks": ["t"], "arms_per_task": 3, "top_up": True},
                  {"count": 1, "available": ["bo"], "shortlist": True}):
        sampler.post("x/rounds", order).ok()
    declines = 0
    while not sampler.post("x/rounds", {"offer": "bo"}).ok()["rounds"]:
        declines += 1
    sampler.crash_and_restart()
    rounds = rounds_of(sampler)
    assert sorted(entry["arm"] for entry in rounds if entry["task"] == "t") == ["ann", "bo", "cy"]
    method = {"method": rounds[0]["request"]["method"]}
    assert [entry.get("request") for entry in rounds] == [
        {**method, "rounds": 2}, None, {**method, "rounds": 2, "arms_per_task": 2}, None,
        {**method, "arms_per_task": 3},
        {**method, "shortlist": True, "available": {"from": "none", "add": [1]}},
        {**method, "offer": True, **({"declines": declines} if declines else {})}]
    sampler.post("x/rounds", {"count": 1, "shortlist": True}).refused(422, naming="'available'")


def test_every_list_can_be_read_back_and_a_steady_pool_costs_little(sampler, recommender):
    arm_count, draw = 2000, random.Random(1)
    sampler.put("x", {"arms": list(range(arm_count)), "schedule": "round_robin"}).ok()
    online, asked = set(draw.sample(range(arm_count), 1000)), []
    for step in range(60):
        online ^= {draw.randrange(arm_count)}
        counted = {min(online): 1} if step % 7 == 0 else {}
        asked.append({**dict.fromkeys(online, math.inf), **counted})
        given = {arm: min(most, 10**9) for arm, most in asked[-1].items()}
        sampler.post("x/rounds", {"count": 2, "available": given if counted else [*online]}).ok()
        if step == 30:
            sampler.crash_and_restart()
    assert list(lists_in(rounds_of(sampler), arm_count)) == asked
    page = sampler.get("x/schedule")
    requests = [entry["request"] for entry in page.ok()["entries"] if "request" in entry]
    assert len(json.dumps(requests, separators=",:")) < 5 * 1000 + 100 * 60
    recommender.post("x/schedule", page.body).ok()
    recommender.crash_and_restart()
    assert recommender.get("x/schedule/copy?format=2").body == page.body


def test_format_2_is_written_and_format_1_is_read_as_the_same_log(sampler, recommender):
    sampler.put("x", {"arms": ["ann", "bo"]}).ok()
    sampler.post("x/rounds", {"count": 2, "available": {"ann": 2}}).ok()
    new = sampler.get("x/schedule").ok()
    assert new["format"] == 2
    assert all(sampler.get(f"x/schedule?format={known}").ok() == new for known in (1, 2, 9))
    recommender.post("x/schedule", in_format_1(new)).ok()
    sampler.post("x/rounds", {"count": 1}).ok()
    newer = sampler.get("x/schedule").ok()
    for page in newer, in_format_1(newer):
        assert recommender.post("x/schedule", page).ok() == {"revision": 5, "rounds": 3}
    assert ["request" in entry for entry in rounds_of(recommender, "x/schedule/copy")] == [
        False, False, True]
    changed = sampler.get("x/schedule?format=2").ok()
    changed["entries"][-1]["request"]["available"] = {"from": "all"}
    recommender.post("x/schedule", changed).refused(409, "schedule-rewritten")


@pytest.mark.parametrize("changes", [
    {"available": {"from": "none", "add": [2]}}, {"available": {"from": "none", "add": [0, 0]}},
    {"available": {"from": 1}}, {"available": {"from": "some"}}, {"available": {"add": [0]}},
    {"available": {"from": "all", "counts": [[0, 0]]}}, {"available": {"from": "all", "add": [-1]}},
    {"method": 0}, {"rounds": 2, "offer": True}, {"shortlist": True}, {"novelty": 1}])
def test_a_request_that_no_sampler_logs_is_refused(sampler, recommender, changes):
    sampler.put("x", {"arms": ["ann", "bo"]}).ok()
    sampler.post("x/rounds", {"count": 1}).ok()
    page = sampler.get("x/schedule?format=2").ok()
    page["entries"][-1]["request"].update(changes)
    recommender.post("x/schedule", page).refused(422)
    recommender.get("x/schedule/copy").refused(404)
