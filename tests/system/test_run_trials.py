"""blindpick run with providers that fail, limit rates, talk too much and send bills."""
import json
from collections import Counter

import pytest

from support.cli import processes_in
from support.desk import SCORE, TASKS

pytest_plugins = ["support.desk"]

PRICES = "arm,price\n1,1\n2,2\n9,10\n"


def rows(result):
    return {row["arm"]: row for row in result["ranking"]}


def test_an_arm_that_only_ever_failed_is_not_the_pick(desk):
    desk.write("past.csv", "arm,a,b,c\n1,1,2,1\n2,2,2,3\n9,9,8,9\n")
    desk.arms = ["--history", "past.csv"]
    desk.script('[ "$1" != 9 ] || exit 1', SCORE)
    done = desk.run(24, "--seed", 1)
    failed = Counter(arm for arm, _ in desk.calls)["9"]
    assert done.stdout.startswith("Recommended: 2\n")
    assert f"  9: {failed} of {failed} failed\n" in done.stdout
    result = desk.result(24, "--seed", 1, "--select", 2)
    assert result["arms"] == ["2", "1"]
    assert result["run"]["failures"] == [{"arm": "9", "failed": failed, "scored": 0}]


def test_one_failure_does_not_let_the_run_be_sure_without_that_arm(desk):
    desk.write("arms.txt", "1\n2\n3\n4\n5\n6\n7\n30\n50\n")
    desk.script('[ "$1" != 50 ] || [ "$(grep -c ^50 calls)" -gt 2 ] || exit 1', SCORE)
    result = desk.result(200, "--tolerance", 1, "--seed", 1)
    assert (result["arm"], result["run"]["ended_by"]) == ("50", "tolerance")


def test_the_findings_are_printed(desk):
    desk.script("echo 1")
    findings = desk.result(12)["findings"]
    assert findings and all(finding["detail"] in desk.run(12).stdout for finding in findings)


def test_a_failure_can_count_as_a_score_and_that_can_be_undone(desk):
    desk.write("tasks.txt", "t0\nt1\nt2\nt3\n")
    desk.script('[ "$1" != 9 ] || [ "$2" = t0 ] || exit 1', 'echo "$1"')
    for options, mean, count in [(["--failure-score", -1], 1.5, 4),
                                 (["--failure-score", -5], -1.5, 4),
                                 ([], 2.25, 4), (["--failure-score", 1], 3, 4)]:
        row = rows(desk.result(12, "--no-steer", *options))["9"]
        assert (row["observed_mean"], row["pulls"]) == (mean, count)
    assert "3 failed: see" in desk.run(12, "--failure-score", 1).stdout
    desk.script('echo "$1"')
    result = desk.result(15, "--failure-score", 1, "--retry-failed")
    assert rows(result)["9"]["observed_mean"] == 9 and len(desk.calls) == 15


def test_a_rate_limit_costs_nothing_and_the_others_go_on(desk):
    desk.script('''[ "$1" != 9 ] || [ "$(grep -vc ^9 calls)" = 8 ] || exit 75''', SCORE)
    result = desk.result(12, "--no-steer", "--retry-wait", 0.02, "--max-failures", 1)
    assert {arm: row["pulls"] for arm, row in rows(result).items()} == {"1": 4, "2": 4, "9": 4}
    assert len(desk.calls) > len(desk.trials) == 12 and result["run"]["failed"] == 0


def test_the_wait_grows_and_in_the_end_the_arm_is_left_for_later(desk):
    desk.script('[ "$1" != 9 ] || { date +%s.%N >> times; exit 75; }', SCORE)
    result = desk.result(12, "--no-steer", "--retry-wait", 0.05, "--max-wait", 0.3, status=7)
    times = [float(time) for time in desk.read("times").split()]
    assert 2 <= len(times) <= 4 and result["run"]["ended_by"] == "rate_limit"
    assert all(b - a >= 0.05 * 2 ** n for n, (a, b) in enumerate(zip(times, times[1:])))
    desk.script(SCORE)
    assert desk.result(12)["run"]["new_trials"] == 4


@pytest.mark.parametrize("options, lock", [(["--arm-jobs", 1], "$1"),
                                           (["--group-jobs", "1,[2]=1", "--group-jobs", "9=1"],
                                            "$(($1 > 2))")], ids=["arm", "group"])
def test_jobs_can_be_limited_by_arm_and_by_group(desk, options, lock):
    desk.script(f"mkdir lock-{lock} || exit 1",
                'while [ "$(wc -l < calls)" -lt 2 ]; do sleep 0.01; done', "sleep 0.02",
                f"rmdir lock-{lock}", SCORE)
    assert desk.result(12, "--jobs", 6, *options)["feedback"] == 12
    assert "as in gpt-*=2" in desk.run(12, "--group-jobs", "9", status=3).stderr


def test_output_is_capped(desk):
    desk.script("yes | head -c 20000000 | tee /dev/stderr", "echo last words")
    desk.run(1, status=1)
    kept = [path.read_bytes() for path in (desk.folder / "blindpick-run/output").iterdir()]
    assert [len(content) for content in kept] == [256 * 1024] * 2
    assert any(content.endswith(b"y\nlast words\n") for content in kept)
    assert "timed out" in desk.run(2, "--timeout", 0.2, command=["yes", "{arm}"], status=1).stderr


def test_background_children_end_with_their_trial(desk):
    desk.script('for old in $(cat children); do ! kill -0 "$old" || exit 1; done',
                "sleep 600 & echo $! >> children", "setsid sleep 600 & echo $! >> children", SCORE)
    assert desk.result(3)["feedback"] == 3 and processes_in(desk.folder) == []


