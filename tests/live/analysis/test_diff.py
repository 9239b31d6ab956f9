"""`diff` on a real recording."""


def test_two_builds_are_compared(box):
    box.compile("timing.c")
    box.compile("spinner.c")
    box.run("$RECORD -- bash -c './timing split 1; ./spinner 1'")
    builds = {
        name: row["build_id"][:8] for name, row in box.archive.rows("process", "comm").items()
    }
    rows = box.archive.json(
        "diff", "--base", f"build={builds['timing']}", "--new", f"build={builds['spinner']}"
    )["rows"]
    changes = {row["symbol"]: row["self"]["change"] for row in rows}
    assert changes["inner"] > 0 > changes["three_parts"]
