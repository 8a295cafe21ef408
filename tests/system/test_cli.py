"""The commands that stand for routes, against real daemons."""
import csv
import functools
import io
import json
import os
import re
import stat

import pytest

from support.certificates import make_certificate
from support.cli import blindpick, blindpick_json, dead_url, on_terminal, urls
from support.paths import BIN, ROOT

KERNEL = "arm,x,y\nann,1,0\nbo,0,1\ncy,0.7,0.7\n"


@pytest.fixture
def cli(sampler, recommender, tmp_path):
    return functools.partial(blindpick, env=urls(sampler, recommender), cwd=tmp_path)


@pytest.fixture
def birds(cli):
    """Six rounds, relayed: ann, bo and cy twice each in some order."""
    cli("create", "birds", "ann", "bo", "cy", "--schedule", "round_robin")
    rounds = json.loads(cli("assign", "birds", *"abcdef", "--json").stdout)["rounds"]
    cli("relay", "--once")
    return rounds


def table(output):
    return [re.split(r" {2,}", line.strip()) for line in output.splitlines()]


def commands():
    section = blindpick("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in section.splitlines()]


def test_the_manuals_example_runs(sampler, recommender, tmp_path):
    script = re.search(r"## The client.*?```sh\n(.*?)```", (ROOT / "docs/platform.md").read_text(),
                       re.DOTALL)[1]
    env = {**urls(sampler, recommender), "PATH": f"{BIN}:{os.environ['PATH']}"}
    assert "Recommended: cy" in blindpick("-ec", script, program="sh", env=env, cwd=tmp_path).stdout


def test_every_command_has_regular_help():
    assert {"create", "assign", "stop", "feedback", "recommend", "list", "relay", "run", "replay",
            "demo", "token"} <= set(commands())
    for command in commands():
        text = blindpick(command, "--help").stdout
        assert text.startswith(f"Usage: blindpick {command} ")
        options = re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)
        assert "--help" in options and len(options) == len(set(options))
        assert max(map(len, text.split("Examples:")[0].splitlines())) <= 80
    assert blindpick("help", "run").stdout == blindpick("run", "-h").stdout
    assert re.fullmatch(r"blindpick \d+\.\d+\.\d+\n", blindpick("--version").stdout)


@pytest.mark.parametrize("words, cause", [
    (["frobnicate"], 'unknown command "frobnicate"'),
    (["recommend"], "needs NAME"),
    (["recommend", "a", "b"], 'unexpected argument "b"'),
    (["recommend", "a", "--top"], "--top needs a value"),
    (["recommend", "a", "--top", "-1"], "not a whole number"),
    (["recommend", "a", "--top=1", "--top=2"], "given twice"),
    (["recommend", "a", "--tolerance", "nan"], "not a number"),
    (["recommend", "a", "--estimator", "magic"], "least_squares"),
    (["recommend", "a", "--json=1"], "takes no value"),
    (["recommend", "a", "-x"], "unknown option -x"),
    (["recommend", "a", "--recommender-token=secret"], "unknown option --recommender-token\n"),
    (["create", "a"], "name the arms"),
    (["create", "a", "--from-json", "-", "--seed", "1"], "no other settings"),
    (["assign", "a", "t", "--count", "2"], "one of"),
    (["feedback", "a", "--round", "1"], "--reward"),
    (["arms", "drop", "a", "b"], "not add, retire or restore"),
    (["void", "a", "x"], "ROUND"),
    (["delete", "a"], "--side"),
    (["token", "--role", "read", "--prefix", "a admin"], "--prefix"),
])
def test_a_wrong_command_line_names_its_fault(words, cause):
    with dead_url() as url:
        done = blindpick(*words, status=2,
                         env={"BLINDPICK_SAMPLER": url, "BLINDPICK_RECOMMENDER": url})
    assert cause in done.stderr and "--help" in done.stderr and done.stdout == ""


