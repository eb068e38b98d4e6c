"""A CSV file's separator and header."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from liftgate.errors import AbsentError
from liftgate.sources.blocks import MAX_LINE_BYTES
from liftgate.sources.header import (
    HEADER_SEARCH_ROWS,
    NUMBER,
    USUAL_NAMES,
    Wanted,
    best_header,
    has_usual_name,
    refuse_rows_above,
)
from liftgate.sources.headerless import is_header, positional_names
from liftgate.text import words_of

_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: list[str]
    has_header: bool
    """If not, its columns are named by their positions."""
    header_lines: int
    """The lines up to the end of the header, titles included."""
    header_bytes: int

    @property
    def width(self) -> int:
        return len(self.header)

    def first_rows(self, block: bytes, most: int) -> list[list[str]]:
        """Those of a block's first rows that have the header's width, unchecked."""
        rows = csv.reader(_lines(block), delimiter=self.separator, skipinitialspace=True)
        return [row for row in islice(rows, most) if len(row) == self.width]


class _Split(NamedTuple):
    """A file's first lines, cut at one separator."""

    separator: str
    rows: Sequence[list[str]]
    ends: Sequence[int]
    """The number of each row's last line."""
    named: int
    """How many roles the top row names."""
    place: int
    """Of the top row, which follows any titles."""

    @property
    def top(self) -> list[str]:
        return self.rows[self.place]

    @property
    def is_even(self) -> bool:
        """Whether every row has the same several values. Decimal commas do that too, so commas do not count."""
        return self.separator != "," and len(self.top) > 1 and set(map(len, self.below)) == {len(self.top)}

    @property
    def below(self) -> list[list[str]]:
        return [row for row in self.rows[self.place + 1 :] if "".join(row).strip()]


def _lines(block: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="")


def are_bare_vectors(first: bytes) -> bool:
    """Whether a file starts with lines such as [0.1, 0.9], whose commas separate no columns. SageMaker writes them."""
    return bool(re.match(rb"(\[[-+\deE., ]+\]\r?\n){2}", first))


def find_dialect(first: bytes, wanted: Wanted, has_header: bool | None = None) -> Dialect:
    """The separator and header that name the most roles in a file's first block, and then have the most columns."""
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE_BYTES))
    head = list(islice(_lines(first), HEADER_SEARCH_ROWS))
    if not "".join(head).strip():
        raise AbsentError("the file is empty. Check the step that writes it.")
    separators = "\t" if are_bare_vectors(first) else _SEPARATORS
    splits = (_split(head, separator, {} if has_header is False else wanted) for separator in separators)
    split = max(splits, key=lambda one: (one.named, not one.named and one.is_even, len(one.top)))
    # Names and values may hold spaces, so those separate only where nothing else does, and in every row.
    if len(split.top) == 1 and separators == _SEPARATORS:
        spaced = _split(head, " ", wanted)
        widths = set(map(len, spaced.below))
        if len(spaced.top) > 1 and widths in ({len(spaced.top)}, {len(spaced.top) + 1}):
            split = spaced if spaced.named >= split.named else split
    refuse_rows_above(split.rows, split.place, wanted)

    header, lines = [name.strip() for name in split.top], split.ends[split.place]
    if has_header is not False and _has_row_names(split, head[lines:]):
        header = ["", *header]
    elif has_header is False or (has_header is None and not is_header(header, split.below, wanted)):
        header, lines = [], split.ends[split.place - 1] if split.place else 0
    names = header or positional_names(len(split.top))
    return Dialect(split.separator, names, bool(header), lines, len("".join(head[:lines]).encode()))


def _split(head: list[str], separator: str, wanted: Wanted) -> _Split:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    return _Split(separator, rows, ends, *best_header(rows, wanted))


def _has_row_names(split: _Split, lines: list[str]) -> bool:
    """Whether R's write.table wrote it, whose rows start with a name that the header leaves out.

    A stray value at the end of each row gives one too many as well, and would shift every column.
    """
    rows = split.below
    names = [row[0] for row in rows]
    if set(map(len, rows)) != {len(split.top) + 1} or len(set(names)) < max(len(rows), 2):
        return False
    is_quoted = lines[0].startswith('"')
    has_decimal_commas = split.separator == "," and not is_quoted and "." not in "".join(lines)
    if has_decimal_commas or not any(row[-1].strip() for row in rows):
        return False
    # The names must be such as the first column that the header names could not hold.
    if not all(name.isdecimal() and len(name) < 20 for name in names):
        return any(has_usual_name(split.top[0], role) for role in USUAL_NAMES) and not any(
            map(NUMBER.fullmatch, names)
        )
    is_named_as_id = not {"id", "index", "row"}.isdisjoint(words_of(split.top[0]))
    return is_quoted or (names == sorted(names, key=int) and not is_named_as_id)
