"""blindpick run with a command that prints an answer."""
import csv
import io
import json

import pytest

from support.answers import as_csv
from support.cli import blindpick, blindpick_json, urls

TRUTHS = {f"t{number}": str(number % 3) for number in range(40)}
# The arms "a" and "b" make the same mistake on every other task, and "c" makes none.
SAYS = """n=${2#t}; echo "$1 $2" >> calls
if [ "$1" != c ] && [ $((n % 2)) = 0 ]; then n=$((n + 1)); fi
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "tasks.txt").write_text("\n".join(TRUTHS))
    (tmp_path / "gold.csv").write_text(as_csv("task,truth", TRUTHS.items()))

    def start(budget, *options, prints="echo $((n % 3))", status=0, env=None):
        (tmp_path / "say.sh").write_text(SAYS + prints)
        done = blindpick("run", "--arm", "a", "--arm", "b", "--arm", "c", "--tasks", "tasks.txt",
                         "--budget", budget, "--seed", 1, "--json", *options, "--", "sh", "say.sh",
                         "{arm}", "{task}", cwd=tmp_path, status=status, env=env)
        return json.loads(done.stdout) if status == 0 else done.stderr

    return start


def calls(folder):
    return (folder / "calls").read_text().splitlines()


def test_agreement_never_stops_a_run_and_gold_does(run, tmp_path):
    options = ["--tolerance", 0.05, "--no-steer"]
    unchecked = run(90, "--answers", *options)
    assert unchecked["verdict"]["reason"] == "unchecked" and len(calls(tmp_path)) == 90
    assert "command" in run(90, *options, status=5)
    checked = run(120, "--gold", "gold.csv", *options)
    assert checked["verdict"]["stop"] and checked["arm"] == "c" and len(calls(tmp_path)) == 90


def test_gold_gives_what_a_scoring_command_would(run):
    graded = run(45, "--gold", "gold.csv", prints="""echo "{\\"answer\\": $((n % 3))}" """)
    scored = run(45, "--state", "scored", prints="echo $((n == ${2#t}))")
    assert graded["ranking"] == scored["ranking"]


def test_people_see_their_own_tasks_behind_the_pseudonyms(run, tmp_path, sampler, recommender):
    env = urls(sampler, recommender)
    run(60, "--answers", "--name", "hidden", env=env)
    before = sampler.get("hidden/schedule").body
    folder = ["--state", tmp_path / "blindpick-run"]
    task = blindpick_json("checks", *folder)["checks"][0]["task"]
    assert f"Task: {task}\n" in blindpick("check", *folder, stdin=TRUTHS[task]).stdout
    assert blindpick("gold", *folder).stdout == f"task,answer\n{task},{TRUTHS[task]}\n"
    blindpick("gold", *folder, tmp_path / "gold.csv")
    labels = list(csv.DictReader(io.StringIO(blindpick("labels", *folder).stdout)))
    assert len(labels) == 20 and all(row["answer"] == TRUTHS[row["task"]] for row in labels)
    assert task not in [row["task"] for row in recommender.get("hidden/gold").ok()["gold"]]
    assert sampler.get("hidden/schedule").body == before


def test_answers_outlast_the_databases(run, tmp_path):
    before = run(30, "--gold", "gold.csv")
    for database in (tmp_path / "blindpick-run").glob("*.db*"):
        database.unlink()
    after = run(30, "--gold", "gold.csv")
    assert len(calls(tmp_path)) == 30
    assert [(row["arm"], row["observed_mean"]) for row in after["ranking"]] == [
        (row["arm"], row["observed_mean"]) for row in before["ranking"]]


@pytest.mark.parametrize("prints", ["true", "printf %05000d 1", "printf '\\377'",
                                    """echo '{"cost": 1}'"""])
def test_a_line_that_is_no_answer_is_a_failure(run, prints):
    result = run(12, "--answers", "--no-steer",
                 prints=f"if [ $1 = a ]; then {prints}; else echo cat; fi")
    assert result["failed"] == 4 and {row["arm"] for row in result["ranking"]} == {"b", "c"}


def test_gold_for_other_tasks_is_refused_before_any_trial(run, tmp_path):
    (tmp_path / "other.csv").write_text("task,truth\nx,1\n")
    assert "no line of --tasks" in run(9, "--gold", "other.csv", status=3)
    assert not (tmp_path / "calls").exists()
