"""`timeline` on a real recording."""

import pytest


@pytest.mark.alone
def test_a_real_spike_tops_the_bursts(burst):
    archive, start = burst
    found = archive.json("timeline", "--bursts")["rows"][0]
    window = archive.report("--since", f"@{start}", "--until", f"@{start + 2}")
    assert found["symbol"] == "spike"
    assert (found["since"], found["until"]) == (window["since"], window["until"])
