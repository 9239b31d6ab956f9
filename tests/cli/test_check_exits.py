"""The check that library code never exits must be able to fail."""

import runpy
from pathlib import Path

import pytest

CHECK = runpy.run_path(Path(__file__).parents[1] / "check_exits.py")


@pytest.mark.parametrize(
    ("name", "code", "culprit"),
    [
        ("user/store/a.c", "exit(1);", "exit"),
        ("symbolizer/a.h", "if (c == '\"') abort(); /* \" */", "abort"),
        ("user/store/a.c", "exit_child(0);", "exit_child"),
        ("user/store/a.c", "if (!fork_child()) _exit(0);", "_exit"),
        ("user/store/a.c", "if (!fork_child()) exit_child(0);", None),
        ("user/store/a.c", 'log_error("exit(1)"); /* exit(1) */', None),
        ("user/cli/a.c", "exit(1);", None),
    ],
)
def test_an_exit_is_reported_only_in_library_code(tmp_path, name, code, culprit):
    for path in [tmp_path / each for each in (*CHECK["MAY_EXIT"], name)]:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix:
            path.touch()
        else:
            path.mkdir(exist_ok=True)
    (tmp_path / name).write_text(f"/*\n */\n{code}\n")
    expected = [f"{name}:3: library code must return an error, not call {culprit}()"]
    assert list(CHECK["find_problems"](tmp_path)) == (expected if culprit else [])
