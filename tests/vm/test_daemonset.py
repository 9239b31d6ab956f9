"""The DaemonSet's containers under runc, with the confinement that a kubelet would give them."""

import json
import uuid

import pytest
import yaml
from machines import PROJECT

pytestmark = [pytest.mark.vm, pytest.mark.x86]

TOKEN = "0123456789abcdef0123456789abcdef"
CONTAINER_ID = "c0ffee" * 10 + "0123"


def bind(source, destination, is_read_only=True):
    options = ["rbind", "ro" if is_read_only else "rw"]
    return {"destination": destination, "type": "bind", "source": str(source), "options": options}


def runc_spec(box, pod, container):
    context = container["securityContext"]
    capabilities = [f"CAP_{name}" for name in context["capabilities"].get("add", [])]
    arguments = [each.replace("$(NODE_NAME)", "node-7") for each in container["args"]]
    folders = {
        v["name"]: v.get("hostPath", {"path": "/run/secrets"})["path"] for v in pod["volumes"]
    }
    own = [("/proc", "proc"), ("/dev", "tmpfs"), ("/sys", "sysfs"), ("/sys/fs/cgroup", "cgroup")]
    namespaces = ["mount", "uts", "ipc", "cgroup"] + ["pid"] * (not pod["hostPID"])
    return {
        "ociVersion": "1.0.2",
        "hostname": "flamelog-x2k4q",
        "root": {"path": "/run/image", "readonly": context["readOnlyRootFilesystem"]},
        "process": {
            "args": ["/flamelog", *arguments],
            "env": [f"{each['name']}={each.get('value')}" for each in container.get("env", [])],
            "cwd": "/",
            "user": {"uid": context["runAsUser"], "gid": context["runAsGroup"]},
            "noNewPrivileges": not context["allowPrivilegeEscalation"],
            "capabilities": dict.fromkeys(["bounding", "effective", "permitted"], capabilities),
        },
        "mounts": [
            *(
                {"destination": at, "type": kind, "source": kind, "options": ["ro"] * ("sys" in at)}
                for at, kind in own
            ),
            *(bind(path, path) for path in ("/usr", "/lib", "/lib64")),
            bind(box.machine.flamelog, "/flamelog"),
            *(
                bind(folders[each["name"]], each["mountPath"], each.get("readOnly"))
                for each in container["volumeMounts"]
            ),
        ],
        "linux": {
            "namespaces": [{"type": kind} for kind in namespaces],
            "maskedPaths": ["/proc/kcore", "/proc/keys", "/proc/timer_list", "/sys/firmware"],
            "readonlyPaths": ["/proc/sys", "/proc/irq", "/proc/sysrq-trigger"],
        },
    }


def test_the_pod_records_its_node_and_serves_its_metrics(new_guest):
    _, daemonset = yaml.safe_load_all((PROJECT / "deploy/daemonset.yaml").read_text())
    pod, box, uid = daemonset["spec"]["template"]["spec"], new_guest(), uuid.uuid4()
    for container in pod["containers"]:
        if container["name"] == "ship":
            container["args"][1] = "--clickhouse=http://127.0.0.1:1"
        (box.path / container["name"]).mkdir()
        spec = json.dumps(runc_spec(box, pod, container))
        (box.path / container["name"] / "config.json").write_text(spec)
    box.compile("spinner.c")
    metrics = box.run(
        f"""
        echo 2 >/proc/sys/kernel/perf_event_paranoid
        cgroup=/sys/fs/cgroup/kubepods/pod{uid}/{CONTAINER_ID}
        mkdir -p /run/{{image,secrets}} /var/{{lib,cache}}/flamelog /var/log/{{pods,containers}}
        mkdir -p $cgroup
        touch /var/log/pods/shop_cart-0_{uid} /var/log/containers/cart-0_shop_app-{CONTAINER_ID}.log
        (cd /run/secrets; echo {TOKEN} >token; echo a:b >clickhouse; chmod 440 *)
        for name in record ship metrics; do runc run -d -b $name $name &>/tmp/$name.log; done
        cp spinner /tmp; chmod 700 /tmp/spinner; chown 1234 /tmp/spinner
        setpriv --reuid 1234 --regid 1234 --clear-groups /tmp/spinner 999 &>/dev/null &
        echo $! >$cgroup/cgroup.procs
        until $FLAMELOG export --dir /var/lib/flamelog --pod cart-0 | grep -q '_start;.*;inner'; do
            runc state record | grep -q running || {{ cat /tmp/record.log >&2; exit 1; }}
            sleep 2
        done
        kill $!
        exec 3<>/dev/tcp/127.0.0.1/8099
        printf '%s\\r\\n' 'GET /metrics HTTP/1.0' 'Host: 10.1.2.3' \\
            'Authorization: Bearer {TOKEN}' '' >&3
        cat <&3
        runc kill record TERM
        until grep -q stored /tmp/record.log; do sleep 0.5; done
        cp -r /var/lib/flamelog archive; cp /tmp/*.log .
        """,
        timeout=240,
    ).stdout
    assert 'flamelog_recording_info{host="node-7"' in metrics and 'pod="cart-0"' in metrics
    box.archive.profile("--label=node=node-7", "--container=app").expect(";outer;inner", 0.3, 5)
    assert box.archive.profile().only(r"_\[k\]").without(r"\[kernel\]").total
    assert box.archive.rows("pod", "pod")["cart-0"]["millicores"] > 100
    warnings = [n for n in (box.path / "record.log").read_text().splitlines() if "warning" in n]
    assert not [line for line in warnings if "--max-cpu" not in line]
    # It has got as far as the server, past its credentials and the archive.
    assert (box.path / "ship.log").read_text().startswith("flamelog: warning: ClickHouse at")
