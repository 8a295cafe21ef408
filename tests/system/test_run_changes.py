"""blindpick run goes on with other arms, tasks and questions, and from older folders."""
import contextlib
import json
import shutil
import sqlite3
from collections import Counter

import pytest

from support.cli import eventually
from support.desk import GATE, SCORE, TASKS
from support.paths import ROOT

pytest_plugins = ["support.desk"]

HISTORY = "arm,a,b,c,d\n1,1,2,1,1\n2,2,2,3,2\n9,9,8,9,9\n"


def pulls(result):
    return {row["arm"]: row["pulls"] for row in result["ranking"]}


def exported(desk):
    return json.loads(desk.ask("export", "--json").stdout)["feedback"]


def test_a_new_arm_gets_the_tasks_that_the_others_had(desk):
    desk.write("tasks.txt", "t1\nt2\nt3\nt4\n")
    desk.run(50)
    desk.write("arms.txt", "12\n1\n2\n9\n")
    result = desk.result(50)
    assert (result["arm"], result["run"]["new_trials"], result["feedback"]) == ("12", 4, 16)
    assert sorted((row["arm"], row["task"]) for row in exported(desk)) == sorted(set(desk.calls))


@pytest.mark.parametrize("option, content, row", [
    ("--history", HISTORY, "12,12,11,12,12\n"),
    ("--kernel", "arm,x,y\n1,1,0\n2,0,1\n9,1,1\n", "12,2,1\n"),
    ("--prior-mean", "arm,score\n1,1\n2,2\n9,9\n", "12,12\n"),
], ids=["history", "kernel", "prior_mean"])
def test_a_new_arm_can_be_a_new_row_of_a_file(desk, option, content, row):
    desk.write("known.csv", content)
    desk.arms = [option, "known.csv"]
    desk.run(12, "--seed", 1)
    desk.write("known.csv", content + row)
    done = desk.run(24, "--seed", 1, "--json")
    result = json.loads(done.stdout)
    assert result["arm"] == "12" and result["feedback"] == len(desk.calls) == 24
    assert "added 1 arm" in done.stderr and "without" not in done.stderr


def test_a_history_that_has_gained_tasks_still_adds_its_arm(desk):
    desk.write("past.csv", HISTORY)
    desk.arms = ["--history", "past.csv"]
    desk.run(6)
    desk.write("past.csv", "arm,a,e\n1,1,1\n2,2,2\n9,9,9\n12,12,12\n")
    assert "start without theirs" in desk.run(12).stderr and len(desk.calls) == 12


def test_new_tasks_come_first_and_select_may_change(desk):
    desk.write("tasks.txt", "t1\nt2\n")
    desk.run(4, "--arms-per-task", 2)
    desk.write("tasks.txt", "t3\nt2\nt1\nt4\n")
    result = desk.result(8, "--select", 2)
    assert sorted(task for _, task in desk.calls[4:]) == ["t3", "t3", "t4", "t4"]
    assert result["arms"] == ["9", "2"] and result["feedback"] == 8
    assert desk.result(8)["arms"] == ["9"]


def test_only_and_exclude_choose_among_the_arms_of_a_history(desk):
    arms = ["1", "2", "9", "11", "12"]
    desk.write("past.csv", HISTORY + "11,11,10,11,11\n12,12,11,12,12\n")
    desk.arms = ["--history", "past.csv"]
    assert "no arm fits 'gpt*'" in desk.run(6, "--only", "1,gpt*", status=3).stderr
    assert "leave no arm" in desk.run(6, "--exclude", "*", status=3).stderr
    result = desk.result(12, "--only", "1*,2", "--exclude", 12)
    assert result["arm"] == "11" and set(pulls(result)) == {"1", "2", "11"} >= set(dict(desk.calls))
    informed = json.loads(desk.ask("recommend", "--include-retired", "--json").stdout)
    assert set(pulls(informed)) == set(arms)
    assert desk.result(24)["arm"] == "12"
    desk.write("past.csv", HISTORY)
    assert desk.result(24)["arm"] == "9" and len(desk.calls) == 24


def test_tasks_are_shared_without_steering_and_a_resumed_run_keeps_its_teams(desk):
    assert desk.result(24, "--no-steer")["run"]["arms_per_task"] == 3
    assert set(Counter(task for _, task in desk.calls).values()) == {3}
    assert desk.result(2, "--state", "own", "--arms-per-task", 1)["run"]["arms_per_task"] == 1
    assert desk.result(24, "--state", "own")["run"]["arms_per_task"] == 1


