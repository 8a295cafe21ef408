"""blindpick run against a platform whose schedule is not what was agreed."""
import json

import pytest

from support.cli import blindpick, urls
from support.desk import SCORE
from support.stand_in import StandIn

pytest_plugins = ["support.desk"]

PRICES = {"1": 1, "2": 2, "9": 3}
KERNEL = {"1": [1, 0], "2": [1, 1], "9": [0, 1]}
HISTORY = {"1": [1, 2, 1, 0], "2": [2, 2, 3, 2], "9": [9, 8, 9, 9]}


def entries(page, *kinds):
    return [entry for entry in page["entries"] if entry["type"] in kinds]


def swap_names(*kinds):
    def edit(page):
        for entry in entries(page, *kinds):
            entry["arm"] = {"1": "9", "9": "1"}.get(entry["arm"], entry["arm"])
    return edit


def set_setting(**settings):
    return lambda page: page["settings"].update(settings)


def set_on_arms(**members):
    return lambda page: [entry.update(members) for entry in entries(page, "arm")]


def move_tasks(page):
    for entry in entries(page, "round"):
        entry["task"] += "x"


def swap_priors(page):
    if arms := entries(page, "arm"):
        arms[0]["prior"], arms[2]["prior"] = arms[2]["prior"], arms[0]["prior"]


def drop_last_round(page):
    if entries(page, "round"):
        page["entries"].pop()
        page["revision"] -= 1


def append(**entry):
    def edit(page):
        if page["entries"]:
            page["revision"] += 1
            page["entries"].append({"revision": page["revision"], **entry})
    return edit


EDITS = {
    "names": swap_names("arm", "round"), "goal": set_setting(goal="minimize"),
    "price": set_on_arms(price=0.5), "tasks": move_tasks, "rounds": swap_names("round"),
    "weight": set_setting(price_weight=9), "select": set_setting(select=2),
    "range": set_setting(reward_range=[0, 10]), "seed": set_setting(seed=77),
    "short": drop_last_round, "repriced": append(type="price", arm="9", price=0.5),
    "retired": append(type="retire", arm="9"),
    "kernel": set_on_arms(kernel=[1, 1]), "prior": swap_priors,
}
UNKNOWN_TO_A_GUEST = {"kernel", "prior"}
OF_THE_ARMS = {"price", "kernel", "prior"}


def refusal_of(desk, *words, env):
    """Whether the run ends as a conflict, which it lays at the sampler's door."""
    said = desk.run(*words, env=env, status=5).stderr
    return "the sampler's schedule" in said or "the sampler says: 'after'" in said


@pytest.fixture
def stand_in(sampler):
    made = StandIn(sampler)
    yield made
    made.close()


@pytest.fixture
def env(stand_in, recommender):
    return urls(stand_in, recommender)


@pytest.fixture(params=["creating", "joining"])
def role(request, desk, sampler):
    desk.arms = ["--name", "x"]
    if request.param == "joining":
        sampler.put("x", {"arms": list(PRICES), "price": list(PRICES.values()), "seed": 1,
                          "kernel": list(KERNEL.values()), "history": list(HISTORY.values())}).ok()
        return request.param
    for name, heading, rows in (("price", "price", {arm: [n] for arm, n in PRICES.items()}),
                                ("kernel", "u,v", KERNEL), ("history", "a,b,c,d", HISTORY)):
        desk.write(f"{name}.csv", f"arm,{heading}\n" + "".join(
            f"{arm},{','.join(map(str, row))}\n" for arm, row in rows.items()))
        desk.arms += [f"--{name}", f"{name}.csv"]
    return request.param


@pytest.mark.parametrize("edit", EDITS)
def test_a_difference_at_the_start_is_refused_before_any_trial(desk, role, stand_in, env, edit):
    stand_in.edit = EDITS[edit]
    if role == "joining" and edit in UNKNOWN_TO_A_GUEST:
        assert desk.result(30, env=env)["feedback"] == 30
        return
    for _ in "again", "and again":
        assert refusal_of(desk, 30, env=env)
        assert not desk.has("calls")


