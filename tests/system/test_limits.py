"""Every limit is documented, and going past it gets a clear refusal in bounded memory."""
import contextlib
import io
import math
import re
import resource

import numpy as np
import pytest
from support.daemons import carry
from support.databases import wait_until
from support.paths import ROOT
from support.wire import (SANITIZED, announce, chunk, dial, events, head, megabytes, metrics,
                          read_reply, reload, send)

MIB = 1 << 20
BIRDS = {"arms": ["ann", "bo"], "schedule": "round_robin"}


def read_limits():
    """The LIMIT_ macros of the headers, whose values are products, quotients and shifts."""
    source = "".join((ROOT / folder / "limits.h").read_text()
                     for folder in ("common/base", "server/http"))
    return {name: int(eval(re.sub(r"\([a-z_ ]+\)", "", value), {"MEBIBYTE": MIB}))
            for name, value in re.findall(r"^#define LIMIT_(\w+) (.+)", source, re.M)}


LIMIT = read_limits()


def npy(shape):
    file = io.BytesIO()
    np.save(file, np.ones(shape, dtype=np.uint8))
    return file.getvalue()


def repeated(item, count):
    return b"[" + (item + b",") * (count - 1) + item + b"]"


@contextlib.contextmanager
def within(daemon, most_megabytes):
    """The daemon's peak memory grows by no more than this, and it goes on serving."""
    before = megabytes(daemon, "VmHWM")
    yield
    assert SANITIZED or megabytes(daemon, "VmHWM") - before < most_megabytes
    daemon.get("/readyz").ok()


def test_the_manual_has_every_limit():
    manual = (ROOT / "docs" / "api.md").read_text()
    powers = {"MAGNITUDE": (10 ** 100, "10¹⁰⁰"), "SAFE_INTEGER": (2 ** 53, "2⁵³")}
    for name, value in LIMIT.items():
        spellings = [f"{value:,}", f"{value / 1024:g} KiB", f"{value / MIB:g} MiB"]
        if name in powers:
            assert math.isclose(value, powers[name][0])
            spellings = [powers[name][1]]
        assert any(f"| {spelling} " in manual for spelling in spellings), name


@pytest.mark.parametrize("role, method, path, limit", [
    ("sampler", "PUT", "birds", "CREATE_BODY_BYTES"),
    ("sampler", "POST", "birds/rounds", "BATCH_BODY_BYTES"),
    ("sampler", "PATCH", "birds/arms", "BATCH_BODY_BYTES"),
    ("sampler", "POST", "birds/stop", "SMALL_BODY_BYTES"),
    ("recommender", "POST", "birds/schedule", "BATCH_BODY_BYTES"),
    ("recommender", "POST", "birds/feedback", "BATCH_BODY_BYTES"),
    ("recommender", "PUT", "birds/feedback/1", "SMALL_BODY_BYTES"),
    ("recommender", "GET", "/healthz", "SMALL_BODY_BYTES"),
])
def test_a_body_over_its_limit_is_refused_before_it_is_sent(launch, role, method, path, limit):
    daemon, most = launch(role), LIMIT[limit]
    too_long = head(method, path, f"Content-Length: {most + 1}")
    send(daemon, too_long).refused(413, "over-limit", str(most))
    announce(daemon, method, path, most).close()


def test_a_client_that_sends_everything_first_still_reads_the_refusal(sampler):
    with within(sampler, 10):
        sampler.post("birds/stop", b" " * (30 * MIB)).refused(413, "over-limit")
        chunked = head("POST", "birds/stop", "Transfer-Encoding: chunked")
        send(sampler, chunked + chunk(b" " * MIB) * 30 + chunk(b"")).refused(413, "over-limit")


