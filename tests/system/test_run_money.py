"""blindpick run keeps within --max-spend and --budget, and says what it has really paid."""
import json

import pytest

from support.cli import urls

pytest_plugins = ["support.desk"]

# Each arm's first trial is a hit of a cache.
CACHED_FIRST = ('cost=2; ! mkdir "seen-$1" 2>/dev/null || cost=0.01; [ $cost != 2 ] || sleep 0.1',
                'echo $cost >> bill', '''echo "{\\"score\\": $1, \\"cost\\": $cost}"''')


@pytest.mark.parametrize("steering", [[], ["--no-steer"]], ids=["steered", "oblivious"])
@pytest.mark.parametrize("limit, options", [(12, ["--price", "prices.csv", "--jobs", 24]),
                                            (9, ["--jobs", 30])], ids=["priced", "unpriced"])
def test_cheap_first_trials_do_not_open_the_gates(desk, limit, options, steering):
    desk.write("arms.txt", "1\n2\n")
    desk.write("prices.csv", "arm,price\n1,2\n2,2\n")
    desk.script(*CACHED_FIRST)
    result = desk.result(None, "--max-spend", limit, *options, *steering)
    spent = sum(map(float, desk.read("bill").split()))
    assert limit - 2 < spent <= limit and result["run"]["spent"] == pytest.approx(spent)
    assert result["run"]["ended_by"] == "spend"


def test_without_prices_more_trials_run_at_once_as_costs_come_in(desk):
    desk.script('touch "busy-$$"; sleep 0.05; ls busy-* | wc -l >> crowds; rm "busy-$$"',
                '''echo "{\\"score\\": $1, \\"cost\\": 1}"''')
    desk.run(None, "--max-spend", 40, "--jobs", 30, "--no-steer")
    crowds = list(map(int, desk.read("crowds").split()))
    assert crowds[:4] == [1] * 4 and 1 < max(crowds) <= 10 and len(crowds) == 40


def test_a_failure_without_a_price_is_not_free(desk):
    desk.script('[ $(($(wc -l < calls) % 2)) = 0 ] || exit 1',
                '''echo "{\\"score\\": $1, \\"cost\\": 1}"''')
    result = desk.result(None, "--max-spend", 10)
    assert (len(desk.calls), result["run"]["spent"]) == (10, 10)
    assert "counting 5 that gave no cost" in desk.run(None, "--max-spend", 10).stdout


def test_a_rate_limit_costs_only_what_it_reports(desk):
    desk.script('''[ "$(wc -l < calls)" != 2 ] || { echo '{"cost": 0.5}'; exit 75; }''',
                '''echo "{\\"score\\": $1, \\"cost\\": 1}"''')
    for _ in range(2):
        run = desk.result(5, "--retry-wait", 0.01)["run"]
        assert (run["trials"], run["failed"], run["spent"]) == (5, 0, 5.5)


def test_prices_steer_the_schedule_only_where_money_is_limited(desk):
    desk.write("prices.csv", "arm,price\n1,1\n2,1\n9,30\n")
    options = ["--price", "prices.csv", "--arms-per-task", 1]
    assert "5,000,000" not in desk.run(30, *options).stdout
    desk.run(30, *options, "--max-spend", 1000, "--state", "other")
    arms = [arm for arm, _ in desk.calls]
    assert arms[:30].count("9") == 10 and arms[30:].count("9") < 6
    assert desk.result(40, *options)["run"]["new_trials"] == 10


def test_a_line_that_was_torn_does_not_keep_the_run_from_resuming(desk):
    desk.run(6)
    lines = desk.read("blindpick-run/trials.jsonl").splitlines(keepends=True)
    desk.write("blindpick-run/trials.jsonl", "".join([*lines[:3], lines[3][:25], *lines[3:]]))
    assert desk.result(8)["feedback"] == len(desk.calls) == 8


def test_rounds_that_were_drawn_ahead_are_not_spent(desk, sampler, recommender):
    desk.write("prices.csv", "arm,price\n1,1\n2,1\n9,1\n")
    desk.script('''echo "{\\"score\\": $1.${2#t}, \\"cost\\": 0.25}"''')
    options = ["--name", "x", "--price", "prices.csv", "--tolerance", 1, "--max-spend", 90]
    result = desk.result(None, *options, env=urls(sampler, recommender))
    spent = len(desk.calls) / 4
    experiment = recommender.get("x").ok()
    assert experiment["account"] == {"trials": len(desk.calls), "spent": spent, "max_spend": 90}
    assert result["spent"] == result["run"]["spent"] == spent < 20 < experiment["spent"]
    assert json.loads(desk.ask("recommend", "--json").stdout)["spent"] == spent
    assert f"Spent: {spent:g}" in desk.run(None, *options).stdout


def test_the_account_is_replaced_whole_and_checked(desk, sampler, recommender):
    recommender.put("x/account", {"trials": 1}).refused(404)
    desk.run(3, "--name", "x", env=urls(sampler, recommender))
    for body, naming in [({"spent": 1}, "trials"), ({"trials": 1, "spent": -1}, "spent")]:
        recommender.put("x/account", body).refused(422, naming=naming)
    recommender.put("x/account", {"trials": 7, "spent": 0.5}).ok()
    recommender.kill()
    recommender.start()
    assert recommender.get("x").ok()["account"] == {"trials": 7, "spent": 0.5, "max_spend": None}
    assert recommender.get("x/recommendation").ok()["spent"] == 0.5


@pytest.mark.parametrize("options", [["--select", 2], ["--estimator", "empirical"]])
def test_a_question_that_has_no_answer_is_refused_before_anything_is_made(desk, options):
    desk.write("prices.csv", "arm,price\n1,1\n2,2\n9,10\n")
    refused = desk.run(9, "--price", "prices.csv", "--good-enough", 1, *options, status=2)
    assert "--good-enough" in refused.stderr and not desk.has("blindpick-run")
