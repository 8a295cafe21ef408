"""The recommender's CPU time where rewards, teams, kernels or held rewards are large, each beside
its baseline. Arguments pick sections."""
import ctypes
import json
import sys
import time

import numpy as np
from rig import Rig, medians, npy_form, report, rewards_for
from support.daemons import carry


def cpu_seconds(daemon, work):
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(daemon.process.pid, ctypes.byref(clock)) == 0
    start = time.clock_gettime(clock.value)
    work()
    return time.clock_gettime(clock.value) - start


def cold(recommender, path):
    """The time of a request that has to load its experiment."""
    recommender.stop()
    recommender.start()
    return cpu_seconds(recommender, lambda: recommender.get(path).ok())


def corrected(recommender, name):
    """The time of a correction and of the answer after it."""
    reward = recommender.get(f"{name}/feedback?limit=1").ok()["feedback"][0]["reward"]
    return cpu_seconds(recommender, lambda: (
        recommender.put(f"{name}/feedback/1", {"reward": reward + 0.001}).ok(),
        recommender.get(f"{name}/recommendation").ok()))


def large_teams(rig):
    sampler, recommender = rig.sampler, rig.recommender
    rng = np.random.default_rng(1)
    for arms in (1000, 2000):
        means, bodies = rng.normal(size=arms), {}
        for team in (1000, 10):
            name, ease = f"teams-{arms}-{team}", rng.normal(size=50_000 // team)
            sampler.put(name, {"arms": list(range(arms)), "seed": 1}).ok(201)
            request = {"tasks": list(range(len(ease))), "arms_per_task": team}
            rows = [{"task": item["task"], "arm": item["arm"], "reward": round(
                        means[int(item["arm"])] + ease[int(item["task"])] + rng.normal(), 3)}
                    for item in sampler.post(f"{name}/rounds", request).ok()["rounds"]]
            bodies[name] = json.dumps(rng.permutation(rows).tolist()).encode()

        def post(name):
            recommender.delete(name)
            carry(sampler, recommender, name)
            return cpu_seconds(recommender,
                               lambda: recommender.post(f"{name}/feedback", bodies[name]).ok())

        print(f"50,000 rewards among {arms:,} arms, at 1,000 arms a task / at 10:")
        for work, measure in [("posting, by task and arm", post),
                              ("reloading", lambda name: cold(recommender, name)),
                              ("answering after a correction",
                               lambda name: corrected(recommender, name))]:
            report(f"  {work}", *medians(5, *(lambda name=name: measure(name) for name in bodies)),
                   "ms", at_most=3)


def dsyrk_seconds(matrix):
    """On one thread of the BLAS that the daemons use."""
    blas = ctypes.CDLL("libopenblas.so.0")
    blas.openblas_set_num_threads(1)
    rows, width = matrix.shape
    product = np.ones((width, width))
    a, c = (array.ctypes.data_as(ctypes.c_void_p) for array in (matrix, product))
    row_major, upper, transposed = 101, 121, 112
    start = time.thread_time()
    blas.cblas_dsyrk(row_major, upper, transposed, width, rows, ctypes.c_double(1), a, width,
                     ctypes.c_double(0), c, width)
    return time.thread_time() - start


def round_kernels(rig, rounds=5000, width=512):
    """The read is the load of the same schedule without a reward."""
    rng = np.random.default_rng(1)
    rig.sampler.put("wide", {"arms": [0, 1], "dimension": width, "schedule": "round_robin"}).ok(201)
    for _ in range(rounds):
        rig.sampler.post("wide/rounds", {"kernel": rng.integers(-9, 10, (2, width))}).ok()
    carry(rig.sampler, rig.recommender, "wide")
    [read] = medians(5, lambda: cold(rig.recommender, "wide"))
    rig.post_batches("wide", rng.normal(size=rounds).round(3))
    rows = rng.normal(size=(rounds, width))
    loading, answering, dsyrk = medians(
        5, lambda: cold(rig.recommender, "wide"),
        lambda: cold(rig.recommender, "wide/recommendation"), lambda: dsyrk_seconds(rows))
    print(f"{rounds:,} rewards with a kernel every round at d = {width} / a dsyrk and the read:")
    report("  reloading", loading, dsyrk + read, "ms", at_most=3)
    report("  reloading and answering", answering, dsyrk + read, "ms")


def held_rewards(rig):
    sampler, recommender = rig.sampler, rig.recommender
    for name, count in [("many", 1_000_000), ("few", 1000)]:
        sampler.put(name, {"arms": [0, 1], "schedule": "round_robin"}).ok(201)
        carry(sampler, recommender, name)
        table = "round,reward\n" + "".join(f"{number + 1},1\n" for number in range(count))
        assert recommender.post(f"{name}/feedback?hold=true", csv=table).ok()["held"] == count

    def join_ten(name):
        after = recommender.get(f"{name}/schedule").ok()["revision"]
        sampler.post(f"{name}/rounds", {"count": 10}).ok()
        page = sampler.get(f"{name}/schedule?after={after}").body
        return cpu_seconds(recommender, lambda: recommender.post(f"{name}/schedule", page).ok())

    report("an import that joins 10 of 1,000,000 held rewards / of 1,000",
           *medians(21, lambda: join_ten("many"), lambda: join_ten("few")), "ms", at_most=3)
    assert recommender.get("many").ok()["feedback"] == 210


def fresh_answers(rig, arms=10_000, width=20, repeats=15):
    """The time of one more reward and of the answer after it."""
    rng = np.random.default_rng(1)
    kernel = rng.normal(size=(arms, width))
    history = rewards_for(kernel, np.arange(arms).repeat(30)).reshape(arms, 30)

    def timer(count, settings, team=None, lost=0):
        name, pulled = f"e{next(rig.numbers)}", []
        rig.sampler.put(name, **npy_form(kernel, **settings)).ok(201)
        while len(pulled) < count + repeats:
            size = min(100_000, count + repeats - len(pulled))
            request = {"count": size} if team is None else {
                "tasks": list(range(len(pulled), len(pulled) + size, team)), "arms_per_task": team}
            pulled += [int(item["arm"])
                       for item in rig.sampler.post(f"{name}/rounds", request).ok()["rounds"]]
        carry(rig.sampler, rig.recommender, name)
        rows = list(enumerate(rewards_for(kernel, np.array(pulled)).tolist(), 1))
        table = "".join(f"{number},{reward}\n" for number, reward in rows[:count]
                        if rng.random() >= lost)
        rig.recommender.post(f"{name}/feedback", csv="round,reward\n" + table).ok()
        later = ({"round": number, "reward": reward} for number, reward in rows[count:])
        return lambda: cpu_seconds(rig.recommender, lambda: (
            rig.recommender.post(f"{name}/feedback", next(later)).ok(),
            rig.recommender.get(f"{name}/recommendation").ok()))

    print(f"A reward and an answer at {arms:,} x {width}, after 1,000,000 rewards / after 10,000:")
    for label, *case in [("plain", {}), ("with a range", {"reward_range": "[-20, 20]"}),
                         ("with a history", {"history": json.dumps(history.tolist())}),
                         ("with a task for each", {}, 1), ("with 2% lost", {}, None, 0.02),
                         ("in teams of 8", {}, 8)]:
        report(f"  {label}", *medians(repeats, timer(1_000_000, *case), timer(10_000, *case)),
               "ms", at_most=5)


def main(wanted):
    for section in (fresh_answers, large_teams, round_kernels, held_rewards):
        if not wanted or section.__name__ in wanted:
            with Rig() as rig:
                section(rig)


if __name__ == "__main__":
    main(sys.argv[1:])
