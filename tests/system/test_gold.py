"""Answers in place of rewards, and the routes /gold, /checks and /labels."""
import csv
import io

import pytest

from support.answers import ACCURACY, answered, as_csv, create, gold_rows, made_up, stored_gold
from support.daemons import carry


@pytest.fixture
def drawn(sampler, recommender):
    """Rounds 1 to 6, with the tasks a, b and c."""
    create(sampler, recommender)
    sampler.post("crowd/rounds", {"tasks": list("abc"), "arms_per_task": 2}).ok()
    carry(sampler, recommender, "crowd")


def exported(recommender, name="crowd"):
    return [row.get("answer", row["reward"])
            for row in recommender.get(f"{name}/feedback").ok()["feedback"]]


def table(reply):
    return list(csv.reader(io.StringIO(reply.body.decode(), newline="")))


@pytest.mark.parametrize("estimator", ["bayes", "least_squares", "empirical"])
def test_answers_with_gold_on_every_task_give_what_their_scores_would(sampler, recommender,
                                                                      estimator):
    rows, truths = made_up()
    said = {(row["arm"], row["task"]): row["answer"] for row in rows}
    replies = []
    for name in ("answers", "scores"):
        create(sampler, recommender, name)
        rounds = sampler.post(f"{name}/rounds", {"tasks": list(truths)[:40], "arms_per_task": 3})
        carry(sampler, recommender, name)
        for route, trials in [("feedback", rounds.ok()["rounds"]), ("observations", rows[200:])]:
            pairs = [(trial["arm"], trial["task"]) for trial in trials]
            recommender.post(f"{name}/{route}", [
                {"arm": arm, "task": task, **({"answer": said[arm, task]} if name == "answers" else
                                              {"reward": int(said[arm, task] == truths[task])})}
                for arm, task in pairs]).ok()
        recommender.post(f"{name}/gold", gold_rows(truths)).ok()
        replies.append(recommender.get(f"{name}/recommendation?estimator={estimator}").ok())
    assert replies[0].pop("checking")["checked"] == 60
    assert replies[0] == replies[1]


@pytest.mark.parametrize("one, other, agree", [
    ("Wren", " wREN ", True), (1080, "1,080.0", True), ("ÉTÉ", "e\u0301te\u0301", True),
    (["b", "A"], "a|b", True), (["a", "a"], "a", True), ([1, 2], ["2.0", 1], True),
    (["a,b"], ["a", "b"], False), ("|x|", "x", False), ("a b", "ab", False), (True, "TRUE", True),
    (2**53, 2**53 + 1, False), ("0", "-0", True), ("1", "yes", False)])
def test_the_recommender_and_the_reader_agree_on_what_agrees(recommender, drawn, one, other, agree):
    recommender.post("crowd/feedback", {"round": 1, "answer": one}).ok()
    assert recommender.post("crowd/feedback", {"round": 1, "answer": other}).status == (
        200 if agree else 409)
    recommender.post("crowd/feedback?answer_column=said&gold_column=truth",
                     [{"round": 2, "said": one, "truth": other}]).ok()
    assert exported(recommender) == [one, int(agree)]


def test_an_answer_is_held_corrected_and_retracted_as_a_reward_is(sampler, recommender):
    recommender.post("crowd/feedback?hold=true", [{"round": 1, "answer": "owl"},
                                                  {"round": 2, "answer": "jay"},
                                                  {"round": 3, "answer": "no task"}]).ok()
    recommender.post("crowd/gold?hold=true", {"task": "a", "answer": "OWL"}).ok()
    assert recommender.put("crowd/feedback/2", {"answer": ["x"]}).ok()["answer"] == ["x"]
    assert recommender.get("crowd/labels").ok() == {"labels": [], "next": None}
    assert recommender.get("crowd/checks").ok() == {"checks": []}
    create(sampler, recommender)
    sampler.post("crowd/rounds", {"tasks": ["a", "b"]}).ok()
    sampler.post("crowd/rounds", {"count": 1}).ok()
    carry(sampler, recommender, "crowd")
    rejected, = recommender.get("crowd/feedback?status=rejected").ok()["feedback"]
    assert "needs one" in rejected["reason"]
    recommender.put("crowd/feedback/2", {"answer": 4.5}).ok()
    recommender.crash_and_restart()
    first, second = recommender.get("crowd/labels").ok()["labels"]
    assert first == {"task": "a", "answer": "owl", "probability": 1, "checked": True}
    assert (second["answer"], second["checked"]) == (4.5, False)
    recommender.delete("crowd/feedback/2").ok()
    assert recommender.get("crowd/labels").ok()["labels"] == [first]


