"""Every view works on a phone, and with names of any length."""

import pytest
from browsers import Viewer
from kernel_stacks import FLOCK, SPIN
from known_archive import add_minute, pod_vitals, row
from page_parts import expect_calls
from playwright.sync_api import expect

HUGE_NAME = "shop::Cart<" + "std::pair<int, long>, " * 42 + "int>::total_of"
CGROUP = "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" + "1f3a9c04_" * 4
TABS = ["Flame graph", "Functions", "Locks", "Pods", "Findings"]

# Lists the controls and cells that pass an edge of the window, and what scrolls sideways.
MISFITS = """() => {
    const { clientWidth } = document.documentElement;
    const isOutside = (element) => {
        const { left, right } = element.getBoundingClientRect();
        return element.checkVisibility() && (left < 0 || right > clientWidth);
    };
    const scrolls = (element) => element.scrollWidth > element.clientWidth;
    const all = (selector) => [...document.querySelectorAll(selector)];
    return [
        ...all("a, button, input, summary, td, li, dd").filter(isOutside),
        ...all("html, #tabs, #calls, .scroller, dialog").filter(scrolls),
    ].map((element) => element.outerHTML.slice(0, 100));
}"""


@pytest.fixture
def incident(empty):
    for minute in range(5):
        rows = [row(f"db;main;{HUGE_NAME};add", 20, slice=second) for second in range(60)]
        if minute == 3:
            rows += [row(f"db;{FLOCK};{SPIN}", 300, slice=s, cgroup=CGROUP) for s in range(20, 30)]
        add_minute(empty, rows, pod_vitals(CGROUP, "checkout-7d9f8b6c5d-x2x9z"), number=minute)
    return empty


def expect_all_to_fit(viewer):
    assert viewer.wait().page.evaluate(MISFITS) == []


@pytest.mark.parametrize("width", [400, pytest.param(700, marks=pytest.mark.long)])
def test_every_view_fits(incident, serve, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    viewer = Viewer(page, serve(incident), by="cgroup", find=f"user;db;{HUGE_NAME}")
    for tab in TABS:
        page.get_by_role("tab", name=tab).click()
        viewer.wait()
        page.click("#downloads summary")
        expect(page.locator("#download-svg")).to_be_visible()
        expect_all_to_fit(viewer)
        page.keyboard.press("Escape")
    expect(page.locator(".finding")).to_be_visible()
    expect_all_to_fit(viewer.click("Keys"))


@pytest.mark.parametrize("width", [400, pytest.param(1440, marks=pytest.mark.long)])
def test_a_huge_name_leaves_room_for_its_callers(incident, serve, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    viewer = Viewer(page, serve(incident), tab="functions").click(HUGE_NAME)
    expect_calls(viewer, "callers", "main66.67%")
    expect(page.locator("#calls-name")).to_have_text("shop::Cart<…>::total_of")
    expect(page.locator("#calls-whole-name")).to_have_text(HUGE_NAME)
    page.locator("#calls-name").evaluate("title => title.scrollIntoView()")
    for part in ("#calls-name", "#callers .depth-1", "#callees .depth-1"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    expect_all_to_fit(viewer)


@pytest.mark.long
def test_a_failed_download_says_why_beside_its_menu(archive, serve, page):
    page.set_viewport_size({"width": 400, "height": 800})
    viewer = Viewer(page, serve(archive), comm="none")
    page.click("#downloads summary")
    page.click("text=Folded stacks")
    notice = page.locator("#download-notice")
    expect(notice).to_contain_text("The download of profile.folded failed: no samples match")
    expect(notice).to_be_in_viewport()
    viewer.click("Functions", "tab").click("Dismiss")
    expect(notice).to_be_empty()
