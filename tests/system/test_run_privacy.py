"""What blindpick run lets a sampler see that is not its own."""
import json

import pytest

from support.cli import blindpick, urls
from support.daemons import carry
from support.databases import stored_bytes
from support.desk import SCORE, TASKS, Desk
from support.recorder import Recorder

pytest_plugins = ["support.desk"]

HISTORY = "arm,a,b,c\n1,1,2,1\n2,2,2,3\n9,9,8,9\n"
SAME = ["--name", "x", "--seed", 3]


@pytest.fixture
def watch(launch, tmp_path):
    """watch(play) gives the requests that a new sampler got while play(desk, env) ran."""
    folders = (tmp_path / f"desk-{number}" for number in range(100))

    def watched(play):
        with Recorder(launch("sampler")) as recorder:
            play(Desk(next(folders)), urls(recorder, launch("recommender")))
            return recorder.requests

    return watched


def test_scores_failures_and_an_early_stop_change_nothing_at_the_sampler(watch):
    def plain(desk, env):
        assert desk.result(90, *SAME, env=env)["run"]["ended_by"] == "budget"

    def sure_early(desk, env):
        desk.script('echo "-$1.${2#t}"')
        result = desk.result(90, *SAME, "--tolerance", 0.1, "--jobs", 3, env=env)
        assert result["run"]["ended_by"] == "tolerance" and len(desk.calls) < 90

    def failing_and_resumed(desk, env):
        desk.script('[ "$(wc -l < calls)" != 2 ] || exit 75',
                    '[ "$(wc -l < calls)" -le 5 ] || exit 1', SCORE)
        desk.run(90, *SAME, "--max-failures", 2, "--retry-wait", 0.01, env=env, status=1)
        desk.script(SCORE)
        assert desk.result(90, *SAME, "--retry-failed", env=env)["run"]["trials"] == 90
        desk.ask("recommend", env=env)

    def broken_and_mended(desk, env):
        desk.run(90, *SAME, env=env, command=["false", "{arm}", "{task}"], status=1)
        desk.run(90, *SAME, "--tolerance", 0.1, env=env)

    views = [watch(play) for play in (plain, sure_early, failing_and_resumed, broken_and_mended)]
    assert b"/rounds" in views[0] and views == [views[0]] * 4


def test_the_sampler_hears_nothing_once_the_first_trial_has_started(desk, sampler, recommender):
    trials_at_event = []

    def on_event(event):
        trials_at_event.append(len(desk.calls) if desk.has("calls") and event != "close" else 0)
        if event == "close":
            desk.write("hung-up", "")

    desk.script("while [ ! -e hung-up ]; do sleep 0.01; done", SCORE)
    with Recorder(sampler, on_event) as recorder:
        assert desk.result(20, "--timeout", 30, env=urls(recorder, recommender))["feedback"] == 20
    assert set(trials_at_event) == {0}


def test_what_trials_really_cost_changes_nothing_at_the_sampler(watch):
    def costing(cost, trials):
        def play(desk, env):
            desk.write("prices.csv", "arm,price\n1,1\n2,1\n9,1\n")
            desk.script(f'''echo "{{\\"score\\": $1, \\"cost\\": {cost}}}"''')
            desk.run(None, *SAME, "--price", "prices.csv", "--max-spend", 12, env=env)
            assert len(desk.calls) == trials
        return play

    assert watch(costing(3, 4)) == watch(costing(0.5, 12))


def test_a_higher_budget_and_a_new_arm_do_not_tell_how_far_the_run_got(watch):
    def going(*options):
        def play(desk, env):
            desk.run(60, *SAME, *options, env=env)
            desk.write("arms.txt", "1\n2\n9\n12\n")
            assert desk.result(90, *SAME, *options, env=env)["arm"] == "12"
        return play

    assert watch(going()) == watch(going("--tolerance", 0.1))


def test_observed_pairs_are_not_shown_unless_asked(watch):
    def having(arm, *options):
        def play(desk, env):
            desk.write("had.csv", "arm,task,score\n" + "".join(f"{arm},{t},5\n" for t in TASKS))
            desk.run(30, *SAME, "--observed", "had.csv", *options, env=env)
            assert arm not in dict(desk.calls) and len(desk.calls) == (30 if options else 20)
        return play

    unaware = watch(lambda desk, env: desk.run(30, *SAME, env=env))
    assert watch(having("1")) == watch(having("9")) == unaware
    assert watch(having("1", "--reveal-observed")) != unaware


