"""The results page, in a headless browser against real daemons."""
import re

import numpy as np
import pytest

from support.browser import DESKTOP, PHONE
from support.certificates import make_certificate
from support.page_fixtures import (SKILLS, TOKENS, in_both_browsers, number,
                                   percent, sentence, stored)
from support.paths import ROOT

pytest_plugins = ["support.page_fixtures"]


def test_every_file_is_served_without_a_token_under_a_strict_policy(guarded):
    types = {".html": "text/html", ".js": "text/javascript", ".css": "text/css",
             ".svg": "image/svg+xml"}
    files = [path for path in (ROOT / "common/page").iterdir() if path.suffix in types
             and path.name not in ("report.js", "method.js", "audit.js")]
    assert {path.suffix for path in files} == set(types)
    for path in files:
        reply = guarded.get("/" if path.name == "index.html" else f"/page/{path.name}", token="")
        assert (reply.status, reply.body) == (200, path.read_bytes()), path
        assert reply.headers["Content-Type"].startswith(types[path.suffix])
        sources = {source for directive in reply.headers["Content-Security-Policy"].split(";")
                   if "-src" in directive for source in directive.split()[1:]}
        assert sources and sources <= {"'self'", "'none'"}
    guarded.get("/page/absent.js", token="").refused(404, "not-found")


def test_the_list_is_paged(page, recommender):
    page.open(recommender)
    assert "No experiments yet" in page.text("main")
    names = [f"job-{i:02}" for i in range(53)]
    for name in names:
        recommender.post(f"{name}/feedback?hold=true", {"round": 1, "reward": 1}).ok()
    page.reload()
    assert page.texts(".experiments strong") == names[:50]
    page.press("Show more")
    assert page.texts(".experiments strong") == names
    assert page.texts("main button") == []
    assert page.driver.switch_to.active_element.text.startswith("job-50")

    page.press("job-52")
    assert "the schedule that says whose they are has not" in page.text("#pick")
    assert page.rows("#uncounted")[0][0] == "1"


@pytest.mark.parametrize("offset, unit", [(0, 1), (-1e6, 1), (0, 1e-12)])
def test_the_ranking_shows_the_recommendation_in_any_units(page, recommender, play, offset, unit):
    play({arm: offset + unit * skill for arm, skill in SKILLS.items()}, noise=0.1 * unit)
    ranking = recommender.get("crowd/recommendation").ok()["ranking"]
    page.open(recommender, "crowd")
    assert sentence(page) == "bo is the best pick so far."
    assert page.texts("#ranking tbody .id") == [row["arm"] for row in ranking]
    for row, cells in zip(ranking, page.rows("#ranking")):
        _, interval, estimate, chance, pulls, observed = cells
        shown = [number(text) for text in [*interval.split(" to "), estimate, observed]]
        true = [row[key] for key in ("lower", "upper", "estimate", "observed_mean")]
        assert shown == pytest.approx(true, rel=0, abs=0.02 * unit)
        assert (chance, pulls) == (percent(row["probability_best"]), "12")

    # Read the marks against the axis's own labels, as a reader would.
    def places(selector, attribute):
        return page.run("""return [...document.querySelectorAll("#ranking " + arguments[0])]
            .map(mark => parseFloat(mark.getAttribute(arguments[1])))""", selector, attribute)

    labels = page.texts("#ranking text")
    axis = np.polyfit(places("text", "x"), [(number(text) - offset) / unit for text in labels], 1)
    for key, mark, attribute in [("lower", ".interval", "x1"), ("upper", ".interval", "x2"),
                                 ("estimate", ".estimate", "cx"),
                                 ("observed_mean", "svg svg", "x")]:
        assert np.polyval(axis, places(f"tbody {mark}", attribute)) == pytest.approx(
            [(row[key] - offset) / unit for row in ranking], abs=0.002)


def test_a_long_ranking_unfolds(page, recommender, play):
    play({f"w{i}": i / 30 for i in range(30)})
    page.open(recommender, "crowd")
    assert len(page.rows("#ranking")) == 10
    page.press("Show 20 more")
    assert len(page.rows("#ranking")) == 30


