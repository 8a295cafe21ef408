"""What agreement and a few checks say of the truths, in made-up crowds whose truths are known."""
import numpy as np
import pytest
from support.experiments import Experiment, by_arm, unrelated

pytest_plugins = ["support.experiments"]


class Crowd(Experiment):
    """`said` has a row an arm and a column a task."""

    def __init__(self, daemons, said, truths, order=slice(None)):
        super().__init__(daemons, arms=unrelated(len(said)))
        self.truths = truths
        self.accuracies = (said == truths).mean(axis=1)
        self.reward([])
        rows = [{"arm": arm, "task": task, "answer": f"a{answer}"}
                for (arm, task), answer in np.ndenumerate(said)]
        self.recommender.post(f"{self.name}/observations", rows[order]).ok()

    def check(self, count):
        for _ in range(count // 5):
            checks = self.recommender.get(f"{self.name}/checks?count=5").ok()["checks"]
            self.tell([int(each["task"]) for each in checks])

    def tell(self, tasks):
        gold = [{"task": task, "answer": f"a{self.truths[task]}"} for task in tasks]
        self.recommender.post(f"{self.name}/gold", gold).ok()

    def labels(self):
        """Each task's chance, and whether its label is right."""
        labels = self.recommender.get(f"{self.name}/labels").ok()["labels"]
        return np.array([(row["probability"], row["answer"] == f"a{self.truths[int(row['task'])]}")
                         for row in labels]).T


def independent(rng, accuracies, tasks, classes):
    truths = rng.integers(classes, size=tasks)
    shape = (len(accuracies), tasks)
    is_right = rng.random(shape) < np.array(accuracies)[:, None]
    return np.where(is_right, truths, (truths + rng.integers(1, classes, shape)) % classes), truths


def test_labels_come_near_those_of_someone_who_knows_every_accuracy(daemons, rng):
    accuracies = np.linspace(0.3, 0.85, 7)
    said, truths = independent(rng, accuracies, 600, 4)
    weights = np.log(3 * accuracies / (1 - accuracies))
    ideal = np.argmax([weights @ (said == label) for label in range(4)], axis=0)
    crowd = Crowd(daemons, said, truths)
    crowd.check(40)
    chances, are_right = crowd.labels()
    assert are_right.mean() > (ideal == truths).mean() - 0.015
    assert chances.mean() == pytest.approx(are_right.mean(), abs=0.07)


@pytest.mark.parametrize("is_free_text", [False, True])
def test_a_few_checks_overturn_a_bloc_that_errs_together(daemons, rng, is_free_text):
    (bloc, loner), truths = independent(rng, [0.6, 0.95], 300, 4)
    said = np.array([np.where(rng.random(300) < 0.95, bloc, rng.integers(4, size=300))
                     for _ in range(11)] + [loner])
    own_words = 4 * np.arange(300) * is_free_text
    crowd = Crowd(daemons, said + own_words, truths + own_words)
    early = crowd.ask(query="&tolerance=0.05")
    assert early["arm"] != "11" and early["verdict"]["reason"] == "unchecked"
    assert early["regret_bound"] is None
    crowd.check(30)
    late = crowd.ask(query="&tolerance=0.05")
    assert late["arm"] == "11" and late["verdict"]["stop"]
    assert crowd.labels()[1].mean() > 0.88


def test_intervals_allow_for_the_truths_and_stay_within_0_and_1(daemons, rng):
    covered = []
    for _ in range(6):
        crowd = Crowd(daemons, *independent(rng, rng.uniform(0.55, 0.99, 5), 400, 2))
        crowd.check(15)
        answer = crowd.ask()
        lower, upper = by_arm(answer, "lower"), by_arm(answer, "upper")
        assert 0 <= lower.min() and upper.max() <= 1
        covered += list((lower <= crowd.accuracies) & (crowd.accuracies <= upper))
    assert np.mean(covered) >= 0.85


def test_the_next_money_goes_to_whichever_leaves_more_doubt(daemons, rng):
    crowd = Crowd(daemons, *independent(rng, [0.7, 0.7], 500, 2))
    crowd.tell(range(10))
    assert crowd.ask(query="&tolerance=0")["checking"] == {"tasks": 500, "checked": 10,
                                                           "next": "checks"}
    crowd.tell(range(10, 490))
    assert crowd.ask(query="&tolerance=0")["checking"]["next"] == "trials"


def test_the_order_in_which_answers_came_changes_nothing(daemons, rng):
    data = independent(rng, [0.6, 0.7, 0.8], 100, 3)
    crowds = [Crowd(daemons, *data, order) for order in (slice(None), slice(None, None, -1))]
    for crowd in crowds:
        crowd.check(10)
    assert crowds[0].ask() == crowds[1].ask()
