"""The recorder's main promises: right shares, right times, and every sample accounted for."""

import math
import re
import subprocess

import format_spec
import pytest
from profiles import parse_folded
from spans import recorded_spans

SECOND = 10**9


def cpu_seconds(result):
    return float(result.stdout.split()[-2])


@pytest.mark.portable
def test_a_three_to_one_split_under_whole_stacks(box):
    box.compile("timing.c")
    # The emulator runs one CPU at a time, so a busy second one would cost the first its ticks.
    record = "taskset -c 0 $RECORD -F 199" if box.machine.is_guest else "$RECORD -F 499"
    used = cpu_seconds(box.run(f"{record} -- ./timing split 4"))
    profile = box.archive.profile().only(";(three_parts|one_part)")
    profile.expect(r"^timing;_start;__libc_start_main;.*;main;split;(three_parts|one_part)", 0.99)

    five_sigma = 5 * math.sqrt(0.75 * 0.25 / profile.total)
    assert profile.share("three_parts") == pytest.approx(0.75, abs=five_sigma)
    # An emulated timer comes late, and skips ticks.
    tolerance = 0.25 if box.machine.is_guest else 0.05
    assert box.archive.profile(weight="cpu").total / SECOND == pytest.approx(used, rel=tolerance)


@pytest.mark.alone
def test_a_two_second_spike_is_found_to_the_second(burst):
    archive, start = burst
    for second in (start, start + 1):
        archive.profile(f"--since=@{second}", f"--until=@{second + 1}").expect("spike")
    # The workload looks at the clock every 50 microseconds, so one sample may fall over the edge.
    assert archive.profile(f"--until=@{start}").only("spike").total == 0
    assert archive.profile(f"--since=@{start + 2}").only("spike").total <= 1


def test_a_run_across_a_minute_gives_two_files_that_add_up(box):
    box.compile("timing.c")
    box.compile("shifted_clock.c", "-shared -fPIC", "clock.so")
    # The recorder starts three seconds before the end of a minute, by its own clock.
    box.run(
        """
        CLOCK_SHIFT=$((-3 - EPOCHSECONDS % 60)) LD_PRELOAD=$PWD/clock.so $RECORD --slice 100ms -- \\
            bash -c 'until ls archive/*/*.zst; do ./timing split 0.2; done; ./timing split 1'
        """
    )
    first, second = box.archive.files()
    boundary = format_spec.read(second.read_bytes())[0].summary["minute"]
    before = box.archive.profile(f"--until=@{boundary}", weight="cpu")
    after = box.archive.profile(f"--since=@{boundary}", weight="cpu")

    for file, part in ((first, before), (second, after)):
        subprocess.run(["zstd", "-qt", file], check=True)
        text = subprocess.check_output(["zstdcat", file], text=True)
        # Counts that no sample took have a line with no CPU time, which `export` leaves out.
        assert parse_folded(re.sub(r".*;\[unsampled\] 0\n", "", text)) == part.lines
    assert after.total and before.total + after.total == box.archive.profile(weight="cpu").total


def test_a_reader_written_from_the_specification_agrees(box):
    box.compile("timing.c")
    box.run("$RECORD --label role=db --counters page-faults -- ./timing faults 1")
    segments = [format_spec.read(file.read_bytes())[0] for file in box.archive.files()]
    rows = [row for segment in segments for row in segment.rows]

    assert segments[0].summary["labels"] == {"role": "db"}
    assert sum(row.weight for row in rows) == box.archive.profile(weight="cpu").total
    assert sum(row.counters[0] for row in rows) == box.archive.profile(weight="page-faults").total
    assert sum(sum(map(sum, segment.summary["slices"])) for segment in segments) == sum(
        row.samples for row in rows
    )
    homes = {(name, module) for row in rows for name, module in row.frames}
    assert ("touch_pages", str(box.path / "timing")) in homes
    assert all(module == "[kernel]" for name, module in homes if name.endswith("_[k]"))


def test_samples_that_are_alike_share_an_entry_of_the_log(box):
    box.prepare("echo 'int main(void) { for (;;); }' | $CC -O2 -x c - -o stuck")
    box.run("$RECORD -F 999 --map-entries 256 --duration 2s -- ./stuck")
    quality = box.archive.report()["quality"]
    assert quality["seen"] == quality["stored"] > 400


