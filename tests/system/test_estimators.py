"""The classic estimators, through both daemons, against the paper's equations in NumPy."""
import numpy as np
import pytest
from scipy import stats

from support.experiments import Experiment, by_arm, unrelated

pytest_plugins = ["support.experiments"]


def assert_ranks_by(answer, expected, tolerance=1e-9):
    assert by_arm(answer, "estimate") == pytest.approx(expected, abs=tolerance)
    assert answer["arm"] == str(np.argmax(expected))


def warns(answer, words):
    return any(words in warning for warning in answer["warnings"])


def noisy_experiment(daemons, rng, kernel, rounds, **fields):
    experiment = Experiment(daemons, kernel=kernel, **fields)
    arms = experiment.assign(rounds)
    rewards = (kernel @ rng.normal(size=kernel.shape[1]))[arms] + rng.normal(size=rounds)
    experiment.reward(rewards)
    return experiment, arms, rewards


def test_empirical_is_equation_3_and_missing_is_not_zero(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(7), schedule="round_robin")
    arms = experiment.assign(80)
    rewards = np.where(rng.random(80) < 0.3, np.nan, rng.normal(-5, 1, 80))
    experiment.reward(rewards)
    means = [np.nanmean(rewards[arms == arm]) for arm in range(7)]
    answer = experiment.ask("empirical")
    assert_ranks_by(answer, means)
    assert by_arm(answer, "pulls").tolist() == np.bincount(arms[~np.isnan(rewards)]).tolist()
    assert (answer["warnings"], answer["probability_best"]) == ([], None)
    assert_ranks_by(experiment.ask("least_squares"), means)


def test_least_squares_on_a_spanner_is_equation_19(daemons, rng):
    kernel = rng.normal(size=(40, 5))
    experiment, arms, rewards = noisy_experiment(daemons, rng, kernel, 53, schedule="spanner")
    spanner = np.unique(arms)
    observed = [rewards[arms == arm].mean() for arm in spanner]
    assert_ranks_by(experiment.ask("least_squares"),
                    kernel @ np.linalg.solve(kernel[spanner], observed))


def test_least_squares_has_the_textbook_intervals(daemons, rng):
    kernel = rng.normal(size=(30, 4))
    experiment, arms, rewards = noisy_experiment(daemons, rng, kernel, 25, schedule="random")
    seed, (squares,), *_ = np.linalg.lstsq(kernel[arms], rewards, rcond=None)
    variances = np.diag(kernel @ np.linalg.inv(kernel[arms].T @ kernel[arms]) @ kernel.T)
    radii = stats.t.ppf(0.95, 21) * np.sqrt(variances * squares / 21)
    answer = experiment.ask("least_squares")
    assert by_arm(answer, "lower") == pytest.approx(kernel @ seed - radii)
    assert by_arm(answer, "upper") == pytest.approx(kernel @ seed + radii)


@pytest.mark.parametrize("schedule", ["random", "john"])
def test_unbiased_is_equation_7_on_a_fixed_kernel(daemons, rng, schedule):
    kernel = rng.normal(size=(25, 4))
    experiment, arms, rewards = noisy_experiment(daemons, rng, kernel, 60, schedule=schedule)
    chances = np.zeros(25)
    for each in experiment.sampler.get(f"{experiment.name}/design").ok()["support"]:
        chances[int(each["arm"])] = each["weight"]
    seeds = np.linalg.solve(kernel.T * chances @ kernel, kernel[arms].T * rewards)
    answer = experiment.ask("unbiased")
    assert_ranks_by(answer, kernel @ seeds.mean(axis=1), 1e-7)
    assert answer["warnings"] == []


def test_unbiased_on_unrelated_arms_weighs_by_inverse_chance(daemons, rng):
    experiment = Experiment(daemons, arms=unrelated(5), schedule="random")
    arms, rewards = experiment.assign(60), rng.random(60)
    experiment.reward(rewards)
    assert_ranks_by(experiment.ask("unbiased"), np.bincount(arms, rewards) * 5 / 60)


def test_a_kernel_every_round(daemons, rng):
    kernels = rng.normal(size=(8, 3)) + 0.5 * rng.normal(size=(40, 8, 3))
    experiment = Experiment(daemons, arms=unrelated(8), dimension=3, schedule="random")
    rows = np.array([kernel[experiment.assign(1, kernel=kernel)[0]] for kernel in kernels])
    rewards = rows @ [1, -2, 0.5] + rng.normal(size=40)
    experiment.reward(rewards[:30])
    seeds = [np.linalg.solve(kernel.T @ kernel / 8, row * reward)
             for kernel, row, reward in zip(kernels, rows, rewards[:30])]
    assert_ranks_by(experiment.ask("unbiased"), kernels.mean(axis=0) @ np.mean(seeds, axis=0))
    fitted = kernels.mean(axis=0) @ np.linalg.lstsq(rows[:30], rewards[:30], rcond=None)[0]
    assert_ranks_by(experiment.ask("least_squares"), fitted)

    experiment.change_arms(add=[{"arm": "8"}])
    experiment.reward([])
    answer = experiment.ask("least_squares")
    assert_ranks_by(answer, fitted)
    assert warns(answer, "'8'")