def test_a_whole_run_recommends_an_arm_that_was_never_tried(cli, tmp_path):
    (tmp_path / "kernel.csv").write_text(KERNEL)
    created = cli("create", "birds", "--kernel", "kernel.csv", "--schedule", "optimal")
    assert "3 arms" in created.stdout
    assert sorted(row[1] for row in table(cli("assign", "birds", "--count", 2).stdout)[1:]) == [
        "ann", "bo"]
    cli("relay", "--once")
    assert "There is no pick yet" in cli("recommend", "birds", "--estimator", "least_squares",
                                         status=8).stdout
    assert "Accepted 2 scores" in cli("feedback", "birds", "-",
                                      stdin="round,reward\n1,0.5\n2,0.5\n").stdout
    shown = cli("recommend", "birds", "--estimator", "least_squares").stdout
    assert shown.startswith("Recommended: cy\n") and re.search(r"^cy +0\.70*\b", shown, re.M)
    assert "Rank: 2" in cli("design", "birds").stdout
    cli("stop", "birds")
    assert "stopped" in cli("assign", "birds", "--count", 1, status=5).stderr
    assert table(cli("list").stdout)[1:] == [["birds", "sampler", "3", "2", "-", "yes"],
                                             ["birds", "recommender", "3", "2", "2", "no"]]


def test_create_passes_every_setting(cli, sampler):
    cli("create", "e", "--kernel", "-", "--goal", "minimize", "--max-rounds", 9, "--select", 2,
        "--reward-range", "-1,2.5", "--schedule", "spanner", "--spanner-c", 1.5, "--seed", 0,
        stdin=KERNEL)
    wanted = {"goal": "minimize", "max_rounds": 9, "select": 2, "reward_range": [-1, 2.5],
              "schedule": "spanner", "spanner_c": 1.5, "seed": 0}
    assert wanted.items() <= sampler.get("e").ok().items()
    assert json.loads(cli("show", "e", "--json").stdout) == sampler.get("e").ok()
    assert ["goal", "minimize"] in table(cli("show", "e").stdout)
    assert "already exists" in cli("create", "e", "ann", status=5).stderr


def test_files_with_table_options_equal_the_json(cli, tmp_path):
    (tmp_path / "k.csv").write_text("feature;ann;bo;note\nx;1,5;0;7\ny;0;2;8\n")
    (tmp_path / "h.csv").write_text("who,item,ok\nann,t,1\nann,u,0\nbo,t,0\nbo,u,0\n")
    cli("create", "e", "--kernel", "k.csv", "--kernel-arms-as-columns", "--kernel-drop", "note",
        "--history", "h.csv", "--history-id-column", "who", "--history-task-column", "item",
        "--history-score-column", "ok")
    cli("create", "f", "--from-json", "-", stdin=json.dumps(
        {"arms": ["ann", "bo"], "kernel": [[1.5, 0], [0, 2]], "history": [[1, 0], [0, 0]]}))
    shown = [json.loads(cli("show", name, "--json").stdout) for name in "ef"]
    assert shown[0]["prior"] == shown[1]["prior"] is not None
    assert shown[0]["dimension"] == 2


def test_bad_files_are_named(cli):
    assert "absent.csv" in cli("create", "e", "--kernel", "absent.csv", status=3).stderr
    assert "line 3" in cli("create", "e", "--kernel", "-", stdin="arm,x\na,1\nb,oops\n",
                           status=3).stderr
    assert "standard input" in cli("create", "e", "--kernel", "-", "--history", "-", stdin=KERNEL,
                                   status=3).stderr
    advice = cli("create", "e", "--history", "-", stdin="id_column?,t\n1,0\n2,1\n", status=3).stderr
    assert " --history-id-column," in advice and "'id_column?'" in advice
    assert "No experiments" in cli("list").stdout


def test_advice_names_flags_and_leaves_the_users_words_alone(cli, birds, tmp_path):
    (tmp_path / "bad.csv").write_text("arm,größe,t\na,x id_column y,1\nb,1,0\n")
    (tmp_path / "good.csv").write_text("arm,s,t,u,v\na,1,0,1,0\nb,0,1,1,1\n")
    for words, prefix in [(["create", "e", "--history"], "history-"),
                          (["arms", "add", "birds", "--kernel"], "kernel-"),
                          (["assign", "birds", "--kernel"], "kernel-"),
                          (["replay", "good.csv", "--kernel"], "kernel-"),
                          (["replay"], "")]:
        said = cli(*words, "bad.csv", status=3).stderr
        assert "x id_column y" in said, words
        assert f"option --{prefix}drop leaves a column out, and --{prefix}id-column names" in said
    said = cli("create", "e", "--prior-mean", "bad.csv", status=3).stderr
    assert "name the scores in the option --prior-mean-score-column" in said
    said = cli("feedback", "birds", "-", stdin="round,{a} arm_column b\n1,1\n", status=3).stderr
    assert "name one in --reward-column;" in said and "'{a} arm_column b'" in said


