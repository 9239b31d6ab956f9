"""Changes in one service against its own past, and what is said of them, on generated archives."""

import shlex

import pytest
from format_spec import COUNT, LEVEL, TEXT, Series
from incidents import second_of, window_of
from known_archive import (
    FIRST_MINUTE,
    POD,
    SECOND,
    add_minute,
    add_storm_until_now,
    each_second,
    pod_vitals,
    row,
    seconds,
    whole_minute,
)
from sampling import STEADY, sample_minutes

ALL = seconds(0, 7200)
EPISODE = range(80, 95)


def findings_in(archive, *flags):
    return archive.json("explain", *ALL, *flags)["findings"]


def during(line, cores, when, **fields):
    return [row(line, round(99 * cores), slice=second, **fields) for second in when]


def spread_under(caller, weight, leaves=30):
    return {f"{caller};leaf_{n}": weight / leaves for n in range(leaves)}


def sampled(path, shares_at, minutes=3):
    return sample_minutes(path, 1, minutes, shares_at, cpus=2)


def test_a_new_path_with_no_hot_leaf_is_found_while_the_total_stays(tmp_path):
    scan = spread_under("app;main;serve;plan;full_scan", 12)
    archive = sampled(tmp_path, lambda second: STEADY | scan if second in EPISODE else STEADY)
    (finding,) = findings_in(archive)
    assert (finding["cause"], finding["service"]) == ("code-path", "app")
    assert (finding["function"], window_of(finding)) == ("full_scan", EPISODE)
    diff = archive.read("diff", "--at", f"@{FIRST_MINUTE + 80}", "--window", "15s").stdout
    assert "Most of the growth is in or below full_scan" in diff


def test_a_noisy_total_does_not_blur_the_time_in_which_the_new_code_ran(empty):
    add_minute(
        empty,
        during("web;main;serve", 0.2, [*range(32), *range(36, 60)])
        + during("web;main;serve", 0.35, range(32, 36))
        + [each for n in range(7) for each in during(f"web;main;greet;f{n}", 0.02, range(20, 32))],
    )
    (finding,) = findings_in(empty)
    assert (finding["function"], window_of(finding)) == ("greet", range(20, 32))


def test_more_of_the_same_mix_is_told_from_a_new_job(tmp_path):
    def shares_at(second):
        job = spread_under("backup;main;pack", 20) if 140 <= second < 150 else {}
        return STEADY | job | {None: 3 if second in EPISODE else 30}

    causes = {each["service"]: each["cause"] for each in findings_in(sampled(tmp_path, shares_at))}
    assert causes == {"app": "more-load", "backup": "new-work"}


def test_a_change_that_no_rule_knows_comes_with_no_guess(empty):
    add_minute(
        empty, during("web;main", 0.1, range(60)) + during("job;[job+0x10]", 1, range(20, 35))
    )
    (finding,) = findings_in(empty)
    assert (finding["service"], finding["inferred"], finding["advice"]) == ("job", [], "")


def test_an_address_gives_way_to_the_application_s_own_caller(empty):
    library = "match (/usr/lib/python3/re.py:9)_[j];sre_search;[python+0x10]"
    line = f"python;main;handle (app.py:3)_[j];validate (app.py:9)_[j];{library}"
    rows = during("python;main;handle (app.py:4)_[j]", 0.1, range(60)) + during(
        line, 1, range(20, 35)
    )
    for each in rows:
        each.frames[1:] = [
            (name, "[python]" if "_[j]" in name else "/bin/python") for name, _ in each.frames[1:]
        ]
    add_minute(empty, rows)
    assert [each["function"] for each in findings_in(empty)] == ["validate (app.py)"]


@pytest.mark.parametrize(
    "line, cause",
    [
        (
            "GC Thread#0;start_thread;GangWorker::loop;offer_termination;SpinPause",
            "garbage-collection",
        ),
        (
            "C2 Compiler;start_thread;CompileBroker::compiler_thread_loop;Compile::Optimize",
            "jit-compilation",
        ),
        ("VM Thread;start_thread;VMThread::inner_execute;VM_ThreadDump::doit", "safepoints"),
    ],
)
def test_a_runtime_s_own_work_is_named_with_its_threads(empty, line, cause):
    java = {"program": ("/bin/java", "")}
    add_minute(
        empty, during("worker;run", 0.2, range(60), **java) + during(line, 1, range(20, 35), **java)
    )
    (finding,) = findings_in(empty)
    assert (finding["cause"], finding["service"]) == (cause, "java")
    assert finding["thread"] == line.split(";")[0].removesuffix("#0")


