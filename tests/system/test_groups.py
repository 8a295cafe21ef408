"""Groups of tasks: how they are stored, and what they do to an answer."""
import numpy as np
import pytest
from support.daemons import carry


def create(sampler, recommender, arms, name="x", **settings):
    sampler.put(name, {"arms": list(arms), "schedule": "round_robin", "seed": 1, **settings}).ok()
    carry(sampler, recommender, name)


def rows_of(scores, arms):
    """`scores` is by group, task and arm."""
    return [{"arm": arms[arm], "task": f"{group}-{task}", "group": f"g{group}", "reward": score}
            for (group, task, arm), score in np.ndenumerate(scores) if not np.isnan(score)]


def groups_in(recommender, name="x"):
    return [row.get("group") for row in recommender.get(f"{name}/feedback").ok()["feedback"]]


def test_a_task_has_one_group_which_is_kept_and_exported(sampler, recommender):
    recommender.post("x/feedback?hold=true", {"round": 1, "reward": 1, "group": "=é"}).ok()
    create(sampler, recommender, "ab")
    sampler.post("x/rounds", {"tasks": ["t", "u"], "arms_per_task": 2}).ok()
    carry(sampler, recommender, "x")
    recommender.post("x/feedback", [{"round": n, "reward": 0} for n in (2, 3, 4)]).ok()
    assert groups_in(recommender)[2:] == [None, None]
    repeated = recommender.post("x/feedback?group_column=topic", csv="round,reward,topic\n3,0,7\n")
    assert repeated.ok() == {"accepted": 0, "duplicates": 1}
    recommender.post("x/feedback", {"round": 4, "reward": 0, "group": "8"}).refused(409, naming="7")
    recommender.post("x/feedback", {"round": 2, "reward": 0, "group": "8"}).refused(409, naming="é")
    rows = [{"arm": arm, "task": "v", "reward": 1, "group": arm} for arm in "ab"]
    recommender.post("x/observations", rows).refused(409, naming="an earlier row")
    recommender.post("x/observations", {**rows[0], "group": "g" * 257}).refused(422, naming="group")
    recommender.put("x/feedback", [{"round": 4, "reward": 0, "group": 8}]).ok()
    recommender.crash_and_restart()
    assert groups_in(recommender) == ["=é", "=é", "8", "8"]
    create(sampler, recommender, "ab", "y")
    exported = recommender.get("x/feedback?format=csv").body.decode()
    recommender.post("y/observations", csv=exported).ok()
    assert groups_in(recommender, "y") == groups_in(recommender)
    assert "group" not in recommender.get("x/schedule/copy").body.decode()


def test_winning_five_passages_of_eight_is_not_sure(sampler, recommender):
    scores = np.ones((8, 50, 2))
    scores[:5, 20:, 1] = scores[5:, 20:, 0] = 0
    table = "arm,task,passage,reward\n" + "".join(
        "{arm},{task},{group},{reward}\n".format(**row) for row in rows_of(scores, "ab"))
    create(sampler, recommender, "ab", reward_range=[0, 1])
    recommender.post("x/observations", csv=table).ok()
    plain = recommender.get("x/recommendation?tolerance=0").ok()
    assert plain["verdict"]["stop"] and plain["regret_bound"] is not None
    recommender.post("x/observations?group_column=passage", csv=table).ok()
    grouped = recommender.get("x/recommendation?tolerance=0").ok()
    # Five heads in eight throws of a coin, under a flat prior.
    assert grouped["probability_best"] == pytest.approx(0.746, abs=0.06)
    assert not grouped["verdict"]["stop"] and grouped["regret_bound"] is None


def test_groups_make_nothing_surer_where_scores_hardly_differ(sampler, recommender):
    rows = rows_of(np.ones((3, 5, 2)), "ab")
    widths = []
    create(sampler, recommender, "ab")
    for sent in ([{**row, "group": None} for row in rows], rows):
        recommender.post("x/observations", sent).ok()
        row = recommender.get("x/recommendation").ok()["ranking"][0]
        widths.append(row["upper"] - row["lower"])
    assert widths[1] > 0.9 * widths[0]


