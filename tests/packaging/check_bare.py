"""make test-bare: the package, and the README's two commands, on a Debian that has nothing else."""
import shutil

import pytest
from support.packaging import bare_debian, run
from support.paths import BUILD, ROOT


@pytest.fixture
def tree(tmp_path):
    root = tmp_path / "root"
    run("cp", "-a", bare_debian(), root)
    shutil.copy("/etc/hosts", root / "etc/hosts")
    yield root
    shutil.rmtree(root)


def inside(tree, script):
    """Runs a script in the tree. Its mounts and its processes end with it."""
    enter = ('mount --rbind "$0" "$0" && mount -t proc proc "$0/proc" && '
             'mount --rbind /dev "$0/dev" && exec chroot "$0" sh -ec "$1"')
    environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root",
                   "DEBIAN_FRONTEND": "noninteractive"}
    return run("unshare", "--mount", "--pid", "--fork", "sh", "-c", enter, tree,
               f"exec 2>&1; apt-get update -qq; {script}", env=environment)


def test_the_package_installs_and_its_demo_runs(tree):
    package = max(BUILD.glob("blindpick_*.deb"), key=lambda path: path.stat().st_mtime)
    shutil.copy(package, tree / "tmp/blindpick.deb")
    printed = inside(tree, """
        apt-get install -qq -y --no-install-recommends /tmp/blindpick.deb > /dev/null
        getent passwd blindpick-sampler blindpick-recommender blindpick-relay
        runuser -u nobody blindpick demo
        apt-get purge -qq -y blindpick""")
    assert "generated" in printed and not list(tree.glob("usr/bin/blindpick*"))


def test_a_clone_runs_the_readmes_commands_and_installs(tree):
    run("git", "clone", "-q", f"file://{ROOT}", tree / "root/blindpick")
    demo = inside(tree, "apt-get install -qq -y make > /dev/null; cd /root/blindpick; make demo")
    assert "Installing with apt-get" in demo and "generated" in demo
    tested = inside(tree, "cd /root/blindpick; make test")
    print(tested[tested.rfind("short test summary"):])
    assert " passed" in tested.splitlines()[-1]
    installed = inside(tree, "make -C /root/blindpick install > /dev/null; rm -r /root/blindpick; "
                             "blindpick demo")
    assert "generated" in installed
