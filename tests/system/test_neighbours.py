"""What one experiment's long computations leave for the others, and what ends them."""
import contextlib
import io
import json
import os
import re
import select
import signal
import socket
import time
from types import SimpleNamespace

import numpy as np
import pytest
from support.certificates import make_certificate
from support.daemons import carry
from support.databases import connect, is_postgres, query, wait_until
from support.load import EXPERIMENT
from support.proxies import docker_proxy_before, needs_docker_proxy
from support.wire import dial, events, head, measures_memory, megabytes, metrics, read_reply


def npy(arms, width):
    file = io.BytesIO()
    np.save(file, np.random.default_rng(1).normal(size=(arms, width)))
    return file.getvalue()


@pytest.fixture
def ask():
    """ask(daemon, method, path, body) sends a request, and returns the connection to read it on."""
    with contextlib.ExitStack() as clients:
        def start(daemon, method, path, body=None):
            body = b"" if body is None else json.dumps(body).encode()
            start_of_request = head(method, path, f"Content-Length: {len(body)}")
            return clients.enter_context(dial(daemon, start_of_request + body))

        yield start


def answered(clients):
    return select.select(clients, [], [], 0)[0]


def computations(daemon):
    now = metrics(daemon)
    return now["blindpick_computations_running"] + now["blindpick_computations_waiting"]


def statuses(daemon, route):
    return [line["status"] for line in events(daemon, "request") if line["route"].endswith(route)]


def longest_order(sampler, name):
    """Creates an experiment, and returns the request for rounds that takes as long as one may."""
    sampler.put(name, form={"kernel": npy(20000, 40), "schedule": "optimal"}).ok(201)
    order = {"count": 100000, "available": list(range(19000))}
    refusal = sampler.post(f"{name}/rounds", order).refused(413, "over-limit")
    return {**order, "count": int(re.search(r"at most (\d+) rounds", refusal["detail"])[1])}


def test_more_long_requests_than_connections_hold_up_nobody(launch, each_database, ask):
    sampler = launch("sampler", db=each_database())
    orders = {f"long{number}": longest_order(sampler, f"long{number}") for number in range(20)}
    waiting = [ask(sampler, "POST", f"{name}/rounds", order) for name, order in orders.items()]
    wait_until(lambda: computations(sampler) == len(orders))
    sampler.get("/readyz").ok()
    for number in range(12):
        sampler.put(f"small{number}", EXPERIMENT).ok(201)
        sampler.post(f"small{number}/rounds", {"count": 1}).ok()
    assert sampler.get("/v1/experiments").ok()["experiments"][0]["rounds"] == 0
    if is_postgres(sampler.db):
        wait_until(lambda: not query(sampler.db, "SELECT 1 FROM pg_stat_activity WHERE state LIKE"
                                     " 'idle in%' AND application_name = 'blindpick'"))
    assert not answered(waiting)

    # Nobody waits for them now, so they do not hold up a stop, and leave nothing.
    for client in waiting:
        client.close()
    sampler.stop()
    listed = sampler.start().get("/v1/experiments?limit=20").ok()["experiments"]
    assert [item["rounds"] for item in listed] == [0] * len(orders)


def test_replicas_take_turns_at_an_experiment_that_one_computes_for(launch, postgres, ask):
    location = postgres.new_database()
    first, second = (launch("sampler", db=location) for _ in range(2))
    order = longest_order(first, "long")
    order["count"] //= 20
    earlier = ask(first, "POST", "long/rounds", order)
    wait_until(lambda: computations(first) or answered([earlier]))
    later, = second.post("long/rounds", {"count": 1}).ok()["rounds"]
    assert read_reply(earlier).ok()["rounds"][-1]["round"] == later["round"] - 1 == order["count"]


def test_a_replica_that_hangs_while_it_computes_loses_the_experiment(launch, postgres, ask):
    location = postgres.new_database()
    first, second = (launch("sampler", db=location) for _ in range(2))
    order = longest_order(first, "long")
    order["count"] //= 3
    earlier = ask(first, "POST", "long/rounds", order)
    # A claim is the exclusive lock. The shared one is a badge, which an earlier request may leave.
    wait_until(lambda: query(location, """
        SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND state = 'idle' AND NOT EXISTS (
            SELECT 1 FROM pg_stat_activity WHERE state LIKE 'idle in%')"""))
    first.process.send_signal(signal.SIGSTOP)
    try:
        assert second.post("long/rounds", {"count": 1}).ok()["rounds"][0]["round"] == 1
    finally:
        first.process.send_signal(signal.SIGCONT)
    read_reply(earlier).refused(503, naming="hold on the experiment was lost")
    assert first.get("long").ok()["rounds"] == 1


