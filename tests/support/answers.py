"""A crowd whose answers and truths are made up, for the tests of gold, checks and labels."""
import numpy as np

from support.daemons import carry

BIRDS = ["wren", "owl", "jay"]
ACCURACY = {"ann": 0.95, "bo": 0.7, "cy": 0.65, "di": 0.6, "ed": 0.4}


def made_up(tasks=60, seed=1):
    """The rows of every arm on every task, and the truths by task."""
    random = np.random.default_rng(seed)
    truths = {f"t{number}": int(random.integers(3)) for number in range(tasks)}
    rows = [{"arm": arm, "task": task,
             "answer": BIRDS[(truth + (random.random() > right) * int(random.integers(1, 3))) % 3]}
            for task, truth in truths.items() for arm, right in ACCURACY.items()]
    return rows, {task: BIRDS[truth] for task, truth in truths.items()}


def create(sampler, recommender, name="crowd", **settings):
    sampler.put(name, {"arms": list(ACCURACY), "seed": 1, **settings}).ok()
    carry(sampler, recommender, name)


def answered(sampler, recommender, name="crowd", **options):
    """An experiment that has the answers as observations. Gives the truths."""
    rows, truths = made_up(**options)
    create(sampler, recommender, name)
    recommender.post(f"{name}/observations", rows).ok()
    return truths


def gold_rows(truths):
    return [{"task": task, "answer": answer} for task, answer in truths.items()]


def stored_gold(recommender, name="crowd"):
    return {row["task"]: row["answer"] for row in recommender.get(f"{name}/gold").ok()["gold"]}


def as_csv(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [header.split(","), *rows])
