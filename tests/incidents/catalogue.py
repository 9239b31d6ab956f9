"""The incidents: how each is staged, and what a right answer names."""

import signal
import time
from collections.abc import Callable
from dataclasses import dataclass

SECONDS = 12


@dataclass
class Incident:
    service: str
    stage: Callable  # It lasts as long as the incident does.
    causes: str = ""  # The first finding must have one of these, or that function.
    function: str = "$^"
    also: str = ""  # Other causes that are truly there.
    event: str = ""  # What else changed then.
    is_held_out: bool = False


def between(begin, end):
    def stage(node):
        begin(node)
        time.sleep(SECONDS)
        end(node)

    return stage


def mode(unit, name):
    return between(lambda node: node.set_mode(unit, name), lambda node: node.set_mode(unit, "calm"))


def job(script, unit="admin"):
    return between(lambda node: node.start(unit, script), lambda node: node.stop(unit))


def sql(begin, end):
    return between(lambda n: n.run(f"psql -qc '{begin}'"), lambda n: n.run(f"psql -qc '{end}'"))


def long_query(text):
    return lambda node: node.run(
        f'psql -qc "SET statement_timeout = {SECONDS}000" -c "{text}" 2>/dev/null; :'
    )


def save_redis(node):
    node.run("""redis-cli -p $CACHE bgsave
        while redis-cli -p $CACHE info persistence | grep -q bgsave_in_progress:1; do
            sleep 0.3
        done""")


def fetch(path, connections):
    return job(
        f"exec wrk -t 1 -c {connections} -d 99 -H 'Accept-Encoding: gzip' http://127.0.0.1:$WEB/{path}"
    )


