"""What no model can know, the reply says. tests/unit/test_findings.c counts the false alarms."""
import csv

import numpy as np
import pytest
from support.daemons import carry
from support.experiments import Experiment, findings, unrelated
from support.paths import real_data

pytest_plugins = ["support.experiments"]

MEANS = np.array([0.97, 0.8, 0.7, 0.6])


@pytest.mark.parametrize("estimator", ["bayes", "empirical"])
@pytest.mark.parametrize("kept", [16, 0])
def test_an_arm_that_lacks_rewards_is_named_with_its_counts(daemons, rng, estimator, kept):
    experiment = Experiment(daemons, arms=unrelated(4))
    arms = experiment.assign(200)
    rewards = rng.normal(MEANS[arms], 0.1)
    rewards[rng.permutation(np.flatnonzero(arms[:-4] == 0))[kept:]] = np.nan
    rewards[-4:][arms[-4:] == 0] = np.nan
    experiment.reward(rewards)
    [finding] = findings(experiment.ask(estimator), "missing_rewards")
    assert finding["arms"] == ["0"] and f"for {kept} of its 50 trials" in finding["detail"]
    assert not findings(experiment.ask(estimator, "&exclude=0"), "missing_rewards")


def test_rounds_that_are_only_pending_are_no_finding(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(4))
    arms = experiment.assign(400)
    experiment.reward(rng.normal(MEANS[arms], 0.1)[:90])
    assert experiment.ask()["findings"] == []


def test_a_fall_is_dated_and_since_answers_for_the_recent_rounds(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(4))
    arms = experiment.assign(3000)
    has_fallen = (arms == 0) & (np.arange(3000) >= 2700)
    experiment.reward(rng.random(3000) < np.where(has_fallen, 0.5, MEANS[arms]))
    [finding] = findings(experiment.ask(), "drift")
    assert finding["arms"] == ["0"] and abs(finding["round"] - 2700) < 60
    recent = experiment.ask(query=f"&since={finding['round']}")
    assert recent["arm"] != "0" and recent["feedback"] == 3001 - finding["round"]
    assert recent["findings"] == []


def test_tasks_that_get_harder_for_all_are_no_drift(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(4))
    arms = experiment.assign(2000)
    experiment.reward(rng.normal(MEANS[arms] - 0.3 * (np.arange(2000) > 1000), 0.1))
    assert experiment.ask()["findings"] == []


@pytest.mark.parametrize("fall, drifts", [(0, []), (0.5, [["0"]])])
def test_an_arm_that_suits_the_later_group_has_not_changed(daemons, rng, fall, drifts):
    experiment = Experiment(daemons, arms=unrelated(4))
    arms = experiment.assign(800)
    rounds = np.arange(800)
    groups = rounds >= 400
    means = MEANS[arms] + 0.5 * (groups & (arms == 1)) - fall * ((rounds >= 600) & (arms == 0))
    carry(*daemons, experiment.name)
    experiment.recommender.post(f"{experiment.name}/feedback", [
        {"round": number, "reward": reward, "group": str(group)} for number, (reward, group)
        in enumerate(zip(rng.normal(means, 0.1).tolist(), groups), 1)]).ok()
    assert [each["arms"] for each in findings(experiment.ask(), "drift")] == drifts


def test_a_wild_score_and_a_hopeless_arm_hide_no_drift(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(4))
    arms = experiment.assign(800)
    rewards = rng.normal(MEANS[arms] - 0.3 * ((arms == 0) & (np.arange(800) >= 600)), 0.1)
    rewards[arms == 3] = -1e12
    rewards[np.flatnonzero(arms == 1)[50]] = 1e30
    experiment.reward(rewards)
    assert [each["arms"] for each in findings(experiment.ask(), "drift")] == [["0"]]


def test_one_wild_score_is_named_among_more_than_the_fences_sample(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(4), schedule="round_robin")
    rewards = rng.normal(MEANS[experiment.assign(100_000)], 0.1)
    experiment.reward(rewards)
    assert not findings(experiment.ask(), "wild_reward")
    for number in (1, 20_000, 99_999):
        path = f"{experiment.name}/feedback/{number}"
        experiment.recommender.put(path, {"reward": 1e6}).ok()
        assert [each["round"] for each in findings(experiment.ask(), "wild_reward")] == [number]
        experiment.recommender.put(path, {"reward": rewards[number - 1]}).ok()


