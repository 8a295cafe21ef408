"""A large export is streamed, and shows one moment however slowly it is read."""
import csv
import http.client
import io
import json
import socket
import threading
from types import SimpleNamespace

import pytest
from support import wire
from support.cli import blindpick
from support.daemons import carry
from support.proxies import needs_nginx, nginx_before

ROWS = 60_000  # 17 MB, which is more than the sockets between the two ends hold
PATH = "x/feedback?format=csv"


@pytest.fixture
def scored(sampler, recommender):
    sampler.put("x", {"arms": ["a", "b"], "schedule": "round_robin", "seed": 1}).ok()
    sampler.post("x/rounds", {"tasks": [f"{task:0250}" for task in range(ROWS + 1)]}).ok()
    carry(sampler, recommender, "x")
    sheet = "".join(f"{number},0.5\n" for number in range(1, ROWS + 1))
    recommender.post("x/feedback", csv="round,reward\n" + sheet).ok()
    return recommender


def begin_download(daemon, path=PATH):
    with wire.dial(daemon, wire.head("GET", path)) as client:
        response = http.client.HTTPResponse(client)
    response.begin()
    assert response.status == 200
    return response


def test_a_slow_download_shows_the_moment_at_which_it_began(scored):
    as_csv, as_json = begin_download(scored), begin_download(scored, "x/feedback")
    scored.put(f"x/feedback/{ROWS}", {"reward": 9}).ok()
    scored.delete(f"x/feedback/{ROWS - 1}").ok()
    scored.post("x/feedback", [{"round": ROWS + 1, "reward": 9}]).ok()
    for rows in (csv.DictReader(io.TextIOWrapper(as_csv)), json.load(as_json)["feedback"]):
        assert [(int(row["round"]), int(row["task"]), float(row["reward"])) for row in rows] == [
            (number + 1, number, 0.5) for number in range(ROWS)]


def test_a_download_whose_experiment_is_deleted_breaks_off(scored):
    download = begin_download(scored)
    scored.delete("x").ok()
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        download.read()


def pass_on_the_start(listener, daemon):
    """Each reply ends after three megabytes, as if the daemon had been killed there."""
    with listener:
        while True:
            with listener.accept()[0] as client:
                if not (request := client.recv(65536)):
                    return
                with wire.dial(daemon, request) as upstream:
                    client.sendall(upstream.makefile("rb").read(3_000_000))


@needs_nginx
def test_behind_nginx_with_its_defaults_an_export_is_whole_or_fails(scored):
    defaults = "location / { proxy_pass http://samplers; proxy_set_header Host $http_host; }"
    with nginx_before([scored], defaults) as port:
        whole = blindpick("export", "x", "--recommender", f"http://127.0.0.1:{port}")
    assert whole.stdout.count("\n") == ROWS + 1
    listener = socket.create_server(("127.0.0.1", 0))
    cutter = SimpleNamespace(folder=scored.folder, port=listener.getsockname()[1])
    threading.Thread(target=pass_on_the_start, args=(listener, scored), daemon=True).start()
    with nginx_before([cutter], defaults) as port:
        cut = blindpick("export", "x", "--recommender", f"http://127.0.0.1:{port}", status=7)
    wire.dial(cutter).close()
    assert cut.stdout == ""


@wire.measures_memory
def test_stalled_downloads_hold_little_memory(scored):
    size = len(scored.get(PATH).body) / 1e6
    before = wire.megabytes(scored)
    downloads = [begin_download(scored) for _ in range(8)]
    assert wire.megabytes(scored) - before < len(downloads) * size / 3
    for download in downloads:
        download.close()
