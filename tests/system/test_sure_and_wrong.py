"""Ordinary situations in which a simpler model is sure of the wrong arm."""
import collections

import numpy as np
import pytest
from support.daemons import carry
from support.experiments import Experiment, by_arm, findings, unrelated

pytest_plugins = ["support.experiments"]
pytestmark = pytest.mark.sqlite_only


def test_an_exact_kernel_does_not_settle_an_untried_arm(daemons, rng):
    kernel = np.array([[1, 0], [0, 1], [0.9, 0.4], [0.7, 0.69]])
    experiment = Experiment(daemons, kernel=kernel)
    arms = experiment.assign(10, available=["0", "1"])
    experiment.reward(kernel[arms].sum(1) + rng.uniform(-0.03, 0.03, 10))
    answer = experiment.ask(query="&tolerance=0.05")
    assert answer["probability_within"] < 0.8
    assert by_arm(answer, "lower")[3] < 1.39 < by_arm(answer, "upper")[3]

    experiment = Experiment(daemons, kernel=kernel)
    arms = experiment.assign(10)
    experiment.reward(kernel[arms].sum(1) + rng.uniform(-0.03, 0.03, 10))
    assert experiment.ask()["arm"] == "3"


def test_the_better_of_two_equal_rows_wins(daemons, rng):
    picks = []
    for seed in range(10):
        experiment = Experiment(daemons, kernel=[[1, 0], [1, 0], [0, 1], [0.5, 0.5]], seed=seed)
        arms = experiment.assign(200)
        assert abs(sum(arms == 0) - sum(arms == 1)) <= 1
        experiment.reward(rng.random(200) < np.array([0.5, 0.8, 0.6, 0.55])[arms])
        picks.append(experiment.ask()["arm"])
    assert picks.count("1") >= 9


@pytest.mark.parametrize("slip", [-9999, 9999])
def test_one_wild_reward_is_named_and_leaves_the_others_alone(daemons, rng, slip):
    experiment = Experiment(daemons, arms=unrelated(30))
    arms = experiment.assign(1200)
    experiment.reward(np.linspace(0.4, 0.6, 30)[arms] + rng.normal(0, 0.05, 1200))
    before = experiment.ask()
    place = int(np.flatnonzero(arms == 3)[5]) + 1
    experiment.recommender.put(f"{experiment.name}/feedback/{place}", {"reward": slip}).ok()
    after = experiment.ask()
    assert after["arm"] == before["arm"]
    assert np.delete(by_arm(after, "estimate") - by_arm(before, "estimate"), 3) == pytest.approx(
        0, abs=0.002)
    [finding] = after["findings"]
    assert (finding["type"], finding["arms"], finding["round"]) == ("wild_reward", ["3"], place)
    assert f"trial {place}" in finding["detail"]
    # A huge reward may be true, and then its arm is the best.
    assert slip < 0 or after["probability_best"] < 0.6


@pytest.mark.parametrize("where", [np.s_[4, 7], np.s_[:, 7]], ids=["cell", "column"])
def test_wild_scores_in_a_history_leave_its_order(daemons, rng, where):
    history = np.linspace(0.3, 0.7, 12)[:, None] + rng.normal(0, 0.03, (12, 30))
    history[where] *= -9999
    ranking = Experiment(daemons, history=history)
    ranking.reward([])
    assert [row["arm"] for row in ranking.ask()["ranking"]][:5] == ["11", "10", "9", "8", "7"]


@pytest.mark.parametrize("usual, failure, goal", [(0.9, 0, "maximize"), (0.1, 30, "minimize")])
def test_a_history_counts_failures_that_are_seldom_but_regular(daemons, rng, usual, failure, goal):
    """The arm that fails least is otherwise a little worse than the rest."""
    history = rng.normal(usual, 0.02, (5, 400))
    history[0] += 0.005 * np.sign(failure - usual)
    for arm in range(5):
        history[arm, rng.choice(400, 2 + 8 * arm, replace=False)] = failure
    ranking = Experiment(daemons, history=history, goal=goal)
    ranking.reward([])
    assert [row["arm"] for row in ranking.ask()["ranking"]] == list("01234")


