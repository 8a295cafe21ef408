"""What the speed benchmark measures with: daemons, baselines, load and a report."""
import contextlib
import ctypes
import io
import itertools
import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from support.daemons import Daemon, carry, multipart
from support.databases import free_port, wait_until
from support.paths import BUILD


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(repeats, *measures):
    """The median of each measure. They take turns, so that noise falls on all alike."""
    runs = [[measure() for measure in measures] for _ in range(repeats)]
    return [statistics.median(values) for values in zip(*runs)]


def report(work, measured, baseline, unit, at_most=None, at_least=None):
    ratio = measured / baseline
    scale = {"ms": 1e3, "MB": 1e-6, "k/s": 1e-3}[unit]
    target = ""
    if at_most or at_least:
        met = ratio <= at_most if at_most else ratio >= at_least
        target = f"{'<=' if at_most else '>='} {at_most or at_least}x {'met' if met else 'MISSED'}"
    print(f"{work:<66}{measured * scale:9.2f} /{baseline * scale:8.2f} {unit:<4}{ratio:6.2f}x  "
          f"{target}", flush=True)


def memory(daemon, kind):
    """In bytes. VmRSS is what is resident now, and VmHWM the most so far."""
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return 1024 * int(re.search(rf"{kind}:\s*(\d+)", status)[1])


def dgemm_timer(matrix):
    """Times the matrix by a square one, on one thread of the BLAS that the daemons use."""
    blas = ctypes.CDLL("libopenblas.so.0")
    blas.openblas_set_num_threads(1)
    rows, width = matrix.shape
    square, product = np.ones((width, width)), np.ones_like(matrix)
    a, b, c = (array.ctypes.data_as(ctypes.c_void_p) for array in (matrix, square, product))
    row_major, as_is, one, zero = 101, 111, ctypes.c_double(1), ctypes.c_double(0)

    def multiply():
        blas.cblas_dgemm(row_major, as_is, as_is, rows, width, width, one, a, width, b, width, zero,
                         c, width)

    return lambda: min(seconds(multiply) for _ in range(5))


def npy_form(kernel, **fields):
    """The body and headers of a PUT, encoded ahead so that encoding is not timed."""
    file = io.BytesIO()
    np.save(file, kernel)
    body, content_type = multipart({"kernel": file.getvalue(), "seed": 1, **fields})
    return {"body": body, "headers": {"Content-Type": content_type}}


class Rig(contextlib.ExitStack):
    """A sampler and a recommender. Files go under the build, since /tmp may not be a disk."""

    def __init__(self, postgres=None):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=BUILD)))
        self.sampler, self.recommender = (
            Daemon(role, self.folder / role, db=postgres and postgres.new_database()).start()
            for role in ("sampler", "recommender"))
        self.callback(self.sampler.stop)
        self.callback(self.recommender.stop)
        self.numbers = itertools.count()

    def publish(self, name, count):
        """The arms of that many new rounds, as numbers."""
        arms = []
        for start in range(0, count, 100_000):
            reply = self.sampler.post(f"{name}/rounds", {"count": min(100_000, count - start)})
            arms += [int(item["arm"]) for item in reply.ok()["rounds"]]
        return np.array(arms)

    def experiment(self, kernel, rounds, **fields):
        """Creates, publishes and carries. Returns the name and a reward for every round."""
        name = f"e{next(self.numbers)}"
        self.sampler.put(name, **npy_form(kernel, **fields)).ok(201)
        arms = self.publish(name, rounds)
        carry(self.sampler, self.recommender, name)
        return name, rewards_for(kernel, arms)

    def post_batches(self, name, rewards, first=1, size=1000):
        """Posts on one connection, and returns the seconds that took."""
        bodies = [json.dumps([{"round": first + start + at, "reward": reward} for at, reward in
                              enumerate(rewards[start:start + size].tolist())]).encode()
                  for start in range(0, len(rewards), size)]
        with contextlib.closing(self.recommender.connect()) as connection:
            start, accepted = time.perf_counter(), 0
            for body in bodies:
                connection.request("POST", f"/v1/experiments/{name}/feedback", body)
                accepted += json.load(connection.getresponse())["accepted"]
            elapsed = time.perf_counter() - start
        assert accepted == len(rewards)
        return elapsed

    def recommend(self, name):
        """Seconds for an answer that cannot come from a cache, since a reward has just come."""
        last = self.recommender.get(f"{name}/recommendation?top=0&estimator=empirical")
        self.recommender.post(f"{name}/feedback",
                              {"round": last.ok()["feedback"] + 1, "reward": 0}).ok()
        return seconds(lambda: self.recommender.get(f"{name}/recommendation").ok())

    def nginx(self):
        """The URL of an nginx that answers everything with `return 200`."""
        port = free_port()
        temporary = "".join(f"{kind}_temp_path .;"
                            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "nginx.conf").write_text(
            "daemon off; worker_processes auto; pid nginx.pid; events {} http { access_log off;"
            f"{temporary} keepalive_requests 100000000;"
            f"server {{ listen 127.0.0.1:{port}; return 200; }} }}")
        server = subprocess.Popen(["/usr/sbin/nginx", "-p", self.folder, "-c", "nginx.conf", "-e",
                                   "stderr"])
        self.callback(server.wait)
        self.callback(server.terminate)
        wait_until((self.folder / "nginx.pid").exists)
        return f"http://127.0.0.1:{port}"


def rewards_for(kernel, arms):
    rng = np.random.default_rng(2)
    means = kernel @ rng.normal(size=kernel.shape[1]) / np.sqrt(kernel.shape[1])
    return np.round(means[arms] + rng.normal(size=len(arms)), 3)


def wrk(url, connections, after="", duration=2):
    """Posts single rewards for the rounds after `after`, or without that gets the URL. Every reply
    must be a 2xx."""
    script = Path(__file__).with_name("rewards.lua")
    printed = subprocess.check_output(["wrk", "-t1", f"-c{connections}", f"-d{duration}s", "-s",
                                       script, url, "--", str(after)])
    result = json.loads(printed.splitlines()[-1])
    assert result["failed"] == 0, printed
    return result