def test_a_problem_lists_the_options_that_its_detail_names(sampler):
    history = "arm,größe,t\na,x id_column y,1\nb,1,0\n".encode()
    problem = sampler.put("e", form={"history": history}).refused(422)
    detail = problem["detail"].encode()
    assert [(o["name"], detail[o["start"]:][:o["length"]]) for o in problem["options"]] == [
        ("history_drop", b"drop"), ("history_id_column", b"id_column"),
        ("history_task_column", b"task_column"), ("history_score_column", b"score_column")]
    assert "options" not in sampler.get("absent").refused(404)


def test_assign_takes_each_kind_of_request(cli, sampler, tmp_path):
    def assign(*words, **options):
        return json.loads(cli("assign", *words, "--json", **options).stdout)["rounds"]

    cli("create", "e", "--schedule", "round_robin", "--arms", "-", stdin="ann\r\nbo\n\ncy\n")
    paired = assign("e", "--tasks", "-", "--arms-per-task", 2, stdin="t 1\nt2\n")
    assert [r["task"] for r in paired] == ["t 1", "t 1", "t2", "t2"]
    assert {r["arm"] for r in assign("e", "--count", 3, "--available", "-", stdin="bo\n")} == {"bo"}
    keyed = ("e", "--count", 2, "--idempotency-key", "k")
    assert assign(*keyed) == assign(*keyed)
    cli("assign", "e", "--count", 1, "--idempotency-key", "a\r\nX: y", status=3)
    cli("assign", "e", b"\xff", status=3)
    cli("void", "e", 1)
    assert sampler.get("e").ok()["voided"] == 1
    cli("void", "e", 99, status=4)

    cli("create", "moving", "ann", "bo", "cy", "--dimension", 2)
    first = assign("moving", "t", "--kernel", "-", stdin=KERNEL)
    rows = {"ann": [1, 0], "bo": [0, 1], "cy": [0.7, 0.7]}
    assert sampler.post("moving/rounds", {"tasks": ["t"], "kernel": rows}).ok()["rounds"] == first


def test_a_declined_offer_has_its_own_status(cli, sampler):
    cli("create", "e", "ann", "bo", "cy", "--seed", 1)
    cli("create", "twin", "ann", "bo", "cy", "--seed", 1)
    statuses = []
    for arm in ["ann", "bo", "cy"] + ["bo"] * 6:
        statuses.append(0 if sampler.post("twin/rounds", {"offer": arm}).ok()["rounds"] else 8)
        shown = cli("assign", "e", "--offer", arm, status=statuses[-1]).stdout
        assert ("Declined" if statuses[-1] else arm) in shown
    assert set(statuses) == {0, 8}


def test_arms_join_leave_and_return(cli, sampler, tmp_path):
    history = "arm,t,u,v\nann,1,0,1\nbo,0,0,1\ncy,1,1,1\n"
    (tmp_path / "k.csv").write_text(KERNEL)
    (tmp_path / "new.csv").write_text("arm,x,y\ndee,2,3\n")
    for name in "ef":
        cli("create", name, "--kernel", "k.csv", "--history", "-", stdin=history)
    cli("arms", "add", "e", "--kernel", "new.csv", "--history", "-",
        stdin="arm,task,score\ndee,v,1\ndee,t,0\ndee,v,0\n")
    sampler.patch("f/arms", {"add": [{"arm": "dee", "kernel": [2, 3],
                                      "history": {"t": 0, "v": 0.5}}]}).ok()
    assert sampler.get("e/schedule").ok()["entries"] == sampler.get("f/schedule").ok()["entries"]
    assert "2 active arms and 2 retired" in cli("arms", "retire", "e", "ann", "bo").stdout
    assert "3 active arms and 1 retired" in cli("arms", "restore", "e", "bo").stdout