def test_scores_outlive_databases_whose_rounds_cannot_be_drawn_again(desk):
    desk.run(9, "--no-steer")
    for database in (desk.folder / "blindpick-run").glob("sampler.db*"):
        database.unlink()
    desk.write("tasks.txt", "\n".join(TASKS + ["t40"]))
    for budget in 12, 120, 123:
        assert sum(pulls(desk.result(budget, "--jobs", 4)).values()) == budget
    assert len(set(desk.calls)) == len(desk.calls) == 123


def restore(desk, release):
    source = ROOT / f"tests/fixtures/run-{release}"
    folder = desk.folder / "blindpick-run"
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.sql"))
    for dump in source.glob("*.sql"):
        with contextlib.closing(sqlite3.connect(folder / f"{dump.stem}.db")) as database:
            database.executescript(dump.read_text())


def test_a_folder_of_the_second_release_resumes_whole(desk):
    """It was steered for 16 trials, of which 4 failed and were sent as --failure-score 7."""
    restore(desk, "0.2.0")
    desk.write("tasks.txt", "".join(f"{task}\n" for task in TASKS[:8]))
    desk.write("prices.csv", "arm,price\n1,1\n2,2\n9,4\n")
    options = ["--price", "prices.csv", "--shortlists", 2]
    same = desk.result(16, *options, "--failure-score", 7)
    assert [same["run"][key] for key in ("name", "trials", "failed", "spent", "new_trials")] == [
        "run-18be2308", 16, 4, 22, 0]
    assert (same["arm"], pulls(same)) == ("9", {"1": 4, "2": 6, "9": 6})
    assert same["ranking"][0]["observed_mean"] == pytest.approx((9 + 9.4 + 4 * 7) / 6)
    assert sum(row.get("failed", False) for row in exported(desk)) == 4
    longer = desk.result(22, *options, "--retry-failed")
    assert "failed" not in longer and longer["run"]["shortlists"] == same["run"]["shortlists"]
    assert desk.calls[:4] == [("9", f"t{task}") for task in "1537"] and len(desk.calls) == 6


@pytest.fixture
def old_desk(desk):
    """Release 0.1.0 left this folder after 13 trials, with --arms-per-task 2."""
    restore(desk, "0.1.0")
    desk.write("tasks.txt", "t0\nt1\nt2\nt3\nt3#2\n")
    desk.script('echo "$1.${#2}"')
    desk.seed = None
    return desk


def test_a_folder_of_the_first_release_opens_whole(old_desk):
    assert pulls(json.loads(old_desk.ask("recommend", "--json").stdout)) == {"1": 5, "2": 4, "9": 4}
    assert "changed: command" in old_desk.run(13, command=["echo", "{arm}"], status=5).stderr
    result = old_desk.result(13, "--arms-per-task", 2)
    assert (result["run"]["name"], result["feedback"]) == ("run-03a24e40", 13)
    assert not old_desk.has("calls")
    assert old_desk.result(50)["feedback"] == 15
    assert sorted(old_desk.calls) == [("2", "t1"), ("9", "t0")]


def test_a_folder_of_the_first_release_stays_local_and_takes_an_arm(old_desk):
    old_desk.write("arms.txt", "1\n2\n9\n12\n")
    nowhere = dict.fromkeys(("BLINDPICK_SAMPLER", "BLINDPICK_RECOMMENDER"), "http://127.0.0.1:1")
    result = old_desk.result(50, env=nowhere)
    assert pulls(result) == dict.fromkeys(["1", "2", "9", "12"], 5) and len(old_desk.calls) == 7
    assert result["run"]["arms_per_task"] == 2


def test_other_commands_read_the_folder_during_the_run_and_after(desk):
    desk.script(GATE, '[ "$1" != 9 ] || exit 1', SCORE)
    with desk.start(24, "--arms-per-task", 1) as run:
        eventually(lambda: desk.has("waiting") and len(exported(desk)) >= 3)
        desk.write("go", "")
        assert run.wait() == 0
    answer = json.loads(desk.ask("recommend", "--json").stdout)
    assert set(pulls(answer)) == {"1", "2"} and len(exported(desk)) == 24
