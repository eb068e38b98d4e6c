"""CSV and its dialects.

Arrow parses a block only when each line in it is plainly one row. Any other block is walked with the
standard library's reader, which tells where each row starts and ends. Left alone, fast parsers lose the
rows that follow a stray quote without a word.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from liftgate.errors import InputError
from liftgate.reading.blocks import MAX_LINE_BYTES, count_lines, line_blocks
from liftgate.reading.columns import HEADER_SEARCH_ROWS, NUMBER, Wanted, best_header, refuse_rows_above
from liftgate.reading.numbers import NumberStyle
from liftgate.reading.prefetch import ahead
from liftgate.reading.problems import Problems
from liftgate.reading.roles import CLASS_ROLES, base_of, kind_of
from liftgate.reading.table import Table

_SEPARATORS = ",;\t|"
_CODED = pa.dictionary(pa.int32(), pa.string())
_QUOTE_REMEDY = 'Close the quote, or remove it. A quote inside a quoted value is written twice: "".'


@dataclass(frozen=True)
class _Layout:
    separator: str
    width: int
    places: dict[str, int]


def _head(first: bytes) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE_BYTES))
    head = list(islice(io.TextIOWrapper(io.BytesIO(first), "utf-8", newline=""), HEADER_SEARCH_ROWS))
    if not "".join(head).strip():
        raise InputError("the file is empty. Check the step that writes it.")
    return head


def header_lines(first: bytes, wanted: Wanted) -> int:
    return _find_header(_head(first), wanted)[2]


def open_delimited(chunks: Iterator[bytes], wanted: Wanted) -> Table:
    blocks = line_blocks(chunks)
    first = next(blocks, b"")
    head = _head(first)
    separator, header, used = _find_header(head, wanted)
    body = chain([first[len("".join(head[:used]).encode()) :]], blocks)
    return Table(header, partial(_read, body, head[used:], separator, len(header), used + 1), "line")


def _find_header(head: list[str], wanted: Wanted) -> tuple[str, list[str], int]:
    """The separator, the header and the lines up to its end: whichever choice names the most roles."""
    choices = []
    for separator in _SEPARATORS:
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        named, place = best_header(rows, wanted)
        choices.append((named, len(rows[place]), separator, rows, place, ends[place]))
    _, _, separator, rows, place, used = max(choices, key=lambda choice: choice[:2])
    refuse_rows_above(rows, place, wanted)
    return separator, [name.strip() for name in rows[place]], used


def _read(
    blocks: Iterator[bytes],
    head: list[str],
    separator: str,
    width: int,
    line: int,
    places: dict[str, int],
    style: NumberStyle,
    problems: Problems,
) -> Iterator[pd.DataFrame]:
    layout = _Layout(separator, width, places)
    style.dot_may_group = separator == ";"
    rows = [row for row in csv.reader(head, delimiter=separator) if len(row) == width]
    style.learn([row[place] for role, place in places.items() if kind_of(role) == "number" for row in rows])
    unclosed = b""
    for fresh in ahead(blocks):
        block = unclosed + fresh
        frame = _parse_plain(block, layout, style.mark)
        if frame is None:
            frame, lines, unclosed = _walk(block, layout, line, problems)
        else:
            lines, unclosed = len(frame), b""
            frame.index += line
            frame = _without_blank_rows(frame, block, separator)
        line += lines
        yield frame
        if len(unclosed) > MAX_LINE_BYTES:
            break
    if unclosed:
        problems.add("a quote is never closed", _QUOTE_REMEDY, 1, [line])


def _parse_plain(block: bytes, layout: _Layout, mark: str | None) -> pd.DataFrame | None:
    """One row for each line, or None if the block is not that simple."""
    has_quotes = b'"' in block
    if has_quotes and _ends_inside_quotes(block, layout.separator):
        return None
    # Until the decimal mark is known, only whole numbers are safe to parse here.
    number = pa.float64() if mark else pa.int64()
    kinds = {str(place): kind_of(role) for role, place in layout.places.items()}
    for number_type in (number, pa.string())[: 1 + ("number" in kinds.values())]:
        types = {
            name: {"number": number_type, "class": _CODED}.get(kind, pa.string())
            for name, kind in kinds.items()
        }
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(block),
                arrow_csv.ReadOptions(column_names=list(map(str, range(layout.width)))),
                arrow_csv.ParseOptions(
                    delimiter=layout.separator, newlines_in_values=has_quotes, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=["", "NA"],
                    decimal_point=mark or ".",
                ),
            )
        except pa.ArrowInvalid:
            continue
        if has_quotes and table.num_rows != count_lines(block):
            return None
        frame: pd.DataFrame = table.rename_columns(list(layout.places)).to_pandas(use_threads=False)
        return frame
    return None


def _ends_inside_quotes(block: bytes, separator: str) -> bool:
    start = block.rfind(b"\n", 0, -1) + 1
    start = max(start, block.rfind(b"\r", start, -2) + 1)
    return list(csv.reader([block[start:].decode(), "\n"], delimiter=separator))[-1] != []


def _is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def _without_blank_rows(frame: pd.DataFrame, block: bytes, separator: str) -> pd.DataFrame:
    """Leave out rows that are blank in every column of the file, not only in those that were read."""
    first = frame.iloc[:, 0]
    if pd.api.types.is_numeric_dtype(first):
        suspects = np.flatnonzero(first.isna())
    elif isinstance(first.dtype, pd.CategoricalDtype):
        blanks = first.cat.categories[first.cat.categories.str.strip() == ""]
        suspects = np.flatnonzero(first.isin(blanks) if len(blanks) else [])
    else:
        suspects = np.flatnonzero(first.str.strip() == "")
    if not len(suspects):
        return frame
    lines = block.splitlines()
    keep = np.ones(len(frame), bool)
    keep[suspects] = [bool(lines[i].strip(f' \t"{separator}'.encode())) for i in suspects]
    return frame[keep]


def _walk(block: bytes, layout: _Layout, line: int, problems: Problems) -> tuple[pd.DataFrame, int, bytes]:
    """The block's rows, the lines that they take up, and the start of a row that is still inside quotes."""
    lines = io.StringIO(block.decode(), newline="").readlines()
    reader = csv.reader([*lines, "\n"], delimiter=layout.separator, skipinitialspace=True)
    cells: dict[str, list[str]] = {role: [] for role in layout.places}
    starts, spans, ragged = [], [], []
    start = 0
    for row in reader:
        end = reader.line_num
        if end > len(lines):
            break
        if _is_blank(row):
            pass
        elif len(row) != layout.width:
            ragged.append(line + start)
        else:
            starts.append(line + start)
            for role, place in layout.places.items():
                cells[role].append(row[place])
            if end - start > 1:
                spans.append((start, end))
        start = end

    if ragged:
        remedy = (
            "Give each row one value per column, and quote values that hold the separator or a line break."
        )
        problems.add(f"the number of values is not the header's {layout.width}", remedy, len(ragged), ragged)
    known = {role: set(cells[role]) for role in cells.keys() & set(CLASS_ROLES)}
    for first, end in spans:
        if sum(_looks_like_row(text, layout, known) for text in lines[first:end]) > 1:
            problems.add("a quote runs on over other rows", _QUOTE_REMEDY, 1, [line + first])
    frame = pd.DataFrame(cells, index=np.array(starts, int), dtype="string")
    return frame, start, "".join(lines[start:]).encode()


def _looks_like_row(text: str, layout: _Layout, known: dict[str, set[str]]) -> bool:
    """Whether a line inside a quoted value would be a row of this table by itself.

    Its free text may hold separators, so each cell is sought counting from either end.
    """
    cells = text.rstrip("\r\n").replace('"', "").split(layout.separator)
    extra = len(cells) - layout.width

    def fits(role: str, cell: str) -> bool:
        if base_of(role) in ("score", "champion_score"):
            return bool(NUMBER.fullmatch(cell))
        # The swallowed rows may be the only ones of their class.
        return role not in known or cell in known[role] or len(known[role]) < 2

    return extra >= 0 and all(
        fits(role, cells[place]) or fits(role, cells[place + extra]) for role, place in layout.places.items()
    )
