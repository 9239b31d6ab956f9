from contextlib import ExitStack, closing

import pytest
from clickhouses import ClickHouse, start_cluster
from fleets import Database
from stand_ins import Scripted


@pytest.fixture(scope="session")
def alone(tmp_path_factory):
    with closing(ClickHouse(tmp_path_factory.mktemp("clickhouse") / "alone").start()) as server:
        yield server


@pytest.fixture(scope="session")
def pair(tmp_path_factory):
    with ExitStack() as stack:
        servers = start_cluster(tmp_path_factory.mktemp("clickhouse"))
        yield [stack.enter_context(closing(server)) for server in servers]


@pytest.fixture
def database(alone):
    return Database(alone)


@pytest.fixture
def sharded(pair):
    return Database(*pair, cluster="pair")


@pytest.fixture
def scripted():
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(closing(Scripted(*arguments)))
