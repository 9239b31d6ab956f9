"""A reverse proxy that puts `flamelog serve` under a path."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class PathProxy:
    """With `keeps_slash` it acts as nginx's `location /path { proxy_pass http://server/; }` does,
    which asks for //main.js."""

    def __init__(self, server, prefix, keeps_slash):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                if not self.path.startswith(prefix):
                    return self.send_error(404)
                rest = self.path.removeprefix(prefix)
                target = "/" + (rest if keeps_slash else rest.removeprefix("/"))
                headers = {**self.headers, "X-Forwarded-For": "127.0.0.1"}
                answer = server.get(target, status=None, headers=headers)
                self.send_response_only(answer.status)
                for name, value in answer.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.body)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self.server.server_port}{prefix}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