def dense_posterior(scores, deviations):
    """The means and the covariance of every arm on every group, and then overall, by dense algebra
    with the true deviations of arms, groups, parts, tasks and noise."""
    groups, tasks, arms = scores.shape
    g, t, a = (index[~np.isnan(scores)] for index in np.indices(scores.shape))
    asked_g, asked_a = np.divmod(np.arange((groups + 1) * arms), arms)
    of_arm, of_group, of_part, of_task, noise = np.square(deviations)

    def covariance(g1, a1, g2, a2):
        same_arm, same_group = a1[:, None] == a2, (g1[:, None] == g2) & (g2 < groups)
        return 1e3 + of_arm * same_arm + same_group * (of_group + of_part * same_arm)

    task = g * tasks + t
    seen = covariance(g, a, g, a) + of_task * (task[:, None] == task) + noise * np.eye(len(g))
    across = covariance(asked_g, asked_a, g, a)
    gain = np.linalg.solve(seen, across.T).T
    return ((gain @ scores[g, t, a]).reshape(-1, arms),
            covariance(asked_g, asked_a, asked_g, asked_a) - gain @ across.T)


@pytest.mark.parametrize("team", [1, 2, 6])
def test_answers_agree_with_dense_algebra(sampler, recommender, team):
    rng, arms, deviations = np.random.default_rng(team), "abcdef", (0.5, 1, 0.6, 0.8, 1)
    groups, tasks = 24, 48 // team
    scores = sum(rng.normal(0, deviation, shape) for deviation, shape in zip(deviations, [
        6, (groups, 1, 1), (groups, 1, 6), (groups, tasks, 1), (groups, tasks, 6)]))
    scores[rng.random(scores.shape).argsort(axis=2) >= team] = np.nan
    means, covariance = dense_posterior(scores, deviations)
    create(sampler, recommender, arms)
    recommender.post("x/observations", rows_of(scores, arms)).ok()
    for query, asked in [("", [groups]), ("group=g3", [3]), ("group=g1&group=g2&group=g1", [1, 2])]:
        mixing = np.kron(np.isin(np.arange(groups + 1), asked) / len(asked), np.eye(6))
        expected, doubt = mixing @ means.ravel(), mixing @ covariance @ mixing.T
        answer = recommender.get(f"x/recommendation?versus=c&{query}").ok()
        for row in answer["ranking"]:
            arm = arms.index(row["arm"])
            deviation = np.sqrt(doubt[arm, arm])
            assert row["estimate"] == pytest.approx(expected[arm], abs=0.6 * deviation)
            assert 0.8 < (row["upper"] - row["lower"]) / (3.29 * deviation) < 1.5
        lead = np.eye(6)[arms.index(answer["arm"])] - np.eye(6)[2]
        width = answer["versus"]["upper"] - answer["versus"]["lower"]
        assert width == pytest.approx(1.15 * 3.29 * np.sqrt(lead @ doubt @ lead), rel=0.3)


@pytest.mark.parametrize("sign, goal", [(1, "maximize"), (-1, "minimize")])
def test_each_group_gets_its_own_best_arm(sampler, recommender, sign, goal):
    means = np.array([[3, 0, 2.5], [0, 3, 2.5], [1, 1, 1.02]])
    noise = np.random.default_rng(1).normal(0, 0.3, (3, 40, 3))
    create(sampler, recommender, "abc", goal=goal)
    scores = sign * (means[:, None] + noise - noise.mean(axis=1, keepdims=True))
    recommender.post("x/observations", rows_of(scores, "abc")).ok()
    answer = recommender.get("x/recommendation?by=group").ok()
    assert [(row["group"], row["arm"]) for row in answer["groups"]] == [
        ("g0", "a"), ("g1", "b"), ("g2", "c")]
    assert answer["routing_gain"] == pytest.approx(1 / 3, abs=0.02)
    for row in answer["groups"]:
        alone = recommender.get(f"x/recommendation?group={row['group']}").ok()
        assert row["estimate"] == alone["ranking"][0]["estimate"]
        for figure in ("probability_best", "expected_regret"):
            assert row[figure] == pytest.approx(alone[figure], abs=0.02)
    assert answer["groups"][0]["probability_best"] > 0.99 > 0.6 > row["probability_best"]
    some = recommender.get("x/recommendation?by=group&group=g0&exclude=a").ok()
    assert ([row["arm"] for row in some["groups"]], some["routing_gain"]) == (["c"], 0)
    assert "a" in recommender.get("x/shortlist?group=g0").ok()["arms"]


