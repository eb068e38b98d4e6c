"""Spreadsheets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from liftgate.errors import InputError, missing_driver
from liftgate.reading.columns import HEADER_SEARCH_ROWS, Wanted, best_header, refuse_rows_above
from liftgate.reading.table import Table, columns_of, frame_of
from liftgate.text import listing, quoted, suggestion


def open_workbook(path: Path, wanted: Wanted, chosen: str | None) -> Table:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError as error:
        raise missing_driver("a workbook", "python-calamine", error) from None
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if chosen is not None and chosen not in names:
            hint = suggestion(chosen, names) or f" Its sheets are {listing(names)}."
            raise InputError(f"there is no sheet {quoted(chosen)}.{hint}")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in (names if chosen is None else [chosen])
        }
    except CalamineError as error:
        raise InputError(
            "the workbook is damaged or locked. Save it again, with no password.", str(error)
        ) from None
    rows, place = _find_sheet(sheets, wanted)
    refuse_rows_above(_head(rows), place, wanted)

    def read(places: dict[str, int], *_: object) -> Iterator[pd.DataFrame]:
        below = enumerate(rows[place + 1 :], place + 2)
        filled = {number: row for number, row in below if not all(map(_is_blank, row))}
        yield frame_of(columns_of(list(filled.values()), places), list(filled))

    return Table([str(cell).strip() for cell in rows[place]], read, is_text=True)


def _is_blank(cell: Any) -> bool:
    return isinstance(cell, str) and not cell.strip()


def _head(rows: list[list[Any]]) -> list[list[str]]:
    return [list(map(str, row)) for row in rows[:HEADER_SEARCH_ROWS]]


def _find_sheet(sheets: dict[str, list[list[Any]]], wanted: Wanted) -> tuple[list[list[Any]], int]:
    """The one sheet with the columns that are wanted, and the place of its header."""
    headers = {name: best_header(_head(rows), wanted) for name, rows in sheets.items() if rows}
    if not headers:
        raise InputError("the workbook is empty. Check the step that writes it.")
    most = min(max(named for named, _ in headers.values()), 2)
    likely = [name for name, (named, _) in headers.items() if named >= most]
    if len(likely) > 1:
        raise InputError(
            f"the sheets {listing(likely)} could each be meant. Choose one with --sheet.", option="sheet"
        )
    return sheets[likely[0]], headers[likely[0]][1]
