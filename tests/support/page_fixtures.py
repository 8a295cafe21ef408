"""What the tests of the results page and the report share, one browser among it."""
import math

import numpy as np
import pytest

from support.browser import Page, start_chromium
from support.cli import blindpick
from support.daemons import carry
from support.firefox import FirefoxPage, start_firefox

SKILLS = {"ann": 0.5, "bo": 0.8, "cy": 0.3, "di": 0.7, "ed": 0.1}
TOKENS = {role: f"{role}-token-0123456789abcdef0123456789abcdef"
          for role in ("admin", "read", "feedback", "requester", "tenant")}
# The main tests have this mark.
in_both_browsers = pytest.mark.parametrize("page", ["chromium", "firefox"], indirect=True)


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    driver = start_chromium(tmp_path_factory.mktemp("chromium"))
    yield driver
    driver.quit()


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    with start_firefox(tmp_path_factory.mktemp("firefox")) as driver:
        yield driver


@pytest.fixture
def page(request, launch):
    """It asks for `launch` so that the page is left before the daemons stop."""
    browser = getattr(request, "param", "chromium")
    page = {"chromium": Page, "firefox": FirefoxPage}[browser](request.getfixturevalue(browser))
    page.emulate()
    yield page
    page.run("if (location.protocol.startsWith('http')) sessionStorage.clear()")
    page.driver.get("about:blank")
    assert page.complaints() == []


@pytest.fixture
def report(page, recommender, tmp_path):
    """Writes the report of "crowd", opens it, and gives its source."""
    def write(*flags, daemon=recommender, env=None):
        path = tmp_path / "report.html"
        blindpick("report", "crowd", "--out", path, "--recommender", daemon.url, *flags, env=env)
        page.open_file(path)
        return path.read_text()

    return write


@pytest.fixture
def play(sampler, recommender):
    """Runs the experiment "crowd", whose first `scored` rounds get a noisy score."""
    def run(skills=SKILLS, rounds=60, scored=None, noise=0.1, to=recommender, **settings):
        score = noisy(skills, noise)
        last = rounds if scored is None else scored
        return crowd(sampler, to, lambda n, arm: score(n, arm) if n <= last else None, rounds,
                     arms=list(skills), **settings)

    return run


@pytest.fixture
def guarded(launch, tmp_path):
    """A recommender that wants tokens."""
    token_file = tmp_path / "tokens"
    token_file.write_text("".join(f"{token} {'read other-' if role == 'tenant' else role}\n"
                                  for role, token in TOKENS.items()))
    token_file.chmod(0o600)
    return launch("recommender", flags=["--token-file", token_file], token=TOKENS["admin"])


@pytest.fixture
def upload(page, tmp_path):
    def choose(content):
        path = tmp_path / f"scores-{len(list(tmp_path.iterdir()))}.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        page.choose_file(path)

    return choose


def number(text):
    return None if text in ("–", "-") else float(text.replace(",", ""))


def percent(probability):
    if probability >= 0.995:
        return ">99%"
    return f"{math.floor(100 * probability + 1e-9)}%" if probability >= 0.01 else "<1%"


def sentence(page):
    return " ".join(page.text("#pick .headline").split())


def stored(recommender):
    return recommender.get("crowd").ok()["feedback"]


def crowd(sampler, recommender, score, rounds, **settings):
    """Runs "crowd" in turns. score(round, arm) gives a round's score, or None for none."""
    sampler.put("crowd", {"schedule": "round_robin", "seed": 1, **settings}).ok()
    return more_rounds(sampler, recommender, score, rounds)


def more_rounds(sampler, recommender, score, rounds):
    published = sampler.post("crowd/rounds", {"count": rounds}).ok()["rounds"]
    carry(sampler, recommender, "crowd")
    rewards = [{"round": row["round"], "reward": reward} for row in published
               if (reward := score(row["round"], row["arm"])) is not None]
    if rewards:
        recommender.post("crowd/feedback", rewards).ok()
    return published


def noisy(skills, noise=0.1):
    random = np.random.default_rng(1)
    return lambda _, arm: random.normal(skills[arm], noise)