def test_a_dead_service_is_a_finding_and_its_restart_is_named(empty):
    old = during("web;main;serve", 0.1, range(20), pid=5, program=("/bin/web", "aaaa"))
    new = during("web;main;serve", 0.1, range(45, 60), pid=6, program=("/bin/web", "bbbb"))
    add_minute(empty, old + new)
    (finding,) = findings_in(empty)
    assert (finding["cause"], window_of(finding)) == ("service-stopped", range(20, 45))
    changes = [(each["kind"], each["before"], each["after"]) for each in finding["changes"]]
    assert changes == [("restart", "5", "6"), ("build", "aaaa", "bbbb")]
    (deploy,) = empty.json("timeline", "--deploys")["rows"]
    assert (deploy["name"], second_of(deploy["time"])) == ("bbbb", FIRST_MINUTE + 45)
    assert f"deploys  {' ' * 45}▲" in empty.read("timeline", "--interval=1s").stdout


def test_a_process_for_each_client_is_no_restart(empty):
    def backend(line, cores, when, pid):
        return during(f"db;main;{line}", cores, when, pid=pid, program=("/bin/db", "aaaa"))

    rows = backend("query", 0.03, range(60), 5) + backend("query", 3, [3], 6)
    add_minute(empty, rows + backend("report", 1, range(30, 42), 7))
    (finding,) = findings_in(empty)
    assert (finding["function"], finding["changes"]) == ("report", [])


@pytest.mark.parametrize(
    "caller, named", [(";dates (a.js)_[j]", "dates"), ("", "<anonymous at 4>")]
)
def test_an_anonymous_function_gives_way_only_to_a_caller_that_is_new_too(empty, caller, named):
    handler = "app;main;handle (a.js)_[j]"
    rows = during(f"{handler};rank (a.js)_[j]", 0.3, range(60))
    for n in range(9):
        line = f"{handler}{caller};<anonymous at 4> (a.js)_[j];f{n} (a.js)_[j]"
        rows += during(line, 0.1, range(20, 32))
    add_minute(empty, rows)
    assert [each["function"] for each in findings_in(empty)] == [f"{named} (a.js)"]


def test_the_end_of_a_job_and_a_slow_decline_are_no_falls(tmp_path):
    def shares_at(second):
        job = {"cron;main;run": 20} if second % 100 < 60 else {}
        return {"app;main": max(30 - second / 15, 1), None: 30} | job

    archive = sampled(tmp_path, shares_at, 10)
    assert not {each["cause"] for each in findings_in(archive)} & {"service-stopped", "less-work"}


def test_a_job_in_a_rhythm_is_routine_and_a_one_off_of_the_same_size_is_not(empty):
    for minute in range(8):
        rows = during("web;main", 0.2, range(60)) + during("gzip;main;deflate", 1, range(4), pid=3)
        once = during("redis;main;save", 1, range(30, 34), pid=4) * (minute == 5)
        add_minute(empty, rows + once, number=minute)
    answer = empty.json("explain", *ALL)
    assert [each["service"] for each in answer["findings"]] == ["redis"]
    assert [(each["service"], each["period_seconds"]) for each in answer["routine"]] == [
        ("gzip", 60)
    ]


def test_a_function_that_is_just_hot_enough_in_one_run_of_a_routine_job_is_no_finding(empty):
    for minute in range(8):
        cores = {"match": 0.4 if minute == 5 else 0.2, "read": 0.2, "pack": 0.2, "write": 0.2}
        job = [
            each
            for leaf, share in cores.items()
            for each in during(f"gzip;main;{leaf}", share, range(5), pid=3)
        ]
        add_minute(empty, during("web;main", 0.2, range(60)) + job, number=minute)
    assert findings_in(empty) == []


def test_a_routine_job_s_short_run_is_no_finding_for_the_whole_host(empty):
    for minute in range(8):
        rows = [
            each
            for n in range(4)
            for each in during(f"web{n};main", 0.2, range(60), pid=10 + n)
            + during(f"web{n};main", 0.12, [10] * (minute == 5), pid=10 + n)
        ]
        for n in range(6):
            rows += during(f"gzip;main;f{n}", 0.15, range(11, 13 if minute == 5 else 14), pid=3)
        add_minute(empty, rows, number=minute)
    answer = empty.json("explain", *ALL)
    assert answer["findings"] == []
    assert [each["service"] for each in answer["routine"]] == ["gzip"]


def test_every_time_is_given(empty):
    times = [range(5, 9), range(17, 27), range(50, 55)]
    rows = [each for time in times for each in during("db;main;scan", 1, time)]
    add_minute(empty, rows + during("web;main", 0.2, range(60)))
    (finding,) = findings_in(empty)
    assert list(map(window_of, finding["times"])) == times
    assert "03:12:05 for 4s, 2026-12-25 03:12:50 for 5s" in empty.read("explain", *ALL).stdout


