"""`make bench-real`: replays every set of real scores, and prints the tables of docs/results.md.

A set is a folder with scores.csv and groups.csv. Usage: real_scores.py REPEATS
"""
import json
import math
import statistics
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from support.paths import BIN, REAL_DATA

Result = dict[str, Any]
SEED = 1000  # not the default, whose draws are the ones seen while developing
TOLERANCE = 0.02
SHARED_TASK_SET = "swebench"


def replay(folder: Path, repeats: int, *options: str) -> Result:
    command = [str(BIN / "blindpick"), "replay", str(folder / "scores.csv"), "--json",
               "--groups", str(folder / "groups.csv"), "--repeats", str(repeats),
               "--seed", str(SEED), *options]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def row(label: str, cells: Iterable[str]) -> None:
    print("|", " | ".join([label, *cells]), "|", flush=True)


def heading(title: str, label: str, columns: list[str]) -> None:
    print(f"\n{title}\n")
    row(label, columns)
    row("---", ["---"] * len(columns))


def budget_heading(title: str, result: Result, *more: str) -> None:
    budgets = [f"{budget['rounds']:,}" for budget in result["methods"][0]["budgets"]]
    heading(title, "rounds", [*budgets, *more])


def by_budget(results: list[Result], method: int) -> Iterable[tuple[Result, ...]]:
    return zip(*(result["methods"][method]["budgets"] for result in results))


def regrets(results: list[Result], method: int) -> list[str]:
    """The mean over the sets at each budget, with its standard error."""
    return [f"{statistics.fmean(each['regret'] for each in sets):.3f} ± "
            f"{math.hypot(*(each['standard_error'] for each in sets)) / len(sets):.3f}"
            for sets in by_budget(results, method)]


def means(results: list[Result], figure: str, style: str) -> list[str]:
    return [format(statistics.fmean(each[figure] for each in sets), style)
            for sets in by_budget(results, 0)]


def history_only(results: list[Result]) -> str:
    return f"{statistics.fmean(result['history_only'] for result in results):.3f}"


def print_regret(results: dict[str, Result], classic: list[Result]) -> None:
    every = list(results.values())
    budget_heading("Regret", every[0], "history only")
    for name, result in results.items():
        row(name, [*regrets([result], 0), history_only([result])])
    row("mean", [*regrets(every, 0), history_only(every)])
    row("mean, round robin", [*regrets(every, -1), ""])
    row("mean, Algorithm 2", [*regrets(classic, 0), ""])
    row("mean, expected_regret as claimed", [*means(every, "expected_regret", ".3f"), ""])


def print_coverage(results: dict[str, Result]) -> None:
    every = list(results.values())
    budget_heading("Coverage of the 90% intervals", every[0])
    for name, result in results.items():
        row(name, means([result], "coverage", ".0%"))
    row("mean", means(every, "coverage", ".0%"))
    row("mean, the pick's interval alone", means(every, "pick_coverage", ".0%"))


def print_stopping(results: dict[str, Result]) -> None:
    stopping = {name: result["methods"][0]["stopping"] for name, result in results.items()}
    heading(f"probability_within at tolerance {TOLERANCE}", "claim", ["looks", "claimed", "true"])
    for bins in zip(*(each["calibration"] for each in stopping.values())):
        seen = [each for each in bins if each["looks"]]
        if looks := sum(each["looks"] for each in seen):
            shares = [sum(each["looks"] * each[key] for each in seen) / looks
                      for key in ("claimed", "within")]
            row(f"{bins[0]['from']} to {bins[0]['to']}",
                [f"{looks:,}", *(f"{share:.1%}" for share in shares)])
    heading("Stopping when it first passes 0.95", "set",
            ["runs", "stopped", "mean rounds then", "wrong, of those stopped"])
    for name, sets in [*((name, [each]) for name, each in stopping.items()),
                       ("all", list(stopping.values()))]:
        runs, stopped, wrong = (sum(each[key] for each in sets)
                                for key in ("runs", "stopped", "wrong"))
        rounds = sum(each["stopped"] * (each["mean_rounds"] or 0) for each in sets)
        then = [f"{rounds / stopped:,.0f}", f"{wrong / stopped:.1%}"] if stopped else ["", ""]
        row(name, [f"{runs:,}", f"{stopped / runs:.0%}", *then])


def print_misleading(folders: list[Path], repeats: int) -> None:
    rounds = ("--rounds", "50,200,1000,5000,10000")
    shuffled = [replay(folder, repeats, "--use-history", "shuffled", *rounds) for folder in folders]
    budget_heading("Mean regret without a true history", shuffled[0])
    row("shuffled history", regrets(shuffled, 0))
    row("no history",
        regrets([replay(folder, repeats, "--use-history", "none", *rounds) for folder in folders],
                0))
    row("round robin", regrets(shuffled, -1))


def print_shared_tasks(folder: Path, repeats: int) -> None:
    result = replay(folder, repeats, "--arms-per-task", "1,2,4,8")
    budget_heading(f"Regret on {folder.name} by arms_per_task", result)
    for index, method in enumerate(result["methods"][:-1]):
        row(str(method["arms_per_task"]), regrets([result], index))


def main(repeats: int) -> None:
    folders = sorted(path.parent for path in REAL_DATA.glob("*/groups.csv"))
    if not folders:
        print("Skipped: there are no real scores. BLINDPICK_TEST_DATA names their folder.")
        return
    results = {folder.name: replay(folder, repeats) for folder in folders}
    quarter, tenth = max(repeats // 4, 2), max(repeats // 10, 2)
    print_regret(results, [replay(folder, quarter, "--schedule", "spanner",
                                  "--estimator", "least_squares") for folder in folders])
    print_coverage(results)
    print_stopping({folder.name: replay(folder, tenth, "--tolerance", str(TOLERANCE))
                    for folder in folders})
    print_misleading(folders, quarter)
    if SHARED_TASK_SET in results:
        print_shared_tasks(REAL_DATA / SHARED_TASK_SET, quarter)


if __name__ == "__main__":
    main(int(sys.argv[1]))
