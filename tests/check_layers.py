"""check_layers.py [ROOT]: checks the tree's shape, and prints each problem that it finds.

An include may point only to its own folder or to a lower layer of layers.txt. No modules may
include each other, where a module is a C file with its header. No folder may be crowded.
"""

import graphlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

MAX_FILES_IN_A_FOLDER = 32
LAYERED_FOLDERS = ("bpf", "symbolizer", "user", "vmlinux")


def read_layers(table: str) -> list[str]:
    """The folders' patterns, lowest first, with braces expanded as a shell does."""
    patterns = []
    for line in table.splitlines():
        # What follows two spaces describes the layer.
        for word in [] if line.startswith("#") else line.split("  ")[0].split():
            start, choices, end = re.fullmatch(r"([^{]*)(?:\{(.*)\})?(.*)", word).groups("")
            patterns += [start + choice + end for choice in choices.split(",")]
    return patterns


def rank_of(folder: Path, layers: list[str]) -> int | None:
    """The folders that one `*` stands for share a rank, so none of them may include another."""
    return next(
        (rank for rank, layer in enumerate(layers) if Path("/", folder).match(f"/{layer}")), None
    )


def includes_of(root: Path, source: Path) -> Iterator[Path]:
    """The project's headers that a file includes, looked for in the compiler's order."""
    for name in re.findall(r'^\s*#\s*include\s*"(.*?)"', (root / source).read_text(), re.M):
        places = [
            Path(os.path.normpath(start / name)) for start in (source.parent, Path(), Path("user"))
        ]
        yield from [place for place in places if (root / place).exists()][:1]


def crowded_folders(root: Path) -> Iterator[str]:
    for top in (*LAYERED_FOLDERS, "tests"):
        for folder, _, files in sorted(os.walk(root / top)):
            if len(files) > MAX_FILES_IN_A_FOLDER and Path(folder).name != "__pycache__":
                yield (
                    f"{Path(folder).relative_to(root)} holds {len(files)} files, "
                    f"and the limit is {MAX_FILES_IN_A_FOLDER}"
                )


def cycles_in(includes: dict[Path, set[Path]]) -> Iterator[str]:
    """It cuts each cycle that it finds, in order to find the next."""
    while True:
        try:
            graphlib.TopologicalSorter(includes).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1]
            yield "these include each other: " + ", ".join(map(str, cycle[1:]))
            includes[cycle[1]].remove(cycle[0])


def bad_includes(root: Path) -> Iterator[str]:
    layers = read_layers((root / "layers.txt").read_text())
    sources = sorted(
        path.relative_to(root) for top in LAYERED_FOLDERS for path in (root / top).rglob("*.[ch]")
    )
    module_includes = defaultdict(set)

    for folder in sorted({source.parent for source in sources}):
        if rank_of(folder, layers) is None:
            yield f"{folder} is not in layers.txt"
    for source in sources:
        own_rank = rank_of(source.parent, layers)
        for header in includes_of(root, source):
            rank = rank_of(header.parent, layers)
            is_lower = rank is not None and (own_rank is None or rank < own_rank)
            if header.parent != source.parent and not is_lower:
                yield f"{source} includes {header}, which is not of a lower layer"
            elif header.with_suffix("") != source.with_suffix(""):
                module_includes[source.with_suffix("")].add(header.with_suffix(""))
    yield from cycles_in(module_includes)


if __name__ == "__main__":
    tree = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parent.parent
    sys.exit("\n".join([*crowded_folders(tree), *bad_includes(tree)]) or None)
