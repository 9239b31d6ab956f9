"""Each time of each finding has a mark of its own, which leads to its culprit."""

from itertools import pairwise

import pytest
from browsers import Viewer
from known_archive import add_minute
from playwright.sync_api import expect
from timelines import HOUR, MINUTE, START, add_calm_minutes, boxes, calm, faulting, spinning, view


@pytest.fixture
def stormy(empty):
    """db spins at 70 s and at 190 s. 25 s after the second time, cache has page faults."""
    last = spinning(range(10, 20)) + faulting(range(35, 45))
    add_calm_minutes(empty, 5, {1: spinning(range(10, 16)), 3: last})
    return empty


def leaf_of(viewer):
    return viewer.stack_at(0.5)[-1]["name"]


@pytest.mark.parametrize("width", [400, pytest.param(1440, marks=pytest.mark.long)])
def test_every_time_is_marked_and_no_label_covers_another(stormy, serve, page, width):
    page.set_viewport_size({"width": width, "height": 900})
    hour = view(-30 * MINUTE, 30 * MINUTE)
    viewer = Viewer(page, serve(stormy), **hour)
    expect(page.locator(".mark:visible")).to_have_count(3)
    labels = [box for _, box in boxes(page, ".mark")]
    assert all(left["right"] <= right["left"] for left, right in pairwise(labels))
    for name, since, until in (
        ("Finding 1: Spinlock contention, at 03:13:10", 70, 76),
        ("Finding 1: Spinlock contention, at 03:15:10", 190, 200),
        ("Finding 2: Page-fault and mmap storm", 215, 225),
    ):
        selection = viewer.open(**hour).click(name).span()
        assert selection == (START + 1000 * since, START + 1000 * until)
    for part in ("#timeline *", "#view-form *", "#time-controls *"):
        assert all(box["left"] >= 0 and box["right"] <= width for _, box in boxes(page, part))


@pytest.mark.long
def test_findings_outside_the_view_and_under_a_filter(stormy, serve, page):
    viewer = Viewer(page, serve(stormy), tab="findings", comm="web", **view(0, 2 * MINUTE))
    expect(page.locator("#finding-count")).to_have_text("1")
    expect(page.locator("#findings-slot h2")).to_have_text(
        ["Spinlock contention", "Outside this view", "Page-fault and mmap storm"]
    )
    expect(page.locator(".reach")).to_contain_text("Scanned 2026-12-25 03:12:00 – 03:17:00.")
    page.get_by_role("button", name="Show its flame graph").last.click()
    assert leaf_of(viewer.wait()) == "handle_mm_fault"
    page.go_back()
    expect(page.locator("#chips")).to_contain_text("web")
    viewer.wait().click("2026-12-25 03:13:10 – 03:13:16")
    assert leaf_of(viewer) == "native_queued_spin_lock_slowpath"


@pytest.mark.long
def test_a_finding_among_hosts_leads_to_its_own(empty, serve, page):
    add_calm_minutes(empty, 3, {1: spinning(range(10, 20))}, host="web-2")
    for path in empty.files():
        path.rename(path.with_name(path.name.replace("Z.", "Z-1.")))
    add_calm_minutes(empty, 3)
    viewer = Viewer(page, serve(empty), tab="findings")
    expect(page.locator(".finding")).to_contain_text("Hostweb-2")
    assert viewer.click("Show its flame graph").state["host"] == "web-2"


@pytest.mark.long
def test_time_that_was_not_scanned_is_called_so(stormy, serve, page):
    add_minute(stormy, calm(), number=600)
    viewer = Viewer(page, serve(stormy), **view(0, 5 * MINUTE))
    expect(page.locator(".mark:visible")).to_have_count(3)
    expect(page.locator("#unmarked")).to_be_empty()
    viewer.open(tab="findings", **view(0, 11 * HOUR))
    expect(page.locator("#unmarked")).to_have_text("Not scanned for findings")
    viewer.click("Scan it")
    expect(page.locator("#unmarked")).to_be_empty()
