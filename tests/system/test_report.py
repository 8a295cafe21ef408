"""Prices and steering on the results page, and `blindpick report`, which draws the same cards."""
import base64
import re

import numpy as np
import pytest

from support.browser import PHONE
from support.cli import blindpick
from support.daemons import carry
from support.page_fixtures import (TOKENS, crowd, in_both_browsers, noisy, number,
                                   percent, sentence)

pytest_plugins = ["support.page_fixtures"]

SKILLS = {"tiny": 0.5, "weak": 0.4, "small": 0.79, "dud": 0.6, "huge": 0.82}
PRICES = {"tiny": 0.1, "weak": 0.5, "small": 1, "dud": 20, "huge": 30}


@pytest.fixture
def priced(play):
    play(SKILLS, rounds=200, noise=0.02, price=PRICES, max_spend=3000)


@in_both_browsers
def test_the_page_plots_score_against_price(page, recommender, priced):
    page.open(recommender, "crowd")
    assert "Spent 2,064 of 3,000" in page.text(".facts")
    assert [row[:2] for row in page.rows("#prices")] == [
        ["1tiny", "0.1"], ["2small", "1"], ["3hugePick", "30"]]

    # Read each point against the axes' own labels, as a reader would.
    def marks(selector, *attributes):
        return page.run("""return [...document.querySelectorAll("#prices " + arguments[0])].map(
            (mark) => [mark.textContent,
                       ...arguments[1].map((a) => parseFloat(mark.getAttribute(a)))
            ])""", selector, attributes)

    labels, places = zip(*marks(".ruler text", "x"))
    price_at = np.polyfit(places, np.log([number(label) for label in labels]), 1)
    labels, places = zip(*marks(".scatter > svg[y]", "y"))
    score_at = np.polyfit(places, [number(label) for label in labels], 1)
    points = marks(".scatter circle", "cx", "cy")
    assert {arm for arm, *_ in points} == set(SKILLS)
    for arm, x, y in points:
        assert np.exp(np.polyval(price_at, x)) == pytest.approx(PRICES[arm], rel=0.01)
        assert np.polyval(score_at, y) == pytest.approx(SKILLS[arm], abs=0.01)


@pytest.mark.parametrize("part, typed, said", [
    ("max_price", "0,7", "tiny is the best pick for up to 0.7 so far."),
    ("max_price", "0.01", "There is no pick yet."),
    ("good_enough", "5%", "small is the cheapest that is likely to be good enough."),
    ("price_weight", "0.01", "small is the best value so far.")])
def test_the_pick_follows_what_the_buyer_asks(page, recommender, priced, part, typed, said):
    page.open(recommender, "crowd")
    page.enter(f"[name={part}]", typed)
    assert sentence(page) == said
    page.reload()
    assert sentence(page) == said
    page.enter(f"[name={part}]", "")
    assert sentence(page) == "huge is the best pick so far."


@in_both_browsers
def test_the_report_shows_what_the_page_does(page, recommender, priced, report):
    cards = "#pick, .judgement, #prices tbody, #versus > p, #ranking tbody, #progress .chart"
    page.open(recommender, "crowd?good_enough=0.05&versus=huge")
    on_page = sorted(page.texts(cards))
    report("--good-enough", 0.05, "--versus", "huge")
    assert sorted(page.texts(cards)) == on_page
    assert "30 times as cheap" in page.text("#versus")
    assert page.texts("input, button, a") == []
    assert "good_enough = 0.05" in page.text("#method")
    assert "What the chances assume" in page.text("#method")


def test_the_report_stands_alone_and_has_the_whole_ranking(page, guarded, play, report):
    play({f"w{i}": i / 300 for i in range(300)}, rounds=900, to=guarded)
    guarded.post("crowd/feedback?hold=true", {"round": 999, "reward": 1}).ok()
    answer = guarded.get("crowd/recommendation?top=300&tolerance=0.02").ok()
    text = report("--tolerance", 0.02, daemon=guarded,
                  env={"BLINDPICK_RECOMMENDER_TOKEN": TOKENS["read"]})
    assert not re.search(rf"https?:|href=|-token-|127\.0\.0\.1|:{guarded.port}\b", text)
    assert page.run("return performance.getEntriesByType('resource').length") == 0
    assert page.texts("#ranking .id") == [row["arm"] for row in answer["ranking"]]
    assert page.texts("#verdict strong")[0] == percent(answer["probability_within"])
    assert len(page.texts("#warnings li")) == len(answer["findings"]) > 0

    pdf = base64.b64decode(page.driver.execute_cdp_cmd("Page.printToPDF", {})["data"])
    assert 5 <= len(re.findall(rb"/Type /Page\b", pdf)) <= 14
    page.emulate(PHONE)
    assert page.run("return document.documentElement.scrollWidth") <= PHONE


