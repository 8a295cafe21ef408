"""CPU time and memory where an input is far larger than usual. Arguments pick sections."""
import json
import os
import sys

import numpy as np
from feature_speed import client, features
from recommender_speed import cpu_seconds
from rig import Rig, medians, memory, npy_form, report
from support.daemons import carry


def audits(rig):
    sampler = rig.sampler
    kernel = np.random.default_rng(1).normal(size=(2000, 20))

    def in_teams(name):
        sampler.post(f"{name}/rounds", {"tasks": list(range(50)), "arms_per_task": 1000}).ok()

    def with_retirements(name):
        for arm in range(500):
            sampler.post(f"{name}/rounds", {"count": 20}).ok()
            sampler.patch(f"{name}/arms", {"retire": [arm]}).ok()

    def in_drawn_teams(name):
        sampler.post(f"{name}/rounds", {"tasks": list(range(2500)), "arms_per_task": 8}).ok()

    for name, publish, schedule in [("teams of 1,000", in_teams, "auto"),
                                    ("500 retirements", with_retirements, "auto"),
                                    ("teams of 8, john, 32 seeds", in_drawn_teams, "john")]:
        key = publish.__name__
        sampler.put(key, **npy_form(kernel, schedule=schedule)).ok(201)
        publishing = cpu_seconds(sampler, lambda: publish(key))
        report(f"an audit of 2,000 arms with {name} / publishing",
               client(rig, "audit", key, "--side", "sampler")[0], publishing, "ms", at_most=2)


def reports(rig):
    sampler, recommender = rig.sampler, rig.recommender
    for arms in (100_000, 1_000_000):
        name = f"arms-{arms}"
        sampler.put(name, {"arms": list(range(arms)), "seed": 1}).ok(201)
        rewards = np.random.default_rng(1).normal(size=len(rig.publish(name, 100_000))).round(3)
        carry(sampler, recommender, name)
        rig.post_batches(name, rewards, size=100_000)
        path, used = rig.folder / "report.html", []

        def write():
            serving = cpu_seconds(recommender,
                                  lambda: used.extend(client(rig, "report", name, "--out", path)))
            return serving + used[-2]

        def answer():
            return cpu_seconds(recommender, lambda: recommender.get(f"{name}/recommendation").ok())

        report(f"a report on {arms:,} arms, client and daemon / one answer",
               *medians(3, write, answer), "ms", at_most=4)
        report("  the client's memory / the file", used[1], path.stat().st_size, "MB")


def observations(rig, arms=1000, tasks=5000):
    recommender, rng = rig.recommender, np.random.default_rng(1)
    rig.sampler.put("x", {"arms": list(range(arms)), "seed": 1}).ok(201)
    carry(rig.sampler, recommender, "x")
    means = rng.normal(size=(arms, 1))
    for first in range(0, tasks, 500):
        scores = (means + rng.normal(size=500) + rng.normal(size=(arms, 500))).round(2).tolist()
        recommender.post("x/observations", csv="arm,task,reward\n" + "".join(
            f"{arm},t{task},{score}\n" for arm, row in enumerate(scores)
            for task, score in enumerate(row, first))).ok()
    recommender.stop()
    recommender.start().get("x").ok()
    loaded = memory(recommender, "VmRSS")
    recommender.get("x/recommendation").ok()
    report("5,000,000 observations in memory / 8 bytes each", loaded, 8 * arms * tasks, "MB")
    report("  what an answer takes beyond that / 200 MB", memory(recommender, "VmHWM") - loaded,
           200e6, "MB", at_most=1)

    # It is at its limit, toward which retracted ones do not count.
    another = [{"arm": 0, "task": "another", "reward": 1}]
    recommender.post("x/observations", another).refused(413)
    recommender.delete("x/observations?arm=0&task=t0").ok()
    recommender.post("x/observations", another).ok()


