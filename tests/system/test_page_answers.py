"""The results page says only what is so."""
import re

import pytest

from support.browser import PHONE
from support.cli import blindpick
from support.daemons import carry
from support.page_fixtures import crowd, more_rounds, noisy, number, percent, sentence

pytest_plugins = ["support.page_fixtures"]

SHARES = {"ann": 0.5, "bo": 0.8, "cy": 0.3}
LATENCIES = {"ann": 0.6, "bo": 0.8, "cy": 1.1, "di": 1.4, "ed": 240}


def test_all_cards_come_from_one_state(page, sampler, recommender):
    crowd(sampler, recommender, noisy({"ann": 0.6, "bo": 0.5}), 12, arms=["ann", "bo"])
    page.open(recommender, "crowd")
    assert page.text("#pick strong") == "ann"
    more_rounds(sampler, recommender, noisy({"ann": 0.5, "bo": 0.9}), 300)
    page.enter("[name=tolerance]", "0.01")
    assert page.text("#pick strong") == page.texts("#ranking .id")[0] == "bo"
    assert "Results for 312 of 312 trials" in page.text(".facts")
    assert page.rows("#progress")[-1][1:3] == ["312", "bo"]
    assert page.driver.switch_to.active_element.get_attribute("name") == "tolerance"


def test_the_page_says_when_there_is_newer(page, recommender, play):
    play(scored=50)
    page.open(recommender)
    page.run("const real = setInterval; window.setInterval = (work) => real(work, 50)")
    page.press("crowd")
    assert page.text("#newer") == ""
    recommender.put("crowd/feedback/1", {"reward": 0.4}).ok()
    page.wait(lambda: "There is newer data." in page.text("#newer"))
    recommender.post("crowd/feedback", {"round": 51, "reward": 0.5}).ok()
    page.wait(lambda: "1 more score" in page.text("#newer"))
    assert "50 of 60" in page.text(".facts")
    page.press("Show it")
    assert "51 of 60" in page.text(".facts") and page.text("#newer") == ""


def test_a_gap_is_read_as_people_write_it(page, recommender, play):
    play(SHARES, noise=0.03)
    page.open(recommender, "crowd")
    for typed, meant in [("0,02", "0.02"), ("5%", "0.05"), (" 1,5 % ", "0.015"), ("1e-3", "0.001")]:
        page.enter("[name=tolerance]", typed)
        assert f"within {meant} of" in page.text("#verdict")
        assert page.driver.current_url.endswith(f"?tolerance={meant}")
    for typed, said in [("1,250", "could be 1.250 or 1250"), ("2 points", "not a number"),
                        ("-1", "below zero")]:
        page.enter("[name=tolerance]", typed)
        assert said in page.text("#verdict .notice") and "within 0.001 of" in page.text("#verdict")


@pytest.mark.parametrize("query, place, said", [
    ("tolerance=0,02", "#verdict", "within 0.02 of"),
    ("tolerance=5%", "#verdict", "within 0.05 of"),
    ("tolerance=5%25", "#verdict", "within 0.05 of"),
    ("tolerance=2x", "#results > .notice", "“2x” is not a number"),
    ("versus=nobody", "#results > .notice", "'nobody'")])
def test_the_address_is_read_the_same_way(page, recommender, play, query, place, said):
    play(SHARES, noise=0.03)
    page.expected_failures = ["status of 422"]
    page.open(recommender, f"crowd?{query}")
    assert said in page.text(place) and page.text("#pick strong") == "bo"


def test_digits_axis_and_gap_follow_the_contenders(page, recommender, play):
    play(LATENCIES, rounds=200, goal="minimize")
    page.open(recommender, "crowd")
    estimates = [number(row[2]) for row in page.rows("#ranking")]
    assert estimates == pytest.approx(list(LATENCIES.values()), abs=0.05)
    assert max(map(number, page.texts("#ranking text"))) < 2
    assert len(page.texts("#ranking .far")) == 1
    assert 0.01 <= float(page.find("[name=tolerance]").get_attribute("value")) <= 0.1


