"""Tables as people save them. The sampler answers 200 only to the same parsed input as before, so
creating an experiment from JSON and then from a file shows that the file was read exactly."""
import csv
import io
import itertools

import numpy as np
import pytest
from support.daemons import Daemon
from support.paths import real_data

NAMES = (f"files-{number}" for number in itertools.count())
FIXED = {"schedule": "round_robin", "seed": 1}


@pytest.fixture(scope="module")
def sampler(tmp_path_factory, new_database):
    daemon = Daemon("sampler", tmp_path_factory.mktemp("sampler"), db=new_database()).start()
    yield daemon
    daemon.stop()


def send(sampler, name, field, content, **options):
    form = [(field, content.encode() if isinstance(content, str) else content), *FIXED.items()]
    for option, values in options.items():
        key = option if option == "arms" else f"{field}_{option}"
        form += [(key, value) for value in (values if isinstance(values, list) else [values])]
    return sampler.put(name, form=form)


def assert_reads_as(sampler, expected, field, content, **options):
    name = next(NAMES)
    sampler.put(name, {**expected, **FIXED}).ok(201)
    send(sampler, name, field, content, **options).ok(200)


def long_form(arms, tasks, rows):
    return {"history": [[arm, task, score] for arm, row in zip(arms, rows)
                        for task, score in zip(tasks, row)]}


KERNEL = {"arms": ["ann", "Zoë", "bo jr"], "kernel": [[0.5, 1250.75], [-0.25, 1], [1.125, 0]]}
CLEAN = "arm,x,y\nann,0.5,1250.75\nZoë,-0.25,1\nbo jr,1.125,0\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME_KERNEL = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "runs of spaces": CLEAN.replace(",", "   ").replace("bo jr", '"bo jr"'),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and a comma in each name": GERMAN.replace("x;y", "x, cm;y, kg"),
    "quoted decimal commas": 'arm,x,y\nann,"0,5","1250,75"\nZoë,"-0,25",1\nbo jr,"1,125",0',
    "thousands with commas": CLEAN.replace("1250.75", '"1,250.75"'),
    "thousands with points": GERMAN.replace("1250", "1.250"),
    "thousands with spaces": GERMAN.replace("1250", "1\u202f250"),
    "other spellings": "arm,x,y\nann,50%,1.25075E+3\nZoë,\u22120.25,TRUE\nbo jr,+1.125\u00a0,no\n",
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " , ").replace("arm", " ARM "),
    "tabs for padding": CLEAN.replace(",", ",\t"),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "title": "Workers, May 2024\n\n" + CLEAN,
    "padded title": "Workers;;\nYear:;2024;\n;;\n" + GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "repeated header": CLEAN.replace("Zoë", "arm,x,y\nZoë"),
    "numbers for names": CLEAN.replace("arm,x,y", ",0,1"),
    "unfamiliar names": CLEAN.replace("arm,x,y", "Prüfer,größe,größe"),
    "a feature named like ids": CLEAN.replace("arm,x,y", "id,vendor,y"),
    "row numbers": ",arm,x,y\n0,ann,0.5,1250.75\n1,Zoë,-0.25,1\n2,bo jr,1.125,0\n",
    "ids last": "x,y,Worker ID\n0.5,1250.75,ann\n-0.25,1,Zoë\n1.125,0,bo jr\n",
}


@pytest.mark.parametrize("variant", SAME_KERNEL)
def test_each_way_to_save_a_kernel_gives_the_same(sampler, variant):
    assert_reads_as(sampler, KERNEL, "kernel", SAME_KERNEL[variant])


