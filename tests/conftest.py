"""Fixtures for every test that needs a daemon."""
import contextlib
import itertools

import pytest

pytest.register_assert_rewrite("support")

from support.daemons import Daemon  # noqa: E402


@pytest.fixture
def new_database():
    """Makes a value for --db. None stands for a SQLite file in the daemon's own folder."""
    return lambda: None


@pytest.fixture
def launch(tmp_path, new_database):
    """launch(role, **options) starts a daemon, which is stopped cleanly after the test."""
    numbers = itertools.count()
    with contextlib.ExitStack() as running:
        def start(role, db=None, tls_context=None, **options):
            folder = tmp_path / f"{role}-{next(numbers)}"
            daemon = Daemon(role, folder, db=db or new_database(), **options)
            daemon.tls_context = tls_context
            running.callback(daemon.stop)
            return daemon.start()

        yield start


@pytest.fixture
def sampler(launch):
    return launch("sampler")


@pytest.fixture
def recommender(launch):
    return launch("recommender")