@pytest.mark.parametrize("misses", [0, 1, 2, 3])
def test_a_few_misses_of_the_best_workers_do_not_make_all_workers_good(daemons, rng, misses):
    skills = rng.beta(6, 2, 400)
    experiment = Experiment(daemons, history=1.0 * (rng.random((400, 100)) < skills[:, None]))
    experiment.assign(50)
    experiment.reward(1.0 * (np.arange(50) >= misses))
    answer = experiment.ask()
    assert np.mean((by_arm(answer, "lower") < skills) & (skills < by_arm(answer, "upper"))) > 0.85


@pytest.mark.parametrize("scores, goal", [
    (lambda rng, skills: rng.normal(50 * skills, 1), "maximize"),
    (lambda rng, skills: rng.normal(1 - skills, 0.02), "minimize"),
    (lambda rng, skills: rng.random(len(skills)) < skills, "maximize")])
def test_the_top_of_a_leaderboard_does_not_pass_the_rest(daemons, rng, scores, goal):
    """The arms that get trials are so alike that their scores show no slope."""
    skills, sign = rng.random(1000), 1 if goal == "maximize" else -1
    rating = 1000 + sign * 400 * rng.normal(skills, 0.005)
    experiment = Experiment(daemons, arms=unrelated(1000), prior_mean=rating, goal=goal)
    experiment.reward(scores(rng, skills[experiment.assign(40, available=[
        str(arm) for arm in np.argsort(skills)[-20:]])]))
    means = np.mean([scores(rng, skills) for _ in range(2000)], 0)
    bar = np.median(means)
    answer = experiment.ask(query=f"&threshold={bar}")
    assert all(sign * (means[int(arm)] - bar) > 0 for arm in answer["threshold"]["passing"])
    assert np.mean((by_arm(answer, "lower") < means) & (means < by_arm(answer, "upper"))) > 0.85


def test_the_bottom_of_a_leaderboard_does_not_rule_out_the_top(daemons, rng):
    means = np.linspace(10, 60, 1000)
    experiment = Experiment(daemons, arms=unrelated(1000), prior_mean=1000 + 8 * means)
    experiment.reward(rng.normal(means[experiment.assign(100, available=unrelated(15))], 1))
    answer = experiment.ask(query="&threshold=35")
    assert min(by_arm(answer, "probability_above")[means > 35]) > 0.05
    assert by_arm(answer, "upper")[-1] > 60


def test_a_history_that_the_kernel_makes_needless_is_not_contradicted(daemons, rng):
    for _ in range(6):
        kernel = rng.normal(size=(200, 3))
        means = kernel @ rng.normal(size=3)
        experiment = Experiment(daemons, kernel=kernel,
                                history=rng.normal(means[:, None], 3, (200, 12)))
        experiment.reward(rng.normal(means[experiment.assign(6000)], 0.3))
        assert not findings(experiment.ask(), "prior_contradicted")


@pytest.mark.parametrize("goal, best", [("maximize", 1), ("minimize", 0)])
def test_being_right_where_a_team_failed_is_no_better_than_always(daemons, rng, goal, best):
    experiment = Experiment(daemons, arms=unrelated(200), goal=goal)
    experiment.assign(25, arms_per_task=8)
    is_right = rng.random(200) < 0.97
    is_right[:8] = np.arange(8) == 0
    experiment.reward(1.0 * (is_right == best))
    answer = experiment.ask()
    end = by_arm(answer, "upper").max() if best else -by_arm(answer, "lower").min()
    assert end <= best + 1e-9


def test_a_newcomers_wild_score_does_not_place_it(daemons, rng):
    history = np.linspace(0.3, 0.7, 12)[:, None] + rng.normal(0, 0.03, (12, 30))
    experiment = Experiment(daemons, history=history)
    experiment.change_arms(add=[{"arm": "12", "history": [9999, *history[2, 1:]]}])
    experiment.reward([])
    assert [row["arm"] for row in experiment.ask()["ranking"]].index("12") >= 8


def test_with_enough_rewards_an_estimate_is_the_plain_mean_however_long_the_tail(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(4), goal="minimize")
    arms = experiment.assign(20000)
    # Arm 0 is usually the best, and its rare disasters make it the worst.
    losses = rng.lognormal(0.1 * arms, 0.5)
    losses[(arms == 0) & (rng.random(20000) < 0.02)] *= 60
    experiment.reward(losses)
    answer = experiment.ask()
    assert answer["arm"] == "1"
    assert by_arm(answer, "estimate") == pytest.approx(by_arm(answer, "observed_mean"), rel=0.02)


