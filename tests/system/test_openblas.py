"""OpenBLAS as it may be found: without threads, with OpenMP, or with no room for its buffers."""
import os
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support.daemons import carry
from support.paths import BIN, UNPACKED
from support.wire import measures_memory, megabytes

SERIAL = next(Path("/usr/lib").glob("*/openblas-serial/libopenblas.so.0"), None)
OPENMP = next(UNPACKED.glob("usr/lib/*/openblas-openmp/libopenblas.so.0"), None)
NAMES = [f"e{number}" for number in range(4)]


def experiments_with_rewards(sampler, recommender):
    for seed, name in enumerate(NAMES):
        rng = np.random.default_rng(seed)
        kernel = rng.normal(size=(400, 120)).round(2)
        sampler.put(name, {"kernel": kernel, "seed": seed}).ok(201)
        rounds = sampler.post(f"{name}/rounds", {"count": 600}).ok()["rounds"]
        carry(sampler, recommender, name)
        recommender.post(f"{name}/feedback", [
            {"round": each["round"], "reward": kernel[int(each["arm"]), 0] + rng.normal()}
            for each in rounds]).ok()


def answers(recommender, name):
    """Each question differs from the last, so none is answered from a cache."""
    return [recommender.get(f"{name}/recommendation?estimator=least_squares&through={last}").ok()
            for last in range(560, 600)]


@pytest.mark.sqlite_only
@pytest.mark.skipif(SERIAL is None, reason="libopenblas0-serial is not installed")
def test_the_serial_build_answers_many_at_once_as_it_does_one(sampler, launch):
    recommender = launch("recommender", env={"LD_LIBRARY_PATH": str(SERIAL.parent)})
    assert "openblas-serial" in Path(f"/proc/{recommender.process.pid}/maps").read_text()
    experiments_with_rewards(sampler, recommender)
    alone = [answers(recommender, name) for name in NAMES]
    with ThreadPoolExecutor(len(NAMES)) as pool:
        assert list(pool.map(lambda name: answers(recommender, name), NAMES)) == alone


@pytest.mark.sqlite_only
@pytest.mark.skipif(OPENMP is None, reason="the OpenMP build is absent; see .ci/unpack-packages")
def test_the_openmp_build_computes_on_one_thread(launch):
    """OpenMP writes a line for each thread of a team that it starts."""
    sampler = launch("sampler", env={
        "LD_LIBRARY_PATH": str(OPENMP.parent), "OMP_NUM_THREADS": "4",
        "OMP_DISPLAY_AFFINITY": "true", "OMP_AFFINITY_FORMAT": "in a team of %N"})
    assert "openblas-openmp" in Path(f"/proc/{sampler.process.pid}/maps").read_text()
    sampler.put("x", {"kernel": np.random.default_rng(1).normal(size=(1000, 60)).round(2)}).ok(201)
    assert "in a team" not in sampler.log


@pytest.mark.sqlite_only
@measures_memory
def test_computing_needs_no_buffer_that_was_not_taken_at_start(sampler, launch):
    """The limit is on data, which leaves out the address space that malloc's arenas reserve."""
    recommender = launch("recommender")
    limit = int((megabytes(recommender, "VmData") + 120) * 1e6)  # a buffer is 134 MB
    resource.prlimit(recommender.process.pid, resource.RLIMIT_DATA, (limit, limit))
    experiments_with_rewards(sampler, recommender)
    assert recommender.get(f"{NAMES[0]}/recommendation?estimator=least_squares").ok()["arm"]


@pytest.mark.sqlite_only
@measures_memory
@pytest.mark.parametrize("blas_threads", ["1", "2"])
@pytest.mark.parametrize("command", [
    ("blindpick-sampler", "--listen", "127.0.0.1:0"),
    ("blindpick-recommender", "--listen", "127.0.0.1:0"),
    ("blindpick", "replay", "scores.csv"),
    ("blindpick", "audit", "--file", "schedule.json")], ids=" ".join)
def test_without_room_for_the_buffers_a_program_says_so_and_ends(tmp_path, command, blas_threads):
    limit = 160 << 20
    finished = subprocess.run(
        [BIN / command[0], *command[1:]], cwd=tmp_path, capture_output=True, text=True, timeout=20,
        env={**os.environ, "OPENBLAS_NUM_THREADS": blas_threads},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    assert finished.returncode == 1 and "limit on virtual memory" in finished.stderr
    assert not list(tmp_path.iterdir())


def test_a_command_starts_no_thread_of_openblas_and_keeps_its_cores(tmp_path):
    os.mkfifo(tmp_path / "pages")
    with subprocess.Popen([BIN / "blindpick", "audit", "--file", tmp_path / "pages"],
                          env={**os.environ, "OPENBLAS_NUM_THREADS": "2"},
                          stderr=subprocess.DEVNULL) as audit, open(tmp_path / "pages", "w"):
        assert len(os.listdir(f"/proc/{audit.pid}/task")) == 1
        assert os.sched_getaffinity(audit.pid) == os.sched_getaffinity(0)
