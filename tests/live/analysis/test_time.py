"""`timeline` on a real recording."""


def test_a_real_spike_tops_the_bursts(box):
    box.compile("timing.c")
    start = int(box.run("$RECORD -- ./timing burst 10").stdout.split()[0])
    burst = box.archive.json("timeline", "--bursts")["rows"][0]
    window = box.archive.report("--since", f"@{start}", "--until", f"@{start + 2}")
    assert (burst["symbol"], burst["since"], burst["until"]) == (
        "spike",
        window["since"],
        window["until"],
    )