def test_round_kernels_with_dependent_and_far_off_columns(daemons, rng):
    plain = np.dstack([np.ones((30, 6)), rng.integers(-64, 64, size=(30, 6, 2)) / 32])
    mixing = np.array([[1, 0, 1e6, 0, 0], [0, 1e8, 0, 1, 0], [0, 0, 1, 0, 0]])
    experiment = Experiment(daemons, arms=unrelated(6), dimension=5, schedule="round_robin")
    rows = np.array([each[experiment.assign(1, kernel=each @ mixing)[0]] for each in plain])
    rewards = rng.normal(size=30)
    experiment.reward(rewards)
    assert_ranks_by(experiment.ask("least_squares"),
                    plain.mean(axis=0) @ np.linalg.lstsq(rows, rewards, rcond=None)[0], 1e-7)


def test_unbiased_needs_a_schedule_that_draws_at_random(daemons):
    experiment = Experiment(daemons, kernel=np.eye(2), schedule="optimal")
    experiment.reward([])
    experiment.get("unbiased").refused(422, "unsupported", naming="'random' or 'john'")


@pytest.mark.parametrize("cause", ["available", "newcomer", "retired for a while"])
def test_unbiased_warns_where_a_round_could_not_reach_a_row(daemons, rng, cause):
    kernel = np.array([[1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 1]])
    first = kernel[:3] if cause == "newcomer" else kernel
    experiment = Experiment(daemons, kernel=first, schedule="random")
    if cause == "available":
        experiment.assign(200, available=["0", "1", "2"])
    elif cause == "newcomer":
        experiment.assign(2)
        experiment.change_arms(add=[{"arm": "3", "kernel": kernel[3]}])
    else:
        experiment.change_arms(retire=["3"])
        experiment.assign(2)
        experiment.change_arms(restore=["3"])
    experiment.assign(248)
    experiment.reward(rng.random(250))
    assert warns(experiment.ask("unbiased"), "biased")
    assert not warns(experiment.ask("unbiased", "&exclude=3"), "biased")


@pytest.mark.parametrize("estimator", ["least_squares", "unbiased"])
def test_too_few_rewards_give_no_pick_and_the_reason(daemons, rng, estimator):
    experiment = Experiment(daemons, kernel=rng.normal(size=(200, 4)), schedule="random")
    assert len(set(experiment.assign(4))) == 4
    experiment.reward([1, 2, 3, 4])
    for rewards, reason in [(0, "no score"), (1, "rank 1"), (3, "rank 3")]:
        answer = experiment.ask(estimator, f"&through={rewards}")
        assert (answer["arm"], answer["arms"], answer["feedback"]) == (None, [], rewards)
        assert warns(answer, reason)
    assert experiment.ask(estimator)["arm"] is not None


def test_unrelated_arms_without_a_reward(daemons):
    experiment = Experiment(daemons, arms=unrelated(3), schedule="round_robin")
    first, second, untried = map(str, experiment.assign(3))
    experiment.reward([-2, -1])
    answer = experiment.ask("empirical")
    assert answer["arm"] == second and warns(answer, f"'{untried}'")
    assert answer["ranking"][0]["lower"] is None
    assert experiment.ask("empirical", "&select=3")["arm"] is None
    assert experiment.ask("least_squares")["arm"] is None
    assert experiment.ask("least_squares", f"&exclude={untried}&select=2")["arms"] == [
        second, first]


