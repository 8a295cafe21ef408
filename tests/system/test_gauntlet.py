"""The quick part of `make bench-gauntlet`: its worlds of 3 and 20 arms, a few runs each."""
import subprocess

import pytest
from support.paths import BUILD

LEVELS = ("nothing exact weak history misleading 3 20 normal binary ceiling tailed unequal rare "
          "alone shared steered").split()


@pytest.mark.sqlite_only
def test_a_claim_of_95_percent_is_seldom_wrong():
    options = "--arms 3 --arms 20 --size 5 --quick --no-recheck --summary".split()
    finished = subprocess.run([BUILD / "bench" / "gauntlet", *options], capture_output=True,
                              text=True, timeout=600)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    rows = [line.split() for line in finished.stdout.splitlines() if line]
    totals = {row[0]: tuple(map(int, row[1:4])) for row in rows if len(row) == 7}
    for level, most_wrong in [*((level, 0.1) for level in LEVELS), ("all", 0.05)]:
        runs, claims, wrong = totals[level]
        # An estimator that never claims anything would never be wrong.
        assert claims > runs / 3 and wrong <= most_wrong * claims, f"{level}\n{finished.stdout}"
