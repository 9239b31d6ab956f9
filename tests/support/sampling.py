"""Archives with the noise that sampling gives, from a seed."""

import random
from collections import Counter

from known_archive import add_minute, row
from profiles import Archive

HERTZ = 99
STEADY = {f"app;main;serve;part_{n};step_{n % 7}": 1 / (n + 1) for n in range(40)}


def sample_minutes(path, seed, minutes, shares_at=lambda second: STEADY, first=0, cpus=1):
    """`shares_at` gives the stacks that run in a second, with their weights. None is idle."""
    path.mkdir(exist_ok=True)
    archive, chance = Archive(path), random.Random(seed)
    for minute in range(first, first + minutes):
        rows = []
        for second in range(60):
            shares = shares_at(60 * minute + second)
            drawn = Counter(chance.choices(list(shares), list(shares.values()), k=HERTZ * cpus))
            rows += [row(line, samples, slice=second) for line, samples in drawn.items() if line]
        add_minute(archive, rows, number=minute)
    return archive
