"""HTTP servers on loopback: one that a test scripts, and a proxy that fails."""

import http.client
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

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
