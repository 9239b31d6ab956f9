"""A hunt on the page of `flamelog serve`, in a browser, on real recordings."""

import re
import threading
import time

import pytest
from browsers import Viewer
from playwright.sync_api import expect

THREAD = "<img onerror=x>"


@pytest.fixture(scope="module")
def spike(module_box):
    """A thread that sleeps most of the time, but for two seconds."""
    module_box.compile("timing.c")
    printed = module_box.run(f"$RECORD --slice 100ms -- ./timing surge 9 '{THREAD}'").stdout
    return module_box.archive, 1000 * int(printed.split()[0])


def tallest_stretch(viewer):
    """Looks at the chart as a person does, for the longest time that it stands high."""
    chart, brush = (viewer.page.locator(name).bounding_box() for name in ("#chart", "#brush"))
    y = brush["y"] - chart["y"] + 0.6 * brush["height"]
    pixels = viewer.pixels("#chart canvas", brush["x"] - chart["x"], y, int(brush["width"]))
    high = "".join("#" if red - blue > 100 else " " for red, _, blue, _ in pixels)
    stretch = max(re.finditer(r"#( {0,30}#)*", high), key=lambda found: len(found[0]))
    start, end = viewer.span("from", "to")
    return [start + (end - start) * x / len(high) for x in stretch.span()]


def as_flags(since, until):
    return "--since", f"@{since / 1000:.3f}", "--until", f"@{until / 1000:.3f}"


@pytest.mark.alone
def test_a_spike_is_found_explained_compared_and_shared(spike, serve, page):
    archive, start = spike
    viewer = Viewer(page, serve(archive))
    seen = tallest_stretch(viewer)
    assert seen == pytest.approx([start, start + 2000], abs=500)

    stack = {tip["name"]: tip for tip in viewer.drag(*seen).stack_at(0.5)}
    report = archive.report(*as_flags(*viewer.span()))
    top = report["rows"][0]
    assert top["symbol"] == "spike"
    assert stack["spike"]["Samples"] == f"{top['total']['samples']:,}"
    assert stack["spike"]["Total"].startswith(f"{top['total']['share']:.2%},")
    assert stack["all"]["Samples"] == f"{report['samples']:,}"
    shown = viewer.click("Functions", "tab").table()
    assert {(r["Function"], r["Samples"], r["Self"], r["Total"]) for r in shown} == {
        (
            r["symbol"],
            str(r["self"]["samples"]),
            *(percent(r[k]["share"]) for k in ("self", "total")),
        )
        for r in report["rows"]
    }

    viewer.click("Flame graph", "tab").drag(start - 2700, start - 700)
    since, until = as_flags(*viewer.span("base-since", "base-until"))[1::2]
    sides = [f"--base=since={since}", f"--base=until={until}"]
    since, until = as_flags(*viewer.span())[1::2]
    change = archive.json("diff", *sides, f"--new=since={since}", f"--new=until={until}")["rows"][0]
    stack = viewer.stack_at(0.5)
    depth = [tip["name"] for tip in stack].index("spike")
    assert change["symbol"] == "spike"
    assert stack[depth]["Change"] == f"+{change['total']['change']:.3f} cores"
    red, _, blue, _ = viewer.frame_color(depth)
    assert red > blue + 80

    page.mouse.move(0, 0)
    pictures = "() => [...document.querySelectorAll('canvas')].map(each => each.toDataURL())"
    before = page.url, page.evaluate(pictures), page.inner_text("main")
    page.reload()
    viewer.wait()
    expect(page.locator("#findings-slot")).to_have_attribute("data-state", "ready")
    assert (page.url, page.evaluate(pictures), page.inner_text("main")) == before


def percent(share):
    """A browser rounds a half up."""
    return f"{share + 1e-12:.2%}"


@pytest.mark.alone
def test_the_threads_name_is_text(spike, serve, page):
    viewer = Viewer(page, serve(spike[0]))
    assert viewer.point_at_frame(1)["name"] == THREAD
    viewer.click("Pods", "tab").click("Processes")
    assert viewer.table()[0]["Process"] == THREAD
    page.focus("#filter-value")
    expect(page.locator("#filter-names option").first).to_have_attribute("value", THREAD)
    page.keyboard.type(f"{THREAD}\n")
    expect(page.locator("#chips")).to_contain_text(THREAD)
    assert viewer.wait().click("Flame graph", "tab").point_at_frame(1)["name"] == THREAD
    expect(page.locator("img:not(h1 img)")).to_have_count(0)


@pytest.mark.alone
def test_the_heat_map_selects_within_a_second(spike, serve, page):
    archive, start = spike
    viewer = Viewer(page, serve(archive))
    viewer.drag(start + 500, start + 1500, "#heat-canvas", heights=(0.25, 0.45))
    assert viewer.span() == (start + 200, start + 1500)


def test_live_follows_the_recorder(box, serve, page):
    box.compile("timing.c")
    script = """
        ./timing burst 60 >/dev/null & workload=$!
        start --pid $workload --drain 1s
        until [ -e done ] || ! kill -0 $workload; do sleep 0.1; done
        kill -INT $recorder; wait $recorder; kill $workload
    """
    recording = threading.Thread(target=box.run, args=[script])
    server = serve(box.archive)
    page.goto(f"{server.url}#live=1")
    entries = page.evaluate("history.length")
    expect(page.locator("#welcome")).to_contain_text("no archive")
    recording.start()
    try:
        expect(page.locator("#flame-totals")).to_contain_text("samples")
        first = page.input_value("#to")
        expect(page.locator("#to")).not_to_have_value(first)
        assert page.evaluate("history.length") == entries
        metrics = dict(
            line.rsplit(" ", 1) for line in server.get("/metrics").body.decode().splitlines()
        )
        assert float(metrics["flamelog_last_drain_timestamp_seconds"]) > time.time() - 60
        assert 0 < float(metrics["flamelog_recorder_cpu_cores"]) < 2
        assert float(metrics["flamelog_recorder_resident_bytes"]) > 1 << 20
    finally:
        (box.path / "done").touch()
        recording.join()


@pytest.mark.long
@pytest.mark.alone
def test_live_shows_a_finding_within_two_drains_and_a_killed_recorder(box, serve, page):
    script = """
        bash -c 'until [ -e storm ]; do sleep 0.1; done; while :; do :; done' & workload=$!
        start --pid $workload
        until [ -e done ] || ! kill -0 $workload; do sleep 0.1; done
        kill -KILL $recorder $workload
    """
    recording = threading.Thread(target=box.run, args=[script], kwargs={"timeout": 120})
    page.goto(serve(box.archive).url)
    expect(page.locator("#welcome")).to_contain_text("no archive")
    recording.start()
    try:
        expect(page.locator("#chart-note")).to_have_text(re.compile(r"^(1[4-9]|[2-5]\d) s"))
        (box.path / "storm").touch()
        began = time.monotonic()
        page.locator(".mark").first.wait_for()
        # No episode is shorter than two whole seconds.
        assert time.monotonic() - began < 3 + 2 * 5
        expect(page.locator("#stale")).to_be_hidden()
    finally:
        (box.path / "done").touch()
        recording.join()
    expect(page.locator("#stale")).to_contain_text("No new samples are coming")
