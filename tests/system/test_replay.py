"""`blindpick replay`, against tables whose answers are known and against a replay in NumPy."""
import contextlib
import json
import os
import pty
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

from support.paths import BIN, real_data

BASELINE = ("--schedule", "round_robin", "--estimator", "empirical")
QUICK = ("--rounds", "20,60", "--repeats", "4")


def run(*arguments, **options):
    return subprocess.run([BIN / "blindpick", "replay", *map(str, arguments)], text=True,
                          **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options})


def replay(*arguments):
    finished = run(*arguments, "--json")
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def figures(result, name="regret", method=0):
    return [budget[name] for budget in result["methods"][method]["budgets"]]


@pytest.fixture
def table(tmp_path):
    def write(rows, name="scores.csv", order=None):
        rows = np.asarray(rows, dtype=float)
        lines = [",".join(["arm", *(f"t{task}" for task in range(rows.shape[1]))])]
        for arm in range(len(rows)) if order is None else order:
            lines.append(",".join([f"a{arm}", *("" if np.isnan(x) else repr(x)
                                                for x in rows[arm].tolist())]))
        (tmp_path / name).write_text("\n".join(lines) + "\n")
        return tmp_path / name
    return write


@pytest.fixture
def groups(tmp_path):
    def write(*names):
        path = tmp_path / "groups.csv"
        path.write_text("task,group\n" + "".join(f"t{i},{name}\n" for i, name in enumerate(names)))
        return "--groups", path
    return write


@pytest.fixture
def crowd():
    rng = np.random.default_rng(1)
    return rng.normal(size=(12, 1)) + rng.normal(size=(12, 30)) + 2 * rng.normal(size=30)


def test_round_robin_agrees_with_a_replay_in_numpy(table, groups, crowd):
    result = replay(table(crowd), *groups(*"xy" * 15), *BASELINE, "--rounds", "36",
                    "--repeats", "1500")
    rng = np.random.default_rng(2)
    played, history_only = [], []
    for own, past in [(crowd[:, ::2], crowd[:, 1::2]), (crowd[:, 1::2], crowd[:, ::2])]:
        gaps = own.mean(axis=1).max() - own.mean(axis=1)
        draws = own[np.arange(12)[:, None], rng.integers(15, size=(40000, 12, 3))]
        played.append(gaps[draws.mean(axis=2).argmax(axis=1)] / gaps.mean())
        history_only.append(gaps[past.mean(axis=1).argmax()] / gaps.mean())
    error = np.sqrt(np.var(played, axis=1).sum() / 1500) / 2
    assert figures(result, "standard_error") == pytest.approx([error], rel=0.1)
    assert figures(result) == pytest.approx([np.mean(played)], abs=3 * error)
    assert [group["history_only"] for group in result["groups"]] == pytest.approx(history_only)


def test_the_requesters_tasks_stay_out_of_the_history(table, groups):
    scores = table([[9, 9, 0, 0.1], [0, 0, 1, 1.1]])
    result = replay(scores, *groups("own", "own", "", ""), "--keep", "*", "--rounds", "1,40",
                    "--repeats", "4")
    assert result["groups"] == [{"group": "own", "arms": 2, "tasks": 2, "gap": 4.5,
                                 "history_only": 2}]
    assert figures(result) == [2, 0]


def test_minimize_mirrors_maximize(table, crowd):
    high = replay(table(crowd), *QUICK, *BASELINE)
    low = replay(table(-crowd), *QUICK, *BASELINE, "--goal", "minimize")
    assert (low["methods"], low["groups"]) == (high["methods"], high["groups"])


def test_figures_depend_on_the_seed_and_not_on_the_threads(table, crowd):
    options = (table(crowd), *QUICK, "--tolerance", "0.2", "--arms-per-task", "1,3")
    alone = replay(*options, "--threads", "1")
    assert replay(*options, "--threads", "5") == alone
    assert replay(*options, "--seed", "2")["methods"] != alone["methods"]


def test_missing_cells_are_not_zeros(table, groups):
    gone = np.nan
    scores = table([[-1, gone, gone, -3], [-2, -2, -1, -4], [gone, gone, 5, 5]])
    result = replay(scores, *groups("own", "own", "", ""), *QUICK, *BASELINE)
    assert result["groups"] == [{"group": "own", "arms": 2, "tasks": 2, "gap": 0.5,
                                 "history_only": 0}]
    assert figures(result) == [0, 0]


