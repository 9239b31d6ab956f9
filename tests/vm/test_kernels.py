"""What differs between kernels: BTF, BPF's features, the lock tracepoints and the deadlock."""

import json
import struct

import pytest
from incidents import expect_first_finding, script_for, windows_in

pytestmark = pytest.mark.vm

# `without_btf COMMAND` runs it as on a kernel that has no BTF. vmlinux.btf is a copy of the types.
WITHOUT_BTF = """
cat /sys/kernel/btf/vmlinux >vmlinux.btf
without_btf() { unshare -m bash -c 'mount -t tmpfs none /sys/kernel/btf; exec "$@"' - "$@"; }
"""


def doctor(box, before="", flags="", status=0):
    checks = json.loads(box.run(f"{before} $FLAMELOG doctor --json {flags}", status).stdout)
    return {check["name"]: check for check in checks["checks"]}


def preload(box, source):
    """Returns a prefix for a command, which replaces functions of its C library."""
    (box.path / "preload.c").write_text(source)
    box.prepare("$CC -shared -fPIC preload.c -o preload.so")
    return "LD_PRELOAD=$PWD/preload.so"


def posing_as(box, release):
    return preload(
        box,
        f"""#include <sys/utsname.h>
        int uname(struct utsname *names) {{
            *names = (struct utsname){{ .release = "{release}" }};
            return 0;
        }}""",
    )


def test_doctor_says_what_the_kernel_gives_and_lacks(box):
    checks = doctor(box)
    assert checks["BPF features"]["status"] == checks["user memory"]["status"] == "ok"
    assert (checks["lock tracepoints"]["status"] == "ok") == box.has_symbol("contention_begin")
    has_loop = box.has_symbol("bpf_loop")
    assert checks["newer BPF"]["finding"].startswith("has " if has_loop else "lacks ")
    assert checks["waits"]["status"] == "ok"
    assert has_loop or "basic build" in checks["BPF programs"]["finding"]
    for name in ("bpf_loop()", "bpf_task_pt_regs()", "compare-and-swap"):
        assert name in checks["newer BPF"]["finding"]


def test_a_missing_feature_is_named(box):
    without_ring_buffers = preload(
        box,
        """#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <errno.h>
        #include <linux/bpf.h>
        #include <sys/syscall.h>
        long syscall(long number, long a, long b, long c, long d, long e, long f) {
            long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
            if (number == SYS_bpf && a == BPF_MAP_CREATE &&
                ((union bpf_attr *)b)->map_type == BPF_MAP_TYPE_RINGBUF)
                return errno = EINVAL, -1;
            return real(number, a, b, c, d, e, f);
        }""",
    )
    refusal = box.run(f"{without_ring_buffers} $RECORD -- true", status=1).stderr
    assert "the kernel lacks ring buffers (Linux 5.8). Upgrade" in refusal


def test_a_limit_on_locked_memory_is_named_where_it_counts(box):
    limited = "ulimit -l 64; setpriv --bounding-set=-sys_resource --inh-caps=-sys_resource"
    counts = box.counts_maps_as_locked_memory()
    result = box.run(f"{limited} $RECORD -- true", status=int(counts))
    assert ("RLIMIT_MEMLOCK, which is 64 KiB. Grant CAP_SYS_RESOURCE" in result.stderr) == counts


def test_a_kernel_without_btf_is_named_as_the_cause(box):
    refusal = box.run(f"{WITHOUT_BTF} without_btf $RECORD -- true", status=1).stderr
    assert "CONFIG_DEBUG_INFO_BTF=y" in refusal and "--btf FILE" in refusal


def test_with_a_btf_file_stacks_are_whole_and_the_rest_is_not_shown(box):
    box.compile("spinner.c")
    result = box.run(f"""{WITHOUT_BTF}
        echo 'btf = vmlinux.btf' >conf
        without_btf $RECORD --config conf -- ./spinner 2
    """)
    assert result.stderr.count("warning") == 1 and "but no counters" in result.stderr
    box.archive.profile().expect("^spinner;_start;.*;main;outer;inner", 0.5)
    usage = box.archive.json("stat", "--by", "process")
    (row,) = (row for row in usage["rows"] if row["comm"] == "spinner")
    assert (row["estimated_percent"], row["wait"], row["counters"]) == (100, None, {})
    for name in ("page-faults", "wait", "migrations", "resident_bytes"):
        assert "no BTF of its own" in usage["unavailable"][name]


def test_the_btf_file_may_be_an_elf_file(box):
    box.run(WITHOUT_BTF)
    box.prepare(
        r"""printf '.section .BTF\n.incbin "vmlinux.btf"\n' | $CC -c -xassembler - -o elf"""
    )
    checks = doctor(box, f"{WITHOUT_BTF} without_btf", "--btf elf")
    assert (checks["BTF"]["status"], checks["BPF programs"]["status"]) == ("warning", "ok")
    events = box.run(f"{WITHOUT_BTF} without_btf $FLAMELOG doctor --events --btf elf").stdout
    assert "sched_switch" in events
    assert "--btf is not used" in doctor(box, flags="--btf elf")["BTF"]["finding"]


