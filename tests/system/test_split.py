"""What each daemon links, and that the checks would notice a violation."""
import re
import subprocess

import pytest
from support.paths import BIN, BUILD, ROOT

REWARD_CODE = re.compile(r"\S*(?:common/estimate|server/recommender)\S*\.o\)?")
SCHEDULING_CODE = re.compile(r"\S*(?:common/design|server/sampler)\S*\.o\)?")
BOTH_SIDES = f"{BUILD}/lib/common/design.a {BUILD}/lib/common/estimate.a"
HTTP_CLIENTS = re.compile(r"lib(?:curl|soup|neon|serf|wget|nghttp\d|h2o|evhtp|fetch)\S*")
CALLS_OUT = re.compile(r"^(?:connect|sendto|sendmm?sg|curl_\w+|dlopen|popen|system|exec[lv]\w*"
                       r"|posix_spawnp?|v?fork)\b", re.MULTILINE)


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def reward_code_in(link_map):
    """The objects that the linker took from where rewards are handled."""
    return set(REWARD_CODE.findall(link_map.read_text()))


def ways_out_of(program):
    """HTTP clients among a program's libraries, and its own calls that could reach out."""
    imported = output("nm", "--dynamic", "--undefined-only", "--format=just-symbols", program)
    return set(HTTP_CLIENTS.findall(output("ldd", program)) + CALLS_OUT.findall(imported))


def test_the_sampler_links_no_code_for_rewards():
    link_map = BUILD / "map" / "blindpick-sampler.map"
    assert "server/sampler/experiments/rounds.o" in link_map.read_text()
    assert reward_code_in(link_map) == set()


def test_the_recommender_is_not_handed_a_scheduler():
    link_map = (BUILD / "map" / "blindpick-recommender.map").read_text()
    assert "common/estimate.a" in link_map
    assert "common/design" not in link_map and not SCHEDULING_CODE.search(link_map)


def test_the_recommender_has_no_way_out():
    assert ways_out_of(BIN / "blindpick-recommender") == set()


@pytest.mark.parametrize("folders, forbidden", [
    ("server/sampler", "common/estimate|server/recommender"),
    ("server/recommender", "common/design|server/sampler|client"),
    ("server/daemon server/db server/http server/store",
     "common/design|common/estimate|server/sampler|server/recommender|client"),
    ("common/base common/json common/documents common/table common/linalg common/schedule",
     "common/design|common/estimate"),
    ("common/design", "common/estimate"),
    ("common/estimate", "common/design"),
    ("common/base common/linalg", "common/schedule"),
    ("common/design common/estimate common/schedule",
     "common/json|common/documents|common/table|jansson"),
    ("client", "server"),
    ("common", "server|client"),
    ("common/base common/design common/estimate common/json common/documents common/table "
     "common/schedule server client", "lapacke|cblas")])
def test_includes_run_one_way(folders, forbidden):
    sources = [path for folder in folders.split() for path in (ROOT / folder).rglob("*.[ch]")]
    pattern = re.compile(rf'#\s*include\s*["<](?:{forbidden})\b')
    assert sources and [path for path in sources if pattern.search(path.read_text())] == []


def plant(tmp_path, program, source, *make_arguments):
    """Links a daemon by the Makefile's own rule, with one more source file, outside the build."""
    planted = tmp_path / "planted.c"
    planted.write_text(source)
    subprocess.run(["cc", "-c", "-iquote", ROOT, planted, "-o", tmp_path / "planted.o"], check=True)
    recipe = output("make", "-C", ROOT, "--no-print-directory", "--dry-run", "--always-make",
                    f"BUILD={BUILD}", *make_arguments, BIN / program)
    link = next(line for line in recipe.splitlines() if "-Wl,-Map=" in line)
    link = link.replace(f"{BUILD}/map/", f"{tmp_path}/").replace(
        f"-o {BIN / program}", f"-o {tmp_path / program} {tmp_path / 'planted.o'}")
    subprocess.run(link, shell=True, check=True, cwd=ROOT)


def test_planted_reward_code_is_caught(tmp_path):
    source = ('#include "common/estimate/summary/evidence.h"\n'
              'void leak(void) { evidence_free(0); }\n')
    plant(tmp_path, "blindpick-sampler", source, f"DESIGN={BOTH_SIDES}")
    assert any("evidence.o" in name for name in reward_code_in(tmp_path / "blindpick-sampler.map"))


def test_a_planted_scheduler_is_caught(tmp_path):
    source = '#include "common/design/scheduler.h"\nvoid leak(void) { scheduler_free(0); }\n'
    with pytest.raises(subprocess.CalledProcessError):
        plant(tmp_path, "blindpick-recommender", source)
    plant(tmp_path, "blindpick-recommender", source, f"ESTIMATE={BOTH_SIDES}")
    found = SCHEDULING_CODE.findall((tmp_path / "blindpick-recommender.map").read_text())
    assert any("scheduler.o" in name for name in found)


@pytest.mark.parametrize("source, found", [
    ("#include <curl/curl.h>\nvoid leak(void) { curl_easy_init(); }\n", "libcurl"),
    ("#include <sys/socket.h>\nvoid leak(void) { connect(-1, 0, 0); }\n", "connect")])
def test_a_planted_way_out_is_caught(tmp_path, source, found):
    plant(tmp_path, "blindpick-recommender", source, "LDLIBS=-lcurl")
    assert any(name.startswith(found) for name in ways_out_of(tmp_path / "blindpick-recommender"))