@pytest.mark.parametrize("skills, noise", [
    (LATENCIES, 0.1), ({"ann": 0.5, "bo": 0.55, "cy": 0.6}, 0.3), ({"ann": 900, "bo": 700}, 400)])
def test_the_page_rounds_as_the_terminal_does(page, sampler, recommender, skills, noise):
    score = noisy(skills, noise)
    # Means of sixteen halves fall exactly between two roundings.
    crowd(sampler, recommender, lambda n, arm: round(2 * score(n, arm)) / 2, 16 * len(skills),
          arms=list(skills), goal="minimize")
    page.open(recommender, "crowd")
    printed = blindpick("recommend", "crowd", "--recommender", recommender.url).stdout
    lines = {line.split()[0]: line.split()[1:] for line in printed.splitlines() if line}
    for arm, (_, interval, estimate, *rest) in zip(page.texts("#ranking .id"),
                                                   page.rows("#ranking"), strict=True):
        assert " ".join([estimate, interval, *rest]).split() == lines[arm]
    assert "By the estimator bayes" in page.text("#ranking")


@pytest.mark.parametrize("known", [{}, {"prior_mean": [1, 3, 2]}])
def test_equal_scores_are_a_tie(page, sampler, recommender, known):
    crowd(sampler, recommender, lambda *_: 1, 60, arms=["ann", "bo", "cy"], **known)
    page.open(recommender, "crowd")
    assert sentence(page) == "It is a tie."
    assert page.text("#verdict .headline") == "It is too early to say."
    assert "no pick at any checkpoint" in page.text("#progress")
    assert page.texts("#ranking .badge, .lane") == []


def test_one_score_is_too_early(page, recommender, play):
    play(scored=1, prior_mean=[1, 9, 3, 4, 2])
    page.open(recommender, "crowd?tolerance=5")
    assert page.text("#verdict .headline") == "It is too early to say."


def test_many_picks_are_all_counted_and_any_arm_is_found(page, sampler, recommender):
    arms = [f"w{i:04}" for i in range(5000)]
    crowd(sampler, recommender, noisy({arm: i / 5000 for i, arm in enumerate(arms)}), 120,
          arms=arms, prior_mean=list(range(5000)), select=200)
    ranking = recommender.get("crowd/recommendation?top=5000").ok()["ranking"]
    untried = sum(row["pulls"] == 0 for row in ranking[:200])
    page.open(recommender, "crowd")
    assert untried > 100 and f"For {untried} of them there is no score" in page.text("#pick")
    page.find("[name=search]").send_keys(ranking[4321]["arm"].upper())
    assert page.texts("#ranking .arm > *") == ["4,322", ranking[4321]["arm"]]
    assert "1 arm found" in page.text("#ranking")


def test_the_list_and_the_page_agree(page, sampler, recommender, play):
    play(rounds=20, scored=15, max_rounds=20)
    sampler.patch("crowd/arms", {"retire": ["ed"]}).ok()
    for voided in (1, 19):
        sampler.post(f"crowd/rounds/{voided}/void").ok()
    sampler.post("crowd/rounds", {"count": 2}).ok()
    carry(sampler, recommender, "crowd")
    page.open(recommender)
    listed = page.text(".experiments li")
    page.press("crowd")
    for fact in ("4 arms", "Results for 14 of 20 trials", "Budget spent"):
        assert fact in listed and fact in page.text(".facts")


def test_a_first_leader_is_no_change_of_lead(page, sampler, recommender):
    crowd(sampler, recommender, lambda n, arm: 1 if n > 58 and arm == "bo" else 0, 60,
          arms=["ann", "bo"])
    page.open(recommender, "crowd")
    assert "no pick at the checkpoint before" in page.text("#progress")


