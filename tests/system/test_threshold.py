"""Everyone above a bar: the chances, the calls, the verdict, the steering and the client."""
import json

import numpy as np
import pytest
from scipy import stats
from support.answers import answered, gold_rows
from support.cli import blindpick, blindpick_json
from support.experiments import FAILED, Experiment, by_arm, findings, unrelated

pytest_plugins = ["support.experiments", "support.desk"]

MEANS = np.array([0.9, 0.8, 0.71, 0.7, 0.69, 0.6, 0.5])


def played(daemons, rng, means=MEANS, each=60, sign=1, **fields):
    experiment = Experiment(daemons, arms=unrelated(len(means)), **fields)
    arms = experiment.assign(each * len(means))
    rewards = sign * rng.normal(means[arms], 0.1)
    return experiment, arms, rewards


def calls(answer):
    return [row["call"] for row in sorted(answer["ranking"], key=lambda row: int(row["arm"]))]


def counts(answer):
    return [answer["threshold"][call] for call in ("pass", "fail", "undecided")]


@pytest.mark.parametrize("goal, sign", [("maximize", 1), ("minimize", -1)])
def test_chances_are_near_students_and_decide_calls_and_verdict(daemons, rng, goal, sign):
    experiment, arms, rewards = played(daemons, rng, sign=sign, goal=goal)
    experiment.reward(rewards)
    answer = experiment.ask(query=f"&threshold={sign * 0.7}")
    chances = by_arm(answer, "probability_above")
    students = [stats.ttest_1samp(sign * rewards[arms == arm], 0.7, alternative="less").pvalue
                for arm in range(len(MEANS))]
    assert chances == pytest.approx(students, abs=0.08)
    assert calls(answer) == ["pass" if chance >= 0.95 else "fail" if chance <= 0.05 else "undecided"
                             for chance in chances]
    assert counts(answer) == [calls(answer).count(call) for call in ("pass", "fail", "undecided")]
    assert answer["threshold"]["passing"] == [str(arm) for arm in np.flatnonzero(chances >= 0.95)]
    share = np.maximum(chances, 1 - chances).mean()
    assert answer["verdict"]["probability"] == pytest.approx(share)
    for confidence, stop in ((share - 0.001, True), (share + 0.001, False)):
        asked = f"&threshold={sign * 0.7}&confidence={confidence}"
        assert experiment.ask(query=asked)["verdict"]["stop"] == stop
    excused = experiment.ask(query=f"&threshold={sign * 0.7}&tolerance=0.05")
    assert excused["verdict"]["stop"] and counts(excused)[2] == 0 < counts(answer)[2]
    assert list(by_arm(excused, "probability_above")) == list(chances)


def test_they_are_the_draws_of_the_intervals_and_change_no_other_figure(daemons, rng):
    experiment, _, rewards = played(daemons, rng)
    experiment.reward(rewards)
    plain = experiment.ask()
    answer = experiment.ask(query=f"&threshold={plain['ranking'][2]['lower']}")
    assert answer["ranking"][2]["probability_above"] == pytest.approx(0.95, abs=0.001)
    for row in answer["ranking"]:
        del row["probability_above"], row["call"]
    del answer["threshold"], answer["confidence"]
    assert {**answer, "verdict": None} == plain


def test_every_arm_is_counted_whatever_the_top(daemons, rng):
    means = np.tile([0.2, 0.8], 1500)
    experiment, _, rewards = played(daemons, rng, means, each=6)
    experiment.reward(rewards)
    answer = daemons[1].get(f"{experiment.name}/recommendation?threshold=0.5&top=1").ok()
    assert counts(answer) == [1500, 1500, 0]
    assert answer["threshold"]["passing"] == unrelated(3000)[1::2]


def test_prices_limit_who_is_asked_but_do_not_move_the_bar(daemons, rng):
    experiment, _, rewards = played(daemons, rng, MEANS[[0, 1, 5, 6]], each=30, price=[9, 2, 1, 1])
    experiment.reward(rewards)
    assert counts(experiment.ask(query="&threshold=0.7&price_weight=1")) == [2, 2, 0]
    assert counts(experiment.ask(query="&threshold=0.7&max_price=5&exclude=3")) == [1, 1, 0]


def test_an_arm_that_only_fails_fails_and_one_with_gaps_waits(daemons, rng):
    experiment, arms, rewards = played(daemons, rng, np.array([0.9, 0.9, 0.9, 0.5]), each=100)
    rewards[arms == 1] = FAILED
    rewards[(arms == 2) & (rng.random(400) < 0.6)] = np.nan
    experiment.reward(rewards)
    answer = experiment.ask(query="&threshold=0.7")
    assert answer["threshold"]["passing"] == ["0"] and counts(answer) == [1, 2, 1]
    assert findings(answer, "missing_rewards") and answer["verdict"]["reason"] == "findings"


