"""Reads whole recordings by following docs/format.md. It shares no code with kymo."""

import itertools
import struct
import zlib

import zstandard

WORD = (1 << 64) - 1
STRING_TYPE, ENUM_TYPE = 6, 7


class Bytes:
    def __init__(self, data):
        self.data = data
        self.at = 0

    def take(self, size):
        self.at += size
        return self.data[self.at - size : self.at]

    def varint(self):
        value = 0
        for shift in itertools.count(0, 7):
            (byte,) = self.take(1)
            value |= (byte & 127) << shift
            if byte < 128:
                return value

    def text(self):
        return self.take(self.data.index(0, self.at) + 1 - self.at)[:-1].decode(errors="replace")

    def planes(self, count):
        base = unzigzag(self.varint())
        planes = [self.take(count) for _ in range(self.take(1)[0])]
        return [
            (base + int.from_bytes(bytes(p[i] for p in planes), "little")) & WORD
            for i in range(count)
        ]

    def column(self, count):
        encoding, size = struct.unpack("<BI", self.take(5))
        body = Bytes(self.take(size))
        if encoding == 0:
            return body.planes(count)
        first = body.varint()
        if encoding == 1:
            steps = map(unzigzag, body.planes(count - 1))
            return [value & WORD for value in itertools.accumulate(steps, initial=first)]
        distinct = body.planes(first)
        return [distinct[index] for index in body.planes(count)]


def unzigzag(value):
    return (value >> 1) ^ -(value & 1)


def chunks(content):
    file = Bytes(content)
    header = file.take(128)
    assert header[:10] == b"\x89KYMO\r\n\x1a\x01\x00"
    assert header[124:] == struct.pack("<I", zlib.crc32(header[:124]))
    while header := file.take(48):
        sync, kind, subject, count, stored, plain, crc, _, _, own_crc = struct.unpack(
            "<4s6I2QI", header
        )
        payload = file.take(stored)
        assert (sync, crc, own_crc) == (b"\xf5kyc", zlib.crc32(payload), zlib.crc32(header[:44]))
        yield kind, subject, count, Bytes(zstandard.decompress(payload, plain) if stored else b"")


def read_schema(payload):
    name, _, _ = payload.text(), payload.text(), payload.varint()
    columns = []
    for _ in range(payload.varint()):
        column, kind, _, _ = payload.text(), payload.varint(), payload.text(), payload.text()
        states = [(payload.text(), payload.text())[0] for _ in range(payload.varint())]
        columns.append((column, kind, states))
    return name, columns


def last_rows_offset(content, table):
    """Returns where the last chunk with rows of a table begins."""
    offset, names, starts = 128, {}, {}
    for kind, subject, count, payload in chunks(content):
        for _ in range(count if kind == 1 else 0):
            table_id = payload.varint()
            names[table_id] = read_schema(payload)[0]
        if kind == 3:
            starts[names[subject]] = offset
        offset += 48 + struct.unpack_from("<I", content, offset + 16)[0]
    return starts[table]


def read(path):
    """Returns each table's rows, as dictionaries. It fails on a reference to a later chunk."""
    schemas, strings, tables = {}, {0: ""}, {}
    for kind, subject, count, payload in chunks(path.read_bytes()):
        if kind == 1:
            for _ in range(count):
                table_id = payload.varint()
                schemas[table_id] = read_schema(payload)
        elif kind == 2:
            strings |= {subject + i: payload.text() for i in range(count)}
        elif kind == 3:
            name, columns = schemas[subject]
            rows = [{} for _ in range(count)]
            for column, column_type, states in columns:
                names = {STRING_TYPE: strings, ENUM_TYPE: states}.get(column_type)
                for row, value in zip(rows, payload.column(count)):
                    row[column] = value if names is None else names[value]
            tables.setdefault(name, []).extend(rows)
    return tables
