"""What another user of the machine can get at of a run."""
import json
import os
import re
import stat
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from support.cli import eventually, on_terminal, processes_in
from support.desk import GATE, SCORE

pytest_plugins = ["support.desk", "support.page_fixtures"]


def status_of(url, token=None, method="GET"):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        return opener.open(urllib.request.Request(url, headers=headers, method=method)).status
    except urllib.error.HTTPError as refusal:
        return refusal.code


def token_of(desk, role):
    return desk.read(f"blindpick-run/{role}.token").split()[0]


@pytest.fixture
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def test_its_daemons_want_tokens_that_are_in_no_log_or_command_line(desk):
    desk.script("env > seen", GATE, SCORE)
    with desk.start(12) as run:
        eventually(lambda: desk.has("waiting"))
        tokens = {role: token_of(desk, role) for role in ("sampler", "recommender")}
        for role, other in ("sampler", "recommender"), ("recommender", "sampler"):
            address = re.search(r"127\.0\.0\.1:\d+", desk.read(f"blindpick-run/{role}.log"))[0]
            url = f"http://{address}/v1/experiments"
            assert [status_of(url, token) for token in (None, tokens[other], tokens[role])] == [
                401, 401, 200]
        assert json.loads(desk.ask("recommend", "--json").stdout)["arm"]
        seen = [Path(f"/proc/{process}/cmdline").read_text() for process in [
            run.pid, *daemons_of(desk)]]
        desk.write("go", "")
        assert run.wait() == 0
    seen += map(desk.read, ["log", "seen", "blindpick-run/report.html", "blindpick-run/sampler.log",
                            "blindpick-run/recommender.log", "blindpick-run/inputs.json"])
    assert not any(token in text for token in tokens.values() for text in seen)
    desk.ask("recommend")
    assert token_of(desk, "recommender") != tokens["recommender"]


def daemons_of(desk):
    def is_daemon(process):
        try:
            return "--db" in Path(f"/proc/{process}/cmdline").read_text()
        except OSError:
            return False

    found = list(filter(is_daemon, processes_in(desk.folder)))
    assert len(found) == 2
    return found


def test_the_address_in_a_log_opens_the_page(desk, page):
    with desk.start(12, "--serve", "--name", "x", "--state", "a b#c"):
        desk.await_log("until Ctrl-C")
        address, = set(re.findall(r"results page(?::| is at) (\S+)", desk.read("log")))
        page.driver.get(address)
        page.wait(lambda: page.run("return location.protocol") == "http:")
        page.settle()
        assert page.texts("#ranking") and "token" not in page.driver.current_url
        page.driver.get("about:blank")


def test_a_terminal_is_shown_the_page_itself(desk):
    with on_terminal(*desk.words(6, "--name", "x"), cwd=desk.folder) as screen:
        shown = screen.until(rb"report is").decode()
    assert re.search(rf"http://127.0.0.1:\d+/#/x\?\S*token={token_of(desk, 'recommender')}", shown)


def test_only_its_owner_can_read_its_files(desk, open_umask):
    (desk.folder / "blindpick-run").mkdir()
    desk.write("mine.html", "an earlier report")
    desk.script('[ "$(wc -l < calls)" != 2 ] || { echo why >&2; exit 1; }', SCORE)
    desk.run(9, "--hide-tasks")
    desk.run(12, "--report", "mine.html")
    desk.ask("report", "--out", "later.html")
    files = [path for path in (desk.folder / "blindpick-run").rglob("*") if path.is_file()]
    files += [desk.folder / "mine.html", desk.folder / "later.html"]
    assert {"inputs.json", "pseudonyms.json", "report.html"} < {path.name for path in files}
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in files} == {
        path.name: 0o600 for path in files}
