"""Nothing about feedback reaches the sampler or the carrier of the schedule."""
import http.server
import struct
import subprocess
import threading

import numpy as np
import pytest
from support.databases import stored_bytes, stored_records, wait_until
from support.paths import BIN

MARKERS = [0.73190571234, 0.18820466789, 0.40517733321, 4.0926115555]
TOKENS = {"admin": "admin-token-0123456789", "schedule": "carrier-token-0123456789"}


class Tap(http.server.ThreadingHTTPServer):
    """Passes the relay's requests on to a daemon, and keeps every exchange."""

    def __init__(self, daemon):
        self.exchanges = exchanges = []

        class Forward(http.server.BaseHTTPRequestHandler):
            def forward(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                reply = daemon.request(self.command, self.path, body or None, token="",
                                       headers={"Authorization": self.headers["Authorization"]})
                headers = [item for item in reply.headers.items() if item[0] != "Date"]
                exchanges.append((self.command, self.path, body, reply.status, headers, reply.body))
                self.send_response(reply.status)
                for name in ("Content-Type", "Content-Length"):
                    self.send_header(name, reply.headers[name])
                self.end_headers()
                self.wfile.write(reply.body)

            do_GET = do_POST = forward

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Forward)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Deployment:
    """Both daemons with tokens, and a relay that has only the schedule role."""

    def __init__(self, launch, folder):
        self.folder = folder
        folder.mkdir()
        tokens = folder.parent / "tokens"
        tokens.write_text("".join(f"{token} {role}\n" for role, token in TOKENS.items()))
        self.token_file = folder.parent / "carrier.token"
        self.token_file.write_text(TOKENS["schedule"])
        self.sampler, self.recommender = (
            launch(role, flags=["--token-file", tokens], token=TOKENS["admin"])
            for role in ("sampler", "recommender"))
        self.taps = [Tap(self.sampler), Tap(self.recommender)]
        self.relay_output = b""

    def relay_command(self, *flags):
        return [BIN / "blindpick", "relay", *flags,
                "--sampler", self.taps[0].url, "--sampler-token-file", self.token_file,
                "--recommender", self.taps[1].url, "--recommender-token-file", self.token_file]

    def relay(self):
        run = subprocess.run(self.relay_command("--once"), cwd=self.folder, capture_output=True)
        assert run.returncode == 0, run.stderr
        self.relay_output += run.stdout + run.stderr

    def wait_for_relay(self):
        def revision(daemon):
            reply = daemon.get("x/schedule")
            return reply.ok()["revision"] if reply.status == 200 else None

        wait_until(lambda: revision(self.recommender) == revision(self.sampler))

    def close(self):
        for tap in self.taps:
            tap.shutdown()
            tap.server_close()


@pytest.fixture
def deploy(launch, tmp_path):
    made = []

    def make():
        made.append(Deployment(launch, tmp_path / f"relay-{len(made)}"))
        return made[-1]

    yield make
    for deployment in made:
        deployment.close()


def run_platform(deployment, requester, carry):
    """The platform's fixed part. `requester(step)` may do what it likes before each step."""
    sampler = deployment.sampler
    history = np.random.default_rng(4).random((8, 20))
    steps = [
        lambda: sampler.put("x", {"history": history, "seed": 11, "reward_range": [0, 1]}),
        lambda: sampler.post("x/rounds", {"tasks": list(range(20))}),
        lambda: sampler.post("x/rounds/3/void"),
        lambda: sampler.patch("x/arms", {"add": [{"arm": "new"}], "retire": ["0"]}),
        lambda: sampler.post("x/rounds", {"count": 10, "arms_per_task": 2}),
        lambda: sampler.post("x/stop")]
    for number, step in enumerate(steps):
        requester(number)
        carry()
        step().ok()
        carry()
    requester(len(steps))
    carry()