def test_one_shared_task_changes_almost_nothing(daemons, rng):
    means, deviations = np.array([0.5, 0.45, 0.4, 0]), np.array([0.1, 0.1, 0.1, 3])
    experiment = Experiment(daemons, arms=unrelated(4))
    arms = experiment.assign(4000)
    experiment.reward(rng.normal(means[arms], deviations[arms]))
    before = experiment.ask()
    arms = experiment.assign(1, arms_per_task=2)
    experiment.reward(rng.normal(means[arms], deviations[arms]), first=4001)
    widths = [by_arm(each, "upper") - by_arm(each, "lower") for each in (before, experiment.ask())]
    assert widths[1] == pytest.approx(widths[0], rel=0.05)
    assert widths[0][3] == pytest.approx(3.29 * 3 / 1000**0.5, rel=0.15)
    assert widths[0][0] < widths[0][3] / 8


@pytest.mark.parametrize("goal, sign", [("maximize", 1), ("minimize", -1)])
def test_one_failure_of_a_partner_does_not_crown_an_outsider(daemons, rng, goal, sign):
    """Three leaders meet often, and each outsider meets one of them once."""
    means = np.r_[0.82, 0.8, 0.8, np.linspace(0.78, 0.65, 27)]
    history = means[:, None] + rng.normal(0, 0.1, 40) + rng.normal(0, 0.02, (30, 40))
    experiment = Experiment(daemons, history=sign * history, goal=goal)
    carry(*daemons, experiment.name)
    pairs = [(task % 3, (task + 1) % 3) for task in range(150)] + [(1, arm) for arm in range(3, 30)]
    scores = means[np.array(pairs)] + rng.normal(0, 0.1, (177, 1)) + rng.normal(0, 0.02, (177, 2))
    scores[160, 0] -= 0.35
    daemons[1].post(f"{experiment.name}/observations", [
        {"arm": arm, "task": task, "reward": sign * score} for task, pair in enumerate(pairs)
        for arm, score in zip(pair, scores[task])]).ok()
    assert experiment.ask()["arm"] == "0"


@pytest.mark.parametrize("team", [2, 8])
def test_arms_that_have_agreed_on_a_few_tasks_are_not_known_to_be_equal(daemons, rng, team):
    skills = np.linspace(0.8, 0.2, 30)
    experiment = Experiment(daemons, history=1.0 * (rng.random(60) < skills[:, None]))
    experiment.assign(6, arms_per_task=team)
    experiment.reward(np.repeat([1, 0, 1, 1, 0, 1], team))
    answer = experiment.ask(query="&tolerance=0.02")
    assert answer["probability_within"] < 0.9 and int(answer["arm"]) < 15


def test_two_lucky_rewards_among_a_thousand_arms_are_no_certainty(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(1000))
    arms = experiment.assign(2000)
    experiment.reward(rng.normal(8.0 * (arms == 7), 1))
    answer = experiment.ask(query="&tolerance=0.1")
    assert np.argmax(by_arm(answer, "probability_best")) == 7
    assert answer["probability_within"] <= 0.8
    experiment.reward(rng.normal(8.0 * (experiment.assign(10_000) == 7), 1), first=2001)
    assert experiment.ask()["probability_best"] > 0.95


def test_uneven_teams_do_no_harm(daemons, rng):
    """Each arm's j-th round is task j, so the leaders' later tasks are theirs alone."""
    errors = collections.defaultdict(list)
    for _ in range(6):
        means = np.sort(rng.normal(0, 0.2, 20))
        counts = np.maximum(np.round(80 * 0.8 ** np.arange(20)[::-1]).astype(int), 2)
        ease = rng.normal(0, 1, 80)
        rows = [(arm, task, means[arm] + ease[task] + rng.normal(0, 0.3))
                for arm in range(20) for task in range(counts[arm])]
        for shares in (True, False):
            experiment = Experiment(daemons, arms=unrelated(20))
            experiment.reward([])
            experiment.recommender.post(f"{experiment.name}/observations", [
                {"arm": arm, "task": task if shares else f"{arm}/{task}", "reward": reward}
                for arm, task, reward in rows]).ok()
            errors[shares].append(np.std(by_arm(experiment.ask(), "estimate") - means))
    assert np.mean(errors[True]) < 0.95 * np.mean(errors[False])


