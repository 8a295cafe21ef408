"""`make bench-real`: prints the tables of docs/results.md on real scores."""
import argparse
import os
import statistics
from collections.abc import Collection
from pathlib import Path

from bench import successive_rejects
from bench.real_prices import (one_market_each, print_good_enough, print_made_up_prices,
                               print_prices)
from bench.real_sets import (Bench, Result, budget_heading, by_budget, heading, lowest_coverage,
                             means, regrets, row)
from support.paths import REAL_DATA

BENCHMARKS = ("oboe", "swebench")  # the sets with enough tasks for 5,000 trials to be few
ALONE = ("--arms-per-task", 1)


def history_only(results: Collection[Result]) -> str:
    return f"{statistics.fmean(result['history_only'] for result in results):.3f}"


def print_regret(bench: Bench) -> None:
    results = bench.each(*ALONE)
    every = list(results.values())
    budget_heading("Regret", every[0], "history only")
    for name, result in results.items():
        row(name, [*regrets([result]), history_only([result])])
    row("mean", [*regrets(every), history_only(every)])
    row("mean, round robin", [*regrets(every, -1), ""])

    budget_heading("Coverage of the 90% intervals; expected_regret over the true regret", every[0])
    ratios = [[each["expected_regret"] / max(each["regret"], 1e-9) for each in sets]
              for sets in by_budget(every, 0)]
    for index, (name, result) in enumerate(results.items()):
        row(name, [f"{coverage}; {ratio[index]:.1f}"
                   for coverage, ratio in zip(means([result], "coverage", ".0%"), ratios)])
    row("mean; median", [f"{coverage}; {statistics.median(ratio):.1f}"
                         for coverage, ratio in zip(means(every, "coverage", ".0%"), ratios)])
    row("the pick's interval alone", means(every, "pick_coverage", ".0%"))


def stops_of(bench: Bench, folder: Path, prices: Path) -> dict[str, Result]:
    """By kind of run. The tolerance is a tenth of the set's gap, and good enough is three."""
    tenth = bench.tolerance(folder)
    within = ("--tolerance", tenth, "--rounds", 5000)
    steered = (*within, "--shortlists", "unlimited")
    arms = len((folder / "scores.csv").read_text().splitlines()) - 1
    priced = ("--price", prices, "--rounds", 2000)
    kinds = {"one arm a task": (1 / 4, *within, *ALONE),
             "in teams": (1 / 8, *within, "--arms-per-task", 4),
             "every arm": (1 / 8, *within, "--arms-per-task", arms),
             "steered": (1 / 16, *steered),
             "steered, no history": (1 / 16, *steered, "--use-history", "none"),
             "priced": (1 / 8, *priced, "--tolerance", tenth, "--price-units", 0.25),
             "good enough": (1 / 8, *priced, "--price-weight=unknown", "--good-enough", 3 * tenth)}
    return {kind: bench.replay(folder, *options, share=share)["methods"][-2]
            for kind, (share, *options) in kinds.items()}


def print_stops(bench: Bench) -> None:
    def cell(methods: list[Result]) -> str:
        return " / ".join(f"{sum(each['stopping'][key] for each in methods):,}"
                          for key in ("wrong", "stopped", "runs"))

    sets = []
    for folder, prices in one_market_each(bench):
        sets.append(stops_of(bench, folder, prices))
        if len(sets) == 1:
            heading("Wrong stops / stops / runs", "set", list(sets[0]))
        row(folder.name, [cell([method]) for method in sets[-1].values()])
    row("all", [cell([each[kind] for each in sets]) for kind in sets[0]])

    heading("The verdict's probability, with one arm a task", "claim", ["looks", "claimed", "true"])
    for bins in zip(*(each["one arm a task"]["stopping"]["calibration"] for each in sets)):
        seen = [each for each in bins if each["looks"]]
        if looks := sum(each["looks"] for each in seen):
            shares = [sum(each["looks"] * each[key] for each in seen) / looks
                      for key in ("claimed", "within")]
            row(f"{bins[0]['from']} to {bins[0]['to']}",
                [f"{looks:,}", *(f"{share:.1%}" for share in shares)])


def print_teams(bench: Bench) -> None:
    for history, sizes, share in (("true", "2,8", 1 / 2), ("none", "1,2,8", 1 / 4)):
        every = list(bench.each("--arms-per-task", sizes, "--use-history", history,
                                share=share).values())
        budget_heading(f"Mean regret by arms a task, history {history}", every[0],
                       "lowest coverage")
        for method, size in enumerate(sizes.split(",")):
            row(size, [*regrets(every, method), lowest_coverage(every, method)])


