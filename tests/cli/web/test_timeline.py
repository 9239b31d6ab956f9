"""The timeline tells what was not recorded, not loaded and idle apart, and how fine the rest is."""

import pytest
from browsers import Viewer
from known_archive import add_minute, add_waits, row, seconds, waited
from playwright.sync_api import expect
from profiles import Archive
from thinning import thin_to_hours
from timelines import HOUR, MINUTE, START, calm, height_at, point_at, stretches, view

TENTH = 10**8


def test_a_long_gap_is_hatched_whole_and_idle_time_is_not(empty, serve, page):
    for minute in (*range(0, 10), *range(300, 310)):
        add_minute(empty, [row("db;main", 600)] if minute < 300 else [], number=minute)
    viewer = Viewer(page, serve(empty), **view(0, 6 * HOUR))
    gaps = [("not recorded", 10, 300), ("not recorded", 310, 360)]
    assert stretches(viewer, MINUTE) == gaps

    page.fill("#filter-value", "nobody")
    page.press("#filter-value", "Enter")
    expect(page.locator("#chart-why")).to_have_text("No samples match the filters in this time")
    assert stretches(viewer, MINUTE) == gaps

    for first, words in ((300, "Recorded, and idle"), (100, "Nothing was recorded in this time")):
        viewer.open(**view(first * MINUTE, (first + 10) * MINUTE))
        expect(page.locator("#chart-why")).to_have_text(words)


@pytest.mark.long
def test_time_that_could_not_be_loaded_is_called_so(empty, serve, page):
    for minute in (0, 60, 120):
        add_minute(empty, calm(), number=minute)
    middle = "**/api/timeline?since=2026-12-25T04*"
    page.route(middle, lambda route: route.fulfill(status=504, json={"error": "too slow"}))
    viewer = Viewer(page, serve(empty), **view(-12 * MINUTE, 288 * MINUTE))
    expect(page.locator("#chart-why")).to_have_text("Too slow")
    expect(page.locator("#legend")).to_contain_text("not loaded")
    assert stretches(viewer, MINUTE)[1:4] == [
        ("not recorded", 1, 48),
        ("not loaded", 48, 108),
        ("not recorded", 108, 120),
    ]
    page.unroute(middle)
    assert ("not recorded", 61, 120) in stretches(viewer.click("Try again"), MINUTE)


@pytest.mark.long
def test_time_without_recorded_waits_is_no_time_without_waiting(empty, serve, page):
    for minute in range(3):
        add_minute(empty, calm(), number=minute)
    add_waits(empty, [waited("db;main;[blocked: disk]", 1)], number=1)
    viewer = Viewer(page, serve(empty), time="wait")
    assert stretches(viewer, MINUTE) == [("not recorded", 0, 1), ("not recorded", 2, 3)]


@pytest.mark.parametrize("fine_minute", [1, pytest.param(0, marks=pytest.mark.long)])
def test_each_stretch_is_drawn_at_its_own_finest(empty, serve, page, fine_minute):
    """Five seconds from where the two minutes meet, each has a spike of one slice."""
    fine, coarse = ((65, 55), (55, 65))[1 - fine_minute]
    add_minute(empty, [row("db;spike", 100, slice=coarse % 60)], number=1 - fine_minute)
    add_minute(
        empty, [row("db;blip", 10, slice=fine % 60 * 10)], number=fine_minute, slice_ns=TENTH
    )
    viewer = Viewer(page, serve(empty), **view(50_000, 70_000))
    expect(page.locator("#chart-note")).to_have_text("20 s in steps of 100 ms to 1 s")
    labels = ["steps of 100 ms", "steps of 1 s"][:: -1 if fine_minute else 1]
    assert stretches(viewer, 1000) == [(labels[0], 50, 60), (labels[1], 60, 70)]
    for start, length in ((1000 * fine, 100), (1000 * coarse, 1000)):
        heights = [height_at(viewer, start + at) for at in (-60, 50, length - 50, length + 60)]
        assert [height > 0.8 for height in heights] == [False, True, True, False]
    point_at(viewer, 1000 * coarse + 500)
    expect(page.locator("#chart-note")).to_contain_text(f"{coarse % 60:02}, steps of 1 s")
    expect(page.locator("#legend")).to_contain_text("user1.000")

    at = START + 1000 * coarse
    assert viewer.drag(at + 200, at + 800).span() == (at, at + 1000)
    page.press("#brush", "Escape")
    at = START + 1000 * fine
    assert viewer.drag(at - 200, at + 300).span() == (at - 200, at + 300)
    expect(page.locator("#flame-totals")).to_contain_text("10 samples")


