"""The page, on a recording of a whole machine with all defaults."""

import pytest
from browsers import Viewer
from playwright.sync_api import expect

pytestmark = [pytest.mark.vm, pytest.mark.waits]


def test_a_whole_host_is_shown_as_the_commands_show_it(box, serve, page):
    box.compile("spinner.c")
    box.run(
        """
        taskset -c 0 ./spinner 1000 & spinner=$!
        trap 'kill $spinner' EXIT
        $RECORD -a -F 99 --duration 8 -- taskset -c 1 dd if=/dev/urandom of=/dev/null bs=1M
        """,
        timeout=180,
    )
    viewer = Viewer(page, serve(box.archive))
    expect(page.locator("#source")).to_have_text("whole host · 2 CPUs")
    expect(page.locator("#heat-rows span")).to_have_text(["CPU 0", "CPU 1"])
    expect(page.locator("#legend")).to_contain_text("userkernel")
    expect(page.locator("#stretches .not-loaded")).to_have_count(0)
    expect(page.locator("#flame-totals")).to_contain_text(
        f"{box.archive.report()['samples']:,} samples"
    )
    threads = {viewer.point_at_frame(1, tenth / 10)["name"] for tenth in range(1, 10)}
    assert {"dd", "spinner"} <= threads

    top = box.archive.report()["rows"][0]
    shown = {row["Function"]: row["Samples"] for row in viewer.click("Functions", "tab").table()}
    assert shown[top["symbol"]] == f"{top['self']['samples']:,}"
    processes = viewer.click("Pods", "tab").click("Processes").table()
    assert {"dd", "spinner"} <= {row["Process"] for row in processes}

    for tab in ("locks", "findings"):
        page.click(f"#tab-{tab}")
        expect(page.locator(f"#{tab}-slot")).to_have_attribute("data-state", "ready")
    viewer.click("Flame graph", "tab").click("Wall")
    expect(page.locator("#flame-slot")).to_have_attribute("data-state", "ready")
    expect(page.locator("#chart-unit")).to_have_text("Threads")
