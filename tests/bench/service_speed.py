"""Speed and memory of the daemons over HTTP, each beside its baseline. Arguments pick sections."""
import itertools
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from rig import Rig, dgemm_timer, medians, memory, npy_form, report, rewards_for, seconds, wrk
from support.daemons import carry
from support.databases import Postgres
from support.paths import BUILD


def gaussian(arms, dimension):
    return np.random.default_rng(1).normal(size=(arms, dimension))


def large_kernel(rig, targets):
    kernel = gaussian(100_000, 50)
    dgemm, form = dgemm_timer(kernel), npy_form(kernel)

    def create():
        name = f"large{next(rig.numbers)}"
        return seconds(lambda: (rig.sampler.put(name, **form).ok(201),
                                rig.sampler.get(f"{name}/design").ok()))

    report("create 100,000 x 50 from .npy and design it / dgemm", *medians(5, create, dgemm), "ms",
           at_most=targets and 15)
    name, rewards = rig.experiment(kernel, 10_100)
    rig.post_batches(name, rewards[:10_000])
    report("its first recommendation after 10,000 rewards / dgemm", rig.recommend(name), dgemm(),
           "ms")
    report("its recommendation, uncached / dgemm", *medians(7, lambda: rig.recommend(name), dgemm),
           "ms", at_most=targets and 15)


def many_rewards(rig, _):
    """Under auto, more rewards also means more arms with one. Under round_robin all have one."""
    for schedule, arms, width in [("auto", 10_000, 20), ("round_robin", 10_000, 20),
                                  ("auto", 100_000, 50)]:
        names = []
        for count in (1_000_000, 10_000):
            name, rewards = rig.experiment(gaussian(arms, width), count + 100, schedule=schedule)
            rig.post_batches(name, rewards[:count], size=10_000)
            names.append(name)
        times = medians(41, *(lambda name=name: rig.recommend(name) for name in names))
        report(f"after 1,000,000 rewards / 10,000: {schedule}, {arms:,} x {width}", *times, "ms")


def publishing(rig, targets):
    kernel = gaussian(10_000, 20)

    def publish(schedule):
        name = f"publish{next(rig.numbers)}"
        rig.sampler.put(name, **npy_form(kernel, schedule=schedule)).ok(201)
        replies = []
        elapsed = seconds(
            lambda: replies.append(rig.sampler.post(f"{name}/rounds", {"count": 100_000})))
        assert len(replies[0].ok()["rounds"]) == 100_000
        return elapsed

    report("publish 100,000 auto rounds / round_robin",
           *medians(7, lambda: publish("auto"), lambda: publish("round_robin")), "ms",
           at_most=targets and 3)


def retiring(rig, targets):
    """The arm that goes is the first that the schedule asked for, which it can least spare."""
    kernel = gaussian(39_000, 512)
    for schedule in ("auto", "optimal"):
        name = f"retiring{next(rig.numbers)}"
        rig.sampler.put(name, **npy_form(kernel, schedule=schedule)).ok(201)
        arms = []
        first = seconds(lambda: arms.extend(rig.publish(name, 1)))
        rig.sampler.patch(f"{name}/arms", {"retire": [str(arms[0])]}).ok()
        report(f"first round after retiring an arm / before: {schedule}, 39,000 x 512",
               seconds(lambda: rig.publish(name, 1)), first, "ms", at_most=targets and 3)
        rig.sampler.delete(name).ok()


class SingleRewards:
    """Load on one experiment. Each run starts past the last one's rounds, so none is a repeat."""

    def __init__(self, rig, rounds):
        self.rig = rig
        self.name, _ = rig.experiment(gaussian(100, 5), rounds)
        self.path = f"/v1/experiments/{self.name}/feedback"
        self.after = 0

    def run(self, connections):
        before = self.rig.recommender.get(self.name).ok()["feedback"]
        result = wrk(self.rig.recommender.url + self.path, connections, self.after)
        assert self.rig.recommender.get(self.name).ok()["feedback"] - before >= result["requests"]
        self.after += result["requests"] + 2 * connections + 10
        return result


def rate(result):
    return result["requests"] / result["seconds"]


def single_rewards(rig, targets):
    load, nginx = SingleRewards(rig, 1_500_000), rig.nginx()
    durable, baseline, ceiling = medians(
        5, lambda: rate(load.run(64)), lambda: rate(wrk(nginx + load.path, 64, 0)),
        lambda: rate(wrk(rig.recommender.url + "/healthz", 64)))
    report("durable single rewards, 64 connections / nginx return 200", durable, baseline, "k/s",
           at_least=targets and 0.5)
    report("/healthz, which stores nothing / the same", ceiling, baseline, "k/s")


