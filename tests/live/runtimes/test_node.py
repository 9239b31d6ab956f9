"""V8 in Node.js, with no flags but those that choose what is tested."""

import re

import pytest
from profiles import Archive, hot_line
from runtimes import (
    CHURN_SECONDS,
    IS_THOROUGH,
    SOURCES,
    command_for,
    contained,
    impossible_calls,
    in_each_tier,
    path_of,
    record_cases,
    releases,
    seconds_on,
    strangers,
)


def frame(name, line=r"\d+"):
    return rf"{name} \([^;]*cases\.js:{line}\)_\[j\]"


# Debian's build has no symbols for the built-ins or for most of Node's own code.
BUILTINS = r"((Builtins_|\[libnode)[^;]*;)*"
ROOT = r"^[^;]*;(_start|clone3?|thread_start|\[libc[^;]*);"
CHAIN = ";".join(frame(name) for name in ("chain", "outer", "middle", "inner"))
TIERS = {
    "default": "",
    "Ignition": "--jitless",
    "Sparkplug": "--always-sparkplug --no-opt --no-maglev",
    "Maglev": "--maglev --no-turbofan",
    "TurboFan": "--no-maglev",
}
FRUITS = ["apple", "pear", "plum", "fig", "lime"]
CALLEES = {
    "main": {"calls", "exceptions"},
    "calls": {"visit"},
    "visit": set(FRUITS),
    **{fruit: {f"{fruit}Step"} for fruit in FRUITS},
    "exceptions": {"attempt"},
    "attempt": {"fail"},
}
EVERY_RELEASE = pytest.mark.parametrize("release", releases("node"))

warm = set()


def flags_for(box, release, tier):
    uses_maglev = f"{command_for(box, 'node', release)} --v8-options | grep 'default: --maglev$'"
    if box.run(uses_maglev, status=None).stdout:
        return TIERS[tier]
    if tier == "Maglev":
        pytest.skip("this release does not use Maglev")
    return TIERS[tier].replace("--no-maglev", "")


def record(box, release, names, flags="", seconds=0.6):
    """Without the threads that only compile or collect."""
    node = command_for(box, "node", release)
    # Under emulation, indexing the binary can take longer than the recorder waits for it.
    for attempt in range(4 if box.machine.is_guest and release not in warm else 0):
        box.run(f"$RECORD --dir warm{attempt} -- {node} cases.js {5 << attempt} chain", timeout=300)
        if Archive(box.path / f"warm{attempt}").profile().only(f"{ROOT}.*{CHAIN}").total:
            warm.add(release)
            break
    profile = record_cases(box, f"{node} {flags} cases.js {seconds_on(box, seconds)} {names}")
    return profile.only(r";_start;|_\[j\]|\[incomplete")


@pytest.mark.portable
@in_each_tier(releases("node"), TIERS)
@pytest.mark.every_variant
def test_a_chain_is_whole_and_named_in_each_tier(cases, report, release, tier):
    flags = flags_for(cases, release, tier)
    profile = record(cases, release, "chain", flags, 8 if IS_THOROUGH else 1.5)
    if IS_THOROUGH:
        report(f"{release}, {tier}: {profile.share(ROOT + '.*' + CHAIN):.2%} of {profile.total}")
    profile.expect(f"{ROOT}.*{CHAIN}", 0.98 if IS_THOROUGH else 0.9, 100)
    line = hot_line(SOURCES / "cases.js")
    profile.expect(f"{frame('middle', line + 5)};{frame('inner', line)}", 0.7)


@pytest.mark.portable
@in_each_tier(releases("node"), TIERS if IS_THOROUGH else ["default", "Sparkplug"])
def test_calls_and_throws_in_a_tight_loop_keep_their_true_callers(cases, release, tier):
    flags = flags_for(cases, release, tier)
    profile = record(cases, release, "calls exceptions", flags, 6 if IS_THOROUGH else 0.6)
    assert not impossible_calls(profile, CALLEES)
    profile.expect(f"{ROOT}.*{frame('(calls|exceptions)')}", 0.85, 30)
    assert profile.only(rf"{frame('visit')};{BUILTINS}\w+ \(fruits\.js:2\)").total
    assert profile.only(rf"{frame('attempt')};{frame('fail')};.*v8::internal::").total


