"""A failed trial is data, which the recommender holds."""
import numpy as np
import pytest
from support.daemons import carry
from support.experiments import FAILED, Experiment, by_arm, findings, unrelated

pytest_plugins = ["support.experiments"]


def crashing(daemons, rng, **fields):
    """Arm 0 crashes on 60% of the tasks and is right on the rest. Arm 1 is right on 86%."""
    experiment = Experiment(daemons, arms=unrelated(2), **fields)
    arms = experiment.assign(300)
    draws = rng.random(300)
    rewards = np.where(arms == 0, np.where(draws < 0.6, FAILED, 1), draws < 0.86)
    experiment.reward(rewards)
    return experiment, arms, rewards


@pytest.mark.parametrize("fields", [{}, {"reward_range": [0, 1]}])
def test_an_arms_own_failures_count_as_the_worst_score(daemons, rng, fields):
    experiment, arms, rewards = crashing(daemons, rng, **fields)
    answer = experiment.ask(query="&tolerance=0.02")
    assert answer["arm"] == "1" and answer["verdict"]["stop"]
    assert by_arm(answer, "observed_mean") == pytest.approx(
        [np.maximum(rewards[arms == arm], 0).mean() for arm in (0, 1)], abs=1e-5)
    assert list(by_arm(answer, "failed")) == [answer["failed"], 0] == [(rewards == FAILED).sum(), 0]
    assert [each["arms"] for each in findings(answer, "failed_trials")] == [["0"]]


def test_failure_score_overrides_that(daemons, rng):
    experiment, _, _ = crashing(daemons, rng, reward_range=[0, 1])
    answer = experiment.ask(query="&failure_score=1")
    assert answer["arm"] == "0" and answer["findings"] == []
    assert experiment.get(query="&failure_score=-1").status == 422


def test_failures_that_all_arms_suffer_are_left_out(daemons, rng):
    means = np.array([0.8, 0.78, 0.7, 0.6])
    experiment = Experiment(daemons, arms=unrelated(4))
    arms = experiment.assign(800)
    rewards = np.where(rng.random(800) < 0.25, FAILED, rng.normal(means[arms], 0.02))
    experiment.reward(rewards)
    answer = experiment.ask(query="&tolerance=0.01")
    assert by_arm(answer, "estimate") == pytest.approx(means, abs=0.01)
    assert answer["feedback"] + answer["failed"] == 800 and answer["verdict"]["stop"]


def test_arms_that_were_too_seldom_tried_to_fail_hide_no_common_rate(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(20))
    arms = np.append(experiment.assign(60), experiment.assign(900, available=["0", "1", "2"]))
    experiment.reward(np.where(rng.random(960) < 0.05, FAILED, rng.normal(0.9 - arms / 50, 0.02)))
    means = by_arm(experiment.ask(), "observed_mean")
    assert means[:3] == pytest.approx([0.9, 0.88, 0.86], abs=0.01)


def test_a_failing_pick_does_not_stop_where_nothing_says_how_bad_a_failure_is(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(2), goal="minimize")
    arms = experiment.assign(300)
    rewards = rng.normal(np.array([10, 20])[arms], 0.5)
    experiment.reward(np.where((arms == 0) & (rng.random(300) < 0.5), FAILED, rewards))
    assert experiment.ask(query="&tolerance=1")["verdict"]["reason"] == "findings"
    answer = experiment.ask(query="&tolerance=1&failure_score=100")
    assert answer["arm"] == "1" and answer["verdict"]["stop"]


@pytest.mark.parametrize("failures, is_rival", [(1, True), (3, False)])
def test_an_arm_that_has_only_failed_is_never_the_pick(daemons, rng, failures, is_rival):
    """It is the cheapest and, by the platform's word, the best."""
    experiment = Experiment(daemons, arms=unrelated(3), prior_mean=[3, 2, 1], price=[1, 9, 9])
    experiment.assign(failures, available=["0"])
    arms = experiment.assign(80, available=["1", "2"])
    experiment.reward([FAILED] * failures + list(rng.normal(1 - arms / 10, 0.02)))
    for question in ("&tolerance=0.01", "&good_enough=0.01", "&tolerance=0.01&price_weight=1"):
        answer = experiment.ask(query=question)
        assert answer["arm"] == "1" and answer["verdict"]["stop"] != is_rival
        assert findings(answer, "failed_trials")[0]["arms"] == ["0"]
    assert experiment.ask(query="&failure_score=5")["arm"] == "1"


def test_failures_alone_give_no_pick(daemons):
    experiment = Experiment(daemons, arms=unrelated(2), prior_mean=[2, 1])
    experiment.assign(1, available=["0"])
    experiment.assign(1, available=["1"])
    experiment.reward([FAILED] * 2)
    answer = experiment.ask(query="&tolerance=1")
    assert answer["arm"] is None and answer["verdict"]["reason"] == "too_early"


def test_a_failure_is_held_repeated_corrected_and_retracted_like_a_reward(sampler, recommender):
    sampler.put("e", {"arms": ["a", "b"], "reward_range": [0, 1]}).ok()
    failure = {"round": 1, "failed": True}
    assert recommender.post("e/feedback?hold=true", failure).ok()["held"] == 1
    sampler.post("e/rounds", {"count": 2}).ok()
    carry(sampler, recommender, "e")
    assert recommender.post("e/feedback", failure).ok()["duplicates"] == 1
    assert recommender.post("e/feedback", {"round": 1, "reward": 0}).status == 409
    assert recommender.post("e/feedback", {"round": 2, "reward": 0, "failed": True}).status == 422
    assert recommender.post("e/feedback", {"round": 2, "failed": False}).status == 422
    assert "failed" not in recommender.put("e/feedback/1", {"reward": 1}).ok()
    row = recommender.put("e/feedback/1", {"failed": True}).ok()
    assert (row["reward"], row["failed"]) == (None, True)
    recommender.delete("e/feedback/1").ok()
    assert "failed" not in recommender.get("e/recommendation").ok()


@pytest.mark.parametrize("form", ["json", "csv"])
def test_an_export_with_failures_can_be_posted_again(daemons, form):
    first, second = (Experiment(daemons, arms=unrelated(2)) for _ in range(2))
    for experiment in (first, second):
        experiment.assign(3)
    first.reward([0.5, FAILED, 1])
    second.reward([])
    recommender = first.recommender
    recommender.post(f"{first.name}/observations", {"arm": "0", "task": "t", "failed": True}).ok()
    export = recommender.get(f"{first.name}/feedback?format={form}").body
    headers = {"Content-Type": "text/csv"} if form == "csv" else {}
    posted = recommender.request("POST", f"{second.name}/feedback", export, headers=headers)
    assert posted.ok()["accepted"] == 4
    assert recommender.get(f"{second.name}/feedback?format={form}").body == export


@pytest.mark.parametrize("second, failed", [('"reward": 1', 1), ('"failed": true', 2)])
def test_json_lines_hold_failures(daemons, second, failed):
    experiment = Experiment(daemons, arms=unrelated(2))
    experiment.assign(2)
    experiment.reward([])
    lines = f'{{"round": 1, "failed": true}}\n{{"round": 2, {second}}}\n'
    assert experiment.recommender.post(f"{experiment.name}/feedback", lines.encode()).ok()
    assert experiment.ask()["failed"] == failed
