"""The Debian package, under real systemd as PID 1 of a namespace in a guest."""

import subprocess

import pytest
from machines import BUILD, PROJECT
from old_minutes import add_old_minute

pytestmark = [pytest.mark.vm, pytest.mark.x86]

CAP_SYS_ADMIN = 21
BOOT = f"""
    # Only the package is left of the project, and no other service of the host is started.
    umount -l {PROJECT}
    rm -rf /usr/sbin/policy-rc.d /etc/systemd/system/*.wants /lib/systemd/system/*.wants
    container=test setsid unshare -pfmC --mount-proc --propagation shared \\
        /lib/systemd/systemd --unit=systemd-journald.service >/dev/null 2>&1 &
    until [ -S /run/systemd/journal/stdout ]; do sleep 0.5; done
    cat /proc/$!/task/$!/children >/run/init
"""


def within(box, script):
    (box.path / "inner").write_text(script)
    enter = "nsenter -t $(</run/init) -p -m -C --wdns=$PWD"
    log = f"{enter} journalctl -u flamelog -n 30 --no-pager >&2"
    return box.run(f"{enter} bash -ex inner || {{ {log}; false; }}", timeout=150).stdout


def test_the_packaged_service(new_guest):
    subprocess.run(["make", "-s", "-C", PROJECT, "deb"], check=True)
    box = new_guest()
    box.compile("spinner.c")
    box.prepare(f"cp {BUILD}/flamelog_*_amd64.deb flamelog.deb")
    box.run(BOOT)

    shown = within(
        box,
        """
        dpkg -i --no-triggers flamelog.deb >&2
        systemctl is-enabled flamelog >&2
        # The helper's successor must work under the unit's limits too.
        kill -9 $(pgrep -P $(systemctl show flamelog -P MainPID) -x flamelog-helper)
        mkdir -m 700 /home/private; cp spinner /home/private; chown -R 1234 /home/private
        setpriv --reuid 1234 --regid 1234 --clear-groups /home/private/spinner 999 >/dev/null 2>&1 &
        as_reader="setpriv --reuid 1234 --regid 1234 --groups flamelog"
        until $as_reader flamelog export --dir /var/lib/flamelog | grep -q '_start;.*;inner'; do
            systemctl -q is-active flamelog; sleep 2
        done
        kill $!
        setpriv --reuid 1234 --regid 1234 --clear-groups flamelog report 2>refusal && false
        flamelog record --dir by_hand -- true 2>by_hand.log
        mask=/etc/systemd/system/flamelog.service.d/paranoid.conf
        install -D -m 644 /dev/null $mask; systemctl daemon-reload
        systemctl show flamelog -p AmbientCapabilities; rm $mask
        systemctl show flamelog -p ActiveState,NRestarts,WatchdogTimestampMonotonic
        systemctl show flamelog -p ActiveEnterTimestampMonotonic
        grep -E '^(Uid|CapEff|Seccomp):' /proc/$(systemctl show flamelog -P MainPID)/status |
            tr -s ':\\t' =
        """,
    )
    state = dict(line.split("=", 1) for line in shown.splitlines())
    assert (state["ActiveState"], state["NRestarts"], state["Seccomp"]) == ("active", "0", "2")
    assert int(state["WatchdogTimestampMonotonic"]) > int(state["ActiveEnterTimestampMonotonic"])
    assert not state["Uid"].startswith("0")
    assert "cap_bpf" in state["AmbientCapabilities"] and "admin" not in state["AmbientCapabilities"]
    assert "is not used" not in (box.path / "by_hand.log").read_text()
    assert "Permission denied" in (box.path / "refusal").read_text()

    shipped = within(
        box,
        """
        echo 'clickhouse = http://127.0.0.1:1' >>/etc/flamelog-ship.conf
        systemctl start flamelog-ship
        until journalctl -u flamelog-ship -o cat | grep 'flamelog:'; do
            systemctl -q is-active flamelog-ship; sleep 1
        done
        """,
    )
    # It has got as far as the server, past its config file, libcurl and the archive.
    assert shipped.startswith("flamelog: warning: ClickHouse at") and "connect" in shipped

    log = within(
        box,
        """
        echo 'label = role=guest' >>/etc/flamelog.conf
        echo 2 >/proc/sys/kernel/perf_event_paranoid
        dpkg -i --no-triggers flamelog.deb >&2
        grep ^CapEff /proc/$(systemctl show flamelog -P MainPID)/status >capabilities
        dd if=/dev/zero of=/dev/null bs=1M count=3000 status=none
        dpkg --purge --no-triggers flamelog >&2
        systemctl is-active flamelog >&2 && false
        find /var/lib/flamelog -perm /007 -o -name '*.open' >strays
        cp -r /var/lib/flamelog archive
        journalctl -u flamelog -o cat
        """,
    )
    assert log.count("flamelog: recording host") == log.count("flamelog: stored") == 2
    warnings = [line for line in log.splitlines() if "warning" in line and "--max-cpu" not in line]
    assert warnings == ["flamelog: warning: the indexing helper has died, and is started again"]
    # Debian's default perf_event_paranoid alone brings CAP_SYS_ADMIN.
    least = int((box.path / "capabilities").read_text().split()[1], 16)
    assert least.bit_count() == 8 and int(state["CapEff"], 16) ^ least == 1 << CAP_SYS_ADMIN
    assert not (box.path / "strays").read_text()
    box.archive.profile("--comm=spinner").expect(";outer;inner", 0.3, samples=5)
    box.archive.profile("--label=role=guest", "--comm=dd").expect(r"_zero_\[k\]", 0.3, samples=5)


