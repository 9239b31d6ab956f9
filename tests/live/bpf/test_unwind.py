"""Stacks are whole, or marked. None has a guessed caller."""

import pytest

TO_MAIN = r"^[^;]*;_start;__libc_start_main;[^;]*;main;"
DEPTH_LIMIT = 1024
# _start, two in libc, main, recursion, and inner.
FRAMES_BESIDE_RECURSION = 6


@pytest.fixture
def stacks(box):
    box.compile("stacks.c", "-fno-builtin")
    return lambda case, number="": box.record(f"./stacks {case} $T {number}").user_part()


@pytest.mark.portable
@pytest.mark.parametrize("on_own_stack", [0, 1])
def test_signal_handler(stacks, on_own_stack):
    trampoline = "(__restore_rt|__kernel_rt_sigreturn)"
    stacks("signal", on_own_stack).only(";handler;").expect(
        f"{TO_MAIN}in_signal;interrupted;{trampoline};handler;inner", 1
    )


@pytest.mark.portable
@pytest.mark.parametrize(
    "case, below_main",
    [
        ("noreturn", "ends_in_call;never_returns"),
        ("realigned", "realigned;inner"),
        ("large-frame", "large_frame;inner"),
    ],
)
def test_unusual_frames(stacks, case, below_main):
    stacks(case).expect(TO_MAIN + below_main)


@pytest.mark.portable
def test_vdso(box, stacks):
    in_vdso = r"clock_gettime;(\[vdso\+0x\w+\]|\w*clock_gettime)"
    stacks("vdso").only(in_vdso).expect(f"{TO_MAIN}read_clock;{in_vdso}", 0.98)
    # It is also where a system call for the thread's CPU time is made.
    box.archive.profile().expect_none(r"no-cfi\];[^;]*(clock_gettime|vdso)")
    assert "[vdso]" in [row["dso"] for row in box.archive.report("--sort=dso")["rows"]]


@pytest.mark.portable
def test_plt_stub(box):
    box.compile("stacks.c", "-fno-builtin")
    profile = box.record("./stacks plt 2", "-F 999").only("labs@plt")
    profile.expect(f"{TO_MAIN}call_stub;labs@plt", 1, samples=5)


@pytest.mark.x86
@pytest.mark.parametrize("linker", ["lld", "mold"])
def test_plt_stub_without_cfi(box, linker):
    box.compile("stacks.c", f"-fno-builtin -fuse-ld={linker}")
    profile = box.record("./stacks plt 2", "-F 999").only(";labs")
    profile.expect(f"{TO_MAIN}call_stub;labs", 1)
    assert profile.only("labs@plt").total


@pytest.mark.parametrize("frames", [DEPTH_LIMIT - 1, DEPTH_LIMIT])
def test_recursion_up_to_the_limit_is_exact(stacks, frames):
    depth = frames - FRAMES_BESIDE_RECURSION
    stacks("recursion", depth).only(";inner$").expect(
        f"{TO_MAIN}recursion(;recurse){{{depth}}};inner$", 1
    )


@pytest.mark.portable
@pytest.mark.parametrize("frames", [DEPTH_LIMIT + 1, 20000])
def test_recursion_past_the_limit_keeps_the_leaf_end(stacks, frames):
    profile = stacks("recursion", frames - FRAMES_BESIDE_RECURSION).only(";inner$")
    profile.expect(
        rf"^stacks;\[incomplete:too-deep\](;[^;]*){{{DEPTH_LIMIT - 2}}};recurse;inner$", 1
    )


@pytest.mark.portable
def test_thread_that_outlives_the_first(box):
    box.compile("stacks.c")
    # Behind a shell, the binary is first seen when /proc/PID no longer shows its mappings.
    profile = box.record("bash -c './stacks leader-exits 2; true'").only("thread_main")
    profile.expect(r"^stacks;[^;]*;[^;]*;thread_main;inner", 1)


@pytest.mark.portable
def test_coroutine_ends_at_its_own_root(stacks):
    stacks("coroutine").expect("^stacks;__start_?context;coroutine;inner")


@pytest.mark.x86
def test_a_fiber_of_boost_ends_at_its_own_root(box):
    box.compile("fiber.cc", "-lboost_context -lstdc++")
    box.record("./fiber $T").only(";inner").expect(
        "^fiber;make_fcontext;[^;]*fiber_entry.*;inner", 1
    )


