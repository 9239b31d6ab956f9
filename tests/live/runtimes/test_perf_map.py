"""JIT code through perf maps and frame pointers: also Java and Node, if they are not understood."""

import re
import shutil
import subprocess

import format_spec
import pytest
from runtimes import contained, copy_jdk, path_of

pytestmark = pytest.mark.x86

NODE_FLAGS = "--perf-basic-prof --interpreted-frames-native-stack --no-turbo-inlining"
NO_INLINING = "-XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Spinner::*"
JAVA = f"jdk/bin/java -XX:+UseSerialGC {NO_INLINING}"
CODE = 0x7770000
# Runs a command while its recorder gets no CPU at first.
STALLED = """bash -c 'kill -STOP $PPID; (sleep 1.2; kill -CONT $PPID) & exec "$@"' -"""


@pytest.fixture
def with_map(box):
    """Records generated code at CODE, after a script has set its perf map up at $map."""
    box.compile("stacks.c")

    def record(set_up, flags="", user="", case="generated", seconds=1.5, around=""):
        (box.path / "script").write_text(
            f"map=/tmp/perf-$$.map\n{set_up}\nexec {user} ./stacks {case} {seconds} {CODE}"
        )
        return box.record(f"{around} {contained('bash -e script')}", flags).only(r"_\[j\]")

    return record


@pytest.mark.portable
def test_perf_map_as_runtimes_really_write_it(with_map):
    lines = [
        f"{CODE:x} 1000 an older function\n",
        "\nnot an entry\n",
        f"0x{CODE:X} 0x10 void Cart.total(int, int) [a;b]\r\n",
        f"{CODE:x} 10 half a li",
    ]
    profile = with_map(f"printf '{''.join(lines)}' >$map")
    profile.expect(r";main;generated;void Cart\.total\(int, int\) \[a:b\]_\[j\]", 0.7)
    profile.expect_none("an older|half a")


def expect_named_in(box, memory):
    box.compile("jit_memory.c", "-D_GNU_SOURCE")
    # The first read may come before the map is written, and the map ends with the container.
    profile = box.record(contained(f"./jit_memory 1.5 {memory}"), "--drain 500ms")
    profile.only("^jit_memory;").expect(r"^jit_memory;_start;.*;main;count_down_\[j\]", 0.7)


@pytest.mark.portable
@pytest.mark.parametrize("memory", ["memfd", "file", "shared", "system-v", "dev-zero"])
def test_code_in_memory_that_has_a_file_is_named_from_the_map(box, memory):
    expect_named_in(box, memory)


@pytest.mark.vm
def test_code_on_huge_pages_is_named_from_the_map(new_guest):
    expect_named_in(new_guest(kernel_options="hugepages=2"), "huge")


def test_entries_added_later_replace_earlier_ones(with_map):
    profile = with_map(
        f"echo '{CODE:x} 10 early' >$map; (sleep 0.9; echo '{CODE:x} 10 late' >>$map) &",
        "--drain 100ms --slice 100ms",
    )
    profile.expect("early", 0.1)
    profile.expect("late", 0.1)


@pytest.mark.parametrize("around", ["", STALLED], ids=["prompt", "stalled"])
def test_a_reused_address_never_takes_its_successor_s_name(box, with_map, around):
    replace = f"date '+%F %T.%3N' >replaced; echo '{CODE:x} 10 late' >>$map"
    profile = with_map(
        f"echo '{CODE:x} 10 early' >$map; (sleep 0.8; {replace}) &",
        "--slice 100ms --drain 1s",
        seconds=2.2,
        around=around,
    )
    profile.expect("late", 0.1)
    before = box.archive.profile("--until", (box.path / "replaced").read_text().strip())
    before.expect(r";generated;[^;]*_\[j\]", 0.5)
    before.expect_none("late_")


def test_a_map_that_grows_at_every_drain_keeps_its_names(with_map):
    grow = "for i in $(seq 60); do sleep 0.05; echo $i 1 other >>$map; done"
    profile = with_map(
        f"printf '{CODE:x} 10 gone\\n{CODE:x} 10 kept\\n' >$map; {grow} &",
        "--drain 100ms --slice 100ms",
    )
    profile.expect("kept", 0.8)
    profile.expect_none("gone")


def test_a_caller_that_a_stub_hides_leaves_a_gap(with_map):
    entries = f"{CODE:x} b caller\\n{CODE + 11:x} 6 stub\\n"
    profile = with_map(f"printf '{entries}' >$map", case="stub").only(r"stub_\[j\]")
    profile.expect(r"^stacks;\[incomplete:jit\];_start;.*;generated_stub;\[gap\];stub", 0.95)
    profile.expect_none(r"generated_stub;stub")


def test_a_huge_map_is_read_from_its_end(with_map):
    profile = with_map(f"truncate -s 20G $map; printf '\\n{CODE:x} 10 newest\\n' >>$map")
    profile.expect("newest")


@pytest.mark.parametrize(
    "set_up",
    [
        pytest.param("mkfifo $map", id="FIFO"),
        pytest.param(f"echo '{CODE:x} 10 secret' >/tmp/real; ln -s real $map", id="symlink"),
        pytest.param(f"echo '{CODE:x} 10 secret' >$map; chmod 600 $map", id="unreadable"),
        pytest.param(f"echo '{CODE:x} 10 secret' >$map; chown 4321 $map", id="another user's"),
    ],
)
def test_nothing_is_read_that_the_owner_could_not_or_did_not_write(box, with_map, set_up):
    profile = with_map(set_up, user="setpriv --reuid 1234 --regid 1234 --clear-groups")
    profile.expect(r"^stacks;\[incomplete:jit\];\[jit\]_\[j\]", 1)
    assert "writes no /tmp/perf-PID.map" in box.archive.read("report").stderr