def test_on_fixed_tasks_an_arm_at_the_bar_passes(daemons):
    experiment = Experiment(daemons, arms=unrelated(3))
    arms = experiment.assign(tasks=[f"t{task}" for task in range(20)], arms_per_task=3)
    experiment.reward(np.arange(60) // 3 < 15 - arms)
    answer = experiment.ask(query="&threshold=0.7&task_count=20")
    assert list(by_arm(answer, "probability_above")) == [1, 1, 0] and answer["verdict"]["stop"]
    assert counts(experiment.ask(query="&threshold=0.7")) == [0, 0, 3]


def test_two_hard_tasks_fail_nobody(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(40))
    experiment.assign(tasks=["a", "b"], arms_per_task=40)
    for rewards in ([], rng.normal(0.2, 0.05, 80)):
        experiment.reward(rewards)
        answer = experiment.ask(query="&threshold=0.7&display=true")
        assert counts(answer) == [0, 0, 40] and answer["verdict"]["reason"] == "too_early"


def test_two_groups_decide_only_about_themselves(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(2))
    experiment.reward([])
    daemons[1].post(f"{experiment.name}/observations", [
        {"arm": str(arm), "task": f"t{task}", "group": "ab"[task % 2],
         "reward": rng.normal(arm, 0.1)} for arm in range(2) for task in range(60)]).ok()
    assert counts(experiment.ask(query="&threshold=0.5")) == [0, 0, 2]
    assert counts(experiment.ask(query="&threshold=0.5&group=a&group=b")) == [1, 1, 0]


@pytest.mark.parametrize("asked, said", [
    ("recommendation?threshold=80", b"reward_range"),
    ("recommendation?threshold=0.5&good_enough=0.1", b"ask one"),
    ("recommendation?threshold=0.5&estimator=empirical", b"bayes"),
    ("shortlist?tolerance=0.1", b"only with 'threshold'")])
def test_a_question_without_a_meaning_is_refused(daemons, asked, said):
    experiment = Experiment(daemons, arms=unrelated(2), reward_range=[0, 1], price=[1, 2])
    experiment.reward([])
    reply = experiment.recommender.get(f"{experiment.name}/{asked}")
    assert reply.status == 422 and said in reply.body


def test_a_shortlist_holds_only_the_undecided(daemons, rng):
    experiment, _, rewards = played(daemons, rng)
    experiment.reward(rewards)
    stage = experiment.recommender.get(f"{experiment.name}/shortlist?threshold=0.7&rounds=900").ok()
    called = calls(experiment.ask(query="&threshold=0.7"))
    assert stage["reveals"] and stage["tasks"] > 0
    assert {called[int(arm)] for arm in stage["arms"]} == {"undecided"}


def test_nobody_passes_on_agreement_alone_and_checks_settle_it(sampler, recommender):
    truths = answered(sampler, recommender, tasks=200)
    asked = "crowd/recommendation?threshold=0.82"
    answer = recommender.get(asked).ok()
    assert counts(answer) == [0, 0, 5] and answer["verdict"]["reason"] == "unchecked"
    for _ in range(13):
        checks = recommender.get("crowd/checks?threshold=0.82&count=10").ok()["checks"]
        recommender.post("crowd/gold", gold_rows({each["task"]: truths[each["task"]]
                                                  for each in checks})).ok()
    answer = recommender.get(asked).ok()
    assert answer["threshold"]["passing"] == ["ann"] and answer["verdict"]["stop"]


def test_run_spends_on_the_undecided_and_its_folder_gives_the_allow_list(desk):
    desk.write("arms.txt", "\n".join(["10", "20", "30", "49", "51", "70", "80", "90"]))
    desk.write("tasks.txt", "\n".join(f"t{number}" for number in range(400)))
    desk.script('n=${2#t}; echo $(($1 + (n * ($1 % 10 + 1) + $1) % 11 - 5))')
    result = desk.result(1000, "--threshold", 50, "--confidence", 0.99)
    tried = [arm for arm, _ in desk.calls]
    assert result["run"]["ended_by"] == "threshold" and len(tried) < 1000
    assert tried.count("49") + tried.count("51") > 2 * (tried.count("10") + tried.count("90"))
    passing = desk.ask("recommend", "--passing").stdout.split()
    assert passing == result["threshold"]["passing"] and set(passing) - {"51"} == {"70", "80", "90"}
    assert f"{len(passing)} of 8 arms pass the bar of 50." in desk.ask("recommend").stdout


def test_a_cheap_arm_that_has_had_every_task_gives_way_at_a_bar(desk):
    desk.write("arms.txt", "cheap\ndear\ndearer\n")
    desk.write("prices.csv", "arm,price\ncheap,0.01\ndear,1\ndearer,2\n")
    desk.script('echo $((${2#t} % 2))')
    result = desk.result(None, "--threshold", 0.5, "--price", "prices.csv", "--max-spend", 130,
                         "--reward-range", "0,1")
    assert result["threshold"]["undecided"] == 3
    assert (result["run"]["ended_by"], len(desk.calls)) == ("tasks", 120)


def test_the_allow_list_needs_a_bar(sampler, recommender):
    answered(sampler, recommender)
    words = ["recommend", "crowd", "--recommender", recommender.url]
    assert "--threshold" in blindpick(*words, "--passing", status=3).stderr
    assert blindpick(*words, "--passing", "--threshold", 0.8).stdout == ""
    assert json.loads(blindpick(*words, "--threshold", 0.8, "--json").stdout)["threshold"]["value"]


def test_replay_counts_the_calls(tmp_path, rng):
    scores = rng.normal([[0.2], [0.3], [0.7], [0.8]], 0.1, (4, 60))
    path = tmp_path / "scores.csv"
    path.write_text("arm,task,score\n" + "".join(
        f"a{arm},t{task},{score}\n" for (arm, task), score in np.ndenumerate(scores)))
    result = blindpick_json("replay", path, "--threshold", 0.5, "--rounds", 120, "--repeats", 2,
                            "--folds", 1, "--shortlists", "unlimited", "--estimator", "bayes")
    for method in result["methods"][:2]:
        assert [method["budgets"][0][name] for name in ("calls_right", "calls_wrong")] == [4, 0]
        assert (method["stopping"]["stopped"], method["stopping"]["wrong"]) == (2, 0)
