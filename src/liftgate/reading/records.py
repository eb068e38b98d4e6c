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
    return _open_lines(chunks, wanted) if is_lines else _open_document(chunks)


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
    rows = [[record.get(name) for name in names.values()] for record in records]
    for place, name in enumerate(names.values()):
        if any(row[place] is _REPEATED for row in rows):
            raise InputError(
                f"the key {quoted(name)} is repeated in one record. Give each value its own key."
            )
    return frame_of(rows, {role: place for place, role in enumerate(names)}, list(lines))


def _open_lines(chunks: Iterator[bytes], wanted: Wanted) -> Table:
    blocks = line_blocks(chunks)
    first = next(blocks)
    lines = first[: first.find(b"\n", _KEY_SEARCH_BYTES) + 1 or None].splitlines()
    head = list(filter(None, map(_record, lines)))
    if not head:
        raise InputError("no line holds a whole JSON object. Write one object on each line.")
    header = _keys(head)
    absent = [
        role
        for role, given in wanted.items()
        if not given and not any(has_usual_name(key, role) for key in header)
    ]
    start = b"\n".join(lines)
    unseen = [
        name for role in absent for name in USUAL_NAMES.get(role, ()) if f'"{name}"'.encode() not in start
    ]
    return Table(
        header, partial(_read_lines, _without_keys(chain([first], blocks), unseen), header, head), "line"
    )


def _without_keys(blocks: Iterator[bytes], names: list[str]) -> Iterator[bytes]:
    """The columns are chosen from the first records, so one that would have been chosen must not turn up later."""
    pattern = rf'"({"|".join(names)})"\s*:'
    for block in blocks:
        if names and pc.match_substring_regex(pa.scalar(block), pattern).as_py():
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
    kinds = {name: {type(r.get(name)) for r in head} - {type(None)} for name in names.values()}
    types = {
        name: _ARROW_TYPES.get(float if kind == {int, float} else next(iter(kind), str))
        for name, kind in kinds.items()
    }
    is_plain = all(kind and "." not in name for name, kind in types.items())
    line = 1
    for block in blocks:
        size = count_lines(block)
        table = _parse_plain(block, types) if is_plain else None
        if table is not None and table.num_rows == size:
            frame = pd.DataFrame(
                {role: table[name].to_pandas(integer_object_nulls=True) for role, name in names.items()}
            )
            yield frame.set_axis(range(line, line + size))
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


def _parse_plain(block: bytes, types: dict[str, Any]) -> Any:
    options = arrow_json.ParseOptions(explicit_schema=pa.schema(types), unexpected_field_behavior="ignore")
    try:
        return arrow_json.read_json(pa.BufferReader(block), parse_options=options)
    except pa.ArrowInvalid:
        return None


def _open_document(chunks: Iterator[bytes]) -> Table:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > MAX_JSON_BYTES:
            raise InputError(
                f"it is JSON of more than {MAX_JSON_BYTES >> 20} MB. Export JSON Lines or Parquet."
            )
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
