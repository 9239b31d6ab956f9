import os
import re
import subprocess

import pytest
from machines import PROJECT
from profiles import flamelog


def make(*arguments):
    return subprocess.run(["make", "-sC", PROJECT, *arguments], capture_output=True, text=True)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    assert make("install", f"DESTDIR={root}", "PREFIX=/opt/x").returncode == 0
    return root / "opt/x"


def test_install_honours_prefix_and_destdir(installed):
    version = subprocess.check_output([installed / "bin/flamelog", "--version"], text=True)
    assert version.startswith("flamelog ")
    assert (installed / "share/doc/flamelog/docs/format.md").exists()
    unit = (installed / "lib/systemd/system/flamelog.service").read_text()
    assert "ExecStart=/opt/x/bin/flamelog record --config /etc/flamelog.conf" in unit


def test_an_edited_config_file_outlives_install_and_uninstall(tmp_path):
    make("install", f"DESTDIR={tmp_path}")
    config = tmp_path / "etc/flamelog.conf"
    config.write_text("freq = 9\n")
    for target in ("install", "uninstall"):
        assert make(target, f"DESTDIR={tmp_path}").returncode == 0
    left = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {
        config,
        *(tmp_path / f"etc/flamelog-{name}.conf" for name in ("ship", "maintain")),
    }
    assert config.read_text() == "freq = 9\n"


def test_the_man_page_has_every_flag_of_every_command(installed):
    man = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", installed / "share/man/man1/flamelog.1"]
    page = subprocess.run(man, capture_output=True, text=True, check=True)
    assert not page.stderr
    commands = re.findall(r"^  ([a-z]+) ", flamelog("--help").stdout, re.MULTILINE)
    sections = dict(re.findall(r"^   ([a-z]+)\n((?:(?:    .*)?\n)*)", page.stdout, re.MULTILINE))
    assert "record" in commands and list(sections) == commands
    for command in commands:
        for flag in re.findall(r"^ +(?:-., )?(--\S+)", flamelog("help", command).stdout, re.M):
            assert flag in sections[command]


@pytest.mark.parametrize(
    "line, choices",
    [
        ("re", ["record", "report"]),
        ("record --max-", ["--max-cpu", "--max-memory", "--max-size"]),
        ("report --dir sh", ["share"]),
        ("record -- flamelo", ["flamelog"]),
    ],
)
def test_completion_in_bash(installed, line, choices):
    script = f"""source share/bash-completion/completions/flamelog
        COMP_WORDS=(flamelog {line}); COMP_CWORD={len(line.split())}
        _flamelog flamelog "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    path = {"PATH": f"{installed}/bin:/usr/bin:/bin"}
    output = subprocess.check_output(["bash", "-c", script], cwd=installed, env=path, text=True)
    assert sorted(set(output.split())) == choices


@pytest.mark.parametrize(
    "typed, whole", [("timel", "timeline"), ("record --max-m", "--max-memory")]
)
def test_completion_in_zsh(installed, typed, whole):
    set_up = f"fpath+=({installed}/share/zsh/site-functions); autoload compinit; compinit -uD"
    script = f"""zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell '{set_up}'; zpty -w -n shell $'flamelog {typed}\\t\\C-aecho is-$((1+1)) \\n'
        zpty -r shell seen '*is-2*'$'\\n'; print -r -- ${{seen##*is-2}}"""
    path = {
        **os.environ,
        "PATH": f"{installed}/bin:/usr/bin:/bin",
        "TERM": "vt100",
        "EDITOR": "",
        "VISUAL": "",
    }
    assert whole in subprocess.check_output(["zsh", "-fc", script], env=path, text=True, timeout=60)


def test_make_names_the_packages_that_it_lacks():
    result = make("check-packages", "BPFTOOL=no-such-tool", "CPPFLAGS=-nostdinc")
    assert result.returncode != 0
    assert "apt-get install bpftool libc6-dev libbpf-dev" in result.stderr
