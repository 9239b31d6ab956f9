"""A frame has the name of the code that really ran, or no name."""

import random
import re
import shutil

import format_spec
import pytest

NAMED = r";main;outer;inner"
OTHER_NAMES = "-Douter=other_outer -Dinner=other_inner"
OTHER_NAMED = r";main;other_outer;other_inner"
PYTHON = "/usr/bin/python3"


def once_indexed(profile):
    return profile.without(r"\[incomplete:no-table\]")


@pytest.mark.x86
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-static", "library"])
def test_every_linker_and_kind_of_binary(box, linker, kind):
    if kind == "library":
        box.compile("spinner.c", f"-fuse-ld={linker} -DLIBRARY -shared -fPIC", "libspin.so")
        kind = "-DMAIN_ONLY -L. -lspin -Wl,-rpath,$PWD"
    box.compile("spinner.c", f"-fuse-ld={linker} {kind}")
    box.record("./spinner 0.3").expect(f"^spinner;_start;.*{NAMED}")


@pytest.mark.portable
def test_library_whose_first_address_is_not_zero(box):
    box.compile(
        "spinner.c", "-fuse-ld=lld -DLIBRARY -shared -fPIC -Wl,--image-base=0x7650000", "libspin.so"
    )
    box.compile("spinner.c", "-DMAIN_ONLY -L. -lspin -Wl,-rpath,$PWD")
    box.record("./spinner $T").expect(f"^spinner;_start;.*{NAMED}")


def test_static_function_of_a_stripped_library_never_gets_its_neighbours_name(box):
    box.compile("spinner.c", "-DLIBRARY -shared -fPIC -fno-toplevel-reorder", "libspin.so")
    symbols = box.prepare("nm -n libspin.so; strip libspin.so")
    start = re.search(r"T exported_neighbour\n0*(\w+) t inner", symbols)[1]
    box.compile("spinner.c", "-DMAIN_ONLY -L. -lspin -Wl,-rpath,$PWD")

    box.record("./spinner $T").expect(rf";main;outer;\[libspin\.so\+0x{start}\]")


def test_cplusplus_is_demangled(box):
    box.prepare("g++ -O2 $WORKLOADS/mangled.cc -o mangled")
    box.record("./mangled $T").expect(";main;shop::Cart<int>::total")


@pytest.mark.parametrize("mangling", ["", "-C symbol-mangling-version=v0"], ids=["default", "v0"])
def test_rust_is_demangled(box, mangling):
    box.prepare(f"rustc -O {mangling} $WORKLOADS/spinner.rs")
    profile = box.record("./spinner $T")
    profile.expect(r"^spinner;_start;.*;spinner::main;<?spinner::Cart<\w+>>?::fill")
    profile.expect_none(r";_ZN|;_R[A-Z]|::h[0-9a-f]{16}")


@pytest.fixture
def two_builds(box):
    box.compile("spinner.c", "-no-pie", "first")
    box.compile("spinner.c", f"-no-pie {OTHER_NAMES}", "second")


def test_deleted_and_replaced_binaries_keep_their_own_names(box, two_builds):
    result = box.run(
        """
        $RECORD -- bash -c '
            cd $(mktemp -d); cp $OLDPWD/{first,second} .
            mv first app; ./app 1.5 & echo $!
            sleep 0.5; mv second app; ./app 1 & echo $!
            sleep 0.3; rm -r $PWD; wait'
        """
    )
    old, new = result.stdout.split()
    once_indexed(box.archive.profile("--pid", old)).expect(NAMED)
    once_indexed(box.archive.profile("--pid", new)).expect(OTHER_NAMED)


def test_binary_overwritten_in_place_gets_new_names(box, two_builds):
    profile = box.record(
        "bash -c 'for build in first second; do cat $build >app; chmod +x app; ./app 1; done'"
    )
    once_indexed(profile).expect(NAMED, 0.35)
    once_indexed(profile).expect(OTHER_NAMED, 0.35)


@pytest.mark.portable
def test_no_name_crosses_an_exec(box, two_builds):
    profile = box.record("./first $T ./second 2")
    profile.only("^first;").expect(NAMED, 0.8)
    once_indexed(profile).only("^second;").expect(OTHER_NAMED, 0.8)
    profile.expect_none("^first;.*;other_(outer|inner)|^second;.*;(outer|inner)(;|$)")


def in_mount_namespace(script):
    return f"unshare -m bash -ec 'mkdir -p mounts; mount -t tmpfs none mounts; {script}'"


OVERLAY = (
    "mkdir mounts/{lower,upper,work,merged}; cp second mounts/lower; cd mounts; "
    "mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay merged"
)


@pytest.mark.portable
@pytest.mark.parametrize(
    "command",
    [
        pytest.param(in_mount_namespace(f"{OVERLAY}; merged/second 2"), id="overlayfs"),
        pytest.param(in_mount_namespace("mount --bind second first; ./first 2"), id="bind mount"),
        pytest.param(
            f"""{PYTHON} -c 'import os; copy = os.memfd_create("ghost")
os.write(copy, open("second", "rb").read()); os.execve(copy, ["ghost", "2"], {{}})'""",
            id="memfd",
        ),
    ],
)
def test_names_come_from_the_file_that_really_runs(box, two_builds, command):
    profile = box.record(command)
    once_indexed(profile).only(";(other_)?inner(;|$)").expect(OTHER_NAMED, 1)


