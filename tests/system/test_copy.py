"""--copy-to: backup, restore, and the move between SQLite and PostgreSQL."""
import subprocess

import pytest
from support.daemons import carry
from support.databases import query, stored_tables
from support.load import EXPERIMENT, Load, exported_feedback, published_rounds
from support.paths import BIN


def copy(role, source, target):
    return subprocess.run([BIN / f"blindpick-{role}", "--db", source, "--copy-to", target],
                          capture_output=True, text=True, timeout=120)


def copied(role, source, target):
    run = copy(role, source, target)
    assert run.returncode == 0, run.stderr
    return target


def test_a_backup_under_load_is_one_moment_and_restores(launch, each_database, tmp_path):
    live = {role: launch(role, db=each_database()) for role in ("recommender", "sampler")}
    live["sampler"].put("x", EXPERIMENT).ok()
    with Load(live["sampler"].port, live["recommender"].port, "x", clients=4) as load:
        load.await_progress(50)
        carry(live["sampler"], live["recommender"], "x")
        rewards_before = dict(load.rewards)
        for role, daemon in live.items():
            copied(role, daemon.db, tmp_path / f"{role}.backup")
        load.await_progress(20)
    load.check_sampler(live["sampler"])
    assert [file.stat().st_mode & 0o777 for file in tmp_path.glob("*.backup*")] == [0o600] * 2

    restored = {role: copied(role, tmp_path / f"{role}.backup", each_database()) for role in live}
    recommender, sampler = (launch(role, db=location) for role, location in restored.items())
    rounds = published_rounds(sampler, "x")
    assert rounds == sorted(load.rounds)[:len(rounds)] and len(rounds) >= max(rewards_before)
    carry(sampler, recommender, "x")
    rewards = {row["round"]: row["reward"] for row in exported_feedback(recommender, "x")}
    assert rewards_before.items() <= rewards.items() <= load.rewards.items()
    following = sampler.post("x/rounds", {"count": 1}).ok()["rounds"][0]
    assert following["round"] == len(rounds) + 1


def test_a_move_to_postgres_and_back_changes_nothing(launch, postgres, tmp_path):
    sampler = launch("sampler", db=tmp_path / "first.db")
    kernel = [[1, 0], [0, 1], [0.5, 0.5]]
    sampler.put("changing", {"arms": ["a", "b", "c"], "dimension": 2, "seed": 1}).ok()
    sampler.post("changing/rounds", {"tasks": ["t"], "kernel": kernel}).ok()
    sampler.put("Large", {"arms": [f"{i:0200}" for i in range(6000)], "seed": 1}).ok()
    moved = launch("sampler", db=copied("sampler", sampler.db, postgres.new_database()))
    back = copied("sampler", moved.db, tmp_path / "back.db")

    assert stored_tables(sampler.db) == stored_tables(moved.db) == stored_tables(back)
    for path in ("/v1/experiments", "changing/schedule", "Large"):
        assert moved.get(path).ok() == sampler.get(path).ok()
    assert moved.post("Large/rounds", {"count": 5}).ok() == sampler.post(
        "Large/rounds", {"count": 5}).ok()


def test_a_copy_overwrites_nothing(launch, each_database):
    source, full, foreign = (launch(role, db=each_database())
                             for role in ("sampler", "sampler", "recommender"))
    for daemon in (source, full):
        daemon.put("x", EXPERIMENT).ok()
    for target, cause in [(full, "holds experiments"), (foreign, "belongs to a recommender"),
                          (source, "holds experiments")]:
        target.stop()
        before = stored_tables(target.db)
        run = copy("sampler", source.db, target.db)
        assert run.returncode > 0 and cause in run.stderr
        assert stored_tables(target.db) == before


def test_a_copy_that_fails_midway_leaves_nothing(launch, each_database):
    sampler = launch("sampler", db=each_database())
    sampler.put("x", EXPERIMENT).ok()
    sampler.stop()
    query(sampler.db, "DROP TABLE attachments")
    target = each_database()
    assert copy("sampler", sampler.db, target).returncode > 0
    assert stored_tables(target) == {}


@pytest.mark.parametrize("source, cause", [("absent.db", "No such file"), ("empty.db", "no daemon"),
                                           ("recommender.db", "belongs to a recommender")])
def test_a_wrong_source_makes_no_backup(launch, tmp_path, source, cause):
    (tmp_path / "empty.db").touch()
    launch("recommender", db=tmp_path / "recommender.db")
    run = copy("sampler", tmp_path / source, tmp_path / "backup.db")
    assert run.returncode > 0 and cause in run.stderr
    assert not (tmp_path / "backup.db").exists() and not (tmp_path / "absent.db").exists()