def test_a_very_long_ranking_is_cut_unless_more_is_asked_for(page, play, report):
    play({f"w{i}": i % 100 / 100 for i in range(10_050)}, rounds=200)
    ranked = "return JSON.parse(document.getElementById('data').textContent).answer.ranking.length"
    said = "return document.getElementById('ranking').textContent.includes(arguments[0])"
    for flags, rows in [((), 10_000), (("--top", 20_000), 10_050)]:
        report(*flags)
        assert page.run(ranked) == rows
        assert page.driver.execute_script(said, "10,000 of the 10,050 arms") == (not flags)
    assert len(page.rows("#ranking")) == 500
    page.find("#ranking button").click()
    assert len(page.rows("#ranking")) == 10_050


@in_both_browsers
def test_ids_stay_text_in_the_report(page, play, report):
    arms = ["</script><script>document.title='x'</script>", "<!--<script>",
            "</noscript><img src=x>",
            "a\u2028\"b'&amp;"]
    play(dict(zip(arms, [0.9, 0.7, 0.5, 0.3])), select=3)
    text = report("--versus", arms[3], "--exclude", arms[1])
    assert page.texts("#ranking .id") == [arms[0], *arms[2:]]
    assert page.texts("main script, main img") == [] and page.driver.title.startswith("crowd")
    assert "&lt;/noscript>&lt;img src=x>" in text


@pytest.mark.parametrize("settings, flags, said", [
    ({"scored": 0}, [], "There is no pick yet."),
    ({}, ["--estimator", "empirical"], "bo is the best pick so far."),
    ({}, ["--select", 2, "--since", 31], "The best 2 picks so far are bo and di.")])
def test_a_report_is_written_whatever_the_answer(page, play, report, settings, flags, said):
    play(**settings)
    report(*flags)
    assert sentence(page) == said
    assert not re.search(r"NaN|null|undefined|false|Infinity", page.text("main"))


def test_a_report_that_cannot_be_made_leaves_the_old_file(recommender, play, tmp_path):
    play()
    path = tmp_path / "report.html"
    path.write_text("old")
    at = ["--recommender", recommender.url]
    blindpick("report", "absent", "--out", path, *at, status=4)
    assert "nobody" in blindpick("report", "crowd", "--out", path, "--versus", "nobody", *at,
                                 status=3).stderr
    assert path.read_text() == "old"
    assert "--out" in blindpick("report", "crowd", *at, status=2).stderr
    assert blindpick("report", "crowd", "--out", "-", *at).stdout.endswith("</html>\n")


def test_a_runs_folder_gives_a_report(page, tmp_path):
    blindpick("run", "--arm", 1, "--arm", 2, "--budget", 6, "--", "echo", "{arm}", cwd=tmp_path)
    blindpick("report", "--state", "blindpick-run", "--out", "choice.html", cwd=tmp_path)
    page.open_file(tmp_path / "choice.html")
    assert page.text("#pick strong") == "2"


def test_page_and_report_say_what_steering_revealed(page, sampler, recommender, report):
    crowd(sampler, recommender, noisy(SKILLS), 10, arms=list(SKILLS))
    page.open(recommender, "crowd")
    assert "shortlist" not in page.text("#revealed")
    for arms in (["huge", "small", "dud"], ["small", "huge"]):
        sampler.post("crowd/rounds", {"count": 6, "available": arms, "shortlist": True}).ok()
    carry(sampler, recommender, "crowd")
    for show in (page.reload, report):
        show()
        assert "given 2 shortlists" in page.text("#revealed")
        assert [" ".join(text.split()) for text in page.texts("#revealed li")] == [
            "From trial 11: 3 arms small, dud, huge",
            "From trial 17: 2 arms small, huge"]


@pytest.mark.parametrize("is_honest, said", [(True, "followed its method"),
                                             (False, "did not follow its method")])
def test_the_report_carries_the_audits_verdict(page, sampler, recommender, report, is_honest, said):
    sampler.put("crowd", {"arms": list(SKILLS), "seed": 1}).ok()
    sampler.post("crowd/rounds", {"count": 20}).ok()
    document = sampler.get("crowd/schedule?format=2").ok()
    for entry in () if is_honest else document["entries"][len(SKILLS):]:
        entry["arm"] = "dud"
    recommender.post("crowd/schedule", document).ok()
    report()
    assert said in page.text("#audit")
