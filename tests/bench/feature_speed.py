"""Every feature's CPU time, in the client and both daemons together, at three sizes."""
import contextlib
import itertools
import json
import os
import subprocess
import time
from types import SimpleNamespace

import numpy as np
from recommender_speed import cpu_seconds
from rig import Rig, memory
from support.browser import Page, start_chromium
from support.cli import environment, urls
from support.paths import BIN

SIZES = [(20, 2000), (300, 100_000), (3000, 1_000_000)]  # arms, and scores
TEAM = 5
GROUPS = 200
QUESTIONS = ["", "tolerance=0.01&display=true", "select=10", "good_enough=0.05", "threshold=0.7",
             "task_count=1000000", "estimator=least_squares", "checkpoints=true"]


def client(rig, *words, own_daemons=False):
    """The CPU time and the peak memory of a command. The peak in its rusage would be our own."""
    daemons = {} if own_daemons else urls(rig.sampler, rig.recommender)
    process = subprocess.Popen([BIN / "blindpick", *map(str, words)], stdout=subprocess.DEVNULL,
                               stderr=subprocess.PIPE, cwd=rig.folder, env=environment(daemons))
    peak = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with contextlib.suppress(TypeError):  # it has just ended
            peak = memory(SimpleNamespace(process=process), "VmHWM")
        time.sleep(0.005)
    _, status, usage = ended
    assert status == 0, process.stderr.read()
    return usage.ru_utime + usage.ru_stime, peak


