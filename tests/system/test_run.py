"""blindpick run, with shell scripts as the paid trials."""
import os
import re
import signal
from collections import Counter

import pytest

from support.cli import blindpick, eventually, on_terminal, processes_in, urls
from support.desk import GATE, SCORE, TASKS, Desk

pytest_plugins = ["support.desk"]


def test_it_spends_the_budget_on_shuffled_tasks_and_names_the_best(desk):
    done = desk.run(20, "--seed", 1, "--arms-per-task", 1)
    assert done.stdout.startswith("Recommended: 9\n") and "budget is spent" in done.stdout
    assert re.search(r"10/20 trials; .*leader 9\n", done.stderr)
    tasks = [task for _, task in desk.calls]
    assert len(set(tasks)) == len(tasks) == 20 and set(tasks) != set(TASKS[:20])
    assert [trial["score"] for trial in desk.trials] == [
        float(f"{a}.{t[1:]}") for a, t in desk.calls]
    assert processes_in(desk.folder) == []


def test_the_arms_can_come_from_a_history_and_lower_can_be_better(desk):
    desk.write("past.csv", "arm,a,b,c\n1,1,2,1\n2,2,2,3\n9,9,8,9\n")
    done = blindpick("run", "--history", "past.csv", "--tasks", "tasks.txt", "--goal", "minimize",
                     "--budget", 12, "--seed", 1, "--", "./score.sh", "{arm}", "{task}",
                     cwd=desk.folder)
    assert done.stdout.startswith("Recommended: 1\n") and "lower is better" in done.stdout


@pytest.mark.parametrize("options", [[], ["--arms-per-task", 2], ["--schedule", "random"],
                                     ["--schedule", "spanner"], ["--jobs", 3]], ids=str)
def test_no_arm_gets_a_task_twice(desk, options):
    tasks = ["a", "a#2", "2#", "x" * 256]
    desk.write("tasks.txt", "\n".join(tasks))
    desk.script('echo "$1"')
    assert desk.result(50, *options)["run"]["ended_by"] == "tasks"
    assert sorted(desk.calls) == sorted((arm, task) for arm in "129" for task in tasks)


def test_a_spanner_ends_when_its_own_arms_have_had_every_task(desk):
    desk.write("kernel.csv", "arm,x,y\n1,1,0\n2,0,1\n9,0.5,0.5\n")
    desk.write("tasks.txt", "t1\nt2\nt3\n")
    result = desk.result(50, "--kernel", "kernel.csv", "--schedule", "spanner")
    assert result["run"]["ended_by"] == "tasks"
    assert sorted(desk.calls) == [(arm, f"t{task}") for arm in "12" for task in "123"]


def test_repeats_are_there_for_those_who_ask(desk):
    desk.write("tasks.txt", "t1\n")
    assert desk.result(6, "--repeat")["feedback"] == 6
    assert desk.result(9, "--repeat")["feedback"] == len(desk.calls) == 9
    done = blindpick("run", "--arm", 1, "--arm", 2, "--budget", 6, "--state", "other", "--", "echo",
                     "{arm}", cwd=desk.folder)
    assert done.stdout.startswith("Recommended: 2\n")


def test_arms_per_task_keeps_to_the_budget(desk):
    desk.run(7, "--arms-per-task", 3)
    assert sorted(Counter(task for _, task in desk.calls).values()) == [1, 3, 3]


def test_ids_reach_the_command_as_they_are(desk):
    arms = ["$(touch hacked); *", "{task} \\ 'é\""]
    desk.write("arms.txt", "\n".join(arms))
    desk.write("tasks.txt", "a {arm} b\n")
    desk.script("echo 1")
    desk.run(2, command=["./score.sh", "<{arm}>", "{task}{task}{other}"])
    assert sorted(desk.calls) == [(f"<{arm}>", "a {arm} ba {arm} b{other}") for arm in arms]
    assert not desk.has("hacked")


