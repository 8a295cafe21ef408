"""Feedback from the requester's own files, and the export's way through a spreadsheet."""
import csv
import io

import pytest
from support.daemons import carry

AWKWARD_IDS = ["=1+1", "+1", "-5", "@x", "'=1", "''=1", "'", "'quoted", '"', '"a"', " a", "a ",
               " ", "\t=1", "a\r\nb", "\n", "a,b", "a;b", "a|b", "NA", "007", "Zoë", "a\u00a0",
               "\ufeffa", "=" * 256]


def publish(sampler, recommender, tasks, arms=("m/1",)):
    sampler.put("x", {"arms": arms, "schedule": "round_robin", "seed": 1}).ok()
    rounds = sampler.post("x/rounds", {"tasks": tasks}).ok()["rounds"]
    carry(sampler, recommender, "x")
    return rounds


def rewards(recommender):
    return {row["task"]: row["reward"] for row in recommender.get("x/feedback").ok()["feedback"]}


def test_each_way_to_save_feedback_gives_the_same(sampler, recommender):
    publish(sampler, recommender, ["a", "é", "c"])
    recommender.post("x/feedback", csv="round,reward\n1,0.5\n2,1\n").ok()
    for query, content in [
            ("", "round,reward\n1.0,0.50\n2,true\n3,\n"),
            ("", "\ufeffMai;;\r\n\r\n Task ;Note;REWARD\r\na;x,y;0,5\r\né;;1\r\nc;;NA\r\n;;\r\n"),
            ("", "Source,CRM\nround,reward\n1,50%\n2,100%\n3,\n"),
            ("", "reward\tarm\tstatus\tround\n0.5\tm/1\trejected\t1\n1\t\t\t2\n\t\t\t3"),
            ("task_column=photo&reward_column=ok&round_column=&arm_column=model,version",
             "round,photo,model,version,ok,reward\n7,a,m,1,0.5,9\n7,é,m,1,1,9\n7,c,m,1,,9\n")]:
        assert recommender.post(f"x/feedback?{query}", csv=content).ok() == {
            "accepted": 0, "duplicates": 2, "skipped": 1}
    assert rewards(recommender) == {"a": 0.5, "é": 1}


def test_doubtful_feedback_stores_nothing(sampler, recommender):
    publish(sampler, recommender, ["a", "b"])
    for content, naming in [
            ("round,grade\n1,1\n", "reward_column"),
            ("photo,reward\na,1\n", "task_column"),
            ("round,Reward,REWARD\n1,1,0\n", "2 columns"),
            ("round,reward\n1,1\n2,0,5\n", "line 3: it has 3 cells"),
            ("round;reward\n1;1.250\n2;0,5\n", "line 2: '1.250' is ambiguous"),
            ("round;reward\n1,000;1\n", "line 2: column 'round'"),
            ("round,reward\ntrue,1\n", "line 2: column 'round'"),
            ("round,reward\n1,1\n2,NaN\n", "line 3: column 'reward': 'NaN' is no score"),
            ("round,reward\n1,null\n", "line 2: column 'reward': 'null' is no score"),
            ("round,reward\n1,1\n,1\n", "line 3: a score needs"),
            ("round,reward,reward_status\n1,1,lost\n", "'lost'")]:
        recommender.post("x/feedback", csv=content).refused(422, naming=naming)
    recommender.post("x/feedback?decimal=comma", []).refused(422, naming="text/csv")
    assert rewards(recommender) == {}


def test_a_dry_run_gives_the_row_and_line_of_each_unreadable_row(sampler, recommender):
    publish(sampler, recommender, ["a", "b"])
    content = 'Title\nround,reward,note\n1,good,"two\nlines"\n\n2,,\n0,1,\n2,1,\n2\n'
    report = recommender.post("x/feedback?dry_run=true", csv=content).ok()
    assert [(bad["row"], bad["line"]) for bad in report["problems"]] == [(1, 3), (3, 7), (5, 9)]
    assert (report["accepted"], report["skipped"]) == (1, 1)
    many = recommender.post("x/feedback?dry_run=true", [{"round": 1}] * 3000).ok()
    assert many["problem_count"] == 3000


@pytest.mark.parametrize("keep_rounds", [True, False])
def test_an_export_stays_text_and_imports_exactly(sampler, recommender, keep_rounds):
    rounds = publish(sampler, recommender, AWKWARD_IDS, AWKWARD_IDS)
    sent = {item["task"]: item["round"] / 7 - 1 for item in rounds}
    recommender.post("x/feedback", [{"task": task, "reward": sent[task]} for task in sent]).ok()
    export = recommender.get("x/feedback?format=csv").body
    rows = list(csv.DictReader(io.StringIO(export.decode(), newline="")))
    cells = [row[column] for row in rows for column in ("task", "arm")]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]

    recommender.delete("x").ok()
    carry(sampler, recommender, "x")
    recommender.post("x/feedback" + ("" if keep_rounds else "?round_column="), csv=export).ok()
    assert rewards(recommender) == sent


def test_a_request_past_the_row_limit_is_refused(sampler, recommender):
    publish(sampler, recommender, ["a"])
    recommender.post("x/feedback", csv="round,reward\n" + "1,\n" * 1_000_001).refused(413)