def test_a_json_line_gives_the_score_and_the_cost(desk):
    cases = {"both": ('{"score": 2, "cost": 0.5, "note": "x"}', 2, 0.5),
             "word": ('{"score": true}', 1, None),
             "long": ('{"score": 3, "answer": "%s"}' % ("x" * 50000), 3, None),
             "refund": ('{"score": 4, "cost": -1}', 4, None),
             "null": ('{"score": null, "cost": 0.25}', None, 0.25),
             "text": ('{"score": "1"}', None, None), "cut": ('{"score": 1', None, None)}
    desk.write("arms.txt", "only\n")
    desk.write("tasks.txt", "\n".join(cases))
    for task, (line, _, _) in cases.items():
        desk.write(task, line)
    desk.script('cat "$2"')
    done = desk.run(7, "--json")
    assert {trial["task"]: (trial["score"], trial.get("cost")) for trial in desk.trials} == {
        task: case[1:] for task, case in cases.items()}
    # The five without a cost count as the highest one at the time.
    assert 0.75 + 5 * 0.25 <= json.loads(done.stdout)["run"]["spent"] <= 0.75 + 5 * 0.5
    assert '"cost" that is not' in done.stderr


@pytest.mark.parametrize("jobs", [1, 4])
def test_prices_count_against_the_money(desk, jobs):
    desk.write("prices.csv", PRICES)
    price = {"1": 1, "2": 2, "9": 10}
    for limit in 40, 70:
        result = desk.result(None, "--price", "prices.csv", "--max-spend", limit, "--jobs", jobs)
        spent = sum(price[arm] for arm, _ in desk.calls)
        assert limit - 10 < spent == result["run"]["spent"] <= limit
        assert result["run"]["ended_by"] == "spend"


def test_reported_costs_count_in_place_of_prices(desk):
    desk.script('''echo "{\\"score\\": $1, \\"cost\\": 0.1}"''')
    result = desk.result(None, "--max-spend", 0.7, "--jobs", 4)
    assert (result["run"]["ended_by"], len(desk.calls)) == ("spend", 7)
    assert "9 trials cost 0.9 of the 0.95 allowed" in desk.run(None, "--max-spend", 0.95).stdout
    desk.script(SCORE)
    assert "printed no cost" in desk.run(None, "--max-spend", 5, status=3).stderr
    assert len(desk.calls) == len(desk.trials) == 10


def test_the_question_can_be_about_money(desk):
    desk.write("prices.csv", PRICES)
    desk.script('echo "$1.0${2#t}"')

    def result(*options):
        return desk.result(60, "--price", "prices.csv", "--seed", 1, *options)

    assert result()["arm"] == "9"
    assert result("--price-weight", 0.95)["arm"] == "2"
    assert result("--good-enough", 7.5)["arm"] == "2"
    assert result("--versus", 2)["versus"]["lead"] == pytest.approx(7, abs=0.2)
    assert len(result("--top", 2)["ranking"]) == 2 and len(desk.calls) == 60
    desk.write("prices.csv", "arm,price\n1,1\n2,20\n9,10\n")
    assert rows(result())["2"]["price"] == 20


def test_dear_arms_are_not_tried_and_pulls_can_be_capped(desk):
    desk.write("prices.csv", PRICES)
    options = ["--price", "prices.csv", "--max-price", 5]
    result = desk.result(60, *options, "--max-pulls", 7)
    assert Counter(arm for arm, _ in desk.calls) == {"1": 7, "2": 7}
    assert (result["arm"], result["run"]["ended_by"]) == ("2", "tasks")
    assert "another --max-pulls" in desk.run(60, *options, "--max-pulls", 8, status=5).stderr


def test_observed_scores_count_and_are_not_paid_for(desk):
    had = [(arm, task) for arm in "29" for task in TASKS[:30]]
    sheet = "arm,task,reward\n" + "".join(f"{arm},{task},{arm}.{task[1:]}\n" for arm, task in had)
    desk.write("had.csv", sheet + "9,elsewhere,9\nstranger,t1,0\n")
    done = desk.run(25, "--observed", "had.csv", "--json")
    assert "1 of its 62 scores are not of this run's arms, such as 'stranger'" in done.stderr
    assert sum(row["pulls"] for row in json.loads(done.stdout)["ranking"]) == 25 + 60
    result = desk.result(200)  # the recommender remembers them
    assert len(set(desk.calls) | set(had)) == len(desk.calls) + len(had) == 120
    assert {arm: row["pulls"] for arm, row in rows(result).items()} == {"1": 40, "2": 40, "9": 40}


def test_the_trials_of_one_run_are_observed_scores_for_another(desk):
    desk.script('[ "$(wc -l < calls)" != 2 ] || exit 1',
                '''echo "{\\"score\\": $1, \\"cost\\": 1}"''')
    desk.run(12)
    result = desk.result(200, "--state", "next", "--observed", "blindpick-run/trials.jsonl")
    # The failed one counts too.
    assert (result["run"]["observed"], result["run"]["trials"]) == (12, 108)


def test_a_range_bounds_the_answer_and_fails_a_score_outside_it(desk):
    answer = desk.result(30, "--reward-range", "1,3", "--no-steer")
    assert answer["arm"] == "2" and answer["regret_bound"] is not None
    assert all(1 <= row["lower"] <= row["upper"] <= 3 for row in answer["ranking"])
    assert {trial["arm"] for trial in desk.trials if trial["failure"]} == {"9"}
    assert all("outside the range 1 to 3" in trial["failure"]
               for trial in desk.trials if trial["arm"] == "9")
    assert "reward" in desk.run(40, "--reward-range", "0,10", status=5).stderr