def test_an_endless_body_is_cut_off(sampler):
    piece = chunk(b" " * MIB)
    with within(sampler, 10), pytest.raises(ConnectionError):
        with dial(sampler, head("POST", "birds/stop", "Transfer-Encoding: chunked")) as client:
            for _ in range(2 * LIMIT["CREATE_BODY_BYTES"] // MIB):
                client.sendall(piece)


def test_transfers_in_flight_share_one_budget(launch):
    sampler = launch("sampler", flags=["--upload-mb", 2])
    sampler.put("many", {**BIRDS, "arms": list(range(50000))}).ok(201)
    padded = b'{"arms":["ann"],"schedule":"round_robin"}'.ljust(3 * MIB // 2)
    sampler.put("birds", padded * 2).refused(413, "over-limit", str(2 * MIB))

    with announce(sampler, "PUT", "first", len(padded)) as first:
        sampler.put("announcing-holds-nothing", padded).ok(201)
        first.sendall(padded[:-1])
        wait_until(lambda: metrics(sampler)["blindpick_http_in_flight_bytes"] == len(padded) - 1)
        sampler.put("second", padded).refused(503, "busy", "--upload-mb")
        chunked = head("PUT", "second", "Transfer-Encoding: chunked") + chunk(padded) + chunk(b"")
        send(sampler, chunked).refused(503, "busy")
        sampler.get("many/schedule").refused(503, "busy")
        sampler.put("small-ones-pass", BIRDS).ok(201)
        first.sendall(padded[-1:])
        read_reply(first).ok(201)
    sampler.put("second", padded).ok(201)
    assert len(sampler.get("many/schedule").body) > 2 * MIB
    wait_until(lambda: metrics(sampler)["blindpick_http_in_flight_bytes"] == 0)


def test_the_head_of_a_request(sampler):
    sampler.get("/" + "a" * LIMIT["PATH_BYTES"]).refused(413, "over-limit", "path")
    sampler.get("/v1/experiments?after=" + "a" * (LIMIT["HEAD_BYTES"] // 2)).ok()
    filler = "a" * LIMIT["HEAD_BYTES"]
    for oversized in [head("GET", "/healthz?" + filler), head("GET", "/healthz", "X: " + filler)]:
        assert send(sampler, oversized).status in (414, 431)


def test_the_number_of_connections_follows_the_limit_on_open_files(sampler):
    """test_clients.py shows what happens when it is reached."""
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    expected = min(LIMIT["CONNECTIONS"], (files - 64) * 2 / 3)
    assert abs(metrics(sampler)["blindpick_http_connections_limit"] - expected) < 1


def test_the_token_file(launch, tmp_path):
    path = tmp_path / "tokens"
    longest = "t" * LIMIT["TOKEN_BYTES"]
    path.write_text(f"{longest} admin\n")
    sampler = launch("sampler", flags=["--token-file", path], token=longest)
    path.write_text("#" * (LIMIT["WORD_FILE_BYTES"] + 1))
    reload(sampler)
    assert str(LIMIT["WORD_FILE_BYTES"]) in events(sampler, "reload_failed")[0]["message"]
    sampler.get("/v1/experiments").ok()


ARMS, DIMENSION = LIMIT["ARMS"], LIMIT["DIMENSION"]

# The limit that the message names, the megabytes that refusing may take, and the request.
CREATIONS = {
    "arms": ("ARMS", 100, lambda: {"body": {"arms": list(range(ARMS + 1))}}),
    "JSON rows": ("ARMS", 100,
                  lambda: {"body": b'{"kernel":%s}' % repeated(b"[1]", ARMS + 1)}),
    "npy rows": ("ARMS", 20, lambda: {"form": {"kernel": npy((ARMS + 1, 1))}}),
    "features": ("DIMENSION", 20, lambda: {"body": {"kernel": [[1] * (DIMENSION + 1)]}}),
    "dimension": ("DIMENSION", 20, lambda: {"body": {**BIRDS, "dimension": DIMENSION + 1}}),
    "cells": ("KERNEL_CELLS", 40,
              lambda: {"form": {"kernel": npy((LIMIT["KERNEL_CELLS"] // 100 + 1, 100))}}),
    "cells a round": ("ROUND_KERNEL_CELLS", 20, lambda: {"body": {
        "arms": list(range(LIMIT["ROUND_KERNEL_CELLS"] // 100 + 1)), "dimension": 100}}),
    "history tasks": ("HISTORY_TASKS", 200,
                      lambda: {"form": {"history": npy((1, LIMIT["HISTORY_TASKS"] + 1))}}),
    "history scores": ("HISTORY_SCORES", 600, lambda: {"form": {
        "history": npy((LIMIT["HISTORY_SCORES"] // 4000 + 1, 4000))}}),
    "nesting": ("JSON_DEPTH", 20, lambda: {"body": b'{"goal":' + b"[" * MIB}),
    "form parts": ("FORM_PARTS", 20, lambda: {"form": [("seed", 1)] * (LIMIT["FORM_PARTS"] + 1)}),
}


@pytest.mark.parametrize("case", CREATIONS)
def test_an_experiment_over_a_limit(sampler, case):
    limit, most_megabytes, request = CREATIONS[case]
    with within(sampler, most_megabytes):
        sampler.put("birds", **request()).refused(413, "over-limit", str(LIMIT[limit]))
    sampler.get("birds").refused(404)


def test_json_that_would_swell_in_memory(sampler):
    sampler.put("birds", BIRDS).ok(201)
    with within(sampler, 40):
        sampler.post("birds/rounds", b'{"tasks":%s}' % repeated(b"{}", 5 * MIB)).refused(
            413, "over-limit", "MiB")


def test_ids_names_and_numbers(sampler):
    longest = "é" * (LIMIT["ID_BYTES"] // 2)
    sampler.put("n" * LIMIT["NAME_BYTES"], {**BIRDS, "arms": [longest], "kernel": [[1e100]],
                                            "seed": LIMIT["SAFE_INTEGER"] - 1}).ok(201)
    sampler.put("n" * (LIMIT["NAME_BYTES"] + 1), BIRDS).refused(422, naming="64")
    sampler.put("birds", {"arms": [longest + "x"]}).refused(422, naming=str(LIMIT["ID_BYTES"]))
    sampler.put("birds", {"kernel": [[2.0 * LIMIT["MAGNITUDE"]]]}).refused(422, naming="1e+100")
    sampler.put("birds", {**BIRDS, "seed": LIMIT["SAFE_INTEGER"]}).refused(422, naming="seed")


def test_rounds_in_one_request(sampler):
    most = LIMIT["ROUNDS_PER_REQUEST"]
    sampler.put("birds", BIRDS).ok(201)
    with within(sampler, 40):
        for body in [{"count": most + 1}, {"count": 2 ** 52}, {"tasks": list(range(most + 1))},
                     {"count": most // 2 + 1, "arms_per_task": 2}]:
            sampler.post("birds/rounds", body).refused(413, "over-limit", str(most))
        sampler.post("birds/rounds", {"count": 1, "arms_per_task": LIMIT["ARMS_PER_TASK"] + 1}
                     ).refused(413, "over-limit", str(LIMIT["ARMS_PER_TASK"]))
    assert sampler.post("birds/rounds", {"count": most}).ok()["rounds"][-1]["round"] == most


def test_work_in_one_request(sampler):
    kernel = np.random.default_rng(1).integers(0, 9, (20000, 40))
    sampler.put("birds", {"kernel": kernel, "schedule": "optimal"}).ok(201)
    order = {"count": LIMIT["ROUNDS_PER_REQUEST"], "available": list(range(19000))}
    sampler.post("birds/rounds", order).refused(413, "over-limit", "at most")
    assert sampler.post("birds/rounds", {**order, "count": 2}).ok()["rounds"][0]["round"] == 1


def test_pages(sampler, recommender):
    sampler.put("birds", BIRDS).ok(201)
    sampler.post("birds/rounds", {"count": 1}).ok()
    page = sampler.get(f"birds/schedule?max_bytes={LIMIT['PAGE_BYTES']}").ok()
    sampler.get(f"birds/schedule?max_bytes={LIMIT['PAGE_BYTES'] + 1}").refused(
        422, naming=str(LIMIT["PAGE_BYTES"]))
    sampler.get("/v1/experiments?limit=1001").refused(422, naming="1000")
    page["entries"][-1]["round"] = LIMIT["ROUNDS"] + 1
    recommender.post("birds/schedule", page).refused(422, naming=str(LIMIT["ROUNDS"]))


def test_rewards_in_one_request(sampler, recommender):
    sampler.put("birds", BIRDS).ok(201)
    carry(sampler, recommender, "birds")
    most = LIMIT["FEEDBACK_PER_REQUEST"]
    with within(recommender, 150):
        recommender.post("birds/feedback", csv="round,reward\n" + "1,1\n" * (most + 1)).refused(
            413, "over-limit", str(most))


def test_held_rewards(recommender):
    most = LIMIT["HELD_REWARDS"]
    recommender.post("birds/feedback?hold=true", {"task": "first", "reward": 1}).ok()
    rows = "round,reward\n" + "".join(f"{number + 1},1\n" for number in range(most))
    with within(recommender, 250):
        recommender.post("birds/feedback?hold=true", csv=rows).refused(413, "over-limit", str(most))
    assert recommender.get("birds").ok()["held"] == 1
