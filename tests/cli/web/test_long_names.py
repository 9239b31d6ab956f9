"""A long name keeps its function, alike on the page, in the SVG and in the terminal."""

import re
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from browsers import Viewer
from known_archive import add_minute, row
from machines import FLAMELOG
from playwright.sync_api import expect
from terminal import Terminal

SVG = "{http://www.w3.org/2000/svg}"
SVG_MARGIN, SVG_PADDING, SVG_CHARACTER_WIDTH = 10, 3, 7.3
LABEL_SCRIPT = Path(__file__).parents[3] / "user/view/flame/label.js"

ARGUMENTS = ", ".join(["std::basic_string<char, std::char_traits<char> >"] * 4)
TEMPLATE = f"company::storage_engine::detail::ConcurrentMap<{ARGUMENTS}>"
METHODS = ["erase", "find", "insert"]
IN_28_COLUMNS = {
    f"{TEMPLATE}::insert": "…ConcurrentMap<…>::insert",
    f"std::sort<{ARGUMENTS}>": "std::sort<…>",
    "shop::print(std::ostream&, shop::Cart const&)": "shop::print(…)",
    "shop::text::operator<< <std::char_traits<char> >": "shop::text::operator<< <…>",
    "shop::Cart::operator std::string_view": "…operator std::string_view",
    "shop::checkout::Cart::operator<=>": "…checkout::Cart::operator<=>",
    "shop::checkout::total(int)::{lambda(int)#1}::operator()": "total(…)::{lambda(…)#1}::op…",
    "<alloc::vec::Vec<fn() -> u8> as core::ops::Drop>::drop": "…ops::Drop>::drop",
    "github.com/acme/shop/cart.(*List[go.shape.int]).Add": "…shop/cart.(*List[…]).Add",
    "github.com/acme/shop/checkout.total.func1": "…shop/checkout.total.func1",
    "com.acme.shop.checkout.Cart.<init>_[j]": "…shop.checkout.Cart.<init>",
    "Shop\\Checkout\\Prices\\Cart::total (cart.php)_[j]": "…Prices\\Cart::total (cart.p…",
    "<lambda> (/srv/shop/checkout/app.py)_[j]": "<lambda> (/srv/shop/checkou…",
    "tcp_sendmsg_locked_slowly.constprop.0_[k]": "tcp_sendmsg_locked_slowly.c…",
    "[libstorage_engine.so.1.2+0x1a40]": "[libstorage_engine.so.1.2+0…",
    "漢字漢字漢字漢字::漢字漢字漢字::漢字": "…漢字漢字漢字::漢字",
}


def labels_of(archive, columns):
    """The SVG's labels for functions of one sample each, in boxes of that many characters."""
    box = (columns + 0.5) * SVG_CHARACTER_WIDTH + 2 * SVG_PADDING
    svg = archive.read("flame", "--width", round(len(IN_28_COLUMNS) * box) + 2 * SVG_MARGIN).stdout
    _, *frames = ElementTree.fromstring(svg).find(f"{SVG}g[@id='frames']")
    return {frame[0].text.split("\n")[0]: frame[2].text or "" for frame in frames}


@pytest.fixture
def languages(empty):
    add_minute(empty, [row(f"app;{name}", 1) for name in IN_28_COLUMNS])
    return empty


@pytest.fixture
def methods(empty):
    add_minute(empty, [row(f"app;main;{TEMPLATE}::{method}", 9) for method in METHODS])
    return empty


def test_arguments_and_outer_scopes_go_first(languages):
    assert labels_of(languages, 28) == {
        re.sub(r"_\[.\]$", "", name): label for name, label in IN_28_COLUMNS.items()
    }


def test_browsers_shorten_as_the_program_does(languages, page):
    script = LABEL_SCRIPT.read_text().replace("export { fitName };", "return fitName;")
    for columns in range(5, 60, 3):
        labels = labels_of(languages, columns)
        fitted = page.evaluate(
            f"names => names.map(name => (() => {{ {script} }})()(name, 'user', {columns}))",
            list(labels),
        )
        assert fitted == list(labels.values())


def test_the_svg_keeps_the_function_when_it_zooms(methods, page):
    methods.read("flame", "-o", methods.path / "flame.svg")
    page.goto((methods.path / "flame.svg").as_uri())
    page.locator("#frames g").nth(1).click()
    labels = page.locator("#frames text").all_text_contents()[2:]
    assert labels == [f"…storage_engine::detail::ConcurrentMap<…>::{each}" for each in METHODS]


@pytest.mark.long
def test_the_table_keeps_the_function_at_any_width(methods, serve, page):
    Viewer(page, serve(methods), tab="functions", search="Map")
    names = page.locator("td.name")
    scopes = "company::storage_engine::detail::"
    expect(names).to_have_text([f"{scopes}ConcurrentMap<…>::{each}" for each in METHODS])
    page.set_viewport_size({"width": 340, "height": 700})
    expect(names).to_have_text([re.compile(f"^….*Map<…>::{each}$") for each in METHODS])


@pytest.mark.parametrize("command", ["report --no-counters", "report --tree", "top"])
def test_a_terminal_keeps_the_function(methods, tmp_path, command):
    line = f"{FLAMELOG} {command} --dir {methods.path} --around 2026-12-25T03:12:00Z"
    with closing(Terminal(tmp_path, line)) as terminal:
        terminal.expect(".*".join(rf"\[\.\] …\S*{each}\n" for each in METHODS))


def test_a_pipe_gets_whole_names(methods):
    assert f"{TEMPLATE}::insert\n" in methods.read("report").stdout