@pytest.mark.portable
def test_forked_children(stacks):
    profile = stacks("fork").without("^stacks$")
    profile.expect(f"{TO_MAIN}fork_children", 0.5)
    profile.only("fork_children").expect(rf"{TO_MAIN}fork_children|^stacks;\[incomplete:", 1)


def test_many_mappings_that_keep_changing(stacks):
    stacks("mappings", 60000).only(";inner").expect(f"{TO_MAIN}many_mappings;inner", 0.95)


@pytest.mark.x86
@pytest.mark.parametrize(
    "number, function, cause",
    [(0, "without_cfi", "no-cfi"), (1, "with_unknown_cfi", "unsupported-cfi")],
)
def test_only_code_without_usable_cfi_is_marked(box, number, function, cause):
    # With frame pointers around it, following rbp would give a whole stack without assembly().
    box.compile("stacks.c", "-fno-omit-frame-pointer")
    profile = box.record(f"./stacks assembly $T {number}")
    profile.only(function).expect(rf"^stacks;\[incomplete:{cause}\];{function}", 0.98)
    profile.only(";inner").expect(f"{TO_MAIN}assembly;inner", 1)
    profile.expect_none(f"main;{function}")


@pytest.mark.portable
@pytest.mark.parametrize(
    "flags",
    [
        pytest.param("-g -fno-asynchronous-unwind-tables -fno-unwind-tables", id="debug_frame"),
        pytest.param(
            "-fno-asynchronous-unwind-tables -fno-unwind-tables -fno-omit-frame-pointer",
            id="frame pointers",
            marks=pytest.mark.x86,
        ),
    ],
)
def test_without_eh_frame(box, flags):
    box.compile("spinner.c", flags)
    assert "outer" not in box.prepare(
        "eu-readelf --debug-dump=frames spinner | sed '/debug_frame/,$d'"
    )
    box.record("./spinner $T").expect(f"{TO_MAIN}outer;inner")


@pytest.mark.x86
def test_stripped_with_frame_pointers_only_skips_no_frame(box):
    box.compile("spinner.c", "-s -fno-asynchronous-unwind-tables -fno-omit-frame-pointer")
    own = r";\[spinner\+0x[0-9a-f]+\]"
    box.record("./spinner $T").user_part().expect(
        f"^spinner{own};__libc_start_main;[^;]*({own}){{3}}$"
    )


@pytest.mark.x86
def test_with_no_unwind_information_at_all_the_code_is_followed(box):
    box.compile("spinner.c", "-fno-asynchronous-unwind-tables")
    box.record("./spinner $T").expect(f"{TO_MAIN}outer;inner")


@pytest.mark.x86
@pytest.mark.parametrize("linking", ["-static", ""])
def test_musl_has_no_cfi_and_gives_whole_stacks(box, linking):
    box.prepare(f"musl-gcc -O2 {linking} $WORKLOADS/spinner.c -o spinner")
    box.record("./spinner $T").expect(r"^spinner;_start;(.*;)?main;outer;inner")


@pytest.mark.parametrize("has_symbols", [True, False])
def test_a_library_s_constructor_starts_in_the_loader(box, has_symbols):
    (box.path / "early.c").write_text(
        "void outer(double); __attribute__((constructor)) void early(void) { outer(SECONDS); }"
    )
    # A copy without a build ID or a link finds no debug package.
    hide = "" if has_symbols else "-R .note.gnu.build-id -R .gnu_debuglink"
    box.prepare(f"""
        gcc -O1 -shared -fPIC -DLIBRARY -DSECONDS=$T $WORKLOADS/spinner.c early.c -o early.so
        llvm-objcopy {hide} $(ldd /bin/true | grep -o '/[^ ]*/ld-[^ ]*') loader""")
    box.record("./loader --preload ./early.so /bin/true").only(";early;").expect(
        r"^loader;(_dl_start_user|_start|\[loader\+0x\w+\]);(.*;)?early;outer;inner", 1
    )


def test_without_section_headers(box):
    box.compile("spinner.c")
    box.prepare("llvm-objcopy --strip-sections spinner")
    box.record("./spinner $T").expect(r"^spinner;\[spinner\+0x\w+\];__libc_start_main;")


@pytest.mark.x86
def test_32_bit_process_is_counted_and_marked(box):
    box.compile("bare32.S", "-m32 -nostdlib -static")
    box.record("./bare32").expect(r"^bare32;\[incomplete:32-bit\];_start")


