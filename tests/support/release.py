"""The programs of release 0.1.0, built once from this repository's history."""
import fcntl
import os
import subprocess

import pytest

from support.paths import BUILD, ROOT

COMMIT = "2a372f7"
PROGRAMS = ["blindpick", "blindpick-sampler", "blindpick-recommender"]


def in_format_1(page):
    """A page of the schedule document as that release wrote it."""
    def without(members, *names):
        return {name: value for name, value in members.items() if name not in names}

    settings = without(page["settings"], "priced", "max_spend", "price_weight", "capped",
                       "max_pulls")
    return {**page, "format": 1, "settings": settings,
            "entries": [without(entry, "request") for entry in page["entries"]]}


def old_programs():
    """The folder that holds them. Skips the test where the history is absent."""
    folder = (ROOT / "build" if BUILD.is_relative_to(ROOT) else BUILD) / f"release-{COMMIT}"
    programs = folder / "build" / "bin"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not all((programs / name).exists() for name in PROGRAMS):
            build(folder)
    return programs


def build(folder):
    try:
        source = subprocess.check_output(["git", "-C", ROOT, "archive", COMMIT],
                                         stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"release 0.1.0 is built from commit {COMMIT}, which git does not have here")
    subprocess.run(["tar", "-x", "-C", folder], input=source, check=True)
    # The make that runs the tests hands its own variables down, a sanitizer's flags among them.
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "CFLAGS=-O0",
                    *(f"build/bin/{name}" for name in PROGRAMS)],
                   cwd=folder, env={"PATH": os.environ["PATH"]}, check=True)