def rewrite(path, old, new):
    content = path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new))


@pytest.fixture
def node(box):
    """A Node that lacks one of the constants that describe its objects."""
    shutil.copy(path_of("node", "system"), box.path)
    libraries = subprocess.check_output(["ldd", box.path / "node"], text=True)
    if "libnode" in libraries:
        pytest.skip("this Node keeps V8 in a library")
    rewrite(box.path / "node", b"v8dbg_class_Script__source__", b"v8dbg_class_Script__origin__")


@pytest.mark.alone
def test_two_nodes_that_are_each_pid_1_have_their_own_names(box, node):
    box.prepare("cp $WORKLOADS/spinner.js .")
    box.record("./node -e 0")
    for name in ("apple", "pear"):
        (box.path / name).write_text(contained(f"./node {NODE_FLAGS} spinner.js 3 {name}"))
    box.record("bash -c 'bash apple & bash pear; wait'", "--drain 500ms --slice 100ms")

    # Node 18 has other words for compiled JavaScript in its map.
    is_node_18 = box.run("./node --version").stdout.startswith("v18.")
    kind = "(LazyCompile|Function)" if is_node_18 else "JS"
    pids = {}
    for name in ("apple", "pear"):
        profile = box.archive.profile("--match", f"^{kind}:.{name} ")
        profile.expect(rf"^[^;]*;_start;.*;node::Start;.*outer [^;]*_\[j\];.*{name} ", 0.95, 30)
        pids[name] = {
            row.pid
            for file in box.archive.files()
            for row in format_spec.read(file.read_bytes())[0].rows
            if any(f"{name} " in frame for frame, _ in row.frames)
        }
    assert len(pids["apple"]) == len(pids["pear"]) == 1 and pids["apple"] != pids["pear"]
    assert box.archive.profile().only(r"outer .*;node::fs::.*_\[k\]").total


def test_a_node_that_is_not_understood_is_marked_and_told_its_flags(box, node):
    # This puts the large binary's index into the cache.
    box.run("$RECORD --dir first -- ./node -e 0")
    box.run(
        """$RECORD -- bash -c "./node $WORKLOADS/spinner.js 99 &
            sleep 1; $FLAMELOG doctor >doctor; kill \\$!" """
    )
    box.archive.profile().only(r"\[jit\]").expect(";node::Start;", 0.9)
    for advice in (box.archive.read("report").stderr, (box.path / "doctor").read_text()):
        assert "class_Script__source" in advice and "--perf-basic-prof" in advice


@pytest.fixture
def java(box):
    """A JVM whose tables lack a field."""
    rewrite(copy_jdk(box.path), b"_scopes_pcs_offset\0", b"_scopes_pcs_origin\0")
    box.prepare("javac -d . $WORKLOADS/Spinner.java")


@pytest.mark.parametrize("user", ["", "setpriv --reuid 1234 --regid 1234 --clear-groups"])
def test_a_jvm_in_a_container_is_asked_for_its_map(box, java, user):
    command = contained(f"{user} {JAVA} -XX:+PreserveFramePointer Spinner 5")
    result = box.run(f"$RECORD --java-maps --drain 500ms -- {command}")
    profile = box.archive.profile().without("no-table")

    profile.only(r"Spinner\.inner").expect(
        r"^java;.*;JavaMain;.*;JavaCalls::call_helper;.*(Spinner\.outer|Interpreter).*Spinner\.inner",
        0.95,
        100,
    )
    assert profile.only(r"Spinner\.outer.*sched_yield.*_\[k\]").total
    assert "Full thread dump" not in result.stdout


def test_a_jvm_without_frame_pointers_gets_no_guessed_callers(box, java):
    script = f"{JAVA} Spinner 99 & sleep 1; {box.machine.flamelog} doctor >doctor; kill -KILL $!"
    box.record(f"bash -c '{script}'")
    box.archive.profile().only(r"_\[j\]").expect(
        r"^[^;]*;\[incomplete:jit\];\[jit\]_\[j\](;[^j]*)?", 1
    )
    advice = box.archive.read("report").stderr
    for text in (advice, (box.path / "doctor").read_text()):
        assert "Java 17" in text and "nmethod::_scopes_pcs_offset" in text
        assert "-XX:+PreserveFramePointer" in text and "--java-maps" in text


def test_a_jvm_that_refuses_attach_is_sent_no_signal(box, java):
    command = contained(f"{JAVA} -XX:+PreserveFramePointer -XX:+DisableAttachMechanism Spinner 2")
    assert not box.run(f"$RECORD --java-maps --drain 500ms -- {command}").stdout
    assert "-XX:+DisableAttachMechanism" in box.archive.read("report").stderr


def test_a_jvm_that_is_understood_is_never_asked(box):
    box.prepare("javac -d . $WORKLOADS/Spinner.java")
    look = f"{box.machine.flamelog} doctor >doctor; ls -a /tmp >files"
    script = f"java Spinner 1.5 & sleep 1; {look}; wait"
    (box.path / "script").write_text(script)
    box.record(contained("bash script"), "--java-maps --drain 200ms")
    box.archive.profile().only("Spinner.inner").expect(r"Spinner\.outer_\[j\];Spinner\.inner")
    assert not re.search(r"java_pid|perf-", (box.path / "files").read_text())
    assert "cannot be fully profiled" not in (box.path / "doctor").read_text()
    assert "Java" not in box.archive.read("report").stderr
