"""JSON and JSON Lines.

Arrow reads the records, with the types that the first of them show. It refuses a key whose type changes and an
integer over 64 bits, and cannot name a damaged line. The standard library parses what Arrow refuses.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from json import JSONDecodeError
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from liftgate.errors import InputError
from liftgate.sources.blocks import line_blocks, line_offsets
from liftgate.sources.formats.arrow import series_of
from liftgate.sources.formats.json_shapes import (
    REPEATED,
    Record,
    flattened,
    keys_of,
    parse,
    records_in,
    steps_of,
)
from liftgate.sources.header import USUAL_NAMES, Wanted, has_usual_name
from liftgate.sources.problems import Problems
from liftgate.sources.table import PREVIEW_ROWS, Table, frame_of
from liftgate.text import quoted

MAX_JSON_BYTES = 512 << 20
_HEAD_BYTES = 1 << 20
_ARROW_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
Keys = dict[str, str]
"""Each role's key."""


def open_json(chunks: Iterator[bytes], named_as_lines: bool, wanted: Wanted) -> Table:
    first = next(chunks)
    line, _, rest = first.lstrip().partition(b"\n")
    has_more_objects = bool(rest.strip() and _parse_line(line))
    chunks = chain([first], chunks)
    if has_more_objects or (named_as_lines and not line.startswith(b"[")):
        return _open_lines(line_blocks(chunks), wanted)
    return _open_document(chunks, wanted)


def _open_lines(blocks: Iterator[bytes], wanted: Wanted) -> Table:
    first = next(blocks)
    start = first[: first.find(b"\n", _HEAD_BYTES)]
    head = list(filter(None, map(_parse_line, start.splitlines())))
    if not head:
        raise InputError("no line holds a whole JSON object. Write one object on each line.")
    absent = _absent_roles(keys_of(head), wanted)
    awaited = _not_nested(absent, head)

    def frames(keys: Keys, problems: Problems) -> Iterator[pd.DataFrame]:
        schema, line = _schema(head, keys), 1
        for block in chain([first], blocks):
            starts = line_offsets(block)[:-1]
            # Arrow takes the whole process down if a piece of its input starts with null.
            are_objects = (np.frombuffer(block, np.uint8)[starts] == ord("{")).all()
            suits_arrow = schema and are_objects and not _may_have(awaited, block)
            table = _read_arrow(block, schema) if suits_arrow else None
            if table and len(table) == len(starts):
                yield _arrow_frame(table, keys, line)
            else:
                records = _parse_lines(block, line, problems)
                if _absent_roles(keys_of(chain(head, records.values())), wanted) != absent:
                    raise InputError(
                        "only its later records have a score or a prediction. Give every record the same keys."
                    )
                yield _records_frame(list(records.values()), keys, list(records))
            line += len(starts)

    return _table(head, frames, "line")


def _parse_line(line: bytes) -> Record | None:
    try:
        parsed = parse(line.decode())
        return flattened(parsed) if isinstance(parsed, dict) else None
    except ValueError, RecursionError:
        return None


def _parse_lines(block: bytes, first: int, problems: Problems) -> dict[int, Record]:
    """The records by their line numbers."""
    records = {}
    for number, line in enumerate(block.splitlines(), first):
        if (record := _parse_line(line)) is not None:
            records[number] = record
        elif line.strip():
            problems.add("the line is not a JSON object", "Write one whole object on each line.", 1, [number])
    return records


def _open_document(chunks: Iterator[bytes], wanted: Wanted) -> Table:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > MAX_JSON_BYTES:
            raise InputError(
                f"it is JSON of more than {MAX_JSON_BYTES >> 20} MB. Export JSON Lines or Parquet."
            )
    head = _head_of_long_list(data, wanted)
    if head is None:
        records = _parse_document(data)
        return _table(records, lambda keys, _: iter([_records_frame(records, keys)]), "record")

    def frames(keys: Keys, _: Problems) -> Iterator[pd.DataFrame]:
        schema = _schema(head, keys)
        table = _read_arrow_list(data, schema) if schema else None
        yield _arrow_frame(table, keys) if table else _records_frame(_parse_document(data), keys)

    return _table(head, frames, "record")


def _parse_document(data: bytes | bytearray) -> list[Record]:
    try:
        return list(map(flattened, records_in(parse(data.decode()))))
    except JSONDecodeError as error:
        raise InputError(
            f"the JSON is damaged or cut off at line {error.lineno}: {error.msg}. Export it again."
        ) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply. Export a list of flat records.") from None


def _head_of_long_list(data: bytearray, wanted: Wanted) -> list[Record] | None:
    """The first records of a long list, if they have every key that could be used."""
    if len(data) <= _HEAD_BYTES:
        return None
    try:
        head = _parse_document(data[: data.rfind(b"}", 0, _HEAD_BYTES) + 1] + b"]")
    except InputError:
        return None
    header = keys_of(head)
    given = {name for role, name in wanted.items() if name and role != "champion_label"}
    awaited = _not_nested(_absent_roles(header, wanted), head)
    is_complete = given <= set(header) and not _may_have(awaited, data)
    return head if is_complete else None


