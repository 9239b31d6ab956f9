"""The manifests and the image in a real cluster, by the commands that the manual gives."""

import json
import re
import time
from pathlib import Path

import pytest
import yaml
from clusters import NODE, NODE_ADDRESS, documented_command
from machines import BUILD, WORKLOADS
from spans import recorded_spans

DRAIN_SECONDS = 5
STEADY_SECONDS = 120
SERVICES = {
    "orders": ("java", r"^java;.*;JavaMain;.*;Spinner\.main[^;]*;Spinner\.outer"),
    "cart": ("python", r"^python3;_start;.*;Py_RunMain;.*;outer[^;]*;inner"),
    "search": ("go", r"^go-spinner;runtime\.goexit;runtime\.main;main\.main;main\.outer"),
}

on_a_plain_node = pytest.mark.parametrize("layout", ["plain"], indirect=True)


def between(since, until):
    return f"--since=@{round(since)}", f"--until=@{round(until)}"


def fetch_through(cluster, port_forward, path):
    """What a user's browser gets while the command runs. curl expands braces in the path."""
    return cluster.run(
        f"""{port_forward} >/tmp/forward.log &
        until grep -q Forwarding /tmp/forward.log; do kill -0 $!; sleep 1; done
        curl -sS --fail-with-body 'http://127.0.0.1:8099{path}' || echo "curl failed with $?"
        kill $!; wait $! || true; rm /tmp/forward.log"""
    )


def gaps_since(cluster, since):
    spans = [span for span in recorded_spans(cluster.archive()) if span[1] > since]
    return [after[0] - before[1] for before, after in zip(spans, spans[1:], strict=False)]


@pytest.fixture(scope="module")
def steady(cluster):
    """Two of the kubelet's readings, some time after the runtimes have started, and the archive."""

    def is_running(workload):
        profile = cluster.box.archive.profile(f"--workload={workload}")
        return profile.only(SERVICES[workload][1]).total

    cluster.wait_for(
        lambda: (
            SERVICES.keys() <= cluster.archive().rows("pod", "workload").keys()
            and all(map(is_running, SERVICES))
        )
    )
    time.sleep(20)
    first = cluster.kubelet_cpu()
    time.sleep(STEADY_SECONDS)
    last = cluster.kubelet_cpu()
    cluster.archive(cluster.now() + 30)
    pods = cluster.pods("shop", "app")
    return [(name, pods[name], first[name], last[name]) for name in pods]


def test_the_recorder_is_confined_and_has_no_complaint(cluster):
    log = cluster.log(cluster.wait_for_recorder(), "record")
    # An emulated CPU is too slow for the budget.
    assert not [line for line in log.splitlines() if "warning" in line and "--max-cpu" not in line]
    assert cluster.run("cat /proc/sys/kernel/perf_event_paranoid") == "3\n"
    status = cluster.run("cat /proc/$(pgrep -of '^flamelog record')/status")
    assert "\nSeccomp:\t2\n" in status and "\nNoNewPrivs:\t1\n" in status
    assert "enforce" in cluster.run("cat /proc/$(pgrep -ox java)/attr/current")


def test_pods_are_named_and_have_their_own_stacks(cluster, steady, report):
    for name, pod, (_, since), (_, until) in steady:
        workload = pod["metadata"]["labels"]["app"]
        container, stack = SERVICES[workload]
        selection = f"--pod=shop/{name}", *between(since, until)
        row = cluster.box.archive.rows("container", "container", *selection)[container]
        assert (row["workload"], row["pod_uid"]) == (workload, pod["metadata"]["uid"])
        assert row["container_id"] in pod["status"]["containerStatuses"][0]["containerID"]
        profile = cluster.box.archive.profile(*selection, f"--label=node={NODE}")
        # Emulation makes much of the threads that a runtime keeps beside the loop.
        profile.expect(stack, 0.6, 5)
        for other in SERVICES.keys() - {workload}:
            profile.expect_none(SERVICES[other][1])
        report(f"{name}: {profile.share(stack):.0%} of {profile.total} samples are in its loop")


