"""Fails each allocation, database call, disk write and sync of a request in turn.

Every attempt gets an experiment of its own. The reply must be right or 503; the experiment must be
as before or as after; a retry must finish the job; and a restart must find what memory held. Under
AddressSanitizer a leak fails the daemon's exit. The quick form tries a seeded sample.
"""
import contextlib
import random
import re
from dataclasses import dataclass

import pytest
from support.daemons import multipart
from support.databases import is_postgres
from support.faults import FOR_EVER, SOAK, Fault, Faults
from support.load import send

ARMS = ["ann", "bo", "cy", "di"]
KERNEL = [[1, 0], [0, 1], [0.7, 0.7], [0.2, 0.9]]
HISTORY = [[1, 0, 1, None, 1], [0, 0, 1, 1, 0], [1, 1, 1, 0, None], [0, None, 0, 1, 0]]
FIXED = {"arms": ARMS, "kernel": KERNEL, "history": HISTORY, "seed": 3}
PER_ROUND = {"arms": ARMS, "dimension": 2, "schedule": "john", "seed": 3}
FORM, FORM_TYPE = multipart({
    "kernel": b"arm,x,y\nann,1,0\nbo,0,1\ncy,0.7,0.7\n", "seed": 3,
    "history": b"arm,task,score\nann,a,1\nann,b,0\nbo,a,0\nbo,b,1\ncy,a,1\ncy,c,1\nbo,c,0\n"})
REWARDS = [{"round": n, "reward": n % 3 / 2} for n in range(1, 6)]

# A step is (method, path after the name, body, headers). A str body names a schedule page.
CREATED = [("PUT", "", FIXED)]
ASSIGNED = CREATED + [("POST", "/rounds", {"tasks": list("abcdefgh")})]
CHANGING = [("PUT", "", PER_ROUND), ("POST", "/rounds", {"tasks": ["a"], "kernel": KERNEL})]
IMPORTED = [("POST", "/schedule", "assigned")]
REWARDED = IMPORTED + [("POST", "/feedback", REWARDS)]
HOLD = ("POST", "/feedback?hold=true", REWARDS)
PRICED = [("PUT", "", {**FIXED, "price": [1, 2, 3, 9], "price_weight": 0.01, "max_spend": 900,
                       "max_pulls": 40, "history_groups": list("aabbb")}),
          ("POST", "/rounds", {"tasks": list("abcd"), "arms_per_task": 2})]
BOUGHT = [("POST", "/schedule", "priced"), ("POST", "/feedback", REWARDS)]
OBSERVE = ("POST", "/observations", [{"arm": arm, "task": "z", "reward": 1} for arm in ARMS])
ANSWER = ("POST", "/feedback", [{"round": n, "answer": said} for n, said in enumerate(
    ["Été", "été", 7, ["a", "b"], "x", "y", 7, 7.0], 1)])
GOLD = ("POST", "/gold", [{"task": "a", "answer": "ÉTÉ"}, {"task": "b", "answer": "none"}])
CHECKED = [BOUGHT[0], ANSWER, GOLD]
GROUP = ("POST", "/feedback", [{**row, "group": "g" if row["round"] > 2 else "h"}
                               for row in REWARDS])
LINES, LINES_TYPE = multipart({
    "history": b'{"m": "ann", "q": {"id": 1}, "v": "C"}\n{"m": "bo", "q": {"id": 1}, "v": "I"}\n',
    "history_id_column": "m", "history_task_column": "q.id", "history_score_column": "v",
    "history_score_map": "C=1,I=0", "price": b"|arm|price|\n|-|-|\n|ann|1|\n|bo|2|\n", "seed": 3})
POOL = "/v1/pools/{name}"
POOLED = [("PUT", POOL, {"arms": ARMS, "history": HISTORY, "prior_mean": [1, 2, 3, 4]}),
          ("PUT", "", {"pool": "{name}", "seed": 3})]
# `wanted` comes first, since it brings into line an experiment that a failed push has missed.
POOL_VIEWS = [POOL + "/arms/ann/wanted", POOL, "", "/schedule"]


@dataclass
class Case:
    role: str
    before: list
    step: tuple
    cold: bool = False  # the daemon restarts first, so the request loads the experiment
    views: list = None  # unless they are the role's usual ones


def on_pool(before, step, cold=False):
    return Case("sampler", before, step, cold, POOL_VIEWS)


