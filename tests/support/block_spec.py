"""Reads and writes a block's index and parts, as docs/format.md describes them."""

import struct
from dataclasses import dataclass

import xxhash
import zstandard
from format_spec import number_bytes, take_number

HEADER = struct.Struct("<8sIIQ")
TAG, VERSION, ID_LENGTH = b"FLOGBLCK", 1, 32


@dataclass
class File:
    name: bytes
    numbers: list  # its minute in the block, 1, its mtime, its size and its flags
    id: bytes


@dataclass
class Part:
    kind: int
    first_minute: int
    minutes: int
    packed: bytes


@dataclass
class Block:
    start: int
    files: list
    parts: list


def take_numbers(index, at, *signs):
    numbers = []
    for signed in signs:
        number, at = take_number(index, at, signed)
        numbers.append(number)
    return numbers, at


def read(content):
    tag, version, size, checksum = HEADER.unpack_from(content)
    offset = HEADER.size + size
    assert (tag, version) == (TAG, VERSION)
    assert xxhash.xxh3_64_intdigest(content[HEADER.size : offset]) == checksum
    index = zstandard.decompress(content[HEADER.size : offset])
    (start, count), at = take_numbers(index, 0, False, False)
    block = Block(start, [], [])
    for _ in range(count):
        name = index[at : index.index(0, at)]
        numbers, at = take_numbers(index, at + len(name) + 1, False, False, True, False, False)
        block.files.append(File(name, numbers, index[at : at + ID_LENGTH]))
        at += ID_LENGTH
    while at < len(index):
        (*place, size), at = take_numbers(index, at, False, False, False, False)
        block.parts.append(Part(*place, content[offset : offset + size]))
        assert xxhash.xxh3_64_digest(block.parts[-1].packed)[::-1] == index[at : at + 8]
        at, offset = at + 8, offset + size
    assert offset == len(content)
    return block


def write(block):
    index = number_bytes(block.start) + number_bytes(len(block.files))
    for file in block.files:
        numbers = (number_bytes(number, place == 2) for place, number in enumerate(file.numbers))
        index += file.name + b"\0" + b"".join(numbers) + file.id
    for part in block.parts:
        place = (part.kind, part.first_minute, part.minutes, len(part.packed))
        index += b"".join(map(number_bytes, place)) + xxhash.xxh3_64_digest(part.packed)[::-1]
    packed = zstandard.compress(index)
    header = HEADER.pack(TAG, VERSION, len(packed), xxhash.xxh3_64_intdigest(packed))
    return b"".join([header, packed, *(part.packed for part in block.parts)])