def test_millicores_agree_with_the_kubelet(cluster, steady, report):
    for name, _, (before, since), (after, until) in steady:
        theirs = 1000 * (after - before) / (until - since)
        # A range that cuts through a reading is partly estimated, from the few samples here.
        minutes = between(60 * round(since / 60), 60 * round(until / 60))
        ours = cluster.box.archive.rows("pod", "pod", *minutes)[name]["millicores"]
        report(f"{name}: {ours:.1f}m, and {theirs:.1f}m by the kubelet, in {until - since:.0f} s")
        assert ours == pytest.approx(theirs, rel=0.05)


def test_a_short_job_keeps_its_name_when_it_is_gone(cluster, report):
    cluster.run(f"kubectl apply -f {WORKLOADS}/cluster/job.yaml")
    (name,) = cluster.wait_for_pods("shop", "job-name", phase="Succeeded")
    cluster.run(f"kubectl -n shop delete job/invoices pod/{name} --cascade=background")
    archive = cluster.archive()
    selection = "--namespace=shop", "--workload=invoices", f"--pod={name}", "--container=batch"
    archive.profile(*selection).only("^spinner;").expect("^spinner;_start;.*;main;outer", 0.8, 5)
    assert archive.profile(*selection).only(";inner").total == (
        archive.profile().only("^spinner;.*;inner").total
    )
    seconds = archive.rows("process", "comm", *selection)["spinner"]["cpu_seconds"]
    report(f"{name}: {seconds:.2f} s of CPU time, for a program that burns 5 s")
    # Its start adds to that, and the end of its last drain may be missing.
    assert seconds == pytest.approx(5, rel=0.3)


def test_masked_vitals_are_recorded(cluster, steady):
    masked = cluster.run("cat /proc/$(pgrep -of '^flamelog record')/root/proc/interrupts")
    assert not masked
    vitals = {row["name"]: row for row in cluster.archive().stat("--vitals")["rows"]}
    assert "machine_checks" in vitals and vitals["thermal.throttles"]["value"] > 0


def test_a_nodes_page_is_reached_by_port_forward_alone(cluster, steady):
    command = documented_command("port-forward", "spec.nodeName")
    answers = fetch_through(cluster, command, "/{,api/report?workload=orders}")
    assert "<title>" in answers and "Spinner.outer" in answers
    address = cluster.pods("flamelog")[cluster.wait_for_recorder()]["status"]["podIP"]
    could_not_connect = 7
    cluster.run(f"curl -s http://{address}:8099/", status=could_not_connect)
    assert "orders" in cluster.run(documented_command("kubectl", "exec"))


def test_deleting_the_recorders_pod_loses_at_most_one_drain(cluster, steady, report):
    old, since = cluster.wait_for_recorder(), cluster.now()
    cluster.run(f"kubectl -n flamelog delete pod {old} --wait=false")
    log = cluster.log(cluster.wait_for_recorder(other_than=old), "record")
    (gap,) = gaps_since(cluster, since)
    report(f"deleting the recorder's pod left {gap:.2f} s unrecorded")
    assert 0 <= gap <= DRAIN_SECONDS, log
    quality = cluster.box.archive.report(f"--since=@{since:.0f}")["quality"]
    assert quality["seen"] == quality["stored"]


@on_a_plain_node
def test_metrics_are_on_the_pod_network_behind_a_token(cluster, steady):
    cluster.run(documented_command("openssl rand"))
    cluster.run(documented_command("create secret", "token"))
    cluster.run(documented_command("apply", "metrics.yaml"))
    (pod,) = cluster.wait_for_pods("flamelog", "app.kubernetes.io/name=flamelog-metrics").values()
    cluster.wait_for(lambda: "serving" in cluster.log(pod["metadata"]["name"], "metrics"))
    url = f"http://{pod['status']['podIP']}:8099/metrics"
    assert cluster.run(f"curl -so /dev/null -w '%{{http_code}}' {url}") == "401"
    metrics = cluster.run(f'curl -sSf -H "Authorization: Bearer $(cat token)" {url}')
    assert f'flamelog_recording_info{{host="{NODE}"' in metrics
    assert re.search(r'flamelog_pod_cpu_cores{namespace="shop",pod="orders-', metrics)