def test_a_replica_that_is_only_slow_keeps_the_experiment(launch, postgres, ask):
    location = postgres.new_database()
    first, second = (launch("sampler", db=location) for _ in range(2))
    earlier = ask(first, "POST", "long/rounds", longest_order(first, "long"))
    wait_until(lambda: computations(first) or answered([earlier]))
    later = ask(second, "POST", "long/rounds", {"count": 1})
    for _ in range(15):  # longer than one that hangs is waited for
        first.process.send_signal(signal.SIGSTOP)
        time.sleep(0.7)
        first.process.send_signal(signal.SIGCONT)
        time.sleep(0.3)
    assert answered([earlier]) or not answered([later])
    first.kill()
    read_reply(later).ok()


def sessions(location, condition):
    return query(location, "SELECT count(*) FROM pg_stat_activity WHERE xact_start IS NOT NULL"
                           f" AND application_name = 'blindpick' AND {condition}")[0][0]


def locking(tables, condition):
    return (f"pid IN (SELECT pid FROM pg_locks WHERE {condition}"
            f" AND relation::regclass::text = ANY ('{{{tables}}}'))")


def test_replicas_that_hang_anywhere_in_a_write_lose_their_locks(launch, postgres, ask):
    location = postgres.new_database()
    first, second, healthy = (launch("sampler", db=location) for _ in range(3))
    first.put("idle", EXPERIMENT).ok(201)
    second.put("loading", form={"kernel": npy(50000, 50), "schedule": "round_robin"}).ok(201)
    second.put("sending", {"arms": list(range(2000)), "dimension": 500,
                           "schedule": "round_robin"}).ok(201)
    orders = {"idle": {"count": 1}, "loading": {"count": 1},
              "sending": {"tasks": ["t"], "kernel": np.ones((2000, 500), int).tolist()}}
    hung = []

    def hang(replica, tables, requests, states):
        """Stops the replica while its requests wait for the tables, and then lets those go."""
        with connect(location) as holder:
            holder.cursor().execute(f"BEGIN; LOCK {tables}")
            hung.extend(ask(replica, *request) for request in requests)
            wait_until(lambda: sessions(location, locking(tables, "NOT granted")) == len(requests))
            replica.process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, replica.process.pid, os.WSTOPPED)  # its threads run on till then
        wait_until(lambda: all(sessions(location, state) for state in states))

    idle, loading, sending = (("POST", f"{name}/rounds", order) for name, order in orders.items())
    try:
        hang(first, "journal, blindpick_stamp", [idle, loading, ("GET", "/readyz")],
             ["state = 'idle in transaction'", "wait_event = 'ClientWrite'"])
        # Usually in mid-message, but the sockets' buffers may end with a whole one.
        hang(second, "attachments", [sending],
             [f"wait_event = 'ClientRead' AND {locking('attachments', 'granted')}"])
        healthy.get("/readyz").ok()
        for request in (idle, loading, sending):
            assert healthy.request(*request).ok()["rounds"][0]["round"] == 1
    finally:
        for replica in (first, second):
            replica.process.send_signal(signal.SIGCONT)
    for client in hung:
        read_reply(client).refused(503)
    assert [first.get(name).ok()["rounds"] for name in orders] == [1, 1, 1]


@pytest.mark.parametrize("stops", [False, True], ids=["its client leaves", "the daemon stops"])
def test_a_long_write_is_finished_though(sampler, ask, stops):
    order = longest_order(sampler, "long")
    order["count"] //= 20
    client = ask(sampler, "POST", "long/rounds", order)
    wait_until(lambda: computations(sampler) or answered([client]))
    if stops:
        sampler.stop()
        read_reply(client).ok()
        sampler.start()
    client.close()
    assert sampler.get("long").ok()["rounds"] == order["count"]