def designed(schedule):
    return [("PUT", "", {"arms": ARMS, "kernel": KERNEL, "schedule": schedule, "seed": 3})]


CASES = {
    "create": Case("sampler", [], CREATED[0]),
    "create-form": Case("sampler", [], ("PUT", "", FORM, {"Content-Type": FORM_TYPE})),
    "tasks": Case("sampler", ASSIGNED, ("POST", "/rounds", {"tasks": list("aijklmnopq")})),
    "count-cold": Case("sampler", ASSIGNED,
                       ("POST", "/rounds", {"count": 3}, {"Idempotency-Key": "k"}), cold=True),
    **{name: Case("sampler", designed(name), ("POST", "/rounds", {"tasks": ["a", "b"]}))
       for name in ("optimal", "spanner")},
    "round-kernel-cold": Case("sampler", CHANGING,
                              ("POST", "/rounds", {"tasks": ["b"], "kernel": KERNEL[::-1]}), True),
    "arms": Case("sampler", ASSIGNED, ("PATCH", "/arms", {
        "add": [{"arm": "ed", "kernel": [1, 1], "history": HISTORY[0]}], "retire": ["bo"]})),
    "void": Case("sampler", ASSIGNED, ("POST", "/rounds/2/void")),
    "stop": Case("sampler", ASSIGNED, ("POST", "/stop")),
    "schedule": Case("sampler", ASSIGNED, ("GET", "/schedule")),
    "design": Case("sampler", ASSIGNED, ("GET", "/design")),
    "delete": Case("sampler", ASSIGNED, ("DELETE", "")),
    "import": Case("recommender", [], IMPORTED[0]),
    "import-onto-held": Case("recommender", [HOLD], IMPORTED[0]),
    "import-mean-kernel": Case("recommender", [], ("POST", "/schedule", "changing")),
    "feedback": Case("recommender", IMPORTED, REWARDED[1]),
    "feedback-csv-cold": Case("recommender", REWARDED, (
        "POST", "/feedback", b"task,reward\nf,1\ng,0\n", {"Content-Type": "text/csv"}), cold=True),
    "hold": Case("recommender", [], HOLD),
    "dry-run": Case("recommender", REWARDED, (
        "POST", "/feedback?dry_run=true", [{"round": 1, "reward": 9}, {"round": 7, "reward": 1}])),
    "correct": Case("recommender", REWARDED, ("PUT", "/feedback/2", {"reward": 0.125})),
    "retract": Case("recommender", REWARDED, ("DELETE", "/feedback/2")),
    "export": Case("recommender", REWARDED, ("GET", "/feedback?format=csv")),
    "recommend-cold": Case("recommender", REWARDED, ("GET", "/recommendation"), cold=True),
    "least-squares": Case("recommender", REWARDED,
                          ("GET", "/recommendation?estimator=least_squares")),
    "create-priced": Case("sampler", [], PRICED[0]),
    "create-lines": Case("sampler", [], ("PUT", "", LINES, {"Content-Type": LINES_TYPE})),
    "create-dry-run": Case("sampler", [], ("PUT", "?dry_run=true", FIXED)),
    "shortlisted-cold": Case("sampler", PRICED, ("POST", "/rounds", {
        "tasks": ["e"], "arms_per_task": 2, "available": {"ann": 1, "cy": 2}, "shortlist": True}),
        cold=True),
    "prices": Case("sampler", PRICED, ("PATCH", "/arms", {"price": {"bo": 4}})),
    "budget": Case("sampler", PRICED, ("PATCH", "", {"max_spend": 1000})),
    "unknown-arm": Case("sampler", ASSIGNED,
                        ("POST", "/rounds", {"tasks": ["z"], "available": ["who", "bo"]})),
    "pool-create": on_pool([], POOLED[0]),
    "pool-job-cold": on_pool(POOLED[:1], POOLED[1], cold=True),
    "pool-show-cold": on_pool(POOLED, ("GET", POOL), cold=True),
    "pool-list": on_pool(POOLED, ("GET", "/v1/pools?after=zz")),
    "pool-scores": on_pool(POOLED, ("POST", POOL + "/scores", [["ed", "x", 1], ["bo", "x", 0]])),
    "pool-arms": on_pool(POOLED, ("PATCH", POOL + "/arms", {
        "add": [{"arm": "ed", "history": {"x": 1}, "prior_mean": 2}], "retire": ["bo"]})),
    "pool-rounds": on_pool(POOLED, ("POST", "/rounds", {"tasks": ["a"]})),
    "pool-retire-in-job": on_pool(POOLED, ("PATCH", "/arms", {"retire": ["bo"]})),
    "pool-wanted-cold": on_pool(POOLED, ("GET", POOL + "/arms/cy/wanted"), cold=True),
    "pool-erase": on_pool(POOLED, ("DELETE", POOL + "/arms/bo")),
    "pool-delete": on_pool(POOLED, ("DELETE", POOL)),
    "import-priced": Case("recommender", [], BOUGHT[0]),
    "copy": Case("recommender", BOUGHT, ("GET", "/schedule/copy?format=2")),
    "observe": Case("recommender", BOUGHT, OBSERVE),
    "correct-observed": Case("recommender", [*BOUGHT, OBSERVE],
                             ("PUT", "/observations", [{"arm": "bo", "task": "z", "reward": 0}])),
    "account": Case("recommender", BOUGHT, ("PUT", "/account", {"trials": 3, "spent": 0.5})),
    "retract-observed": Case("recommender", [*BOUGHT, OBSERVE], ("DELETE", "/observations?arm=bo")),
    "export-observed": Case("recommender", [*BOUGHT, OBSERVE], ("GET", "/observations")),
    "correct-many": Case("recommender", REWARDED,
                         ("PUT", "/feedback", [{"round": 2, "reward": 7}])),
    "retract-by-task": Case("recommender", REWARDED, ("DELETE", "/feedback?task=b")),
    "shortlist": Case("recommender", BOUGHT, ("GET", "/shortlist?shortlists=2")),
    "long-query": Case("recommender", BOUGHT, ("POST", "/recommendation", b"exclude=bo&top=2")),
    "answer": Case("recommender", BOUGHT[:1], ANSWER),
    "answer-csv": Case("recommender", CHECKED, (
        "POST", "/observations", "arm,task,answer\nann,z,'=1\nbo,z,Où\n".encode(),
        {"Content-Type": "text/csv"})),
    "correct-answer": Case("recommender", CHECKED, ("PUT", "/feedback/2", {"answer": ["é"]})),
    "group": Case("recommender", BOUGHT, GROUP),
    "group-csv": Case("recommender", BOUGHT, (
        "POST", "/observations", b"arm,task,group,reward\nann,z,g,1\n",
        {"Content-Type": "text/csv"})),
    "by-group-cold": Case("recommender", [*BOUGHT, GROUP],
                          ("GET", "/recommendation?by=group&group=g&display=true"), cold=True),
    "gold": Case("recommender", CHECKED[:2], GOLD),
    "gold-csv-cold": Case("recommender", CHECKED, (
        "PUT", "/gold", b"task,truth\na,x\nc,z\n", {"Content-Type": "text/csv"}), cold=True),
    "retract-gold": Case("recommender", CHECKED, ("DELETE", "/gold?task=a")),
    "export-gold": Case("recommender", CHECKED, ("GET", "/gold?format=csv")),
    "checks": Case("recommender", CHECKED, ("GET", "/checks")),
    "labels-cold": Case("recommender", CHECKED, ("GET", "/labels"), cold=True),
    "graded": Case("recommender", CHECKED, ("GET", "/recommendation?tolerance=0.1")),
    "buyer-cold": Case("recommender", [*BOUGHT, OBSERVE], (
        "GET", "/recommendation?good_enough=0.2&versus=bo&task_count=9"), cold=True),
}
VIEWS = {"sampler": ["", "/schedule"],
         "recommender": ["", "/feedback", "/gold", "/recommendation?estimator=least_squares"]}


