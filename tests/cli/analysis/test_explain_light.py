"""Services with only a few samples or requests a second, among which chance moves a lot."""

import random
from collections import Counter

import pytest
from incidents import window_of
from known_archive import add_minute, row, seconds

EPISODE = range(200, 211)


def findings_in(archive):
    return archive.json("explain", *seconds(0, 7200))["findings"]


def add_samples(archive, minutes, samples_at):
    for minute in range(minutes):
        rows = [
            row(line, samples, slice=second)
            for second in range(60)
            for line, samples in samples_at(60 * minute + second).items()
            if samples
        ]
        add_minute(archive, rows, number=minute)


def requests(chance, service, rate, cost):
    """Returns one second's samples, of requests that come at random and take `cost` each."""
    samples, time = Counter(), chance.expovariate(rate)
    while time < 1:
        samples[f"{service};main;serve;route_{chance.randrange(8)}"] += cost
        time += chance.expovariate(rate)
    return samples


@pytest.mark.parametrize(
    "rate, cost", [(0.6, 5), (1, 5), (1.6, 5), (3, 5), (5, 1), (8, 5), (2, 15)]
)
def test_requests_that_come_at_random_are_no_finding(empty, rate, cost):
    chance = random.Random(1)
    add_samples(
        empty,
        20,
        lambda _: sum((requests(chance, f"app{n}", rate, cost) for n in range(16)), Counter()),
    )
    assert findings_in(empty) == []


def test_a_job_every_ten_seconds_is_routine_and_no_noise(empty):
    add_samples(empty, 10, lambda at: {"web;main": 30, "poll;main;run": 99 * (at % 10 < 3)})
    assert findings_in(empty) == []
    assert "CPU time in poll, for 3s every 10s" in empty.read("explain", *seconds(0, 600)).stdout


def test_an_outage_is_found_although_the_counts_are_coarse(empty):
    counts = [5, 7, 3, 5, 8, 4, 7, 5, 2, 7, 5, 4, 8, 7, 3]
    add_samples(empty, 6, lambda at: {"app;main;serve": counts[at % 15] * (at not in EPISODE)})
    (finding,) = findings_in(empty)
    assert (finding["cause"], window_of(finding)) == ("service-stopped", EPISODE)


def test_a_quiet_second_soon_after_an_outage_is_no_part_of_it(empty):
    counts = dict.fromkeys(EPISODE, 0) | {211: 5, 212: 7, 213: 1}
    add_samples(empty, 6, lambda at: {"app;main;serve": counts.get(at, 4)})
    (finding,) = findings_in(empty)
    assert (finding["cause"], window_of(finding)) == ("service-stopped", EPISODE)


@pytest.mark.parametrize("compacts", [False, True])
@pytest.mark.parametrize("when, is_finding", [(EPISODE, True), (EPISODE[:5], False)])
def test_new_code_that_doubles_a_light_service_is_a_finding_if_it_lasts(
    empty, when, is_finding, compacts
):
    def samples_at(at):
        return {"app;main;serve": 4} | {f"app;main;audit;step_{n}": at in when for n in range(4)}

    add_samples(empty, 10, lambda at: {line: int(n) for line, n in samples_at(at).items()})
    if compacts:
        empty.read("compact")
    found = [(each["function"], window_of(each)) for each in findings_in(empty)]
    assert found == [("audit", EPISODE)] * is_finding


def test_new_code_is_timed_by_its_own_samples_although_its_last_seconds_are_faint(empty):
    new = dict(zip(EPISODE, [4, 4, 7, 9, 6, 5, 4, 4, 1, 2, 3], strict=True))
    add_samples(empty, 10, lambda at: {"app;main;serve": 4, "app;main;copy;a": new.get(at, 0)})
    assert [window_of(each) for each in findings_in(empty)] == [EPISODE]


@pytest.mark.parametrize("length, causes", [(6, []), (12, ["more-load"])])
def test_a_little_more_of_the_same_work_must_last(empty, length, causes):
    add_samples(empty, 6, lambda at: {"web;main;serve": 35 if 200 <= at < 200 + length else 17})
    assert [each["cause"] for each in findings_in(empty)] == causes
