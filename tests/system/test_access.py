"""Tokens, roles and prefixes; reloading them; and the guards of a daemon that has none."""
import pytest
from support.daemons import carry
from support.wire import events, head, reload, send, served_routes

ROLES = ["admin", "requester", "schedule", "feedback", "read"]
BIRDS = {"arms": ["ann", "bo"], "schedule": "round_robin", "seed": 1, "max_rounds": 99}
CROWD = {"arms": ["ann", "bo"]}
EXPERIMENT = "/v1/experiments/{name}"
POOL = "/v1/pools/{pool}"
ANYONE = "anyone"

# Who, besides an admin, may use each route. A requester may also do what `read` and `feedback` may.
# A route that is missing here fails the test.
SHARED = {
    ("GET", "/healthz"): ANYONE,
    ("GET", "/readyz"): ANYONE,
    ("GET", "/openapi.json"): ANYONE,
    ("GET", "/metrics"): [],
    ("GET", "/v1/experiments"): ["read"],
    ("GET", EXPERIMENT): ["read"],
    ("DELETE", EXPERIMENT): [],
}
ALLOWED = {
    "sampler": {
        **SHARED,
        ("GET", "/v1/schedules"): ["schedule", "read"],
        ("PUT", EXPERIMENT): [],
        ("PATCH", EXPERIMENT): [],
        ("GET", "/v1/pools"): [],
        ("PUT", POOL): [],
        ("GET", POOL): [],
        ("DELETE", POOL): [],
        ("POST", POOL + "/scores"): [],
        ("PATCH", POOL + "/arms"): [],
        ("DELETE", POOL + "/arms/{arm}"): [],
        ("GET", POOL + "/arms/{arm}/wanted"): [],
        ("POST", EXPERIMENT + "/rounds"): ["requester"],
        ("POST", EXPERIMENT + "/rounds/{round}/void"): ["requester"],
        ("GET", EXPERIMENT + "/schedule"): ["schedule", "read"],
        ("GET", EXPERIMENT + "/design"): ["read"],
        ("PATCH", EXPERIMENT + "/arms"): [],
        ("POST", EXPERIMENT + "/stop"): ["requester"],
    },
    "recommender": {
        **SHARED,
        ("GET", "/"): ANYONE,
        ("GET", "/page/{name}"): ANYONE,
        ("POST", EXPERIMENT + "/schedule"): ["schedule"],
        ("GET", EXPERIMENT + "/schedule"): ["schedule", "read"],
        ("GET", EXPERIMENT + "/schedule/copy"): ["read"],
        ("POST", EXPERIMENT + "/feedback"): ["feedback"],
        ("GET", EXPERIMENT + "/feedback"): ["read"],
        ("PUT", EXPERIMENT + "/feedback/{round}"): ["requester"],
        ("DELETE", EXPERIMENT + "/feedback/{round}"): ["requester"],
        ("PUT", EXPERIMENT + "/feedback"): ["requester"],
        ("DELETE", EXPERIMENT + "/feedback"): ["requester"],
        ("PUT", EXPERIMENT + "/account"): ["feedback"],
        ("POST", EXPERIMENT + "/observations"): ["feedback"],
        ("GET", EXPERIMENT + "/observations"): ["read"],
        ("PUT", EXPERIMENT + "/observations"): ["requester"],
        ("DELETE", EXPERIMENT + "/observations"): ["requester"],
        ("POST", EXPERIMENT + "/gold"): ["feedback"],
        ("GET", EXPERIMENT + "/gold"): ["read"],
        ("PUT", EXPERIMENT + "/gold"): ["requester"],
        ("DELETE", EXPERIMENT + "/gold"): ["requester"],
        ("GET", EXPERIMENT + "/labels"): ["read"],
        ("GET", EXPERIMENT + "/checks"): ["read"],
        ("POST", EXPERIMENT + "/checks"): ["read"],
        ("GET", EXPERIMENT + "/recommendation"): ["read"],
        ("GET", EXPERIMENT + "/shortlist"): ["read"],
        ("POST", EXPERIMENT + "/recommendation"): ["read"],
        ("POST", EXPERIMENT + "/shortlist"): ["read"],
    },
}


