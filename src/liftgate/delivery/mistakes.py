"""The worst mistakes as a CSV file that a spreadsheet can open without running anything in it."""

import csv
import io
import re

from liftgate.schemas.result import Mistake

MISTAKES_FILE = "mistakes.csv"
HEADER = ",".join(f'"{name}"' for name in Mistake.model_fields)
# A spreadsheet that splits at semicolons or tabs starts a cell after those too.
_STARTS_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")  # noqa: RUF001


def as_csv(mistakes: list[Mistake]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(Mistake.model_fields)
    for mistake in mistakes:
        writer.writerow(
            _STARTS_FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell for _, cell in mistake
        )
    # Excel reads accents rightly only after a byte order mark.
    return text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"
