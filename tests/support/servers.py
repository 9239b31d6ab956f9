"""Runs `flamelog serve` on a port of the kernel's choosing, and asks it things."""

import http.client
import json
import os
import re
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import urlencode

from machines import FLAMELOG


def wait_until(is_so):
    deadline = time.monotonic() + 30
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def socket_of(user, server):
    """A connection that the kernel takes for that user's."""
    own = os.geteuid()
    os.seteuid(user)
    client = socket.socket()
    os.seteuid(own)
    client.settimeout(60)
    client.connect(("127.0.0.1", server.port))
    return client


class Server:
    def __init__(self, folder, *flags, **options):
        source = ["--dir", folder] if folder else []
        command = [FLAMELOG, "serve", *source, "--listen", "0", *flags]
        self.process = subprocess.Popen(
            list(map(str, command)), stderr=subprocess.PIPE, text=True, **options
        )
        self.log = ""
        while not (ready := re.search(r"serving ((http://.*:(\d+)/)(?:#token=(\w+))?)", self.log)):
            line = self.process.stderr.readline()
            assert line, self.log
            self.log += line
        self.link, self.url, self.port, self.token = ready[1], ready[2], int(ready[3]), ready[4]

    def send(self, path, query=(), method="GET", headers=None, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        target = f"{path}?{urlencode(query, doseq=True)}" if query else path
        connection.request(method, target, body, headers or {})
        return connection

    def get(self, path, query=(), status=200, **options):
        """Returns the response, with its bytes in `body`."""
        connection = self.send(path, query, **options)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        assert status is None or response.status == status, response.body
        return response

    def json(self, path, **query):
        return json.loads(self.get(path, query).body)

    def error(self, status, path, query=(), **options):
        return json.loads(self.get(path, query, status, **options).body)["error"]

    def queries(self):
        """The process IDs of those that are running."""
        pid = self.process.pid
        return [
            int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        ]

    def close(self):
        self.process.terminate()
        rest = self.process.communicate(timeout=30)[1]
        assert self.process.returncode == 0, rest
