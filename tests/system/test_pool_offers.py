"""Which of a pool's experiments want an arm, and how its work is spread."""
import numpy as np
import pytest
from support.cli import blindpick_json
from support.pools import P, history, priors, wanted


def test_wanted_lists_exactly_those_that_take_the_offer(sampler):
    """Each experiment has a twin on another pool, to which every arm is really offered."""
    kinds = {"auto": {}, "even": {"schedule": "round_robin"}, "best": {"schedule": "optimal"},
             "short": {"max_rounds": 3}, "capped": {"max_pulls": 1}, "drawn": {"schedule": "john"}}
    for pool in ("crowd", "twin"):
        sampler.put(f"/v1/pools/{pool}", {"history": history(arms=40)}).ok()
        for seed, (kind, fields) in enumerate(kinds.items()):
            sampler.put(f"{pool}-{kind}", {"pool": pool, "seed": seed, **fields}).ok()
    rng = np.random.default_rng(3)
    sizes = set()
    for arm in (f"w{n}" for n in [*rng.integers(40, size=60), *rng.integers(5, size=120)]):
        listed = wanted(sampler, arm)
        offers = {kind: sampler.post(f"twin-{kind}/rounds", {"offer": arm}) for kind in kinds}
        assert sorted(listed) == sorted(f"crowd-{kind}" for kind, reply in offers.items()
                                        if reply.status == 200 and reply.json["rounds"])
        for name in listed:
            assert sampler.post(f"{name}/rounds", {"offer": arm}).ok()["rounds"]
        sizes.add(len(listed))
    assert {0, 1, 2, 3} <= sizes


@pytest.mark.parametrize("comers, verdict", [("abcd", "passed"), ("a", "steered")])
def test_offers_steer_only_where_some_arms_get_far_more_than_their_share(sampler, comers, verdict):
    sampler.put("job", {"arms": list("abcd"), "max_rounds": 30}).ok()
    rng = np.random.default_rng(1)
    while sampler.post("job/rounds", {"offer": rng.choice(list(comers))}).status == 200:
        pass
    audit = blindpick_json("audit", "--file", "-", stdin=sampler.get("job/schedule").body.decode(),
                           status=None)
    assert audit["verdict"] == verdict


def test_seeds_spread_the_work_and_nothing_else_does(sampler):
    past = history(arms=1500, tasks=20)
    sampler.put(P, {"history": past}).ok()

    def arms_of(name, **fields):
        sampler.put(name, fields).ok()
        rounds = sampler.post(f"{name}/rounds", {"count": 50}).ok()["rounds"]
        return [each["arm"] for each in rounds]

    jobs = [arms_of(f"job{seed}", pool="crowd", seed=seed) for seed in range(10)]
    assert arms_of("again", pool="crowd", seed=0) == jobs[0]
    used = set().union(*jobs)
    assert len(used) > 1.3 * len(set(arms_of("alone", history=past)))
    means = {arm: prior["mean"] for arm, prior in priors(sampler, "alone").items()}
    assert min(means[arm] for arm in used) > np.quantile(list(means.values()), 0.7)
