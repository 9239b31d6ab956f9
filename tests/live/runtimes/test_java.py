"""HotSpot, with no flags but those that choose what is tested."""

import re

import pytest
from profiles import hot_line
from runtimes import (
    CHURN_SECONDS,
    IS_THOROUGH,
    SOURCES,
    command_for,
    contained,
    copy_jdk,
    impossible_calls,
    in_each_tier,
    java_version,
    record_cases,
    releases,
    seconds_on,
    strangers,
)

ROOT = r"^[^;]*;(clone3?|thread_start|__clone|\[libc[^;]*);.*JavaCalls::call_helper;"
CHAIN = r"Cases\.chain_\[j\];Cases\.outer_\[j\];Cases\.middle_\[j\];Cases\.inner_\[j\]"
NO_INLINING = "-XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Cases*::*"
TIERS = {
    "default": "",
    "interpreter": "-Xint",
    "C1": "-XX:TieredStopAtLevel=1",
    "C2": "-XX:-TieredCompilation",
}
FRUITS = [f"Cases${name}" for name in ("Apple", "Pear", "Plum")]
CALLEES = {
    "Cases.run": {"Cases.calls", "Cases.exceptions"},
    "Cases.calls": {"Cases.visit"},
    "Cases.visit": {f"{fruit}.applyAsInt" for fruit in FRUITS},
    **{f"{fruit}.applyAsInt": {f"{fruit}.step"} for fruit in FRUITS},
    "Cases.exceptions": {"Cases.attempt"},
    "Cases.attempt": {"Cases.fail"},
}
EVERY_RELEASE = pytest.mark.parametrize("release", releases("java"))
NEWEST_RELEASE = pytest.mark.parametrize("release", releases("java")[0 if IS_THOROUGH else -1 :])

warm = set()


def java(box, release, flags=""):
    """The command, after a run that puts the JVM's libraries into the cache."""
    command = f"{command_for(box, 'java', release)} -Djava.library.path=."
    if release not in warm:
        box.run(f"$RECORD --dir warm -- {command} Cases 0.1 jni", timeout=300)
        warm.add(release)
    return f"{command} {flags}"


def record(box, release, names, flags="", seconds=0.6):
    """The stacks of the thread that runs main()."""
    return record_cases(
        box, f"{java(box, release, flags)} Cases {seconds_on(box, seconds)} {names}"
    ).only("^java;")


@pytest.mark.portable
@in_each_tier(releases("java"), TIERS)
@pytest.mark.every_variant
def test_a_chain_is_whole_and_named_in_each_tier(cases, report, release, tier):
    profile = record(cases, release, "chain", TIERS[tier], 8 if IS_THOROUGH else 2)
    if IS_THOROUGH:
        report(f"{release}, {tier}: {profile.share(ROOT + '.*' + CHAIN):.2%} of {profile.total}")
    if tier == "C2" and not cases.machine.is_guest and java_version(release) < 17:
        # Its counted loops have no safepoints, and so no record of what was inlined there.
        profile.expect(rf"{ROOT}.*Cases\.chain_\[j\]", 0.98, 30)
        return
    profile.expect(f"{ROOT}.*{CHAIN}", 0.98 if IS_THOROUGH else 0.9, 100)


@NEWEST_RELEASE
@pytest.mark.parametrize(
    ("flags", "since"),
    [
        ("-XX:+UseSerialGC", 8),
        ("-XX:+UseParallelGC -XX:-UseCompressedOops -XX:+PreserveFramePointer", 8),
        ("-XX:+UseZGC", 17),
        ("-XX:+UseShenandoahGC", 17),
        ("-Xcomp -XX:TieredStopAtLevel=1", 8),
        ("-XX:ReservedCodeCacheSize=3m -Xshare:off", 8),
        ("-XX:+UseCompactObjectHeaders", 25),
    ],
)
def test_the_chain_is_the_same_under_other_settings(cases, release, flags, since):
    if java_version(release) < since:
        pytest.skip(f"it takes Java {since}")
    record(cases, release, "chain", flags, 1).expect(f"{ROOT}.*{CHAIN}")


@pytest.mark.portable
@EVERY_RELEASE
@pytest.mark.parametrize(
    "flags",
    [
        pytest.param(NO_INLINING, id="compiled"),
        pytest.param("-Xint", id="interpreted"),
        pytest.param(f"{NO_INLINING} -XX:CompileCommand=exclude,Cases*::applyAsInt", id="mixed"),
    ],
)
def test_calls_and_throws_in_a_tight_loop_keep_their_true_callers(cases, release, flags):
    profile = record(cases, release, "calls exceptions", flags, 6 if IS_THOROUGH else 0.6)
    assert not impossible_calls(profile, CALLEES)
    profile.without("Cases.exceptions|xception").expect(rf"{ROOT}.*Cases\.calls_", 0.85, 30)
    assert profile.only(r"\.applyAsInt_\[j\];Cases\$\w+\.step").total
    assert profile.only(r"Cases\.attempt_.*fillInStackTrace_\[j\];.*JVM_FillInStackTrace").total