@pytest.mark.portable
@EVERY_RELEASE
def test_other_kinds_of_code_are_between_the_right_frames(cases, release):
    profile = record(cases, release, "regexp wasm addon worker names")
    profile.only(frame("regexp")).expect(rf"{ROOT}.*{frame('regexp')};.*<regexp>_\[j\]", 0.7)
    wasm = profile.only(frame("wasm"))
    wasm.expect(rf"{ROOT}.*{frame('wasm')};.*;run_\[j\]", 0.7)
    assert wasm.only(rf";run_\[j\];grind_\[j\];.*{frame('outer')};{frame('middle')}").total
    profile.only(f"{frame('addon')}.*{frame('inner')}").expect(
        rf"{ROOT}.*;addon_call_back;napi_call_function;.*{frame('<anonymous at [0-9]+>')};"
        + frame("outer"),
        samples=5,
    )
    profile.only("spin_natively").expect(rf"{frame('addon')};.*;addon_call_back;spin_natively")
    profile.only(frame("chain")).expect(rf"{ROOT}.*{CHAIN}")
    profile.only(frame("names")).expect(rf"{frame('measure𝒳')};.*{frame('inner')}", 0.7)


@pytest.mark.x86
@EVERY_RELEASE
def test_a_builtin_that_calls_without_a_frame_keeps_its_caller(cases, release):
    profile = record(cases, release, "barriers", seconds=2)
    if not profile.only("Builtins_").total:
        pytest.skip("this build has no symbols for its built-ins")
    profile.only(r"Builtins_Store_Fast[^;]*;.*Builtins_RecordWrite").expect(
        "Builtins_ArrayPrototypeSort;Builtins_ArrayTimSort;Builtins_Store_Fast", 1, samples=5
    )


def test_reports_join_a_function_s_lines_and_a_redacted_bundle_hides_its_file(cases):
    record(cases, "system", "chain exceptions")
    assert (
        len(
            re.findall(
                r" attempt \(\S+/cases\.js\)\n", cases.archive.read("report", "--limit", 0).stdout
            )
        )
        == 1
    )
    cases.archive.read("bundle", "--redact", "-o", cases.path / "shared.flamelog")
    shared = Archive(cases.path / "shared.flamelog").profile()
    assert shared.only(r";inner \(name-\d+:\d+\)").total
    shared.expect_none(r"cases\.js|node:internal")


@EVERY_RELEASE
def test_moved_and_freed_code_never_lends_its_name(cases, report, release):
    stress = "--expose-gc --stress-compaction --max-old-space-size=64"
    command = f"{command_for(cases, 'node', release)} {stress} cases.js {CHURN_SECONDS} churn"
    # A pause, as a CPU quota makes, leaves a collection half done while names are being read.
    pauses = "while kill -STOP $! 2>/dev/null; do sleep 0.03; kill -CONT $!; sleep 0.04; done"
    cases.run(f"$RECORD -F 997 -- bash -c '{command} & {pauses}'", timeout=CHURN_SECONDS + 60)
    profile = cases.archive.profile().only(rf"^guest.*{frame('host')}")
    guests = {line[:11] for line in profile.only("first").lines}
    if IS_THOROUGH:
        named = profile.without(r"\[jit\]|\[incomplete").total / profile.total
        report(f"{release}: {len(guests)} scripts, {profile.total} samples, {named:.1%} named")
    assert len(guests) > 10
    assert not strangers(profile), "\n".join(strangers(profile)[:5])
    profile.without(r";first[^;]*;second[^;]*;third|\[jit\]|\[gap\]").expect_none(";third")
    profile.expect_none(rf"{frame('host')};.*(<eval>|<module>|:0\))|host \([^;]*:0\)")
    cases.archive.profile().expect_none(r";host \(<eval>")


@pytest.mark.x86
@EVERY_RELEASE
def test_a_deleted_binary_in_a_container_runs_a_copy_of_its_builtins(cases, release):
    """V8 cannot map the built-ins again from a deleted file, as it cannot from overlayfs."""
    node = path_of("node", release)
    libraries = f"LD_LIBRARY_PATH={node.parents[1]}/lib"
    command = f"env {libraries} /proc/self/fd/9 --no-opt --no-sparkplug cases.js 1.5 worker chain"
    cases.run(
        f"cp {node} node; $RECORD --dir warm -- env {libraries} ./node cases.js 0.1 chain\n"
        f"exec 9<node; rm node; $RECORD -- {contained(command)}"
    )
    profile = cases.archive.profile().without("no-table").only(r"_\[j\]").without("[Bb]ootstrap")
    profile.expect(f"{ROOT}.*{CHAIN}", 0.8)


def test_a_node_that_overwrites_itself_does_no_harm(cases):
    command = "timeout -s KILL 5 node cases.js 1 calls vandal"
    result = cases.run(
        f"$RECORD --dir warm -- node -e 0; FLAMELOG_DEBUG=1 $RECORD -F 997 -- {command}",
        status=None,
    )
    assert " 0 lost" in result.stderr and "not read in time" not in result.stderr
    profile = cases.archive.profile().only("vandalize")
    assert profile.only(r"\[incomplete|\[jit\]").total and profile.only(frame("main")).total
