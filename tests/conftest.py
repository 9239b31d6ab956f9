import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from browsers import browser_under_test, watched_page
from machines import WORKLOADS, Guest, Host, why_host_cannot_record
from profiles import Archive
from servers import Server

FALLBACK_GUEST = f"{Host.arch}-6.12"
# Under emulation these take a tenth of a short run.
START_AND_END = r"^flamelog|ld-linux|;_dl_|sys_(execve|exit_group)_"


def pytest_addoption(parser):
    parser.addoption("--machine", help="run live tests in this guest, such as arm64-6.1")


def pytest_configure(config):
    # The commands run with their defaults, whatever the developer's shell has set.
    for name in ("FLAMELOG_DIR", "FLAMELOG_ROLLUPS", "FLAMELOG_DEBUG"):
        os.environ.pop(name, None)
    config.guest = config.getoption("machine")
    config.fallback_reason = None if config.guest else why_host_cannot_record()
    if config.fallback_reason:
        config.guest = FALLBACK_GUEST


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each recording takes a second to start, so a live test is long from its second variant on."""
    variants = defaultdict(list)
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
        if "box" in item.fixturenames and not any(
            map(item.get_closest_marker, ("long", "every_variant"))
        ):
            variants[item.path, item.originalname].append(item)
    for each in variants.values():
        for item in each[1:]:
            item.add_marker(pytest.mark.long)


def pytest_terminal_summary(terminalreporter, config):
    where = f"the guest {config.guest}" if config.guest else "this host"
    reason = f", since this host cannot: {config.fallback_reason}" if config.fallback_reason else ""
    terminalreporter.write_line(f"Live tests record on {where}{reason}")
    for passed in terminalreporter.stats.get("passed", []):
        for name, line in passed.user_properties:
            if name == "figure":
                terminalreporter.write_line(line)


@pytest.fixture
def report(record_property):
    """Adds a line to the end of the run's output."""
    return lambda line: record_property("figure", line)


def pytest_runtest_setup(item):
    guest = item.config.guest
    if item.get_closest_marker("vm") and not guest:
        pytest.skip("it changes the whole machine; `make test-vm` runs it in a guest")
    if item.get_closest_marker("x86") and not (guest or Host.arch).startswith("amd64"):
        pytest.skip("its workload or toolchain is for x86-64")
    if item.get_closest_marker("arm64") and not (guest or "").startswith("arm64"):
        pytest.skip("only the arm64 guests have an emulated PMU")


@pytest.fixture(scope="session")
def scratch():
    path = Path(tempfile.mkdtemp(prefix="flamelog-tests-"))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


@pytest.fixture(scope="session")
def machine(pytestconfig, scratch):
    started = Guest(pytestconfig.guest, scratch) if pytestconfig.guest else Host()
    yield started
    started.close()


class Box:
    """A test's folder on the machine. Scripts run there, with these at hand:

    $FLAMELOG; $WORKLOADS; $T, the seconds for which to run a workload;
    $RECORD, which records into ./archive; and `start FLAGS`, which does so in the
    background, sets $recorder, and returns when sampling has begun. Its messages are in $LOG.
    Loading the visitor takes a third of a short test, so only tests marked `waits` record those.
    """

    def __init__(self, machine, scratch, test=None):
        self.machine = machine
        self.wait_flags = "" if test and test.get_closest_marker("waits") else "--waits none"
        self.path = Path(tempfile.mkdtemp(dir=scratch))
        self.path.chmod(0o755)
        self.archive = Archive(self.path / "archive")
        self.cache = "/tmp/index-cache" if machine.is_guest else scratch / "index-cache"

    def preamble(self):
        # Over 9p, Linux 6.12 can keep showing a reader the file as it was before a write.
        return f"""
            set -eu
            cd {self.path}
            FLAMELOG={self.machine.flamelog} WORKLOADS={WORKLOADS} T={0.6 * self.machine.slowdown}
            LOG={"/tmp/log" if self.machine.is_guest else "log"}
            RECORD="$FLAMELOG record --dir archive --cache {self.cache} -F 251 {self.wait_flags}"
            start() {{
                : >$LOG
                $RECORD "$@" 2>$LOG &
                recorder=$!
                until grep -q 'flamelog: recording' $LOG; do
                    kill -0 $recorder || {{ cat $LOG >&2; exit 1; }}
                    sleep 0.1
                done
            }}
        """

    def run(self, script, status=0, timeout=90):
        result = self.machine.run(self.preamble() + script, timeout)
        assert status is None or result.returncode == status, result.stderr
        return result

    def has_symbol(self, ending):
        """Whether a line of the kernel's symbols ends so."""
        return not self.run(f"grep -q '{ending}$' /proc/kallsyms", status=None).returncode

    def counts_maps_as_locked_memory(self):
        # This helper came in Linux 5.11, as did the charging of BPF maps to cgroups.
        return not self.has_symbol("bpf_ktime_get_coarse_ns")

    def prepare(self, script):
        """Runs on the host, wherever the recording is made."""
        script = f"{self.preamble()} CC='{self.machine.compiler}'\n{script}"
        result = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def compile(self, source, flags="", output=None):
        output = output or Path(source).stem
        self.prepare(f"$CC -O2 -fomit-frame-pointer $WORKLOADS/{source} {flags} -o {output}")

    def compile_large_spinner(self, functions):
        """Builds `large`, whose unwind table has 8 bytes for each of these functions."""
        (self.path / "filler.s").write_text(
            f".rept {functions}\n.cfi_startproc\nnop\n.cfi_def_cfa_offset 64\nnop\n.cfi_endproc\n"
            '.endr\n.section .note.GNU-stack,"",%progbits\n'
        )
        self.compile("spinner.c", "filler.s", "large")

    def record(self, command, flags=""):
        self.run(f"$RECORD {flags} -- {command}")
        profile = self.archive.profile()
        return profile.without(START_AND_END) if self.machine.is_guest else profile


@pytest.fixture
def box(request, machine, scratch):
    return Box(machine, scratch, request.node)


@pytest.fixture
def on_host(box):
    if box.machine.is_guest:
        pytest.skip("perf and tmux are run on the host only")
    return box


@pytest.fixture(scope="module")
def module_box(request, machine, scratch):
    """For one recording that several tests ask about."""
    return Box(machine, scratch, request.node)


@pytest.fixture(scope="session")
def burst(machine, scratch):
    """An archive of ten busy seconds, and the start of the two of them that `spike` takes."""
    box = Box(machine, scratch)
    box.compile("timing.c")
    return box.archive, int(box.run("$RECORD -- ./timing burst 10").stdout.split()[0])


@pytest.fixture
def new_guest(pytestconfig, scratch):
    """Boots a guest for this test alone, and gives a box on it."""
    with ExitStack() as guests:
        yield lambda **options: Box(
            guests.enter_context(closing(Guest(pytestconfig.guest, scratch, **options))), scratch
        )


@pytest.fixture
def serve():
    """Starts `flamelog serve` on an archive, until the test ends."""
    with ExitStack() as servers:
        yield lambda archive, *flags: servers.enter_context(closing(Server(archive.path, *flags)))


@pytest.fixture(scope="module")
def browser():
    with browser_under_test() as started:
        yield started


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened
