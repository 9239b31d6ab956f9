"""HTTP servers on loopback: one that a test scripts, a proxy that fails, and chdb behind HTTP."""

import gzip
import http.client
import re
import struct
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

HANG_UP = None


@dataclass
class Request:
    target: str
    headers: dict
    body: bytes

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def sql(self):
        return self.query.get("query", "")


class Scripted:
    """`answer` gets each request, and gives a status, a body and any headers, or HANG_UP."""

    def __init__(self, answer, tls=None):
        self.answer, self.requests = answer, []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                outer.requests.append(request := Request(self.path, dict(self.headers), body))
                reply = outer.answer(request)
                self.close_connection = reply is HANG_UP
                if reply:
                    self.send_response(reply[0])
                    self.send_header("Content-Length", len(reply[1]))
                    for name, value in dict(*reply[2:]).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(reply[1])

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()


def forward(request, server, cut_at=None):
    """With `cut_at`, only that much of the body goes, and then the connection is closed."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    try:
        connection.request("POST", request.target, request.body[:cut_at], request.headers)
        if cut_at is None:
            reply = connection.getresponse()
            return reply.status, reply.read()
    except (OSError, http.client.HTTPException):
        pass
    finally:
        connection.close()
    return HANG_UP


class Chdb(Scripted):
    """A current ClickHouse. It has no HTTP interface, so this one hands it the same SQL."""

    def __init__(self, folder):
        super().__init__(self.run)
        self.folder, self.session = folder, Session(str(folder / "chdb"))
        self.lock = threading.Lock()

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
        sql, settings = request.sql, request.query
        self.sql(f"USE {settings.get('database', 'default')}")
        for name in {"skip_unavailable_shards", "insert_distributed_sync"} & settings.keys():
            self.sql(f"SET {name} = {settings[name]}")
        self.attach(request)
        if sql.endswith("FORMAT Native"):
            (self.folder / "rows").write_bytes(gzip.decompress(request.body))
            sql = sql.replace("FORMAT Native", f"SELECT * FROM file('{self.folder}/rows', Native)")
        return self.session.query(sql.removesuffix(" FORMAT RowBinary"), "RowBinary").bytes()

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
