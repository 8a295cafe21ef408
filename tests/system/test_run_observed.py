"""The scores of --observed count for what they are."""
import json
import random

import pytest

from support.cli import blindpick, urls
from support.daemons import carry
from support.desk import TASKS
from support.recorder import Recorder

pytest_plugins = ["support.desk"]

HAD = ["--observed", "had.csv"]


def write_scores(desk, scores):
    desk.write("had.csv", "arm,task,score\n" + "".join(f"{a},{t},{s}\n" for a, t, s in scores))


def elsewhere(means, tasks=67):
    draw = random.Random(1)
    return [(arm, f"old{task}", round(draw.gauss(mean, 0.3), 3))
            for task in range(tasks) for arm, mean in means.items()]


def rows(result):
    return {row["arm"]: row for row in result["ranking"]}


@pytest.mark.parametrize("history", [False, True])
def test_scores_on_other_tasks_do_not_stop_a_run_on_the_wrong_arm(desk, history):
    write_scores(desk, elsewhere({"1": 9, "2": 2, "9": 1}))
    if history:
        desk.write("past.csv", "arm,a,b,c\n1,3,2,4\n2,2,4,3\n9,3,3,2\n")
        desk.arms = ["--history", "past.csv"]
    result = desk.result(100, *HAD, "--tolerance", 0.1)
    assert (result["arm"], result["run"]["observed"]) == ("9", 201)
    assert result["feedback"] == len(desk.calls) >= 10


def test_alone_they_guide_the_answer_as_the_same_history_would(sampler, recommender):
    scores = elsewhere({"a": 0.9, "b": 0.5, "c": 0.1})
    sampler.put("seen", {"arms": ["a", "b", "c"]}).ok()
    sampler.put("past", {"history": [{"arm": a, "task": t, "score": s} for a, t, s in scores]}).ok()
    for name in "seen", "past":
        carry(sampler, recommender, name)
    recommender.post("seen/observations", [{"arm": arm, "task": f"other:{task}", "reward": score}
                                           for arm, task, score in scores]).ok()
    seen, past = (recommender.get(f"{name}/recommendation?tolerance=0.01").ok()
                  for name in ("seen", "past"))
    assert (seen["arm"], seen["verdict"]["reason"]) == ("a", "too_early")
    assert rows(seen)["a"]["probability_best"] < 0.99
    for arm in "abc":
        for figure in "estimate", "probability_best":
            assert rows(seen)[arm][figure] == pytest.approx(rows(past)[arm][figure], abs=0.06)


def test_they_stay_with_the_recommender(desk, sampler, recommender):
    write_scores(desk, elsewhere({"1": 9, "2": 2}))
    with Recorder(sampler) as recorder:
        desk.run(12, *HAD, "--reveal-observed", "--reveal-tasks", env=urls(recorder, recommender))
    assert b"old" not in recorder.sent and b"history" not in recorder.sent


def test_scores_that_are_changed_or_taken_out_no_longer_count(desk, sampler, recommender):
    env = urls(sampler, recommender)
    words = [*HAD, "--name", "x", "--reveal-tasks"]

    def observed():
        return sorted((row["arm"], row["task"], row["reward"])
                      for row in recommender.get("x/observations").ok()["feedback"])

    write_scores(desk, [*((arm, task, 50) for arm in "12" for task in TASKS), ("9", "old", 1)])
    assert desk.result(30, *words, env=env)["arm"] in "12"
    recommender.post("x/observations", {"arm": "2", "task": "by hand", "reward": 2}).ok()
    write_scores(desk, [("1", "t0", 0.5), ("2", "t1", 0.75)])
    result = desk.result(120, *words, env=env)
    assert observed() == [("1", "t0", 0.5), ("2", "by hand", 2), ("2", "t1", 0.75)]
    assert result["arm"] == "9" and len(set(desk.calls)) == len(desk.calls) == 118
    desk.run(120, *words[2:], env=env)
    assert len(observed()) == 3
    desk.write("had.csv", "")
    assert "retracted 2" in desk.run(120, *words, env=env).stderr
    assert observed() == [("2", "by hand", 2)] and len(desk.calls) == 120


def test_under_repeat_every_trial_of_another_run_counts(desk):
    desk.write("tasks.txt", "t1")
    desk.script('echo "$1.$(wc -l < calls)"')
    first = desk.result(150, "--repeat", "--schedule", "round_robin")
    words = ["--repeat", "--observed", "blindpick-run/trials.jsonl"]
    assert "count twice" in desk.run(160, *words, status=3).stderr
    for _ in "begun", "resumed":
        second = desk.result(6, *words, "--state", "next")
        assert (second["run"]["observed"], second["feedback"]) == (150, first["feedback"] + 6)
    assert json.loads(desk.read("next/observed.json")).keys() == {"1", "2", "9"}


@pytest.mark.parametrize("source", ["first/trials.jsonl", "export.csv"])
def test_another_runs_failures_come_with_its_scores(desk, source):
    """The tasks that 9 survived are on a larger scale, which in another's file is a doubt."""
    desk.script('[ $1 = 9 ] && [ $((${2#t} % 8)) != 0 ] && exit 1', 'echo "$1.${2#t}"')
    first = desk.result(120, "--no-steer", "--state", "first")
    desk.write("export.csv", blindpick("export", "--state", "first", cwd=desk.folder).stdout)
    for _ in range(2):
        second = desk.result(120, "--observed", source, "--tolerance", 0.5, "--max-failures", 99)
        assert second["arm"] == first["arm"] == "2"
        assert second["failed"] == first["failed"] == 35 and len(desk.calls) == 120
    desk.script('echo "$1.${2#t}"')
    mended = desk.result(120, "--observed", source, "--retry-failed")
    assert (mended["arm"], mended.get("failed", 0), len(desk.calls)) == ("9", 0, 155)
