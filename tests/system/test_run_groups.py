"""blindpick run with tasks in groups."""
import collections
import json

import pytest
from support.cli import blindpick, urls

GROUPS = {f"{group[0]}{number}": group
          for group, size in [("algebra", 60), ("botany", 6), ("chess", 6)]
          for number in range(size)}
# An arm does well in the subject that starts as its name does.
SCORE = 'echo "$2" >> calls; case $2 in $1*) echo 0.9${2#?};; *) echo 0.1${2#?};; esac'


@pytest.fixture
def run(tmp_path):
    (tmp_path / "tasks.txt").write_text("\n".join(GROUPS))
    (tmp_path / "tasks.csv").write_text(
        "subject,note,task\n" + "".join(f"{group},,{task}\n" for task, group in GROUPS.items()))

    def start(budget, *options, plan=("--arms-per-task", 3), **keywords):
        return blindpick("run", "--arm", "a", "--arm", "b", "--arm", "c", "--budget", budget,
                         *plan, "--seed", 1, "--json", *options,
                         "--", "sh", "-c", SCORE, "sh", "{arm}", "{task}", cwd=tmp_path, **keywords)

    return start


TABLE = ["--tasks", "tasks.csv", "--group-column", "subject"]


def test_trials_are_spread_and_the_platform_learns_no_group(run, tmp_path, sampler, recommender):
    done = run(45, *TABLE, "--name", "x", "--tolerance", 0.05, env=urls(sampler, recommender))
    calls = (tmp_path / "calls").read_text().split()
    assert collections.Counter(map(GROUPS.get, calls)) == dict.fromkeys(GROUPS.values(), 15)
    assert not json.loads(done.stdout)["verdict"]["stop"]
    rows = recommender.get("x/feedback").ok()["feedback"]
    assert [row["group"] for row in rows] == [GROUPS[task] for task in calls]
    seen = sampler.get("x/schedule").body.decode()
    assert not any(group in seen for group in GROUPS.values())


def test_a_run_about_named_groups_can_stop(run):
    assert "poetry" in run(60, *TABLE, "--group", "poetry", status=3).stderr
    done = run(90, *TABLE, "--group", "botany", "--tolerance", 0.05, "--reward-range", "0,1")
    answer = json.loads(done.stdout)
    assert answer["arm"] == "b" and answer["verdict"]["stop"]


def test_a_bar_that_no_budget_could_settle_is_refused_before_any_trial(run, tmp_path):
    bar = ["--threshold", 0.5, "--reward-range", "0,1"]
    (tmp_path / "few.txt").write_text("\n".join(list(GROUPS)[:9]))
    assert "takes 10 groups, and tasks.csv has 3" in run(300, *TABLE, *bar, status=3).stderr
    assert "takes 10 tasks, and few.txt has 9" in run(
        300, "--tasks", "few.txt", *bar, status=3).stderr
    assert not (tmp_path / "calls").exists()
    for state, options in enumerate([[*TABLE, "--group", "algebra"], [*TABLE, "--finite"],
                                     ["--tasks", "few.txt", "--repeat"]]):
        answer = json.loads(run(300, *options, *bar, "--state", state).stdout)
        assert answer["threshold"]["fail"] == 2


def test_a_steered_run_spends_on_the_named_group_first(run, tmp_path):
    answer = json.loads(run(40, *TABLE, "--group", "algebra", plan=["--steer"]).stdout)
    assert answer["arm"] == "a" and answer["run"]["shortlists"]
    assert {GROUPS[task] for task in (tmp_path / "calls").read_text().split()} == {"algebra"}


def test_groups_that_come_later_reach_the_earlier_scores(run, tmp_path):
    run(120, "--tasks", "tasks.txt")
    assert "no column" in run(120, *TABLE[:3], "topic", status=3).stderr
    run(120, *TABLE)
    assert len((tmp_path / "calls").read_text().split()) == 120
    printed = blindpick("recommend", "--state", "blindpick-run", "--by", "group", cwd=tmp_path)
    lines = [line.split()[:2] for line in printed.stdout.splitlines()]
    assert all([group, group[0]] in lines for group in GROUPS.values())
    about = blindpick("recommend", "--state", "blindpick-run", "--group", "chess", cwd=tmp_path)
    assert "Recommended: c" in about.stdout and "“chess”" in about.stdout


def test_the_folder_of_a_finite_run_answers_about_a_group(run, tmp_path):
    run(120, *TABLE, "--finite")
    about = blindpick("recommend", "--state", "blindpick-run", "--group", "chess", cwd=tmp_path)
    assert "Recommended: c" in about.stdout
