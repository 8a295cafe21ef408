"""Arms against groups, on the results page and in the report."""
import numpy as np
import pytest
from support.browser import PHONE
from support.daemons import carry
from support.page_fixtures import in_both_browsers, number, sentence

pytest_plugins = ["support.page_fixtures"]

MEANS = {"<b>law</b>": {"ann": 0.9, "bo": 0.3, "cy": 0.7},
         "maths": {"ann": 0.2, "bo": 0.85, "cy": 0.7},
         "poetry": {"ann": 0.5, "bo": 0.5, "cy": 0.7}}


@pytest.fixture(autouse=True)
def subjects(sampler, recommender):
    sampler.put("crowd", {"arms": ["ann", "bo", "cy"]}).ok()
    carry(sampler, recommender, "crowd")
    rng = np.random.default_rng(1)
    recommender.post("crowd/observations", [
        {"arm": arm, "task": f"{group}{task}", "group": group, "reward": rng.normal(mean, 0.03)}
        for group, means in MEANS.items() for arm, mean in means.items()
        for task in range(20)]).ok()


def check_picture(page):
    arms = page.texts("#groups thead th")[3:]
    assert page.texts("#groups tbody th") == list(MEANS)
    assert page.texts("#groups tbody td:first-of-type") == ["ann", "bo", "cy"]
    expected = np.array([[means[arm] for arm in arms] for means in MEANS.values()])
    cells = [number(text) for text in page.texts("#groups [class^=shade]")]
    assert cells == pytest.approx(expected.ravel(), abs=0.03)
    colours = np.reshape(page.run("""return [...document.querySelectorAll("#groups [class^=shade]")]
        .map((cell) => getComputedStyle(cell).backgroundColor)"""), (3, 3))
    is_best = expected == expected.max(axis=1, keepdims=True)
    assert len(set(colours[is_best])) == 1 and colours[is_best][0] not in colours[~is_best]
    assert "over cy for all" in page.text("#groups")


@in_both_browsers
def test_the_page_shows_arms_against_groups_and_asks_about_one(page, recommender):
    page.open(recommender, "crowd")
    check_picture(page)
    page.press("maths")
    page.reload()
    assert sentence(page).startswith("bo ") and "“maths”" in page.text(".notice")
    page.press("Show the usual answer")
    check_picture(page)


def test_the_report_has_the_picture_and_fits_a_phone(page, report):
    page.emulate(PHONE)
    report()
    check_picture(page)
    assert page.run("return document.documentElement.scrollWidth") <= PHONE


def test_a_bar_on_few_groups_has_a_way_on(page, recommender):
    page.open(recommender, "crowd?threshold=0.6")
    assert "ask about these by name" in page.text("#verdict")
    page.press("Ask about just these groups")
    assert "Passing: cy." in page.text("#pick") and "Sure enough" in page.text("#verdict")
    assert "averages seen are over all groups" in page.text("#ranking")


def test_a_misspelt_group_is_named_and_no_estimator_is_blamed(page, recommender):
    page.open(recommender, "crowd?group=math")
    assert "'math'" in page.text("#warnings") and page.texts("#warnings button") == []


def test_a_group_that_was_renamed_is_gone(page, recommender):
    rows = recommender.get("crowd/observations").ok()["feedback"]
    recommender.put("crowd/observations",
                    [{**row, "group": "verse"} for row in rows if row["group"] == "poetry"]).ok()
    page.open(recommender, "crowd")
    assert "in 3 groups" in page.text("#ranking")
    assert page.texts("#groups tbody th") == ["<b>law</b>", "maths", "verse"]