def batches(rig, targets):
    count = 100_000
    name, rewards = rig.experiment(gaussian(10_000, 20), 7 * count)
    starts = itertools.count(0, count)

    def post():
        start = next(starts)
        return count / rig.post_batches(name, rewards[start:start + count], first=start + 1)

    def insert():
        file = rig.folder / f"bare{next(rig.numbers)}.db"
        return float(subprocess.check_output([BUILD / "bench/sqlite_inserts", file, "100", "1000"]))

    report("durable rewards in batches of 1,000 / bare SQLite inserts", *medians(7, post, insert),
           "k/s", at_least=targets and 0.5)


def beside_a_computation(rig, _):
    load = SingleRewards(rig, 2_000_000)
    large, rewards = rig.experiment(gaussian(100_000, 50), 10_000)
    rig.post_batches(large, rewards)

    def p99_beside(connections):
        done = threading.Event()

        def compute():
            while not done.is_set():  # a new tolerance each time, so that none is cached
                rig.recommender.get(f"{large}/recommendation?tolerance={next(rig.numbers)}").ok()

        with ThreadPoolExecutor(1) as pool:
            computing = pool.submit(compute)
            try:
                return load.run(connections)["p99"]
            finally:
                done.set()
                computing.result()

    for count in (4, 64):
        report(f"p99 of feedback, {count} connections, beside a computation / without",
               *medians(3, lambda: p99_beside(count), lambda: load.run(count)["p99"]), "ms",
               at_most=3)


def beside_neighbours(rig, what, prepare):
    """Four tenants keep making a request, and a fifth asks for one round. prepare(name) gives the
    request's path, and curl's arguments for it."""
    small, *names = (f"tenant{next(rig.numbers)}" for _ in range(5))
    rig.sampler.put(small, {"kernel": gaussian(20, 3)}).ok(201)
    requests = [prepare(name) for name in names]

    def p99(path, body=None):
        method = "POST" if body else "GET"
        return np.quantile([seconds(lambda: rig.sampler.request(method, path, body).ok())
                            for _ in range(3000)], 0.99)

    def measure():
        return p99(f"{small}/rounds", {"count": 1}), p99("/readyz")

    def ask(path, arguments):
        """Reading the replies in this process would hold up the requests that are timed."""
        while not done.is_set():
            subprocess.run(["curl", "-sSf", *arguments, f"{rig.sampler.url}/v1/experiments/{path}"],
                           stdout=subprocess.DEVNULL, check=True)

    quiet, done = measure(), threading.Event()
    with ThreadPoolExecutor(len(names)) as pool:
        asking = [pool.submit(ask, *request) for request in requests]
        try:
            busy = measure()
        finally:
            done.set()
            for each in asking:
                each.result()
    for work, beside, alone in zip(("a single round", "/readyz"), busy, quiet):
        report(f"p99 of {work} beside four tenants that {what} / without", beside, alone, "ms",
               at_most=3)


def taking_rounds(rig, kernel, schedule, count):
    def prepare(name):
        rig.sampler.put(name, **npy_form(kernel, schedule=schedule)).ok(201)
        return f"{name}/rounds", ["-d", f'{{"count": {count}}}']

    return prepare


def beside_long_requests(rig, _):
    beside_neighbours(rig, "compute", taking_rounds(rig, gaussian(2000, 100), "optimal", 25_000))


def beside_large_writes(rig, _):
    beside_neighbours(rig, "write", taking_rounds(rig, gaussian(100, 5), "round_robin", 100_000))


def beside_uploads(rig, _):
    file = rig.folder / "history.csv"
    file.write_text("arm,task,score\n" + "".join(
        f"w{arm},t{task},{score:.3f}\n"
        for (arm, task), score in np.ndenumerate(gaussian(1000, 500))))
    beside_neighbours(rig, "upload", lambda name: (f"{name}?dry_run=true",
                                                   ["-X", "PUT", "-F", f"history=@{file}"]))


