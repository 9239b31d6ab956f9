import json

import pytest
from incidents import second_of


@pytest.mark.alone
def test_an_incident_is_reported_within_three_drains_and_so_is_its_end(box, report):
    box.compile("incidents.c", "-pthread")
    output = box.run("""
        cat >stage <<END
        sleep 6; ./incidents hot 7 1 >window
        until grep -q '"event":"end"' events; do sleep 0.2; done
END
        start --drain 2s -- bash stage
        $FLAMELOG explain --dir archive --follow > >(while read -r line; do
            printf '%s %s\\n' $(date +%s.%N) "$line"; done >events) & follower=$!
        wait $recorder; kill $follower; cat window
    """).stdout
    start, end = map(float, output.split()[:2])
    lines = [line.split(" ", 1) for line in (box.path / "events").read_text().splitlines()]
    events = [(float(time), json.loads(text)) for time, text in lines]
    (seen_at, first), (_, last) = (each for each in events if each[1]["service"] == "incidents")
    report(f"--follow reported an incident after {(seen_at - start) / 2:.1f} drains of 2 s")
    assert (first["event"], first["function"], last["event"]) == ("start", "compute", "end")
    assert seen_at - start <= 3 * 2 + 1.5
    assert second_of(last["until"]) == pytest.approx(end, abs=2)
    assert first["link"].startswith(f"http://127.0.0.1:8099/#since={first['since'][:19]}")
