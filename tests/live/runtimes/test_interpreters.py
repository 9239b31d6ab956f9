"""Ruby, PHP, Perl and LuaJIT, with no flags but those that turn a JIT compiler on or off."""

import re
from dataclasses import dataclass

import pytest
from profiles import hot_line
from runtimes import (
    CHURN_SECONDS,
    IS_THOROUGH,
    SOURCES,
    command_for,
    contained,
    path_of,
    releases,
    script_frames,
    seconds_on,
    strangers,
)

ROOT = "^[^;]*;[^;]*;__libc_start_main;"
NATIVE = "(;[^;(]*)*"
PHP_JIT = "-d opcache.enable_cli=1 -d opcache.jit_buffer_size=16M -d opcache.jit="


def lua_function(name):
    lines = (SOURCES / "cases.lua").read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if f"function {name}(" in line)
    return f"<function at {number}>"


@dataclass
class Language:
    program: str
    script: str
    modes: dict
    chain: list
    callback: str  # from the function that calls native code to the one that this calls
    fiber: str  # where a fiber's stack begins
    unusual_name: str


RUBY = Language(
    "ruby",
    "cases.rb",
    {"default": "", "jit": "--yjit"},
    ["Shop::Cart.outer", "Shop::Cart#middle", "Shop::Pricing#inner"],
    rf";Enumerable#sort_by_\[j\].*;rb_yield{NATIVE};block in Shop::Cart#sorted ",
    f"^[^;]*{NATIVE};block in Object#fibers ",
    "Shop::Cart#größe",
)
PHP = Language(
    "php",
    "cases.php",
    {"default": "", "jit": f"{PHP_JIT}tracing", "function-jit": f"{PHP_JIT}function"},
    [r"Shop\Cart::outer", r"Shop\Cart::middle", r"Shop\inner"],
    rf"callback .*;usort_\[j\]{NATIVE};zend_call_function{NATIVE};\{{closure at \d+\}} ",
    rf"^[^;]*;make_fcontext{NATIVE};\{{closure at \d+\}} ",
    r"Shop\Cart::größe",
)
PERL = Language(
    "perl",
    "cases.pl",
    {"default": ""},
    [f"Shop::Cart::{name}" for name in ("outer", "middle", "inner")],
    rf"callback .*;Perl_pp_entersub{NATIVE};Perl_runops_standard;Shop::Cart::__ANON__ at \d+ ",
    "",
    "Shop::Cart::größe",
)
LUA = Language(
    "luajit",
    "cases.lua",
    {"default": "", "no-jit": "-joff"},
    [lua_function(name) for name in ("outer", "middle", "inner")],
    rf"_\[j\];[^;(]*{NATIVE};{lua_function('compare')} ",
    f"{ROOT}.*{lua_function('again')} [^;]*;{lua_function('task')} ",
    "",
)
LANGUAGES = [RUBY, PHP, PERL, LUA]


def variants(languages, every_release=IS_THOROUGH, every_mode=True):
    return pytest.mark.parametrize(
        ("language", "release", "mode"),
        [
            pytest.param(each, release, mode, id=f"{each.program}-{release}-{mode}")
            for each in languages
            for release in releases(each.program)[: None if every_release else 1]
            for mode in list(each.modes)[: None if every_mode or IS_THOROUGH else 1]
            # Ruby 3.1 takes half a second to set up its compiler.
            if every_release or (each, mode) not in [(RUBY, "jit"), (PHP, "function-jit")]
        ],
    )


def command(box, language, release, mode="default"):
    flags = language.modes[mode]
    if release == "php-8.1" and flags:
        flags = f"-d zend_extension=opcache {flags}"
    return f"{command_for(box, language.program, release)} {flags} {SOURCES / language.script}"


def record(box, language, release, mode, case, seconds=0.5):
    """The user stacks. A guest takes so long to load tables that its first ones are left out."""
    line = command(box, language, release, mode)
    profile = box.record(f"{line} {seconds_on(box, seconds)} {case}").user_part()
    return profile.without("no-table") if box.machine.is_guest else profile


def busy(profile, language):
    """Those of the time in which the case ran, or that may be."""
    return profile.only(
        rf"{re.escape(language.chain[0])} |{re.escape(language.chain[2])} |incomplete"
    )


@pytest.mark.portable
@variants(LANGUAGES, every_release=True)
@pytest.mark.every_variant
def test_a_chain_is_whole_and_named(box, report, language, release, mode):
    profile = busy(
        record(box, language, release, mode, "chain", 5 if IS_THOROUGH else 0.5), language
    )
    chain = f"{ROOT}.*{script_frames(*language.chain)}"
    if IS_THOROUGH:
        report(
            f"{language.program} {release}, {mode}: {profile.share(chain):.2%} of {profile.total}"
        )
    profile.expect(chain, 0.98 if IS_THOROUGH else 0.9)
    if mode == "no-jit" or (mode == "default" and language is not LUA):
        inner = re.escape(language.chain[2])
        profile.only(inner).expect(rf"{inner} \([^;]*:{hot_line(SOURCES / language.script)}\)")


@pytest.mark.portable
@variants(LANGUAGES)
def test_native_frames_lie_between_a_script_s(box, language, release, mode):
    profile = busy(record(box, language, release, mode, "callback"), language)
    profile.expect(f"{ROOT}.*{language.callback}.*{script_frames(language.chain[2])}")


@pytest.mark.portable
@variants([RUBY, PHP, LUA])
def test_a_fiber_s_stack_is_whole(box, language, release, mode):
    profile = busy(record(box, language, release, mode, "fibers"), language)
    profile.expect(f"{language.fiber}.*{script_frames(*language.chain)}")


