"""The documents' commands work, and their links lead somewhere."""
import contextlib
import json
import os
import re
import signal
import subprocess

import pytest
from support.databases import free_port
from support.paths import BIN, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def shell_blocks(page):
    return re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)


def run_script(script, sampler_port, recommender_port, folder):
    """The JSON values that a script prints. Whatever it leaves running is ended."""
    ports = {"8401": str(sampler_port), "8402": str(recommender_port)}
    script = re.sub(r"\b840[12]\b", lambda found: ports[found[0]], script)
    with open(folder / "out", "w") as out, open(folder / "err", "w") as err:
        shell = subprocess.Popen(["bash", "-euo", "pipefail", "-c", script], cwd=folder, stdout=out,
                                 stderr=err, start_new_session=True,
                                 env={**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"})
    try:
        status = shell.wait(timeout=120)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    printed = (folder / "out").read_text()
    assert status == 0, printed + (folder / "err").read_text()
    values = []
    while printed := printed.lstrip():
        value, end = json.JSONDecoder().raw_decode(printed)
        values.append(value)
        printed = printed[end:]
    return values


def test_the_readmes_curl_lines(sampler, recommender, tmp_path):
    [script] = [block for block in shell_blocks(ROOT / "README.md") if "curl" in block]
    created, rounds, imported, feedback, answer = run_script(
        script, sampler.port, recommender.port, tmp_path)
    assert created["rank"] == 2 and imported == {"revision": 5, "rounds": 2}
    assert sorted(item["arm"] for item in rounds["rounds"]) == ["ann", "bo"]
    assert feedback == {"accepted": 2, "duplicates": 0}
    best = answer["ranking"][0]
    assert (answer["arm"], best["estimate"], best["pulls"]) == ("cy", 0.7, 0)


@pytest.mark.sqlite_only
def test_the_platforms_walk_through(tmp_path):
    script = "".join(shell_blocks(ROOT / "docs" / "platform.md")[:-2])  # test_cli.py runs the last
    *_, answer, stopped = run_script(script, free_port(), free_port(), tmp_path)
    assert (answer["arm"], answer["feedback"]) == ("w3", 121)
    assert answer["verdict"]["stop"]
    assert stopped["stopped"] and (stopped["voided"], stopped["active_arms"]) == (1, 4)


@pytest.mark.sqlite_only
def test_the_walk_through_a_pool(tmp_path):
    script = shell_blocks(ROOT / "docs" / "platform.md")[-2]
    *_, handed_on, acme, bolt, cove = run_script(script, free_port(), free_port(), tmp_path)
    assert handed_on["accepted"] + handed_on.get("skipped", 0) == 9 > handed_on.get("skipped", 0)
    assert [(audit["verdict"], audit["rounds"]) for audit in (acme, bolt, cove)] == [
        ("passed", 9)] * 3


@pytest.mark.sqlite_only
@pytest.mark.parametrize("recipe, pick", [(0, "large"), (-1, "ann")])
def test_the_recipes(sampler, recommender, tmp_path, recipe, pick):
    daemons = f"export BLINDPICK_SAMPLER={sampler.url} BLINDPICK_RECOMMENDER={recommender.url}\n"
    script = daemons * (recipe != 0) + shell_blocks(ROOT / "docs" / "run.md")[recipe]
    [answer] = run_script(script, sampler.port, recommender.port, tmp_path)
    assert answer["arm"] == pick


def test_every_finding_is_explained():
    header = (ROOT / "common/estimate/findings/finding.h").read_text()
    types = re.findall(r'ROW\(\w+, "(\w+)"', header)
    page = (ROOT / "docs" / "answers.md").read_text()
    assert types and [name for name in types if f"`{name}`" not in page] == []


def test_every_test_that_a_page_names_exists():
    named = {name for page in PAGES for name in re.findall(r"`(test_\w+)`", page.read_text())}
    source = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    assert named and [name for name in named if f"def {name}(" not in source] == []


def test_no_command_needs_a_recent_curl():
    """--json came with 7.82, after Ubuntu 22.04's."""
    assert [page.name for page in PAGES for block in shell_blocks(page)
            if re.search(r"curl .*--json|--json ['@]", block)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_every_page_that_the_sources_name_exists():
    paths = [ROOT / "Dockerfile", ROOT / "compose.yaml", ROOT / "Makefile",
             *(path for folder in ("common", "server", "client", "tests", ".ci")
               for path in (ROOT / folder).rglob("*") if path.is_file())]
    named = {(str(path.relative_to(ROOT)), page) for path in paths
             for page in re.findall(r"\bdocs/[\w-]+\.md", path.read_text(errors="replace"))}
    assert named and sorted(item for item in named if not (ROOT / item[1]).exists()) == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_source_path_exists():
    named = [(page.name, path) for page in PAGES for path in re.findall(
        r"`((?:common|server|client|tests|\.ci)/[\w./*-]*)`", page.read_text())]
    patterns = [(page, path.replace("format-N", "format-*").rstrip("/")) for page, path in named]
    assert patterns and [(page, path) for page, path in patterns if not any(ROOT.glob(path))] == []
