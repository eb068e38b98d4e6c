"""The files and tables that follow from the declarations of options and metrics. To write them again:

python tests/generated.py
"""

import json
import re
import types
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal, Union, get_args, get_origin, get_type_hints

from liftgate.dataset.loading.arguments import ARRAY_OPTIONS, SEVERAL_COLUMNS
from liftgate.dataset.roles.conventions import CONVENTIONS
from liftgate.schemas import values
from liftgate.schemas.conditions import Conditions
from liftgate.schemas.declare import Strict, flag
from liftgate.schemas.integrations import SET_BY_ESTIMATOR
from liftgate.schemas.options import Settings, TableOptions
from liftgate.statistics.metrics import METRICS

ROOT = Path(__file__).parent.parent
DECLARED = get_type_hints(Settings, include_extras=True)
# What a caller may pass for a type that is read from more than itself.
ACCEPTED = {
    values.ClassName: "str | float",
    values.Location: "str | Path",
    values.ReferenceText: "Any",
    values.Amount: "float | str",
    values.Grades: "Sequence[str] | str",
    values.ClassCodes: "ArrayLike | Mapping[Any, Any] | str",
    Conditions: "Mapping[str, Any] | Sequence[str] | str",
    values.Cells: "Mapping[str, int] | str",
    values.Edges: "Mapping[str, Sequence[float] | str] | Sequence[str]",
    values.Parameters: "Mapping[str, Any] | Sequence[str]",
    Path: "str | Path",
    timedelta: "str | timedelta",
    datetime: "str | Date",
    type(None): "None",
}
KEYWORDS_HEAD = '''"""The options as typed keywords, for editors. `python tests/generated.py` writes this file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date as Date
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike
'''


def accepted(hint):
    for known, text in ACCEPTED.items():
        if hint == known:
            return text
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return accepted(inner[0])
    if origin in (Union, types.UnionType):
        return " | ".join(map(accepted, inner))
    if origin is list:
        return f"Sequence[{accepted(inner[0])}]"
    if origin is Literal:
        return f"Literal{json.dumps(inner)}"
    return "Mapping[str, Any]" if issubclass(hint, Strict) else hint.__name__


def typed_dict(name, base, hints):
    fields = "".join(f"    {key}: {hint}\n" for key, hint in hints.items())
    return f"\n\nclass {name}({base}, total=False):\n{fields}"


def keywords_module():
    def hints(names):
        return {name: accepted(DECLARED[name]) for name in names}

    # In memory, an option that names a column may be given its values instead.
    as_values = dict.fromkeys(ARRAY_OPTIONS, "ArrayLike | None")
    as_values |= dict.fromkeys(SEVERAL_COLUMNS, "ArrayLike | Mapping[str, ArrayLike] | None")
    shared = [
        name for name in TableOptions.model_fields if name not in (*as_values, *SET_BY_ESTIMATOR, "label")
    ]
    of_outputs = ["label", *SET_BY_ESTIMATOR]
    of_tables = {"labels": "Any", "champion": "Any"}
    of_runs = [name for name in Settings.model_fields if name not in (*shared, *of_outputs, "source")]
    return KEYWORDS_HEAD + "".join(
        [
            typed_dict("_Shared", "TypedDict", hints(shared)),
            typed_dict("_OfOutputs", "TypedDict", hints(of_outputs)),
            typed_dict("EstimatorKeywords", "_Shared", as_values),
            typed_dict("EvaluateKeywords", "_OfOutputs, EstimatorKeywords", of_tables),
            typed_dict("RunKeywords", "_OfOutputs, _Shared", hints(of_runs)),
        ]
    )


def options_tables():
    tables = []
    for topic, names in Settings.by_topic().items():
        rows = [f"### {topic}", "", "| Option | Default | Meaning |", "|---|---|---|"]
        for name in names:
            field = Settings.model_fields[name]
            if field.json_schema_extra and name != "source":
                usage = f"{flag(name)} {field.json_schema_extra['value']}".strip().replace("|", r"\|")
                rows.append(f"| `{usage}` | {field.default or ''} | {field.description} |")
        tables.append("\n".join(rows))
    return "\n\n".join(tables)


def metrics_table():
    rows = [f"| `{m.name}` | {m.label} | {m.meaning} | {m.method} |" for m in METRICS.values()]
    return "\n".join(["| Name | Label | Meaning | Interval |", "|---|---|---|---|", *rows])


def conventions_table():
    def names(*texts):
        return " or ".join(f"`{text}`" for text in texts if text)

    rows = ["| Tool | Labels | Predictions | Scores | Notes |", "|---|---|---|---|---|"]
    for one in CONVENTIONS:
        notes = [
            "Asks." * one.is_asked,
            one.confidence and f"`{one.confidence}` is the confidence in the prediction.",
        ]
        cells = [one.tool, names(one.label), names(one.prediction), names(*one.scores)]
        rows.append(f"| {' | '.join(cells)} | {' '.join(filter(None, [*notes, one.remark]))} |")
    return "\n".join(rows)


def with_table(page, table):
    text = (ROOT / page).read_text("utf-8")
    return re.sub(r"(?s)(?<=<!-- generated -->\n\n).*(?=\n\n<!-- end -->)", lambda _: table, text)


def generated_files():
    return {
        "schemas/keywords.py": keywords_module(),
        "docs/configuration.md": with_table("docs/configuration.md", options_tables()),
        "docs/exports.md": with_table("docs/exports.md", conventions_table()),
        "docs/statistics.md": with_table("docs/statistics.md", metrics_table()),
    }


if __name__ == "__main__":
    for name, text in generated_files().items():
        (ROOT / name).write_text(text, "utf-8")
