"""Clients that are slow, idle, half closed or many, and what happens to them at a stop."""
import contextlib
import json
import resource
import select
import shlex
import signal
import socket
import sqlite3

import pytest
from support.databases import wait_until
from support.paths import BIN
from support.wire import (SANITIZED, announce, dial, events, head, is_closed, measures_memory,
                          megabytes, metrics, open_files, read_reply)

BIRDS = json.dumps({"arms": ["ann", "bo"], "schedule": "round_robin"}).encode()
CREATE = head("PUT", "birds", f"Content-Length: {len(BIRDS)}")


@pytest.fixture
def crowd():
    """crowd(daemon, first bytes, count) opens connections, which last until crowd.close()."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limits[1] < 4096:
        pytest.skip("needs to open 4,096 files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    with contextlib.ExitStack() as clients:
        def gather(daemon, first_bytes, count):
            return [clients.enter_context(dial(daemon, first_bytes)) for _ in range(count)]

        gather.close = clients.close
        yield gather
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def sampler_under_ulimit(launch, tmp_path, limit):
    program = tmp_path / "limited"
    real = shlex.quote(str(BIN / "blindpick-sampler"))
    program.write_text(f'#!/bin/sh\nulimit {limit}\nexec {real} "$@"\n')
    program.chmod(0o755)
    return launch("sampler", program=program, flags=["--timeout", 3600])


def test_1500_stalled_clients_starve_nobody(launch, tmp_path, crowd):
    sampler = sampler_under_ulimit(launch, tmp_path, "-Sn 256")
    each = 20 if SANITIZED else 500  # a sanitizer starts and ends threads very slowly
    idle = crowd(sampler, b"", each)
    crowd(sampler, CREATE[:20], each)
    crowd(sampler, head("PUT", "birds", "Content-Length: 2000000") + b"{", each)
    wait_until(lambda: metrics(sampler)["blindpick_http_connections"] > 3 * each)

    arms = [f"worker-{number}" for number in range(20000)]
    sampler.put("large", {"arms": arms, "schedule": "round_robin"}).ok(201)
    idle[0].sendall(CREATE + BIRDS)
    read_reply(idle[0]).ok(201)
    assert metrics(sampler)["blindpick_http_connections_evicted_total"] == 0


def test_at_the_connection_limit_the_idlest_makes_room(launch, tmp_path, crowd):
    sampler = sampler_under_ulimit(launch, tmp_path, "-n 160")
    limit = int(metrics(sampler)["blindpick_http_connections_limit"])
    assert 32 < limit < 160
    clients = []
    for _ in range(3 * limit):
        clients += crowd(sampler, head("GET", "/healthz"), 1)
        read_reply(clients[-1]).ok()
    assert is_closed(clients[0])
    clients[-1].sendall(CREATE + BIRDS)
    read_reply(clients[-1]).ok(201)
    assert metrics(sampler)["blindpick_http_connections_evicted_total"] >= 2 * limit


@pytest.mark.sqlite_only
def test_when_every_connection_is_at_work_a_newcomer_gets_503(launch, tmp_path, crowd):
    sampler = sampler_under_ulimit(launch, tmp_path, "-n 70")
    with contextlib.closing(sqlite3.connect(sampler.db)) as rival:
        rival.execute("BEGIN IMMEDIATE")  # every write now waits

        def turned_away():
            [client] = crowd(sampler, CREATE + BIRDS, 1)
            if select.select([client], [], [], 0.1)[0]:
                with contextlib.suppress(ConnectionError):
                    reply = read_reply(client)
                    return reply if reply.json["type"].endswith(":busy") else None

        refusal = wait_until(turned_away)
    assert (refusal.status, refusal.headers["Retry-After"]) == (503, "1")
    assert refusal.headers["Connection"] == "close"


@pytest.mark.parametrize("start", [head("GET", "/healthz")[:-2] + b"X-Slow: ",
                                   head("PUT", "birds", "Content-Length: 100000")],
                         ids=["headers", "body"])
def test_a_trickle_of_bytes_does_not_hold_a_connection(launch, start):
    sampler = launch("sampler", flags=["--timeout", 1])
    with dial(sampler, start) as client, contextlib.suppress(ConnectionError):
        for _ in range(600):
            if select.select([client], [], [], 0.1)[0]:
                break
            client.sendall(b"x")
        assert select.select([client], [], [], 0)[0] and is_closed(client)


def test_idle_connections_and_unread_replies_time_out(launch):
    sampler = launch("sampler", flags=["--timeout", 1])
    sampler.get("/readyz").ok()
    with dial(sampler) as silent, dial(sampler, head("GET", "/openapi.json") * 1000) as deaf:
        assert is_closed(silent)
        wait_until(lambda: metrics(sampler)["blindpick_http_connections"] == 1)
        assert read_reply(deaf).status == 200


def test_a_half_closed_client_gets_its_reply(sampler):
    with dial(sampler, CREATE + BIRDS) as client:
        client.shutdown(socket.SHUT_WR)
        read_reply(client).ok(201)
        assert is_closed(client)


def test_a_request_cut_short_changes_nothing_and_is_logged(sampler):
    with dial(sampler, head("PUT", "birds", f"Content-Length: {len(BIRDS) + 1}") + BIRDS) as client:
        client.shutdown(socket.SHUT_WR)
        client.makefile("rb").read()
    assert wait_until(lambda: events(sampler, "request"))[0]["status"] == 499
    sampler.get("birds").refused(404)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_finishes_the_request_in_flight_and_drops_the_idle(sampler, stop):
    with dial(sampler) as idle, announce(sampler, "PUT", "birds", len(BIRDS)) as busy:
        sampler.process.send_signal(stop)
        assert is_closed(idle)
        busy.sendall(BIRDS)
        reply = read_reply(busy)
    assert (reply.status, reply.headers["Connection"]) == (201, "close")
    assert sampler.process.wait(timeout=60) == 0
    assert sampler.start().get("birds").ok()["arms"] == 2


def test_a_stalled_upload_does_not_hold_up_a_stop(launch):
    sampler = launch("sampler", flags=["--timeout", 3600])
    with announce(sampler, "PUT", "birds", 9) as client:
        sampler.stop()
        assert is_closed(client)


def test_an_unread_reply_does_not_hold_up_a_stop(launch):
    sampler = launch("sampler", flags=["--timeout", 3600])
    sampler.put("birds", {"arms": ["a" * 200, "b" * 200], "schedule": "round_robin"}).ok(201)
    order = b'{"count": 100000}'
    request = head("POST", "birds/rounds", f"Content-Length: {len(order)}") + order
    with dial(sampler, request) as client:
        assert client.recv(12) == b"HTTP/1.1 200"
        sampler.stop()


@measures_memory
@pytest.mark.parametrize("role", ["sampler", "recommender"])
def test_an_idle_daemon_is_under_20_mb(launch, role):
    daemon = launch(role)
    daemon.get("/readyz").ok()
    assert megabytes(daemon) < 20


@measures_memory
def test_memory_and_files_come_back_after_a_busy_spell(sampler, crowd):
    sampler.get("/v1/experiments").ok()
    resident, files = megabytes(sampler), open_files(sampler)
    for client in crowd(sampler, head("GET", "/healthz"), 300):
        read_reply(client).ok()
    arms = [f"worker-{number}" for number in range(200000)]
    for _ in range(2):
        sampler.put("large", {"arms": arms, "schedule": "round_robin"}).ok(201)
        assert sampler.get("large/schedule").status == 200
        sampler.delete("large").ok()
    assert megabytes(sampler, "VmHWM") > resident + 30
    crowd.close()
    wait_until(lambda: megabytes(sampler) < resident + 8 and open_files(sampler) < files + 8, 20)
