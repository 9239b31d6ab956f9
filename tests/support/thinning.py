"""Thins an archive's files as docs/format.md describes, where a size limit would be too blunt."""


def keep_block(path):
    return path.rename(path.with_suffix(".thinned.block"))


def thin_to_five_minutes(archive, spared=()):
    """Compacts it, and leaves the blocks of hours and days. `spared` has paths of minutes."""
    archive.read("compact")
    for block in archive.path.glob("*/*-60m.block"):
        keep_block(block)
    for minute in archive.path.glob("*/*.folded.zst"):
        if minute not in spared:
            minute.unlink()


def thin_to_hours(archive, spared=()):
    """Leaves only the days' blocks."""
    thin_to_five_minutes(archive, spared)
    for block in archive.path.glob("*/*-1440m.block"):
        keep_block(block)
    for block in archive.path.glob("*/*-60m.thinned.block"):
        block.unlink()