def test_the_score_is_the_last_line_and_anything_else_is_a_failure(desk):
    cases = {"chatty": ("seq 100000; echo 7 >&2; printf ' -2.5e0 \\r\\n\\n'", -2.5),
             "word": ("echo True", 1), "reads": ("cat; echo 3", 3),
             "status": ("echo 1; echo no key >&2; exit 3", "exit status 3 (no key)"),
             "prose": ("echo score: 1", "not a number"), "nan": ("echo nan", "not a number"),
             "huge": ("echo 1e300", "1e"), "silent": ("true", "no score"),
             "killed": ("echo 1; kill -9 $$", "signal 9")}
    desk.write("arms.txt", "only\n")
    desk.write("tasks.txt", "\n".join(cases))
    desk.script('case "$2" in', *(f"{task}) {code};;" for task, (code, _) in cases.items()), "esac")
    result = desk.result(9, "--failure-score", 0.5)
    assert (result["failed"], result["run"]["failed"]) == (6, 6)
    assert result["ranking"][0]["observed_mean"] == pytest.approx(0.5)
    for trial in desk.trials:
        wanted = cases[trial["task"]][1]
        assert trial["score"] == wanted or wanted in trial["failure"]
    kept = [path.read_text() for path in (desk.folder / "blindpick-run/output").iterdir()]
    assert "no key\n" in kept and "True\n" not in kept

    desk.script("echo 1")
    assert desk.result(9)["run"]["new_trials"] == 0
    assert desk.result(9, "--retry-failed")["run"]["new_trials"] == 0
    assert desk.result(20, "--retry-failed")["feedback"] == 9 and len(desk.calls) == 15


def test_a_timeout_kills_the_whole_process_group(desk):
    desk.script("(trap '' TERM; sleep 600) &", "echo 1", "sleep 600")
    assert "timed out" in desk.run(1, "--timeout", 0.2, status=1).stderr
    assert processes_in(desk.folder) == []


def test_jobs_run_side_by_side(desk):
    desk.script('while [ "$(wc -l < calls)" -lt 4 ]; do sleep 0.02; done', SCORE)
    assert desk.result(8, "--jobs", 4)["feedback"] == 8


def test_a_broken_command_stops_early_and_is_tried_again_once_mended(desk):
    missing = desk.run(30, command=["score.sh", "{arm}", "{task}"], status=3)
    assert "cannot run score.sh" in missing.stderr and "put ./" in missing.stderr
    desk.script("exit 1")
    done = desk.run(30, status=1)
    assert "every trial failed" in done.stderr and done.stdout == "" and len(desk.calls) == 8
    desk.script(SCORE)
    result = desk.result(30)
    assert (result["feedback"], result["run"]["trials"], len(desk.calls)) == (22, 30, 30)
    assert "failed" not in result


def test_a_run_of_failures_stops_it(desk):
    desk.script('[ "$(wc -l < calls)" -le 4 ] || exit 1', SCORE)
    assert "3 trials in a row" in desk.run(30, "--max-failures", 3, status=1).stderr
    assert len(desk.calls) == 7


def test_it_stops_at_the_tolerance_and_stays_stopped(desk):
    result = desk.result(100, "--tolerance", 0.1, "--seed", 1)
    assert result["run"]["ended_by"] == "tolerance" and result["probability_within"] >= 0.95
    assert result["arm"] == "9" and 60 <= len(desk.calls) < 80
    assert desk.result(100, "--tolerance", 0.1, "--seed", 1)["run"]["new_trials"] == 0


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_after_a_crash_it_runs_again_only_what_did_not_finish(desk, tmp_path, ending):
    desk.script(GATE, SCORE)
    with desk.start(12, "--seed", 5, "--no-steer") as run:
        eventually(lambda: desk.has("waiting"))
        os.killpg(run.pid, ending)
        assert run.wait() == (130 if ending == signal.SIGTERM else -ending)
    resumed = desk.result(13, "--seed", 5)
    assert (resumed["run"]["trials"], resumed["run"]["cut_short"]) == (13, 1)
    unbroken = Desk(tmp_path)
    assert resumed["ranking"] == unbroken.result(12, "--seed", 5, "--no-steer")["ranking"]
    assert desk.calls == unbroken.calls[:6] + unbroken.calls[5:]


def test_ctrl_c_lets_the_running_trial_finish(desk):
    desk.script(GATE, SCORE)
    with desk.start(12) as run:
        eventually(lambda: desk.has("waiting"))
        os.killpg(run.pid, signal.SIGINT)
        desk.await_log("Ctrl-C again")
        desk.write("go", "")
        assert run.wait() == 130
    assert desk.result(12)["run"]["new_trials"] == 6
    assert len(set(desk.calls)) == len(desk.calls) == 12


