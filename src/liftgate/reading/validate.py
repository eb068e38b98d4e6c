"""Holding every chunk to the Pandera schema."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaErrors

from liftgate.reading.classes import MISSING_WORDS, Classes, class_key
from liftgate.reading.load import Part
from liftgate.schemas.options import Options
from liftgate.schemas.predictions import MISSING, prediction_schema
from liftgate.text import quoted


def valid_chunks(part: Part, classes: dict[str, Classes], options: Options) -> Iterator[pd.DataFrame]:
    """The chunks that pass, without the rows that may be dropped. Faults go to the part's problems."""
    schema = prediction_schema(
        "label", *(role if role in part.columns else None for role in ("score", "prediction"))
    )
    for raw in part.chunks:
        chunk = _with_missing_as_null(raw, classes)
        if options.drop_missing:
            chunk = chunk.dropna()
        try:
            # The environment can switch Pandera off, which must not open the gate.
            with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
                schema.validate(chunk, lazy=True, inplace=True)
        except SchemaErrors as errors:
            for error in errors.schema_errors:
                failed = chunk.index[~np.asarray(error.check_output)]
                _report(part, str(error.schema.name), str(error.check.name), failed)
        else:
            yield chunk


def _with_missing_as_null(chunk: pd.DataFrame, classes: dict[str, Classes]) -> pd.DataFrame:
    for role, known in classes.items():
        if missing := [text for text in chunk[role].cat.categories if class_key(text) not in known]:
            chunk = chunk.assign(**{role: chunk[role].cat.remove_categories(missing)})
    return chunk


def _report(part: Part, role: str, fault: str, failed: "pd.Index[int]") -> None:
    sample = ""
    if fault == MISSING:
        remedy = "Fill in the missing values, or pass --drop-missing to leave those rows out."
        words = [text for text in part.spellings.get(role, ()) if class_key(text) in {*MISSING_WORDS, "none"}]
        if words:
            remedy += f" If {quoted(words[0].strip())} is a class, pass --na-is-class."
    else:
        remedy = "Make every score a finite number, or name another column with --score."
        sample = f"The first reads {quoted(part.first_unreadable)}." if part.first_unreadable else ""
    part.problems.add(f"{quoted(part.columns[role])} {fault}", remedy, len(failed), failed[:10], sample)
