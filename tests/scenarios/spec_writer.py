"""Writes recordings with chosen contents, by following docs/format.md."""

import hashlib
import re
import struct
import zlib

import zstandard

WORD = (1 << 64) - 1
START = 10**12
TYPES = "bool i32 u32 i64 u64 f64 string enum address time duration stack".split()
SAMPLE_COLUMNS = "time:time process:u32 thread:u32 cpu:i32 stack:stack weight:duration"


def varint(value):
    return bytes([value & 127 | 128]) + varint(value >> 7) if value > 127 else bytes([value])


def text(value):
    return value.encode(errors="surrogateescape") + b"\0"


def chunk(kind, payload=b"", subject=0, count=0, times=(0, 0)):
    stored = zstandard.compress(payload) if payload else b""
    fields = (kind, subject, count, len(stored), len(payload), zlib.crc32(stored), *times)
    header = struct.pack("<4s6I2Q", b"\xf5kyc", *fields)
    return header + struct.pack("<I", zlib.crc32(header)) + stored


def fixed_column(values):
    packed = struct.pack(f"<{len(values)}Q", *values)
    body = b"\0\x08" + b"".join(packed[plane::8] for plane in range(8))
    return struct.pack("<BI", 0, len(body)) + body


class Recording:
    """Columns are "name:type" or "name:state|state". Times count from the start. A stack is a list
    of frames from the root down, each "function", "function@image" or "function>inlined". A
    backslash keeps a ">" in a name."""

    def __init__(self, threads=("main",), image="app"):
        self.image = image
        self.ids = {"strings": {"": 0}, "images": {}, "frames": {}, "stacks": {}}
        self.tables = {}
        self.add(
            "kymo_process_events",
            "time:time process:u32 pid:u32 name:string",
            [(0, 1, 100, "app")],
        )
        self.add(
            "kymo_thread_events",
            "time:time thread:u32 process:u32 tid:u32 name:string",
            [(0, i + 1, 1, 100 + i, name) for i, name in enumerate(threads)],
        )

    def intern(self, kind, key):
        ids = self.ids[kind]
        return ids.setdefault(key, len(ids) + (kind != "strings"))

    def encode(self, kind, value):
        if kind == "stack":
            stack = 0
            for frame in value:
                stack = self.intern("stacks", (stack, self.intern("frames", frame)))
            return stack
        if kind == "f64":
            return struct.unpack("<Q", struct.pack("<d", value))[0]
        if kind == "string":
            return self.intern("strings", value)
        if kind not in TYPES:
            return kind.split("|").index(value)
        return (value + (START if kind == "time" else 0)) & WORD

    def add(self, name, columns, rows):
        columns = [column.rsplit(":", 1) for column in columns.split()]
        rows = [[self.encode(kind, v) for (_, kind), v in zip(columns, row)] for row in rows]
        self.tables[name] = columns, sorted(rows) if columns[0][1] == "time" else rows
        return self

    def samples(self, weights, period=1_000_000):
        """Adds, for each "a;b;c", that many samples of the first thread, one after another."""
        stacks = [line.split(";") for line, count in weights.items() for _ in range(count)]
        rows = [(i * period, 1, 1, 0, stack, period) for i, stack in enumerate(stacks)]
        return self.add("kymo_samples", SAMPLE_COLUMNS, rows)

    def add_dictionaries(self):
        frames = [(i, *name.partition("@")[::2]) for name, i in self.ids["frames"].items()]
        rows = [(i, self.intern("images", image or self.image), 16 * i) for i, _, image in frames]
        self.add("kymo_frames", "id:u32 image:u32 offset:address", rows)
        symbols = [
            (i, depth, function.replace(r"\>", ">"))
            for i, name, _ in frames
            for depth, function in enumerate(re.split(r"(?<!\\)>", name))
        ]
        self.add("kymo_symbols", "frame:u32 depth:u32 function:string", symbols)
        images = [(i, f"/nowhere/{name}") for name, i in self.ids["images"].items()]
        self.add("kymo_images", "id:u32 path:string", images)
        stacks = [(i, *key) for key, i in self.ids["stacks"].items()]
        self.add("kymo_stacks", "id:u32 parent:u32 frame:u32", stacks)

    def save(self, kymo, name="profile.kymo", chunk_rows=700):
        self.add_dictionaries()
        identity = hashlib.md5(name.encode()).digest()
        header = struct.pack(
            "<8sHH16s16xQQ64x", b"\x89KYMO\r\n\x1a", 1, 0, identity, 10**18, START
        )
        parts = [header, struct.pack("<I", zlib.crc32(header))]
        strings = list(self.ids["strings"])[1:]
        parts.append(chunk(2, b"".join(map(text, strings)), 1, len(strings)))
        end = START
        for number, (table, (columns, rows)) in enumerate(self.tables.items(), 1):
            parts.append(chunk(1, varint(number) + schema(table, columns), count=1))
            for first in range(0, len(rows), chunk_rows):
                some = rows[first : first + chunk_rows]
                times = (some[0][0], some[-1][0]) if columns[0][1] == "time" else (0, 0)
                payload = b"".join(map(fixed_column, zip(*some)))
                parts.append(chunk(3, payload, number, len(some), times))
                end = max(end, times[1] + 1)
        kymo.write(name, b"".join(parts) + chunk(5, times=(end, end)))
        return name


def schema(table, columns):
    out = text(table) + text(f"About {table}") + b"\0" + varint(len(columns))
    for name, kind in columns:
        states = [] if kind in TYPES else kind.split("|")
        unit = "ns" if kind in ("time", "duration") else "bytes" if name == "size" else ""
        out += text(name) + varint(TYPES.index("enum" if states else kind))
        out += text(unit) + text(f"About {name}") + varint(len(states))
        out += b"".join(text(state) + text(f"About {state}") for state in states)
    return out
