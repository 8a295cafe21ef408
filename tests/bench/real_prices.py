"""The tables of `make bench-real` that are about prices."""
import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from bench.real_sets import ERRORS, Bench, heading, regrets, row

BUDGETS = "50,200,1000"
# The weight in units, and what the sampler is told of it.
WEIGHTS = [(0, ["told", "unknown"]), (0.25, ["told", "unknown", "private"]),
           (1, ["told", "unknown", "private"])]
SPREADS = (100, 1000)  # of the made-up prices: the dearest over the cheapest
QUALITY_CORRELATION = 0.6  # with their logarithm

Market = tuple[Path, Path]  # a set's folder, and a file of prices for it


def own_markets(bench: Bench) -> list[Market]:
    return [(folder, folder / "prices.csv") for folder in bench.folders
            if (folder / "prices.csv").exists()]


def write_prices(folder: Path, spread: int, seed: int, path: Path) -> None:
    """Like those of hosted models: better arms tend to cost more, and there are bargains."""
    with open(folder / "scores.csv", newline="") as file:
        rows = list(csv.reader(file))[1:]
    means = np.array([np.mean([float(cell) for cell in each[1:] if cell]) for each in rows])
    ranks = (-means if folder.name in ERRORS else means).argsort().argsort()
    luck = np.random.default_rng([seed, spread]).normal(size=len(rows))
    level = (QUALITY_CORRELATION * (ranks - ranks.mean()) / ranks.std() +
             np.sqrt(1 - QUALITY_CORRELATION**2) * luck)
    prices = 0.001 * spread ** ((level - level.min()) / np.ptp(level))
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([("arm", "price"), *zip((each[0] for each in rows), prices)])


def made_up_markets(bench: Bench, spreads: tuple[int, ...] = SPREADS) -> Iterator[Market]:
    """For the sets that have no prices. Each file lasts until the next is asked for."""
    seed = int(bench.options[bench.options.index("--seed") + 1])
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        for folder in bench.folders:
            for spread in () if (folder / "prices.csv").exists() else spreads:
                write_prices(folder, spread, seed, Path(file.name))
                yield folder, Path(file.name)


def one_market_each(bench: Bench) -> Iterator[Market]:
    yield from own_markets(bench)
    yield from made_up_markets(bench, SPREADS[:1])


def print_value_lost(bench: Bench, title: str, markets: Iterator[Market], share: float) -> None:
    results = [[bench.replay(folder, "--price", prices, "--price-units", units, "--rounds", BUDGETS,
                             "--arms-per-task", 1,
                             *(f"--sampler-weight={how}" for how in told), share=share)
                for units, told in WEIGHTS] for folder, prices in markets]
    if results:
        heading(title, "budget in mean prices", [*BUDGETS.split(","), "history only"])
    for (units, told), sets in zip(WEIGHTS, zip(*results)):
        alone = np.mean([result["history_only"] for result in sets])
        for method, how in [*enumerate(told), (-1, "round robin")]:
            row(f"weight {units}, {how}",
                [*regrets(sets, method), f"{alone:.3f}" if method == 0 else ""])


def print_prices(bench: Bench) -> None:
    markets = own_markets(bench)
    names = " and ".join(folder.name for folder, _ in markets)
    print_value_lost(bench, f"Value lost on {names}", iter(markets), 1 / 2)


def print_made_up_prices(bench: Bench) -> None:
    print_value_lost(bench, "Value lost with made-up prices", made_up_markets(bench), 1 / 10)


def print_good_enough(bench: Bench) -> None:
    heading("good_enough: runs that found an arm; wrong, of those; the pick's price over the mean",
            "budget in mean prices", BUDGETS.split(","))
    for markets, share in ((own_markets(bench), 1 / 2), (made_up_markets(bench), 1 / 10)):
        results: dict[str, list] = {}
        for folder, prices in markets:
            for tenths in (1, 3):
                results.setdefault(f"{folder.name}, within {tenths / 10} of the gap", []).append(
                    bench.replay(folder, "--price", prices, "--rounds", BUDGETS,
                                 "--price-weight=unknown", "--good-enough",
                                 tenths * bench.tolerance(folder), share=share))
        for label, each in results.items():
            figures = np.mean([[(budget["good_enough_found"], budget["good_enough_wrong"],
                                 budget["pick_price"] / result["mean_price"])
                                for budget in result["methods"][0]["budgets"]]
                               for result in each], 0)
            row(label, [f"{found:.0%}; {wrong / max(found, 1e-9):.0%}; {price:.2f}"
                        for found, wrong, price in figures])
