"""The flame graph, as XML and in a real browser."""

import os
import shutil
from xml.etree import ElementTree

import format_spec
import pytest
from known_archive import FIRST_MINUTE, add_file, row
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

SVG = "{http://www.w3.org/2000/svg}"
FULL_WIDTH = 1180
HOSTILE = ["</script><script>alert(1)</script>", "a&b \"c\" 'd' ]]>", "漢字" * 150]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for switch in (
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "window-size=1300,800",
    ):
        options.add_argument(f"--{switch}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


def show(archive, browser, name="flame.svg"):
    path = archive.path / name
    archive.read("flame", "-o", path)
    browser.get(path.as_uri())
    return {
        group.get_property("textContent").split("\n")[0]: group
        for group in browser.find_elements(By.CSS_SELECTOR, "#frames g")
    }


def width(group):
    return float(group.find_element(By.TAG_NAME, "rect").get_dom_attribute("width"))


def test_kernel_and_user_frames_differ(archive):
    picture = ElementTree.fromstring(archive.read("flame").stdout)
    frames = {g[0].text.split("\n")[0]: g for g in picture.find(f"{SVG}g[@id='frames']")}

    assert (frames["vfs_read"].get("class"), frames["read"].get("class")) == ("kernel", "user")
    hues = [int(frames[name][1].get("fill")[4:].split(",")[0]) for name in ("vfs_read", "read")]
    assert hues[0] - hues[1] > 120
    assert float(frames["query"][1].get("width")) == pytest.approx(FULL_WIDTH * 11 / 63, abs=0.01)


@pytest.mark.parametrize("name", ["flame.svg", "flame.html"])
def test_tooltip_zoom_search_and_reset(archive, browser, name):
    frames = show(archive, browser, name)
    ActionChains(browser).move_to_element(frames["query"]).perform()
    assert "query: 17.46%, 11 samples, 110 ms" in browser.find_element(By.ID, "details").text

    frames["query"].click()
    assert width(frames["query"]) == FULL_WIDTH
    assert width(frames["vfs_read"]) == pytest.approx(FULL_WIDTH * 8 / 11)
    assert not frames["serve"].is_displayed()

    browser.find_element(By.ID, "search").click()
    browser.switch_to.alert.send_keys("sort|query")
    browser.switch_to.alert.accept()
    assert browser.find_element(By.ID, "matched").text == "sort|query matches 23.81%"
    assert len(browser.find_elements(By.CLASS_NAME, "match")) == 4

    ActionChains(browser).send_keys(Keys.ESCAPE).perform()
    assert frames["serve"].is_displayed() and not browser.find_elements(By.CLASS_NAME, "match")


def test_hostile_names_stay_text(empty, browser):
    rows = [row(f"app;{name}", 1) for name in HOSTILE]
    add_file(empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, rows))
    picture = ElementTree.fromstring(empty.read("flame", "--title", "<b>&\x01").stdout)
    assert len(picture.findall(f".//{SVG}script")) == 1

    frames = show(empty, browser)
    assert set(frames) == {"app", *HOSTILE}
    frames[HOSTILE[0]].click()
    assert frames[HOSTILE[0]].find_element(By.TAG_NAME, "text").text == HOSTILE[0]


def test_names_stay_text_in_html(empty, browser):
    add_file(
        empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, [row(f"a;{n}", 1) for n in HOSTILE])
    )
    assert set(HOSTILE) <= set(show(empty, browser, "flame.html"))
    assert len(browser.find_elements(By.TAG_NAME, "script")) == 1


def test_a_reversed_graph_starts_from_where_the_samples_landed(archive):
    picture = ElementTree.fromstring(archive.read("flame", "--reverse").stdout)
    frames = [(g[0].text.split("\n")[0], g) for g in picture.find(f"{SVG}g[@id='frames']")]
    roots = {name: g for name, g in frames if g.get("data-span").endswith(" 0")}
    assert set(roots) == {"memcpy", "query", "sort", "vfs_read"}
    assert float(roots["memcpy"][1].get("width")) == pytest.approx(FULL_WIDTH * 49 / 63, abs=0.01)
    assert float(roots["memcpy"][1].get("y")) == min(float(g[1].get("y")) for _, g in frames)
