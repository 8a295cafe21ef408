"""make test-image: builds the image, and plays an experiment through the services of compose.yaml.

With a Docker engine, Compose runs them. Without one, buildah builds on a bare Debian tree and runs
each service's own command, volumes and health check, in one network namespace made for the test.
"""
import json
import os
import signal
import subprocess
import uuid

import pytest
from support.databases import free_port, wait_until
from support.packaging import bare_debian, compose_command, compose_services, run, succeeds
from support.paths import ROOT

DAEMONS = ["sampler", "recommender"]


class DockerStack:
    def __init__(self, folder):
        self.compose = [*compose_command(), "-p", f"blindpick-test-{uuid.uuid4().hex[:8]}"]
        self.env = {**os.environ, "SAMPLER_PORT": str(free_port()),
                    "RECOMMENDER_PORT": str(free_port())}

    def build(self):
        run(*self.compose, "build")

    def up(self):
        run(*self.compose, "up", "-d", env=self.env)

    def down(self):
        run(*self.compose, "down")

    def command(self, service, *words):
        return [*self.compose, "exec", "-T", service, *words]

    def logs(self):
        return run(*self.compose, "logs")

    def remove(self):
        run(*self.compose, "down", "--volumes", "--rmi", "local")


class BuildahStack:
    def __init__(self, folder):
        self.folder = folder
        self.buildah = ["buildah", "--root", folder / "storage", "--runroot", folder / "run"]
        self.namespace = f"blindpick-test-{uuid.uuid4().hex[:8]}"
        self.services = compose_services()
        self.containers = {}
        self.processes = []
        run("ip", "netns", "add", self.namespace)
        run("ip", "-n", self.namespace, "link", "set", "lo", "up")

    def build(self):
        base = run(*self.buildah, "from", "scratch").strip()
        run(*self.buildah, "add", "-q", base, bare_debian(), "/")
        run(*self.buildah, "config", "--env",
            "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", base)
        run(*self.buildah, "commit", "-q", "--rm", base, "localhost/base")
        run(*self.buildah, "build", "--isolation", "chroot", "--pull-never", "--format", "docker",
            "--build-arg", "BASE=localhost/base", "-t", "localhost/blindpick", ROOT)
        print(run(*self.buildah, "images"))
        described = json.loads(run(*self.buildah, "inspect", "--type=image", "localhost/blindpick"))
        self.image = described["Docker"]["config"]
        hosts = [f"--add-host={name}:127.0.0.1" for name in DAEMONS]
        for name, service in self.services.items():
            self.containers[name] = run(*self.buildah, "from", "--pull-never", *hosts,
                                        "localhost/blindpick").strip()
            inside = run(*self.buildah, "mount", self.containers[name]).strip()
            for source, target, _ in service["volumes"]:
                if not (self.folder / source).exists():  # a new volume starts as the image's folder
                    run("cp", "-a", inside + target, self.folder / source)

    def up(self):
        for name in [*DAEMONS, "relay"]:
            command = self.command(name, *self.image["Entrypoint"], *self.services[name]["command"])
            with open(self.folder / "log", "ab") as log:
                self.processes.append(subprocess.Popen(command, stdout=log, stderr=log,
                                                       start_new_session=True))
            wait_until(lambda: self.answers(name, self.services[name]["healthcheck"]["test"]))
        assert all(self.answers(name, self.image["Healthcheck"]["Test"]) for name in DAEMONS)

    def answers(self, service, check):
        assert self.processes[-1].poll() is None, self.logs()
        return succeeds(*self.command(service, *health_command(check)))

    def down(self):
        for pid in run("ip", "netns", "pids", self.namespace).split():
            if succeeds("grep", "-q", "^blindpick", f"/proc/{pid}/comm"):
                os.kill(int(pid), signal.SIGTERM)
        statuses = [process.wait(timeout=60) for process in self.processes]
        self.processes = []
        assert not any(statuses), self.logs()

    def command(self, service, *words):
        spec = self.services[service]
        volumes = [f"--volume={self.folder / source}:{target}:{'rw' if writable else 'ro'}"
                   for source, target, writable in spec["volumes"]]
        settings = [f"--env={name}={value}" for name, value in spec["environment"].items()]
        return ["nsenter", f"--net=/run/netns/{self.namespace}", *self.buildah, "run",
                "--isolation", "chroot", "--cap-drop=all", *volumes, *settings,
                self.containers[service], "--", *words]

    def logs(self):
        return (self.folder / "log").read_text()

    def remove(self):
        try:
            self.down()
        finally:
            run("ip", "netns", "delete", self.namespace)
            run(*self.buildah, "rm", "--all")
            run(*self.buildah, "rmi", "--all", "--force")


def health_command(check):
    return ["sh", "-c", check[1]] if check[0] == "CMD-SHELL" else check[1:]


@pytest.fixture
def stack(tmp_path):
    made = (DockerStack if succeeds("docker", "info") else BuildahStack)(tmp_path)
    try:
        made.build()
        made.up()
        yield made
    finally:
        made.remove()


def test_a_whole_experiment_in_the_image(stack):
    def inside(service, line, given=""):
        return run(*stack.command(service, "sh", "-c", line), input=given)

    for name, service in compose_services().items():
        run(*stack.command(name, *health_command(service["healthcheck"]["test"])))
        assert inside(name, "id -u") != "0\n"
    assert inside("relay", "find /data /relay -type f | sort").split() == [
        "/relay/recommender/token", "/relay/sampler/token"]
    assert not succeeds(*stack.command("relay", "blindpick", "list"))
    if isinstance(stack, DockerStack):
        assert not succeeds(*stack.command("sampler", "blindpick", "health",
                                           "http://recommender:8402"))

    inside("sampler", "blindpick create vendors ann bo cy")
    rounds = json.loads(inside("sampler", "blindpick assign vendors --count 30 --json"))["rounds"]
    wait_until(lambda: "30 rounds" in stack.logs())
    table = "round,reward\n" + "".join(f"{r['round']},{int(r['arm'] == 'bo')}\n" for r in rounds)
    inside("recommender", "blindpick feedback vendors -", table)
    tokens = [inside(name, "cat /data/tokens") for name in DAEMONS]

    stack.down()
    stack.up()
    answer = json.loads(inside("recommender", "blindpick recommend vendors --json"))
    assert (answer["arm"], answer["feedback"]) == ("bo", 30)
    assert [inside(name, "cat /data/tokens") for name in DAEMONS] == tokens
    secrets = [line.split()[0] for line in "".join(tokens).splitlines()]
    assert len(set(secrets)) == 4 and not any(secret in stack.logs() for secret in secrets)
