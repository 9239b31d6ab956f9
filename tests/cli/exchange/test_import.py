import gzip
import subprocess

import pytest
import zstandard
from machines import FLAMELOG
from profiles import Archive, flamelog

PERF = """\
web server 2  4100/4101  [003] 5000.250000:        300 cpu-clock:
\tffffffff81000010 vfs_read+0x10 ([kernel.kallsyms])
\t            1200 copy (inlined)
\t            1200 operator()(int) const+0x2 (/opt/my app/web (deleted))
\t            7f00 [unknown] (/lib/libc.so.6)

tmux: [1]    77 [000] 5001.500000:        700 cpu-clock:
\t            3000 JS:*draw a;b (/tmp/perf-77.map)

dd     9 [000] 5001.600000:          5 page-faults:
\t            10 main (/bin/dd)
"""
STACKS = {
    "web server 2;[libc.so.6];operator()(int) const;copy_[i];vfs_read_[k]": 300,
    "tmux: [1];JS:*draw a:b_[j]": 700,
}
FOLDED = "app;main;step 2 30\napp;main;read_[k] 12\napp;[incomplete:jit];f_[j] 1\n"


def load(tmp_path, content, *flags, status=0):
    source = tmp_path / "input"
    source.write_bytes(content if isinstance(content, bytes) else content.encode())
    archive = Archive(tmp_path / "imported")
    archive.messages = archive.read("import", source, *flags, status=status).stderr
    return archive


def text_of(archive, *selection):
    return archive.read("export", *selection).stdout


def lines_of(stacks):
    return "".join(f"{stack} {weight}\n" for stack, weight in sorted(stacks.items()))


