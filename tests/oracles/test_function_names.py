"""Inlined functions keep their scope, and folded code does not pass for one function's."""

import re

import pytest
from inspection import inspect, output
from machines import WORKLOADS

SCOPES = WORKLOADS / "scopes.cc"
TWINS = WORKLOADS / "twins.c"
FOLD = "-ffunction-sections -Wl,--icf=all"


def frames_in(binary, function, *files):
    """The frames at each address of a function."""
    listed = re.search(rf"^(\w+) (\w+) . {function}$", output("nm", "-S", binary), re.M)
    start, size = (int(number, 16) for number in listed.groups())
    return [found["frames"] for found in inspect(range(start, start + size), *files or [binary])]


def names_in(*arguments):
    return {frame[0] for frames in frames_in(*arguments) for frame in frames}


@pytest.fixture(scope="module")
def names_of_symbols(tmp_path_factory):
    """What the functions are called when they are not inlined."""
    binary = tmp_path_factory.mktemp("scopes") / "plain"
    output("g++", "-O0", "-DINLINE=", SCOPES, "-o", binary)
    names = set(
        re.findall(r" [tTW] (.*poll)$", output("c++filt", "-p", input=output("nm", binary)), re.M)
    )
    assert len(names) == 7
    return names


def lambda_places():
    lines = SCOPES.read_text().splitlines()
    return [f"{n}:{line.index('[]') + 2}" for n, line in enumerate(lines, 1) if "[]" in line]


@pytest.mark.parametrize(
    "build",
    ["g++", "g++ -gdwarf-4 -fdebug-types-section", "g++ -flto", "g++ dwz", "clang++"],
)
def test_an_inlined_function_has_the_name_that_its_symbol_would(tmp_path, names_of_symbols, build):
    binary = tmp_path / "scopes"
    output(*build.removesuffix(" dwz").split(), "-O2", "-g", SCOPES, "-o", binary)
    if build.endswith("dwz"):
        output("dwz", binary)
    names = names_in(binary, "main")
    # GCC spells a template's arguments in its own way.
    assert {
        name.replace("main(int, char**)", "main") for name in names if "poll" in name
    } == names_of_symbols

    lambdas = {name for name in names if name.endswith("operator()")}
    assert len(lambdas) == 2
    if build != "clang++":
        assert lambdas == {f"main::{{lambda at {at}}}::operator()" for at in lambda_places()}


@pytest.mark.parametrize(
    "build",
    [
        f"gcc -g -fno-ipa-icf -fuse-ld=gold {FOLD}",
        f"gcc -g -fno-ipa-icf -fuse-ld=mold {FOLD}",
        f"clang -g -fuse-ld=lld {FOLD}",
    ],
    ids=["gold", "mold", "lld"],
)
def test_folded_functions_show_as_several_and_aliases_as_one(tmp_path, build):
    binary = tmp_path / "twins"
    output(*build.split(), "-O2", TWINS, "-o", binary)

    assert {str(frames) for frames in frames_in(binary, "busy")} == {"[['busy | idle', '', 0]]"}
    assert names_in(binary, "(?:busy|idle)_static") == {"busy_static | idle_static"}
    assert names_in(binary, "single") == {"single", "busy_step"}


def test_folded_functions_without_dwarf(tmp_path):
    binary = tmp_path / "twins"
    output("clang", "-O2", "-fuse-ld=lld", *FOLD.split(), TWINS, "-o", binary)
    assert names_in(binary, "busy") == {"busy | idle"}
    assert names_in(binary, "busy_static") == {"busy_static | idle_static"}


def test_a_debug_file_knows_of_a_twin_that_a_stripped_file_does_not(tmp_path):
    full, stripped = tmp_path / "full", tmp_path / "stripped"
    flags = [*FOLD.split(), "-Wl,--export-dynamic-symbol=idle"]
    output("clang", "-O2", "-g", "-fuse-ld=lld", *flags, TWINS, "-o", full)
    output("strip", full, "-o", stripped)
    assert names_in(full, "busy", stripped) == {"idle"}
    assert names_in(full, "busy", stripped, full) == {"busy | idle"}


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_functions_that_gcc_folds_by_itself(tmp_path, debug):
    binary = tmp_path / "twins"
    output("gcc", "-O2", debug, "-D__asm__=", "-Dvolatile(...)=rand()", TWINS, "-o", binary)
    assert names_in(binary, "busy_static") == {"busy_static | idle_static"}
    assert names_in(binary, "single") - {"busy_step"} == {"single"}


def test_many_folded_templates_are_counted_and_constructors_are_not(tmp_path):
    source = """template <int n> __attribute__((noinline)) int get(int *p) { return *p * 3; }
        template <int... n> int all(int *p) { return (get<n>(p) + ...); }
        struct Part { Part(int); int size; };
        __attribute__((noinline)) Part::Part(int n) : size(n * 7) {}
        int main(int n, char **) { return all<0,1,2,3,4,5,6,7,8,9>(&n) + Part(n).size; }"""
    binary = tmp_path / "many"
    flags = ["-std=c++17", "-O2", "-g", "-fuse-ld=lld", *FOLD.split()]
    output("clang++", *flags, "-xc++", "-", "-o", binary, input=source)

    shown = " | ".join(f"get<{n}>" for n in range(8))
    assert names_in(binary, "_Z3getILi9EEiPi") == {f"{shown} | 2 more"}
    ((name, _, line),) = frames_in(binary, "_ZN4PartC1Ei")[0]
    assert (name, line) == ("Part::Part", 4)
