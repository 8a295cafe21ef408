"""Steering by hand: the requester carries each shortlist to the sampler."""
import numpy as np
from support.daemons import carry

MEANS = np.linspace(0.2, 0.8, 16)[np.random.default_rng(0).permutation(16)]
BEST = str(MEANS.argmax())


def play(sampler, recommender, stage, rng):
    first = sampler.get("x").ok()["rounds"]
    request = {"tasks": [f"{first}-{task}" for task in range(stage["tasks"])],
               "arms_per_task": stage["arms_per_task"]}
    if stage["reveals"]:
        request |= {"available": stage["arms"], "shortlist": True}
    rounds = sampler.post("x/rounds", request).ok()["rounds"]
    assert len(rounds) == stage["rounds"]
    carry(sampler, recommender, "x")
    recommender.post("x/feedback", [
        {"round": item["round"], "reward": MEANS[int(item["arm"])] + 0.1 * rng.normal()}
        for item in rounds]).ok()


def create(sampler, recommender, **settings):
    sampler.put("x", {"arms": list(range(16)), "seed": 1, **settings}).ok()
    carry(sampler, recommender, "x")


def test_three_lists_spend_the_budget_and_are_reported(sampler, recommender):
    create(sampler, recommender, max_rounds=600)
    rng = np.random.default_rng(1)
    lists = []
    while (stage := recommender.get(f"x/shortlist?shortlists={3 - len(lists)}").ok())["tasks"]:
        play(sampler, recommender, stage, rng)
        lists += [stage["arms"]] * stage["reveals"]
    assert len(lists) == 3 and 580 < sampler.get("x").ok()["rounds"] <= 600
    assert all(BEST in arms and arms == sorted(arms, key=int) and len(arms) < 16 for arms in lists)
    answer = recommender.get("x/recommendation").ok()
    distinct = [arms for place, arms in enumerate(lists) if arms not in lists[:place][-1:]]
    assert answer["arm"] == BEST and answer["revealed"]["shortlists"] == len(distinct)
    assert [item["arms"] for item in answer["revealed"]["lists"]] == distinct
    plain = recommender.get("x/recommendation?estimator=least_squares").ok()
    assert plain["findings"][0]["type"] == "steered" and plain["regret_bound"] is None


def test_the_unbiased_estimator_refuses_a_steered_schedule(sampler, recommender):
    create(sampler, recommender, schedule="random")
    sampler.post("x/rounds", {"count": 4, "available": [1, 2], "shortlist": True}).ok()
    carry(sampler, recommender, "x")
    recommender.get("x/recommendation?estimator=unbiased").refused(422, naming="shortlists")


def test_the_budget_is_the_least_of_the_requests_and_the_experiments(sampler, recommender):
    create(sampler, recommender, price=[2] * 16, max_spend=400)
    for query, rounds, spend in [("", None, 400), ("spend=999", None, 400),
                                 ("spend=100&rounds=32", 32, 100)]:
        stage = recommender.get(f"x/shortlist?shortlists=0&{query}").ok()
        assert (stage["rounds_left"], stage["spend_left"]) == (rounds, spend)
        assert not stage["reveals"] and 0 < stage["rounds"] <= (rounds or spend / 2)
    sampler.post("x/stop").ok()
    carry(sampler, recommender, "x")
    assert recommender.get("x/shortlist").ok()["tasks"] == 0


def test_defaults_and_refusals(sampler, recommender):
    recommender.get("x/shortlist").refused(404)
    recommender.post("x/feedback?hold=true", {"round": 1, "reward": 1}).ok()
    recommender.get("x/shortlist").refused(409, "round-not-imported")
    create(sampler, recommender)
    stage = recommender.get("x/shortlist?exclude=3").ok()
    assert stage["rounds_left"] == 320 and stage["tasks"] > 0 and "3" not in stage["arms"]
    for query, naming in [("spend=5", "prices"), ("rounds=-1", "rounds"), ("exclude=who", "who"),
                          ("max_price=1", "prices"), ("estimator=empirical", "estimator")]:
        recommender.get(f"x/shortlist?{query}").refused(422, naming=naming)
