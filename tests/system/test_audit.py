"""blindpick audit, on what real daemons published."""
import copy
import json
import platform
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from support.cli import blindpick, blindpick_json, urls
from support.daemons import carry
from support.release import in_format_1

SCHEDULES = ["auto", "optimal", "john", "spanner", "random", "round_robin"]
ARMS = ["ann", "bo", "cy", "di"]


def document(sampler, name="x"):
    return sampler.get(f"{name}/schedule").ok()


def rounds_in(page):
    return [entry for entry in page["entries"] if entry["type"] == "round"]


def audit_of(page, status=0, env=None):
    return blindpick_json("audit", "--file", "-", stdin=json.dumps(page), status=status, env=env)


def create_any(sampler, seed):
    """An experiment with a random mix of everything that can be known of its arms."""
    draw, numbers = random.Random(seed), np.random.default_rng(seed)
    count = draw.randint(4, 12)
    arms = [f"a{index}" for index in range(count)]
    optional = {
        "kernel": numbers.normal(size=(count, 3)).round(draw.choice([0, 6])) + [1, 0, 0],
        "history": numbers.random((count, 1)) + 0.2 * numbers.normal(size=(count, 15)),
        "prior_mean": numbers.random(count), "price": numbers.lognormal(size=count),
        "max_pulls": draw.randint(8, 30), "select": 2, "goal": "minimize", "max_rounds": 150}
    fields = {name: value for name, value in optional.items() if draw.random() < 0.45}
    if "price" in fields:
        fields.update(price_weight=draw.choice([0, 0.1, "unknown"]), max_spend=150)
    sampler.put("x", {"arms": arms, "schedule": SCHEDULES[seed % 6], "seed": seed, **fields}).ok()
    return arms, fields


def do_anything(sampler, draw, arms, fields):
    """One thing that a platform may do. The sampler may refuse it."""
    some = draw.sample(arms, draw.randint(1, len(arms)))
    team = {"arms_per_task": draw.choice([1, 1, 2, 3])}
    tasks = {"tasks": [f"t{draw.randrange(25)}" for _ in range(draw.randint(1, 3))]}
    newcomer = {"arm": f"a{len(arms)}", **({"price": 2} if "price" in fields else {}),
                **({"kernel": [1, draw.random(), 0]} if "kernel" in fields else {})}
    method, path, body = draw.choice([
        ("POST", "rounds", {"count": draw.randint(1, 6), **team}),
        ("POST", "rounds", {**tasks, **team, "top_up": draw.random() < 0.5}),
        ("POST", "rounds", {**tasks, **team, "available": some}),
        ("POST", "rounds", {"count": 3, "available": some, "shortlist": True}),
        ("POST", "rounds", {"count": 2, **team, "available": {a: draw.randrange(4) for a in some}}),
        ("POST", "rounds", {"offer": some[0]}),
        ("POST", "rounds", {"offer": some[0], "tasks": tasks["tasks"][:1], **team}),
        ("POST", f"rounds/{draw.randint(1, 30)}/void", None),
        ("PATCH", "arms", draw.choice([{"retire": some[:1]}, {"restore": some}])),
        ("PATCH", "arms", draw.choice([{"add": [newcomer]}, {"price": {some[0]: 0.5}}]))])
    reply = sampler.request(method, f"x/{path}", body)
    assert reply.status in (200, 404, 409, 422), reply
    if reply.status == 200 and "add" in (body or {}):
        arms.append(newcomer["arm"])


def forgeable(page):
    """Each round whose request left the platform no say in it, with the other active arms."""
    active, is_free = set(), False
    for entry in page["entries"]:
        if entry["type"] in ("arm", "restore", "retire"):
            (active.discard if entry["type"] == "retire" else active.add)(entry["arm"])
        elif entry["type"] == "round":
            is_free = entry["request"].get("offer", False) if "request" in entry else is_free
            if not is_free and len(active) > 1:
                yield entry["round"], sorted(active - {entry["arm"]})