def test_feedback_comes_as_a_table_as_json_or_singly(cli, birds, recommender):
    cli("feedback", "birds", "-", "--task-column", "photo", "--reward-column", "% right",
        stdin="photo;% right;note\na;0,25;x\nb;;y\n")
    cli("feedback", "birds", "-", stdin=' [{"round": 3, "reward": 3}]')
    cli("feedback", "birds", "--round", 4, "--reward", -0.1)
    cli("feedback", "birds", "--task", "e", "--arm", birds[4]["arm"], "--reward", 5)
    stored = recommender.get("birds/feedback").ok()["feedback"]
    assert {row["round"]: row["reward"] for row in stored} == {1: 0.25, 3: 3, 4: -0.1, 5: 5}
    cli("feedback", "birds", "--round", 4, "--reward", 1, status=5)
    assert "relay --once" in cli("feedback", "birds", "--round", 7, "--reward", 1, status=5).stderr
    assert "1 held" in cli("feedback", "birds", "--round", 7, "--reward", 1, "--hold").stdout


def test_a_dry_run_lists_bad_rows(cli, birds, recommender):
    shown = cli("feedback", "birds", "-", "--dry-run", stdin="round,reward\n1,1\n2,oops\n",
                status=3)
    assert "1 bad row" in shown.stdout and "oops" in shown.stdout
    cli("feedback", "birds", "-", "--dry-run", stdin="round,reward\n1,1\n")
    assert recommender.get("birds").ok()["feedback"] == 0


def test_rewards_are_corrected_retracted_and_exported(cli, birds):
    cli("feedback", "birds", "-", stdin="round,reward\n1,1\n2,2\n3,3\n")
    cli("correct", "birds", 1, "--reward", 0.1 + 0.2)
    cli("retract", "birds", 2)
    exported = cli("export", "birds").stdout
    rows = list(csv.DictReader(io.StringIO(exported.lstrip("\ufeff"))))
    assert [(row["round"], float(row["reward"])) for row in rows] == [("1", 0.1 + 0.2), ("3", 3)]
    for again in exported, cli("export", "birds", "--json").stdout:
        assert "2 duplicates" in cli("feedback", "birds", "-", stdin=again).stdout


def test_recommend_passes_every_parameter(cli, birds, recommender):
    recommender.post("birds/feedback", [{"round": n, "reward": n} for n in range(1, 7)]).ok()
    shown = cli("recommend", "birds", "--json", "--top", 2, "--select", 2, "--tolerance", 0.5,
                "--through", 5, "--prior", "none", "--exclude", "ann", "--include-retired").stdout
    assert json.loads(shown) == recommender.get(
        "birds/recommendation?top=2&select=2&tolerance=0.5&through=5&prior=none&exclude=ann").ok()
    assert "too early" in cli("recommend", "birds", "--tolerance", 0.5).stdout
    shown = cli("recommend", "birds", "--json", "--tolerance", 1, "--confidence", 0.8,
                "--failure-score", 0, "--omit-voided", "--accept-changes").stdout
    assert json.loads(shown)["confidence"] == 0.8
    assert "relay --once" in cli("recommend", "other", status=4).stderr
    cli("recommend", "birds/feedback?", status=3)


def test_ids_cannot_steer_the_terminal_and_columns_line_up(cli):
    cli("create", "e", "\x1b[2Ja\nb", "\u202eevil", "日本", "é", "--schedule", "round_robin")
    lines = cli("assign", "e", "t1", "t2", "t3", "t4").stdout.splitlines()
    assert {line[7:-2] for line in lines[1:]} == {
        r"\x1b[2Ja\x0ab  ", r"\u202eevil     ", "日本" + " " * 11, "é" + " " * 14}
    assert "\x1b" not in cli("assign", "e", "--offer", "\x1b[2J", status=3).stderr


