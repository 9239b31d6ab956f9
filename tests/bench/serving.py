"""`flamelog serve` on the generated month: in Chromium, and with twenty clients."""

import json
import random
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import format_spec
from browsers import ROW_HEIGHT, Viewer, browser_under_test, watched_page
from long_ranges import DAY, END, measure
from machines import FLAMELOG
from playwright.sync_api import Page
from servers import Server

# The last day has all its minutes.
FIRST = END - DAY
VIEWS = {"30 days": 30 * DAY, "a day": DAY, "6 hours": 6 * 3600, "an hour": 3600, "5 minutes": 300}
DRAGS = 15
CLIENTS, QUESTIONS_EACH = 20, 10

# From the release of the button to the end of the first frame that has the new graph.
TIME_THE_DRAW = """() => {
    const slot = document.getElementById("flame-slot");
    window.drawn = new Promise((resolve) => addEventListener("pointerup", ({ timeStamp }) => {
        const look = () => slot.dataset.state === "ready"
            ? setTimeout(() => resolve(performance.now() - timeStamp))
            : requestAnimationFrame(look);
        requestAnimationFrame(look);
    }, { once: true }));
}"""
WATCH_FRAMES = """() => {
    window.frameTimes = [];
    const note = (time) => { frameTimes.push(time); requestAnimationFrame(note); };
    requestAnimationFrame(note);
}"""


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1))]


def spread(milliseconds: list[float]) -> str:
    return (
        f"{statistics.median(milliseconds):.0f} ms, 90% within {percentile(milliseconds, 0.9):.0f}"
    )


def open_view(page: Page, server: Server, since: int, length: int) -> tuple[Viewer, float]:
    """Returns the viewer, and the seconds until its timeline and its graph were whole."""
    start = time.monotonic()
    page.goto("about:blank")
    page.goto(f"{server.url}#from={1000 * since}&to={1000 * (since + length)}")
    page.wait_for_selector("#timeline[aria-busy=false]", timeout=0)
    page.wait_for_selector("#flame-slot[data-state=ready]", timeout=0)
    seconds = time.monotonic() - start
    page.wait_for_selector("#findings-slot:not([aria-busy=true])", state="attached", timeout=0)
    return Viewer(page), seconds


def selections(page: Page, server: Server, month: Path) -> None:
    chance, every, ratios = random.Random(1), [], []
    for name, length in VIEWS.items():
        since = END - chance.randint(1, max(DAY // length, 1)) * length
        viewer, first = open_view(page, server, since, length)
        again, times = open_view(page, server, since, length)[1], []
        page.keyboard.down("Shift")
        for _ in range(DRAGS):
            width = chance.uniform(0.02, 0.3) * length
            start = since + chance.uniform(0, length - width)
            page.evaluate(TIME_THE_DRAW)
            viewer.drag(1000 * start, 1000 * (start + width), waits=False)
            times.append(page.evaluate("drawn"))
            first_ms, end_ms = viewer.span()
            flags = ["--since", f"@{first_ms // 1000}", "--until", f"@{end_ms // 1000}"]
            peer = measure([FLAMELOG, "flame", "--dir", month, *flags])[0]
            ratios.append(times[-1] / 1000 / peer)
        page.keyboard.up("Shift")
        every += times
        print(
            f"  drag in {name:14} {spread(times)}; view opens in {first:.1f} s, then {again:.1f} s"
        )
    print(
        f"  all drags              {spread(every)}; {statistics.median(ratios):.2f} times `flame`"
    )


def large_graph(page: Page, server: Server) -> None:
    """Zooms, points and scrolls, while the browser notes when it draws."""
    open_view(page, server, FIRST, DAY)
    box, chance = page.locator("#flame-scroller").bounding_box(), random.Random(2)
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + 1.5 * ROW_HEIGHT)
    page.wait_for_selector("#flame-cut >> text=100,000", timeout=0)
    page.fill("#search", "alloc")
    page.wait_for_selector("#matched[data-state=ready]", timeout=0)
    page.evaluate(WATCH_FRAMES)
    for _ in range(40):
        x, y = (
            box[at] + chance.random() * 0.9 * box[size]
            for at, size in (("x", "width"), ("y", "height"))
        )
        page.mouse.move(x, y, steps=5)
        page.mouse.click(x, y)
        page.mouse.wheel(0, chance.randrange(-200, 200))
        page.press("#flame-scroller", "Escape")
    times = page.evaluate("frameTimes")
    gaps = [after - before for before, after in zip(times, times[1:], strict=False)]
    assert "100,000" in page.inner_text("#flame-cut")
    print(
        f"  100,000 frames         {1000 / statistics.mean(gaps):.0f} frames a second; "
        f"99% within {percentile(gaps, 0.99):.0f} ms, the longest {max(gaps):.0f}"
    )


def megabytes_of(server: Server) -> float:
    """Shared pages are counted once."""
    kilobytes = 0
    for pid in (server.process.pid, *server.queries()):
        with suppress(OSError, TypeError):
            kilobytes += int(
                re.search(r"Pss:\s*(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]
            )
    return kilobytes / 1024


def stored_samples(file: Path) -> int:
    with file.open("rb") as head:
        return json.loads(format_spec.take_skippable(head.read(1 << 16))[1])["stored"]


def many_clients(server: Server, month: Path) -> None:
    """An answer is right if it has the samples that the files say, and is the same when alone."""
    stored = [stored_samples(file) for file in sorted(month.glob("*/*.folded.zst"))[-1440:]]
    chance, before = random.Random(3), megabytes_of(server)

    def ask(question: tuple[int, int]) -> bytes:
        first, length = question
        query = {"since": f"@{FIRST + 60 * first}", "until": f"@{FIRST + 60 * (first + length)}"}
        answer = server.get("/api/flame", {**query, "frames": 10_000}).body
        assert int(re.search(rb'"samples":(\d+)', answer)[1]) == sum(stored[first : first + length])
        return answer

    lengths = chance.choices([1, 5, 30, 240], k=CLIENTS * QUESTIONS_EACH)
    questions = [(chance.randrange(1440 - length), length) for length in lengths]
    start, peak = time.monotonic(), 0
    with ThreadPoolExecutor(CLIENTS) as clients:
        answers = [clients.submit(ask, question) for question in questions]
        while not all(answer.done() for answer in answers):
            peak = max(peak, megabytes_of(server))
            time.sleep(0.1)
    seconds = time.monotonic() - start
    assert [answer.result() for answer in answers] == list(map(ask, questions))
    print(f"  {CLIENTS} clients             {len(questions)} right answers in {seconds:.0f} s")
    after = megabytes_of(server)
    print(f"  their memory           {peak:.0f} MB at most; {before:.0f} before, {after:.0f} after")


def run(month: Path) -> None:
    print("\nThe page of `flamelog serve`, on a month of a 64-CPU host\n", flush=True)
    with closing(Server(month)) as server:
        with browser_under_test() as browser, watched_page(browser) as page:
            selections(page, server, month)
            large_graph(page, server)
        many_clients(server, month)
