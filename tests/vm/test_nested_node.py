"""A node that is itself a container, as on kind, k3d and minikube."""

import secrets
import uuid

import pytest
from profiles import Archive

pytestmark = pytest.mark.vm

UID = uuid.uuid4()
NODE, OTHER_NODE, APP, CLAIMED, RECORDER = (secrets.token_hex(32) for _ in range(5))
POD = f"kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod{str(UID).replace('-', '_')}.slice"
MOUNTS = {"v1": "-t cgroup -o cpu,cpuacct", "v2": "-t cgroup2"}

FUNCTIONS = """
    join() { mkdir -p $1; echo $BASHPID >$1/cgroup.procs; }
    spin() { (join $1; exec ./$2 999) &>/dev/null & }
"""


def record_nodes(box, version):
    """Records from a pod of the node, from a container beside it, and from the machine."""
    for name in ("wanted", "impostor", "neighbour"):
        box.compile("spinner.c", output=name)
    top, mount = "/sys/fs/cgroup", f"mount {MOUNTS[version]} none"
    # As from a runtime, it gets its own cgroup at the usual place, and the node's below /host.
    (box.path / "pod").write_text(f"""{box.preamble()}
        mkdir -p /host/cgroup; mount --bind {top} /host/cgroup
        umount {top}; {mount} {top}
        $RECORD --dir pod-archive --duration 6s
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
        (join {top}/docker/{RECORDER}
         unshare -pfmC --mount-proc bash -ec "umount {top}; {mount} {top}
            $RECORD --dir container-archive --duration 3s")
        $RECORD --dir machine-archive --duration 3s
        """,
        timeout=240,
    )
    return (Archive(box.path / f"{name}-archive") for name in ("pod", "container", "machine"))


@pytest.mark.parametrize("version", MOUNTS)
def test_only_a_recorder_within_the_node_names_its_pods(new_guest, version):
    from_pod, *from_outside = record_nodes(new_guest(), version)

    from_pod.profile("--pod=shop/cart-0", "--container=app").expect("^wanted;.*;outer", 0.5)
    assert from_pod.rows("pod", "pod")["cart-0"]["millicores"] > 100
    from_pod.profile("--pod=cart-0").expect_none("^impostor;")
    from_pod.profile(f"--container={CLAIMED}").expect("^impostor;", 1)
    from_pod.profile().expect_none("^neighbour;")

    for archive in from_outside:
        assert "cart-0" not in archive.rows("pod", "pod")
        assert archive.profile(f"--container={NODE}").only("^wanted;").total
        archive.profile(f"--container={OTHER_NODE}").expect("^neighbour;", 1)
