"""The rights that the manual lists are enough, and a shipper's reach nothing that is stored."""

import re
from contextlib import closing

import pytest
from current_clickhouse import Chdb
from fleets import (
    Database,
    add_idle_history,
    alike_hosts,
    ending,
    expect_same,
    minutes_ago,
    plain_host,
)
from machines import PROJECT

TABLES = ["parts", "samples", "vitals", "stacks", "names", "origins", "settings", "pools", "taken"]


def become(user, database):
    blocks = re.findall(r"```sql\n(GRANT.*?)```", (PROJECT / "docs/fleet.md").read_text(), re.S)
    text = "".join(blocks[: 1 + bool(database.flags)]).replace("flamelog.", f"{database.name}.")
    database.servers[0].restart(re.findall(f"(GRANT .*) TO {user};", text))


@pytest.fixture(params=[None, "single"])
def database(request, tmp_path):
    with closing(Chdb(tmp_path)) as server:
        yield Database(server, cluster=request.param)


def test_each_user_can_do_its_work_and_a_shipper_nothing_else(database, tmp_path):
    hosts, server = alike_hosts(tmp_path, 4, [1, 2, 3]), database.servers[0]
    become("shipper", database)
    with ending(database.follow(hosts.archives[0])) as shipper:
        assert "`flamelog maintain` makes the inbox" in shipper.stderr.readline()
    become("maintainer", database)
    database.maintain()
    become("shipper", database)
    database.post(hosts.archives[0], *(f"--dir={each.path}" for each in hosts.archives[1:]))
    become("maintainer", database)
    database.maintain()

    become("shipper", database)
    suffixes = ["", "_shard"][: 1 + bool(database.flags)]
    for table in (
        f"{database.name}.{name}{end}" for name in [*TABLES, "inbox"] for end in suffixes
    ):
        statements = [f"{verb} {table}" for verb in ("SELECT * FROM", "TRUNCATE", "DROP TABLE")]
        statements += [
            f"ALTER TABLE {table} {act}" for act in ("DELETE WHERE 1", "DROP PARTITION 1")
        ]
        statements += [f"INSERT INTO {table} SELECT 1"] * ("inbox" not in table)
        for statement in statements:
            with pytest.raises(RuntimeError, match="ACCESS_DENIED"):
                server.sql(statement)

    become("reader", database)
    expect_same(hosts, database)


@pytest.mark.parametrize("database", ["single"], indirect=True)
def test_a_maintainer_can_drop_old_days(database, tmp_path):
    become("maintainer", database)
    database.maintain()
    database.post(add_idle_history(plain_host(tmp_path / "a", "web", [minutes_ago(5 * 1440)]), 1))
    database.maintain()
    log = database.maintain(keep="1d").stderr
    assert "dropped the day" in log and "warning" not in log
