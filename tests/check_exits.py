"""Checks that library code returns errors, and never ends the process."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE_FOLDERS = ("symbolizer", "user")
MAY_EXIT = (
    "user/cli/",
    "user/base/mem.c",  # die_of_memory()
    "user/base/confine.c",  # exit_child()
    "user/record/helper/process.c",  # the main of the helper
    "user/record/helper/jobs.c",  # the main of one of the helper's jobs
    "user/serve/queries.c",  # the main of a query's process
)
EXITS = "_?exit|_Exit|quick_exit|abort|assert|v?errx?|error|error_at_line|exit_child"
COMMENT_OR_LITERAL = r"""/\*[\s\S]*?\*/|//.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""


def exits_in(source: str) -> Iterator[tuple[int, str]]:
    """The line and name of each call that exits. A file may end the children that it forks."""
    code = re.sub(COMMENT_OR_LITERAL, lambda match: "\n" * match[0].count("\n"), source)
    for call in re.finditer(rf"\b({EXITS})\s*\(", code):
        if call[1] != "exit_child" or "fork_child(" not in code:
            yield code.count("\n", 0, call.start()) + 1, call[1]


def find_problems(root: Path) -> Iterator[str]:
    for name in MAY_EXIT:
        if not (root / name).exists():
            yield f"{name} may exit, but does not exist"
    for path in sorted(path for top in SOURCE_FOLDERS for path in (root / top).rglob("*.[ch]")):
        name = str(path.relative_to(root))
        if not name.startswith(MAY_EXIT):
            for line, function in exits_in(path.read_text()):
                yield f"{name}:{line}: library code must return an error, not call {function}()"


if __name__ == "__main__":
    sys.exit("\n".join(find_problems(Path(__file__).resolve().parent.parent)) or None)
