"""Measures answers about groups of tasks, through the daemons: `make bench-groups`."""
import argparse
import csv
import itertools
from pathlib import Path

import numpy as np
from real_sets import ERRORS, heading, row
from recommender_speed import cpu_seconds
from rig import Rig, medians, report
from support.daemons import carry


def observe(rig, arm_count, rows, grouped=True, **settings):
    """`rows` has columns of arms, tasks, groups and scores. Returns the experiment's name."""
    name = f"e{next(rig.numbers)}"
    rig.sampler.put(name, {"arms": list(map(str, range(arm_count))), **settings}).ok(201)
    carry(rig.sampler, rig.recommender, name)
    rig.recommender.post(f"{name}/observations", [
        {"arm": str(arm), "task": str(task), "reward": reward,
         **({"group": str(group)} if grouped else {})}
        for arm, task, group, reward in zip(*(column.tolist() for column in rows))]).ok()
    return name


def passages(rng, arm_count, group_count, size):
    """Right or wrong, and arms differ more from passage to passage than they do overall. Returns
    the arms' means on new passages, and the rows."""
    def chances(groups):
        odds = skills + rng.normal(size=(groups, 1)) + rng.normal(size=(groups, arm_count))
        return 1 / (1 + np.exp(-odds))

    skills = rng.normal(0.5, 0.3, arm_count)
    tasks, arms = np.divmod(np.arange(group_count * size * arm_count), arm_count)
    groups = tasks // size
    scores = 1.0 * (rng.random(len(tasks)) < chances(group_count)[groups, arms])
    return chances(20_000).mean(axis=0), (arms, tasks, groups, scores)


def calibration(rig, rng, repeats):
    heading("Two to five arms on 600 questions, or 2 a passage: wrong picks of those that are 95% "
            "sure, and the coverage of 90% intervals", "passages", ["with groups", "without"])
    for group_count in (5, 20, 100, 500):
        tallies = np.zeros((2, 3))
        for _ in range(repeats):
            means, rows = passages(rng, rng.integers(2, 6), group_count, max(600 // group_count, 2))
            for tally, grouped in zip(tallies, (True, False)):
                name = observe(rig, len(means), rows, grouped, reward_range=[0, 1])
                answer = rig.recommender.get(f"{name}/recommendation").ok()
                is_sure = answer["probability_best"] >= 0.95
                tally += [is_sure and int(answer["arm"]) != means.argmax(), is_sure,
                          np.mean([each["lower"] <= means[int(each["arm"])] <= each["upper"]
                                   for each in answer["ranking"]])]
        row(str(group_count), [f"{wrong:.0f} of {sure:.0f}, {covered / repeats:.0%}"
                               for wrong, sure, covered in tallies])


def read_set(folder):
    """The scores, with higher better, and each group's columns."""
    with open(folder / "scores.csv") as scores, open(folder / "groups.csv") as groups:
        (_, *tasks), *lines = csv.reader(scores)
        names = dict(csv.reader(groups))
    table = np.array([[float(cell or "nan") for cell in line[1:]] for line in lines])
    of_tasks = np.array([names[task] for task in tasks])
    return (-table if folder.name in ERRORS else table,
            [np.flatnonzero(of_tasks == name) for name in sorted(set(of_tasks))])


def routing_losses(rig, rng, table, members, trials):
    """Of by=group, of one arm for all, and of each group apart. A task goes to eight arms."""
    groups = rng.integers(len(members), size=trials // 8)
    columns = np.array([rng.choice(members[group]) for group in groups])
    arms = rng.random((len(groups), len(table))).argsort(axis=1)[:, :8]
    scores = table[arms, columns[:, None]]
    tasks = np.repeat(np.arange(len(groups)), 8)
    rows = [column[~np.isnan(scores.ravel())]
            for column in (arms.ravel(), tasks, groups[tasks], scores.ravel())]
    answer = rig.recommender.get(f"{observe(rig, len(table), rows)}/recommendation?by=group").ok()
    picks = {int(each["group"]): int(each["arm"]) for each in answer["groups"]}
    sums, counts = np.zeros((2, len(members), len(table)))
    leads = np.nan_to_num(scores - np.nanmean(scores, axis=1, keepdims=True))
    np.add.at(sums, (groups[:, None], arms), leads)
    np.add.at(counts, (groups[:, None], arms), ~np.isnan(scores))
    means = np.array([np.nanmean(table[:, each], axis=1) for each in members])
    best, every = means.max(axis=1), np.arange(len(members))
    return [(best - means[every, chosen]).mean() / (best - means.mean(axis=1)).mean()
            for chosen in ([picks.get(group, int(answer["arm"])) for group in every],
                           (sums.sum(axis=0) / counts.sum(axis=0).clip(1)).argmax(),
                           np.where(counts > 0, sums / counts.clip(1), -np.inf).argmax(axis=1))]


def routing(rig, rng, repeats, folders):
    budgets = (1000, 5000, 20_000)
    losses = np.array([[np.mean([routing_losses(rig, rng, *scores, trials) for _ in range(repeats)],
                                axis=0) for trials in budgets]
                       for scores in map(read_set, folders)])
    heading("The loss of each group's pick, over that of a random arm: mean (median) of the sets",
            "trials", [f"{trials:,}" for trials in budgets])
    for index, label in enumerate(("`by=group`", "one arm for all", "each group apart")):
        row(label, [f"{each.mean():.3f} ({np.median(each):.3f})" for each in losses[..., index].T])
    for folder, of_set in zip(folders, losses):
        row(f"`by=group` on {folder.name}", [f"{each:.3f}" for each in of_set[:, 0]])


def speed(rig, rng):
    print()
    tops = itertools.count(10)  # so that no answer is recalled

    def timer(name, query=""):
        return lambda: cpu_seconds(
            rig.recommender,
            lambda: rig.recommender.get(f"{name}/recommendation?top={next(tops)}{query}").ok())

    tasks = np.arange(10_000)
    alone = (rng.integers(300, size=len(tasks)), tasks, tasks // 10, rng.normal(size=len(tasks)))
    for rows in (passages(rng, 5, 1000, 4)[1], passages(rng, 50, 1000, 2)[1], alone):
        arm_count = rows[0].max() + 1
        plain, grouped = (observe(rig, arm_count, rows, flag) for flag in (False, True))
        without, *others = medians(5, timer(plain), timer(grouped), timer(grouped, "&by=group"))
        for label, measured in zip(("an answer", "by=group"), others):
            report(f"{label}, 1,000 groups / none: {arm_count} arms, {len(rows[0]):,} scores",
                   measured, without, "ms", at_most=10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="with scores.csv and groups.csv")
    parser.add_argument("--worlds", type=int, default=200, help="for each number of passages")
    parser.add_argument("--repeats", type=int, default=10, help="for each set and budget")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    with Rig() as rig:
        speed(rig, rng)
        if options.worlds > 0:
            calibration(rig, rng, options.worlds)
        if options.folders:
            routing(rig, rng, options.repeats, options.folders)


if __name__ == "__main__":
    main()
