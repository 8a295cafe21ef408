"""The one rule for when to stop, as the recommender serves it."""
import numpy as np
import pytest
from support.experiments import Experiment, findings, unrelated

pytest_plugins = ["support.experiments"]

MEANS = np.array([0.9, 0.88, 0.5])


def played(daemons, rng, tasks, means=MEANS, **fields):
    experiment = Experiment(daemons, arms=unrelated(len(means)), **fields)
    arms = experiment.assign(tasks=[f"t{task}" for task in range(tasks)], arms_per_task=len(means))
    return experiment, arms, rng.normal(means[arms], 0.05)


def test_there_is_a_verdict_only_for_a_question(daemons, rng):
    experiment, _, rewards = played(daemons, rng, 40)
    experiment.reward(rewards)
    assert experiment.ask()["verdict"] is None
    assert experiment.ask("empirical", "&tolerance=0.1")["verdict"] is None
    answer = experiment.ask(query="&tolerance=0.1")
    assert answer["verdict"] == {"stop": True, "reason": "sure",
                                 "probability": answer["probability_within"]}


def test_it_stops_exactly_where_the_chance_reaches_the_confidence(daemons, rng):
    experiment, _, rewards = played(daemons, rng, 20, np.array([0.9, 0.9, 0.5]))
    experiment.reward(rewards)
    chance = experiment.ask(query="&tolerance=0")["probability_within"]
    assert 0.3 < chance < 0.95
    for confidence, reason in ((chance - 0.01, "sure"), (chance + 0.01, "unsure")):
        verdict = experiment.ask(query=f"&tolerance=0&confidence={confidence}")["verdict"]
        assert (verdict["stop"], verdict["reason"]) == (reason == "sure", reason)


@pytest.mark.parametrize("confidence", [0, 1, 95])
def test_a_confidence_is_a_chance(daemons, confidence):
    reply = Experiment(daemons, arms=unrelated(2)).get(query=f"&confidence={confidence}")
    assert reply.status == 422 and b"confidence" in reply.body


@pytest.mark.parametrize("rewards", [[], [0.9, 0.1, 0.1] * 3, [1] * 18])
def test_few_or_equal_scores_are_too_early_whatever_the_gap(daemons, rewards):
    experiment = Experiment(daemons, arms=unrelated(3))
    experiment.assign(18)
    experiment.reward(rewards)
    verdict = experiment.ask(query="&tolerance=50")["verdict"]
    assert (verdict["stop"], verdict["reason"]) == (False, "too_early")


def test_missing_rewards_hold_back_a_sure_answer(daemons, rng):
    experiment, arms, rewards = played(daemons, rng, 100)
    rewards[(arms == 0) & (rng.random(300) < 0.6)] = np.nan
    experiment.reward(rewards)
    answer = experiment.ask(query="&tolerance=0.1")
    assert findings(answer, "missing_rewards") and answer["probability_within"] > 0.95
    assert (answer["verdict"]["stop"], answer["verdict"]["reason"]) == (False, "findings")


def test_good_enough_is_the_question_where_it_is_asked(daemons, rng):
    experiment, _, rewards = played(daemons, rng, 60, price=[30, 1, 1])
    experiment.reward(rewards)
    answer = experiment.ask(query="&good_enough=0.1&tolerance=0.001")
    assert answer["arm"] == "1" and answer["probability_within"] < 0.5
    assert answer["verdict"] == {"stop": True, "reason": "sure",
                                 "probability": answer["good_enough"]["probability"]}


def test_it_waits_for_a_cheaper_arm_that_may_be_good_enough(daemons):
    experiment = Experiment(daemons, arms=unrelated(3), price=[30, 1, 1])
    arms = experiment.assign(180)
    wobble = np.zeros(180)
    for arm in range(3):
        wobble[arms == arm] = np.resize([-0.05, 0.05], (arms == arm).sum())
    experiment.reward(np.array([0.9, 0.8, 0.5])[arms] + wobble)
    answer = experiment.ask(query="&good_enough=0.1")
    assert answer["arm"] == "0" and answer["verdict"]["probability"] > 0.95
    assert answer["good_enough"]["cheaper"]["arm"] == "1"
    assert (answer["verdict"]["stop"], answer["verdict"]["reason"]) == (False, "unsure")


def test_a_shortlist_aims_at_the_arms_that_may_be_good_enough(daemons, rng):
    """Four dear arms contend for first place, and a cheap one lies at the edge of the gap."""
    means = np.array([0.9, 0.9, 0.9, 0.9, 0.7, 0.3, 0.3, 0.3])
    experiment, _, rewards = played(daemons, rng, 30, means, price=[30] * 4 + [1] * 4)
    experiment.reward(rewards)

    def listed(query):
        path = f"{experiment.name}/shortlist?rounds=240{query}"
        return set(experiment.recommender.get(path).ok()["arms"])

    assert listed("") <= {"0", "1", "2", "3"}
    assert "4" in listed("&good_enough=0.2") and not listed("&good_enough=0.2") & {"5", "6", "7"}


@pytest.mark.parametrize("fields, tasks, reason", [
    ({}, 19, "too_early"), ({}, 20, "sure"),
    ({"reward_range": [0, 2]}, 9, "too_early"), ({"reward_range": [0, 2]}, 10, "sure")])
def test_without_a_range_it_waits_for_seldom_outcomes(daemons, rng, fields, tasks, reason):
    experiment, _, rewards = played(daemons, rng, tasks, **fields)
    experiment.reward(rewards)
    assert experiment.ask(query="&tolerance=1")["verdict"]["reason"] == reason
