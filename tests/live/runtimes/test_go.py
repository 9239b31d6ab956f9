"""Go, through its own function table."""

import re

import pytest
from machines import WORKLOADS
from profiles import hot_line

TO_OUTER = r"^spinner;runtime\.goexit;runtime\.main;main\.main;main\.outer;"


def build(box, flags="", cgo=0):
    box.prepare(
        f"""cd $WORKLOADS/go
        export CGO_ENABLED={cgo} GOARCH={box.machine.arch}
        go build -buildvcs=false {flags} -o {box.path}/spinner"""
    )


def switches_stacks_with_a_frame(box):
    return int(re.search(r"go1\.(\d+)", box.prepare("go version"))[1]) >= 21


@pytest.mark.parametrize(
    "flags, cgo",
    [
        pytest.param("", 0, id="unstripped"),
        pytest.param("-ldflags='-s -w'", 0, id="stripped", marks=pytest.mark.portable),
        pytest.param("-ldflags='-s -w' -buildmode=pie", 0, id="stripped PIE"),
        pytest.param("-ldflags='-s -w'", 1, id="stripped cgo"),
        pytest.param("-ldflags='-s -w' -buildmode=pie", 1, id="stripped cgo PIE"),
    ],
)
def test_names_lines_and_inlining(box, flags, cgo):
    build(box, flags, cgo)
    box.record("./spinner spin $T").only("main.inner").expect(
        TO_OUTER + r"main\.inner;main\.leaf_\[i\]"
    )
    source = WORKLOADS / "go/main.go"
    hottest = box.archive.report("--lines")["rows"][:2]
    assert (str(source), hot_line(source)) in [(row["file"], row["line"]) for row in hottest]


def test_go_calling_c(box):
    build(box, cgo=1)
    profile = box.record("./spinner cgo $T").only(";c_spin")
    if switches_stacks_with_a_frame(box):
        profile.expect(TO_OUTER + r"main\.callC;.*;runtime\.asmcgocall;(.*;)?c_spin", 1)
    else:
        profile.expect(r"^spinner;\[incomplete:unsupported-cfi\];runtime\.asmcgocall;", 1)


@pytest.mark.portable
def test_the_system_stack_leads_back_to_the_goroutine(box):
    build(box, "-ldflags='-s -w'")
    profile = box.record("./spinner allocate 2", "-F 499").only(r"runtime\.systemstack;")
    if switches_stacks_with_a_frame(box):
        profile.expect(r"^spinner;runtime\.(goexit|mcall|morestack|mstart);.*systemstack;", 0.97)
        assert profile.only(r"runtime\.goexit;.*runtime\.gcBgMarkWorker;runtime\.systemstack").total
    else:
        profile.expect(r"^spinner;\[incomplete:unsupported-cfi\];runtime\.systemstack;", 1)
