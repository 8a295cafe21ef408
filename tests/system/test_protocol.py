"""Routing, headers, queries and forms: what the HTTP layer does before any handler runs."""
import json
import re

import pytest
from support.daemons import multipart
from support.wire import announce, chunk, dial, head, is_closed, read_reply, send

BIRDS = {"arms": ["ann", "bo"], "schedule": "round_robin", "seed": 1}
BIRDS_JSON = json.dumps(BIRDS).encode()


def names(daemon, query=""):
    page = daemon.get(f"/v1/experiments{query}").ok()
    return [item["name"] for item in page["experiments"]], page["next"]


def test_unknown_paths_are_404(sampler):
    sampler.put("birds", BIRDS).ok(201)
    for path in ["/nothing", "/v1", "/healthz/", "//healthz", "birds/", "birds/nothing",
                 "/v1%2Fexperiments", "/healthz%00", "birds/stop%00x", "birds" + "/x" * 20]:
        sampler.get(path).refused(404, "not-found")
    send(sampler, b"OPTIONS * HTTP/1.1\r\nHost: localhost\r\n\r\n").refused(404, "not-found")


def test_a_wrong_method_is_405_with_allow(sampler):
    for method in ["POST", "OPTIONS", "BREW"]:
        reply = sampler.request(method, "birds")
        reply.refused(405, "method-not-allowed")
        assert set(reply.headers["Allow"].split(", ")) == {"GET", "HEAD", "PUT", "PATCH", "DELETE"}


def test_head_is_get_without_the_body(sampler):
    with dial(sampler, head("HEAD", "/healthz")) as client:
        bare = read_reply(client, "HEAD")
        client.sendall(head("GET", "/healthz"))
        whole = read_reply(client)
    assert (bare.status, whole.json) == (200, {"status": "ok"})
    assert bare.headers["Content-Length"] == str(len(whole.body))


def test_a_path_is_split_before_it_is_decoded(sampler):
    sampler.put("b%69rds", BIRDS).ok(201)
    for name in ["birds%2Fstop", "birds%00x", "birds%", "%2e%2e", "-a", "a%20b", "%C3%A9", "%FF",
                 "a" * 65, ""]:
        sampler.put(name, BIRDS).refused(422, "invalid", "name")
    sampler.put("A_.-" + "9" * 60, BIRDS).ok(201)
    assert names(sampler) == (["A_.-" + "9" * 60, "birds"], None)


def test_a_round_in_a_path_is_a_whole_number_from_one(sampler):
    sampler.put("birds", BIRDS).ok(201)
    sampler.post("birds/rounds", {"count": 1}).ok()
    for round_ in ["0", "-1", "1.0", "1x", "1%00", "%FF", "", str(2 ** 64 + 1)]:
        sampler.post(f"birds/rounds/{round_}/void").refused(404, "not-found", "numbered from 1")
    assert sampler.get("birds").ok()["voided"] == 0


def test_lists_are_paged_and_delete_removes(sampler):
    for name in "cabd":
        sampler.put(name, BIRDS).ok(201)
    assert names(sampler, "?limit=3") == (["a", "b", "c"], "c")
    assert names(sampler, "?limit=2&after=%62") == (["c", "d"], None)
    assert names(sampler, "?after=d&&") == ([], None)
    gone = sampler.delete("b")
    assert (gone.status, gone.body, gone.headers["Content-Type"]) == (204, b"", None)
    sampler.delete("b").refused(404, "not-found")
    assert names(sampler, "?") == (["a", "c", "d"], None)


def test_bad_queries_are_refused_by_name(sampler):
    sampler.get("/healthz?verbose").refused(422, "unknown-field", "verbose")
    sampler.get("/v1/experiments?page+size=2").refused(422, "unknown-field", "page size")
    for query in ["limit=0", "limit=x", "limit", "limit=1&limit=2", "limit=1&limit=2&limit=3"]:
        sampler.get(f"/v1/experiments?{query}").refused(422, "invalid", "limit")
    for query in ["after=a%00b", "after=%FF", "%FF=1"]:
        sampler.get(f"/v1/experiments?{query}").refused(400, "unreadable", "UTF-8")


def test_a_route_without_fields_takes_only_an_empty_body(sampler):
    sampler.put("birds", BIRDS).ok(201)
    sampler.post("birds/stop", {"reward": 1}).refused(422, "unknown-field", "reward")
    sampler.post("birds/stop", b"{").refused(400, "unreadable")
    assert not sampler.get("birds").ok()["stopped"]
    assert sampler.post("birds/stop", {}).ok()["stopped"]