@pytest.fixture
def slow_answers(sampler, recommender, ask):
    """slow_answers(count) asks for that many recommendations, of which no two are alike."""
    sampler.put("wide", form={"kernel": npy(3000, 200), "schedule": "round_robin"}).ok(201)
    sampler.post("wide/rounds", {"count": 2000}).ok()
    carry(sampler, recommender, "wide")
    rewards = np.random.default_rng(2).normal(size=1900)
    recommender.post("wide/feedback", [{"round": at + 1, "reward": reward}
                                       for at, reward in enumerate(rewards)]).ok()

    def start(count, through=recommender):
        clients = [ask(through, "GET", f"wide/recommendation?tolerance={number}")
                   for number in range(count)]
        wait_until(lambda: computations(recommender) + len(answered(clients)) >= count)
        return clients

    return start


def test_answers_wait_only_for_their_own_experiments_and_go_with_their_callers(
        sampler, recommender, slow_answers):
    sampler.put("small", EXPERIMENT).ok(201)
    clients = slow_answers(200)
    sampler.post("wide/rounds", {"count": 1}).ok()
    for name in ("wide", "small"):
        carry(sampler, recommender, name)
    recommender.post("wide/feedback", {"round": 2001, "reward": 1}).ok()
    recommender.get("small/recommendation").ok()
    assert len(answered(clients)) < 100
    for client in clients:
        client.close()
    wait_until(lambda: len(statuses(recommender, "/recommendation")) == 201)
    assert statuses(recommender, "/recommendation").count(499) > 100
    assert computations(recommender) == 0


def check_half_closed(clients):
    for client in clients:
        client.shutdown(socket.SHUT_WR)
    for client in clients:
        assert read_reply(client).ok()["feedback"] == 1900


def test_a_half_closed_client_still_gets_a_slow_answer(slow_answers):
    check_half_closed(slow_answers(3))


def test_a_half_closed_client_gets_its_answer_over_tls(launch, sampler, tmp_path):
    certificate = make_certificate(tmp_path)
    context = certificate.client_context()
    recommender = launch("recommender", flags=certificate.flags, tls_context=context)
    sampler.put("x", form={"kernel": npy(3000, 200), "schedule": "round_robin"}).ok(201)
    sampler.post("x/rounds", {"count": 500}).ok()
    carry(sampler, recommender, "x")
    recommender.post("x/feedback", [{"round": at + 1, "reward": at % 7} for at in range(500)]).ok()
    with context.wrap_socket(dial(recommender), server_hostname="127.0.0.1") as client:
        client.sendall(head("GET", "x/recommendation"))
        socket.socket.shutdown(client, socket.SHUT_WR)  # the TLS socket's own would end TLS
        assert read_reply(client).ok()["feedback"] == 500


@needs_docker_proxy
def test_a_half_closed_client_gets_a_slow_answer_through_dockers_proxy(recommender, slow_answers):
    with docker_proxy_before(recommender) as port:
        check_half_closed(slow_answers(12, SimpleNamespace(port=port)))


def test_a_stop_does_not_wait_for_abandoned_answers(recommender, slow_answers):
    for client in slow_answers(200):
        client.close()
    recommender.stop()
    assert statuses(recommender, "/recommendation").count(200) < 100


def test_answers_that_outlast_a_stops_grace_are_told_to_try_again(recommender, slow_answers):
    clients = slow_answers(600)
    recommender.process.send_signal(signal.SIGTERM)
    replies = []
    for client in clients:
        # On a busy machine the stop does not wait for those that are being computed.
        with contextlib.suppress(ConnectionError):
            replies.append(read_reply(client))
    assert len(clients) - len(replies) <= (os.cpu_count() + 1) // 2  # one experiment's share
    replies[-1].refused(503, "busy", "stopping")
    for reply in replies:
        if reply.status != 200:
            reply.refused(503, "busy", "stopping")


@measures_memory
def test_the_cache_counts_what_is_used_and_keeps_a_giant_beside_a_tiny_one(launch):
    sampler = launch("sampler", flags=["--cache-mb", 8])
    for name in ("giant", "tiny"):
        sampler.put(name, {"arms": ["ann", "bo"], "schedule": "round_robin"}).ok(201)
    before = megabytes(sampler)
    for _ in range(11):  # just past a doubling of its arrays
        assert sampler.post("giant/rounds", {"count": 100000}).status == 200
    for name in ("tiny", "giant") * 5:
        sampler.post(f"{name}/rounds", {"count": 1}).ok()
    now = metrics(sampler)
    assert now["blindpick_store_loads_total"] == 0
    assert 8 << 20 < now["blindpick_store_cached_bytes"] < 1.2e6 * (megabytes(sampler) - before)
