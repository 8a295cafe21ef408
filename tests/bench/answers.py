"""Measures the pick and the labels on real answers, through the recommender's routes.

A set is a folder with answers.csv (worker, task, answer) and gold.csv (task, truth). A run takes a
random 80% of the tasks, up to 1,000, and checks the five that /checks names, again and again.
"""
import argparse
import csv
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from real_sets import heading, row
from rig import medians, report, seconds
from support.daemons import Daemon, carry
from support.paths import REAL_DATA

LOOKS = [0, 10, 25, 50, 100]
FEWEST_ANSWERS = 50  # of a candidate
Answer = tuple[str, str, str]


def read(path: Path) -> list[Any]:
    with path.open(newline="") as file:
        return [tuple(cells) for cells in csv.reader(file)][1:]


def load(sampler: Daemon, recommender: Daemon, arms: list[str], column: str,
         rows: list[Any]) -> None:
    for daemon in (sampler, recommender):
        daemon.delete("e")
    sampler.put("e", {"arms": arms}).ok()
    carry(sampler, recommender, "e")
    lines = "".join(f"{arm},{task},{value}\n" for arm, task, value in rows)
    recommender.post("e/observations", csv=f"arm,task,{column}\n{lines}").ok()


def play(sampler: Daemon, recommender: Daemon, everything: list[Answer], truth: dict[str, str],
         seed: int) -> Iterator[dict[str, Any]]:
    """Yields the figures of each look."""
    order = np.random.default_rng(seed).permutation(sorted(truth))
    tasks = set(order[:min(int(0.8 * len(order)), 1000)])
    answers = [each for each in everything if each[1] in tasks]
    counts = Counter(arm for arm, _, _ in answers)
    rights = Counter(arm for arm, task, said in answers if said == truth[task])
    accuracy = {arm: rights[arm] / count for arm, count in counts.items()
                if count >= FEWEST_ANSWERS}
    best = max(accuracy.values())
    gap = best - statistics.fmean(accuracy.values())
    load(sampler, recommender, sorted(counts), "answer", answers)
    others = "".join(f"&exclude={arm}" for arm in counts if arm not in accuracy)
    for checked in range(0, LOOKS[-1] + 1, 5):
        if checked in LOOKS:
            answer = recommender.get(f"e/recommendation?top=999&tolerance={gap / 10}{others}").ok()
            labels = recommender.get("e/labels").ok()["labels"]
            regret = (best - accuracy[answer["arm"]]) / gap
            yield {
                "regret": regret,
                "labels": statistics.fmean(each["answer"] == truth[each["task"]]
                                           for each in labels),
                "coverage": statistics.fmean(each["lower"] <= accuracy[each["arm"]] <= each["upper"]
                                             for each in answer["ranking"]),
                "claims": [regret > 0.1] * answer["verdict"]["stop"],
                "chances": [(each["probability"], each["answer"] == truth[each["task"]])
                            for each in labels if checked >= 25 and not each["checked"]]}
        checks = recommender.get(f"e/checks?count=5{others}").ok()["checks"]
        if checks:
            gold = [{"task": each["task"], "answer": truth[each["task"]]} for each in checks]
            recommender.post("e/gold", gold).ok()


def measure_quality(sampler: Daemon, recommender: Daemon, folders: list[Path],
                    seeds: range) -> None:
    figures = ["regret", "labels", "coverage"]
    heading(f"After {' / '.join(map(str, LOOKS))} checks", "set", [*figures, "wrong stops"])
    every_run = []
    for folder in [*folders, None]:
        runs = every_run
        if folder is not None:
            data = read(folder / "answers.csv"), dict(read(folder / "gold.csv"))
            runs = [list(play(sampler, recommender, *data, seed)) for seed in seeds]
            every_run += runs
        claims = [claim for run in runs for look in run for claim in look["claims"]]
        row(folder.name if folder else "mean",
            [*(" / ".join(f"{statistics.fmean(look[figure] for look in looks):.3f}"
                          for looks in zip(*runs)) for figure in figures),
             f"{sum(claims)} of {len(claims)}"])
    bands = defaultdict(list)
    for chance, is_right in (each for run in every_run for look in run for each in look["chances"]):
        bands[min(int(chance * 10), 9)].append((chance, is_right))
    heading("Unchecked labels, from 25 checks on", "mean chance", ["right", "labels"])
    for _, band in sorted(bands.items()):
        chance, right = np.mean(band, axis=0)
        row(f"{chance:.2f}", [f"{right:.2f}", str(len(band))])