@pytest.mark.parametrize("row, status, naming", [
    ({"answer": " "}, 422, "blank"), ({"answer": {"a": 1}}, 422, "text, a number"),
    ({"answer": [["a"]]}, 422, "text, a number"), ({"answer": "a", "reward": 1}, 422, "not both"),
    ({"answer": "a", "failed": True}, 422, "failed"), ({"answer": "x" * 4097}, 413, "4096 bytes")])
def test_a_bad_answer_stores_nothing(recommender, drawn, row, status, naming):
    before = recommender.get("crowd").body
    rows = [{"round": 1, "answer": "x" * 4096}, {"round": 2, **row}]
    recommender.post("crowd/feedback", rows).refused(status, naming=naming)
    recommender.put("crowd/feedback/2", row).refused(status, naming=naming)
    if len(row) == 1:
        recommender.post("crowd/gold", [{"task": "a", "answer": 1}, {"task": "b", **row}]).refused(
            status, naming=naming)
    assert recommender.get("crowd").body == before


def test_distinct_answers_have_a_limit(recommender, drawn):
    recommender.post("crowd/gold", csv=as_csv("task,answer", ((n, n) for n in range(10**6)))).ok()
    before = recommender.get("crowd").body
    for path, row in [("feedback", {"round": 1}), ("gold", {"task": "a"})]:
        recommender.post(f"crowd/{path}", {**row, "answer": "new"}).refused(413, naming="distinct")
    assert recommender.get("crowd").body == before
    recommender.post("crowd/feedback", {"round": 1, "answer": 17}).ok()


@pytest.mark.parametrize("settings", [{"goal": "minimize"}, {"reward_range": [1, 5]}])
def test_answers_need_scores_of_one_and_zero(sampler, recommender, settings):
    create(sampler, recommender, **settings)
    recommender.post("crowd/observations", {"arm": "bo", "task": 1, "answer": "a"}).refused(
        422, naming="maximize")


@pytest.mark.parametrize("query, text", [
    ("", "question,worker,answer\n1,ann,owl\n1,bo,\n1,cy,NA\n1,di,7\n"),
    ("?answer_column=said", "task,arm,said,seconds\n1,ann,owl,3\n1,di,7,4\n"),
    ("?tool=mturk", "HITId,Reward,WorkerId,Input.url,Answer.bird\n1,$0.05,ann,u,owl\n"
                    "1,$0.05,di,u,7\n")])
def test_tables_of_answers(recommender, drawn, query, text):
    assert recommender.post(f"crowd/observations{query}", csv=text).ok()["accepted"] == 2
    assert exported(recommender) == ["owl", "7"]


def test_answers_beside_what_may_be_their_scores_are_not_taken_unasked(recommender, drawn):
    recommender.post("crowd/feedback", csv="round,answer,ok\n1,owl,1\n").refused(
        422, naming="answer_column")
    recommender.post("crowd/feedback", csv="round,answer,reward\n1,owl,1\n2,jay,\n").ok()
    assert exported(recommender) == [1]


