"""How blindpick run steers."""
import itertools
import json
import os
import random
import re
import signal
from collections import Counter, defaultdict

import pytest

from support.cli import eventually, urls
from support.desk import TASKS
from support.recorder import Recorder

pytest_plugins = ["support.desk"]

ARMS = [str(arm) for arm in range(10, 22)]
# The arms' means are in the order of their names. A task adds its own amount, and a little more
# that differs by arm.
NOISY = 'n=${2#t}; echo "$(($1 + n % 7 + ($1 * 7 + n * 13) % 5)).7319057"'


@pytest.fixture
def field(desk):
    desk.write("arms.txt", "\n".join(ARMS))
    desk.write("tasks.txt", "\n".join(f"t{number}" for number in range(200)))
    desk.script(NOISY)
    return desk


def lists_sent(recorder):
    bodies = (json.JSONDecoder().raw_decode('{"tasks"' + part)[0]
              for part in recorder.sent.decode().split('{"tasks"')[1:])
    sent = [body["available"] for body in bodies if "available" in body]
    return [arms for arms, _ in itertools.groupby(sent)]  # what is left goes to the last list


def test_it_says_exactly_what_it_revealed(field, sampler, recommender):
    with Recorder(sampler) as recorder:
        env = urls(recorder, recommender)
        result = field.result(160, "--shortlists", 2, "--name", "x", env=env)
        said = field.run(160, "--shortlists", 2, env=env).stdout
    lists = result["run"]["shortlists"]
    assert [shortlist["arms"] for shortlist in lists] == lists_sent(recorder) and len(lists) == 2
    assert b"7319057" not in recorder.sent and result["revealed"]["shortlists"] == 2
    assert result["arm"] == "21" and 150 <= len(field.calls) <= 160
    assert "Revealed to the sampler: 2 shortlists" in said
    ends = [shortlist["after_trials"] for shortlist in lists[1:]] + [len(field.calls)]
    for shortlist, end in zip(lists, ends):
        assert shortlist["arms"] == sorted(shortlist["arms"]) and "21" in shortlist["arms"]
        assert f"{len(shortlist['arms'])} arms: {', '.join(shortlist['arms'])}\n" in said
        teams = defaultdict(list)
        for arm, task in field.calls[shortlist["after_trials"]:end]:
            teams[task].append(arm)
        *whole, last = teams.values()  # which the budget may cut short
        assert whole and all(sorted(team) == shortlist["arms"] for team in whole)
        assert set(last) <= set(shortlist["arms"])


def test_it_works_with_select_jobs_and_failures(field):
    field.script('[ "$1" != 21 ] && [ "$1$2" != 19t3 ] || exit 1',
                 '[ "$(wc -l < calls)" != 30 ] || exit 75', NOISY)
    result = field.result(200, "--steer", "--select", 2, "--jobs", 3, "--retry-wait", 0.01)
    pulls = Counter(trial["arm"] for trial in field.trials)
    assert sorted(result["arms"]) == ["19", "20"] and len(field.trials) <= 200
    assert pulls["20"] > 2 * max(pulls["10"], pulls["21"])


def test_it_stops_at_the_tolerance(field):
    result = field.result(400, "--steer", "--tolerance", 1.5, "--seed", 1)
    assert result["run"]["ended_by"] == "tolerance" and result["arm"] in ("20", "21")


def test_a_crash_in_a_stage_reveals_no_more_lists(field):
    field.script('[ "$(wc -l < calls)" != 100 ] || { touch waiting; sleep 600; }', NOISY)
    with field.start(160, "--shortlists", 3, "--seed", 1) as run:
        eventually(lambda: field.has("waiting"))
        os.killpg(run.pid, signal.SIGKILL)
    resumed = field.result(161, "--shortlists", 3, "--seed", 1)
    unbroken = field.result(160, "--shortlists", 3, "--seed", 1, "--state", "other")
    assert [shortlist["arms"] for shortlist in resumed["run"]["shortlists"]] == [
        shortlist["arms"] for shortlist in unbroken["run"]["shortlists"]]
    assert resumed["ranking"] == unbroken["ranking"]
    longer = field.result(175, "--shortlists", 3, "--seed", 1)
    assert longer["run"]["new_trials"] > 0
    assert longer["run"]["shortlists"] == resumed["run"]["shortlists"]


def test_a_fixed_benchmark_is_known_exactly_in_the_end(field):
    field.write("tasks.txt", "\n".join(TASKS[:10]))
    result = field.result(500, "--steer", "--finite")
    leader = result["ranking"][0]
    assert (result["arm"], result["run"]["ended_by"], leader["pulls"]) == ("21", "tasks", 10)
    assert leader["lower"] == leader["upper"] == pytest.approx(leader["observed_mean"])
    assert len(set(field.calls)) == len(field.calls)