def test_a_body_is_json_unless_its_type_says_otherwise(sampler):
    for kind in ["application/x-www-form-urlencoded", "text/plain", "text/csvx"]:
        sampler.put("birds", BIRDS, headers={"Content-Type": kind}).ok()
    sampler.post("birds/rounds", csv="count\n1\n").refused(400, "unreadable", "not CSV")
    sampler.post("birds/rounds", form={"count": 1}).refused(400, "unreadable", "multipart")
    sampler.put("birds", b"\x1f\x8b", headers={"Content-Encoding": "gzip"}).refused(
        400, "unreadable", "uncompressed")


def test_an_empty_body_keeps_a_type_that_the_route_takes(sampler, recommender):
    recommender.post("birds/feedback", csv="").refused(422, "invalid", "the file is empty")
    sampler.put("birds", b"", headers={"Content-Type": "multipart/form-data; boundary=x"}).refused(
        422, "invalid", "needs arms")
    sampler.get("/healthz", headers={"Content-Type": "text/csv"}).ok()


def test_an_ambiguous_length_is_refused_and_ends_the_connection(sampler):
    size = f"Content-Length: {len(BIRDS_JSON)}"
    smuggled = head("PUT", "smuggled", size) + BIRDS_JSON
    for headers in [["Content-Length: 0", f"Content-Length: {len(smuggled)}"],
                    ["Content-Length: 0", "Transfer-Encoding: chunked"],
                    ["Transfer-Encoding: gzip, chunked"],
                    [f"Content-Length : {len(smuggled)}"],
                    ["Host: localhost"]]:
        with dial(sampler, head("PUT", "birds", *headers) + smuggled) as client:
            # libmicrohttpd 1.0 refuses some of these itself, in its own words.
            assert read_reply(client).status in (400, 501)
            assert is_closed(client)
    for length in ["-1", "1x", "0x10", "9" * 30]:
        with dial(sampler, head("PUT", "birds", f"Content-Length: {length}") + smuggled) as client:
            assert read_reply(client).status in (400, 413)
    assert names(sampler) == ([], None)


def test_chunked_and_pipelined_requests_work(sampler):
    create = head("PUT", "birds", "Transfer-Encoding: chunked")
    create += chunk(BIRDS_JSON[:9]) + chunk(BIRDS_JSON[9:]) + chunk(b"")
    refused = head("POST", "/nothing", "Content-Length: 2") + b"{}"
    with dial(sampler, create + refused + head("GET", "birds", "Connection: close")) as client:
        replies = client.makefile("rb").read()
    assert re.findall(rb"HTTP/1.1 (\d+)", replies) == [b"201", b"404", b"200"]


def test_expect_continue_is_answered_before_the_body(sampler):
    asking = ["Expect: 100-continue", f"Content-Length: {len(BIRDS_JSON)}"]
    send(sampler, head("PUT", "-", *asking)).refused(422, "invalid")
    with announce(sampler, "PUT", "birds", len(BIRDS_JSON)) as client:
        client.sendall(BIRDS_JSON)
        read_reply(client).ok(201)


KERNEL = b"arm,x,y\r\n" + b"".join(b"--w%d,1,%d\r\n" % (arm, arm % 7) for arm in range(6000))
FORM = {"schedule": "round_robin", "kernel": KERNEL, "seed": 1}


@pytest.mark.parametrize("piece", [7, 4093, 10 ** 6])
def test_a_form_is_the_same_however_it_is_cut(sampler, piece):
    sampler.put("birds", form=FORM).ok(201)
    body, kind = multipart(FORM)
    pieces = b"".join(chunk(body[at:at + piece]) for at in range(0, len(body), piece))
    quoted = kind.replace("boundary=", 'boundary="') + '"'
    start = head("PUT", "birds", "Transfer-Encoding: chunked", f"Content-Type: {quoted}")
    assert send(sampler, start + pieces + chunk(b"")).ok(200)["arms"] == 6000


def test_a_broken_form_creates_nothing(sampler):
    body, kind = multipart({"kernel": b"arm,x\nann,1\n", "seed": 1})
    cut_short = [(body[:size], kind) for size in range(1, len(body) - len("\r\n"))]
    for broken, broken_kind in [*cut_short,
                                (body, "multipart/form-data"),
                                (body, "multipart/form-data; boundary=another"),
                                (body.replace(b'; name="seed"', b""), kind),
                                (body.replace(b'name="seed"', b'name="\xff"'), kind)]:
        sampler.put("birds", broken, headers={"Content-Type": broken_kind}).refused(
            400, "unreadable")
    assert names(sampler) == ([], None)


