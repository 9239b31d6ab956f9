"""The page and the SVG give each frame the same place, colour and label."""

import math
from xml.etree import ElementTree

import pytest
from browsers import Viewer
from known_archive import FIRST_MINUTE, add_minute, row

SVG = "{http://www.w3.org/2000/svg}"
SVG_MARGIN, SVG_PADDING, SVG_CHARACTER_WIDTH = 10, 3, 7.3
PAGE_PADDING = 4

# A name's hash picks its shade, and the hash takes another path above each of these lengths.
NAME_LENGTHS = [length + extra for length in (3, 8, 16, 32, 128, 240, 1024) for extra in (0, 1)]

TO_RGBA = """color => {
    const context = document.createElement("canvas").getContext("2d");
    context.fillStyle = color;
    context.fillRect(0, 0, 1, 1);
    return [...context.getImageData(0, 0, 1, 1).data];
}"""
WATCH_LABELS = """
    const { fillText } = CanvasRenderingContext2D.prototype;
    window.labels = [];
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
        if (this.canvas.id === "flame-canvas") {
            window.labels.push(text);
            window.characterWidth = this.measureText("m").width;
        }
        fillText.call(this, text, ...rest);
    };
"""


def frames_of(svg):
    return ElementTree.fromstring(svg).find(f"{SVG}g[@id='frames']")


def expect_the_same_frames(viewer, svg, count):
    page, frames = viewer.page, frames_of(svg)
    svg_width = float(ElementTree.fromstring(svg).get("width")) - 2 * SVG_MARGIN
    page_width = page.locator("#flame-sheet").evaluate("sheet => sheet.clientWidth")
    assert len(frames) == count
    for frame in frames:
        title, box, _ = frame
        name = title.text.split("\n")[0]
        left = (float(box.get("x")) - SVG_MARGIN) / svg_width
        width = float(box.get("width")) / svg_width
        # The page adds a root above all the frames.
        place = int(frame.get("data-span").split()[2]) + 1, left + width / 2

        assert viewer.point_at_frame(*place)["name"] == name
        edges = page.locator("#flame-highlight").evaluate(
            "({ style }) => [style.left, style.width].map(parseFloat)"
        )
        assert edges == pytest.approx([left * page_width, width * page_width], abs=0.05), name
        assert list(viewer.frame_color(*place)) == page.evaluate(TO_RGBA, box.get("fill")), name


def test_frames_coloured_by_kind(empty, serve, page):
    names = [("abcdefghijk" * 100)[:length] for length in NAME_LENGTHS]
    names += ["f", "漢字🔥", "read_[k]", "step_[i]", "run_[j]", "[incomplete:no-cfi]"]
    rows = [row(f"app;main;{name}", 5 + number) for number, name in enumerate(names)]
    add_minute(empty, [*rows, row("app;main", 30), row("other;main;f", 20)])
    viewer = Viewer(page, serve(empty))
    expect_the_same_frames(viewer, empty.read("flame").stdout, len(names) + 5)


def test_frames_coloured_by_ipc(counted, serve, page):
    viewer = Viewer(page, serve(counted), color="ipc")
    expect_the_same_frames(viewer, counted.read("flame", "--color", "ipc").stdout, 7)


def test_frames_coloured_by_change(empty, serve, page):
    samples = {"gone": (900, 0), "less": (3000, 2000), "same": (1000, 1003)}
    samples |= {"more": (1500, 2100), "tripled": (500, 1500), "new": (0, 700)}
    for side in (0, 1):
        rows = [row(f"app;{name}", both[side]) for name, both in samples.items() if both[side]]
        add_minute(empty, rows, number=side)
    start, middle, end = (FIRST_MINUTE + 60 * number for number in range(3))
    sides = [f"--base=since=@{start}", f"--base=until=@{middle}"]
    sides += [f"--new=since=@{middle}", f"--new=until=@{end}"]
    svg = empty.read("diff", *sides, "--output=-").stdout
    state = {"base-since": start, "base-until": middle, "since": middle, "until": end}
    viewer = Viewer(page, serve(empty), **{key: 1000 * time for key, time in state.items()})
    expect_the_same_frames(viewer, svg, len(samples) + 1)
    assert len({frame[1].get("fill") for frame in frames_of(svg)}) >= 5


def test_labels_are_cut_alike(empty, serve, page):
    names = ["short", "x" * 200, "漢" * 200, "a" + "🔥" * 200]
    add_minute(empty, [row(f"app;{name}", 1) for name in names])
    page.add_init_script(WATCH_LABELS)
    Viewer(page, serve(empty))
    box_width = page.locator("#flame-sheet").evaluate("sheet => sheet.clientWidth") / len(names)
    columns = math.floor((box_width - 2 * PAGE_PADDING) / page.evaluate("characterWidth"))

    # The SVG is made just wide enough for its boxes to hold as many characters as the page's.
    svg_box_width = (columns + 0.5) * SVG_CHARACTER_WIDTH + 2 * SVG_PADDING
    svg = empty.read("flame", "--width", round(len(names) * svg_box_width) + 2 * SVG_MARGIN).stdout
    labels = [frame[2].text for frame in frames_of(svg)]
    assert page.evaluate("labels")[-len(labels) :] == labels
    assert sum(label.endswith("…") for label in labels) == 3


def test_frames_coloured_by_running_and_waiting(waiting, serve, page):
    svg = waiting.read("flame", "--time", "wall").stdout
    expect_the_same_frames(Viewer(page, serve(waiting), time="wall"), svg, 11)
    fills = {frame[0].text.split("\n")[0]: frame[1].get("fill") for frame in frames_of(svg)}
    assert len({fills[name] for name in ("query", "commit", "listen")}) == 3
