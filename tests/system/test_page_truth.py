"""Answers at the edges, and the report on paper: what is said is so, and can be read."""
import base64
import itertools
import re
import subprocess

import numpy as np
import pytest

from support.browser import DESKTOP, PHONE
from support.cli import blindpick
from support.daemons import carry
from support.page_fixtures import crowd, noisy, number, sentence

pytest_plugins = ["support.page_fixtures"]

MODELS = {"cheap": 0.70, "fair": 0.702, "good": 0.72, "fine": 0.73, "dear": 0.76}
PRICES = {"cheap": 0.001, "fair": 0.003, "good": 0.01, "fine": 0.02, "dear": 0.03}
A4_WIDTH = 688  # in CSS pixels, within the margins


def overlaps(boxes):
    return [(one[0], other[0]) for one, other in itertools.combinations(boxes, 2)
            if one[1] < other[3] and other[1] < one[3] and one[2] < other[4] and other[2] < one[4]]


def lay_out_for_a4(page):
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": A4_WIDTH, "height": 900, "deviceScaleFactor": 1, "mobile": False})


def assert_labels_fit(page):
    for card in ("#prices", "#ranking", "#progress"):
        (_, left, _, right, _), = page.boxes(card)
        labels = page.boxes(f"{card} text, {card} .range:not(thead *)")
        assert overlaps(labels) == []
        assert [box[0] for box in labels if box[1] < left or box[3] > right] == []


def test_a_price_limit_is_named_wherever_the_best_is(page, recommender, play):
    play(MODELS, rounds=200, noise=0.005, price=PRICES)
    page.open(recommender, "crowd?max_price=0.004&good_enough=0.01")
    for card in ("#pick", "#verdict"):
        assert "within 0.01 of the true best for up to 0.004." in page.text(card)


def test_the_look_back_follows_a_cheap_pick(page, recommender, play):
    play({**MODELS, "cheap": 0.5}, rounds=200, noise=0.005, price=PRICES)
    page.open(recommender, "crowd?good_enough=0.1")
    assert page.texts("#ranking .picked .place") == ["4"] and page.texts(".lane .id") == ["fair"]
    assert "fair has been picked at every checkpoint" in page.text("#progress")
    assert not re.search(r"\b(led|lead)", page.text("#progress"))


@pytest.mark.parametrize("query, said", [
    ("max_price=0.0001", "Every arm costs more than the price limit of 0.0001."),
    ("since=9999", "No trial from number 9,999 on has a score.")])
def test_the_cause_of_no_pick_is_named(page, recommender, play, query, said):
    play(MODELS, price=PRICES)
    page.open(recommender, f"crowd?{query}")
    assert said in page.text("#pick")
    assert not re.search("estimates|No scores have come", page.text("#results"))


def test_the_starting_gap_is_on_the_contenders_scale(page, recommender, play):
    play(dict(zip("abcdefgh", [41, 48, 55, 62, 73, 85, 398, 1018])), rounds=160, noise=8,
         goal="minimize", select=3)
    page.open(recommender, "crowd")
    gap = page.value("[name=tolerance]")
    assert 1 <= float(gap) <= 5 and f"within {gap} of the true best 3" in page.text("#verdict")
    assert "stop" not in page.text(".judgement")


def test_a_tie_of_all_has_one_count_and_no_pick(page, sampler, recommender):
    crowd(sampler, recommender, lambda *_: 1, 90, arms=[f"w{i}" for i in range(30)], select=3)
    page.open(recommender, "crowd")
    assert sentence(page) == "It is a tie." and page.texts("#ranking .badge") == []
    assert re.findall(r"(\d+) arms", page.text(".pair:has(#pick)") + page.text("#warnings")) == [
        "30", "30"]
    assert "Recommended" not in blindpick("recommend", "crowd", "--recommender",
                                          recommender.url).stdout


def test_one_score_is_not_all_the_same(page, recommender, play):
    play(scored=1, prior_mean=[1, 9, 3, 4, 2])
    page.open(recommender, "crowd")
    assert page.text("#verdict .headline") == "It is too early to say."
    assert "the same" not in page.text("#results")


