"""The commands that take --state give all that the folder holds."""
import contextlib
import json
import os
import select
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.cli import background, blindpick, eventually, processes_in, urls
from support.desk import SCORE
from support.paths import BIN
from support.recorder import Recorder

pytest_plugins = ["support.desk"]

FAILS_ONCE = '[ "$(wc -l < calls)" != 23 ] || exit 1'
WAITS = ('if [ "$(wc -l < calls)" = 30 ]; then touch waiting; '
         'while [ ! -e go ]; do sleep 0.02; done; fi')
PRICED = ["--price", "prices.csv", "--max-spend", 500]


def answer(desk, env=None):
    return json.loads(desk.ask("recommend", "--json", env=env).stdout)


@pytest.fixture(autouse=True)
def prices(desk):
    desk.write("prices.csv", "arm,price\n1,2\n2,2\n9,2\n")


@pytest.mark.parametrize("daemons", ["own", "hidden", "given"])
def test_no_score_of_a_killed_run_is_left_out(desk, sampler, recommender, daemons):
    desk.script(FAILS_ONCE, WAITS, SCORE)
    with Recorder(sampler) as recorder:
        env = urls(recorder, recommender) if daemons == "given" else None
        with desk.start(120, *PRICED, *["--hide-tasks"] * (daemons == "hidden"), env=env):
            eventually(lambda: desk.has("waiting"))
        eventually(lambda: not processes_in(desk.folder))
        heard = recorder.sent
        result = answer(desk, env)
        assert recorder.sent == heard
    assert (result["failed"], result["spent"]) == (1, 60)
    exported = json.loads(desk.ask("export", "--json").stdout)["feedback"]
    assert sorted(row["reward"] for row in exported if not row.get("failed")) == sorted(
        float(f"{arm}.{task[1:]}") for arm, task in desk.calls[:22] + desk.calls[23:29])
    assert "cut short" in desk.ask("report", "--out", "-").stdout


def test_the_daemons_of_a_killed_run_are_not_joined_as_they_end(desk):
    def named(name):
        for pid in processes_in(desk.folder):
            with contextlib.suppress(OSError):  # the trial's own come and go
                if Path(f"/proc/{pid}/comm").read_text() == name + "\n":
                    return pid

    desk.script(WAITS, SCORE)
    with desk.start(120):
        eventually(lambda: desk.has("waiting"))
        guard = named("bp-daemons")
        os.kill(guard, signal.SIGSTOP)
    os.kill(named("blindpick-recom"), signal.SIGKILL)
    threading.Timer(0.5, os.kill, (guard, signal.SIGCONT)).start()
    assert answer(desk)["feedback"] == 29


def test_a_live_run_is_read_whole_and_goes_on(desk):
    desk.script(WAITS, SCORE)
    with desk.start(120) as run:
        eventually(lambda: desk.has("waiting"))
        assert answer(desk)["feedback"] == 29
        desk.write("go", "")
        assert run.wait() == 0
    assert answer(desk)["feedback"] == len(desk.calls)


def test_commands_on_one_folder_share_its_daemons(desk):
    desk.run(30)
    with ThreadPoolExecutor(5) as pool:
        assert {each["feedback"] for each in pool.map(lambda _: answer(desk), range(40))} == {30}


def test_a_folder_answers_without_standard_input(desk):
    desk.run(30)
    done = blindpick("-c", '"$0" recommend --state blindpick-run --json <&-', BIN / "blindpick",
                     program="sh", cwd=desk.folder)
    assert json.loads(done.stdout)["feedback"] == 30


@pytest.mark.parametrize("ending", ["finished", "killed"])
def test_the_daemons_outlast_a_run_for_a_command_that_uses_them(desk, ending):
    """The report is held up as it writes to a pipe, with its daemons open."""
    desk.script(WAITS, SCORE)
    os.mkfifo(desk.folder / "pipe")
    with open(os.open(desk.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        with contextlib.ExitStack() as reporting:
            with desk.start(40) as run:
                eventually(lambda: desk.has("waiting"))
                report = reporting.enter_context(background(
                    desk.folder / "pipe", "report", "--state", "blindpick-run", "--out", "-",
                    cwd=desk.folder))
                assert select.select([pipe], [], [], 60)[0]
                address = desk.read("blindpick-run/daemons.url")
                if ending == "finished":
                    desk.write("go", "")
                    assert run.wait() == 0
            desk.write("go", "")
            assert desk.result(60)["run"]["trials"] == 60
            assert desk.read("blindpick-run/daemons.url") == address
            os.set_blocking(pipe.fileno(), True)
            assert pipe.read().endswith(b"</html>\n") and report.wait() == 0
    assert processes_in(desk.folder) == []


def test_a_later_report_has_the_notes_of_the_first(desk):
    desk.script(FAILS_ONCE, SCORE)
    said = desk.run(30, *PRICED).stdout
    later = desk.ask("report", "--out", "-").stdout
    for note in "30 trials cost 60 of the 500 allowed.", "1 failed: see":
        assert note in said and note in later


def test_the_scores_of_a_killed_run_keep_their_groups(desk):
    desk.write("tasks.txt", "task,subject\n" + "".join(f"t{n},g{n % 4}\n" for n in range(40)))
    desk.script(WAITS, SCORE)
    with desk.start(120, "--group-column", "subject"):
        eventually(lambda: desk.has("waiting"))
    eventually(lambda: not processes_in(desk.folder))
    exported = json.loads(desk.ask("export", "--json").stdout)["feedback"]
    assert [row.get("group") for row in exported] == [
        f"g{int(task[1:]) % 4}" for _, task in desk.calls[:29]]
    again = desk.result(3, "--group-column", "subject", "--state", "other",
                        "--observed", "blindpick-run/trials.jsonl")
    assert again["run"]["observed"] == 29
