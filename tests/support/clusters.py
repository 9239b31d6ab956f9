"""A Kubernetes cluster of one node, all of it in a guest. tests/vm/start-cluster.sh starts it."""

import json
import re
import shutil
import time

from images import PAUSE_IMAGE
from machines import BUILD, PROJECT
from spans import recorded_spans

PROGRAMS = BUILD / "cluster"
NODE, NODE_ADDRESS = "node-1", "10.9.0.1"
SERVER = "https://127.0.0.1:6443"
# Under emulation, each step takes ten or more times as long as on a real node.
PATIENCE = 600
SLOWER_START_SECONDS = 270


def settings(folder):
    """The text or the JSON of each file that the cluster's programs read."""
    return {
        "tokens": "admin,admin,1,system:masters\n",
        "kubeconfig": {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
            "users": [{"name": "admin", "user": {"token": "admin"}}],
            "clusters": [
                {"name": "test", "cluster": {"server": SERVER, "insecure-skip-tls-verify": True}}
            ],
        },
        # As in a hardened cluster, a namespace has to ask for privileges.
        "admission.json": {
            "apiVersion": "apiserver.config.k8s.io/v1",
            "kind": "AdmissionConfiguration",
            "plugins": [
                {
                    "name": "PodSecurity",
                    "configuration": {
                        "apiVersion": "pod-security.admission.config.k8s.io/v1",
                        "kind": "PodSecurityConfiguration",
                        "defaults": {"enforce": "baseline"},
                    },
                }
            ],
        },
        "kubelet.json": {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"},
            "tlsCertFile": f"{folder}/certificate",
            "tlsPrivateKeyFile": f"{folder}/key",
            "cgroupDriver": "cgroupfs",
            "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
            "runtimeRequestTimeout": "10m",
            "localStorageCapacityIsolation": False,
            "makeIPTablesUtilChains": False,
            "evictionHard": {"memory.available": "10Mi"},
            "resolvConf": "",
            "clusterDNS": [NODE_ADDRESS],
            "nodeStatusUpdateFrequency": "1m",
            "nodeLeaseDurationSeconds": 600,
        },
        "containerd.toml": f"""
            version = 2
            [plugins."io.containerd.grpc.v1.cri"]
            sandbox_image = "{PAUSE_IMAGE}"
            [plugins."io.containerd.grpc.v1.cri".cni]
            bin_dir = "{PROGRAMS}/debian/root/usr/lib/cni"
            conf_dir = "{folder}/cni"
        """,
        "cni/pods.conflist": {
            "cniVersion": "0.4.0",
            "name": "pods",
            "plugins": [
                {
                    "type": "ptp",
                    "ipam": {
                        "type": "host-local",
                        "subnet": "10.244.0.0/24",
                        "routes": [{"dst": "0.0.0.0/0"}],
                    },
                }
            ],
        },
    }


def copy_manifests(folder):
    """An emulated recorder waits longer for its successor, and samples less often."""
    daemonset = shutil.copytree(BUILD / "deploy", folder) / "daemonset.yaml"
    text, count = re.subn(
        r"(sleep: { seconds|terminationGracePeriodSeconds): (\d+)",
        lambda found: f"{found[1]}: {int(found[2]) + SLOWER_START_SECONDS}",
        daemonset.read_text(),
    )
    text, places = re.subn(r"( +- )--standby\n", r"\g<0>\1--freq=9\n", text)
    assert (count, places) == (2, 1)
    daemonset.write_text(text)


def documented_command(*words):
    """The one command in the manual that has all these words."""
    page = (PROJECT / "docs/kubernetes.md").read_text().replace("\\\n", "")
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    (command,) = (line for line in blocks.splitlines() if all(word in line for word in words))
    return command.partition("  # ")[0]


class Cluster:
    def __init__(self, box):
        self.box = box

    def start(self, images, layout):
        (self.box.path / "cni").mkdir()
        for name, content in settings(self.box.path).items():
            text = content if isinstance(content, str) else json.dumps(content)
            (self.box.path / name).write_text(text)
        for image in images.glob("*.tar"):
            (self.box.path / image.name).symlink_to(image)
        copy_manifests(self.box.path / "build/deploy")
        self.box.prepare(
            f"""openssl ecparam -name prime256v1 -genkey -noout -out key
            openssl req -x509 -key key -subj /CN={NODE} -out certificate"""
        )
        self.run(f"{PROJECT}/tests/vm/start-cluster.sh {PROGRAMS} {layout} &>/tmp/start.log")

    def run(self, script, status=0):
        """Runs it in the guest, with kubectl at hand, and returns its output."""
        result = self.box.run(
            f"""export PATH={PROGRAMS}/conda/bin:$PATH KUBECONFIG=$PWD/kubeconfig
            trap '[ $? = 0 ] || tail -n 8 /tmp/start.log /var/log/*.log >&2' EXIT
            {script}""",
            status,
            timeout=PATIENCE,
        )
        return result.stdout

    def now(self):
        """An emulated clock drifts away from the host's."""
        return float(self.run("echo $EPOCHREALTIME"))

    def get(self, path):
        """Asks the API server, in a tenth of the time that kubectl takes to start."""
        return self.run(f"curl -sSfk -H 'Authorization: Bearer admin' '{SERVER}{path}'")

    def pods(self, namespace, label=""):
        path = f"/api/v1/namespaces/{namespace}/pods?labelSelector={label}"
        return {pod["metadata"]["name"]: pod for pod in json.loads(self.get(path))["items"]}

    def log(self, pod, container):
        return self.get(f"/api/v1/namespaces/flamelog/pods/{pod}/log?container={container}")

    def wait_for(self, find):
        """Returns the first answer that is not empty."""
        deadline = time.monotonic() + PATIENCE
        while not (found := find()):
            assert time.monotonic() < deadline, self.run(
                "kubectl get pods,events -A; tail -n 8 /var/log/containers/*"
            )
            time.sleep(10)
        return found

    def wait_for_pods(self, namespace, label="", count=1, phase="Running", other_than=None):
        def find():
            pods = self.pods(namespace, label)
            are_there = len(pods) == count and other_than not in pods
            return are_there and all(p["status"]["phase"] == phase for p in pods.values()) and pods

        return self.wait_for(find)

    def wait_for_recorder(self, other_than=None):
        """Returns the name of its pod, once that is the only one and records."""
        label = "app.kubernetes.io/name=flamelog"
        (pod,) = self.wait_for_pods("flamelog", label, other_than=other_than)
        self.wait_for(lambda: "flamelog: recording" in self.log(pod, "record"))
        return pod

    def archive(self, until=None):
        """A copy of the node's, once it has all that was recorded up to that time, or now."""
        until = until or self.now()

        def copy():
            shutil.rmtree(self.box.archive.path, ignore_errors=True)
            # A minute may be finished, and its open file removed, during the copy.
            is_whole = not self.box.run("cp -r /var/lib/flamelog archive", status=None).returncode
            spans = recorded_spans(self.box.archive) if is_whole else []
            return spans and spans[-1][1] >= until

        self.wait_for(copy)
        return self.box.archive

    def kubelet_cpu(self):
        """For each pod, the CPU seconds that the kubelet has counted, and when it did."""
        metrics = self.get(f"/api/v1/nodes/{NODE}/proxy/metrics/resource")
        rows = re.findall(r'^pod_cpu_usage_seconds_total.*pod="(.*)"} (\S+) (\d+)', metrics, re.M)
        return {pod: (float(seconds), int(at) / 1000) for pod, seconds, at in rows}