@pytest.mark.alone
@pytest.mark.parametrize("flags, is_often", [("", True), ("--drain 5s", False)])
def test_a_large_host_drains_more_often_unless_told_otherwise(box, flags, is_often):
    box.compile("spinner.c")
    result = box.run(
        f"""
        ./spinner 100 & spinner=$!
        start --pid $spinner -F $((33000 / $(getconf _NPROCESSORS_ONLN) + 1)) {flags}
        for look in 1 2 3; do
            sleep 1.5
            $FLAMELOG export --dir archive | cksum
        done
        kill $spinner
        wait
        """
    )
    assert (len(set(result.stdout.splitlines())) == 3) == is_often


@pytest.mark.alone
@pytest.mark.portable
@pytest.mark.parametrize(
    "flags, cause", [("--map-entries 16", "map_full"), ("--ring-size 1", "ring_full")]
)
def test_seen_is_stored_plus_lost_with_maps_too_small(box, flags, cause):
    box.compile("timing.c")
    # While the recorder is stopped, nothing empties the ring.
    result = box.run(
        f"""
        start {flags} -- ./timing many-stacks 2
        kill -STOP $recorder; sleep 1.5; kill -CONT $recorder
        wait $recorder
        """
    )
    quality = box.archive.report()["quality"]

    assert quality["lost"][cause] > 50 and quality["stored"] > 0
    assert quality["seen"] == quality["stored"] + quality["lost"][cause]
    tolerance = 0.25 if box.machine.is_guest else 0.05
    assert quality["seen"] / 251 == pytest.approx(cpu_seconds(result), rel=tolerance)
    for command in ("report", "export", "flame"):
        assert "were lost because" in box.archive.read(command).stderr


def test_stacks_are_evicted_and_sent_again_without_loss(box):
    box.compile("timing.c")
    profile = box.record("./timing many-stacks 4", "-F 9999 --drain 100ms --ring-size 64M")

    assert len(profile.lines) > (16384 if not box.machine.is_guest else 100)
    profile.expect(r";main;many_stacks;", 0.98)
    assert box.archive.report("--limit=1")["quality"]["lost"]["stack_unknown"] == 0


def test_page_faults_are_charged_to_the_stacks_that_took_them(box):
    box.compile("timing.c")
    result = box.run("$RECORD --counters page-faults,cs -- taskset -c 0 ./timing faults 2")
    faults = box.archive.profile(weight="page-faults")

    faults.expect("touch_pages", 0.9)
    assert faults.total == pytest.approx(int(result.stdout.split()[-1]), rel=0.02)


@pytest.mark.portable
@pytest.mark.parametrize("signal", ["INT", "TERM"])
def test_a_signal_flushes_everything(box, signal):
    box.compile("spinner.c")
    box.run(
        f"""
        set -m
        ./spinner 100 & spinner=$!
        start --pid $spinner --drain 1m
        sleep $T
        kill -{signal} $recorder
        wait $recorder
        kill $spinner
        """
    )
    box.archive.profile().expect("main;outer;inner")
    assert not list(box.archive.path.glob("*/*.open"))


def test_a_standby_takes_over_when_the_recorder_ends(box):
    box.compile("spinner.c")
    box.run(
        """
        ./spinner 100 & spinner=$!
        start --pid $spinner --standby --label turn=first
        $RECORD --pid $spinner --standby --label turn=second --duration 500ms 2>second & second=$!
        until grep -q 'standing by' second; do kill -0 $second; sleep 0.1; done
        sleep 0.3
        kill $recorder
        wait $second
        kill $spinner
        """
    )
    first, second = recorded_spans(box.archive)
    # In the meantime the first finishes its file, which a busy host can delay.
    assert 0 < second[0] - first[1] < 5
    for turn in ("first", "second"):
        box.archive.profile(f"--label=turn={turn}").expect("main;outer;inner", samples=5)


def test_a_standby_samples_while_the_recorder_still_waits_for_its_last_names(box):
    box.compile("spinner.c")
    box.run(
        """
        cp spinner late; echo >>late; mkfifo go
        (read <go; exec ./late 100) & spinner=$!
        start --pid $spinner --cache first --label turn=first
        $RECORD --pid $spinner --standby --label turn=second --drain 200ms 2>second & second=$!
        until grep -q 'standing by' second; do kill -0 $second; sleep 0.1; done
        read helper _ </proc/$recorder/task/$recorder/children || true
        kill -STOP $helper; echo >go; sleep 0.5; kill $recorder
        until grep -q 'flamelog: recording' second; do kill -0 $second; sleep 0.1; done
        sleep 1; kill -0 $recorder; date +%s.%N >released
        kill -CONT $helper; kill $second; wait $recorder $second
        kill $spinner
        """
    )
    first, second = recorded_spans(box.archive)
    assert first[1] <= second[0] < float((box.path / "released").read_text()) - 0.9
    for turn in ("first", "second"):
        box.archive.profile(f"--label=turn={turn}").expect("^late;", 0.5, samples=5)


