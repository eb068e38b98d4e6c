"""JSON Lines, and JSON in the shapes that pandas and web services write."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from liftgate.errors import InputError
from liftgate.reading.blocks import count_lines, line_blocks
from liftgate.reading.columns import USUAL_NAMES, Wanted, has_usual_name
from liftgate.reading.problems import Problems
from liftgate.reading.table import Table, frame_of
from liftgate.text import quoted

MAX_JSON_BYTES = 512 << 20
_KEY_SEARCH_BYTES = 1 << 20
_ARROW_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_REPEATED = object()

Record = dict[str, Any]


def open_json(chunks: Iterator[bytes], named_as_lines: bool, wanted: Wanted) -> Table:
    first = next(chunks)
    line, _, rest = first.lstrip().partition(b"\n")
    is_lines = (named_as_lines and not line.startswith(b"[")) or (rest.strip() and _record(line))
    chunks = chain([first], chunks)
    return _open_lines(chunks, wanted) if is_lines else _open_document(chunks, wanted)


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        # JSON readers keep the last of a repeated key. That is a guess, so mark it in case it is used.
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                record[key] = _REPEATED
            seen.add(key)
    return record


_parse = json.JSONDecoder(object_pairs_hook=_object).decode


def _record(line: bytes) -> Record | None:
    try:
        parsed = _parse(line.decode())
    except (ValueError, RecursionError):
        return None
    return _flat(parsed) if isinstance(parsed, dict) else None


def _flat(record: Record) -> Record:
    """The record with nested objects' keys as outer.inner."""
    if dict not in map(type, record.values()):
        return record
    flat: Record = {}
    for key, value in record.items():
        flat |= (
            {f"{key}.{inner}": v for inner, v in _flat(value).items()}
            if isinstance(value, dict)
            else {key: value}
        )
    return flat