def test_it_says_what_it_sends_before_sending(desk, sampler, recommender):
    desk.write("past.csv", HISTORY)
    desk.arms = ["--history", "past.csv"]
    unannounced = []

    def on_event(_):
        said = desk.read("log")
        if not ("the history" in said and "pseudonyms" in said):
            unannounced.append(recorder.sent)

    with Recorder(sampler, on_event) as recorder:
        with desk.start(6, env=urls(recorder, recommender)) as run:
            assert run.wait() == 0
    assert b"9,9,8,9" in recorder.sent and not any(b"PUT" in sent for sent in unannounced)


def test_hidden_tasks_stay_here(desk, sampler, recommender):
    lines = [f"secret {number}" for number in range(6)]
    desk.write("tasks.txt", "\n".join(lines[:4]))
    desk.write("had.csv", "arm,task,score\n9,secret 1,9\n9,secret 5,9\n")
    desk.write("prices.csv", "arm,price\n1,1\n2,1\n9,1\n")
    desk.script('echo "$1"')
    options = ["--name", "x", "--observed", "had.csv", "--price", "prices.csv", "--price-weight",
               "0.125", "--arms-per-task", 2]
    with Recorder(sampler) as recorder:
        env = urls(recorder, recommender)
        desk.run(5, *options, env=env)
        desk.write("tasks.txt", "\n".join(reversed(lines)))
        result = desk.result(50, *options, env=env)  # they stay hidden
    assert b"secret" not in recorder.sent + stored_bytes(sampler) and b"0.125" not in recorder.sent
    assert len(set(desk.calls)) == len(desk.calls) == 16 and result["price_weight"] == 0.125
    assert sum(row["pulls"] for row in result["ranking"]) == 18
    line_of = {name: line for line, name in
               json.loads(desk.read("blindpick-run/pseudonyms.json")).items()}
    assert sorted((row["arm"], line_of[row["task"]]) for row in
                  recommender.get("x/feedback?status=counted").ok()["feedback"]
                  ) == sorted(desk.calls)


def test_the_price_weight_is_private_unless_it_is_revealed(watch):
    def weighing(weight, *options):
        def play(desk, env):
            desk.write("past.csv", HISTORY)
            desk.write("prices.csv", "arm,price\n1,1\n2,2\n9,10\n")
            desk.arms = ["--history", "past.csv", "--price", "prices.csv"]
            result = desk.result(12, *SAME, "--price-weight", weight, *options, env=env)
            assert result["price_weight"] == weight
        return play

    assert watch(weighing(0.125)) == watch(weighing(3))
    assert b"0.125" in watch(weighing(0.125, "--reveal-weight"))


def scores_at(recommender, result):
    """A trial whose round another sampler does not draw again is an observation there."""
    status = recommender.get(result["run"]["name"]).ok()
    return status["feedback"] + status["observations"]


def test_a_local_run_stays_local_until_it_is_told_to_move(desk, sampler, recommender):
    desk.run(9)
    with Recorder(sampler) as to_sampler, Recorder(recommender) as to_recommender:
        env = urls(to_sampler, to_recommender)
        assert "stays with its own daemons" in desk.run(12, env=env).stderr
        desk.ask("export", env=env)
        flags = ["--sampler", to_sampler.url, "--recommender", to_recommender.url]
        assert "--move" in desk.run(12, *flags, status=5).stderr
        assert to_sampler.sent == to_recommender.sent == b""
        moved = desk.result(12, "--move", env=env)
        assert scores_at(recommender, moved) == len(desk.calls) == 12
        assert desk.result(15)["feedback"] == len(desk.calls) > 12  # and now it stays with those
    assert scores_at(recommender, moved) == len(desk.calls)


def test_a_run_does_not_follow_the_environment_to_other_daemons(desk, launch, sampler, recommender):
    desk.run(6, "--name", "x", env=urls(sampler, recommender))
    others = launch("sampler"), launch("recommender")
    for env in urls(others[0], recommender), urls(sampler, others[1]):
        assert "--move" in desk.run(9, env=env, status=5).stderr
    assert [other.get("x").status for other in others] == [404, 404]
    for daemon in sampler, recommender:
        daemon.delete("x").ok()
    assert "--move" in desk.run(6, status=5).stderr
    assert sampler.get("x").status == 404 and len(desk.calls) == 6


