"""PostgreSQL as it is run: with standbys, poolers, TLS, publications and time limits."""
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.certificates import make_certificate
from support.databases import Postgres, connect, free_port, query, wait_until
from support.paths import BIN, ROOT
from support.proxies import needs_pgbouncer, pgbouncer_before

SMALL = {"arms": ["a", "b"], "seed": 1}


@pytest.fixture
def server(postgres):
    """One of the test's own, which it may spoil."""
    with Postgres() as own:
        yield own


def has_caught_up(standby, primary):
    [(position,)] = query(primary.url, "SELECT pg_current_wal_lsn()")
    return query(standby.url, f"SELECT pg_last_wal_replay_lsn() >= '{position}'")[0][0]


@pytest.mark.parametrize("order", [1, -1], ids=["primary first", "standby first"])
def test_after_a_failover_it_follows_the_new_primary(launch, server, order):
    with Postgres(standby_of=server) as standby:
        hosts = ",".join(f"127.0.0.1:{each.port}" for each in [server, standby][::order])
        url = f"postgres://blindpick:{server.password}@{hosts}/postgres"
        writer, reader = launch("sampler", db=url), launch("sampler", db=url)
        writer.put("x", SMALL).ok()
        assert reader.get("x").ok()["rounds"] == 0
        wait_until(lambda: has_caught_up(standby, server))

        # The old primary comes back read-only, and hears no more news.
        server.stop()
        (server.folder / "data" / "standby.signal").touch()
        server.start()
        reader.get("x").refused(503)
        reader.get("/readyz").refused(503)
        query(standby.url, "SELECT pg_promote()")

        writer.post("x/rounds", {"count": 3}).ok()
        assert reader.get("x").ok()["rounds"] == 3
        reader.get("/readyz").ok()


def url_at(server, *ports):
    hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
    return f"postgres://blindpick:{server.password}@{hosts}/postgres"


@needs_pgbouncer
def test_behind_pgbouncer_it_follows_a_promoted_standby(launch, server):
    with Postgres(standby_of=server) as standby, pgbouncer_before(standby) as second, \
            pgbouncer_before(server) as first:
        sampler = launch("sampler", db=url_at(server, second, first))
        sampler.put("x", SMALL).ok()
        wait_until(lambda: has_caught_up(standby, server))
        server.stop()
        query(standby.url, "SELECT pg_promote()")
        wait_until(lambda: sampler.get("/readyz").status == 200)
        sampler.post("x/rounds", {"count": 3}).ok()
        assert launch("sampler", db=url_at(server, second)).get("x").ok()["rounds"] == 3


@needs_pgbouncer
def test_two_replicas_share_pgbouncers_default_pool_in_a_roles_schema(launch, server):
    def count(condition):
        return query(server.url, f"SELECT count(*) FROM pg_stat_activity WHERE {condition}")[0][0]

    query(server.url, "CREATE SCHEMA own; ALTER ROLE blindpick SET search_path = own")
    with pgbouncer_before(server) as port, ThreadPoolExecutor(40) as pool:
        replicas = [launch("sampler", db=url_at(server, port)) for _ in range(2)]
        with connect(server.url) as holder:
            holder.cursor().execute("BEGIN; LOCK own.experiments")
            replies = [pool.submit(replicas[at % 2].put, f"x{at}", SMALL) for at in range(40)]
            wait_until(lambda: count("wait_event_type = 'Lock'") >= 16)
        for reply in replies:
            reply.result().ok(201)

        # They give back what the burst took, so that others can have it.
        others = [pool.submit(query, url_at(server, port), "SELECT pg_sleep(30)")
                  for _ in range(18)]
        wait_until(lambda: count("wait_event = 'PgSleep'") == len(others), seconds=20)
        query(server.url, "SELECT pg_cancel_backend(pid) FROM pg_stat_activity"
                          " WHERE wait_event = 'PgSleep'")


def test_the_documented_url_verifies_the_server(launch, server):
    certificate = make_certificate(server.folder / "data")
    if server.account:
        for path in (certificate.path, certificate.key):
            os.chown(path, server.account["user"], server.account["group"])
    query(server.url, "ALTER SYSTEM SET ssl = on")
    query(server.url, f"ALTER SYSTEM SET ssl_cert_file = '{certificate.path}'")
    server.stop()
    server.start()
    options = re.search(r"\?sslmode=[^']+", (ROOT / "docs/operating.md").read_text())[0]
    url = server.url + options.replace("/etc/blindpick/db-ca.crt", str(certificate.path))
    launch("sampler", db=url).get("/readyz").ok()


def test_the_error_at_start_names_every_host(tmp_path):
    ports = [free_port(), free_port()]
    url = f"postgres://blindpick@127.0.0.1:{ports[0]},127.0.0.1:{ports[1]}/postgres"
    done = subprocess.run([BIN / "blindpick-sampler", "--listen", "127.0.0.1:0", "--db", url],
                          cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert all(f"port {port} failed" in done.stderr for port in ports)


def test_the_tables_can_be_published(launch, server):
    sampler = launch("sampler", db=server.url)
    query(server.url, "CREATE PUBLICATION everything FOR ALL TABLES")
    sampler.get("/readyz").ok()
    sampler.put("x", {**SMALL, "dimension": 1}).ok()
    for task in "ab":
        sampler.post("x/rounds", {"tasks": [task], "kernel": [[1], [2]]}).ok()
    sampler.delete("x").ok()


def test_a_roles_statement_timeout_does_not_end_a_copy(launch, server, tmp_path):
    sampler = launch("sampler", db=server.url)
    sampler.put("x", SMALL).ok()
    sampler.post("x/rounds", {"tasks": [f"{task:0250}" for task in range(50000)]}).ok()
    query(server.url, "ALTER ROLE blindpick SET statement_timeout = '15ms'")
    subprocess.run([BIN / "blindpick-sampler", "--db", server.url, "--copy-to", tmp_path / "copy"],
                   check=True, timeout=120)
    assert launch("sampler", db=tmp_path / "copy").get("x").ok()["rounds"] == 50000


def test_a_cancelled_wait_for_a_standby_is_not_acknowledged(launch, server):
    sampler = launch("sampler", db=server.url)
    sampler.put("x", SMALL).ok()
    query(server.url, "ALTER SYSTEM SET synchronous_standby_names = 'absent'")
    server.stop()
    server.start()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(sampler.post, "x/rounds", {"tasks": ["a"]})
        wait_until(lambda: query(server.url, "SELECT pg_cancel_backend(pid) FROM pg_stat_activity"
                                             " WHERE wait_event = 'SyncRep'"))
        reply.result().refused(503, naming="standby")