class Trial:
    def __init__(self, daemon, faults, pages):
        self.daemon, self.faults, self.pages = daemon, faults, pages
        self.names = (f"trial{number:06}" for number in range(10**6))
        self.expected = {}  # by name: the case, and the view that a restart must find

    def ask(self, name, method, path, body=None, headers=None):
        """The status and the body, without what differs between two like experiments."""
        body = self.pages[body] if isinstance(body, str) else body
        if isinstance(body, dict) and "pool" in body:
            body = {**body, "pool": name}
        path = path.format(name=name) if path.startswith("/v1/") else name + path
        reply = send(self.daemon.port, method, path, body, headers)
        return reply.status, re.sub(rb"trial\d{6}|\b[0-9a-f]{32}\b", b"_", reply.body)

    def view(self, name, case):
        return [self.ask(name, "GET", path) for path in case.views or VIEWS[case.role]]

    def restart(self):
        self.daemon.stop()
        self.daemon.start()

    def prepare(self, case, count):
        names = [next(self.names) for _ in range(count)]
        for name in names:
            for step in case.before:
                assert self.ask(name, *step)[0] < 300
        if case.cold:
            self.restart()
        return names

    def run(self, case, fault, sample):
        """Returns how many calls were failed."""
        untouched, counted = self.prepare(case, 2)
        before = self.view(untouched, case)
        with self.faults.failing(fault, first=FOR_EVER):
            right = self.ask(counted, *case.step)
        calls = sample(range(1, self.faults.calls + 1))
        after = self.view(counted, case)
        assert right[0] < 300, right
        for call, name in zip(calls, self.prepare(case, len(calls))):
            where = f"{case.step[:2]}, {fault.name} {call}"
            with self.faults.failing(fault, call, call):
                reply = self.attempt(name, case.step)
            assert self.daemon.process.poll() is None, (where, self.daemon.log[-6000:])
            assert reply in (right, None) or reply[0] == 503, (where, reply)
            view = self.view(name, case)
            assert view == after or (view == before and reply != right), (where, reply)
            if view != after or case.step[0] == "GET":
                assert self.ask(name, *case.step) == right, where
                assert self.view(name, case) == after, where
            self.expected[name] = case, after
        return len(calls)

    def attempt(self, name, step):
        """None where the daemon could not even say 503, and closed the connection."""
        try:
            return self.ask(name, *step)
        except ConnectionError:
            return None