def test_questions_that_cannot_be_answered_are_refused(sampler, recommender):
    create(sampler, recommender, "ab")
    empty = recommender.get("x/recommendation?by=group").ok()
    assert (empty["groups"], empty["routing_gain"]) == ([], None)
    recommender.post("x/observations", rows_of(np.ones((2, 1, 2)), "ab")).ok()
    for query, naming in [("group=", "group"), ("by=task", "group"),
                          ("group=g0&task_count=9", "task_count"),
                          ("by=group&estimator=empirical", "bayes")]:
        recommender.get(f"x/recommendation?{query}").refused(422, naming=naming)
    assert len(recommender.get("x/recommendation?by=group&display=true").ok()["groups"]) == 2
    new = recommender.get("x/recommendation?group=g9&group=g0&by=group&display=true").ok()
    assert len(new["groups"]) == 1 and any("g9" in warning for warning in new["warnings"])
    classic = recommender.get("x/recommendation?estimator=empirical").ok()
    assert any("groups" in warning for warning in classic["warnings"])


def specialists(sampler, recommender):
    """Arm n is right on 95% of group n, and otherwise on 60%. Task t has the truth t % 3."""
    random = np.random.default_rng(1)
    create(sampler, recommender, "abcde")
    recommender.post("x/observations", [
        {"arm": arm, "task": task, "group": f"g{task % 4}", "answer": int(
            task + (random.random() > (0.95 if place == task % 4 else 0.6)) * random.integers(1, 3)
        ) % 3} for place, arm in enumerate("abcde") for task in range(800)]).ok()


def check(recommender, tasks):
    recommender.post("x/gold", [{"task": task, "answer": task % 3} for task in tasks]).ok()


def test_a_specialist_does_not_fail_for_what_agreement_misses(sampler, recommender):
    specialists(sampler, recommender)
    check(recommender, range(100))
    for place, arm in enumerate("abcd"):
        answer = recommender.get(f"x/recommendation?group=g{place}&threshold=0.92").ok()
        assert {row["arm"]: row["call"] for row in answer["ranking"]}[arm] != "fail"


def test_a_group_is_checked_on_its_own_tasks(sampler, recommender):
    specialists(sampler, recommender)
    check(recommender, range(0, 800, 4))
    question = "x/recommendation?threshold=0.2&group="
    assert recommender.get(question + "g0").ok()["verdict"]["stop"]
    assert recommender.get(question + "g1").ok()["verdict"]["reason"] == "unchecked"
    assert b"checks of their own" in recommender.get(question + "g1&display=true").body
    assert b"you asked about." in recommender.get(question + "g0&by=group&display=true").body
    tasks = [int(row["task"]) for row in recommender.get("x/checks?group=g1").ok()["checks"]]
    assert [task % 4 for task in tasks] == [1] * 10
    check(recommender, tasks)
    assert recommender.get(question + "g1").ok()["verdict"]["stop"]


def test_a_group_without_scores_is_no_better_known_than_a_new_one(sampler, recommender):
    specialists(sampler, recommender)
    check(recommender, range(800))
    for groups in ("", "&group=other", "&group=g1&group=other"):
        answer = recommender.get(f"x/recommendation?threshold=0.2{groups}").ok()
        assert (answer["verdict"]["reason"], answer["threshold"]["pass"]) == ("too_early", 0)
