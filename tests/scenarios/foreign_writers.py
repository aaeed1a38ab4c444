"""Writes perf.data and pprof files with chosen contents, by following their specifications."""

import struct

import zstandard
from spec_writer import varint

IP, TID, TIME, ADDR, READ, CHAIN, ID, CPU, PERIOD, STREAM, RAW, BRANCHES = (
    1 << i for i in range(12)
)
USER, KERNEL, EXEC = 2, 1, 1 << 13
USER_MARK, KERNEL_MARK = 2**64 - 512, 2**64 - 128
CPU_CLOCK, CYCLES = (1, 0), (0, 0)


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def record(kind, body=b"", flags=USER):
    return struct.pack("<IHH", kind, flags, 8 + len(body)) + body


def padded(text):
    return text.encode() + bytes(8 - len(text.encode()) % 8)


ROUND = record(68, flags=0)


def compressed(data, piece_bytes, kind):
    packed = zstandard.compress(data)
    pieces = [packed[at : at + piece_bytes] for at in range(0, len(packed), piece_bytes)]
    if kind == 83:
        pieces = [words(len(piece)) + piece + bytes(-len(piece) % 8) for piece in pieces]
    return b"".join(record(kind, piece) for piece in pieces)


class PerfData:
    """Events are (type, config), and have the ids 1, 2, ... All fields up to the stack are used."""

    FIELDS = IP | TID | TIME | ADDR | CHAIN | ID | CPU | PERIOD | STREAM | RAW | BRANCHES

    def __init__(self, *events):
        self.events = events

    def other(self, kind, body, time, flags=USER):
        return record(kind, body + words(0, time, 1, 0, 0), flags)

    def name(self, time, pid, name, flags=EXEC):
        return self.other(3, struct.pack("<II", pid, pid) + padded(name), time, flags)

    def map(self, time, pid, start, path, offset=0, flags=USER):
        body = struct.pack("<II3Q", pid, pid, start, 0x10000, offset) + padded(path)
        return self.other(1, body, time, flags)

    def fork(self, time, pid, parent):
        return self.other(7, struct.pack("<4IQ", pid, parent, pid, parent, time), time)

    def sample(self, time, pid, chain, period, event=1, flags=USER):
        body = words(chain[1], pid << 32 | pid, time, 0xD0, event, 0, 3, period, len(chain), *chain)
        return record(9, body + struct.pack("<II", 4, 0) + words(1, 7, 8, 9), flags)

    def names(self, *names):
        """The feature that describes the events, to be given to `file`."""
        texts = [padded(name) for name in names]
        entries = [bytes(64) + struct.pack("<II", 0, len(text)) + text for text in texts]
        return {12: struct.pack("<II", len(names), 64) + b"".join(entries)}

    def file(self, data, features=None):
        count = len(self.events)
        ids_at, attrs_at = 104, 104 + 8 * count
        attrs = b"".join(
            struct.pack("<II5Q16x", kind, 64, config, 1000, self.FIELDS, 0, 1 << 18)
            + words(ids_at + 8 * i, 8)
            for i, (kind, config) in enumerate(self.events)
        )
        data_at = attrs_at + len(attrs)
        features = dict(sorted((features or {}).items()))
        bits = sum(1 << bit for bit in features)
        header = b"PERFILE2" + words(104, 80, attrs_at, len(attrs), data_at, len(data), 0, 0, bits)
        at, sections = data_at + len(data) + 16 * len(features), b""
        for feature in features.values():
            sections += words(at, len(feature))
            at += len(feature)
        start = header + bytes(24) + words(*range(1, count + 1)) + attrs
        return start + data + sections + b"".join(features.values())


def message(*fields):
    """Each field is (number, value), where a value is bytes or a whole number."""
    return b"".join(
        varint(number << 3 | 2) + varint(len(value)) + value
        if isinstance(value, bytes)
        else varint(number << 3) + varint(value % 2**64)
        for number, value in fields
    )


def profile(types, samples, locations=None, mappings=()):
    """A sample is (names from the root down, values, labels). Nothing is packed or compressed."""
    strings = {"": 0}

    def text(value):
        return strings.setdefault(value, len(strings))

    names = {name: 0 for frames, _, _ in samples for name in frames}
    names = {name: 1000 * i for i, name in enumerate(names, 1)}
    fields = [(1, message((1, text(name)), (2, text(unit)))) for name, unit in types]
    for frames, values, labels in samples:
        parts = [(1, names[name]) for name in reversed(frames)] + [(2, value) for value in values]
        for key, value in labels:
            content = (2, text(value)) if isinstance(value, str) else (3, value)
            parts.append((3, message((1, text(key)), content)))
        fields.append((2, message(*parts)))
    for number, (start, limit, offset, path) in enumerate(mappings, 1):
        fields.append(
            (3, message((1, number), (2, start), (3, limit), (4, offset), (5, text(path))))
        )
    for name, number in names.items():
        place = (locations or {}).get(name, [(4, message((1, number), (2, 7)))])
        fields.append((4, message((1, number), *place)))
        fields.append((5, message((1, number), (3, text(name)))))
    return message(*fields, *((6, value.encode()) for value in strings))
