"""Stages real incidents between quiet periods, and checks what `explain` makes of each."""

import re
from dataclasses import dataclass
from datetime import datetime

from known_archive import FIRST_MINUTE

# Makes a cgroup below the test's own, with a quarter of a CPU.
LIMITED_CGROUP = r"""
mount=$(findmnt -nf -t cgroup -O cpu -o TARGET || true)
if [ "$mount" ]; then
    limited=$mount$(sed -En 's|^[0-9]*:cpu(,cpuacct)?:||p' /proc/self/cgroup)/flamelog-test-$$
    mkdir $limited; echo 25000 >$limited/cpu.cfs_quota_us
else
    echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
    limited=/sys/fs/cgroup/flamelog-test-$$
    mkdir $limited; echo 25000 >$limited/cpu.max
fi
trap 'rmdir $limited' EXIT
"""


@dataclass
class Incident:
    case: str
    cause: str
    user_code: str
    functions: str  # any of these


INCIDENTS = {
    "flock": Incident("flock", "spinlock-contention", "lock_file", "flock_lock_inode"),
    "futex": Incident("futex", "futex-contention", "wake_futex", "futex_wake"),
    "faults": Incident("mmap", "page-fault-storm", "map_and_touch", "fault|unmap|pte|page|folio"),
    "forks": Incident("fork", "fork-storm", "fork_children", "clone|copy|dup_m|exit|mmput|zap"),
    "limited": Incident("hot", "cgroup-throttling", "compute", "compute"),
    "spinlock": Incident("spin", "user-spinlock", "take_spinlock", "take_spinlock"),
    "hotspot": Incident("hot", "user-hotspot", "compute", "compute"),
    "huge": Incident("huge", "huge-page-faults", "touch_huge_pages", "compact|migrate|page|huge"),
}


def script_for(box, names, threads, seconds, quiet):
    """Each incident runs under its own name, and prints that with its start and end."""
    box.compile("incidents.c", "-pthread")
    box.prepare(f"for name in {' '.join(names)}; do cp incidents $name; done")
    lines = []
    for name in names:
        cgroup = "$1/cgroup.procs" if name == "limited" else ""
        run = f"./{name} {INCIDENTS[name].case} {seconds} {threads} {cgroup}"
        lines += [f"sleep {quiet}", f"echo {name} $({run})"]
    return "\n".join([*lines, f"sleep {quiet}\n"])


def windows_in(output):
    lines = map(str.split, output.splitlines())
    return {name: (float(start), float(end)) for name, start, end, _ in lines}


def second_of(text):
    return datetime.fromisoformat(text).timestamp()


def window_of(span):
    """Returns the seconds of a finding in a generated archive."""
    return range(*(round(second_of(span[end])) - FIRST_MINUTE for end in ("since", "until")))


def expect_first_finding(archive, name, window, margin=3):
    start, end = window
    around = "--since", f"@{start - margin:.0f}", "--until", f"@{end + margin:.0f}"
    story = archive.read("explain", *around).stdout
    findings, incident = archive.json("explain", *around)["findings"], INCIDENTS[name]
    # On a shared machine the neighbours cause real steal, whenever they like.
    finding = next((found for found in findings if found["cause"] != "steal"), None)
    assert finding and finding["cause"] == incident.cause, story
    assert finding["processes"][0]["name"] == name, story
    assert re.search(incident.functions, finding["function"]), story
    assert finding["user_code"][0]["name"] == incident.user_code, story
    errors = second_of(finding["since"]) - start, second_of(finding["until"]) - end
    assert max(map(abs, errors)) <= 2, story
    print(f"{name}: {finding['function']}, off by {errors[0]:.1f} and {errors[1]:.1f} s")
    return finding
