"""The fields that create an experiment, and how its inputs are joined."""
import json

import pytest

FIXED = {"schedule": "round_robin", "seed": 1}
TWO = {"arms": ["a", "b"]}


@pytest.mark.parametrize("some", [{"schedule": "spanner", "spanner_c": 1.5},
                                  {"schedule": "optimal", "dimension": 3}])
def test_a_form_takes_every_setting(sampler, some):
    settings = {"select": 2, "max_rounds": 9, "seed": 2**53 - 1, "goal": "minimize", **some}
    shown = sampler.put("x", {"arms": ["a", 7], "reward_range": [-1, 0.5], **settings}).ok(201)
    assert {key: shown[key] for key in settings} == settings
    for arms, ends in [("a, 7", "-1,0.5"), ('["a", 7]', "[-1, 0.5]"), (b"a\r\n\r\n7\r\n", "-1,.5")]:
        sampler.put("x", form={"arms": arms, "reward_range": ends, **settings}).ok(200)


def test_files_are_joined_by_id_and_an_arm_may_lack_a_history(sampler):
    joined = {"arms": ["a", "b", "c"], "kernel": [[1], [2], [3]], "prior_mean": [None, 5, 4],
              "history": [["c", "t", 1], ["a", "t", 0]]}
    sampler.put("x", {**joined, **FIXED}).ok(201)
    files = {"kernel": b"arm,x\nb,2\nc,3\na,1\n", "history": b"arm,t\nc,1\na,0\n",
             "prior_mean": b"arm,elo\nc,4\nb,5\n"}
    sampler.put("x", form={**files, "arms": "a,b,c", **FIXED}).ok(200)
    sampler.put("x", form={**files, "kernel": '{"a": [1], "b": [2], "c": [3]}', **FIXED}).ok(200)


def test_both_long_forms_and_default_ids(sampler):
    sampler.put("x", {"history": [[1, None], [False, 2]], **FIXED}).ok(201)
    scores = [(0, 0, 1), (0, 1, None), (1, 0, 0), (1, 1, 2)]
    objects = [dict(zip(["arm", "task", "score"], score)) for score in scores]
    sampler.put("x", {"history": objects, **FIXED}).ok(200)
    sampler.put("x", {"history": [[str(a), t, s] for a, t, s in scores], **FIXED}).ok(200)


def test_bad_fields_are_named(sampler):
    for body, status, naming in [
            ({}, 422, "needs arms"),
            ({"arms": []}, 422, "'arms': it is empty"),
            ({"arms": "a"}, 422, "'arms': expected an array"),
            ({"arms": ["7", 7]}, 422, "item 2: '7' appears twice"),
            ({"arms": [1.5]}, 422, "item 1: expected an id"),
            ({**TWO, "kernal": 1}, 422, "unknown field 'kernal'"),
            ({**TWO, "kernel": [[1]]}, 422, "'kernel' has 1 rows, and 'arms' has 2"),
            ({**TWO, "kernel": {"a": [1]}}, 422, "Only in 'arms': 'b'"),
            ({"kernel": [[1, 2], [3]]}, 422, "'kernel': row 2: expected 2 numbers"),
            ({"kernel": [[1, None]]}, 422, "row 1: column 2"),
            ({"kernel": [[1e101]]}, 422, "1e+100"),
            ({"kernel": [[]]}, 422, "row 1"),
            ({"kernel": [[1]], "dimension": 1}, 422, "not both"),
            ({"kernel": [[1], [2]], "history": [["a", "t", 1]]}, 422, "'arms' can name them"),
            ({**TWO, "history": [["a", "t", 1], ["B", "t", 1]]}, 422,
             "Only in 'history': 'B'. Only in 'arms': 'b'"),
            ({"history": [[1, 2], [3]]}, 422, "'history': row 2"),
            ({"history": [{"arm": "a", "task": "t"}]}, 422, "'score' is required"),
            ({**TWO, "prior_mean": [None, None]}, 422, "no score"),
            ({**TWO, "select": 3}, 422, "'select'"),
            ({**TWO, "spanner_c": 2}, 422, "only with the schedule spanner"),
            ({**TWO, "schedule": "spanner", "spanner_c": 0.5}, 422, "at least 1"),
            ({**TWO, "schedule": "best"}, 422, "one of auto, optimal"),
            ({**TWO, "seed": 2**53}, 422, "'seed'"),
            ({**TWO, "seed": -1}, 422, "'seed'"),
            ({**TWO, "max_rounds": 1.5}, 422, "'max_rounds'"),
            ({**TWO, "reward_range": [1, 1]}, 422, "'reward_range'"),
            ({**TWO, "dimension": 513}, 413, "512"),
            ({"arms": list(range(2000)), "dimension": 512}, 413, "1000000")]:
        sampler.put("x", body).refused(status, naming=naming)


def test_bad_forms_are_named(sampler):
    for form, naming in [
            ([("arms", "a"), ("arms", "b")], "'arms': it was given more than once"),
            ([("arms", "a"), ("seed", 1), ("seed", 2)], "'seed': it was given more than once"),
            ({"arms": "a,,b"}, "item 2"),
            ({"arms": "a", "kernal": b"\x93NUMPY"}, "unknown field 'kernal'"),
            ({"arms": "a", "kernel_drop": "x"}, "the file is missing"),
            ({"arms": "a", "seed": "1x"}, "'seed'"),
            ({"arms": "a", "reward_range": "0"}, "'reward_range'"),
            ({"kernel": b"arm,x\na,1\n", "kernel_task_column": "x"}, "does not apply")]:
        sampler.put("x", form=form).refused(422, naming=naming)


def test_bad_json_is_explained(sampler):
    for body, status, naming in [
            (b"", 400, "a value is missing"),
            (b"[1]", 422, "expected a JSON object"),
            (b'{"arms":["a"],"arms":["b"]}', 400, "duplicate"),
            (b'{"arms":["a"],"\\u0061rms":["b"]}', 400, "duplicate"),
            (b'{"arms":[\n"a"\n],\n"seed":x}', 400, "line 4"),
            (b'{"arms":["a"]} {}', 400, "end of file expected"),
            (b'{"arms":["a"]', 400, "not JSON"),
            (b'{"arms":["a" "b"]}', 400, "'arms': row 1"),
            (b'{"arms":["a",]}', 400, "'arms': row 2"),
            (b'{"arms":["\xff"]}', 400, "0xff"),
            (b'{"arms":["a\\u0000"]}', 422, "u0000"),
            (b'{"kernel":[[1\0,2]]}', 400, "NUL"),
            (b'{"kernel":[[1],[NaN]]}', 400, "row 2: not JSON: invalid token near 'NaN'"),
            (b'{"kernel":[[1e999]]}', 422, "must be finite"),
            (b'{"goal":' + b"[" * 100_000, 413, "nested"),
            (b'{"goal":[' + b"{}," * 600_000 + b"{}]}", 413, "128 MiB")]:
        sampler.put("x", body).refused(status, naming=naming)


@pytest.mark.parametrize("arm", ['a"],\\', "{[:,", "\U0001f426"])
def test_syntax_inside_strings_and_a_byte_order_mark(sampler, arm):
    body = json.dumps({"kernel": {arm: [1]}, "arms": [arm], **FIXED}, indent=1)
    sampler.put("x", body.encode("utf-8-sig")).ok(201)
    assert sampler.get("x/schedule").ok()["entries"][0]["arm"] == arm
