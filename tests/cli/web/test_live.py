"""What the page shows while a recording grows, and when the recorder or the server stops."""

import re
import signal
import time
from contextlib import closing

import pytest
from browsers import Viewer
from playwright.sync_api import expect
from servers import Server
from timelines import Recorder, add_calm_minutes, calm, spinning

STALLED = re.compile("stalled")


def clock(seconds):
    return time.strftime("%H:%M:%S", time.gmtime(seconds))


def test_a_stopped_recorder_is_told_of_and_the_next_drain_brings_its_finding(empty, serve, page):
    recorder = Recorder(empty, age=100).drain(60)
    Viewer(page, serve(empty), live=1, tab="findings")
    expect(page.locator("#stale")).to_have_text(
        re.compile(rf"No new samples .* are (\d+ s|1 min.*) old, from .* {clock(recorder.end)}\.")
    )
    expect(page.locator("#live")).to_have_class(STALLED)
    expect(page.locator("#findings-slot")).to_contain_text("Nothing stands out")

    recorder.drain(5, lambda seconds: calm(seconds) + spinning(seconds))
    expect(page.locator(".mark")).to_contain_text("Spinlock contention")
    expect(page.locator(".reach")).to_contain_text(f"{clock(recorder.end)}.")

    recorder.drain(90)
    expect(page.locator("#stale")).to_be_hidden()
    expect(page.locator("#live")).not_to_have_class(STALLED)


@pytest.mark.long
def test_a_server_that_hangs_is_told_of(empty, serve, page):
    Recorder(empty, age=30).drain(90)
    server = serve(empty)
    viewer = Viewer(page, server, live=1)
    expect(page.locator("#live")).not_to_have_class(STALLED)
    server.process.send_signal(signal.SIGSTOP)
    try:
        page.click("#tab-functions")
        expect(page.locator("#stale")).to_contain_text("not answering. The newest samples here are")
        expect(page.locator("#live")).to_have_class(STALLED)
    finally:
        server.process.send_signal(signal.SIGCONT)
    expect(page.locator("#stale")).to_be_hidden()
    assert viewer.wait().table()[0]["Function"] == "serve"


@pytest.mark.long
def test_all_that_failed_comes_back_with_the_server(empty, page):
    add_calm_minutes(empty, 3, {1: spinning(range(10, 20))})
    with closing(Server(empty.path)) as server:
        viewer = Viewer(page, server)
    viewer.open(host="web-1")
    expect(page.locator("#flame-slot")).to_contain_text("The server cannot be reached")
    expect(page.locator("#stretches")).to_have_text("not loaded")
    expect(page.locator("#unmarked")).to_have_text("The scan for findings failed")
    expect(page.locator("#stale")).to_contain_text("The server cannot be reached")
    with closing(Server(empty.path, "--listen", server.port)):
        expect(page.locator(".mark")).to_contain_text("Spinlock contention")
        expect(page.locator("#flame-slot")).to_have_attribute("data-state", "ready")
        expect(page.locator("#stretches")).to_be_empty()
        expect(page.locator("#stale")).to_be_hidden()


@pytest.mark.long
def test_a_page_that_was_opened_first_grows_with_the_recording(empty, serve, page):
    page.goto(serve(empty).url)
    expect(page.locator("#welcome")).to_contain_text("Nothing has been recorded yet")
    recorder = Recorder(empty, age=50).drain(5)
    expect(page.locator("#live")).to_have_attribute("aria-pressed", "true")
    page.fill("#from", "2026-01-01T10:00")
    recorder.drain(40)
    expect(page.locator("#chart-note")).to_have_text("45 s in steps of 1 s")
    expect(page.locator("#flame-totals")).to_contain_text("900 samples")
    expect(page.locator("#from")).to_have_value("2026-01-01T10:00")
    since, until = Viewer(page).click("Live").span("from", "to")
    assert (until - since, until) == (45_000, 1000 * recorder.end)


@pytest.mark.long
def test_live_on_a_young_recording_keeps_its_start(empty, serve, page):
    recorder = Recorder(empty, age=50).drain(5)
    Viewer(page, serve(empty)).click("Live")
    recorder.drain(40)
    expect(page.locator("#chart-note")).to_have_text("45 s in steps of 1 s")