@pytest.mark.parametrize("kind", [Fault.ALLOCATION, Fault.DATABASE_CALL, Fault.DATABASE_REPLY])
def test_deleting_for_ever_is_all_or_nothing(launch, sampler, each_database, tmp_path, kind):
    """It has a test of its own, since each attempt needs an experiment with another id."""
    faults = Faults(tmp_path)
    recommender = faults.launch(launch, "recommender", db=each_database())

    def delete(name, first, *last):
        sampler.put(name, {"arms": ARMS}).ok()
        page = sampler.get(f"{name}/schedule").body
        recommender.post(f"{name}/schedule", page).ok()
        with faults.failing(kind, first, *last), contextlib.suppress(ConnectionError):
            assert send(recommender.port, "DELETE", f"{name}?forever=true").status in (204, 503)
        calls = faults.calls
        if recommender.get(name).status == 200:
            recommender.post(f"{name}/schedule", page).ok()
            recommender.delete(f"{name}?forever=true").ok()
        assert recommender.post(f"{name}/schedule", page).status in (409, 410)
        return calls

    calls = delete("counted", FOR_EVER)
    assert calls > 0
    for call in range(1, calls + 1, 1 if SOAK else 3):
        delete(f"trial{call}", call, call)


def make_pages(sampler):
    pages = {}
    for name, steps in {"assigned": ASSIGNED, "changing": CHANGING, "priced": PRICED}.items():
        for method, path, body in steps:
            sampler.request(method, name + path, body).ok()
        pages[name] = sampler.get(f"{name}/schedule").body
    return pages


@pytest.mark.parametrize("role", VIEWS)
def test_each_call_may_fail(launch, each_database, tmp_path, role):
    faults = Faults(tmp_path)
    daemon = faults.launch(launch, role, db=each_database())
    trial = Trial(daemon, faults, make_pages(launch("sampler")))
    kinds = [Fault.ALLOCATION, Fault.DATABASE_CALL, Fault.DATABASE_REPLY]
    kinds += [] if is_postgres(daemon.db) else [Fault.DISK_WRITE, Fault.DISK_SYNC]
    chance = random.Random(5)

    def sample(choices):
        return choices if SOAK else chance.sample(choices, min(len(choices), 5))

    failed = {}
    for kind in kinds:
        cases = sample([case for case in CASES.values() if case.role == role])
        failed[kind.name] = sum(trial.run(case, kind, sample) for case in cases)
    trial.restart()
    for name, (case, view) in trial.expected.items():
        assert trial.view(name, case) == view, name
    assert all(failed.values())
    print(f"\n{role} on {'PostgreSQL' if is_postgres(daemon.db) else 'SQLite'}: failed {failed}")
