"""One pair of daemons for a whole module, and an experiment on them whose arms are numbers."""
import itertools

import numpy as np
import pytest

from support.daemons import Daemon, carry

FAILED = -np.inf
NAMES = (f"e{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def daemons(tmp_path_factory, new_database):
    folder = tmp_path_factory.mktemp("daemons")
    pair = [Daemon(role, folder, db=new_database()).start() for role in ("sampler", "recommender")]
    yield pair
    for daemon in pair:
        daemon.stop()


@pytest.fixture
def rng():
    return np.random.default_rng(1)


class Experiment:
    """Its arms are "0", "1", ..., and so index the kernel."""

    def __init__(self, daemons, **fields):
        self.sampler, self.recommender = daemons
        self.name = next(NAMES)
        self.sampler.put(self.name, {"seed": 1, **fields}).ok()

    def assign(self, count=None, **fields):
        body = fields if count is None else {"count": count, **fields}
        rounds = self.sampler.post(f"{self.name}/rounds", body).ok()["rounds"]
        return np.array([int(each["arm"]) for each in rounds])

    def change_arms(self, **fields):
        self.sampler.patch(f"{self.name}/arms", fields).ok()

    def reward(self, rewards, first=1):
        """A reward of NaN is never sent, and FAILED goes as a failure."""
        carry(self.sampler, self.recommender, self.name)
        rows = [{"round": number, **({"failed": True} if reward == FAILED else {"reward": reward})}
                for number, reward in enumerate(map(float, rewards), first)
                if not np.isnan(reward)]
        if rows:
            self.recommender.post(f"{self.name}/feedback", rows).ok()

    def get(self, estimator="bayes", query=""):
        return self.recommender.get(
            f"{self.name}/recommendation?estimator={estimator}&top=1000{query}")

    def ask(self, estimator="bayes", query=""):
        return self.get(estimator, query).ok()


def unrelated(count):
    return [str(arm) for arm in range(count)]


def by_arm(answer, member):
    """A member of the ranking's rows, in the order of the arms."""
    rows = sorted(answer["ranking"], key=lambda row: int(row["arm"]))
    return np.array([row[member] for row in rows], dtype=float)


def findings(answer, kind):
    assert [each["detail"] for each in answer["findings"]] == answer["warnings"]
    return [each for each in answer["findings"] if each["type"] == kind]
