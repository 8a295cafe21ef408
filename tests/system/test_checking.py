"""The client's commands for answers: gold, checks, labels, check and rank."""
import csv
import io
import json
import os
import pty
import re
import signal
import subprocess
import termios

import pytest

from support.answers import answered, as_csv, create, made_up, stored_gold
from support.cli import Screen, blindpick, blindpick_json, environment, processes_in, urls
from support.daemons import carry
from support.paths import BIN


@pytest.fixture
def env(sampler, recommender):
    return urls(sampler, recommender)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_gold_checks_and_labels(sampler, recommender, env):
    truths = answered(sampler, recommender)
    checks = blindpick_json("checks", "crowd", "--count", 3, env=env)
    assert checks == recommender.get("crowd/checks?count=3").ok()
    assert checks["checks"][0]["task"] in blindpick("checks", "crowd", env=env).stdout
    known = as_csv("item,truth", [*list(truths.items())[:5], ("t9", "")])
    assert "Accepted 5 right" in blindpick("gold", "crowd", "-", stdin=known, env=env).stdout
    one = ["gold", "crowd", "--task", "t0"]
    blindpick(*one, "--answer", "=emu", env=env, status=5)
    blindpick(*one, "--answer", "=emu", "--replace", env=env)
    blindpick("gold", "crowd", "--task", "t1", "--retract", env=env)
    blindpick(*one, env=env, status=2)
    listed = blindpick("gold", "crowd", env=env).stdout
    assert [row["task"] for row in rows_of(listed)] == ["t0", "t2", "t3", "t4"]
    assert "4 duplicates" in blindpick("gold", "crowd", "-", stdin=listed, env=env).stdout
    labels = blindpick("labels", "crowd", env=env).stdout
    assert labels.encode() == recommender.get("crowd/labels?format=csv").body
    assert blindpick_json("labels", "crowd", env=env) == recommender.get("crowd/labels").ok()


def test_one_answer_is_given_and_corrected(sampler, recommender, env):
    create(sampler, recommender)
    sampler.post("crowd/rounds", {"tasks": ["a"]}).ok()
    carry(sampler, recommender, "crowd")
    blindpick("feedback", "crowd", "--task", "a", "--answer", "owl", env=env)
    blindpick("correct", "crowd", 1, "--answer", "jay", env=env)
    assert rows_of(blindpick("export", "crowd", env=env).stdout)[0]["answer"] == "jay"


@pytest.mark.parametrize("ending", ["q", "interrupt"])
def test_a_person_checks_with_one_key(sampler, recommender, env, ending):
    truths = answered(sampler, recommender)
    ours, terminal = pty.openpty()
    usual = termios.tcgetattr(terminal)
    process = subprocess.Popen([BIN / "blindpick", "check", "crowd", "--tolerance", "0.05"],
                               stdin=terminal, stdout=terminal, stderr=terminal,
                               env=environment(env))

    def press(key):
        os.write(ours, key.encode())
        shown = Screen(ours).until(rb"q quit\r\n|answer is: ").decode()
        task = re.search(r"Task: (\S+)", shown)
        keys = {said: key for key, said in re.findall(r"\[(.)\] (\w+)", shown)}
        return task and task[1], keys, shown

    try:
        first, keys, _ = press("")
        second, _, shown = press(keys[truths[first]])
        assert "checked 1 of 60" in shown
        third, *_ = press("s")
        press("t")
        fourth, *_ = press("sun bird\n")
        assert len({first, second, third, fourth}) == 4
        assert stored_gold(recommender) == {first: truths[first], third: "sun bird"}
        assert [press("u")[0], press("u")[0]] == [third, second]
        os.write(ours, b"q") if ending == "q" else process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 0
        assert termios.tcgetattr(terminal) == usual
    finally:
        process.kill()
        os.close(ours)
        os.close(terminal)
    assert list(stored_gold(recommender)) == [first]
    assert f"Task: {second}\n" in blindpick("check", "crowd", "--tolerance", 0.05, env=env).stdout


@pytest.mark.parametrize("said, key, truth", [
    ([3, 0], "3", 3), (["C", "A"], "c", "C"), ([12, 2], "a", 12), (["\x1b[2Jb", "a"], "2", "a")])
def test_a_key_is_never_taken_for_another_answer(sampler, recommender, env, said, key, truth):
    create(sampler, recommender)
    recommender.post("crowd/observations", [{"arm": arm, "task": "x", "answer": answer}
                                            for arm, answer in zip(["ann", "bo"], said)]).ok()
    shown = blindpick("check", "crowd", stdin="z1"[:1 + (truth == 12)] + key, env=env).stdout
    assert stored_gold(recommender) == {"x": truth} and "\x1b" not in shown


def batch(tasks):
    rows, truths = made_up(tasks)
    return as_csv("HITId,Reward,WorkerId,Input.truth,Answer.bird,Approve", [
        (row["task"], "$0.05", row["arm"], truths[row["task"]] if row["task"] < "t11" else "",
         row["answer"], "") for row in rows]), truths


def test_one_command_ranks_a_batch_file_and_keeps_its_checks(tmp_path):
    command = ["rank", "batch.csv", "--tool", "mturk", "--labels", "labels.csv"]

    def labels():
        return rows_of((tmp_path / "labels.csv").read_text())

    def checked():
        return {row["task"] for row in labels() if row["checked"] == "true"}

    (tmp_path / "batch.csv").write_text(batch(60)[0])
    assert blindpick_json(*command, cwd=tmp_path)["arm"] == "ann"
    assert checked() == {"t0", "t1", "t10"}
    assert "ann" in blindpick(*command, "--check", stdin="11q", cwd=tmp_path).stdout
    made = checked()
    assert len(made) == 5

    longer, truths = batch(90)
    (tmp_path / "batch.csv").write_text(longer)
    blindpick(*command, cwd=tmp_path)
    assert checked() == made and len(labels()) == 90
    folder = ["--state", "batch.csv.blindpick"]
    blindpick("gold", *folder, "-", "--replace", stdin=as_csv("task,gold", truths.items()),
              cwd=tmp_path)
    listed = json.loads(blindpick("labels", *folder, "--json", cwd=tmp_path).stdout)["labels"]
    assert {row["task"]: row["answer"] for row in listed} == truths
    assert processes_in(tmp_path) == []