SPELLINGS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "comments and blank lines": lambda text: f"# a title\n#\n\n{text}\n\n".encode(),
    "spaces for tabs": lambda text: text.expandtabs().replace("\n", "  \n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd": lambda text: (
        zstandard.compress(text[:40].encode()) + zstandard.compress(text[40:].encode())
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("text", [PERF, FOLDED], ids=["perf", "folded"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, spelling):
    expected = lines_of(STACKS).splitlines() if text == PERF else FOLDED.splitlines()
    assert sorted(text_of(load(tmp_path, SPELLINGS[spelling](text))).splitlines()) == sorted(
        expected
    )


def test_times_tasks_and_events_are_kept(tmp_path):
    archive = load(tmp_path, PERF, "--start", "2026-12-25T03:12:59Z", "--host", "db-7")
    assert archive.report()["since"] == "2026-12-25T03:12:59.250Z"
    assert (
        text_of(archive, "--since", "2026-12-25T03:13:00.5Z") == "tmux: [1];JS:*draw a:b_[j] 700\n"
    )
    assert archive.profile("--pid", 4100, "--tid", 4101, "--cpu", 3, "--host", "db-7").total == 1
    assert text_of(archive, "--event", "page-faults") == "dd;main 5\n"


def test_a_sample_without_a_call_chain_is_marked(tmp_path):
    line = "          dd     9  5001.600000:         40 cycles:  ffffffff81000010 f (vmlinux)\n"
    assert text_of(load(tmp_path, line * 2)) == "dd;[incomplete:no-stack];f_[k] 80\n"


@pytest.mark.parametrize("tab", ["\t", " " * 4, " " * 8])
@pytest.mark.parametrize(
    ("header", "thread"),
    [("", "[unknown]"), ("cc1 ", "cc1"), ("tmux: server ", "tmux: server"), ("GC 12 ", "GC 12")],
)
def test_a_frame_is_never_taken_for_the_thread(tmp_path, header, thread, tab):
    sample = f"{header}\n{tab}{0x1175:16x} add\n{tab}{0x1259:16x} main\n\n"
    assert text_of(load(tmp_path, sample * 2)) == f"{thread};main;add 2\n"


def test_a_chain_of_perf_s_greatest_length_is_marked(tmp_path):
    text = "".join("app 1 1.0: e:\n" + "\t10 f (/a)\n" * depth + "\n" for depth in (126, 127))
    wanted = {"app" + ";f" * 126: 1, "app;[incomplete:too-deep]" + ";f" * 127: 1}
    assert load(tmp_path, text).profile().lines == wanted


def test_the_header_s_reference_time_dates_the_samples(tmp_path):
    header = "# reference time: 2026-12-25 04:12:00.5 = 1798168320.5 (TOD) = 4990.0 (monotonic)\n"
    assert load(tmp_path, header + PERF).report()["since"] == "2026-12-25T03:12:10.750Z"


@pytest.mark.parametrize("flags", [[], ["--format", "folded"]])
def test_two_counts_a_line_are_never_read_as_one(tmp_path, flags):
    text = "app;old 30 0\napp;step 2\t5\t7\napp;new 0 12\n"
    assert "end in two numbers" in load(tmp_path, text, *flags, status=1).messages
    for column in ("before", "after"):
        archive = load(tmp_path, text, *flags, "--column", column, "--label", f"side={column}")
    assert text_of(archive, "--label", "side=before") == "app;old 30\napp;step 2 5\n"
    assert text_of(archive, "--label", "side=after") == "app;new 12\napp;step 2 7\n"


def test_names_may_end_in_numbers(tmp_path):
    assert text_of(load(tmp_path, "app;job 7 30\n", "--column", "only")) == "app;job 7 30\n"


NO_CHAINS = [
    "ns::Ptr::operator->",
    "ns::Ptr<a::B>::operator->() const",
    "ns::Ptr::operator->*(ns::Member)",
    "ns::get<decltype(a.b->c.d)>",
    "core::ops::call<fn() -> std::io::Error>",
    "App\\Cart->total",
    "string->list",
    "RegExp:a.b->c.*",
]


def test_java_s_inlined_methods_become_frames_and_other_arrows_stay(tmp_path):
    names = ["Lshop/Cart;::total->Ljava/util/List;::size->Lshop/A$1;::<init>", *NO_CHAINS]
    perf = "".join(f"java 7 1.0: e:\n\t10 {name} (/tmp/perf-7.map)\n\n" for name in names)
    assert set(load(tmp_path, perf).profile().lines) == {
        "java;Lshop/Cart:::total_[j];Ljava/util/List:::size_[i];Lshop/A$1:::<init>_[i]",
        *(f"java;{name}_[j]" for name in NO_CHAINS),
    }
    (tmp_path / "folded").mkdir()
    names = ["shop/Cart.total->java.util.List.size_[j];read_[k]", *NO_CHAINS]
    folded = "".join(f"java;{name} 1\n" for name in names)
    assert set(load(tmp_path / "folded", folded).profile().lines) == {
        "java;shop/Cart.total_[j];java.util.List.size_[i];read_[k]",
        *(f"java;{name}" for name in NO_CHAINS),
    }


def test_an_export_comes_back_whole_through_a_pipe(archive, tmp_path):
    text = text_of(archive)
    flamelog("import", "--dir", tmp_path / "copy", "--event", "cpu-clock", input=text)
    copy = Archive(tmp_path / "copy")
    assert text_of(copy) == text and copy.report()["unit"] == "nanoseconds"


def test_a_second_import_adds_nothing_but_a_second_file_does(tmp_path):
    archive = load(tmp_path, FOLDED, "--start", "@1000")
    assert "already" in load(tmp_path, FOLDED, "--start", "@1000").messages
    assert archive.profile().total == 43
    archive.read("import", tmp_path / "input", tmp_path / "input", "--start", "@1000")
    assert archive.profile().total == 86


def test_counts_are_not_added_to_nanoseconds_of_the_same_event(tmp_path):
    load(tmp_path, "a 1 cpu-clock:\n\t1 f (/a)\n", "--start", "@1000")
    result = load(tmp_path, PERF, "--start", "@2000").read("export")
    assert (
        result.stdout == lines_of(STACKS) and "1 samples of cpu-clock are left out" in result.stderr
    )


def test_names_stay_text(tmp_path):
    archive = load(tmp_path, b"a\x1b[2J;\xff<b>;=1+1 3\n")
    assert text_of(archive) == "a\\x1b[2J;\\xff<b>;=1+1 3\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no samples"),
        ("a;b 1\na;b\n", "line 2: a folded line ends in a space and a whole number"),
        ("a;b 1\na;b 1.5\n", "ends in '1.5'"),
        ("a;b 1,000\n", "ends in '1,000'"),
        ("a;b -1\n", "ends in '-1'"),
        (f"a {2**60}\nb 1\n", "line 2: the weights add up to more than the limit"),
        (PERF + "\nWarning, lost\n", "line 13: 'Warning, lost' is neither"),
        ("app\n\t10 f\n\n\t20 main\n", "line 4: an empty line parts this frame"),
        ("app\n\t10 f\n\tlost\n\t20 main\n", "line 3: 'lost' is neither"),
        ("fd: 0x3, count: 0x10\n\t10 f\n", "Add `event` to -F"),
        ("a;" * 10001 + "a 1\n", "deeper than the limit of 10000 frames"),
        (PERF.encode("utf-16"), "the text is UTF-16"),
        (b"PERFILE2\0\0", "perf script -i"),
        (gzip.compress(PERF.encode())[:-20], "the gzip data is damaged or cut short"),
        (zstandard.compress(PERF.encode())[:-5], "the zstd data is damaged or cut short"),
    ],
    ids=range(15),
)
def test_bad_input_is_refused_whole(tmp_path, content, message):
    archive = load(tmp_path, content, status=1)
    assert message in archive.messages and not archive.path.exists()


def test_an_endless_line_is_refused_at_its_limit(tmp_path):
    command = f"tr '\\0' a </dev/zero | {FLAMELOG} import --dir {tmp_path}/a"
    result = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "longer than the limit of 256 KiB" in result.stderr
