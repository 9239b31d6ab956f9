"""A second reader and writer of archive files, made from docs/format.md alone."""

import json
import struct
import uuid
from collections import defaultdict
from dataclasses import dataclass, field

import xxhash
import zstandard

HEADER = struct.Struct("<II4sHHQ")
MAGIC = 0x184D2A5C
VERSION = 2
SUMMARY, COLUMNS, VITALS = 1, 2, 3
COUNT, LEVEL, TEXT = 0, 1, 2
SIGNED = {6, 9, 11, 14, 16, 19, 21, 22}
FIRST_COUNTER = 32
PERIOD = 10_000_000


@dataclass
class Row:
    frames: list  # (name, module path), from the thread's name to the leaf
    slice: int = 0
    samples: int = 1
    weight: int = 0
    pid: int = 1
    tid: int = 1
    cgroup: str = "/"
    cpu: int = 0
    mixed: int = 0
    source: tuple = ("", 0)
    counters: list = field(default_factory=list)
    address: int = 0
    program: tuple = ("", "")  # its path and its build ID; only written


@dataclass
class Series:
    name: str
    subject: str
    kind: int
    points: list  # (start, end, value), in milliseconds from the start of the minute


@dataclass
class Segment:
    summary: dict
    rows: list


def take_number(data, at, signed=False):
    value = shift = 0
    while True:
        byte = data[at]
        at, value, shift = at + 1, value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            return value - (1 << shift if signed and byte & 0x40 else 0), at


def numbers(data, signed):
    at = 0
    while at < len(data):
        value, at = take_number(data, at, signed)
        yield value


def number_bytes(value, signed=False):
    fits = -0x40 <= value < 0x40 if signed else value < 0x80
    if fits:
        return bytes([value & 0x7F])
    return bytes([value & 0x7F | 0x80]) + number_bytes(value >> 7, signed)


def take_skippable(data):
    magic, size, tag, version, content, checksum = HEADER.unpack_from(data)
    packed = data[HEADER.size : 8 + size]
    assert (magic, tag) == (MAGIC, b"FLOG") and version in (1, 2)
    assert xxhash.xxh3_64_intdigest(packed, seed=version << 16 | content) == checksum
    return content, zstandard.decompress(packed), data[8 + size :]


def skippable(content, payload=b"", version=VERSION, packed=None):
    packed = packed or zstandard.compress(payload)
    checksum = xxhash.xxh3_64_intdigest(packed, seed=version << 16 | content)
    return HEADER.pack(MAGIC, 16 + len(packed), b"FLOG", version, content, checksum) + packed


def unpack(data):
    """All that a file holds, decompressed."""
    content = b""
    while data:
        if HEADER.unpack_from(data)[0] == MAGIC:
            _, payload, data = take_skippable(data)
        else:
            unpacker = zstandard.ZstdDecompressor().decompressobj()
            payload, data = unpacker.decompress(data), unpacker.unused_data
        content += payload
    return content


def read_rows(summary, text, raw):
    column = {n: numbers(raw.get(n, b""), n in SIGNED) for n in range(2, 48)}
    strings = raw[1].decode().split("\0")
    modules = [strings[path] for path in list(column[2])[::2]]
    tasks, sites, pid, line = [], [], 0, 0
    for step, tid, cgroup in zip(column[5], column[6], column[7], strict=True):
        pid += step
        tasks.append((pid, pid + tid, strings[cgroup]))
    for file, step in zip(column[10], column[11], strict=True):
        line += step
        sites.append((strings[file], line))
    switches, position = {}, 0
    for step in column[4]:
        position += step
        switches[position] = next(column[4])

    rows, module_of, position, task, site = [], {}, 0, 0, 0
    last_task, last_site = {}, {}
    for folded in text.split("\n")[:-1]:
        frames, slice_number = [], 0
        for name in folded.rpartition(" ")[0].split(";"):
            if name not in module_of:
                module_of[name] = next(column[3])
            module_of[name] = switches.get(position, module_of[name])
            frames.append((name, modules[module_of[name]]))
            position += 1
        for _ in range(next(column[12])):
            slice_number += next(column[13])
            if raw.get(14):
                task += next(column[14])
                site += next(column[16])
            else:
                task = last_task[slice_number] = last_task.get(slice_number, 0) + next(column[21])
                site = last_site[name] = last_site.get(name, 0) + next(column[22])
            samples = next(column[18])
            weight = samples * summary["period"] + next(column[19])
            counters = [next(column[FIRST_COUNTER + i]) for i in range(len(summary["counters"]))]
            where = (*tasks[task], next(column[15]), next(column[17]), sites[site])
            rows.append(Row(frames, slice_number, samples, weight, *where, counters))
    return rows


def read(data):
    segments = []
    while data:
        _, summary, data = take_skippable(data)
        summary = json.loads(summary)
        body, data = data[: summary["body_bytes"]], data[summary["body_bytes"] :]
        unpacker = zstandard.ZstdDecompressor().decompressobj()
        text, rest = unpacker.decompress(body).decode(), unpacker.unused_data
        assert xxhash.xxh3_64_hexdigest(body[: len(body) - len(rest)]) == summary["text_checksum"]
        raw = {}
        while rest:
            content, payload, rest = take_skippable(rest)
            at = 0
            while content == COLUMNS and at < len(payload):
                number, at = take_number(payload, at)
                size, at = take_number(payload, at)
                raw[number], at = payload[at : at + size], at + size
        segments.append(Segment(summary, read_rows(summary, text, raw)))
    return segments