@variants([RUBY, PHP, PERL], every_mode=False)
def test_names_outside_ascii_and_a_function_s_one_row(box, language, release, mode):
    profile = busy(record(box, language, release, mode, "names"), language)
    profile.expect(script_frames(language.unusual_name, language.chain[2]))
    rows = box.archive.report("--callers", language.chain[2])["rows"]
    assert rows[0]["symbol"] == f"{language.chain[2]} ({SOURCES / language.script})"


@variants(LANGUAGES, every_mode=False)
def test_deep_recursion_keeps_the_leaf_end(box, language, release, mode):
    profile = record(box, language, release, mode, "deep").only(re.escape(language.chain[2]))
    recurse = lua_function("recurse") if language is LUA else "recurse"
    profile.expect(rf"^[^;]*;\[incomplete:too-deep\];([^;]*{recurse} [^;]*;){{500}}", 0.98)


@variants(LANGUAGES, every_mode=False)
def test_freed_code_never_lends_its_name(box, report, language, release, mode):
    line = f"{command(box, language, release, mode)} {CHURN_SECONDS / 2} churn"
    box.run(f"$RECORD -F 997 -- {line}", timeout=CHURN_SECONDS + 60)
    profile = box.archive.profile().only(rf"^guest.*{re.escape(language.chain[2])} ")
    if IS_THOROUGH:
        report(f"{language.program} {release}, {mode}: {profile.total} samples under churn")
    assert len({line[:11] for line in profile.lines}) > 20
    profile.expect(r";.*(guest|first)\d{6}", 0.98)
    assert not strangers(profile), "\n".join(strangers(profile)[:5])


@variants(LANGUAGES, every_mode=False)
def test_a_short_script_in_a_container_is_named(box, language, release, mode):
    line = command(box, language, release, mode)
    box.run(f"$RECORD --dir warm -- {line} 0.01 chain")
    profile = box.record(contained(f"{line} 0.2 chain"), "-F 499")
    profile.only(rf"{re.escape(language.chain[2])} |incomplete:(interpreter|jit)").expect(
        script_frames(*language.chain), 0.7
    )


@pytest.mark.parametrize(
    ("language", "case", "root"),
    [
        (RUBY, "threads", "start_thread"),
        (RUBY, "child", "Object#child "),
        (PERL, "in_thread", "start_thread"),
        (PERL, "tied_variable", "Shop::Cart::FETCH "),
        (LUA, "protected", lua_function("cases.protected")),
    ],
)
def test_other_ways_into_the_chain(box, language, case, root):
    profile = busy(record(box, language, "system", "default", case), language)
    profile.expect(f"^[^;]*;(?!.incomplete).*{root}.*{script_frames(*language.chain)}")


def test_a_call_at_the_end_of_a_sort_block_is_no_call_of_the_loop(box):
    record(box, PERL, "system", "default", "sorted").only("Perl_pp_sort").expect(
        f"Perl_runops_standard;{script_frames('<sort block>', 'Shop::Cart::inner')}"
    )


def test_lua_source_code_stays_private(box):
    profile = record(box, LUA, "system", "default", "private")
    busy(profile, LUA).expect(r"<module> \(<eval>:1\)")
    profile.expect_none("secret")


@pytest.mark.x86
@pytest.mark.parametrize("release", releases("php"))
def test_a_compiled_regular_expression_keeps_its_callers(box, release):
    record(box, PHP, release, "default", "regexp").only("regexp|incomplete").expect(
        rf"{ROOT}.*Shop\\regexp .*;\w*pcre2_jit_match[^;]*{NATIVE};<sljit code>"
    )


def test_a_server_s_workers_run_code_from_shared_memory(box):
    """Each request comes to a new fork, which has not compiled the script."""
    request = f"SCRIPT_FILENAME={SOURCES}/cases.php SECONDS=0.1 CASE=chain REDIRECT_STATUS=1"
    (box.path / "serve.sh").write_text(f"""
        export PHP_FCGI_CHILDREN=2 PHP_FCGI_MAX_REQUESTS=1
        php-cgi -d opcache.file_update_protection=0 -b ./socket &
        until [ -e socket ]; do sleep 0.05; done
        for _ in 1 2 3 4 5 6 7 8; do env {request} cgi-fcgi -bind -connect ./socket; done
        kill $!
    """)
    box.record("bash serve.sh").only("Shop.inner |incomplete:interpreter|unknown").expect(
        f"{ROOT}.*{script_frames(*PHP.chain)}", 0.8
    )


def test_a_release_that_is_not_understood_is_marked_and_named_by_doctor(box):
    original = path_of("php", "system").read_bytes()
    (box.path / "php").write_bytes(re.sub(rb"API20\d{6},", b"API20190902,", original))
    (box.path / "php").chmod(0o755)
    sentence = "flamelog cannot read the stacks of PHP of the year 2019. It reads PHP 8.1 to 8.5."
    profile = box.record(f"./php -n {SOURCES}/cases.php 0.3 chain").only("execute_ex")
    profile.expect(r"^php;\[incomplete:interpreter\]", 1)
    profile.expect_none("Shop")
    assert re.search(rf"PID \d+: {sentence}", box.archive.read("report").stderr)
    doctor = box.run("""
        ./php -n -r 'sleep(30);' & sleep 0.3
        echo $!; $FLAMELOG doctor || true
        kill $!
    """).stdout
    assert f"php (PID {doctor.split()[0]}) cannot be fully profiled" in doctor
    assert sentence in " ".join(doctor.split())