def sparse_histories(rig):
    def as_csv(crowd):
        return "arm,task,score\n" + "".join(
            f"{arm},{task},{score}\n" for arm in crowd for task, score in crowd[arm].items())

    def as_objects(crowd):
        return "".join(json.dumps({"arm": arm, **scores}) + "\n" for arm, scores in crowd.items())

    def creator(workers, spell=as_csv):
        """Each worker has 20 scores, and each task about 10."""
        rng = np.random.default_rng(workers)
        ease = rng.normal(size=2 * workers)
        history = spell({f"w{worker}": {f"t{task}": round(skill + ease[task] + rng.normal(), 3)
                                        for task in rng.choice(len(ease), 20, replace=False)}
                         for worker, skill in enumerate(rng.normal(size=workers))})
        return lambda: cpu_seconds(rig.sampler, lambda: rig.sampler.put(
            f"e{next(rig.numbers)}", form={"history": history.encode(), "seed": 1}).ok(201))

    report("creating from a sparse history of 20,000 workers / of 2,000",
           *medians(7, creator(20_000), creator(2000)), "ms", at_most=12)
    for workers in (2000, 20_000, 200_000):
        report(f"  {workers:,} workers as JSON Lines, an object each / as CSV",
               *medians(3, creator(workers, as_objects), creator(workers)), "ms")


def runs(rig):
    """The command is as quick as one can be. An arm is right from 50% to 90% of the time."""
    def command(arm, task):
        return ["awk", f"BEGIN {{ srand({arm} * 100003 + {task});"
                       f"print rand() < 0.5 + 0.4 * ({arm} * 0.618 % 1) }}"]

    def bare(task):
        usage = os.wait4(os.posix_spawnp("awk", command(1, task), os.environ, file_actions=[
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]), 0)[2]
        return usage.ru_utime + usage.ru_stime

    for arms, trials in [(30, 200), (300, 2000), (3000, 20_000)]:
        for name, lines in {
                "arms.txt": range(arms), "tasks.txt": range(trials),
                "prices.csv": ["arm,price", *(f"{arm},{1 + arm % 7}" for arm in range(arms))],
                "tasks.csv": ["task,group", *(f"{task},g{task % 50}" for task in range(trials))],
                "gold.csv": ["task,answer", *(f"{task},1" for task in range(0, trials, 10))],
        }.items():
            (rig.folder / name).write_text("".join(f"{line}\n" for line in lines))
        for kind, flags in {
                "unsteered": "--no-steer --tasks tasks.txt",
                "steered, prices, groups, answers": "--steer --price prices.csv --price-weight 0.01"
                " --tasks tasks.csv --group-column group --gold gold.csv"}.items():
            state = rig.folder / f"run{next(rig.numbers)}"
            used = client(rig, "run", "--arms", "arms.txt", "--budget", trials, "--seed", 1,
                          "--tolerance", 0, "--state", state, *flags.split(), "--",
                          *command("{arm}", "{task}"), own_daemons=True)[0]
            played = (state / "trials.jsonl").read_text().count("\n")
            report(f"a trial of {played:,}, {arms:,} arms, {kind} / awk", used / played,
                   np.mean([bare(task) for task in range(500)]), "ms")


def replays(rig, tasks=300):
    def replay(workers):
        rng = np.random.default_rng(1)
        chances = rng.beta(6, 2, size=(workers, 1)) + rng.normal(scale=0.1, size=tasks)
        table = np.column_stack([range(workers), rng.random(chances.shape) < chances])
        np.savetxt(rig.folder / "crowd.csv", table, "w%d" + ",%d" * tasks, comments="",
                   header="arm" + "".join(f",t{task}" for task in range(tasks)))
        return client(rig, "replay", "crowd.csv")[0]

    report("the default replay of 2,000 workers / of 200", replay(2000), replay(200), "ms")


def main(wanted):
    for section in (audits, reports, observations, sparse_histories, runs, replays):
        if not wanted or section.__name__ in wanted:
            with Rig() as rig:
                section(rig)
    if not wanted or "features" in wanted:
        features()


if __name__ == "__main__":
    main(sys.argv[1:])