def dawid_skene(workers: np.ndarray, tasks: np.ndarray, said: np.ndarray, classes: int) -> None:
    """The textbook method in NumPy, until no chance moves by 0.0001, or for 100 passes."""
    slots, size = workers * classes + said, (workers.max() + 1) * classes
    chances = np.stack([np.bincount(tasks, said == truth) for truth in range(classes)])
    chances /= chances.sum(axis=0)
    for _ in range(100):
        fits = np.empty_like(chances)
        for truth, own in enumerate(chances):
            counts = np.bincount(slots, own[tasks], size).reshape(-1, classes) + 1e-10
            logs = np.log(counts / counts.sum(axis=1, keepdims=True)).ravel()
            fits[truth] = np.bincount(tasks, logs[slots]) + np.log(own.mean())
        before, chances = chances, np.exp(fits - fits.max(axis=0))
        chances /= chances.sum(axis=0)
        if np.abs(chances - before).max() < 1e-4:
            break


def crowd(worker_count: int, task_count: int) -> tuple[np.ndarray, ...]:
    """Ten answers a task, among five classes."""
    rng = np.random.default_rng(1)
    tasks = np.repeat(np.arange(task_count), 10)
    workers = (rng.integers(worker_count, size=task_count)[tasks] + np.arange(len(tasks)) % 10 *
               rng.integers(1, worker_count // 10, size=task_count)[tasks]) % worker_count
    truths = rng.integers(5, size=task_count)[tasks]
    is_right = rng.random(len(tasks)) < rng.beta(3, 2, worker_count)[workers]
    return workers, tasks, np.where(is_right, truths, rng.integers(5, size=len(tasks))), truths


def measure_speed(sampler: Daemon, recommender: Daemon) -> None:
    def afresh(path: str) -> float:
        recommender.put("e/gold", {"task": "0", "answer": np.random.randint(1000)}).ok()
        return seconds(lambda: recommender.get(f"e/{path}"))

    print()
    workers, tasks, said, _ = crowd(5000, 100_000)
    load(sampler, recommender, list(map(str, range(5000))), "answer", [*zip(workers, tasks, said)])
    report("labels from 1,000,000 answers, against Dawid-Skene in NumPy",
           *medians(3, lambda: afresh("labels?format=csv"),
                    lambda: seconds(lambda: dawid_skene(workers, tasks, said, 5))), "ms")
    workers, tasks, said, truths = crowd(100, 3000)
    arms = list(map(str, range(100)))
    load(sampler, recommender, arms, "reward", [*zip(workers, tasks, (said == truths) * 1)])
    plain, = medians(9, lambda: afresh("recommendation"))
    load(sampler, recommender, arms, "answer", [*zip(workers, tasks, said)])
    recommender.post("e/gold", [{"task": task, "answer": int(truths[10 * task])}
                                for task in range(1, 51)]).ok()
    report("the next check among 30,000 answers, against an answer from rewards",
           *medians(9, lambda: afresh("checks?count=1")), plain, "ms", at_most=20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=REAL_DATA.parent / "answers")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=24, help="0 measures speed instead")
    options = parser.parse_args()
    folders = sorted(path.parent for path in options.data.glob("*/answers.csv"))
    with tempfile.TemporaryDirectory() as scratch:
        daemons = [Daemon(role, Path(scratch)).start() for role in ("sampler", "recommender")]
        try:
            if options.repeats == 0:
                measure_speed(*daemons)
            elif not folders:
                print(f"No real answers are in {options.data}; --data names their folder.")
            else:
                measure_quality(*daemons, folders,
                                range(options.seed, options.seed + options.repeats))
        finally:
            for daemon in daemons:
                daemon.stop()


if __name__ == "__main__":
    main()
