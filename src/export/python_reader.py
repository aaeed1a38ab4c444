"""Reads kymo recordings. Printed by `kymo schema --python`; needs only the zstandard package.

    for row in read("profile.kymo", "kymo_samples"):
        print(row.time, row.weight)

TABLES has the tables that it knows, and each has a documented class of rows below. Times are
nanoseconds since the recording began. A stack is an `id` in the table kymo_stacks.
"""

import array
import enum
import itertools
import os
import struct
import sys
import warnings
import zlib
from typing import Any, BinaryIO, Iterator, NamedTuple, Optional, Union

import zstandard

FORMAT_VERSION = (1, 0)


class RecordingError(ValueError):
    """The file is no recording, or not one with the tables that this module was made for."""


class State(str, enum.Enum):
    """A state of an enum. It equals its name as the program spelt it."""

    def __str__(self) -> str:
        return str(self._value_)


class Column(NamedTuple):
    name: str
    code: int
    states: Optional[type[State]]


class Table(NamedTuple):
    row: Any
    columns: list[Column]


TABLES: dict[str, Table] = {}

_MAGIC = b"\x89KYMO\r\n\x1a"
_SYNC = b"\xf5kyc"
_FILE_HEADER_BYTES = 128
_CHUNK_HEADER = struct.Struct("<4s6I2QI")
_MAX_PAYLOAD_BYTES = 64 << 20
_WORD = (1 << 64) - 1
_SCHEMAS, _STRINGS, _ROWS, _MEMBER = 1, 2, 3, 6
_BOOL, _I32, _I64, _F64, _STRING, _ENUM, _TIME = 0, 1, 3, 5, 6, 7, 9
_FIXED, _DELTA = 0, 1

_Shape = list[tuple[str, int, list[str]]]


def _unzigzag(value: int) -> int:
    return (value >> 1) ^ -(value & 1)


class _Payload:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def take(self, size: int) -> bytes:
        self.at += size
        return self.data[self.at - size : self.at]

    def varint(self) -> int:
        value = shift = 0
        while (byte := self.take(1)[0]) >= 128:
            value |= (byte & 127) << shift
            shift += 7
        return value | byte << shift

    def text(self) -> str:
        return self.take(self.data.index(0, self.at) + 1 - self.at)[:-1].decode(errors="replace")

    def planes(self, count: int) -> list[int]:
        base = _unzigzag(self.varint())
        spread = bytearray(8 * count)
        for place in range(self.take(1)[0]):
            spread[place::8] = self.take(count)
        words = array.array("Q", spread)
        if sys.byteorder == "big":
            words.byteswap()
        return [(base + word) & _WORD for word in words] if base else words.tolist()

    def column(self, count: int) -> list[int]:
        encoding, size = struct.unpack("<BI", self.take(5))
        body = _Payload(self.take(size))
        if encoding == _FIXED:
            return body.planes(count)
        first = body.varint()
        if encoding == _DELTA:
            steps = [(step >> 1) ^ -(step & 1) for step in body.planes(count - 1)]
            return [value & _WORD for value in itertools.accumulate(steps, initial=first)]
        distinct = body.planes(first)
        return [distinct[index] for index in body.planes(count)]

    def schema(self) -> tuple[int, str, _Shape]:
        table_id, name, _, _ = self.varint(), self.text(), self.text(), self.varint()
        shape = []
        for _ in range(self.varint()):
            column, code, _, _ = self.text(), self.varint(), self.text(), self.text()
            states = [(self.text(), self.text())[0] for _ in range(self.varint())]
            shape.append((column, code, states))
        return table_id, name, shape


def _start_of(header: bytes, path: str) -> int:
    if header[:8] != _MAGIC or len(header) < _FILE_HEADER_BYTES:
        raise RecordingError(f"{path}: not a kymo recording")
    (major,) = struct.unpack_from("<H", header, 8)
    if major > FORMAT_VERSION[0]:
        raise RecordingError(
            f"{path}: written by format {major}, and this module reads up to {FORMAT_VERSION[0]}; "
            "make it again with 'kymo schema --python'"
        )
    return int.from_bytes(header[52:60], "little")