@pytest.mark.parametrize("settings, headline, also", [
    ({"select": 2}, "The best 2 picks so far are bo and di.", "Chance among best"),
    ({"goal": "minimize"}, "ed is the best pick so far.", "where lower is better"),
    ({"scored": 0}, "There is no pick yet.", "No scores have come in"),
    ({"scored": 0, "prior_mean": [1, 2, 9, 3, 4]}, "cy is the first guess.", "too early to say"),
    ({"noise": 0, "skills": {"only": 1}}, "only is the best pick so far.", "1 arm"),
])
def test_the_pick_is_a_plain_sentence(page, recommender, play, settings, headline, also):
    play(**settings)
    page.open(recommender, "crowd")
    assert sentence(page) == headline
    assert also in page.text("main")
    assert bool(page.texts("#ranking text")) == (stored(recommender) > 0), "an axis needs units"
    assert not re.search(r"NaN|null|undefined|false|Infinity", page.text("main"))
    warnings = recommender.get("crowd/recommendation").ok()["warnings"]
    assert len(page.texts("#warnings li")) == len(warnings)
    assert not re.search(r"\b(candidate|round|reward|feedback)s?\b(?!-range)",
                         page.text("#results"))


@in_both_browsers
def test_the_verdict_follows_the_readers_tolerance(page, recommender, play):
    play({"ann": 0.5, "bo": 0.5, "cy": 0.5, "di": 0.5}, rounds=83, scored=80)
    page.open(recommender, "crowd")
    assert page.text("#verdict .headline") == "There is no verdict until you choose a gap."
    assert "only a starting point" in page.text("#verdict")
    assert "No score has come for 3 trials" in page.text("#verdict")
    for tolerance, verdict in [("0", "Not sure enough to stop."), ("0.5", "Sure enough to stop.")]:
        page.enter("#verdict input", tolerance)
        answer = recommender.get(f"crowd/recommendation?tolerance={tolerance}").ok()
        assert page.text("#verdict .headline") == verdict
        chance, cost = page.texts("#verdict strong")
        assert chance == percent(answer["probability_within"])
        assert number(cost) == pytest.approx(answer["expected_regret"], abs=0.0005)
    page.reload()
    assert "within 0.5 of the true best" in page.text("#verdict")


@pytest.mark.parametrize("rounds", [60, 720])
def test_the_checkpoints_span_the_scored_rounds(page, recommender, play, rounds):
    play(rounds=rounds, scored=60, noise=0.4)
    page.open(recommender, "crowd")
    rows = page.rows("#progress")
    assert [row[0] for row in rows] == [str(n) for n in range(5, 61, 5)]
    for through, feedback, leader, cost in rows:
        then = recommender.get(f"crowd/recommendation?through={through}").ok()
        assert (feedback, leader) == (through, then["arm"] or "–")
        assert number(cost) == pytest.approx(then["expected_regret"], rel=0.05)
    assert set(page.texts(".lane .id")) == {row[2] for row in rows} - {"–"}
    assert len(page.texts(".regret circle")) == sum(row[3] != "–" for row in rows)


def test_a_very_large_experiment_has_fewer_checkpoints(recommender, play):
    play({f"w{i}": i % 100 / 100 for i in range(150_000)}, rounds=400)
    answer = recommender.get("crowd/recommendation?checkpoints=true").ok()
    assert [each["round"] for each in answer["checkpoints"]] == [100, 200, 300, 400]
    halfway = recommender.get("crowd/recommendation?through=200").ok()
    assert answer["checkpoints"][1]["expected_regret"] == halfway["expected_regret"]


def test_held_and_rejected_scores_are_listed(page, recommender, play):
    early = [{"round": 1, "arm": "<b>nobody</b>", "reward": 0.25}, {"round": 99, "reward": 0.75}]
    recommender.post("crowd/feedback?hold=true", early).ok()
    play(scored=0)
    page.open(recommender, "crowd")
    assert page.texts("#uncounted h3") == ["1 rejected score", "1 held score"]
    rejected, held = page.rows("#uncounted")
    assert (rejected[0], rejected[3:5]) == (
        "1", ["0.25", "trial 1 went to arm 'di', not '<b>nobody</b>'"])
    assert (held[0], held[3]) == ("99", "0.75")


