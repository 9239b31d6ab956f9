import subprocess

from machines import PROJECT


def make(*arguments):
    return subprocess.run(["make", "-sC", PROJECT, *arguments], capture_output=True, text=True)


def test_install_honours_prefix_and_destdir(tmp_path):
    assert make("install", f"DESTDIR={tmp_path}", "PREFIX=/opt/x").returncode == 0
    version = subprocess.check_output([tmp_path / "opt/x/bin/flamelog", "--version"], text=True)
    assert version.startswith("flamelog ")
    assert (tmp_path / "opt/x/share/doc/flamelog/docs/format.md").exists()


def test_make_names_the_packages_that_it_lacks():
    result = make("check-packages", "BPFTOOL=no-such-tool", "CPPFLAGS=-nostdinc")
    assert result.returncode != 0
    assert "apt-get install bpftool libc6-dev libbpf-dev" in result.stderr
