"""Services whose CPU time falls because their threads sleep, on generated archives."""

import pytest
from incidents import window_of
from known_archive import add_minute, add_waits, row, seconds, waited

EPISODE = range(250, 265)
WORKERS = range(11, 15)
READING = "shop;main;serve;read_request;[idle: socket]"
RETRYING = "shop;main;serve;pay;retry;[idle: timer]"


def add_shop(archive, asleep, samples=(5, 0), clients_wait=False, others=lambda minute: []):
    """Each worker has `samples` a second, outside the episode and in it, and then is `asleep`."""
    for minute in range(8):
        inside = [second for second in range(60) if 60 * minute + second in EPISODE]
        running = [
            row("shop;main;serve;price", count, slice=second, pid=10, tid=tid)
            for second in range(60)
            for tid in WORKERS
            if (count := samples[second in inside])
        ]
        parked = [waited(READING, 57 - len(inside), pid=10, tid=tid) for tid in WORKERS]
        parked += [waited(asleep, len(inside), pid=10, tid=tid) for tid in WORKERS if inside]
        asking = [waited("front;main;ask;[blocked: reply]", 4, slice=at, pid=20) for at in inside]
        add_minute(archive, running, number=minute)
        add_waits(archive, asking * clients_wait, parked + others(minute), number=minute)
    return archive.json("explain", *seconds(0, 480))["findings"]


@pytest.mark.parametrize(
    "asleep, cause, function",
    [
        (RETRYING, "service-stalled", "retry"),
        ("shop;main;serve;read_request;[idle: stopped]", "service-frozen", None),
        (READING, "service-stopped", None),
    ],
)
def test_a_fall_is_named_by_where_the_threads_slept(empty, asleep, cause, function):
    (finding,) = add_shop(empty, asleep)
    assert (finding["cause"], finding["function"], window_of(finding)) == (cause, function, EPISODE)


def test_a_stall_has_its_path_and_its_number_of_threads(empty):
    (finding,) = add_shop(empty, RETRYING)
    assert finding["path"] == ["pay", "retry"]
    assert finding["measured"] == ["4.00 more threads than usual were idle (timer)"]


def test_a_thread_that_did_none_of_the_work_is_no_stall(empty):
    def housekeeper(minute):
        place = "pace_checkpoint" if minute == 4 else "await_checkpoint"
        return [waited(f"shop;main;{place};[idle: timer]", 60, pid=10, tid=19)]

    assert [each["cause"] for each in add_shop(empty, READING, others=housekeeper)] == [
        "service-stopped"
    ]


@pytest.mark.parametrize(
    "asleep, clients_wait, found",
    [
        (RETRYING, True, [("shop", "service-stalled")]),
        (READING, True, [("front", "peer-waits")]),
        (RETRYING, False, []),
    ],
)
def test_a_fall_by_half_counts_only_with_a_stall_and_clients_that_wait(
    empty, asleep, clients_wait, found
):
    findings = add_shop(empty, asleep, (4, 2), clients_wait)
    assert [(each["service"], each["cause"]) for each in findings] == found