@in_both_browsers
def test_a_file_is_stored_only_after_a_clean_dry_run(page, recommender, play, upload):
    play(scored=0)
    upload_text = "round,reward\n1,0.5\n2,{}\n3,\n{},0.1\n"
    page.open(recommender, "crowd")
    upload(upload_text.format("<i>oops</i>", 61))
    bad_number, early = page.rows("#upload")
    assert (bad_number[0], early[0]) == ("3", "5")
    assert "<i>oops</i>" in bad_number[1]
    assert page.texts("#upload .primary") == []

    upload(upload_text.format(0.7, 4))
    assert page.texts("#upload li") == ["3 new scores", "1 row skipped"]
    assert stored(recommender) == 0
    page.press("Store 3 scores")
    assert stored(recommender) == 3
    assert "Results for 3 of 60 trials" in page.text(".facts")

    upload(upload_text.format(0.7, 4))
    assert "nothing new" in page.text("#upload")


def test_a_file_names_its_column_of_groups(page, recommender, play, upload):
    play(scored=0)
    page.open(recommender, "crowd")
    upload("round,reward,topic\n1,0.5,law\n")
    page.press("Column names and other options")
    page.enter("[name=group_column]", "topic")
    page.press("Check the file")
    page.press("Store 1 score")
    assert recommender.get("crowd/feedback").ok()["feedback"][0]["group"] == "law"


def test_a_file_goes_as_raw_bytes_with_the_options_chosen(page, recommender, play, upload):
    play(scored=0)
    page.expected_failures = ["status of 400", "status of 422"]
    page.open(recommender, "crowd")
    upload("round,reward,note\n1,0.5,caf\xe9\n".encode("latin-1"))
    assert "UTF-8" in page.text("#upload .notice")

    upload("\ufeffN° & essai;Qualité;arm\r\n1;0,25;left\r\n61;0,5;right\r\n")
    assert "refused" in page.text("#upload .notice")
    marked = "return [...document.querySelectorAll('[aria-invalid=true]')].map((c) => c.name)"
    assert page.run(marked) == ["reward_column", "answer_column", "gold_column"]
    page.enter("[name=round_column]", "N° & essai")
    page.enter("[name=reward_column]", "Qualité")
    page.enter("[name=arm_column]", "")
    assert page.run(marked) == []
    assert "can be held instead" in page.text("#upload .notice")
    page.find("[name=hold]").click()
    assert page.texts("#upload .notice") == [], "a dry run must not outlive its options"
    page.press("Check the file")
    page.press("Store 2 scores")
    assert [(row["round"], row["reward"], row["status"])
            for row in recommender.get("crowd/feedback").ok()["feedback"]] == [
        (1, 0.25, "counted"), (61, 0.5, "held")]


def test_tokens_open_what_their_roles_allow(page, guarded, play, upload, tmp_path):
    play(scored=50, to=guarded)
    page.expected_failures = ["status of 401", "status of 403", "status of 404"]
    page.open(guarded, "crowd")
    for seen, token in [("need a token", "wrong"), ("not accepted", TOKENS["feedback"]),
                        ("role “read”", TOKENS["tenant"])]:
        assert seen in page.text("#results")
        page.key(token + "\n")
    assert "No such experiment" in page.text("#results")
    page.press("Forget token")
    page.enter("#results input", TOKENS["read"])
    page.reload()
    assert page.text("#pick strong") == "bo"

    upload("round,reward\n51,0.5\n")
    assert "role “feedback”" in page.text("#upload")
    page.enter("#upload [type=password]", TOKENS["feedback"])
    page.press("Store 1 score")
    assert "Results for 51 of 60 trials" in page.text(".facts")

    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.press("Download CSV")
    download = tmp_path / "crowd-feedback.csv"
    page.wait(lambda: download.exists() and download.stat().st_size > 0)
    assert download.read_bytes() == guarded.get("crowd/feedback?format=csv").body

    addresses = page.run("return [location.href, ...performance.getEntriesByType('resource')"
                         ".map(entry => entry.name)]")
    assert all(url.startswith(guarded.url + "/") and "-token-" not in url for url in addresses)
    assert page.run("return localStorage.length + document.cookie") == "0"


def test_the_page_recovers_when_the_recommender_does(page, recommender, play):
    play()
    page.expected_failures = ["net::ERR_"]
    page.open(recommender, "crowd")
    recommender.stop()
    page.press("Refresh")
    assert "did not answer" in page.text("#results")
    recommender.start()
    page.press("Try again")
    assert page.text("#pick strong") == "bo"