@pytest.mark.long
def test_thinned_time_beside_minutes(empty, serve, page):
    midnight = -400 * 1440 - 192
    for minute in (-2, -1):
        add_minute(empty, calm(), number=midnight + minute)
    thin_to_hours(empty)
    add_minute(empty, calm(), number=midnight)
    around = view((midnight - 1) * MINUTE, (midnight + 1) * MINUTE)
    viewer = Viewer(page, serve(empty), **around)
    assert [text for text, *_ in stretches(viewer, MINUTE)] == [
        "thinned to sums of 1 min",
        "steps of 1 s",
    ]
    viewer.open(cpu=0, **around)
    expect(page.locator("#chart-why")).to_contain_text("hinned")
    assert stretches(viewer, MINUTE) == [("not loaded", midnight - 1, midnight)]


@pytest.mark.long
def test_a_short_bundle_opens_without_its_baseline(empty, serve, page, tmp_path):
    add_minute(empty, calm())
    bundle = Archive(tmp_path / "short.flamelog")
    empty.read("bundle", *seconds(30, 33), "-o", bundle.path)
    assert bundle.report()["samples"] == 60
    viewer = Viewer(page, serve(bundle))
    expect(page.locator("#flame-totals")).to_contain_text("60 samples, 600 ms")
    page.reload()
    expect(page.locator("#flame-totals")).to_contain_text("60 samples, 600 ms")
    assert stretches(viewer.click("All"), 1000) == []
    assert viewer.span("from", "to") == (START, START + 33_000)


@pytest.mark.long
def test_a_host_of_64_cpus_with_ipc(empty, serve, page):
    """The odd CPUs are idle. CPU 37 stalls in second 30."""
    rows = [
        row("db;main;quick", 25, slice=second, cpu=cpu, counters=[1000, 3000])
        for second in range(60)
        for cpu in range(0, 64, 2)
    ]
    rows += [row("db;main;stalled", 100, slice=30, cpu=37, counters=[4000, 1000])]
    add_minute(empty, rows, counters=["cycles", "instructions"], scope="host", facts={"cpus": 64})
    page.set_viewport_size({"width": 1280, "height": 720})
    viewer = Viewer(page, serve(empty))
    expect(page.locator("#source")).to_have_text("whole host · 64 CPUs")
    expect(page.locator("#heat-rows span")).to_have_text(["CPU 0", "CPU 63"])
    point_at(viewer, 30_500)
    expect(page.locator("#legend")).to_contain_text("user9.000")

    heat = page.locator("#heat-canvas").bounding_box()
    x, height = viewer.x_of(START + 30_500, "#heat-canvas") - heat["x"], int(heat["height"])
    column = viewer.pixels("#heat-canvas", x, 0, 1, height)
    strengths = [round(column[cpu * height // 64][3] / 64) for cpu in range(64)]
    assert strengths == [4 if cpu == 37 else 1 - cpu % 2 for cpu in range(64)]
    page.mouse.move(heat["x"] + x, heat["y"] + 37.5 * height / 64)
    expect(page.locator("#heat-canvas")).to_have_attribute("title", "03:12:30, CPU 37: 1.000 cores")

    viewer.drag(START + 30_000, START + 31_000).click("IPC")
    tips = [viewer.point_at_frame(3, across) for across in (0.5, 0.95)]
    assert [(tip["name"], tip["IPC"]) for tip in tips] == [("quick", "3.00"), ("stalled", "0.25")]