@pytest.mark.parametrize("content, options, expected", [
    ("f,ann,bo\nx,1,2\ny,3,4", {"arms_as_columns": "true"}, {"ann": [1, 3], "bo": [2, 4]}),
    ("a,B b,x\nm,1,5\nm,2,6", {"id_column": "a, b_b"}, {"m/1": [5], "m/2": [6]}),
    ("a,b,x\nm,1,5\nm,2,6", {"id_column": ["b", "a"]}, {"1/m": [5], "2/m": [6]}),
    ('arm,"p, q",É,x\na,?,?,1', {"drop": ["p, q", "e\u0301"]}, {"a": [1]}),
    ("coder,101,102\n007,1,2", {"id_column": "coder"}, {"007": [1, 2]}),
    ('arm,x\n" a ",1\n"b,""\nc",2\nNA,3', {}, {" a ": [1], 'b,"\nc': [2], "NA": [3]}),
    ("arm,x\nmean,1\nb,2\ntotal,7", {}, {"mean": [1], "b": [2], "total": [7]}),
    ("Source,CRM\narm,x\na,1", {}, {"a": [1]}),
    ("arm;x\na;1,250", {}, {"a": [1.25]}),
    ("arm;x\na;1,250", {"decimal": "point"}, {"a": [1250]}),
    ("arm;x\na;1.250", {"decimal": "comma"}, {"a": [1250]}),
    ("arm;x\na;1.250\nb;0.5", {}, {"a": [1.25], "b": [0.5]}),
    ("arm;k,x\na;b,1", {"separator": "comma"}, {"a;b": [1]})])
def test_options_and_edge_cases(sampler, content, options, expected):
    assert_reads_as(sampler, {"kernel": expected}, "kernel", content, **options)


@pytest.mark.parametrize("content, status, naming", [
    (CLEAN.encode("cp1252"), 400, "line 3: byte 0xEB is not UTF-8"),
    (CLEAN.encode("utf-16"), 400, "line 1: byte 0xFF"),
    (CLEAN.encode("utf-16-le"), 400, "line 1: byte 0x00"),
    ('arm,x\na,1\n"b,2\nc,3\n', 400, "line 3: a quote"),
    ("", 422, "empty"),
    ("arm,x\n", 422, "no rows"),
    ("arm\na\n", 422, "line 1 has one column"),
    ("ann,1,0\nbo,0,1\n", 422, "line 1 looks like data"),
    ("Title\n1,0\n0,1\n", 422, "line 2 looks like data"),
    ("age,height\n31,170\n45,182\n", 422, "id_column"),
    ("task,ann,bo\nt,1,0\n", 422, "arms_as_columns"),
    ("arm,x\na,0,5\nb,0,25\n", 422, "line 2: it has 3 cells"),
    ("x,y\na,1,2\nb,3,4\n", 422, "line 2: it has 3 cells"),
    ('arm,x,y\r\n"a\r\nb",1,2\r\n\r\nc,3\r\n', 422, "line 5: it has 2 cells"),
    ("arm,,y\na,1,2\n", 422, "column 2 has a value but no name"),
    ("arm,x\na,1\na,2\n", 422, "line 3: 'a' appears twice"),
    ("arm,x\n,1\n", 422, "line 2: column 'arm': the id is missing"),
    (f"arm,x\n{'a' * 257},1\n", 422, "256 bytes"),
    ("arm,x\na,1\nb,NA\n", 422, "line 3: column 'x': a kernel cannot have a missing value"),
    ("arm,x,note\na,1,good\n", 422, "the option drop"),
    ("arm,x\na,1\nb,2\nTotal,3\n", 422, "line 4: 'Total' sums up"),
    ("arm;x\na;1.250\nb;980\n", 422, "line 2: '1.250' is ambiguous"),
    ("arm;x\na;0,5\nb;1.250\n", 422, "line 3: '1.250' is ambiguous"),
    ('arm,x\na,"1,250"\nb,0.5\n', 422, "line 2: '1,250' is ambiguous"),
    ("arm\tx\na\t1,250\n", 422, "line 2: '1,250' is ambiguous"),
    *((f"arm;x\na;{cell}\n", 422, "line 2: column 'x'") for cell in
      ["inf", "1e999", "1e101", "0x10", "1,2,3", "1.2.2024", "1 2", "$5", "-", "(5)", "1e", "%",
       "5,"]),
    ("arm" + ",x" * 513 + "\na" + ",1" * 513, 413, "512 features"),
    ('arm,x\n"' + "a,1\n" * 300_000, 413, "line 2")], ids=lambda value: str(value)[:30])
def test_what_cannot_be_read_for_sure_is_refused(sampler, content, status, naming):
    problem = send(sampler, "refused", "kernel", content).refused(status, naming=naming)
    assert problem["detail"].startswith("'kernel': ")


HISTORY = long_form(["ann", "bo"], ["t1", "t2"], [[1, None], [0.5, 0]])