def token(role, prefix=""):
    return f"secret-of-{prefix}{role}-0123456789"


@pytest.fixture
def token_file(tmp_path):
    path = tmp_path / "tokens"
    path.write_text("".join(f"{token(role, prefix)} {role} {prefix}\n"
                            for role in ROLES for prefix in ["", "acme-", "zeta-"]))
    return path


@pytest.fixture
def guarded(launch, token_file):
    return lambda role: launch(role, flags=["--token-file", token_file], token=token("admin"))


def expected_refusal(route, role, prefix):
    """The status for a known token on acme's experiment, or None where it gets through."""
    allowed, path = route
    if allowed == ANYONE:
        return None
    if path.startswith((EXPERIMENT, POOL)) and prefix == "zeta-":
        return 404
    if path == "/metrics" and prefix:
        return 403
    held = {role, "read", "feedback"} if role == "requester" else {role}
    return None if role == "admin" or held & set(allowed) else 403


@pytest.mark.parametrize("under_test", ALLOWED)
def test_every_route_against_every_token(guarded, under_test):
    sampler, recommender = guarded("sampler"), guarded("recommender")
    daemon = sampler if under_test == "sampler" else recommender
    assert served_routes(daemon) == set(ALLOWED[under_test])

    def reset():
        for each in (sampler, recommender):
            each.delete("acme-birds")
        sampler.delete("/v1/pools/acme-crowd")
        sampler.put("/v1/pools/acme-crowd", CROWD).ok(201)
        sampler.put("acme-birds", BIRDS).ok(201)
        sampler.post("acme-birds/rounds", {"count": 2}).ok()
        carry(sampler, recommender, "acme-birds")
        recommender.post("acme-birds/feedback", {"round": 1, "reward": 1}).ok()
        recommender.post("acme-birds/observations", {"arm": "bo", "task": 1, "reward": 1}).ok()
        recommender.post("acme-birds/gold", {"task": 1, "answer": "wren"}).ok()

    def state():
        return [sampler.get("acme-birds/schedule").body, recommender.get("acme-birds").body,
                recommender.get("acme-birds/feedback").body,
                sampler.get("/v1/pools/acme-crowd").body]

    def call(method, pattern, secret):
        path = pattern.format(name="icon.svg" if "/page/" in pattern else "acme-birds", round=1,
                              pool="acme-crowd", arm="ann")
        bodies = {"acme-birds": {"max_rounds": 100} if method == "PATCH" else BIRDS,
                  "acme-crowd": CROWD, "scores": [["cy", "t", 1]],
                  "rounds": {"count": 1}, "arms": {"retire": ["bo"]},
                  "feedback": {"round": 2, "reward": 0}, "1": {"reward": 0},
                  "observations": {"arm": "bo", "task": 2, "reward": 0}, "account": {"trials": 1},
                  "gold": {"task": 2, "answer": "owl"},
                  "schedule": sampler.get("acme-birds/schedule").body}
        body = None if method in ("GET", "DELETE") else bodies.get(path.rsplit("/", 1)[1])
        targets = {"feedback": "?round=1", "observations": "?arm=bo",
                   "gold": "?task=1"} if method == "DELETE" else {}
        return daemon.request(method, path + targets.get(path.rsplit("/", 1)[1], ""), body,
                              token=secret)

    reset()
    for (method, pattern), allowed in ALLOWED[under_test].items():
        stranger = None if allowed == ANYONE else 401
        cases = {"": stranger, "wrong": stranger, token("admin")[:-1]: stranger,
                 token("admin") + "0": stranger}
        cases.update({token(role, prefix): expected_refusal((allowed, pattern), role, prefix)
                      for role in ROLES for prefix in ["", "acme-", "zeta-"]})
        before = state()
        for secret, status in cases.items():
            if status is not None:
                reply = call(method, pattern, secret)
                assert reply.status == status, (method, pattern, secret, reply)
                assert reply.headers["WWW-Authenticate"] == ("Bearer" if status == 401 else None)
        assert state() == before
        for secret, status in cases.items():
            if status is None:
                reply = call(method, pattern, secret)
                assert 200 <= reply.status < 300, (method, pattern, secret, reply)
                if method != "GET":
                    reset()
    assert "secret-of" not in daemon.log


