"""Real proxies and poolers on loopback, each for the length of a `with`."""
import contextlib
import re
import shutil
import socket
import subprocess

import pytest
from support.databases import free_port, wait_until
from support.paths import ROOT, UNPACKED

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
NGINX_CONF = """
daemon off; master_process off; pid nginx.pid; error_log nginx.log;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    upstream samplers {{ {servers} }}
    server {{
        listen 127.0.0.1:{port};
        {location}
    }}
}}
"""
DOCUMENTED_LOCATION = re.search(r"location / \{.*?\}", (ROOT / "docs/operating.md").read_text(),
                                re.DOTALL)[0]
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
PGBOUNCER_INI = """
[databases]
postgres = host=127.0.0.1 port={server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = plain
auth_file = users
"""
DOCKER_PROXY = shutil.which(UNPACKED / "usr/sbin/docker-proxy")


def needs(program, name, remedy):
    return pytest.mark.skipif(not program, reason=f"{name} is absent; {remedy} gets it")


needs_nginx = needs(NGINX, "nginx", "make test-postgres")
needs_pgbouncer = needs(PGBOUNCER, "PgBouncer", "make test-postgres")
needs_docker_proxy = needs(DOCKER_PROXY, "docker-proxy", ".ci/unpack-packages")


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def serving(command, port, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            wait_until(lambda: listens(port))
            yield port
        finally:
            process.terminate()


def nginx_before(replicas, location=DOCUMENTED_LOCATION):
    """Gives the port of an nginx that spreads requests over the replicas."""
    folder, port = replicas[0].folder, free_port()
    servers = " ".join(f"server 127.0.0.1:{daemon.port} fail_timeout=1s;" for daemon in replicas)
    (folder / "nginx.conf").write_text(
        NGINX_CONF.format(servers=servers, port=port, location=location))
    return serving([NGINX, "-p", folder, "-c", "nginx.conf"], port)


def pgbouncer_before(server):
    """Gives the port of a PgBouncer with its defaults: session mode, and a pool of 20."""
    port = free_port()
    for name, text in [("users", f'"blindpick" "{server.password}"\n'),
                       ("pgbouncer.ini", PGBOUNCER_INI.format(server=server.port, port=port))]:
        (server.folder / name).write_text(text)
        (server.folder / name).chmod(0o644)
    return serving([PGBOUNCER, "--quiet", "pgbouncer.ini"], port, cwd=server.folder,
                   **server.account)


def docker_proxy_before(daemon):
    """Gives the port of Docker's port proxy, which reports its start on descriptor 3."""
    port = free_port()
    return serving(["sh", "-c", 'exec "$@" 3>/dev/null', "sh", DOCKER_PROXY,
                    "-host-ip", "127.0.0.1", "-host-port", str(port),
                    "-container-ip", "127.0.0.1", "-container-port", str(daemon.port)], port)
