"""make install, make deb, and what they bring."""
import re
import subprocess
from urllib.parse import urlsplit

import pytest
from support.packaging import compose_services, make, only_plain_build, require, run
from support.paths import BUILD

pytest_plugins = ["support.packaging"]
pytestmark = [pytest.mark.sqlite_only, only_plain_build]
ROLES = ["sampler", "recommender", "relay"]


def test_destdir_is_honoured_and_uninstall_undoes_it(tmp_path):
    place = [f"DESTDIR={tmp_path}/a b", "PREFIX=/opt/bp"]
    make("install", *place)
    files = [path for path in tmp_path.rglob("*") if not path.is_dir()]
    assert files and all(path.is_relative_to(tmp_path / "a b/opt/bp") for path in files)
    unit = (tmp_path / "a b/opt/bp/lib/systemd/system/blindpick-sampler.service").read_text()
    assert "\nExecStart=/opt/bp/bin/blindpick-sampler\n" in unit
    make("uninstall", *place)
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []


def test_man_pages_have_every_option(prefix):
    require("man")
    pages = sorted((prefix / "share/man/man1").iterdir())
    assert {"blindpick.1", "blindpick-run.1", "blindpick-sampler.1"} <= {p.name for p in pages}
    for page in pages:
        program = prefix / "bin" / page.stem
        command = [program] if program.exists() else [prefix / "bin/blindpick", page.stem[10:]]
        shown = subprocess.run(["man", "--warnings", "-l", page], capture_output=True, text=True)
        assert shown.stderr == ""
        for option in re.findall(r"^  (--[a-z{,}-]+)", run(*command, "--help"), re.MULTILINE):
            assert option in shown.stdout, page.name


@pytest.mark.parametrize("line, expected", [
    ("blindpick rec", "recommend"), ("blindpick run --bud", "--budget"),
    ("blindpick run --kernel-dr", "--kernel-drop"),
    ("blindpick-sampler --tls", "--tls-cert --tls-key"), ("blindpick replay sc", "")])
def test_completion(prefix, line, expected):
    script = (f"PATH={prefix}/bin:$PATH; . {prefix}/share/bash-completion/completions/blindpick; "
              f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _blindpick; "
              'echo "${COMPREPLY[*]}"')
    assert run("bash", "-c", script).strip() == expected


@pytest.mark.parametrize("role", ROLES)
def test_systemd_accepts_each_unit_and_finds_it_hardened(prefix, role):
    require("systemd-analyze")
    unit = prefix / f"lib/systemd/system/blindpick-{role}.service"
    checked = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True)
    assert checked.returncode == 0 and b"blindpick" not in checked.stderr, checked.stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)
    assert f"\nUser=blindpick-{role}\n" in unit.read_text()
    assert f"u blindpick-{role} " in (prefix / "lib/sysusers.d/blindpick.conf").read_text()


def test_the_demo_runs_from_the_unpacked_package(tmp_path):
    require("dpkg-shlibdeps")
    make("deb-package")
    package = max(BUILD.glob("blindpick_*.deb"), key=lambda path: path.stat().st_mtime)
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "libmicrohttpd" in depends and "libopenblas0" in depends and "-dev" not in depends
    run("dpkg-deb", "--extract", package, tmp_path)
    assert "generated" in run(tmp_path / "usr/bin/blindpick", "demo", cwd=tmp_path)


def test_compose_keeps_the_two_sides_apart():
    sampler, recommender, relay = (compose_services()[role] for role in ROLES)
    assert not set(sampler["networks"]) & set(recommender["networks"])
    assert set(relay["networks"]) == set(sampler["networks"]) | set(recommender["networks"])
    sources = [{source for source, _, _ in each["volumes"]} for each in (sampler, recommender)]
    assert not sources[0] & sources[1]
    assert all("token" in source and not writable for source, _, writable in relay["volumes"])


def test_the_relay_of_compose_reaches_its_daemons_without_a_proxy():
    settings = compose_services()["relay"]["environment"]
    hosts = {urlsplit(settings[f"BLINDPICK_{role.upper()}"]).hostname for role in ROLES[:2]}
    assert hosts <= set(settings["no_proxy"].split(",")) & set(settings["NO_PROXY"].split(","))