def test_progress_counts_scores_and_not_trial_numbers(page, sampler, recommender):
    score = noisy({"ann": 0.2, "bo": 0.8, "cy": 0.5})
    crowd(sampler, recommender, lambda n, arm: score(n, arm) if n % 2 else None, 120,
          arms=["ann", "bo", "cy"])
    page.open(recommender, "crowd")
    said = " ".join(page.texts("#progress .chart .note"))
    assert "after 60." in said and "trial" not in said
    assert max(map(number, page.texts("#progress .ruler text"))) == 60


def test_drift_is_named_and_recent_scores_can_be_asked_for(page, sampler, recommender):
    early, late = noisy({"arm": 0.97, "bo": 0.8}), noisy({"arm": 0.5, "bo": 0.8})
    crowd(sampler, recommender, lambda n, arm: (early if n <= 900 else late)(n, arm), 1000,
          arms=["arm", "bo"])
    page.open(recommender, "crowd?tolerance=0.05")
    finding = page.text("#warnings li")
    assert "An arm has changed" in finding and "'arm'" in finding
    assert not re.search(r"\b(round|reward)s?\b|since=", finding)
    assert page.text("#pick strong") == "arm"
    assert page.text("#verdict .headline") == "A finding stands in the way of stopping."
    page.press("Count only scores from trial")
    assert page.text("#pick strong") == "bo"
    since = int(re.search(r"since=(\d+)", page.driver.current_url)[1])
    assert f"from {1001 - since} scores from trial {since} on" in page.text("#results > .notice")
    page.press("Show the usual answer")
    assert page.text("#pick strong") == "arm"


def test_the_pick_is_compared_with_a_named_arm(page, recommender, play):
    play(noise=0.3)
    page.expected_failures = ["status of 422"]
    page.open(recommender, "crowd")
    page.enter("[name=versus]", "annie")
    assert "no arm 'annie'" in page.text("#versus .notice")
    page.enter("[name=versus]", "ann")
    versus = recommender.get("crowd/recommendation?versus=ann").ok()["versus"]
    lead, chance = page.texts("#versus strong")
    assert number(lead) == pytest.approx(versus["lead"], abs=0.0005)
    assert chance == percent(versus["probability"])


def test_an_update_that_hangs_is_an_error(page, recommender, play):
    play()
    page.open(recommender, "crowd")
    page.hurry()
    page.run("""window.realFetch = fetch;
        window.fetch = (url, { signal }) =>
            new Promise((_, fail) =>
                signal.addEventListener("abort", () => fail(signal.reason)))""")
    page.enter("[name=tolerance]", "0.3")
    assert "did not answer in time" in page.text("#verdict .notice")
    assert "within 0.3 of" not in page.text("#verdict")
    page.run("window.fetch = realFetch; window.setTimeout = realSetTimeout")
    page.press("Try again")
    assert "within 0.3 of" in page.text("#verdict")


def test_a_phone_shows_ids_reasons_and_ranges_whole(page, sampler, recommender):
    arms = [f"a-provider/with-a-very-long-name/and-a-model-name-that-goes-on-{end}" for end in "AB"]
    recommender.post("crowd/feedback?hold=true", {"round": 1, "arm": "x", "reward": 1}).ok()
    early, late = noisy(dict(zip(arms, [0.9, 0.1]))), noisy(dict(zip(arms, [0.1, 0.9])))
    crowd(sampler, recommender, lambda n, arm: (early if n <= 20 else late)(n, arm), 60, arms=arms)
    page.emulate(PHONE)
    page.open(recommender, "crowd")
    assert sorted(page.texts(".lane .id")) == arms
    assert page.run("""
        const parts = [...document.querySelectorAll(".lane .id, #uncounted td, td .range")];
        return parts.filter((part) => {
            const { width, height, right } = part.getBoundingClientRect();
            return part.scrollWidth > width + 1 || right > innerWidth || height < 10;
        }).map((part) => part.textContent)""") == []
    assert len(page.texts("td .range")) == 2 and page.texts("#results [title]") == []
