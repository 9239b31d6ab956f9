"""Runs flamelog's reading commands, and asks questions of their output."""

import json
import re
import subprocess

from machines import BUILD, FLAMELOG

# Without the one that `make tools` fetches, a recent Go first takes a minute to compile its own.
PPROF = [BUILD / "pprof"] if (BUILD / "pprof").exists() else ["go", "tool", "pprof"]


def flamelog(*arguments, status=0, **options):
    result = subprocess.run(
        [FLAMELOG, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert status is None or result.returncode == status, result.stderr
    return result


def parse_folded(text):
    lines = {}
    for line in text.split("\n")[:-1]:
        stack, _, weight = line.rpartition(" ")
        lines[stack] = lines.get(stack, 0) + int(weight)
    return lines


def hot_line(source):
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if "the hot line" in line)


class Profile:
    """Folded stacks with their weights. Patterns are regular expressions over whole lines."""

    def __init__(self, lines):
        self.lines = lines
        self.total = sum(lines.values())

    def only(self, pattern):
        return Profile({line: n for line, n in self.lines.items() if re.search(pattern, line)})

    def without(self, pattern):
        return Profile({line: n for line, n in self.lines.items() if not re.search(pattern, line)})

    def user_part(self):
        """Without the kernel frames that an interrupt or a system call adds at the leaf."""
        lines = {}
        for line, weight in self.lines.items():
            cut = re.sub(r";[^;]*_\[k\].*", "", line)
            lines[cut] = lines.get(cut, 0) + weight
        return Profile(lines)

    def share(self, pattern):
        assert self.total, "no samples"
        return self.only(pattern).total / self.total

    def expect(self, pattern, share=0.9, samples=10):
        """That share of at least that many samples has the pattern, within sampling noise."""
        assert self.total >= samples, f"only {self.total} samples:\n{self}"
        least = share - 2 * (share * (1 - share) / self.total) ** 0.5
        assert self.share(pattern) >= max(least, share / 2), (
            f"{self.share(pattern):.0%} match {pattern}:\n{self}"
        )

    def expect_none(self, pattern):
        assert not self.only(pattern).total, f"{pattern} is there:\n{self.only(pattern)}"

    def __str__(self):
        heaviest = sorted(self.lines.items(), key=lambda item: -item[1])[:6]
        return "\n".join(
            f"{weight:6} {line[:200]} ... {line[200:][-200:]}" for line, weight in heaviest
        )


class Archive:
    def __init__(self, path):
        self.path = path

    def read(self, command, *arguments, status=0):
        return flamelog(command, "--dir", self.path, *arguments, status=status)

    def profile(self, *selection, weight="samples"):
        return Profile(parse_folded(self.read("export", "--weight", weight, *selection).stdout))

    def report(self, *arguments):
        return self.json("report", *arguments)

    def json(self, command, *arguments):
        return json.loads(self.read(command, "--json", *arguments).stdout)

    def stat(self, *arguments):
        return self.json("stat", *arguments)

    def rows(self, by, key, *selection):
        """stat's rows, by one of their fields."""
        return {row.get(key): row for row in self.stat("--by", by, *selection)["rows"]}

    def files(self):
        return sorted(self.path.glob("*/*.folded.zst"))
