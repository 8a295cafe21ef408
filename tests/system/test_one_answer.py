"""A run's terminal, JSON, page and report give one pick and one verdict."""
import re

import numpy as np
import pytest

from support.page_fixtures import percent

pytest_plugins = ["support.page_fixtures", "support.desk"]

# Each arm's mean score, price and share of failed trials. But for its failures, crashy would win.
ARMS = {"dear": (0.90, 30, 0.03), "cheap": (0.88, 1, 0.03), "weak": (0.50, 1, 0.03),
        "crashy": (0.97, 0.5, 0.6)}
TASKS = 300
HEADLINES = {"sure": "Sure enough to stop.", "unsure": "Not sure enough to stop.",
             None: "There is no verdict until you choose a gap."}


@pytest.fixture
def models(desk):
    random = np.random.default_rng(7)
    desk.write("scores", "".join(
        f"{arm} t{task} {random.normal(mean, 0.03):.4f}\n" for arm, (mean, _, fails) in ARMS.items()
        for task in range(TASKS) if random.random() > fails))
    desk.write("arms.txt", "\n".join(ARMS))
    desk.write("prices.csv", "arm,price\n" + "".join(
        f"{arm},{price}\n" for arm, (_, price, _) in ARMS.items()))
    desk.write("tasks.txt", "\n".join(f"t{task}" for task in range(TASKS)))
    desk.script('line=$(grep "^$1 $2 " scores) && echo "${line##* }"')
    return desk


def said(page):
    return [" ".join(text.split())
            for text in page.texts("#pick > p, .judgement > p, #verdict > p:not(.note)")]


@pytest.mark.parametrize("budget, question, pick, reason", [
    (900, ["--good-enough", 0.1], "cheap", "sure"),
    (900, ["--tolerance", 0.005, "--confidence", 0.9, "--failure-score", 0.8], "dear", "sure"),
    (80, ["--tolerance", 0, "--confidence", 0.9999999, "--finite"], None, "unsure"),
    (60, [], None, None)])
def test_all_four_agree(page, models, budget, question, pick, reason):
    options = ["--price", "prices.csv", "--name", "models", *question]
    printed = models.run(budget, *options).stdout
    answer = models.result(budget, *options)
    verdict = answer["verdict"]
    assert answer["run"]["new_trials"] == 0 and answer["failed"] > 0
    assert answer["arm"] == (pick or answer["arm"]) and (verdict and verdict["reason"]) == reason
    assert (answer["run"]["trials"] < budget) == (reason == "sure")

    page.open_file(models.folder / "blindpick-run/report.html")
    reported = said(page)
    assert page.text("#pick .headline strong") == answer["arm"]
    assert page.text("#verdict .headline") == HEADLINES[reason]
    if verdict:
        assert page.text(".judgement strong") == percent(verdict["probability"])
    assert "Running" not in page.text(".facts")
    spent = re.search(r"Spent (\S+)", page.text(".facts"))[1]
    assert float(spent.replace(",", "")) == answer["run"]["spent"] and f"Spent: {spent}" in printed

    lines = [line for line in printed.splitlines() if line]
    assert lines[:len(reported) + 1] == [f"Recommended: {answer['arm']}", *reported]
    assert models.ask("recommend").stdout.split("\n\n")[:2] == printed.split("\n\n")[:2]

    with models.start(budget, *options, "--serve"):
        models.await_log("until Ctrl-C")
        page.driver.get(re.search(r"results page is at (\S+)", models.read("log"))[1])
        page.wait(lambda: page.run("return location.protocol") == "http:")
        page.settle()
        assert said(page) == reported
        page.driver.get("about:blank")


def test_terminal_and_report_count_the_same_shortlists(page, models, sampler, recommender):
    printed = models.run(240, "--steer", "--hide-tasks", "--sampler", sampler.url,
                         "--recommender", recommender.url).stdout
    page.open_file(models.folder / "blindpick-run/report.html")
    counts = re.findall(r"(\d+) shortlists?\b", printed + page.text("main"))
    assert len(counts) == 3 and set(counts) == {str(len(page.texts("#revealed li")))}
