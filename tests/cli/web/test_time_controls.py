"""The boxes for the view's ends, time zones, and the ways in which the page is addressed."""

from contextlib import closing
from datetime import datetime

import pytest
from browsers import Viewer, watched_page
from playwright.sync_api import expect
from proxies import PathProxy
from timelines import MINUTE, START, view


def moment(text):
    return int(1000 * datetime.fromisoformat(text).timestamp())


def go(viewer, **boxes):
    for name, text in boxes.items():
        viewer.page.fill(f"#{name.rstrip('_')}", text)
    return viewer.click("Go").span("from", "to")


@pytest.mark.long
def test_the_boxes_follow_the_view_and_recover_from_a_mistake(archive, serve, page):
    viewer = Viewer(page, serve(archive))
    assert go(viewer, from_="2026-12-25T03:13") == (START + MINUTE, START + 2 * MINUTE)
    page.dispatch_event("#earlier", "click")
    expect(page.locator("#from")).to_have_value("2026-12-25T03:12:30")

    assert go(viewer, to="2026-12-25T03:00") == (START + 30_000, START + 90_000)
    expect(page.locator("#view-problem")).to_have_text("The end must be after the start.")
    viewer.click("All")
    expect(page.locator("#view-problem")).to_be_hidden()
    assert go(viewer.drag(START + 10_000, START + 20_000)) == (START, START + 2 * MINUTE)
    assert "since" not in viewer.state

    go(viewer, to="1969-01-01T00:00")
    expect(page.locator("#view-problem")).to_contain_text("1970")
    assert go(viewer, to="2026-12-25T03:13") == (START, START + MINUTE)


def test_the_hours_in_which_the_clocks_change(archive, serve, browser):
    second = moment("2026-10-25T02:10:00.250+01:00"), moment("2026-10-25T02:40+01:00")
    with watched_page(browser, timezone_id="Europe/Berlin") as page:
        viewer = Viewer(page, serve(archive), **{"from": second[0], "to": second[1]})
        expect(page.locator("#zone")).to_have_text("Europe/Berlin, UTC+01:00")
        assert go(viewer) == second
        assert go(viewer, from_="2026-10-25T02:20")[0] == moment("2026-10-25T02:20+01:00")
        assert go(viewer, from_="2026-10-25T02:50")[0] == moment("2026-10-25T02:50+02:00")
        expect(page.locator("#zone")).to_have_text("Europe/Berlin, UTC+02:00 to UTC+01:00")
        page.press("#brush", "c")
        expect(page.locator("#selection-text")).to_have_text(
            "2026-10-25 02:50:00 UTC+02:00 – 02:40:00 UTC+01:00 (50 min)"
        )
        go(viewer, from_="2026-03-29T02:30")
        expect(page.locator("#view-problem")).to_have_text("The clocks skipped that time.")
        viewer.click("UTC")
        expect(page.locator("#zone")).to_have_text("UTC")
        expect(page.locator("#from")).to_have_value("2026-10-25T00:50")


@pytest.mark.long
def test_a_link_takes_each_unit_since_1970(archive, serve, page):
    viewer = Viewer(page, serve(archive))
    for number, spelling in enumerate(("{}", "{}.000", "@{}", "{}000000"), 1):
        since, until = (spelling.format(START // 1000 + at) for at in (number, 60))
        viewer.open(since=since, until=until, **{"from": since, "to": until})
        expect(page.locator("#from")).to_have_value(f"2026-12-25T03:12:0{number}")
        assert viewer.span() == viewer.span("from", "to") == (START + 1000 * number, START + MINUTE)


@pytest.mark.long
@pytest.mark.parametrize("keeps_slash", [True, False])
def test_a_proxy_may_serve_a_path_without_its_slash(archive, serve, page, keeps_slash):
    server = serve(archive)
    with closing(PathProxy(server, "/profiles", keeps_slash)) as proxy:
        link = view(0, MINUTE)
        page.goto(f"{proxy.url}?a=/#token={server.token}&from={link['from']}&to={link['to']}")
        expect(page.locator("#flame-totals")).to_contain_text("15 samples")
        assert page.evaluate("location.pathname") == "/profiles/"
