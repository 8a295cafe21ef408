"""Adding, holding and correcting scores on the results page."""
import pytest

from support.daemons import carry
from support.page_fixtures import TOKENS, in_both_browsers, stored

pytest_plugins = ["support.page_fixtures"]


def export(recommender):
    return [(row["round"], row["reward"], row["status"])
            for row in recommender.get("crowd/feedback").ok()["feedback"]]


def tick_hold(page):
    page.press("Column names and other options")
    page.find("[name=hold]").click()


def test_the_pages_words_are_column_names(page, recommender, play, upload):
    first, second = play(rounds=2, scored=0)
    page.open(recommender, "crowd")
    upload(f"Trial,Candidate,Score\n1,{first['arm']},0.5\n2,arm,0.5\n")
    assert page.rows("#upload .notice") == [
        ["3", f"trial 2 went to arm '{second['arm']}', not 'arm'"]]


def test_held_rows_that_cannot_fit_are_listed(page, recommender, play, upload):
    play(rounds=5, scored=0, max_rounds=10)
    page.open(recommender, "crowd")
    tick_hold(page)
    upload("round,arm,reward\n6,ann,0.5\n7,anne,0.5\n11,bo,0.5\n")
    assert "2 rows cannot fit" in page.text("#upload .notice-title")
    misspelt, late = page.rows("#upload .caution > .scroller")
    assert (misspelt[0], late[0]) == ("3", "4") and "'anne'" in misspelt[1]
    page.press("Store 3 scores anyway")
    assert page.text("#upload .notice-title") == "Held, and not counted yet"
    reasons = [row[4] for row in page.rows("#uncounted")]
    assert [reason == "Waiting for its trial." for reason in reasons] == [True, False, False]


def test_a_new_name_is_pointed_out(page, recommender, play, upload):
    play()
    page.expected_failures = ["status of 404"]
    page.open(recommender, "crwod")
    tick_hold(page)
    upload("round,reward\n1,0.5\n")
    assert "No schedule has arrived under the name crwod" in page.text("#upload .notice")
    assert "fine" not in page.text("#upload .notice")
    assert len(recommender.get("/v1/experiments").ok()["experiments"]) == 1


def test_the_export_has_nothing_new_and_old_scores_do_not_count_again(
        page, sampler, recommender, play, upload):
    play(rounds=5, scored=0)
    rows = [{"round": n, "reward": 0.5} for n in (1, 2, 3, 9)]
    recommender.post("crowd/feedback?hold=true", rows).ok()
    page.open(recommender, "crowd")
    upload(recommender.get("crowd/feedback?format=csv").body)
    assert page.text("#upload .notice-title") == "This file has nothing new"

    sampler.post("crowd/rounds/1/void").ok()
    carry(sampler, recommender, "crowd")
    recommender.delete("crowd/feedback/2").ok(204)
    upload("round,reward\n1,0.5\n2,0.5\n3,0.5\n")
    _, standing, gone = page.texts("#upload .notice li")
    assert standing == "2 scores already stored"
    assert gone.startswith("1 score sent before, which does not count")


@in_both_browsers
def test_a_score_is_corrected_and_retracted(page, recommender, play):
    play(rounds=12)
    page.open(recommender, "crowd")
    page.enter("#mend [name=trial]", "3")
    assert float(page.text("#mend strong")) == export(recommender)[2][1]
    page.enter("#mend [name=score]", "0,25")
    assert export(recommender)[2] == (3, 0.25, "counted")
    page.press("Find")
    page.press("Retract")
    assert "Results for 11 of 12 trials" in page.text(".facts")
    page.press("Find")
    page.enter("#mend [name=score]", "0.5")
    assert export(recommender)[2] == (3, 0.5, "counted")


@pytest.mark.parametrize("address", [{"round": 9}, {"task": "later & on", "arm": "bo"}])
def test_a_held_score_is_corrected_and_retracted(page, recommender, play, address):
    play(rounds=5, scored=0)
    recommender.post("crowd/feedback?hold=true", {**address, "reward": 75}).ok()
    page.open(recommender, "crowd")
    page.press("Change")
    page.enter("#mend [name=score]", "0.75")
    assert export(recommender) == [(address.get("round"), 0.75, "held")]
    page.press("Change")
    page.press("Retract")
    assert export(recommender) == [] and page.texts("#uncounted") == []


@in_both_browsers
def test_a_correction_asks_for_a_token_that_may(page, guarded, play):
    play(to=guarded)
    page.expected_failures = ["status of 401", "status of 403"]
    page.open(guarded, "crowd")
    page.key(TOKENS["read"] + "\n")
    page.enter("#mend [name=trial]", "3")
    page.enter("#mend [name=score]", "0.25")
    assert "role “requester”" in page.text("#mend .notice")
    page.key(TOKENS["requester"] + "\n")
    assert export(guarded)[2] == (3, 0.25, "counted")


def test_a_feedback_token_is_led_to_adding_scores(page, guarded, play, upload):
    play(scored=0, to=guarded)
    page.expected_failures = ["status of 401", "status of 403"]
    page.open(guarded)
    page.key(TOKENS["feedback"] + "\n")
    assert page.texts(".notice.bad") == []
    page.key("crowd\n")
    upload("round,reward\n1,0.5\n")
    page.press("Store 1 score")
    assert stored(guarded) == 1 and page.text("#upload .notice-title") == "Stored"
    assert page.texts(".notice.bad") == []


def test_another_tenants_token_can_be_replaced(page, guarded, play, upload):
    play(scored=0, to=guarded)
    page.expected_failures = ["status of 401", "status of 403", "status of 404"]
    page.open(guarded, "crowd")
    page.key(TOKENS["read"] + "\n")
    upload("round,reward\n1,0.5\n")
    page.enter("#upload [type=password]", TOKENS["tenant"])
    assert "may not cover its name" in page.text("#upload .notice")
    page.enter("#upload [type=password]", TOKENS["feedback"])
    page.press("Store 1 score")
    assert stored(guarded) == 1


def test_a_failed_store_shows_even_after_an_option_changed(page, recommender, play, upload):
    play(scored=0)
    page.open(recommender, "crowd")
    upload("round,reward\n1,0.5\n")
    page.run("""window.fetch = () => new Promise((_, fail) => { window.cut = fail; });
                document.querySelector("#upload .primary").click();
                document.querySelector("[name=hold]").click();
                cut(new TypeError("lost"))""")
    page.settle()
    assert "did not answer" in page.text("#upload .notice.bad")