@pytest.mark.parametrize("edit", EDITS)
def test_a_difference_on_resuming_is_refused_and_spoils_nothing(desk, role, stand_in, env, edit):
    desk.run(12, env=env)
    stand_in.edit = EDITS[edit]
    assert refusal_of(desk, 30, env=env)
    assert len(desk.calls) == 12
    stand_in.edit = None
    result = desk.result(30, env=env)
    assert (result["arm"], result["feedback"], len(desk.calls)) == ("9", 30, 30)


@pytest.mark.parametrize("edit", sorted(set(EDITS) - OF_THE_ARMS))
def test_a_difference_midway_is_refused_before_the_next_stage(desk, role, stand_in, env, edit):
    paid_before = []

    def once_trials_have_run(page):
        if desk.has("calls"):
            paid_before.append(len(desk.calls))
            EDITS[edit](page)

    stand_in.edit = once_trials_have_run
    desk.script('echo "$(( ${2#t} * $1 % 7 ))"')
    assert refusal_of(desk, 100, "--steer", env=env)
    assert len(desk.calls) == paid_before[0] < 100


@pytest.mark.parametrize("added", [{"available": ["1"]}, {"available": ["1"], "shortlist": True}])
def test_a_list_that_the_run_did_not_send_is_refused(desk, role, stand_in, env, added):
    stand_in.edit_order = lambda order: order.update(added)
    said = desk.run(9, "--arms-per-task", 1, env=env, status=5).stderr
    assert "another list" in said and not desk.has("calls")


def test_a_price_that_a_relay_brought_is_refused_until_the_run_agrees(desk, sampler, env):
    desk.write("price.csv", "arm,price\n1,1\n2,1\n9,1\n")
    desk.script('[ "$(wc -l < calls)" -le 3 ] || exit 1', SCORE)
    words = ["--name", "x", "--price", "price.csv", "--max-failures", 1]
    desk.run(12, *words, env=env, status=1)
    sampler.patch("x/arms", {"price": {"9": 50}}).ok()
    blindpick("relay", "--once", env=env)
    desk.script(SCORE)
    assert "'9' has the price 50, not 1" in desk.run(12, *words, env=env, status=5).stderr
    assert len(desk.calls) == 4
    desk.write("price.csv", "arm,price\n1,1\n2,1\n9,50\n")
    desk.run(12, *words, env=env)


def test_voids_take_no_score_from_the_run(desk, sampler, recommender, env):
    desk.script('[ "$1" = 9 ] && echo "$(( ${2#t} % 3 ? 9 : 0 ))" || echo "$1.${2#t}"')
    assert desk.result(60, "--name", "x", env=env)["arm"] == "9"
    for row in recommender.get("x/feedback").ok()["feedback"]:
        if row["reward"] == 9:
            sampler.post(f"x/rounds/{row['round']}/void").ok()
    result = desk.result(120, env=env)
    assert (result["arm"], result["feedback"]) == ("9", 120)
    assert len(set(desk.calls)) == len(desk.calls) == 120
    for row in recommender.get("x/feedback?status=counted").ok()["feedback"]:
        if row["reward"] == 9:
            sampler.post(f"x/rounds/{row['round']}/void").ok()
    blindpick("relay", "--once", env=env)
    assert desk.result(120, env=env)["arm"] == "9"
    assert desk.result(120, "--omit-voided", env=env)["arm"] == "2"
    assert json.loads(desk.ask("recommend", "--json", "--include-voided").stdout)["arm"] == "9"
    assert len(desk.calls) == 120


def test_an_arm_added_after_the_stop_is_a_finding_and_no_verdict(desk, sampler, env):
    sampler.put("x", {"arms": ["1", "2", "9"], "kernel": [[1, 1], [1, 2], [1, 9]]}).ok()
    desk.arms = ["--name", "x"]
    assert desk.result(60, "--tolerance", 0.5, env=env)["verdict"]["stop"]
    sampler.patch("x/arms", {"add": [{"arm": "99", "kernel": [1, 99]}]}).ok()
    blindpick("relay", "--once", env=env)
    result = json.loads(desk.ask("recommend", "--json").stdout)
    assert result["arm"] == "99" and not result["verdict"]["stop"]
    assert "platform_changes" in [finding["type"] for finding in result["findings"]]
    assert not desk.result(60, "--tolerance", 0.5, env=env)["verdict"]["stop"]
