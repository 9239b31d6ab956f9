"""A browser, and a person's moves on the page of `flamelog serve`.

It is Chromium, or with BROWSER_UNDER_TEST=firefox a stock Firefox, over WebDriver BiDi.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from machines import BUILD, PROJECT

BROWSER = os.environ.get("BROWSER_UNDER_TEST", "chromium")
if BROWSER == "firefox":
    # It needs the Playwright of tests/requirements-firefox.txt.
    subprocess.run(["make", "-s", "-C", PROJECT, "build/firefox-python/installed"], check=True)
    sys.path.insert(0, str(BUILD / "firefox-python"))

from playwright.sync_api import expect, sync_playwright  # noqa: E402

PATIENCE_MS = 30_000
ROW_HEIGHT = 19
FOLLOW_LINK = """hash => new Promise(done => {
    addEventListener("hashchange", () => setTimeout(done), { once: true });
    if (location.hash === `#${hash}`) done();
    location.hash = hash;
})"""
expect.set_options(timeout=PATIENCE_MS)


def launch(playwright, downloads):
    if BROWSER == "firefox":
        program = shutil.which("firefox-esr")
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=program, downloads_path=downloads
        )
    assert BROWSER == "chromium", "BROWSER_UNDER_TEST must be chromium or firefox"
    return playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def browser_under_test():
    with (
        tempfile.TemporaryDirectory() as downloads,
        sync_playwright() as playwright,
        closing(launch(playwright, downloads)) as browser,
    ):
        browser.downloads = Path(downloads)
        yield browser


def download(page, label, name):
    """Clicks the label, and returns the text of the file that is saved under that name."""
    if BROWSER == "chromium":
        with page.expect_download() as event:
            page.click(f"text={label}")
        assert event.value.suggested_filename == name
        return event.value.path().read_text()
    # Playwright does not hear from Firefox of a download that a script has begun.
    file, deadline = page.context.browser.downloads / name, time.monotonic() + PATIENCE_MS / 1000
    file.unlink(missing_ok=True)
    page.click(f"text={label}")
    while not (file.exists() and file.stat().st_size):
        assert time.monotonic() < deadline, f"{name} was not saved"
        page.wait_for_timeout(100)
    return file.read_text()


@contextmanager
def watched_page(browser, **options):
    """It fails on an exception in a script, and on anything that the page's policy refuses."""
    size = {"width": 1440, "height": 900}
    with closing(
        browser.new_context(viewport=size, **{"timezone_id": "UTC", **options})
    ) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(f"{error}\n{error.stack}"))
        page.on("console", lambda line: "Policy" in line.text and problems.append(line.text))
        yield page
        assert not problems, problems


class Viewer:
    def __init__(self, page, server=None, **state):
        self.page = page
        if server:
            page.goto(f"{server.url}#{urlencode(state)}")
        self.wait()

    def open(self, **state):
        """Follows a link to the page that is open already."""
        self.page.evaluate(FOLLOW_LINK, urlencode(state))
        return self.wait()

    def wait(self):
        """Until all that is in sight has been read."""
        expect(self.page.locator("main")).to_be_visible()
        expect(self.page.locator("[aria-busy=true]:visible")).to_have_count(0)
        return self

    @property
    def state(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).fragment))

    def span(self, first="since", last="until"):
        return int(self.state[first]), int(self.state[last])

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()
        return self.wait()

    def x_of(self, time, surface="#brush"):
        box, (start, end) = self.page.locator(surface).bounding_box(), self.span("from", "to")
        return box["x"] + box["width"] * (time - start) / (end - start)

    def drag(self, since, until, surface="#brush", heights=(0.5, 0.5), waits=True):
        box, mouse = self.page.locator(surface).bounding_box(), self.page.mouse
        xs = self.x_of(since, surface), self.x_of(until, surface)
        ys = [box["y"] + box["height"] * height for height in heights]
        mouse.move(xs[0], ys[0])
        mouse.down()
        mouse.move(xs[1], ys[1], steps=3)
        mouse.up()
        return self.wait() if waits else self

    def point_at_frame(self, depth, across=0.5):
        """Returns the tooltip as a dictionary. The root has depth 0."""
        sheet = self.page.locator("#flame-sheet")
        # What is above the graph may still arrive, and push it down.
        while True:
            box = sheet.bounding_box()
            self.page.mouse.move(
                box["x"] + across * box["width"], box["y"] + (depth + 0.5) * ROW_HEIGHT
            )
            tip = self.tooltip()
            if sheet.bounding_box() == box:
                return tip

    def tooltip(self):
        tip = self.page.locator("#flame-tip")
        if tip.is_hidden():
            return None
        labels, values = (tip.locator(tag).all_text_contents() for tag in ("dt", "dd"))
        return {
            "name": tip.locator(".symbol").text_content(),
            **dict(zip(labels, values, strict=True)),
        }

    def stack_at(self, across):
        tips = []
        while tip := self.point_at_frame(len(tips), across):
            tips.append(tip)
        return tips

    def pixels(self, canvas, x, y, width=1, height=1):
        """Red, green, blue and alpha of each."""
        data = self.page.locator(canvas).evaluate(
            "(canvas, box) => [...canvas.getContext('2d').getImageData(...box).data]",
            [int(x), int(y), width, height],
        )
        return [tuple(data[at : at + 4]) for at in range(0, len(data), 4)]

    def frame_color(self, depth, across=0.5):
        width = self.page.locator("#flame-canvas").bounding_box()["width"]
        return self.pixels("#flame-canvas", across * width, depth * ROW_HEIGHT + 1)[0]

    def table(self, number=0):
        """The rows of a table in sight, by the titles of its columns."""
        titles, *rows = (
            self.page.locator("table:visible")
            .nth(number)
            .evaluate(
                "table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))"
            )
        )
        return [dict(zip(titles, row, strict=True)) for row in rows]