def test_the_order_of_the_file_does_not_break_ties(table, groups):
    # After one round each, the better arm is ahead or level with equal chance.
    result = replay(table([[0, 1], [0, 0]]), *groups("g", "g"), *BASELINE, "--rounds", "2",
                    "--repeats", "2000")
    assert figures(result) == pytest.approx([0.5], abs=0.06)


def test_a_shared_task_cancels_its_difficulty(table):
    scores = np.arange(4)[:, None] + 100 * np.random.default_rng(1).normal(size=30)
    result = replay(table(scores), *BASELINE, "--arms-per-task", "4", "--rounds", "8")
    assert figures(result) == [0] and figures(result, method=1)[0] > 0.7


def test_a_kernel_is_joined_by_arm_and_no_pick_counts_as_average(table):
    rng = np.random.default_rng(1)
    kernel = rng.normal(size=(20, 3))
    options = (table(np.tile(kernel @ rng.normal(size=(3, 1)), 6)), "--use-history", "none",
               "--schedule", "spanner", "--estimator", "least_squares", "--rounds", "2,3")
    result = replay(*options, "--kernel", table(kernel, "kernel.csv", rng.permutation(20)))
    assert (figures(result), figures(result, "unanswered")) == ([1, 0], [1, 0])
    refused = run(*options, "--kernel", table(kernel[:19], "short.csv"))
    assert refused.returncode == 3 and "short.csv" in refused.stderr and "'a19'" in refused.stderr


def test_a_shuffled_history_misleads(table, crowd):
    options = (table(crowd), "--rounds", "1", "--repeats", "50")
    shuffled = replay(*options, "--use-history", "shuffled")
    assert shuffled["history_only"] == pytest.approx(1)
    assert figures(shuffled) == pytest.approx([1], abs=0.2)
    assert figures(replay(*options))[0] < 0.4


def test_a_reward_range_holds_back_stops_that_a_seldom_disaster_would_undo(table):
    # The first arm leads by 0.01 on 97 tasks, and scores 0 on the other three.
    scores = np.array([[0.9], [0.89]]) + np.random.default_rng(1).normal(0, 0.002, (2, 100))
    scores[0, :3] = 0
    options = (table(scores), "--keep", "*", "--folds", "1", "--rounds", "60", "--repeats", "40",
               "--tolerance", "0.005")
    unbounded = replay(*options)["methods"][0]["stopping"]
    bounded = replay(*options, "--reward-range", "0,1")["methods"][0]["stopping"]
    assert bounded["wrong"] <= 2 and bounded["wrong"] < unbounded["wrong"]


@pytest.mark.parametrize("bounds, status, cause", [
    ("0,1", 3, "a score of 'a1', 2, is outside --reward-range 0,1"),
    ("1,0", 2, "--reward-range: its low end"), ("1", 2, "--reward-range: expected one pair")])
def test_a_reward_range_must_hold_the_scores(table, bounds, status, cause):
    refused = run(table([[0, 1], [2, 1]]), "--reward-range", bounds)
    assert refused.returncode == status and cause in refused.stderr


def test_stopping_is_recorded(table, crowd):
    result = replay(table(crowd), *QUICK, "--tolerance", "100")
    stopping = result["methods"][0]["stopping"]
    assert [stopping[key] for key in ("runs", "stopped", "wrong", "mean_rounds")] == [12, 12, 0, 60]
    assert stopping["calibration"][-1]["within"] == 1
    assert result["methods"][1]["stopping"] is None


def test_the_confidence_decides_when_it_stops(table, crowd):
    def stopping(confidence):
        return replay(table(crowd), "--rounds", 2000, "--repeats", 4, "--tolerance", 0.5,
                      "--confidence", confidence)["methods"][0]["stopping"]

    assert stopping(0.6)["mean_rounds"] < stopping(0.99)["mean_rounds"] / 1.5


def test_teams_are_those_of_run_unless_told(table, crowd):
    def teams(*options):
        return [method["arms_per_task"]
                for method in replay(table(crowd), *QUICK, *options)["methods"]]

    assert (teams(), teams("--use-history", "none")) == ([2, 1], [8, 1])
    assert teams("--arms-per-task", 3) == [3, 1] and teams("--schedule", "random") == [1, 1]