def test_wins_and_losses_find_the_strongest(daemons, rng):
    for seed in range(8):
        strengths = rng.permutation(np.linspace(0, 2.5, 6))
        experiment = Experiment(daemons, arms=unrelated(6), seed=seed)
        pairs = experiment.assign(300, arms_per_task=2).reshape(-1, 2)
        assert len({frozenset(pair) for pair in pairs}) >= 10
        wins = strengths[pairs[:, 0]] - strengths[pairs[:, 1]] > rng.logistic(size=300)
        experiment.reward(np.column_stack([wins, ~wins]).ravel())
        answer = experiment.ask()
        assert int(answer["arm"]) == strengths.argmax() or answer["probability_best"] < 0.9
        assert strengths[int(answer["arm"])] >= 2


def test_chances_and_regret_respect_the_range(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(60), reward_range=[0, 1])
    arms = np.concatenate([experiment.assign(302, available=["0"]), experiment.assign(120)])
    experiment.reward((arms == 0) | (rng.random(422) < 0.7))
    answer = experiment.ask(query="&tolerance=0.05")
    assert answer["arm"] == "0" and answer["probability_within"] > 0.99
    assert answer["expected_regret"] <= 1 - answer["ranking"][0]["lower"] < 0.05
    assert 0 <= min(by_arm(answer, "lower")) and max(by_arm(answer, "upper")) <= 1


@pytest.mark.parametrize("team", [1, 2])
def test_a_historys_failures_are_awaited(daemons, rng, team):
    """Until it fails, as it did in the history, the worst arm scores a little above the rest."""
    usual = np.array([0.8, 0.8, 0.8, 0.8, 0.83])
    history = rng.normal(usual[:, None], 0.02, (5, 300))
    for arm, failures in enumerate([9, 12, 12, 15, 24]):
        history[arm, rng.choice(300, failures, replace=False)] = 0
    experiment = Experiment(daemons, history=history)
    experiment.reward(rng.normal(usual[experiment.assign(64 // team, arms_per_task=team)], 0.02))
    answer = experiment.ask(query="&tolerance=0.005")
    assert answer["arm"] != "4" or answer["probability_within"] < 0.9


def test_a_historys_rare_time_outs_are_awaited(daemons, rng):
    """The arm that is usually quickest is the slowest, by its time-outs. Three hundred trials lack
    any in about one run of eight."""
    usual = np.array([1, 1, 1, 1, 0.85])
    history = rng.normal(usual[:, None], 0.1, (5, 1000))
    for arm, time_outs in enumerate([5, 6, 6, 6, 12]):
        history[arm, rng.choice(1000, time_outs, replace=False)] = 30
    experiment = Experiment(daemons, history=history, goal="minimize")
    experiment.reward(rng.normal(usual[experiment.assign(300)], 0.1))
    answer = experiment.ask(query="&tolerance=0.01")
    print(answer["arm"], answer["probability_within"])
    assert answer["arm"] != "4" or answer["probability_within"] < 0.9


def test_two_tasks_do_not_speak_for_all_however_many_arms_had_them(daemons, rng):
    """Half of the arms suit one kind of task, and half the other. Both tasks are of one kind."""
    means = rng.normal(0.5, 0.03, 100)
    leanings = np.tile([0.05, -0.05], 50)
    experiment = Experiment(daemons, arms=unrelated(100))
    arms = experiment.assign(2, arms_per_task=100)
    experiment.reward(rng.normal((means + leanings)[arms], 0.002))
    answer = experiment.ask(query="&tolerance=0.01")
    assert np.mean((by_arm(answer, "lower") < means) & (means < by_arm(answer, "upper"))) > 0.75
    assert answer["probability_within"] < 0.8 and answer["verdict"]["reason"] == "too_early"
    assert experiment.ask(query="&tolerance=0.01&task_count=2")["verdict"]["reason"] == "sure"