def test_what_still_goes_on_comes_first(empty):
    add_storm_until_now(empty)
    now = (int(empty.files()[-1].stat().st_mtime) - FIRST_MINUTE) // 60
    add_minute(empty, during("old;main;burn", 30, range(5, 50)), number=now - 4)
    lines = empty.read(
        "explain", "--since=1h", f"--until=@{FIRST_MINUTE + 60 * now + 120}"
    ).stdout.splitlines()
    assert lines[0].startswith("[1] NOW, since") and "db: Waits for CPU quota" in lines[0]
    assert lines[1].startswith("[2] 20") and "old: " in lines[1]


def under_pressure(*busy):
    """A throttled cgroup gives as much pressure as crowded CPUs do."""
    return [each_second("pressure", "cpu/some", lambda _: 0.9)] + [
        each_second(name, str(cpu), lambda _, part=part: part)
        for cpu, share in enumerate(busy)
        for name, part in (("cpu.usr", share), ("cpu.idle", 1 - share))
    ]


@pytest.mark.parametrize(
    "vitals, verdict, status",
    [
        ([each_second("pressure", "cpu/some", lambda _: 0.02)], "clear", 0),
        ([each_second("pressure", "cpu/some", lambda _: 0.99)], "saturated", 3),
        ([each_second("cpu.usr", "0", lambda _: 1)], "saturated", 3),
        (under_pressure(0.3, 0.4), "clear", 0),
        (under_pressure(1, *[0.3] * 15), "clear", 0),
        (under_pressure(1, 0.1, 0), "saturated", 3),
        (under_pressure(0.8, 0.8), "saturated", 3),
        ([each_second("pressure", "cpu/some", lambda second: 0.9 * (second > 40))], "findings", 3),
    ],
)
def test_a_saturated_host_gets_no_all_clear(empty, vitals, verdict, status):
    add_minute(empty, during("web;main", 0.5, range(60)), vitals)
    assert empty.json("explain", *ALL)["verdict"] == verdict
    story = empty.read("explain", "--check", *ALL, status=status).stdout
    assert ("Nothing stands out" in story) == (verdict == "clear")
    assert ("Checked: the CPU time and the mix of code of 1 service," in story) == (
        verdict != "findings"
    )


@pytest.mark.parametrize("before, is_baseline", [(8, False), (60, True)])
def test_a_few_seconds_are_no_baseline_for_many_minutes(empty, before, is_baseline):
    add_minute(
        empty, during("web;start", 0.1, range(before)) + during("web;main", 1, range(before, 60))
    )
    for minute in range(1, 12):
        add_minute(empty, during("web;main", 1, range(60)), number=minute)
    answer = empty.json("explain", *seconds(before, 720))
    assert answer["baseline"]["excludes_selection"] == is_baseline
    assert len(answer["findings"]) == is_baseline


def test_throttling_leads_with_the_limit_and_names_what_else_changed(empty):
    def drains(name, subject, kind, value, starts):
        return Series(name, subject, kind, [(1000 * s, 1000 * s + 5000, value) for s in starts])

    limited = range(20, 40, 5)
    vitals = [
        *pod_vitals(POD, "cart-0"),
        whole_minute("id.workload", POD, TEXT, "cart"),
        drains("cgroup.request", POD, LEVEL, 100, range(0, 60, 5)),
        drains("cgroup.limit", POD, LEVEL, 250, limited),
        drains("cgroup.periods", POD, COUNT, 50, limited),
        drains("cgroup.throttled_periods", POD, COUNT, 40, limited),
        drains("cgroup.throttled_time", POD, COUNT, 3 * SECOND, limited),
        drains("memory.reclaim", "oom_kill", COUNT, 1, [15]),
    ]
    add_minute(empty, during("cart;main;price", 0.25, range(60), cgroup=f"{POD}/c"), vitals)
    (finding,) = findings_in(empty)
    assert (
        finding["summary"]
        == "shop/cart: CPU limit reached; throttled in 80% of periods at a limit of 0.25 cores"
    )
    changes = [(each["kind"], each["after"]) for each in finding["changes"]]
    assert changes == [("oom-kill", None), ("limit", "250m"), ("limit", "none")]


def test_the_suggested_command_keeps_the_filters_and_adds_the_service(empty):
    rows = during("db;main", 0.1, range(60), cgroup="/db", pid=7) + during(
        "db;main;scan", 1, range(20, 35), cgroup="/db", pid=7
    )
    add_minute(
        empty, rows, [whole_minute("id.unit", "/db", TEXT, "db.service")], labels={"role": "a b"}
    )
    (finding,) = findings_in(empty, "--comm", "d*", "--label", "role=a b", "--pid", "7,9")
    for part in ("--comm 'd*'", "--label 'role=a b'", "--pid 7,9", "--unit db.service"):
        assert part in finding["command"]
    assert "scan" in empty.read(*shlex.split(finding["command"])[1:]).stdout