@pytest.mark.portable
@EVERY_RELEASE
def test_native_code_and_generated_classes_are_between_the_right_frames(cases, release):
    profile = record(cases, release, "jni generated")
    called_back = profile.only(r"Cases\.jni.*Cases\.inner")
    called_back.expect(
        rf"{ROOT}.*Cases\.jni_\[j\];Cases\.callBack_\[j\];Java_Cases_callBack;"
        r".*JavaCalls::call_helper;Cases\.outer_\[j\];Cases\.middle_"
    )
    profile.only("spin_natively").expect(r"Cases\.jni_\[j\];Cases\.spinNatively_\[j\];Java_Cases")
    # None of these names has a number or an address that another run would not have.
    profile.only(r"Cases\.generated.*Cases\.inner").expect(
        r"Cases\.generated_\[j\];(jdk|com\.sun)\.proxy\.\$Proxy\.applyAsInt_\[j\];"
        r"Cases\$\$Lambda\.invoke_\[j\];Cases\.lambda\$generated\$0_\[j\];"
        r"(java\.lang\.invoke\.[A-Za-z$]+\.\w+_\[j\];)*Cases\.größe𝒳_\[j\];Cases\.inner_"
    )


@EVERY_RELEASE
def test_the_hot_line_is_kept(cases, release):
    record(cases, release, "chain", "-Xint")
    rows = cases.archive.read("report", "--lines").stdout
    lines = set(map(int, re.findall(r"Cases\.java:(\d+) .* Cases\.inner", rows)))
    body = hot_line(SOURCES / "Cases.java")
    assert {body - 1, body} <= lines <= {body - 1, body, body + 2}


@NEWEST_RELEASE
def test_virtual_threads_are_on_their_carriers(cases, release):
    if java_version(release) < 21:
        pytest.skip("virtual threads came in Java 21")
    cases.run(f"$RECORD -- {java(cases, release)} Cases 1 virtual resumed")
    profile = cases.archive.profile().only(r"Cases\.inner").without("no-table")
    carrier = r"ForkJoinWorkerThread\.run_.*Continuation\.run_\[j\];"
    profile.only(r"Cases\.chain").expect(rf"{ROOT}.*{carrier}.*VirtualThread\.run_.*{CHAIN}")
    profile.only(r"Cases\.rest").expect(rf"{carrier}.*Cases\.rest_\[j\];Cases\.outer_")


@EVERY_RELEASE
@pytest.mark.parametrize(
    "flags", ["", "-XX:+UseZGC", "-XX:ReservedCodeCacheSize=4m"] if IS_THOROUGH else [""]
)
def test_freed_code_never_lends_its_name(cases, report, release, flags):
    if java_version(release) < (17 if "ZGC" in flags else 11):
        pytest.skip("this JVM lacks that collector, or does not tell Linux its threads' names")
    # Otherwise the check that guards one guest's inlined code counts as that guest on every thread.
    flags += " -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,*::applyAsInt'"
    command = f"{java(cases, release, flags)} Cases {CHURN_SECONDS} churn"
    cases.run(f"$RECORD -F 997 -- {command}", timeout=CHURN_SECONDS + 60)
    profile = cases.archive.profile().only(r"^guest.*Cases\.host")
    guests = {line[:11] for line in profile.only("applyAsInt").lines}
    if IS_THOROUGH:
        named = profile.without(r"\[jit\]|\[incomplete").total / profile.total
        report(
            f"{release} {flags}: {len(guests)} classes, {profile.total} samples, {named:.1%} named"
        )
    assert len(guests) > 10
    assert not strangers(profile), "\n".join(strangers(profile)[:5])
    profile.only(r"\.third").expect(
        r"Cases\.host_\[j\];[^;]*applyAsInt_\[j\];[^;]*second|\[jit\]", 1
    )


@pytest.mark.x86
def test_a_running_jvm_in_a_container_is_read_after_its_files_are_gone(cases):
    copy_jdk(cases.path)
    as_user = "setpriv --reuid 1234 --regid 1234 --clear-groups"
    cases.run(
        f"""
        {contained(f"{as_user} jdk/bin/java Cases 30 chain")} &
        sleep 1.5
        jvm=$(pgrep -P $!)
        rm jdk/lib/server/libjvm.so; echo upgraded >jdk/lib/server/libjvm.so
        $RECORD --pid $jvm --duration 1s
        grep -c 'libjvm.so (deleted)' /proc/$jvm/maps
        grep -E 'TracerPid:.0' /proc/$jvm/status
        kill -9 $jvm
        """
    )
    cases.archive.profile().only(r"^java;").expect(f"{ROOT}.*{CHAIN}")
    assert "Java" not in cases.archive.read("report").stderr


def test_a_jvm_that_overwrites_itself_does_no_harm(cases):
    command = f"{java(cases, 'system', '-XX:+UseSerialGC')} Cases 1 calls vandal"
    result = cases.run(
        f"FLAMELOG_DEBUG=1 $RECORD -F 997 -- timeout -s KILL 5 {command}", status=None
    )
    assert " 0 lost" in result.stderr and "not read in time" not in result.stderr
    profile = cases.archive.profile().only("Java_Cases_vandalize|;vandalize")
    assert profile.only(r"\[incomplete|\[jit\]").total and profile.only(r"Cases\.main").total


@pytest.mark.long
def test_names_come_again_after_the_reader_has_hung_or_died(cases):
    command = f"{java(cases, 'system')} Cases 12 churn"
    cases.run(
        f"""
        start -- {command}
        reader() {{ until pgrep -n -P $(pgrep -xP $recorder flamelog-helper); do sleep 0.1; done; }}
        sleep 1; kill -KILL $(reader)
        sleep 1; stuck=$(reader); kill -STOP $stuck
        sleep 7.5; date '+%F %T' >recovered
        wait $recorder; kill -KILL $stuck || true
        """
    )
    assert not strangers(cases.archive.profile())
    assert cases.archive.profile().only(r"^guest.*\[jit\]").total > 100
    since = (cases.path / "recovered").read_text().strip()
    cases.archive.profile("--since", since).only(r"^guest.*\.third").expect(r"host_.*second", 0.8)
