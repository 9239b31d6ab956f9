"""A click selects exactly the thing that was clicked, whatever else has its name."""

from dataclasses import replace

import pytest
from browsers import Viewer
from format_spec import TEXT, Row
from kernel_stacks import FLOCK, SPIN, SYSCALL, kernel
from known_archive import POD, add_minute, pod_vitals, row, whole_minute
from page_parts import (
    TWO_MINUTES,
    click_call,
    click_row,
    expect_calls,
    expect_samples,
    shift_click_frame,
)
from playwright.sync_api import expect


@pytest.fixture
def namesakes(empty):
    """Of 100 samples, db's `main` has 36. Two programs have a thread called main-loop."""
    python = [("python3", ""), ("eval", "/bin/python3"), ("main (app.py:3)_[j]", "[python]")]
    rows = [
        replace(each, frames=[("main-loop", ""), *each.frames[1:]])
        for each in (row("db;start;main;query", 36), row("web;start;main;domain_of", 24))
    ]
    rows += [row("db;boot" + ";sort" * 9 + ";compare", 10), Row(python, samples=20)]
    add_minute(empty, [*rows, row("cron;ÉCRIRE", 10)])
    return empty


def test_a_row_opens_its_own_function_and_finds_that_alone(namesakes, serve, page):
    viewer = Viewer(page, serve(namesakes), tab="functions")
    expect_calls(click_row(viewer, "main", "web"), "callees", "domain_of24.00%")
    expect_calls(click_row(viewer, "main (app.py)"), "callers", "eval20.00%")
    expect_calls(click_row(viewer, "main", "db"), "callers", "start36.00%")
    expect_calls(click_call(viewer, "callers", "start"), "callees", "main36.00%")
    click_call(viewer, "callees", "main").click("Find in the graph")
    expect(page.locator("#matched")).to_have_text("36.00% matched")
    # The thread, db's main, web's main and Python's. Only what is marked is opaque.
    places = (1, 0.4), (3, 0.4), (3, 0.7), (3, 0.9)
    assert [viewer.frame_color(*place)[3] == 255 for place in places] == [False, True, False, False]


@pytest.mark.long
def test_a_frame_opens_its_own_function_or_thread(namesakes, serve, page):
    viewer = Viewer(page, serve(namesakes))
    expect_calls(shift_click_frame(viewer, "main", 3, 0.7), "callees", "domain_of24.00%")
    shift_click_frame(viewer.click("Flame graph", "tab"), "main-loop", 1, 0.5)
    expect_calls(viewer, "callees", "startdb36.00%", "startweb24.00%")
    expect(page.locator("#callers")).to_have_text("None")


@pytest.mark.long
def test_a_recursion_has_a_way_out_at_both_ends(namesakes, serve, page):
    viewer = click_row(Viewer(page, serve(namesakes), tab="functions"), "sort")
    expect_calls(viewer, "callers", "boot10.00%", "sort10.00%")
    expect_calls(viewer, "callees", "compare10.00%", "sort10.00%")


def test_the_table_and_the_graph_search_alike(namesakes, serve, page):
    viewer = Viewer(page, serve(namesakes), search="écrire")
    expect(page.locator("#matched")).to_have_text("10.00% matched")
    assert viewer.frame_color(2, 0.05)[3] == 255
    page.fill("#search", "loop")
    expect(page.locator("#matched")).to_have_text("0.00% matched")
    assert viewer.frame_color(1, 0.5)[3] < 255
    page.fill("#search", "écrire")
    assert [each["Function"] for each in viewer.click("Functions", "tab").table()] == ["ÉCRIRE"]


def test_a_diff_has_callers_and_functions_that_are_gone(empty, serve, page):
    add_minute(empty, [row("db;main;handle;parse", 600), row("db;main;old;[db+0x10]", 1200)])
    add_minute(empty, [row("db;main;handle;parse", 3000)], number=1)
    viewer = Viewer(page, serve(empty), tab="functions", **TWO_MINUTES)
    expect_calls(click_row(viewer, "[db]"), "callers", "old−0.200")
    viewer.click("Find in the graph")
    expect(page.locator("#matched")).to_have_text("25.00% of both ranges matched")
    page.fill("#search", "handle")
    (grown,) = viewer.click("Functions", "tab").table()
    assert (grown["Function"], grown["Total change"]) == ("handle", "+0.400")
    viewer.click("Clear the baseline")
    expect(page.locator("#callers")).to_have_attribute("data-state", "empty")


