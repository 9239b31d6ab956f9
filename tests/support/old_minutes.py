"""Finished minutes from the past, as a recorder would have left them then."""

import os
import time

import format_spec


def add_old_minute(archive, age, padding=0, folder="", suffix=""):
    second = int(time.time() - age) // 60 * 60
    day, name = time.strftime("%Y-%m-%d %Y%m%dT%H%M%SZ", time.gmtime(second)).split()
    path = archive.path / day / folder / f"{name}{suffix}.folded.zst"
    path.parent.mkdir(parents=True, exist_ok=True)
    filler = format_spec.skippable(99, os.urandom(padding))
    path.write_bytes(format_spec.write(second, [], extra_frames=filler))
    os.utime(path, (second + 60, second + 60))
    return path


def ages_up_to(oldest):
    """Few minutes, whose gaps are short enough to count in full."""
    return [round(60 * 1.5**step) for step in range(40) if 60 * 1.5**step < oldest]


def add_history(archive, oldest, shift=0):
    """`shift` is how far the clock has been set ahead since."""
    return [add_old_minute(archive, age + shift) for age in ages_up_to(oldest)]
