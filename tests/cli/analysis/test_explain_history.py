"""What `explain` learns from other days: trends, what is usual, and long ranges."""

import random
import shlex

import format_spec
import pytest
from format_spec import COUNT, TEXT, Series
from incidents import second_of
from kernel_stacks import FLOCK, SPIN, kernel
from known_archive import SECOND, add_file, pod_vitals, row, whole_minute
from thinning import thin_to_five_minutes, thin_to_hours

MINUTE, HOUR, DAY = 60, 3600, 86400
MONDAY = 1767571200  # 2026-01-05
STORM = f"db;{FLOCK};{SPIN}"
BACKUP = "backup;main;compress"
# The load is highest at noon.
DAILY_SHAPE = [1.5 - abs(hour - 12) / 12 for hour in range(24)]
SOME_HOURS = range(0, 24, 4)
LAST_DAY = 13 * DAY, 14 * DAY + MINUTE


def write_minute(archive, time, rows, vitals=(), **fields):
    frame = format_spec.vitals_frame(vitals)
    content = format_spec.write(MONDAY + time, rows, extra_frames=frame, **fields)
    add_file(archive, MONDAY + time, content)


def between(start, end):
    return "--since", f"@{MONDAY + start}", "--until", f"@{MONDAY + end}"


def explain(archive, start, end, *flags):
    return archive.json("explain", *between(start, end), *flags)


def window_of(finding):
    return tuple(round(second_of(finding[end])) - MONDAY for end in ("since", "until"))


def trends_in(archive, start, end):
    findings = explain(archive, start, end, "--limit=0")["findings"]
    return [finding for finding in findings if finding["cause"] in ("creep", "new-build")]


def add_services(archive, time, services):
    """Each service is a unit, with its name, its build ID, and the cores of each function."""
    rows, vitals = [], []
    for name, build, functions in services:
        fields = {"cgroup": f"/{name}", "program": (f"/bin/{name}", build)}
        rows += [
            row(f"{name};main;{function}", round(6000 * cores), **fields)
            for function, cores in functions.items()
            if cores
        ]
        vitals.append(whole_minute("id.unit", f"/{name}", TEXT, f"{name}.service"))
    write_minute(archive, time, rows, vitals, slice_ns=60 * SECOND)


def add_days(archive, daily, days=14, hours_of=lambda day: SOME_HOURS):
    """Records a minute of some hours. `daily` gives each service's cores by the day."""
    for day in range(days):
        for hour in hours_of(day):
            services = [
                (name, "b1", {"serve": cores(day) * DAILY_SHAPE[hour]})
                for name, cores in daily.items()
            ]
            add_services(archive, day * DAY + hour * HOUR, services)
    add_services(archive, days * DAY, [])


def weekly(day):
    return 0.5 if day % 7 >= 5 else 1


def test_a_creep_is_followed_across_pods_and_builds(empty):
    for day in range(15):
        cgroup = f"/kubepods/pod{day}"
        fields = {"cgroup": f"{cgroup}/c", "program": ("/bin/cart", f"b{day}")}
        vitals = pod_vitals(cgroup, f"cart-{day}")
        vitals.append(whole_minute("id.container", f"{cgroup}/c", TEXT, "app"))
        vitals.append(whole_minute("id.workload", cgroup, TEXT, "cart"))
        rows = [
            row("cart;main;serve", 6000, **fields),
            row("cart;main;expire;walk_sessions", 600 + 300 * day, **fields),
            row("cart;main;other_owner", 6000 + day % 2 * 3000, program=("/bin/cart", "b")),
        ]
        for hour in SOME_HOURS:
            write_minute(empty, day * DAY + hour * HOUR, rows, vitals, slice_ns=60 * SECOND)
    (finding,) = explain(empty, *LAST_DAY)["findings"]
    assert (finding["cause"], finding["subject"]) == ("creep", "shop/app (cart)")
    assert window_of(finding) == (0, 14 * DAY)
    assert (finding["usual"], finding["level"]) == pytest.approx((1.1, 1.75))
    assert finding["function"] == "walk_sessions"
    grown = {"stack": "cart;main;expire;walk_sessions", "cores": pytest.approx(0.65)}
    assert finding["stacks"] == [grown]
    assert finding["processes"] == [{"name": "cart", "share": 1, "pid": None, "count": None}]
    assert "walk_sessions" in empty.read(*shlex.split(finding["command"])[1:]).stdout
    empty.read("compact")
    assert explain(empty, *LAST_DAY)["findings"] == [finding]
    story = empty.read("explain", *between(*LAST_DAY)).stdout
    assert "\n1. Slow creep in shop/app (cart)" in story and "PID" not in story
    assert "1.10 1.15 1.20" in story
    assert trends_in(empty, 4 * DAY, 5 * DAY) == []