@pytest.mark.parametrize("content, options", [
    ("arm,t1,t2\nann,1,\nbo,0.5,0\n", {}),
    ("Name;t1;t2\nann;TRUE;NA\nbo;0,5;false\n", {}),
    ("arm,t1,t2,Total\nann,1,nan,1\nbo,0.5,0,0.5\n", {"drop": "total"}),
    ("arm,task,score\nann,t1,1\nann,t2,\nbo,t1,0.5\nbo,t2,0\n", {}),
    ("id,Correct,Task ID,Worker,day\n1,1,t1,ann,mon\n2,.5,t1,bo,tue\n3,0,t2,bo,\n", {}),
    ("photo,judge,ok\nt1,ann,yes\nt1,bo,0.5\nt2,bo,no\n",
     {"task_column": "photo", "score_column": "ok"})])
def test_each_way_to_save_a_history_gives_the_same(sampler, content, options):
    assert_reads_as(sampler, HISTORY, "history", content, **options)


def test_a_history_with_arms_as_columns(sampler):
    scores = [["ann", "t1", 1], ["bo", "t1", 0.5], ["bo", "t2", 0]]
    assert_reads_as(sampler, {"history": scores}, "history", "task,ann,bo\nt1,1,0.5\nt2,,0\n",
                    arms_as_columns="true")


@pytest.mark.parametrize("rows", [
    "ann,1\nbo,0\ncy,", "ann a,1\nbo,0\ncy c,", "ann,1\ncy c,\nbo,0", "ann,1\nbo,0\ncy c,NA"])
def test_an_arm_without_scores_is_no_note(sampler, rows):
    expected = {"arms": [row.split(",")[0] for row in rows.splitlines()]}
    expected["history"] = [[expected["arms"][0], "t1", 1], ["bo", "t1", 0]]
    assert_reads_as(sampler, expected, "history", f"arm,t1\n{rows}\n")


def test_a_task_may_be_called_item(sampler):
    assert_reads_as(sampler, long_form(["a", "b"], ["item", "value"], [[1, 2], [3, 4]]), "history",
                    "arm,item,value\na,1,2\nb,3,4\n", task_column="")


@pytest.mark.parametrize("content, options, naming", [
    ("task,ann,bo\nt1,1,0\n", {}, "arms_as_columns"),
    ("worker,task,label\nann,t1,1\n", {}, "gold_column"),
    ("worker,task,ok\nann,t1,1\n", {}, "score_column"),
    ("who,photo,ok\nann,1,1\nann,2,0\n", {}, "task_column"),
    ("id,judge,task,score\n1,ann,t1,1\n", {}, "id_column"),
    ("arm,task,score,score\nann,t1,1,0\n", {}, "2 columns are called 'score'"),
    ("arm,t1,t1\nann,1,0\n", {}, "'t1' appears twice"),
    ("arm,t1\nann,NA\n", {}, "no score"),
    ("arm,t1,t2,Average\nann,1,0,0.5\nbo,1,1,1\n", {}, "column 'Average' sums up"),
    ("arm,t1,t2\nann,1,0\nbo,1,1\n,,\nSource: survey,,\n", {}, "line 5: 'Source: survey' stands"),
    ("arm,t1,t2\nann,1,0\nbo b,1,1\nSource: survey,,\nend,,\n", {}, "line 4 has no values"),
    ("task,ann\nt1,1\nt2,0\n*draft,\n", {"arms_as_columns": "true"}, "line 4 has no values"),
    ("arm,task,score\nann,t1,1\nAnn,t2,0\n", {}, "'ann' and 'Ann'"),
    ("arm,task,score\nZoë,t1,1\nZoe\u0308,t2,0\n", {}, "encoding of accents"),
    ("arm,t1\nann,1\n", {"drop": "t9"}, "no column 't9'; the header on line 1 has 'arm', 't1'"),
    ("arm,t1\nann,1\n", {"separator": "dash"}, "'dash'"),
    ("arm,t1\nann,1\n", {"colour": "red"}, "'history_colour': unknown field")])
def test_a_doubtful_history_is_refused(sampler, content, options, naming):
    send(sampler, "refused", "history", content, **options).refused(422, naming=naming)


def test_listed_arms_may_differ_in_case_alone(sampler):
    assert_reads_as(sampler, {"history": [["a", "t", 1], ["A", "t", 0]]}, "history",
                    "arm,task,score\na,t,1\nA,t,0\n", arms="a,A")


