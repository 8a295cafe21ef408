"""blindpick relay, between real daemons."""
import json
import re
import signal
from pathlib import Path

import numpy as np
import pytest

from support.cli import background, blindpick, eventually, urls


def create(sampler, name, rounds, **fields):
    sampler.put(name, {"arms": ["ann", "bo"], "schedule": "round_robin", **fields}).ok()
    sampler.post(f"{name}/rounds", {"count": rounds}).ok()


def rounds_at(recommender, name):
    return recommender.get(f"{name}/schedule").json.get("rounds")


@pytest.fixture
def relay(sampler, recommender, tmp_path):
    """A running relay, which must end cleanly on SIGTERM. Its `log` is all that it printed."""
    log = tmp_path / "relay.log"
    with background(log, "relay", "--interval", 0.02, env=urls(sampler, recommender)) as process:
        process.log = log.read_text
        eventually(lambda: "relaying" in process.log())
        yield process
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=60) == 0, process.log()


def test_once_carries_all_or_only_those_named(sampler, recommender):
    for rounds, name in enumerate("abc", 1):
        create(sampler, name, rounds)
    env = urls(sampler, recommender)
    done = blindpick("relay", "--once", "--json", "b", "absent", env=env, status=4)
    assert json.loads(done.stdout) == {"name": "b", "revision": 4, "rounds": 2}
    assert "absent" in done.stderr and rounds_at(recommender, "a") is None
    blindpick("relay", "--once", env=env)
    assert [rounds_at(recommender, name) for name in "abc"] == [1, 2, 3]


@pytest.mark.parametrize("new_rounds", [1, 3, 5])
def test_a_name_created_again_is_reported_and_the_rest_go_on(sampler, recommender, new_rounds):
    env = urls(sampler, recommender)
    create(sampler, "a", 3)
    blindpick("relay", "--once", env=env)
    sampler.delete("a").ok()
    create(sampler, "a", new_rounds)
    create(sampler, "b", 2)
    page = sampler.get("a/schedule").body
    cause = recommender.post("a/schedule", page).refused(409, "schedule-other-id")["detail"]
    assert f"a: the recommender says: {cause}" in blindpick("relay", "--once", env=env,
                                                            status=5).stderr
    assert (rounds_at(recommender, "a"), rounds_at(recommender, "b")) == (3, 2)


@pytest.mark.sqlite_only
def test_a_sampler_restored_from_an_old_backup_is_not_followed(sampler, recommender):
    env = urls(sampler, recommender)
    create(sampler, "a", 1)
    sampler.stop()
    backup = Path(sampler.db).read_bytes()
    sampler.start().post("a/rounds", {"tasks": ["t", "u", "v"]}).ok()
    blindpick("relay", "--once", env=env)
    sampler.stop()
    Path(sampler.db).write_bytes(backup)
    sampler.start()
    assert "backup" in blindpick("relay", "--once", env=env, status=5).stderr
    sampler.post("a/rounds", {"count": 9}).ok()
    blindpick("relay", "--once", env=env, status=5)
    assert rounds_at(recommender, "a") == 4


def test_it_resumes_after_either_side_restarts(sampler, recommender, relay):
    create(sampler, "a", 1)
    eventually(lambda: rounds_at(recommender, "a") == 1)
    for rounds, daemon in enumerate((sampler, recommender), 2):
        daemon.kill()
        eventually(lambda: re.search(f"no {daemon.role} is|from the {daemon.role}", relay.log()))
        daemon.start()
        sampler.post("a/rounds", {"count": 1}).ok()
        eventually(lambda: rounds_at(recommender, "a") == rounds)


def test_it_brings_back_what_the_recommender_lost(sampler, recommender, relay):
    create(sampler, "a", 2)
    eventually(lambda: rounds_at(recommender, "a") == 2)
    recommender.delete("a").ok()
    eventually(lambda: rounds_at(recommender, "a") == 2)


def test_a_lasting_conflict_is_said_once_and_heals(sampler, recommender, relay):
    create(sampler, "a", 2)
    eventually(lambda: rounds_at(recommender, "a") == 2)
    sampler.delete("a").ok()
    create(sampler, "a", 4)
    eventually(lambda: "the recommender says" in relay.log())
    for rounds in range(1, 6):
        create(sampler, "b", 1)
        eventually(lambda: rounds_at(recommender, "b") == rounds)
    assert relay.log().count("the recommender says") == 1
    recommender.delete("a").ok()
    eventually(lambda: rounds_at(recommender, "a") == 4)


def test_each_side_gets_its_own_token_and_only_schedule_requests(launch, tmp_path):
    daemons = []
    for role in "sampler", "recommender":
        tokens = tmp_path / f"{role}.tokens"
        tokens.write_text(f"{'a' * 32} admin\n{role * 5} schedule acme-\n")
        daemons.append(launch(role, flags=["--token-file", tokens], token="a" * 32))
    sampler, recommender = daemons
    create(sampler, "acme-1", 2)
    create(sampler, "other", 2)
    env = {**urls(sampler, recommender), "BLINDPICK_SAMPLER_TOKEN": "sampler" * 5}
    assert "recommender needs a token" in blindpick("relay", "--once", env=env, status=6).stderr

    mine = tmp_path / "mine"
    mine.write_text("stale" * 8)
    log = tmp_path / "relay.log"
    with background(log, "relay", "--interval", 0.02, "--recommender-token-file", mine, env=env):
        eventually(lambda: "the recommender says" in log.read_text())
        mine.write_text("recommender" * 5)
        eventually(lambda: rounds_at(recommender, "acme-1") == 2)
    assert rounds_at(recommender, "other") is None
    assert all('"status":403' not in daemon.log for daemon in daemons)


def peak_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s+(\d+)", status)[1])


def test_100000_arms_pass_through_in_bounded_memory(sampler, recommender, relay, tmp_path):
    create(sampler, "small", 1)
    eventually(lambda: rounds_at(recommender, "small") == 1)
    before = peak_bytes(relay)
    np.save(tmp_path / "k.npy", np.random.default_rng(1).normal(size=(100_000, 10)))
    blindpick("create", "big", "--kernel", tmp_path / "k.npy", "--schedule", "round_robin",
              "--sampler", sampler.url)
    sampler.post("big/rounds", {"count": 1}).ok()
    eventually(lambda: rounds_at(recommender, "big") == 1)
    assert recommender.get("big").ok()["arms"] == 100_000
    # The schedule is 26 MB. A sanitizer keeps freed memory, and its own on top.
    if not re.search(r"lib[at]san", Path(f"/proc/{relay.pid}/maps").read_text()):
        assert peak_bytes(relay) - before < 8 << 20
