"""Files that can be read in two ways. Each is refused with its cause, and then settled."""
import itertools
import json
import re

import numpy as np
import pytest
from support.daemons import carry

pytest_plugins = ["support.experiments"]
pytestmark = pytest.mark.sqlite_only
NAMES = (f"meaning-{number}" for number in itertools.count())


def send(daemons, content, field="history", **options):
    name = next(NAMES)
    form = [(field, content.encode())] + [
        (key if key in ("goal", "arms") else f"{field}_{key}", value)
        for key, value in options.items()]
    return name, daemons[0].put(name, form=form)


def leader(daemons, content, field="history", **options):
    name, reply = send(daemons, content, field, **options)
    reply.ok(201)
    carry(*daemons, name)
    return daemons[1].get(f"{name}/recommendation").ok()["arm"]


def csv(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def beside(heading, cells):
    scores = [(0.81, 0.77, 0.9), (0.7, 0.75, 0.82), (0.66, 0.63, 0.8), (0.6, 0.65, 0.72),
              (0.52, 0.5, 0.7)]
    return csv(f"model,a,b,c,{heading}",
               ((arm, *row, cell) for arm, row, cell in zip("pqrst", scores, cells)))


TRIALS = list(itertools.product("pq", range(6)))
# Each has p for its best arm: the content, its options, what is named, and what settles it.
DOUBTS = {
    "a size": (beside("x", [7, 70, 13, 405, 8]), {}, ["'x'", "drop", "keep"], {"drop": "x"}),
    "a cost on the scores' scale": (
        csv("model,a,b,Cost ($)",
            [("p", 0.8, 0.7, 0.3), ("q", 0.75, 0.72, 0.9), ("r", 0.5, 0.6, 0.2)]),
        {}, ["'Cost ($)'", "named", "keep"], {"drop": "Cost ($)"}),
    "an error among the arms": (
        "task,p,q,error\na,0.4,0.6,0.3\nb,0.5,0.7,0.2\n",
        {"arms_as_columns": "true", "goal": "minimize"}, ["column 'error'"], {"drop": "error"}),
    "a rank": (beside("x", [1, 2, 3, 4, 5]), {}, ["'x'", "drop"], {"drop": "x"}),
    "a count among percentages": (
        csv("model,a,b,x", [("p", 80.5, 71.2, 30), ("q", 75.1, 70.3, 90), ("r", 60.2, 65.5, 45)]),
        {}, ["'x'", "whole numbers"], {"drop": "x"}),
    "a size among percentages": (
        csv("model,a,b,x", [("p", 86.4, 90.5, 7.6), ("q", 79.5, 88.1, 70.6), ("r", 72.3, 80.2, 3.2),
                            ("s", 70.1, 77.7, 13.1)]), {}, ["'x'", "varies"], {"drop": "x"}),
    "a count among the arms": ("task,p,q,n\na,0.8,0.5,200\nb,0.7,0.4,150\n",
                               {"arms_as_columns": "true"}, ["column 'n'"], {"drop": "n"}),
    "class numbers under a score's name": (
        csv("item,rater,value,truth", ((task, arm, 1 if arm == "p" else 4, 1)
                                       for arm, task in TRIALS)),
        {}, ["'truth'", "answer_column"], {"answer_column": "value", "gold_column": "truth"}),
    "a loss": (beside("x", [0.1, 0.52, 0.62, 0.8, 1.2]), {}, ["'x'", "against"], {"drop": "x"}),
    "more costs than scores": (
        csv("model,a,x,y", [("p", 0.9, 210.5, 340.1), ("q", 0.5, 800.2, 950.7)]),
        {}, ["'x', 'y'"], {"drop": "x,y"}),
    "a task on its own scale": (
        csv("model,a,b,x", [("p", 2, 3.5, 40), ("q", 3, 4.5, 22)]), {}, ["'x'"], {"keep": "x"}),
    "an arrow": (csv("model,a ↓,b ↓", [("p", 3.1, 4), ("q", 6.5, 7)]), {}, ["↓", "goal"],
                 {"goal": "minimize"}),
    "a mark for no score": (
        csv("model,task,score", ((arm, task, -99 if (arm, task) == ("p", 2) else
                                  (9 if arm == "p" else 6) + task % 2) for arm, task in TRIALS)),
        {}, ["-99", "score_map"], {"score_map": "-99=NA"}),
    "two metrics in rows": (
        csv("model,task,kind,score", ((arm, task, kind, score) for arm, task in TRIALS for
                                      kind, score in (("good", 0.8 if arm == "p" else 0.7),
                                                      ("harm", 0.1 if arm == "p" else 0.6)))),
        {}, ["'kind'", "where", "'kind=good'"], {"where": "kind=good"}),
    "tries": (csv("model,task,seed,score", ((arm, task, seed, int(arm == "p" or seed == 0))
                                            for arm, task in TRIALS for seed in range(3))),
              {}, ["'seed'", "drop"], {"drop": "seed"}),
    "a category for a task": (
        csv("model,task,n,score", ((arm, task // 3, task, int(arm == "p" or task % 2))
                                   for arm, task in TRIALS)),
        {}, ["'n'", "task_column"], {"task_column": "n"}),
    "two metrics in one column": (
        csv("model,task,score,f1,rmse", (
            (arm, task, *((good, good, "") if task < 2 else (2 - good, "", 2 - good)))
            for arm, task in TRIALS for good in [0.75 if arm == "p" else 0.5])),
        {}, ["'f1', 'rmse'", "score_column"], {"score_column": "f1"}),
    "rows that are no results": (
        lines({"model": arm, "task": task, "run": {"state": "PRUNED" if cut else "COMPLETE"},
               "score": 0 if cut else 0.9 if arm == "p" else 0.7}
              for arm, task in TRIALS for cut in [arm == "p" and task > 3]),
        {"score_column": "score"}, ["'run.state'", "where"], {"where": "run.state!=PRUNED"}),
    "counts under a plural": (
        csv("task,method,score,agents", ((task, arm, int(arm == "p"), task + 1 + 9 * (arm == "p"))
                                         for arm, task in TRIALS)),
        {}, ["'agents'", "id_column"], {"id_column": "method"}),
    "class numbers": (
        csv("item,rater,choice,truth", ((task, arm, 0 if arm == "p" else 4, 0)
                                        for arm, task in TRIALS)),
        {}, ["answer_column", "gold_column"], {"gold_column": "truth"}),
    "two columns of one name": ("model,task,s,s\np,a,0,1\nq,a,1,0\n", {"score_column": "s"},
                                ["'s#2'"], {"score_column": "s#2"}),
    "one arm at two sizes": (
        "model,px,top\np,224,81\np,384,70\nq,224,75\n",
        {"field": "prior_mean", "score_column": "top"},
        ["id_column=model,px"], {"where": "px=224"}),
    "ranks for a leaderboard": ("model,x\np,1\nq,2\nr,3\ns,4\n", {"field": "prior_mean"},
                                ["ranks", "minimize"], {"goal": "minimize"}),
}


@pytest.mark.parametrize("kind", DOUBTS)
def test_a_doubt_is_named_and_its_advice_gives_the_right_leader(daemons, kind):
    content, options, named, advice = DOUBTS[kind]
    detail = send(daemons, content, **options)[1].refused(422)["detail"]
    assert [word for word in named if word not in detail] == []
    assert ("score_column" in detail) <= (kind != "class numbers")
    assert leader(daemons, content, **{**options, **advice}) == "p"


@pytest.mark.parametrize("content, options, naming", [
    ("model,x\np,90%\nq,41\nr,35\n", {"field": "prior_mean"}, "arm 'p' has 0.9"),
    (beside("x", [0.9, 71, 0.6, 0.4, 0.5]), {}, "arm 'q' has 71 under 'x'"),
    ("|m|a|\n|-|-|\n|p|1|\n\nTimes\n\n|m|a|\n|-|-|\n|q|9|\n", {}, "two tables"),
    ("p,x,1,up,up\nq,y,2,up,no way\n", {}, "no header"),
    ("task,score,day\na,1,May 1\na,0,May 2\nb,1,May 3\n", {}, "id_column"),
    ("model,a\np,-Infinity\n", {}, "infinite"),
    ("% runs\n@relation r\n@attribute a numeric\n@data\np,q,1\n", {}, "ARFF"),
    ("worker,task,answer,key\np,a,cat,\n", {"gold_column": "key"}, "'key' is blank")])
def test_a_refusal_names_its_cause(daemons, content, options, naming):
    assert naming in send(daemons, content, **options)[1].json["detail"]


@pytest.mark.parametrize("content, options, naming", [
    (beside("x", [0.01, 0.012, 0.02, 0.011, 0.015]), {}, "'x' is on a far smaller scale"),
    (beside("x", [2.48, 2.27, 2.09, 1.97, 1.72]), {}, "'x' sums up"),
    ("task,p,q,n\na,50.5,40.1,6\nb,60.2,33.3,9\nc,71.4,28.6,7\n", {"arms_as_columns": "true"},
     "'n' holds whole numbers"),
    ("worker,task,answer,gold\np,a,x,x\nq,a,x,x\np,b,y,y\n", {"gold_column": "gold"},
     "every answer is right"),
    (beside("memory", [0.6, 0.7, 0.5, 0.55, 0.4]).replace(",a,b,", ",totals,dates,"), {}, None)])
def test_a_doubt_that_leaves_the_leader_is_a_warning(daemons, content, options, naming):
    warnings = send(daemons, content, **options)[1].ok(201)["read"]["history"]["warnings"]
    assert [naming in each["detail"] for each in warnings] == [True] * (naming is not None)


def send_times(daemons, times, **options):
    content = csv("solver," + ",".join(f"t{task}" for task in range(len(times[0]))),
                  ([f"s{arm}", *row] for arm, row in enumerate(times)))
    return send(daemons, content, goal="minimize", **options)[1]


def test_no_task_passes_for_the_mean_beside_a_time_out(daemons):
    times = [[900] + [round(1 + (7 * arm + 3 * task) % 11 / 10, 1) for task in range(199)]
             for arm in range(5)]
    read = send_times(daemons, times, keep="t0").ok(201)["read"]["history"]
    assert [each for each in read["warnings"] if "sums up" in each["detail"]] == []


def doubts_about_times(daemons, times):
    reply = send_times(daemons, times.round(3))
    return [reply.json["detail"]] if reply.status == 422 else [
        each["detail"] for each in reply.ok(201)["read"]["history"]["warnings"]]


@pytest.mark.parametrize("spread, time_outs", [(0.2, 0.01), (2, 0)])
def test_a_long_tail_is_not_taken_for_other_units(daemons, spread, time_outs):
    random = np.random.default_rng(5)
    times = random.lognormal(1, spread, (5, 400))
    times[random.random(times.shape) < time_outs] = 300
    assert doubts_about_times(daemons, times) == []


@pytest.mark.parametrize("slipped", [np.s_[2, 7], np.s_[2, :], np.s_[2:4, :10], np.s_[2:5, 7]])
def test_other_units_are_seen_among_many_tasks(daemons, slipped):
    times = np.random.default_rng(5).lognormal(1, 0.2, (9, 400))
    times[slipped] *= 1000
    assert re.search("arm 's2' .* are the units the same", doubts_about_times(daemons, times)[0])


LONG = "Say more. " * 40
SAME = {
    "sections, tags and footnotes": (
        "|model|a|b|\n|-|-|-|\n|**Large**|||\n|p [^a]|<u>0.9</u>|0.8<sup>2</sup>|\n"
        "|Small|\n|q|0.5+0.1|0.4|\n", {}),
    "as above": ("|model|task|score|\n|-|-|-|\n|p|a|0.9|\n||b|0.8|\n|q|a|0.5|\n||b|0.4|\n", {}),
    "a fence": ("Here:\n```csv\nmodel,a,b\np,0.9,0.8\nq,0.5,0.4\n```\n", {}),
    "tabs and spaces": ("model a b\np\t0.9 0.8\nq\t0.5\t0.4\n", {}),
    "keyed": (json.dumps({"p": {"url": "", "a": 0.9, "b": 0.8}, "q": {"b": 0.4, "a": 0.5}}),
              {"drop": "url"}),
    "keyed twice": (json.dumps({"p": {"a": {"ok": 0.9}, "b": {"ok": 0.8}},
                                "q": {"a": {"ok": 0.5}, "b": {"ok": 0.4}}}),
                    {"score_column": "ok"}),
    "prompts for ids": (csv("model,task,score", [("p", LONG + "a", 0.9), ("p", LONG + "b", 0.8),
                                                 ("q", LONG + "a", 0.5), ("q", LONG + "b", 0.4)]),
                        {}),
}


@pytest.mark.parametrize("kind", SAME)
def test_an_ordinary_file_is_read(daemons, kind):
    read = send(daemons, SAME[kind][0], **SAME[kind][1])[1].ok(201)["read"]["history"]
    assert [read[key] for key in ("first_arms", "tasks", "scores", "lowest", "highest",
                                  "warnings")] == [["p", "q"], 2, 4, 0.4, 0.9, []]


def test_a_sparse_history_in_json_lines_costs_its_scores(daemons):
    content = lines({"worker": f"w{arm}", f"t{arm}": 1, f"t{arm + 1}": 0} for arm in range(30_000))
    reply = daemons[0].put("sparse", form={"history": content.encode(), "dry_run": "true"})
    assert reply.ok()["read"]["history"]["scores"] == 60_000


@pytest.mark.parametrize("content, options", [
    ("model,price\np,$2\nq,0\nr,ask us\nr,1\n,3\n", {}),
    (json.dumps({"p": {"in": 2}, "q": {"in": 0}, "r": {"in": "?"}, "s": {}, "t": {"in": 1}}),
     {"column": "in"})])
def test_a_price_list_may_be_longer_than_the_job(daemons, content, options):
    name, reply = send(daemons, content, "price", arms="p,q", **options)
    assert reply.ok(201)["read"]["price"]["rows_left_out"] == 3
    assert "'q', which is free" in reply.json["warnings"][0]
    entries = daemons[0].get(f"{name}/schedule").ok()["entries"]
    assert [entry["price"] for entry in entries] == [2, 0.02]


def test_a_history_may_have_more_arms_but_not_other_ones(daemons):
    content = "model,a,b\nz,1,1\nq,0.2,0.1\np,0.8,0.7\n"
    assert "'z'" in send(daemons, content, arms="p,q")[1].ok(201)["warnings"][0]
    assert leader(daemons, content, arms="p,q") == "p"
    send(daemons, content, arms="P,q")[1].refused(422, naming="'P'")


def observe(daemons, content, query="", goal="maximize"):
    name = next(NAMES)
    daemons[0].put(name, {"arms": ["p", "q"], "goal": goal}).ok(201)
    carry(*daemons, name)
    return name, daemons[1].post(f"{name}/observations?{query}", csv=content)


@pytest.mark.parametrize("kind, named, advice, scores", [
    ("a mark for no score", "reward_map", "reward_map=-99=NA", 11),
    ("two metrics in rows", "arm_column=model,kind", "where=kind=good", 12),
    ("tries", "'seed'", "drop=seed", 12),
    ("class numbers", "gold_column", "gold_column=truth", 12)])
def test_observations_go_by_the_same_rules(daemons, kind, named, advice, scores):
    observe(daemons, DOUBTS[kind][0])[1].refused(422, naming=named)
    name, reply = observe(daemons, DOUBTS[kind][0], advice)
    assert reply.ok()["accepted"] == scores
    assert daemons[1].get(f"{name}/recommendation").ok()["arm"] == "p"


def test_who_leads_goes_by_the_goal(daemons):
    content = csv("arm,task,score", ((arm, task, -1 if (arm, task) == ("q", 0) else
                                      {"p": 20, "q": 22, "r": 90}[arm] + task % 2)
                                     for arm in "pqr" for task in range(4)))
    assert "-1" in send(daemons, content)[1].ok(201)["warnings"][0]
    send(daemons, content, goal="minimize")[1].refused(422, naming="-1")
    observe(daemons, content, goal="minimize")[1].refused(422, naming="reward_map")


def test_answers_agree_as_people_mean_them(daemons):
    pairs = [(["b", "a"], ["a", "b"], 1), ("b|a", ["a", "b"], 1), (["a", "c"], ["a", "b"], 0),
             ("12,500", 12500, 1), ("1,25", 125, 0)]
    content = lines({"worker": "p", "item": task, "answer": answer, "gold": gold}
                    for task, (answer, gold, _) in enumerate(pairs))
    rows = observe(daemons, content, "gold_column=gold&dry_run=true")[1].ok()["read"]["first_rows"]
    assert [row["reward"] for row in rows] == [right for _, _, right in pairs]