AWKWARD = {
    "dependent column": lambda kernel: np.c_[kernel, kernel[:, 0] + kernel[:, 1]],
    "one column": lambda kernel: kernel[:, :1],
    "fewer arms than columns": lambda kernel: kernel[:2],
    "zero row and column": lambda kernel: np.pad(kernel, (0, 1)),
    "repeated rows": lambda kernel: np.r_[kernel, kernel],
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_kernels(daemons, rng, case):
    kernel = AWKWARD[case](rng.normal(size=(12, 3)))
    experiment, arms, rewards = noisy_experiment(daemons, rng, kernel, 50, schedule="random")
    fitted = kernel @ np.linalg.lstsq(kernel[arms], rewards, rcond=1e-10)[0]
    assert_ranks_by(experiment.ask("least_squares"), fitted.round(12))
    inverse = np.linalg.pinv(kernel.T @ kernel / len(kernel), 1e-10)
    unbiased = kernel @ inverse @ kernel[arms].T @ rewards / 50
    assert_ranks_by(experiment.ask("unbiased"), unbiased.round(12))


@pytest.mark.parametrize("estimator", ["least_squares", "unbiased"])
def test_the_scale_of_a_column_changes_nothing(daemons, rng, estimator):
    kernel, rewards = rng.normal(size=(20, 3)), rng.normal(size=40)
    estimates = []
    for scale in (1, 1e8):
        experiment = Experiment(daemons, kernel=kernel * [1, scale, 1], schedule="random")
        experiment.assign(40)
        experiment.reward(rewards)
        estimates.append(by_arm(experiment.ask(estimator), "estimate"))
    assert estimates[1] == pytest.approx(estimates[0], abs=1e-9)


@pytest.mark.parametrize("estimator", ["least_squares", "empirical"])
def test_rewards_far_from_zero_keep_their_intervals(daemons, rng, estimator):
    kernel, rewards = np.c_[np.ones(10), rng.normal(size=(10, 2))], rng.normal(size=100)
    answers = []
    for level in (0, 1e9):
        experiment = Experiment(daemons, kernel=kernel, schedule="round_robin")
        experiment.assign(100)
        experiment.reward(rewards + level)
        answers.append(experiment.ask(estimator))
    assert answers[1]["warnings"] == []
    assert by_arm(answers[1], "upper") - 1e9 == pytest.approx(by_arm(answers[0], "upper"), abs=0.01)


def test_equal_rewards_claim_no_certainty(daemons, rng):
    experiment = Experiment(daemons, kernel=np.c_[np.ones(5), rng.normal(size=5)],
                            schedule="round_robin")
    experiment.assign(40)
    experiment.reward([0.1] * 40)
    for estimator in ("empirical", "least_squares"):
        answer = experiment.ask(estimator)
        assert by_arm(answer, "estimate").tolist() == [0.1] * 5
    assert np.isnan(by_arm(answer, "lower")).all()
    assert [finding["type"] for finding in answer["findings"]] == ["tie"]


def test_goal_select_exclude_and_retired_arms(daemons):
    experiment = Experiment(daemons, kernel=[[1], [2], [3], [4]], schedule="round_robin",
                            goal="minimize")
    arms = experiment.assign(4)
    experiment.change_arms(retire=["0"])
    experiment.reward(arms + 1)
    for estimator in ("empirical", "least_squares"):
        assert experiment.ask(estimator, "&select=2")["arms"] == ["1", "2"]
        assert experiment.ask(estimator, "&include_retired=true")["arm"] == "0"
        assert experiment.ask(estimator, "&exclude=1")["arm"] == "2"
        answer = experiment.ask(estimator, "&exclude=1,2,3")
        assert answer["arm"] is None and warns(answer, "retired or excluded")


def test_prior_none_drops_the_columns_of_the_history(daemons, rng):
    kernel, history = rng.normal(size=(30, 2)), rng.normal(size=(30, 1)) + rng.normal(size=(30, 9))
    experiment, arms, rewards = noisy_experiment(daemons, rng, kernel, 90, schedule="random",
                                                 history=history)
    plain = kernel @ np.linalg.lstsq(kernel[arms], rewards, rcond=None)[0]
    assert_ranks_by(experiment.ask("least_squares", "&prior=none"), plain)
    assert by_arm(experiment.ask("least_squares"), "estimate") != pytest.approx(plain, abs=0.01)
    experiment.get("unbiased", "&prior=none").refused(422, "unsupported", naming="prior=none")


@pytest.mark.parametrize("goal, sign", [("maximize", 1), ("minimize", -1)])
def test_regret_bound_follows_its_formula(daemons, rng, goal, sign):
    kernel = np.c_[np.ones(15), rng.random((15, 2))]
    experiment = Experiment(daemons, kernel=kernel, schedule="optimal", reward_range=[0, 2],
                            goal=goal)
    rows = kernel[experiment.assign(900)]
    rewards = 2.0 * (rng.random(900) < rows @ [0.2, 0.3, 0.3])
    experiment.reward(rewards)
    merits = sign * kernel @ np.linalg.lstsq(rows, rewards, rcond=None)[0]
    gaps = kernel - kernel[merits.argmax()]
    distances = np.sqrt(np.diag(gaps @ np.linalg.inv(rows.T @ rows) @ gaps.T))
    radius = 2 * np.sqrt(np.log(15**2 * 900 * 901 / 0.05) / 2)
    assert experiment.ask("least_squares")["regret_bound"] == pytest.approx(
        max(merits - merits.max() + radius * distances))
    assert experiment.ask("least_squares", "&through=4")["regret_bound"] == 2
    assert experiment.ask("empirical")["regret_bound"] is None


def test_lack_of_fit_is_told_from_noise(daemons, rng):
    kernel = rng.normal(size=(12, 2))
    exact, *_ = noisy_experiment(daemons, rng, kernel, 240, schedule="round_robin")
    assert exact.ask("least_squares")["warnings"] == []
    wrong = Experiment(daemons, kernel=kernel, schedule="round_robin")
    wrong.reward(rng.normal(size=12)[wrong.assign(240)] + rng.normal(size=240))
    assert warns(wrong.ask("least_squares"), "Lack of fit")
