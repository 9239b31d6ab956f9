"""What an incident is, and the ways of staging one."""

import signal
import time
from collections.abc import Callable
from dataclasses import dataclass

SECONDS = 12
MANY_ORDERS = "orders o, generate_series(1, 9999) n"


@dataclass
class Incident:
    service: str
    stage: Callable  # It lasts as long as the incident does.
    causes: str = ""  # The first finding must have one of these, or that function.
    function: str = "$^"
    also: str = ""  # Other causes that are truly there.
    event: str = ""  # What else changed then.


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


def client(command, setup=":"):
    """It runs outside the recorded cgroup, as if it were on another host."""
    return lambda node: node.run(f"{setup}; timeout {SECONDS} {command} 2>/dev/null; :")


def repeated_sql(text):
    return client('psql -q < <(yes "$text")', f'text="{text};"')


def repeated_in_redis(command, setup=":"):
    return client(f"redis-benchmark -p $CACHE -c 2 -l {command}", setup)


def repeated_fetch(path, flags=""):
    return client(f"wrk -t 1 -c 2 -d 99 {flags} http://127.0.0.1:$WEB/{path}")


def sql(begin, end):
    return between(lambda n: n.run(f"psql -qc '{begin}'"), lambda n: n.run(f"psql -qc '{end}'"))


def long_query(text):
    return lambda node: node.run(
        f'psql -qc "SET statement_timeout = {SECONDS}000" -c "{text}" 2>/dev/null; :'
    )


def in_child_of_redis(command, field):
    return lambda node: node.run(f"""redis-cli -p $CACHE {command}
        while redis-cli -p $CACHE info persistence | grep -q {field}_in_progress:1; do
            sleep 0.3
        done""")


def freeze(unit):
    return between(
        lambda node: node.signal(unit, signal.SIGSTOP),
        lambda node: node.signal(unit, signal.SIGCONT),
    )


def lowered_quota(unit):
    return Incident(
        unit,
        between(lambda node: node.limit(unit, 0.02), lambda node: node.limit(unit, None)),
        "cgroup-throttling quota-waits",
        also="interpreter-waits",
        event="limit",
    )


def crash_shop(node):
    node.stop("shop")
    node.start("shop", "while :; do python3 $SOURCES/shop.py no-port 2>/dev/null; done")


def fetch(path, connections):
    return job(
        f"exec wrk -t 1 -c {connections} -d 99 -H 'Accept-Encoding: gzip' http://127.0.0.1:$WEB/{path}"
    )


def setting(name, value):
    reload = "-c 'SELECT pg_reload_conf()'"
    return between(
        lambda node: node.run(f"psql -qc 'ALTER SYSTEM SET {name} = {value}' {reload}"),
        lambda node: node.run(f"psql -qc 'ALTER SYSTEM RESET {name}' {reload}"),
    )


def hold_journal(node):
    node.set_mode("shop", "journal")
    node.run(f"flock journal sleep {SECONDS}")
    node.set_mode("shop", "calm")
