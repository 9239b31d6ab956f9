"""The flame graph, as XML and in a real browser."""

from xml.etree import ElementTree

import format_spec
import pytest
from known_archive import FIRST_MINUTE, add_file, row
from playwright.sync_api import expect

SVG = "{http://www.w3.org/2000/svg}"
FULL_WIDTH = 1180
HOSTILE = ["</script><script>alert(1)</script>", "a&b \"c\" 'd' ]]>", "漢字" * 150]


def show(archive, page, name="flame.svg"):
    path = archive.path / name
    archive.read("flame", "-o", path)
    page.goto(path.as_uri())
    return {group.text_content().split("\n")[0]: group for group in page.locator("#frames g").all()}


def width(group):
    return float(group.locator("rect").get_attribute("width"))


def test_kernel_and_user_frames_differ(archive):
    picture = ElementTree.fromstring(archive.read("flame").stdout)
    frames = {g[0].text.split("\n")[0]: g for g in picture.find(f"{SVG}g[@id='frames']")}

    assert (frames["vfs_read"].get("class"), frames["read"].get("class")) == ("kernel", "user")
    hues = [int(frames[name][1].get("fill")[4:].split(",")[0]) for name in ("vfs_read", "read")]
    assert hues[0] - hues[1] > 120
    assert float(frames["query"][1].get("width")) == pytest.approx(FULL_WIDTH * 11 / 63, abs=0.01)


@pytest.mark.parametrize("name", ["flame.svg", "flame.html"])
def test_tooltip_zoom_search_and_reset(archive, page, name):
    frames = show(archive, page, name)
    frames["query"].hover()
    expect(page.locator("#details")).to_contain_text("query: 17.46%, 11 samples, 110 ms")

    frames["query"].click()
    assert width(frames["query"]) == FULL_WIDTH
    assert width(frames["vfs_read"]) == pytest.approx(FULL_WIDTH * 8 / 11)
    expect(frames["serve"]).to_be_hidden()

    page.once("dialog", lambda prompt: prompt.accept("sort|query"))
    page.click("#search")
    expect(page.locator("#matched")).to_have_text("sort|query matches 23.81%")
    expect(page.locator(".match")).to_have_count(4)

    page.keyboard.press("Escape")
    expect(frames["serve"]).to_be_visible()
    expect(page.locator(".match")).to_have_count(0)


def test_hostile_names_stay_text(empty, page):
    rows = [row(f"app;{name}", 1) for name in HOSTILE]
    add_file(empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, rows))
    picture = ElementTree.fromstring(empty.read("flame", "--title", "<b>&\x01").stdout)
    assert len(picture.findall(f".//{SVG}script")) == 1

    frames = show(empty, page)
    assert set(frames) == {"app", *HOSTILE}
    frames[HOSTILE[0]].click()
    expect(frames[HOSTILE[0]].locator("text")).to_have_text(HOSTILE[0])


def test_names_stay_text_in_html(empty, page):
    add_file(
        empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, [row(f"a;{n}", 1) for n in HOSTILE])
    )
    assert set(HOSTILE) <= set(show(empty, page, "flame.html"))
    expect(page.locator("script")).to_have_count(1)


def test_a_reversed_graph_starts_from_where_the_samples_landed(archive):
    picture = ElementTree.fromstring(archive.read("flame", "--reverse").stdout)
    frames = [(g[0].text.split("\n")[0], g) for g in picture.find(f"{SVG}g[@id='frames']")]
    roots = {name: g for name, g in frames if g.get("data-span").endswith(" 0")}
    assert set(roots) == {"memcpy", "query", "sort", "vfs_read"}
    assert float(roots["memcpy"][1].get("width")) == pytest.approx(FULL_WIDTH * 49 / 63, abs=0.01)
    assert float(roots["memcpy"][1].get("y")) == min(float(g[1].get("y")) for _, g in frames)
