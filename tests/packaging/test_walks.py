"""Two users' whole ways through an installed copy, with several features switched on together."""
import csv
import functools
import json
import subprocess

import numpy as np
import pytest
from support.cli import blindpick, environment, eventually, processes_in, urls
from support.packaging import only_plain_build

pytest_plugins = ["support.packaging", "support.page_fixtures"]
pytestmark = [pytest.mark.sqlite_only, only_plain_build]

BIRDS = ["wren", "owl, barn", "jay"]
WORKERS = {**{f"GOOD{n}": 0.93 for n in range(4)}, **{f"POOR{n}": 0.45 for n in range(4)}}
GOOD = {worker for worker in WORKERS if worker.startswith("GOOD")}
MODELS = {"tiny": (0.3, 0.01), "small": (0.92, 0.02), "flaky": (0.95, 0.015), "large": (0.92, 0.1)}


@pytest.fixture
def installed(prefix, tmp_path):
    yield functools.partial(blindpick, program=prefix / "bin/blindpick", cwd=tmp_path)
    eventually(lambda: not processes_in(tmp_path))


def write_csv(path, header, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header.split(), *rows])


def printed(page, path):
    """Opens a report as it is on paper."""
    page.open_file(path)
    page.emulate(width=688)
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    return page.text("#view")


@pytest.fixture
def batch(tmp_path):
    """As Mechanical Turk saves one. The worker ONCE answers one task, which has no gold."""
    random = np.random.default_rng(1)
    truths = random.integers(3, size=200)
    said = [(worker, task, truth if random.random() < skill else truth + random.integers(1, 3))
            for task, truth in enumerate(truths) for worker, skill in WORKERS.items()]
    write_csv(tmp_path / "batch.csv",
              "HITId Reward WorkerId AssignmentStatus WorkTimeInSeconds Input.url Answer.bird",
              [(f"H{task}", "$0.02", worker, "Submitted", random.integers(60), f"{task}.jpg",
                BIRDS[label % 3]) for worker, task, label in [*said, ("ONCE", 199, 0)]])
    write_csv(tmp_path / "gold.csv", "HITId truth",
              [(f"H{task}", BIRDS[truths[task]]) for task in range(40)])
    return {f"H{task}": BIRDS[truth] for task, truth in enumerate(truths)}


def test_a_crowd_requester_ranks_a_batch_and_hands_on_a_report(installed, batch, tmp_path, page):
    rank = ["rank", "batch.csv", "--tool", "mturk", "--threshold", 0.7]
    unchecked = installed(*rank).stdout
    assert "check more tasks" in unchecked and "0 of 9 arms pass" in unchecked
    assert "from 1,601 scores. " in unchecked

    other_ids = installed(*rank, "--gold", "gold.csv", "--task-column", "Input.url", status=3)
    assert all(part in other_ids.stderr for part in ["'H0'", "'0.jpg'", "--task-column"])

    passing = installed(*rank, "--gold", "gold.csv", "--labels", "labels.csv", "--passing").stdout
    assert set(passing.splitlines()) == GOOD
    with open(tmp_path / "labels.csv") as file:
        assert sum(row["answer"] == batch[row["task"]] for row in csv.DictReader(file)) >= 194

    installed("report", "--state", "batch.csv.blindpick", "--threshold", 0.7, "--out", "r.html")
    paper = printed(page, tmp_path / "r.html")
    assert GOOD <= set(page.text("#bar").split())
    assert "How answers were scored" in paper and "The platform chose none" in paper
    assert "followed its method" not in paper and "0 of 0" not in paper