@pytest.mark.portable
def test_a_file_on_overlayfs_is_known_by_its_visible_path(box, two_builds):
    box.record(in_mount_namespace(f"{OVERLAY}; merged/second 1"))
    paths = {
        module
        for file in box.archive.files()
        for row in format_spec.read(file.read_bytes())[0].rows
        for name, module in row.frames
        if name == "other_inner"
    }
    assert paths == {f"{box.path}/mounts/merged/second"}


def test_a_storm_of_short_processes_of_a_new_binary(box):
    box.compile("spinner.c", "-Douter=storm_outer")
    profile = box.record("bash -c 'for _ in {1..500}; do ./spinner 0.004; done'", "--drain 1m")
    profile.only(";inner").expect("^spinner;_start;.*;main;storm_outer;inner", samples=100)


@pytest.mark.portable
def test_bpf_programs_loaded_many_times_a_second(box):
    box.prepare("$CC -O2 $WORKLOADS/bpf_loader.c -lbpf -o bpf_loader")
    result = box.run("FLAMELOG_DEBUG=1 $RECORD --drain 200ms -- ./bpf_loader 3")
    profile = box.archive.profile()

    profile.expect(r"bpf_prog_[0-9a-f]{16}_late_comer_\[k\]", 0.05)
    assert result.stderr.count("job kallsyms") == 1


@pytest.mark.parametrize("damage", ["section headers", "eh_frame", "symbols"])
def test_a_malformed_binary_costs_only_its_own_names(box, two_builds, damage):
    binary = bytearray((box.path / "second").read_bytes())
    if damage == "section headers":
        binary[0x28:0x30] = (len(binary) - 100).to_bytes(8, "little")
    else:
        section = ".eh_frame" if damage == "eh_frame" else ".symtab"
        header = re.search(rf"\{section} +\w+ +\w+ (\w+) (\w+)", box.prepare("readelf -SW second"))
        start, size = int(header[1], 16), int(header[2], 16)
        binary[start : start + size] = random.Random(1).randbytes(size)
    (box.path / "broken").write_bytes(binary)
    shutil.copymode(box.path / "second", box.path / "broken")

    profile = box.record("./first $T ./broken $T")
    profile.only("^first;").expect(NAMED)
    assert profile.only("^broken;").total > 20


def test_the_cache_is_used_capped_and_survives_damage(box, two_builds):
    def indexes():
        paths = (box.path / "cache").glob("*.index")
        return {p.name: p.stat().st_ino for p in paths if b"exported_neighbour" in p.read_bytes()}

    box.record("./first 0.3", "--cache cache")
    before = indexes()
    box.prepare("cp first copy")
    box.record("./copy 0.3", "--cache cache")
    assert len(before) == 1 and indexes() == before

    for path in (box.path / "cache").glob("*.index"):
        path.write_bytes(path.read_bytes().replace(b"inner\0", b"WRONG\0"))
    box.record("./first 0.3", "--cache cache").expect(NAMED)

    box.record("./second 0.3", "--cache cache --cache-size 64K").expect(OTHER_NAMED, 0.15)
    assert sum(path.stat().st_size for path in (box.path / "cache").glob("*.index")) <= 65536


def test_a_large_binary_is_read_again_only_when_it_has_changed(box, two_builds):
    def bytes_read(build):
        if build:
            box.prepare(f"cp {build} app; truncate -s 8M app")
        box.run("rm -f trace.*; strace -ff -o trace -y -e pread64 $RECORD -- ./app 0.3")
        reads = "".join(path.read_text() for path in box.path.glob("trace.*"))
        return sum(map(int, re.findall(r"/app>.* = (\d+)", reads)))

    assert bytes_read("first") >= 8 << 20
    assert bytes_read("") == 4096
    assert bytes_read("second") >= 8 << 20
    box.archive.profile().expect(OTHER_NAMED, 0.2)


def test_the_recorder_opens_no_binary_and_the_parser_is_confined(box, two_builds):
    box.run("strace -ff -o trace -y $RECORD --cache cache -- ./first 0.1")
    traces = [path.read_text() for path in box.path.glob("trace.*")]
    (recorder,) = (trace for trace in traces if "perf_event_open" in trace)
    (parser,) = (trace for trace in traces if "flameidx" in trace and "/first>" in trace)

    assert "/first>" not in recorder
    confinement, _, parsing = parser.rpartition("seccomp(SECCOMP_SET_MODE_FILTER")
    assert "setresuid(65534, 65534, 65534)" in confinement
    assert "/first>" in parsing and "pread" not in confinement


def test_inlined_functions_keep_their_scope(box):
    box.prepare("g++ -O2 -g $WORKLOADS/scopes.cc -o scopes")
    box.record("./scopes 0.5", "-F 999")
    names = {row["symbol"] for row in box.archive.report("--limit=0")["rows"]}
    assert {"(anonymous namespace)::Disk::Cache::poll", "net::poll", "main::Local::poll"} <= names
    assert len([name for name in names if name.endswith(("poll", "operator()"))]) == 9


def test_a_function_that_never_ran_is_not_named_alone(box):
    box.compile("twins.c", "-g -fno-ipa-icf -ffunction-sections -fuse-ld=lld -Wl,--icf=all")
    profile = box.record("./twins 0.5", "-F 999")
    profile.expect(r";main;busy \| idle(;|$)", 0.15)
    profile.expect(r";main;single;busy_step_\[i\]", 0.15)
    profile.expect_none(r";idle|busy(_static)?(;|$)")
    assert "busy | idle" in box.archive.read("annotate", "busy | idle").stdout