CLICKHOUSE = f"""<yandex>
    <logger><level>warning</level><console>1</console></logger>
    <listen_host>{NODE_ADDRESS}</listen_host><http_port>8123</http_port>
    <path>/var/lib/clickhouse/</path><mark_cache_size>500000000</mark_cache_size>
    <timezone>UTC</timezone><users_config>clickhouse.xml</users_config>
    <quotas><default/></quotas><profiles><default/></profiles>
    <users><default><password>secret</password><profile>default</profile><quota>default</quota>
        <networks><ip>10.0.0.0/8</ip></networks></default></users></yandex>"""


@on_a_plain_node
def test_the_fleets_page_shows_what_the_node_shipped(cluster, steady):
    (cluster.box.path / "clickhouse.xml").write_text(CLICKHOUSE)
    configure = documented_command("create configmap")
    cluster.run(
        f"""setsid {BUILD}/clickhouse-server --config-file clickhouse.xml &>/var/log/ch.log &
        until curl -s http://{NODE_ADDRESS}:8123; do kill -0 $!; sleep 2; done
        echo default:secret | tee shipper maintainer reader
        {re.sub(r"https://[^ ]*", f"http://{NODE_ADDRESS}:8123", configure)}
        {documented_command("create secret", "credentials")}
        {documented_command("apply", "fleet.yaml")}"""
    )
    for name in ("ship", "maintain", "fleet"):
        cluster.wait_for_pods("flamelog", f"app.kubernetes.io/name=flamelog-{name}")
    command = documented_command("port-forward", "flamelog-fleet")
    question = f"/api/report?workload=orders&host={NODE}"
    cluster.wait_for(lambda: "Spinner.outer" in fetch_through(cluster, command, question))
    assert cluster.run("ls /var/lib/flamelog-ship")


def cri_o_profile(capabilities):
    """The profile from which CRI-O takes its default, as it applies to these capabilities."""
    profile = json.loads(Path("/usr/share/containers/seccomp.json").read_text())
    held = {f"CAP_{name}" for name in capabilities}

    def applies(rule):
        needs, excludes = rule["includes"], rule["excludes"]
        return (
            held.issuperset(needs.get("caps", []))
            and held.isdisjoint(excludes.get("caps", []))
            and "amd64" in needs.get("arches", ["amd64"])
        )

    return {**profile, "syscalls": list(filter(applies, profile["syscalls"]))}


@on_a_plain_node
def test_an_update_to_cri_os_seccomp_profile_records_on(cluster, steady, report):
    manifest = cluster.box.path / "build/deploy/daemonset.yaml"
    _, daemonset = yaml.safe_load_all(manifest.read_text())
    context = daemonset["spec"]["template"]["spec"]["containers"][0]["securityContext"]
    context["seccompProfile"] = {"type": "Localhost", "localhostProfile": "cri-o.json"}
    profile = cri_o_profile(context["capabilities"]["add"])
    (cluster.box.path / "cri-o.json").write_text(json.dumps(profile))
    (cluster.box.path / "update.json").write_text(json.dumps(daemonset))
    old, since = cluster.wait_for_recorder(), cluster.now()
    cluster.run("install -Dt /var/lib/kubelet/seccomp cri-o.json; kubectl apply -f update.json")
    cluster.wait_for_recorder(other_than=old)
    updated = cluster.now()
    (gap,) = gaps_since(cluster, since)
    report(f"a rolling update left {gap:.2f} s unrecorded")
    assert 0 <= gap <= DRAIN_SECONDS
    later = cluster.archive(updated + 30).profile("--workload=orders", f"--since=@{updated:.0f}")
    later.expect(SERVICES["orders"][1], 0.6, 5)
