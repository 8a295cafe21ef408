"""Checking answers on the results page."""
from support.answers import answered, create, stored_gold
from support.page_fixtures import TOKENS, in_both_browsers

pytest_plugins = ["support.page_fixtures"]


def task(page):
    return page.text("#checking .headline")


def keys(page):
    return dict(zip(page.texts("#checking .choices .id"), page.texts("#checking .choices kbd")))


@in_both_browsers
def test_one_key_checks_skips_or_undoes_and_the_verdict_follows(page, sampler, recommender):
    truths = answered(sampler, recommender)
    page.open(recommender, "crowd?tolerance=0.05")
    first, before = task(page), page.text(".judgement")
    assert first == recommender.get("crowd/checks?tolerance=0.05").ok()["checks"][0]["task"]
    page.key(keys(page)[truths[first]])
    assert stored_gold(recommender) == {first: truths[first]}
    assert "1 of 60" in page.text(".judgement") and page.text(".judgement") != before
    second = task(page)
    page.key("s")
    third = task(page)
    page.key("t")
    page.key("sun bird\n")
    assert stored_gold(recommender) == {first: truths[first], third: "sun bird"}
    assert task(page) not in (first, second, third)
    for earlier in (third, second):
        page.key("u")
        assert task(page) == earlier
    assert list(stored_gold(recommender)) == [first]
    page.reload()
    assert task(page) == second and "1 of 60" in page.text("#checking")


def test_answers_stay_text_and_labels_download(page, sampler, guarded, tmp_path):
    create(sampler, guarded)
    hostile = "<img src=x onerror=alert(1)>"
    guarded.post("crowd/observations", [{"arm": arm, "task": "<b>t</b>", "answer": answer} for
                                        arm, answer in [("ann", hostile), ("bo", 2)]]).ok()
    page.expected_failures = ["status of 401", "status of 403"]
    page.open(guarded, "crowd")
    page.enter("input[type=password]", TOKENS["read"])
    assert task(page) == "<b>t</b>" and keys(page) == {hostile: "a", "2": "2"}
    assert page.texts("#checking img, #checking b") == []
    page.key(keys(page)[hostile])
    assert stored_gold(guarded) == {}
    page.enter("#checking input[type=password]", TOKENS["requester"])
    assert stored_gold(guarded) == {"<b>t</b>": hostile}
    assert "No task is left" in page.text("#checking")

    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.press("Download labels")
    download = tmp_path / "crowd-labels.csv"
    page.wait(lambda: download.exists() and download.stat().st_size > 0)
    assert download.read_bytes() == guarded.get("crowd/labels?format=csv").body


def test_an_answer_is_corrected_as_text_and_scores_have_no_card(page, sampler, recommender, play):
    play()
    page.open(recommender, "crowd")
    assert not page.find("#checking").is_displayed()
    recommender.post("crowd/observations", {"arm": "bo", "task": "x", "answer": "owl"}).ok()
    page.enter("[name=sought-task]", "x")
    assert "has the answer owl" in page.text("#mend")
    page.enter("#mend [name=score]", "7")
    assert recommender.get("crowd/observations").ok()["feedback"][0]["answer"] == "7"


def test_a_share_of_right_answers_may_be_typed_in_percent(page, sampler, recommender):
    answered(sampler, recommender)
    page.open(recommender, "crowd")
    page.enter("[name=threshold]", "70%")
    assert "the bar of 0.7." in page.text("#pick .headline")