def test_rank_takes_groups_and_notes_gold_for_other_tasks(tmp_path):
    rows = [(row["arm"], row["task"], row["answer"], ["", "odd", "other"][int(row["task"][1:]) % 3])
            for row in made_up()[0]]
    (tmp_path / "a.csv").write_text(as_csv("worker,task,answer,topic", rows))
    (tmp_path / "gold.csv").write_text("task,gold\nt1,owl\n2,jay\n")
    command = ["rank", "a.csv", "--by", "group"]
    assert "1 of the 2 tasks" in blindpick(*command, "--gold", "gold.csv", cwd=tmp_path).stderr
    answer = blindpick_json(*command, "--group-column", "topic", cwd=tmp_path)
    assert [row["group"] for row in answer["groups"]] == ["odd", "other"]
    assert answer["checking"]["checked"] == 1
    checks = blindpick_json("checks", "--state", "a.csv.blindpick", "--group", "odd", cwd=tmp_path)
    assert {int(row["task"][1:]) % 3 for row in checks["checks"]} == {1}


def test_rank_knows_that_a_share_lies_from_0_to_1(tmp_path):
    rows = [(arm, task, "owl" if arm == "ann" else "jay", "owl")
            for arm in ("ann", "bo") for task in range(15)]
    (tmp_path / "a.csv").write_text(as_csv("worker,task,answer,gold", rows))
    answer = blindpick_json("rank", "a.csv", "--tolerance", 0.1, cwd=tmp_path)
    assert answer["verdict"]["stop"]
    assert all(0 <= row["lower"] and row["upper"] <= 1 for row in answer["ranking"])


def test_rank_says_what_it_cannot_read(tmp_path):
    (tmp_path / "a.csv").write_text("worker,task,first,second\nann,1,a,b\n")
    assert "--answer-column" in blindpick("rank", "a.csv", cwd=tmp_path, status=3).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_rank_passes_over_no_slip_in_silence(tmp_path):
    (tmp_path / "a.csv").write_text("worker,task,answer,group\nann,1,a,law\nAnn,2,b,law.\n")
    (tmp_path / "gold.csv").write_text("task,gold\n1,\n")
    said = blindpick("rank", "a.csv", "--gold", "gold.csv", cwd=tmp_path, status=3).stderr
    for slip in "'Ann' count as two arms", "'law.' count as two groups", "has no right answer":
        assert slip in said


def test_the_demo_shows_checks_at_work():
    before, after = (blindpick_json("demo", "--checks", count) for count in (0, 40))
    assert before["recommendation"]["verdict"]["reason"] == "unchecked"
    assert after["recommendation"]["checking"]["checked"] == 40
    assert after["labels_right"] > before["labels_right"]
    assert "labels right" in blindpick("demo", "--checks", 7).stdout


@pytest.fixture
def votes(tmp_path):
    """Answers and their gold, and the same as scores."""
    rows, truths = made_up(100)
    (tmp_path / "votes.csv").write_text(as_csv("worker,question,answer", map(dict.values, rows)))
    (tmp_path / "truth.csv").write_text(as_csv("question,truth", truths.items()))
    (tmp_path / "scores.csv").write_text(as_csv("arm,task,score", [
        (row["arm"], row["task"], int(row["answer"] == truths[row["task"]])) for row in rows]))
    return tmp_path


def test_a_history_of_answers_gives_what_its_scores_would(votes, sampler, env):
    for name, *flags in [("a", "votes.csv", "--history-gold", "truth.csv"), ("b", "scores.csv")]:
        blindpick("create", name, "--seed", 1, "--history", *flags, cwd=votes, env=env)
    assert sampler.get("a/schedule").ok()["entries"] == sampler.get("b/schedule").ok()["entries"]
    brief = ["--rounds", 30, "--repeats", 2]
    assert (blindpick_json("replay", "votes.csv", "--gold", "truth.csv", *brief, cwd=votes) ==
            blindpick_json("replay", "scores.csv", *brief, cwd=votes))
    (votes / "truth.csv").write_text("question,truth\nother,owl\n")
    assert "none of the 500" in blindpick("create", "c", "--history", "votes.csv", "--history-gold",
                                          "truth.csv", cwd=votes, env=env, status=3).stderr


def test_replay_backtests_checks(votes):
    command = ["replay", "votes.csv", "--gold", "truth.csv", "--checks", "0,20,999", "--repeats", 4,
               "--tolerance", 0.05]
    result = blindpick_json(*command, "--threads", 1, cwd=votes)
    assert result == blindpick_json(*command, "--threads", 2, cwd=votes)
    none, some, every = ({name: figure["mean"] for name, figure in row.items() if name != "checks"}
                         for row in result["results"])
    assert none["sure"] == 0 and none["regret_of_checks_alone"] == pytest.approx(1)
    assert none["labels_right"] < some["labels_right"] < every["labels_right"] == 1
    assert every["regret"] == every["regret_of_checks_alone"] == 0
    assert "sure and wrong" in blindpick(*command, cwd=votes).stdout
    blindpick(*command, "--rounds", 50, cwd=votes, status=2)
