"""The option tool, on files in the shape that each tool writes."""
import json

import pytest
from support.cli import blindpick, urls
from support.daemons import carry

pytest_plugins = ["support.experiments"]
pytestmark = pytest.mark.sqlite_only


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def samples(subtask, scores, metric="acc", filters=("none",)):
    return lines({"doc_id": number, "doc": {"question": f"{subtask} {number}"}, "resps": [["2"]],
                  "filter": kind, "metrics": [metric], "doc_hash": f"{subtask}{number}",
                  metric: score * (kind != "strict")}
                 for kind in filters for number, score in enumerate(scores))


def inspect_log(model, values, task="sums", scorers=("graded_qa",)):
    return json.dumps({"version": 2, "status": "success", "eval": {"task": task, "model": model},
                       "samples": [
        {"id": number + 1, "epoch": epoch + 1, "messages": [{"role": "user"}],
         **({"scores": None, "error": {"message": "Timeout"}} if value == "!" else
            {"scores": {scorer: {"value": value if scorer == scorers[0] else "I"}
                        for scorer in scorers}})}
        for epoch, row in enumerate(values) for number, value in enumerate(row)]}, indent=1)


PROMPTFOO = [{"provider": provider, "prompt": {"raw": f"Test {test}", "label": prompt},
              "testIdx": test, "score": 0 if failure else 1, "failureReason": failure,
              "error": "no" if failure else None}
             for provider, prompt, failures in (({"id": "oak", "label": ""}, "terse", (0, 0)),
                                                ({"id": "oak", "label": ""}, "chatty", (1, 2)),
                                                ({"id": "oak", "label": "hot"}, "terse", (0, 1)))
             for test, failure in enumerate(failures)]
PROMPTFOO_SCORES = {("oak/terse", "0"): 1, ("oak/terse", "1"): 1, ("oak/chatty", "0"): 0,
                    ("oak/chatty", "1"): None, ("hot/terse", "0"): 1, ("hot/terse", "1"): 0}


def annotation(task, worker, choice, skipped=False):
    return {"id": 100 + task, "task": task, "completed_by": worker, "was_cancelled": skipped,
            "ground_truth": False, "result": [{"type": "choices", "value": {"choices": [choice]}}]}


# The tool, its file, other options, and the scores by arm and task. None is a failed trial.
FILES = {
    "lm-eval": ("lm-eval", samples("a", [1, 0.5], "f1"), {"arm": "oak"},
                {("oak", "0/a0"): 1, ("oak", "1/a1"): 0.5}),
    "lm-eval, one filter": ("lm-eval", samples("a", [1], "exact_match", ("strict", "loose")),
                            {"arm": "oak", "where": "filter=loose"}, {("oak", "0/a0"): 1}),
    "inspect": ("inspect", inspect_log("oak", ["CPN!"]), {},
                {("oak", "sums/1"): 1, ("oak", "sums/2"): 0.5, ("oak", "sums/3"): 0,
                 ("oak", "sums/4"): None}),
    "inspect, one scorer": ("inspect", inspect_log("oak", ["C"], scorers=("a", "b")),
                            {"where": "samples.scores.key=a"}, {("oak", "sums/1"): 1}),
    "promptfoo": ("promptfoo", json.dumps({"evalId": "e", "results": {"results": PROMPTFOO}}), {},
                  PROMPTFOO_SCORES),
    "promptfoo lines": ("promptfoo", lines(PROMPTFOO), {}, PROMPTFOO_SCORES),
    "label-studio": ("label-studio", json.dumps([
        {"id": 1, "data": {"truth": "Owl"},
         "annotations": [annotation(1, 7, "Owl"), annotation(1, 8, "Jay")]},
        {"id": 2, "data": {"truth": "Jay"}, "annotations": [annotation(2, 7, "Owl", True)]},
        {"id": 3, "data": {"truth": "Jay"}, "annotations": []}]), {},
        {("7", "1"): 1, ("8", "1"): 0}),
    "mturk": ("mturk", "HITId,Reward,WorkerId,AssignmentStatus,Input.gold,Answer.bird.label,Reject"
              "\nH1,$0.05,W1,Approved,owl,Owl\nH1,$0.05,W2,Rejected,owl,jay\n", {},
              {("W1", "H1"): 1, ("W2", "H1"): 0}),
}


def start(daemons, name, arms):
    daemons[0].put(name, {"arms": sorted(set(arms))}).ok(201)
    carry(*daemons, name)


def observed(daemons, name):
    return {(row["arm"], row["task"]): row.get("reward")
            for row in daemons[1].get(f"{name}/observations").ok()["feedback"]}