def test_answers_stay_text_in_csv_and_come_back_the_same(sampler, recommender, drawn):
    rows = [{"round": 1, "answer": "=1+1"}, {"round": 2, "answer": 'a,"b"\n@c'},
            {"round": 3, "answer": "NA"}, {"round": 4, "answer": ["x", "y"]},
            {"round": 5, "failed": True}, {"round": 6, "reward": 0.5}]
    recommender.post("crowd/feedback", rows).ok()
    recommender.post("crowd/gold", {"task": "a", "answer": "=1+1"}).ok()
    for form in ("csv", "json"):
        for route, count in [("feedback", 6), ("gold", 1)]:
            body = recommender.get(f"crowd/{route}?format={form}").body
            again = recommender.post(f"crowd/{route}", **{"csv" if form == "csv" else "body": body})
            assert again.ok() == {"accepted": 0, "duplicates": count}
    for route in ("feedback", "gold", "labels"):
        cells = sum(table(recommender.get(f"crowd/{route}?format=csv")), [])
        assert "'=1+1" in cells and "=1+1" not in cells


def test_gold_is_corrected_and_retracted_and_every_figure_follows(sampler, recommender):
    recommender.post("crowd/gold", {"task": "t0", "answer": "owl"}).refused(404)
    truths = answered(sampler, recommender)

    def figures():
        return [recommender.get(f"crowd/{route}").body
                for route in ("recommendation", "labels", "checks")]

    unchecked = figures()
    row = {"task": "t0", "answer": "nobody's answer"}
    assert recommender.post("crowd/gold?dry_run=true", row).ok()["accepted"] == 1
    assert stored_gold(recommender) == {}
    assert recommender.post("crowd/gold", [row, row]).ok() == {"accepted": 1, "duplicates": 1}
    assert recommender.get("crowd/labels?limit=1").ok()["labels"] == [
        {**row, "probability": 1, "checked": True}]
    problem = recommender.post("crowd/gold", gold_rows(truths)).refused(409, "reward-conflict")
    assert "nobody" not in problem["detail"] and len(stored_gold(recommender)) == 1
    recommender.delete("crowd/gold?task=t0").ok()
    recommender.delete("crowd/gold?task=t1").refused(404)
    assert recommender.post("crowd/gold", row).ok() == {"accepted": 0, "duplicates": 1}
    assert figures() == unchecked
    recommender.put("crowd/gold", csv=as_csv("question,truth", truths.items())).ok()
    recommender.crash_and_restart()
    assert stored_gold(recommender) == truths and recommender.get("crowd").ok()["gold"] == 60
    assert recommender.get("crowd/checks").ok() == {"checks": []}


def test_a_file_of_labels_gives_only_its_checked_rows_as_gold(sampler, recommender):
    truths = answered(sampler, recommender)
    recommender.post("crowd/gold", {"task": "t0", "answer": truths["t0"]}).ok()
    labels = recommender.get("crowd/labels?format=csv").body.decode()
    recommender.put("crowd/gold", csv=labels).ok()
    assert stored_gold(recommender) == {"t0": truths["t0"]}


def test_checks_show_what_was_said_and_lead_to_a_verdict(sampler, recommender):
    truths = answered(sampler, recommender, tasks=150)
    rows, _ = made_up(tasks=150)

    def ask():
        return recommender.get("crowd/recommendation?tolerance=0.05").ok()

    assert ask()["verdict"]["reason"] == "unchecked"
    while not ask()["verdict"]["stop"]:
        checks = recommender.get("crowd/checks?count=5&tolerance=0.05").ok()["checks"]
        assert len(checks) == 5
        for check in checks:
            said = [row["answer"] for row in rows if row["task"] == check["task"]]
            assert {each["answer"]: each["count"] for each in check["answers"]} == {
                answer: said.count(answer) for answer in said}
            recommender.post("crowd/gold",
                             {"task": check["task"], "answer": truths[check["task"]]}).ok()
    assert ask()["arm"] == max(ACCURACY, key=ACCURACY.get) and ask()["checking"]["checked"] < 75
    labels = recommender.get("crowd/labels").ok()["labels"]
    assert sum(row["answer"] == truths[row["task"]] for row in labels) > 135


