"""A program in a real terminal: a tmux server of the test's own."""

import os
import re
import subprocess
import time

PATIENCE_SECONDS = 30


class Terminal:
    def __init__(self, folder, command, columns=80, rows=24):
        self.socket = folder / "tmux"
        self.tmux(
            "new-session",
            "-d",
            "-x",
            columns,
            "-y",
            rows,
            "-c",
            folder,
            f'{command}; echo "status $?"; sleep 60',
        )

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *map(str, arguments)]
        return subprocess.check_output(
            command, text=True, env={**os.environ, "TZ": "UTC", "SHELL": "/bin/sh"}
        )

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def expect(self, pattern):
        """Waits until the screen matches, and returns its lines."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not re.search(pattern, screen := self.tmux("capture-pane", "-p"), re.DOTALL):
            assert time.monotonic() < deadline, f"no {pattern} in:\n{screen}"
            time.sleep(0.05)
        return screen.splitlines()

    def close(self):
        self.tmux("kill-server")
