"""What the real `perf script` prints is imported with perf's own totals and stacks."""

from collections import Counter

import pytest
from profiles import Archive

FIELD_SETS = [
    "",
    "--header",
    "-G",
    "--ns -F +pid,+misc,+srcline",
    "-F comm,tid,time,period,event,ip,sym",
    "-F comm,pid,tid,period,event,ip,sym,dso",
    "-G -F comm,tid,period,event,ip,sym,dso",
    "-F comm,period,event,ip,sym,symoff",
    "--show-task-events --show-mmap-events",
]


def test_perf_script_imports_to_perf_s_own_totals(on_host):
    on_host.compile("timing.c", "-g")
    on_host.run(
        "perf record -qN -g --sample-cpu -e cpu-clock,page-faults -F 199 "
        "./timing faults 0.5 'a: [1] 22'"
    )
    periods = on_host.run("perf script -G -F period,event").stdout.split()
    totals = {"cpu-clock": 0, "page-faults": 0}
    for period, event in zip(periods[::2], periods[1::2], strict=True):
        totals[event.rstrip(":")] += int(period)
    for number, fields in enumerate(FIELD_SETS):
        on_host.run(f"perf script {fields} | $FLAMELOG import --dir {number}")
        archive = Archive(on_host.path / str(number))
        assert {event: archive.report("-e", event)["weight"] for event in totals} == totals, fields
        archive.profile("-e", "page-faults").expect(r"^a: \[1\] 22;.*touch_pages", 0.5, 10)


# With call chains and without. Each set has fields that look like frames, or lacks some.
ODD_FIELDS = [
    "ip,sym",
    "comm,ip,sym",
    "period,ip,sym",
    "comm,misc,addr,ip,sym,symoff",
    "comm,cpu,event,weight,data_src,ip,sym,insn,insnlen",
    "comm,tid,time,addr,ip,sym,iregs,phys_addr,data_page_size",
    "pid,tod,ip,sym,phys_addr",
]


@pytest.mark.parametrize("chains", ["-g", ""])
def test_perf_script_gives_the_same_stacks_with_any_fields(on_host, chains):
    on_host.compile("timing.c")
    on_host.run(
        f"perf record -qN {chains} --sample-cpu -dW -I --phys-data --data-page-size -k mono "
        "-e page-faults -c 500 ./timing faults 0.1 cc1"
    )
    printed = on_host.run("perf script -F comm,ip,sym").stdout
    samples = [s.splitlines()[1:] for s in printed.split("\n\n")[:-1]] if chains else []
    stacks = [";".join(line.split(None, 1)[1] for line in sample[::-1]) for sample in samples]
    stacks = stacks or [
        f"[incomplete:no-stack];{line.split()[-1]}" for line in printed.splitlines()
    ]
    assert "touch_pages" in printed
    for fields in ODD_FIELDS:
        on_host.run(f"perf script -F {fields} | $FLAMELOG import --dir {fields}")
        found = Counter()
        for line, count in Archive(on_host.path / fields).profile().lines.items():
            thread, _, stack = line.partition(";")
            assert thread in (("cc1", "timing") if "comm" in fields else ("[unknown]",)), fields
            found[stack.replace("[kernel]", "[unknown]").replace("_[k]", "")] += count
        assert found == Counter(stacks), fields
