"""Two replicas with ZooKeeper, of which one dies in the middle of the work."""

from contextlib import ExitStack, closing

import pytest
from clickhouses import ZooKeeper, start_cluster, wait_until
from fleets import (
    EVER,
    WHOLE_MATRIX,
    Database,
    add_idle_history,
    alike_hosts,
    ending,
    expect_same,
    minutes_ago,
    plain_host,
)
from stand_ins import forward

MOMENTS = ["inbox", "samples FORMAT", "parts", "samples (", "vitals (", "pools"]


@pytest.fixture(scope="module")
def replicas(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replicas")
    with ExitStack() as stack:
        keeper = stack.enter_context(closing(ZooKeeper(folder / "keeper").start()))
        yield [stack.enter_context(closing(s)) for s in start_cluster(folder, keeper.config())]


@pytest.fixture
def mirrored(replicas):
    database = Database(*replicas, cluster="mirrored")
    database.maintain()
    yield database
    for server in replicas:
        server.sql(f"DROP DATABASE {database.name}")


def wait_for_replication(database):
    busy = "SELECT count() FROM system.replicas WHERE is_readonly OR inserts_in_queue OR "
    busy += "log_pointer <= log_max_index AND log_max_index > 0"
    wait_until(lambda: all(server.sql(busy) == "0" for server in database.servers))


@pytest.mark.parametrize("victim", [0, 1] if WHOLE_MATRIX else [0])
@pytest.mark.parametrize("moment", MOMENTS if WHOLE_MATRIX else ["samples ("])
def test_a_replica_that_is_killed(tmp_path, mirrored, scripted, moment, victim):
    """The victim takes the insert, and dies before it can answer."""
    hosts, killed = alike_hosts(tmp_path, 4, [1, 2, 3, 11]), []
    doomed, survivor = mirrored.servers[victim], mirrored.servers[1 - victim]

    def answer(request):
        reply = forward(request, survivor if killed else doomed)
        if killed or not request.sql.startswith(f"INSERT INTO {moment}"):
            return reply
        killed.append(doomed.close())
        return 502, b"the server is gone"

    proxy = scripted(answer)
    try:
        for archive in hosts.archives:
            mirrored.post(archive, through=[proxy])
        with ending(mirrored.keep_maintaining("--once", through=[proxy])) as maintainer:
            wait_until(lambda: killed)
            maintainer.wait(60)
        # While it is down, an answer is whole or refused.
        mirrored.url = mirrored.url_at(survivor)
        answered = mirrored.read("export", *EVER, status=None)
        assert answered.returncode or answered.stdout == hosts.read("export").stdout
    finally:
        if killed:
            doomed.start()
    wait_for_replication(mirrored)
    mirrored.maintain()
    wait_for_replication(mirrored)
    assert mirrored.count("pools", "uniqExact(seconds)") == 3
    for server in mirrored.servers:
        mirrored.url = mirrored.url_at(server)
        expect_same(hosts, mirrored)


def test_old_days_leave_both_replicas(tmp_path, mirrored):
    mirrored.post(add_idle_history(plain_host(tmp_path / "a", "web", [minutes_ago(5 * 1440)]), 1))
    wait_for_replication(mirrored)
    mirrored.maintain()
    wait_for_replication(mirrored)
    assert "dropped the day" in mirrored.maintain(keep="1d").stderr
    old = f"SELECT count() FROM {mirrored.name}.samples_shard WHERE start < now() - 3 * 86400"
    wait_until(lambda: all(server.sql(old) == "0" for server in mirrored.servers))


def test_shards_with_zookeeper_need_one_url_and_cannot_become_replicas(tmp_path, replicas):
    database = Database(replicas[0], cluster="pair")
    archive = plain_host(tmp_path / "a", "web", [minutes_ago(1440 * n) for n in (5, 1)])
    database.ship(add_idle_history(archive, 2))
    assert database.samples() == 14
    database.ship(archive, keep="3d")
    assert database.samples() == 7
    database.flags = ["--cluster", "mirrored"]
    with ending(database.keep_maintaining()) as maintainer:
        assert "its tables were made without" in maintainer.stderr.readline()
