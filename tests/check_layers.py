"""Checks the includes against layers.txt: none points upward, and no modules form a cycle."""

import graphlib
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

MAX_FILES_IN_A_FOLDER = 32
SOURCE_FOLDERS = ("bpf", "symbolizer", "user", "vmlinux")


def read_layers(table):
    """The folders in order. Those that a `*` stands for share a rank, and so never meet."""
    patterns = []
    for line in table.splitlines():
        for word in [] if line.startswith("#") else line.split("  ")[0].split():
            start, choices, end = re.fullmatch(r"([^{]*)(?:\{(.*)\})?(.*)", word).groups("")
            patterns += [start + choice + end for choice in choices.split(",")]
    return patterns


def rank_of(folder, layers):
    return next(
        (rank for rank, layer in enumerate(layers) if Path("/", folder).match(f"/{layer}")), None
    )


def includes_of(root, source):
    for name in re.findall(r'^#include "(.*)"', (root / source).read_text(), re.M):
        places = [Path(name), Path("user", name), source.parent / name]
        yield from [place for place in places if (root / place).exists()][:1]


def find_problems(root):
    layers = read_layers((root / "layers.txt").read_text())
    sources = [
        path.relative_to(root) for top in SOURCE_FOLDERS for path in (root / top).rglob("*.[ch]")
    ]
    modules = defaultdict(set)

    for folder, count in sorted(Counter(source.parent for source in sources).items()):
        if rank_of(folder, layers) is None:
            yield f"{folder} is not in layers.txt"
        if count > MAX_FILES_IN_A_FOLDER:
            yield f"{folder} has {count} files"
    for source in sorted(sources):
        for header in includes_of(root, source):
            ranks = rank_of(source.parent, layers), rank_of(header.parent, layers)
            if header.parent != source.parent and None not in ranks and ranks[1] >= ranks[0]:
                yield f"{source} includes {header}, which is not of a lower layer"
            elif header.stem != source.stem or header.parent != source.parent:
                modules[source.with_suffix("")].add(header.with_suffix(""))
    while True:
        try:
            return graphlib.TopologicalSorter(modules).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            yield "these include each other: " + ", ".join(map(str, cycle[1:]))
            modules[cycle[1]].remove(cycle[0])


if __name__ == "__main__":
    sys.exit("\n".join(find_problems(Path(__file__).resolve().parent.parent)) or None)