def beside_a_large_commit(rig, _):
    rig.sampler.put("small", {"kernel": gaussian(20, 3)}).ok(201)
    form = npy_form(gaussian(100_000, 50))

    def measure():
        waits, name = [], f"large{next(rig.numbers)}"
        with ThreadPoolExecutor(1) as pool:
            creating = pool.submit(seconds, lambda: rig.sampler.put(name, **form).ok(201))
            while not creating.done():
                waits.append(seconds(lambda: rig.publish("small", 1)))
        waits.append(seconds(lambda: rig.publish("small", 1)))  # behind SQLite's checkpoint
        return max(waits), creating.result()

    report("longest single round while 100,000 x 50 is created / creating it",
           *np.median([measure() for _ in range(5)], axis=0), "ms")


def idle_memory(rig, targets):
    daemons = (rig.sampler, rig.recommender)
    for daemon in daemons:
        report(f"{daemon.role}, resident when idle / 20 MB", memory(daemon, "VmRSS"), 20e6, "MB",
               at_most=targets and 1)

    def store(number):
        name = f"small{number}"
        rig.sampler.put(name, {"kernel": gaussian(20, 3)}).ok(201)
        rig.publish(name, 20)
        carry(*daemons, name)
        rig.recommender.post(f"{name}/feedback", {"round": 1, "reward": 1}).ok()

    resident = []
    for numbers in (range(5_000), range(5_000, 10_000)):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(store, numbers))
        resident.append([memory(daemon, "VmRSS") for daemon in daemons])
    for daemon, half, full in zip(daemons, *resident):
        report(f"{daemon.role}, resident with 10,000 experiments / with 5,000", full, half, "MB")


def whole_job(postgres, arms, rounds):
    """The seconds of each step of one experiment on fresh daemons, and their peak memory."""
    kernel = gaussian(arms, 20)
    form, pulled, steps = npy_form(kernel), [], {}
    with Rig(postgres) as rig:
        steps["create"] = seconds(lambda: rig.sampler.put("job", **form).ok(201))
        steps["publish"] = seconds(lambda: pulled.extend(rig.publish("job", rounds)))
        steps["carry"] = seconds(lambda: subprocess.check_output(
            [BUILD / "bin/blindpick", "relay", "--once", "--sampler", rig.sampler.url,
             "--recommender", rig.recommender.url]))
        steps["feedback"] = rig.post_batches("job", rewards_for(kernel, pulled))
        steps["recommend"] = seconds(lambda: rig.recommender.get("job/recommendation").ok())
        peaks = {daemon.role: memory(daemon, "VmHWM") for daemon in (rig.sampler, rig.recommender)}
        rig.sampler.crash_and_restart()
        rig.recommender.crash_and_restart()
        steps["next round after a restart"] = seconds(lambda: rig.publish("job", 1))
        steps["recommend after a restart"] = seconds(
            lambda: rig.recommender.get("job/recommendation").ok())
        if not postgres:
            peaks.update({f"{daemon.role}'s files": sum(
                path.stat().st_size for path in daemon.folder.glob("*.db*"))
                for daemon in (rig.sampler, rig.recommender)})
    return steps, peaks


def scaling(postgres):
    print("100,000 arms and 1,000,000 rounds / 10,000 arms and 100,000 rounds, at d = 20:")
    usual, large = whole_job(postgres, 10_000, 100_000), whole_job(postgres, 100_000, 1_000_000)
    for step in usual[0]:
        report(f"  {step}", large[0][step], usual[0][step], "ms")
    report("carry 1,000,000 rounds / publish them", large[0]["carry"], large[0]["publish"], "ms",
           at_most=1.5)
    for holder in usual[1]:
        report(f"  peak size of the {holder}", large[1][holder], usual[1][holder], "MB")


SECTIONS = [large_kernel, many_rewards, single_rewards, batches, publishing, retiring,
            beside_a_computation, beside_long_requests, beside_large_writes, beside_uploads,
            beside_a_large_commit, idle_memory]


def measure(postgres, wanted):
    for section in SECTIONS:
        if not wanted or section.__name__ in wanted:
            with Rig(postgres) as rig:
                section(rig, postgres is None)
    if not wanted or "scaling" in wanted:
        scaling(postgres)


def main(arguments):
    databases = {"sqlite", "postgres"} & set(arguments) or {"sqlite", "postgres"}
    wanted = set(arguments) - databases
    started = time.monotonic()
    if "sqlite" in databases:
        print("On SQLite")
        measure(None, wanted)
    if "postgres" in databases:
        print("On PostgreSQL, on the same machine")
        with Postgres(durable=True) as server:
            measure(server, wanted)
    print(f"That took {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    main(sys.argv[1:])
