"""A recording has what it was asked for, and nothing else."""

import json

import pytest

pytestmark = pytest.mark.portable

# Makes a cgroup below the test's own, in the hierarchy mounted at $1, and removes it at the end.
MAKE_CGROUP = r"""
make_cgroup() {
    group=$1$(sed -En "s|^[0-9]*:$2:||p" /proc/self/cgroup)/flamelog-test-$$
    mkdir -p $group/below
    trap 'rmdir $group/below $group' EXIT
}
"""


@pytest.fixture
def spinners(box):
    box.compile("spinner.c", output="wanted")
    box.compile("spinner.c", output="other")


def test_a_command_with_its_orphans_and_no_bystander(box, spinners):
    box.run(
        """
        ./other 100 & other=$!
        $RECORD -- bash -c "(setsid ./wanted $T &) | cat"
        kill $other
        """
    )
    profile = box.archive.profile()
    profile.only("^wanted;").expect(";inner", 0.5)
    profile.expect_none("^(other|flamelog-helper);")


def test_a_process_until_it_ends(box, spinners):
    box.run(
        """
        ./other 100 & other=$!
        ./wanted 100 & wanted=$!
        start --pid $wanted
        sleep $T; sleep $T
        kill $wanted
        wait $recorder
        kill $other
        """
    )
    box.archive.profile().expect("^wanted;", 1)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_cgroup_with_those_below_it(box, spinners, version):
    controller, find = (
        ("cpu(,cpuacct)?", "-t cgroup -O cpu") if version == "v1" else ("", "-t cgroup2")
    )
    if version == "v1" and box.machine.is_guest:
        box.run("mkdir -p /run/v1; mountpoint -q /run/v1 || mount -t cgroup -o cpu none /run/v1")
    mount = box.run(f"findmnt -nfo TARGET {find}", status=None).stdout.strip()
    if not mount:
        pytest.skip(f"this host has no cgroup {version}; `make test-vm` covers it")
    box.run(
        f"""{MAKE_CGROUP}
        make_cgroup {mount} '{controller}'
        ./other 100 & other=$!
        start --cgroup $group
        bash -c "echo \\$\\$ >$group/below/cgroup.procs; ./wanted $T; ./wanted $T"
        kill $recorder $other
        wait $recorder
        """
    )
    profile = box.archive.profile()
    profile.expect("^wanted;", 0.4)
    profile.expect_none("^other;")
    assert box.archive.profile("--cgroup=*/below").total == profile.total


@pytest.mark.parametrize(
    "flags, message",
    [("--cgroup /no/such", "there is no cgroup"), ("--pid 4194303", "there is no process")],
)
def test_a_missing_target_is_an_error_and_never_everything(box, flags, message):
    assert message in box.run(f"$RECORD {flags} --duration 1s", status=1).stderr
    assert not box.archive.path.exists()


def test_inside_a_pid_namespace_the_pids_are_its_own(box, spinners):
    result = box.run("unshare -pf --mount-proc $RECORD -- bash -c 'echo $$; exec ./wanted '$T")
    box.archive.profile(f"--pid={int(result.stdout)}").expect("^wanted;.*main;outer;inner", 0.5)


def test_without_capabilities_it_names_them(box):
    bare = "setpriv --bounding-set=-all --inh-caps=-all"
    refusal = box.run(f"{bare} $RECORD -- true", status=1).stderr
    doctor = json.loads(box.run(f"{bare} $FLAMELOG doctor --json", status=1).stdout)
    (check,) = (check for check in doctor["checks"] if check["status"] == "failed")

    assert "CAP_BPF, CAP_PERFMON" in check["finding"]
    assert check["finding"] in refusal and check["fix"] in refusal
    assert not doctor["can_record"]


def test_the_documented_capabilities_are_enough(box, spinners):
    needed = ["bpf", "perfmon", "sys_ptrace", "dac_read_search", "checkpoint_restore"]
    if box.counts_maps_as_locked_memory():
        needed.append("sys_resource")
    needed = ",".join(f"+{name}" for name in [*needed, "setuid", "setgid", "syslog"])
    # Above 2, Debian's kernels ask for CAP_SYS_ADMIN.
    if box.machine.is_guest:
        box.run("echo 2 >/proc/sys/kernel/perf_event_paranoid")
    elif int(box.run("cat /proc/sys/kernel/perf_event_paranoid").stdout) > 2:
        pytest.skip("this host's perf_event_paranoid is above 2; `make test-vm` covers it")
    result = box.run(
        f"""
        own=$(mktemp -d); chown 1234 $own; cp $FLAMELOG $own
        ./wanted 100 & wanted=$!
        setpriv --reuid 1234 --regid 1234 --clear-groups --inh-caps {needed} \\
            --ambient-caps {needed} $own/flamelog record --dir $own/archive --cache $own/cache \\
            --pid $wanted --duration 1s
        kill $wanted; cp -r $own/archive .; rm -r $own
        """
    )
    assert "warning" not in result.stderr
    box.archive.profile().expect("^wanted;_start;.*;main;outer;inner", 0.5)


def test_doctor_passes_where_recording_works(box):
    checks = json.loads(box.run("$FLAMELOG doctor --json").stdout)["checks"]
    assert {check["name"] for check in checks if check["status"] == "ok"} >= {
        *("kernel", "BTF", "capabilities", "perf_event_paranoid", "kptr_restrict"),
        *("sample rate", "lockdown", "BPF programs", "waits", "cgroups"),
    }
