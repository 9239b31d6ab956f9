"""A current ClickHouse, as chdb has it. That is no server, so this hands it what HTTP brings."""

import gzip
import re
import struct
import threading

from chdb.session import Session
from stand_ins import Scripted

NOT_SETTINGS = r"query|database|wait_end_of_query|buffer_size|\w+_(structure|format)"
USERS = """<clickhouse><profiles><default><max_query_size>99999999</max_query_size></default>
    </profiles><quotas><default/></quotas><users><default><password/><profile>default</profile>
    <quota>default</quota><networks><ip>::/0</ip></networks>{}</default></users></clickhouse>"""
# The cluster's one shard is the engine itself, since its port is the engine's own.
CONFIG = """<clickhouse><users_config>{}</users_config><tcp_port>9</tcp_port>
    <remote_servers><single><shard><replica><host>127.0.0.1</host><port>9</port></replica>
    </shard></single></remote_servers></clickhouse>"""


class Chdb(Scripted):
    def __init__(self, folder):
        super().__init__(self.run)
        self.folder, self.session, self.lock = folder, None, threading.Lock()
        self.restart()

    def restart(self, grants=()):
        """It has one user. With `grants`, that user has only those rights."""
        if self.session:
            self.session.close()
        # Attached sets become temporary tables here, which a server makes without a right.
        rights = [*grants, "GRANT CREATE TEMPORARY TABLE ON *.*"]
        listed = "".join(f"<query>{right}</query>" for right in rights)
        users, config = self.folder / "users.xml", self.folder / "config.xml"
        users.write_text(USERS.format(f"<grants>{listed}</grants>" if grants else ""))
        config.write_text(CONFIG.format(users))
        self.session = Session(f"{self.folder}/chdb?config-file={config}")

    def sql(self, query):
        return self.session.query(query, "TSV").bytes().decode().strip()

    def attach(self, request):
        boundary = request.headers.get("Content-Type", "").partition("boundary=")[2].encode()
        for part in request.body.split(b"--" + boundary)[1:-1] if boundary else []:
            head, _, content = part[:-2].partition(b"\r\n\r\n")
            name = re.search(rb' name="(\w+)"', head)[1].decode()
            numbers = ",".join(str(n) for (n,) in struct.iter_unpack("<Q", content))
            columns = request.query[f"{name}_structure"]
            self.sql(f"CREATE TEMPORARY TABLE {name} ({columns})")
            self.attached.append(name)
            self.sql(f"INSERT INTO {name} SELECT arrayJoin(CAST('[{numbers}]', 'Array(UInt64)'))")

    def execute(self, request):
        sql, parameters = request.sql, request.query
        if "database" in parameters:
            self.sql(f"USE {parameters['database']}")
        for name, value in parameters.items():
            if not re.fullmatch(NOT_SETTINGS, name):
                self.sql(f"SET {name} = '{value}'")
        self.attach(request)
        if re.match("INSERT .* FORMAT Native", sql):
            is_packed = "Content-Encoding" in request.headers
            rows = (gzip.decompress(request.body) if is_packed else request.body).hex()
            sql = sql.replace("FORMAT Native", f"SELECT * FROM format(Native, unhex('{rows}'))")
        sql, form = re.fullmatch(r"(.*?)(?: FORMAT (\w+))?", sql).groups("RowBinary")
        return self.session.query(sql, form).bytes()

    def run(self, request):
        with self.lock:
            self.attached = []
            try:
                return 200, self.execute(request)
            except RuntimeError as error:
                return 500, str(error).encode()
            finally:
                for name in self.attached:
                    self.sql(f"DROP TEMPORARY TABLE {name}")

    def close(self):
        super().close()
        self.session.close()