def test_a_ranking_fits_a_narrow_terminal(cli, sampler, recommender):
    arms = ["first-" + "x" * 90 + "-end", "日" * 41]
    cli("create", "e", *arms)
    cli("assign", "e", "--count", 4)
    cli("relay", "--once")
    cli("feedback", "e", "-", stdin="round,reward\n1,1\n2,2\n3,3\n4,4\n")
    assert all(f"\n{arm}  " in cli("recommend", "e").stdout for arm in arms)
    with on_terminal("recommend", "e", env=urls(sampler, recommender)) as screen:
        rows = screen.until(rb"By the estimator").decode().split("Arm ")[1].splitlines()[1:3]
    assert [len(row) + row.count("日") for row in rows] == [80] * 2
    assert any(re.match(r"first-x+\.\.x+-end ", row) for row in rows)


def test_list_follows_pages_and_the_side_that_is_given(sampler):
    names = [f"e{number:03}" for number in range(251)]
    for name in names:
        sampler.put(name, {"arms": ["a"], "schedule": "round_robin"}).ok()
    with dead_url() as url:
        listed = blindpick_json("list", "--sampler", sampler.url + "/", "--recommender", url,
                                status=7)
    assert [row["name"] for row in listed["experiments"]] == names


def test_delete_touches_only_the_side_named(cli, birds, sampler, recommender):
    cli("delete", "birds", "--side", "recommender")
    assert (sampler.get("birds").status, recommender.get("birds").status) == (200, 404)
    assert json.loads(cli("delete", "birds", "--side", "both", "--json").stdout) == {
        "deleted": ["sampler"]}
    cli("delete", "birds", "--side", "both", status=4)


def test_a_daemon_that_is_not_running(sampler):
    assert blindpick("health", sampler.url).stdout == "ready\n"
    with dead_url() as url:
        assert f"no sampler is listening at {url}" in blindpick("stop", "e", "--sampler", url,
                                                                status=7).stderr
        blindpick("health", url, status=1)
        blindpick("health", sampler.url, env={"http_proxy": url, "no_proxy": "", "NO_PROXY": ""})


@pytest.mark.parametrize("url", ["", "http://", "ftp://{}", "http://{}?x", "http://u:secret@{}"])
def test_a_bad_url_is_refused_before_any_request(sampler, url):
    url = url.format(f"127.0.0.1:{sampler.port}")
    for command in ["stop", "e"], ["relay", "--recommender", sampler.url]:
        said = blindpick(*command, "--sampler", url, status=3).stderr
        assert "URL" in said and "secret" not in said


def test_tokens_that_the_command_makes_open_a_daemon_over_tls(launch, tmp_path):
    tokens = tmp_path / "tokens"
    admin = blindpick("token", "--role", "admin", "--add-to", tokens).stdout.strip()
    assert stat.S_IMODE(tokens.stat().st_mode) == 0o600
    line = blindpick("token", "--role", "read", "--prefix", "acme-").stdout
    assert line.split()[1:] == ["read", "acme-"] and line.split()[0] != admin and len(admin) > 32
    (tmp_path / "mine").write_text(line)
    tokens.write_text(tokens.read_text() + line)
    certificate = make_certificate(tmp_path)
    sampler = launch("sampler", flags=["--token-file", tokens, *certificate.flags],
                     tls_context=certificate.client_context())

    create = ("create", "acme-1", "ann", "--sampler", sampler.url)
    trusted = (*create, "--ca-file", certificate.path)
    assert "--ca-file" in blindpick(*create, status=6).stderr
    assert "set BLINDPICK_SAMPLER_TOKEN" in blindpick(
        *trusted, env={"BLINDPICK_RECOMMENDER_TOKEN": admin}, status=6).stderr
    blindpick(*trusted, "--sampler-token-file", tmp_path / "mine", status=6)
    several = blindpick(*trusted, "--sampler-token-file", tokens, status=3).stderr
    assert "one token" in several and admin not in several
    blindpick(*trusted, env={"BLINDPICK_SAMPLER_TOKEN": admin})
    assert "acme-1" in blindpick("list", "--side", "sampler", "--sampler", sampler.url, env={
        "BLINDPICK_CA_FILE": certificate.path, "BLINDPICK_SAMPLER_TOKEN_FILE": tmp_path / "mine"
    }).stdout