@pytest.mark.parametrize("kind", FILES)
def test_a_tools_file_is_a_history_and_observations(daemons, kind):
    tool, content, options, scores = FILES[kind]
    name = kind.replace(",", "").replace(" ", "-")
    form = {"history": content.encode(), "history_tool": tool, "dry_run": "true",
            **{f"history_{key}": value for key, value in options.items()}}
    read = daemons[0].put(name, form=form).ok()["read"]["history"]
    assert read["first_arms"] == list(dict.fromkeys(arm for arm, _ in scores))
    assert read["scores"] == sum(score is not None for score in scores.values())
    assert len(read["warnings"]) == (None in scores.values())

    start(daemons, name, (arm for arm, _ in scores))
    query = "".join(f"&{key}={value}" for key, value in options.items())
    daemons[1].post(f"{name}/observations?tool={tool}{query}", csv=content).ok()
    assert observed(daemons, name) == scores


def test_epochs_are_averaged_but_scorers_and_filters_are_not(daemons):
    start(daemons, "epochs", ["oak"])
    for query, content, naming in [
            ("inspect", inspect_log("oak", ["CC"], scorers=("a", "b")), "samples.scores.key=a"),
            ("lm-eval&arm=oak", samples("a", [1, 1], filters=("strict", "loose")), "'filter'"),
            ("helm", "{}", "promptfoo")]:
        reply = daemons[1].post(f"epochs/observations?tool={query}", csv=content)
        reply.refused(422, naming=naming)
    daemons[1].post("epochs/observations?tool=inspect", csv=inspect_log("oak", ["C!", "IC"])).ok()
    assert observed(daemons, "epochs") == {("oak", "sums/1"): 0.5, ("oak", "sums/2"): 1}


def test_a_folder_has_a_file_for_each_model_and_subtask(daemons, tmp_path):
    for model, score in (("org__oak", 1), ("yew", 0)):
        (folder := tmp_path / "out" / model).mkdir(parents=True)
        (folder / "results_2025-01-01T10-00-00.json").write_text("{}")
        for subtask in range(3 if score else 300):
            (folder / f"samples_s{subtask}_2025-01-01T10-00-00.jsonl").write_text(
                samples(f"s{subtask}-", [score, 1]))
    run = {"cwd": tmp_path, "env": urls(*daemons)}
    assert "--history-tool" in blindpick("create", "folder", "--history", "out", status=3,
                                         **run).stderr
    made = blindpick("create", "folder", "--history", "out", "--history-tool", "lm-eval", "--json",
                     **run)
    read = json.loads(made.stdout)["read"]["history"]
    assert (read["first_arms"], read["tasks"], read["scores"]) == (["org/oak", "yew"], 600, 606)
    carry(*daemons, "folder")
    blindpick("feedback", "folder", "out/org__oak", "--tool", "lm-eval", "--observed", **run)
    assert observed(daemons, "folder") == {
        ("org/oak", f"{number}/s{subtask}-{number}"): 1
        for subtask in range(3) for number in (0, 1)}


def test_a_webhook_is_acknowledged_and_an_edit_replaces(daemons):
    daemons[0].put("hook", {"arms": ["7"], "schedule": "round_robin"}).ok(201)
    daemons[0].post("hook/rounds", {"tasks": ["1", "2", "3"]}).ok()
    carry(*daemons, "hook")

    def event(action, **members):
        return daemons[1].post("hook/feedback?tool=label-studio",
                               {"action": action, "project": {"id": 2}, **members}).ok()["accepted"]

    gold = {"id": 1, "data": {"gold": "Owl"}}
    assert [event("PROJECT_UPDATED"), event("TASKS_CREATED", tasks=[gold]),
            event("ANNOTATIONS_DELETED", annotations=[{"id": 5}]),
            event("ANNOTATIONS_CREATED", annotation=[annotation(3, 7, "Owl")], task=[gold]),
            event("ANNOTATION_CREATED", annotation=annotation(2, 7, "Jay", True), task=gold),
            event("ANNOTATION_CREATED", annotation=annotation(3, 7, "Jay"), task={"data": {}}),
            event("ANNOTATION_CREATED", annotation=annotation(1, 7, "Jay"), task=gold),
            event("ANNOTATION_UPDATED", annotation=annotation(1, 7, "Owl"), task=gold)
            ] == [0, 0, 0, 0, 0, 0, 1, 1]
    rows = daemons[1].get("hook/feedback").ok()["feedback"]
    assert [(row["task"], row["reward"]) for row in rows] == [("1", 1)]
