"""Everyone above a bar, on the results page and in the report."""
pytest_plugins = ["support.page_fixtures"]

SKILLS = {"<b>ann</b>": 0.9, "bo": 0.8, "cy": 0.5, "di": 0.3}


def test_a_bar_is_set_drawn_exported_and_taken_away(page, recommender, play, tmp_path):
    play(SKILLS, rounds=160, noise=0.03)
    page.open(recommender, "crowd")
    page.enter("[name=threshold]", "0,65")
    assert page.text("#pick .headline") == "2 of 4 arms pass the bar of 0.65."
    assert "Sure enough to stop" in page.text(".judgement")
    assert ["pass" in row for row in page.rows(".ranking")[-4:]] == [True, True, False, False]
    assert page.texts("#progress") == [], "there is no pick to look back on"
    assert len(page.texts(".ranking .threshold")) == 4 and page.texts("#pick b, #bar b") == []
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.press("Download those that pass")
    download = tmp_path / "crowd-passing.txt"
    page.wait(lambda: download.exists() and download.stat().st_size > 0)
    assert download.read_text() == "<b>ann</b>\nbo\n"
    page.reload()
    assert page.value("[name=threshold]") == "0.65"
    page.enter("[name=threshold]", "")
    assert "is the best pick" in page.text("#pick .headline")


def test_the_report_names_all_who_pass(page, play, report):
    play(SKILLS, rounds=160, noise=0.03)
    report("--threshold", 0.65)
    assert page.text("#pick .headline") == "2 of 4 arms pass the bar of 0.65."
    assert page.run("return [...document.querySelectorAll('#bar li')].map(li => li.textContent)") \
        == ["<b>ann</b>", "bo"]