def print_features(bench: Bench) -> None:
    budgets = ["200", "1000", "5000", "10000"]
    heading("Regret with weak features and no history", "rounds", [*budgets, "lowest coverage"])
    for folder in (each for each in bench.folders if (each / "features.csv").exists()):
        for label, kernel in (("features", ("--kernel", folder / "features.csv")), ("none", ())):
            result = bench.replay(folder, *kernel, *ALONE, "--use-history", "none",
                                  "--rounds", ",".join(budgets), share=2 / 5)
            row(f"{folder.name}, {label}", [*regrets([result]), lowest_coverage([result])])


def print_misleading(bench: Bench) -> None:
    shuffled = list(bench.each(*ALONE, "--use-history", "shuffled", share=1 / 4).values())
    budget_heading("Mean regret without a true history", shuffled[0])
    row("shuffled history", regrets(shuffled))
    row("round robin", regrets(shuffled, -1))


def print_classic(bench: Bench) -> None:
    every = list(bench.each(*ALONE, "--schedule", "spanner", "--estimator", "least_squares",
                            share=1 / 4).values())
    budget_heading("Mean regret of the paper's method", every[0])
    row("Algorithm 2", regrets(every))


def print_dial(results: Collection[Result]) -> None:
    for index, method in enumerate(next(iter(results))["methods"][:-1]):
        row(f"{method['shortlists']} shortlists" if method["shortlists"] else "oblivious",
            [*regrets(results, index), lowest_coverage(results, index)])


def print_finite(bench: Bench) -> None:
    folders = [folder for folder in bench.folders if folder.name in BENCHMARKS]
    results = {folder: bench.replay(folder, *ALONE, "--steer", "--finite", share=2, grouped=False)
               for folder in folders}
    if not results:
        return
    first = next(iter(results.values()))
    budget_heading(f"A fixed benchmark: {' and '.join(folder.name for folder in folders)}", first,
                   "lowest coverage")
    row("equal shares", [*regrets(results.values(), -1), ""])
    print_dial(results.values())
    budgets = [budget["rounds"] for budget in first["methods"][0]["budgets"]]
    row("synchronised successive rejects",
        [*regrets(successive_rejects.replay(folder / "scores.csv", budgets, first["seed"])
                  for folder in folders), ""])


def print_steering(bench: Bench) -> None:
    results = list(bench.each("--steer", "--rounds", "200,1000,5000", share=1 / 4).values())
    budget_heading("Steering with a history", results[0], "lowest coverage")
    print_dial(results)


def print_spreading(bench: Bench) -> None:
    alone, pooled = bench.each(), bench.each("--pooled")
    budget_heading("Spreading the work on a pool", next(iter(alone.values())))
    row("alone", regrets(alone.values()))
    row("on a pool", regrets(pooled.values()))


TABLES = {"regret": print_regret, "stops": print_stops, "teams": print_teams,
          "misleading": print_misleading, "features": print_features, "classic": print_classic,
          "prices": print_prices, "made-up-prices": print_made_up_prices,
          "good-enough": print_good_enough, "finite": print_finite, "steering": print_steering,
          "spreading": print_spreading}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False,
                                     epilog="Other options go to every replay; write them with =.")
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(TABLES)} (default: all)")
    parser.add_argument("--sets", help="names with commas between them (default: all)")
    parser.add_argument("--repeats", type=int, default=100,
                        help="runs a group for regret; the slower tables take a share of them")
    parser.add_argument("--seed", default="1000", help="tune on others than the default")
    chosen, options = parser.parse_known_args()
    if unknown := set(chosen.tables) - set(TABLES):
        parser.error(f"there is no table {unknown.pop()}")
    folders = sorted(path.parent for path in REAL_DATA.glob("*/groups.csv")
                     if chosen.sets is None or path.parent.name in chosen.sets.split(","))
    if not folders:
        print("Skipped: there are no real scores. BLINDPICK_TEST_DATA names their folder.")
        return
    for table in chosen.tables or TABLES:
        TABLES[table](Bench(folders, chosen.repeats, ["--seed", chosen.seed, *options]))
    print(f"\n{os.times().children_user:.0f} s of CPU")


if __name__ == "__main__":
    main()