@pytest.mark.parametrize("route", ["labels", "gold"])
def test_pages_and_the_file_hold_the_same_rows(sampler, recommender, route):
    truths = answered(sampler, recommender)
    recommender.post("crowd/gold", gold_rows(truths)[:20]).ok()
    recommender.delete("crowd/gold?task=t7").ok()
    rows, after = [], 0
    while after is not None:
        page = recommender.get(f"crowd/{route}?limit=7&after={after}").ok()
        rows, after = rows + page[route], page["next"]
    assert rows == recommender.get(f"crowd/{route}").ok()[route]
    assert len(rows) == {"labels": 60, "gold": 19}[route]
    header, *lines = table(recommender.get(f"crowd/{route}", headers={"Accept": "text/csv"}))
    assert header == list(rows[0])
    assert [line[:2] for line in lines] == [[row["task"], row["answer"]] for row in rows]


def test_the_carrier_and_the_logs_learn_nothing(sampler, launch):
    plain, informed = launch("recommender"), launch("recommender")
    marker = "zq-marker-answer"
    informed.post("crowd/gold?hold=true", {"task": "a", "answer": marker}).ok()
    informed.post("crowd/feedback?hold=true", {"task": "a", "answer": marker}).ok()
    sampler.put("crowd", {"arms": ["ann", "bo"]}).ok()
    for task in "ab":
        sampler.post("crowd/rounds", {"tasks": [task]}).ok()
        page = sampler.get("crowd/schedule").body
        seen = [[(reply.status, reply.body) for reply in
                 (each.get("crowd/schedule"), each.post("crowd/schedule", page),
                  each.get("crowd/schedule"))] for each in (plain, informed)]
        assert seen[0] == seen[1]
        informed.put("crowd/gold", {"task": task, "answer": marker + task}).ok()
        informed.post("crowd/gold", {"task": task, "answer": marker * 999}).refused(413)
        assert marker in informed.get("crowd/labels").body.decode()
    informed.delete("crowd/gold?task=" + marker).refused(404)
    assert marker not in informed.log


def test_gold_in_another_spelling_fails_nobody(sampler, recommender):
    truths = dict(list(answered(sampler, recommender).items())[:20])
    recommender.post("crowd/gold", gold_rows({task: len(truths[task]) for task in truths})).ok()
    answer = recommender.get("crowd/recommendation?threshold=0.8").ok()
    assert "unmatched_gold" in [finding["type"] for finding in answer["findings"]]
    assert (answer["verdict"]["reason"], answer["threshold"]["fail"]) == ("findings", 0)
    recommender.put("crowd/gold", gold_rows(truths)).ok()
    answer = recommender.get("crowd/recommendation?threshold=0.8").ok()
    assert answer["findings"] == [] and answer["threshold"]["fail"] > 0


@pytest.mark.parametrize("answer, cell", [(-1, "-1"), ("-0.5", "-0.5"), ("-1+A1", "'-1+A1")])
def test_a_negative_answer_stays_a_number_in_csv(recommender, drawn, answer, cell):
    recommender.post("crowd/feedback", {"round": 1, "answer": answer}).ok()
    for route in ("feedback", "labels"):
        assert cell in table(recommender.get(f"crowd/{route}?format=csv"))[1]


def test_gold_for_an_unknown_name_says_how_to_keep_it(recommender):
    recommender.post("crowd/gold", {"task": "a", "answer": 1}).refused(404, naming="option hold")


@pytest.mark.parametrize("answers, reason", [(1, "sure"), (20, "unchecked")])
def test_a_stray_answer_among_many_scores_holds_up_no_verdict(sampler, recommender, answers,
                                                              reason):
    create(sampler, recommender)
    rows = [{"arm": arm, "task": f"t{task}", "reward": int(arm == "ann" or task % 3 == 0)}
            for arm in ACCURACY for task in range(100)]
    rows += [{"arm": "bo", "task": f"new{task}", "answer": "owl"} for task in range(answers)]
    recommender.post("crowd/observations", rows).ok()
    verdict = recommender.get("crowd/recommendation?tolerance=0.1").ok()["verdict"]
    assert verdict["reason"] == reason


def test_a_classic_estimator_owns_up_to_unchecked_answers(sampler, recommender):
    answered(sampler, recommender)
    finding, = recommender.get("crowd/recommendation?estimator=empirical").ok()["findings"]
    assert "unchecked" in finding["detail"] and finding["advice"]["value"] == "bayes"