def test_open_files_are_read_and_recovered_after_kill_9(box):
    box.compile("spinner.c")
    box.run(
        """
        ./spinner 100 & spinner=$!
        start --pid $spinner --drain 200ms
        sleep 2
        $RECORD -- true 2>second && exit 1
        kill -9 $recorder $spinner
        wait
        """
    )
    assert "another recorder is writing" in (box.path / "second").read_text()
    before = box.archive.profile()
    before.expect("main;outer;inner")
    for left_open in box.archive.path.glob("*/*.open"):
        left_open.write_bytes(left_open.read_bytes() + left_open.read_bytes()[:40])

    box.run("$RECORD -- true")
    assert not list(box.archive.path.glob("*/*.open"))
    assert box.archive.profile("--comm=spinner").lines == before.lines


@pytest.mark.parametrize(
    "command, status",
    [("bash -c 'exit 7'", 7), ("bash -c 'kill -USR1 $$'", 138), ("no-such-program", 127)],
)
def test_it_exits_as_its_command_does(box, command, status):
    box.run(f"$RECORD -- {command}", status=status)


def test_a_duration_ends_the_command(box):
    box.compile("spinner.c")
    box.record("./spinner 100", "--duration 1s").expect(";inner")


def test_a_bounded_recording_belongs_to_the_user_behind_sudo(box):
    result = box.run(
        f"""
        cd $(mktemp -d)
        SUDO_UID=1234 SUDO_GID=567 $FLAMELOG record --cache {box.cache} -- true
        find flamelog.data -printf '%U:%G %m\\n'
        rm -r $PWD
        """
    )
    assert set(result.stdout.splitlines()) == {"1234:567 750", "1234:567 640"}


def test_no_argument_or_environment_is_stored(box):
    box.compile("timing.c")
    box.record("env SECRET=hunter2 ./timing split 0.3 name hunter2")
    for file in box.archive.files():
        assert "hunter2" not in repr(format_spec.read(file.read_bytes()))


def test_hostile_thread_names_stay_one_frame(box):
    box.compile("timing.c")
    profile = box.record(r"./timing split 0.3 $'a;b\n\e[2J\xff_[k]'")
    profile.expect(r"^a:b\\x0a\\x1b\[2J\\xff-\[k\];_start;")


@pytest.mark.portable
def test_frame_pointer_mode_says_that_its_stacks_are_unchecked(box):
    box.compile("spinner.c", "-fno-omit-frame-pointer")
    profile = box.record("./spinner $T", "--call-graph fp")
    profile.expect(r"^spinner;\[incomplete:frame-pointers\];.*main;.*inner")


def test_a_config_file_keeps_what_is_in_quotes(box):
    (box.path / "config").write_text(
        """label = role = hypervisor ; it's a comment
        label = rack="row #4 ; left" # "another"
        label = 'team=O"Brien #1'
        label = color = #f00
        """
    )
    box.run("$RECORD --config config -F 0.05kHz -- sleep 0.1")
    summary = format_spec.read(box.archive.files()[0].read_bytes())[0].summary
    wanted = {"role": "hypervisor", "rack": "row #4 ; left", "team": 'O"Brien #1', "color": "#f00"}
    assert (summary["labels"], summary["period"]) == (wanted, 10**9 // 50)


def test_a_config_file_sets_flags_and_the_command_line_wins(box):
    box.compile("spinner.c")
    (box.path / "config").write_text("label = a=1\nlabel = b=x#y\nslice = 250ms\nfreq = 7\n")
    box.record("./spinner 0.3", "--config config").expect(";inner")
    summary = format_spec.read(box.archive.files()[0].read_bytes())[0].summary
    assert summary["labels"] == {"a": "1", "b": "x#y"}
    assert (summary["slice_ns"], summary["period"]) == (250_000_000, 10**9 // 251)