class Sweep:
    """A crowd that is right or wrong, in teams. `times` has the seconds of each feature."""

    def __init__(self, rig, arms, scores):
        self.rig, self.arms, self.scores, self.times = rig, arms, scores, {}
        self.rng = np.random.default_rng(arms)
        self.skills = self.rng.beta(6, 2, size=arms)
        self.tops = itertools.count(10)  # so that no answer is recalled

    def time(self, feature, work):
        """`work` is a function, or the words of a command."""
        own, of_recommender = [0], []
        call = work if callable(work) else lambda: own.append(client(self.rig, *work)[0])
        of_sampler = cpu_seconds(self.rig.sampler, lambda: of_recommender.append(
            cpu_seconds(self.rig.recommender, call)))
        self.times[feature] = own[-1] + of_sampler + of_recommender[0]

    def ask(self, feature, path):
        self.time(feature, lambda: self.rig.recommender.get(path).ok())

    def answer(self, feature, name, query=""):
        self.ask(feature, f"{name}/recommendation?top={next(self.tops)}&{query}".rstrip("&"))

    def show(self, feature, visit):
        """`visit` opens something in a Page. The browser's time is that of the page's thread."""
        with start_chromium(self.rig.folder / "browser") as driver:
            def thread_time():
                metrics = driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
                return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

            driver.execute_cdp_cmd("Performance.enable", {})
            self.time(f"{feature}, requests", lambda: visit(Page(driver)))
            driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
            self.times[f"{feature}, browser"] = thread_time()

    def show_page(self, feature, name):
        self.show(feature, lambda page: page.open(self.rig.recommender, name))

    def file(self, name, heading, rows):
        (self.rig.folder / name).write_text(
            heading + "".join(",".join(map(str, row)) + "\n" for row in rows))
        return name

    def publish(self, name):
        """Returns each round's task and arm, and whether that arm is right."""
        sampler, rounds = self.rig.sampler, []
        sampler.put(name, {"arms": list(range(self.arms)), "seed": 1,
                           "price": (1 + self.skills).round(2).tolist()}).ok(201)
        tasks = range(self.scores // TEAM)
        self.time("publish", lambda: [rounds.extend(sampler.post(f"{name}/rounds", {
            "tasks": list(tasks[first:first + 20_000]), "arms_per_task": TEAM}).ok()["rounds"])
            for first in tasks[::20_000]])
        self.time("relay", ["relay", "--once", name])
        tasks, arms = np.array([(int(each["task"]), int(each["arm"])) for each in rounds]).T
        ease = self.rng.normal(scale=0.1, size=len(tasks))[tasks]
        return tasks, arms, (self.rng.random(len(arms)) < self.skills[arms] + ease).astype(int)

    def with_scores(self):
        rows = self.file("scores.csv", "task,arm,reward\n", zip(*self.publish("scores")))
        self.time("feedback", ["feedback", "scores", rows])
        for query in QUESTIONS:
            self.answer(query or "an answer", "scores", query)
        self.ask("shortlist", "scores/shortlist")
        self.ask("shortlist at a bar", "scores/shortlist?threshold=0.7")
        for command in ("recommend", "export", "audit"):
            self.time(command, [command, "scores"])
        self.time("report", ["report", "scores", "--out", "report.html"])
        self.show("opening it", lambda page: page.open_file(self.rig.folder / "report.html"))
        del self.times["opening it, requests"]
        self.show_page("the page", "scores")
        self.rig.recommender.stop()
        self.rig.recommender.start()
        self.ask("reload", "scores")

    def with_groups(self):
        tasks, arms, scores = self.publish("groups")
        rows = zip(tasks, arms, scores, tasks % GROUPS)
        self.time("feedback with groups",
                  ["feedback", "groups", self.file("groups.csv", "task,arm,reward,group\n", rows)])
        for feature, query in [("an answer with groups", ""), ("one group", "group=1"),
                               ("by=group", "by=group")]:
            self.answer(feature, "groups", query)
        self.show_page("page with groups", "groups")

    def with_answers(self):
        tasks, arms, is_right = self.publish("answers")
        said = (tasks + (1 - is_right) * self.rng.integers(1, 4, size=len(tasks))) % 4
        rows = self.file("answers.csv", "task,arm,answer\n",
                         zip(tasks, arms, np.array(list("abcd"))[said]))
        self.time("feedback with answers", ["feedback", "answers", rows])
        self.answer("an answer without gold", "answers")
        self.rig.recommender.post("answers/gold", [{"task": str(task), "answer": "abcd"[task % 4]}
                                                   for task in range(50)]).ok()
        self.answer("an answer with 50 checks", "answers")
        for command in ("checks", "labels"):
            self.time(command, [command, "answers"])
        self.show_page("page with answers", "answers")
        self.time("rank", ["rank", rows])

    def with_histories(self):
        table = self.rng.normal(self.skills[:, None], size=(self.arms, self.scores // self.arms))
        table = table.round(3).tolist()
        cells = [(f"w{arm}", f"t{task}", score)
                 for arm, row in enumerate(table) for task, score in enumerate(row)]
        heading = ",".join(["arm", *(f"t{task}" for task in range(len(table[0])))]) + "\n"
        files = {
            "wide CSV": self.file("wide.csv", heading,
                                  ([f"w{arm}", *row] for arm, row in enumerate(table))),
            "long CSV": self.file("long.csv", "arm,task,score\n", cells),
            "JSON Lines": self.file("long.jsonl", "", (
                [json.dumps(dict(zip(("arm", "task", "score"), cell)))] for cell in cells))}
        for number, (kind, file) in enumerate(files.items()):
            self.time(f"create from {kind}", ["create", f"h{number}", "--history", file])
        self.time("create a pool", ["pool", "create", "crowd", "--history", "long.csv"])
        self.time("a job on it", ["create", "job", "--pool", "crowd"])
        self.time("replay, 6 runs", ["replay", "wide.csv", "--repeats", 2])


def features():
    times = []
    for arms, scores in SIZES:
        with Rig() as rig:
            sweep = Sweep(rig, arms, scores)
            sweep.with_scores()
            sweep.with_groups()
            sweep.with_answers()
            sweep.with_histories()
        times.append(sweep.times)
    sizes = (f"{arms:,} x {scores:,}".rjust(18) for arms, scores in SIZES)
    print(f"{'ms, at arms x scores':<30}", *sizes, " growth  answers")
    for feature, last in times[-1].items():
        print(f"{feature:<30}", *(f"{1e3 * each[feature]:18.1f}" for each in times),
              f"{last / times[-2][feature]:6.1f}x {last / times[-1]['an answer']:7.1f}x")
