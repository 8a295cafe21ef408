"""Real daemons on free loopback ports, and a small HTTP client for them."""
import http.client
import json
import os
import re
import signal
import subprocess
import time
import uuid
from dataclasses import dataclass

from support.paths import BIN

# Called as check(daemon, method, path, reply) on every reply.
REPLY_CHECKS = []


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    def ok(self, status=None):
        """The JSON of a reply that must have succeeded."""
        assert self.status == status if status else 200 <= self.status < 300, self
        return self.json if self.body else None

    def refused(self, status, problem=None, naming=""):
        """The problem document of a reply that must have failed, for the cause given."""
        assert self.status == status, self
        assert self.headers["Content-Type"] == "application/problem+json"
        assert problem is None or self.json["type"].endswith(":" + problem), self
        assert naming in self.json["detail"], self
        return self.json


def multipart(fields):
    """The body and Content-Type of a form. A bytes value is sent as a file."""
    boundary = uuid.uuid4().hex
    chunks = []
    for name, value in fields.items() if isinstance(fields, dict) else fields:
        is_file = isinstance(value, bytes)
        filename = f'; filename="{name}"' if is_file else ""
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"{filename}\r\n\r\n'
        chunks += [head.encode(), value if is_file else str(value).encode(), b"\r\n"]
    chunks.append(f"--{boundary}--\r\n".encode())
    return b"".join(chunks), f"multipart/form-data; boundary={boundary}"


class Daemon:
    """One daemon process. A restart keeps its port and its database."""

    def __init__(self, role, folder, db=None, flags=(), env=None, program=None, token=None):
        self.role = role
        self.folder = folder
        self.db = str(db or folder / f"{role}.db")
        self.flags = [str(flag) for flag in flags]
        self.env = env or {}
        self.program = program or BIN / f"blindpick-{role}"
        self.token = token
        self.tls_context = None
        self.log_path = folder / f"{role}.log"
        self.port = 0
        self.process = None

    @property
    def url(self):
        return f"{'https' if self.tls_context else 'http'}://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def start(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        command = [self.program, "--listen", f"127.0.0.1:{self.port}", "--db", self.db, *self.flags]
        with open(self.log_path, "ab") as log, open(self.log_path, "rb") as reader:
            reader.seek(0, os.SEEK_END)
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder,
                                            env={**os.environ, **self.env})
            written = b""
            deadline = time.monotonic() + 60
            while not (found := re.search(rb'"url":"https?://[^"]+:(\d+)"', written)):
                assert self.process.poll() is None and time.monotonic() < deadline, self.log
                time.sleep(0.005)
                written += reader.read()
        self.port = int(found[1])
        return self

    def stop(self):
        """Stops cleanly. A sanitizer's finding shows as a failing exit status."""
        if self.process:
            process, self.process = self.process, None
            process.send_signal(signal.SIGTERM)
            assert process.wait(timeout=60) == 0, self.log[-6000:]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def crash_and_restart(self):
        self.kill()
        self.start()

    def connect(self):
        if self.tls_context:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=120,
                                               context=self.tls_context)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def request(self, method, path, body=None, *, csv=None, form=None, headers=None, token=None):
        """`path` is under /v1/experiments/ unless it starts with a slash. `body` is sent as JSON,
        or as it is if it is bytes. A `token` of "" sends none."""
        path = path if path.startswith("/") else f"/v1/experiments/{path}"
        sent = {}
        if csv is not None:
            body, sent["Content-Type"] = csv.encode() if isinstance(csv, str) else csv, "text/csv"
        elif form is not None:
            body, sent["Content-Type"] = multipart(form)
        elif body is not None and not isinstance(body, bytes):
            body = json.dumps(body, default=lambda array: array.tolist()).encode()
        if token := self.token if token is None else token:
            sent["Authorization"] = f"Bearer {token}"
        connection = self.connect()
        try:
            connection.request(method, path, body, {**sent, **(headers or {})})
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        finally:
            connection.close()
        for check in REPLY_CHECKS:
            check(self, method, path, reply)
        return reply

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def put(self, path, body=None, **options):
        return self.request("PUT", path, body, **options)

    def post(self, path, body=None, **options):
        return self.request("POST", path, body, **options)

    def patch(self, path, body=None, **options):
        return self.request("PATCH", path, body, **options)

    def delete(self, path, **options):
        return self.request("DELETE", path, **options)


def carry(sampler, recommender, name):
    """Copies the schedule over, page by page, and returns the recommender's last reply."""
    position = recommender.get(f"{name}/schedule")
    after = position.json["revision"] if position.status == 200 else 0
    while True:
        page = sampler.get(f"{name}/schedule?after={after}")
        more = page.ok()["more"]
        imported = recommender.post(f"{name}/schedule", page.body).ok()
        after = imported["revision"]
        if not more:
            return imported