def test_a_pick_that_is_not_the_likeliest_best_is_explained(page, sampler, recommender):
    crowd(sampler, recommender, lambda *_: None, 5, arms=["ann", "bo", "cy", "di", "new"])
    means = {"ann": 0.7, "bo": 0.699, "cy": 0.698, "di": 0.3}
    recommender.post("crowd/observations", [
        {"arm": arm, "task": f"{arm}{task}", "reward": mean + (-0.2, 0.2)[task % 2]}
        for arm, mean in means.items() for task in range(400)] + [
        {"arm": "new", "task": f"new{task}", "reward": (0.5, 0.9)[task % 2]} for task in range(4)
    ]).ok()
    chances = {row["arm"]: row["probability_best"]
               for row in recommender.get("crowd/recommendation").ok()["ranking"]}
    assert chances["new"] > chances["ann"] + 0.02
    page.open(recommender, "crowd")
    assert page.text("#pick strong") == "ann"
    assert "new is likelier to be the very best" in page.text("#pick")


def test_the_frontier_is_whole_however_few_rows_are_loaded(page, sampler, recommender):
    arms = [f"w{i}" for i in range(12000)]
    worth = np.linspace(0, 1, len(arms)) + np.random.default_rng(1).normal(0, 0.02, len(arms))
    crowd(sampler, recommender, noisy(dict(zip(arms, worth))), 60, arms=arms, prior_mean=worth,
          price=np.linspace(1, 100, len(arms)))
    ranking = recommender.get("crowd/recommendation?top=12000").ok()["ranking"]
    frontier = [place for place, row in enumerate(ranking) if row["on_frontier"]]
    assert max(frontier) > 10001
    page.open(recommender, "crowd")
    assert f"The frontier has {len(frontier)} arms" in page.text("#prices")
    assert page.rows("#prices")[-1][0] == f"{len(frontier)}{ranking[0]['arm']}Pick"
    assert_labels_fit(page)


def test_close_prices_and_long_scores_get_labels_that_differ_and_fit(page, recommender, play):
    prices = {"ann": 100.01, "bo": 100.02, "cy": 100.03, "di": 100.04}
    play({arm: 1e6 + 5e7 * (price - 100) for arm, price in prices.items()}, noise=3e5, price=prices)
    page.open(recommender, "crowd")
    assert [number(row[1]) for row in page.rows("#prices")] == list(prices.values())
    labels = page.texts("#prices .ruler text")
    assert len(set(labels)) == len(labels) > 1
    for width in (DESKTOP, 1000, PHONE):
        page.emulate(width)
        assert_labels_fit(page)


def test_the_report_lists_all_that_the_platform_was_told(page, sampler, recommender, report):
    sampler.put("crowd", form={"history": b"arm,task,score\nann,a,1\nbo,a,0\nann,b,1\nbo,b,0.5\n",
                               "price": b"arm,price\nann,1\nbo,2\n", "price_weight": 0.25}).ok()
    sampler.post("crowd/rounds", {"tasks": ["a secret line"]}).ok()
    sampler.post("crowd/rounds", {"tasks": ["another"], "available": ["bo"]}).ok()
    carry(sampler, recommender, "crowd")
    report()
    for told in ("a history of their scores", "their prices", "a price weight of 0.25",
                 "2 tasks, such as “a secret line”", "In 1 request, which arms could"):
        assert told in page.text("#revealed")
    assert not re.search(r"platform(’s| had| knew)|its own record", page.text("#method"))


def test_a_fixed_set_of_tasks_has_none_to_come(page, play, report):
    play()
    report("--task-count", 100, "--tolerance", 0.05)
    assert "a fixed set of 100 tasks" in page.text("#ranking")
    assert not re.search(r"future|to come|long run|1,000 tasks", page.text("main"))


