"""The account of `blindpick run` against that of its scoring command, whatever goes wrong."""
import itertools
import json
import os
import random
import signal

import pytest

from support.cli import eventually, processes_in
from support.desk import Desk
from support.faults import FOR_EVER, SOAK, Fault, Faults

pytest_plugins = ["support.desk"]
pytestmark = pytest.mark.sqlite_only

# Each call takes the next line of "fates", and enters what it charges in "bill". One that hangs is
# charged its price, as the run must take it to be.
PROVIDER = r'''
n=1; until mkdir "call-$n" 2>/dev/null; do n=$((n + 1)); done
fate=$(sed -n "${n}p" fates); price=$(sed -n "s/^$1,//p" prices.csv)
case $fate in
busy) exit 75;;
hang) echo "$1 $2 null $price" >> bill; : > hanging; exec sleep 600;;
crash) echo "$1 $2 null $price" >> bill; exit 1;;
refuse) echo "$1 $2 null 0.25" >> bill; echo '{"cost": 0.25}'; exit 1;;
cached) price=0.125;;
esac
echo "$1 $2 $1.${2#t} $price" >> bill; echo "{\"score\": $1.${2#t}, \"cost\": $price}"'''


def provide(desk, fates, prices):
    desk.script(PROVIDER)
    desk.write("fates", "\n".join(fates))
    desk.write("prices.csv", "arm,price\n" + "".join(f"{arm},{p}\n" for arm, p in prices.items()))
    desk.arms = ["--price", "prices.csv"]


def assert_accounts_agree(desk, result):
    bill = [line.split() for line in desk.read("bill").splitlines()]
    spent = sum(float(cost) for *_, cost in bill)
    assert (result["run"]["trials"], result["run"]["spent"]) == (len(bill), spent)
    assert result["spent"] == spent and len(desk.trials) == len(bill)
    scores = sorted((arm, task, float(score)) for arm, task, score, _ in bill if score != "null")
    assert len({score[:2] for score in scores}) == len(scores), "a score was paid for twice"
    rows = json.loads(desk.ask("export", "--json").stdout)["feedback"]
    assert sorted((row["arm"], row["task"], row["reward"]) for row in rows
                  if row["reward"] is not None) == scores


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "for_good"])
def test_each_write_to_the_folder_fails_in_turn(tmp_path, lasting):
    faults = Faults(tmp_path)
    stopped = 0
    for number in itertools.count(1):
        desk = Desk(tmp_path / str(number))
        provide(desk, ["", "crash", "" if lasting else "busy"], {"1": 1, "2": 2})
        kind = Fault.FOLDER_WRITE if lasting else Fault.RUN_WRITE
        # The daemons write much more, and have a test of their own for each write.
        first = number if SOAK or not lasting else 1 + 7 * (number - 1)
        with faults.failing(kind, first, FOR_EVER if lasting else first):
            done = desk.run(3, "--retry-wait", 0.01, status=None,
                            env=faults.environment(desk.folder / "blindpick-run"))
        assert done.returncode >= 0, done.stderr
        stopped += done.returncode != 0
        assert_accounts_agree(desk, desk.result(4))
        if faults.calls < first:
            break
    assert stopped > 5 and done.returncode == 0


@pytest.mark.parametrize("seed", range(40 if SOAK else 2))
def test_kills_a_full_disk_failures_rate_limits_and_changes(desk, tmp_path, seed):
    draw = random.Random(seed)
    faults = Faults(tmp_path)
    env = faults.environment(desk.folder / "blindpick-run")
    fates = [""] + draw.choices(["", "cached", "crash", "refuse", "busy"], [10, 3, 1, 1, 2], k=400)
    prices = {"1": 1, "2": 2, "3": 0.5}
    mishaps = ["kill", "disk", "moment"] * 2
    draw.shuffle(mishaps)
    desk.write("bill", "")
    for sitting, mishap in enumerate(mishaps, 1):
        if draw.random() < 0.5:
            prices[str(3 + sitting)] = draw.choice([1, 4])
        desk.write("tasks.txt", "\n".join(f"t{task}" for task in range(30 + 5 * sitting)))
        budget, limit = 20 * sitting, 30 * sitting
        options = ["--max-spend", limit, "--retry-wait", 0.01, "--max-failures", 100,
                   *draw.choice([[], [], ["--steer"], ["--no-steer"]]),
                   *draw.choice([[], ["--retry-failed"]]), "--jobs"]
        if mishap == "kill":
            # Alone, so that the kill cannot come between a trial's start and its bill.
            made = len(list(desk.folder.glob("call-*")))
            fates[made + draw.randint(1, 4)] = "hang"
            provide(desk, fates, prices)
            with desk.start(budget, *options, 1) as run:
                eventually(lambda: desk.has("hanging"))
                victims = processes_in(desk.folder) if draw.random() < 0.5 else [run.pid]
                for victim in victims:
                    os.kill(victim, signal.SIGSTOP)
                for victim in victims:
                    os.kill(victim, signal.SIGKILL)
            eventually(lambda: not processes_in(desk.folder))
            (desk.folder / "hanging").unlink()
        else:
            provide(desk, fates, prices)
            first = draw.randint(5, 40)
            last = first + 2 if mishap == "moment" else FOR_EVER
            with faults.failing(Fault.FOLDER_WRITE, first, last):
                desk.run(budget, *options, draw.randint(1, 6), env=env, status=None)
            assert faults.calls >= first
        costs = [float(line.split()[3]) for line in desk.read("bill").splitlines()]
        assert len(costs) <= budget and sum(costs) <= limit
    result = desk.result(130, "--max-spend", 200, "--retry-wait", 0.01, "--jobs", 4)
    assert_accounts_agree(desk, result)
    assert result["run"]["cut_short"] == 2 and result["run"]["spent"] <= 200