@pytest.mark.portable
def test_signed_return_addresses(box):
    if box.machine.arch != "arm64":
        pytest.skip("only arm64 signs return addresses; `make test-vm` covers it")
    box.compile("spinner.c", "-mbranch-protection=pac-ret+leaf")
    assert "paca" in box.run("cat /proc/cpuinfo").stdout
    assert "paciasp" in box.prepare("llvm-objdump -d --mattr=+pauth spinner")
    box.record("./spinner $T").expect(f"{TO_MAIN}outer;inner")


@pytest.mark.parametrize("algorithm", ["sha256", "rsa2048"])
def test_openssl_assembly(box, algorithm):
    size = "-bytes 8192" if algorithm == "sha256" else ""
    profile = box.record(f"openssl speed -seconds 1 {size} {algorithm}")
    profile.expect(r"^openssl;[^;]*;__libc_start_main;")


@pytest.mark.x86
def test_a_stack_that_is_only_its_root_is_not_lost(box):
    (box.path / "bare.s").write_text(
        ".globl _start; .type _start, @function; _start: .cfi_startproc; .cfi_undefined rip\n"
        "jmp _start; .cfi_endproc; .size _start, . - _start\n"
    )
    box.prepare("gcc -nostdlib -static bare.s -o bare")
    box.record("bash -c 'timeout $0 ./bare || true' $T").only("^bare").expect("^bare;_start$", 0.3)
    assert not any(box.archive.report()["quality"]["lost"].values())


@pytest.mark.x86
@pytest.mark.parametrize("linking", ["", "-static"])
def test_a_throw_shows_only_calls_that_are_made(box, linking):
    box.prepare(f"g++ -O2 $WORKLOADS/throw.cc {linking} -o throw")
    profile = box.record("./throw $T", "-F 4999").only(";_Unwind_(RaiseException|Resume)")
    whole = profile.without(r"^throw;\[incomplete:unsupported-cfi\];_Unwind_")
    calls = r";thrower;__cxa_throw;_Unwind_RaiseException|(\.cold)?;_Unwind_Resume"
    whole.expect(rf"{TO_MAIN}catcher;cleaner({calls})", 1, samples=0.85 * profile.total)


@pytest.mark.portable
@pytest.mark.parametrize("place", ["program", "library"])
def test_code_that_was_moved_keeps_its_stacks(box, place):
    flags = "-D_GNU_SOURCE -Wl,-z,separate-code"
    if place == "library":
        box.compile("moved_code.c", f"{flags} -DLIBRARY -shared -fPIC", "libmoved.so")
        flags += " -DMAIN_ONLY -L. -lmoved -Wl,-rpath,$PWD"
    box.compile("moved_code.c", flags)
    profile = box.record("./moved_code $T same").without(r"^[^;]*;\[incomplete:jit\]")
    profile.expect(f"{TO_MAIN}run;inner", samples=50)


def test_moved_code_that_differs_from_its_file_gets_no_name(box):
    box.compile("moved_code.c", "-D_GNU_SOURCE")
    profile = box.record("./moved_code $T altered")
    profile.expect(r"^[^;]*;\[incomplete:jit\];\[jit\]")
    profile.expect_none(";inner")


@pytest.mark.portable
def test_a_new_library_unwinds_from_its_first_sample(box):
    box.compile("spinner.c", "-DLIBRARY -shared -fPIC", "libspin.so")
    box.compile("spinner.c", "-DMAIN_ONLY -L. -lspin")
    (box.path / "runs").write_text(
        "for i in $(seq 8); do mkdir $i; cp *.so $i; LD_LIBRARY_PATH=$i ./spinner 0.03; done"
    )
    box.record("bash runs", "-F 499").only(";inner").expect(f"{TO_MAIN}outer;inner", 1)


@pytest.mark.x86
@pytest.mark.portable
def test_real_programs_without_frame_pointers(box, report):
    """Debian's Redis under load beside gcc. The first recording fills the cache of indexes."""
    box.run("$RECORD -- $WORKLOADS/mix.sh 1; rm -r archive", timeout=300)
    box.run(f"$RECORD -F 499 -- $WORKLOADS/mix.sh {2 * box.machine.slowdown**2}", timeout=300)
    profile = box.archive.profile()
    whole = profile.without(r";\[incomplete")
    report(f"The mix: {whole.total / profile.total:.2%} of {profile.total} stacks are whole")
    profile.expect(r"^(?!.*;\[incomplete)", 0.99, samples=200)
    whole.only("^redis-server;.*;processCommand").expect(";_start;.*;main;aeMain;", 1)
    whole.only("^cc1;.*toplev::main").expect(";_start;.*;main;toplev::main", 1)
