"""Incidents in which the CPUs show little, staged with real programs."""

import glob
import os

import pytest
from incidents import LIMITED_CGROUP, second_of

pytestmark = [pytest.mark.alone, pytest.mark.waits]

QUIET, TROUBLE = 15, 10
REDIS = """
    trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
    $PINNED redis-server --port 0 --unixsocket redis.socket --save '' $REDIS_FLAGS >/dev/null &
    redis=$!
    until [ -S redis.socket ]; do sleep 0.1; done
    timeout {seconds} $CLIENT redis-benchmark -s redis.socket -c 4 -l -t set >/dev/null &
    load=$!
"""


def stage(box, before, trouble, after="", outside=""):
    """Returns the trouble's start and end. It must take TROUBLE seconds."""
    (box.path / "stage.sh").write_text(f"""
        {before}
        sleep {QUIET}; date +%s.%N
        {trouble}
        date +%s.%N; sleep {QUIET}
        {after}
    """)
    output = box.run(
        f"{outside}\n$RECORD -F 99 -- bash stage.sh ${{limited:-}}", timeout=200
    ).stdout
    return tuple(map(float, output.split()[-2:]))


def finding_for(box, window, cause, program, *flags):
    """It must be the first of that program's findings."""
    story = box.archive.read("explain", *flags).stdout
    findings = [
        finding
        for finding in box.archive.json("explain", *flags)["findings"]
        if finding["service"] == program
    ]
    assert findings and findings[0]["cause"] == cause, story
    errors = [
        second_of(findings[0][key]) - at for key, at in zip(("since", "until"), window, strict=True)
    ]
    assert max(map(abs, errors)) <= 3, story
    return findings[0]


def redis(settings=""):
    return f"PINNED= CLIENT= REDIS_FLAGS=; {settings}\n" + REDIS.format(seconds=2 * QUIET + TROUBLE)


def test_a_mutex_convoy(box):
    box.compile("waits/threads.c", "-pthread")
    window = map(float, box.run("$RECORD -F 99 -- ./threads convoy 15 6").stdout.split())
    finding = finding_for(box, window, "lock-waits", "threads")
    assert (finding["function"], finding["unit"]) == ("use_cache", "threads waiting")
    assert finding["level"] > 4
    behind = finding["behind"]
    assert (behind["name"], behind["function"]) == ("refresher", "rebuild_cache")


@pytest.mark.long
def test_a_row_lock_in_postgresql(box):
    (folder,) = glob.glob("/usr/lib/postgresql/*/bin")
    (box.path / "update.sql").write_text("UPDATE stock SET count = count + 1;")
    as_postgres = "setpriv --reuid postgres --regid postgres --clear-groups"
    box.run(f"install -d -o postgres db; {as_postgres} {folder}/initdb --no-sync db >/dev/null")
    before = f"""
        export PGHOST=$PWD/db PGUSER=postgres PGDATABASE=postgres PATH={folder}:$PATH
        trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
        {as_postgres} postgres -D db -k $PGHOST -h '' -F 2>/dev/null &
        until pg_isready -q; do sleep 0.1; done
        psql -qc 'CREATE TABLE stock AS SELECT 0 AS count'
        pgbench -n -c 6 -R 200 -L 100 -T {2 * QUIET + TROUBLE} -f update.sql >/dev/null &
    """
    trouble = f"psql -qc 'SELECT FROM stock FOR UPDATE; SELECT pg_sleep({TROUBLE})' >/dev/null"
    finding = finding_for(box, stage(box, before, trouble), "lock-waits", "postgres")
    assert finding["level"] > 4
    assert any("XactLockTableWait" in each["stack"] for each in finding["stacks"])


@pytest.mark.long
def test_storage_that_a_neighbour_has_made_slow(box):
    if not os.path.exists("/sys/fs/cgroup/blkio"):
        pytest.skip("it limits the disk with the blkio controller of cgroup v1")
    # The two share a limit, as they would share a slow device.
    outside = """
        limited=/sys/fs/cgroup/blkio/flamelog-test-$$
        mkdir $limited; trap 'rmdir $limited' EXIT
        disk=$(lsblk -ndo PKNAME $(findmnt -no SOURCE -T .))
        device=$(cat /sys/block/${disk:-$(basename $(findmnt -no SOURCE -T .))}/dev)
        echo $device 20000000 >$limited/blkio.throttle.write_bps_device
    """
    before = """
        echo $$ >$1/cgroup.procs
        trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
        redis-server --port 0 --unixsocket redis.socket --appendonly yes --appendfsync always \
            >/dev/null &
        until [ -S redis.socket ]; do sleep 0.1; done
        redis-cli -s redis.socket -r -1 -i 0.02 incr visits >/dev/null &
    """
    trouble = f"timeout {TROUBLE} dd if=/dev/zero of=backup bs=8M oflag=direct 2>/dev/null"
    window = stage(box, before, trouble, outside=outside)
    finding = finding_for(box, window, "storage-waits", "redis-server")
    assert finding["through"][0]["name"] == "fdatasync()"
    assert (finding["behind"]["kind"], finding["behind"]["name"]) == ("disk", "dd")


@pytest.mark.long
def test_a_quota_that_is_lowered(box):
    quota = "echo {} >$1/cpu.cfs_quota_us || echo {} >$1/cpu.max"
    before = redis() + f"{quota.format(-1, 'max')}; echo $redis >$1/cgroup.procs"
    trouble = f"{quota.format(10000, 10000)}; sleep {TROUBLE}; {quota.format(-1, 'max')}"
    window = stage(box, before, trouble, outside=LIMITED_CGROUP)
    finding = finding_for(box, window, "cgroup-throttling", "redis-server")
    assert "quota-waits" in [effect["cause"] for effect in finding["effects"]]


@pytest.mark.long
def test_a_noisy_neighbour(box):
    before = redis("PINNED='taskset -c 0' CLIENT='taskset -c 1'")
    trouble = f"taskset -c 0 timeout {TROUBLE} nice -n -5 gzip </dev/urandom >/dev/null"
    window = stage(box, before, trouble)
    finding = finding_for(box, window, "run-queue-waits", "redis-server", "--time", "wait")
    assert (finding["behind"]["kind"], finding["behind"]["name"]) == ("cpu", "gzip")
    first = box.archive.json("explain")["findings"][0]
    assert first["service"] == "gzip"
    assert ("run-queue-waits", "redis-server") in [
        (each["cause"], each["service"]) for each in first["effects"]
    ]
