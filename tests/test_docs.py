"""The manual against the product: its tables, its examples and its links."""

import re
import subprocess
import sys

import pytest
from samples import ROOT, scored, write, write_csv

from liftgate.config import load_settings
from liftgate.reading.columns import USUAL_NAMES
from liftgate.schemas.declare import flag
from liftgate.schemas.options import Settings
from liftgate.schemas.result import Report
from liftgate.statistics.metrics import METRICS

PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def text(name):
    return PAGES[name].read_text("utf-8")


def examples(language):
    found = {name: re.findall(rf"```{language}\n(.*?)```", text(name), re.DOTALL) for name in PAGES}
    return [
        pytest.param(code, id=f"{name} {i}") for name, codes in found.items() for i, code in enumerate(codes)
    ]


def options_table():
    rows = ["| Option | Default | Meaning |", "|---|---|---|"]
    for name, field in Settings.model_fields.items():
        if field.json_schema_extra and name != "source":
            usage = f"{flag(name)} {field.json_schema_extra['value']}".strip().replace("|", r"\|")
            rows.append(f"| `{usage}` | {field.default or ''} | {field.description} |")
    return "\n".join(rows)


def metrics_table():
    rows = [f"| `{m.name}` | {m.label} | {m.meaning} | {m.method} |" for m in METRICS.values()]
    return "\n".join(["| Name | Label | Meaning | Interval |", "|---|---|---|---|", *rows])


def test_the_tables_follow_the_declarations():
    assert options_table() in text("configuration.md")
    assert metrics_table() in text("statistics.md")
    assert all(
        ", ".join(f"`{name}`" for name in names) in text("inputs.md") for names in USUAL_NAMES.values()
    )
    assert [key for key in Report.model_fields if f"`{key}`" not in text("results.md")] == []


@pytest.mark.parametrize("code", examples("toml"))
def test_configuration_examples_are_valid(code):
    assert load_settings(write(code, "example.toml"), {}).model_fields_set


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples_run(code):
    given = (
        f"import pandas; table = pandas.read_csv({write_csv(scored())!r}); y_true, y_score = table.values.T"
    )
    done = subprocess.run(
        [sys.executable, "-c", f"{given}\n{code}"], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    targets = re.findall(r'(?:\]\(|src=")([^)"#:{]+)[)"#]', text(name))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []
