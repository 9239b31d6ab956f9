"""A KVM guest inside the emulated one, on QEMU's emulation of AMD's SVM."""

import pytest

pytestmark = [pytest.mark.vm, pytest.mark.x86]


def test_a_vcpu_s_time_in_its_guest_is_guest_time_of_a_named_machine(new_guest):
    # In the shared guest, another test may have moved the cpu controller to cgroup v1.
    box = new_guest()
    box.compile("tiny_vm.c")
    box.run(r"""
        for module in $(grep ^kvm /run/modules/order); do
            /run/busybox insmod /run/modules/$module
        done
        scope='/sys/fs/cgroup/machine.slice/machine-qemu\x2d3\x2dbilling\x2ddb.scope'
        mkdir -p "$scope/libvirt/vcpu0"
        $RECORD -- bash -c 'echo $$ >"$0/cgroup.procs"; exec ./tiny_vm 8' "$scope/libvirt/vcpu0"
    """)
    profile = box.archive.profile("--vm", "billing-db")
    profile.expect(r"^tiny_vm;_start;.*;main;run_vcpu;.*\[guest\]$", share=0.7)
    assert box.archive.profile("--mode", "guest").total == profile.only(r"\[guest\]$").total
    box.archive.profile("--mode", "kernel").expect_none(r"\[guest\]")
    row = box.archive.rows("process", "comm")["tiny_vm"]
    # The rest is starting up, which can take seconds under emulation.
    assert row["guest"] > row["sys"] + row["usr"]
    assert box.archive.rows("vm", "vm")["billing-db"]["millicores"] > 300
