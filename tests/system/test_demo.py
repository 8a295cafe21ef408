"""blindpick demo, which starts its own daemons."""
import json
import os
import re
import shutil
import signal
import urllib.request

import numpy as np
import pytest

from support.cli import background, blindpick, blindpick_json, eventually, processes_in
from support.paths import BIN, real_data


@pytest.fixture
def place(tmp_path):
    """Options that run the demo in a folder of its own, where it must leave nothing."""
    folder = tmp_path / "place"
    folder.mkdir()
    yield {"cwd": folder, "env": {"TMPDIR": folder}}
    assert processes_in(folder) == [] and list(folder.iterdir()) == []


def test_a_generated_crowd_says_so_and_repeats(place):
    place["env"]["BLINDPICK_TOKEN_FILE"] = "meant-for-another-daemon"
    shown = blindpick("demo", **place).stdout
    assert "generated" in shown and "Trials spent:       400" in shown
    result = blindpick_json("demo", **place)
    assert f"Recommended worker: {result['arm']}\n" in shown
    assert f"True rank:          {result['true_rank']} of 60\n" in shown
    assert result["recommendation"]["estimator"] == "bayes"
    assert result["recommendation"]["feedback"] == 400


@pytest.mark.parametrize("goal, pick", [("maximize", 'c, "the best"'), ("minimize", "a")])
def test_the_truth_comes_from_the_file(place, goal, pick):
    noise = np.random.default_rng(1).normal(size=(3, 20)) / 100
    rows = [",".join([name, *map(str, level + row)])
            for level, name, row in zip(range(3), ["a", "b", '"c, ""the best"""'], noise)]
    scores = "\n".join(["arm," + ",".join(f"t{task}" for task in range(20)), *rows])
    result = blindpick_json("demo", "-", "--goal", goal, "--budget", 30, stdin=scores, **place)
    assert (result["arm"], result["true_rank"], result["regret"]) == (pick, 1, 0)
    assert result["equal_shares_regret"] == 0 and not result["generated"]


def test_a_wrong_pick_has_its_rank_and_regret(place):
    scores = "arm,t,u\na,1,1\nb,4,4\nc,2.5,2.5\n"
    truth = {"a": (3, 3), "b": (1, 0), "c": (2, 1.5)}
    picks = [blindpick_json("demo", "-", "--budget", 1, "--seed", seed, "--schedule", "random",
                            "--estimator", "empirical", stdin=scores, **place) for seed in range(3)]
    assert all((pick["true_rank"], pick["regret"]) == truth[pick["arm"]] for pick in picks)
    assert any(pick["true_rank"] > 1 for pick in picks)
    assert picks[0]["equal_shares_regret"] == pytest.approx(1.5, abs=0.25)


def test_real_crowd(place):
    shown = blindpick("demo", real_data("bluebirds/scores.csv"), **place).stdout
    assert "39 workers and 108 tasks" in shown and "generated" not in shown
    assert int(re.search(r"True rank: +(\d+) of 39", shown)[1]) <= 10


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_the_page_stays_up_until_any_signal(place, tmp_path, ending):
    log = tmp_path / "log"
    with background(log, "demo", "--serve", "--budget", 16, **place) as demo:
        url = eventually(lambda: re.search(r"page is at (\S+)/#/demo ", log.read_text()))[1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"<html" in direct.open(url).read()
        experiment = json.load(direct.open(f"{url}/v1/experiments/demo"))
        assert (experiment["feedback"], experiment["reward_range"]) == (16, [0, 1])
        os.killpg(demo.pid, ending)
        assert demo.wait() == (0 if ending in (signal.SIGINT, signal.SIGTERM) else -ending)
    eventually(lambda: not processes_in(place["cwd"]))


def test_daemons_are_found_on_the_path(place, tmp_path):
    alone = shutil.copy(BIN / "blindpick", tmp_path)
    place["env"]["PATH"] = tmp_path
    assert "cannot run blindpick-" in blindpick("demo", program=alone, status=1, **place).stderr
    place["env"]["PATH"] = BIN
    blindpick("demo", "--budget", 16, program=alone, **place)


def test_a_bad_file_is_refused(place):
    assert "line 3" in blindpick("demo", "-", stdin="arm,t,u\na,1,1\nb,1,x\n", status=3,
                                 **place).stderr
    assert "two tasks" in blindpick("demo", "-", stdin="arm,t\na,1\nb,0\n", status=3,
                                    **place).stderr
