"""A question may list more arms than an address has room for."""
from urllib.parse import urlencode

import pytest

from support.cli import blindpick_json, urls
from support.daemons import carry

pytest_plugins = ["support.desk"]


@pytest.mark.parametrize("route, more", [("recommendation", "top=3"), ("shortlist", "rounds=40")])
def test_the_body_of_a_post_is_read_as_a_query(sampler, recommender, route, more):
    arms = ["a b", "c+d", "e&f=g", "é", "x"]
    sampler.put("x", {"arms": arms}).ok()
    rounds = sampler.post("x/rounds", {"count": 30}).ok()["rounds"]
    carry(sampler, recommender, "x")
    recommender.post("x/feedback", [
        {"round": row["round"], "reward": row["round"] % 3 - arms.index(row["arm"])}
        for row in rounds]).ok()
    query = urlencode({"exclude": arms[:3]}, doseq=True) + "&" + more
    by_post = recommender.post(f"x/{route}", query.encode()).ok()
    assert by_post == recommender.get(f"x/{route}?{query}").ok()
    assert by_post != recommender.get(f"x/{route}?{more}").ok()
    for body, status in (b"novelty=1", 422), (b"exclude=%ff", 400), (b"exclude=a\0b", 400):
        recommender.post(f"x/{route}", body).refused(status)


@pytest.mark.parametrize("steers", [[], ["--steer"]])
def test_a_run_joins_for_three_of_many_arms(desk, sampler, recommender, steers):
    sampler.put("x", {"arms": [str(arm) for arm in range(3000)]}).ok()
    desk.arms = ["--name", "x", "--only", "1,2,9"]
    env = urls(sampler, recommender)
    result = desk.result(24, *steers, env=env)
    assert [row["arm"] for row in result["ranking"]] == ["9", "2", "1"]
    assert result["run"]["report"] and set(dict(desk.calls)) == {"1", "2", "9"}
    assert blindpick_json("recommend", "--state", "blindpick-run", cwd=desk.folder)["arm"] == "9"
