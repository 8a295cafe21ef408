"""Leaderboards, batch files and tools' logs: what is read from each, and what is said about it."""
import gzip
import io
import json
import zipfile

import pytest
from support.cli import blindpick, urls
from support.daemons import carry
from support.paths import REAL_DATA, real_data

pytest_plugins = ["support.experiments"]
pytestmark = pytest.mark.sqlite_only


def create(daemons, field, content, name="dry", **options):
    content = content.encode() if isinstance(content, str) else content
    form = {field: content, **{f"{field}_{key}": value for key, value in options.items()}}
    return daemons[0].put(name, form={**form, "dry_run": str(name == "dry").lower()})


def said(reply):
    return " ".join(reply.json["warnings"]) if reply.status < 300 else reply.json["detail"]


def lines(*objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


BATCH = ('"HITId","Reward","WorkerId","Answer.label","Input.truth","Approve","Reject"\n'
         '"q1","$0.05","oak","Cat","cat"\n"q2","$0.05","oak","dog","cat"\n'
         '"q1","$0.05","yew","cow","cat"\n"q2","$0.05","yew","cow","cat"\n')
INSPECT = {"version": 2, "eval": {"task": "sums", "model": "oak"}, "samples": [
    {"id": "q1", "epoch": 1, "messages": [{"role": "user"}], "scores": {"match": {"value": "C"}}},
    {"id": "q2", "epoch": 1, "messages": [], "scores": {"match": {"value": "I"}}}]}
SAME_SCORES = {
    "spaces": ("model  q1  q2\noak    1   0\nyew    0   0\n", {}),
    "no first name": ("q1\tq2\noak\t1\t0\nyew\t0\t0\n", {}),
    "markdown": ("# Results\n\n| Model | q1 | q2 |\n|:--|--:|--:|\n| **oak** | **1** | 0 |\n"
                 "| [yew](#yew) | 0 | 0 |\n\nRun in May.\n", {}),
    "spreads": ("model,q1,q2\noak,1 ± 0.1,0(0.2)\nyew,0 +/- 0.3,0 (0.1)\n", {}),
    "footnotes and dashes": ("model,q1,q2,q3\noak,1*,0†,–\nyew,0,0,-\n", {}),
    "verdicts": ("model,task,result\noak,q1,PASS\noak,q2,fail\nyew,q1,FAIL\nyew,q2,Fail\n", {}),
    "a map": ("model,q1,q2\noak,C,I\nyew,I,I\n", {"score_map": "C=1,I=0"}),
    "one metric": ("model,task,metric,value\n" + "".join(
        f"{pair},acc,{score}\n{pair},seconds,{40 + score}\n" for pair, score in
        (("oak,q1", 1), ("oak,q2", 0), ("yew,q1", 0), ("yew,q2", 0))), {"where": "metric=acc"}),
    "graded": (BATCH, {"task_column": "HITId", "answer_column": "Answer.label",
                       "gold_column": "Input.truth"}),
    "graded columns": ("question,oak,yew,gold\nq1,A,B,A\nq2,B,B,C\n",
                       {"arms_as_columns": "true", "gold_column": "gold"}),
    "trials of a run": (lines(*({"round": 1, "arm": arm, "task": task, "repeat": 1, "seconds": 0.2,
                                 "score": score, "failure": None} for arm, task, score in (
        ("oak", "q1", 1), ("oak", "q2", 0), ("yew", "q1", 0), ("yew", "q2", None),
        ("yew", "q2", 0)))), {}),
    "inspect": (lines(INSPECT, {"eval": {"model": "yew"}, "samples": [
        {"id": task, "scores": {"match": {"value": "I"}}} for task in ("q1", "q2")]}),
        {"id_column": "eval.model", "task_column": "samples.id",
         "score_column": "samples.scores.match.value", "score_map": "C=1,I=0"}),
}


@pytest.mark.parametrize("kind", SAME_SCORES)
def test_each_kind_gives_the_clean_files_scores(daemons, kind):
    content, options = SAME_SCORES[kind]
    read = create(daemons, "history", content, **options).ok()["read"]["history"]
    assert (read["first_arms"], read["first_tasks"][:2]) == (["oak", "yew"], ["q1", "q2"])
    assert (read["scores"], read["lowest"], read["highest"]) == (4, 0, 1)
    assert bool(read["warnings"]) == (kind == "no first name")
    name = kind.replace(" ", "-")
    create(daemons, "history", content, name, **options).ok(201)
    carry(*daemons, name)
    assert daemons[1].get(f"{name}/recommendation").ok()["arm"] == "oak"


def workbook():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    return content.getvalue()


@pytest.mark.parametrize("content, naming", [
    (workbook(), "Excel"), (b"PAR1\x15\x00", "Parquet"), (gzip.compress(b"a,b\n"), "gzip")],
    ids=["xlsx", "parquet", "gzip"])
def test_other_formats_are_named(daemons, content, naming):
    assert naming in said(create(daemons, "history", content))
    assert naming in said(daemons[1].post("dry/feedback?hold=true", csv=content))


def dry_run(daemons, content, options=""):
    return daemons[1].post(f"dry/feedback?hold=true&dry_run=true&{options}", content.encode(),
                           headers={"Content-Type": "application/json" if content[0] == "{" else
                                    "text/csv"}).ok()


@pytest.mark.parametrize("content, options, rows", [
    (lines(*({"doc_id": 3, "doc": {"question": "1 + 1?"}, "resps": [["2"]], "filter": kind,
              "metrics": ["exact_match"], "exact_match": score}
             for kind, score in (("strict-match", 0.0), ("flexible-extract", 1.0)))),
     "arm=oak&task_column=doc_id&reward_column=exact_match&where=filter=flexible-extract",
     [("3", "oak", 1)]),
    (json.dumps(INSPECT, indent=1), "arm_column=eval.model&task_column=samples.id&"
     "reward_column=samples.scores.match.value&reward_map=C=1,I=0",
     [("q1", "oak", 1), ("q2", "oak", 0)]),
    (json.dumps({"action": "ANNOTATION_CREATED", "task": {"id": 12, "data": {"truth": "Owl"}},
                 "annotation": {"task": 12, "completed_by": 7,
                                "result": [{"type": "choices", "value": {"choices": ["Owl"]}}]}}),
     "task_column=annotation.task&arm_column=annotation.completed_by&gold_column=task.data.truth&"
     "answer_column=annotation.result[0].value.choices", [("12", "7", 1)])],
    ids=["lm-evaluation-harness", "inspect", "label studio"])
def test_a_tools_log_is_feedback(daemons, content, options, rows):
    read = dry_run(daemons, content, options)["read"]["first_rows"]
    assert [(row["task"], row["arm"], row["reward"]) for row in read] == rows


@pytest.mark.parametrize("content, bad_lines", [
    ("round,reward\n1,none given,ask again\n2,?\n3,1\n", [2, 3]),
    ("round,reward,note\n1,0.5,\n2,0,5,\n3,1,slow\n", [3]),
    ("round,reward,\n1,0.5,\n2,1,\n", [])])
def test_a_dry_run_lists_every_bad_row(daemons, content, bad_lines):
    assert [each["line"] for each in dry_run(daemons, content)["problems"]] == bad_lines


def test_create_prints_what_it_read(daemons, tmp_path):
    (tmp_path / "past.csv").write_text("model,t1,t2,t3,size (M)\nm0,.8,.7,.9,70\nm1,.3,.4,.2,90\n")
    done = blindpick("create", "shown", "--history", tmp_path / "past.csv", "--history-drop",
                     "size (M)", env=urls(*daemons))
    for part in ("2 arms, 3 tasks", "from 0.2 to 0.9", "m0, m1", "t1, t2, t3", "size (M)"):
        assert part in done.stdout + done.stderr


@pytest.mark.parametrize("name", sorted(path.parent.name for path in REAL_DATA.glob("*/scores.csv"))
                         or ["bluebirds"])
def test_real_tables_are_read_whole(daemons, name):
    scores = real_data(f"{name}/scores.csv").read_bytes()
    read = create(daemons, "history", scores).ok()["read"]["history"]
    assert "left_out" not in read["columns"] and read["arms"] == read["rows"]
