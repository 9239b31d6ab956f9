"""Reads and works the parts of the page that lie below the timeline."""

from known_archive import FIRST_MINUTE
from playwright.sync_api import expect

# The link's keys that compare an archive's second minute with its first.
TWO_MINUTES = {
    key: 1000 * (FIRST_MINUTE + seconds)
    for key, seconds in {"base-since": 0, "base-until": 60, "since": 60, "until": 120}.items()
}


def click_row(viewer, *cells):
    """Clicks the first link in the one row that has all of these cells."""
    rows = viewer.page.locator("tbody tr:visible")
    for cell in cells:
        rows = rows.filter(has=viewer.page.get_by_text(cell, exact=True))
    rows.locator("td:first-child button").click()
    return viewer.wait()


def click_call(viewer, side, name):
    viewer.page.locator(f"#{side} .depth-1").get_by_role("button", name=name, exact=True).click()
    return viewer.wait()


def shift_click_frame(viewer, name, depth, across):
    page = viewer.page
    assert viewer.point_at_frame(depth, across)["name"] == name
    page.keyboard.down("Shift")
    page.mouse.down()
    page.mouse.up()
    page.keyboard.up("Shift")
    expect(page.locator("#calls")).to_be_visible()
    return viewer.wait()


def expect_calls(viewer, side, *lines):
    """Each line is a direct caller's or callee's name, and then its figure."""
    expect(viewer.page.locator(f"#{side} .depth-1")).to_have_text(list(lines))


def expect_samples(viewer, count):
    expect(viewer.page.locator("#flame-totals")).to_contain_text(f"{count:,} samples")
    assert viewer.point_at_frame(0)["Samples"] == f"{count:,}"
