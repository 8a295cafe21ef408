"""The whole of `bayes`, through both daemons, against the equations of docs/model.md."""
import numpy as np
import pytest
from support.bayes_reference import Reference
from support.daemons import carry
from support.experiments import by_arm

pytestmark = pytest.mark.sqlite_only
ARMS = 12


def normal(levels, arms, random):
    return levels


def other_units(levels, arms, random):
    return 40 + 7 * levels


def quiet(levels, arms, random):
    return 0.3 + 0.1 * levels


def unequal(levels, arms, random):
    return levels + random.normal(size=len(arms)) * (arms % 3 == 0) * 2


def right_or_wrong(levels, arms, random):
    return (levels > -0.5) * 1.0


def near_the_ceiling(levels, arms, random):
    return 1 / (1 + np.exp(-2 - levels))


def long_tailed(levels, arms, random):
    return np.exp(1.5 * levels)


def one_slip(levels, arms, random):
    return np.where(np.arange(len(arms)) == 7, -999, levels)


def one_hopeless(levels, arms, random):
    return np.where(arms < 2, 100 * levels - 4000, levels)


def one_odd_task(levels, arms, random):
    return levels + 30 * (np.arange(len(arms)) < 3)


def wins(levels, arms, random):
    pairs = levels.reshape(-1, 2)
    return (pairs > pairs[:, ::-1]).ravel() * 1.0


# What the platform knows, the rounds, the arms a task, the rewards, and further fields.
CASES = [
    ("", 40, 1, normal, {}), ("", 5, 1, normal, {}), ("", 200, 1, unequal, {"goal": "minimize"}),
    ("exact", 9, 1, normal, {}), ("exact", 40, 1, normal, {}), ("exact", 40, 1, other_units, {}),
    ("weak", 100, 1, normal, {}), ("history", 6, 1, normal, {}), ("history", 30, 1, normal, {}),
    ("history", 30, 1, other_units, {}), ("misleading", 60, 1, normal, {"schedule": "round_robin"}),
    ("leaderboard", 30, 1, normal, {}), ("history weak", 50, 1, normal, {"goal": "minimize"}),
    ("history", 90, 3, unequal, {}), ("", 60, 2, normal, {}), ("exact", 80, 4, normal, {}),
    ("", 120, 1, right_or_wrong, {}), ("history", 120, 2, right_or_wrong, {}),
    ("", 60, 1, near_the_ceiling, {"reward_range": [0, 1]}),
    ("", 150, 1, long_tailed, {"goal": "minimize"}), ("", 100, 1, one_slip, {}),
    ("", 120, 1, one_hopeless, {}), ("history", 150, 3, right_or_wrong, {"reward_range": [0, 1]}),
    ("", 90, 3, one_odd_task, {}), ("", 160, 2, wins, {}),
    ("", 90, 3, normal, {"task_count": 40}), ("history", 40, 1, normal, {"task_count": 60}),
    ("leaderboard", 8, 1, other_units, {}), ("leaderboard", 12, 2, normal, {"goal": "minimize"}),
    ("history", 30, 1, quiet, {})]


def what_is_known(kinds, random):
    """The arms' means, and the fields that say something of them."""
    kernel = random.normal(size=(ARMS, 2))
    means = kernel @ [0.5, -0.3]
    loadings = random.normal(size=(ARMS, 1))
    past = (random.permutation(means) if "misleading" in kinds else means)[:, None]
    past = past + 0.5 * loadings * random.normal(size=40) + 0.6 * random.normal(size=(ARMS, 40))
    fields = {"exact": {"kernel": kernel}, "history": {"history": past},
              "weak": {"kernel": kernel + random.normal(size=kernel.shape)},
              "misleading": {"history": past}, "leaderboard": {"prior_mean": 50 + 9 * past[:, 0]}}
    return means, {name: value for kind in kinds for name, value in fields[kind].items()}


@pytest.mark.parametrize("case", range(len(CASES)), ids=lambda case: "-".join(
    str(getattr(part, "__name__", part)) for part in CASES[case][:4]))
def test_the_daemon_gives_what_the_equations_do(sampler, recommender, case):
    known, count, team, reward, more = CASES[case]
    random = np.random.default_rng(case)
    means, fields = what_is_known(known.split(), random)
    fields.update({name: value for name, value in more.items() if name != "task_count"})
    sampler.put("x", {"arms": list(range(ARMS)), "seed": case, **fields}).ok()
    published = sampler.post("x/rounds", {"count": count // team, "arms_per_task": team}).ok()
    arms = np.array([int(each["arm"]) for each in published["rounds"]])
    luck = np.repeat(random.normal(size=count // team), team) + random.normal(size=count)
    rewards = reward(means[arms] + 0.6 * luck, arms, random)
    carry(sampler, recommender, "x")
    rows = [{"round": number, "reward": each} for number, each in enumerate(rewards, 1)]
    recommender.post("x/feedback", rows).ok()

    reference = Reference(sampler.get("x/schedule").ok(), rewards, more.get("task_count"))
    tolerance = reference.seen.scale / 5
    finite = f"&task_count={more['task_count']}" if "task_count" in more else ""
    answer = recommender.get(f"x/recommendation?top={ARMS}&tolerance={tolerance}{finite}").ok()
    estimates, draws = reference.answer()
    lower, upper = np.quantile(draws, [0.05, 0.95], axis=0)
    # The walk over the grid keeps a few shapes that the rule for the whole grid leaves out, and
    # near a limit a body's deviation is that of one normal close to the mixture.
    slack = 0.008 if reward is right_or_wrong else 0.001
    assert max(abs(by_arm(answer, "estimate") - estimates) / (upper - lower)) < slack
    # The rest is counted over 16,384 draws, so a chance has a standard error of up to 0.004.
    for name, chance in (("lower", 0.05), ("upper", 0.95)):
        assert (draws < by_arm(answer, name)).mean(0) == pytest.approx(chance, abs=0.007), name
    merits = reference.sign * draws
    regrets = merits.max(1) - merits[:, int(answer["arm"])]
    assert answer["expected_regret"] == pytest.approx(regrets.mean(), abs=regrets.std() / 40)
    assert by_arm(answer, "probability_best") == pytest.approx(
        np.bincount(merits.argmax(1), minlength=ARMS) / len(merits), abs=0.01 + slack)
    assert answer["probability_within"] == pytest.approx(np.mean(regrets <= tolerance), abs=0.012)