def test_a_crowd_requester_keeps_a_pool(installed, batch, tmp_path, sampler, recommender):
    call = functools.partial(installed, env=urls(sampler, recommender))
    made = call("pool", "create", "crowd", "--history", "batch.csv", "--history-tool", "mturk",
                "--history-gold", "gold.csv")
    assert "crowd has 9 arms" in made.stdout
    call("create", "job", "--pool", "crowd")
    assert "--hold keeps gold" in call("gold", "job", "gold.csv", status=4).stderr
    call("gold", "job", "gold.csv", "--hold")
    call("relay", "--once")

    send = ["feedback", "job", "batch.csv", "--tool", "mturk"]
    unscheduled = call(*send, status=5).stderr
    assert "--observed" in unscheduled and "hold=true" not in unscheduled
    call(*send, "--observed")
    conflict = call("gold", "job", "--task", "H0", "--answer", "emu", status=5).stderr
    assert "--replace" in conflict and "PUT" not in conflict

    allowed = call("recommend", "job", "--threshold", 0.7, "--passing").stdout
    assert set(allowed.split()) == GOOD
    (tmp_path / "allowed.txt").write_text(allowed)
    drawn = call("assign", "job", "--count", 12, "--available", "allowed.txt", "--json").stdout
    assert {row["arm"] for row in json.loads(drawn)["rounds"]} <= GOOD


@pytest.fixture
def models(tmp_path):
    """Costs lie around the prices, `flaky` fails on every second task, and each call is noted."""
    random = np.random.default_rng(1)
    tasks = [(f"q{n}", ["mathematics", "law", "biology"][n % 3]) for n in range(600)]
    write_csv(tmp_path / "tasks.csv", "task subject", tasks)
    write_csv(tmp_path / "prices.csv", "model price",
              [(name, f"${price}") for name, (_, price) in MODELS.items()])
    for name, (skill, price) in MODELS.items():
        (tmp_path / name).write_text("".join(
            f"{task} " + json.dumps({
                "score": None if name == "flaky" and n % 2 else int(random.random() < skill),
                "cost": round(price * random.uniform(0.5, 1), 4)}) + "\n"
            for n, (task, _) in enumerate(tasks)))
    script = 'sed -n "s/^$2 //p" "$1" | tee -a calls'
    return lambda limit, *more: [
        "run", "--price", "prices.csv", "--tasks", "tasks.csv", "--group-column", "subject",
        "--group", "mathematics", "--group", "law", "--group", "biology", "--reward-range", "0,1",
        "--good-enough", "0.1", "--jobs", "3", "--seed", "1", "--max-spend", str(limit), *more,
        "--", "sh", "-c", script, "sh", "{arm}", "{task}"]


def test_a_buyer_stops_resumes_and_gets_one_account(installed, models, prefix, tmp_path, page):
    def calls():
        return [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]

    short = installed(*models(0.14)).stdout
    spent = sum(call["cost"] for call in calls())
    assert spent < 0.14 and f"Spent: {spent:.6g}\n" in short
    assert f"cost {spent:.6g} of the 0.14 allowed. The next trial may cost more than" in short

    before = len(calls())
    with subprocess.Popen([prefix / "bin/blindpick", *models(60)], cwd=tmp_path, env=environment(),
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as sitting:
        eventually(lambda: (tmp_path / "calls").read_text().count("\n") > before + 3)
        sitting.terminate()

    answer = json.loads(installed(*models(60, "--json", "--versus", "large")).stdout)
    account = answer["run"]
    assert (answer["arm"], account["ended_by"]) == ("small", "good_enough")
    assert [row["arm"] for row in account["failures"]] == ["flaky"]
    assert 0 <= account["trials"] - len(calls()) <= account["cut_short"] <= 3
    unpaid = account["spent"] - sum(call["cost"] for call in calls())
    assert -1e-9 <= unpaid <= 0.1 * account["cut_short"] + 1e-9

    paper = printed(page, tmp_path / account["report"])
    for said in (f"{account['trials']:,} trials run", f"Spent {account['spent']:.6g} of 60",
                 f"cost {account['spent']:.6g} of the 60 allowed", "Sure enough to stop."):
        assert said in paper
    heights = {round(bottom - top) for _, _, top, _, bottom in page.boxes("#groups tbody th .id")}
    assert len(heights) == 1, "a group's name is broken over lines"