def with_comm_moved(btf):
    """Returns the BTF of a kernel whose tasks have their name 8 bytes further on."""
    header, _, _, strings_at = struct.unpack_from("<4I", btf, 4)
    names = btf[header + strings_at :]
    task, comm = (names.index(b"\0%s\0" % name) + 1 for name in (b"task_struct", b"comm"))
    words = list(struct.unpack_from(f"<{strings_at // 4}I", btf, header))
    # A struct, of kind 4, is three words and then three for each member.
    at = next(i for i, word in enumerate(words) if word == task and words[i + 1] >> 24 & 31 == 4)
    words[next(i for i in range(at + 3, len(words), 3) if words[i] == comm) + 2] += 64
    return btf[:header] + struct.pack(f"<{len(words)}I", *words) + names


def test_a_btf_file_that_is_not_this_kernel_s_is_refused(box):
    box.run(f"{WITHOUT_BTF} head -c 99999 vmlinux.btf >cut")
    (box.path / "other").write_bytes(with_comm_moved((box.path / "vmlinux.btf").read_bytes()))
    for file, problem in {
        "absent": "No such file",
        ".": "it is not a regular file",
        "cut": "it is neither raw BTF nor",
        "other": "its types are those of another kernel",
    }.items():
        result = box.run(f"{WITHOUT_BTF} without_btf $RECORD --btf {file} -- true", status=1)
        assert f"cannot use {file}: {problem}" in result.stderr
    assert not box.archive.path.exists()


def is_safe(box, before):
    return doctor(box, before)["user memory"]["status"] == "ok"


def test_a_backport_of_the_deadlock_and_its_fix_is_told_by_the_kernel_s_code(box):
    # Linux 5.10 has neither the bug nor the fix, and the other guests have both.
    has_both = box.has_symbol("T find_vmap_area")
    hidden = """
        echo 2 >/proc/sys/kernel/kptr_restrict
        trap 'echo 0 >/proc/sys/kernel/kptr_restrict' EXIT
    """
    assert is_safe(box, posing_as(box, "5.14.0-427.el9"))
    assert is_safe(box, hidden + posing_as(box, "5.14.0-427.el9")) != has_both
    assert is_safe(box, posing_as(box, "6.2.0")) == has_both


@pytest.mark.x86
def test_a_kernel_that_can_deadlock_gets_no_read_of_user_memory(box):
    box.compile("spinner.c", "-fno-omit-frame-pointer")
    # The verifier drops code that cannot run, so the loaded programs show what they may call.
    result = box.run(
        f"""
        calls() {{
            bpftool prog | sed -n 's/: perf_event .*//; T; s/^/prog dump xlated id /p' |
                bpftool batch file - | grep -c 'call bpf_probe_read_user' || true
        }}
        ./spinner 100 & spinner=$!
        start --pid $spinner --dir safe; calls; kill $recorder; wait $recorder
        # With hidden addresses, the recorder cannot see a fix that the release does not show.
        trap 'echo 0 >/proc/sys/kernel/kptr_restrict' EXIT
        echo 2 >/proc/sys/kernel/kptr_restrict
        {posing_as(box, "6.1.27")} start --pid $spinner
        echo 0 >/proc/sys/kernel/kptr_restrict
        calls; sleep 1; kill $recorder $spinner; wait $recorder
        cat $LOG >&2
        """
    )
    normal, guarded = map(int, result.stdout.split())
    assert normal > 0 == guarded
    assert "can deadlock" in result.stderr
    box.archive.profile().expect(r"^spinner;\[incomplete:frame-pointers\];.*inner")


def test_a_lock_storm_is_explained_with_or_without_the_tracepoints(new_guest):
    box = new_guest(cpus=4)
    (box.path / "stage.sh").write_text(script_for(box, ["flock"], threads=4, seconds=6, quiet=6))
    staged = box.run("$RECORD -F 99 --locks=auto --drain 1s -- bash stage.sh", timeout=180)
    can_trace = box.has_symbol("contention_begin")
    window = windows_in(staged.stdout)["flock"]
    finding = expect_first_finding(box.archive, "flock", window)
    assert "The spinning is probably for the file's flc_lock." in finding["inferred"]
    locks = box.archive.json("locks")
    first = locks["rows"][0]
    assert (first["function"], first["through"][0]["name"]) == ("flock_lock_inode", "flock()")
    if can_trace:
        assert locks["traceable"] == "all"
        assert locks["waits"]["rows"][0]["callers"][0]["name"] == "flock_lock_inode"
    else:
        assert staged.stderr.count("lacks the lock:contention_begin tracepoint") == 1
        assert (locks["traceable"], locks["waits"]) == ("none", None)
        assert "estimated from samples" in box.archive.read("locks").stdout
