"""The page's views and controls, in a browser, on archives with known content."""

import re

import pytest
from browsers import BROWSER, Viewer, download, watched_page
from kernel_stacks import FLOCK, SPIN
from known_archive import FIRST_MINUTE, add_minute, pod_vitals, row
from playwright.sync_api import expect
from profiles import parse_folded
from thinning import thin_to_hours

START = 1000 * FIRST_MINUTE
TOO_SLOW = {"error": "too slow"}
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def viewer(archive, serve, page):
    return Viewer(page, serve(archive))


def names_at(viewer, across):
    return [tip["name"] for tip in viewer.stack_at(across)][1:]


def has_state(viewer, pattern):
    expect(viewer.page).to_have_url(re.compile(pattern))
    return viewer.wait()


def test_zoom_reverse_and_back(viewer, page):
    assert names_at(viewer, 0.05) == ["db", "main", "query", "read", "vfs_read"]
    assert viewer.point_at_frame(3, 0.05) == {
        "name": "query",
        "Total": "17.46%, 110 ms",
        "Self": "3.17%, 20 ms",
        "Samples": "11",
    }
    page.mouse.down()
    page.mouse.up()
    assert viewer.state["zoom"] == "db;main;query"
    assert names_at(viewer, 0.5) == ["db", "main", "query", "read", "vfs_read"]
    assert names_at(viewer.click("Reverse"), 0.5)[0] == "memcpy"
    page.go_back()
    assert names_at(has_state(viewer, "query$"), 0.5)[-1] == "vfs_read"
    page.go_back()
    assert names_at(has_state(viewer, r"to=\d+$"), 0.5)[0] == "web"


def test_search_marks_frames_and_gives_their_share(viewer, page):
    before = viewer.frame_color(3, 0.21)
    page.keyboard.press("/")
    page.keyboard.type("SORT")
    expect(page.locator("#matched")).to_have_text("6.35% matched")
    assert viewer.point_at_frame(3, 0.21)["name"] == "sort"
    assert before != viewer.frame_color(3, 0.21) and viewer.frame_color(3, 0.21)[3] == 255
    assert viewer.frame_color(1, 0.9)[3] < 255
    assert [r["Function"] for r in viewer.click("Functions", "tab").table()] == ["sort"]


def test_colour_by_ipc(counted, serve, page):
    viewer = Viewer(page, serve(counted)).click("IPC")
    stalled, shared = viewer.point_at_frame(3, 0.6), viewer.point_at_frame(3, 0.9)
    assert (stalled["name"], stalled["IPC"], shared["IPC"]) == (
        "stalled",
        "0.25",
        "mixed or unknown",
    )
    slow, quick = viewer.frame_color(3, 0.6), viewer.frame_color(3, 0.2)
    assert slow[0] > slow[2] + 80 and quick[2] > quick[0] + 80


def test_the_table_sorts_and_shows_callers_and_callees(viewer, page):
    assert viewer.click("Functions", "tab").table()[0]["Function"] == "memcpy"
    page.click("th >> text=Function")
    names = [r["Function"] for r in viewer.wait().table()]
    assert names[1:] == sorted(names[1:]) and len(names) > 5
    viewer.click("query")
    expect(page.locator("#callers li")).to_have_text(["main17.46%", "db17.46%"])
    expect(page.locator("#callees li")).to_have_text(
        ["read12.70%", "vfs_read12.70%", "memcpy1.59%"]
    )


def test_ranges_are_moved_resized_swapped_and_cleared(viewer, page):
    entries = page.evaluate("history.length")
    assert viewer.drag(START + 10_000, START + 40_000).span() == (START + 10_000, START + 40_000)
    expect(page.locator("#flame-totals")).to_contain_text("8 samples")
    assert viewer.drag(START + 20_000, START + 70_000).span() == (START + 60_000, START + 90_000)
    assert viewer.drag(START + 90_000, START + 63_000).span() == (START + 60_000, START + 63_000)
    expect(page.locator("#flame-totals")).to_contain_text("16 samples")
    viewer.click("Compare with before").click("Swap")
    assert viewer.span() == (START + 57_000, START + 60_000)
    page.click("#brush", position={"x": 5, "y": 20})
    assert set(viewer.state) == {"from", "to"}
    assert page.evaluate("history.length") == entries + 6


