"""`blindpick replay --price`, on tables whose answers can be worked out by hand."""
import numpy as np
import pytest

from system.test_replay import BASELINE, figures, groups, replay, run, table  # noqa: F401

# Without noise. The second arm scores 1 less than the first, at a tenth of the price.
MEANS = np.array([9.0, 8.0, 1.0])
FEW = ("--repeats", "2")


@pytest.fixture
def market(table):  # noqa: F811
    def write(prices=(10, 1, 4)):
        return (table(np.tile(MEANS[:, None], 6)), "--price",
                table(np.array(prices)[:, None], "prices.csv", order=range(len(prices))[::-1]))
    return write


def test_a_budget_in_money_buys_the_rounds_that_fit(market):
    result = replay(*market(), *BASELINE, *FEW, "--max-spend", "15,150.5")
    assert figures(result, "spend") == [15, 150.5] and figures(result, "rounds_played") == [3, 30]
    result = replay(*market(), *BASELINE, *FEW, "--rounds", "3,6")
    assert result["mean_price"] == 5
    assert (figures(result, "rounds"), figures(result, "spend")) == ([3, 6], [15, 30])


def test_the_pick_and_its_regret_go_by_value(market):
    options = (*market(), *BASELINE, *FEW, "--rounds", "6")
    for weight, price in ((0, 10), (0.1, 10), (0.2, 1)):
        result = replay(*options, "--price-weight", weight)
        assert (figures(result), figures(result, "pick_price")) == ([0], [price])
        assert result["history_only"] == 0


def test_an_arm_above_max_price_is_neither_tried_nor_missed(market):
    result = replay(*market(), *BASELINE, *FEW, "--max-spend", "10", "--max-price", "4")
    assert (figures(result), figures(result, "pick_price")) == ([0], [1])
    assert figures(result, "rounds_played") == [4] and result["groups"][0]["gap"] == 3.5


@pytest.mark.parametrize("options", [(), BASELINE, ("--shortlists", "2")])
def test_max_pulls_ends_a_run_when_every_arm_is_full(market, options):
    result = replay(market()[0], *options, *FEW, "--rounds", "5,100", "--max-pulls", "4")
    assert figures(result, "rounds_played") == [5, 12] and figures(result)[1] == 0
    assert all(method["budgets"][1]["rounds_played"] <= 12 for method in result["methods"])


def test_good_enough_picks_the_cheapest_arm_within_the_gap(market):
    for gap, price in ((0.5, 10), (1.5, 1)):
        result = replay(*market(), *FEW, "--rounds", "60", "--good-enough", gap)
        assert figures(result, "pick_price") == [price]
        assert figures(result, "good_enough_found") == [1]
        assert figures(result, "good_enough_wrong") == [0]
        stopping = result["methods"][0]["stopping"]
        assert (stopping["stopped"], stopping["wrong"]) == (stopping["runs"], 0)


def test_regret_is_value_lost_over_the_gap_in_means(table, groups):  # noqa: F811
    # The history favours the first arm by 8, which is worth its price there but not now.
    scores = table([[9, 9, 3, 3], [1, 1, 2, 2]])
    result = replay(scores, *groups("", "", "own", "own"), *FEW, "--rounds", "4", "--price",
                    table([[3], [1]], "prices.csv"), "--price-units", "0.5")
    weight = 0.5 * (9 - 5) / 2
    assert result["groups"][0]["price_weight"] == weight
    assert result["history_only"] == (weight * (3 - 1) - 1) / 0.5


def test_what_the_sampler_learns_is_a_method(market):
    result = replay(*market(), *FEW, "--rounds", "6", "--price-weight", "1",
                    "--sampler-weight", "unknown", "--sampler-weight", "private")
    assert [method["sampler_weight"] for method in result["methods"]] == [
        "unknown", "private", "told"]


def test_the_plot_is_against_spend(market, tmp_path):
    finished = run(*market(), *FEW, "--max-spend", "20.5,3000", "--plot", tmp_path / "plot.svg")
    svg = (tmp_path / "plot.svg").read_text()
    assert "after spending" in finished.stdout and "Regret against spend" in svg
    assert ">20.5<" in svg and ">3000<" in svg


def test_a_free_arm_counts_at_a_hundredth_of_the_cheapest_other(market):
    options = (*market((10, 2, 0)), *FEW, "--rounds", "6")
    assert replay(*options)["mean_price"] == pytest.approx((10 + 2 + 0.02) / 3)
    assert "'a2', which is free" in run(*options).stderr


@pytest.mark.parametrize("prices", [(0, 0, 0), (1, 1, -2), (1, 1, np.nan), (1, 1)])
def test_a_bad_price_names_its_arm(market, prices):
    finished = run(*market(prices))
    assert finished.returncode == 3 and "prices.csv" in finished.stderr
    assert ("'a2'" if any(prices) else "'a0'") in finished.stderr


@pytest.mark.parametrize("options, status, naming", [
    (("--max-spend", "0"), 2, "above 0"),
    (("--max-spend", "5", "--rounds", "5"), 2, "not both"),
    (("--max-spend", "1e30"), 3, "more than"),
    (("--price-weight", "-1"), 2, "from 0"),
    (("--price-weight", "nan"), 2, "a number or 'unknown'"),
    (("--price-weight", "1", "--price-units", "1"), 2, "not both"),
    (("--price-units", "1", "--folds", "1"), 3, "has none"),
    (("--max-price", "0"), 2, "above 0"),
    (("--max-price", "2"), 3, "fewer than two arms"),
    (("--good-enough", "-1"), 2, "negative"),
])
def test_refusals(market, options, status, naming):
    finished = run(*market(), *options)
    assert (finished.returncode, finished.stdout) == (status, "") and naming in finished.stderr


def test_a_weight_needs_prices(market):
    finished = run(market()[0], "--price-weight", "1")
    assert finished.returncode == 2 and "need --price" in finished.stderr
