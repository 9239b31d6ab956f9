"""How much of the verifier's limits each BPF program uses. The run prints the figures."""

import re
from bisect import bisect_right
from functools import cache
from itertools import pairwise

import pytest
from gauges import fields

MAX_INSTRUCTIONS = 1_000_000
MAX_CALL_FRAMES = 8
MAX_STACK_BYTES = 512
UNWINDERS = {"native_on_event", "python_on_event", "perf_map_on_eve", "python_on_trace"}
UNWINDERS |= {"hotspot_on_even", "v8_on_event", "ruby_on_event"}


def stack_bytes(code):
    """Of one function, rounded up as Linux 5.10 does."""
    slots = re.findall(r"r10 -(\d+)", code)
    taken = re.findall(r"(r\d) = r10\n(?:(?!.*\1 =).*\n)*?.*\1 \+= -(\d+)", code)
    return -(-max([1, *map(int, slots), *(int(size) for _, size in taken)]) // 32) * 32


def deepest_calls(listing, weigh=lambda code: 1):
    """The heaviest chain of functions in what `bpftool prog dump xlated` prints."""
    calls = [
        (int(at), int(at) + 1 + int(distance))
        for at, distance in re.findall(r"(\d+): .*(?:call pc|subprog\[)([-+]\d+)", listing)
    ]
    starts = sorted({0, *(target for _, target in calls)})
    bounds = [re.search(rf"^ *{start}: ", listing, re.M).start() for start in starts]
    codes = [listing[begin:end] for begin, end in pairwise([*bounds, None])]
    weights = dict(zip(starts, map(weigh, codes), strict=True))

    @cache
    def depth(start):
        own = [target for at, target in calls if starts[bisect_right(starts, at) - 1] == start]
        return weights[start] + max(map(depth, set(own)), default=0)

    return depth(0)


@pytest.mark.portable
@pytest.mark.parametrize("build", ["full", "basic"])
@pytest.mark.every_variant
def test_every_program_has_room_to_grow(box, report, build):
    host = not box.machine.is_guest
    if box.run("uname -r").stdout.startswith("5.10"):
        pytest.skip("Linux 5.10 does not tell how many instructions it verified")
    box.run(f"""
        {"export FLAMELOG_BASIC_BPF=1" * (build == "basic")}
        start --waits 1% -e cpu-clock -e sched:sched_switch -- sleep 60
        for info in $(grep -l verified_insns /proc/$recorder/fdinfo/*); do
            id=$(sed -n 's/^prog_id:\\s*//p' $info)
            cat $info >$id.info
            {"bpftool prog show id $id >$id.name; bpftool prog dump xlated id $id >$id.code" * host}
        done
        kill -INT $recorder; wait $recorder || true
    """)
    depths = {}
    for info in sorted(box.path.glob("*.info"), key=lambda path: int(path.stem)):
        used = int(fields(info.read_text())["verified_insns"]) / MAX_INSTRUCTIONS
        name, calls = f"program {info.stem}", ""
        if host:
            name = re.search(r"name (\S+)", info.with_suffix(".name").read_text())[1]
            listing = info.with_suffix(".code").read_text()
            depths[name], stack = deepest_calls(listing), deepest_calls(listing, stack_bytes)
            calls = f", {depths[name]} of {MAX_CALL_FRAMES} call frames, {stack} bytes of stack"
            assert stack <= MAX_STACK_BYTES, name
        report(f"BPF {build:5} {name:24} {used:5.1%} of the verifier's instructions{calls}")
        assert used < 0.5, name
    # The basic build has no programs for tail calls. The kernel must not have refused the full one.
    assert (len(list(box.path.glob("*.info"))) > 10) == (build == "full")
    if host:
        assert ({name[:15] for name in depths} >= UNWINDERS) == (build == "full")
        # It reads memory through one function more than the sampler does.
        assert depths.pop("visit_task") <= MAX_CALL_FRAMES
        assert 1 < max(depths.values()) < MAX_CALL_FRAMES
