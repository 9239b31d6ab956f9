"""`top` on running programs, in tmux."""

from contextlib import closing

from machines import FLAMELOG
from terminal import Terminal


def test_top_samples_by_itself_and_leaves_nothing(on_host):
    on_host.compile("spinner.c", "-g")
    (on_host.path / "tmp").mkdir()
    command = f"./spinner 40 & TMPDIR=$PWD/tmp FLAMELOG_DIR=none {FLAMELOG} top --pid $! && kill $!"
    with closing(Terminal(on_host.path, command)) as top:
        top.expect(r"\Alive.*Symbol *\n[^\n]*spinner +\[\.\] inner")
        top.press("a")
        top.expect(r"Instructions of inner.*\d+\.\d\d% +\d+ +[0-9a-f]+  \w+")
        top.press("q")
        top.expect("status 0")
    assert not list((on_host.path / "tmp").iterdir())


def test_top_follows_a_running_recorder(on_host):
    on_host.compile("timing.c")
    on_host.compile("spinner.c")
    script = "./spinner 60 & until [ -e go ]; do sleep 0.1; done; kill $!; exec ./timing split 60"
    record = (
        f"{FLAMELOG} record --dir archive --cache {on_host.cache} --drain 1s -- sh -c '{script}'"
    )
    wait = "until ls archive/*/*.open; do sleep 0.1; done"
    command = f"{record} 2>log & {wait}; FLAMELOG_DIR=archive {FLAMELOG} top -I 2s; kill $!; wait"
    with closing(Terminal(on_host.path, command)) as top:
        top.expect(r"\Alive.*inner")
        (on_host.path / "go").touch()
        top.expect(r"\Alive(?!.*inner).*three_parts")
        top.press("Home")
        top.expect(r"\Apast.*inner")
        top.press("q")
        top.expect("status 0")