def test_only_a_steady_rise_that_matters_is_a_creep(empty):
    chance = random.Random(1)
    daily = {
        "creeps": lambda day: 1 + day / 20,
        "creeps-on-weekdays": lambda day: (1 + day / 20) * weekly(day),
        "creeps-in-noise": lambda day: (1 + day / 20) * chance.gauss(1, 0.02),
        "creeps-lately": lambda day: 1 + max(day - 6, 0) / 10,
        "falls": lambda day: 2 - day / 20,
        "too-small": lambda day: 0.05 + day / 200,
        "too-slow": lambda day: 10 + day / 20,
        "restarts-weekly": lambda day: 1 + day % 7 / 5,
    }
    for shift in range(7):
        daily[f"rhythm-{shift}"] = lambda day, shift=shift: weekly(day + shift)
        daily[f"rhythm-and-step-{shift}"] = lambda day, s=shift: weekly(day + s) + (day >= 7)
    for step in range(1, 14):
        daily[f"step-{step}"] = lambda day, s=step: 1 + (day > s) + (day == s) / 2
    for number in range(20):
        figures = [chance.uniform(0.5, 1.5) for _ in range(14)]
        daily[f"noise-{number}"] = figures.__getitem__
    add_days(empty, daily, hours_of=lambda day: (6, 12))
    found = {trend["subject"].split(".")[0] for trend in trends_in(empty, *LAST_DAY)}
    assert found == {name for name in daily if name.startswith("creeps")}


def test_partly_recorded_days_are_no_creep(empty):
    # Each day adds a busier hour, so the mean of what was recorded rises steadily.
    daily = {"level": lambda day: 1, "creeps": lambda day: 1 + day / 10}
    add_days(empty, daily, days=12, hours_of=lambda day: range(day + 1))
    (trend,) = trends_in(empty, 11 * DAY, 12 * DAY + MINUTE)
    assert trend["subject"] == "creeps.service (creeps)"


DEPLOY = 5 * DAY + 12 * HOUR + 20 * MINUTE


