"""Other root file systems, in which tests run commands: empty ones, and Debian's releases."""

import os
import shutil
import subprocess

from machines import BUILD, PROJECT
from profiles import Archive

MACHINE = os.uname().machine
SELF_CONTAINED = BUILD / f"dist/flamelog-{MACHINE}"
# The mounts are private, and end with the command.
ENTER = """
    mount -t proc proc "$0/proc" && mount --rbind /sys "$0/sys" && mount --rbind /dev "$0/dev" &&
    exec chroot "$0" "$@"
"""


def make(*arguments):
    environment = {**os.environ, "MAKEFLAGS": ""}
    subprocess.run(["make", "-sC", PROJECT, *arguments], check=True, env=environment)


class Root:
    """It has a static /spinner. Nothing of the host's environment reaches it."""

    def __init__(self, path):
        self.path = path
        for folder in ("proc", "sys", "dev"):
            (path / folder).mkdir(parents=True, exist_ok=True)
        spinner = PROJECT / "tests/workloads/spinner.c"
        subprocess.run(["gcc", "-O2", "-static", spinner, "-o", path / "spinner"], check=True)

    def add(self, name, source):
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, str):
            target.write_text(source)
        else:
            shutil.copy(source, target)

    def command(self, *arguments, **variables):
        variables = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", **variables}
        clean = ["env", "-i", *(f"{name}={value}" for name, value in variables.items())]
        return [*clean, "unshare", "--mount", "sh", "-c", ENTER, *map(str, (self.path, *arguments))]

    def run(self, *arguments, status=0, **variables):
        command = self.command(*arguments, **variables)
        result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert result.returncode == status, result.stdout[-3000:] + result.stderr[-3000:]
        return result

    def expect_to_record_and_report(self, *flags, folder="/archive"):
        self.run(
            "flamelog", "record", *flags, "--dir", folder, "-F", "251", "--", "/spinner", "0.6"
        )
        assert "inner" in self.run("flamelog", "report", "--dir", folder).stdout
        profile = Archive(self.path / folder.lstrip("/")).profile()
        profile.expect("^spinner;_start;.*;main;outer;inner")
