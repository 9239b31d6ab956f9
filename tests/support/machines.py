"""Where live tests run their shell scripts: this host, or a QEMU guest.

A guest sees the project and the scratch folder at the same paths as the host,
so a test compiles and reads archives on the host, and records on the machine.
"""

import os
import select
import signal
import subprocess
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BUILD = PROJECT / "build"
WORKLOADS = PROJECT / "tests/workloads"
GUESTS = BUILD / "guests"
FLAMELOG = Path(os.environ.get("FLAMELOG_UNDER_TEST", BUILD / "flamelog"))
BOOT_SECONDS = 180
# Options for an x86-64 guest that spare the emulator work. A second CPU would share its thread.
QUICK_GUEST = {
    "cpu": "max,hypervisor=off,la57=off,erms=off,fsrm=off,avx=off,avx2=off",
    "kernel_options": "mitigations=off tsc=reliable init_on_alloc=0 transparent_hugepage=never",
    "cpus": 1,
    "memory": "6G",
}


def debug_file_of(binary):
    notes = subprocess.check_output(["readelf", "-n", binary], text=True)
    build_id = notes.partition("Build ID: ")[2].split()[0]
    return f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


class Host:
    arch = "arm64" if os.uname().machine == "aarch64" else "amd64"
    is_guest = False
    flamelog = FLAMELOG
    compiler = "gcc"
    # How much longer than on a real machine a workload must run.
    slowdown = 1

    def run(self, script, timeout):
        # Files, not pipes, so that a process left in the background cannot hold the test up.
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            shell = subprocess.Popen(
                ["bash", "-c", script],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
                start_new_session=True,
            )
            try:
                ended = os.pidfd_open(shell.pid)
                select.select([ended], [], [], timeout)
                os.close(ended)
            finally:
                os.killpg(shell.pid, signal.SIGKILL)
            out.seek(0)
            errors.seek(0)
            return outcome(script, shell.wait(), out.read(), errors.read())

    def close(self):
        pass


def outcome(script, status, out, errors):
    return subprocess.CompletedProcess(
        script, status, out.decode(errors="replace"), errors.decode(errors="replace")
    )


class Guest:
    """Named ARCH-KERNEL, such as amd64-6.1. tests/vm/init is its other end."""

    is_guest = True
    slowdown = 2

    def __init__(self, name, scratch, kernel_options="", cpu=None, cpus=2, memory="2G"):
        self.arch, series = name.split("-")
        self.scratch = scratch
        self.console = b""
        files = GUESTS / self.arch
        subprocess.run(["make", "-s", "-C", PROJECT, f"guest-{self.arch}"], check=True)
        if self.arch == "arm64":
            self.flamelog = BUILD / "arm64/flamelog"
            self.compiler = f"clang --target=aarch64-linux-gnu --sysroot={files}/root -fuse-ld=lld"
            # This CPU signs return addresses, with a cipher that is quick to emulate.
            qemu = f"qemu-system-aarch64 -M virt -cpu {cpu or 'max,pauth-impdef=on,sve=off'}"
            root, console = files / "root", "ttyAMA0"
        else:
            self.flamelog, self.compiler = FLAMELOG, "gcc"
            qemu = f"qemu-system-x86_64 -cpu {cpu or 'max,hypervisor=off,la57=off'}"
            root, console = "/", "ttyS0"
        share = "local,security_model=none,multidevs=remap"
        self.qemu = subprocess.Popen(
            [
                *f"{qemu} -smp {cpus} -m {memory} -nic none -display none -monitor none".split(),
                # With a thread for each CPU, x86-64's 6.12 panics in some boots.
                *["-accel", "tcg,thread=single", "-serial", "stdio", "-no-reboot"],
                *["-kernel", files / f"vmlinuz-{series}", "-initrd", files / f"initrd-{series}"],
                "-append",
                f"console={console} quiet panic=-1 project={PROJECT} scratch={scratch} "
                + kernel_options,
                *["-virtfs", f"{share},mount_tag=root,path={root},readonly=on"],
                *["-virtfs", f"{share},mount_tag=project,path={PROJECT},readonly=on"],
                *["-virtfs", f"{share},mount_tag=scratch,path={scratch}"],
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )
        self.wait_for(b"guest-ready", BOOT_SECONDS)

    def wait_for(self, word, timeout):
        """Returns the rest of the console line that has the word."""
        deadline = time.monotonic() + timeout
        while b"\n" not in self.console.partition(word)[2]:
            remaining = max(deadline - time.monotonic(), 0)
            is_readable = select.select([self.qemu.stdout], [], [], remaining)[0]
            more = self.qemu.stdout.read(4096) if is_readable else b""
            if not more or b"guest-done stuck" in self.console + more:
                self.close()
                console = (self.console + more).decode(errors="replace")
                raise RuntimeError(f"the guest stopped:\n{console}")
            self.console += more
        before, _, after = self.console.partition(word)
        rest, _, self.console = after.partition(b"\n")
        assert b"BUG:" not in before and b"Oops" not in before, before
        return rest

    def run(self, script, timeout):
        job = Path(tempfile.mkdtemp(prefix="job-", dir=self.scratch))
        (job / "script").write_text(script)
        self.qemu.stdin.write(f"{2 * timeout} {job}\n".encode())
        status = int(self.wait_for(b"guest-done ", 2 * timeout + 30))
        return outcome(script, status, (job / "stdout").read_bytes(), (job / "stderr").read_bytes())

    def close(self):
        self.qemu.kill()
        self.qemu.wait()


def why_host_cannot_record():
    """None if it can."""
    if os.geteuid():
        return "the tests are not run as root"
    doctor = subprocess.run([FLAMELOG, "doctor"], capture_output=True, text=True)
    problems = [line for line in doctor.stdout.splitlines() if line.startswith(("failed", "warn"))]
    return "; ".join(" ".join(line.split()) for line in problems) or None