def _keys(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def _frame(records: list[Record], names: dict[str, str], lines: Iterable[int]) -> pd.DataFrame:
    columns = {role: [record.get(name) for record in records] for role, name in names.items()}
    for role, cells in columns.items():
        if _REPEATED in cells:
            raise InputError(
                f"the key {quoted(names[role])} is repeated in one record. Give each value its own key."
            )
    return frame_of(columns, list(lines))


def _open_lines(chunks: Iterator[bytes], wanted: Wanted) -> Table:
    blocks = line_blocks(chunks)
    first = next(blocks)
    lines = first[: first.find(b"\n", _KEY_SEARCH_BYTES) + 1 or None].splitlines()
    head = list(filter(None, map(_record, lines)))
    if not head:
        raise InputError("no line holds a whole JSON object. Write one object on each line.")
    header, unseen = _keys(head), _unseen(head, b"\n".join(lines), wanted)
    return Table(
        header, partial(_read_lines, _without_keys(chain([first], blocks), unseen), header, head), "line"
    )


def _unseen(head: list[Record], start: bytes, wanted: Wanted) -> list[str]:
    """The keys that would be given a role, if only the first records had them."""
    header = _keys(head)
    absent = [
        role
        for role, given in wanted.items()
        if not given and not any(has_usual_name(key, role) for key in header)
    ]
    return [
        name
        for role in absent
        for name in USUAL_NAMES.get(role, ())
        if f'"{name}"'.encode() not in start.lower()
    ]


def _has_key(block: bytes, names: list[str]) -> bool:
    pattern = rf'"({"|".join(names)})"\s*:'
    return bool(names and pc.match_substring_regex(pa.scalar(block), pattern, ignore_case=True).as_py())


def _without_keys(blocks: Iterator[bytes], names: list[str]) -> Iterator[bytes]:
    """The columns are chosen from the first records, so one that would have been chosen must not turn up later."""
    for block in blocks:
        if _has_key(block, names):
            raise InputError(
                "only its later records have a score or a prediction. Give every record the same keys."
            )
        yield block


def _read_lines(
    blocks: Iterator[bytes],
    header: list[str],
    head: list[Record],
    places: dict[str, int],
    _: object,
    problems: Problems,
) -> Iterator[pd.DataFrame]:
    names = {role: header[place] for role, place in places.items()}
    types = _plain_types(head, names.values())
    line = 1
    for block in blocks:
        size = count_lines(block)
        table = types and _parse_plain(block, types)
        if table and table.num_rows == size:
            yield _arrow_frame(table, names, line)
        else:
            parsed = {
                number: _record(text) for number, text in enumerate(block.splitlines(), line) if text.strip()
            }
            if broken := [number for number, record in parsed.items() if record is None]:
                problems.add(
                    "the line is not a JSON object",
                    "Write one whole object on each line.",
                    len(broken),
                    broken,
                )
            whole = {number: record for number, record in parsed.items() if record is not None}
            yield _frame(list(whole.values()), names, whole)
        line += size


def _plain_types(head: list[Record], names: Iterable[str]) -> dict[str, Any] | None:
    """Arrow's type for each key, going by the first records, if it can read them all."""
    kinds = {name: {type(record.get(name)) for record in head} - {type(None)} for name in names}
    types = {
        name: _ARROW_TYPES.get(float if kind == {int, float} else next(iter(kind), str))
        for name, kind in kinds.items()
    }
    return types if all(kind and "." not in name for name, kind in types.items()) else None


def _parse_plain(block: bytes, types: dict[str, Any], **how: Any) -> Any:
    options = arrow_json.ParseOptions(explicit_schema=pa.schema(types), unexpected_field_behavior="ignore")
    try:
        return arrow_json.read_json(pa.BufferReader(block), arrow_json.ReadOptions(**how), options)
    except pa.ArrowInvalid:
        return None


def _arrow_frame(table: pa.Table, names: dict[str, str], first: int) -> pd.DataFrame:
    columns = {role: table[name].to_pandas(integer_object_nulls=True) for role, name in names.items()}
    return pd.DataFrame(columns).set_axis(range(first, first + len(table)))


def _open_document(chunks: Iterator[bytes], wanted: Wanted) -> Table:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > MAX_JSON_BYTES:
            raise InputError(
                f"it is JSON of more than {MAX_JSON_BYTES >> 20} MB. Export JSON Lines or Parquet."
            )
    return _open_long_list(data, wanted) or _open_parsed(data)


def _open_long_list(data: bytearray, wanted: Wanted) -> Table | None:
    """A list of records whose first show every key that is wanted, which Arrow reads several times as fast."""
    start = bytes(data[: data.rfind(b"}", 0, _KEY_SEARCH_BYTES) + 1])
    try:
        first = _parse(f"{start.decode()}]") if len(data) > _KEY_SEARCH_BYTES else None
    except (ValueError, RecursionError):
        return None
    if not (first and _are_all(first, dict)):
        return None
    head = list(map(_flat, first))
    header, wrapped = _keys(head), b"".join([b'{"lists":[', data, b"]}"])
    if not set(filter(None, wanted.values())) <= set(header) or _has_key(
        wrapped, _unseen(head, start, wanted)
    ):
        return None

    def read(places: dict[str, int], *rest: Any) -> Iterator[pd.DataFrame]:
        names = {role: header[place] for role, place in places.items()}
        types = _plain_types(head, names.values())
        table = types and _parse_plain(
            wrapped, {"lists": pa.list_(pa.list_(pa.struct(types)))}, block_size=len(wrapped) + 1
        )
        lists: Any = table["lists"].combine_chunks().flatten() if table else []
        rows = lists.flatten() if len(lists) == 1 else None
        if rows is None or rows.null_count:
            parsed = _open_parsed(data)
            return parsed.read({role: parsed.header.index(name) for role, name in names.items()}, *rest)
        return iter([_arrow_frame(pa.Table.from_struct_array(rows), names, 1)])

    return Table(header, read, "record")


def _open_parsed(data: bytearray) -> Table:
    try:
        records = [_flat(record) for record in _records(_parse(data.decode()))]
    except json.JSONDecodeError as error:
        raise InputError(
            f"the JSON is damaged or cut off at line {error.lineno}: {error.msg}. Export it again."
        ) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply. Export a list of flat records.") from None
    header = _keys(records)

    def read(places: dict[str, int], *_: object) -> Iterator[pd.DataFrame]:
        yield _frame(
            records, {role: header[place] for role, place in places.items()}, range(1, len(records) + 1)
        )

    return Table(header, read, "record")


def _are_all(values: Iterable[Any], kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)


def _records(document: Any) -> list[Record]:
    if not document:
        raise InputError("there are no rows. Check the step that writes the predictions.")
    if isinstance(document, list) and _are_all(document, dict):
        return document
    if isinstance(document, dict):
        lists = {key: value for key, value in document.items() if isinstance(value, list)}
        tables = [value for value in lists.values() if value and _are_all(value, dict)]
        try:
            if {"columns", "data"} <= lists.keys() and _are_all(lists["data"], list):
                return [
                    _object(list(zip(map(str, lists["columns"]), row, strict=True))) for row in lists["data"]
                ]
            if len(tables) == 1:
                return tables[0]
            if lists and not tables and _REPEATED not in document.values():
                return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        except ValueError:
            raise InputError("its lists differ in length. Give each row one value per column.") from None
        if _are_all(document.values(), dict):
            rows = _keys(document.values())
            # pandas writes columns of numbered rows by default, and numbered rows of columns on request.
            if all(key.isdigit() for key in document) or (
                len(document) > len(rows) > 0 and not rows[0].isdigit()
            ):
                return list(document.values())
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
    raise InputError(
        "the JSON is not one table. Export a list of records, or an object with a list for each column."
    )