def test_another_tenant_cannot_tell_what_exists(guarded):
    sampler = guarded("sampler")
    for name in ["acme", "acme-a", "acme-b", "acme.c", "zeta-a"]:
        sampler.put(name, BIRDS).ok(201)
    acme = token("read", "acme-")
    assert sampler.get("zeta-a", token=acme).body == sampler.get("zeta-b", token=acme).body
    sampler.get("acme", token=acme).refused(404)
    for member in ["experiments", "schedules"]:
        for query, names, following in [("", ["acme-a", "acme-b"], None),
                                        ("?limit=2", ["acme-a", "acme-b"], None),
                                        ("?after=a&limit=1", ["acme-a"], "acme-a"),
                                        ("?after=acme-b", [], None), ("?after=zeta", [], None)]:
            page = sampler.get(f"/v1/{member}{query}", token=acme).ok()
            assert ([item["name"] for item in page[member]], page["next"]) == (names, following)


def test_the_token_is_checked_before_the_body_is_read(guarded):
    sampler = guarded("sampler")
    for framing in ["Content-Length: 200000000", "Transfer-Encoding: chunked"]:
        send(sampler, head("PUT", "birds", framing)).refused(401, "unauthorized")
    sampler.put("birds", b" " * 20_000_000, token=token("read")).refused(403, "forbidden", "read")
    sampler.get("/nothing", token="").refused(401)


def test_only_the_bearer_scheme_carries_a_token(guarded):
    sampler, secret = guarded("sampler"), token("admin")
    for value, status in [(f"bearer  {secret}", 200), (f"Bearer {secret} ", 200), (secret, 401),
                          (f"Basic {secret}", 401), ("Bearer ", 401)]:
        assert sampler.get("/metrics", token="", headers={"Authorization": value}).status == status


def test_sighup_rereads_the_tokens_and_a_bad_file_keeps_the_old_ones(guarded, token_file):
    sampler = guarded("sampler")

    def statuses():
        return [sampler.get("/v1/experiments", token=secret).status
                for secret in ["", token("admin"), "secret-of-the-newcomer"]]

    token_file.write_text("secret-of-the-newcomer read\n")
    assert statuses() == [401, 200, 401]
    reload(sampler)
    assert statuses() == [401, 401, 200]

    token_file.write_text(f"{token('admin')} admin\nadmin secret-of-the-muddled\n")
    reload(sampler)
    token_file.unlink()
    reload(sampler)
    assert statuses() == [401, 401, 200]
    muddled, missing = events(sampler, "reload_failed")
    assert "line 2" in muddled["message"] and "No such file" in missing["message"]

    token_file.write_text("# everybody has left\n")
    reload(sampler)
    assert statuses() == [401, 401, 401]
    assert "secret-of" not in sampler.log


def test_sighup_without_tokens_does_no_harm(sampler):
    reload(sampler)
    sampler.get("/v1/experiments").ok()


def test_without_tokens_a_foreign_host_or_origin_is_refused(sampler):
    for host in ["foreign.test", "127.0.0.1.foreign.test", "localhost.foreign.test:80", "",
                 "localhost:80@foreign.test", "[::2]", "0.0.0.0"]:
        sampler.put("birds", BIRDS, headers={"Host": host}).refused(403, "forbidden", "Host")
    for origin in ["http://foreign.test", "null", "http://127.0.0.1:1", sampler.url + "0",
                   sampler.url.replace("http", "https")]:
        sampler.put("birds", BIRDS, headers={"Origin": origin}).refused(403, "forbidden", "Origin")
    sampler.get("birds").refused(404)
    for host in [f"127.0.0.1:{sampler.port}", "LOCALHOST:8080", "localhost", "[::1]:8401"]:
        sampler.put("birds", BIRDS, headers={"Host": host, "Origin": f"http://{host}"}).ok()


def test_with_tokens_any_host_will_do(guarded):
    headers = {"Host": "blindpick.test", "Origin": "https://blindpick.test"}
    guarded("sampler").put("birds", BIRDS, headers=headers).ok(201)