@pytest.mark.parametrize("seed", range(36))
def test_any_honest_schedule_passes_and_one_changed_round_is_caught(sampler, seed):
    draw = random.Random(seed)
    arms, fields = create_any(sampler, seed)
    sampler.post("x/rounds", {"count": 2}).ok()
    for step in range(60):
        do_anything(sampler, draw, arms, fields)
        if step == 30 and seed % 4 == 0:
            sampler.crash_and_restart()
    page = document(sampler)
    honest = audit_of(page, status=None)
    assert honest["verdict"] in ("passed", "steered") and honest["passed"] == len(rounds_in(page))

    for number, others in draw.choices(list(forgeable(page)), k=3):
        forged = copy.deepcopy(page)
        entry = rounds_in(forged)[number - 1]
        right, entry["arm"] = entry["arm"], draw.choice(others)
        assert audit_of(forged, status=1)["first_wrong"] == {
            "round": number, "arm": entry["arm"], "task": entry["task"], "fault": "other_arm",
            "expected_arm": right}


def core_types():
    flags = Path("/proc/cpuinfo").read_text().split()
    if platform.machine() != "x86_64" or "avx2" not in flags:
        pytest.skip("needs a processor that runs two of OpenBLAS's kernels")
    return ["Prescott", "Haswell"]


@pytest.mark.parametrize("schedule", SCHEDULES[:5])
def test_another_processor_reaches_the_same_verdict(launch, schedule):
    numbers = np.random.default_rng(5)
    corners = [[1 - 2 * (arm >> bit & 1) for bit in range(6)] for arm in range(64)]
    inputs = [{"kernel": numbers.normal(size=(150, 12))}, {"kernel": corners},
              {"history": numbers.normal(size=(60, 4)) @ numbers.normal(size=(4, 40)) +
               numbers.normal(size=(60, 40))}]
    for theirs, ours in (core_types(), core_types()[::-1]):
        sampler = launch("sampler", env={"OPENBLAS_CORETYPE": theirs})
        assert theirs in sampler.log
        for name, fields in enumerate(inputs):
            sampler.put(f"{name}", {"schedule": schedule, "seed": 1, **fields}).ok()
            for order in {"count": 200}, {"count": 40, "arms_per_task": 3}:
                sampler.post(f"{name}/rounds", order).ok()
            assert audit_of(document(sampler, name), env={"OPENBLAS_CORETYPE": ours})[
                "passed"] == 320


@pytest.fixture
def played(sampler):
    sampler.put("x", {"arms": ARMS, "schedule": "round_robin", "seed": 1}).ok()
    sampler.post("x/rounds", {"count": 60}).ok()


def test_it_checks_the_copy_that_the_answer_rests_on(sampler, recommender, played):
    env = urls(sampler, recommender)
    assert "relay" in blindpick("audit", "x", env=env, status=4).stderr
    rigged = document(sampler)
    second = rounds_in(rigged)[1]["arm"]
    for entry in rounds_in(rigged):
        entry["arm"] = rounds_in(rigged)[0]["arm"]
    recommender.post("x/schedule", rigged).ok()
    said = blindpick("audit", "x", env=env, status=1).stdout
    assert said.startswith("Failed. Round 2 is the first") and f"gives '{second}'" in said
    assert blindpick("audit", "x", "--side", "sampler", env=env).stdout.startswith("Passed.")

    recommender.delete("x").ok()
    blindpick("relay", "--once", env=env)
    heard = sampler.log
    result = blindpick_json("audit", "x", env=env)
    assert (result["source"], result["id"], result["passed"]) == ("recommender", rigged["id"], 60)
    assert sampler.log == heard


def test_a_schedule_fetched_with_no_parameters_is_checked_whole(sampler, recommender, played):
    recommender.post("x/schedule", sampler.get("x/schedule").body).ok()
    assert blindpick_json("audit", "x", "--recommender", recommender.url)["passed"] == 60


def test_a_copy_that_began_in_format_1_is_unchecked_so_far(sampler, recommender, played):
    recommender.post("x/schedule", in_format_1(document(sampler))).ok()
    sampler.post("x/rounds", {"count": 5}).ok()
    carry(sampler, recommender, "x")
    result = blindpick_json("audit", "x", "--recommender", recommender.url, status=1)
    assert (result["verdict"], result["passed"], result["unchecked"]) == ("unchecked", 5, 60)


