"""Prices, budgets in money and limits on an arm's rounds, at the sampler."""
import json
import math
import re
from collections import Counter

import pytest

from support.cli import blindpick, urls
from support.daemons import carry

ARMS = ["ann", "bo", "cy"]
PRICES = {"ann": 1, "bo": 2.5, "cy": 10}
SCHEDULES = ["auto", "optimal", "john", "spanner", "random", "round_robin"]


def create(sampler, name="x", **fields):
    return sampler.put(name, {"arms": ARMS, "schedule": "round_robin", "seed": 1, **fields})


def assign(sampler, name="x", **order):
    return [each["arm"] for each in sampler.post(f"{name}/rounds", order).ok()["rounds"]]


def published(sampler, member, name="x"):
    entries = sampler.get(f"{name}/schedule").ok()["entries"]
    return {entry["arm"]: entry[member] for entry in entries if member in entry}


@pytest.mark.parametrize("given", [
    {"body": {"arms": ARMS, "price": [1, 2.5, 10]}},
    {"body": {"arms": ARMS, "price": {"cy": 10, "ann": 1, "bo": 2.5}}},
    {"body": {"price": PRICES}},
    {"form": {"arms": "ann,bo,cy", "price": b"model,price\ncy,10\nann,1\nbo,2.5\n"}},
    {"form": {"price": b"model;in;out\nann;7;1\nbo;7;2,5\ncy;8;10\n", "price_column": "out"}},
    {"form": {"price": json.dumps(PRICES), "price_weight": "0"}}])
def test_prices_by_position_by_id_or_from_a_file(sampler, given):
    shown = sampler.put("x", **given).ok(201)
    assert (shown["priced"], shown["spent"], shown["price_weight"]) == (True, 0, 0)
    assert published(sampler, "price") == PRICES
    sampler.put("x", {"arms": ARMS, "price": PRICES}).ok(200)
    sampler.put("x", {"arms": ARMS, "price": {**PRICES, "bo": 3}}).refused(409)
    sampler.put("x", {"arms": ARMS}).refused(409)


@pytest.mark.parametrize("bad", [None, 0, -1, "cheap", "2", True, [2], math.nan, math.inf, 1e-200])
def test_a_bad_price_names_its_arm_and_changes_nothing(sampler, bad):
    def refused(reply):
        assert reply.status in (400, 422) and "'bo'" in reply.json["detail"], reply

    refused(create(sampler, price=[1, bad, 10]))
    refused(create(sampler, price={**PRICES, "bo": bad}))
    sampler.get("x").refused(404)
    before = create(sampler, price=PRICES).ok()
    refused(sampler.patch("x/arms", {"price": {"ann": 5, "bo": bad}, "retire": ["cy"]}))
    if bad is None or not isinstance(bad, float) or math.isfinite(bad):
        refused(sampler.patch("x/arms", {"add": [{"arm": "di", "price": 1},
                                                 {"arm": "bo", "price": bad}]}))
    assert sampler.get("x").ok().items() <= before.items()


@pytest.mark.parametrize("fields, naming", [
    ({"price": {"ann": 1, "cy": 2}}, "'bo' has no price"),
    ({"price": [1, 2]}, "'cy' has none"),
    ({"price": [1, 2, 3, 4]}, "4 numbers for 3 arms"),
    ({"price": {"ann": 1, "Bo": 1, "cy": 2}}, "'Bo'"),
    ({"price": 3}, "for each arm"),
    ({"max_spend": 5}, "'max_spend' needs a 'price'"),
    ({"price_weight": "unknown"}, "'price_weight' needs a 'price'"),
    ({"price": PRICES, "max_spend": 0}, "above 0"),
    ({"price": PRICES, "price_weight": -1}, "at least 0"),
    ({"price": PRICES, "price_weight": "some"}, '"unknown"'),
    ({"max_pulls": 0}, "max_pulls"),
    ({"max_pulls": 1.5}, "max_pulls"),
    ({"max_pulls": "3"}, "max_pulls"),
    ({"max_pulls": {"bo": -2}}, "'bo'"),
    ({"max_pulls": {"di": 2}}, "'di'")])
def test_what_cannot_be_meant_is_refused(sampler, fields, naming):
    create(sampler, **fields).refused(422, naming=naming)


def test_a_round_keeps_its_price_on_both_sides(sampler, recommender):
    create(sampler, price=PRICES, price_weight="unknown").ok()
    assign(sampler, count=3)
    patch = {"add": [{"arm": "di", "price": 4}], "price": {"ann": 100, "di": 0.25}}
    revision = sampler.patch("x/arms", patch).ok()["revision"]
    assert sampler.patch("x/arms", patch).ok()["revision"] == revision
    sampler.patch("x/arms", {"add": [{"arm": "di", "price": 5}]}).refused(409, naming="price")
    sampler.patch("x/arms", {"add": [{"arm": "ed"}]}).refused(422, naming="'ed' has no price")
    assign(sampler, count=1, available=["ann"])
    assign(sampler, count=2, available=["di"])
    first_of_ann = next(entry["round"] for entry in sampler.get("x/schedule").ok()["entries"]
                        if entry["type"] == "round" and entry["arm"] == "ann")
    sampler.post(f"x/rounds/{first_of_ann}/void").ok()
    carry(sampler, recommender, "x")
    for daemon in (sampler, recommender):
        daemon.crash_and_restart()
        shown = daemon.get("x").ok()
        assert (shown["spent"], shown["price_weight"]) == (2.5 + 10 + 100 + 0.5, "unknown")