def form_of(seed_headers, kernel_headers, before="", after="\r\n"):
    return (f"{before}--b-1\r\n{seed_headers}\r\n\r\n1\r\n--b-1\r\n{kernel_headers}\r\n\r\n"
            f"arm,x\r\nann,1\r\n--b-,2\r\n\r\n--b-1--{after}").encode()


PART = "Content-Disposition: form-data"
CLIENTS_FORMS = {
    ".NET": ('boundary="b-1"', form_of(
        f"Content-Type: text/plain; charset=utf-8\r\n{PART}; name=seed",
        f"{PART}; name=kernel; filename=k.csv; filename*=utf-8''k.csv")),
    "Apache": ("boundary=b-1; charset=ISO-8859-1", form_of(
        f'{PART}; name="seed"\r\nContent-Type: text/plain\r\nContent-Transfer-Encoding: 8bit',
        f'{PART}; name="kernel"; filename="k.csv"\r\nContent-Transfer-Encoding: binary')),
    "odd but legal": ("charset=UTF-8;Boundary=b-1", form_of(
        f'{PART.lower()};NAME="seed"', f'{PART}; filename="a\\"; name=seed; "; name="kernel"',
        before="A preamble.\r\n", after=" \r\nAn epilogue.")),
}


@pytest.mark.parametrize("client", CLIENTS_FORMS)
def test_forms_as_other_clients_send_them(sampler, client):
    parameters, body = CLIENTS_FORMS[client]
    kind = {"Content-Type": f"multipart/form-data; {parameters}"}
    sampler.put("birds", body, headers=kind).ok(201)
    sampler.put("birds", form={"seed": 1, "kernel": b"arm,x\nann,1\n--b-,2\n"}).ok(200)


def test_an_encoded_part_is_refused(sampler):
    body = form_of(f"{PART}; name=seed\r\nContent-Transfer-Encoding: base64",
                   f"{PART}; name=kernel")
    sampler.put("birds", body, headers={"Content-Type": "multipart/form-data; boundary=b-1"}
                ).refused(400, "unreadable", "not encoded")


def test_accept_is_weighed(recommender):
    recommender.post("birds/feedback?hold=true", {"round": 1, "reward": 1}).ok()
    for kind, accepts in {
        "text/csv": ["text/csv", "application/json, TEXT/CSV", "text/csv;q=0.9, */*;q=0.1",
                     "text/csv; header=present; q=0.001", "application/json;q=0,text/csv;q=.5,*/*"],
        "application/json": ["text/csv;q=0", "text/csv; Q=0.000, */*", "text/csvx", "*/*", "text/*",
                             "text/csv;q=0.5, application/json", "text/csv;q=0.5, application/*",
                             'text/plain; note="a,text/csv"'],
    }.items():
        for accept in accepts:
            reply = recommender.get("birds/feedback", headers={"Accept": accept})
            assert reply.headers.get_content_type() == kind, accept


def test_a_target_may_be_a_whole_url(sampler):
    def get(target):
        return send(sampler, f"GET {target} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())

    for name in "ab":
        sampler.put(name, BIRDS).ok(201)
    assert get(f"{sampler.url}/v1/experiments?limit=1").ok()["next"] == "a"
    assert get("HTTP://localhost/v1/experiments/%62").ok()["name"] == "b"
    get("http://localhost").refused(404, "not-found")
    get("http://localhost.invalid/healthz").refused(403, "forbidden", "Host")


def test_a_whole_number_beyond_64_bits_is_a_number(recommender):
    for reward in (b"1e19", b"10000000000000000000"):
        recommender.post("birds/feedback?hold=true", b'{"round": 1, "reward": %s}' % reward).ok()
    assert [row["reward"] for row in recommender.get("birds/feedback").ok()["feedback"]] == [1e19]
    recommender.post("birds/feedback?hold=true", {"round": 2, "reward": 10 ** 101}).refused(422)


def test_no_part_of_a_form_is_lost(sampler):
    sampler.put("birds", form={**FORM, "colour": ""}).refused(422, "unknown-field", "colour")
    sampler.put("birds", form=[*FORM.items(), ("seed", 2)]).refused(422, naming="seed")


def test_every_reply_has_the_security_headers(recommender):
    for path in ["/", "/healthz", "/metrics", "/nothing"]:
        headers = recommender.get(path).headers
        assert headers["Cache-Control"] == "no-store"
        assert headers["X-Content-Type-Options"] == "nosniff"
        policy = dict(rule.split(" ", 1) for rule in headers["Content-Security-Policy"].split("; "))
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
        assert {value for rule, value in policy.items() if rule.endswith("-src")} == {
            "'none'", "'self'"}
        assert not any(name.lower().startswith("access-control") for name in headers)
