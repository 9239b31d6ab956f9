"""Debian's ClickHouse and ZooKeeper, on loopback."""

import os
import socket
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import suppress
from urllib.parse import urlencode

from machines import BUILD

PASSWORD = "s3cret: &@ é"
USER = """<{0}><password><![CDATA[{1}]]></password><profile>{2}</profile><quota>default</quota>
    <networks><ip>127.0.0.1</ip></networks></{0}>"""
USERS = f"""<yandex><quotas><default/></quotas>
    <profiles><default/><reading><readonly>2</readonly></reading></profiles>
    <users>{USER.format("default", "", "default")}{USER.format("shipper", PASSWORD, "default")}
    {USER.format("reader", PASSWORD, "reading")}</users></yandex>"""
# Below the ports that the kernel gives to clients, so that none is taken while its server is down.
PORTS = iter(range(20_000 + os.getpid() % 100 * 100, 32_000))
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def free_port():
    for port in PORTS:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
                return port
            except OSError:
                continue


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Daemon:
    def start(self):
        self.process = subprocess.Popen(list(map(str, self.command)), cwd=self.folder, **QUIET)
        wait_until(self.is_listening)
        return self

    def is_listening(self):
        assert self.process.poll() is None, f"it has ended; see {self.folder}"
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))

    def close(self):
        self.process.kill()
        self.process.wait()


class ZooKeeper(Daemon):
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        folder.mkdir()
        (folder / "zoo.cfg").write_text(
            f"dataDir={folder}\nclientPort={self.port}\nclientPortAddress=127.0.0.1\n"
            "admin.enableServer=false\nforceSync=no\ntickTime=500\n"
        )
        main = "org.apache.zookeeper.server.ZooKeeperServerMain"
        self.command = ["java", "-cp", "/usr/share/java/zookeeper.jar", main, "zoo.cfg"]

    def is_listening(self):
        """It takes connections some time before it serves them."""
        if not super().is_listening():
            return False
        with socket.create_connection(("127.0.0.1", self.port), 1) as probe, suppress(OSError):
            probe.sendall(b"srvr")
            return b"Mode:" in probe.recv(1000)

    def config(self):
        return f"""<zookeeper><node><host>127.0.0.1</host><port>{self.port}</port></node>
            <session_timeout_ms>8000</session_timeout_ms></zookeeper><distributed_ddl><path>/ddl</path></distributed_ddl>"""


class ClickHouse(Daemon):
    def __init__(self, folder):
        self.folder, self.port, self.native_port = folder, free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [BUILD / "clickhouse-server", "--config-file", folder / "config.xml"]
        folder.mkdir()
        (folder / "users.xml").write_text(USERS)
        self.configure("")

    def configure(self, more):
        (self.folder / "config.xml").write_text(f"""<yandex>
            <logger><level>warning</level><log>{self.folder}/log</log></logger>
            <listen_host>127.0.0.1</listen_host>
            <http_port>{self.port}</http_port><tcp_port>{self.native_port}</tcp_port>
            <path>{self.folder}/data/</path><users_config>users.xml</users_config>
            <mark_cache_size>500000000</mark_cache_size><timezone>Asia/Kolkata</timezone>
            {more}</yandex>""")

    def sql(self, query):
        try:
            with urllib.request.urlopen(f"{self.url}/?{urlencode({'query': query})}", b"") as reply:
                return reply.read().decode().strip()
        except urllib.error.HTTPError as error:
            raise AssertionError(error.read().decode()) from None


def start_cluster(folder, more=""):
    """Two servers. They are the shards of `pair`, and the replicas of `mirrored`."""
    servers = [ClickHouse(folder / f"shard-{number}") for number in range(2)]
    first, second = (
        f"<replica><host>127.0.0.1</host><port>{server.native_port}</port></replica>"
        for server in servers
    )
    for server in servers:
        server.configure(f"""{more}<remote_servers>
            <pair><shard>{first}</shard><shard>{second}</shard></pair>
            <mirrored><shard><internal_replication>true</internal_replication>
            {first}{second}</shard></mirrored></remote_servers>
            <interserver_http_host>127.0.0.1</interserver_http_host>
            <interserver_http_port>{free_port()}</interserver_http_port>
            <macros><shard>1</shard><replica>{server.folder.name}</replica></macros>""")
    return [server.start() for server in servers]