def busy_requester(recommender):
    """Sends marker rewards early, late and wrong, corrects, retracts and keeps asking."""
    def act(step):
        if step == 0:
            early = [{"round": 3, "reward": MARKERS[0]}, {"round": 30, "reward": MARKERS[1]},
                     {"task": 5, "arm": "who", "reward": MARKERS[2]},
                     {"round": 7, "reward": MARKERS[3]}, {"round": 999, "reward": MARKERS[0]}]
            assert recommender.post("x/feedback?hold=true", early).ok()["held"] == 5
        elif step == 2:
            recommender.post("x/feedback", csv=f"round,reward\n1,{MARKERS[1]}\n2,0\n").ok()
            recommender.post("x/feedback", {"round": 1, "reward": MARKERS[2]}).refused(409)
            recommender.post("x/feedback", {"round": 4, "reward": MARKERS[3]}).refused(422)
            recommender.post("x/feedback", b'{"round":4,"reward":%r,' % MARKERS[0]).refused(400)
            recommender.post(f"x/feedback?reward={MARKERS[0]}", {}).refused(422)
        elif step == 4:
            recommender.put("x/feedback/1", {"reward": MARKERS[2]}).ok()
            recommender.delete("x/feedback/2").ok()
        recommender.get("x/recommendation?tolerance=0.1").ok()
    return act


def late_requester(recommender):
    def act(step):
        if step == 6:
            rewards = [{"round": number, "reward": number / 50} for number in range(4, 41)]
            recommender.post("x/feedback", rewards).ok()
    return act


def seen_by_the_other_side(deployment):
    """All that the sampler stored and the carrier sent, heard or said, without the random id."""
    own_id = deployment.sampler.get("x").ok()["id"]
    seen = {"stored": stored_records(deployment.sampler, "x"), "said": deployment.relay_output,
            "sampler": deployment.taps[0].exchanges, "recommender": deployment.taps[1].exchanges}
    return {name: repr(value).replace(own_id, "ID") for name, value in seen.items()}


def test_feedback_changes_nothing_on_the_other_side(deploy):
    views, answers = [], []
    for requester in (busy_requester, late_requester):
        deployment = deploy()
        act = requester(deployment.recommender)

        def act_and_probe(step):
            act(step)
            for body in (None, b"{}"):  # the carrier's own questions, and its mistakes
                reply = deployment.recommender.request("POST" if body else "GET", "x/schedule",
                                                       body, token=TOKENS["schedule"])
                deployment.taps[1].exchanges.append((reply.status, reply.body))

        run_platform(deployment, act_and_probe, deployment.relay)
        assert deployment.recommender.get("x/schedule").ok()["rounds"] == 40
        views.append(seen_by_the_other_side(deployment))
        answers.append(deployment.recommender.get("x/recommendation").ok()["feedback"])
    assert views[0] == views[1]
    assert answers == [3, 37]


def traces_in(content):
    """The markers that appear in some bytes, as text or as a double."""
    return [marker for marker in MARKERS
            if repr(marker)[2:10].encode() in content or struct.pack("<d", marker) in content]


def test_marker_rewards_and_tokens_stay_out_of_files_and_logs(deploy):
    deployment = deploy()
    sampler, recommender = deployment.sampler, deployment.recommender
    with open(deployment.folder / "log", "wb") as log:
        relay = subprocess.Popen(deployment.relay_command("--interval", "0.05"),
                                 cwd=deployment.folder, stdout=log, stderr=log)
    try:
        # Only the running relay carries here, so that its log has something to say.
        run_platform(deployment, busy_requester(recommender), deployment.wait_for_relay)
        wait_until(lambda: b"40 rounds" in (deployment.folder / "log").read_bytes())
    finally:
        relay.terminate()
        relay.wait()
    deployment.relay()
    sampler.post("x/rounds", {"count": 1, "reward": MARKERS[0]}).refused(422)

    assert traces_in(stored_bytes(recommender)) == MARKERS, "the search would find a marker"
    files = [path.read_bytes() for folder in (sampler.folder, deployment.folder)
             for path in folder.iterdir()]
    places = [*files, stored_bytes(sampler), recommender.log.encode(), deployment.relay_output,
              sampler.get("/metrics").body, recommender.get("/metrics").body]
    for content in places:
        assert traces_in(content) == []
        assert not any(token.encode() in content for token in TOKENS.values())
    assert traces_in(repr([tap.exchanges for tap in deployment.taps]).encode()) == []