def test_the_service_compacts_and_thins(new_guest):
    subprocess.run(["make", "-s", "-C", PROJECT, "deb"], check=True)
    box = new_guest()
    box.prepare(f"cp {BUILD}/flamelog_*_amd64.deb flamelog.deb")
    old = add_old_minute(box.archive, 3 * 86400, padding=3 << 20)
    old.chmod(0o640)
    box.run(BOOT)
    day = f"/var/lib/flamelog/{old.parent.name}"
    left = within(
        box,
        f"""
        dpkg -i --no-triggers flamelog.deb >&2
        cp -a archive/* /var/lib/flamelog; chown -R flamelog: /var/lib/flamelog
        systemctl restart flamelog
        until [ -e {day}/*-1440m.block ]; do systemctl -q is-active flamelog; sleep 1; done
        grep -q '^CapEff:.0*$' /proc/$(pgrep -ox flamelog-blocks)/status
        echo 'max-size = 2M' >>/etc/flamelog.conf; systemctl restart flamelog
        while [ -e {day}/{old.name} ]; do systemctl -q is-active flamelog; sleep 1; done
        cd {day}; stat -c '%U %G %a %n' *
        """,
    )
    assert sorted(line[:22] + line[38:] for line in left.splitlines()) == [
        "flamelog flamelog 640 -1440m.block",
        "flamelog flamelog 640 -60m.thinned.block",
    ]


def test_the_units_for_an_old_systemd_record_and_ship(new_guest):
    """The generator is told that systemd is 219. The units then run under the host's own."""
    subprocess.run(["make", "-s", "-C", PROJECT, "deb"], check=True)
    box = new_guest()
    box.compile("spinner.c")
    box.prepare(f"cp {BUILD}/flamelog_*_amd64.deb flamelog.deb")
    box.run(BOOT)

    shown = within(
        box,
        """
        dpkg-deb -x flamelog.deb /tmp/files; cp -r /tmp/files/{etc,usr} /
        systemd-sysusers flamelog.conf
        printf '#!/bin/sh\\necho systemd 219' | install -D /dev/stdin /tmp/old/systemctl
        PATH=/tmp/old:$PATH /usr/lib/systemd/system-generators/flamelog /etc/systemd/system
        # At the reload it would see the real version, and add to the units for that one.
        rm /usr/lib/systemd/system-generators/flamelog
        echo 'pyroscope = http://127.0.0.1:1' >>/etc/flamelog-ship.conf
        systemctl daemon-reload; systemctl start flamelog
        cp spinner /tmp; /tmp/spinner 999 >/dev/null 2>&1 &
        until flamelog export --dir /var/lib/flamelog | grep -q '_start;.*;inner'; do
            systemctl -q is-active flamelog; sleep 2
        done
        kill $!; systemctl stop flamelog
        systemctl start flamelog-ship
        until journalctl -u flamelog-ship -o cat | grep -i 'connect' >&2; do
            systemctl -q is-active flamelog-ship; sleep 1
        done
        ps -o user= -p $(systemctl show flamelog-ship -P MainPID)
        find /var/lib/flamelog -printf '%u:%g:%m\\n' | sort -u
        cp -r /var/lib/flamelog archive
        """,
    )
    assert shown.split() == ["flamelog", "root:flamelog:640", "root:flamelog:750"]
    assert box.archive.profile().only(r"_\[k\]").without(r"\[kernel\]").total
    box.archive.profile("--comm=spinner").expect(";outer;inner", 0.3, samples=5)
