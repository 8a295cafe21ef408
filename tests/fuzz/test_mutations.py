"""The quick part of fuzzing: every seed, and seeded mutations of it."""
import subprocess
from pathlib import Path

import pytest
from support.paths import BUILD

SEEDS = Path(__file__).parent / "seeds"


@pytest.mark.parametrize("target", sorted(folder.name for folder in SEEDS.iterdir()))
def test_mutations_break_no_promise(target):
    seeds = sorted((SEEDS / target).iterdir())
    run = subprocess.run([BUILD / "tests" / f"mutate_{target}", "2000", *seeds], text=True,
                         capture_output=True, errors="replace", timeout=600)
    assert run.returncode == 0, run.stderr
    results = [line.split(" ", 2) for line in run.stdout.splitlines()]
    assert len(results) == len(seeds)
    # A seed that its parser no longer takes would leave the deeper code unvisited.
    assert [seed for verdict, _, seed in results if verdict != "taken"] == []
    assert 0 < sum(int(taken) for _, taken, _ in results) < 2000 * len(seeds)
