"""Runs the blindpick command as a user would."""
import contextlib
import fcntl
import json
import os
import pty
import re
import socket
import struct
import subprocess
import termios
import time
from pathlib import Path

from support.paths import BIN


def environment(extra=None):
    """The test's own, without any setting that would point the command elsewhere."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("BLINDPICK_")}
    return {**kept, **{name: str(value) for name, value in (extra or {}).items()}}


def urls(sampler, recommender):
    return {"BLINDPICK_SAMPLER": sampler.url, "BLINDPICK_RECOMMENDER": recommender.url}


def blindpick(*words, status=0, stdin="", env=None, cwd=None, program=BIN / "blindpick"):
    """The finished process, which must have ended with `status`, unless that is None."""
    done = subprocess.run([program, *(w if isinstance(w, bytes) else str(w) for w in words)],
                          input=stdin, env=environment(env), cwd=cwd, capture_output=True,
                          text=True, timeout=120)
    assert status in (done.returncode, None), done.stdout + done.stderr
    return done


def blindpick_json(command, *words, **options):
    return json.loads(blindpick(command, "--json", *words, **options).stdout)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


@contextlib.contextmanager
def background(log, *words, env=None, cwd=None):
    """The command in a process group of its own, with all of its output in the file `log`."""
    with open(log, "wb") as output:
        process = subprocess.Popen([BIN / "blindpick", *map(str, words)], env=environment(env),
                                   cwd=cwd, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                   start_new_session=True)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


class Screen:
    def __init__(self, descriptor):
        self.descriptor = descriptor
        self.shown = b""

    def until(self, pattern):
        """All that was shown by the time it matched. It fails if the command ends before."""
        while not re.search(pattern, self.shown):
            self.shown += os.read(self.descriptor, 4096)
        return self.shown


@contextlib.contextmanager
def on_terminal(*words, env=None, cwd=None):
    """The Screen of the command on a terminal of 80 columns. The command must succeed."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    process = subprocess.Popen([BIN / "blindpick", *map(str, words)], cwd=cwd, stdout=terminal,
                               stderr=terminal, env=environment({**(env or {}), "TERM": "xterm"}))
    os.close(terminal)
    try:
        yield Screen(screen)
        assert process.wait(timeout=60) == 0
    finally:
        process.kill()
        os.close(screen)


@contextlib.contextmanager
def dead_url():
    """A port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def processes_in(folder):
    """The ids of the live processes whose working directory is `folder`."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink() == folder:
                found.append(int(process.name))
    return found
