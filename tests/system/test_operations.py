"""Starting a daemon, and watching it: flags, variables, health, the log and the metrics."""
import os
import re
import shutil
import subprocess
import urllib.request

import pytest
from support.certificates import make_certificate
from support.databases import free_port
from support.paths import BIN, ROOT
from support.wire import events, metrics

BIRDS = {"arms": ["ann", "bo"], "schedule": "round_robin"}


@pytest.fixture
def run(tmp_path):
    """Runs a daemon that is to exit by itself."""
    def finish(*arguments, role="sampler", **variables):
        return subprocess.run([BIN / f"blindpick-{role}", *arguments], cwd=tmp_path, timeout=60,
                              env={**os.environ, "BLINDPICK_LISTEN": "127.0.0.1:0", **variables},
                              capture_output=True, text=True)

    return finish


@pytest.mark.parametrize("role, port", [("sampler", 8401), ("recommender", 8402)])
def test_help_and_version(run, role, port):
    assert re.fullmatch(rf"blindpick-{role} \d+\.\d+\.\d+\n", run("--version", role=role).stdout)
    shown = run("--help", role=role)
    assert shown.returncode == 0 and f"127.0.0.1:{port}" in shown.stdout
    manual = (ROOT / "docs" / "operating.md").read_text()
    assert set(re.findall(r"^  (--[a-z-]+)", shown.stdout, re.M)) == set(
        re.findall(r"^\| `(--[a-z-]+)", manual, re.M))


@pytest.mark.parametrize("arguments, status, message", [
    (["--colour"], 2, "unknown flag --colour"),
    (["-x"], 2, "unknown flag -x"),
    (["--db"], 2, "--db needs a value"),
    (["--token-file", ""], 2, "--token-file needs a value"),
    (["--help=me"], 2, "--help takes no value"),
    (["serve"], 2, "argument 1"),
    (["--timeout", "0"], 2, "--timeout"),
    (["--cache-mb", "1G"], 2, "--cache-mb"),
    (["--upload-mb", "-1"], 2, "--upload-mb"),
    (["--t", "5"], 2, "unknown flag --t"),
    (["--ready-fd", "1"], 2, "--ready-fd"),
    (["--ready-fd", "3"], 1, "--ready-fd"),
    (["--tls-cert", "server.pem"], 2, "--tls-key"),
    (["--tls-cert", "absent.pem", "--tls-key", "absent.key"], 1, "absent.pem: No such file"),
    (["--token-file", "absent"], 1, "absent: No such file"),
    (["--token-file", "."], 1, "Is a directory"),
    (["--token-file", "/dev/null"], 1, "no line of TOKEN ROLE"),
    (["--listen", "8401"], 1, "HOST:PORT"),
    (["--listen", "127.0.0.1:65536"], 1, "HOST:PORT"),
    (["--listen", "0.0.0.0:0"], 1, "--token-file"),
    (["--listen", "[::]:0"], 1, "--token-file"),
    (["--db", "absent/sampler.db"], 1, "absent/sampler.db"),
])
def test_a_bad_start_says_why_and_leaves_nothing(run, tmp_path, arguments, status, message):
    failed = run(*arguments)
    assert (failed.returncode, failed.stdout) == (status, "")
    assert message in failed.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_taken_port_and_a_mismatched_key_are_named(run, sampler, tmp_path):
    assert "already in use" in run("--listen", f"127.0.0.1:{sampler.port}").stderr
    one, other = make_certificate(tmp_path, "one"), make_certificate(tmp_path, "other")
    assert "do not match" in run("--tls-cert", one.path, "--tls-key", other.key).stderr


def test_no_message_shows_the_database_password(run):
    place = f"127.0.0.1:{free_port()}"
    for url in [f"postgres://ann:hunter2@{place}/db", f"postgres://ann:hunter2%zz@{place}/db",
                f"postgresql://{place}/db?password=hunter2&colour=red"]:
        for arguments in [["--db", url], [f"--database={url}"], [url], ["--cache-mb", url],
                          ["--db", url, "--copy-to", "copy.db"]]:
            failed = run(*arguments)
            assert failed.returncode in (1, 2) and "hunter2" not in failed.stderr, arguments


def test_variables_stand_in_for_flags_and_flags_win(run, launch, tmp_path):
    (tmp_path / "tokens").write_text("a-token-from-a-variable admin\n")
    sampler = launch("sampler", env={"BLINDPICK_TOKEN_FILE": str(tmp_path / "tokens"),
                                     "BLINDPICK_LISTEN": "not an address", "BLINDPICK_TIMEOUT": ""})
    sampler.get("/metrics").refused(401)
    assert sampler.get("/metrics", token="a-token-from-a-variable").status == 200
    assert "BLINDPICK_CACHE_MB" in run(BLINDPICK_CACHE_MB="plenty").stderr


