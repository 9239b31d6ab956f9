"""Makes an earlier day from a grown day's blocks, since growing a whole month would take hours.

The copy is thinned, as such a day would be. It has the same figures and PIDs as the original, but
its own builds, pods and new functions, whose names hold the date.
"""

import os
import time
from pathlib import Path

import block_spec
import zstandard

# The kinds of the parts that hold names: two tables of vitals, and the dictionaries.
NAMING_PARTS = (7, 8, 33, 34)


def date_of(second: int, form: str = "%Y%m%d") -> str:
    return time.strftime(form, time.gmtime(second))


def copy_block(path: Path, archive: Path, shift: int) -> None:
    block = block_spec.read(path.read_bytes())
    old, new = (date_of(block.start + each).encode() for each in (0, shift))
    block.start += shift
    for file in block.files:
        file.name, file.id = file.name.replace(old, new), new + file.id[len(new) :]
    for part in block.parts:
        if part.kind in NAMING_PARTS:
            part.packed = zstandard.compress(zstandard.decompress(part.packed).replace(old, new))
    name = new.decode() + path.name[len(new) :].replace("-60m.block", "-60m.thinned.block")
    copy = archive / date_of(block.start, "%Y-%m-%d") / name
    copy.parent.mkdir(exist_ok=True)
    copy.write_bytes(block_spec.write(block))
    os.utime(copy, (block.start, block.start))


def copy_day(day: Path, days_back: int) -> None:
    for path in day.glob("*.block"):
        copy_block(path, day.parent, -86400 * days_back)
