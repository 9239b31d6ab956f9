"""Real incidents on a whole machine of four CPUs."""

import pytest
from incidents import INCIDENTS, LIMITED_CGROUP, expect_first_finding, script_for, windows_in

pytestmark = [pytest.mark.vm, pytest.mark.x86]

# Under emulation, indexing the machine's programs takes a minute.
SETTLE = """
settle() {
    for ((calm = 0; calm < 6; )); do
        sleep 0.5
        read -r _ _ _ running _ </proc/loadavg
        calm=$((${running%/*} > 1 ? 0 : calm + 1))
    done
}
"""


def test_idleness_has_no_finding_and_each_incident_is_the_first_of_its_time(new_guest):
    box = new_guest(cpus=4)
    names = [name for name in INCIDENTS if name != "huge"]
    (box.path / "stage.sh").write_text(script_for(box, names, threads=4, seconds=6, quiet=6))
    staged = box.run(
        f"""{LIMITED_CGROUP} {SETTLE}
        start -F 99
        for name in {" ".join(names)}; do ./$name hot 0.3 1 >/dev/null; done
        settle
        echo idle $EPOCHSECONDS $((EPOCHSECONDS + 20)) 0; sleep 21
        bash stage.sh $limited
        kill $recorder; wait $recorder
        """,
        timeout=240,
    )
    windows = windows_in(staged.stdout)
    start, end = windows.pop("idle")
    idle = box.archive.read("explain", "--since", f"@{start + 2:.0f}", "--until", f"@{end:.0f}")
    assert "Nothing stands out" in idle.stdout, idle.stdout
    for name, window in windows.items():
        expect_first_finding(box.archive, name, window)


def test_huge_page_faults_under_low_and_fragmented_memory(new_guest):
    box = new_guest(cpus=4, memory="1G")
    (box.path / "stage.sh").write_text(script_for(box, ["huge"], threads=4, seconds=8, quiet=12))
    staged = box.run(
        f"""{SETTLE}
        echo always >/sys/kernel/mm/transparent_hugepage/defrag
        echo 0 >/proc/sys/vm/compaction_proactiveness
        start -F 99 --locks=auto
        ./huge hot 0.3 1 >/dev/null
        settle
        mkfifo /tmp/ready
        ./incidents fragment 40 >/tmp/ready & holder=$!
        read -r </tmp/ready
        bash stage.sh
        kill $recorder $holder; wait $recorder
        """,
        timeout=240,
    )
    finding = expect_first_finding(box.archive, "huge", windows_in(staged.stdout)["huge"])
    assert finding["vitals"]["compaction-stalls"]["during"] > 1
    assert any("low or fragmented" in sentence for sentence in finding["inferred"])
    assert "hugetlbfs" in finding["advice"]
