"""Where the tests find the source, the build and the optional real data."""
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BLINDPICK_TEST_BUILD", ROOT / "build"))
BIN = BUILD / "bin"
UNPACKED = ROOT / "build" / "unpacked"  # by .ci/unpack-packages
REAL_DATA = Path(os.environ.get("BLINDPICK_TEST_DATA", ROOT.parent / "shared" / "data"))


def real_data(relative):
    """The path of a real data file. Skips the test where it is absent."""
    path = REAL_DATA / relative
    if not path.exists():
        pytest.skip(f"real data {relative} is absent; BLINDPICK_TEST_DATA names its folder")
    return path