def test_a_requester_joins_what_the_platform_created(desk, launch, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("platform-token-0123456789 admin\nrequester-token-0123456789 requester\n")
    sampler = launch("sampler", flags=["--token-file", tokens], token="platform-token-0123456789")
    recommender = launch("recommender")
    env = {**urls(sampler, recommender), "BLINDPICK_SAMPLER_TOKEN": "requester-token-0123456789"}
    assert "--name" in desk.run(9, env=env, status=6).stderr
    desk.arms = []
    assert "no experiment x" in desk.run(9, "--name", "x", env=env, status=4).stderr
    sampler.put("x", {"arms": ["1", "2", "3", "9"], "goal": "minimize", "max_rounds": 20}).ok()
    early = sampler.post("x/rounds", {"tasks": ["t1", "theirs"], "available": ["3"]}).ok()["rounds"]
    carry(sampler, recommender, "x")
    recommender.post("x/feedback", {"round": early[0]["round"], "reward": 3.1}).ok()
    assert "minimize" in desk.run(9, "--name", "x", "--goal", "maximize", env=env, status=5).stderr
    result = desk.result(50, "--name", "x", "--exclude", 1, env=env)
    assert (result["arm"], result["run"]["ended_by"], result["feedback"]) == ("2", "sampler", 19)
    assert len(desk.calls) == 18 and ("3", "t1") not in desk.calls and "1" not in dict(desk.calls)
    assert sampler.get("x").ok()["active_arms"] == 4
    sampler.patch("x", {"max_rounds": 30}).ok()
    assert "A higher --budget asks" in desk.run(50, "--name", "x", "--exclude", 1, env=env).stdout
    assert desk.result(51, "--name", "x", "--exclude", 1, env=env)["run"]["new_trials"] == 10


def test_a_name_that_has_scores_is_not_joined_by_mistake(desk, tmp_path, sampler, recommender):
    env = urls(sampler, recommender)
    desk.run(6, "--name", "x", env=env)
    other = Desk(tmp_path / "other").run(6, "--name", "x", "--seed", 2, env=env, status=5)
    assert "leave out the arms" in other.stderr
    assert "its scores count" in Desk(tmp_path / "same").run(6, "--name", "x", env=env).stderr


def test_a_round_that_the_platform_voids_does_not_stop_the_run(desk, sampler, recommender):
    env = urls(sampler, recommender)
    desk.script('[ "$(wc -l < calls)" -le 3 ] || exit 1', SCORE)
    desk.run(12, "--name", "x", "--max-failures", 1, env=env, status=1)
    for number in 2, 12:
        sampler.post(f"x/rounds/{number}/void").ok()
    blindpick("relay", "--once", env=env)
    desk.script(SCORE)
    assert desk.result(12, env=env)["feedback"] == 11 and len(desk.calls) == 11


def test_task_lines_go_out_only_when_asked_for(watch):
    assert b'"t7"' not in watch(lambda desk, env: desk.run(120, *SAME, env=env))
    assert b'"t7"' in watch(lambda desk, env: desk.run(120, *SAME, "--reveal-tasks", env=env))


def test_a_run_that_moves_leaves_its_task_lines_behind(desk, sampler, recommender):
    desk.run(9)
    with Recorder(sampler) as recorder:
        result = desk.result(30, "--move", env=urls(recorder, recommender))
    assert result["feedback"] == len(set(desk.calls)) == len(desk.calls)
    assert b"hidden-" in recorder.sent
    assert not any(f'"{t}"'.encode() in recorder.sent for t in TASKS)


def test_runs_that_share_an_experiment_share_no_pseudonym(tmp_path, sampler, recommender):
    sampler.put("x", {"arms": ["1", "2", "9"]}).ok()
    for name in "ab":
        desk = Desk(tmp_path / name)
        desk.arms = []
        desk.write("tasks.txt", f"{name}1\n{name}2\n")
        desk.script('echo "$1"')
        desk.run(6, *SAME, env=urls(sampler, recommender))
        assert len(desk.calls) == 6
    assert len({row["task"] for row in recommender.get("x/feedback").ok()["feedback"]}) == 4