def test_prices_cannot_come_later(sampler):
    assert create(sampler).ok()["spent"] is None
    sampler.patch("x/arms", {"price": PRICES}).refused(422, naming="created with prices")
    sampler.patch("x/arms", {"add": [{"arm": "di", "price": 1}]}).refused(422, naming="prices")


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("team", [1, 2])
def test_max_spend_refuses_a_request_whole_and_says_what_fits(sampler, schedule, team):
    create(sampler, kernel=[[1, 0], [0, 1], [1, 1]], price=PRICES, max_spend=60,
           schedule="auto" if team > 1 and schedule in ("john", "spanner") else schedule).ok()
    detail = sampler.post("x/rounds", {"count": 70, "arms_per_task": team}).refused(
        409, "budget-spent", "max_spend is 60")["detail"]
    assert sampler.get("x").ok()["rounds"] == 0
    fitting = int(re.search(r"(\d+) of these" if team == 1 else r"(\d+) whole task", detail)[1])
    cost = sum(PRICES[arm] for arm in assign(sampler, count=fitting, arms_per_task=team))
    assert sampler.get("x").ok()["spent"] == cost <= 60
    sampler.post("x/rounds", {"count": 1, "arms_per_task": team}).refused(409, "budget-spent")


def test_prices_that_add_up_on_paper_fit_and_a_void_is_refunded(sampler):
    create(sampler, price=[0.1] * 3, max_spend=9000).ok()
    assert len(assign(sampler, count=90000)) == 90000
    shown = sampler.get("x").ok()
    assert (shown["spent"], shown["budget_spent"]) == (9000, True)
    sampler.post("x/rounds", {"count": 1}).refused(409, "budget-spent", "leaves 0;")
    sampler.post("x/rounds/7/void").ok()
    assert not sampler.get("x").ok()["budget_spent"]
    assert len(assign(sampler, count=1)) == 1


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_max_pulls_holds_for_every_schedule(sampler, schedule):
    create(sampler, schedule=schedule, max_pulls=4).ok()
    sampler.post("x/rounds", {"count": 13}).refused(409, "no-arm-available", "room for 12")
    assert Counter(assign(sampler, count=12)) == dict.fromkeys(ARMS, 4)
    sampler.post("x/rounds", {"count": 1}).refused(409, "no-arm-available", "max_pulls")
    voided = sampler.post("x/rounds/5/void").ok()["arm"]
    sampler.patch("x/arms", {"add": [{"arm": "di"}, {"arm": "ed", "max_pulls": 1}]}).ok()
    assert Counter(assign(sampler, count=6)) == {voided: 1, "di": 4, "ed": 1}


def test_max_pulls_by_id_leaves_the_others_free(sampler):
    create(sampler, max_pulls={"bo": 2}).ok()
    assert published(sampler, "max_pulls") == {"bo": 2}
    assert Counter(assign(sampler, count=30)) == {"ann": 14, "bo": 2, "cy": 14}
    assert assign(sampler, offer="bo") == []


def test_available_with_counts_is_for_one_request(sampler):
    create(sampler).ok()
    counts = {"ann": 1, "bo": 5, "cy": 0}
    sampler.post("x/rounds", {"count": 7, "available": counts}).refused(
        409, "no-arm-available", "room for 6")
    for _ in range(2):
        assert Counter(assign(sampler, count=6, available=counts)) == {"ann": 1, "bo": 5}
    for bad in ({"bo": -1}, {"bo": 0.5}, {"bo": "2"}, {"bo": None}):
        sampler.post("x/rounds", {"count": 1, "available": bad}).refused(422, naming="'bo'")
    sampler.post("x/rounds", {"count": 1, "available": {"di": 1}}).refused(422, naming="'di'")
    sampler.post("x/rounds", {"count": 1, "available": {}}).refused(422, naming="empty")


def test_the_client_sets_and_changes_them(sampler, recommender, tmp_path):
    def run(*arguments, **options):
        return blindpick(*arguments, env=urls(sampler, recommender), **options)

    def saved(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    run("create", "x", "--price", saved("first.csv", "arm,price\nann,1\nbo,2.5\n"), "--max-spend",
        50, "--price-weight", 0.01, "--max-pulls", saved("most.csv", "arm,max_pulls\nann,3\n"))
    run("arms", "add", "x", "--price", saved("new.csv", "arm,price\ncy,7\n"), "--max-pulls", 2)
    run("arms", "price", "x", "--price", saved("later.csv", "arm,price\ncy,10\n"))
    run("assign", "x", "--count", 3, "--available", saved("on.json", '{"ann": 1, "cy": 2}'))
    assert published(sampler, "price") == PRICES
    assert published(sampler, "max_pulls") == {"ann": 3, "cy": 2}
    shown = json.loads(run("show", "x", "--json").stdout)
    assert (shown["spent"], shown["max_spend"], shown["price_weight"]) == (21, 50, 0.01)
    assert "max_spend is 50" in run("assign", "x", "--count", 40, status=5).stderr
