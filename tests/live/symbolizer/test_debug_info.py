"""Inlined frames and source lines, from wherever the debug information is."""

import pytest
from machines import WORKLOADS
from profiles import Archive, hot_line

INLINED = r";main;outer;middle_\[i\];leaf_\[i\]"
SPLIT = "objcopy --only-keep-debug inlined inlined.debug; strip inlined"
LINK = f"{SPLIT}; objcopy --add-gnu-debuglink=inlined.debug inlined"
BUILD_ID_PATH = r"""
    id=$(readelf -n inlined | sed -n 's/.*Build ID: //p')
    by_id=usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
"""


def expect_lines(box):
    box.archive.profile().only(";outer").expect(INLINED, 0.8)
    top = box.archive.report("--lines")["rows"][0]
    source = WORKLOADS / "inlined.c"
    assert (top["file"], top["line"], top["symbol"]) == (str(source), hot_line(source), "leaf")
    assert f"inlined.c:{top['line']}" in box.archive.read("report", "--lines").stdout


@pytest.mark.parametrize(
    "flags, after",
    [
        pytest.param("-gdwarf-4", "", id="DWARF 4"),
        pytest.param("-gdwarf-5", "", id="DWARF 5", marks=pytest.mark.portable),
        pytest.param("-g -gz=zlib", "", id="zlib"),
        pytest.param("-g -gz=zlib-gnu", "", id="zdebug"),
        pytest.param("-g", "objcopy --compress-debug-sections=zstd inlined", id="zstd"),
        pytest.param("-g", LINK, id="debuglink"),
        pytest.param(
            "-g -Wl,--build-id=none",
            f"{LINK}; mkdir .debug; mv *.debug .debug",
            id="debuglink by checksum",
        ),
        pytest.param(
            "-g",
            "cp inlined twin; dwz -m common.dwz inlined twin; grep -q common.dwz inlined",
            id="dwz",
        ),
    ],
)
def test_inlined_frames_and_lines(box, flags, after):
    box.compile("inlined.c", flags)
    box.prepare(after)
    box.record("./inlined $T")
    expect_lines(box)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_debug_file_of_another_build_is_refused(box, build_id):
    box.compile("inlined.c", f"-g -Wl,--build-id={build_id}")
    box.compile("inlined.c", f"-g -Wl,--build-id={build_id} -Douter=impostor", "other")
    box.prepare(
        f"""{LINK}
        objcopy --only-keep-debug other inlined.debug"""
    )
    box.record("./inlined $T").expect_none(r"impostor|;leaf_\[i\]")
    # Now and then a sample lands in libc, which has lines of its own.
    files = {row.get("file") for row in box.archive.report("--lines")["rows"]} - {None, ""}
    assert str(WORKLOADS / "inlined.c") not in files
    assert ("no source lines" in box.archive.read("report", "--lines").stderr) == (not files)


def test_one_containers_debug_file_does_not_rename_anothers_code(box):
    for name in ("inlined", "forged"):
        rename = "-Douter=impostor" if name == "forged" else ""
        box.compile("inlined.c", f"-g -static -Wl,--build-id=0xfeedc0de12345678 {rename}", name)
    box.prepare(
        f"""{SPLIT}; {BUILD_ID_PATH}
        for root in honest hostile bare; do mkdir $root; ln inlined $root/; done
        install -D inlined.debug honest/$by_id
        install -D forged hostile/$by_id
        """
    )
    result = box.run(
        """$RECORD --drain 200ms -- bash -c '
            for root in hostile honest bare; do chroot $root /inlined 1.5 & echo $!; wait; done'"""
    )
    hostile, honest, bare = (box.archive.profile("--pid", pid) for pid in result.stdout.split())
    hostile.expect("impostor", 0.5)
    honest.expect(INLINED, 0.5)
    honest.expect_none("impostor")
    bare.expect_none("impostor|;outer")


def test_mini_debug_info(box):
    box.compile("spinner.c")
    box.prepare(
        """objcopy --only-keep-debug spinner mini; xz mini; strip spinner
        objcopy --add-section .gnu_debugdata=mini.xz spinner"""
    )
    box.record("./spinner $T").expect(";main;outer;inner")


def test_debuginfod_is_used_only_when_asked(box):
    box.compile("inlined.c", "-g")
    box.prepare(f"{SPLIT}; mkdir served; mv inlined.debug served")
    # This debuginfod cannot be told where to listen, so it gets a network with only loopback.
    (box.path / "script").write_text(
        f"""{box.preamble()} {BUILD_ID_PATH}
        ip link set lo up
        DEBUGINFOD_URLS= debuginfod -p 8002 -d :memory: -F served 2>server.log &
        trap "kill $!" EXIT
        export DEBUGINFOD_URLS=http://127.0.0.1:8002 no_proxy=127.0.0.1
        until DEBUGINFOD_CACHE_PATH=$(mktemp -d -p .) debuginfod-find debuginfo $id; do
            sleep 0.1
        done
        $RECORD --dir unasked -- ./inlined $T
        strace -o trace -e trace=socket,connect $RECORD --debuginfod -- ./inlined $T
        """
    )
    box.run("unshare -n bash script")

    Archive(box.path / "unasked").profile().expect_none(";outer")
    expect_lines(box)
    assert "AF_INET" not in (box.path / "trace").read_text()


def test_a_debug_file_that_comes_later_is_found(box):
    box.compile("inlined.c", "-g -static")
    box.compile("inlined.c", "-g -static -Douter=impostor", "other")
    box.prepare(
        f"{SPLIT}; {BUILD_ID_PATH} mkdir root; mv inlined root; install -D other root/$by_id"
    )
    result = box.run(
        f"""ln root/inlined .; {BUILD_ID_PATH}
        FLAMELOG_DEBUG=1 $RECORD --drain 200ms -- bash -c "
            chroot root /inlined 1.5; mv inlined.debug root/$by_id; chroot root /inlined 3
            chroot root /inlined 0.5 & echo \\$!; wait"
        """
    )
    box.archive.profile("--pid", result.stdout.strip()).expect(INLINED, 0.8)
    # The file of another build was read once, however often its place was looked at.
    assert result.stderr.count("job debug info /inlined") == 2


def test_each_of_hundreds_of_containers_gets_its_own_debug_files(box):
    """They come one after another, so the kernel uses the addresses of their mounts again."""
    for name in ("inlined", "forged"):
        rename = "-Douter=impostor" if name == "forged" else ""
        box.compile("inlined.c", f"-g -static -Wl,--build-id=0xfeedc0de12345678 {rename}", name)
    box.prepare(
        f"""{SPLIT}; {BUILD_ID_PATH}
        mkdir root bare{{1..300}}; for root in root bare*; do ln inlined $root/; done
        install -D inlined.debug honest/$by_id
        install -D forged hostile/$by_id
        mkdir root/usr
        """
    )
    (box.path / "script").write_text(
        """
        contain() {
            unshare -m sh -c "mount --bind $1/usr root/usr; exec chroot root /inlined 0.25" &
            echo $!; wait; sleep 0.05
        }
        for _ in 1 2 3; do contain hostile; contain honest; done
        for root in bare*; do chroot $root /inlined 0.002; done
        contain hostile; contain honest
        """
    )
    pids = box.run("$RECORD -F 1999 --drain 50ms -- bash -e script").stdout.split()
    for hostile, honest in zip(pids[::2], pids[1::2], strict=True):
        box.archive.profile("--pid", hostile).expect("impostor", 0.5)
        box.archive.profile("--pid", honest).expect(INLINED, 0.5)
        box.archive.profile("--pid", honest).expect_none("impostor")