@pytest.mark.parametrize("options", [["--steer", "--finite"], ["--steer"]], ids=str)
def test_a_newcomer_is_tried_although_every_task_has_gone_out(field, options):
    field.write("tasks.txt", "\n".join(TASKS[:10]))
    assert field.result(90, *options)["arm"] == "21"
    field.write("arms.txt", "\n".join(ARMS + ["30"]))
    result = field.result(130, *options)
    assert result["arm"] == "30" and len(set(field.calls)) == len(field.calls)


@pytest.mark.parametrize("options", [[], ["--tolerance", 0.2]], ids=["budget", "tolerance"])
def test_a_dear_newcomer_without_a_history_is_tried(field, options):
    draw = random.Random(1).random
    skills = dict(zip(ARMS, [0.3, 0.35, 0.4, 0.4, 0.45, 0.5, 0.5, 0.55, 0.66, 0.67, 0.68, 0.69]))
    field.write("past.csv", "arm,task,score\n" + "".join(
        f"{arm},h{task},{int(draw() < skills[arm])}\n" for arm in ARMS for task in range(200)))
    field.write("right", "".join(f"{arm} t{task}\n" for arm in [*ARMS, "new"]
                                 for task in range(200) if draw() < skills.get(arm, 1)))
    field.script('grep -cx "$1 $2" right; true')
    field.arms += ["--history", "past.csv", "--price", "prices.csv"]
    field.write("prices.csv", "arm,price\n" + "".join(f"{arm},1\n" for arm in ARMS))
    field.run(100, *options)
    field.write("arms.txt", "\n".join([*ARMS, "new"]))
    field.write("prices.csv", field.read("prices.csv") + "new,50\n")
    result = field.result(200, *options)
    assert "new" in dict(field.calls) and (options or result["arm"] == "new")


def test_it_steers_at_good_enough_and_stops_on_it(field):
    draw = random.Random(2).random
    field.write("arms.txt", "dear\ncheap\npoor\n")
    field.write("prices.csv", "arm,price\ndear,30\ncheap,1\npoor,1\n")
    field.write("right", "".join(
        f"{arm} t{task}\n" for arm, skill in [("dear", 0.9), ("cheap", 0.88), ("poor", 0.5)]
        for task in range(200) if draw() < skill))
    field.script('grep -cx "$1 $2" right; true')
    result = field.result(600, "--price", "prices.csv", "--good-enough", 0.15, "--confidence", 0.9)
    assert (result["arm"], result["run"]["ended_by"]) == ("cheap", "good_enough")
    assert result["verdict"]["stop"] and result["confidence"] == 0.9 and len(field.calls) < 300


def test_equal_scores_do_not_stop_it(field):
    field.script("echo 1")
    result = field.result(40, "--tolerance", 0.1)
    assert (result["run"]["ended_by"], result["verdict"]["reason"]) == ("budget", "too_early")


def test_a_run_can_start_to_steer_after_every_task_has_gone_out(field):
    field.write("tasks.txt", "\n".join(TASKS[:20]))
    field.run(60, "--arms-per-task", 2)
    result = field.result(100, "--steer", "--finite")
    assert result["arm"] == "21" and result["ranking"][0]["pulls"] in (19, 20)


def test_it_plans_with_money(field):
    field.write("prices.csv", "arm,price\n" + "".join(f"{arm},{int(arm) - 9}\n" for arm in ARMS))
    result = field.result(None, "--shortlists", 2, "--price", "prices.csv", "--max-spend", 1200)
    assert 1100 < sum(int(arm) - 9 for arm, _ in field.calls) <= 1200
    assert result["run"]["ended_by"] == "spend" and len(result["run"]["shortlists"]) == 2


def test_it_steers_on_its_own_daemons_and_says_nothing_of_privacy(field):
    done = field.run(120)
    assert Counter(arm for arm, _ in field.calls)["21"] > 15 and len(field.calls) == 120
    said = re.sub(r"file:\S+", "", done.stdout + done.stderr)
    assert not re.search("steer|shortlist|reveal|sampler", said, re.I)
    plain = field.result(120, "--no-steer", "--state", "other")
    assert plain["run"]["shortlists"] == [] and Counter(
        arm for arm, _ in field.calls[120:]) == dict.fromkeys(ARMS, 10)


def test_with_a_given_sampler_it_only_mentions_steering(desk, sampler, recommender):
    done = desk.run(30, "--json", env=urls(sampler, recommender))
    assert done.stderr.count("--steer") == 1 and json.loads(done.stdout)["run"]["shortlists"] == []


def test_good_enough_drops_a_hopeless_arm_though_the_budget_would_cover_it(desk):
    desk.write("prices.csv", "arm,price\n1,1\n2,1\n9,30\n")
    desk.script('[ "$1" != 1 ] || { echo "-9.${2#t}"; exit; }', 'echo "$(( (${2#t} + $1) % 2 ))"')
    desk.result(120, "--price", "prices.csv", "--good-enough", 0.01)
    arms = [arm for arm, _ in desk.calls]
    assert arms.count("2") == arms.count("9") == 40 and arms.count("1") < 20
