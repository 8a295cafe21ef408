"""What a daemon does to its database, and which databases it refuses."""
import stat
import subprocess
from pathlib import Path

import pytest
from support.daemons import carry
from support.databases import is_postgres, query, stored_bytes, stored_tables
from support.load import EXPERIMENT, published_rounds
from support.paths import BIN, BUILD


def refusal(role, location):
    run = subprocess.run([BIN / f"blindpick-{role}", "--listen", "127.0.0.1:0", "--db", location],
                         capture_output=True, text=True, timeout=60)
    assert run.returncode > 0, run.stderr
    return run.stdout + run.stderr


def contents(location):
    if is_postgres(location):
        return stored_tables(location)
    files = Path(location).parent.glob(Path(location).name + "*")
    return {file.name: file.read_bytes() for file in files if not file.name.endswith("-shm")}


def assert_refused_untouched(role, location, cause):
    before = contents(location)
    assert cause in refusal(role, location)
    assert contents(location) == before


def test_the_store_on_postgres(postgres):
    run = subprocess.run([BUILD / "tests" / "test_store", postgres.new_database()],
                         capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_the_other_daemons_database_is_refused(launch, each_database, ending):
    sampler = launch("sampler", db=each_database())
    sampler.put("x", EXPERIMENT).ok()
    getattr(sampler, ending)()
    assert_refused_untouched("recommender", sampler.db, "belongs to a sampler")
    sampler.start().get("x").ok()


def test_a_newer_releases_database_is_refused(launch, each_database):
    recommender = launch("recommender", db=each_database())
    recommender.stop()
    query(recommender.db, "UPDATE blindpick_stamp SET format = format + 1")
    query(recommender.db, "DROP TABLE journal")
    assert_refused_untouched("recommender", recommender.db, "newer release")


def test_another_programs_database_is_refused(each_database):
    location = each_database()
    query(location, "CREATE TABLE customers (name TEXT)")
    assert_refused_untouched("sampler", location, "another program")


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("not for overwriting\n" * 100)
    assert_refused_untouched("sampler", tmp_path / "notes.txt", "not a database")
    assert "No such file" in refusal("sampler", tmp_path / "absent" / "sampler.db")


@pytest.mark.sqlite_only
def test_a_file_is_private_and_has_one_daemon(sampler):
    sampler.put("x", EXPERIMENT).ok()
    assert "in use by another daemon" in refusal("sampler", sampler.db)
    sampler.post("x/rounds", {"count": 1}).ok()
    assert [stat.S_IMODE(file.stat().st_mode)
            for file in sampler.folder.glob("sampler.db*")] == [0o600] * 3


def test_a_deleted_experiment_is_erased(launch, each_database):
    sampler = launch("sampler", db=each_database())
    sampler.put("kept", EXPERIMENT).ok()
    sampler.put("marker-name", {"arms": [f"marker-{i}" for i in range(2000)], "dimension": 1}).ok()
    sampler.post("marker-name/rounds", {"tasks": ["marker-task"], "kernel": [[1]] * 2000}).ok()
    assert b"marker-task" in stored_bytes(sampler)
    sampler.delete("marker-name").ok()
    assert b"marker" not in stored_bytes(sampler)
    assert not stored_tables(sampler.db)["attachments"]
    sampler.get("kept").ok()


@pytest.mark.parametrize("damage", [
    "UPDATE journal SET records = (SELECT other.records FROM journal AS other"
    " WHERE other.sequence = 2) WHERE sequence = 3",
    "DELETE FROM journal WHERE sequence = 2",
    "DELETE FROM journal WHERE sequence = 3"], ids=["changed", "gap", "cut-short"])
def test_damaged_records_are_never_served(launch, each_database, damage):
    sampler = launch("sampler", db=each_database())
    sampler.put("x", EXPERIMENT).ok()
    for task in "ab":
        sampler.post("x/rounds", {"tasks": [task]}).ok()
    sampler.stop()
    query(sampler.db, damage)
    sampler.start().get("x/schedule").refused(500, naming="damaged")
    sampler.delete("x").ok()
    sampler.put("x", EXPERIMENT).ok(201)


@pytest.mark.parametrize("rounds_since", [1, 2])
def test_a_replica_notices_that_its_database_was_put_back(launch, postgres, rounds_since):
    location = postgres.new_database()
    stale, other = launch("sampler", db=location), launch("sampler", db=location)
    stale.put("x", EXPERIMENT).ok()
    (checksum,), = query(location, "SELECT checksum FROM experiments")
    stale.post("x/rounds", {"tasks": ["undone"]}).ok()
    query(location, "DELETE FROM journal WHERE sequence > 1;"
                    f"UPDATE experiments SET sequence = 1, checksum = {checksum}")
    tasks = [f"since-{i}" for i in range(rounds_since)]
    for task in tasks:
        other.post("x/rounds", {"tasks": [task]}).ok()
    assert [task for _, _, task in published_rounds(stale, "x")] == tasks


@pytest.mark.parametrize("password", ["wrong-s3cret", "s3cret%zz", "a@s3cret", "s3cret/s3cret"])
def test_no_message_quotes_a_password(postgres, password):
    message = refusal("sampler", postgres.url.replace(postgres.password, password))
    assert "PostgreSQL" in message and "s3cret" not in message


def test_a_failing_statement_quotes_no_reward(launch, postgres):
    sampler, recommender = launch("sampler"), launch("recommender", db=postgres.new_database())
    sampler.put("x", EXPERIMENT).ok()
    sampler.post("x/rounds", {"count": 1}).ok()
    carry(sampler, recommender, "x")
    # PostgreSQL's own message for this shows the row.
    query(recommender.db, "ALTER TABLE journal ADD CONSTRAINT refuse CHECK (false) NOT VALID")
    problem = recommender.post("x/feedback", {"round": 1, "reward": 0.5}).refused(503, "storage")
    assert problem["detail"] == "PostgreSQL: a statement failed (SQLSTATE 23514)"
    assert postgres.password not in recommender.log and "\\x" not in recommender.log
    query(recommender.db, "ALTER TABLE journal DROP CONSTRAINT refuse")
    assert recommender.post("x/feedback", {"round": 1, "reward": 0.5}).ok()["accepted"] == 1
