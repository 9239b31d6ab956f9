"""Finds the releases of each runtime to test: the machine's own, and any in build/runtimes."""

import json
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from machines import BUILD, PROJECT, WORKLOADS

RUNTIMES = BUILD / "runtimes"
SOURCES = WORKLOADS / "runtimes"
# `make test-runtimes` tries every variant on every release.
IS_THOROUGH = "ALL_RUNTIMES" in os.environ
CHURN_SECONDS = float(os.environ.get("CHURN_SECONDS", 3))
DOTNET_SETTINGS = "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"


def releases(program):
    """The names of their folders in build/runtimes, and "system" for the one on PATH."""
    folders = (path.parents[1].name for path in RUNTIMES.glob(f"{program}-*/bin/{program}"))
    return ["system", *sorted(folders, key=lambda name: (len(name), name))]


def in_each_tier(releases, tiers):
    """`make test` has every tier of the newest release, and the default one of the others."""
    cases = [
        pytest.param(
            release,
            tier,
            marks=[pytest.mark.long] * (release != releases[-1] and tier != "default"),
        )
        for release in releases
        for tier in tiers
    ]
    return pytest.mark.parametrize(("release", "tier"), cases)


def path_of(program, release):
    return (
        Path(shutil.which(program)) if release == "system" else RUNTIMES / release / "bin" / program
    )


def command_for(box, program, release):
    """A guest has only the system's own."""
    if not box.machine.is_guest:
        return path_of(program, release)
    if release != "system":
        pytest.skip("the other releases run on the host only")
    # The arm64 guest's packages are only unpacked, and so have made no links.
    return {"java": "/usr/lib/jvm/java-17-openjdk-*/bin/java", "php": "php8.2"}.get(
        program, program
    )


@cache
def java_version(release):
    text = subprocess.run([path_of("java", release), "-version"], capture_output=True).stderr
    return int(re.search(rb'"(?:1\.)?(\d+)', text)[1])


def build_cases(folder, compiler="gcc"):
    """Puts Cases.class, cases.js and libnatives.so there."""
    javac = ["javac", "-encoding", "UTF-8", "--release", "8", "-d", folder, SOURCES / "Cases.java"]
    subprocess.run(javac, check=True)
    natives = ["-O2", "-shared", "-fPIC", SOURCES / "natives.c", "-o", folder / "libnatives.so"]
    subprocess.run([*compiler.split(), *natives], check=True)
    shutil.copy(SOURCES / "cases.js", folder)


def dotnet_releases():
    return sorted(int(path.name[7:]) for path in RUNTIMES.glob("dotnet-*"))


def dotnet_home(release):
    return RUNTIMES / f"dotnet-{release}/lib/dotnet"


def compile_csharp(source, folder, framework="Microsoft.NETCore.App"):
    """With the oldest release, so that all can run it."""
    release = dotnet_releases()[0]
    home = dotnet_home(release)
    libraries = [
        f"-r:{path}"
        for name in {"Microsoft.NETCore.App", framework}
        for path in home.glob(f"packs/{name}.Ref/*/ref/*/*.dll")
    ]
    compiler = ["env", DOTNET_SETTINGS, home / "dotnet", *home.glob("sdk/*/Roslyn/bincore/csc.dll")]
    flags = ["-nologo", "-unsafe", "-optimize", "-warn:9", "-warnaserror", *libraries]
    subprocess.run([*compiler, *flags, source, f"-out:{folder}/{source.stem}.dll"], check=True)
    options = {
        "rollForward": "Major",
        "framework": {"name": framework, "version": f"{release}.0.0"},
    }
    (folder / f"{source.stem}.runtimeconfig.json").write_text(
        json.dumps({"runtimeOptions": options})
    )


def copy_jdk(folder):
    """Makes folder/jdk, in which the launcher and the JVM are files of their own."""
    home = path_of("java", "system").resolve().parents[1]
    for source in [*home.glob("lib/**/*"), home / "bin/java"]:
        copy = folder / "jdk" / source.relative_to(home)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.name in ("java", "libjli.so", "libjvm.so"):
            shutil.copy(source, copy)
        elif source.is_file():
            copy.symlink_to(source)
    return folder / "jdk/lib/server/libjvm.so"


def seconds_on(box, seconds):
    """Under emulation a program takes seconds to warm up, and the recorder to load its tables."""
    return 4 if box.machine.is_guest else seconds


def record_cases(box, command):
    """The user stacks from the time in which the cases ran, with the tables of all their files."""
    linger = f"LINGER_MS={3000 if box.machine.is_guest else 100}"
    start, end = box.run(f"{linger} $RECORD --slice 50ms -- {command}", timeout=600).stdout.split()
    since, until = (f"@{(int(time) + shift) / 1000}" for time, shift in ((start, 50), (end, -50)))
    return box.archive.profile("--since", since, "--until", until).user_part().without("no-table")


def contained(command):
    """Runs it as PID 1 with a /tmp of its own, still in the test's folder."""
    bind = "mount --no-canonicalize --rbind"
    # The project may lie in /tmp too.
    own_tmp = (
        f"exec 8<{PROJECT}; mount -t tmpfs none /tmp; mkdir -p $PWD {PROJECT}; "
        f"{bind} /proc/self/fd/8 {PROJECT}; {bind} . $PWD; cd $PWD"
    )
    return f"unshare -pfm --mount-proc bash -ec '{own_tmp}; exec {command}'"


def script_frames(*names):
    """A pattern for these functions, each of which calls the next."""
    return ";".join(rf"{re.escape(name)} \([^;]*:\d+\)_\[j\]" for name in names)


def is_whole_and_named(line):
    return not re.search(r"\[(incomplete|jit\]|unknown\])", line)


def impossible_calls(profile, callees):
    """`callees` has all that some functions call, by name. Frames of the runtime do not count."""
    known = set(callees).union(*callees.values())
    found = {}
    for line, weight in profile.lines.items():
        names = [re.sub(r"( \(.*)?_\[j\]$", "", frame) for frame in line.split(";")]
        names = [name for name in names if name in known or name in ("[gap]", "[jit]")]
        for caller, callee in zip(names, names[1:], strict=False):
            if caller in known and callee in known and callee not in callees.get(caller, ()):
                found[caller, callee] = found.get((caller, callee), 0) + weight
    return found


def strangers(profile):
    """In the case `churn`, the stacks with a frame of another guest than the thread's own."""
    return [
        f"{line[:11]} ... {line[-250:]}"
        for line in profile.lines
        if set(re.findall(r"(?:uest|first|second|third)(\d{6})", line)) - {line[5:11]}
        and line.startswith("guest")
    ]