def test_what_cannot_be_checked_never_passes(sampler, played):
    sampler.post("x/rounds", {"count": 3}).ok()
    page = document(sampler)
    rounds_in(page)[60]["request"]["method"] += 1
    result = audit_of(page, status=1)
    assert (result["verdict"], result["passed"]) == ("unchecked", 60)
    assert result["unchecked_by_reason"]["other_method"] == 3

    sampler.put("y", {"arms": ARMS[:2], "dimension": 2}).ok()
    sampler.post("y/rounds", {"kernel": [[1, 0], [0, 1]]}).ok()
    assert audit_of(document(sampler, "y"), status=1)["unchecked_by_reason"] == {
        "no_request": 0, "other_method": 0, "per_round_kernel": 1}


def test_it_sums_up_what_the_platform_chose(sampler):
    sampler.put("x", {"arms": ARMS, "schedule": "round_robin", "seed": 1}).ok()
    first = sampler.post("x/rounds", {"count": 8}).ok()["rounds"]
    for entry in first:
        if entry["arm"] == "cy":
            sampler.post(f"x/rounds/{entry['round']}/void").ok()
    sampler.patch("x/arms", {"retire": ["di"]}).ok()
    sampler.post("x/rounds", {"count": 10, "available": ["ann"]}).ok()
    page = document(sampler)
    discretion = audit_of(page, status=1)["discretion"]
    by_arm = {row["arm"]: row for row in discretion["arms"]}
    assert {arm: row["rounds"] for arm, row in by_arm.items()} == Counter(
        entry["arm"] for entry in rounds_in(page))
    assert (by_arm["ann"]["steered_to"], by_arm["cy"]["steered_from"]) == (10, 10)
    assert (by_arm["cy"]["voids"], by_arm["di"]["rounds_retired"]) == (2, 10)
    assert all(row["unsteered"]["pulls"] == 4 for row in by_arm.values())
    said = blindpick("audit", "--file", "-", stdin=json.dumps(page), status=1).stdout
    assert all(note in said for note in discretion["notes"])
    assert "most often to 'ann' (10)" in said and "voided: 2, the most for 'cy' (2)" in said


@pytest.mark.parametrize("free, mark, first_word", [
    (0, False, "Steered."), (16, False, "Steered."), (24, False, "Passed."), (0, True, "Passed.")])
def test_lists_that_decide_most_rounds_are_the_first_line(sampler, free, mark, first_word):
    sampler.put("x", {"arms": ARMS, "schedule": "round_robin", "seed": 1}).ok()
    if free:
        sampler.post("x/rounds", {"count": free}).ok()
    sampler.post("x/rounds", {"count": 20, "available": ["cy"], "shortlist": mark}).ok()
    line = blindpick("audit", "x", "--side", "sampler", "--sampler", sampler.url,
                     status=int(first_word == "Steered.")).stdout.split("\n\n")[0]
    assert line.startswith(first_word) and ("20 rounds followed" in line) == mark


def test_pages_come_in_one_file_or_several_and_all_are_needed(sampler, played, tmp_path):
    pages = [sampler.get(f"x/schedule?{query}").body for query in ("limit=30", "after=30")]
    for name, content in ("a", pages[0]), ("b", pages[1]), ("both", b"".join(pages)):
        (tmp_path / name).write_bytes(content)
    for files in ["--file", "both"], ["--file", "a", "--file", "b"]:
        assert blindpick_json("audit", *files, cwd=tmp_path)["passed"] == 60
    assert "other pages" in blindpick("audit", "--file", "a", cwd=tmp_path, status=3).stderr
    assert "after revision 30" in blindpick("audit", "--file", "b", cwd=tmp_path, status=5).stderr
    for junk in "", "arm,reward\n", "[]", pages[0].decode()[:-9]:
        assert not blindpick("audit", "--file", "-", stdin=junk, status=3).stdout
    for words in [], ["x", "--file", "a"], ["--file", "a", "--side", "sampler"]:
        blindpick("audit", *words, status=2)


def test_the_folder_of_a_run(tmp_path):
    (tmp_path / "arms.txt").write_text("\n".join(ARMS))
    blindpick("run", "--arms", "arms.txt", "--budget", 12, "--state", "kept", "--no-steer", "--",
              "sh", "-c", "echo 1", "{arm}", cwd=tmp_path)
    result = blindpick_json("audit", "--state", "kept", cwd=tmp_path)
    assert (result["verdict"], result["passed"]) == ("passed", 12)