@pytest.mark.parametrize("by, name", [("service", "db.service"), ("process", "db 7")])
def test_diff_and_timeline_group_by_who_ran(empty, by, name):
    db = {"cgroup": "/db", "pid": 7, "program": ("/bin/db", "")}
    rows = during("web;main", 0.5, range(60)) + during("db;main;scan", 1, range(30, 60), **db)
    add_minute(empty, rows, [whole_minute("id.unit", "/db", TEXT, "db.service")])
    (grown,) = empty.json("diff", "--at", f"@{FIRST_MINUTE + 30}", "--by", by)["rows"]
    assert (grown["name"], grown["total"]["change"]) == (name, pytest.approx(0.99))
    for split, expected in {by: name, "unit": "db.service"}.items():
        assert expected in [
            each["name"] for each in empty.json("timeline", "--by", split)["series"]
        ]


@pytest.mark.parametrize("field", ["pid", "tid"])
@pytest.mark.parametrize("count, cause", [(150, "fork-storm"), (4, "kernel-load")])
def test_forks_that_are_a_fifth_of_a_rise_are_a_storm_only_with_many_processes_or_threads(
    empty, field, count, cause
):
    work = {"db;main;fork;kernel_clone_[k]": 1, "db;main;greet;read;vfs_read_[k]": 4}
    rows = [
        row(line, samples, slice=20 + number // 10, **{field: 1000 + number % count})
        for number in range(150)
        for line, samples in work.items()
    ]
    add_minute(empty, during("db;main;query", 0.1, range(60)) + rows)
    assert [each["cause"] for each in findings_in(empty)] == [cause]


def test_an_outage_during_another_service_s_routine_job_is_a_finding(empty):
    for minute in range(6):
        running = [second for second in range(60) if minute != 4 or not 2 <= second < 14]
        rows = during("db;main;query", 0.1, running) + during("gzip;main;pack", 1, range(14))
        add_minute(empty, rows, number=minute)
    (finding,) = findings_in(empty)
    assert (finding["cause"], finding["service"]) == ("service-stopped", "db")


def test_a_modest_rise_that_is_mostly_new_code_is_not_more_of_the_same(empty):
    more = during("web;main;serve", 0.2, range(20, 35)) + [
        each
        for leaf in range(4)
        for each in during(f"web;main;greet;sign_{leaf}", 0.1, range(20, 35))
    ]
    add_minute(empty, during("web;main;serve", 1, range(60)) + more)
    (finding,) = findings_in(empty)
    assert (finding["cause"], finding["function"]) == ("code-path", "greet")


def test_new_work_in_many_paths_is_not_more_of_the_same(empty):
    new = [each for n in range(8) for each in during(f"web;main;chore_{n}", 0.05, range(20, 32))]
    add_minute(empty, during("web;main;serve", 0.4, range(60)) + new)
    (finding,) = findings_in(empty)
    assert (finding["cause"], finding["advice"]) == ("user-load", "")


@pytest.mark.parametrize("cores, count", [(0.8, 1), (0.35, 0)])
def test_a_one_off_of_two_seconds_is_a_finding_if_it_is_large(empty, cores, count):
    save = [each for n in range(8) for each in during(f"db;main;save;f{n}", cores / 8, [30, 31])]
    add_minute(empty, during("db;main;serve", 0.05, range(60)) + save)
    assert [each["function"] for each in findings_in(empty)] == ["save"] * count


@pytest.mark.parametrize("bursts, found", [(range(80, 92, 4), [80]), (range(0, 300, 4), [])])
def test_short_bursts_in_a_row_are_one_finding_unless_they_always_come(empty, bursts, found):
    for minute in range(5):
        starts = [at % 60 for at in bursts if at // 60 == minute]
        retries = during("web;main;retry", 0.4, [*starts, *(at + 1 for at in starts)])
        add_minute(empty, during("web;main;serve", 0.2, range(60)) + retries, number=minute)
    assert [window_of(each) for each in findings_in(empty)] == [range(at, at + 10) for at in found]


def test_services_that_rise_together_leave_no_finding_for_the_whole_host(empty):
    names = [f"app{number}" for number in range(5)]
    rows = [
        each
        for name in names
        for each in during(f"{name};main;{name}", 0.1, range(60))
        + during(f"{name};main;{name}", 0.25, range(20, 35))
    ]
    add_minute(empty, rows)
    assert sorted(each["service"] or "" for each in findings_in(empty, "--limit", "9")) == names