def _skip_damage(file: BinaryIO, offset: int) -> None:
    warnings.warn(f"{file.name}: skipped damaged data, so rows may be missing", stacklevel=2)
    while True:
        file.seek(offset + 1)
        block = file.read(1 << 16)
        if _SYNC in block:
            file.seek(offset + 1 + block.index(_SYNC))
        if _SYNC in block or len(block) <= len(_SYNC):
            return
        offset += len(block) - len(_SYNC)


def _chunks(file: BinaryIO) -> Iterator[tuple[int, int, int, bytes]]:
    """Gives the kind, subject, count and stored payload of each whole chunk."""
    while len(header := file.read(_CHUNK_HEADER.size)) == _CHUNK_HEADER.size:
        offset = file.tell() - len(header)
        sync, kind, subject, count, size, _, crc, _, _, own_crc = _CHUNK_HEADER.unpack(header)
        if sync != _SYNC or own_crc != zlib.crc32(header[:-4]) or size > _MAX_PAYLOAD_BYTES:
            _skip_damage(file, offset)
        elif len(payload := file.read(size)) < size:
            return
        elif crc != zlib.crc32(payload):
            _skip_damage(file, offset)
        else:
            yield kind, subject, count, payload


def _unpack(stored: bytes) -> _Payload:
    return _Payload(zstandard.decompress(stored, _MAX_PAYLOAD_BYTES))


def _convert(words: list[int], column: Column, strings: dict[int, str], start: int) -> list[Any]:
    if column.code in (_I32, _I64, _F64):
        return array.array(
            "d" if column.code == _F64 else "q", array.array("Q", words).tobytes()
        ).tolist()
    if column.code == _BOOL:
        return [word != 0 for word in words]
    if column.code == _TIME:
        return [word - start for word in words]
    if column.code == _STRING:
        return [strings.get(word, "[unknown]") for word in words]
    if column.states is not None:
        states = dict(enumerate(column.states.__members__.values()))
        return [states.get(word, "?") for word in words]
    return words


def _shape_of(table: Table) -> _Shape:
    return [
        (name, code, [str(state) for state in states.__members__.values()] if states else [])
        for name, code, states in table.columns
    ]


def read(path: Union[str, "os.PathLike[str]"], table: str) -> Iterator[Any]:
    """Yields a table's rows as named tuples. The prefix "kymo_" may be left out of its name.

    Raises RecordingError if the recording lacks the table, or declares it in another way.
    """
    path = os.fspath(path)
    name = table if table in TABLES else "kymo_" + table
    if name not in TABLES:
        raise RecordingError(f"no table named {table!r}; this module has: {', '.join(TABLES)}")
    wanted = TABLES[name]
    wanted_id, is_declared = None, False
    strings = {0: ""}
    with open(path, "rb") as file:
        start = _start_of(file.read(_FILE_HEADER_BYTES), path)
        for kind, subject, count, stored in _chunks(file):
            if kind == _SCHEMAS:
                payload = _unpack(stored)
                for table_id, found, shape in (payload.schema() for _ in range(count)):
                    if found == name and shape != _shape_of(wanted):
                        raise RecordingError(
                            f"{path}: its table {name} no longer matches this module; "
                            "make the module again with 'kymo schema --python'"
                        )
                    if found == name:
                        wanted_id, is_declared = table_id, True
            elif kind == _MEMBER:
                start = _start_of(file.read(_FILE_HEADER_BYTES), path)
                wanted_id, strings = None, {0: ""}
            elif kind == _STRINGS:
                payload = _unpack(stored)
                strings.update((subject + index, payload.text()) for index in range(count))
            elif kind == _ROWS and subject == wanted_id:
                payload = _unpack(stored)
                columns = [
                    _convert(payload.column(count), c, strings, start) for c in wanted.columns
                ]
                yield from map(wanted.row._make, zip(*columns))
    if not is_declared:
        raise RecordingError(f"{path}: it has no table {name}")
