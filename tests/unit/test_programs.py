"""Runs each cmocka program, so that one runner reports on every test."""
import subprocess
from pathlib import Path

import pytest
from support.paths import BUILD


@pytest.mark.parametrize("name", sorted(p.stem for p in Path(__file__).parent.glob("test_*.c")))
def test_unit_program(name, tmp_path):
    run = subprocess.run([BUILD / "tests" / name], capture_output=True, text=True, cwd=tmp_path,
                         errors="replace", timeout=600)
    assert run.returncode == 0, run.stdout + run.stderr