def test_flu_forecasters_drift_in_date_order_and_not_when_shuffled(daemons, rng):
    with open(real_data("flusight/scores.csv"), newline="") as file:
        scores = np.array([[float(cell or "nan") for cell in row[1:]]
                           for row in list(csv.reader(file))[1:]])

    def drifts(table):
        experiment = Experiment(daemons, arms=unrelated(len(table)), goal="minimize")
        arms = experiment.assign(table.shape[1], arms_per_task=len(table))
        experiment.reward(table[arms, np.arange(len(arms)) // len(table)])
        return findings(experiment.ask(), "drift")

    assert drifts(scores)
    assert not drifts(rng.permutation(scores, axis=1))


def test_arms_with_the_same_estimate_tie(daemons):
    experiment = Experiment(daemons, arms=unrelated(2000), schedule="round_robin")
    arms = experiment.assign(2000)
    experiment.reward(arms < 1215)
    answer = experiment.ask()
    [finding] = findings(answer, "tie")
    assert answer["tied"] == 1214 and "1215 arms tie" in finding["detail"]
    assert answer["probability_best"] < 0.01


def void(experiment, rounds):
    for number in rounds:
        experiment.sampler.post(f"{experiment.name}/rounds/{number + 1}/void").ok()
    carry(experiment.sampler, experiment.recommender, experiment.name)


def test_voids_that_favour_an_arm_count_for_nothing_unless_asked(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(3))
    arms = experiment.assign(180)
    rewards = rng.random(180) < np.array([0.62, 0.89, 0.7])[arms]
    experiment.reward(rewards)
    honest = experiment.ask()
    void(experiment, np.flatnonzero((arms == 0) & ~rewards))
    rigged = experiment.ask(query="&include_voided=false")
    assert (honest["arm"], rigged["arm"]) == ("1", "0")
    assert [each["arms"] for each in findings(rigged, "voided_rewards")] == [["0", "1"], ["0"]]
    assert experiment.ask() == honest


def test_voids_at_random_are_no_finding(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(4))
    experiment.reward(rng.normal(MEANS[experiment.assign(200)], 0.1))
    void(experiment, rng.choice(200, 25, replace=False))
    assert experiment.ask(query="&include_voided=false")["findings"] == []


def settled(daemons, rng, **fields):
    experiment = Experiment(daemons, arms=unrelated(4), **fields)
    experiment.reward(rng.normal(MEANS[experiment.assign(200)], 0.1))
    return experiment


def changed(experiment, query, **changes):
    experiment.change_arms(**changes)
    experiment.reward([])
    return experiment.ask(query=f"&tolerance=0.05{query}")


def test_an_arm_that_is_added_late_and_wins_untried_is_no_reason_to_stop(daemons, rng):
    experiment = settled(daemons, rng, kernel=[[mean] for mean in MEANS])
    answer = changed(experiment, "", add=[{"arm": "4", "kernel": [3]}])
    assert answer["arm"] == "4" and findings(answer, "platform_changes")[0]["arms"] == ["4"]
    assert (answer["verdict"]["stop"], answer["verdict"]["reason"]) == (False, "findings")
    experiment.reward(rng.normal(3, 0.1, len(experiment.assign(20, available=["4"]))), first=201)
    assert not findings(experiment.ask(), "platform_changes")


@pytest.mark.parametrize("changes", [{"retire": ["0"]}, {"price": {"0": 100}}])
def test_a_late_change_that_moves_the_pick_is_named(daemons, rng, changes):
    experiment = settled(daemons, rng, price=[1] * 4)
    answer = changed(experiment, "&price_weight=0.01", **changes)
    assert findings(answer, "platform_changes")[0]["arms"] == ["1", "0"]
    assert not answer["verdict"]["stop"]
    for way_on in ("&accept_changes=true", "&exclude=0"):
        assert experiment.ask(query=f"&tolerance=0.05&price_weight=0.01{way_on}")["verdict"]["stop"]
    experiment.reward(rng.normal(MEANS[experiment.assign(90)], 0.1), first=201)
    assert not findings(experiment.ask(query="&price_weight=0.01"), "platform_changes")


def test_late_changes_that_leave_the_pick_alone_are_no_finding(daemons, rng):
    experiment = settled(daemons, rng, price=[1] * 4)
    answer = changed(experiment, "&price_weight=0.01", retire=["3"], price={"2": 2})
    assert answer["findings"] == [] and answer["verdict"]["stop"]


def test_a_copy_that_the_sampler_has_replaced_says_so(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(4))
    experiment.reward(rng.normal(MEANS[experiment.assign(40)], 0.1))
    sampler, recommender = daemons
    sampler.delete(experiment.name).ok()
    sampler.put(experiment.name, {"arms": unrelated(9)}).ok()
    page = sampler.get(f"{experiment.name}/schedule").body
    recommender.post(f"{experiment.name}/schedule", page).refused(409, "schedule-other-id")
    assert findings(experiment.ask(), "replaced_schedule")
