"""The page on a ClickHouse with several hosts, where PIDs and cgroups repeat."""

import pytest
from browsers import Viewer
from fleets import START, Database, plain_host
from kernel_stacks import FLOCK, SPIN
from known_archive import row
from page_parts import click_row, expect_calls, expect_samples
from playwright.sync_api import expect
from profiles import Archive

BOTH_MINUTES = {"from": 1000 * START, "to": 1000 * (START + 120)}


def rows_of(host, minute):
    """Every host has a PID 7 in /app. On web-2 that is another program, and it starts to spin."""
    task = {"pid": 7, "cgroup": "/app"}
    if host < 2:
        return [row("app;start;main;serve", 600 << host, **task)]
    return [row(f"db;boot;{FLOCK};{SPIN}" if minute else "db;boot;main", 1200, **task)]


@pytest.fixture(scope="module")
def fleet(alone, tmp_path_factory):
    folder, database = tmp_path_factory.mktemp("hosts"), Database(alone)
    first, *others = (
        plain_host(folder / str(n), f"web-{n}", range(2), lambda minute, n=n: rows_of(n, minute))
        for n in range(3)
    )
    database.ship(first, *(f"--dir={each.path}" for each in others))
    return database


@pytest.fixture
def server(fleet, serve):
    return serve(Archive(None), "--clickhouse", fleet.url)


def test_a_process_or_a_cgroup_is_that_of_one_host(server, page):
    viewer = Viewer(page, server, tab="pods", **BOTH_MINUTES)
    expect(page.locator("td.host")).to_have_count(3)
    expect_samples(click_row(viewer, "app", "web-0"), 1200)
    assert (viewer.state["pid"], viewer.state["host"]) == ("7", "web-0")
    page.go_back()
    expect_samples(click_row(viewer.click("Cgroups"), "/app", "web-1"), 2400)


@pytest.mark.long
def test_functions_locks_and_changes_are_of_all_hosts(server, page):
    viewer = Viewer(page, server, tab="functions", **BOTH_MINUTES)
    expect_calls(click_row(viewer, "main", "app"), "callers", "start60.00%")
    viewer.click("Find in the graph")
    expect(page.locator("#matched")).to_have_text("60.00% matched")
    (spin,) = viewer.click("Locks", "tab").table()
    assert (spin["Share"], spin["Who"]) == ("20.00%", "db (PID 7) 100%")
    expect_calls(viewer.click("flock_lock_inode"), "callers", "__x64_sys_flock20.00%")
    start, middle, end = (1000 * (START + 60 * number) for number in range(3))
    sides = f"&base-since={start}&base-until={middle}&since={middle}&until={end}"
    page.evaluate("sides => location.hash += sides", sides)
    expect_calls(viewer, "callers", "__x64_sys_flock+0.200")
