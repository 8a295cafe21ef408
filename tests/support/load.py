"""Clients that keep an experiment busy through any outage, and remember what was acknowledged."""
import collections
import contextlib
import http.client
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support.daemons import Reply
from support.databases import wait_until

EXPERIMENT = {"kernel": [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0.5, 0.5, 0], [0.2, 0.7, 0.6]],
              "seed": 11}


def send(port, method, path, body=None, headers=None):
    """Like Daemon.request, but for any port, and without checking the reply against the API."""
    path = path if path.startswith("/") else f"/v1/experiments/{path}"
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body)
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as client:
        client.request(method, path, body, headers or {})
        response = client.getresponse()
        return Reply(response.status, response.headers, response.read())


def published_rounds(sampler, name):
    """[(round, arm, task)] from the whole schedule."""
    rounds, after, more = [], 0, True
    while more:
        page = send(sampler.port, "GET", f"{name}/schedule?after={after}").ok()
        rounds += [(e["round"], e["arm"], e.get("task")) for e in page["entries"]
                   if e["type"] == "round"]
        more = page["more"]
        after = page["entries"][-1]["revision"] if more else after
    return rounds


def exported_feedback(recommender, name):
    rows, after = [], 0
    while after is not None:
        page = send(recommender.port, "GET", f"{name}/feedback?after={after}").ok()
        rows += page["feedback"]
        after = page["next"]
    return rows


class Load:
    """`with Load(...) as load:` runs the clients. Each asks for rounds and rewards them, and
    repeats a request until it is acknowledged. Someone else must carry the schedule."""

    def __init__(self, sampler_port, recommender_port, name, clients):
        self.sampler_port, self.recommender_port = sampler_port, recommender_port
        self.name = name
        self.clients = clients
        self.rounds = []  # (round, arm, task), as acknowledged
        self.rewards = {}  # by round, as acknowledged
        self.setbacks = collections.Counter()  # by status; None for no reply
        self.stopping = threading.Event()

    def __enter__(self):
        self.pool = ThreadPoolExecutor(self.clients)
        self.running = [self.pool.submit(self.work, number) for number in range(self.clients)]
        return self

    def __exit__(self, failure, *_):
        self.stopping.set()
        self.pool.shutdown()
        if not failure:
            self.raise_failure()

    def raise_failure(self):
        for client in self.running:
            if client.done():
                client.result()

    def await_progress(self, rewards):
        goal = len(self.rewards) + rewards
        wait_until(lambda: self.raise_failure() or len(self.rewards) >= goal)

    def insist(self, port, path, body, headers=None):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            status = None
            with contextlib.suppress(OSError, http.client.HTTPException):
                reply = send(port, "POST", f"{self.name}/{path}", body, headers)
                status = reply.status
            if status not in (None, 502, 503):
                return reply.ok()
            self.setbacks[status] += 1
            time.sleep(0.02)
        raise AssertionError(f"{path} was never acknowledged")

    def work(self, number):
        chance = random.Random(number)
        while not self.stopping.is_set():
            key, count = f"{number}-{chance.getrandbits(64)}", chance.randint(1, 3)
            if chance.random() < 0.5:
                order = {"tasks": [f"{key}-{i}" for i in range(count)]}, None
            else:
                order = {"count": count}, {"Idempotency-Key": key}
            rounds = self.insist(self.sampler_port, "rounds", *order)["rounds"]
            assert len(rounds) == count
            self.rounds += [(r["round"], r["arm"], r["task"]) for r in rounds]
            rows = [{"round": r["round"], "reward": chance.randrange(1024) / 1024} for r in rounds]
            self.insist(self.recommender_port, "feedback?hold=true", rows)
            self.rewards.update((row["round"], row["reward"]) for row in rows)

    def check_sampler(self, sampler):
        """Each round went to one client, and is in the schedule as that client was told."""
        numbers = sorted(number for number, _, _ in self.rounds)
        assert numbers == list(range(1, len(numbers) + 1))
        assert published_rounds(sampler, self.name) == sorted(self.rounds)

    def check_undisturbed(self, sampler):
        """The arms are those that a daemon left in peace gives in one request."""
        sampler.put("undisturbed", EXPERIMENT).ok()
        arms = []
        while missing := len(self.rounds) - len(arms):
            reply = sampler.post("undisturbed/rounds", {"count": min(missing, 100000)})
            arms += [r["arm"] for r in reply.ok()["rounds"]]
        assert arms == [arm for _, arm, _ in sorted(self.rounds)]

    def check_recommender(self, recommender):
        """Once the whole schedule has arrived, each reward counts once, for the right arm."""
        exported = [(row["round"], row["arm"], row["task"], row["reward"], row["status"])
                    for row in exported_feedback(recommender, self.name)]
        assert exported == [(number, arm, task, self.rewards[number], "counted")
                            for number, arm, task in sorted(self.rounds)]
        by_arm = collections.defaultdict(list)
        for number, arm, _ in self.rounds:
            by_arm[arm].append(self.rewards[number])
        answer = recommender.get(f"{self.name}/recommendation?estimator=empirical").ok()
        assert answer["feedback"] == len(self.rewards)
        for row in answer["ranking"]:
            rewards = by_arm[row["arm"]]
            assert row["pulls"] == len(rewards)
            assert not rewards or abs(row["observed_mean"] - sum(rewards) / len(rewards)) < 1e-5