def test_a_second_ctrl_c_ends_it_and_a_second_run_is_kept_out(desk):
    desk.script(GATE, SCORE)
    with desk.start(12) as run:
        eventually(lambda: desk.has("waiting"))
        os.killpg(run.pid, signal.SIGINT)
        desk.await_log("Ctrl-C again")
        assert "another run" in desk.run(12, status=7).stderr
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait() == 130
    assert [trial.get("cut_short") for trial in desk.trials] == [None] * 5 + [True]
    assert processes_in(desk.folder) == []


def test_a_trial_that_ends_while_the_run_is_frozen_is_kept(desk):
    desk.script(GATE, SCORE)
    with desk.start(12) as run:
        eventually(lambda: desk.has("waiting"))
        run.send_signal(signal.SIGSTOP)
        desk.write("go", "")
        eventually(lambda: len(desk.trials) == 6)
    assert desk.result(12)["feedback"] == len(desk.calls) == 12


def test_the_record_of_trials_is_enough_to_resume(desk):
    desk.run(5)
    for database in (desk.folder / "blindpick-run").glob("*.db*"):
        database.unlink()
    with open(desk.folder / "blindpick-run/trials.jsonl", "a") as record:
        record.write('{"round":6,"arm":"1","ta')
    assert desk.result(8)["feedback"] == len(desk.calls) == len(desk.trials) == 8


def test_what_would_change_the_meaning_of_a_score_is_refused(desk):
    desk.run(3)
    assert "changed: goal)" in desk.run(6, "--goal", "minimize", status=5).stderr
    assert "changed: command)" in desk.run(6, command=["echo", "{arm}", "{task}"], status=5).stderr
    gone = desk.calls[0][1]
    desk.write("tasks.txt", "\n".join(task for task in TASKS if task != gone))
    assert f"(changed: tasks), and the task '{gone}'" in desk.run(6, status=5).stderr
    assert len(desk.calls) == len(desk.trials) == 3


def test_given_daemons_may_go_away_in_the_middle(desk, sampler, recommender):
    desk.script(GATE, SCORE)
    env = urls(sampler, recommender)
    with desk.start(12, "--name", "mine", env=env) as run:
        eventually(lambda: desk.has("waiting"))
        recommender.kill()
        desk.write("go", "")
        assert run.wait() == 7
    recommender.start()
    desk.run(12, "--name", "mine", env=env)
    assert recommender.get("mine").ok()["feedback"] == len(desk.calls) == 12
    assert not desk.has("blindpick-run/sampler.db")


def test_a_terminal_shows_progress_and_the_leader(desk):
    desk.script(GATE, SCORE)
    with on_terminal(*desk.words(12), cwd=desk.folder) as screen:
        screen.until(rb"] 5/12  [^\r]*leader")
        desk.write("go", "")
        screen.until(rb"Recommended")


def test_the_help_opens_with_twenty_options_and_gives_those_of_files_once():
    text = blindpick("run", "--help").stdout
    title, main = re.search(r"^([A-Z][a-z ]+):\n(.*?)\n\n", text, re.M | re.S).groups()
    assert (title, len(re.findall(r"^  --", main, re.M))) == ("Main options", 20)
    assert text.count("-drop ") == 1 and "--{history,kernel,prior-mean,price,observed}-drop" in text


@pytest.mark.parametrize("words, cause", [
    ("--arm a -- x {arm}", "--budget"),
    ("--budget 1 -- x {arm}", "needs the arms"),
    ("--budget 1 --arm a -- x", "no {arm}"),
    ("--budget 1 --arm a -- x {arm} {task}", "--tasks"),
    ("--budget 1 --arm a --confidence 95 -- x {arm}", "--confidence"),
    ("--budget 1 --arm a --steer --no-steer -- x {arm}", "--no-steer"),
    ("--max-spend 0 --arm a -- x {arm}", "--max-spend"),
    ("--budget 1 --arm a --finite -- x {arm}", "--tasks"),
    ("--budget 1 --arm a --price-weight cheap -- x {arm}", "--price-weight"),
    ("--budget 1 --arm a --shortlists 2 --estimator empirical -- x {arm}", "bayes"),
    ("--budget 1 --arm a --tolerance 1 --estimator empirical -- x {arm}", "bayes"),
])
def test_a_wrong_command_line_leaves_nothing(desk, words, cause):
    assert cause in blindpick("run", *words.split(), status=2, cwd=desk.folder).stderr
    assert not desk.has("blindpick-run")
