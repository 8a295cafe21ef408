"""What the daemons of release 0.1.0 stored goes on under these."""
import pytest

from support.cli import blindpick, blindpick_json, urls
from support.daemons import REPLY_CHECKS
from support.paths import BIN
from support.release import in_format_1, old_programs

ARMS = ["ann", "bo", "cy"]
HISTORY = [[1, 0, 1, 1], [0, 0, 1, 0], [1, 1, 0, 1]]


@pytest.fixture(scope="module")
def old():
    """Without the checks of replies, which are against this release's OpenAPI documents."""
    folder = old_programs()
    checks = REPLY_CHECKS[:]
    REPLY_CHECKS.clear()
    yield folder
    REPLY_CHECKS.extend(checks)


def upgrade(daemon):
    daemon.stop()
    daemon.program = BIN / daemon.program.name
    daemon.start()


def play(sampler, recommender, client, tasks):
    """Publishes, relays and scores those tasks, and gives the pick."""
    rounds = sampler.post("x/rounds", {"tasks": tasks, "arms_per_task": 2, "available": ARMS}).ok()
    blindpick("relay", "--once", env=urls(sampler, recommender), program=client / "blindpick")
    rewards = [{"round": entry["round"], "reward": int(entry["arm"] == "cy")}
               for entry in rounds["rounds"]]
    assert recommender.post("x/feedback", rewards).ok()["accepted"] == 2 * len(tasks)
    return recommender.get("x/recommendation?estimator=empirical").ok()["arm"]


def test_an_experiment_goes_on_after_the_upgrade(launch, old, each_database):
    sampler, recommender = (launch(role, program=old / f"blindpick-{role}", db=each_database())
                            for role in ("sampler", "recommender"))
    created = {"arms": ARMS, "history": HISTORY, "schedule": "round_robin", "max_rounds": 99}
    sampler.put("x", created).ok(201)
    play(sampler, recommender, old, list("abc"))
    before = sampler.get("x/schedule").ok()
    upgrade(recommender)
    play(sampler, recommender, old, list("def"))
    upgrade(sampler)
    for page in sampler.get("x/schedule").ok(), recommender.get("x/schedule/copy").ok():
        kept = in_format_1(page)
        assert kept["settings"] == before["settings"]
        assert kept["entries"][:before["revision"]] == before["entries"]
    sampler.put("x", created).ok(200)
    assert play(sampler, recommender, BIN, list("ghi")) == "cy"
    assert recommender.get("x").ok()["feedback"] == 18
    result = blindpick_json("audit", "x", env=urls(sampler, recommender), status=1)
    assert (result["verdict"], result["passed"]) == ("unchecked", 6)


@pytest.mark.parametrize("role", ["sampler", "recommender"])
def test_an_upgraded_database_is_refused_by_the_old_release(launch, old, role):
    daemon = launch(role, program=old / f"blindpick-{role}")
    upgrade(daemon)
    daemon.stop()
    done = blindpick("--db", daemon.db, "--listen", "127.0.0.1:0", status=1,
                     program=old / f"blindpick-{role}")
    assert "newer release" in done.stderr
