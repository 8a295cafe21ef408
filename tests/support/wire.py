"""Requests byte by byte, for what a well-behaved client would not send, and a daemon's own
account of itself."""
import http.client
import json
import os
import re
import signal
import socket
from pathlib import Path

import pytest
from support.daemons import Reply
from support.databases import wait_until
from support.paths import BUILD

SANITIZED = re.search("address|thread", BUILD.name) is not None
measures_memory = pytest.mark.skipif(SANITIZED, reason="a sanitizer keeps memory of its own")


def head(method, path, *headers):
    """`path` is under /v1/experiments/ unless it starts with a slash."""
    path = path if path.startswith("/") else f"/v1/experiments/{path}"
    lines = [f"{method} {path} HTTP/1.1", "Host: 127.0.0.1", *headers, "", ""]
    return "\r\n".join(lines).encode("latin-1")


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def dial(daemon, first_bytes=b""):
    client = socket.create_connection(("127.0.0.1", daemon.port), timeout=60)
    client.sendall(first_bytes)
    return client


def announce(daemon, method, path, length):
    """A connection on which the daemon has accepted a request's head, and awaits its body."""
    client = dial(daemon, head(method, path, f"Content-Length: {length}", "Expect: 100-continue"))
    assert client.recv(100).startswith(b"HTTP/1.1 100 ")
    return client


def read_reply(client, method="GET"):
    response = http.client.HTTPResponse(client, method=method)
    response.begin()
    return Reply(response.status, response.headers, response.read())


def send(daemon, raw):
    with dial(daemon, raw) as client:
        return read_reply(client)


def is_closed(client):
    """Waits for the daemon's next move, and says whether that is to hang up."""
    try:
        return client.recv(1) == b""
    except ConnectionError:
        return True


def events(daemon, name):
    """The complete log lines for one kind of event."""
    lines = [json.loads(line) for line in daemon.log.split("\n")[:-1]]
    return [line for line in lines if line["event"] == name]


def reload(daemon):
    before = len(events(daemon, "reload_finished"))
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: len(events(daemon, "reload_finished")) > before)


def metrics(daemon):
    """{sample's name and labels: value}"""
    reply = daemon.get("/metrics")
    assert reply.status == 200, reply
    samples = (line.rsplit(" ", 1) for line in reply.body.decode().splitlines() if line[0] != "#")
    return {name: float(value) for name, value in samples}


def served_routes(daemon):
    """(method, path) of every row in the daemon's route tables: each has a histogram."""
    found = re.findall(r'_count\{method="([A-Z]+)",route="([^"]+)"', "\n".join(metrics(daemon)))
    return set(found)


def megabytes(daemon, measure="VmRSS"):
    """Resident memory now, or with VmHWM at its peak."""
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(rf"{measure}:\s*(\d+)", status)[1]) * 1024 / 1e6


def open_files(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))
