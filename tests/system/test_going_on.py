"""An experiment that goes on: raised budgets, and lists of arms that are out of date."""
import pytest
from support.cli import blindpick, urls
from support.daemons import carry

ARMS = {"arms": ["ann", "bo"], "price": [1, 1], "seed": 1}


def test_a_raised_budget_is_logged_and_followed(sampler, recommender):
    first = {**ARMS, "max_rounds": 2, "max_spend": 3}
    sampler.put("x", first).ok()
    sampler.post("x/rounds", {"count": 2}).ok()
    carry(sampler, recommender, "x")
    assert recommender.get("x").ok()["budget_spent"]
    for _ in range(2):
        assert sampler.patch("x", {"max_rounds": 6}).ok()["max_rounds"] == 6
    sampler.post("x/rounds", {"count": 2}).refused(409, "budget-spent", "max_spend is 3")
    sampler.patch("x", {"max_spend": 7.5}).ok()
    sampler.post("x/rounds", {"count": 3}).ok()
    sampler.post("x/rounds", {"count": 2}).refused(409, "budget-spent", "max_rounds is 6")
    carry(sampler, recommender, "x")
    for daemon, path in ((sampler, "x/schedule"), (recommender, "x/schedule/copy")):
        daemon.crash_and_restart()
        shown, page = daemon.get("x").ok(), daemon.get(path).ok()
        assert (shown["max_rounds"], shown["max_spend"], shown["budget_spent"]) == (6, 7.5, False)
        assert page["settings"]["max_rounds"] == 2
        assert [(each["max_rounds"], each["max_spend"]) for each in page["entries"]
                if each["type"] == "budget"] == [(6, 3), (6, 7.5)]
    assert recommender.get("x/shortlist").ok()["rounds_left"] == 1
    early = recommender.post("x/feedback?hold=true&dry_run=true", {"round": 6, "reward": 1}).ok()
    assert "budget" not in str(early.get("doubts"))
    blindpick("audit", "x", env=urls(sampler, recommender))
    sampler.put("x", first).ok(200)
    sampler.post("x/stop").ok()
    sampler.patch("x", {"max_rounds": 9}).refused(409, "stopped")


@pytest.mark.parametrize("body, naming", [
    ({"max_rounds": 4}, "only be raised"), ({"max_spend": 9}, "no 'max_spend'"), ({}, "give"),
    ({"max_rounds": 9, "max_spend": 0}, "above 0"), ({"max_rounds": 0}, "max_rounds"),
    ({"seed": 2}, "seed"), ([], "object")])
def test_a_budget_can_only_be_raised(sampler, body, naming):
    created = sampler.put("x", {**ARMS, "max_rounds": 5}).ok()
    sampler.patch("x", body).refused(422, naming=naming)
    assert sampler.get("x").ok()["revision"] == created["revision"]


def test_a_round_before_its_raise_fails_the_audit(sampler, recommender):
    sampler.put("x", {**ARMS, "max_rounds": 1}).ok()
    sampler.post("x/rounds", {"count": 1}).ok()
    sampler.patch("x", {"max_rounds": 2}).ok()
    sampler.post("x/rounds", {"count": 1}).ok()
    page = sampler.get("x/schedule").ok()
    *_, raised, last = page["entries"]
    page["entries"][-2:] = [{**last, "revision": 4}, {**raised, "revision": 5}]
    recommender.post("x/schedule", page).ok()
    assert "budget" in blindpick("audit", "x", env=urls(sampler, recommender), status=1).stdout


@pytest.mark.parametrize("available", [["who", "bo", 7], {"who": 1, "bo": 2, "7": 0}])
def test_an_unknown_id_in_available_is_passed_over_and_reported(sampler, available):
    sampler.put("x", ARMS).ok()
    for _ in range(2):
        reply = sampler.post("x/rounds", {"tasks": ["a", "b"], "available": available}).ok()
        assert [each["arm"] for each in reply["rounds"]] == ["bo", "bo"]
        assert reply["unknown_arms"] == ["who", "7"]
    assert b"who" not in sampler.get("x/schedule").body
    sampler.post("x/rounds", {"count": 1, "available": ["who"]}).refused(422, naming="'who'")


@pytest.mark.parametrize("form", ["json", "csv"])
def test_an_export_is_the_next_experiments_observations(sampler, recommender, form):
    def play(name):
        for order in ({"count": 3}, {"count": 2, "arms_per_task": 2}, {"tasks": [name]}):
            rounds = sampler.post(f"{name}/rounds", {**order, "available": ["ann", "bo"]}).ok()
            carry(sampler, recommender, name)
            recommender.post(f"{name}/feedback", [
                {"round": each["round"], "reward": each["round"] / len(name)}
                for each in rounds["rounds"]]).ok()
        return rounds["rounds"][0]

    def hand_on(source, target):
        export = recommender.get(f"{source}/feedback?format={form}").body
        body = {"csv" if form == "csv" else "body": export}
        return recommender.post(f"{target}/observations", **body).ok()

    for name, arms in {"first": ["gone"], "second": [], "the-third": []}.items():
        sampler.put(name, {"arms": ["ann", "bo", *arms], "seed": 1}).ok()
        carry(sampler, recommender, name)
    named = play("first")
    recommender.put("first/feedback/1", {"failed": True}).ok()
    recommender.post("first/feedback?hold=true", {"round": 99, "reward": 1}).ok()
    recommender.post("first/observations", [
        {"arm": "gone", "task": "z", "reward": 1}, {"arm": "bo", "task": "z", "reward": 0},
        {"arm": named["arm"], "task": "first", "reward": -1}]).ok()
    assert hand_on("first", "second") == {"accepted": 9, "duplicates": 0, "skipped": 3}
    assert hand_on("first", "second") == {"accepted": 0, "duplicates": 9, "skipped": 3}
    rows = recommender.get("second/observations").ok()["feedback"]
    tasks = [row["task"] for row in rows]
    assert [tasks.count(task) for task in tasks] == [1, 1, 1, 2, 2, 2, 2, 1, 1]
    assert rows[0]["failed"] and (tasks[7], rows[7]["reward"]) == ("first", 8 / 5)
    play("second")
    assert hand_on("second", "the-third") == {"accepted": 17, "duplicates": 0}
    recommender.post("second/observations", {"arm": "gone", "task": "z", "reward": 1}).refused(422)
