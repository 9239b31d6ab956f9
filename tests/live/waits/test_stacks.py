"""The stacks and reasons of waiting threads."""

import re

import pytest
import runtimes
from profiles import Profile

pytestmark = pytest.mark.waits

ALL_WAITS = "--time", "wait", "--idle"
REASONS = {
    "timer": "idle: timer",
    "lock": "blocked: lock",
    "futex": "idle: futex",
    "other_thread": "blocked: other thread",
    "empty_pipe": "idle: pipe",
    "full_pipe": "blocked: full pipe",
    "full_socket": "blocked: full socket",
    "reply": "blocked: reply",
    "polled_reply": "blocked: reply",
    "request": "idle: socket",
    "event_loop": "idle: poll",
    "child": "idle: child",
    "file_lock": "blocked: file lock",
    "page_fault": "blocked: page fault",
    "kernel_lock": "blocked: kernel lock",
}
SLEEPERS = {
    "python3": ["-c", "import time\ndef inner(): time.sleep(T)\ndef outer(): inner()\nouter()"],
    "ruby": ["-e", "def inner; sleep T; end; def outer; inner; end; outer"],
    "php": ["-r", "function inner() { sleep(T); } function outer() { inner(); } outer();"],
    "perl": ["-e", "sub inner { sleep T; 1 } sub outer { inner(); 1 } outer()"],
    "luajit": [
        "-e",
        'local ffi = require "ffi"; ffi.cdef "int sleep(int);"\n'
        "function inner() ffi.C.sleep(T) end\nfunction outer() inner() end outer()",
    ],
    "node": [
        "-e",
        "function inner() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, T000) }"
        "function outer() { inner() } outer()",
    ],
}


def waits_in(box):
    """In milliseconds."""
    lines = box.archive.profile(*ALL_WAITS, weight="wait-time").lines
    return Profile({line: weight // 10**6 for line, weight in lines.items()})


def record_reasons(box, flags=""):
    """The threads are asleep before the recorder starts."""
    box.compile("waits/reasons.c", "-pthread")
    return box.run(f"""
        ip link set lo up 2>/dev/null || true
        ./reasons >out & program=$!
        until grep -q ready out; do kill -0 $program; sleep 0.1; done
        $RECORD {flags} --pid $program --duration {1 + box.machine.slowdown}s
        kill $program; wait $program; tail -1 out
    """).stdout


@pytest.fixture(scope="module")
def reasons(module_box):
    return record_reasons(module_box), waits_in(module_box)


@pytest.mark.portable
def test_each_sleeping_thread_has_its_reason_and_a_whole_stack(reasons):
    _, waits = reasons
    for name, reason in REASONS.items():
        whole = rf"^{name};(?!\[incomplete)[^;]+;[^;]+;begin;{name};.*_\[k\];\[{reason}\]$"
        waits.only(f"^{name};").expect(whole, 0.95, 1500)


@pytest.mark.portable
def test_a_sleeping_stack_is_read_in_any_page_that_is_there_and_none_is_brought_in(reasons):
    output, waits = reasons
    for name in ("huge_stack", "withheld_stack"):
        waits.only(f"^{name};").expect(r"^\w+;(?!\[incomplete).*;begin;timer;", 0.95, 1500)
    waits.only("^absent_stack;").expect(r"^\w+;\[incomplete:unreadable\].*idle: timer", 0.95, 1500)
    assert output == "0 pages were brought in\n"


def test_blocked_time_comes_first_and_idle_time_is_one_flag_away(module_box, reasons):
    def functions(*flags):
        rows = module_box.archive.report("--time", "wait", *flags)["rows"]
        return {(row["symbol"], row["reason"]) for row in rows if row["self"]["weight"] > 10**9}

    expected = {(name, reason.split(": ")[1]) for name, reason in REASONS.items()}
    assert functions() == {pair for pair in expected if "blocked" in REASONS[pair[0]]}
    assert functions("--idle") >= expected


def test_frame_pointers_give_a_marked_stack(box):
    box.compile("waits/threads.c", "-pthread -fno-omit-frame-pointer")
    box.run("$RECORD --call-graph fp -- ./threads convoy 1 2")
    waits_in(box).only("^worker;.*timer").expect(r"^worker;\[incomplete:frame-pointers\];", 0.95)


@pytest.mark.portable
def test_a_thread_that_wakes_during_a_walk_gives_no_false_stack(box, report):
    box.compile("waits/threads.c", "-pthread")
    box.run(f"$RECORD --waits 20% -- ./threads flip {2 * box.machine.slowdown} 12")
    waits = box.archive.profile(*ALL_WAITS).only("(left|right)_").user_part()
    chains = "|".join(f"{side}_1(;{side}_2(;{side}_3)?)?" for side in ("left", "right"))
    waits.expect(rf"^threads;[^;]+;[^;]+;flip;({chains})(;(?!left|right)[^;]+)*$", 1, 200)
    report(f"Waits of microseconds: none of {waits.total} stacks is false")


@pytest.mark.portable
@pytest.mark.parametrize("program", SLEEPERS)
def test_a_sleeping_script_has_its_own_frames(box, program):
    flag, source = SLEEPERS[program]
    if program == "node" and box.machine.is_guest:
        pytest.skip("under emulation, Node's unwind table takes longer to make than this sleep")
    seconds = 8 if box.machine.is_guest else 2
    (box.path / "source").write_text(re.sub(r"\bT(?=\b|0)", str(seconds), source))
    command = runtimes.command_for(box, program, "system")
    box.run(f'$RECORD -- {command} {flag} "$(cat source)"', timeout=300)
    outer, inner = ("at 3>", "at 2>") if program == "luajit" else ("outer", "inner")
    waits = waits_in(box).only("idle: (timer|poll|futex)").only(inner)
    waits.expect(rf"^[^;]*;(?!\[incomplete).*{outer} \(.*{inner} \(", 0.6, 500 * seconds)


def test_waits_can_be_turned_off(box):
    box.run("$RECORD --waits none -- sleep 0.2")
    assert not list(box.archive.path.glob("*/event=*"))
    refusal = box.archive.read("report", "--time", "wait", status=1).stderr
    assert "no waits were recorded" in refusal
