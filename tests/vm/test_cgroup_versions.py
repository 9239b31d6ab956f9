import pods
import pytest

pytestmark = [pytest.mark.vm, pytest.mark.x86]

VERSION_1 = """
    umount /sys/fs/cgroup
    mount -t tmpfs none /sys/fs/cgroup
    for controllers in cpu,cpuacct memory devices freezer; do
        mkdir /sys/fs/cgroup/$controllers
        mount -t cgroup -o $controllers none /sys/fs/cgroup/$controllers
    done
"""


def test_a_limited_container_shows_as_its_pod_and_as_throttled(pytestconfig, new_guest):
    """On cgroup v1 in the older guest, and on v2 in the newer, which has no v1 for memory."""
    box = new_guest()
    if pytestconfig.guest.endswith("-6.1"):
        box.run(VERSION_1)
    pods.expect_limited_pod(box, pods.record_pod(box, 8))
