"""Reads the page's timeline as a person does, and makes the archives to draw on it."""

import time

import format_spec
from kernel_stacks import FLOCK, SPIN
from known_archive import FIRST_MINUTE, SECOND, add_file, add_minute, row

START = 1000 * FIRST_MINUTE
MINUTE = 60_000
HOUR = 60 * MINUTE
BOXES = "all => all.map(each => [each.textContent, each.getBoundingClientRect().toJSON()])"


def view(since, until):
    """The part of a link that shows this time, in milliseconds from START."""
    return {"from": START + since, "to": START + until}


def boxes(page, selector):
    """The text and the rectangle of each element in sight, from left to right."""
    found = page.locator(f"{selector}:visible").evaluate_all(BOXES)
    return sorted(found, key=lambda each: each[1]["left"])


def stretches(viewer, unit):
    """What covers the chart: its words and its ends, which are rounded to units from START."""
    (start, end), chart = viewer.span("from", "to"), viewer.page.locator("#brush").bounding_box()

    def time_at(x):
        return round((start - START + (end - start) * (x - chart["x"]) / chart["width"]) / unit)

    return [
        (text, time_at(box["left"]), time_at(box["right"]))
        for text, box in boxes(viewer.page, "#stretches .stretch")
    ]


def point_at(viewer, since_start):
    box = viewer.page.locator("#brush").bounding_box()
    viewer.page.mouse.move(viewer.x_of(START + since_start), box["y"] + box["height"] / 2)


def height_at(viewer, since_start):
    """How much of the chart's height is drawn in a warm colour."""
    chart, brush = (viewer.page.locator(name).bounding_box() for name in ("#chart", "#brush"))
    x, y = viewer.x_of(START + since_start) - chart["x"], brush["y"] - chart["y"]
    pixels = viewer.pixels("#chart canvas", x, y, 1, int(brush["height"]))
    return sum(red - blue > 100 for red, _, blue, _ in pixels) / len(pixels)


def calm(seconds=range(60)):
    return [row("web;main;serve", 20, slice=second, pid=2) for second in seconds]


def spinning(seconds):
    return [row(f"db;{FLOCK};{SPIN}", 300, slice=second, pid=3) for second in seconds]


def faulting(seconds):
    line = "cache;main;fill;asm_exc_page_fault_[k];do_user_addr_fault_[k];handle_mm_fault_[k]"
    return [row(line, 200, slice=second, pid=4) for second in seconds]


def add_calm_minutes(archive, count, troubles=None, **fields):
    """`troubles` has further rows for some of the minutes' numbers."""
    for number in range(count):
        add_minute(archive, calm() + (troubles or {}).get(number, []), number=number, **fields)


class Recorder:
    """Writes open files as `record` does, from `age` seconds ago on, and as fast as it is told."""

    def __init__(self, archive, age):
        self.archive, self.end = archive, int(time.time()) - age

    def drain(self, seconds, rows_of=calm):
        end = self.end + seconds
        while self.end < end:
            minute, first = self.end - self.end % 60, self.end % 60
            last = min(end - minute, 60)
            fields = {"id": f"{minute:032x}", "spans": [[first * SECOND, last * SECOND]]}
            segment = format_spec.write(minute, rows_of(range(first, last)), **fields)
            suffix = f"-{fields['id']}.open"
            before = b"".join(path.read_bytes() for path in self.archive.path.glob(f"*/*{suffix}"))
            unseen = add_file(self.archive, minute, before + segment, f"{suffix}.new")
            unseen.rename(unseen.with_suffix(""))
            self.end = minute + last
        return self
