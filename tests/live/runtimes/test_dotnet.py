""".NET, with no flags but those that choose what is tested."""

import re
import shutil
from pathlib import Path

import pytest
from runtimes import (
    CHURN_SECONDS,
    DOTNET_SETTINGS,
    IS_THOROUGH,
    SOURCES,
    compile_csharp,
    contained,
    dotnet_home,
    dotnet_releases,
    impossible_calls,
    record_cases,
    seconds_on,
    strangers,
)

ROOT = "^dotnet;[^;]*;__libc_start_main;.*coreclr_execute_assembly;.*"
TIERS = {"default": "", "optimized": "DOTNET_TieredCompilation=0"}
NONE_INSTALLED = pytest.param(0, marks=pytest.mark.skip("run tests/install-runtimes.sh for .NET"))
RELEASES = dotnet_releases() or [NONE_INSTALLED]
EVERY_RELEASE = pytest.mark.parametrize("release", RELEASES)
NEWEST_RELEASE = pytest.mark.parametrize("release", RELEASES[0 if IS_THOROUGH else -1 :])

pytestmark = pytest.mark.x86
warm = set()


def methods(*names):
    return ";".join(rf"Shop\.Cases\.{name}_\[j\]" for name in names)


CHAIN = methods("Outer", "Middle", "Inner")


@pytest.fixture(scope="module")
def built(scratch):
    folder = scratch / "dotnet"
    folder.mkdir()
    compile_csharp(SOURCES / "Cases.cs", folder)
    return folder


@pytest.fixture
def dotnet(box, built, release):
    """Gives the command, after a run that puts the runtime's files into the cache."""
    shutil.copytree(built, box.path, dirs_exist_ok=True)

    def command(settings=""):
        return f"env {DOTNET_SETTINGS} {settings} {dotnet_home(release)}/dotnet Cases.dll"

    if release not in warm:
        box.run(f"$RECORD --dir warm -- {command()} {seconds_on(box, 0.3)} library", timeout=300)
        warm.add(release)
    return command


def record(box, command, case, seconds=0.6):
    return record_cases(box, f"{command} {seconds_on(box, seconds)} {case}").only("^dotnet;")


@pytest.mark.portable
@EVERY_RELEASE
@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.every_variant
def test_a_chain_is_whole_and_named_in_each_tier(box, dotnet, report, release, tier):
    profile = record(box, dotnet(TIERS[tier]), "chain", 5 if IS_THOROUGH else 0.8)
    if IS_THOROUGH:
        report(f".NET {release}, {tier}: {profile.share(ROOT + CHAIN):.2%} of {profile.total}")
    # Under emulation, compiling and reading the clock take much of the time.
    profile.expect(ROOT + CHAIN, 0.7 if box.machine.is_guest else 0.98 if IS_THOROUGH else 0.9)


@EVERY_RELEASE
def test_nested_and_generic_types(box, dotnet):
    record(box, dotnet(), "names").expect(rf";Shop\.Cart`1\+Größe\.Total_\[j\];{methods('Inner')}")


@EVERY_RELEASE
def test_code_that_was_compiled_ahead_of_time_calls_back(box, dotnet):
    sort = r"System\.Collections\.Generic\.ArraySortHelper`1\.Sort_\[j\]"
    record(box, dotnet(TIERS["optimized"]), "library").expect(f"{ROOT}{sort}.*{CHAIN}")


@NEWEST_RELEASE
def test_calls_into_c_and_back_in_a_container(box, dotnet):
    record_cases(box, contained(f"{dotnet()} 0.6 callback")).only("^dotnet;").expect(
        f"{ROOT}{methods('SortInC')};.*qsort.*;{methods('Compare')};{CHAIN}"
    )


@NEWEST_RELEASE
def test_a_handler_of_exceptions_belongs_to_its_method(box, dotnet):
    profile = record(box, dotnet(), "exceptions").only("Cases.Inner|incomplete")
    profile.expect(f"{ROOT}{methods('Attempt', 'Fail')};.*{methods('Attempt')};{CHAIN}")


@NEWEST_RELEASE
def test_no_caller_is_skipped_in_prologues_and_epilogues(box, dotnet):
    profile = record(box, dotnet(TIERS["optimized"]), "calls", 2)
    profile.expect(ROOT + methods("Trunk"), 0.97)
    names = [f"Shop.Cases.{name}" for name in ("Repeat", "Trunk", "Branch", "Twig", "Leaf")]
    callees = {caller: {callee} for caller, callee in zip(names, names[1:], strict=False)}
    assert not impossible_calls(profile, callees)
    assert all(profile.share(f"{name}_.j.$") > 0.02 for name in names[2:])


@EVERY_RELEASE
def test_freed_code_never_lends_its_name(box, dotnet, report, release):
    box.run(f"$RECORD -F 997 -- {dotnet()} {CHURN_SECONDS} churn", timeout=CHURN_SECONDS + 60)
    profile = box.archive.profile().only(rf"^guest.*{methods('Inner')}")
    if IS_THOROUGH:
        report(f".NET {release}: {profile.total} samples under churn")
    assert profile.share(r";first\d{6}_") > 0.1 and profile.share(r"Cases\.Guest\d{6}_") > 0.1
    assert not strangers(profile), "\n".join(strangers(profile)[:5])


@pytest.mark.long
@EVERY_RELEASE
def test_names_agree_with_the_runtime_s_own_map(box, release):
    """The compiler runs with all its code, and the runtime's, compiled just in time."""
    home = dotnet_home(release)
    settings = f"{DOTNET_SETTINGS} DOTNET_ReadyToRun=0 DOTNET_PerfMapEnabled=3"
    compiler = f"{home}/dotnet {home}/sdk/*/Roslyn/bincore/csc.dll {SOURCES}/Cases.cs"
    box.run(f"$RECORD -F 997 -- env {settings} {compiler} || true")
    listed = set()
    for pid in box.archive.rows("process", "pid"):
        text = Path(f"/tmp/perf-{pid}.map").read_text()
        Path(f"/tmp/perf-{pid}.map").unlink()
        listed |= set(re.findall(r"\] ([^\s\[]+)\S*::([^(\s]+)\(", text))
    listed = {f"{owner}.{name}" for owner, name in listed}
    profile = box.archive.profile()
    ours = {name for line in profile.lines for name in re.findall(r";([^;]+\.[^;]+)_\[j\]", line)}
    plain = {name for name in ours if not re.search(r"[ ,]|<\w+>\.|IL_STUB", name)}
    assert len(plain) > 200
    assert not plain - listed
