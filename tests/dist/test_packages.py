"""The RPM, the deb and the container image, as an operator would use them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from machines import BUILD, PROJECT
from old_minutes import add_old_minute
from profiles import Archive
from roots import Root, make

UNITS = ["flamelog.service", "flamelog-ship.service", "flamelog-maintain.service"]
EDITED = "freq = 19\n"


def package(kind, version=None):
    """Makes the package, and returns its path."""
    folder = BUILD / "test-packages"
    shutil.rmtree(folder, ignore_errors=True)
    make(kind, f"BUILD={folder}", *[f"PACKAGED_VERSION={version}"] * bool(version))
    return next(folder.glob(f"*.{kind}"))


def contents(root):
    files = [root.path / "etc/flamelog.conf", *(root.path / "var/lib/flamelog").rglob("*.zst")]
    assert len(files) > 1
    return {path: path.read_bytes() for path in files}


def live_through(root, install, upgrade, remove):
    install()
    root.add("etc/flamelog.conf", EDITED)
    root.expect_to_record_and_report(folder="/var/lib/flamelog")
    kept = contents(root)
    upgrade()
    assert contents(root) == kept
    assert "inner" in root.run("flamelog", "report").stdout
    root.expect_to_record_and_report()
    assert (
        "LimitMEMLOCK=infinity"
        in (root.path / "usr/lib/systemd/system/flamelog.service").read_text()
    )
    for name in ("man/man1/flamelog.1.gz", "doc/flamelog/licences"):
        assert (root.path / "usr/share" / name).stat().st_size
    remove()
    assert contents(root) == kept and not (root.path / "usr/bin/flamelog").exists()
    upgrade()
    assert contents(root) == kept


def rpm(root, *arguments):
    result = subprocess.run(
        ["rpm", "--root", root.path, *arguments], capture_output=True, text=True
    )
    assert result.returncode == 0 and "scriptlet" not in result.stderr, result.stderr


def test_the_rpm_in_an_empty_root(tmp_path):
    root = Root(tmp_path / "root")
    live_through(
        root,
        install=lambda: rpm(root, "--install", package("rpm", "0.0.1")),
        upgrade=lambda: rpm(root, "--upgrade", package("rpm")),
        remove=lambda: rpm(root, "--erase", "flamelog"),
    )


def test_the_rpm_makes_its_user_without_systemd_sysusers(debian):
    root = debian("bullseye")
    rpm(root, "--install", package("rpm"))
    assert root.run("id", "-gn", "flamelog").stdout == "flamelog\n"


@pytest.mark.parametrize("suite", ["bullseye", "bookworm"])
def test_the_deb(debian, suite):
    """On Debian 12, $RELEASED_DEB can name an earlier release's package to start from."""
    root = debian(suite)
    released = suite == "bookworm" and os.environ.get("RELEASED_DEB")

    def apt(*arguments):
        root.run("apt-get", "-y", *arguments, DEBIAN_FRONTEND="noninteractive")

    def install(file):
        root.add("flamelog.deb", file)
        apt("install", "--no-install-recommends", "/flamelog.deb")
        # `verify` only warns of a setting that this systemd does not know.
        assert not root.run("systemd-analyze", "verify", "--man=no", *UNITS).stderr
        assert root.run("systemctl", "is-enabled", "flamelog").stdout == "enabled\n"
        assert root.run("id", "-gn", "flamelog").stdout == "flamelog\n"

    live_through(
        root,
        install=lambda: install(Path(released) if released else package("deb", "0.0.1")),
        upgrade=lambda: install(package("deb")),
        remove=lambda: apt("remove", "flamelog"),
    )


def test_the_image_records_and_compacts(scratch):
    # podman refuses a longer path than this one.
    work = Root(scratch / "work").path
    podman = ["podman", f"--root={scratch}/images", f"--runroot={scratch}/run"]
    podman += ["--storage-driver=vfs", "--cgroup-manager=cgroupfs", "--events-backend=none"]
    podman += ["--runtime=runc"]
    make("image", f"CONTAINER_TOOL={' '.join(podman)}")

    def run(flags, *arguments):
        # podman would raise these limits, which takes a capability that root may lack.
        limits = "--ulimit=nofile=1024 --ulimit=nproc=1024"
        flags = f"--rm --network=none {limits} --volume={work}:/work {flags}".split()
        return subprocess.check_output(
            [*podman, "run", *flags, "flamelog", *arguments], text=True, stderr=subprocess.STDOUT
        )

    pod = list(yaml.safe_load_all((PROJECT / "deploy/daemonset.yaml").read_text()))[1]
    context = pod["spec"]["template"]["spec"]["containers"][0]["securityContext"]
    held = ",".join(name for name in context["capabilities"]["add"] if name != "SYS_RESOURCE")
    rights = (
        f"--user=0 --pid=host --cap-drop=all --cap-add={held} --security-opt=seccomp=unconfined"
    )
    run(rights, "record", "--dir=/work/archive", "-F", "251", "--", "/work/spinner", "0.6")

    Archive(work / "archive").profile().expect(";main;outer;inner")
    report = run("--env=TZ=Asia/Kolkata", "report", "--dir=/work/archive")
    assert "inner" in report and "+0530" in report

    old = add_old_minute(Archive(work / "archive"), 3 * 86400)
    with subprocess.Popen(["sleep", "20"]) as sleeper:
        run(rights, "record", "--dir=/work/archive", f"--pid={sleeper.pid}", "--duration=3s")
        sleeper.kill()
    assert list(old.parent.glob("*-1440m.block"))
