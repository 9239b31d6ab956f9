"""A program has the name that it was started by, if a link proves it."""

import pytest

LONG = "a-name-that-the-kernel-cuts"
# What is run, and the name that it must get.
EXPECTED = {
    "server": "server",
    "check-data": "check-data",
    "hard-link": "hard-link",
    LONG: LONG,
    "tool3": "tool3.11",
    "elsewhere/unproven": "check-data",
    "elsewhere/tool3": "check-data",
}


@pytest.fixture(scope="module")
def pids(module_box):
    module_box.compile("spinner.c", "-g", "check-data")
    module_box.prepare(
        f"""ln -s check-data server; ln -s check-data {LONG}; ln check-data hard-link
        cp check-data tool3.11; ln -s tool3.11 tool3
        mkdir elsewhere; for name in unproven tool3; do ln -s ../check-data elsewhere/$name; done"""
    )
    script = f"for each in {' '.join(EXPECTED)}; do ./$each 0.15 & echo $!; wait; done"
    shown = module_box.run(f"$RECORD -- bash -c '{script}'").stdout
    return dict(zip(EXPECTED, shown.split(), strict=True))


@pytest.mark.portable
@pytest.mark.parametrize("started", EXPECTED)
def test_the_name_of_a_program_and_of_its_code(module_box, pids, started):
    archive, name = module_box.archive, EXPECTED[started]
    rows = archive.report("--pid", pids[started])["rows"]
    assert [row["dso"] for row in rows if row["symbol"] == "inner"] == [name]


def test_annotate_finds_the_file_by_the_link(module_box, pids):
    listing = module_box.archive.read("annotate", "--comm", "server", "inner")
    assert "/server" in listing.stdout and "spinner.c:" in listing.stdout


def test_debians_redis(box):
    box.run(
        """$RECORD -- bash -c '
            redis-server --port 0 --unixsocket socket --save "" &
            until [ -S socket ]; do sleep 0.02; done
            redis-benchmark -s socket -t set -n 200000 -P 16; redis-cli -s socket shutdown; wait'"""
    )
    assert "redis-server" in {row["dso"] for row in box.archive.report()["rows"]}
    for command in (["report", "--json"], ["stat", "--by", "process", "--json"], ["export"]):
        assert "redis-check-rdb" not in box.archive.read(*command).stdout
