"""What a platform may say about its history, and what it is told about it."""
import io
import json

import numpy as np
import pytest
from support.cli import blindpick, urls
from support.daemons import multipart

ARMS = [f"w{arm}" for arm in range(12)]
TASKS = [f"t{task}" for task in range(24)]
GROUPS = [f"g{task % 4}" for task in range(24)]


def history(between_groups=0.0):
    rng = np.random.default_rng(4)
    affinity = rng.normal(0, 1, (len(ARMS), 4))[:, np.arange(len(TASKS)) % 4]
    return (rng.uniform(0.4, 0.6, (len(ARMS), 1)) + between_groups * affinity
            + rng.normal(0, 0.05, affinity.shape)).round(3)


def table(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def wide(scores):
    return table([["arm", *TASKS], *([arm, *row] for arm, row in zip(ARMS, scores))])


def long_form(scores):
    return [{"arm": arm, "task": task, "score": score}
            for arm, row in zip(ARMS, scores.tolist()) for task, score in zip(TASKS, row)]


def npy(scores):
    file = io.BytesIO()
    np.save(file, scores)
    return file.getvalue()


def put_form(sampler, name, **fields):
    body, content_type = multipart(fields)
    return sampler.request("PUT", name, body, headers={"Content-Type": content_type})


def published(sampler, name):
    page = sampler.get(f"{name}/schedule").ok()
    priors = [page["settings"]["prior"], [entry["prior"] for entry in page["entries"]]]
    return json.loads(json.dumps(priors), parse_float=lambda text: round(float(text), 9))


def test_groups_by_position_by_id_or_from_a_file(sampler, recommender, tmp_path):
    scores = history(0.1)
    by_id = dict(zip(TASKS[::-1], GROUPS[::-1]), another="g9")
    sampler.put("position", {"history": scores.tolist(), "history_groups": GROUPS}).ok(201)
    sampler.put("id", {"history": long_form(scores), "history_groups": by_id}).ok(201)
    put_form(sampler, "json", history=wide(scores).encode(),
             history_groups=json.dumps(by_id).encode()).ok(201)
    (tmp_path / "past.csv").write_text(wide(scores))
    (tmp_path / "groups.csv").write_text(table([["task", "group"], *zip(TASKS, GROUPS)]))
    files = ["--history", "past.csv", "--history-groups", "groups.csv"]
    blindpick("create", "file", *files, cwd=tmp_path, env=urls(sampler, recommender))
    sampler.put("without", {"history": scores.tolist()}).ok(201)
    for name in ("id", "json", "file"):
        assert published(sampler, name) == published(sampler, "position")
    assert published(sampler, "without") != published(sampler, "position")
    assert b'"g1"' not in sampler.get("file/schedule?format=2").body

    sampler.put("position", {"history": scores.tolist(), "history_groups": GROUPS}).ok(200)
    for other in (None, sorted(GROUPS)):
        sampler.put("position", {"history": scores.tolist(), "history_groups": other}).refused(409)
    assert "at creation" in blindpick("arms", "add", "file", *files, status=3, cwd=tmp_path,
                                      env=urls(sampler, recommender)).stderr


@pytest.mark.parametrize("groups, naming", [
    (GROUPS[:-1], "'t23'"), (GROUPS + ["g0"], "24 tasks"), ({"t0": "g0"}, "'t1'"),
    ([0.5] + GROUPS[1:], "'t0'"), ("g0", "an array")])
def test_bad_groups_are_named(sampler, groups, naming):
    body = {"history": long_form(history()), "history_groups": groups}
    sampler.put("x", body).refused(422, naming=naming)
    sampler.get("x").refused(404)


def test_groups_that_can_say_nothing(sampler):
    sampler.put("x", {"arms": ARMS, "history_groups": GROUPS}).refused(422, naming="'history'")
    body = {"history": history().tolist(), "history_groups": ["all"] * 23 + [None]}
    [warning] = sampler.put("x", body).ok(201)["warnings"]
    assert "two groups" in warning


SENDERS = {
    "rows": lambda sampler, name, scores: sampler.put(name, {"history": scores.tolist()}),
    "long": lambda sampler, name, scores: sampler.put(name, {"history": long_form(scores)}),
    "csv": lambda sampler, name, scores: put_form(sampler, name, history=wide(scores).encode()),
    "npy": lambda sampler, name, scores: put_form(sampler, name, history=npy(scores)),
}


@pytest.mark.parametrize("way", SENDERS)
def test_a_wild_cell_or_column_is_named(sampler, way):
    send = SENDERS[way]
    arm, task = ("'3'", "'7'") if way in ("rows", "npy") else ("'w3'", "'t7'")
    assert send(sampler, "calm", history()).ok(201)["warnings"] == []

    cell = history()
    cell[3, 7] = -9999
    warnings = send(sampler, "cell?dry_run=true", cell).ok(200)["warnings"]
    assert any(arm in text and task in text and "-9999" in text for text in warnings)
    assert send(sampler, "cell", cell).ok(201)["warnings"] == warnings

    column = history()
    column[:, 7] *= -1000
    reply = send(sampler, "column", column)
    if way == "csv":  # a table has options to settle it with
        reply.refused(422, naming=task)
    else:
        assert any(task in text for text in reply.ok(201)["warnings"])