def test_a_lost_database_is_explained(page, launch, postgres):
    recommender = launch("recommender", db=postgres.new_database())
    page.expected_failures = ["status of 503"]
    postgres.stop()
    try:
        page.open(recommender)
        assert "cannot answer just now" in page.text("main")
    finally:
        postgres.start()
    page.wait(lambda: recommender.get("/readyz").status == 200)
    page.press("Try again")
    assert "No experiments yet" in page.text("main")


def test_the_page_works_over_tls_on_postgres(page, launch, postgres, play, upload, tmp_path):
    certificate = make_certificate(tmp_path)
    recommender = launch("recommender", db=postgres.new_database(), flags=certificate.flags,
                         tls_context=certificate.client_context())
    play(rounds=90, scored=89, to=recommender)
    page.open(recommender, "crowd?tolerance=0.2")
    assert page.run("return location.protocol") == "https:"
    assert page.text("#verdict .headline") == "Sure enough to stop."
    upload("trial,score\n90,0.5\n")
    page.press("Store 1 score")
    assert stored(recommender) == 90 and page.text("#pick strong") == "bo"


def test_a_token_in_the_address_is_used_and_hidden(page, guarded, play):
    play(to=guarded)
    page.open(guarded, f"crowd?token={TOKENS['read']}&tolerance=0.2")
    assert page.text("#pick strong") == "bo"
    assert page.driver.current_url.endswith("#/crowd?tolerance=0.2")


def test_awkward_ids_stay_text_and_fit_every_width(page, recommender, play):
    arms = ["W" * 256, "<script>alert(1)</script>", '"><img src=x>', "&amp;  é\u202e", "__proto__"]
    play(dict(zip(arms, [0.9, 0.7, 0.5, 0.3, 0.1])), select=2)
    page.open(recommender, "crowd")
    assert page.texts("#pick strong") == arms[:2]
    assert page.texts("#ranking .id") == arms
    assert page.texts("main script, main img") == []
    page.run("document.querySelectorAll('details').forEach(details => details.open = true)")
    for width in (DESKTOP, 800, PHONE):
        page.emulate(width)
        assert page.run("return document.documentElement.scrollWidth") <= width
        assert page.find("#ranking td.plot").size["width"] > 200


def test_the_keyboard_reaches_every_control_and_each_has_a_name(page, recommender, play):
    play()
    page.open(recommender)
    page.key("\t")
    assert page.key("\t").text.startswith("crowd")
    assert page.key("\n").tag_name == "h1"
    names = ["Refresh", "A gap too small to matter to you", "Chance needed to stop", "Judge",
             "The average score that an arm must reach", "Set the bar",
             "Compare the pick with", "Compare", "The checkpoints as a table",
             "If arms have changed", "CSV or JSON file",
             "These scores are from elsewhere, and not from the platform’s trials",
             "Column names and other options", "Trial number", "Or its task", "And arm", "Find",
             "Download CSV", "For a spreadsheet", "What these numbers mean"]
    assert [page.key("\t").accessible_name for _ in names] == names
    page.emulate(PHONE)
    roles = [page.find(f"#ranking {part}").aria_role for part in ("table", "tbody th", "td")]
    assert roles == ["table", "rowheader", "cell"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(page, recommender, play, upload, scheme):
    def luminance(colour):
        rgb = np.array(re.findall(r"\d+", colour), float) / 255
        linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    play()
    page.emulate(scheme=scheme)
    page.open(recommender, "crowd")
    upload("round,reward\n1,oops\n")
    pairs = page.run("""
        const behind = (element) => {
            const colour = getComputedStyle(element).backgroundColor;
            return colour.startsWith("rgba") ? behind(element.parentElement) : colour;
        };
        return [...document.querySelectorAll("body, body :not(svg *)")]
            .map(element => [getComputedStyle(element).color, behind(element)]);""")
    assert (luminance(pairs[0][1]) < 0.5) == (scheme == "dark")
    for pair in set(map(tuple, pairs)):
        darker, lighter = sorted(map(luminance, pair))
        assert lighter / darker >= 4.5, pair