def test_a_leaderboard_needs_one_column_of_scores(sampler):
    expected = {"prior_mean": {"a": 1200, "b": None, "c": 1100}}
    assert_reads_as(sampler, expected, "prior_mean", "arm,elo\na,1200\nb,\nc,1100\n")
    ranked = "rank,model,elo,licence\n1,a,1200,MIT\n2,b,NA,?\n3,c,1100,\n"
    assert_reads_as(sampler, expected, "prior_mean", ranked, score_column="elo")
    send(sampler, "refused", "prior_mean", ranked).refused(422, naming="score_column")


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["?", "i1", "u1", *(
    end + kind for end in "<>" for kind in ["f4", "f8", "i2", "i4", "i8", "u2", "u4", "u8"])])
def test_npy_of_every_type(sampler, dtype, order):
    array = (np.random.default_rng(1).normal(size=(5, 3)) * 40).astype(dtype, order=order)
    if array.dtype.kind in "iu":
        array[0, :2] = np.iinfo(array.dtype).min, np.iinfo(array.dtype).max
    assert_reads_as(sampler, {"kernel": array.astype(float)}, "kernel", npy(array))


def test_npy_for_the_other_inputs(sampler):
    assert_reads_as(sampler, {"history": [[1, None], [0, 2]]}, "history",
                    npy(np.array([[1, np.nan], [0, 2]]), (2, 0)))
    assert_reads_as(sampler, {"arms": ["a", "b"], "prior_mean": [3, None]}, "prior_mean",
                    npy(np.array([3, np.nan]), (3, 0)), arms='["a", "b"]')


@pytest.mark.parametrize("content, status, naming", [
    (npy(np.array([[1, 2], [3, np.nan]])), 422, "row 2: column 2"),
    (npy(np.array([[np.inf]], "f4")), 422, "finite"),
    (npy(np.ones((2, 2), complex)), 422, "<c16"),
    (npy(np.array([[None]])), 422, "|O"),
    (npy(np.ones((2, 2, 2))), 422, "3 dimensions"),
    (npy(np.ones((0, 2))), 422, "empty"),
    (npy(np.ones((2, 2)))[:-1], 400, "cut short"),
    (npy(np.ones((2, 2)))[:20], 400, "damaged"),
    (npy(np.ones((2, 2))).replace(b"(2, 2), }" + b" " * 18, b"(9223372036854775810, 2), }"),
     400, "cut short"),
    (npy(np.ones((1, 513))), 413, "512"),
    (npy(np.ones((1_000_001, 1), bool)), 413, "1000000 arms")], ids=lambda value: str(value)[-16:])
def test_a_bad_npy_is_refused(sampler, content, status, naming):
    send(sampler, "refused", "kernel", content).refused(status, naming=naming)


def read_back(sampler, content, **options):
    """The arms and the numbers of a table, which the schedule publishes when it is a kernel."""
    name = next(NAMES)
    send(sampler, name, "kernel", content, **options).ok(201)
    entries = sampler.get(f"{name}/schedule").ok()["entries"]
    return [entry["arm"] for entry in entries], np.array([entry["kernel"] for entry in entries])


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode())))


def test_the_openclip_results_as_published(sampler):
    original = real_data("originals/openclip_results.csv").read_bytes()
    cleaned = rows_of(real_data("openclip/scores.csv").read_bytes())
    arms = [row[0] for row in cleaned[1:]]
    scores = [[float(cell) for cell in row[1:]] for row in cleaned[1:]]
    assert_reads_as(sampler, long_form(arms, rows_of(original)[0][5:], scores), "history", original,
                    id_column="name,pretrained",
                    drop="params (M),FLOPs (B),Average perf. on 38 datasets")


def test_the_oboe_errors_as_published(sampler):
    original = real_data("originals/oboe_error_matrix.csv").read_bytes()
    cleaned = rows_of(real_data("oboe/scores.csv").read_bytes())
    header, *rows = rows_of(original)
    arms, errors = read_back(sampler, original, arms_as_columns="true")
    assert arms == header[1:]
    # The cleaned file has 1 - error, to four digits.
    assert np.abs(1 - errors - np.array([row[1:] for row in cleaned[1:]], float)).max() < 5.1e-5
    scores = [[arm, row[0], float(cell)] for row in rows for arm, cell in zip(arms, row[1:])]
    assert_reads_as(sampler, {"history": scores}, "history", original, arms_as_columns="true")
