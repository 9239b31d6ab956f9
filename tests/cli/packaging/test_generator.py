"""The units that the generator makes for an old systemd."""

import subprocess

import pytest
from machines import PROJECT

# From systemd.unit(5), systemd.service(5), systemd.exec(5) and their kin of version 219.
KNOWN_TO_219 = """After Description Documentation Environment EnvironmentFile ExecStart ExecStartPre
    Group KillMode LimitMEMLOCK MemoryLimit Nice NoNewPrivileges OOMScoreAdjust PermissionsStartOnly
    PrivateDevices ProtectHome ProtectSystem Restart RestartPreventExitStatus RestartSec
    RestrictAddressFamilies SupplementaryGroups SystemCallArchitectures Type UMask User WantedBy
    WatchdogSec"""


@pytest.fixture
def generate(tmp_path):
    subprocess.run(["make", "-sC", PROJECT, "install", f"DESTDIR={tmp_path}"], check=True)

    def run(version):
        (tmp_path / "systemctl").write_text(f"#!/bin/sh\necho 'systemd {version}'; echo +PAM\n")
        (tmp_path / "systemctl").chmod(0o755)
        (tmp_path / "out").mkdir()
        generator = tmp_path / "usr/local/lib/systemd/system-generators/flamelog"
        path = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
        subprocess.run([generator, tmp_path / "out"], env=path, check=True)
        return {
            unit.stem: dict(
                line.split("=", 1) for line in unit.read_text().split("\n") if "=" in line
            )
            for unit in (tmp_path / "out").glob("*.service")
        }

    return run


def test_systemd_219_gets_only_settings_that_it_knows(generate):
    units = generate("219")
    recorder, shipper = units["flamelog"], units["flamelog-ship"]
    assert {*recorder, *shipper, *units["flamelog-maintain"]} <= set(KNOWN_TO_219.split())
    assert "User" not in recorder and recorder["Group"] == shipper["User"] == "flamelog"
    assert (recorder["LimitMEMLOCK"], recorder["ProtectSystem"]) == ("infinity", "full")


def test_a_later_systemd_keeps_the_packaged_units(generate):
    assert not generate("247 (247.3-7+deb11u5)")
