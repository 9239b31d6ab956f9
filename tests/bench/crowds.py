"""Many runtimes at once: what a cold recorder loses, and how much memory a busy one takes."""

import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import gauges
import real_programs
import runtimes
from cost import recorder, running, show
from jvm_cost import JVMS, peak_memory
from machines import WORKLOADS
from real_scripts import DJANGO
from runtimes import SOURCES

SECONDS = 30
WORKERS = 200


def eight_runtimes(folder: Path) -> list[list[object]]:
    runtimes.build_cases(folder)
    runtimes.compile_csharp(SOURCES / "Cases.cs", folder)
    dotnet = runtimes.dotnet_home(runtimes.dotnet_releases()[-1]) / "dotnet"
    return [
        ["java", "Cases", 999, "chain"],
        ["node", "cases.js", 999, "chain"],
        ["env", runtimes.DOTNET_SETTINGS, dotnet, "Cases.dll", 999, "chain"],
        ["/usr/bin/python3", WORKLOADS / "spinner.py", "chain", 999],
        ["ruby", SOURCES / "cases.rb", 999, "chain"],
        ["php", SOURCES / "cases.php", 999, "chain"],
        ["perl", SOURCES / "cases.pl", 999, "chain"],
        ["luajit", SOURCES / "cases.lua", 999, "chain"],
    ]


def unnamed_share(folder: Path, commands: list[list[object]]) -> float:
    with ExitStack() as stack:
        group = stack.enter_context(gauges.own_cgroup())
        tool = stack.enter_context(recorder(folder, "--cgroup", group))
        for command in commands:
            stack.enter_context(running(gauges.inside(group, *command), cwd=folder))
        time.sleep(SECONDS)
    return 100 * tool.archive.profile().share(r"\[(incomplete|jit\]|unknown\])")


def cold_start(folder: Path) -> None:
    print(f"\nEight runtimes that start together and spin for {SECONDS} s, at 99 Hz\n")
    commands = eight_runtimes(folder)
    cold = []
    for _ in range(5):
        shutil.rmtree(folder / "cache", ignore_errors=True)
        cold.append(unnamed_share(folder, commands))
    show("not whole and named, empty cache", cold, "%")
    show("the same with a full cache", [unnamed_share(folder, commands)], "%")


def many_workers(folder: Path) -> None:
    print(f"\n{WORKERS} workers of Django under load, and {JVMS} JVMs that run javac, at 99 Hz\n")
    real_programs.fetch_java(folder)
    (folder / "shop.py").write_text(DJANGO)
    port = real_programs.free_port()
    server = f"/usr/bin/python3 -m gunicorn --preload -w {WORKERS} -t 0 -b 127.0.0.1:{port} shop"
    with ExitStack() as stack:
        group = stack.enter_context(gauges.own_cgroup())
        tool = stack.enter_context(recorder(folder, "--cgroup", group))
        stack.enter_context(running(gauges.inside(group, *server.split()), cwd=folder))
        for number in range(JVMS):
            command = real_programs.javac(folder, "system", 9999, f"out{number}")
            stack.enter_context(running(gauges.inside(group, *command), cwd=folder))
        time.sleep(30)
        load = ["wrk", "-t1", "-c32", "-d70", f"http://127.0.0.1:{port}/items/7"]
        with running(load, stdout=subprocess.DEVNULL):
            peak = peak_memory(tool, time.time() + 68)
    show("memory and maps", [peak / 1e6], " MB", 1)
    show("processes with samples", [len(tool.archive.rows("process", "pid", "--limit=0"))], "", 0)


def run(folder: Path) -> None:
    cold_start(folder)
    many_workers(folder)
