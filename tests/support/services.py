"""A host's worth of services, each in a cgroup that is named as systemd names a unit's."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from machines import WORKLOADS

SOURCES = WORKLOADS / "services"
PORTS = "cache", "web", "tls", "shop", "orders", "feed", "bank"
AS_POSTGRES = "setpriv --reuid postgres --regid postgres --clear-groups"
NGINX = """daemon off; pid nginx.pid; events {{}}
http {{ access_log off; keepalive_requests 1000000000; gzip on; gzip_types *; gzip_comp_level 9;
    server {{ listen 127.0.0.1:{web}; root {folder};
        log_not_found off;
        location /private/ {{ auth_basic staff; auth_basic_user_file passwords; empty_gif; }}
        location /files/ {{ alias /usr/bin/; autoindex on; }}
        location ~ ^/tags/(\\w+-?)+$ {{ return 204; }}
    }}
    server {{ listen 127.0.0.1:{tls} ssl; ssl_certificate site.pem; ssl_certificate_key site.key; }}
}}"""
TABLES = """CREATE TABLE orders AS
    SELECT n AS id, md5(n::text) AS note FROM generate_series(1, 300000) n;
CREATE INDEX by_id ON orders (id); CREATE TABLE stock AS SELECT 0 AS count; ANALYZE"""
TRANSACTION = """\\set id random(1, 290000)
SELECT max(note) FROM orders WHERE id BETWEEN :id AND :id + 4000;
UPDATE stock SET count = count + 1;
"""


def free_ports():
    """All are held at once, or the kernel may give one twice."""
    with ExitStack() as held:
        return {
            name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for name in PORTS
        }


class Node:
    def __init__(self, folder):
        find = ["findmnt", "-nf", "-t", "cgroup", "-O", "cpu", "-o", "TARGET"]
        self.v1 = subprocess.run(find, capture_output=True, text=True).stdout.strip()
        self.top = Path(self.v1 or "/sys/fs/cgroup") / f"flamelog-test-{os.getpid()}"
        self.top.mkdir()
        if not self.v1:
            (self.top / "cgroup.subtree_control").write_text("+cpu")
        self.folder, self.processes = folder, []
        self.ports = free_ports()
        (postgres,) = glob.glob("/usr/lib/postgresql/*/bin")
        self.environment = {
            **os.environ,
            **{name.upper(): str(port) for name, port in self.ports.items()},
            **{"PGHOST": f"{folder}/db", "PGUSER": "postgres", "PGDATABASE": "postgres"},
            "PATH": f"{postgres}:/usr/bin:/usr/sbin:{os.environ['PATH']}",
            "SOURCES": str(SOURCES),
        }

    def group(self, unit):
        path = self.top / f"{unit}.service"
        path.mkdir(exist_ok=True)
        return path

    def start(self, unit, script):
        enter = f"echo $$ >{self.group(unit)}/cgroup.procs\n" if unit else ""
        options = {"cwd": self.folder, "env": self.environment, "stdout": subprocess.DEVNULL}
        self.processes.append(subprocess.Popen(["bash", "-c", enter + script], **options))
        return self.processes[-1]

    def run(self, script):
        assert not self.start(None, script).wait(), script

    def signal(self, unit, number):
        for pid in (self.group(unit) / "cgroup.procs").read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(pid), number)

    def stop(self, unit):
        while (self.group(unit) / "cgroup.procs").read_text():
            self.signal(unit, signal.SIGKILL)
            time.sleep(0.02)

    def set_mode(self, unit, mode):
        with socket.create_connection(("127.0.0.1", self.ports[unit])) as server:
            server.sendall(f"mode {mode}\n".encode())
            server.recv(100)

    def limit(self, unit, cores):
        name, none = ("cpu.cfs_quota_us", -1) if self.v1 else ("cpu.max", "max")
        (self.group(unit) / name).write_text(str(round(cores * 100_000) if cores else none))

    def start_shop(self, release=1):
        self.stop("shop")
        self.start("shop", f"exec python3 $SOURCES/shop.py $SHOP {release}")

    def start_feed(self):
        self.start("feed", "exec node --expose-gc $SOURCES/feed.js $FEED")

    def start_web(self):
        self.start("web", "exec nginx -p $PWD -c nginx.conf -e stderr")

    def prepare(self):
        self.folder.chmod(0o755)
        (self.folder / "nginx.conf").write_text(NGINX.format(folder=self.folder, **self.ports))
        (self.folder / "transaction.sql").write_text(TRANSACTION)
        shutil.copy(shutil.which("bash"), self.folder / "large.bin")
        self.run("head -c 30000 large.bin >page.bin; head -c 60M /dev/urandom >logs")
        self.run(
            "openssl req -x509 -newkey rsa:4096 -nodes -subj /CN=a -keyout site.key -out site.pem "
            "2>/dev/null"
        )
        self.run("echo a:$(openssl passwd -6 b) >passwords")
        self.run("javac -d . $SOURCES/Orders.java")
        self.run(f"install -d -o postgres db; {AS_POSTGRES} initdb --no-sync db")

    def start_services(self):
        self.prepare()
        self.start("db", f"exec {AS_POSTGRES} postgres -D db -k $PGHOST -h '' -F 2>/dev/null")
        self.start(
            "cache",
            "exec redis-server --bind 127.0.0.1 --port $CACHE --save '' --enable-debug-command yes",
        )
        self.start("bank", "exec python3 $SOURCES/bank.py $BANK")
        self.start_web()
        self.start("orders", "exec java -Xmx64m Orders $ORDERS")
        self.start_shop()
        self.start_feed()
        self.run(f"""until pg_isready -q; do sleep 0.1; done; psql -qc "{TABLES}"
            redis-cli -p $CACHE debug populate 1500000 key 100
            redis-cli -p $CACHE rpush queue $(seq 14000)""")
        self.add_users()
        self.start("logrotate", "while sleep $((60 - $(date +%s) % 60)); do gzip <logs; done")

    def add_users(self):
        requests = dict.fromkeys(("shop", "orders", "feed"), "get\\n") | {
            "cache": "sort queue desc limit 0 9\\r\\n",
            "web": "GET /page.bin HTTP/1.1\\r\\nHost: a\\r\\nAccept-Encoding: gzip\\r\\n\\r\\n",
        }
        for unit, request in requests.items():
            self.start("users", f"exec python3 $SOURCES/users.py {self.ports[unit]} '{request}'")
        self.start(
            "users", "exec pgbench -n -c 4 -R 60 -L 200 -T 999999 -f transaction.sql 2>/dev/null"
        )

    def saturate(self):
        for unit in ("batch-a", "batch-b") * 3:
            self.start(unit, "exec sha256sum </dev/zero")

    def close(self):
        for group in self.top.glob("*.service"):
            self.stop(group.stem)
            group.rmdir()
        self.top.rmdir()
        for process in self.processes:
            process.wait()
