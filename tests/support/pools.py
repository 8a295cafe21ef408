"""A made-up pool, and what its tests read of the experiments on it."""
from urllib.parse import quote

import numpy as np
import pytest

from support.cli import blindpick, urls
from support.daemons import carry

P = "/v1/pools/crowd"


def history(arms=12, tasks=30, seed=1, first_task=0):
    """Arm wN has the mean N / arms, and tasks differ in difficulty."""
    rng = np.random.default_rng(seed)
    scores = (np.arange(arms)[:, None] / arms + rng.normal(size=tasks)
              + rng.normal(size=(arms, tasks))).round(3).tolist()
    return [[f"w{arm}", f"t{first_task + task}", scores[arm][task]]
            for arm in range(arms) for task in range(tasks)]


def entries(daemon, name, *kinds):
    return [entry for entry in daemon.get(f"{name}/schedule").ok()["entries"]
            if not kinds or entry["type"] in kinds]


def changes(daemon, name, after):
    return [(entry["type"], entry.get("arm")) for entry in entries(daemon, name)[after:]]


def priors(daemon, name):
    return {entry["arm"]: entry["prior"] for entry in entries(daemon, name, "arm")}


def wanted(daemon, arm, pool=P, **options):
    reply = daemon.get(f"{pool}/arms/{quote(arm, safe='')}/wanted", **options).ok()
    assert reply["arm"] == arm
    due = [each["due_in"] for each in reply["experiments"]]
    assert due == sorted(due)
    return [each["name"] for each in reply["experiments"]]


def assert_audit_passes(sampler, recommender, name):
    carry(sampler, recommender, name)
    blindpick("audit", name, env=urls(sampler, recommender))


@pytest.fixture
def crowd(launch, each_database):
    sampler = launch("sampler", db=each_database())
    sampler.put(P, {"history": history()}).ok(201)
    return sampler
