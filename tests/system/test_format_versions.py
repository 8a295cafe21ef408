"""Every release opens the databases and schedule documents of every format version so far."""
import json

import pytest
from support.daemons import carry
from support.databases import connect, is_postgres, query
from support.paths import ROOT
from support.release import in_format_1

FOLDERS = sorted((ROOT / "tests" / "fixtures").glob("format-*"))
each_version = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def restored(folder, role, location):
    if is_postgres(location):
        query(location, (folder / f"{role}.postgres.sql").read_text())
    else:
        with connect(location) as connection:
            connection.executescript((folder / f"{role}.sqlite.sql").read_text())
    return location


def assert_includes(actual, expected, where):
    """A later release may add fields, and another processor may round differently."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_includes(actual[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for index, value in enumerate(expected):
            assert_includes(actual[index], value, f"{where}[{index}]")
    elif "recommendation" in where:
        assert actual == pytest.approx(expected, rel=1e-5, abs=1e-9), where
    else:
        assert actual == expected, where


def exchanges_in(folder):
    return json.loads((folder / "replies.json").read_text())


def test_the_current_format_has_a_fixture(sampler):
    (version,), = query(sampler.db, "SELECT format FROM blindpick_stamp")
    assert {folder.name for folder in FOLDERS} == {f"format-{n + 1}" for n in range(version)}


@each_version
def test_a_stored_database_gives_the_same_replies_and_goes_on(launch, each_database, folder):
    daemons = {role: launch(role, db=restored(folder, role, each_database()))
               for role in ("sampler", "recommender")}
    for exchange in exchanges_in(folder):
        if "recommendation?" in exchange["request"]["path"] and folder.name < "format-3":
            exchange["request"]["path"] += "&include_voided=false"  # which was their default
        exchange["reply"].pop("findings", None)  # a release may find more, in other words
        reply = daemons[exchange["role"]].request(**exchange["request"]).ok(200)
        if exchange["reply"].get("format") == 1:
            reply = in_format_1(reply)
        assert_includes(reply, exchange["reply"], exchange["request"]["path"])

    sampler, recommender = daemons.values()
    newcomer = {"arm": "flo", "kernel": [0, 2], "history": [1, 1, 0, 0, 1, None]}
    sampler.patch("crowd/arms", {"add": [newcomer]}).ok()
    published, = sampler.post("crowd/rounds", {"tasks": ["later"]}).ok()["rounds"]
    assert carry(sampler, recommender, "crowd")["rounds"] == published["round"]
    assert recommender.post("crowd/feedback", {"task": "later", "reward": 1}).ok()["accepted"] == 1
    assert recommender.get("crowd/recommendation").ok()["arm"]


@each_version
def test_a_stored_schedule_document_imports(recommender, folder):
    documents = sorted(folder.glob("*.schedule.json"))
    expected = {exchange["request"]["path"]: exchange["reply"] for exchange in exchanges_in(folder)
                if exchange["role"] == "recommender"}
    assert documents
    for document in documents:
        name = document.name.split(".")[0]
        imported = recommender.post(f"{name}/schedule", document.read_bytes()).ok()
        assert_includes(imported, expected[f"{name}/schedule"], name)
        of_schedule = {key: value for key, value in expected[name].items()
                       if key not in ("changes", "observations", "account", "gold")}
        no_feedback = {"feedback": 0, "held": 0, "rejected": 0}
        assert_includes(recommender.get(name).ok(), {**of_schedule, **no_feedback}, name)
