"""The recommendation route's parameters and reply. The estimators' numbers have their own tests."""
import numpy as np
import pytest
from support.daemons import carry

MEANS = {"ann": 0.2, "bo": 0.5, "cy, jr": 0.9, "di": 0.7}


def play(sampler, recommender, name="x", order=1, **fields):
    sampler.put(name, {"arms": list(MEANS), "schedule": "round_robin", "seed": 3, **fields}).ok()
    rounds = sampler.post(f"{name}/rounds", {"count": 80}).ok()["rounds"]
    carry(sampler, recommender, name)
    noise = np.random.default_rng(0).normal(0, 0.05, len(rounds))
    rewards = [{"round": item["round"], "reward": MEANS[item["arm"]] + error}
               for item, error in zip(rounds, noise)]
    recommender.post(f"{name}/feedback", rewards[::order]).ok()
    return rewards


def ask(recommender, query="", name="x"):
    return recommender.get(f"{name}/recommendation?{query}").ok()


def test_the_default_reply(sampler, recommender):
    play(sampler, recommender)
    answer = ask(recommender)
    ranking = answer.pop("ranking")
    assert answer.pop("probability_best") > 0.99 and 0 <= answer.pop("expected_regret") < 0.01
    assert answer == {"arm": "cy, jr", "arms": ["cy, jr"], "verdict": None,
                      "estimator": "bayes", "goal": "maximize",
                      "feedback": 80, "rounds": 80, "regret_bound": None, "warnings": [],
                      "findings": []}
    assert [row["arm"] for row in ranking] == sorted(MEANS, key=MEANS.get, reverse=True)
    for row in ranking:
        assert row["lower"] < row["estimate"] < row["upper"] and row["pulls"] == 20
        assert row["estimate"] == pytest.approx(MEANS[row["arm"]], abs=0.04)


def test_the_same_data_gives_the_same_bytes(sampler, recommender):
    play(sampler, recommender, "forward")
    play(sampler, recommender, "backward", order=-1)
    recommender.put("backward/feedback/81", {"reward": 1}).refused(409)
    first = recommender.get("forward/recommendation").body
    assert recommender.get("forward/recommendation").body == first
    assert recommender.get("backward/recommendation").body == first
    recommender.crash_and_restart()
    assert recommender.get("forward/recommendation").body == first


def test_a_repeated_question_sees_every_change(sampler, recommender):
    play(sampler, recommender)
    assert ask(recommender)["arm"] == "cy, jr"
    sampler.patch("x/arms", {"retire": ["cy, jr"]}).ok()
    carry(sampler, recommender, "x")
    assert ask(recommender)["arm"] == "di"
    recommender.delete("x/feedback/1").ok()
    assert ask(recommender)["feedback"] == 79


def test_parameters(sampler, recommender):
    rewards = play(sampler, recommender)
    assert len(ask(recommender, "top=2")["ranking"]) == 2
    assert ask(recommender, "tolerance=0.1")["probability_within"] > 0.99
    pair = ask(recommender, "select=2")
    assert pair["arms"] == ["cy, jr", "di"]
    assert sum(row["probability_selected"] for row in pair["ranking"]) == pytest.approx(2, abs=0.01)
    assert ask(recommender, "exclude=cy,%20jr")["arm"] == "di"
    assert ask(recommender, "exclude=cy,%20jr&exclude=di,bo")["arm"] == "ann"
    early = ask(recommender, "through=4&estimator=empirical")
    assert (early["feedback"], early["rounds"]) == (4, 4)
    best = max(item["reward"] for item in rewards[:4])
    assert early["ranking"][0]["estimate"] == pytest.approx(best)


def test_the_experiments_goal_and_select_are_the_defaults(sampler, recommender):
    play(sampler, recommender, goal="minimize", select=2)
    answer = ask(recommender)
    assert answer["arms"] == ["ann", "bo"] and "probability_selected" in answer["ranking"][0]
    assert ask(recommender, "select=1")["arms"] == ["ann"]


@pytest.mark.parametrize("query, naming", [
    ("estimator=magic", "estimator"), ("tolerance=-1", "tolerance"), ("tolerance=nan", "tolerance"),
    ("select=0", "select"), ("top=x", "top"), ("exclude=who", "who"), ("prior=mine", "prior"),
    ("colour=red", "colour"), ("top=1&top=2", "top"), ("estimator=unbiased", "round_robin")])
def test_a_bad_parameter_is_named(sampler, recommender, query, naming):
    play(sampler, recommender)
    recommender.get(f"x/recommendation?{query}").refused(422, naming=naming)