def test_the_history_is_fitted_with_its_groups(table, groups, tmp_path):
    rng = np.random.default_rng(1)
    scores = table(np.repeat(rng.normal(size=(12, 4)), 30, axis=1) + rng.normal(size=(12, 120)))
    (tmp_path / "one.csv").write_text("task,group\n" + "".join(f"t{i},g\n" for i in range(120)))
    options = (scores, *groups(*np.repeat(list("wxyz"), 30)), "--rounds", 10, "--repeats", 8)
    blind = replay(*options, "--history-groups", tmp_path / "one.csv")
    assert figures(replay(*options), "coverage") > figures(blind, "coverage")


@pytest.mark.parametrize("rounds", ["30", "10,30,90"])
def test_tables_and_plot_show_both_baselines(table, crowd, tmp_path, rounds):
    finished = run(table(crowd), "--rounds", rounds, "--repeats", "3", "--tolerance", "0.5",
                   "--plot", tmp_path / "plot.svg")
    assert (finished.returncode, finished.stderr) == (0, "")
    svg = (tmp_path / "plot.svg").read_text()
    words = list(ElementTree.fromstring(svg).itertext())
    for label in ("auto + bayes", "round_robin + empirical", "history only, no feedback"):
        assert label in finished.stdout and label in words
    assert "±" in finished.stdout and "nan" not in finished.stdout + svg


def test_without_a_plot_it_says_how_to_get_one(table, crowd):
    assert run(table(crowd), *QUICK).stdout.endswith(
        "\n\nFor a plot of this, add --plot regret.svg\n")


def test_a_terminal_gets_a_progress_bar(table, crowd):
    screen, terminal = pty.openpty()
    finished = run(table(crowd), *QUICK, stderr=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as reader, contextlib.suppress(OSError):
        while chunk := reader.read(4096):
            shown += chunk
    assert finished.returncode == 0 and b"runs" in shown


@pytest.mark.parametrize("options, status, naming", [
    (("--rounds", "50,20"), 2, "above the one before"),
    (("--rounds", "50,"), 2, "--rounds"),
    (("--repeats", "1"), 2, "--repeats"),
    (("--tolerance", "-1"), 2, "--tolerance"),
    (("--folds", "2", "--groups", "any.csv"), 2, "not both"),
    (("--estimator", "unbiased"), 3, "'random' or 'john'"),
    (("--arms-per-task", "13"), 3, "12 arms"),
    (("--groups", "absent.csv"), 3, "absent.csv"),
])
def test_refusals(table, crowd, options, status, naming):
    finished = run(table(crowd), *options)
    assert (finished.returncode, finished.stdout) == (status, "") and naming in finished.stderr


def test_groups_without_a_best_arm_are_left_out(table, groups):
    finished = run(table([[1, 1], [1, 0]]), *groups("level", "uneven"), *QUICK)
    assert finished.returncode == 0 and "1 of the 2 groups" in finished.stderr
    finished = run(table([[1, 2], [1, 2]]), *QUICK)
    assert finished.returncode == 3 and "no best arm" in finished.stderr


def test_too_many_groups_are_refused(table, groups):
    finished = run(table(np.eye(2, 1001)), *groups(*range(1001)))
    assert finished.returncode == 3 and "1001 groups" in finished.stderr


def test_baselines_on_real_scores_match_an_independent_replay():
    results = [replay(real_data(f"{name}/scores.csv"), "--groups", real_data(f"{name}/groups.csv"),
                      *BASELINE, "--use-history", "none", "--rounds", "50,200,1000",
                      "--repeats", "60") for name in ("bluebirds", "swebench", "oboe", "openclip")]
    assert [result["history_only"] for result in results] == pytest.approx(
        [0.176, 0.211, 0.071, 0.070], abs=0.001)
    assert np.mean([figures(result) for result in results], axis=0) == pytest.approx(
        [0.624, 0.519, 0.267], abs=0.04)


def test_among_many_arms_coverage_is_of_a_sample_and_always_of_the_pick(table):
    rng = np.random.default_rng(1)
    rows = np.sort(rng.normal(size=(2000, 1)), axis=0) + rng.normal(size=(2000, 30))
    for seed in range(3):
        result = replay(table(rows), "--rounds", 200, "--repeats", 2, "--seed", seed)
        assert figures(result, "coverage")[0] > 0.8
        assert round(6 * figures(result, "pick_coverage")[0], 6) in range(7)  # of six runs
