"""Every kind of request at once, on few names. `make test-threads` runs it under ThreadSanitizer,
whose findings make a daemon's exit status fail."""
import collections
import random
import signal
from concurrent.futures import ThreadPoolExecutor

from support.faults import SOAK
from support.load import EXPERIMENT, send

NAMES = ["a", "b", "c"]


def requests_for(chance, sampler, recommender):
    """(weight, daemon, method, path, body); a body may be a function that makes it."""
    name, number = chance.choice(NAMES), chance.randint(1, 12)
    schedule = chance.choice(["auto", "optimal", "random"])
    estimator = chance.choice(["bayes", "least_squares", "empirical"])
    either = chance.choice([sampler, recommender])
    reward = {"round": number, "reward": number / 16}

    def page():
        reply = send(sampler.port, "GET", f"{name}/schedule")
        return reply.body if reply.status == 200 else b"{}"

    return [
        (4, sampler, "PUT", name, {**EXPERIMENT, "schedule": schedule}),
        (8, sampler, "POST", f"{name}/rounds", {"count": 3}),
        (1, sampler, "POST", f"{name}/rounds/{number}/void", None),
        (1, sampler, "PATCH", f"{name}/arms", {chance.choice(["retire", "restore"]): ["4"]}),
        (1, sampler, "GET", f"{name}/design", None),
        (6, recommender, "POST", f"{name}/schedule", page),
        (8, recommender, "POST", f"{name}/feedback?hold=true", reward),
        (1, recommender, "PUT", f"{name}/feedback/{number}", {"reward": 0.5}),
        (1, recommender, "DELETE", f"{name}/feedback/{number}", None),
        (1, recommender, "GET", f"{name}/feedback", None),
        (4, recommender, "GET", f"{name}/recommendation?estimator={estimator}", None),
        (3, either, "DELETE", name, None),
        (3, either, "GET", chance.choice([name, "/v1/experiments", "/metrics", "/readyz"]), None),
    ]


def everything_in(daemon):
    route = "schedule" if daemon.role == "sampler" else "feedback"
    paths = ["/v1/experiments", *NAMES, *(f"{name}/{route}" for name in NAMES)]
    return [daemon.get(path).body for path in paths]


def test_mixed_load_with_deletes(launch, each_database):
    daemons = [launch(role, db=each_database()) for role in ("sampler", "recommender")]

    def work(seed):
        chance = random.Random(seed)
        outcomes = []
        for _ in range(2000 if SOAK else 120):
            choices = requests_for(chance, *daemons)
            _, daemon, method, path, body = chance.choices(choices, [c[0] for c in choices])[0]
            reply = send(daemon.port, method, path, body() if callable(body) else body)
            assert reply.status < 500, (method, path, reply)
            outcomes.append((daemon.role, method, reply.status))
            if chance.random() < 0.01:
                daemon.process.send_signal(signal.SIGHUP)
        return outcomes

    with ThreadPoolExecutor(12) as pool:
        outcomes = collections.Counter(sum(pool.map(work, range(12)), []))
    for daemon in daemons:
        assert outcomes[daemon.role, "DELETE", 204] and outcomes[daemon.role, "POST", 200]
        in_memory = everything_in(daemon)
        daemon.stop()
        assert everything_in(daemon.start()) == in_memory
