"""Very deep stacks take memory by the size of their text, not by the frames of their tree."""

import json
import random
import subprocess
from collections import Counter

import pytest
from browsers import Viewer
from known_archive import add_minute, row
from machines import FLAMELOG
from playwright.sync_api import expect
from profiles import Archive, flamelog

STACKS, DEPTH = 200, 9000
MEMORY_MIB = 96


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    """7 MB of text, whose stacks part at once: a tree of 1.8 million frames."""
    folder, chance = tmp_path_factory.mktemp("deep"), random.Random(1)
    names = [f"f{number}" for number in range(10, 100)]
    lines = [
        f"db;start;part{n % 10};{';'.join(chance.choices(names, k=DEPTH))};last{n % 40} 1\n"
        for n in range(STACKS)
    ]
    (folder / "text").write_text("".join(lines))
    flamelog("import", folder / "text", "--dir", folder / "archive")
    return Archive(folder / "archive")


@pytest.mark.parametrize(
    "command",
    [
        "flame",
        "flame --reverse --format=json --frames=0",
        "diff --base=match=part[0-4] --new=match=part[5-9] --normalize=share --output=-",
        "report --tree --percent-limit=0 --limit=100",
        "report --callers=last0 --percent-limit=0 --json",
        "report --tree --match=part[0-2]",
        "export --format=pprof",
    ],
)
def test_a_command_fits_in_a_few_times_its_input(deep, command):
    limits = ["prlimit", f"--data={MEMORY_MIB << 20}"]
    result = subprocess.run(
        [*limits, FLAMELOG, *command.split(), "--dir", deep.path], capture_output=True
    )
    assert result.returncode == 0, result.stderr
    assert len(result.stdout) > 5000


def test_the_page_shows_them_within_its_limits(deep, serve, page):
    viewer = Viewer(page, serve(deep, f"--query-memory={MEMORY_MIB}M"), fn="start")
    assert viewer.point_at_frame(2)["name"] == "start"
    viewer.click("Functions", "tab")
    expect(page.locator("#callees li.depth-1").first).to_contain_text("part")


@pytest.mark.parametrize("is_reversed", [False, True])
def test_trees_hold_what_a_count_of_prefixes_gives(empty, is_reversed):
    chance, stacks = random.Random(2), [("db",)]
    for _ in range(60):
        known = chance.choice(stacks)
        more = chance.choices("abc", k=chance.randrange(6))
        stacks.append((*known[: chance.randint(1, len(known))], *more))
    add_minute(empty, [row(";".join(stack), 1, slice=n % 60) for n, stack in enumerate(stacks)])
    stacks = [stack[::-1] if is_reversed else stack for stack in stacks]
    totals = Counter(stack[:end] for stack in stacks for end in range(1, len(stack) + 1))
    widest = sorted(totals, key=lambda path: (-totals[path], len(path), path[::-1]))

    def paths(names, depths, counts):
        path = ()
        return {
            (path := (*path[:depth], name)): count
            for name, depth, count in zip(names, depths, counts, strict=True)
        }

    for limit in (0, 1, 17, 50, len(totals)):
        flags = ["--format=json", f"--frames={limit}", *["--reverse"] * is_reversed]
        graph = json.loads(empty.read("flame", *flags).stdout)
        frames = graph["frames"]
        names = [graph["functions"][number]["symbol"] for number in frames["function"]]
        wanted = {path: totals[path] for path in widest[: limit or None]}
        assert paths(names, frames["depth"], frames["samples"]) == wanted
        assert graph["cut"] == (len(wanted) < len(totals))
    if not is_reversed:
        rows = empty.report("--tree", "--levels=5")["rows"]
        columns = zip(
            *((r["symbol"], r["depth"], r["total"]["samples"]) for r in rows), strict=True
        )
        assert paths(*columns) == {path: n for path, n in totals.items() if len(path) <= 5}
