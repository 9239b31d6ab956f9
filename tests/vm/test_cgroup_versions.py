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


@pytest.mark.parametrize("mounts", [VERSION_1, ""], ids=["v1", "v2"])
def test_a_limited_container_shows_as_its_pod_and_as_throttled(new_guest, mounts):
    # A controller that was once used in one version is slow to pass to the other.
    box = new_guest()
    if box.run(mounts, status=None).returncode:
        pytest.skip("this kernel is built without some controllers of cgroup v1")
    pods.expect_limited_pod(box, pods.record_pod(box, 8))
