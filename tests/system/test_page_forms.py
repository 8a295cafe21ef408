"""The page's forms do what was typed into them, and lose nothing of it."""
import json

import pytest

from support.browser import BACKSPACE
from support.cli import blindpick
from support.daemons import carry
from support.page_fixtures import crowd, in_both_browsers, noisy, sentence

pytest_plugins = ["support.page_fixtures"]

SKILLS = {"tiny": 0.5, "small": 0.79, "huge": 0.85}
PRICES = {"tiny": 0.1, "small": 1, "huge": 30}


def export(recommender):
    return [(row["round"], row["reward"], row["status"])
            for row in recommender.get("crowd/feedback").ok()["feedback"]]


@in_both_browsers
def test_the_caret_and_other_cards_outlast_an_update(page, recommender, play):
    play(SKILLS, noise=0.02, price=PRICES)
    page.open(recommender, "crowd")
    page.find("[name=max_price]").send_keys("12")
    page.enter("[name=tolerance]", "0.3")
    page.key(BACKSPACE + "1\n")
    assert page.driver.current_url.endswith("?tolerance=0.1")
    assert page.value("[name=max_price]") == "12"
    page.find("[name=versus]").send_keys("ti")
    page.press("Apply")
    assert page.value("[name=versus]") == "ti" and "for up to 12" in sentence(page)


def test_a_link_loses_only_what_cannot_be_answered(page, recommender, play):
    play()
    page.expected_failures = ["status of 422"]
    page.open(recommender, "crowd?versus=nobody&tolerance=0.03&good_enough=0.1&since=2")
    assert page.driver.current_url.endswith("?tolerance=0.03&since=2")
    versus, good_enough = page.texts("#results > .notice.bad")
    assert "'nobody'" in versus and "needs prices" in good_enough


def test_an_emptied_price_weight_is_none(page, recommender, play):
    play(SKILLS, noise=0.02, price=PRICES, price_weight=0.01)
    page.open(recommender, "crowd")
    assert sentence(page) == "small is the best value so far."
    page.enter("[name=price_weight]", "")
    page.reload()
    assert sentence(page) == "huge is the best pick so far."
    assert page.value("[name=price_weight]") == ""


def test_a_percentage_is_only_for_shares(page, recommender, play):
    play({"ann": 40, "bo": 90}, noise=5, goal="minimize")
    page.open(recommender, "crowd?tolerance=10%&confidence=80%")
    assert "does not say of what" in page.text("#results > .notice")
    page.enter("[name=tolerance]", "10%")
    assert "does not say of what" in page.text("#verdict .notice")
    page.enter("[name=tolerance]", "10")
    assert "within 10 of the true best. Stopping needs 80%." in page.text("#verdict")


def test_what_was_found_goes_when_another_trial_is_typed(page, recommender, play):
    play(rounds=12)
    page.open(recommender, "crowd")
    page.enter("#mend [name=trial]", "3")
    page.find("#mend [name=trial]").send_keys(BACKSPACE + "4")
    assert page.texts("#mend button") == ["Find"]


def test_a_retraction_names_no_score_that_has_since_changed(page, recommender, play):
    play(rounds=5, scored=0)
    recommender.post("crowd/feedback?hold=true", {"round": 9, "reward": 75}).ok()
    page.open(recommender, "crowd")
    recommender.put("crowd/feedback/9", {"reward": 0.75}).ok()
    page.press("Change")
    assert page.text("#mend strong") == "0.75"
    page.press("Retract")
    assert page.text("#mend .notice") == "The score is retracted."


@pytest.fixture
def tasks(sampler, recommender):
    """Each of the tasks t1 to t4 has gone to one arm, and has the score 0.5."""
    sampler.put("crowd", {"arms": ["ann", "bo"], "schedule": "round_robin", "seed": 1}).ok()
    rounds = sampler.post("crowd/rounds", {"tasks": ["t1", "t2", "t3", "t4"]}).ok()["rounds"]
    carry(sampler, recommender, "crowd")
    recommender.post("crowd/feedback", [{"round": n, "reward": 0.5} for n in (1, 2, 3, 4)]).ok()
    return rounds


def test_scores_from_elsewhere_are_added_corrected_and_retracted(page, recommender, tasks, upload):
    page.open(recommender, "crowd")
    page.find("[name=observed]").click()
    upload("arm,task,score\nann,old,0.25\nbo,old,0.5\n")
    page.press("Store 2 scores")
    assert not page.find("[name=observed]").is_selected()
    page.find("[name=sought-task]").send_keys("old")
    page.enter("[name=sought-arm]", "ann")
    page.enter("#mend [name=score]", "0.75")
    assert export(recommender)[4:] == [(None, 0.75, "observed"), (None, 0.5, "observed")]
    page.press("Find")
    page.press("Retract")
    assert export(recommender)[4:] == [(None, 0.5, "observed")]


def test_a_retraction_says_that_a_copy_still_counts(page, recommender, tasks):
    recommender.post("crowd/observations",
                     {"arm": tasks[0]["arm"], "task": "t1", "reward": 0.25}).ok()
    page.open(recommender, "crowd")
    page.enter("#mend [name=trial]", "1")
    assert page.texts("#mend strong") == ["0.5", "0.25"]
    page.press("Retract")
    assert "one from elsewhere counts in its place" in page.text("#mend .notice")
    page.press("Retract")
    assert recommender.get("crowd/recommendation").ok()["feedback"] == 3


def test_a_tools_file_is_read_by_naming_the_tool(page, recommender, tasks, upload):
    page.open(recommender, "crowd")
    page.find("[name=observed]").click()
    page.press("Column names and other options")
    page.find("[name=tool] [value=lm-eval]").click()
    page.find("[name=arm]").send_keys("ann")
    upload("".join(json.dumps({"doc_id": n, "doc_hash": f"h{n}", "filter": "none",
                               "metrics": ["acc"], "acc": n % 2}) + "\n" for n in range(3)))
    page.press("Store 3 scores")
    assert [reward for _, reward, _ in export(recommender)[4:]] == [0, 1, 0]


def test_failures_are_shown_marked_and_given_a_score(page, sampler, recommender):
    score = noisy({"ann": 0.9, "bo": 0.7}, 0.02)
    rounds = crowd(sampler, recommender, lambda n, arm: None if arm == "ann" and n > 20
                   else score(n, arm), 60, arms=["ann", "bo"], reward_range=[0, 1])
    first, second, *others = [row["round"] for row in rounds[20:] if row["arm"] == "ann"]
    recommender.post("crowd/feedback", [{"round": n, "failed": True} for n in others]).ok()
    blindpick("feedback", "crowd", "--round", second, "--failed", "--recommender", recommender.url)
    page.open(recommender, "crowd")
    page.enter("#mend [name=trial]", str(first))
    page.press("It failed")
    assert "20 trials failed" in page.text("#failures") and page.text("#pick strong") == "bo"
    assert page.texts("#ranking [data-heading=Failed]") == ["0", "20"]
    page.enter("[name=failure_score]", "0.9")
    assert "Each counts as a score of 0.9" in page.text("#failures")
    assert page.text("#pick strong") == "ann"
