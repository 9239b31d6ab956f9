"""Services whose CPU time falls because their threads sleep, on generated archives."""

import pytest
from incidents import window_of
from known_archive import READING, RETRYING, STALL, add_stall, seconds, waited


def findings_of(archive, *arguments, **options):
    add_stall(archive, *arguments, **options)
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
    (finding,) = findings_of(empty, asleep)
    assert (finding["cause"], finding["function"], window_of(finding)) == (cause, function, STALL)


def test_a_stall_has_its_path_and_its_number_of_threads(empty):
    (finding,) = findings_of(empty, RETRYING)
    assert finding["path"] == ["pay", "retry"]
    assert finding["measured"] == ["4.00 more threads than usual were idle (timer)"]


def test_a_thread_that_did_none_of_the_work_is_no_stall(empty):
    def housekeeper(minute):
        place = "pace_checkpoint" if minute == 4 else "await_checkpoint"
        return [waited(f"shop;main;{place};[idle: timer]", 60, pid=10, tid=19)]

    (finding,) = findings_of(empty, READING, others=housekeeper)
    assert finding["cause"] == "service-stopped"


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
    findings = findings_of(empty, asleep, (4, 2), clients_wait)
    assert [(each["service"], each["cause"]) for each in findings] == found
