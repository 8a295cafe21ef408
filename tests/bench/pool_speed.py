"""What a pool saves, and what each experiment on it takes: `make bench-pools`."""
import argparse
import contextlib
import http.client
import io
import json
import statistics
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rig import memory, report
from support.daemons import Daemon, multipart
from support.databases import Postgres, query
from support.paths import BUILD

POOL = "/v1/pools/crowd"
SCORES_PER_WORKER = 100
JOBS = 100


class PatientDaemon(Daemon):
    """Long work runs at a low priority, so on a busy machine a fit can take minutes."""

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=3600)


class Crowd:
    """Workers with a skill and three tastes, each on a random few of the tasks."""

    def __init__(self, workers):
        self.rng = np.random.default_rng(1)
        self.skills = 0.4 * self.rng.normal(size=workers)
        self.tastes = 0.4 * self.rng.normal(size=(workers, 3))

    def form(self, per_worker, first_task, task_count):
        """A request with a long table of scores, encoded ahead so that encoding is not timed."""
        workers = np.repeat(np.arange(len(self.skills)), per_worker)
        tasks = self.rng.integers(task_count, size=len(workers))
        kinds = self.rng.normal(size=(task_count, 4))[tasks]
        scores = (self.skills[workers] + 0.5 * kinds[:, 0] + self.rng.normal(size=len(workers))
                  + (self.tastes[workers] * kinds[:, 1:]).sum(axis=1))
        table = io.StringIO()
        table.write("arm,task,score\n")
        table.writelines(f"w{worker},t{task},{score:.2f}\n" for worker, task, score in zip(
            workers.tolist(), (first_task + tasks).tolist(), scores.tolist()))
        body, content_type = multipart({"history": table.getvalue().encode()})
        return {"body": body, "headers": {"Content-Type": content_type}}


def cpu_so_far(daemon):
    return time.clock_gettime((~daemon.process.pid << 3) | 2)  # as from clock_getcpuclockid


def cpu(daemon, work):
    """The seconds of CPU that the daemon spends on it."""
    start = cpu_so_far(daemon)
    work()
    return cpu_so_far(daemon) - start


def arrivals(sampler, workers, count):
    """Times `wanted`, and one offer. Each worker goes to the keenest job, so that
    the jobs keep changing, and is also offered to the job that has the crowd alone."""
    times = {"wanted": [], "offer": []}
    spent = {"wanted": [], "offer": []}
    with contextlib.closing(sampler.connect()) as connection:
        def ask(kind, method, path, body=None):
            start, cpu_start = time.perf_counter(), cpu_so_far(sampler)
            connection.request(method, path, body)
            response = connection.getresponse()
            reply = response.read()
            times.get(kind, []).append(time.perf_counter() - start)
            spent.get(kind, []).append(cpu_so_far(sampler) - cpu_start)
            assert response.status == 200, reply
            return json.loads(reply)

        taken = 0
        for worker in np.random.default_rng(2).integers(workers, size=count):
            offer = json.dumps({"offer": f"w{worker}"})
            for job in ask("wanted", "GET", f"{POOL}/arms/w{worker}/wanted")["experiments"][:1]:
                assert ask(None, "POST", f"/v1/experiments/{job['name']}/rounds", offer)["rounds"]
                taken += 1
            ask("offer", "POST", "/v1/experiments/alone/rounds", offer)
    print(f"of {count} arrivals, {taken} were wanted")
    for measure, values in (("mean time", times), ("mean CPU", spent)):
        report(f"wanted with {JOBS} live jobs, against one offer to one job ({measure})",
               *map(statistics.fmean, values.values()), "ms", at_most=5)


def measure(sampler, workers):
    crowd = Crowd(workers)
    first = crowd.form(SCORES_PER_WORKER, 0, workers // 5)
    from_file = cpu(sampler, lambda: sampler.put("alone", **first).ok(201))
    upload = cpu(sampler, lambda: sampler.put(POOL, **first).ok(201))
    more = crowd.form(1, workers // 5, workers // 500)
    added = cpu(sampler, lambda: sampler.post(f"{POOL}/scores", **more).ok())
    resident = memory(sampler, "VmRSS")
    jobs = [cpu(sampler, lambda: sampler.put(f"job{seed}", {"pool": "crowd", "seed": seed}).ok(201))
            for seed in range(JOBS)]
    report("a further job, against creating it from the file (CPU)", statistics.fmean(jobs),
           from_file, "ms", at_most=0.1)
    report("the first job after more scores, likewise", jobs[0], from_file, "ms", at_most=0.1)
    report("adding 1% more scores, against the first upload (CPU)", added, upload, "ms",
           at_most=0.05)
    arrivals(sampler, workers, 2000)
    (stored,), = query(sampler.db, "SELECT bytes FROM experiments WHERE name = 'job0'")
    print(f"each job takes {(memory(sampler, 'VmRSS') - resident) / JOBS / 1e6:.1f} MB of memory "
          f"and {stored / 1e6:.1f} MB of storage")
    joining = cpu(sampler, lambda: sampler.patch(f"{POOL}/arms", {"add": [{"arm": "new"}]}).ok())
    replanning = cpu(sampler, lambda: sampler.get(f"{POOL}/arms/new/wanted").ok())
    erasing = cpu(sampler, lambda: sampler.delete(f"{POOL}/arms/w0").ok())
    print(f"CPU: a join takes {joining:.2f} s and the next wanted {replanning:.2f} s; "
          f"an erasure takes {erasing:.2f} s")


def measure_spread(sampler):
    """How many of 5,000 workers get the 100 tasks of each of 17 jobs. Each has been right or wrong
    on 30 past tasks."""
    rng = np.random.default_rng(1)
    first = {"body": {"history": [[f"w{worker}", f"t{task}", int(rng.random() < accuracy)]
                                  for worker, accuracy in enumerate(rng.beta(6, 2, size=5000))
                                  for task in rng.choice(500, size=30, replace=False)]}}
    sampler.put("/v1/pools/small", **first).ok()
    for kind, request in (("alone", first), ("on a pool", {"body": {"pool": "small"}})):
        loads = Counter()
        for _ in range(17):
            sampler.put("spread", **request).ok()
            rounds = sampler.post("spread/rounds", {"count": 100}).ok()["rounds"]
            loads.update(each["arm"] for each in rounds)
            sampler.delete("spread").ok()
        print(f"17 jobs {kind} use {len(loads)} workers; the busiest 100 do "
              f"{sum(load for _, load in loads.most_common(100)) / 1700:.0%} of the work")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=100_000)
    parser.add_argument("--postgres", action="store_true")
    chosen = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(dir=BUILD)))
        db = stack.enter_context(Postgres()).new_database() if chosen.postgres else None
        sampler = PatientDaemon("sampler", folder, db=db, flags=["--cache-mb", 8192]).start()
        stack.callback(sampler.stop)
        measure_spread(sampler)
        measure(sampler, chosen.workers)


if __name__ == "__main__":
    main()