def test_the_default_database_is_named_after_the_daemon(tmp_path):
    with subprocess.Popen([BIN / "blindpick-recommender", "--listen", ":0"], cwd=tmp_path,
                          stderr=subprocess.PIPE, text=True) as daemon:
        first_line = daemon.stderr.readline()
        daemon.terminate()
        assert daemon.wait(timeout=60) == 0
    assert '"url":"http://127.0.0.1:' in first_line
    assert (tmp_path / "blindpick-recommender.db").exists()


def test_a_flag_may_be_cut_short_and_the_last_of_a_repeat_wins(run):
    failed = run("--time=soon", "--timeout", "5", "--tok", "first", "--token-file=second")
    assert failed.returncode == 1 and "second: No such file" in failed.stderr
    assert run("--vers", BLINDPICK_TIMEOUT="soon").returncode == 0


@pytest.mark.parametrize("database, starts", [("new.db", True), ("absent/new.db", False)])
def test_the_ready_descriptor_gets_the_url_once_it_answers(tmp_path, database, starts):
    reader, writer = os.pipe()
    with open(reader) as ready, subprocess.Popen(
            [BIN / "blindpick-sampler", "--listen", "127.0.0.1:0", "--db", database,
             "--ready-fd", str(writer)], cwd=tmp_path, pass_fds=[writer]) as daemon:
        os.close(writer)
        try:
            said = ready.read()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+\n" if starts else "", said)
            if starts:
                with urllib.request.urlopen(said.strip() + "/readyz") as reply:
                    assert reply.status == 200
        finally:
            daemon.terminate()


def test_copy_to_copies_a_live_database_and_exits(run, launch, sampler, tmp_path):
    sampler.put("birds", BIRDS).ok(201)
    created = sampler.get("birds").ok()
    assert run("--db", sampler.db, "--copy-to", "copy.db").returncode == 0
    assert run("--db", sampler.db, "--copy-to", "copy.db").returncode == 1
    assert launch("sampler", db=tmp_path / "copy.db").get("birds").ok() == created


def test_one_log_line_a_request_and_nothing_of_the_callers_in_it(sampler):
    sampler.get("/readyz").ok()
    sampler.put("marker", {**BIRDS, "arms": ["marker"]}, token="marker").ok(201)
    sampler.get("marker/schedule?marker=marker").refused(422, naming="marker")
    sampler.request("MARKER", '/marker"', headers={"User-Agent": "marker"}).refused(404)
    lines = events(sampler, "request")
    assert [(line["method"], line["route"], line["status"], line.get("problem"))
            for line in lines] == [
        ("GET", "/readyz", 200, None),
        ("PUT", "/v1/experiments/{name}", 201, None),
        ("GET", "/v1/experiments/{name}/schedule", 422, "urn:blindpick:problem:unknown-field"),
        ("unmatched", "unmatched", 404, "urn:blindpick:problem:not-found")]
    for line in lines:
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", line["time"])
        assert 0 <= line["duration_ms"] < 60000 and "127.0.0.1" not in str(line)
    assert "marker" not in sampler.log.lower()


def test_metrics_count_requests_by_route_and_name_no_experiment(sampler):
    sampler.put("marker", BIRDS).ok(201)
    for name in ["marker", "marker", "absent-marker"]:
        sampler.get(name)
    seen = metrics(sampler)
    route = 'method="GET",route="/v1/experiments/{name}"'
    assert seen[f'blindpick_http_requests_total{{{route},status="200"}}'] == 2
    assert seen[f'blindpick_http_requests_total{{{route},status="404"}}'] == 1
    buckets = [count for name, count in seen.items() if f"_bucket{{{route}," in name]
    assert buckets == sorted(buckets) and buckets[-1] == 3
    assert seen[f"blindpick_http_request_duration_seconds_count{{{route}}}"] == 3
    assert seen["blindpick_store_commits_total"] >= 1
    assert seen["process_resident_memory_bytes"] > 1e6
    assert not any("marker" in name for name in seen)


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is absent (package prometheus)")
@pytest.mark.parametrize("role", ["sampler", "recommender"])
def test_promtool_accepts_the_metrics(launch, role):
    daemon = launch(role)
    daemon.get("absent")
    check = subprocess.run(["promtool", "check", "metrics"], input=daemon.get("/metrics").body,
                           capture_output=True)
    assert (check.returncode, check.stdout + check.stderr) == (0, b"")
