"""The inserts of 10,000 hosts for ten minutes, into one ClickHouse server with a maintainer.

Two CPUs cannot carry their bytes, or start a shipper for each. So each minute has few samples, and
threads post what `flamelog ship` would.
"""

import random
import struct
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import format_spec
from clickhouses import ClickHouse
from cost import running, show
from known_archive import row
from long_ranges import measure
from machines import FLAMELOG

HOSTS, MINUTES, STACKS, SENDERS = 10_000, 10, 20, 32
NUMBERS = {
    "ticket": "Q",
    "recorder": "Q",
    "start": "I",
    "format": "I",
    "size": "I",
    "position": "I",
}
INSERT = f"INSERT INTO flamelog.inbox ({', '.join(NUMBERS)}, piece) FORMAT Native"


def sized(content: bytes) -> bytes:
    return format_spec.number_bytes(len(content)) + content


def block_of(host: int, minute: int) -> bytes:
    rows = [row(f"db;main;serve;step{random.randrange(1000)};f{n}", 1) for n in range(STACKS)]
    file = format_spec.write(minute, rows, host=f"host-{host}")
    values = random.getrandbits(64), host, minute, format_spec.VERSION, len(file), 0
    block = bytes([len(NUMBERS) + 1, 1])
    for (name, code), value in zip(NUMBERS.items(), values, strict=True):
        kind = "DateTime" if name == "start" else f"UInt{8 * struct.calcsize(code)}"
        block += sized(name.encode()) + sized(kind.encode()) + struct.pack(code, value)
    return block + sized(b"piece") + sized(b"String") + sized(file)


def send_all(server: ClickHouse) -> None:
    # The minutes are a whole period of rollups, which has ended by the time its last one is sent.
    first, start = int(time.time()) // 600 * 600 - 600, time.monotonic()

    def post(number: int) -> float:
        block = block_of(number % HOSTS, first + 60 * (number // HOSTS))
        due = start + 60 * number / HOSTS
        time.sleep(max(0, due - time.monotonic()))
        urllib.request.urlopen(f"{server.url}/?{urlencode({'query': INSERT})}", block).close()
        return time.monotonic() - due

    parts, waiting = [], []
    with ThreadPoolExecutor(SENDERS) as senders:
        posts = [senders.submit(post, number) for number in range(HOSTS * MINUTES)]
        while not posts[-1].done():
            most = "SELECT count() AS n FROM system.parts WHERE active GROUP BY table, partition"
            parts.append(int(server.sql(f"SELECT max(n) FROM ({most})")))
            taken = "(SELECT count() FROM flamelog.taken)"
            waiting.append(int(server.sql(f"SELECT count() - {taken} FROM flamelog.inbox")))
            time.sleep(1)
    refused = sum(each.exception() is not None for each in posts)
    show("inserts", [len(posts) / (time.monotonic() - start)], " a second", 0)
    show("refused", [refused], "", 0)
    show("from due to stored", [each.result() for each in posts if not each.exception()], " s")
    show("parts in the fullest partition", parts, "", 0)
    show("files that wait for the maintainer", waiting, "", 0)


def run(folder: Path) -> None:
    print(f"\n{HOSTS} hosts for {MINUTES} minutes, each minute with {STACKS} samples\n", flush=True)
    with closing(ClickHouse(folder / "many-hosts").start()) as server:
        maintain = [FLAMELOG, "maintain", "--clickhouse", server.url]
        measure([*maintain, "--once"])
        with running(maintain):
            send_all(server)
        show("the last minutes, rollups and pools", [measure([*maintain, "--once"])[0]], " s")
        events = "SELECT sum(value) FROM system.events WHERE event = '{}'"
        for event in ("DelayedInserts", "RejectedInserts"):
            show(event, [int(server.sql(events.format(event)))], "", 0)
        export = [FLAMELOG, "export", "--weight=samples", "--clickhouse", server.url]
        seconds, _, folded = measure(export)
        show("export of all hosts", [seconds], " s")
        samples = sum(int(line.split()[-1]) for line in folded.splitlines())
        assert samples == HOSTS * MINUTES * STACKS, f"{samples} samples have come back"