def test_the_report_fits_a4(page, play, report, tmp_path):
    names = [f"a-provider/some-model-v{i}-instruct" for i in range(40)]
    play({name: 12000 + 10 * i for i, name in enumerate(names)}, rounds=400, noise=50,
         price={name: 1 + i for i, name in enumerate(names)})
    report("--price-weight", 1)
    lay_out_for_a4(page)
    assert page.run("return document.documentElement.scrollWidth") <= A4_WIDTH
    assert max(box[4] - box[2] for box in page.boxes("#ranking .id")) < 36, "two lines at most"
    assert_labels_fit(page)

    # Wherever the sheets end, a heading has something of its card under it.
    headings = {*page.texts("h2"), *page.texts("#ranking > .note")}
    for shift in range(0, 600, 100):
        page.run("""for (const card of document.querySelectorAll("#pick, #method"))
            card.style.paddingBottom = `${arguments[0]}px`""", shift)
        pdf = page.driver.execute_cdp_cmd(
            "Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69})["data"]
        sheets = subprocess.run(["pdftotext", "-layout", "-", "-"], input=base64.b64decode(pdf),
                                capture_output=True, check=True).stdout.decode().split("\f")
        for sheet in filter(str.strip, sheets):
            assert sheet.strip().splitlines()[-1].strip() not in headings
            for heading, content in [("Ranking", "a-provider"), ("against price", "of ratios")]:
                assert heading not in sheet or content in sheet.split(heading)[-1]


def test_groups_of_long_names_fit_a4(page, sampler, recommender, report):
    names = [f"a-provider/some-model-v{i}-instruct" for i in range(12)]
    sampler.put("crowd", {"arms": names}).ok()
    carry(sampler, recommender, "crowd")
    score = noisy({name: 1200000 + 1000 * i for i, name in enumerate(names)}, 5000)
    recommender.post("crowd/observations", [
        {"arm": name, "task": task, "group": f"subject {task % 6}", "reward": score(0, name)}
        for name in names for task in range(30)]).ok()
    report()
    lay_out_for_a4(page)
    assert page.boxes("#groups table")[0][3] <= A4_WIDTH
    assert max(box[4] - box[2] for box in page.boxes("#groups tbody .id")) < 36, "two lines at most"


def test_a_spent_budget_can_be_raised(page, recommender, play):
    play(max_rounds=60)
    page.open(recommender, "crowd")
    assert "The budget is spent, so more trials would need a higher one." in page.text("#verdict")


def test_no_part_of_an_address_is_dropped_unsaid(page, sampler, recommender, play):
    play()
    sampler.patch("crowd/arms", {"retire": ["bo"]}).ok()
    carry(sampler, recommender, "crowd")
    page.open(recommender, "crowd?tolerence=0.1&include_retired=true&top=3")
    assert sentence(page).startswith("bo ")
    assert "“tolerence” was left out" in page.text(".notice.bad")


def test_a_mean_on_fixed_tasks_that_are_all_done_is_no_estimate(page, sampler, recommender):
    sampler.put("crowd", {"arms": ["ann", "bo"]}).ok()
    carry(sampler, recommender, "crowd")
    recommender.post("crowd/observations", [
        {"arm": arm, "task": task, "reward": base + task % 2}
        for arm, base in (("ann", 3), ("bo", 1)) for task in range(8)]).ok()
    page.open(recommender, "crowd?task_count=8")
    assert "Its average score is 3.5" in page.text("#pick") and "between" not in page.text("#pick")


def test_a_pick_dearer_than_the_best_value_saves_nothing(page, recommender, play):
    play(MODELS, rounds=200, noise=0.005, price=PRICES)
    page.open(recommender, "crowd?good_enough=0.01&price_weight=10")
    assert sentence(page).startswith("dear ") and "lower price" not in page.text("#verdict")
    assert "chance of being the best value" in page.text("#pick")


@pytest.mark.parametrize("rounds, reason, why", [
    (40, "too_early", "waits until a rare bad one"), (70, "unsure", "far beyond those seen")])
@pytest.mark.parametrize("reward_range", [None, [0.5, 1]])
def test_a_clear_lead_that_waits_for_want_of_a_range_says_so(
        page, recommender, play, rounds, reason, why, reward_range):
    play({"ann": 0.8, "bo": 0.68}, rounds=rounds, noise=0.05, reward_range=reward_range)
    verdict = recommender.get("crowd/recommendation?tolerance=0.01").ok()["verdict"]
    assert verdict["reason"] == ("sure" if reward_range else reason)
    page.open(recommender, "crowd?tolerance=0.01")
    printed = blindpick("recommend", "crowd", "--tolerance", 0.01, "--recommender", recommender.url)
    for text in page.text("#verdict"), printed.stdout:
        assert (why in text and "--reward-range" in text) == (reward_range is None)
