"""What the tests of installing and of the image share."""
import os
import shutil
import subprocess

import pytest
from support.paths import BUILD, ROOT

only_plain_build = pytest.mark.skipif(BUILD != ROOT / "build",
                                      reason="only a plain build is packaged")


def run(*command, **options):
    """What a command that must succeed prints."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
    return done.stdout


def succeeds(*command):
    return bool(shutil.which(command[0])) and subprocess.run(
        command, capture_output=True).returncode == 0


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def plain_environment():
    """Without what an enclosing make, or a user's own settings, would pass down."""
    dropped = ("MAKE", "MFLAGS", "SANITIZE", "PYTEST", "BLINDPICK_")
    return {name: value for name, value in os.environ.items() if not name.startswith(dropped)}


def make(*arguments):
    return run("make", "-C", ROOT, *arguments, env=plain_environment())


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installed copy."""
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}")
    return folder


def compose_command():
    """Docker's Compose plugin, or else the older program of its own."""
    if succeeds("docker", "compose", "version"):
        return ["docker", "compose", "-f", ROOT / "compose.yaml"]
    require("docker-compose")
    return ["docker-compose", "-f", ROOT / "compose.yaml"]


def compose_services():
    """The services as a real Compose tool reads them, each volume as (source, target, writable)."""
    yaml = pytest.importorskip("yaml")
    services = yaml.safe_load(run(*compose_command(), "config"))["services"]
    for service in services.values():
        service["volumes"] = [
            (*volume.split(":")[:2], not volume.endswith(":ro")) if isinstance(volume, str)
            else (volume["source"], volume["target"], not volume.get("read_only"))
            for volume in service["volumes"]]
    return services


def bare_debian():
    """A minimal Debian tree, made once under build/ from this machine's own mirror. Needs root."""
    tree = ROOT / "build" / "bare-debian"
    if not tree.exists():
        suite = run("sh", "-c", ". /etc/os-release; echo $VERSION_CODENAME").strip()
        mirror = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Created-By: Packages",
                     f"Codename: {suite}").split()[0]
        unfinished = tree.with_suffix(".new")
        shutil.rmtree(unfinished, ignore_errors=True)
        run("debootstrap", "--variant=minbase", suite, unfinished, mirror)
        run("chroot", unfinished, "apt-get", "clean")
        run("find", unfinished / "var/lib/apt/lists", "-type", "f", "-delete")
        unfinished.rename(tree)
    return tree