def test_a_click_narrows_the_filters(empty, serve, page):
    cgroups = {"/app": 1, r"/app/a\x2db/c": 2, "/app/[ab]": 4, "/app/a": 8}
    rows = [row("db;main", n, cgroup=path, pid=n) for path, n in cgroups.items()]
    add_minute(empty, [*rows, row("db;main", 16, pid=16)])
    server = serve(empty)
    viewer = Viewer(page, server, tab="pods", by="cgroup", cgroup="/app")
    expect_samples(click_row(viewer, r"/app/a\x2db"), 2)
    expect(page.locator("#chips bdi")).to_have_text(r"/app/a\x2db")
    page.go_back()
    expect_samples(click_row(viewer, "/app/[ab]"), 4)
    page.goto(f"{server.url}#tab=pods&by=process&pid=2&pid=8")
    expect_samples(click_row(viewer, "8"), 8)


@pytest.mark.long
def test_a_pod_goes_by_its_uid(empty, serve, page):
    """One has no name, and one was made again under the name of another."""
    vitals = [whole_minute(f"id.{field}", "/p0", TEXT, "7c9e-0") for field in ("pod", "pod_uid")]
    for number in (1, 2):
        _, *names = pod_vitals(f"/p{number}", "db-0")
        vitals += [*names, whole_minute("id.pod_uid", f"/p{number}", TEXT, f"7c9e-{number}")]
    add_minute(empty, [row("db;main", 60 << n, cgroup=f"/p{n}") for n in range(3)], vitals)
    viewer = Viewer(page, serve(empty), tab="pods", event="cpu-clock")
    expect_samples(click_row(viewer, "7c9e-0"), 60)
    page.go_back()
    expect_samples(click_row(viewer, "db-0", "20m*"), 120)
    expect(page.locator("#chips bdi")).to_have_text(["cpu-clock", "db-0"])


@pytest.mark.long
def test_pods_opens_on_what_the_host_has(archive, serve, page):
    viewer = Viewer(page, serve(archive), tab="pods")
    expect(page.locator("#owners [aria-pressed=true]")).to_have_text("Processes")
    assert [each["PID"] for each in viewer.wait().table()] == ["20", "10"]


def test_locks_names_every_party_and_leads_to_the_callers(empty, serve, page):
    rows = [row(f"backup;{FLOCK};{SPIN}", 73, pid=20)]
    rows += [row(f"db;{FLOCK};{SPIN}", 27, pid=10, cgroup=POD)]
    # The program's own function has the name of one in the kernel.
    rows += [row(f"db;notify;futex_wake;{SYSCALL};{kernel('do_futex futex_wake')}", 25, pid=10)]
    add_minute(empty, rows, pod_vitals(POD, "orders-0"))
    viewer = Viewer(page, serve(empty), tab="locks")
    expect(page.locator("td.who").first.locator("bdi")).to_have_text(
        ["backup (PID 20) 73%", "db (PID 10) 27%", "pod shop/orders-0 27%"]
    )
    expect_calls(viewer.click("flock_lock_inode"), "callers", "__x64_sys_flock80.00%")
    expect_calls(viewer.click("Locks", "tab").click("futex_wake"), "callers", "notify20.00%")


def test_a_traced_wait_leads_to_the_callers_among_the_waits(traced, serve, page):
    viewer = Viewer(page, serve(traced), tab="locks")
    (wait,) = viewer.table()
    assert (wait["Waited"], wait["Median"], wait["99%"]) == ("154 ms", "1 µs", "3 ms")
    assert wait["Who"] == "db (PID 1) 100%"
    expect_calls(viewer.click("flock_lock_inode"), "callers", "do_syscall_64100.00%")
    assert viewer.click("Flame graph", "tab").point_at_frame(0)["Total"] == "100.00%, 154 ms"
    assert viewer.click("Locks", "tab").table() == [wait]
    viewer.click("Pods", "tab")
    expect(page.locator("#pods-slot td.owner")).to_have_text("db")
    expect(page.locator("#pods-note")).to_be_visible()
