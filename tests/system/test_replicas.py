"""Several daemons on one PostgreSQL database."""
import contextlib
import http.client
import re
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from support.daemons import carry
from support.databases import connect, query, wait_until
from support.load import EXPERIMENT, Load, published_rounds
from support.proxies import DOCUMENTED_LOCATION, needs_nginx, nginx_before


def replicas_of(launch, role, location, count=2):
    """They start together, and so race to make the tables."""
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda _: launch(role, db=location), range(count)))


@needs_nginx
def test_the_documented_nginx_does_not_repeat_a_slow_put(tmp_path):
    impatient, changes = re.subn(r"proxy_read_timeout \w+", "proxy_read_timeout 100ms",
                                 DOCUMENTED_LOCATION)
    assert changes == 1
    with socket.create_server(("127.0.0.1", 0)) as one, \
            socket.create_server(("127.0.0.1", 0)) as other:
        silent = [SimpleNamespace(folder=tmp_path, port=each.getsockname()[1])
                  for each in (one, other)]
        with nginx_before(silent, impatient) as port, \
                contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as client:
            client.request("PUT", "/v1/experiments/x", b"{}")
            assert client.getresponse().status == 504
        assert len(select.select([one, other], [], [], 0)[0]) == 1


@needs_nginx
def test_replicas_behind_nginx_through_a_kill_and_restarts(launch, postgres, tmp_path):
    samplers = replicas_of(launch, "sampler", postgres.new_database())
    recommenders = replicas_of(launch, "recommender", postgres.new_database())
    everyone = samplers + recommenders
    samplers[0].put("x", EXPERIMENT).ok()

    def go_on():
        load.await_progress(100)
        for sampler, recommender in zip(samplers, recommenders):
            carry(sampler, recommender, "x")

    with nginx_before(samplers) as front, nginx_before(recommenders) as back, \
            Load(front, back, "x", clients=16) as load:
        go_on()
        for victim in (samplers[0], recommenders[1]):
            victim.kill()
            load.await_progress(100)
            victim.start()
            go_on()
        for crash in (False, True):
            refused_before = load.setbacks[503]
            postgres.stop(crash)
            try:
                for daemon in everyone:
                    assert daemon.get("/readyz").status == 503
                    daemon.get("/healthz").ok()
                    reply = daemon.get("x")
                    assert reply.refused(503, "storage") and reply.headers["Retry-After"]
                wait_until(lambda: load.setbacks[503] > refused_before)
            finally:
                postgres.start()
            for daemon in everyone:
                daemon.get("/readyz").ok()
            go_on()

    carry(samplers[0], recommenders[0], "x")
    for sampler, recommender in zip(samplers, recommenders):
        load.check_sampler(sampler)
        load.check_recommender(recommender)
        assert sampler.log.count("/rounds") > 10 and recommender.log.count("/feedback") > 10
    load.check_undisturbed(launch("sampler", db=tmp_path / "single.db"))


def test_replicas_that_race_to_create_and_delete_agree(launch, postgres):
    samplers = replicas_of(launch, "sampler", postgres.new_database(), count=3)
    with ThreadPoolExecutor(6) as pool:
        for _ in range(10):
            created = list(pool.map(lambda daemon: daemon.put("x", EXPERIMENT), samplers * 2))
            assert sorted(reply.status for reply in created) == [200] * 5 + [201]
            assert len({reply.json["id"] for reply in created}) == 1
            deleted = pool.map(lambda daemon: daemon.delete("x").status, samplers * 2)
            assert sorted(deleted) == [204] + [404] * 5
    assert query(samplers[0].db, "SELECT count(*) FROM journal") == [(0,)]


def test_a_locked_experiment_holds_up_only_its_own_writers(launch, postgres):
    writer, reader = replicas_of(launch, "sampler", postgres.new_database())
    for name in ("locked", "free"):
        writer.put(name, EXPERIMENT).ok()
    with ThreadPoolExecutor(1) as pool, connect(writer.db) as holder:
        holder.cursor().execute("BEGIN; SELECT 1 FROM experiments WHERE name = 'locked' FOR UPDATE")
        waiting = pool.submit(writer.post, "locked/rounds", {"count": 1})
        wait_until(lambda: query(writer.db, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        writer.post("free/rounds", {"count": 1}).ok()
        assert published_rounds(reader, "locked") == [] and not waiting.done()
    assert waiting.result().ok()["rounds"][0]["round"] == 1


def test_a_restart_between_requests_goes_unnoticed(launch, postgres):
    sampler = launch("sampler", db=postgres.new_database())
    with ThreadPoolExecutor(8) as pool:  # fills the pool with connections, which will all be dead
        list(pool.map(lambda name: sampler.put(name, EXPERIMENT).ok(), "abcdefgh"))
    postgres.stop()
    postgres.start()
    for name in "abcdefgh":
        sampler.post(f"{name}/rounds", {"count": 1}).ok()