INCIDENTS = {
    "a dropped index": Incident(
        "db",
        sql("DROP INDEX by_id", "CREATE INDEX by_id ON orders (id)"),
        function="ExecScan|SeqScan|heap_getnext|ExecInterpExpr",
    ),
    "a row lock": Incident(
        "db", long_query("SELECT FROM stock FOR UPDATE; SELECT pg_sleep(99)"), "lock-waits"
    ),
    "a runaway report": Incident(
        "db",
        long_query("SELECT count(*) FROM orders a, orders b WHERE md5(a.note) < b.note"),
        function="md5|MD5|Nest|ExecAgg|ExecInterpExpr",
        also="storage-waits",
    ),
    "a one-off BGSAVE": Incident("cache", save_redis, function="rdbSave|lzf", also="storage-waits"),
    "KEYS in a loop": Incident(
        "cache",
        job("exec redis-cli -p $CACHE -r -1 keys '*x*'"),
        function="keysCommand|dictNext|stringmatch",
    ),
    "a dead service": Incident(
        "feed",
        between(lambda node: node.stop("feed"), lambda node: node.start_feed()),
        "service-stopped",
        event="restart",
    ),
    "a deploy with a bad regex": Incident(
        "shop",
        between(lambda node: node.start_shop(2), lambda node: node.start_shop(1)),
        function="validate_email",
        also="interpreter-waits",
        event="restart",
    ),
    "a lock convoy in Python": Incident("shop", mode("shop", "convoy"), "lock-waits"),
    "a full Java heap": Incident(
        "orders", mode("orders", "leak"), "garbage-collection", also="interpreter-waits"
    ),
    "a monitor convoy in Java": Incident("orders", mode("orders", "convoy"), "lock-waits"),
    "a blocking hash in Node": Incident(
        "feed", mode("feed", "hash"), function="hashPassword|pbkdf2"
    ),
    "gzip of large answers": Incident(
        "web", fetch("large.bin", 2), function="deflate|gzip", also="more-load"
    ),
    "a lowered quota": Incident(
        "shop",
        between(lambda node: node.limit("shop", 0.02), lambda node: node.limit("shop", None)),
        "cgroup-throttling quota-waits",
        also="interpreter-waits",
        event="limit",
    ),
    "a probe that forks": Incident(
        "probe", job("while :; do /bin/true; done", "probe"), "fork-storm"
    ),
    "an mmap storm": Incident(
        "shop",
        mode("shop", "mmap"),
        "page-fault-storm",
        "make_thumbnails",
        also="interpreter-waits",
    ),
    "a noisy neighbour": Incident(
        "backup", job("exec xz -T 3 </dev/urandom", "backup"), "new-work"
    ),
    "a frozen Redis": Incident(
        "cache",
        between(
            lambda n: n.signal("cache", signal.SIGSTOP), lambda n: n.signal("cache", signal.SIGCONT)
        ),
        "service-stopped",
    ),
    "a storm of connections": Incident(
        "db",
        job("echo 'SELECT 1' >one.sql; exec pgbench -n -C -c 2 -T 99 -f one.sql"),
        "fork-storm",
        "InitPostgres|Backend|fork",
        also="page-fault-storm",
    ),
    "a slow Lua script": Incident(
        "cache",
        job("exec redis-cli -p $CACHE -r -1 eval 'local s = 0 for i = 1, 3e7 do s = s + i end' 0"),
        function="lua|eval|script",
    ),
    "a surge of traffic": Incident("web", fetch("page.bin", 8), "more-load"),
    "a full heap in Node": Incident("feed", mode("feed", "leak"), "garbage-collection"),
    "quadratic strings in Java": Incident(
        "orders",
        mode("orders", "invoice"),
        function="renderInvoice",
        also="garbage-collection interpreter-waits",
    ),
    "an fsync for each line": Incident(
        "shop",
        mode("shop", "audit"),
        "storage-waits",
        "write_audit",
        also="interpreter-waits system-call-storm",
    ),
    "a costly report in Python": Incident(
        "shop", mode("shop", "report"), function="build_report", also="interpreter-waits"
    ),
    "a Redis that sleeps": Incident(
        "cache",
        lambda node: node.run(f"redis-cli -p $CACHE debug sleep {SECONDS}"),
        "service-stopped",
        "debugCommand",
    ),
    "a storm of TLS handshakes": Incident(
        "web",
        job("exec openssl s_time -connect 127.0.0.1:$TLS -new -time 99"),
        function="SSL_|ssl|RSA|BN_|EVP_",
    ),
}
# No change to `explain` has been steered by these. Move one up once a change is.
HELD_OUT = {
    "a sort that spills": Incident(
        "db",
        long_query(
            "SET work_mem = 64; SELECT note || n FROM orders, generate_series(1, 99) n "
            "ORDER BY 1 OFFSET 99000000"
        ),
        function="tuplesort|ExecSort|qsort|strcoll|varstr|ExecNest",
        also="storage-waits",
    ),
    "a migration that locks a table": Incident(
        "db", long_query("LOCK TABLE orders; SELECT pg_sleep(99)"), "lock-waits"
    ),
    "a costly sort in Redis": Incident(
        "cache",
        job("exec redis-benchmark -p $CACHE -c 2 -l sort queue alpha limit 0 1"),
        "more-load",
        "sortCommand|sortCompare|pqsort|strcoll",
    ),
    "exceptions from deep in Java": Incident(
        "orders",
        mode("orders", "reject"),
        function="rejectOrder|[fF]ill_?[iI]n_?[sS]tack",
        also="garbage-collection interpreter-waits",
    ),
    "a thread that polls in Java": Incident(
        "orders", mode("orders", "poll"), function="pollQueue", also="user-spinlock"
    ),
    "a lowered quota for Java": Incident(
        "orders",
        between(lambda node: node.limit("orders", 0.02), lambda node: node.limit("orders", None)),
        "cgroup-throttling quota-waits",
        also="interpreter-waits",
        event="limit",
    ),
    "a regex that backtracks in Node": Incident("feed", mode("feed", "tags"), function="parseTags"),
    "a snapshot for each request in Node": Incident(
        "feed", mode("feed", "snapshot"), function="snapshotState", also="garbage-collection"
    ),
    "a subprocess for each request": Incident(
        "shop",
        mode("shop", "convert"),
        "fork-storm",
        "convert_images",
        also="interpreter-waits page-fault-storm",
    ),
    "debug logging left on": Incident(
        "shop",
        mode("shop", "debug"),
        function="log_items",
        also="interpreter-waits lock-waits system-call-storm futex-contention",
    ),
}
for name, incident in HELD_OUT.items():
    incident.is_held_out = True
    INCIDENTS[name] = incident
