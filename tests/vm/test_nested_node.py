"""A node that is itself a container, as on kind, k3d and minikube."""

import secrets
import uuid

import pytest
from machines import QUICK_GUEST
from profiles import Archive

pytestmark = [pytest.mark.vm, pytest.mark.x86]

UID = uuid.uuid4()
NODE, OTHER_NODE, APP, CLAIMED, RECORDER = (secrets.token_hex(32) for _ in range(5))
POD = f"kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod{str(UID).replace('-', '_')}.slice"
MOUNTS = {"v1": "-t cgroup -o cpu,cpuacct", "v2": "-t cgroup2"}

# The programs spin only while they are recorded, or each recorder would take minutes to start.
FUNCTIONS = """
    join() { mkdir -p $1; echo $BASHPID >$1/cgroup.procs; }
    spin() { (join $1; while sleep 0.2; do [ ! -e /run/on ] || ./$2 1; done) &>/dev/null & }
    record() { start -F 49 --dir $1 --duration 7s; touch /run/on; wait $recorder; rm /run/on; }
"""


def record_nodes(box, version):
    """Records from a pod of the node, and from an ordinary container beside the node."""
    for name in ("wanted", "impostor", "neighbour"):
        box.compile("spinner.c", output=name)
    top, mount = "/sys/fs/cgroup", f"mount {MOUNTS[version]} none"
    # As from a runtime, it gets its own cgroup at the usual place, and the node's below /host.
    (box.path / "pod").write_text(f"""{box.preamble()} {FUNCTIONS}
        mkdir -p /host/cgroup; mount --bind {top} /host/cgroup
        umount {top}; {mount} {top}
        record pod-archive
    """)
    (box.path / "container").write_text(f"""{box.preamble()} {FUNCTIONS}
        umount {top}; {mount} {top}
        record container-archive
    """)
    (box.path / "node").write_text(f"""set -eu; {FUNCTIONS}
        umount {top}; {mount} {top}
        spin {top}/{POD}/cri-containerd-{APP}.scope wanted
        spin {top}/docker/{CLAIMED}/{POD} impostor
        (join {top}/kubepods/pod{uuid.uuid4()}/{RECORDER}; exec unshare -mC bash pod)
        touch /run/pod-is-done
        sleep 999
    """)
    box.run(
        f"""{FUNCTIONS}
        umount {top}; {mount} {top}
        mount -t tmpfs none /var/log
        mkdir -p /var/log/pods/shop_cart-0_{UID} /var/log/containers
        touch /var/log/containers/cart-0_shop_app-{APP}.log
        spin {top}/system.slice/docker-{OTHER_NODE}.scope/{POD} neighbour
        (join {top}/system.slice/docker-{NODE}.scope; exec unshare -pfmC --mount-proc bash node) &
        until [ -e /run/pod-is-done ]; do kill -0 $!; sleep 0.5; done
        (join {top}/docker/{RECORDER}; exec unshare -pfmC --mount-proc bash container)
        """,
        timeout=240,
    )
    return Archive(box.path / "pod-archive"), Archive(box.path / "container-archive")


@pytest.mark.parametrize("version", MOUNTS)
def test_only_a_recorder_within_the_node_names_its_pods(new_guest, version):
    from_pod, from_outside = record_nodes(new_guest(**QUICK_GUEST), version)

    from_pod.profile("--pod=shop/cart-0", "--container=app").expect("^wanted;", 0.5)
    assert from_pod.rows("pod", "pod")["cart-0"]["estimated_percent"] < 100
    from_pod.profile("--pod=cart-0").expect_none("^impostor;")
    from_pod.profile(f"--container={CLAIMED}").expect("^impostor;", 0.5)
    from_pod.profile().expect_none("^neighbour;")

    assert "no pod was recorded" in from_outside.read("stat", "--by=pod", status=1).stderr
    assert from_outside.profile(f"--container={NODE}").only("^wanted;").total
    from_outside.profile(f"--container={OTHER_NODE}").expect("^neighbour;", 0.5)
