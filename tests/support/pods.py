"""A real container under runc, laid out as a kubelet with containerd lays it out."""

import json
import secrets
import shutil
import uuid

NAMESPACE, WORKLOAD, CONTAINER = "shop", "checkout", "app"
POD = f"{WORKLOAD}-7d9c8b6f5d-x2k4q"
SECRET_ARGUMENT, SECRET_VARIABLE = "argument-hunter2", "variable-hunter2"
MEBIBYTES = 48


def container_spec(box, cgroup):
    return {
        "ociVersion": "1.0.2",
        "root": {"path": str(box.path / "rootfs"), "readonly": True},
        "process": {
            "args": ["/timing", "hold", str(MEBIBYTES), "server", SECRET_ARGUMENT],
            "env": [f"PASSWORD={SECRET_VARIABLE}"],
            "cwd": "/",
        },
        "mounts": [
            {"destination": "/proc", "type": "proc", "source": "proc"},
            {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
        ],
        "annotations": {
            "io.kubernetes.cri.container-name": CONTAINER,
            "io.kubernetes.cri.sandbox-namespace": NAMESPACE,
            "io.kubernetes.cri.sandbox-name": POD,
        },
        "linux": {
            "cgroupsPath": cgroup,
            "namespaces": [{"type": "pid"}, {"type": "mount"}],
            "resources": {"cpu": {"quota": 25000, "period": 100000, "shares": 102}},
        },
    }


def record_pod(box, seconds):
    """The pod and all its files are gone by the time this returns its steady window."""
    uid, container = str(uuid.uuid4()), secrets.token_hex(32)
    top = f"flamelog-test-{uid}"
    pod = f"{top}/kubepods/burstable/pod{uid}"
    box.compile("timing.c", "-static")
    for folder in ("proc", "dev"):
        (box.path / "rootfs" / folder).mkdir(parents=True)
    shutil.move(box.path / "timing", box.path / "rootfs")
    spec = container_spec(box, f"/{pod}/{container}")
    (box.path / "config.json").write_text(json.dumps(spec))
    (box.path / "node.sh").write_text(f"""{box.preamble()}
        bundle=/run/containerd/io.containerd.runtime.v2.task/k8s.io/{container}
        mount -t tmpfs none /run
        mount -t tmpfs none /var/log
        mkdir -p $bundle /var/log/pods/{NAMESPACE}_{POD}_{uid}
        cp config.json $bundle
        trap 'runc delete -f {container}
              find /sys/fs/cgroup -depth -type d -path "*/{top}*" -delete' EXIT
        runc run -d --bundle $bundle --pid-file $PWD/pid {container}
        limit() {{ [ ! -e $1 ] || echo $2 >$1; }}
        limit /sys/fs/cgroup/{pod}/cpu.max 25000
        for file in /sys/fs/cgroup/cpu*/{pod}/cpu.cfs_quota_us; do limit $file 25000; done
        start --pid $(cat pid) --drain 1s
        echo $((EPOCHSECONDS + 3))
        sleep {seconds + 4.5}
        kill -INT $recorder; wait $recorder
    """)
    since = int(box.run("unshare -m bash node.sh").stdout)
    return "--since", f"@{since}", "--until", f"@{since + seconds}"


def expect_limited_pod(box, window):
    pod = box.archive.rows("pod", "pod", *window)[POD]
    assert (pod["namespace"], pod["workload"]) == (NAMESPACE, WORKLOAD)
    assert 250 * 0.95 <= pod["millicores"] <= 250 * 1.05
    assert pod["limit_millicores"] == 250
    assert pod["throttled_percent"] > 50 and pod["throttled_seconds"] > 0
    assert MEBIBYTES <= pod["working_set_bytes"] / 2**20 < MEBIBYTES + 16
    container = box.archive.rows("container", "container", *window)[CONTAINER]
    assert (container["pod"], container["request_millicores"]) == (POD, 100)
    print(f"{pod['millicores']:.1f}m, throttled in {pod['throttled_percent']:.0f}% of periods")