def _absent_roles(header: list[str], wanted: Wanted) -> list[str]:
    """The roles that go by their usual names, and that no key of the header plays."""
    unnamed = [role for role, name in wanted.items() if not name and role in USUAL_NAMES]
    return [role for role in unnamed if not any(has_usual_name(key, role) for key in header)]


def _not_nested(absent: list[str], head: list[Record]) -> list[str]:
    """Less the roles whose usual names the first record gives to an object, or has in a list of records."""
    inside = [
        item for cell in head[0].values() if isinstance(cell, list) for item in cell if isinstance(item, dict)
    ]
    keys = [*keys_of(inside), *(steps_of(key)[0] for key in head[0])]
    return [role for role in absent if not any(has_usual_name(key, role) for key in keys)]


def _may_have(roles: list[str], text: bytes | bytearray) -> bool:
    """Whether some key, at any depth, has a usual name for one of the roles. Arrow would pass over it."""
    names = "|".join(name.replace("_", "[ _-]*") for role in roles for name in USUAL_NAMES[role])
    # Arrow searches many times as fast as `re`, and from buffers it needs no copy of the text.
    ends = pa.py_buffer(np.array([0, len(text)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(text)])
    return bool(roles and pc.match_substring_regex(whole, rf'(?i)"({names})"\s*:').true_count)


def _schema(head: list[Record], keys: Keys) -> pa.Schema | None:
    """The keys' types, if each has one. Left to infer them, Arrow rounds long ids and makes times of text."""
    types: dict[str, Any] = {}
    for key in keys.values():
        *outers, last = steps_of(key)
        inside = types
        for outer in outers:
            inside = inside.setdefault(outer, {})
        inside[last] = _type_of([record.get(key) for record in head])
        if inside[last] is None:
            return None
    return pa.schema(_struct_of(types))


def _type_of(cells: list[Any]) -> pa.DataType | None:
    kinds = set(map(type, cells)) - {NoneType}
    if kinds <= _ARROW_TYPES.keys():
        return _ARROW_TYPES[float if float in kinds else next(iter(kinds), str)]
    try:
        return pa.array(cells).type
    except pa.ArrowException, OverflowError, TypeError:
        return None


def _struct_of(types: dict[str, Any]) -> pa.DataType:
    return pa.struct({key: _struct_of(one) if isinstance(one, dict) else one for key, one in types.items()})


def _read_arrow(text: bytes, schema: pa.Schema, block_size: int | None = None) -> pa.Table | None:
    try:
        return arrow_json.read_json(
            pa.BufferReader(text),
            arrow_json.ReadOptions(block_size=block_size),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:
        return None


def _read_arrow_list(data: bytearray, schema: pa.Schema) -> pa.Table | None:
    # Arrow reads only objects. Inside a further list, whatever follows the records is an error or a second item.
    text = b"".join([b'{"lists":[', data, b"]}"])
    table = _read_arrow(text, pa.schema({"lists": pa.list_(pa.list_(pa.struct(schema)))}), len(text) + 1)
    lists: Any = table["lists"].combine_chunks().flatten() if table else []
    if len(lists) != 1 or lists.flatten().null_count:
        return None
    return pa.Table.from_struct_array(lists.flatten())


def _arrow_frame(table: pa.Table, keys: Keys, first: int = 1) -> pd.DataFrame:
    def column(role: str, key: str) -> Any:
        outer, *inner = steps_of(key)
        return series_of(pc.struct_field(table[outer], inner) if inner else table[outer], key, role)

    columns = {role: column(role, key) for role, key in keys.items()}
    return pd.DataFrame(columns).set_axis(range(first, first + len(table)))


def _records_frame(records: list[Record], keys: Keys, numbers: Sequence[int] = ()) -> pd.DataFrame:
    columns = {role: [record.get(key) for record in records] for role, key in keys.items()}
    for role, cells in columns.items():
        if REPEATED in cells:
            raise InputError(
                f"the key {quoted(keys[role])} is repeated in one record. Give each value its own key."
            )
    return frame_of(columns, numbers or range(1, len(records) + 1))


def _table(
    head: list[Record], frames: Callable[[Keys, Problems], Iterator[pd.DataFrame]], unit: str
) -> Table:
    header, first = keys_of(head), head[:PREVIEW_ROWS]

    def read(places: dict[str, int], _: object, problems: Problems) -> Iterator[pd.DataFrame]:
        return frames({role: header[place] for role, place in places.items()}, problems)

    def preview(places: dict[str, int]) -> pd.DataFrame:
        columns = {role: [record.get(header[place]) for record in first] for role, place in places.items()}
        return frame_of(columns, range(len(first)))

    return Table(header, read, preview, unit)