def number_in(table, key):
    """Its place in the table, to which a new key is added."""
    return table.setdefault(key, len(table))


def task_of(row):
    return row.pid, row.tid, row.cgroup, row.program


def site_of(row):
    return row.address, *row.source


def write_tasks(rows, column, strings, modules):
    """Returns the number of each task."""
    tasks, last_pid = sorted(set(map(task_of, rows))), 0
    for pid, tid, cgroup, program in tasks:
        column[5].append(pid - last_pid)
        column[6].append(tid - pid)
        column[7].append(number_in(strings, cgroup))
        column[20].append(number_in(modules, program))
        last_pid = pid
    return {task: number for number, task in enumerate(tasks)}


def write_sites(rows, column, strings):
    """Returns the number of each site."""
    sites, last_address, last_line = sorted(set(map(site_of, rows))), 0, 0
    for address, file, line in sites:
        column[8].append(0)
        column[9].append(address - last_address)
        column[10].append(number_in(strings, file))
        column[11].append(line - last_line)
        last_address, last_line = address, line
    return {site: number for number, site in enumerate(sites)}


def write_frame_modules(stacks, column, modules):
    module_of, last_switch = {}, 0
    for position, (name, path) in enumerate(frame for stack in stacks for frame in stack):
        module = number_in(modules, (path, ""))
        if name not in module_of:
            column[3].append(module)
        elif module_of[name] != module:
            column[4] += [position - last_switch, module]
            last_switch = position
        module_of[name] = module


def write_columns(rows, version):
    """As the recorder does, it writes each stack, task and site once. Returns text and columns."""
    column, strings, modules = defaultdict(list), {"": 0}, {("", ""): 0}
    tasks, sites = write_tasks(rows, column, strings, modules), write_sites(rows, column, strings)
    rows_of = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.slice):
        rows_of[tuple(row.frames)].append(row)
    stacks = sorted(rows_of)
    write_frame_modules(stacks, column, modules)

    task_steps, site_steps = (column[14], column[16]) if version == 1 else (column[21], column[22])
    lines, last_task, last_site = [], {}, {}
    for stack in stacks:
        last_slice = line_weight = 0
        for row in rows_of[stack]:
            # Version 1 steps from the row before, whatever its slice and its leaf are.
            slice_number, leaf = (None, None) if version == 1 else (row.slice, stack[-1][0])
            task, site = tasks[task_of(row)], sites[site_of(row)]
            weight = row.weight or row.samples * PERIOD
            column[13].append(row.slice - last_slice)
            task_steps.append(task - last_task.get(slice_number, 0))
            site_steps.append(site - last_site.get(leaf, 0))
            column[15].append(row.cpu)
            column[17].append(row.mixed)
            column[18].append(row.samples)
            column[19].append(weight - row.samples * PERIOD)
            for number, value in enumerate(row.counters, FIRST_COUNTER):
                column[number].append(value)
            last_slice, last_task[slice_number], last_site[leaf] = row.slice, task, site
            line_weight += weight
        column[12].append(len(rows_of[stack]))
        lines.append(f"{';'.join(name for name, _ in stack)} {line_weight}\n")
    column[2] = [number_in(strings, text) for module in modules for text in module]
    return "".join(lines), join_columns(strings, column, SIGNED)


def column_bytes(values, signed):
    # Most columns hold only numbers that are their own encoding, and this is much faster for them.
    if min(values, default=0) >= 0 and max(values, default=0) < 0x40:
        return bytes(values)
    return b"".join(number_bytes(value, signed) for value in values)


def join_columns(strings, column, signed):
    raw = {number: column_bytes(values, number in signed) for number, values in column.items()}
    raw[1] = "".join(f"{value}\0" for value in strings).encode()
    return b"".join(number_bytes(n) + number_bytes(len(raw[n])) + raw[n] for n in sorted(raw))


def vitals_frame(all_series, version=VERSION):
    column, strings = {n: [] for n in range(2, 10)}, {"": 0}

    def string(value):
        return number_in(strings, value)

    for series in all_series:
        head = [string(series.name), string(series.subject), series.kind, 1, len(series.points)]
        for number, value in enumerate(head, 2):
            column[number].append(value)
        last_end = last_value = 0
        for start, end, value in series.points:
            column[7].append(start - last_end)
            column[8].append(end - start)
            column[9].append(string(value) if series.kind == TEXT else value - last_value)
            last_end, last_value = end, value if series.kind == LEVEL else 0
    return skippable(VITALS, join_columns(strings, column, {7, 9}), version)


def write(minute, rows, version=VERSION, extra_frames=b"", **fields):
    text, columns = write_columns(rows, version)
    packed_text = zstandard.compress(text.encode(errors="surrogateescape"))
    body = packed_text + skippable(COLUMNS, columns, version) + extra_frames
    stored = sum(row.samples for row in rows)
    summary = {
        **{"id": uuid.uuid4().hex, "host": "web-1", "event": "cpu-clock", "unit": "nanoseconds"},
        **{"minute": minute, "slice_ns": 10**9, "period": PERIOD, "spans": [[0, 60 * 10**9]]},
        **{"seen": stored + sum(fields.get("lost", {}).values()), "stored": stored},
        **{"counters": [], "body_bytes": len(body)},
        "text_checksum": xxhash.xxh3_64_hexdigest(packed_text),
        **fields,
    }
    return skippable(SUMMARY, json.dumps(summary).encode(), version) + body