def add_deploys(archive):
    """All but `config` get a build each day. Two get costlier with that of the sixth day."""
    times = [day * DAY + hour * HOUR for day in range(7) for hour in range(8, 18)]
    for time in [*times, DEPLOY - MINUTE, DEPLOY, DEPLOY + MINUTE]:
        build = f"b{(time - DEPLOY) // DAY + 6}"
        serve, is_after = DAILY_SHAPE[time % DAY // HOUR], time >= DEPLOY
        services = [
            ("shop", build, {"serve": serve, "validate": 0.6 * is_after}),
            ("same", build, {"serve": serve}),
            ("config", "b0", {"serve": serve + 0.6 * is_after}),
            ("busy-day", build, {"serve": serve * (2 if time // DAY == 5 else 1)}),
            ("warms-up", build, {"serve": serve + 5 * (DEPLOY <= time <= DEPLOY + HOUR)}),
            ("cheaper", build, {"serve": serve - 0.4 * is_after}),
        ]
        add_services(archive, time, services)


def test_a_costlier_build_is_a_finding_and_other_deploys_are_not(empty):
    add_deploys(empty)
    empty.read("compact")
    (finding,) = trends_in(empty, 0, 7 * DAY)
    assert (finding["cause"], finding["subject"]) == ("new-build", "shop.service (shop)")
    assert (finding["old_build"], finding["new_build"]) == ("b5", "b6")
    assert window_of(finding)[0] == DEPLOY
    assert finding["level"] - finding["usual"] == pytest.approx(0.6)
    assert finding["stacks"] == [{"stack": "shop;main;validate", "cores": pytest.approx(0.6)}]
    assert (finding["function"], finding["units"][0]["name"]) == ("validate", "shop.service")
    story = empty.read("explain", "--around", f"@{MONDAY + DEPLOY}", "--unit=shop").stdout
    assert "old build: b5" in story and "new build: b6" in story
    assert trends_in(empty, DEPLOY + MINUTE, 7 * DAY) == []
    assert trends_in(empty, 4 * DAY, DEPLOY) == []


def test_the_episode_of_a_costlier_build_is_part_of_its_finding(empty):
    for day in range(3):
        for time in range(day * DAY, day * DAY + 10 * HOUR, 5 * MINUTE):
            is_new = time >= 2 * DAY + 6 * HOUR
            functions = {"serve": 1, "validate": is_new}
            add_services(empty, time, [("shop", f"b{is_new:d}", functions)])
    for time in range(2 * DAY + 6 * HOUR, 2 * DAY + 7 * HOUR, MINUTE):
        add_services(empty, time, [("shop", "b1", {"serve": 1, "validate": 1})])
    findings = explain(empty, 0, 3 * DAY)["findings"]
    assert findings[0]["cause"] == "new-build"
    assert [effect["service"] for effect in findings[0]["effects"]] == ["shop.service"]


def add_run(archive, time, line=None, cores=2, length=20, vitals=()):
    """Records the minute of that time, in which the run starts, and those that it lasts."""
    first = time - time % MINUTE
    for minute in range(first, time + length, MINUTE):
        rows = [row("web;main;serve", 50, slice=second, pid=2) for second in range(60)]
        seconds = [second for second in range(60) if time <= minute + second < time + length]
        rows += [row(line, round(100 * cores), slice=second) for second in seconds if line]
        write_minute(archive, minute, rows, vitals)


def add_night(archive, day, line=BACKUP, start=3 * HOUR + 10, **run):
    for calm in (2, 3):
        add_run(archive, day * DAY + start + calm * MINUTE, length=1)
    add_run(archive, day * DAY + start, line, **run)


def test_the_nightly_backup_is_as_usual_and_an_incident_beside_it_is_not(empty):
    for day in range(4):
        add_night(empty, day, start=3 * HOUR + 10 + day * 5 * MINUTE, length=18 + day)
    add_run(empty, 3 * DAY + 3 * HOUR + 16 * MINUTE + 10, STORM)
    backup = 3 * DAY + 3 * HOUR + 15 * MINUTE + 10
    for asked in ((3 * DAY, 4 * DAY), (backup - 30, backup + 90)):
        answer = explain(empty, *asked)
        assert [finding["cause"] for finding in answer["findings"]] == ["spinlock-contention"]
        (usual,) = answer["as_usual"]
        assert (usual["subject"], window_of(usual)) == ("compress", (backup, backup + 21))
        assert (usual["program"], usual["days"], usual["of_days"]) == ("backup", 3, 3)
    story = empty.read("explain", *between(0, 4 * DAY)).stdout
    assert "As usual, so not listed: User-space hotspot in compress, by backup, at 2026" in story
    assert "for 21s, as on 3 of 3 other days; and 3 other times." in story


@pytest.mark.parametrize(
    "nights, today",
    [
        ([BACKUP] * 3, {"cores": 4}),
        ([BACKUP] * 3, {"length": 45}),
        ([BACKUP] * 3, {"start": 5 * HOUR + 10}),
        ([BACKUP], {}),
        ([BACKUP, BACKUP, None, None, None], {}),
    ],
    ids=["larger", "longer", "later", "only once before", "on under half of the days"],
)
def test_what_is_not_as_usual(empty, nights, today):
    for day, line in enumerate(nights):
        add_night(empty, day, line)
    add_night(empty, len(nights), **today)
    answer = explain(empty, len(nights) * DAY, (len(nights) + 1) * DAY)
    assert [finding["function"] for finding in answer["findings"]] == ["compress"]
    assert answer["as_usual"] == []


def test_failing_hardware_is_never_as_usual(empty):
    errors = Series("edac.corrected", "mc0/dimm1", COUNT, [(10_000, 20_000, 900)])
    for day in range(4):
        add_night(empty, day, None, vitals=[errors])
    (finding,) = explain(empty, 3 * DAY, 4 * DAY)["findings"]
    assert finding["cause"] == "memory-errors"


def test_large_minutes_of_other_days_are_read_only_from_blocks(empty):
    padding = format_spec.skippable(99, random.Random(1).randbytes(3 << 20))
    for day in range(3):
        add_night(empty, day)
        large = format_spec.write(MONDAY + day * DAY + 3 * HOUR + MINUTE, [], extra_frames=padding)
        add_file(empty, MONDAY + day * DAY + 3 * HOUR + MINUTE, large)
    add_night(empty, 3)
    assert len(explain(empty, 3 * DAY, 4 * DAY)["findings"]) == 1
    empty.read("compact")
    answer = explain(empty, 3 * DAY, 4 * DAY)
    assert (answer["findings"], answer["as_usual"][0]["days"]) == ([], 3)


def test_a_long_range_has_a_baseline_for_each_day(empty):
    for day, cores in ((0, 0), (20, 0), (40, 1), (400, 0)):
        rows = [row(STORM, 100 * cores, slice=second) for second in range(60) if cores]
        rows += [row("flamelog;main;drain", 10, slice=second) for second in range(60)]
        write_minute(empty, day * DAY + 30 * MINUTE, rows)
    add_night(empty, 30)
    answer = explain(empty, 0, 500 * DAY)
    (finding,) = answer["findings"]
    assert window_of(finding) == (30 * DAY + 3 * HOUR + 10, 30 * DAY + 3 * HOUR + 30)
    assert answer["own_cpu_seconds"] == pytest.approx(24)
    story = empty.read("explain", *between(0, 500 * DAY)).stdout
    assert "Steady on 1 of 5 days, so not listed: Spinlock contention" in story


@pytest.mark.parametrize("before, after", [(1, 1), (70 * MINUTE, 80 * MINUTE)])
def test_an_episode_across_midnight_is_one(empty, before, after):
    start, end = 2 * DAY - before, 2 * DAY + after
    for time in (0, 4 * DAY, *range(DAY + 12 * HOUR, DAY + 15 * HOUR, MINUTE)):
        for day in (0, DAY):
            add_services(empty, time + day, [])
    if before < MINUTE:
        write_minute(empty, 2 * DAY - MINUTE, [row(STORM, 200, slice=59)])
        write_minute(empty, 2 * DAY, [row(STORM, 200, slice=0)])
    for minute in range(start, end, MINUTE) if before > MINUTE else ():
        write_minute(empty, minute, [row(STORM, 12000)], slice_ns=60 * SECOND)
    (finding,) = explain(empty, 0, 6 * DAY)["findings"]
    assert (window_of(finding), finding["other_times"]) == ((start, end), 0)
    assert finding["level"] == pytest.approx(2, rel=0.01)


def test_episodes_that_were_not_read_are_counted(empty):
    for minute in range(70):
        add_run(empty, minute * MINUTE + 10, f"job;main;step{minute}", cores=1 + minute / 100)
    answer = explain(empty, 0, 2 * HOUR)
    assert [finding["function"] for finding in answer["findings"]][:2] == ["step69", "step68"]
    assert answer["unread"] and 5 + answer["unlisted"] + answer["unread"] == 70
    assert (
        f"{answer['unread']} weaker episodes" in empty.read("explain", *between(0, 2 * HOUR)).stdout
    )
    assert len(explain(empty, 0, 2 * HOUR, "--limit=0")["findings"]) == 70


def test_on_a_busy_host_only_the_strongest_episodes_are_read(empty, monkeypatch):
    for minute in range(30):
        add_run(empty, minute * MINUTE + 35, f"job;main;step{minute}", cores=1 + minute / 100)
    tasks = [(second, pid) for second in range(60) for pid in range(2000)]
    crowd = [row("idle;poll", 1, weight=1, slice=second, pid=pid) for second, pid in tasks]
    columns = format_spec.write_columns(crowd, format_spec.VERSION)
    monkeypatch.setattr(format_spec, "write_columns", lambda *_: columns)
    for minute, path in enumerate(sorted(empty.path.glob("*/*"))):
        path.write_bytes(path.read_bytes() + format_spec.write(MONDAY + minute * MINUTE, crowd))
    answer = explain(empty, 0, HOUR, "--limit=2")
    assert [finding["function"] for finding in answer["findings"]] == ["step29", "step28"]
    assert answer["unread"] > 0 and 2 + answer["unlisted"] + answer["unread"] == 30


@pytest.mark.parametrize("thin, grain", [(thin_to_five_minutes, "1m"), (thin_to_hours, "1h")])
@pytest.mark.parametrize("start", [HOUR + 16 * MINUTE + 10, HOUR])
def test_an_episode_in_thinned_time_is_read_from_sums(empty, thin, grain, start):
    for time in range(10 * MINUTE, 3 * HOUR, 2 * MINUTE):
        add_run(empty, time, length=1)
    stalls = Series("memory.compaction", "compact_stall", COUNT, [(10_000, 30_000, 6000)])
    add_run(empty, start, f"kcompactd0;{kernel('kthread kcompactd compact_zone')}", vitals=[stalls])
    add_run(empty, 40 * MINUTE + 10, "web;main;render;escape", cores=1)
    whole = explain(empty, 0, DAY)["findings"]
    thin(empty)
    thinned = explain(empty, 0, DAY)["findings"]
    assert [finding["function"] for finding in thinned] == ["compact_zone", "escape"]
    for before, finding in zip(whole, thinned, strict=True):
        assert (window_of(finding), finding["level"]) == (window_of(before), before["level"])
        (stack,) = finding["stacks"]
        assert stack == {**before["stacks"][0], "cores": pytest.approx(finding["level"], rel=0.01)}
        assert finding["processes"] == [{**before["processes"][0], "pid": None, "count": None}]
        assert f"coarser sums of {grain}" in finding["measured"][-1]
    assert thinned[0]["vitals"]["compaction-stalls"]["during"] > 0
    (around,) = empty.json("explain", "--around", f"@{MONDAY + start}")["findings"]
    assert around["stacks"] == thinned[0]["stacks"]


def test_the_growth_in_thinned_time_leaves_out_what_always_runs(empty):
    # The usual load is a tenth higher in the episode's hour, which outweighs the episode.
    for time in range(0, 3 * HOUR, 2 * MINUTE):
        usual = 55 if time // HOUR == 1 else 50
        rows = [row("web;main;serve", usual, slice=second) for second in range(60)]
        if time == HOUR + 30 * MINUTE:
            rows += [row("burst;main;serve", 100, slice=second, pid=9) for second in range(10, 30)]
        write_minute(empty, time, rows)
    thin_to_hours(empty)
    for asked in ((0, DAY), (HOUR + 30 * MINUTE, HOUR + 31 * MINUTE)):
        (finding,) = explain(empty, *asked)["findings"]
        assert [process["name"] for process in finding["processes"]] == ["burst"]
        assert finding["stacks"][0] == {"stack": "burst;main;serve", "cores": pytest.approx(1)}


def test_a_long_episode_in_thinned_time_is_compared_with_sums_beyond_its_ends(empty):
    for minute in range(100):
        cores = 0.5 + (40 <= minute < 60) + (minute == 50) / 10
        add_services(empty, minute * MINUTE, [("web", "b1", {"serve": cores})])
    thin_to_five_minutes(empty)
    (finding,) = explain(empty, 0, DAY)["findings"]
    assert finding["stacks"] == [{"stack": "web;main;serve", "cores": pytest.approx(1.05)}]


def test_trends_and_the_usual_outlast_thinning(empty):
    add_deploys(empty)
    for day in range(7):
        add_night(empty, day)
    thin_to_hours(empty)
    (trend,) = trends_in(empty, DEPLOY - MINUTE, DEPLOY + MINUTE)
    assert (trend["new_build"], trend["function"]) == ("b6", "validate")
    usual = explain(empty, 6 * DAY, 7 * DAY)["as_usual"]
    assert [each["days"] for each in usual if each["subject"] == "compress"] == [6]
