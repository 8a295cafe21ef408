"""Measures the calls at a bar: how many are wrong, and what steering saves over a fixed test.

The bars are the arms' median and upper quartile. A fixed test gives every arm the same tasks, and
is judged twice: by `bayes`, and by each arm's own count of right answers, with Jeffreys' prior.
"""
import argparse
import csv
import json
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
from real_sets import Bench, Result, heading, row
from scipy import stats
from support.paths import BIN, REAL_DATA

SETS = ["bluebirds", "swebench"]
FIXED_TASKS = 60
CHECKS = [10, 25, 50, 100]
COUNTED_TESTS = 1000


def read(path: Path) -> list[list[str]]:
    with path.open(newline="") as file:
        return list(csv.reader(file))[1:]


def bars(means: np.ndarray) -> list[float]:
    return [round(float(bar), 2) for bar in np.quantile(means, [0.5, 0.75])]


def cell(right: float, wrong: float) -> str:
    return f"{right:.1f} ({wrong / max(right + wrong, 1e-9):.1%})"


def calls_of(result: Result, method: int) -> str:
    figures = result["methods"][method]["budgets"][0]
    return cell(figures["calls_right"], figures["calls_wrong"])


def count_alone(scores: np.ndarray, bar: float, seed: int) -> str:
    tasks = np.random.default_rng(seed).integers(scores.shape[1], size=(COUNTED_TESTS, FIXED_TASKS))
    hits = scores[:, tasks].sum(axis=2).T
    chances = stats.beta.sf(bar, hits + 0.5, FIXED_TASKS - hits + 0.5)
    is_called = np.abs(chances - 0.5) >= 0.45
    is_right = (chances > 0.5) == (scores.mean(axis=1) >= bar)
    return cell((is_called & is_right).sum() / COUNTED_TESTS,
                (is_called & ~is_right).sum() / COUNTED_TESTS)


def measure_steering(folders: list[Path], repeats: int, seed: int) -> None:
    heading(f"Right calls (and the share of calls that are wrong), at {FIXED_TASKS} tasks an arm",
            "set, bar", ["fixed, by counts", "fixed", "fixed, half", "steered, half"])
    bench = Bench(folders, repeats, ("--seed", str(seed), "--use-history", "none"))
    for folder in folders:
        scores = np.array([cells[1:] for cells in read(folder / "scores.csv")], dtype=float)
        arms = len(scores)
        for bar in bars(scores.mean(axis=1)):
            asked = ("--threshold", bar, "--estimator", "bayes", "--arms-per-task", arms)
            whole = bench.replay(folder, *asked, "--rounds", arms * FIXED_TASKS, grouped=False)
            half = bench.replay(folder, *asked, "--rounds", arms * FIXED_TASKS // 2,
                                "--shortlists", "unlimited", grouped=False)
            row(f"{folder.name}, {bar}", [count_alone(scores, bar, seed), calls_of(whole, 0),
                                          calls_of(half, 0), calls_of(half, 1)])


def accuracies(folder: Path) -> np.ndarray:
    truth = {task: answer for task, answer in read(folder / "gold.csv")}
    marks = defaultdict(list)
    for arm, task, answer in read(folder / "answers.csv"):
        if task in truth:
            marks[arm].append(answer == truth[task])
    return np.array([np.mean(each) for each in marks.values() if len(each) >= 50])


def measure_checks(folders: list[Path], repeats: int, seed: int) -> None:
    heading("The same from answers, after so many checks", "set, bar", list(map(str, CHECKS)))
    for folder in folders:
        for bar in bars(accuracies(folder)):
            command = [BIN / "blindpick", "replay", folder / "answers.csv", "--json", "--gold",
                       folder / "gold.csv", "--checks", ",".join(map(str, CHECKS)), "--threshold",
                       bar, "--repeats", repeats, "--seed", seed]
            result = json.loads(subprocess.check_output(list(map(str, command))))
            row(f"{folder.name}, {bar}",
                [cell(look["calls_right"]["mean"], look["calls_wrong"]["mean"])
                 for look in result["results"]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=Path, default=REAL_DATA)
    parser.add_argument("--answers", type=Path, default=REAL_DATA.parent / "answers")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    sets = [options.scores / name for name in SETS if (options.scores / name).is_dir()]
    crowds = sorted(path.parent for path in options.answers.glob("*/answers.csv"))
    if sets:
        measure_steering(sets, options.repeats, options.seed)
    if crowds:
        measure_checks(crowds, max(options.repeats // 2, 2), options.seed)
    if not (sets and crowds):
        print("Real scores or answers are missing; --scores and --answers name their folders.")


if __name__ == "__main__":
    main()