def test_the_keyboard_does_it_all(viewer, page):
    page.focus("#brush")
    for key in ("ArrowRight", "Shift+ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert has_state(viewer, f"since={START + 52_000}").span()[1] == START + 66_000
    page.keyboard.press("Enter")
    assert viewer.wait().span("from", "to") == (START + 38_000, START + 80_000)
    page.focus("#flame-scroller")
    for key in ("ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert viewer.tooltip()["name"] == "main"
    page.keyboard.press("Enter")
    assert viewer.state["zoom"] == "web;main"
    page.keyboard.press("f")
    expect(page.locator("#calls-name")).to_have_text("main")
    page.press("#tab-functions", "ArrowRight")
    expect(page.locator("#tab-locks")).to_be_focused()


def test_the_view_zooms_from_weeks_to_seconds(empty, serve, page):
    for day in (-20, -9, 0):
        add_minute(empty, [row("db;main", 100, slice=s) for s in range(60)], number=1440 * day)
    viewer = Viewer(page, serve(empty)).click("All")
    expect(page.locator("#chart-note")).to_have_text("20 days in steps of 1 h")
    expect(page.locator("#flame-totals")).to_contain_text("18,000 samples")
    expect(page.locator("#heat")).to_be_hidden()
    page.fill("#from", "2026-12-25T03:00")
    page.press("#from", "Enter")
    page.mouse.move(
        viewer.wait().x_of(START + 30_000), page.locator("#brush").bounding_box()["y"] + 9
    )
    page.mouse.wheel(0, -5000)
    expect(page.locator("#flame-totals")).to_contain_text("1,000 samples")
    expect(page.locator("#legend")).to_contain_text("user1.000")
    expect(page.locator("#heat-rows")).to_have_text("CPU 0")


def test_a_finding_is_marked_and_leads_to_its_graph(empty, serve, page):
    for minute in range(5):
        rows = [row("db;main", 20, slice=second) for second in range(60)]
        if minute == 3:
            rows += [row(f"db;{FLOCK};{SPIN}", 300, slice=second) for second in range(20, 30)]
        add_minute(empty, rows, number=minute)
    viewer = Viewer(page, serve(empty)).click("Finding 1: Spinlock contention")
    assert viewer.span() == (START + 200_000, START + 210_000)
    assert names_at(viewer, 0.5)[-1] == "native_queued_spin_lock_slowpath"
    (spin,) = viewer.click("Locks", "tab").table()
    assert (spin["Wanted by"], spin["Cores"], spin["Share"]) == (
        "flock_lock_inode",
        "3.000",
        "93.75%",
    )
    page.click("#tab-findings")
    expect(page.locator(".finding")).to_contain_text("flock_lock_inode")
    page.evaluate("location.hash += '&host=another'")
    expect(page.locator(".mark")).to_be_hidden()


def test_traced_waits_are_listed(traced, serve, page):
    (wait,) = Viewer(page, serve(traced), tab="locks").table()
    assert (wait["Lock"], wait["Waits"], wait["Longest"]) == ("hot_lock", "1,010", "3 ms")


def test_a_kernel_that_cannot_trace_waits_is_named(empty, serve, page):
    add_minute(empty, [row(f"db;{FLOCK};{SPIN}", 30)], facts={"lock_tracepoints": False})
    (spin,) = Viewer(page, serve(empty), tab="locks").table()
    assert spin["Likely lock"] == "the file's flc_lock"
    expect(page.locator("#locks-slot")).to_contain_text("The recorded kernel lacks the lock")
    expect(page.locator("#locks-slot")).not_to_contain_text("--locks")


def test_a_pod_has_its_figures_and_leads_to_its_graph(node, serve, page):
    viewer = Viewer(page, serve(node), tab="pods")
    assert list(viewer.table()[0].values()) == [
        "cart-0",
        "shop",
        "52m",
        "100m",
        "500m",
        "25.0%",
        "1.94 GiB",
    ]
    assert viewer.click("cart-0").state["pod"] == "1"
    assert names_at(viewer, 0.5) == ["cart", "main"]
    page.mouse.move(viewer.x_of(START + 15_500), page.locator("#brush").bounding_box()["y"] + 9)
    expect(page.locator("#chart-note")).to_have_text("2026-12-25 03:12:15, steps of 1 s")


def test_markup_stays_text_in_every_view(empty, serve, page):
    rows = [row(f"{MARKUP};{MARKUP};{FLOCK};{SPIN}", 9, cgroup="/p/c")]
    add_minute(empty, rows, pod_vitals("/p", MARKUP, MARKUP), host=MARKUP, scope=MARKUP)
    viewer = Viewer(page, serve(empty), fn=MARKUP, search="img", pod=f"{MARKUP}*")
    assert names_at(viewer, 0.5)[:2] == [MARKUP, MARKUP]
    for tab in ("Functions", "Locks", "Pods"):
        assert MARKUP in " ".join(viewer.click(tab, "tab").table()[0].values())
        expect(page.locator("img")).to_have_count(1)


def test_a_download_is_of_what_is_shown(archive, serve, page):
    Viewer(page, serve(archive), comm="db", since=START, until=START + 40_000)
    page.click("summary")
    saved = download(page, "Folded stacks", "profile.folded")
    assert sum(parse_folded(saved).values()) == 11 * 10**7


def test_a_link_takes_times_as_the_commands_do(archive, serve, page):
    server = serve(archive)
    viewer = Viewer(page, server, since=START // 1000, until="2026-12-25 04:12:40 +0100 CET")
    assert viewer.span() == (START, START + 40_000)
    page.goto(f"{server.url}#since=01/02/2026&until=now")
    expect(page.locator("#notices")).to_contain_text("the day or the month may come first")


def test_empty_and_error_states_offer_a_way_on(archive, serve, page):
    server = serve(archive)
    viewer = Viewer(page, server, comm="none", since="noon")
    expect(page.locator("#notices")).to_contain_text('"since" and "until" are not a range')
    expect(page.locator("#flame-slot")).to_contain_text("No samples match")
    page.route("**/api/flame*", lambda route: route.fulfill(status=504, json=TOO_SLOW), times=1)
    viewer.click("Clear the filters")
    expect(page.locator("#flame-slot")).to_contain_text("Too slow")
    assert viewer.click("Try again").point_at_frame(0)["Samples"] == "63"


def test_a_late_answer_does_not_replace_a_newer_one(viewer, page):
    held = []
    page.route("**/api/flame*comm=db*", lambda route: held.append(route))
    page.fill("#filter-value", "db")
    page.press("#filter-value", "Enter")
    expect(page.locator("#flame-slot .status")).to_have_text("Reading…")
    expect(page.locator("#flame-slot .spinner")).to_be_visible()
    viewer.click("Remove the filter comm db")
    held[0].continue_()
    assert viewer.wait().point_at_frame(0)["Samples"] == "63"


def test_the_readers_zone_theme_and_password(archive, serve, browser, tmp_path):
    (tmp_path / "token").write_text("x" * 16)
    server = serve(archive, "--token-file", tmp_path / "token")
    reader = {"timezone_id": "Asia/Kolkata", "color_scheme": "dark"}
    with watched_page(
        browser, http_credentials={"username": "", "password": "x" * 16}, **reader
    ) as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        viewer = Viewer(page, server, since="2026-12-25T03:12:00Z", until="2026-12-25T03:13:00Z")
        expect(page.locator("#selection-text")).to_have_text(
            "2026-12-25 08:42:00 – 08:43:00 (1 min)"
        )
        viewer.click("UTC")
        expect(page.locator("#selection-text")).to_contain_text("03:12:00 – 03:13:00")
        # Firefox cannot be made to prefer the dark one.
        first, other = ("light", "dark") if BROWSER == "firefox" else ("dark", "light")
        expect(page.locator("html")).to_have_css("color-scheme", first)
        viewer.click("Switch theme")
        page.reload()
        expect(page.locator("html")).to_have_css("color-scheme", other)
        assert all(url.startswith(server.url) for url in asked)


def test_thinned_time_is_drawn_and_called_so(empty, serve, page):
    days_ago = -400 * 1440
    for minute in range(3):
        add_minute(empty, [row("db;main;query", 60, slice=7)], number=days_ago + minute)
    thin_to_hours(empty)
    viewer = Viewer(page, serve(empty))
    expect(page.locator("#chart-note")).to_contain_text("thinned to sums of 1")
    assert names_at(viewer, 0.5) == ["db", "main", "query"]


def test_the_switch_between_cpu_time_and_waiting(waiting, serve, page):
    viewer = Viewer(page, serve(waiting))
    assert names_at(viewer, 0.5) == ["db", "main", "query"]
    assert names_at(viewer.click("Waiting"), 0.3)[2:] == ["commit", "vfs_fsync", "[blocked: disk]"]
    assert names_at(viewer.click("Idle"), 0.5) == ["pool", "rest", "[idle: futex]"]
    assert viewer.state["time"] == "wait"
    assert viewer.click("Functions", "tab").table()[0]["Function"] == "rest"


def test_a_new_build_is_marked_on_the_timeline(empty, serve, page):
    builds = {0: "aaaa", 30: "bbbb"}
    add_minute(
        empty,
        [row("db;main", 500, slice=at, program=("/bin/db", build)) for at, build in builds.items()],
    )
    viewer = Viewer(page, serve(empty))
    mark = page.get_by_role("img", name="db got the build bbbb of db").bounding_box()
    assert mark["x"] + mark["width"] / 2 == pytest.approx(viewer.x_of(START + 30_000), abs=3)
